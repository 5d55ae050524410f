/* The scheduler's state. */
#ifndef HEDDLE_RUNTIME_H
#define HEDDLE_RUNTIME_H

#include "datum.h"
#include "placement.h"
#include "policy.h"

/* A group's duty to write back a wrapped datum that one of its tasks wrote. */
typedef struct debt {
    group *debtor;
    datum *data;
    LIST_ENTRY(debt) in_group, in_datum;
} debt;

struct group {
    slot slot;
    atomic_bool cancelled;
    char apart[CACHE_LINE]; /* every body reads the flag, and every submission writes what follows */
    size_t unfinished;
    bool is_private; /* a pipeline's, which reports failures item by item */
    failure *first_failure, *first_cause;
    uint64_t first_failure_order;
    LIST_HEAD(group_debts, debt) debts;
    uint64_t number; /* the same on every rank, from its first use */
    held_up tasks_held_up;
    LIST_ENTRY(group) link; /* unless it is private */
};

typedef struct batch_state {
    struct batch *open[OPEN_BATCHES], *free;
    uint16_t open_set;

    batch_pace anywhere;
} batch_state;

enum { GATES_OF_A_KIND = 32 };

/* A gate is an unfinished host task or acquire, which may take any time. Block tasks share a batch only if
 * they are behind the same gates, so that none waits for another's. Beyond 32 of a kind, those share numbers.
 */
typedef struct gate_state {
    uint64_t shut;
    size_t holders[2 * GATES_OF_A_KIND], next[2];
} gate_state;

typedef struct ready_queue {
    uint64_t eligible;
    bool offloads; /* on GPUs */
    heap tasks;
} ready_queue;

struct hd_runtime {
    hd_team *team;
    slots tasks, data, groups, states, arrays, recordings, labels;
    VEC(struct operation *) operations; /* the users' */
    struct operation *builtins;
    void *partitions; /* a tsearch tree, by address */
    group *ungrouped;
    LIST_HEAD(group_list, group) public_groups;
    uint64_t submission_order, finished;
    uint64_t marks; /* the complement of a new one is never a task's id */
    uint64_t late_rounds;
    size_t launches_in_doubt; /* of block tasks on GPUs, unfinished */
    batch_state batches;
    gate_state gates;
    LIST_HEAD(recording_list, recording) open_recordings;
    size_t unfinished;
    size_t bundled; /* what the members of bundles take of the window, besides their carriers */
    TAILQ_HEAD(task_list, task) by_age; /* the unfinished */

    /* Ready tasks that are not tied to a device: those that need no room, and the others by where they may
     * go. */
    heap ready_anytime;
    VEC(ready_queue) ready_for;
    heap ready_for_host; /* host tasks that need new memory, which they should not take far ahead */
    size_t ready, on_host;
    heap short_of_memory;                   /* oldest first; they do not count as ready */
    uint64_t with_tied_tasks;               /* one bit for each device that has ready tasks of its own */
    uint64_t backend_devices[BACKEND_SETS]; /* the devices of each set of backends */
    device_load *loads;
    policy policy;
    estimates estimates;
    struct device_states *device_states;
    struct collectives *collectives;
    struct ipc_state *ipc;
    struct ranks *ranks;   /* NULL in one process */
    point last_nccl_group; /* across ranks */

    task *oldest_failed, *newest_failed; /* kept for their handles */
    size_t failed_kept;
    bool fault_blamed;

    LIST_HEAD(acquire_list, task) acquires;
    struct blocked_thread *blocked;
    LIST_HEAD(pipeline_list, hd_pipeline) pipelines;
};

static inline unsigned backend_of(const hd_runtime *rt, int number) {
    return rt->team->devices[number]->backend->is_cuda ? ON_CUDA_DEVICES : ON_CPU_DEVICES;
}

/* True if there it would run its `.omp` body on a GPU. */
static inline bool task_offloads(const task *self, int number) {
    return self->omp && !self->cuda && number >= 0 && backend_of(self->rt, number) == ON_CUDA_DEVICES;
}

static inline backlog *task_backlog(const task *self, int number) {
    device_load *const load = &self->rt->loads[number];
    return task_offloads(self, number) ? &load->offloads : &load->streams;
}

/* What tasks can have of a device's memory: all but what was allocated by hand. */
static inline size_t runtime_memory(const hd_runtime *rt, int number) {
    return memory_pool_room(team_memory(rt->team, number)) + rt->loads[number].resident_bytes;
}

/* ---- runtime.c ---- */

hd_status runtime_create(const hd_config *config, size_t size, neighbours on_machine, hd_runtime **rt);

/* ---- waiting.c ---- */

/* Takes the lock for a call that may wait, unless `rt` is NULL or the caller is a body. */
hd_status runtime_enter_to_wait(hd_runtime *rt, const char *function);
/* The error of a wait that is behind the caller's own acquire. */
hd_status runtime_deadlock(const task *held);
/* What a thread waits for, as far as a time-out's message goes. */
typedef struct errand {
    const char *function;
    task *task;   /* or else, */
    group *group; /* its tasks, or with NULL all */
    bool is_for_window;
    bool is_local;    /* it concerns no other rank */
    bool is_patient;  /* it has no time-out, as memory would still be in use */
    int64_t spent_ns; /* of the time-out, in earlier waits of the same call */
} errand;

