/* The task graphs that every impl of `bench overhead` runs. */
#ifndef HEDDLE_BENCH_GRAPHS_H
#define HEDDLE_BENCH_GRAPHS_H

#include <stddef.h>
#include <stdint.h>

enum { GRAPH_MAX_BUFFERS = 64, GRAPH_MAX_USES = 4, GRAPH_BUFFER_BYTES = 256 };

typedef struct graph_use {
    uint32_t buffer;
    uint32_t mode; /* HD_READ, HD_WRITE or HD_RW */
} graph_use;

typedef struct task_graph {
    size_t buffers;
    /* Fills in what task number `task` uses, each buffer at most once, and returns how many that is. */
    size_t (*uses)(size_t task, graph_use uses[GRAPH_MAX_USES]);
    uint64_t kernel_nanoseconds; /* 0 for the empty kernel */
    size_t default_tasks;
} task_graph;

extern const task_graph graph_chain, graph_independent, graph_stencil, graph_fft, graph_concurrent;

#endif
