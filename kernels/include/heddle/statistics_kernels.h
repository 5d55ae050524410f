/* The sum, minimum and maximum of doubles. The C and CUDA versions combine in one order, so they agree. */
#ifndef HEDDLE_STATISTICS_KERNELS_H
#define HEDDLE_STATISTICS_KERNELS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each folds the values into *sum, *min and *max. A NaN makes all three NaN. */
void statistics_cpu(const double *values, size_t count, double *sum, double *min, double *max);

#if HEDDLE_HAVE_CUDA
struct CUstream_st;
/* Enqueues one thread block, so it suits parts of an array. Returns a cudaError_t. */
int statistics_cuda(const double *values, size_t count, double *sum, double *min, double *max,
                    struct CUstream_st *stream);
#endif

#ifdef __cplusplus
}
#endif
#endif
