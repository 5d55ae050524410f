/* The kernels of the benchmarks, for the CPU and for CUDA. */
#ifndef HEDDLE_BENCH_KERNELS_H
#define HEDDLE_BENCH_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps the calling thread busy for that long. */
void bench_busy_cpu(uint64_t nanoseconds);
/* to[i] = 2 * from[i] + 1, which is never even. */
void bench_map_cpu(uint32_t *to, const uint32_t *from, size_t count);

/* The rest exists only with HEDDLE_HAVE_CUDA. The launches return a cudaError_t. */
struct CUstream_st;

enum { BENCH_BUSY_THREADS = 32 };

/* One block of BENCH_BUSY_THREADS that stays busy for that long; for 0, the empty kernel. */
int bench_busy_cuda(uint64_t nanoseconds, struct CUstream_st *stream);
/* The empty kernel itself, for graph nodes. It takes no arguments. */
const void *bench_empty_kernel(void);
/* Both pointers must be aligned to 16 bytes, and `count` must be a multiple of 4. */
int bench_map_cuda(uint32_t *to, const uint32_t *from, size_t count, struct CUstream_st *stream);

#ifdef __cplusplus
}
#endif
#endif
