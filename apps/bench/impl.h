/* An impl: one way to do a benchmark's work. The CUDASTF module, in C++, includes this too. */
#ifndef HEDDLE_BENCH_IMPL_H
#define HEDDLE_BENCH_IMPL_H

#include <heddle/heddle.h>
#include <time.h>

/* What the impls of one case share. */
typedef struct bench_job {
    hd_runtime *rt;
    const char *devices; /* its spec */
    int gpu;             /* the CUDA number of the first GPU among the devices, or -1 */
    const void *work;    /* of the benchmark's own type */
} bench_job;

/* NULL, or why something failed. Use the text before the next call. */
typedef const char *bench_error;

/* Only `run` is timed, and it reads the clock itself. */
typedef struct bench_ops {
    size_t state_bytes;                                     /* `state` starts as that many zeros */
    bench_error (*open)(const bench_job *job, void *state); /* may be NULL */
    bench_error (*run)(const bench_job *job, void *state, double *seconds);
    void (*close)(const bench_job *job, void *state); /* may be NULL; also follows a failed `open` */
} bench_ops;

static inline double bench_seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double bench_now(void) { return bench_seconds(CLOCK_MONOTONIC); }

static inline bench_error bench_heddle_error(hd_status status) { return status ? hd_last_error() : NULL; }

/* Names what only a build with CUDA has. No other build has a GPU to run it on. */
#if HEDDLE_HAVE_CUDA
#define BENCH_WITH_CUDA(address) address
#else
#define BENCH_WITH_CUDA(address) NULL
#endif

#endif
