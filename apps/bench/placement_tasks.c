/* Compute-bound work, as tasks for a policy to place, and on each device alone through streams by hand. */
#include "placement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Several streams, so that one kernel's last blocks overlap the next one's first. A host device has as many.
 */
enum { STREAMS = 4, LEAST_TRIAL_TASKS = 4 * STREAMS };

static const char wrong_result[] = "a task's result is wrong";

static int churn(const hd_call *call, uint32_t *sums, bench_churn task) {
#if HEDDLE_HAVE_CUDA
    if (hd_cuda_stream(call)) return bench_churn_cuda(sums, task, hd_cuda_stream(call));
#endif
    (void)call;
    bench_churn_cpu(sums, task);
    return 0;
}

static size_t result_bytes(bench_churn task) { return task.blocks * sizeof(uint32_t); }

/* Mapped memory, so that no run allocates or copies. It is cleared, as it may hold an earlier run's results.
 */
static hd_status make_results(hd_team *team, size_t bytes, uint32_t **sums) {
    void *memory = NULL;
    const hd_status status = hd_mem_alloc(team, HD_HOST, bytes, &memory);
    if (!status) *sums = memset(memory, 0, bytes);
    return status;
}

/* ---- One device alone ---- */

typedef struct launch_args {
    bench_churn task;
    uint32_t *sums;
} launch_args;

static int launch_body(const hd_call *call) {
    const launch_args *args = hd_args(call);
    return churn(call, args->sums, args->task);
}

/* The launches differ in their seeds. */
static bench_churn launch_number(bench_churn first, size_t number) {
    first.seed += (uint32_t)number;
    return first;
}

static hd_status launch_all(hd_team *team, const hd_stream *streams, uint32_t *sums, bench_churn first,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        const launch_args args = {launch_number(first, i), sums + i * first.blocks};
        const hd_launch_desc launch = {.name = "churn",
                                       .cpu = launch_body,
                                       .cuda = launch_body,
                                       .args = &args,
                                       .args_bytes = sizeof args};
        const hd_status status = hd_stream_launch(team, streams[i % STREAMS], &launch);
        if (status) return status;
    }
    return hd_team_sync(team);
}

static bench_error time_alone(hd_team *team, int device, bench_churn first, size_t count, double *seconds) {
    hd_stream streams[STREAMS] = {{0}};
    uint32_t *sums = NULL;
    hd_status status = make_results(team, count * result_bytes(first), &sums);
    if (status) return hd_last_error();
    for (size_t i = 0; !status && i < STREAMS; i++) status = hd_stream_create(team, device, 0, &streams[i]);
    const double start = bench_now();
    if (!status) status = launch_all(team, streams, sums, first, count);
    *seconds = bench_now() - start;
    bench_error error = bench_heddle_error(status);
    for (size_t i = 0; !error && i < count; i++)
        if (!bench_churn_is_right(sums + i * first.blocks, launch_number(first, i))) error = wrong_result;
    for (size_t i = 0; i < STREAMS && streams[i].id; i++) hd_stream_destroy(team, streams[i]);
    hd_mem_free(team, sums);
    return error;
}

static bench_error load_kernel(hd_runtime *rt, const churn_work *work) {
    const bench_churn brief = {.rounds = 1, .blocks = work->tasks->blocks};
    bench_error error = NULL;
    double unused = 0;
    for (int device = 0; !error && device < hd_device_count(rt); device++)
        error = time_alone(hd_runtime_team(rt), device, brief, STREAMS, &unused);
    return error;
}

/* A kernel's time is linear in its rounds, so tasks of the mean cost stand for any mix. */
bench_error churn_time_ideal(hd_runtime *rt, const churn_work *work, double *seconds) {
    const bench_churn mean = {1, (uint32_t)lround(work->total_rounds / (double)work->count),
                              work->tasks->blocks};
    double rounds_per_second = 0;
    bench_error error = load_kernel(rt, work);
    for (int device = 0; !error && device < hd_device_count(rt); device++) {
        hd_device_info info;
        if (hd_team_device(hd_runtime_team(rt), device, &info)) return hd_last_error();
        /* Long enough, on a slice of any size, that the start and the end hardly count. */
        const size_t count = LEAST_TRIAL_TASKS + (size_t)info.multiprocessors;
        double alone = 0;
        error = time_alone(hd_runtime_team(rt), device, mean, count, &alone);
        if (!error) rounds_per_second += (double)count * mean.rounds / alone;
    }
    if (!error) *seconds = work->total_rounds / rounds_per_second;
    return error;
}

/* ---- As tasks ---- */

static int task_body(const hd_call *call) {
    return churn(call, hd_ptr(call, 0), *(const bench_churn *)hd_args(call));
}

static hd_status run_tasks(hd_runtime *rt, const churn_work *work, hd_place on, const hd_data *results) {
    for (size_t i = 0; i < work->count; i++) {
        const hd_task_desc task = {.name = "churn",
                                   .cpu = task_body,
                                   .cuda = task_body,
                                   .on = on,
                                   .uses = {hd_write(results[i])},
                                   .args = &work->tasks[i],
                                   .args_bytes = sizeof *work->tasks};
        const hd_status status = hd_submit(rt, &task, NULL);
        if (status) return status;
    }
    return hd_wait(rt);
}

bench_error churn_time_tasks(hd_runtime *rt, const churn_work *work, hd_place on, double *seconds) {
    const size_t words = work->tasks->blocks, bytes = result_bytes(*work->tasks);
    uint32_t *sums = NULL;
    if (make_results(hd_runtime_team(rt), work->count * bytes, &sums)) return hd_last_error();
    hd_data *results = calloc(work->count, sizeof *results);
    if (!results) return "out of memory";
    bench_error error = load_kernel(rt, work);
    for (size_t i = 0; !error && i < work->count; i++) {
        const hd_data_desc result = {
            .name = "sums", .host = sums + i * words, .bytes = bytes, .memory = HD_MEMORY_MAPPED};
        error = bench_heddle_error(hd_wrap(rt, &result, &results[i]));
    }
    const double start = bench_now();
    if (!error) error = bench_heddle_error(run_tasks(rt, work, on, results));
    *seconds = bench_now() - start;
    for (size_t i = 0; !error && i < work->count; i++)
        if (!bench_churn_is_right(sums + i * words, work->tasks[i])) error = wrong_result;
    free(results);
    return error;
}
