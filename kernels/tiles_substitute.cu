// Plain substitution, which unlike inverted diagonal blocks stays accurate for ill-conditioned factors.
// A block takes half of an SM, as one of cuBLAS's does, so that a gemm fills the pauses of its chain.
#include "tiles_substitute.h"

#include <cuda_pipeline_primitives.h>

namespace {

constexpr int LANES = 32, QUAD = 4, WARPS = 4;
constexpr int PATCH_ROWS = 16, PATCH_COLUMNS = 8, ROWS_PER_BLOCK = WARPS * PATCH_ROWS;
// A warp keeps a panel of b in registers. The rows of l for that panel pass through shared memory in strips.
constexpr int PANEL = 128, PATCHES = PANEL / PATCH_COLUMNS;
constexpr int STRIP = 16, STRIP_PATCHES = STRIP / PATCH_COLUMNS;
constexpr int STRIP_ROWS_AT_ONCE = LANES * WARPS / STRIP;

// A lane's part of a patch of b, as the tensor cores hold it: each quad of lanes has a row of the upper half
// and one of the lower half, and each lane two columns of those.
struct patch {
    double2 half[2];
};

// The padding keeps the quads' reads in different banks.
using strip = double2[PANEL][(STRIP + PATCH_COLUMNS) / 2];

__device__ int lane() { return static_cast<int>(threadIdx.x); }
__device__ int warp() { return static_cast<int>(threadIdx.y); }
__device__ int quad() { return lane() / QUAD; }
__device__ int pair() { return lane() % QUAD; }
__device__ int strip_row() { return (warp() * LANES + lane()) / STRIP; }
__device__ int strip_column() { return lane() % STRIP; }

__device__ double &in_own_column(strip &l, int row) {
    return reinterpret_cast<double *>(l[row])[strip_column()];
}

__device__ double2 from_pair(double2 value, int source) {
    return {__shfl_sync(~0U, value.x, source, QUAD), __shfl_sync(~0U, value.y, source, QUAD)};
}

// Calls `visit` with each of the lane's elements of a patch that lies within b, and its place there.
template <typename Visit> __device__ void visit_patch(patch &x, const tile &b, int left, Visit visit) {
    const int column = left + 2 * pair();
#pragma unroll
    for (int h = 0; h < 2; h++) {
        const int64_t row = int64_t{blockIdx.x} * ROWS_PER_BLOCK + warp() * PATCH_ROWS + h * 8 + quad();
        if (row < b.rows && column < b.columns) visit(x.half[h].x, b.at[row * b.stride + column]);
        if (row < b.rows && column + 1 < b.columns) visit(x.half[h].y, b.at[row * b.stride + column + 1]);
    }
}

__device__ patch load(const tile &b, int left) {
    patch x = {};
    visit_patch(x, b, left, [](double &held, const double &stored) { held = stored; });
    return x;
}

__device__ void store(patch x, const tile &b, int left) {
    visit_patch(x, b, left, [](const double &held, double &stored) { stored = held; });
}

// Starts to copy a strip. Past its end, l is the identity.
__device__ void fetch(strip &into, const tile &l, int top, int left) {
    const int column = left + strip_column();
#pragma unroll 4
    for (int i = strip_row(); i < PANEL; i += STRIP_ROWS_AT_ONCE) {
        const int row = top + i;
        if (row < l.rows && column <= row)
            __pipeline_memcpy_async(&in_own_column(into, i), l.at + int64_t{row} * l.stride + column,
                                    sizeof(double));
        else
            in_own_column(into, i) = row == column;
    }
    __pipeline_commit();
}

// Gives a strip once it has arrived, and starts on the one after it.
__device__ strip &take(strip (&buffers)[2], const tile &l, int top, int left) {
    const int turn = left / STRIP % 2;
    __pipeline_wait_prior(0);
    __syncthreads();
    const bool ends_panel = left + STRIP == top + PANEL;
    fetch(buffers[1 - turn], l, ends_panel ? top + PANEL : top, ends_panel ? 0 : left + STRIP);
    return buffers[turn];
}

// Takes the products with two solved columns, which are the strip's pair `source`, from a patch.
__device__ void subtract_pair(double2 &x, double2 solved, const strip &l, int patch_index, int source) {
    const int row = patch_index * PATCH_COLUMNS + 2 * pair();
    x.x = x.x - solved.x * l[row][source].x - solved.y * l[row][source].y;
    x.y = x.y - solved.x * l[row + 1][source].x - solved.y * l[row + 1][source].y;
}

// Takes the products with a solved patch, which is number `step` of the strip, from the patches from `first`.
__device__ void subtract(patch (&x)[PATCHES], int first, const patch &solved, const strip &l, int step) {
#if __CUDA_ARCH__ >= 900
    // The inner index may be in any order. With the even columns first, a result is laid out as an operand.
#pragma unroll
    for (int i = first; i < PATCHES; i++) {
        const double2 factor = l[i * PATCH_COLUMNS + quad()][step * QUAD + pair()];
        asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
            "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+d"(x[i].half[0].x), "+d"(x[i].half[0].y), "+d"(x[i].half[1].x), "+d"(x[i].half[1].y)
            : "d"(-solved.half[0].x), "d"(-solved.half[1].x), "d"(-solved.half[0].y), "d"(-solved.half[1].y),
              "d"(factor.x), "d"(factor.y));
    }
#else
#pragma unroll 1
    for (int source = 0; source < QUAD; source++) {
        const patch given = {{from_pair(solved.half[0], source), from_pair(solved.half[1], source)}};
#pragma unroll
        for (int i = first; i < PATCHES; i++)
#pragma unroll
            for (int h = 0; h < 2; h++)
                subtract_pair(x[i].half[h], given.half[h], l, i, step * QUAD + source);
    }
#endif
}

