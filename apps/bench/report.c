#include "report.h"

#include <stdio.h>
#include <stdlib.h>

/* The command sets it before the driver starts, so every impl gets the same. */
#define CONNECTIONS_VARIABLE "CUDA_DEVICE_MAX_CONNECTIONS"

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

bench_figure bench_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    const double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    return (bench_figure){median, median > 0 ? (values[count - 1] - values[0]) / median : 0};
}

void bench_print_setting(const cli_args *args, hd_runtime *rt) {
    if (cli_rank() > 0) return;
    char devices[512];
    cli_describe_devices(rt, devices, sizeof devices);
    const char *connections = getenv(CONNECTIONS_VARIABLE);
    fprintf(args->json ? stderr : stdout, "Devices %s: %s; " CONNECTIONS_VARIABLE "=%s\n", args->devices,
            devices, connections ? connections : "");
    cli_flush_or_exit();
}

void bench_print_json(const cli_args *args, const char *bench, const char *case_name, const char *impl,
                      const char *unit, bench_figure figure) {
    printf("{\"bench\":\"%s\",\"case\":\"%s\",\"impl\":\"%s\",\"devices\":", bench, case_name, impl);
    cli_json_string(args->devices);
    printf(",\"value\":%.6g,\"unit\":\"%s\",\"spread\":%.4f}\n", figure.value, unit, figure.spread);
}
