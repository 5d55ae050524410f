/* Devices, their primary, separate and green contexts, and peer access. */
#include "parts.h"

enum { DEEPEST_STACK = 16, CLUSTER_SMS = 8, FEWEST_SMS = 2, MEMORY_KHZ = 1000000, BUS_BITS = 4096 };

static context primaries[DOUBLE_MOST_GPUS];
static _Thread_local context *stack[DEEPEST_STACK];
static _Thread_local size_t depth;

context *current_context(void) { return depth ? stack[depth - 1] : NULL; }

context *primary_context(int gpu) {
    context *const self = &primaries[gpu];
    if (!self->home) *self = (context){.head = {DOUBLE_CONTEXT, true, NULL}, .gpu = gpu, .home = self};
    return self;
}

static bool is_primary(const context *self) { return self->home == &primaries[self->gpu]; }

bool has_access(const context *from, const context *owner) {
    return from->home == owner->home ||
           (is_primary(from) && is_primary(owner) && has_bit(machine.enabled[from->gpu], owner->gpu));
}

static CUresult check_device(int gpu) {
    return gpu >= 0 && gpu < machine.gpus ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER(NULL);
    *count = machine.gpus;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER(NULL);
    *device = ordinal;
    return check_device(ordinal);
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    ENTER(NULL);
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *pi = MULTIPROCESSORS; break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: *pi = MEMORY_KHZ; break;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: *pi = BUS_BITS; break;
    case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
        *pi = PCI_DOMAIN;
        break; /* so that it is no device of this machine */
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: *pi = FIRST_BUS - dev; break; /* NVML counts the other way */
    case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID: *pi = 0; break;
    default: return misuse(CUDA_ERROR_INVALID_VALUE, "the double does not know an attribute");
    }
    return check_device(dev);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    ENTER(NULL);
    TRY(check_device(dev));
    *pctx = primary_context(dev);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
    *pctx = current_context();
    return CUDA_SUCCESS;
}

static CUresult push(context *self) {
    TRY(object_check(self, DOUBLE_CONTEXT));
    if (depth == DEEPEST_STACK) return misuse(CUDA_ERROR_INVALID_VALUE, "contexts are pushed, never popped");
    stack[depth++] = self;
    return CUDA_SUCCESS;
}

/* These three only change the thread's own stack, and fail on nothing but a bad handle. */
CUresult cuCtxPushCurrent(CUcontext ctx) {
    HOLD_LOCK;
    return push(ctx);
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
    HOLD_LOCK;
    if (!depth) return misuse(CUDA_ERROR_INVALID_CONTEXT, "there is no context to pop");
    if (pctx) *pctx = current_context();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    HOLD_LOCK;
    if (depth) depth--;
    return ctx ? push(ctx) : CUDA_SUCCESS;
}

static context *context_new(int gpu, context *home) {
    context *const made = object_new(DOUBLE_CONTEXT, sizeof *made);
    made->gpu = gpu;
    made->home = home ? home : made;
    return made;
}

#if CUDA_VERSION >= 13000
CUresult cuCtxCreate(CUcontext *pctx, CUctxCreateParams *ctxCreateParams, unsigned flags, CUdevice dev) {
    (void)ctxCreateParams;
#else
CUresult cuCtxCreate(CUcontext *pctx, unsigned flags, CUdevice dev) {
#endif
    (void)flags;
    TRY(check_device(dev));
    ENTER(primary_context(dev));
    return push(*pctx = context_new(dev, NULL));
}

CUresult cuCtxDestroy(CUcontext ctx) {
    HOLD_LOCK;
    TRY(object_check(ctx, DOUBLE_CONTEXT));
    if (ctx == current_context()) depth--;
    object_end(&ctx->head);
    return admit(__func__, ctx);
}

CUresult cuCtxSynchronize(void) {
    ENTER_IN_CONTEXT;
    TRY(captures_allow_waiting_for(current_context()->gpu));
    await_gpu(current_context()->gpu);
    return admit(__func__, current_context());
}

/* ---- Green contexts ---- */

CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource *resource, CUdevResourceType type) {
    ENTER(NULL);
    *resource = (CUdevResource){.type = type, .sm.smCount = MULTIPROCESSORS};
    return check_device(device);
}

