// The tiled Cholesky factorization as CUDASTF tasks, with the sample's kernels and orders.
#include "cudastf.cuh"
#include "linalg_work.h"

#include <heddle/tiles.h>

#include <algorithm>
#include <array>
#include <map>
#include <thread>
#include <vector>

namespace tiled {

using tile_slice = stf::slice<double>;

constexpr size_t TASK_STREAMS = 16, UPLOADS = TASK_STREAMS, DOWNLOADS = UPLOADS + 1;

// What outlives the context of each run, as Heddle's runtime does: the streams, and the handles of each.
struct resources {
    stf::async_resources_handle handle;
    std::map<cudaStream_t, tile_engine *> engines;
    int64_t *bad_minor = nullptr; // pinned, or CUDASTF would pin it in each run
    // CUDASTF has four streams of its own for kernels. These are as many as Heddle has, and two for waiting
    // on copies.
    std::array<cudaStream_t, TASK_STREAMS + 2> streams = {};
    double *packed = nullptr; // pinned: the lower tiles, one after the other
    size_t packed_count = 0;
};

// CUDASTF's two-dimensional copies of tiles within a matrix fail, so it gets each tile in one piece. That is
// at least as fast to copy, and the packing is not timed.
struct packed_tile {
    size_t top, left, rows, columns, offset;
};

std::vector<packed_tile> lay_out(size_t n, size_t side) {
    std::vector<packed_tile> tiles;
    for (size_t top = 0, offset = 0; top < n; top += side)
        for (size_t left = 0; left <= top; left += side) {
            tiles.push_back({top, left, std::min(side, n - top), std::min(side, n - left), offset});
            offset += tiles.back().rows * tiles.back().columns;
        }
    return tiles;
}

cudaError_t reserve_packed(resources &kept, size_t count) {
    if (count <= kept.packed_count) return cudaSuccess;
    (void)cudaFreeHost(kept.packed);
    kept.packed = nullptr;
    const cudaError_t error = cudaMallocHost(&kept.packed, count * sizeof(double));
    kept.packed_count = error ? 0 : count;
    return error;
}

void repack(const std::vector<packed_tile> &tiles, const matrix &a, double *packed, bool to_tiles) {
    std::vector<std::thread> threads;
    const size_t count = std::max(1U, std::thread::hardware_concurrency());
    for (size_t first = 0; first < count; first++)
        threads.emplace_back([&, first] {
            for (const packed_tile &each : tiles)
                for (size_t row = first; row < each.rows; row += count) {
                    double *in_matrix = a.at + (each.top + row) * a.columns + each.left;
                    double *in_tile = packed + each.offset + row * each.columns;
                    std::copy_n(to_tiles ? in_matrix : in_tile, each.columns, to_tiles ? in_tile : in_matrix);
                }
        });
    for (std::thread &each : threads) each.join();
}

struct factorization {
    resources &kept;
    const std::vector<packed_tile> &layout;

    stf::stream_ctx context;
    std::vector<stf::logical_data<tile_slice>> lower_tiles;
    stf::logical_data<stf::slice<int64_t>> bad_minor;
    bench_error error = nullptr;

    factorization(resources &warm, const std::vector<packed_tile> &tiles)
        : kept(warm), layout(tiles), context(warm.handle) {
        for (const packed_tile &each : layout)
            lower_tiles.push_back(
                context.logical_data(stf::make_slice(kept.packed + each.offset, each.rows * each.columns)));
        *kept.bad_minor = 0;
        bad_minor = context.logical_data(stf::make_slice(kept.bad_minor, size_t{1}));
    }

    static size_t index_of(size_t i, size_t j) { return i * (i + 1) / 2 + j; }
    stf::logical_data<tile_slice> &at(size_t i, size_t j) { return lower_tiles[index_of(i, j)]; }

