/* Mapped and managed memory, by hand. */
#include "harness.h"

#include <heddle/bench_kernels.h>

enum { WORDS = 1 << 18, BYTES = WORDS * sizeof(uint32_t) };

static int map_cpu(const hd_call *call) {
    uint32_t *const words = *(uint32_t *const *)hd_args(call);
    bench_map_cpu(words, words, WORDS);
    return 0;
}

#if HEDDLE_HAVE_CUDA
#include <cuda_runtime_api.h>

static int map_cuda(const hd_call *call) {
    uint32_t *const words = *(uint32_t *const *)hd_args(call);
    return bench_map_cuda(words, words, WORDS, hd_cuda_stream(call));
}
#else
#define map_cuda NULL
#endif

static void assert_every_device_uses_it_in_place(const fixture *t, hd_memory_kind kind) {
    void *memory = NULL;
    OK(hd_mem_alloc(t->team, kind == HD_MEMORY_MANAGED ? HD_MANAGED : HD_HOST, BYTES, &memory));
    uint32_t *const words = memory;
    for (uint32_t i = 0; i < WORDS; i++) words[i] = i;
    for (int d = 0; d < t->devices; d++) {
        hd_stream own;
        OK(hd_stream_create(t->team, d, 0, &own));
        if (kind == HD_MEMORY_MANAGED) OK(hd_stream_prefetch(t->team, own, words, BYTES, d));
        OK(hd_stream_launch(
            t->team, own,
            &(hd_launch_desc){.cpu = map_cpu, .cuda = map_cuda, .args = &words, .args_bytes = sizeof words}));
        if (kind == HD_MEMORY_MANAGED) OK(hd_stream_prefetch(t->team, own, words + 1, BYTES / 2, HD_HOST));
        OK(hd_stream_sync(t->team, own));
    }
    for (uint32_t i = 0; i < WORDS; i++) assert_int_equal(words[i], ((i + 1) << t->devices) - 1);
    OK(hd_mem_free(t->team, memory));
}

TEST(mapped_memory_is_used_in_place) { assert_every_device_uses_it_in_place(t, HD_MEMORY_MAPPED); }
TEST(managed_memory_is_used_in_place) { assert_every_device_uses_it_in_place(t, HD_MEMORY_MANAGED); }

TEST(only_managed_memory_is_prefetched) {
    void *managed = NULL, *mapped = NULL;
    hd_stream own;
    GIVES(HD_ERR_INVALID, hd_mem_alloc(t->team, HD_ALL_DEVICES, BYTES, &mapped));
    OK(hd_stream_create(t->team, 0, 0, &own));
    OK(hd_mem_alloc(t->team, HD_MANAGED, BYTES, &managed));
    OK(hd_mem_alloc(t->team, HD_HOST, BYTES, &mapped));
    GIVES(HD_ERR_INVALID, hd_stream_prefetch(t->team, own, mapped, BYTES, 0));
    ERROR_NAMES("only managed memory");
    GIVES(HD_ERR_INVALID, hd_stream_prefetch(t->team, own, managed, BYTES + 1, 0));
    GIVES(HD_ERR_INVALID, hd_stream_prefetch(t->team, own, managed, BYTES, t->devices));
    OK(hd_stream_prefetch(t->team, own, NULL, 0, 0));
    OK(hd_stream_sync(t->team, own));
}

#if HEDDLE_HAVE_CUDA
TEST(a_prefetch_reaches_cuda) {
    skip_unless(options()->gpu);
    hd_device_info info;
    int supported = 0;
    OK(hd_team_device(t->team, 0, &info));
    assert_int_equal(cudaDeviceGetAttribute(&supported, cudaDevAttrConcurrentManagedAccess, info.gpu),
                     cudaSuccess);
    skip_unless(supported);
    assert_int_equal(cudaSetDevice(info.gpu), cudaSuccess); /* the query below needs a current context */
    void *memory = NULL;
    hd_stream own;
    OK(hd_stream_create(t->team, 0, 0, &own));
    OK(hd_mem_alloc(t->team, HD_MANAGED, BYTES, &memory));
    for (int to = 0; to >= HD_HOST; to--) {
        int place = cudaInvalidDeviceId;
        OK(hd_stream_prefetch(t->team, own, memory, BYTES, to));
        OK(hd_stream_sync(t->team, own));
        assert_int_equal(cudaMemRangeGetAttribute(&place, sizeof place,
                                                  cudaMemRangeAttributeLastPrefetchLocation, memory, BYTES),
                         cudaSuccess);
        assert_int_equal(place, to == HD_HOST ? cudaCpuDeviceId : info.gpu);
    }
}

/* The card is first filled with ordinary allocations, so that little managed memory is asked for. */
TEST(managed_memory_stops_at_what_is_free) {
    skip_unless(options()->gpu);
    const size_t left = 1024 * MIB, piece = 640 * MIB;
    size_t free_bytes = 0, total_bytes = 0;
    void *filler = NULL, *first = NULL, *second = NULL;
    assert_int_equal(cudaMemGetInfo(&free_bytes, &total_bytes), cudaSuccess);
    skip_unless(free_bytes > left && cudaMalloc(&filler, free_bytes - left) == cudaSuccess);
    const hd_status fitting = hd_mem_alloc(t->team, HD_MANAGED, piece, &first);
    const hd_status beyond = hd_mem_alloc(t->team, HD_MANAGED, piece, &second);
    assert_int_equal(cudaFree(filler), cudaSuccess);
    OK(fitting);
    GIVES(HD_ERR_MEMORY, beyond);
    ERROR_NAMES("more than the GPU has free");
}
#endif
