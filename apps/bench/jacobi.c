/* `heddle bench jacobi`: cell updates a second, on a grid that is spread over the devices. */
#include "jacobi.h"

#include "bench.h"
#include "compare.h"
#include "jacobi/sequential.h"
#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SIDE = 8192,
    MIN_SIDE = 4 * HD_MAX_DEVICES,
    MAX_SIDE = 1000000,
    GPU_ITERS = 100,
    HOST_ITERS = 4
};

/* The case of one process is named for its side, which --size may change. */
static char case_name[24] = "8192";
static const bench_case cases[] = {{case_name, NULL, "heddle,cuda,heddle-omp"},
                                   {"mpi", NULL, "heddle,mpi-cuda"}};

/* The launcher decides which of the two cases can run. */
static int choose_case(void *untyped, const char *command) {
    bench_choice *choice = ((jacobi_work *)untyped)->choice;
    const bool has_ranks = cli_rank_count() > 1;
    if (!choice->cases) choice->cases = has_ranks ? "mpi" : case_name;
    if (!has_ranks && bench_is_listed(choice->cases, "mpi"))
        return cli_usage_error(
            command, "the case mpi needs two ranks or more, as in 'mpirun -n 2 %s --case mpi'", command);
    if (has_ranks && bench_is_listed(choice->cases, case_name))
        return cli_usage_error(command, "the case %s runs in one process; the case for ranks is mpi",
                               case_name);
    return CLI_PROCEED;
}

/* Whether offloading works shows only in a run, and its absence must not fail the default one. */
static bench_error only_by_name(const void *untyped) {
    const jacobi_work *work = untyped;
    return work->choice->impls ? NULL : "it needs OpenMP offload, so it runs only if --impl names it";
}

static const bench_impl impls[] = {
    {"heddle", .ops = &jacobi_heddle},
    {"cuda", .ops = BENCH_WITH_CUDA(&jacobi_cuda), .needs_gpu = true},
    {"heddle-omp", .ops = &jacobi_heddle_omp, .check_options = only_by_name},
    {"mpi-cuda", .ops = BENCH_WITH_CUDA(&jacobi_mpi_cuda), .needs_gpu = true},
};

static size_t grid_bytes(const jacobi_work *work) { return work->side * work->side * sizeof(double); }

/* Noise, so that a stale halo changes the result. */
static double input_cell(size_t index) {
    const uint64_t mixed = index * UINT64_C(0x9E3779B97F4A7C15);
    return (double)((mixed ^ mixed >> 29) * mixed >> 32);
}

/* Makes every cell a NaN. */
static void poison(const jacobi_work *work) { memset(work->output, 0xFF, grid_bytes(work)); }

static bench_error open_case(void *untyped, const bench_case *chosen, hd_runtime *rt, bool has_gpu) {
    (void)chosen, (void)rt;
    jacobi_work *work = untyped;
    snprintf(case_name, sizeof case_name, "%zu", work->side);
    if (!work->iters) work->iters = has_gpu ? GPU_ITERS : HOST_ITERS;
    if (cli_rank() > 0) return NULL;
    work->input = malloc(grid_bytes(work));
    work->output = malloc(grid_bytes(work));
    work->expected = malloc(grid_bytes(work));
    if (!work->input || !work->output || !work->expected) return "out of memory";
    for (size_t i = 0; i < work->side * work->side; i++) work->input[i] = work->expected[i] = input_cell(i);
    poison(work);
    return jacobi_sequential(work->expected, work->side, work->side, work->iters) ? NULL : "out of memory";
}

static void close_case(void *untyped, hd_runtime *rt) {
    (void)rt;
    const jacobi_work *work = untyped;
    free(work->input);
    free(work->output);
    free(work->expected);
}

static bench_error check(void *untyped) {
    const jacobi_work *work = untyped;
    if (cli_rank() > 0) return NULL;
    bool wrong = false;
    for (size_t i = 0; i < work->side * work->side; i++) wrong |= work->output[i] != work->expected[i];
    poison(work);
    return wrong ? "the output is wrong" : NULL;
}

static void describe(const void *untyped, char *text, size_t capacity) {
    const jacobi_work *work = untyped;
    snprintf(text, capacity, "%zu x %zu in FP64, %zu iterations", work->side, work->side, work->iters);
}

static double billions_per_second(const void *untyped, double seconds) {
    const jacobi_work *work = untyped;
    return (double)((work->side - 2) * (work->side - 2)) * (double)work->iters / seconds / 1e9;
}

static const bench_comparison comparison = {
    .name = "jacobi",
    .title = "Billions of cell updates a second, higher is better",
    .unit = "Gcell/s",
    .cases = cases,
    .case_count = CLI_COUNT(cases),
    .impls = impls,
    .impl_count = CLI_COUNT(impls),
    .check_options = choose_case,
    .print_setting = bench_print_ranks,
    .open = open_case,
    .close = close_case,
    .describe = describe,
    .check = check,
    .value = billions_per_second,
};

int bench_jacobi(int argc, char **argv) {
    bench_choice choice = {0};
    jacobi_work work = {.side = DEFAULT_SIDE, .choice = &choice};
    const cli_option options[] = {
        BENCH_CHOICE_OPTIONS(choice, "8192,mpi", "heddle,cuda,heddle-omp,mpi-cuda"),
        {"size", "N", "another side for the grid, which then names the first case", .number = &work.side,
         .min = MIN_SIDE, .max = MAX_SIDE},
        {"iters", "N", "iterations in a run (default 100; 4 on host devices)", .number = &work.iters,
         .min = 1, .max = 1000000},
    };
    const cli_syntax syntax = {
        .command = "heddle bench jacobi",
        .about =
            "Measures cell updates a second of the jacobi sample, with the grid already on the devices.\n"
            "The impl cuda runs the same kernel by hand on the same GPUs or slices. Every run is verified.\n"
            "The impl heddle-omp, which runs only if --impl names it, is the sample with --kernels omp.\n"
            "Under mpirun the case is mpi, and only there: the sample across ranks, beside MPI and CUDA by "
            "hand.",
        .options = options,
        .option_count = CLI_COUNT(options),
        .spans_ranks = true,
    };
    return bench_compare(&comparison, &syntax, argc, argv, &choice, &work);
}
