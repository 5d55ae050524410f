/* Timing one link, for `heddle bench links` and `heddle devices --measure`. */
#ifndef HEDDLE_BENCH_LINKS_MEASURE_H
#define HEDDLE_BENCH_LINKS_MEASURE_H

#include "impl.h"
#include "report.h"

/* What the host's end of a link is, and how the bytes move. */
typedef enum link_memory {
    LINK_PINNED,
    LINK_PAGEABLE,
    LINK_MAPPED,     /* a kernel reads or writes it in place */
    LINK_MANAGED,    /* it is copied while it lies on the host */
    LINK_PREFETCHED, /* managed memory migrates; for GPUs only */
    LINK_MEMORY_KINDS
} link_memory;

enum { LINK_TINY_BYTES = 16, LINK_MAX_RUNS = 100 };

typedef struct link_trial {
    hd_team *team;
    int from, to; /* one of them may be HD_HOST */
    link_memory memory;
    size_t runs; /* 1 to LINK_MAX_RUNS */
} link_trial;

/* Each warms up first, and checks afterwards that data arrived. */

/* GB/s, for copies of `bytes`, a multiple of LINK_TINY_BYTES, queued back to back. */
bench_error link_bandwidth(const link_trial *trial, size_t bytes, bench_figure *gbps);
/* Microseconds from submitting LINK_TINY_BYTES until the caller knows that they have arrived. */
bench_error link_latency(const link_trial *trial, bench_figure *microseconds);

#endif
