/* What the host and the GPU halves of the conjugate gradients example share. */
#ifndef EXAMPLES_CG_H
#define EXAMPLES_CG_H

#include <heddle/heddle.h>

#ifdef __CUDACC__
#define CG_INLINE static inline __host__ __device__
#else
#define CG_INLINE static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The cells that one call of a body computes: `count` of an n by n grid, from `first` on in row order. */
typedef struct cg_cells {
    size_t n, first, count;
} cg_cells;

static inline cg_cells cg_cells_of(const hd_call *call) {
    const hd_shard shard = hd_shard_of(call);
    const size_t n = shard.total_rows;
    const cg_cells cells = {n, shard.first_row * n, shard.rows * n};
    return cells;
}

/* A chequered plate of two materials. */
CG_INLINE double cg_conductivity(size_t row, size_t column) { return (row / 16 + column / 16) % 2 ? 10 : 1; }

/* One element of A u, where `u` points at that cell's value: the heat that leaves the cell through its four
 * faces. Both sides of a face agree on its conductivity, so A is symmetric. The rim is held at 0. */
CG_INLINE double cg_outflow(const double *u, size_t cell, size_t n) {
    const size_t row = cell / n, column = cell % n;
    const double up = row > 0 ? *(u - n) : 0, down = row + 1 < n ? *(u + n) : 0;
    const double left = column > 0 ? *(u - 1) : 0, right = column + 1 < n ? *(u + 1) : 0;
    return cg_conductivity(row, column) * (2 * *u - up - left) +
           cg_conductivity(row + 1, column) * (*u - down) + cg_conductivity(row, column + 1) * (*u - right);
}

/* The residual may vanish between two tests of convergence. The steps after that must change nothing. */
CG_INLINE double cg_ratio(double above, double below) { return below > 0 ? above / below : 0; }

#ifdef CG_WITH_CUDA
int cg_start_cuda(const hd_call *call);
int cg_apply_cuda(const hd_call *call);
int cg_step_cuda(const hd_call *call);
int cg_turn_cuda(const hd_call *call);
#else
#define cg_start_cuda NULL
#define cg_apply_cuda NULL
#define cg_step_cuda NULL
#define cg_turn_cuda NULL
#endif

#ifdef __cplusplus
}
#endif
#endif
