/* Bare launches on one stream of the whole GPU. Stream order honours every edge of every graph. */
#include "cuda_error.h"
#include "overhead.h"

#include <heddle/bench_kernels.h>

static bench_error create_stream(const bench_job *job, void *state) {
    cudaError_t error = cudaSetDevice(job->gpu);
    if (!error) error = cudaStreamCreateWithFlags(state, cudaStreamNonBlocking);
    return bench_cuda_error(error);
}

static bench_error run(const bench_job *job, void *state, double *seconds) {
    const overhead_work *work = job->work;
    cudaStream_t stream = *(cudaStream_t *)state;
    cudaError_t error = cudaSetDevice(job->gpu);
    const double start = bench_now();
    for (size_t task = 0; !error && task < work->tasks; task++)
        error = (cudaError_t)bench_busy_cuda(work->graph->kernel_nanoseconds, stream);
    if (!error) error = cudaStreamSynchronize(stream);
    *seconds = bench_now() - start;
    return bench_cuda_error(error);
}

static void destroy_stream(const bench_job *job, void *state) {
    (void)job;
    cudaStream_t stream = *(cudaStream_t *)state;
    if (stream) (void)cudaStreamDestroy(stream);
}

const bench_ops overhead_cuda = {sizeof(cudaStream_t), create_stream, run, destroy_stream};
