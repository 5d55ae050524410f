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

/* Memory in which a row begins every `pitch` bytes, which are at least `row_bytes`. The last row may be cut
 * short by the end of `bytes`. */
typedef struct repeat_area {
    void *at;
    size_t bytes, row_bytes, pitch;
} repeat_area;

static inline repeat_area repeat_one_row(void *at, size_t bytes) {
    const repeat_area row = {at, bytes, bytes, bytes};
    return row;
}

/* into[i] = into[i] combined with from[i]. The arrays are aligned for their type and do not overlap.
 * A bitwise combination of floats does nothing here, and is an error on CUDA. */
void combine_cpu(int combine, int type, void *into, const void *from, size_t count);
/* Fills each row with copies of the element; the last may be cut short. */
void repeat_cpu(repeat_area to, const void *element, size_t element_bytes);

/* These enqueue the same, as one kernel, and give a cudaError_t, which is never 0 in a build without CUDA.
 * `element` is host memory, and is read before the call returns. */
int combine_cuda(int combine, int type, void *into, const void *from, size_t count,
                 struct CUstream_st *stream);
int repeat_cuda(repeat_area to, const void *element, size_t element_bytes, struct CUstream_st *stream);

#ifdef __cplusplus
}
#endif
#endif
