/* Jacobi by hand across ranks, with one device each. A high-priority stream computes the rows that the
 * neighbours need, and MPI swaps them, through pinned memory unless it takes device pointers. Another stream
 * computes the interior, which is enqueued a step ahead so that the GPU has work while the host waits. */
#include "cli_ranks.h"
#include "cuda_error.h"
#include "jacobi.h"
#include "jacobi_contexts.h"
#include "mpi/module.h"
#include "ranks.h"

#include <heddle/jacobi_kernels.h>
#include <stdlib.h>

/* Rows of the whole grid. */
typedef struct span {
    size_t first, end;
} span;

typedef struct neighbour {
    int rank;
    size_t edge, halo;      /* the row that it needs, and the row that it sends */
    double *outbox, *inbox; /* pinned; NULL if MPI takes device pointers */
} neighbour;

/* Step s reads grids[s % 2], writes the other, and records interior_done[s % 2]. */
typedef struct slab {
    size_t side, row_bytes;
    span own, held, inner; /* its rows; with the halos; without the edges */
    neighbour neighbours[MPI_MODULE_MAX_SWAPS];
    size_t neighbour_count;
    bare_context context;
    double *grids[2], *pinned;
    double *on_host; /* the held rows on their way from and to rank 0, which needs none */
    cudaStream_t edges, interior;
    cudaEvent_t edges_done, edges_ready, interior_done[2];
} slab;

/* The same rows as Heddle gives that rank. */
static span rows_of_rank(size_t side, int rank) {
    const size_t r = (size_t)rank, each = side / (size_t)cli_rank_count(),
                 extra = side % (size_t)cli_rank_count();
    const size_t first = r * each + (r < extra ? r : extra);
    return (span){first, first + each + (r < extra)};
}

static span with_halos(span rows, size_t side) {
    return (span){rows.first - (rows.first > 0), rows.end + (rows.end < side)};
}

static void lay_out(slab *s, size_t side) {
    const span own = rows_of_rank(side, cli_rank());
    *s = (slab){.side = side,
                .row_bytes = side * sizeof(double),
                .own = own,
                .held = with_halos(own, side),
                .inner = own};
    if (own.first > 0)
        s->neighbours[s->neighbour_count++] =
            (neighbour){.rank = cli_rank() - 1, .edge = s->inner.first++, .halo = own.first - 1};
    if (own.end < side)
        s->neighbours[s->neighbour_count++] =
            (neighbour){.rank = cli_rank() + 1, .edge = --s->inner.end, .halo = own.end};
}

static size_t bytes_of(const slab *s, span rows) { return (rows.end - rows.first) * s->row_bytes; }

static cudaError_t pin_boxes(slab *s) {
    void *memory = NULL;
    const cudaError_t error = cudaMallocHost(&memory, 2 * s->neighbour_count * s->row_bytes);
    s->pinned = memory;
    for (size_t i = 0; !error && i < s->neighbour_count; i++) {
        s->neighbours[i].outbox = s->pinned + 2 * i * s->side;
        s->neighbours[i].inbox = s->neighbours[i].outbox + s->side;
    }
    return error;
}

static cudaError_t allocate(slab *s) {
    cudaEvent_t *const events[] = {&s->edges_done, &s->edges_ready, &s->interior_done[0],
                                   &s->interior_done[1]};
    cudaError_t error = cudaSuccess;
    for (size_t i = 0; !error && i < sizeof events / sizeof *events; i++)
        error = cudaEventCreateWithFlags(events[i], cudaEventDisableTiming);
    for (size_t i = 0; !error && i < 2; i++) {
        void *memory = NULL;
        error = cudaMalloc(&memory, bytes_of(s, s->held));
        s->grids[i] = memory;
    }
    return error;
}

