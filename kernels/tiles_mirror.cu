#include "tiles_mirror.h"

namespace {

constexpr int SIDE = 32, ROWS_AT_ONCE = 8;

// Each block moves one square of the source triangle, through shared memory so that both sides coalesce.
template <bool Upward> __device__ void mirror(const tile &a) {
    __shared__ double square[SIDE][SIDE + 1];
    if (Upward ? blockIdx.x > blockIdx.y : blockIdx.x < blockIdx.y) return;
    const int top = static_cast<int>(blockIdx.y) * SIDE, left = static_cast<int>(blockIdx.x) * SIDE;
    const int x = static_cast<int>(threadIdx.x), first_y = static_cast<int>(threadIdx.y);
    for (int y = first_y; y < SIDE; y += ROWS_AT_ONCE)
        if (top + y < a.rows && left + x < a.rows)
            square[y][x] = a.at[int64_t{top + y} * a.stride + left + x];
    __syncthreads();
    for (int y = first_y; y < SIDE; y += ROWS_AT_ONCE) {
        const int row = left + y, column = top + x;
        if (row < a.rows && column < a.rows && (Upward ? column > row : column < row))
            a.at[int64_t{row} * a.stride + column] = square[x][y];
    }
}

__global__ void mirror_up(tile a) { mirror<true>(a); }

__global__ void mirror_down(tile a, const int *info, int64_t first_row, int64_t *bad_minor) {
    const bool first_thread = !(blockIdx.x | blockIdx.y | threadIdx.x | threadIdx.y);
    if (first_thread && *info > 0 && !*bad_minor) *bad_minor = first_row + *info;
    mirror<false>(a);
}

dim3 grid_of(const tile &a) {
    const auto squares = static_cast<unsigned>((a.rows + SIDE - 1) / SIDE);
    return {squares, squares};
}

} // namespace

cudaError_t tiles_mirror_up(tile a, cudaStream_t stream) {
    mirror_up<<<grid_of(a), dim3(SIDE, ROWS_AT_ONCE), 0, stream>>>(a);
    return cudaGetLastError();
}

cudaError_t tiles_mirror_down(tile a, const int *info, int64_t first_row, int64_t *bad_minor,
                              cudaStream_t stream) {
    mirror_down<<<grid_of(a), dim3(SIDE, ROWS_AT_ONCE), 0, stream>>>(a, info, first_row, bad_minor);
    return cudaGetLastError();
}
