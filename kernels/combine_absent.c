/* Stands in for combine.cu in a build without CUDA. */
#include <heddle/combine_kernels.h>

enum { CUDA_NOT_SUPPORTED = 801 };

int combine_cuda(int combine, int type, void *into, const void *from, size_t count,
                 struct CUstream_st *stream) {
    (void)combine, (void)type, (void)into, (void)from, (void)count, (void)stream;
    return CUDA_NOT_SUPPORTED;
}

int repeat_cuda(repeat_area to, const void *element, size_t element_bytes, struct CUstream_st *stream) {
    (void)to, (void)element, (void)element_bytes, (void)stream;
    return CUDA_NOT_SUPPORTED;
}