static bench_error create(const bench_job *job, void *state) {
    slab *s = state;
    const bool is_direct = cli_mpi()->takes_device_memory(); /* collective, so before any return */
    const size_t side = ((const jacobi_work *)job->work)->side;
    if (hd_device_count(job->rt) != 1) return "it needs exactly one device for each rank; use --impl heddle";
    if (side / 2 < (size_t)cli_rank_count()) return "it needs two rows or more for each rank";
    lay_out(s, side);
    if (cli_rank() > 0) s->on_host = malloc(bytes_of(s, s->held));
    if (cli_rank() > 0 && !s->on_host) return "out of memory";
    bench_error error = bare_contexts_create(job->rt, &s->context);
    if (!error) error = bare_context_enter(&s->context);
    if (!error) error = bare_stream_create(&s->context, true, &s->edges);
    if (!error) error = bare_stream_create(&s->context, false, &s->interior);
    if (!error) error = bench_cuda_error(allocate(s));
    return error || is_direct ? error : bench_cuda_error(pin_boxes(s));
}

/* ---- The steps ---- */

/* Row `y` of the whole grid, as `step` reads it. */
static double *row_at(const slab *s, size_t step, size_t y) {
    return s->grids[step % 2] + (y - s->held.first) * s->side;
}

static cudaError_t relax(const slab *s, size_t step, span rows, cudaStream_t stream) {
    const jacobi_band band = {rows.first, rows.end - rows.first, s->side, s->side};
    return (cudaError_t)jacobi_step_cuda(row_at(s, step, rows.first), row_at(s, step + 1, rows.first), band,
                                         stream);
}

/* The edges of the step before must be the latest that were enqueued. */
static cudaError_t enqueue_interior(const slab *s, size_t step) {
    cudaError_t error = cudaStreamWaitEvent(s->interior, s->edges_done, 0);
    if (!error) error = relax(s, step, s->inner, s->interior);
    return error ? error : cudaEventRecord(s->interior_done[step % 2], s->interior);
}

static cudaError_t enqueue_edges(const slab *s, size_t step) {
    cudaError_t error = cudaStreamWaitEvent(s->edges, s->interior_done[(step + 1) % 2], 0);
    for (const neighbour *n = s->neighbours; !error && n < s->neighbours + s->neighbour_count; n++)
        error = relax(s, step, (span){n->edge, n->edge + 1}, s->edges);
    return error ? error : cudaEventRecord(s->edges_done, s->edges);
}

static cudaError_t fill_outboxes(const slab *s, size_t step) {
    cudaError_t error = cudaSuccess;
    for (const neighbour *n = s->neighbours; !error && s->pinned && n < s->neighbours + s->neighbour_count;
         n++)
        error = cudaMemcpyAsync(n->outbox, row_at(s, step, n->edge), s->row_bytes, cudaMemcpyDeviceToHost,
                                s->edges);
    return error ? error : cudaEventRecord(s->edges_ready, s->edges);
}

static cudaError_t empty_inboxes(const slab *s, size_t step) {
    cudaError_t error = cudaSuccess;
    for (const neighbour *n = s->neighbours; !error && s->pinned && n < s->neighbours + s->neighbour_count;
         n++)
        error = cudaMemcpyAsync(row_at(s, step, n->halo), n->inbox, s->row_bytes, cudaMemcpyHostToDevice,
                                s->edges);
    return error;
}

static void swap_halos(const slab *s, size_t step) {
    mpi_swap swaps[MPI_MODULE_MAX_SWAPS];
    for (size_t i = 0; i < s->neighbour_count; i++) {
        const neighbour *n = &s->neighbours[i];
        swaps[i] = (mpi_swap){n->rank, s->pinned ? n->outbox : row_at(s, step, n->edge),
                              s->pinned ? n->inbox : row_at(s, step, n->halo), s->row_bytes};
    }
    cli_mpi()->swap(swaps, s->neighbour_count);
}

