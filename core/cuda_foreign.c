/* CUDA calls from threads that are not a device's own. They borrow a context and put the thread's back. */
#include "cuda_device.h"

CUresult borrow_context(const device *self) {
    return driver()->cuCtxPushCurrent(cuda_native(self)->shared_context);
}

/* The caller's own context, if it has one: that is what its default streams belong to. */
static CUresult keep_or_borrow_context(const device *self) {
    CUcontext current = NULL;
    driver()->cuCtxGetCurrent(&current);
    return current ? driver()->cuCtxPushCurrent(current) : borrow_context(self);
}

const char *return_context(CUresult result) {
    driver()->cuCtxPopCurrent(NULL);
    return driver_error(result);
}

const char *cuda_allocate_pinned(device *self, size_t bytes, void **memory) {
    const CUresult result = borrow_context(self);
    if (result) return driver_error(result);
    return return_context(
        driver()->cuMemHostAlloc(memory, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
}

void cuda_release_pinned(device *self, void *memory) {
    if (!borrow_context(self)) return_context(driver()->cuMemFreeHost(memory));
}

memory_kind cuda_locate(device *self, const void *memory, int *gpu) {
    unsigned type = 0, managed = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *answers[] = {&type, &managed, gpu};
    if (borrow_context(self)) return MEMORY_PAGEABLE;
    if (return_context(driver()->cuPointerGetAttributes(3, asked, answers, (uintptr_t)memory)))
        return MEMORY_PAGEABLE;
    if (managed) return MEMORY_MANAGED;
    return type == CU_MEMORYTYPE_DEVICE ? MEMORY_GPU
           : type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED
                                        : MEMORY_PAGEABLE;
}

const char *cuda_foreign_wait(device *self, void *stream, void *event) {
    const CUresult result = keep_or_borrow_context(self);
    return result ? driver_error(result) : return_context(driver()->cuStreamWaitEvent(stream, event, 0));
}

static CUresult follow(CUstream ours, CUstream theirs) {
    CUevent event;
    CUresult result = driver()->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (result) return result;
    result = driver()->cuEventRecord(event, theirs);
    if (!result) result = driver()->cuStreamWaitEvent(ours, event, 0);
    driver()->cuEventDestroy(event);
    return result;
}

const char *cuda_foreign_follow(device *self, void *our_stream, void *their_stream) {
    CUresult result = keep_or_borrow_context(self);
    if (result) return driver_error(result);
    CUcontext theirs = NULL; /* an event is recorded only on streams of its own context */
    result = driver()->cuStreamGetCtx(their_stream, &theirs);
    if (!result) result = driver()->cuCtxSetCurrent(theirs);
    return return_context(result ? result : follow(our_stream, their_stream));
}
