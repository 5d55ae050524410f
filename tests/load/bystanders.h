/* What shares a runtime with a random graph, and has no place in its sequential order: a pipeline, a group
 * that gets cancelled, tasks that submit tasks, and a second thread. */
#ifndef TESTS_LOAD_BYSTANDERS_H
#define TESTS_LOAD_BYSTANDERS_H

#include "graph.h"

typedef struct bystander_counts {
    uint64_t pipeline_items, cancelled_tasks, nested_tasks, tasks_of_other_threads;
} bystander_counts;

/* For an outline. */
void step_bystanders(graph *g);
void finish_bystanders(graph *g);

bystander_counts count_bystanders(void);

#endif
