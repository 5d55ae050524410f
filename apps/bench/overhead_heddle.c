/* The graphs as Heddle tasks, with the default placement. */
#include "overhead.h"

#include <heddle/bench_kernels.h>

typedef struct buffers {
    hd_data data[GRAPH_MAX_BUFFERS];
    size_t count;
} buffers;

static uint64_t nanoseconds_of(const hd_call *call) {
    const uint64_t *nanoseconds = hd_args(call);
    return nanoseconds ? *nanoseconds : 0;
}

static int busy_cpu(const hd_call *call) {
    bench_busy_cpu(nanoseconds_of(call));
    return 0;
}

#if HEDDLE_HAVE_CUDA
static int busy_cuda(const hd_call *call) {
    return bench_busy_cuda(nanoseconds_of(call), hd_cuda_stream(call));
}
#endif

static bench_error allocate(const bench_job *job, void *state) {
    const overhead_work *work = job->work;
    for (buffers *all = state; all->count < work->graph->buffers; all->count++)
        if (hd_alloc(job->rt, &(hd_data_desc){.bytes = GRAPH_BUFFER_BYTES}, &all->data[all->count]))
            return hd_last_error();
    return NULL;
}

static bench_error run(const bench_job *job, void *state, double *seconds) {
    const overhead_work *work = job->work;
    const buffers *all = state;
    const uint64_t nanoseconds = work->graph->kernel_nanoseconds;
    const double start = bench_now();
    for (size_t task = 0; task < work->tasks; task++) {
        hd_task_desc desc = {.name = "busy",
                             .cpu = busy_cpu,
                             .cuda = BENCH_WITH_CUDA(busy_cuda),
                             .args = nanoseconds ? &nanoseconds : NULL,
                             .args_bytes = nanoseconds ? sizeof nanoseconds : 0};
        graph_use uses[GRAPH_MAX_USES];
        const size_t count = work->graph->uses(task, uses);
        for (size_t i = 0; i < count; i++)
            desc.uses[i] = (hd_use){.data = all->data[uses[i].buffer], .mode = uses[i].mode};
        if (hd_submit(job->rt, &desc, NULL)) return hd_last_error();
    }
    const hd_status status = hd_wait(job->rt);
    *seconds = bench_now() - start;
    return bench_heddle_error(status);
}

static void release(const bench_job *job, void *state) {
    const buffers *all = state;
    for (size_t i = 0; i < all->count; i++) (void)hd_free(job->rt, all->data[i]);
}

const bench_ops overhead_heddle = {sizeof(buffers), allocate, run, release};
