/* The peers that are one call of a CUDA library on whole matrices. */
#include "cuda_error.h"
#include "linalg_work.h"

#include <cublasXt.h>
#include <heddle/tiles.h>
#include <stdio.h>

enum { BAND_ROWS = 512 };

/* ---- On one stream, with the matrices side by side on the GPU ---- */

typedef struct on_gpu {
    cudaStream_t stream;
    tile_engine *engine;
    double *memory;
} on_gpu;

static bench_error open_gpu(const bench_job *job, on_gpu *gpu, size_t bytes, bool with_solver) {
    bench_error error = tiles_load_cuda(with_solver);
    if (!error) error = bench_cuda_error(cudaSetDevice(job->gpu));
    if (!error) error = bench_cuda_error(cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking));
    if (!error) error = bench_cuda_error(cudaMalloc((void **)&gpu->memory, bytes));
    return error ? error : tiles_cuda_engine(gpu->stream, &gpu->engine);
}

static void close_gpu(const bench_job *job, void *state) {
    (void)job;
    const on_gpu *gpu = state;
    if (gpu->engine) gpu->engine->destroy(gpu->engine);
    if (gpu->stream) (void)cudaStreamDestroy(gpu->stream);
    (void)cudaFree(gpu->memory);
}

static tile square(const on_gpu *gpu, size_t n, size_t index) {
    return (tile){gpu->memory + index * n * n, (int)n, (int)n, (int)n};
}

/* Waits after a failure too, as the host's matrices are about to be reused. */
static bench_error finish(const on_gpu *gpu, bench_error error) {
    const cudaError_t waited = cudaStreamSynchronize(gpu->stream);
    return error ? error : bench_cuda_error(waited);
}

static bench_error copy(const on_gpu *gpu, double *to, const double *from, size_t bytes) {
    return bench_cuda_error(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu->stream));
}

static bench_error copy_upper(const on_gpu *gpu, double *to, const double *from, size_t n) {
    const size_t pitch = n * sizeof *to;
    cudaError_t error = cudaSuccess;
    for (size_t top = 0; !error && top < n; top += BAND_ROWS)
        error =
            cudaMemcpy2DAsync(to + top * n + top, pitch, from + top * n + top, pitch, (n - top) * sizeof *to,
                              n - top < BAND_ROWS ? n - top : BAND_ROWS, cudaMemcpyDefault, gpu->stream);
    return bench_cuda_error(error);
}

static bench_error open_cusolver(const bench_job *job, void *state) {
    return open_gpu(job, state, matrix_bytes(((const linalg_work *)job->work)->a), true);
}

static bench_error run_cusolver(const bench_job *job, void *state, double *seconds) {
    const matrix a = ((const linalg_work *)job->work)->a;
    const on_gpu *gpu = state;
    const double start = bench_now();
    bench_error error = copy_upper(gpu, gpu->memory, a.at, a.rows);
    if (!error) error = tiles_cuda_potrf_upper(gpu->engine, square(gpu, a.rows, 0));
    if (!error) error = copy_upper(gpu, a.at, gpu->memory, a.rows);
    error = finish(gpu, error);
    *seconds = bench_now() - start;
    return error;
}

const bench_ops cholesky_cusolver = {sizeof(on_gpu), open_cusolver, run_cusolver, close_gpu};

static bench_error open_resident(const bench_job *job, void *state) {
    const linalg_work *work = job->work;
    const size_t n = work->c.rows, bytes = matrix_bytes(work->c);
    on_gpu *gpu = state;
    bench_error error = open_gpu(job, gpu, 3 * bytes, false);
    if (error) return error;
    error = copy(gpu, square(gpu, n, 0).at, work->a.at, bytes);
    return finish(gpu, error ? error : copy(gpu, square(gpu, n, 1).at, work->b.at, bytes));
}

static bench_error run_resident(const bench_job *job, void *state, double *seconds) {
    const matrix c = ((const linalg_work *)job->work)->c;
    const on_gpu *gpu = state;
    const tile product = square(gpu, c.rows, 2);
    const double start = bench_now();
    const bench_error error = finish(
        gpu, gpu->engine->multiply(gpu->engine, product, square(gpu, c.rows, 0), square(gpu, c.rows, 1), 0));
    *seconds = bench_now() - start;
    return error ? error : finish(gpu, copy(gpu, c.at, product.at, matrix_bytes(c))); /* for the check */
}

const bench_ops matmul_resident = {sizeof(on_gpu), open_resident, run_resident, close_gpu};

/* ---- cuBLASXt, which tiles and copies by itself ---- */

/* cuBLAS is loaded at run time, and has had all of these since before CUDA 12. */
#define XT(name) ((__typeof__(name) *)tiles_cublas_function(#name))

static bench_error xt_error(cublasStatus_t status) {
    return status ? XT(cublasGetStatusString)(status) : NULL;
}

typedef struct xt_state {
    cublasXtHandle_t handle;
    size_t block;
} xt_state;

static void close_xt(const bench_job *job, void *untyped) {
    (void)job;
    xt_state *state = untyped;
    if (state->handle) (void)XT(cublasXtDestroy)(state->handle);
    state->handle = NULL;
}

/* A handle keeps buffers of its block's size, so each size gets a new one. */
static bench_error start_xt(const bench_job *job, xt_state *state, size_t block) {
    close_xt(job, state);
    state->block = block;
    int gpu = job->gpu;
    bench_error error = tiles_load_cuda(false);
    if (!error) error = bench_cuda_error(cudaSetDevice(gpu));
    if (!error) error = xt_error(XT(cublasXtCreate)(&state->handle));
    if (!error) error = xt_error(XT(cublasXtDeviceSelect)(state->handle, 1, &gpu));
    return error ? error : xt_error(XT(cublasXtSetBlockDim)(state->handle, (int)block));
}

static bench_error run_xt(const bench_job *job, void *untyped, double *seconds) {
    const linalg_work *work = job->work;
    xt_state *state = untyped;
    bench_error error =
        state->block == work->schedule.side ? NULL : start_xt(job, state, work->schedule.side);
    if (error) return error;
    const size_t n = work->c.rows;
    const double one = 1, zero = 0, start = bench_now();
    error = xt_error(XT(cublasXtDgemm)(state->handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, work->b.at, n,
                                       work->a.at, n, &zero, work->c.at, n));
    *seconds = bench_now() - start;
    return error;
}

const bench_ops matmul_cublasxt = {sizeof(xt_state), NULL, run_xt, close_xt};
