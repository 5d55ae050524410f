/* Streams, events and launches. */
#include "parts.h"

enum { GREATEST_PRIORITY = -5 };

typedef struct CUevent_st {
    object head;
    context *where;
    bool is_timed;
    item *recorded;
    capture *capture;
    CUgraphNode captured;
} event;

static _Thread_local VEC(stream *) thread_streams;

static stream *stream_new(context *where, bool is_blocking, int priority) {
    stream *const made = object_new(DOUBLE_STREAM, sizeof *made);
    *made = (stream){made->head, where, is_blocking, .priority = priority};
    if (is_blocking) PUSH(&where->blocking_streams, made);
    return made;
}

/* Nobody destroys it, so it does not count as alive. */
static stream *default_stream_new(context *where) {
    stream *const made = stream_new(where, true, 0);
    object_end(&made->head);
    return made;
}

static stream *default_stream(context *where, bool of_thread) {
    if (!of_thread) return where->legacy = where->legacy ? where->legacy : default_stream_new(where);
    for (size_t i = 0; i < thread_streams.count; i++)
        if (thread_streams.at[i]->where == where) return thread_streams.at[i];
    stream *const made = default_stream_new(where);
    PUSH(&thread_streams, made);
    return made;
}

CUresult stream_admit(const char *function, CUstream *handle) {
    if (*handle && *handle != CU_STREAM_LEGACY && *handle != CU_STREAM_PER_THREAD)
        TRY(object_check(*handle, DOUBLE_STREAM));
    else if (current_context())
        *handle = default_stream(current_context(), *handle == CU_STREAM_PER_THREAD);
    else
        return misuse(CUDA_ERROR_INVALID_CONTEXT, "a default stream is used in no context");
    TRY(object_check((*handle)->where, DOUBLE_CONTEXT));
    return admit(function, (*handle)->where);
}

void stream_append(stream *self, job *work, item *earlier) {
    const context *const where = self->where;
    item *added = item_new(where->gpu, work);
    item_after(added, self->tail);
    item_after(added, earlier);
    if (self->is_blocking && where->legacy) item_after(added, where->legacy->tail);
    for (size_t i = 0; self == where->legacy && i < where->blocking_streams.count; i++)
        item_after(added, where->blocking_streams.at[i]->tail);
    item_keep(&self->tail, added);
    item_start(added);
    item_keep(&added, NULL);
}

CUresult stream_add(stream *self, CUgraphNodeType type, job *work) {
    if (self->capture) return capture_add(self, type, work);
    stream_append(self, work, NULL);
    return CUDA_SUCCESS;
}

int double_launch(double_kernel kernel, const void *args, size_t bytes, CUstream line) {
    HOLD_LOCK;
    TRY(stream_admit("cuLaunchKernel", &line));
    if (!current_context() || current_context()->home != line->where->home)
        return misuse(CUDA_ERROR_INVALID_HANDLE, "a kernel is launched on a stream of another device");
    return stream_add(line, CU_GRAPH_NODE_TYPE_KERNEL, job_new(kernel, line->where, args, bytes));
}

CUresult cuCtxGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
    ENTER_IN_CONTEXT;
    *leastPriority = 0;
    *greatestPriority = GREATEST_PRIORITY;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *phStream, unsigned flags, int priority) {
    ENTER_IN_CONTEXT;
    *phStream = stream_new(current_context(), !(flags & CU_STREAM_NON_BLOCKING), priority);
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    return cuStreamCreateWithPriority(phStream, Flags, 0);
}

