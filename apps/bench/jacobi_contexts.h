/* CUDA contexts made by hand that match a runtime's devices: the same whole GPUs, or the same slices. */
#ifndef HEDDLE_BENCH_JACOBI_CONTEXTS_H
#define HEDDLE_BENCH_JACOBI_CONTEXTS_H

#include "impl.h"

#include <cuda.h>
#include <stdbool.h>

typedef struct bare_context {
    int gpu;
    CUcontext context;
    CUgreenCtx slice; /* NULL for a whole GPU */
} bare_context;

/* Fills in one for each device. They start as zeros, and are destroyed after a failure too. */
bench_error bare_contexts_create(hd_runtime *rt, bare_context *contexts);
void bare_contexts_destroy(bare_context *contexts, size_t count);

bench_error bare_context_enter(const bare_context *context);
/* The context must have been entered. */
bench_error bare_stream_create(const bare_context *context, bool urgent, CUstream *stream);

#endif
