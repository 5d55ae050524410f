/* The graphs as Heddle tasks, with the default placement: ordinary ones, replayed ones and block tasks. */
#include "overhead.h"

#include <heddle/bench_kernels.h>
#include <stdbool.h>

typedef struct resources {
    hd_data buffers[GRAPH_MAX_BUFFERS];
    size_t buffer_count;
    hd_recording recording;
    bool is_recorded;
} resources;

static task_length length_of(const hd_call *call) {
    const task_length *length = hd_args(call);
    return length ? *length : (task_length){0};
}

static int busy_cpu(const hd_call *call) {
    bench_busy_cpu(length_of(call).nanoseconds);
    return 0;
}

#if HEDDLE_HAVE_CUDA
extern const hd_block_body *const overhead_empty_block, *const overhead_busy_block;

static int busy_cuda(const hd_call *call) {
    return bench_busy_cuda(length_of(call).cycles, hd_cuda_stream(call));
}
#else
static const hd_block_body no_gpu_code;
static const hd_block_body *const overhead_empty_block = &no_gpu_code, *const overhead_busy_block =
                                                                           &no_gpu_code;
#endif

static bench_error allocate(const bench_job *job, void *state) {
    const overhead_work *work = job->work;
    for (resources *kept = state; kept->buffer_count < work->graph->buffers; kept->buffer_count++)
        if (hd_alloc(job->rt, &(hd_data_desc){.bytes = GRAPH_BUFFER_BYTES},
                     &kept->buffers[kept->buffer_count]))
            return hd_last_error();
    return NULL;
}

/* With no `block`, as ordinary tasks. */
static hd_status submit_all(const bench_job *job, const resources *kept, const hd_block_body *block) {
    const overhead_work *work = job->work;
    const bool spins = work->length.nanoseconds > 0;
    hd_task_desc desc = {.name = "busy",
                         .cpu = busy_cpu,
                         .cuda = BENCH_WITH_CUDA(block ? NULL : busy_cuda),
                         .block = block,
                         .args = spins ? &work->length : NULL,
                         .args_bytes = spins ? sizeof work->length : 0};
    hd_status status = HD_OK;
    for (size_t task = 0; !status && task < work->tasks; task++) {
        graph_use uses[GRAPH_MAX_USES];
        const size_t count = work->graph->uses(task, uses);
        for (size_t i = 0; i < GRAPH_MAX_USES; i++)
            desc.uses[i] = i < count ? (hd_use){.data = kept->buffers[uses[i].buffer], .mode = uses[i].mode}
                                     : (hd_use){0};
        status = hd_submit(job->rt, &desc, NULL);
    }
    return status;
}

static bench_error submit_and_wait(const bench_job *job, const resources *kept, const hd_block_body *block,
                                   double *seconds) {
    const double start = bench_now();
    hd_status status = submit_all(job, kept, block);
    if (!status) status = hd_wait(job->rt);
    *seconds = bench_now() - start;
    return bench_heddle_error(status);
}

static bench_error run_ordinary(const bench_job *job, void *state, double *seconds) {
    return submit_and_wait(job, state, NULL, seconds);
}

static bench_error run_blocks(const bench_job *job, void *state, double *seconds) {
    const overhead_work *work = job->work;
    return submit_and_wait(job, state, work->length.nanoseconds ? overhead_busy_block : overhead_empty_block,
                           seconds);
}

static hd_status record(const bench_job *job, resources *kept) {
    hd_status status = hd_recording_begin(job->rt);
    if (status) return status;
    status = submit_all(job, kept, NULL);
    const hd_status ended = hd_recording_end(job->rt, &kept->recording);
    kept->is_recorded = !ended;
    return status ? status : ended;
}

static bench_error run_replay(const bench_job *job, void *state, double *seconds) {
    resources *kept = state;
    const double start = bench_now();
    hd_status status = kept->is_recorded ? HD_OK : record(job, kept);
    if (!status) status = hd_replay(job->rt, kept->recording);
    if (!status) status = hd_wait(job->rt);
    *seconds = bench_now() - start;
    return bench_heddle_error(status);
}

static void release(const bench_job *job, void *state) {
    const resources *kept = state;
    if (kept->is_recorded) (void)hd_recording_destroy(job->rt, kept->recording);
    for (size_t i = 0; i < kept->buffer_count; i++) (void)hd_free(job->rt, kept->buffers[i]);
}

const bench_ops overhead_heddle = {sizeof(resources), allocate, run_ordinary, release};
const bench_ops overhead_heddle_replay = {sizeof(resources), allocate, run_replay, release};
const bench_ops overhead_heddle_block = {sizeof(resources), allocate, run_blocks, release};
