/* Jacobi by hand. Each device computes the rows that its neighbours need on a high-priority stream and pushes
 * them into their halos, while another stream computes the interior. One thread enqueues all steps, and
 * waits only at the end. */
#include "cuda_error.h"
#include "jacobi.h"
#include "jacobi_contexts.h"

#include <heddle/jacobi_kernels.h>

/* Step s reads grids[s % 2], writes the other, and records the events of index s % 2. */
typedef struct shard {
    size_t first_row, rows;
    double *grids[2]; /* the rows, between two halo rows */
    cudaStream_t edges, interior;
    cudaEvent_t edges_sent[2], interior_done[2];
} shard;

typedef struct solver {
    size_t count, side;
    bare_context contexts[HD_MAX_DEVICES];
    shard shards[HD_MAX_DEVICES];
} solver;

static cudaError_t reach(int own_gpu, int other_gpu) {
    int possible = 0;
    cudaError_t error =
        own_gpu == other_gpu ? cudaSuccess : cudaDeviceCanAccessPeer(&possible, own_gpu, other_gpu);
    if (!error && possible) error = cudaDeviceEnablePeerAccess(other_gpu, 0);
    if (error != cudaErrorPeerAccessAlreadyEnabled) return error;
    (void)cudaGetLastError();
    return cudaSuccess;
}

static bench_error create_shard(solver *all, size_t d) {
    const bare_context *context = &all->contexts[d];
    shard *own = &all->shards[d];
    bench_error failure = bare_context_enter(context);
    if (!failure) failure = bare_stream_create(context, true, &own->edges);
    if (!failure) failure = bare_stream_create(context, false, &own->interior);
    if (failure) return failure;
    cudaError_t error = cudaSuccess;
    if (d > 0) error = reach(context->gpu, context[-1].gpu);
    if (!error && d + 1 < all->count) error = reach(context->gpu, context[1].gpu);
    for (size_t i = 0; !error && i < 2; i++) {
        void *memory = NULL;
        error = cudaMalloc(&memory, (own->rows + 2) * all->side * sizeof(double));
        own->grids[i] = memory;
        if (!error) error = cudaEventCreateWithFlags(&own->edges_sent[i], cudaEventDisableTiming);
        if (!error) error = cudaEventCreateWithFlags(&own->interior_done[i], cudaEventDisableTiming);
    }
    return bench_cuda_error(error);
}

static bench_error create(const bench_job *job, void *state) {
    solver *all = state;
    all->count = (size_t)hd_device_count(job->rt);
    all->side = ((const jacobi_work *)job->work)->side;
    size_t rows[HD_MAX_DEVICES];
    if (hd_shares(all->side, NULL, all->count, rows)) return hd_last_error();
    bench_error error = bare_contexts_create(job->rt, all->contexts);
    for (size_t d = 0, first_row = 0; !error && d < all->count; first_row += rows[d++]) {
        all->shards[d] = (shard){.first_row = first_row, .rows = rows[d]};
        error = create_shard(all, d);
    }
    return error;
}

/* Row `y` of the whole grid, which may lie in the shard's halo. */
static double *row_of(const solver *all, const shard *own, size_t grid, size_t y) {
    return own->grids[grid % 2] + (y + 1 - own->first_row) * all->side;
}

static cudaError_t copy_rows(const solver *all, double *to, const double *from, size_t rows,
                             cudaStream_t stream) {
    return cudaMemcpyAsync(to, from, rows * all->side * sizeof *to, cudaMemcpyDefault, stream);
}

static cudaError_t compute(const solver *all, const shard *own, size_t step, size_t y, size_t rows,
                           cudaStream_t stream) {
    const jacobi_band band = {y, rows, all->side, all->side};
    return (cudaError_t)jacobi_step_cuda(row_of(all, own, step, y), row_of(all, own, step + 1, y), band,
                                         stream);
}

/* The neighbour's last step filled the halo that this one reads, and read the halo that this one fills. */
static cudaError_t send_edge(const solver *all, const shard *own, const shard *neighbour, size_t step,
                             size_t y) {
    cudaError_t error = cudaStreamWaitEvent(own->edges, neighbour->edges_sent[(step + 1) % 2], 0);
    if (!error) error = compute(all, own, step, y, 1, own->edges);
    if (error) return error;
    return copy_rows(all, row_of(all, neighbour, step + 1, y), row_of(all, own, step + 1, y), 1, own->edges);
}

