/* The CUDA runtime, as a layer over the driver's double. Like the real one it is linked twice, into the
 * library and into the program, and each copy has a last error of its own. */
#include "double.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <string.h>

static _Thread_local cudaError_t last_error;

/* The two number their errors alike. */
static cudaError_t noted(CUresult result) {
    if (result && result != CUDA_ERROR_NOT_READY) last_error = (cudaError_t)result;
    return (cudaError_t)result;
}

cudaError_t cudaSetDevice(int device) {
    CUcontext primary = NULL;
    const CUresult result = cuDevicePrimaryCtxRetain(&primary, device);
    return noted(result ? result : cuCtxSetCurrent(primary));
}

/* A thread that has no context gets that of GPU 0. */
static cudaError_t have_context(void) {
    CUcontext current = NULL;
    cuCtxGetCurrent(&current);
    return current ? cudaSuccess : cudaSetDevice(0);
}

#define FORWARD(call)                                                                                        \
    const cudaError_t unready = have_context();                                                              \
    return unready ? unready : noted((CUresult)(call))

cudaError_t cudaGetLastError(void) {
    const cudaError_t taken = last_error;
    last_error = cudaSuccess;
    return taken;
}

const char *cudaGetErrorString(cudaError_t error) {
    const char *text = NULL;
    cuGetErrorString((CUresult)error, &text);
    return text;
}

int runtime_launch(double_kernel kernel, const void *args, size_t bytes, cudaStream_t stream) {
    if (!have_context()) noted((CUresult)double_launch(kernel, args, bytes, stream));
    return (int)cudaGetLastError();
}

/* ---- Devices ---- */

cudaError_t cudaGetDeviceCount(int *count) { return noted(cuDeviceGetCount(count)); }

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    return noted(cuDeviceGetAttribute(value, (CUdevice_attribute)attr, device));
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    *prop = (struct cudaDeviceProp){.name = "Test double",
                                    .uuid.bytes = {(char)(device + 1)},
                                    .totalGlobalMem = DOUBLE_GPU_BYTES,
                                    .major = 9,
                                    .concurrentManagedAccess = 1};
    return cudaDeviceGetAttribute(&prop->multiProcessorCount, cudaDevAttrMultiProcessorCount, device);
}

cudaError_t cudaDeviceCanAccessPeer(int *canAccessPeer, int device, int peerDevice) {
    return noted(cuDeviceCanAccessPeer(canAccessPeer, device, peerDevice));
}

cudaError_t cudaDeviceSynchronize(void) { FORWARD(cuCtxSynchronize()); }

/* ---- Memory ---- */

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) { FORWARD(cuMemGetInfo(free, total)); }

static CUresult allocate(void **memory, size_t bytes, unsigned managed_flags) {
    CUdeviceptr address = 0;
    const CUresult result = managed_flags ? cuMemAllocManaged(&address, bytes, managed_flags)
                            : bytes       ? cuMemAlloc(&address, bytes)
                                          : CUDA_SUCCESS;
    if (!result) memcpy((void *)memory, &address, sizeof *memory);
    return result;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) { FORWARD(allocate(devPtr, size, 0)); }
cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
    FORWARD(allocate(devPtr, size, flags));
}
cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
    FORWARD(cuMemHostAlloc(pHost, size, flags));
}
cudaError_t cudaFree(void *devPtr) { FORWARD(devPtr ? cuMemFree((uintptr_t)devPtr) : CUDA_SUCCESS); }
cudaError_t cudaFreeHost(void *ptr) { FORWARD(cuMemFreeHost(ptr)); }

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    (void)kind;
    FORWARD(cuMemcpyAsync((uintptr_t)dst, (uintptr_t)src, count, stream));
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    const cudaError_t result = cudaMemcpyAsync(dst, src, count, kind, NULL);
    return result ? result : cudaStreamSynchronize(NULL);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind, cudaStream_t stream) {
    (void)kind;
    const CUDA_MEMCPY2D copy = {.dstDevice = (uintptr_t)dst,
                                .dstPitch = dpitch,
                                .srcDevice = (uintptr_t)src,
                                .srcPitch = spitch,
                                .WidthInBytes = width,
                                .Height = height};
    FORWARD(cuMemcpy2DAsync(&copy, stream));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    FORWARD(cuMemsetD8Async((uintptr_t)devPtr, (unsigned char)value, count, stream));
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count) {
    return cudaMemsetAsync(devPtr, value, count, NULL);
}

