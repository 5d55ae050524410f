// What the CUDASTF impls share.
#ifndef HEDDLE_BENCH_CUDASTF_CUH
#define HEDDLE_BENCH_CUDASTF_CUH

#include "cuda_error.h"

// CUDASTF needs these declarations even with NVTX_DISABLE, which makes its ranges free.
#include <nvtx3/nvToolsExt.h>

#include <cuda/experimental/stf.cuh>

#include <exception>
#include <string>

namespace stf = cuda::experimental::stf;

inline bench_error as_bench_error(bench_error error) { return error; }
inline bench_error as_bench_error(cudaError_t error) { return bench_cuda_error(error); }

// No exception may reach the command, which is C.
template <typename Action> bench_error guarded(Action action) {
    static std::string message;
    try {
        return as_bench_error(action());
    } catch (const std::exception &failure) {
        message = failure.what();
        return message.c_str();
    }
}

#endif