// Solves the patch on the diagonal. Lane i gives the inverse of the pivot in the strip's column i.
__device__ void solve(patch &x, int patch_index, const strip &l, double inverse) {
    const int first_pair = patch_index % STRIP_PATCHES * QUAD, own = first_pair + pair();
    const double2 scale = {__shfl_sync(~0U, inverse, 2 * own), __shfl_sync(~0U, inverse, 2 * own + 1)};
    const double between = l[patch_index * PATCH_COLUMNS + 2 * pair() + 1][own].x;
    const auto finished = [&](double2 rest) {
        const double even = rest.x * scale.x;
        return double2{even, (rest.y - even * between) * scale.y};
    };
#pragma unroll
    for (int source = 0; source < QUAD - 1; source++)
#pragma unroll
        for (double2 &half : x.half) {
            const double2 solved = from_pair(finished(half), source);
            if (pair() > source) subtract_pair(half, solved, l, patch_index, first_pair + source);
        }
#pragma unroll
    for (double2 &half : x.half) half = finished(half);
}

__global__ void __launch_bounds__(LANES *WARPS) substitute(tile b, tile l) {
    __shared__ strip buffers[2];
    fetch(buffers[0], l, 0, 0);
    for (int panel = 0; panel < l.rows; panel += PANEL) {
        patch x[PATCHES];
#pragma unroll
        for (int i = 0; i < PATCHES; i++) x[i] = load(b, panel + i * PATCH_COLUMNS);
        // A lane reads back only what it stored itself.
        patch ahead = load(b, 0);
#pragma unroll 1
        for (int left = 0; left < panel; left += STRIP) {
            const strip &factors = take(buffers, l, panel, left);
#pragma unroll
            for (int i = 0; i < STRIP_PATCHES; i++) {
                const patch solved = ahead;
                ahead = load(b, left + (i + 1) * PATCH_COLUMNS);
                subtract(x, 0, solved, factors, i);
            }
        }
#pragma unroll
        for (int left = 0; left < PANEL; left += STRIP) {
            strip &factors = take(buffers, l, panel, panel + left);
            const double inverse = 1 / in_own_column(factors, left + strip_column());
#pragma unroll
            for (int i = left / PATCH_COLUMNS; i < (left + STRIP) / PATCH_COLUMNS; i++) {
                solve(x[i], i, factors, inverse);
                subtract(x, i + 1, x[i], factors, i % STRIP_PATCHES);
                store(x[i], b, panel + i * PATCH_COLUMNS);
            }
        }
    }
}

} // namespace

cudaError_t tiles_substitute_side(int *side) {
    cudaFuncAttributes compiled = {};
    const cudaError_t error = cudaFuncGetAttributes(&compiled, substitute);
    const bool has_tensor_cores = compiled.ptxVersion >= 90;
    *side = has_tensor_cores ? 4 * PANEL : PANEL;
    return error;
}

cudaError_t tiles_substitute(tile b, tile l, cudaStream_t stream) {
    const auto blocks = static_cast<unsigned>((b.rows + ROWS_PER_BLOCK - 1) / ROWS_PER_BLOCK);
    substitute<<<blocks, dim3(LANES, WARPS), 0, stream>>>(b, l);
    return cudaGetLastError();
}