CUresult cuDevSmResourceSplitByCount(CUdevResource *result, unsigned *nbGroups, const CUdevResource *input,
                                     CUdevResource *remaining, unsigned useFlags, unsigned minCount) {
    ENTER(NULL);
    const unsigned unit = useFlags ? FEWEST_SMS : CLUSTER_SMS;
    const unsigned each = minCount ? (minCount + unit - 1) / unit * unit : unit;
    if (*nbGroups > input->sm.smCount / each) *nbGroups = input->sm.smCount / each;
    for (unsigned i = 0; i < *nbGroups; i++)
        result[i] = (CUdevResource){.type = input->type, .sm.smCount = each};
    *remaining = (CUdevResource){.type = input->type, .sm.smCount = input->sm.smCount - *nbGroups * each};
    return CUDA_SUCCESS;
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *phDesc, CUdevResource *resources,
                                   unsigned nbResources) {
    ENTER(NULL);
    *phDesc = (CUdevResourceDesc)resources;
    return nbResources ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGreenCtxCreate(CUgreenCtx *phCtx, CUdevResourceDesc desc, CUdevice dev, unsigned flags) {
    TRY(check_device(dev));
    ENTER(primary_context(dev));
    if (!desc || flags != CU_GREEN_CTX_DEFAULT_STREAM) return CUDA_ERROR_INVALID_VALUE;
    *phCtx = (CUgreenCtx)context_new(dev, primary_context(dev));
    return CUDA_SUCCESS;
}

CUresult cuCtxFromGreenCtx(CUcontext *pContext, CUgreenCtx hCtx) {
    ENTER(NULL);
    *pContext = (context *)hCtx;
    return object_check(hCtx, DOUBLE_CONTEXT);
}

CUresult cuGreenCtxDestroy(CUgreenCtx hCtx) { return cuCtxDestroy((context *)hCtx); }

/* ---- Peers ---- */

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev) {
    ENTER(NULL);
    TRY(check_device(dev));
    TRY(check_device(peerDev));
    *canAccessPeer = has_bit(machine.capable[dev], peerDev);
    return CUDA_SUCCESS;
}

static bool has_mapping_for(int gpu, int peer) {
    int others = 0;
    for (int each = 0; each < machine.gpus; each++)
        others +=
            each != peer && (has_bit(machine.enabled[gpu], each) || has_bit(machine.enabled[each], gpu));
    return others < machine.most_peers;
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned Flags) {
    ENTER_IN_CONTEXT;
    TRY(object_check(peerContext, DOUBLE_CONTEXT));
    const int gpu = current_context()->gpu, peer = peerContext->gpu;
    if (Flags) return CUDA_ERROR_INVALID_VALUE;
    if (!has_bit(machine.capable[gpu], peer) || !is_primary(peerContext) || !is_primary(current_context()))
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (has_bit(machine.enabled[gpu], peer)) return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    if (!has_mapping_for(gpu, peer) || !has_mapping_for(peer, gpu)) return CUDA_ERROR_TOO_MANY_PEERS;
    machine.enabled[gpu] |= 1U << peer;
    return CUDA_SUCCESS;
}

CUresult cuCtxDisablePeerAccess(CUcontext peerContext) {
    ENTER_IN_CONTEXT;
    TRY(object_check(peerContext, DOUBLE_CONTEXT));
    const int gpu = current_context()->gpu;
    if (!has_bit(machine.enabled[gpu], peerContext->gpu)) return CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    machine.enabled[gpu] &= ~(1U << peerContext->gpu);
    return CUDA_SUCCESS;
}
