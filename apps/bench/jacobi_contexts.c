#include "jacobi_contexts.h"

#include "cuda_error.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SM_GROUPS = 256 };

/* Loaded at run time, so that the command starts with no driver. A driver may lack those for slices. */
static struct {
    __typeof__(cuGetErrorString) *error_string;
    __typeof__(cuCtxGetCurrent) *get_current;
    __typeof__(cuCtxSetCurrent) *set_current;
    __typeof__(cuDeviceGet) *get_device;
    __typeof__(cuDeviceGetDevResource) *get_resource;
    __typeof__(cuDevSmResourceSplitByCount) *split;
    __typeof__(cuDevResourceGenerateDesc) *describe;
    __typeof__(cuGreenCtxCreate) *create_slice;
    __typeof__(cuGreenCtxDestroy) *destroy_slice;
    __typeof__(cuCtxFromGreenCtx) *context_of_slice;
    CUresult (*create_stream)(CUstream *stream, CUgreenCtx slice, unsigned flags, int priority);
    bool can_slice;
} cu;

static bool load(const char *name, void *function_pointer) {
    static void *library;
    if (!library) library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(function_pointer, &address, sizeof address);
    return address;
}

static bool load_driver(void) {
    cu.can_slice =
        load("cuDeviceGet", &cu.get_device) && load("cuDeviceGetDevResource", &cu.get_resource) &&
        load("cuDevSmResourceSplitByCount", &cu.split) && load("cuDevResourceGenerateDesc", &cu.describe) &&
        load("cuGreenCtxCreate", &cu.create_slice) && load("cuGreenCtxDestroy", &cu.destroy_slice) &&
        load("cuCtxFromGreenCtx", &cu.context_of_slice) && load("cuGreenCtxStreamCreate", &cu.create_stream);
    return load("cuGetErrorString", &cu.error_string) && load("cuCtxGetCurrent", &cu.get_current) &&
           load("cuCtxSetCurrent", &cu.set_current);
}

static bench_error driver_error(CUresult result) {
    const char *text = NULL;
    if (result) cu.error_string(result, &text);
    return result && !text ? "unknown driver error" : text;
}

/* Cuts the GPU into the largest equal groups of SMs of which each slice is a whole number, and gives their
 * size, or 0. This is the cut that Heddle makes, so the slices get the same SMs. */
static unsigned split_sms(const CUdevResource *all, const hd_device_info *slices, size_t count,
                          CUdevResource *groups) {
    const unsigned modes[] = {0, CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING};
    for (unsigned sms = (unsigned)slices->multiprocessors; sms; sms--) {
        unsigned wanted = 0, remainders = 0;
        for (size_t i = 0; i < count; i++) {
            wanted += (unsigned)slices[i].multiprocessors / sms;
            remainders += (unsigned)slices[i].multiprocessors % sms;
        }
        for (size_t i = 0; i < sizeof modes / sizeof *modes && !remainders && wanted <= MOST_SM_GROUPS; i++) {
            unsigned made = wanted;
            CUdevResource rest;
            if (!cu.split(groups, &made, all, &rest, modes[i], sms) && made == wanted &&
                groups->sm.smCount == sms)
                return sms;
        }
    }
    return 0;
}

static bench_error create_slices(const hd_device_info *slices, size_t count, bare_context *contexts) {
    if (!cu.can_slice) return "its slices need a driver for CUDA 12.5";
    CUdevResource *groups = calloc(MOST_SM_GROUPS, sizeof *groups), all = {0};
    if (!groups) return "out of memory";
    CUdevice gpu = 0;
    CUresult result = cu.get_device(&gpu, slices->gpu);
    if (!result) result = cu.get_resource(gpu, &all, CU_DEV_RESOURCE_TYPE_SM);
    const unsigned group_sms = result ? 0 : split_sms(&all, slices, count, groups);
    for (size_t i = 0, used = 0; group_sms && !result && i < count; i++) {
        const unsigned taken = (unsigned)slices[i].multiprocessors / group_sms;
        CUdevResourceDesc description = NULL;
        result = cu.describe(&description, groups + used, taken);
        if (!result)
            result = cu.create_slice(&contexts[i].slice, description, gpu, CU_GREEN_CTX_DEFAULT_STREAM);
        if (!result) result = cu.context_of_slice(&contexts[i].context, contexts[i].slice);
        used += taken;
    }
    free(groups);
    return result || group_sms ? driver_error(result) : "the GPU cannot be cut into these slices at once";
}

bench_error bare_contexts_create(hd_runtime *rt, bare_context *contexts) {
    if (!load_driver()) return "no NVIDIA driver was found";
    const size_t count = (size_t)hd_device_count(rt);
    hd_device_info infos[HD_MAX_DEVICES];
    for (size_t i = 0; i < count; i++) {
        if (hd_team_device(hd_runtime_team(rt), (int)i, &infos[i])) return hd_last_error();
        if (infos[i].kind != HD_DEVICE_GPU && infos[i].kind != HD_DEVICE_SLICE)
            return "it runs only on whole GPUs and on slices; use --impl heddle";
        contexts[i].gpu = infos[i].gpu;
    }
    bench_error error = NULL;
    for (size_t first = 0, end = 0; !error && first < count; first = end) {
        const bool sliced = infos[first].kind == HD_DEVICE_SLICE;
        end = first + 1;
        while (sliced && end < count && infos[end].kind == HD_DEVICE_SLICE &&
               infos[end].gpu == infos[first].gpu)
            end++;
        error = bench_cuda_error(cudaSetDevice(infos[first].gpu));
        if (!error)
            error = sliced ? create_slices(infos + first, end - first, contexts + first)
                           : driver_error(cu.get_current(&contexts[first].context));
    }
    return error;
}

void bare_contexts_destroy(bare_context *contexts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!contexts[i].slice) continue;
        (void)cu.set_current(NULL);
        (void)cu.destroy_slice(contexts[i].slice);
    }
}

bench_error bare_context_enter(const bare_context *context) {
    return driver_error(cu.set_current(context->context));
}

bench_error bare_stream_create(const bare_context *context, bool urgent, CUstream *stream) {
    int least = 0, greatest = 0;
    const bench_error error = bench_cuda_error(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    if (error) return error;
    const int priority = urgent ? greatest : least;
    if (context->slice)
        return driver_error(cu.create_stream(stream, context->slice, CU_STREAM_NON_BLOCKING, priority));
    return bench_cuda_error(cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking, priority));
}
