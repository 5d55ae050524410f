/* Conjugate gradients on several devices: the steady temperature of a heated plate, with no stored matrix.
 *
 *     cc -O2 cg.c $(pkg-config --cflags --libs heddle) -lm -o cg
 *     nvcc -O2 -arch=sm_75 -DCG_WITH_CUDA cg.c cg_kernels.cu $(pkg-config --cflags --libs heddle) -o cg
 *     ./cg [DEVICES [N]]
 *
 * The vectors are distributed arrays. Dot products are reductions that later tasks read on their devices, so
 * the host waits only to test convergence. cg_kernels.cu has the same four bodies for GPUs. */
#include "cg.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_N = 256, LARGEST_N = 2048, STEPS_PER_TEST = 10 };
static const double TOLERANCE = 1e-6; /* of |b - A x| / |b| */

/* p = r, and rr += r . r */
static int start_cpu(const hd_call *call) {
    const double *r = hd_ptr(call, 0);
    double *p = hd_ptr(call, 1), *rr = hd_ptr(call, 2);
    const cg_cells cells = cg_cells_of(call);
    for (size_t i = 0; i < cells.count; i++) {
        p[i] = r[i];
        *rr += r[i] * r[i];
    }
    return 0;
}

/* q = A p, and pq += p . q */
static int apply_cpu(const hd_call *call) {
    const double *p = hd_ptr(call, 0);
    double *q = hd_ptr(call, 1), *pq = hd_ptr(call, 2);
    const cg_cells cells = cg_cells_of(call);
    for (size_t i = 0; i < cells.count; i++) {
        q[i] = cg_outflow(p + i, cells.first + i, cells.n);
        *pq += p[i] * q[i];
    }
    return 0;
}

/* x += alpha p, r -= alpha q, and next_rr += r . r */
static int step_cpu(const hd_call *call) {
    const double *p = hd_ptr(call, 0), *q = hd_ptr(call, 1), *rr = hd_ptr(call, 2), *pq = hd_ptr(call, 3);
    double *x = hd_ptr(call, 4), *r = hd_ptr(call, 5), *next_rr = hd_ptr(call, 6);
    const double alpha = cg_ratio(*rr, *pq);
    const cg_cells cells = cg_cells_of(call);
    for (size_t i = 0; i < cells.count; i++) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        *next_rr += r[i] * r[i];
    }
    return 0;
}

/* p = r + beta p */
static int turn_cpu(const hd_call *call) {
    const double *r = hd_ptr(call, 0), *rr = hd_ptr(call, 1), *next_rr = hd_ptr(call, 2);
    double *p = hd_ptr(call, 3);
    const double beta = cg_ratio(*next_rr, *rr);
    const cg_cells cells = cg_cells_of(call);
    for (size_t i = 0; i < cells.count; i++) p[i] = r[i] + beta * p[i];
    return 0;
}

typedef struct solver {
    hd_runtime *rt;
    hd_array x, r, p, q;
    hd_data pq, rr, next_rr; /* the dot products p . q and r . r */
} solver;

static void must(hd_status status) {
    if (status == HD_OK) return;
    fprintf(stderr, "cg: %s\n", hd_last_error());
    exit(1);
}

static hd_array new_vector(hd_runtime *rt, const char *name, size_t n, size_t halo) {
    hd_array vector;
    must(hd_array_create(
        rt,
        &(hd_array_desc){
            .name = name, .element_bytes = sizeof(double), .rows = n, .columns = n, .halo = halo},
        &vector));
    return vector;
}

static hd_data new_sum(hd_runtime *rt, const char *name) {
    hd_data sum;
    must(hd_alloc(rt, &(hd_data_desc){.name = name, .bytes = sizeof(double)}, &sum));
    return sum;
}

static hd_use add_to(hd_data sum) { return hd_reduce(sum, hd_builtin(HD_SUM, HD_F64)); }

static double value_of(hd_runtime *rt, hd_data sum) {
    hd_view view;
    must(hd_acquire(rt, hd_read(sum), &view));
    const double value = *(const double *)view.ptr;
    must(hd_release(rt, sum));
    return value;
}