/* The double's memory belongs to one process. */
cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *devPtr) {
    (void)handle, (void)devPtr;
    return noted(CUDA_ERROR_NOT_SUPPORTED);
}

cudaError_t cudaIpcOpenMemHandle(void **devPtr, cudaIpcMemHandle_t handle, unsigned flags) {
    (void)devPtr, (void)handle, (void)flags;
    return noted(CUDA_ERROR_NOT_SUPPORTED);
}

cudaError_t cudaIpcCloseMemHandle(void *devPtr) {
    (void)devPtr;
    return noted(CUDA_ERROR_INVALID_VALUE);
}

/* ---- Streams and events ---- */

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
    FORWARD(cuCtxGetStreamPriorityRange(leastPriority, greatestPriority));
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority) {
    FORWARD(cuStreamCreateWithPriority(pStream, flags, priority));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags) {
    FORWARD(cuStreamCreate(pStream, flags));
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { FORWARD(cuStreamDestroy(stream)); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { FORWARD(cuStreamSynchronize(stream)); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { FORWARD(cuStreamQuery(stream)); }
cudaError_t cudaStreamGetFlags(cudaStream_t hStream, unsigned *flags) {
    FORWARD(cuStreamGetFlags(hStream, flags));
}
cudaError_t cudaStreamGetPriority(cudaStream_t hStream, int *priority) {
    FORWARD(cuStreamGetPriority(hStream, priority));
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    FORWARD(cuStreamWaitEvent(stream, event, flags));
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    FORWARD(cuEventCreate(event, flags));
}
cudaError_t cudaEventCreate(cudaEvent_t *event) { FORWARD(cuEventCreate(event, 0)); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { FORWARD(cuEventDestroy(event)); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { FORWARD(cuEventRecord(event, stream)); }
cudaError_t cudaEventQuery(cudaEvent_t event) { FORWARD(cuEventQuery(event)); }
cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    FORWARD(cuEventElapsedTime(ms, start, end));
}

/* ---- Graphs ---- */

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    FORWARD(cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    FORWARD(cuStreamEndCapture(stream, pGraph));
}
cudaError_t cudaGraphCreate(cudaGraph_t *pGraph, unsigned flags) { FORWARD(cuGraphCreate(pGraph, flags)); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { FORWARD(cuGraphDestroy(graph)); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) { FORWARD(cuGraphExecDestroy(graphExec)); }
cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    FORWARD(cuGraphLaunch(graphExec, stream));
}
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *numNodes) {
    FORWARD(cuGraphGetNodes(graph, nodes, numNodes));
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *pType) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    const CUresult result = cuGraphNodeGetType(node, &type);
    *pType = (enum cudaGraphNodeType)type;
    return noted(result);
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                  const cudaGraphNode_t *pDependencies, size_t numDependencies) {
    FORWARD(cuGraphAddEmptyNode(pGraphNode, graph, pDependencies, numDependencies));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                       const cudaGraphNode_t *pDependencies, size_t numDependencies,
                                       cudaGraph_t childGraph) {
    FORWARD(cuGraphAddChildGraphNode(pGraphNode, graph, pDependencies, numDependencies, childGraph));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags) {
    FORWARD(cuGraphInstantiateWithFlags(pGraphExec, graph, flags));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t hGraphExec, cudaGraphNode_t node,
                                                 cudaGraph_t childGraph) {
    FORWARD(cuGraphExecChildGraphNodeSetParams(hGraphExec, node, childGraph));
}
