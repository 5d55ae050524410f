/* Peer access between GPUs, and the blocking copies that check it. Both belong to a GPU's primary context,
 * which its slices share. */
#include "cuda_device.h"

/* Separate contexts count as unreachable, so that staging can be tried on one GPU. */
bool cuda_can_reach(const device *self, const device *peer) {
    if (self->info.kind == HD_DEVICE_CONTEXT || peer->info.kind == HD_DEVICE_CONTEXT) return false;
    if (self->info.gpu == peer->info.gpu) return true;
    int capable = 0;
    return !runtime_error(cudaDeviceCanAccessPeer(&capable, self->info.gpu, peer->info.gpu)) && capable;
}

const char *cuda_open_peer(device *self, const device *peer) {
    CUresult result = borrow_context(self);
    if (result) return driver_error(result);
    result = driver()->cuCtxEnablePeerAccess(cuda_native(peer)->shared_context, 0);
    return return_context(result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ? CUDA_SUCCESS : result);
}

void cuda_close_peer(device *self, const device *peer) {
    if (!borrow_context(self))
        return_context(driver()->cuCtxDisablePeerAccess(cuda_native(peer)->shared_context));
}

const char *cuda_allocate_probe(device *self, size_t bytes, void **memory) {
    CUresult result = borrow_context(self);
    if (result) return driver_error(result);
    CUdeviceptr address = 0;
    result = driver()->cuMemAlloc(&address, bytes);
    if (!result) memcpy((void *)memory, &address, sizeof *memory);
    return return_context(result);
}

void cuda_release_probe(device *self, void *memory) {
    if (!borrow_context(self)) return_context(driver()->cuMemFree((uintptr_t)memory));
}

static CUresult copy_and_wait(void *to, const void *from, size_t bytes) {
    CUstream own = NULL;
    CUresult result = driver()->cuStreamCreate(&own, CU_STREAM_NON_BLOCKING);
    if (result) return result;
    result = driver()->cuMemcpyAsync((uintptr_t)to, (uintptr_t)from, bytes, own);
    if (!result) result = driver()->cuStreamSynchronize(own);
    driver()->cuStreamDestroy(own);
    return result;
}

const char *cuda_copy_probe(device *self, void *to, const void *from, size_t bytes) {
    const CUresult result = borrow_context(self);
    return result ? driver_error(result) : return_context(copy_and_wait(to, from, bytes));
}
