/* Three streams by hand: the chunks take turns, and each stream uploads, computes and downloads its own. */
#include "cuda_error.h"
#include "pipeline.h"

#include <heddle/bench_kernels.h>

enum { LANES = 3 };

typedef struct lane {
    cudaStream_t stream;
    void *input, *output;
} lane;

static bench_error create_lanes(const bench_job *job, void *state) {
    const pipeline_work *work = job->work;
    lane *lanes = state;
    cudaError_t error = cudaSetDevice(job->gpu);
    for (size_t i = 0; !error && i < LANES; i++) {
        error = cudaStreamCreateWithFlags(&lanes[i].stream, cudaStreamNonBlocking);
        if (!error) error = cudaMalloc(&lanes[i].input, work->chunk_bytes);
        if (!error) error = cudaMalloc(&lanes[i].output, work->chunk_bytes);
    }
    return bench_cuda_error(error);
}

static cudaError_t enqueue(const lane *on, const pipeline_work *work, size_t offset) {
    const size_t bytes = pipeline_chunk_at(work, offset);
    cudaError_t error =
        cudaMemcpyAsync(on->input, work->input + offset, bytes, cudaMemcpyHostToDevice, on->stream);
    if (!error)
        error = (cudaError_t)bench_map_cuda(on->output, on->input, bytes / sizeof(uint32_t), on->stream);
    if (!error)
        error = cudaMemcpyAsync(work->output + offset, on->output, bytes, cudaMemcpyDeviceToHost, on->stream);
    return error;
}

static bench_error run(const bench_job *job, void *state, double *seconds) {
    const pipeline_work *work = job->work;
    const lane *lanes = state;
    cudaError_t error = cudaSetDevice(job->gpu);
    const double start = bench_now();
    for (size_t chunk = 0; !error && chunk * work->chunk_bytes < work->bytes; chunk++)
        error = enqueue(&lanes[chunk % LANES], work, chunk * work->chunk_bytes);
    for (size_t i = 0; i < LANES; i++) {
        const cudaError_t outcome = cudaStreamSynchronize(lanes[i].stream);
        if (!error) error = outcome;
    }
    *seconds = bench_now() - start;
    return bench_cuda_error(error);
}

static void destroy_lanes(const bench_job *job, void *state) {
    (void)job;
    const lane *lanes = state;
    for (size_t i = 0; i < LANES && lanes[i].stream; i++) {
        (void)cudaStreamDestroy(lanes[i].stream);
        (void)cudaFree(lanes[i].input);
        (void)cudaFree(lanes[i].output);
    }
}

const bench_ops pipeline_cuda = {LANES * sizeof(lane), create_lanes, run, destroy_lanes};
