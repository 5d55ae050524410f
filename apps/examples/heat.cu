// Heat spreads along a rod that is cut into one piece per device. At each step a piece reads its neighbours,
// so Heddle adds the copies between the devices and the event waits.
//
//     nvcc heat.cu $(pkg-config --cflags --libs heddle) -o heat
//     ./heat cuda:0/4
#include <heddle/heddle.h>

#include <cstdio>
#include <vector>

constexpr int cells = 4096, threads = 256, steps = 100; // cells in a piece
constexpr int exit_no_gpu = 77;

__host__ __device__ inline int initial(int cell) { return cell % 1000 * (cell % 7) * 100; }
__host__ __device__ inline int smooth(int left, int middle, int right) {
    return (left + 2 * middle + right) / 4;
}

__global__ void start_kernel(int *piece, int first_cell) {
    const int i = static_cast<int>(blockIdx.x * threads + threadIdx.x);
    piece[i] = initial(first_cell + i);
}

__global__ void step_kernel(int *next, const int *left, const int *piece, const int *right) {
    const int i = static_cast<int>(blockIdx.x * threads + threadIdx.x);
    next[i] =
        smooth(i > 0 ? piece[i - 1] : left[cells - 1], piece[i], i + 1 < cells ? piece[i + 1] : right[0]);
}

static int *cells_of(const hd_call *call, size_t use) { return static_cast<int *>(hd_ptr(call, use)); }

// A .cuda body only enqueues, on the stream that it is handed.
static int start(const hd_call *call) {
    const int first_cell = *static_cast<const int *>(hd_args(call));
    start_kernel<<<cells / threads, threads, 0, hd_cuda_stream(call)>>>(cells_of(call, 0), first_cell);
    return cudaGetLastError();
}

static int step(const hd_call *call) {
    step_kernel<<<cells / threads, threads, 0, hd_cuda_stream(call)>>>(cells_of(call, 0), cells_of(call, 1),
                                                                       cells_of(call, 2), cells_of(call, 3));
    return cudaGetLastError();
}

// Leaves the result in `rod`. The rod's ends are joined, so that every piece has two neighbours.
static hd_status simulate(hd_runtime *rt, std::vector<int> &rod) {
    const size_t pieces = rod.size() / cells;
    std::vector<hd_data> now(pieces), next(pieces);
    hd_status status = HD_OK;
    for (size_t p = 0; !status && p < pieces; p++) {
        hd_data_desc data{};
        data.bytes = cells * sizeof(int);
        status = hd_alloc(rt, &data, &next[p]);
        data.host = &rod[p * cells];
        if (!status) status = hd_wrap(rt, &data, &now[p]);

        const int first_cell = static_cast<int>(p * cells);
        hd_task_desc task{};
        task.name = "start";
        task.cuda = start;
        task.on = hd_on_device(static_cast<int>(p));
        task.uses[0] = hd_write(now[p]);
        task.args = &first_cell;
        task.args_bytes = sizeof first_cell;
        if (!status) status = hd_submit(rt, &task, nullptr);
    }
    static_assert(steps % 2 == 0, "the last step must write the wrapped pieces");
    for (int s = 0; s < steps; s++, now.swap(next)) {
        for (size_t p = 0; !status && p < pieces; p++) {
            hd_task_desc task{};
            task.name = "step";
            task.cuda = step;
            task.on = hd_on_device(static_cast<int>(p));
            task.uses[0] = hd_write(next[p]);
            task.uses[1] = hd_read(now[(p + pieces - 1) % pieces]);
            task.uses[2] = hd_read(now[p]);
            task.uses[3] = hd_read(now[(p + 1) % pieces]);
            status = hd_submit(rt, &task, nullptr);
        }
    }
    return status ? status : hd_wait(rt);
}

static std::vector<int> simulate_on_cpu(size_t length) {
    std::vector<int> now(length), next(length);
    for (size_t i = 0; i < length; i++) now[i] = initial(static_cast<int>(i));
    for (int s = 0; s < steps; s++, now.swap(next))
        for (size_t i = 0; i < length; i++)
            next[i] = smooth(now[(i + length - 1) % length], now[i], now[(i + 1) % length]);
    return now;
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        std::fprintf(stderr, "Usage: %s [DEVICES], such as cuda or cuda:0/4 (default auto)\n", argv[0]);
        return 2;
    }
    int gpus = 0;
    const cudaError_t error = cudaGetDeviceCount(&gpus);
    if (error || gpus == 0) {
        std::fprintf(stderr, "This example needs a GPU: %s\n",
                     cudaGetErrorString(error ? error : cudaErrorNoDevice));
        return exit_no_gpu;
    }
    hd_config config{};
    config.devices = argc == 2 ? argv[1] : "auto";
    hd_runtime *rt = nullptr;
    hd_status status = hd_create(&config, &rt);
    const int devices = status ? 0 : hd_device_count(rt);
    std::vector<int> rod(static_cast<size_t>(devices) * cells);
    if (!status) status = simulate(rt, rod);
    if (status) std::fprintf(stderr, "%s\n", hd_last_error());
    hd_destroy(rt);
    if (status) return 1;

    const bool right = rod == simulate_on_cpu(rod.size());
    std::printf("%d steps on %s, in %d piece(s): the result %s the CPU's\n", steps, config.devices, devices,
                right ? "equals" : "DIFFERS from");
    return right ? 0 : 1;
}
