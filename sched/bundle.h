/* A bundle is many tasks, its members, that the graph and the tracker see as one: a batch of block tasks, or
 * a replayed stretch of a recording. That one task, the carrier, uses all that the members use. Only the
 * order among the members and their outcomes are worked out here. */
#ifndef HEDDLE_BUNDLE_H
#define HEDDLE_BUNDLE_H

#include "runtime.h"

typedef struct member_use {
    uint32_t index; /* of the carrier's use */
    uint8_t mode;
    bool is_full;    /* this member or an earlier one overwrites the datum, so its length is its capacity */
    bool is_partial; /* as in a task's use */
} member_use;

typedef struct member {
    uint32_t first_use, use_count;
    uint32_t name_at, args_at, args_bytes; /* in the roster's text */
    uint16_t body;                         /* the number of a block body */
    int8_t device;                         /* ANY_DEVICE for the carrier's */
    bool is_internal : 1;
    bool is_copy : 1; /* and so never cancelled, as it may write a halo of what the tasks only read */
    hd_body cpu;
    uint64_t order; /* of submission, from the bundle's first */
    task *proxy;    /* stands behind its handle, if it has one */
} member;

typedef struct span {
    size_t begin, end;
} span;

/* The members in submission order. It does not change once a carrier is in the graph. */
typedef struct roster {
    VEC(member) members;
    VEC(member_use) uses;
    VEC(span) spans;          /* for each of `uses`; none if all are of whole data */
    VEC(bool) is_overwritten; /* for each of the carrier's uses */
    VEC(char) text;
    VEC(source) sources; /* of a batch's members, if the team has an observer */
    uint32_t last_name_at;
} roster;

typedef struct verdict {
    failure *cause;
    bool skipped;
    bool is_provisional; /* a skip would replace it */
} verdict;

typedef struct bundle {
    const roster *roster;
    uint64_t first_order;
    estimate_key timed_as;
    const block *const *last_blocks;           /* if any: for each use, the block that it should get again */
    void (*bind)(task *carrier, op *work);     /* adds what its op needs besides the uses, and sets `run` */
    void (*end)(task *carrier, bool all_done); /* if not `all_done`, the members were counted one by one */

    bool is_pressing;

    /* Each is NULL while all is well. */
    failure **lost;    /* for each use */
    verdict *verdicts; /* for each member; these belong to the op until it retires */
    verdict *late;     /* the same for failures on a GPU, which are known only afterwards */
} bundle;

static inline const member_use *member_uses(const roster *all, const member *each) {
    return all->uses.at + each->first_use;
}
static inline const char *member_name(const roster *all, const member *each) {
    return all->text.at + each->name_at;
}

/* ---- roster.c ---- */

/* A member with a name, arguments and room for its uses. NULL without memory. */
member *roster_add(roster *self, const char *name, const void *args, size_t args_bytes, size_t use_count);
void roster_clear(roster *self);
void roster_free(roster *self);
/* Each needs no lock. NULL, and the team has faulted, without memory. */
verdict *verdicts_make(const task *carrier, verdict **verdicts);
void verdicts_free(const task *carrier, verdict **verdicts);
/* Skips the members that read what is invalid. `invalid`, for each use, goes from before them to after. */
void roster_judge(const roster *self, verdict *verdicts, failure **invalid);

/* ---- bundle.c ---- */

/* Before binding: a lost input skips only the members that need it. */
void bundle_note_lost(task *carrier);
void bundle_bind(task *carrier, op *work);
/* Of a member, once the op has run. */
verdict bundle_verdict(const bundle *self, size_t index);
/* Counts and reports the members, and ends the bundle. */
void bundle_finish(task *carrier);

/* The rest is for the carrier's ops, without the lock. */

/* Finds the members that cannot run. It leaves `*verdicts` NULL if all can. False if the team has faulted. */
bool bundle_judge(const task *carrier, const op *work, verdict **verdicts);
/* Fails a member, unless it has a verdict, and takes over `cause`. The second must follow. */
void bundle_fail(task *carrier, size_t index, failure *cause);
void bundle_skip_dependants(task *carrier, const op *work);
/* Fails all that would have run, when their one launch failed. */
void bundle_fail_all(task *carrier, hd_status status, const char *what, const char *error);
/* Stamps what the carrier writes. Every run of its last op ends with this. */
void bundle_stamp(task *carrier, const op *work);
static inline bool bundle_runs(const bundle *self, size_t index) {
    return !self->verdicts || !self->verdicts[index].cause;
}

/* ---- bundle_edges.c ---- */

typedef struct edge_touch {
    span bytes;
    uint32_t member, next;
} edge_touch;

typedef struct edge_history {
    uint32_t writes, reads; /* lists of touches, from 1 */
} edge_history;

/* Member i waits for waits[first[i]] up to waits[first[i + 1]]: each an earlier member's number, shifted left
 * by one, with HD_WAIT_NEEDS_VALUES if it reads what that one wrote. */
typedef struct edges {
    VEC(uint32_t) first, waits;
    VEC(uint32_t) order; /* a legal one, once asked for */
    VEC(uint32_t) marks;
    VEC(edge_touch) touches;
    VEC(edge_history) histories;
} edges;

/* False without memory. */
bool edges_infer(edges *self, const roster *all);
/* Drops the waits that two others imply, whether or not they need values. */
void edges_reduce(edges *self);
/* Orders by depth, which puts members that can run together next to each other; a seed delays each at random.
 * A member's mark is then its place. Gives the most members at one depth, or 0 without memory. */
size_t edges_order(edges *self, uint64_t seed);
/* The most members on one path among those from `begin` up to `end`. */
size_t edges_depth(edges *self, size_t begin, size_t end);
void edges_free(edges *self);

/* ---- bundle_cpu.c ---- */

/* Runs a bundle on a host device: in turn, or if there are edges in a shuffled order that keeps them. */
void bundle_run_on_cpu(op *work, edges *shuffled, failure *(*run)(void *context, size_t index),
                       void *context);

#endif