CUresult cuGreenCtxStreamCreate(CUstream *phStream, CUgreenCtx greenCtx, unsigned flags, int priority) {
    ENTER((context *)greenCtx);
    if (flags != CU_STREAM_NON_BLOCKING) return CUDA_ERROR_INVALID_VALUE;
    *phStream = stream_new((context *)greenCtx, false, priority);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream hStream) {
    HOLD_LOCK;
    TRY(object_check(hStream, DOUBLE_STREAM));
    item_keep(&hStream->tail, NULL);
    object_end(&hStream->head);
    TRY(object_check(hStream->where, DOUBLE_CONTEXT));
    return admit(__func__, hStream->where);
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx) {
    HOLD_LOCK;
    TRY(stream_admit(__func__, &hStream));
    *pctx = hStream->where;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream hStream, unsigned *flags) {
    HOLD_LOCK;
    TRY(stream_admit(__func__, &hStream));
    *flags = hStream->is_blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetPriority(CUstream hStream, int *priority) {
    HOLD_LOCK;
    TRY(stream_admit(__func__, &hStream));
    *priority = hStream->priority;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
    HOLD_LOCK;
    const CUresult result = stream_admit(__func__, &hStream);
    if (result && result != CUDA_ERROR_UNKNOWN) return result;
    if (hStream->capture) return capture_spoil(hStream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    await_item(hStream->tail);
    return has_bit(ruined_gpus, hStream->where->gpu) ? CUDA_ERROR_ILLEGAL_ADDRESS : result;
}

CUresult cuStreamQuery(CUstream hStream) {
    HOLD_LOCK;
    TRY(stream_admit(__func__, &hStream));
    if (hStream->capture) return capture_spoil(hStream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return !hStream->tail || item_finished_at(hStream->tail) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

/* ---- Events ---- */

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
    ENTER_IN_CONTEXT;
    event *const made = object_new(DOUBLE_EVENT, sizeof *made);
    made->where = current_context();
    made->is_timed = !(Flags & CU_EVENT_DISABLE_TIMING);
    *phEvent = made;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
    HOLD_LOCK;
    TRY(object_check(hEvent, DOUBLE_EVENT));
    item_keep(&hEvent->recorded, NULL);
    object_end(&hEvent->head);
    return admit(__func__, hEvent->where);
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
    HOLD_LOCK;
    TRY(object_check(hEvent, DOUBLE_EVENT));
    TRY(stream_admit(__func__, &hStream));
    if (hEvent->where->home != hStream->where->home)
        return misuse(CUDA_ERROR_INVALID_HANDLE, "an event is recorded on a stream of another device");
    hEvent->capture = hStream->capture;
    hEvent->captured = hStream->last_captured;
    if (hStream->capture) return CUDA_SUCCESS;
    stream_append(hStream, NULL, NULL);
    item_keep(&hEvent->recorded, hStream->tail);
    return CUDA_SUCCESS;
}

/* It binds to the latest record. An event that has none orders nothing. */
CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
    HOLD_LOCK;
    TRY(object_check(hEvent, DOUBLE_EVENT));
    TRY(stream_admit(__func__, &hStream));
    if (Flags) return CUDA_ERROR_INVALID_VALUE;
    if (hEvent->capture) return capture_join(hStream, hEvent->capture, hEvent->captured);
    if (hStream->capture) return capture_spoil(hStream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    stream_append(hStream, NULL, hEvent->recorded);
    return CUDA_SUCCESS;
}

static CUresult query(const char *function, const event *self) {
    TRY(object_check(self, DOUBLE_EVENT));
    TRY(admit(function, self->where));
    if (self->capture) return capture_spoil(self->capture, CUDA_ERROR_CAPTURED_EVENT);
    return !self->recorded || item_finished_at(self->recorded) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventQuery(CUevent hEvent) {
    HOLD_LOCK;
    return query(__func__, hEvent);
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
    HOLD_LOCK;
    TRY(query(__func__, hStart));
    TRY(query(__func__, hEnd));
    if (hStart->where->home != hEnd->where->home)
        return misuse(CUDA_ERROR_INVALID_HANDLE, "time is taken between events of two devices");
    if (!hStart->is_timed || !hEnd->is_timed || !hStart->recorded || !hEnd->recorded)
        return CUDA_ERROR_INVALID_HANDLE;
    *pMilliseconds = (float)(item_finished_at(hEnd->recorded) - item_finished_at(hStart->recorded)) / 1e6F;
    return CUDA_SUCCESS;
}