/* HD_ERR_DEADLOCK if only a release by this thread could make `done` true. */
hd_status runtime_wait(hd_runtime *rt, const errand *why, bool (*done)(const void *context),
                       const void *context);
bool runtime_caller_holds_acquire(const hd_runtime *rt);
/* Waits for the task and reports its outcome. */
hd_status runtime_wait_task(const errand *why);
static inline size_t runtime_window_used(const hd_runtime *rt) { return rt->unfinished + rt->bundled; }
/* `function` is NULL for a call that may not block, which gets HD_BUSY if the window is full. */
hd_status runtime_wait_for_window(hd_runtime *rt, const char *function);

/* ---- stuck.c ---- */

/* HD_ERR_TIMEOUT, with what the errand is stuck on. */
hd_status runtime_stuck(const hd_runtime *rt, const errand *why);

/* ---- batch.c ---- */

void batches_destroy(hd_runtime *rt);
/* Adds a block task to a batch. False, with nothing done, if it must be built as an ordinary task. */
bool batch_gather(hd_runtime *rt, const hd_task_desc *desc, hd_task *handle);
void batches_close_all(hd_runtime *rt);
static inline void batches_close(hd_runtime *rt) {
    if (rt->batches.open_set) batches_close_all(rt);
}

/* ---- recording.c ---- */

void recordings_init(hd_runtime *rt);
/* These end the handles of those that are still being recorded, and of all. */
void recordings_end_open(hd_runtime *rt);
void recordings_end(hd_runtime *rt);
struct recording *recording_of_thread(const hd_runtime *rt);
/* The one that the calling thread has open, or NULL. */
static inline struct recording *recording_current(const hd_runtime *rt) {
    return LIST_EMPTY(&rt->open_recordings) ? NULL : recording_of_thread(rt);
}
/* HD_ERR_INVALID if the calling thread is recording. */
hd_status recording_forbid(const hd_runtime *rt, const char *function);
void recording_add(struct recording *self, task *added);
/* A handle for a task that was just added. */
hd_task recording_label(task *added);
/* NULL unless the handle is of a recorded task. */
task *recording_find_task(const hd_runtime *rt, hd_task handle);
/* Whether an array's halos are stale at this point of the recording. NULL without memory. */
bool *recording_halos(struct recording *self, uint64_t array_id, bool writes);

/* ---- stretch_capture.c ---- */

/* In a body that is being captured, fails its task: what it submits would not be submitted at each replay. */
hd_status capture_forbid(const hd_runtime *rt);
/* Around work that must happen once and not at each replay. The body is then captured anew. */
void capture_pause(struct capture *self);
void capture_resume(struct capture *self);

/* ---- group.c ---- */

group *group_new(hd_runtime *rt, bool is_private);
hd_status group_find(hd_runtime *rt, hd_group handle, group **found);
void group_note_failure(group *self, const task *failed);
void group_note_write(hd_runtime *rt, group *self, datum *written);
/* Passes the debts for one datum on to others, which have its values now. */
void groups_pass_debts(hd_runtime *rt, const datum *from, datum *const *to, size_t count);
/* Ends every group's debt for the datum, with a flush in that group or without. */
void groups_settle(hd_runtime *rt, const datum *data, bool flush);
/* Waits for the tasks and write-backs of the errand's group. */
hd_status group_drain(hd_runtime *rt, const errand *why);
/* Reports the team's fault, or else the group's first failure, once. */
hd_status group_report(hd_runtime *rt, group *self);
void group_clean(void *object);

/* ---- acquire.c ---- */

/* Waits until the datum is open on the host or, for a stream, on a device. */
hd_status acquire_open(hd_runtime *rt, hd_use wanted, int number, task **held);
/* By any thread; with `writes`, for writing. */
bool acquire_is_held(const datum *data, bool writes);
/* Claims the caller's acquire of the datum, or else any, for closing. */
hd_status acquire_take(hd_runtime *rt, hd_data handle, bool on_stream, task **held);
void acquire_close(task *held);

/* ---- pipeline.c ---- */

/* Closes and cancels them all. They are destroyed only when no body is left that could use one. */
void pipelines_stop(hd_runtime *rt);
void pipelines_destroy(hd_runtime *rt);

/* ---- reduce.c ---- */

/* Gives the task a private array in place of `target`. */
hd_status reduce_add_use(task *self, datum *target, hd_operation handle);
hd_status reduce_check(const task *self);
/* For a task that is in the graph, adds the steps that combine its arrays; else only lets go of them. */
void reduce_conclude(const task *self, bool submitted);
/* Without the lock, before the body. */
int reduce_fill_identities(const hd_call *call);
void operations_destroy(hd_runtime *rt);

/* ---- array.c ---- */

void arrays_init(hd_runtime *rt);
void arrays_destroy(hd_runtime *rt);

/* ---- ipc.c ---- */

/* For hd_destroy. The first cancels the waits for other processes; the second comes once no op is left. */
void ipc_stop(hd_runtime *rt);
void ipc_destroy(hd_runtime *rt);
/* hd_free of a shared datum. */
hd_status ipc_free(hd_runtime *rt, hd_data handle);

/* ---- state.c ---- */

bool states_init(hd_runtime *rt);
void states_destroy(hd_runtime *rt);

#endif
