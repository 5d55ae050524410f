// The tiled Cholesky factorization as CUDASTF tasks, with the sample's kernels and orders.
#include "cudastf.cuh"
#include "linalg_work.h"

#include <heddle/tiles.h>

#include <algorithm>
#include <map>
#include <vector>

namespace {

using tile_slice = stf::slice<double, 2>;

// What outlives the context of each run, as Heddle's runtime does: the streams, and the handles of each.
struct resources {
    stf::async_resources_handle handle;
    std::map<cudaStream_t, tile_engine *> engines;
    int64_t *bad_minor = nullptr; // pinned, or CUDASTF would pin it in each run
    cudaStream_t downloads = nullptr;
};

// A slice's first index is the contiguous one.
tile tile_of(const tile_slice &values) {
    return {values.data_handle(), static_cast<int>(values.extent(1)), static_cast<int>(values.extent(0)),
            static_cast<int>(values.stride(1))};
}

struct factorization {
    resources &kept;
    const size_t side;
    const bool early;
    stf::stream_ctx context;
    std::vector<stf::logical_data<tile_slice>> lower_tiles;
    stf::logical_data<stf::slice<int64_t>> bad_minor;
    bench_error error = nullptr;

    factorization(resources &warm, const linalg_work &work, bool sends_early)
        : kept(warm), side(work.schedule.side), early(sends_early), context(warm.handle) {
        const size_t n = work.a.rows;
        for (size_t top = 0; top < n; top += side)
            for (size_t left = 0; left <= top; left += side) {
                const std::tuple<size_t, size_t> extents{std::min(side, n - left), std::min(side, n - top)};
                lower_tiles.push_back(
                    context.logical_data(stf::make_slice(work.a.at + top * n + left, extents, n)));
            }
        *kept.bad_minor = 0;
        bad_minor = context.logical_data(stf::make_slice(kept.bad_minor, size_t{1}));
    }

    stf::logical_data<tile_slice> &at(size_t i, size_t j) { return lower_tiles[i * (i + 1) / 2 + j]; }

    tile_error enqueue(stf::stream_task<> &task, cholesky_kernel kernel, size_t i) {
        tile_engine *&engine = kept.engines[task.get_stream()];
        if (const tile_error failure = engine ? nullptr : tiles_cuda_engine(task.get_stream(), &engine))
            return failure;
        const auto use = [&](size_t index) { return tile_of(task.get<tile_slice>(index)); };
        switch (kernel) {
        case STEP_POTRF:
            return engine->potrf(engine, use(0), static_cast<int64_t>(i * side),
                                 task.get<stf::slice<int64_t>>(1).data_handle());
        case STEP_TRSM: return engine->trsm(engine, use(0), use(1));
        case STEP_SYRK: return engine->syrk(engine, use(0), use(1));
        default: return engine->gemm(engine, use(0), use(1), use(2));
        }
    }

    tile_error submit(size_t i, size_t j, size_t k) {
        const cholesky_kernel kernel = cholesky_kernel_of(i, j, k);
        auto task = context.task();
        task.add_deps(at(i, j).rw());
        if (kernel == STEP_POTRF) task.add_deps(bad_minor.rw());
        if (kernel == STEP_SYRK || kernel == STEP_GEMM) task.add_deps(at(i, k).read());
        if (kernel == STEP_TRSM || kernel == STEP_GEMM) task.add_deps(at(j, k).read());
        task.start();
        const tile_error failure = enqueue(task, kernel, i);
        task.end();
        if (early && k == j) send_back(at(i, j));
        return failure;
    }

    // An empty task that reads the tile on the host. Its stream is its own: it waits for the download, and on
    // one of the context's few streams it would hold up kernels.
    void send_back(stf::logical_data<tile_slice> &finished) {
        auto task = context.task();
        task.set_stream(kept.downloads);
        task.add_deps(finished.read(stf::data_place::host()));
        task.start();
        task.end();
    }
};

bool submit_step(void *context, size_t i, size_t j, size_t k) {
    auto &f = *static_cast<factorization *>(context);
    f.error = guarded([&] { return f.submit(i, j, k); });
    return !f.error;
}

template <bool Early> bench_error run(const bench_job *job, void *state, double *seconds) {
    const auto &work = *static_cast<const linalg_work *>(job->work);
    return guarded([&]() -> bench_error {
        if (const cudaError_t error = cudaSetDevice(job->gpu)) return bench_cuda_error(error);
        factorization f(**static_cast<resources **>(state), work, Early);
        const double start = bench_now();
        cholesky_steps(work.a.rows, &work.schedule, submit_step, &f);
        f.context.finalize();
        *seconds = bench_now() - start;
        return !f.error && *f.kept.bad_minor ? "a pivot was not positive" : f.error;
    });
}

// CUDASTF allocates from the default pool, which then keeps its memory from run to run.
cudaError_t keep_pool_warm(int gpu) {
    cudaMemPool_t pool = nullptr;
    uint64_t everything = UINT64_MAX;
    const cudaError_t error = cudaDeviceGetDefaultMemPool(&pool, gpu);
    return error ? error : cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything);
}

bench_error create(const bench_job *job, void *state) {
    if (const tile_error error = tiles_load_cuda(true)) return error;
    return guarded([&] {
        cudaError_t error = cudaSetDevice(job->gpu);
        if (!error) error = keep_pool_warm(job->gpu);
        if (error) return error;
        resources *kept = *static_cast<resources **>(state) = new resources();
        error = cudaStreamCreateWithFlags(&kept->downloads, cudaStreamNonBlocking);
        return error ? error : cudaMallocHost(&kept->bad_minor, sizeof *kept->bad_minor);
    });
}

void destroy(const bench_job *, void *state) {
    const resources *kept = *static_cast<resources **>(state);
    if (!kept) return;
    for (const auto &[stream, engine] : kept->engines)
        if (engine) engine->destroy(engine);
    if (kept->downloads) (void)cudaStreamDestroy(kept->downloads);
    (void)cudaFreeHost(kept->bad_minor);
    delete kept;
}

const bench_ops at_the_end = {sizeof(resources *), create, run<false>, destroy};
const bench_ops as_finished = {sizeof(resources *), create, run<true>, destroy};

} // namespace

const bench_ops *cudastf_cholesky_ops(bool early) { return early ? &as_finished : &at_the_end; }
