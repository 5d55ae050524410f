/* A collective, checked and resolved to byte ranges. */
#ifndef HEDDLE_COLLECTIVE_PLAN_H
#define HEDDLE_COLLECTIVE_PLAN_H

#include "steps.h"

#include <heddle/collective.h>

typedef struct collective_plan {
    step_context context;
    hd_collective_kind kind;
    const operation *how; /* NULL if nothing is combined */
    size_t ranks, root;
    int devices[HD_MAX_DEVICES];
    int processes[HD_MAX_DEVICES];                         /* 0, except for NCCL across ranks */
    range inputs[HD_MAX_DEVICES], outputs[HD_MAX_DEVICES]; /* without data where a rank has none */
    size_t bytes;                                          /* of the whole */
    /* Rank r's piece of the whole is from cuts[r] to cuts[r + 1]: its shard, or else an even share. */
    size_t cuts[HD_MAX_DEVICES + 1];
} collective_plan;

static inline size_t plan_piece_bytes(const collective_plan *plan, size_t rank) {
    return plan->cuts[rank + 1] - plan->cuts[rank];
}

static inline bool plan_is_in_place(const collective_plan *plan, size_t rank) {
    return plan->inputs[rank].data && plan->inputs[rank].data == plan->outputs[rank].data;
}

/* ---- collective_plan.c ---- */

/* Fills in the kind, ranks, root and devices. Needs no lock. */
hd_status plan_find_ranks(hd_runtime *rt, const hd_collective_desc *desc, collective_plan *plan);
/* Fills in the rest. */
hd_status plan_find_data(const hd_collective_desc *desc, collective_plan *plan);

/* ---- collective_copies.c ---- */

/* Submits the ring, tree, mesh or star. */
void collective_by_copies(const collective_plan *plan, hd_algorithm algorithm);

/* ---- collective_barrier.c ---- */

void collective_barrier(const collective_plan *plan);
bool step_is_barrier(const task *self);
/* One on the same data, not yet in the graph; or NULL. */
task *barrier_twin(const task *other);

#endif
