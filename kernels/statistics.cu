/* A thread for each lane. */
#include "statistics_lanes.h"

#include <cuda_runtime.h>

namespace {

__global__ void __launch_bounds__(STATISTICS_LANES)
    statistics_kernel(const double *__restrict__ values, size_t count, double *sum, double *min,
                      double *max) {
    __shared__ statistics lanes[STATISTICS_LANES];
    const unsigned lane = threadIdx.x;
    statistics own = statistics_of_none();
#pragma unroll 8
    for (size_t i = lane; i < count; i += STATISTICS_LANES)
        own = statistics_merge(own, statistics_of_one(values[i]));
    lanes[lane] = own;
    for (unsigned half = STATISTICS_LANES / 2; half > 0; half /= 2) {
        __syncthreads();
        if (lane < half) lanes[lane] = statistics_merge(lanes[lane], lanes[lane + half]);
    }
    if (lane == 0) statistics_fold_into(lanes[0], sum, min, max);
}

} // namespace

int statistics_cuda(const double *values, size_t count, double *sum, double *min, double *max,
                    cudaStream_t stream) {
    void *arguments[] = {&values, &count, &sum, &min, &max};
    return cudaLaunchKernel(statistics_kernel, dim3(1), dim3(STATISTICS_LANES), arguments, 0, stream);
}
