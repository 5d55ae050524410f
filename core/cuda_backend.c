/* The CUDA calls of a device's own thread. */
#include "copy.h"
#include "cuda_device.h"
#include "ipc_memory.h"

#include <math.h>

const char *runtime_error(cudaError_t result) {
    return result == cudaSuccess ? NULL : cudaGetErrorString(result);
}

static const char *enter(device *self) {
    return driver_error(driver()->cuCtxSetCurrent(cuda_native(self)->context));
}

static const char *allocate(device *self, size_t bytes, void **memory) {
    (void)self;
    return runtime_error(cudaMalloc(memory, bytes));
}

static void release(void *memory) { runtime_error(cudaFree(memory)); }

static const char *stream_create(device *self, bool urgent, void **stream) {
    const cuda_device *const native = self->native;
    int least = 0, greatest = 0;
    const char *error = runtime_error(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    if (error) return error;
    const int priority = urgent ? greatest : least;
    cudaStream_t made = NULL;
    if (native->slice && driver()->green_stream_create)
        error = driver_error(
            driver()->green_stream_create(&made, native->slice, CU_STREAM_NON_BLOCKING, priority));
    else
        error = runtime_error(cudaStreamCreateWithPriority(&made, cudaStreamNonBlocking, priority));
    if (!error) *stream = made;
    return error;
}

static void stream_destroy(void *stream) {
    runtime_error(
        cudaStreamSynchronize(stream)); /* after a fault, work may be left that no event stands for */
    runtime_error(cudaStreamDestroy(stream));
}

static const char *event_create(device *self, bool timed, void **event) {
    (void)self;
    cudaEvent_t made = NULL;
    const char *const error =
        runtime_error(cudaEventCreateWithFlags(&made, timed ? cudaEventDefault : cudaEventDisableTiming));
    if (!error) *event = made;
    return error;
}

static void event_destroy(void *event) { runtime_error(cudaEventDestroy(event)); }

static cudaError_t copy_piece_async(const copy_piece *piece, cudaStream_t stream) {
    /* A two-dimensional copy refuses a pitch of 2 GiB or more. */
    if (piece->rows > 1 && max_size(piece->to_pitch, piece->from_pitch) <= INT32_MAX)
        return cudaMemcpy2DAsync(piece->to, piece->to_pitch, piece->from, piece->from_pitch, piece->width,
                                 piece->rows, cudaMemcpyDefault, stream);
    cudaError_t result = cudaSuccess;
    for (size_t row = 0; !result && row < piece->rows; row++)
        result = cudaMemcpyAsync(piece->to + row * piece->to_pitch, piece->from + row * piece->from_pitch,
                                 piece->width, cudaMemcpyDefault, stream);
    return result;
}

static const char *copy(cudaStream_t stream, op *work) {
    copy_piece pieces[MOST_COPY_PIECES];
    const size_t count = copy_begin(work, pieces);
    cudaError_t result = cudaSuccess;
    for (size_t i = 0; !result && i < count; i++) result = copy_piece_async(&pieces[i], stream);
    return runtime_error(result);
}

static CUresult fill(CUstream stream, const fill_args *args) {
    const CUdeviceptr to = (uintptr_t)args->to->ptr;
    const size_t count = args->bytes / args->pattern_bytes;
    unsigned short half;
    unsigned words[2];
    memcpy(&half, args->pattern, sizeof half);
    memcpy(words, args->pattern, sizeof words);
    if (args->pattern_bytes == 1) return driver()->cuMemsetD8Async(to, args->pattern[0], count, stream);
    if (args->pattern_bytes == sizeof half) return driver()->cuMemsetD16Async(to, half, count, stream);
    const CUresult result = driver()->cuMemsetD32Async(to, words[0], args->bytes / sizeof *words, stream);
    if (result || args->pattern_bytes == sizeof *words || words[0] == words[1]) return result;
    /* CUDA has no wider fill, so the second words go in as a column. */
    return driver()->cuMemsetD2D32Async(to + sizeof *words, sizeof words, words[1], 1, count, stream);
}

static const char *enqueue(void *stream, op *work) {
    if (work->kind == OP_COPY) return copy(stream, work);
    if (work->kind == OP_FILL) return fill_begin(work) ? driver_error(fill(stream, &work->fill)) : NULL;
    if (work->kind == OP_PREFETCH)
        cuda_prefetch(stream, work);
    else
        work->run(work, stream);
    return NULL;
}

static const char *record(void *stream, void *event) { return runtime_error(cudaEventRecord(event, stream)); }

static const char *wait_event(void *stream, void *event) {
    return runtime_error(cudaStreamWaitEvent(stream, event, 0));
}

static const char *query(void *event, bool *reached) {
    const cudaError_t result = cudaEventQuery(event);
    const char *const error = runtime_error(result);
    *reached = !error;
    return result == cudaErrorNotReady ? NULL : error;
}

static bool is_busy(void *stream) { return cudaStreamQuery(stream) == cudaErrorNotReady; }

static const char *elapsed(void *start, void *end, int64_t *ns) {
    float milliseconds = 0;
    const char *const error = runtime_error(cudaEventElapsedTime(&milliseconds, start, end));
    *ns = llround((double)milliseconds * MILLISECOND); /* a trace adds up millions of these */
    return error;
}

static const char *describe_result(int result) {
    return result > 0 && result <= (int)cudaErrorUnknown ? cudaGetErrorString((cudaError_t)result) : NULL;
}

const backend cuda_backend = {
    .task_streams = 16,
    .tasks_ahead = 8,
    .is_cuda = true,
    .graphs = &cuda_graphs,
    .sharing = &cuda_sharing,
    .thread_stream = cudaStreamPerThread,
    .add_devices = cuda_add_devices,
    .remove_device = cuda_remove_device,
    .can_reach = cuda_can_reach,
    .enter = enter,
    .allocate = allocate,
    .release = release,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .enqueue = enqueue,
    .record = record,
    .wait = wait_event,
    .query = query,
    .is_busy = is_busy,
    .elapsed = elapsed,
    .describe_result = describe_result,
    .allocate_pinned = cuda_allocate_pinned,
    .release_pinned = cuda_release_pinned,
    .allocate_managed = cuda_allocate_managed,
    .release_managed = cuda_release_managed,
    .open_peer = cuda_open_peer,
    .close_peer = cuda_close_peer,
    .allocate_probe = cuda_allocate_probe,
    .release_probe = cuda_release_probe,
    .copy_probe = cuda_copy_probe,
    .locate = cuda_locate,
    .foreign_wait = cuda_foreign_wait,
    .foreign_follow = cuda_foreign_follow,
};
