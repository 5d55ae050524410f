/* What every benchmark prints: a heading for people, and figures as JSON lines. */
#ifndef HEDDLE_BENCH_REPORT_H
#define HEDDLE_BENCH_REPORT_H

#include "cli.h"

typedef struct bench_figure {
    double value;
    double spread; /* (largest - smallest) / value */
} bench_figure;

/* The median of one or more values, which it sorts. */
bench_figure bench_median(double *values, size_t count);

/* States the devices and the CUDA settings: on stdout, or with --json on stderr. */
void bench_print_setting(const cli_args *args, hd_runtime *rt);

void bench_print_json(const cli_args *args, const char *bench, const char *case_name, const char *impl,
                      const char *unit, bench_figure figure);

#endif
