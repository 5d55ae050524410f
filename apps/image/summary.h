#ifndef HEDDLE_APPS_IMAGE_SUMMARY_H
#define HEDDLE_APPS_IMAGE_SUMMARY_H

#include "cli.h"
#include "job.h"

/* Prints the outcome of a job to stdout, as text or as one JSON object. */
void summary_print(const image_job *job, hd_runtime *rt, const cli_args *args);

#endif
