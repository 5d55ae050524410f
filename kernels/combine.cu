/* The library is linked as C, so nothing here may need the C++ runtime. */
#include "combine_loops.h"

#include <cuda_runtime.h>
#include <string.h>

namespace {

constexpr unsigned block_threads = 256;
constexpr size_t most_blocks = 4096;

template <typename Word> struct pattern {
    Word words[REPEAT_LARGEST_ELEMENT / sizeof(Word)];
    size_t count;
};

__device__ size_t thread_number() { return size_t{blockIdx.x} * block_threads + threadIdx.x; }
__device__ size_t thread_count() { return size_t{gridDim.x} * block_threads; }

__global__ void combine_kernel(int combine, int type, void *into, const void *from, size_t count) {
    combine_strided(combine, type, into, from, thread_number(), count, thread_count());
}

/* `count` leaves out the gaps. */
template <typename Word>
__global__ void repeat_kernel(Word *to, size_t count, size_t row_words, size_t pitch_words,
                              const __grid_constant__ pattern<Word> element) {
    for (size_t i = thread_number(); i < count; i += thread_count()) {
        const size_t row = i < row_words ? 0 : i / row_words; /* a single row needs no division */
        const size_t column = i - row * row_words;
        to[row * pitch_words + column] = element.words[column % element.count];
    }
}

template <typename Kernel> int launch(Kernel *kernel, size_t count, void **arguments, cudaStream_t stream) {
    if (!count) return cudaSuccess;
    const size_t blocks = (count - 1) / block_threads + 1;
    const dim3 grid(static_cast<unsigned>(blocks < most_blocks ? blocks : most_blocks));
    return cudaLaunchKernel(kernel, grid, dim3(block_threads), arguments, 0, stream);
}

template <typename Word>
int repeat_words(repeat_area to, const void *element, size_t element_bytes, cudaStream_t stream) {
    pattern<Word> copy = {{}, element_bytes / sizeof(Word)};
    memcpy(copy.words, element, element_bytes);
    size_t row_words = to.row_bytes / sizeof(Word), pitch_words = to.pitch / sizeof(Word);
    const size_t last_words = to.bytes % to.pitch / sizeof(Word);
    size_t count = to.bytes / to.pitch * row_words + (last_words < row_words ? last_words : row_words);
    void *arguments[] = {&to.at, &count, &row_words, &pitch_words, &copy};
    return launch(repeat_kernel<Word>, count, arguments, stream);
}

} // namespace

int combine_cuda(int combine, int type, void *into, const void *from, size_t count, cudaStream_t stream) {
    const int last = type < TYPE_F32 ? COMBINE_XOR : COMBINE_MAX;
    if (type < TYPE_I8 || type > TYPE_F64 || combine < COMBINE_SUM || combine > last)
        return cudaErrorInvalidValue;
    void *arguments[] = {&combine, &type, &into, &from, &count};
    return launch(combine_kernel, count, arguments, stream);
}

int repeat_cuda(repeat_area to, const void *element, size_t element_bytes, cudaStream_t stream) {
    if (!element_bytes || element_bytes > REPEAT_LARGEST_ELEMENT) return cudaErrorInvalidValue;
    if (!to.bytes) return cudaSuccess;
    const size_t sizes =
        reinterpret_cast<uintptr_t>(to.at) | to.bytes | to.row_bytes | to.pitch | element_bytes;
    if (sizes % sizeof(uint64_t) == 0) return repeat_words<uint64_t>(to, element, element_bytes, stream);
    if (sizes % sizeof(uint32_t) == 0) return repeat_words<uint32_t>(to, element, element_bytes, stream);
    return repeat_words<uint8_t>(to, element, element_bytes, stream);
}
