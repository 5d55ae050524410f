/* `heddle run reduce`: its options, input and results. totals.c has the Heddle code. */
#include "reduce.h"

#include "cli.h"
#include "npy/npy.h"
#include "totals.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { DEFAULT_COUNT = 10000000 };

typedef struct reduce_job {
    size_t count;
    bool check;

    double *values;
    totals result;
    double seconds;
    bool differs;
} reduce_job;

static int allocate(reduce_job *job, const char *source, size_t count) {
    job->count = count;
    job->values = cli_allocate(source, count, 1, sizeof *job->values);
    return job->values ? CLI_OK : CLI_FAILED;
}

static int read_values(reduce_job *job, const char *path) {
    npy_file file;
    int code = npy_open(path, NPY_ANY_RANK, &file);
    if (!code) code = allocate(job, path, file.count);
    if (!code) code = npy_read(&file, job->values);
    npy_close(&file);
    return code;
}

/* 1 - 1/2 + 1/3 - ..., whose sum tends to ln 2 and whose rounding depends on the order. */
static int generate_values(reduce_job *job) {
    const int code = allocate(job, "--size", job->count ? job->count : DEFAULT_COUNT);
    for (size_t i = 0; i < job->count && !code; i++) job->values[i] = (i % 2 ? -1.0 : 1.0) / (double)(i + 1);
    return code;
}

static bool same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static bool passes_check(const reduce_job *job) {
    const totals expected = totals_sequentially(job->values, job->count);
    return same(job->result.sum, expected.sum) && same(job->result.min, expected.min) &&
           same(job->result.max, expected.max);
}

/* With enough digits to read back as the same value. JSON has no number for nan or inf, so they are strings.
 */
static void print_number(const char *name, double value, bool exists, bool json) {
    char text[32] = "nan";
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG && !same(strtod(text, NULL), value); digits++)
        snprintf(text, sizeof text, "%.*g", digits, value);
    const char *quote = exists && !isfinite(value) ? "\"" : "";
    if (json)
        printf(",\"%s\":%s%s%s", name, quote, exists ? text : "null", quote);
    else
        printf("%-11s %s\n", name, exists ? text : "none: the array is empty");
}

static void print_results(const reduce_job *job, hd_runtime *rt, const cli_args *args) {
    cli_begin_results("reduce", rt, args);
    printf(args->json ? ",\"count\":%zu" : "count       %zu\n", job->count);
    print_number("sum", job->result.sum, true, args->json);
    print_number("min", job->result.min, job->count > 0, args->json);
    print_number("max", job->result.max, job->count > 0, args->json);
    if (args->json) {
        const char *verdict = job->differs ? "\"failed\"" : "\"passed\"";
        printf(",\"seconds\":%.6g,\"check\":%s}\n", job->seconds, job->check ? verdict : "null");
        return;
    }
    printf("time        %.3f s with the copies\n", job->seconds);
    if (job->check) printf("check       %s\n", job->differs ? "FAILED" : "passed: equal to a sequential run");
}

static int reduce(reduce_job *job, hd_runtime *rt, const cli_args *args) {
    const double start = cli_seconds();
    const hd_status status = totals_on_devices(rt, job->values, job->count, &job->result);
    job->seconds = cli_seconds() - start;
    const int code = cli_settle(rt, status ? cli_error("%s", hd_last_error()) : CLI_OK);
    if (code || cli_rank() > 0) return code;
    job->differs = job->check && !passes_check(job);
    print_results(job, rt, args);
    return job->differs ? cli_error("the result differs from that of a sequential run") : CLI_OK;
}

int reduce_command(int argc, char **argv) {
    reduce_job job = {0};
    const cli_option options[] = {
        {"size", "N", "with no input, how many values to generate (default 10000000)", .number = &job.count,
         .min = 1, .max = (size_t)1 << 40},
        {"check", NULL, "compare with a sequential run", .flag = &job.check},
    };
    const cli_syntax syntax = {
        .command = "heddle run reduce",
        .operands = "[X.npy]",
        .about =
            "Prints the sum, minimum and maximum of an array of any shape, in FP64. The result is the same\n"
            "on any devices, and the array may exceed their memory. With no input it generates one.",
        .options = options,
        .option_count = CLI_COUNT(options),
        .max_operands = 1,
        .takes_memory = true,
        .spans_ranks = true};
    cli_args args;
    int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    if (job.count && args.operand_count)
        return cli_usage_error(syntax.command, "--size is for generated values, not for a file");
    hd_runtime *rt = NULL;
    code = cli_agree(CLI_OK);
    if (!code && cli_rank() == 0)
        code = args.operand_count ? read_values(&job, args.operands[0]) : generate_values(&job);
    code = cli_share(code, (size_t *[]){&job.count}, 1);
    if (!code) code = cli_create_runtime(&args, &rt);
    if (!code) code = reduce(&job, rt, &args);
    code = cli_destroy_runtime(&args, rt, code);
    free(job.values);
    return code;
}
