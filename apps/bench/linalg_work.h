/* The work and the impls of `bench cholesky` and `bench matmul`. The CUDASTF module includes this too. */
#ifndef HEDDLE_BENCH_LINALG_WORK_H
#define HEDDLE_BENCH_LINALG_WORK_H

#include "impl.h"
#include "linalg/matrix.h"
#include "linalg/orders.h"

typedef struct linalg_work {
    matrix a, b, c;         /* in pinned memory. Cholesky has only `a`, and works in place. */
    tile_schedule schedule; /* of the run at hand */
    size_t budget_bytes;    /* of each device in that run; 0 for none */
} linalg_work;

extern const bench_ops cholesky_cusolver, matmul_resident, matmul_cublasxt;

/* For the module's entry.  */
const bench_ops *cudastf_cholesky_ops(void);

#if HEDDLE_HAVE_CUBLAS
#define BENCH_WITH_CUBLAS(address) address
#else
#define BENCH_WITH_CUBLAS(address) NULL
#endif

#endif