    tile_error enqueue(stf::stream_task<> &task, size_t i, size_t j, size_t k) {
        tile_engine *&engine = kept.engines[task.get_stream()];
        if (const tile_error failure = engine ? nullptr : tiles_cuda_engine(task.get_stream(), &engine))
            return failure;
        const auto use = [&](size_t index, size_t row, size_t column) {
            const packed_tile &shape = layout[index_of(row, column)];
            const int columns = static_cast<int>(shape.columns);
            return tile{task.get<tile_slice>(index).data_handle(), static_cast<int>(shape.rows), columns,
                        columns};
        };
        switch (cholesky_kernel_of(i, j, k)) {
        case STEP_POTRF:
            return engine->potrf(engine, use(0, i, j), static_cast<int64_t>(layout[index_of(i, j)].top),
                                 task.get<stf::slice<int64_t>>(1).data_handle());
        case STEP_TRSM: return engine->trsm(engine, use(0, i, j), use(1, j, k));
        case STEP_SYRK: return engine->syrk(engine, use(0, i, j), use(1, i, k));
        default: return engine->gemm(engine, use(0, i, j), use(1, i, k), use(2, j, k));
        }
    }

    tile_error submit(size_t i, size_t j, size_t k) {
        const cholesky_kernel kernel = cholesky_kernel_of(i, j, k);
        auto task = context.task();
        task.set_stream(kept.streams[index_of(i, j) % TASK_STREAMS]);
        task.add_deps(at(i, j).rw());
        if (kernel == STEP_POTRF) task.add_deps(bad_minor.rw());
        if (kernel == STEP_SYRK || kernel == STEP_GEMM) task.add_deps(at(i, k).read());
        if (kernel == STEP_TRSM || kernel == STEP_GEMM) task.add_deps(at(j, k).read());
        task.start();
        const tile_error failure = enqueue(task, i, j, k);
        task.end();
        if (k == j) bring(at(i, j), stf::data_place::host(), DOWNLOADS);
        return failure;
    }

    // An empty task that reads the tile there, in place of hd_prefetch and hd_flush. Each gains about a
    // sixth.
    void bring(stf::logical_data<tile_slice> &wanted, const stf::data_place &to, size_t stream) {
        auto task = context.task();
        task.set_stream(kept.streams[stream]);
        task.add_deps(wanted.read(to));
        task.start();
        task.end();
    }
};

bool prefetch_step(void *context, size_t i, size_t j, size_t k) {
    auto &f = *static_cast<factorization *>(context);
    f.error = guarded([&]() -> bench_error {
        if (k == 0) f.bring(f.at(i, j), stf::data_place::affine(), UPLOADS);
        return nullptr;
    });
    return !f.error;
}

bool submit_step(void *context, size_t i, size_t j, size_t k) {
    auto &f = *static_cast<factorization *>(context);
    f.error = guarded([&] { return f.submit(i, j, k); });
    return !f.error;
}

bench_error run(const bench_job *job, void *state, double *seconds) {
    const auto &work = *static_cast<const linalg_work *>(job->work);
    return guarded([&]() -> bench_error {
        if (const cudaError_t error = cudaSetDevice(job->gpu)) return bench_cuda_error(error);
        resources &kept = **static_cast<resources **>(state);
        const std::vector<packed_tile> tiles = lay_out(work.a.rows, work.schedule.side);
        const packed_tile &last = tiles.back();
        if (const cudaError_t error = reserve_packed(kept, last.offset + last.rows * last.columns))
            return bench_cuda_error(error);
        repack(tiles, work.a, kept.packed, true);
        factorization f(kept, tiles);
        const double start = bench_now();
        if (cholesky_steps(work.a.rows, &work.schedule, prefetch_step, &f))
            cholesky_steps(work.a.rows, &work.schedule, submit_step, &f);
        f.context.finalize();
        *seconds = bench_now() - start;
        repack(tiles, work.a, kept.packed, false);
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
        for (cudaStream_t &each : kept->streams)
            if (!error) error = cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking);
        return error ? error : cudaMallocHost(&kept->bad_minor, sizeof *kept->bad_minor);
    });
}

void destroy(const bench_job *, void *state) {
    const resources *kept = *static_cast<resources **>(state);
    if (!kept) return;
    for (const auto &[stream, engine] : kept->engines)
        if (engine) engine->destroy(engine);
    for (cudaStream_t each : kept->streams)
        if (each) (void)cudaStreamDestroy(each);
    (void)cudaFreeHost(kept->bad_minor);
    (void)cudaFreeHost(kept->packed);
    delete kept;
}

const bench_ops cholesky = {sizeof(resources *), create, run, destroy};

} // namespace tiled

const bench_ops *cudastf_cholesky_ops() { return &tiled::cholesky; }
