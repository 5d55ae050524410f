/* A random program in the making, and what it must give. */
#ifndef TESTS_RANDOM_GRAPH_H
#define TESTS_RANDOM_GRAPH_H

#include "cut.h"
#include "job.h"

#include <inttypes.h>

enum { MIN_EQUALS = 3, MAX_EQUALS = 9, MAX_OTHERS = 14, MAX_DATA = MAX_EQUALS + MAX_OTHERS };
enum { MAX_STEPS = 160 };
enum { SCOPES = 3, ARRAYS = 2, MAX_RECORDINGS = 3 };

typedef struct recording {
    hd_recording handle;
    struct action *actions;
    size_t count, first_job;
} recording;

/* What the graphs have held so far. */
typedef enum feature {
    FEATURE_TASK,
    FEATURE_BLOCK_TASK,
    FEATURE_HOST_TASK,
    FEATURE_FAILURE,
    FEATURE_EXPLICIT_EDGE,
    FEATURE_REDUCTION,
    FEATURE_PART,
    FEATURE_ACQUIRE,
    FEATURE_UNWRAP,
    FEATURE_HINT,
    FEATURE_COLLECTIVE,
    FEATURE_ARRAY_ACTION,
    FEATURE_REPLAY,
    FEATURES
} feature;

typedef struct tally {
    uint64_t features[FEATURES];
    uint64_t evictions, batches, graph_launches;
    uint64_t omp_runs, omp_runs_on_gpus, messages;
    bool has_offloading_gpus;
} tally;

typedef struct graph graph;

/* How large a graph is, and what goes on beside it. */
typedef struct outline {
    size_t steps;
    size_t max_bytes;      /* of a datum */
    size_t budget;         /* 0, or what a few data must fill on each device, besides the arena */
    size_t run_jobs;       /* in all its bursts and recordings */
    size_t run_odds;       /* against a step beginning one of those */
    unsigned run_halvings; /* of their usual lengths */
    uint32_t longest_delay_us;
    bool has_few_data;
    void (*between_steps)(graph *g); /* these two may be NULL */
    void (*after_steps)(graph *g);
} outline;

struct graph {
    const fixture *t;
    outline outline;
    tally *total;
    uint64_t seed, random;
    supply supply;
    size_t budget; /* for the working set of a task */
    hd_operation composition;
    bool has_failures;
    size_t slow_odds;
    uint64_t wishes;   /* the random sequence for what steers placement */
    bool leaves_open;  /* many tasks that would name a device leave it to the policy */
    bool gpus_offload; /* true if there are none */

    datum *data[MAX_DATA], *unwrapped[MAX_STEPS];
    size_t data_count, unwrapped_count;
    size_t equal_count, equal_bytes; /* the first data are flat and of one size, for collectives */

    struct {
        hd_task handle;
        hd_status outcome; /* of its latest run */
        size_t scope;
        bool has_handle, is_recorded;
        bool is_acquire;      /* and so done by every rank */
        bool may_run_in_vain; /* and so leave more in its trace than the model does */
    } * jobs;
    size_t job_count, run_jobs_left;
    trace *log, *model_log;
    bool has_failed_block;

    recording recordings[MAX_RECORDINGS], *open_recording;

    struct {
        hd_array handles[ARRAYS]; /* each of the size of the equal data */
        uint32_t *models[ARRAYS];
        size_t rows, columns, halo;
    } arrays;

    hd_group groups[SCOPES];
    hd_status unreported[SCOPES];
    bool may_report_skip[SCOPES];

    struct {
        datum *data;
        job work;
        hd_view view;
    } held;
};

#define REQUIRE(g, condition, format, ...)                                                                   \
    do {                                                                                                     \
        if (!(condition)) FAIL("--seed %" PRIu64 ": " format, (g)->seed, __VA_ARGS__);                       \
    } while (0)

static inline void expect_status(const graph *g, hd_status expected, hd_status actual, const char *call) {
    REQUIRE(g, actual == expected, "after job %zu, %s gave \"%s\", not \"%s\" (last error: %s)", g->job_count,
            call, hd_status_name(actual), hd_status_name(expected), hd_last_error());
}

#define EXPECT(g, status, call) expect_status(g, status, call, #call)

static inline void count_feature(const graph *g, feature held, size_t times) {
    g->total->features[held] += times;
}

/* Runs one graph in the fixture's runtime, which was made from `config`, checks it and cleans up. */
void run_graph(const fixture *t, hd_config config, outline size, uint64_t seed, tally *total);
/* Ends the acquire that is open, if any. Without that, a wait might never end. */
void release_held(graph *g);

datum *any_whole(graph *g);
/* A whole, or a part of one. */
datum *any_datum(graph *g);
uint32_t any_mode(graph *g);
int any_device(graph *g);
size_t any_scope(graph *g);
/* Takes the next entry of the log. */
job next_job(graph *g);
/* A combining or a collective met invalid values. The next wait may say so, but need not. */
void note_skipped_step(graph *g, size_t scope);

/* Rounds the size of the equal data to fit. */
void create_arrays(graph *g);

bool is_awaitable(const graph *g, size_t index);
/* Compares what an acquire's job left on this rank with the model. */
void check_acquire(const graph *g, size_t index);
/* The same for tasks that must have finished, on whichever rank, and for their outcomes. */
void check_task(const graph *g, size_t index);
void check_tasks_of(const graph *g, size_t scope);

void submit_any(graph *g);
void submit_burst(graph *g);
void record_any(graph *g);
void replay_any(graph *g);
void destroy_recordings(graph *g);

#endif
