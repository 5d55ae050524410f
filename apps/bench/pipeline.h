/* The work and the impls of `bench pipeline`. */
#ifndef HEDDLE_BENCH_PIPELINE_H
#define HEDDLE_BENCH_PIPELINE_H

#include "impl.h"

#include <stdbool.h>

/* Each chunk of `input` goes to a device, through the map kernel, and back to its place in `output`. */
typedef struct pipeline_work {
    char *input, *output;
    size_t bytes, chunk_bytes; /* whole KiB; the last chunk may be shorter */
    size_t depth;              /* of Heddle's pipeline; 0 for its default */
    bool pinned;
    size_t mib_asked, chunk_kib_asked; /* 0 for the default */
} pipeline_work;

static inline size_t pipeline_chunk_at(const pipeline_work *work, size_t offset) {
    return work->bytes - offset < work->chunk_bytes ? work->bytes - offset : work->chunk_bytes;
}

extern const bench_ops pipeline_heddle, pipeline_cuda;

#endif
