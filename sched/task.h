/* The nodes of the graph. Unless a comment says otherwise, everything in sched/ needs the team's lock. */
#ifndef HEDDLE_TASK_H
#define HEDDLE_TASK_H

#include "estimate.h"
#include "observe/observer.h"

#include <heddle/heddle.h>

typedef struct task task;
typedef struct datum datum;
typedef struct group group;

enum { ANY_DEVICE = -3 };
enum { ON_CPU_DEVICES = 1, ON_CUDA_DEVICES = 2, BACKEND_SETS = 4 };

typedef enum task_kind { TASK_BODY, TASK_ACQUIRE, TASK_FLUSH, TASK_UNWRAP, TASK_EVENT, TASK_STEP } task_kind;

typedef enum task_state {
    TASK_UNBOUND,
    TASK_OPENING, /* an acquire whose ops are emitted */
    TASK_HELD,    /* an acquire that its caller has */
    TASK_CLOSING, /* an acquire that is being released */
    TASK_BOUND,
    TASK_FINISHED,
    TASK_RECORDED /* it never runs itself */
} task_state;

/* Where a use wants its replica: a device, HD_HOST, or one of these. */
enum {
    AT_SITE = -4, /* where the task runs */
    AT_HOME = -5, /* in the wrapped memory, or else on the host */
    AT_BEST = -6  /* wherever the values are that the site can fetch soonest */
};

typedef struct use {
    datum *data;
    buffer *replica;
    size_t offset, bytes; /* what the body sees; of a whole datum, 0 and the capacity */
    block *reserved;      /* for a replica that is missing, while the task is being bound */
    union {
        uint64_t next_order; /* until it is bound: of the next task that uses the datum */
        uint64_t version;    /* from then on: of the datum, before the task */
        size_t length;       /* in a stand-in */
    };
    uint32_t first; /* the task's first use of this datum, which stands for them all */
    int32_t where;
    uint8_t mode;        /* of all the uses that it stands for: 0 in a repeat */
    uint8_t own_mode;    /* of this one */
    bool is_range;       /* it has an offset and bytes of its own, and no length */
    bool is_partial;     /* it touches only that range */
    bool reads_halo;     /* and the halo's rows around it */
    bool lacks_length;   /* it is a part, or has partitions */
    bool stays_valid;    /* even if the task fails */
    bool in_place : 1;   /* a peer's replica will do */
    bool overwrites : 1; /* its range, though it keeps the rest */
} use;

/* What its op reads when it runs comes first, on few cache lines. */
struct task {
    slot slot;
    VEC(use) uses;
    VEC(task *) after; /* explicit predecessors, whose outcome it needs */

    /* From here up to `successors` it is zeroed for reuse. */
    hd_runtime *rt;
    task_kind kind;
    bool inherits_length; /* use 1 starts with the length of use 0 */
    bool reduces;
    bool is_stand_in;       /* for a member of a bundle, while its body runs */
    bool has_fixed_lengths; /* its body cannot set them */
    bool skipped;           /* `outcome` is that of the task to blame */
    failure *outcome;       /* these two are set when its op runs, without the lock */
    const char *name;
    const void *args;
    hd_body cpu, cuda, omp;
    group *group;
    block *scratch;
    block *pinned;         /* what the kernel of a block task reads */
    struct bundle *bundle; /* that it carries */
    struct pipeline_item *item;
    void (*on_free)(void *context); /* of an unwrap */

    size_t scratch_bytes;
    struct message *message; /* to or from another rank, that it is the step of */
    void *context;
    void (*on_finish)(task *self);
    failure *fault; /* the team's, if its device failed under it */

