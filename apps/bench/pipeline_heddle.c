/* A one-stage hd_pipeline, fed and drained by one thread. */
#include "pipeline.h"

#include <heddle/bench_kernels.h>
#include <stdio.h>

/* A result's own error text ends with the pipeline. */
typedef struct failure {
    char text[512];
} failure;

static size_t words_of(const hd_call *call) { return hd_bytes(call, HD_STAGE_IN) / sizeof(uint32_t); }

static int map_cpu(const hd_call *call) {
    bench_map_cpu(hd_ptr(call, HD_STAGE_OUT), hd_ptr(call, HD_STAGE_IN), words_of(call));
    return 0;
}

#if HEDDLE_HAVE_CUDA
static int map_cuda(const hd_call *call) {
    return bench_map_cuda(hd_ptr(call, HD_STAGE_OUT), hd_ptr(call, HD_STAGE_IN), words_of(call),
                          hd_cuda_stream(call));
}
#endif

static bench_error pump(hd_pipeline *pipeline, const pipeline_work *work) {
    for (size_t pushed = 0, popped = 0; popped < work->bytes;) {
        if (pushed < work->bytes) {
            const size_t bytes = pipeline_chunk_at(work, pushed);
            const hd_item item = {.input = work->input + pushed,
                                  .bytes = bytes,
                                  .output = work->output + pushed,
                                  .output_capacity = bytes};
            const hd_status status = hd_pipeline_try_push(pipeline, &item);
            if (status == HD_OK) {
                pushed += bytes;
                continue;
            }
            if (status != HD_BUSY) return hd_last_error();
        }
        hd_result result;
        if (hd_pipeline_pop(pipeline, &result)) return hd_last_error();
        if (result.error) return result.error;
        popped += pipeline_chunk_at(work, popped);
    }
    return NULL;
}

/* Making and destroying the pipeline are timed, with whatever they allocate or pin. */
static bench_error run_on(hd_runtime *rt, const pipeline_work *work, failure *kept, double *seconds) {
    const hd_stage stage = {.name = "map", .cpu = map_cpu, .cuda = BENCH_WITH_CUDA(map_cuda)};
    const hd_pipeline_desc desc = {.stages = &stage, .stage_count = 1, .depth = work->depth};
    const double start = bench_now();
    hd_pipeline *pipeline = NULL;
    if (hd_pipeline_create(rt, &desc, &pipeline)) return hd_last_error();
    const bench_error error = pump(pipeline, work);
    if (error) snprintf(kept->text, sizeof kept->text, "%s", error);
    hd_pipeline_destroy(pipeline);
    *seconds = bench_now() - start;
    return error ? kept->text : NULL;
}

/* A runtime keeps the staging buffers that it pins, so only a new one has that cost in every run. */
static bench_error run(const bench_job *job, void *state, double *seconds) {
    const pipeline_work *work = job->work;
    if (work->pinned) return run_on(job->rt, work, state, seconds);
    hd_runtime *fresh = NULL;
    if (hd_create(&(hd_config){.devices = job->devices}, &fresh)) return hd_last_error();
    const bench_error error = run_on(fresh, work, state, seconds);
    hd_destroy(fresh);
    return error;
}

const bench_ops pipeline_heddle = {sizeof(failure), NULL, run, NULL};