static void submit_iteration(solver *s) {
    const hd_data pq = s->pq, next_rr = s->next_rr;
    const double zero = 0; /* a reduction adds to the old value */
    must(hd_fill(s->rt, pq, &zero, sizeof zero));
    must(hd_fill(s->rt, next_rr, &zero, sizeof zero));
    const hd_task_desc tasks[] = {
        {.name = "apply",
         .cpu = apply_cpu,
         .cuda = cg_apply_cuda,
         .uses = {hd_shard_use(s->p, HD_READ | HD_HALO), hd_shard_use(s->q, HD_WRITE), add_to(pq)}},
        {.name = "step",
         .cpu = step_cpu,
         .cuda = cg_step_cuda,
         .uses = {hd_shard_use(s->p, HD_READ), hd_shard_use(s->q, HD_READ), hd_read(s->rr), hd_read(pq),
                  hd_shard_use(s->x, HD_RW), hd_shard_use(s->r, HD_RW), add_to(next_rr)}},
        {.name = "turn",
         .cpu = turn_cpu,
         .cuda = cg_turn_cuda,
         .uses = {hd_shard_use(s->r, HD_READ), hd_read(s->rr), hd_read(next_rr), hd_shard_use(s->p, HD_RW)}}};
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++) must(hd_array_submit(s->rt, &tasks[i]));
    s->next_rr = s->rr;
    s->rr = next_rr;
}

/* Solves A x = b, and returns the number of iterations. New arrays and data read as zeros, so x starts at 0.
 */
static size_t solve(hd_runtime *rt, size_t n, hd_data b, hd_data x) {
    solver s = {.rt = rt,
                .x = new_vector(rt, "x", n, 0),
                .r = new_vector(rt, "r", n, 0),
                .p = new_vector(rt, "p", n, 1),
                .q = new_vector(rt, "q", n, 0),
                .pq = new_sum(rt, "p.q"),
                .rr = new_sum(rt, "r.r, even"),
                .next_rr = new_sum(rt, "r.r, odd")};
    must(hd_array_scatter(rt, s.r, b));
    must(hd_array_submit(rt, &(hd_task_desc){.name = "start",
                                             .cpu = start_cpu,
                                             .cuda = cg_start_cuda,
                                             .uses = {hd_shard_use(s.r, HD_READ), hd_shard_use(s.p, HD_WRITE),
                                                      add_to(s.rr)}}));
    const double goal = TOLERANCE * TOLERANCE * value_of(rt, s.rr);
    size_t iterations = 0;
    for (; iterations < 100 * n && value_of(rt, s.rr) > goal; iterations += STEPS_PER_TEST)
        for (int i = 0; i < STEPS_PER_TEST; i++) submit_iteration(&s);
    must(hd_array_gather(rt, s.x, x));
    must(hd_wait(rt));
    return iterations;
}

/* |b - A x| / |b| afresh, since the r of the iteration would shrink even if x were wrong. */
static double true_residual(size_t n, const double *b, const double *x) {
    double rr = 0, bb = 0;
    for (size_t i = 0; i < n * n; i++) {
        const double r = b[i] - cg_outflow(x + i, i, n);
        rr += r * r;
        bb += b[i] * b[i];
    }
    return sqrt(rr / bb);
}

int main(int argc, char **argv) {
    char *rest = "";
    const size_t n = argc > 2 ? strtoul(argv[2], &rest, 10) : DEFAULT_N;
    if (argc > 3 || *rest || n < 1 || n > LARGEST_N) {
        fprintf(stderr, "usage: cg [DEVICES [N]], for a grid of N by N, from 1 to %d\n", LARGEST_N);
        return 2;
    }
    hd_runtime *rt;
    must(hd_create(&(hd_config){.devices = argc > 1 ? argv[1] : NULL}, &rt));
    double *b = calloc(2 * n * n, sizeof *b);
    if (!b) {
        perror("cg");
        hd_destroy(rt);
        return 1;
    }
    double *x = b + n * n;
    for (size_t i = 0; i < n * n; i++) b[i] = i % n < n / 3 ? 5 : 1; /* the left third is heated most */

    hd_data b_data, x_data;
    must(hd_wrap(rt, &(hd_data_desc){.name = "b", .host = b, .bytes = n * n * sizeof *b}, &b_data));
    must(hd_wrap(rt, &(hd_data_desc){.name = "solution", .host = x, .bytes = n * n * sizeof *x}, &x_data));
    const size_t iterations = solve(rt, n, b_data, x_data);
    const double residual = true_residual(n, b, x);
    const int solved = residual <= 2 * TOLERANCE; /* rounding parts the two residuals a little */
    printf("%zu unknowns on %d devices: %s after %zu iterations, true residual %.2e\n", n * n,
           hd_device_count(rt), solved ? "solved" : "NOT SOLVED", iterations, residual);
    hd_destroy(rt);
    free(b);
    return !solved;
}
