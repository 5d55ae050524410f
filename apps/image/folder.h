/* Which files a job reads and writes. Both functions print their errors and return an exit code. */
#ifndef HEDDLE_APPS_IMAGE_FOLDER_H
#define HEDDLE_APPS_IMAGE_FOLDER_H

#include "job.h"

/* Makes a picture of each image in job->in_dir, broken ones too. Fails if two of them have one stem. */
int folder_list(image_job *job);
/* Creates job->out_dir. Fails if an output would replace an input or another output. */
int folder_prepare_output(const image_job *job);

#endif