/* After an error it still swaps, or the neighbours would wait for ever. */
static cudaError_t iterate(const slab *s, size_t steps) {
    cudaError_t error = enqueue_interior(s, 0);
    if (!error) error = enqueue_edges(s, 0);
    for (size_t step = 1; step < steps; step++) {
        if (!error) error = fill_outboxes(s, step);
        if (!error) error = enqueue_interior(s, step);
        /* This also frees the inboxes, whose last copies are earlier in that stream. */
        if (!error) error = cudaEventSynchronize(s->edges_ready);
        swap_halos(s, step);
        if (!error) error = empty_inboxes(s, step);
        if (!error) error = enqueue_edges(s, step);
    }
    if (!error) error = cudaStreamSynchronize(s->edges);
    return error ? error : cudaStreamSynchronize(s->interior);
}

/* ---- Before and after the clock ---- */

/* Sends rows to that rank or receives them from it. A message for each row keeps within MPI's counts. */
static void pass_rows(const slab *s, int rank, bool sends, double *cells, span rows) {
    for (size_t y = rows.first; y < rows.end; y++, cells += s->side)
        cli_mpi()->swap(&(mpi_swap){rank, sends ? cells : NULL, sends ? NULL : cells, s->row_bytes}, 1);
}

static cudaError_t copy_now(const slab *s, double *to, const double *from, span rows) {
    const cudaError_t error = cudaMemcpyAsync(to, from, bytes_of(s, rows), cudaMemcpyDefault, s->interior);
    return error ? error : cudaStreamSynchronize(s->interior);
}

static cudaError_t scatter(const slab *s, double *input) {
    for (int rank = 1; input && rank < cli_rank_count(); rank++) {
        const span rows = with_halos(rows_of_rank(s->side, rank), s->side);
        pass_rows(s, rank, true, input + rows.first * s->side, rows);
    }
    if (!input) pass_rows(s, 0, false, s->on_host, s->held);
    return copy_now(s, s->grids[0], input ? input : s->on_host, s->held);
}

static cudaError_t gather(const slab *s, size_t steps, double *output) {
    const cudaError_t error =
        copy_now(s, output ? output : s->on_host, row_at(s, steps, s->own.first), s->own);
    if (!output) pass_rows(s, 0, true, s->on_host, s->own);
    for (int rank = 1; output && rank < cli_rank_count(); rank++) {
        const span rows = rows_of_rank(s->side, rank);
        pass_rows(s, rank, false, output + rows.first * s->side, rows);
    }
    return error;
}

static bench_error run(const bench_job *job, void *state, double *seconds) {
    const jacobi_work *work = job->work;
    const slab *s = state;
    bench_error error = cli_share_error(bare_context_enter(&s->context));
    if (!error) error = cli_share_error(bench_cuda_error(scatter(s, work->input)));
    if (error) return error;
    const double start = bench_now_together();
    error = bench_cuda_error(iterate(s, work->iters));
    *seconds = bench_now_together() - start;
    error = cli_share_error(error);
    return error ? error : bench_cuda_error(gather(s, work->iters, work->output));
}

static void destroy(const bench_job *job, void *state) {
    (void)job;
    slab *s = state;
    free(s->on_host);
    if (s->edges) {
        (void)bare_context_enter(&s->context);
        const cudaEvent_t events[] = {s->edges_done, s->edges_ready, s->interior_done[0],
                                      s->interior_done[1]};
        for (size_t i = 0; i < sizeof events / sizeof(cudaEvent_t); i++)
            if (events[i]) (void)cudaEventDestroy(events[i]);
        for (size_t i = 0; i < 2; i++) (void)cudaFree(s->grids[i]);
        if (s->pinned) (void)cudaFreeHost(s->pinned);
        if (s->interior) (void)cudaStreamDestroy(s->interior);
        (void)cudaStreamDestroy(s->edges);
    }
    bare_contexts_destroy(&s->context, 1);
}

const bench_ops jacobi_mpi_cuda = {sizeof(slab), create, run, destroy};
