/* The one ordering mechanism.
 *
 * Whatever is asynchronous is an op. It reads and writes byte ranges of buffers, and completes at a point: a
 * timeline and a sequence number. A stream is a timeline; an op that runs outside streams has one to itself.
 * The tracker derives an op's waits from the points that touched those ranges before.
 *
 * All of this needs the team's lock, except where a comment names another owner. */
#ifndef HEDDLE_OP_H
#define HEDDLE_OP_H

#include "error.h"
#include "heap.h"
#include "os.h"
#include "vec.h"

#include <heddle/streams.h>

typedef struct op op;
typedef struct timeline timeline;
typedef struct vector_clock vector_clock;

/* Zeroed, it is a point that has passed. */
typedef struct point {
    timeline *line;
    uint64_t sequence;
    op *source; /* valid only while the point is pending */
} point;

/* Timelines are recycled and keep counting, so a point stays meaningful as long as the team lives. */
struct timeline {
    struct stream *stream; /* NULL for a timeline of single ops */
    struct device *device; /* of the stream */

    _Alignas(CACHE_LINE) point tail;
    uint64_t retired;
    vector_clock *clock; /* what the tail is known to follow */
    uint64_t mark_epoch, mark;
    timeline *next_idle;
    struct lane *lane; /* the scheduler's, if it binds tasks to the stream */

    /* Written by the thread that runs the ops, and read without the lock. */
    _Alignas(CACHE_LINE) _Atomic uint64_t recorded; /* other streams may wait on points up to here */
    _Atomic uint64_t finished;
    _Atomic uint64_t watching_workers; /* one bit for each to ring when either moves */
};

typedef struct touch {
    size_t begin, end;
    point when;
} touch;
typedef VEC(touch) touches;

/* The facts about a version that travel with its bytes. An op reads and writes them when it runs (on CUDA:
 * when it is issued), and the waits that order the bytes order these too. */
typedef struct stamp {
    _Atomic(failure *) invalid; /* why the bytes mean nothing; writers of ranges may set it side by side */
    _Atomic uint64_t seniority; /* the complement of the bind order of the earliest op that did */
    size_t length;              /* SIZE_MAX for all there is */
    atomic_bool lacked_memory;  /* that is why it is invalid; for those that do not hold up its writers */
} stamp;

typedef struct buffer {
    /* These three belong to the ops. */
    char *ptr;
    failure *unallocated; /* why `ptr` is NULL */
    stamp stamp;

    char apart[CACHE_LINE]; /* from what the binder writes meanwhile */
    size_t bytes;
    int device; /* or HD_HOST */
    bool pageable;
    hd_memory_kind kind;
    uint32_t allocation; /* tells a pool's blocks apart when they get the same address */
    touches reads, writes;
    struct watched *watched; /* by the observers */
} buffer;

typedef struct access_range {
    buffer *target;
    size_t begin, end;
    bool writes;
    bool also_reads; /* what it writes; only the observers care */
} access_range;

typedef enum op_kind { OP_MARK, OP_RUN, OP_COPY, OP_FILL, OP_PREFETCH } op_kind;

/* Who runs an op. All but streams get it only when its waits have retired. */
typedef enum runner {
    RUN_IN_STREAM,
    RUN_ON_DEVICE_THREAD,
    RUN_IN_TASK_POOL,
    RUN_IN_COPY_POOL,
    RUN_IN_OFFLOAD_POOL,
    RUN_UNDER_LOCK, /* for a few instructions of bookkeeping */
    RUN_OUTSIDE     /* `run`, under the lock, only hands it to whoever will call op_end_outside */
} runner;

typedef enum route { ROUTE_UNCOUNTED, ROUTE_TO_DEVICE, ROUTE_TO_HOST, ROUTE_PEER, ROUTE_STAGED } route;

/* One end of a copy. The bytes that a copy moves are numbered without gaps, from 0. */
typedef struct copy_side {
    buffer *of;
    size_t offset; /* of byte 0 */
    size_t pitch;  /* from row to row; 0 if there are no gaps */
} copy_side;

/* Moves bytes [position, position + bytes) of a copy. */
typedef struct copy_args {
    copy_side to, from;
    size_t position, bytes, row_bytes;
    size_t length_pitch; /* the pitch that the stamp's length counts in */
    route counts_as;
    int from_device; /* for counting, when the buffers may be gone */
    bool partial;    /* of ranges, whatever the length: it passes on only that the source is invalid */
    bool sets_stamp; /* of the destination, to the source's */
    bool through_pageable;
    size_t moved;
} copy_args;

typedef struct fill_args {
    buffer *to;
    size_t bytes, pattern_bytes, length;
    unsigned char pattern[8];
} fill_args;

typedef struct prefetch_args {
    buffer *of; /* managed memory */
    size_t bytes;
    int to;
} prefetch_args;

/* What the runner reads comes first, on few cache lines. */
struct op {
    op *next, *last_in_batch;
    point point;
    VEC(point) waits;

