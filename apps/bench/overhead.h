/* The work and the impls of `bench overhead`. */
#ifndef HEDDLE_BENCH_OVERHEAD_H
#define HEDDLE_BENCH_OVERHEAD_H

#include "graphs.h"
#include "impl.h"

enum { OVERHEAD_MAX_TASKS = 1000000000 };

typedef struct overhead_work {
    const task_graph *graph;
    size_t tasks;
    size_t tasks_asked; /* 0 for the graph's default */
} overhead_work;

static inline double overhead_per_task(const void *work, double seconds) {
    return seconds * 1e6 / (double)((const overhead_work *)work)->tasks;
}

extern const bench_ops overhead_heddle, overhead_cuda;

/* Loads "cudastf", "cudastf-graph" or "cholesky" from the module, which stays loaded. */
bench_error cudastf_load(const char *impl, const bench_ops **ops);

/* The module's one export, by this name. It gives NULL for an impl that it lacks. */
#define CUDASTF_ENTRY "heddle_cudastf_ops"
typedef const bench_ops *cudastf_entry(const char *impl);

#endif
