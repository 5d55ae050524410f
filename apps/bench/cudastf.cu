// The graphs as CUDASTF tasks, on its stream backend and on its graph backend.
#include "cudastf.cuh"
#include "linalg_work.h"
#include "overhead.h"

#include <heddle/bench_kernels.h>

#include <cstring>
#include <vector>

namespace {

using buffer = stf::logical_data<stf::slice<char>>;

// What outlives the context of each run. The handle keeps CUDASTF's streams and its cache of graphs warm.
struct resources {
    stf::async_resources_handle *handle;
    cudaStream_t stream;
    char *memory;
};

template <typename Task>
void add_uses(Task &task, const task_graph &graph, size_t index, std::vector<buffer> &buffers) {
    graph_use uses[GRAPH_MAX_USES];
    const size_t count = graph.uses(index, uses);
    for (size_t i = 0; i < count; i++) {
        buffer &used = buffers[uses[i].buffer];
        switch (uses[i].mode) {
        case HD_READ: task.add_deps(used.read()); break;
        case HD_WRITE: task.add_deps(used.write()); break;
        default: task.add_deps(used.rw());
        }
    }
}

struct stream_backend {
    stf::stream_ctx context;

    explicit stream_backend(const resources &kept) : context(*kept.handle) {}

    cudaError_t submit(const task_graph &graph, size_t index, std::vector<buffer> &buffers) {
        auto task = context.task();
        add_uses(task, graph, index, buffers);
        task.start();
        const int error = bench_busy_cuda(0, task.get_stream());
        task.end();
        return static_cast<cudaError_t>(error);
    }

    cudaError_t wait() { return cudaStreamSynchronize(context.fence()); }
};

// cuda_kernel adds a kernel node directly, where a plain task would capture a child graph.
struct graph_backend {
    stf::graph_ctx context;
    cudaStream_t stream;

    explicit graph_backend(const resources &kept) : context(kept.stream, *kept.handle), stream(kept.stream) {}

    cudaError_t submit(const task_graph &graph, size_t index, std::vector<buffer> &buffers) {
        auto task = context.cuda_kernel();
        add_uses(task, graph, index, buffers);
        stf::cuda_kernel_desc kernel;
        kernel.configure_raw(bench_empty_kernel(), dim3(1), dim3(BENCH_BUSY_THREADS), 0, 0, nullptr);
        task.start();
        task.add_kernel_desc(std::move(kernel));
        task.end();
        return cudaSuccess;
    }

    cudaError_t wait() {
        context.submit();
        return cudaStreamSynchronize(stream);
    }
};

template <typename Backend> bench_error run(const bench_job *job, void *state, double *seconds) {
    const auto &work = *static_cast<const overhead_work *>(job->work);
    const auto &kept = *static_cast<const resources *>(state);
    if (work.graph->kernel_nanoseconds) return "it runs only empty kernels";
    return guarded([&] {
        cudaError_t error = cudaSetDevice(job->gpu);
        if (error) return error;
        Backend backend(kept);
        std::vector<buffer> buffers;
        for (size_t i = 0; i < work.graph->buffers; i++)
            buffers.push_back(backend.context.logical_data(kept.memory + i * GRAPH_BUFFER_BYTES,
                                                           size_t{GRAPH_BUFFER_BYTES},
                                                           stf::data_place::device(job->gpu)));
        const double start = bench_now();
        for (size_t index = 0; !error && index < work.tasks; index++)
            error = backend.submit(*work.graph, index, buffers);
        if (!error) error = backend.wait();
        *seconds = bench_now() - start;
        backend.context.finalize();
        return error;
    });
}

bench_error create(const bench_job *job, void *state) {
    auto &kept = *static_cast<resources *>(state);
    return guarded([&] {
        cudaError_t error = cudaSetDevice(job->gpu);
        if (!error) error = cudaStreamCreateWithFlags(&kept.stream, cudaStreamNonBlocking);
        if (!error) error = cudaMalloc(&kept.memory, size_t{GRAPH_MAX_BUFFERS} * GRAPH_BUFFER_BYTES);
        if (!error) kept.handle = new stf::async_resources_handle();
        return error;
    });
}

void destroy(const bench_job *, void *state) {
    const auto &kept = *static_cast<const resources *>(state);
    delete kept.handle;
    if (kept.stream) (void)cudaStreamDestroy(kept.stream);
    (void)cudaFree(kept.memory);
}

const bench_ops on_streams = {sizeof(resources), create, run<stream_backend>, destroy};
const bench_ops on_graphs = {sizeof(resources), create, run<graph_backend>, destroy};

} // namespace

extern "C" __attribute__((visibility("default"))) const bench_ops *heddle_cudastf_ops(const char *impl) {
    if (std::strcmp(impl, "cudastf") == 0) return &on_streams;
#if HEDDLE_HAVE_CUBLAS
    if (std::strcmp(impl, "cholesky") == 0) return cudastf_cholesky_ops();

#endif
    return std::strcmp(impl, "cudastf-graph") == 0 ? &on_graphs : nullptr;
}
