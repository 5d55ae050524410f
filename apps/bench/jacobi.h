/* The work and the impls of `bench jacobi`. */
#ifndef HEDDLE_BENCH_JACOBI_H
#define HEDDLE_BENCH_JACOBI_H

#include "impl.h"

/* A run puts `input` on the devices, times `iters` steps, and brings the result to `output`.
 * Across ranks, only rank 0 has the three grids. */
typedef struct jacobi_work {
    size_t side, iters;
    double *input, *output, *expected;
    struct bench_choice *choice; /* where --case and --impl go */
} jacobi_work;

extern const bench_ops jacobi_heddle, jacobi_heddle_omp, jacobi_cuda, jacobi_mpi_cuda;

#endif
