// The GPU bodies of cg.c. Scalars come as pointers to device memory: the host never sees alpha or beta.
#include "cg.h"

#include <algorithm>

namespace {

constexpr unsigned THREADS = 256;

__device__ size_t first_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ size_t stride() { return size_t{gridDim.x} * blockDim.x; }

// Every thread calls it. `sum` is this task's private part of a reduction, and starts at zero.
__device__ void add_up(double *sum, double mine) {
    for (unsigned lanes = 16; lanes > 0; lanes /= 2) mine += __shfl_down_sync(~0U, mine, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(sum, mine);
}

__global__ void start(cg_cells cells, const double *r, double *p, double *rr) {
    double sum = 0;
    for (size_t i = first_index(); i < cells.count; i += stride()) {
        p[i] = r[i];
        sum += r[i] * r[i];
    }
    add_up(rr, sum);
}

__global__ void apply(cg_cells cells, const double *p, double *q, double *pq) {
    double sum = 0;
    for (size_t i = first_index(); i < cells.count; i += stride()) {
        q[i] = cg_outflow(p + i, cells.first + i, cells.n);
        sum += p[i] * q[i];
    }
    add_up(pq, sum);
}

__global__ void step(cg_cells cells, const double *p, const double *q, const double *rr, const double *pq,
                     double *x, double *r, double *next_rr) {
    const double alpha = cg_ratio(*rr, *pq);
    double sum = 0;
    for (size_t i = first_index(); i < cells.count; i += stride()) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        sum += r[i] * r[i];
    }
    add_up(next_rr, sum);
}

__global__ void turn(cg_cells cells, const double *r, const double *rr, const double *next_rr, double *p) {
    const double beta = cg_ratio(*next_rr, *rr);
    for (size_t i = first_index(); i < cells.count; i += stride()) p[i] = r[i] + beta * p[i];
}

// Launches a kernel over the call's cells, with the task's uses of these numbers as its pointers.
template <size_t... USES, typename Kernel> int launch(const hd_call *call, Kernel kernel) {
    const cg_cells cells = cg_cells_of(call);
    const auto blocks = static_cast<unsigned>(std::min<size_t>(cells.count / THREADS + 1, 1024));
    kernel<<<blocks, THREADS, 0, hd_cuda_stream(call)>>>(cells, static_cast<double *>(hd_ptr(call, USES))...);
    return cudaGetLastError();
}

} // namespace

int cg_start_cuda(const hd_call *call) { return launch<0, 1, 2>(call, start); }
int cg_apply_cuda(const hd_call *call) { return launch<0, 1, 2>(call, apply); }
int cg_step_cuda(const hd_call *call) { return launch<0, 1, 2, 3, 4, 5, 6>(call, step); }
int cg_turn_cuda(const hd_call *call) { return launch<0, 1, 2, 3>(call, turn); }
