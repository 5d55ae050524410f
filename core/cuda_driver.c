#include "cuda_driver.h"

#include <pthread.h>

#define LOAD(name) complete &= symbol_load(library, SYMBOL_NAME(name), &functions.name);

static cuda_driver functions;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void load_all(void) {
    void *const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return;
    bool complete = true;
    DRIVER_FUNCTIONS(LOAD)
    functions.loaded = complete;
    SLICE_FUNCTIONS(LOAD)
    functions.can_slice = complete;
    symbol_load(library, "cuGreenCtxStreamCreate", &functions.green_stream_create);
    symbol_load(library, "cuMemPrefetchAsync_v2", &functions.prefetch);
}

const cuda_driver *driver(void) {
    pthread_once(&once, load_all);
    return &functions;
}

const char *driver_error(CUresult result) {
    if (result == CUDA_SUCCESS) return NULL;
    const char *text = NULL;
    functions.cuGetErrorString(result, &text);
    return text ? text : "unknown driver error";
}
