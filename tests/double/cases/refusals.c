/* The double itself: it refuses what GPUs refuse, and lets show what they let show. No Heddle is involved. */
#include "gpus/nccl_api.h"
#include "on_double.h"

#include <cuda_runtime_api.h>

#define CUDA(call) assert_int_equal(call, 0)
#define REFUSED(error, call, rule) (assert_int_equal(call, error), CONTAINS(double_take_misuse(), rule))

typedef struct gpu {
    CUcontext context;
    cudaStream_t stream;
    cudaEvent_t event;
    uint32_t *words;
} gpu;

static gpu gpus[3];
static uint32_t *pinned;

static int set_words(uint32_t *words, uint32_t value, cudaStream_t stream) {
    return enqueue_sum(&(sum){.add = value, .out = words, .words = WORDS}, stream);
}

/* It leaves GPU 0 current, and each GPU's words at its number. */
static void open_gpus(const char *machine) {
    double_restart(machine);
    for (int number = COUNT(gpus) - 1; number >= 0; number--) {
        gpu *const each = &gpus[number];
        CUDA(cudaSetDevice(number));
        CUDA(cuCtxGetCurrent(&each->context));
        CUDA(cudaStreamCreateWithFlags(&each->stream, cudaStreamNonBlocking));
        CUDA(cudaEventCreate(&each->event));
        CUDA(cudaMalloc((void **)&each->words, BYTES));
        CUDA(set_words(each->words, (uint32_t)number, each->stream));
        CUDA(cudaStreamSynchronize(each->stream));
    }
    CUDA(cudaHostAlloc((void **)&pinned, BYTES, cudaHostAllocPortable));
}

static void close_gpus(void) {
    double_restart("pcie");
    for (size_t i = 0; i < COUNT(gpus); i++) {
        CUDA(cudaFree(gpus[i].words));
        CUDA(cudaEventDestroy(gpus[i].event));
        CUDA(cudaStreamDestroy(gpus[i].stream));
    }
    CUDA(cudaFreeHost(pinned));
    (void)cudaGetLastError();
    assert_null(double_take_misuse());
}

static uint32_t first_word(const gpu *of) {
    CUDA(cudaMemcpyAsync(pinned, of->words, BYTES, cudaMemcpyDefault, of->stream));
    CUDA(cudaStreamSynchronize(of->stream));
    return *pinned;
}

TEST(a_launch_on_another_devices_stream) {
    open_gpus("pcie");
    REFUSED(cudaErrorInvalidResourceHandle, set_words(gpus[1].words, 9, gpus[1].stream), "another device");
    assert_int_equal(first_word(&gpus[1]), 1);
    close_gpus();
}

TEST(an_event_on_another_devices_stream) {
    open_gpus("pcie");
    float ms = 0;
    REFUSED(cudaErrorInvalidResourceHandle, cudaEventRecord(gpus[0].event, gpus[1].stream), "another device");
    for (size_t i = 0; i < 2; i++) CUDA(cudaEventRecord(gpus[i].event, gpus[i].stream));
    CUDA(cudaStreamWaitEvent(gpus[1].stream, gpus[0].event, 0));
    REFUSED(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&ms, gpus[0].event, gpus[1].event),
            "two devices");
    close_gpus();
}

TEST(stale_handles_and_ranges_past_the_end) {
    open_gpus("pcie");
    cudaEvent_t gone = NULL;
    CUDA(cudaEventCreate(&gone));
    CUDA(cudaEventDestroy(gone));
    REFUSED(cudaErrorInvalidResourceHandle, cudaEventQuery(gone), "destroyed");
    REFUSED(cudaErrorInvalidValue, cudaFree(pinned), "wrong call");
    REFUSED(cudaErrorInvalidValue, cudaMemcpyAsync(pinned + 1, gpus[0].words, BYTES, cudaMemcpyDefault, NULL),
            "leaves");
    close_gpus();
}