    failure *late; /* the outcome, where a failure on a GPU decided it after the op was issued */
    task_state state;
    int device;        /* ANY_DEVICE until placed */
    int site;          /* of a step, which takes no room there; the graph sees it on the host */
    uint64_t eligible; /* the devices where it may still go */
    double hint;       /* of its cost; 0 for none */
    bool is_free;      /* it had a choice of devices and no unfinished predecessor */
    bool is_guess;     /* it was placed at binding, with no hint */
    bool is_misplaced; /* the user's policy gave `site`, which was no candidate */
    bool has_handle;
    bool takes_host_room;
    bool is_internal;         /* a body of the library's own, which the counters leave out */
    bool is_switch;           /* between the views of a partitioned datum */
    bool is_hint;             /* a flush that is a prefetch */
    bool blamed;              /* for the fault */
    bool counts_as_host_task; /* a step whose successors bind only once it has finished */
    bool write_back;          /* an unwrap */
    bool is_final;            /* a flush after which no device needs the datum */
    bool abandoned;           /* an acquire that nobody waits for any more */
    bool late_skipped;
    bool is_in_doubt; /* it is, or is bound behind, a launch that may yet fail on a GPU */
    bool is_block, is_eager;
    bool uses_stream_state;
    uint8_t own_gate; /* its number plus 1, if it is one */
    uint64_t gates;   /* those that it may be behind */
    size_t references, unmet;
    heap_node rank;   /* its priority and place in submission order */
    estimate *timing; /* where it was last found */
    int64_t cost_ns;
    int64_t done_by_ns; /* when its backlog's finished work reaches this, it is done */
    struct lane *lane;
    point point;
    uint64_t holder; /* of an acquire */
    LIST_ENTRY(task) acquire_link;
    task *next_failed;
    void (*place)(task *self); /* of a step: settles its site and uses, once it is ready */
    point (*emit)(task *self);
    hd_shard shard;
    TAILQ_ENTRY(task) age_link;
    heap_node in_line_for_memory;
    size_t args_bytes;
    hd_block_body block;
    task *carrier;               /* of a proxy, until that finishes */
    struct recording *recording; /* that it belongs to */
    struct capture *capture;     /* that its body runs in */
    source source;               /* these two are for the observers */
    uint64_t traced_as;

    VEC(task *) successors;     /* that it still holds up */
    VEC(char) copies;           /* of the arguments and the name */
    SLIST_ENTRY(task) in_datum; /* of an acquire that is held */
    uint64_t forgotten_id;      /* the outcomes of this slot's tasks up to here are no longer known */
};

_Static_assert(offsetof(task, scratch_bytes) <= (size_t)OWNER_LINES * CACHE_LINE,
               "what its op reads is prefetched");

/* Names a task for as long as it is unfinished, without keeping it alive. */
typedef struct task_ref {
    task *task;
    uint64_t id;
} task_ref;

static inline task *task_if_unfinished(task_ref ref) {
    return ref.task && ref.task->slot.id == ref.id && ref.task->state != TASK_FINISHED ? ref.task : NULL;
}

/* ---- task.c ---- */

/* A task on the host, in no group and not yet in the graph. NULL without memory. `name` is not copied. */
task *task_new(hd_runtime *rt, task_kind kind, const char *name);
/* NULL without memory; valid until the next is added. */
use *task_add_use(task *self, datum *data, uint32_t mode);
bool task_copy_args(task *self, const char *name, const void *args, size_t args_bytes);
static inline int task_site(const task *self) { return self->kind == TASK_STEP ? self->site : self->device; }
static inline task *task_in_graph(task *self) { return self->carrier ? self->carrier : self; }
/* Lets go of a task that never entered the graph. */
void task_discard(task *self);
void task_drop(task *self);
void task_finish(task *self);
/* Counts its outcome, and tells its group of a failure. */
void task_account(const task *self);
void task_end_proxy(task *self);
failure *task_cancellation(const char *name);
void task_retire_op(op *work);
/* A body that was called before its input was known to have failed has failed in vain, and counts as skipped.
 */
static inline bool yields_to_late_skip(const failure *outcome, bool skipped) {
    return !skipped && outcome->status != HD_ERR_CANCELLED;
}
static inline bool task_is_decided_late(const task *self) {
    return !self->outcome ||
           (self->late && self->late_skipped && yields_to_late_skip(self->outcome, self->skipped));
}
static inline failure *task_cause(const task *self) {
    return self->fault ? self->fault : task_is_decided_late(self) ? self->late : self->outcome;
}
static inline bool task_was_skipped(const task *self) {
    return self->fault ? !self->blamed : task_is_decided_late(self) ? self->late_skipped : self->skipped;
}
/* NULL, or why the task did not succeed; the caller drops it. */
failure *task_failure(const task *self);
hd_status task_report(const task *self);
/* `*found` is NULL for a task that succeeded and is gone. */
hd_status task_find(hd_runtime *rt, hd_task handle, task **found);
void task_clean(void *object);

/* ---- eligibility.c ---- */

/* Checks where such a task can run. `*number` is its device, ANY_DEVICE or HD_HOST. Needs no lock. */
hd_status place_resolve(const hd_runtime *rt, const hd_task_desc *desc, int *number, uint64_t *eligible);