    /* From here up to `accesses` it is zeroed for reuse. */
    hd_team *team;
    op_kind kind;
    int device;
    bool brief;     /* expected to take no longer than its launch */
    bool measure;   /* fill in the two times, if that is convenient */
    bool leads_run; /* it heads a batch whose ops are all for one stream */
    bool announce;  /* poke the team once it is recorded */
    runner runs;
    void (*run)(op *self, void *cuda_stream); /* OP_RUN; without the lock, unless RUN_UNDER_LOCK */
    void *owner;
    const void *also_reads; /* a hint: what `run` will read besides the owner */
    struct timer *timer;    /* stamped behind the op */
    uint32_t waits_passed;
    bool is_traced; /* its runner puts its times in the note */

    const char *name;
    struct note *note; /* if the team has an observer */
    void (*retire)(op *self);
    failure *fault; /* the device failed before it confirmed the op; the team holds the reference */
    int64_t issue_ns, run_ns;
    uint64_t bind_order;
    vector_clock *clock;
    size_t waits_elided;
    op *watchers;
    heap_node in_pool;
    union {
        copy_args copy;
        fill_args fill;
        prefetch_args prefetch;
    };
    VEC(access_range) accesses;
};

enum { OP_LINES = 2, OWNER_LINES = 3, OTHER_LINES = 4 };
_Static_assert(offsetof(op, name) <= (size_t)OP_LINES * CACHE_LINE, "what the runner reads is prefetched");

static inline bool point_pending(point when) { return when.line && when.line->retired < when.sequence; }

/* An op and its owner were last written on another core; fetching them early hides that behind other work. */
static inline void op_prefetch(const op *self, bool to_write) {
    for (size_t i = 0; self->owner && i < OWNER_LINES; i++) prefetch(self->owner, i, to_write);
    for (size_t i = 0; self->also_reads && i < OTHER_LINES; i++) prefetch(self->also_reads, i, to_write);
    for (size_t i = 0; self->next && i < OP_LINES; i++) prefetch(self->next, i, to_write);
}

typedef struct op_queue {
    op *head, *last;
} op_queue;

static inline void queue_append(op_queue *queue, op_queue more) {
    more.last->next = NULL;
    if (queue->head)
        queue->last->next = more.head;
    else
        queue->head = more.head;
    queue->last = more.last;
}

/* Ops pass between threads without a lock, on a stack of batches. */
typedef _Atomic(op *) op_channel;

/* True if the channel was empty. */
static inline bool channel_send(op_channel *channel, op_queue batch) {
    op *top = atomic_load_explicit(channel, memory_order_relaxed);
    batch.head->last_in_batch = batch.last;
    do batch.last->next = top;
    while (!atomic_compare_exchange_weak(channel, &top, batch.head));
    return !top;
}

/* All that was sent, oldest first. */
static inline op *channel_drain(op_channel *channel) {
    op *drained = NULL;
    for (op *batch = atomic_exchange(channel, NULL), *older; batch; batch = older) {
        older = batch->last_in_batch->next;
        batch->last_in_batch->next = drained;
        drained = batch;
    }
    return drained;
}

/* Makes sure that op_new succeeds once, and so whenever no op is in flight. */
bool ops_stock(hd_team *team);
/* NULL without memory, and then the team has faulted. The functions below accept that NULL. */
op *op_new(hd_team *team, op_kind kind, int device);
void op_after(op *self, point when);
/* Follows the writes so far, without holding up later ones. */
void op_after_writes(op *self, const buffer *target);
/* In the tracker's numbering the stamp is position 0, and byte i is position i + 1. */
void op_access(op *self, buffer *target, size_t begin, size_t end, bool writes);
static inline void op_read(op *self, buffer *target) { op_access(self, target, 0, SIZE_MAX, false); }
static inline void op_write(op *self, buffer *target) { op_access(self, target, 0, SIZE_MAX, true); }
/* Touches bytes [begin, end), and looks at the stamp. A write of no bytes can still spoil that. */
static inline void op_access_bytes(op *self, buffer *target, size_t begin, size_t end, bool writes) {
    op_access(self, target, 0, 1, writes && begin == end);
    if (begin < end) op_access(self, target, begin + 1, end + 1, writes);
}
/* Each gives the op its point and hands it over. It retires later, in team_unlock, never during the call. */
point op_emit(op *self, timeline *stream);
point op_emit_alone(op *self, runner runs);
void op_retire(op *self);
void ops_destroy(hd_team *team);

/* For runners, without the lock. The second also reports the op as finished. */
void op_run_on_cpu(op *self);
void op_run_alone(op *self);
/* From any thread, with or without the lock. Without it, call team_make_progress afterwards. */
void op_end_outside(op *self);

/* Makes the next user of the buffer wait for `when`. */
void buffer_written_at(hd_team *team, buffer *target, point when);
/* Makes the next users of any range wait for all the writes so far, as each of those may spoil the stamp. */
void buffer_seal(buffer *target);
bool buffer_idle(const buffer *target);
bool buffer_has_pending_write(const buffer *target);
void buffer_clean(buffer *target);
/* For ops as they run. */
void stamp_set(stamp *target, failure *invalid, size_t length);
/* For the writer of a range, which can only make the version invalid. Accepts NULL. */
void stamp_spoil(stamp *target, failure *invalid, const op *writer);
/* Why the version is invalid, if it is. A later op may have spoilt another range already, and does not count.
 */
static inline failure *stamp_seen_by(const stamp *target, const op *reader) {
    failure *const invalid = target->invalid;
    return invalid && target->seniority > ~reader->bind_order ? invalid : NULL;
}

#endif
