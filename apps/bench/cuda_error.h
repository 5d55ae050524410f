#ifndef HEDDLE_BENCH_CUDA_ERROR_H
#define HEDDLE_BENCH_CUDA_ERROR_H

#include "impl.h"

#include <cuda_runtime_api.h>

static inline bench_error bench_cuda_error(cudaError_t error) {
    return error ? cudaGetErrorString(error) : NULL;
}

#endif
