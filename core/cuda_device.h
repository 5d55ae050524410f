/* What the files of the CUDA backend share. */
#ifndef HEDDLE_CUDA_DEVICE_H
#define HEDDLE_CUDA_DEVICE_H

#include "cuda_driver.h"
#include "team.h"

#include <cuda_runtime_api.h>

typedef struct cuda_device {
    CUcontext context;
    CUcontext shared_context; /* for other threads: a green context is current to one at a time */
    CUgreenCtx slice;
    bool can_prefetch;
    atomic_size_t managed_bytes; /* handed out and not yet released */
} cuda_device;

static inline cuda_device *cuda_native(const device *self) { return self->native; }

/* For calls on any thread. The second puts the thread's own context back, and describes `result`. */
CUresult borrow_context(const device *self);
const char *return_context(CUresult result);

/* NULL for success. The library has its own copy of the CUDA runtime, so bodies never see these errors. */
const char *runtime_error(cudaError_t result);

hd_status cuda_add_devices(hd_team *team, const spec_part *part);
void cuda_remove_device(device *self);
/* Finds the device's GPU in the machine's topology. */
void cuda_place_device(device *self);

const char *cuda_allocate_pinned(device *self, size_t bytes, void **memory);
void cuda_release_pinned(device *self, void *memory);
memory_kind cuda_locate(device *self, const void *memory, int *gpu);
const char *cuda_foreign_wait(device *self, void *stream, void *event);
const char *cuda_foreign_follow(device *self, void *our_stream, void *their_stream);

const char *cuda_allocate_managed(device *self, size_t bytes, void **memory);
void cuda_release_managed(device *self, void *memory);
void cuda_prefetch(CUstream stream, const op *work);

bool cuda_can_reach(const device *self, const device *peer);
const char *cuda_open_peer(device *self, const device *peer);
void cuda_close_peer(device *self, const device *peer);
const char *cuda_allocate_probe(device *self, size_t bytes, void **memory);
void cuda_release_probe(device *self, void *memory);
const char *cuda_copy_probe(device *self, void *to, const void *from, size_t bytes);

#endif
