/* Compares what the jobs of a random graph have left in the log with the model. Each rank has its own log, so
 * the ranks add theirs up: a task that ran on two of them, or on none, shows. */
#include "graph.h"

#include <stdlib.h>

typedef union summed_trace {
    trace left;
    uint64_t words[sizeof(trace) / sizeof(uint64_t)];
} summed_trace;

static void check_trace(const graph *g, size_t index, const trace *actual) {
    const trace *expected = &g->model_log[index];
    const bool is_exact = !g->jobs[index].may_run_in_vain;
    /* Owners change, and so replays of one task may run on several ranks. */
    const bool is_recorded = g->jobs[index].is_recorded;
    bool agrees = !is_exact || (is_recorded ? actual->digest != 0 : actual->digest) == expected->digest;
    for (size_t i = 0; i < TRACE_MARKS; i++)
        if (is_exact || expected->marks[i]) agrees &= (actual->marks[i] != 0) == expected->marks[i];
    REQUIRE(g, agrees, "%sjob %zu %s", is_recorded ? "recorded " : "", index,
            !actual->digest     ? "did not run"
            : !expected->digest ? "ran, but should not have"
                                : "ran twice, or read other bytes than in a sequential run");
}

void check_acquire(const graph *g, size_t index) { check_trace(g, index, &g->log[index]); }

bool is_awaitable(const graph *g, size_t index) {
    return g->jobs[index].has_handle && !g->jobs[index].is_recorded;
}

static void check_finished(const graph *g, size_t index, const trace *actual) {
    const hd_status expected = g->jobs[index].outcome;
    const bool can_test = is_awaitable(g, index) && !is_across_ranks();
    const hd_status outcome = can_test ? hd_task_query(g->t->rt, g->jobs[index].handle) : expected;
    REQUIRE(g, outcome == expected, "job %zu gave \"%s\", not \"%s\"", index, hd_status_name(outcome),
            hd_status_name(expected));
    check_trace(g, index, actual);
}

void check_task(const graph *g, size_t index) {
    summed_trace all = {g->log[index]};
    add_up_over_ranks(all.words, COUNT(all.words));
    check_finished(g, index, &all.left);
}

static bool is_task_of(const graph *g, size_t index, size_t scope) {
    return !g->jobs[index].is_acquire && (scope == UNGROUPED || g->jobs[index].scope == scope);
}

void check_tasks_of(const graph *g, size_t scope) {
    summed_trace *all = calloc(g->job_count + 1, sizeof *all);
    if (!all) FAIL("no memory for the log");
    for (size_t i = 0; i < g->job_count; i++)
        if (is_task_of(g, i, scope)) all[i].left = g->log[i];
    add_up_over_ranks((uint64_t *)all, g->job_count * COUNT(all->words));
    for (size_t i = 0; i < g->job_count; i++)
        if (is_task_of(g, i, scope)) check_finished(g, i, &all[i].left);
    free(all);
}
