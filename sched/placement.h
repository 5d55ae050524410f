/* Whether a device has room for a task, and which stream it gets there. */
#ifndef HEDDLE_PLACEMENT_H
#define HEDDLE_PLACEMENT_H

#include "datum.h"

enum { MOST_LANES = 16, DEVICE_WINDOW_NS = 2 * MILLISECOND, FREE_TASKS_AHEAD = 4 };

/* A stream for tasks. */
typedef struct lane {
    timeline *line;
    int64_t pending_ns;
    uint64_t last_slow; /* the sequence number of the latest op that may hold up those behind it */
} lane;

typedef struct lane_set {
    lane lanes[MOST_LANES];
    lane *brief; /* where brief tasks gather */
} lane_set;

typedef struct batch_pace {
    size_t unfinished, limit; /* of the latest batch's tasks */
} batch_pace;

/* The work that waits for, or is bound to, a device's streams or its offload thread. */
typedef struct backlog {
    heap ready;                    /* tasks tied to it that wait for room */
    int64_t tied_ns;               /* their estimated work */
    int64_t bound_ns, finished_ns; /* all work ever bound to it, and the part that has finished */
    size_t tasks_ahead;
    size_t unfinished[2]; /* by urgency */
    size_t guesses;       /* unfinished, and placed by learnt times alone */
    size_t long_tasks;    /* unfinished, and not brief */
    int64_t heard_at;     /* when it last finished one of those, or got one while it had none */
} backlog;

typedef struct device_load {
    backlog streams, offloads;                /* apart, so that queued regions leave room for kernels */
    TAILQ_HEAD(replica_list, block) resident; /* least recently used first */
    size_t resident_bytes;
    lane_set by_urgency[2];
    lane offload_lane; /* has no stream */
    batch_pace batches;
    int first_alike;         /* of the devices that share its estimates */
    uint64_t unequal_slices; /* the larger and smaller ones of its GPU */
    double capability;
    size_t unproven_ahead; /* guesses that it takes before any have turned out short */
    size_t lent_bytes;     /* of the resident, what sends to other ranks read in place */
} device_load;

static inline bool task_is_urgent(const task *self) { return self->rank.priority > 0; }

bool task_has_room(task *self, int number);
/* At its site, or if it has none yet on the best device that could run it. */
fit placement_fit(const task *self);
/* Emits a task's op, whose waits are known, on the stream where it loses least. */
point placement_emit(task *self, op *work);
void placement_finish(task *self, const op *work);

#endif
