/* A stretch of a recording that becomes one graph. A datum that it writes has one replica there, on the
 * device of its last writer; other devices work on mirrors, with copies that are members of the stretch. */
#ifndef HEDDLE_STRETCH_H
#define HEDDLE_STRETCH_H

#include "graphs.h"
#include "recording.h"

/* One of the carrier's uses. */
typedef struct berth {
    datum *data;
    int device;
    uint8_t mode;
    uint32_t original; /* the berth that has the length: its own number, unless it is a mirror */
} berth;

/* The arguments that a body was captured with. What it enqueued may point into them. */
typedef struct captured_args {
    struct captured_args *next;
    _Alignas(max_align_t) char at[];
} captured_args;

/* One for each member. */
typedef struct node {
    const entry *source; /* NULL for a copy to or from a mirror */
    uint8_t lane;

    /* These belong to the ops. */
    bool is_current; /* its piece fits the present arguments and addresses */
    bool is_changed; /* since the executable was made or updated */
    bool uses_stream_state;
    piece_kind joined_as;
    graph_piece piece;
    captured_args *args;
    failure *refusal; /* of its latest capture */
    void *joined;
    size_t part;
} node;

/* A captured copy is tied to the allocation, and not only to its address. */
typedef struct berth_state {
    const char *ptr;
    uint32_t allocation;
    size_t length;
} berth_state;

/* What one device's thread last captured against. */
typedef struct stretch_side {
    _Alignas(CACHE_LINE) berth_state *berths;
    argument_set *args;
    bool is_current, has_changes, needs_joining;
    size_t tasks, bytes;
    VEC(use) stand_in_uses;
} stretch_side;

/* Parts are launched in turn. There is one, unless the stretch has a head or some piece cannot be nested. */
typedef struct graph_part {
    void *graph, *executable;
} graph_part;

typedef struct stretch {
    recording *owner;
    roster roster;
    edges edges;
    VEC(berth) berths;
    VEC(node) nodes;
    const block **last_blocks;
    uint64_t devices;
    int lead; /* the device that launches it */
    group *group;
    int64_t priority;
    size_t tasks;
    stretch_side *sides; /* for each device */

    size_t head; /* the members that are launched ahead of the others; 0 for none */
    VEC(graph_part) parts;
    bool is_whole; /* the parts leave no member out */
} stretch;

/* One replay of a stretch. */
typedef struct stretch_run {
    bundle bundle;
    stretch *of;
    argument_set *args;
    struct {
        size_t captures;
        captured_args *replaced; /* earlier launches may read them until this one has finished */
    } by_device[];
} stretch_run;

static inline stretch_run *stretch_run_of(const task *carrier) {
    return container_of(carrier->bundle, stretch_run, bundle);
}

/* ---- stretch.c ---- */

/* Of entries that have their devices. NULL without memory. */
stretch *stretch_new(recording *owner, const entry *const *entries, size_t count);
/* After stretch_release_graphs, if it has any. */
void stretch_free(stretch *self);

/* ---- stretch_run.c ---- */

/* False if now it might wait or fail as a whole where its tasks, one by one, would not. */
bool stretch_can_go_whole(const stretch *self);
/* False without memory. */
bool stretch_submit(stretch *self);

/* ---- stretch_capture.c; for ops ---- */

/* Runs a member's body, or on a host device its copy too. */
failure *stretch_call(const task *carrier, size_t index, struct capture *within);
/* Captures the members on the op's device whose pieces are out of date, but for those with a verdict. */
void stretch_capture(const task *carrier, const op *work, const verdict *verdicts);

/* ---- stretch_graph.c; for ops ---- */

void stretch_launch(task *carrier, const op *work, void *cuda_stream);
void stretch_release_graphs(stretch *self);

#endif
