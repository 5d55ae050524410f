/* Marks arithmetic that is compiled both as C and as device code. */
#ifndef HEDDLE_KERNELS_INLINE_H
#define HEDDLE_KERNELS_INLINE_H

#ifdef __CUDACC__
#define KERNEL_FUNCTION static __device__ __forceinline__
#else
#define KERNEL_FUNCTION static inline __attribute__((always_inline))
#endif

#endif
