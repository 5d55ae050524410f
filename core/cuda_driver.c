#include "cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* cuda.h maps each name to the version that matches its prototype, so names are expanded before quoting. */
#define QUOTED(name) #name
#define LOAD(name) complete &= load(library, QUOTED(name), &functions.name);

static cuda_driver functions;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static bool load(void *library, const char *name, void *function_pointer) {
    void *const address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address;
}

static void load_all(void) {
    void *const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return;
    bool complete = true;
    DRIVER_FUNCTIONS(LOAD)
    functions.loaded = complete;
    SLICE_FUNCTIONS(LOAD)
    functions.can_slice = complete;
    load(library, "cuGreenCtxStreamCreate", &functions.green_stream_create);
    load(library, "cuMemPrefetchAsync_v2", &functions.prefetch);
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
