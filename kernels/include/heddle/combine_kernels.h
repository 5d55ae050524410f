/* The built-in reductions on plain pointers. They are part of the library, and not public.
 * `combine` and `type` are the numbers of hd_combine and hd_type. The C and CUDA versions give the same bits:
 * integers wrap around, every NaN that results is the same quiet one, and -0 counts as less than +0. */
#ifndef HEDDLE_COMBINE_KERNELS_H
#define HEDDLE_COMBINE_KERNELS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

enum { REPEAT_LARGEST_ELEMENT = 256 };

/* into[i] = into[i] combined with from[i]. The arrays are aligned for their type and do not overlap.
 * A bitwise combination of floats does nothing here, and is an error on CUDA. */
void combine_cpu(int combine, int type, void *into, const void *from, size_t count);
/* Fills `bytes` with copies of the element; the last may be cut short. */
void repeat_cpu(void *to, size_t bytes, const void *element, size_t element_bytes);

/* These enqueue the same and give a cudaError_t, which is never 0 in a build without CUDA.
 * `element` is host memory, and is read before the call returns. */
int combine_cuda(int combine, int type, void *into, const void *from, size_t count,
                 struct CUstream_st *stream);
int repeat_cuda(void *to, size_t bytes, const void *element, size_t element_bytes,
                struct CUstream_st *stream);

#ifdef __cplusplus
}
#endif
#endif
