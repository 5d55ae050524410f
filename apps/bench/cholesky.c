/* `heddle bench cholesky`: a factorization from pinned host memory and back. */
#include "bench.h"
#include "linalg/tiling.h"
#include "linalg_setup.h"
#include "overhead.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct cholesky_case {
    size_t size;
    bool half; /* each device's budget is half of the tiles that are touched */
    linalg_lists defaults;
} cholesky_case;

typedef struct cholesky_setup {
    linalg_setup shared;
    const cholesky_case *chosen;
    matrix_part triangle; /* where the run at hand works */
} cholesky_setup;

static const cholesky_case small = {
    16384, false, {"1024,2048", "left,rows,rows/2,right", "prefetch+diagonal"}};
static const cholesky_case large = {
    32768, false, {"2048,3072", "left,rows,rows/2,shells", "prefetch+diagonal,prefetch+panel"}};
static const cholesky_case small_half = {
    16384, true, {"1024,2048", "left,left/1", "prefetch+diagonal,prefetch+panel"}};
static const cholesky_case large_half = {
    32768, true, {"2048,3072", "left", "prefetch+diagonal,prefetch+panel"}};

static const bench_case cases[] = {
    {"16384", &small, NULL},
    {"16384-half", &small_half, "heddle"},
    {"32768", &large, NULL},
    {"32768-half", &large_half, "heddle"},
};

/* ---- The impl heddle: the sample's code ---- */

typedef struct heddle_state {
    tiling on;
    hd_runtime *limited; /* the budget follows the tile size, and a runtime has one budget */
    size_t budget_bytes;
} heddle_state;

static void close_heddle(const bench_job *job, void *state) {
    (void)job;
    hd_destroy(((heddle_state *)state)->limited);
}

static bench_error start_heddle(const bench_job *job, heddle_state *state, size_t budget_bytes) {
    close_heddle(job, state);
    *state = (heddle_state){.budget_bytes = budget_bytes};
    const hd_config config = {.devices = job->devices, .memory_bytes = budget_bytes};
    if (budget_bytes && hd_create(&config, &state->limited)) return hd_last_error();
    return tiling_start(budget_bytes ? state->limited : job->rt, true, &state->on);
}

static bench_error run_heddle(const bench_job *job, void *untyped, double *seconds) {
    const linalg_work *work = job->work;
    heddle_state *state = untyped;
    bench_error error = NULL;
    if (!state->on.rt || state->budget_bytes != work->budget_bytes)
        error = start_heddle(job, state, work->budget_bytes);
    if (error) return error;
    size_t bad_minor = 0;
    const double start = bench_now();
    error = tiled_cholesky(&state->on, &work->schedule, work->a, &bad_minor);
    *seconds = bench_now() - start;
    return !error && bad_minor ? "a pivot was not positive" : error;
}

static const bench_ops cholesky_heddle = {sizeof(heddle_state), NULL, run_heddle, close_heddle};

static bench_error load_cudastf(const char *impl, const bench_ops **ops) {
    (void)impl;
    return cudastf_load("cholesky", ops);
}

static const bench_impl impls[] = {
    {"heddle", .ops = &cholesky_heddle},
    {"cudastf", .load = load_cudastf, .needs_gpu = true},

    {"cusolver", .ops = BENCH_WITH_CUBLAS(&cholesky_cusolver), .needs_gpu = true},
};

/* ---- The comparison ---- */

static bench_error open_case(void *untyped, const bench_case *chosen, hd_runtime *rt, bool has_gpu) {
    (void)rt;
    cholesky_setup *setup = untyped;
    setup->chosen = chosen->detail;
    const bench_error error =
        linalg_open(&setup->shared, setup->chosen->size, &setup->chosen->defaults, has_gpu);
    if (error) return error;
    matrix_fill_definite(setup->shared.work.a, MATRIX_LOWER);
    return probe_factor(setup->shared.work.a, &setup->shared.probe) ? NULL : "out of memory";
}

static size_t lower_tiles_bytes(size_t n, size_t side) {
    const size_t rest = n % side, on_diagonal = (n - rest) * side + rest * rest;
    return (n * n + on_diagonal) / 2 * sizeof(double);
}

static bool select_setting(void *untyped, const char *impl, size_t index, bench_setting *setting) {
    cholesky_setup *setup = untyped;
    linalg_work *work = &setup->shared.work;
    const linalg_freedom freedom = strcmp(impl, "heddle") == 0     ? TUNES_HINTS
                                   : strcmp(impl, "cusolver") == 0 ? TUNES_NOTHING
                                                                   : TUNES_ORDER;
    if (!linalg_select(&setup->shared, freedom, index, setting)) return false;
    work->budget_bytes = setup->chosen->half ? lower_tiles_bytes(work->a.rows, work->schedule.side) / 2 : 0;
    return true;
}

/* cuSOLVER gets the triangle that it is fastest on. */
static void prepare(void *untyped, const char *impl) {
    cholesky_setup *setup = untyped;
    setup->triangle = strcmp(impl, "cusolver") == 0 ? MATRIX_UPPER : MATRIX_LOWER;
    matrix_fill_definite(setup->shared.work.a, setup->triangle);
    linalg_settle();
}

static bench_error check(void *untyped) {
    const cholesky_setup *setup = untyped;
    const matrix_probe *probe = &setup->shared.probe;
    return factor_residual(probe, setup->shared.work.a, setup->triangle) > probe->tolerance
               ? "the factor is wrong"
               : NULL;
}

static void describe(const void *untyped, char *text, size_t capacity) {
    const cholesky_setup *setup = untyped;
    snprintf(text, capacity, "n = %zu%s", setup->shared.work.a.rows,
             setup->chosen->half ? ", with a budget of half the tiles on each device" : "");
}

static double teraflops(const void *work, double seconds) {
    return pow((double)((const linalg_work *)work)->a.rows, 3) / 3 / seconds / 1e12;
}

static const bench_comparison comparison = {
    .name = "cholesky",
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

int bench_cholesky(int argc, char **argv) {
    cholesky_setup setup = {.shared.is_cholesky = true};
    return linalg_compare(
        &comparison,
        "Measures a Cholesky factorization from pinned host memory and back. Each impl tries every\n"
        "combination of the lists and is timed at its best. The peers use the whole of the first GPU.",
        argc, argv, &setup.shared);
}