static int read_peer(int reader, int owner) {
    CUDA(cudaSetDevice(reader));
    CUDA(enqueue_sum(&(sum){.in = {gpus[owner].words}, .in_count = 1, .out = pinned, .words = WORDS},
                     gpus[reader].stream));
    return (int)cudaStreamSynchronize(gpus[reader].stream);
}

TEST(peer_memory_without_access_is_a_sticky_error) {
    open_gpus("pcie");
    CUDA(cuCtxEnablePeerAccess(gpus[1].context, 0));
    CUDA(read_peer(0, 1));
    assert_int_equal(*pinned, 1);
    REFUSED(cudaErrorIllegalAddress, read_peer(1, 0), "no access");
    assert_int_equal(cudaEventQuery(gpus[2].event), cudaErrorIllegalAddress);
    close_gpus();
}

TEST(peer_access_that_is_impossible_repeated_or_exhausted) {
    open_gpus("one-way");
    assert_int_equal(cuCtxEnablePeerAccess(gpus[1].context, 0), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    double_restart("few-mappings");
    assert_int_equal(cuCtxDisablePeerAccess(gpus[1].context), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
    CUDA(cuCtxEnablePeerAccess(gpus[1].context, 0));
    assert_int_equal(cuCtxEnablePeerAccess(gpus[1].context, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    assert_int_equal(cuCtxEnablePeerAccess(gpus[2].context, 0), CUDA_ERROR_TOO_MANY_PEERS);
    close_gpus();
}

TEST(a_lossy_link_loses_direct_copies_only) {
    open_gpus("lossy");
    CUDA(cuCtxEnablePeerAccess(gpus[1].context, 0));
    for (size_t i = 1; i < 3; i++)
        CUDA(cudaMemcpyAsync(gpus[i].words, gpus[0].words, BYTES, cudaMemcpyDefault, gpus[i].stream));
    assert_int_equal(first_word(&gpus[1]), 1);
    assert_int_equal(first_word(&gpus[2]), 0);
    close_gpus();
}

/* GPU 0 writes behind a gate, and GPU 1 copies from it. */
static uint32_t copy_behind_a_gate(bool records) {
    gate *const hold = (gate *)(pinned + WORDS / 2);
    *hold = (gate){0};
    CUDA(enqueue_sum(&(sum){hold, .add = 7, .out = gpus[0].words, .words = WORDS}, gpus[0].stream));
    if (records) CUDA(cudaEventRecord(gpus[0].event, gpus[0].stream));
    CUDA(cudaStreamWaitEvent(gpus[1].stream, gpus[0].event, 0));
    CUDA(cudaMemcpyAsync(gpus[1].words, gpus[0].words, BYTES, cudaMemcpyDefault, gpus[1].stream));
    if (records)
        assert_int_equal(cudaStreamQuery(gpus[1].stream), cudaErrorNotReady);
    else
        CUDA(cudaStreamSynchronize(gpus[1].stream));
    open_gate(hold);
    CUDA(cudaStreamSynchronize(gpus[0].stream));
    return first_word(&gpus[1]);
}

TEST(a_wait_before_the_record_orders_nothing) {
    open_gpus("pcie");
    assert_int_equal(copy_behind_a_gate(false), 0);
    CUDA(set_words(gpus[0].words, 0, gpus[0].stream));
    assert_int_equal(copy_behind_a_gate(true), 7);
    close_gpus();
}

TEST(a_missing_wait_shows_and_a_free_waits) {
    open_gpus("pcie");
    uint32_t value = 0;
    do {
        CUDA(set_words(gpus[0].words, ++value, gpus[0].stream));
        CUDA(cudaMemcpyAsync(gpus[1].words, gpus[0].words, BYTES, cudaMemcpyDefault, gpus[1].stream));
    } while (first_word(&gpus[1]) == value);
    void *other = NULL;
    CUDA(cudaMalloc(&other, BYTES));
    CUDA(enqueue_sum(&(sum){.delay_us = SLOW_US}, gpus[0].stream));
    CUDA(cudaFree(other));
    CUDA(cudaStreamQuery(gpus[0].stream));
    close_gpus();
}

static int allocate(void) { return (int)cudaMalloc(&(void *){NULL}, BYTES); }
static int synchronise(void) { return (int)cudaStreamSynchronize(gpus[0].stream); }
static int wait_for_outside(void) { return (int)cudaStreamWaitEvent(gpus[0].stream, gpus[1].event, 0); }

static int query_captured_event(void) {
    CUDA(cudaEventRecord(gpus[0].event, gpus[0].stream));
    return (int)cudaEventQuery(gpus[0].event);
}

TEST(what_a_capture_forbids) {
    int (*const breaches[])(void) = {allocate, synchronise, wait_for_outside, query_captured_event};
    cudaGraph_t graph = NULL;
    open_gpus("pcie");
    assert_int_equal(cudaStreamBeginCapture(NULL, cudaStreamCaptureModeGlobal),
                     cudaErrorStreamCaptureUnsupported);
    for (size_t i = 0; i < COUNT(breaches); i++) {
        CUDA(cudaStreamBeginCapture(gpus[0].stream, cudaStreamCaptureModeThreadLocal));
        assert_int_not_equal(breaches[i](), 0);
        assert_int_equal(cudaStreamEndCapture(gpus[0].stream, &graph), cudaErrorStreamCaptureInvalidated);
    }
    CUDA(cudaStreamBeginCapture(gpus[0].stream, cudaStreamCaptureModeThreadLocal));
    CUDA(cudaEventRecord(gpus[0].event, gpus[0].stream));
    CUDA(cudaStreamWaitEvent(gpus[1].stream, gpus[0].event, 0));
    CUDA(cudaMemsetAsync(gpus[1].words, 0, BYTES, gpus[1].stream));
    assert_int_equal(cudaStreamEndCapture(gpus[0].stream, &graph), cudaErrorStreamCaptureUnjoined);
    assert_int_equal(first_word(&gpus[1]), 1);
    close_gpus();
}

static nccl_result all_reduce(communicator *on, const gpu *data, const gpu *queue) {
    return ncclAllReduce(data->words, data->words, WORDS, NCCL_UINT32, 0, on, queue->stream);
}

TEST(nccl_without_a_group_on_one_gpu_or_on_the_wrong_stream) {
    communicator *ranks[2];
    open_gpus("pcie");
    REFUSED(NCCL_INVALID_USAGE, ncclCommInitAll(ranks, 2, (int[]){1, 1}), "one GPU");
    CUDA(ncclCommInitAll(ranks, 2, (int[]){1, 2}));
    REFUSED(NCCL_INVALID_USAGE, all_reduce(ranks[0], &gpus[1], &gpus[1]), "without a group");
    CUDA(ncclGroupStart());
    REFUSED(NCCL_CUDA_ERROR, all_reduce(ranks[0], &gpus[1], &gpus[0]), "another device");
    assert_int_equal(ncclGroupEnd(), NCCL_CUDA_ERROR);
    CUDA(ncclGroupStart());
    for (size_t i = 0; i < 2; i++) CUDA(all_reduce(ranks[i], &gpus[1 + i], &gpus[1 + i]));
    CUDA(ncclGroupEnd());
    assert_int_equal(first_word(&gpus[1]), 3);
    for (size_t i = 0; i < 2; i++) CUDA(ncclCommDestroy(ranks[i]));
    close_gpus();
}

TEST(nccl_on_a_communicator_that_is_in_progress) {
    unique_id id;
    communicator *own = NULL;
    open_gpus("pcie");
    CUDA(ncclGetUniqueId(&id));
    assert_int_equal(
        ncclCommInitRankConfig(&own, 2, id, 0, &(nccl_config){sizeof(nccl_config), .magic = NCCL_MAGIC}),
        NCCL_IN_PROGRESS);
    REFUSED(NCCL_INVALID_ARGUMENT, all_reduce(own, &gpus[0], &gpus[0]), "in progress");
    CUDA(ncclCommAbort(own));
    close_gpus();
}