/* ---- submit.c ---- */

/* A gap would shift the numbers of the uses behind it, so it counts as a use, and is refused as one. */
static inline size_t task_desc_inline_uses(const hd_task_desc *desc) {
    size_t count = HD_INLINE_USES;
    while (count && !desc->uses[count - 1].mode && !desc->uses[count - 1].data.id) count--;
    return count;
}

/* For a cost that is finite and not negative. */
double hint_of_cost(double cost);
/* With the lock. Refuses new work from a body that runs on only one rank, or only to be captured. */
hd_status submit_forbid(const hd_runtime *rt);
/* Reads and checks a descriptor, takes the lock and waits for the window. After an error the lock is not
 * held. */
hd_status submit_enter(hd_runtime *rt, const hd_task_desc *given, size_t size, bool may_block,
                       hd_task_desc *desc);
/* Makes a task, not yet in the graph. `add_sharded`, if given, takes the uses of arrays. */
hd_status submit_build(hd_runtime *rt, const hd_task_desc *desc,
                       hd_status (*add_sharded)(task *, hd_use, void *), void *context, task **made);
void submit_commit(task *built);
void submit_abandon(task *built);

/* ---- graph.c ---- */

/* Adds the edges that its uses and `after` call for. The task is bound in team_unlock at the earliest. */
void graph_insert(task *self);
/* Only that: open batches, views and other ranks are the caller's concern. */
void graph_insert_here(task *self);
/* For a user's request: graph_insert, unless the thread is recording. */
void graph_submit(task *self);
/* The gates that a task would be behind for one use. */
uint64_t graph_gates(const datum *data, uint32_t mode);
/* Frees the successors that the task, now bound or finished, no longer holds up. */
void graph_release(task *self);

/* ---- bind.c ---- */

void bind_enqueue(task *ready);
/* Binds ready tasks while there is room. The team calls it on every unlock. */
void bind_ready_tasks(void *runtime);
/* True if the oldest task that is short of memory has reason to try again. */
bool bind_can_retry(const hd_runtime *rt);

/* ---- emit.c ---- */

/* Brings the replicas of a task that has its place up to date and emits its ops, or ends it. */
void task_emit(task *self);
/* Makes an op read and write what the task does. */
void bind_accesses(const task *self, op *work);
void bind_access(const task *self, size_t use_index, op *work);
/* A mark, not yet emitted, whose retirement finishes the task. NULL if the team has faulted. */
op *bind_last_op(task *self, int number);
/* The same, but it runs task_run: a step's passes validity from what it reads to what it writes. */
op *bind_last_run(task *self, int number);

/* ---- late_failure.c ---- */

/* For a task that is being bound. */
void late_note_versions(task *self);
/* After that, for one that may fail once it is enqueued. */
void late_put_in_doubt(task *self);
/* A mark, not yet emitted, behind what must finish before a ready task may be bound; NULL if nothing must. */
op *late_mark_of_certainty(const task *self);
/* Passes on the late outcomes of a task or its members, before it finishes. */
void late_spread(task *failed);

/* ---- batch_run.c ---- */

/* The `cuda` body of a block task that is in no batch, and what its op needs. */
int block_launch_alone(const hd_call *call);
void block_bind_alone(task *self, op *work);

/* ---- observed.c: only for a team that has an observer ---- */

void task_describe_submission(const task *self);
/* When its caller gets it, and when that has let go. */
void acquire_describe_held(const task *self);
void acquire_describe_end(const task *self);
/* Tells the observers what the task's op is. */
void task_describe(const task *self, op *work);
void task_describe_outcome(const task *self, const op *work);
void replica_describe(const datum *data, buffer *replica);

/* ---- sandbox.c ---- */

/* Without the lock. For the checker: runs a body on the CPU, and fails it if it writes where it may not. */
int sandbox_run(const hd_call *call, hd_body body);

/* ---- body.c; these run without the lock ---- */

/* Runs the task's body, if it has one and its inputs are valid, and stamps what it writes. */
void task_run(op *work, void *cuda_stream);
/* Calls `on_free`, and clears it. */
void task_tell_owner(op *work, void *cuda_stream);
/* Only runs the body, and gives NULL or its failure. */
failure *task_call_body(task *self, op *work, void *cuda_stream);
/* Why the task's scratch or pinned memory is missing, if it is. */
const failure *task_missing_extras(const task *self);
hd_view use_view(const use *open);

#endif
