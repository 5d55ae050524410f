#include <heddle/bench_kernels.h>

#include <cuda_runtime.h>

namespace {

constexpr unsigned map_threads = 256;
constexpr size_t map_max_blocks = 65536;

__device__ uint64_t now_nanoseconds() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void empty() {}

__global__ void busy(uint64_t nanoseconds) {
    const uint64_t start = now_nanoseconds();
    while (now_nanoseconds() - start < nanoseconds) continue;
}

__global__ void map(uint4 *to, const uint4 *from, size_t count) {
    const size_t stride = size_t{gridDim.x} * blockDim.x;
    for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += stride) {
        const uint4 words = from[i];
        to[i] = make_uint4(2 * words.x + 1, 2 * words.y + 1, 2 * words.z + 1, 2 * words.w + 1);
    }
}

} // namespace

int bench_busy_cuda(uint64_t nanoseconds, cudaStream_t stream) {
    if (nanoseconds == 0)
        empty<<<1, BENCH_BUSY_THREADS, 0, stream>>>();
    else
        busy<<<1, BENCH_BUSY_THREADS, 0, stream>>>(nanoseconds);
    return cudaGetLastError();
}

const void *bench_empty_kernel() { return reinterpret_cast<const void *>(empty); }

int bench_map_cuda(uint32_t *to, const uint32_t *from, size_t count, cudaStream_t stream) {
    const size_t vectors = count / 4;
    if (vectors == 0) return cudaSuccess;
    const size_t blocks = (vectors + map_threads - 1) / map_threads;
    map<<<static_cast<unsigned>(blocks < map_max_blocks ? blocks : map_max_blocks), map_threads, 0, stream>>>(
        reinterpret_cast<uint4 *>(to), reinterpret_cast<const uint4 *>(from), vectors);
    return cudaGetLastError();
}
