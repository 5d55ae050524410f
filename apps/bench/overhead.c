/* `heddle bench overhead`: the cost per task. */
#include "overhead.h"

#include "bench.h"
#include "compare.h"

#include <stdio.h>

static const bench_case cases[] = {
    {"chain", &graph_chain, NULL},
    {"independent", &graph_independent, NULL},
    {"stencil", &graph_stencil, NULL},
    {"fft", &graph_fft, NULL},
    {"concurrent", &graph_concurrent, "heddle,cuda"},
};

static const bench_impl impls[] = {
    {"heddle", .ops = &overhead_heddle},
    {"cuda", .ops = BENCH_WITH_CUDA(&overhead_cuda), .needs_gpu = true},
    {"cudastf", .load = cudastf_load, .needs_gpu = true},
    {"cudastf-graph", .load = cudastf_load, .needs_gpu = true},
};

static bench_error open_case(void *untyped, const bench_case *chosen, hd_runtime *rt, bool has_gpu) {
    (void)rt;
    (void)has_gpu;
    overhead_work *work = untyped;
    work->graph = chosen->detail;
    work->tasks = work->tasks_asked ? work->tasks_asked : work->graph->default_tasks;
    return NULL;
}

static void describe(const void *untyped, char *text, size_t capacity) {
    const overhead_work *work = untyped;
    const double microseconds = (double)work->graph->kernel_nanoseconds / 1e3;
    if (microseconds > 0)
        snprintf(text, capacity, "%zu tasks of %g us", work->tasks, microseconds);
    else
        snprintf(text, capacity, "%zu empty tasks", work->tasks);
}

static const bench_comparison comparison = {
    .name = "overhead",
    .title = "Microseconds per task, lower is better",
    .unit = "us/task",
    .cases = cases,
    .case_count = CLI_COUNT(cases),
    .impls = impls,
    .impl_count = CLI_COUNT(impls),
    .open = open_case,
    .describe = describe,
    .value = overhead_per_task,
};

int bench_overhead(int argc, char **argv) {
    bench_choice choice = {0};
    overhead_work work = {0};
    const cli_option options[] = {
        BENCH_CHOICE_OPTIONS(choice, "chain,independent,stencil,fft,concurrent",
                             "heddle,cuda,cudastf,cudastf-graph"),
        {"tasks", "N", "tasks in a run (default 20000; 2000 for concurrent)", .number = &work.tasks_asked,
         .min = 1, .max = OVERHEAD_MAX_TASKS},
    };
    const cli_syntax syntax = {
        .command = "heddle bench overhead",
        .about = "Measures microseconds per task, from the first submission to completion, on data that is\n"
                 "already on the devices. The peers of heddle use the whole of the first GPU in --devices.",
        .options = options,
        .option_count = CLI_COUNT(options),
    };
    return bench_compare(&comparison, &syntax, argc, argv, &choice, &work);
}
