/* The image filters on a GPU: a thread for each pixel. */
#include "image_pixel.h"

#include <algorithm>
#include <cuda_runtime.h>

namespace {

constexpr unsigned block_width = 64, block_height = 4;
constexpr size_t max_grid_side = 65535;

__global__ void filter_kernel(image_filter filter, const uint8_t *__restrict__ in, uint8_t *__restrict__ out,
                              image_band band) {
    const image_size size = band.size;
    const size_t first_x = size_t{blockIdx.x} * block_width + threadIdx.x;
    const size_t first_y = size_t{blockIdx.y} * block_height + threadIdx.y;
    for (size_t y = first_y; y < size.height; y += size_t{gridDim.y} * block_height) {
        const pixel_rows rows = pixel_rows_around(in, band, y);
        for (size_t x = first_x; x < size.width; x += size_t{gridDim.x} * block_width)
            pixel_filter(filter, rows, x, size.width, out + y * size.width * IMAGE_CHANNELS);
    }
}

unsigned blocks_for(size_t pixels, unsigned per_block) {
    return static_cast<unsigned>(std::min((pixels + per_block - 1) / per_block, max_grid_side));
}

} // namespace

const char *image_filter_cuda(image_filter filter, const uint8_t *in, uint8_t *out, image_band band,
                              cudaStream_t stream) {
    const dim3 grid(blocks_for(band.size.width, block_width), blocks_for(band.size.height, block_height));
    void *arguments[] = {&filter, &in, &out, &band};
    const cudaError_t error =
        cudaLaunchKernel(filter_kernel, grid, dim3(block_width, block_height), arguments, 0, stream);
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