static cudaError_t enqueue_step(const solver *all, size_t d, size_t step) {
    const shard *own = &all->shards[d];
    const size_t top = d > 0, bottom = d + 1 < all->count, now = step % 2, before = (step + 1) % 2;
    if (!top && !bottom) return compute(all, own, step, 0, own->rows, own->interior);
    cudaError_t error = cudaStreamWaitEvent(own->edges, own->interior_done[before], 0);
    if (!error && top) error = send_edge(all, own, own - 1, step, own->first_row);
    if (!error && bottom) error = send_edge(all, own, own + 1, step, own->first_row + own->rows - 1);
    if (!error) error = cudaEventRecord(own->edges_sent[now], own->edges);
    if (!error) error = cudaStreamWaitEvent(own->interior, own->edges_sent[before], 0);
    if (!error)
        error = compute(all, own, step, own->first_row + top, own->rows - top - bottom, own->interior);
    return error ? error : cudaEventRecord(own->interior_done[now], own->interior);
}

static bench_error finish(const solver *all) {
    cudaError_t error = cudaSuccess;
    for (size_t d = 0; !error && d < all->count; d++) {
        error = cudaStreamSynchronize(all->shards[d].edges);
        if (!error) error = cudaStreamSynchronize(all->shards[d].interior);
    }
    return bench_cuda_error(error);
}

static bench_error upload(const solver *all, const jacobi_work *work) {
    bench_error error = NULL;
    for (size_t d = 0; !error && d < all->count; d++) {
        const shard *own = &all->shards[d];
        const size_t y = own->first_row - (d > 0), end = own->first_row + own->rows + (d + 1 < all->count);
        error = bare_context_enter(&all->contexts[d]);
        if (!error)
            error = bench_cuda_error(
                copy_rows(all, row_of(all, own, 0, y), work->input + y * all->side, end - y, own->interior));
    }
    return error ? error : finish(all);
}

static bench_error iterate(const solver *all, size_t steps) {
    bench_error error = NULL;
    for (size_t step = 0; step < steps; step++) {
        for (size_t d = 0; d < all->count; d++) {
            error = bare_context_enter(&all->contexts[d]);
            if (!error) error = bench_cuda_error(enqueue_step(all, d, step));
            if (error) return error;
        }
    }
    return finish(all);
}

static bench_error download(const solver *all, const jacobi_work *work) {
    bench_error error = NULL;
    for (size_t d = 0; !error && d < all->count; d++) {
        const shard *own = &all->shards[d];
        const size_t y = own->first_row;
        error = bare_context_enter(&all->contexts[d]);
        if (!error)
            error = bench_cuda_error(copy_rows(all, work->output + y * all->side,
                                               row_of(all, own, work->iters, y), own->rows, own->interior));
    }
    return error ? error : finish(all);
}

static bench_error run(const bench_job *job, void *state, double *seconds) {
    const jacobi_work *work = job->work;
    bench_error error = upload(state, work);
    const double start = bench_now();
    if (!error) error = iterate(state, work->iters);
    *seconds = bench_now() - start;
    return error ? error : download(state, work);
}

static void destroy(const bench_job *job, void *state) {
    (void)job;
    solver *all = state;
    for (size_t d = 0; d < all->count && all->shards[d].edges; d++) {
        const shard *own = &all->shards[d];
        (void)bare_context_enter(&all->contexts[d]);
        for (size_t i = 0; i < 2; i++) {
            (void)cudaFree(own->grids[i]);
            if (own->edges_sent[i]) (void)cudaEventDestroy(own->edges_sent[i]);
            if (own->interior_done[i]) (void)cudaEventDestroy(own->interior_done[i]);
        }
        (void)cudaStreamDestroy(own->edges);
        if (own->interior) (void)cudaStreamDestroy(own->interior);
    }
    bare_contexts_destroy(all->contexts, all->count);
}

const bench_ops jacobi_cuda = {sizeof(solver), create, run, destroy};
