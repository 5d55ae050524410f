/* `heddle bench matmul`: a matrix product from pinned host memory and back. */
#include "bench.h"
#include "linalg/tiling.h"
#include "linalg_setup.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 16384 };

static const linalg_lists defaults = {"2048,4096,8192", "shells", "prefetch"};

static const bench_case cases[] = {{"16384", NULL, NULL}};

static bench_error open_heddle(const bench_job *job, void *state) {
    return tiling_start(job->rt, false, state);
}

static bench_error run_heddle(const bench_job *job, void *state, double *seconds) {
    const linalg_work *work = job->work;
    const double start = bench_now();
    const bench_error error = tiled_matmul(state, &work->schedule, work->c, work->a, work->b);
    *seconds = bench_now() - start;
    return error;
}

static const bench_ops matmul_heddle = {sizeof(tiling), open_heddle, run_heddle, NULL};

static const bench_impl impls[] = {
    {"heddle", .ops = &matmul_heddle},
    {"resident", .ops = BENCH_WITH_CUBLAS(&matmul_resident), .needs_gpu = true},
    {"cublasxt", .ops = BENCH_WITH_CUBLAS(&matmul_cublasxt), .needs_gpu = true},
};

static bench_error open_case(void *untyped, const bench_case *chosen, hd_runtime *rt, bool has_gpu) {
    (void)chosen;
    (void)rt;
    linalg_setup *setup = untyped;
    const bench_error error = linalg_open(setup, SIZE, &defaults, has_gpu);
    if (error) return error;
    matrix_fill_random(setup->work.a, 1);
    matrix_fill_random(setup->work.b, 2);
    return probe_product(setup->work.a, setup->work.b, &setup->probe) ? NULL : "out of memory";
}

static bool select_setting(void *setup, const char *impl, size_t index, bench_setting *setting) {
    const linalg_freedom freedom = strcmp(impl, "heddle") == 0     ? TUNES_HINTS
                                   : strcmp(impl, "cublasxt") == 0 ? TUNES_TILE
                                                                   : TUNES_NOTHING;
    return linalg_select(setup, freedom, index, setting);
}

static void prepare(void *work, const char *impl) {
    (void)impl;
    matrix_fill_random(((linalg_work *)work)->c, 4); /* so that no earlier product can pass the check */
    linalg_settle();
}

static bench_error check(void *untyped) {
    const linalg_setup *setup = untyped;
    return product_residual(&setup->probe, setup->work.c) > setup->probe.tolerance ? "the product is wrong"
                                                                                   : NULL;
}

static void describe(const void *work, char *text, size_t capacity) {
    snprintf(text, capacity, "n = %zu", ((const linalg_work *)work)->c.rows);
}

static double teraflops(const void *work, double seconds) {
    return 2 * pow((double)((const linalg_work *)work)->c.rows, 3) / seconds / 1e12;
}

static const bench_comparison comparison = {
    .name = "matmul",
    .title = "FP64 TFLOP/s, higher is better",
    .unit = "TFLOP/s",
    .cases = cases,
    .case_count = CLI_COUNT(cases),
    .impls = impls,
    .impl_count = CLI_COUNT(impls),
    .check_options = linalg_check_options,
    .open = open_case,
    .close = linalg_close,
    .describe = describe,
    .select = select_setting,
    .prepare = prepare,
    .check = check,
    .value = teraflops,
};

int bench_matmul(int argc, char **argv) {
    linalg_setup setup = {0};
    return linalg_compare(
        &comparison,
        "Measures a matrix product from pinned host memory and back; for resident, the data is on the GPU.\n"
        "Each impl tries every combination of the lists and is timed at its best. The peers use the whole\n"
        "of the first GPU.",
        argc, argv, &setup);
}
