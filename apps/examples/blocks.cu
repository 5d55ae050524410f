// Two ways to make small tasks cheap. A ring of tiles is smoothed by block tasks, many to a launch. Then the
// same steps, as ordinary tasks, are recorded once and replayed. The twins run where there is no GPU.
//
//     nvcc blocks.cu $(pkg-config --cflags --libs heddle) -o blocks
//     ./blocks
#include <heddle/block.cuh>

#include <cstdio>
#include <vector>

constexpr int tiles = 16, cells = 128; // in a tile, and a thread for each
constexpr int rounds = 50;             // of two steps, there and back
constexpr int exit_no_gpu = 77;

// The uses of a step are the new tile, then the old one between its neighbours.
struct neighbourhood {
    int *next;
    const int *left, *tile, *right;
};

__host__ __device__ inline void smooth(const neighbourhood &at, int i, int heat) {
    const int left = i > 0 ? at.tile[i - 1] : at.left[cells - 1];
    const int right = i + 1 < cells ? at.tile[i + 1] : at.right[0];
    at.next[i] = (left + 2 * at.tile[i] + right) / 4 + heat;
}

// hd_ptr and hd_args take an hd_call on the host, and an hd_block_call on the GPU.
#define NEIGHBOURHOOD(call)                                                                                  \
    neighbourhood {                                                                                          \
        static_cast<int *>(hd_ptr(call, 0)), static_cast<int *>(hd_ptr(call, 1)),                            \
            static_cast<int *>(hd_ptr(call, 2)), static_cast<int *>(hd_ptr(call, 3))                         \
    }

// Every thread of one block calls a block body.
__device__ int step_in_block(const hd_block_call *call) {
    smooth(NEIGHBOURHOOD(call), static_cast<int>(threadIdx.x), *static_cast<const int *>(hd_args(call)));
    return 0;
}
HD_BLOCK_BODIES(step_block, cells, step_in_block);

static int step_cpu(const hd_call *call) {
    const neighbourhood at = NEIGHBOURHOOD(call);
    for (int i = 0; i < cells; i++) smooth(at, i, *static_cast<const int *>(hd_args(call)));
    return 0;
}

__global__ void step_kernel(neighbourhood at, int heat) { smooth(at, static_cast<int>(threadIdx.x), heat); }

// In a recording this runs only to be captured.
static int step_cuda(const hd_call *call) {
    step_kernel<<<1, cells, 0, hd_cuda_stream(call)>>>(NEIGHBOURHOOD(call),
                                                       *static_cast<const int *>(hd_args(call)));
    return cudaGetLastError();
}

using rings = hd_data[2][tiles];

static hd_status submit_round(hd_runtime *rt, const rings &ring, hd_task_desc task, int heat) {
    task.name = "step";
    task.cpu = step_cpu;
    task.args = &heat;
    task.args_bytes = sizeof heat;
    hd_status status = HD_OK;
    for (int from = 0; from < 2; from++)
        for (int t = 0; !status && t < tiles; t++) {
            task.uses[0] = hd_write(ring[1 - from][t]);
            task.uses[1] = hd_read(ring[from][(t + tiles - 1) % tiles]);
            task.uses[2] = hd_read(ring[from][t]);
            task.uses[3] = hd_read(ring[from][(t + 1) % tiles]);
            status = hd_submit(rt, &task, nullptr);
        }
    return status;
}

static int heat_in(int round) { return round / 10; }

static hd_status run_as_blocks(hd_runtime *rt, const rings &ring) {
    hd_task_desc task{};
    task.block = step_block;
    hd_status status = HD_OK;
    for (int round = 0; !status && round < rounds; round++)
        status = submit_round(rt, ring, task, heat_in(round));
    return status;
}

static hd_status run_as_replays(hd_runtime *rt, const rings &ring) {
    hd_task_desc task{};
    task.cuda = step_cuda;
    hd_recording recording{};
    hd_status status = hd_recording_begin(rt);
    if (status) return status;
    const hd_status submitted = submit_round(rt, ring, task, heat_in(0));
    status = hd_recording_end(rt, &recording);
    if (submitted) status = submitted;
    for (int round = 0; !status && round < rounds; round++) {
        const int heat = heat_in(round);
        if (round && heat != heat_in(round - 1))
            status = hd_recording_set_named_args(rt, recording, "step", &heat, sizeof heat);
        if (!status) status = hd_replay(rt, recording);
    }
    return status ? status : hd_recording_destroy(rt, recording); // the replays still run
}

static hd_status simulate(hd_runtime *rt, std::vector<int> &values) {
    rings ring;
    hd_status status = HD_OK;
    for (int t = 0; !status && t < tiles; t++) {
        hd_data_desc data{};
        data.bytes = cells * sizeof(int);
        status = hd_alloc(rt, &data, &ring[1][t]);
        data.host = values.data() + t * cells;
        if (!status) status = hd_wrap(rt, &data, &ring[0][t]);
    }
    if (!status) status = run_as_blocks(rt, ring);
    if (!status) status = run_as_replays(rt, ring);
    return status ? status : hd_wait(rt);
}

static std::vector<int> simulate_on_cpu(std::vector<int> now) {
    std::vector<int> next(now.size());
    const size_t n = now.size();
    for (int step = 0; step < 4 * rounds; step++, now.swap(next))
        for (size_t i = 0; i < n; i++)
            next[i] = (now[(i + n - 1) % n] + 2 * now[i] + now[(i + 1) % n]) / 4 + heat_in(step / 2 % rounds);
    return now;
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        std::fprintf(stderr, "Usage: %s [DEVICES], such as cuda:0 or host:2 (default auto)\n", argv[0]);
        return 2;
    }
    std::vector<int> values(tiles * cells);
    for (size_t i = 0; i < values.size(); i++) values[i] = static_cast<int>(i % 1000 * (i % 7) * 100);
    const std::vector<int> expected = simulate_on_cpu(values);

    hd_config config{};
    config.devices = argc == 2 ? argv[1] : "auto";
    hd_runtime *rt = nullptr;
    hd_counters total{};
    hd_status status = hd_create(&config, &rt);
    const bool no_such_device = status == HD_ERR_UNSUPPORTED;
    if (!status) status = simulate(rt, values);
    if (!status) status = hd_team_counters(hd_runtime_team(rt), HD_ALL_DEVICES, &total);
    if (status) std::fprintf(stderr, "%s\n", hd_last_error());
    hd_destroy(rt);
    if (status) return no_such_device ? exit_no_gpu : 1;

    const bool right = values == expected;
    std::printf("%zu tasks on %s, with %zu batches and %zu graph launches: the result %s the CPU's\n",
                size_t{total.tasks_done}, config.devices, size_t{total.batches}, size_t{total.graph_launches},
                right ? "equals" : "DIFFERS from");
    return right ? 0 : 1;
}
