/* The checker and the trace see each op as it is emitted, with the waits that its backend will get. A team
 * has an observer, and its ops have notes, only while one of the two or a model is on. All of this needs the
 * lock.
 */
#ifndef HEDDLE_OBSERVER_H
#define HEDDLE_OBSERVER_H

#include "shadow.h"
#include "team.h"

typedef struct lent_key {
    unsigned tier;
    uintptr_t address;
    uint64_t serial;
} lent_key;

typedef struct lent_index {
    void *root;
    uint64_t tiers, added; /* the first has one bit for each that was ever used */
} lent_index;

/* A buffer that holds data. */
typedef struct watched {
    shadow history; /* in the tracker's numbering */
    char name[NAME_BYTES];
    size_t bytes;
    uint64_t held_since; /* ops up to this number used the memory for something else */
    source allocated_at; /* by hand */

    /* The user has the address of wrapped memory and of an acquired view, and so can reach it in other ways.
     */
    const struct datum *lent_to; /* NULL unless it is wrapped */
    size_t row_bytes, pitch;
    size_t first_length; /* the bytes behind it need never have been written */
    uint64_t view;       /* the handle of its partition's first part, as addresses recur; 0 for a whole */
    size_t holds;        /* acquires of it or of its parts */
    uint64_t held_view;  /* that of those */
    uint32_t used_as;    /* the modes of its unfinished users */
    uint64_t used_at;    /* they hold if this is the observer's `users_marked_at` */
    lent_key key;
    lent_index *listed_in;
} watched;

/* An edge on its way into the trace. */
typedef struct found_edge {
    uint64_t number;
    point when;
    const char *datum;
    size_t bytes;
    hd_need need;
    hd_means means;
} found_edge;
typedef VEC(found_edge) found_edges;

/* For each strand, the latest position that is known to come before. */
typedef VEC(uint64_t) strand_clock;

typedef struct observer {
    struct trace_log *log;   /* NULL unless it traces */
    struct reports *reports; /* NULL unless it checks */
    uint64_t notes, numbered, retirements;
    uint64_t searched_for; /* the number of the op whose causes are in `to_search` */
    uint64_t heard_at;     /* the retirements that the user's threads know of */
    found_edges edges;     /* of the op being emitted */
    VEC(point) to_search;
    VEC(struct claim) claims;
    VEC(struct meeting) meetings;
    const char *binding; /* the task whose ops are being emitted */
    source binding_source;
    /* In the order of tasks: that one, the latest, and the latest when something that tasks may wait for
     * ended with all that the host knew. */
    uint64_t binding_order, submitted_order, excused_order;
    shadow addresses;
    lent_index lent;
    uint64_t users_marked_at;
    /* The scheduler's. Why the host may not touch the datum's memory now, or NULL. */
    const char *(*closed_to_host)(const struct datum *data, bool writes);

    /* Work by hand. A strand is a user's stream, as a place in the clocks. */
    note *call;                   /* whose ops are being emitted */
    const struct strand *calling; /* and its stream */
    found_edges call_edges;
    strand_clock latest, host_knows;
    VEC(size_t) idle_strands;
    uint64_t allocations,
        blind_at; /* the second is the first, at the latest launch that declared no touches */

    uint64_t peers_enabled[HD_MAX_DEVICES];
} observer;

/* ---- observer.c ---- */

/* Makes the observer, if the team's config or the environment asks for one. */
hd_status observer_create(hd_team *team);
/* Without the lock, once no op is left. Writes the trace. */
void observer_destroy(hd_team *team);
/* team_leave, for a team that has an observer. */
hd_status observer_leave(hd_team *team, hd_status status);

/* ---- ops.c ---- */

/* A block is taken from its pool, or a buffer is given to a datum. Each gives NULL if nothing watches. */
watched *observe_block(hd_team *team, buffer *memory, size_t bytes);
watched *observe_datum(hd_team *team, buffer *memory, const char *name, size_t bytes);
void watched_free(watched *self);

void observe_new(op *work);
/* An edge that no buffer explains, to the op of that number. */
void observe_follows(op *work, uint64_t number, point when);
void observe_emitted(op *work, point forerunner);
void observe_retired(op *work);
/* True if no later op can race with it. */
bool note_is_settled(const hd_team *team, const note *self);

/* ---- lent.c ---- */

/* False without memory. */
bool lent_add(lent_index *index, watched *self, const void *memory);
void lent_remove(watched *self);
/* The lent buffers that have bytes at those addresses, small ones first. `previous` is NULL at first. */
const watched *lent_next(const lent_index *index, size_t begin, size_t end, const watched *previous);
bool lent_has_view_at(const lent_index *index, size_t address);
/* Takes an access by offsets in wrapped memory to the shadow of addresses, row by row. */
void lent_visit_rows(const buffer *wrapped, shadow_access access,
                     void (*visit)(shadow *, const shadow_access *));

/* ---- conflicts.c ---- */

/* For a shadow of a buffer, and for that of addresses. Each gathers an edge, and reports a mistake. */
bool meet_in_buffer(const shadow_access *access, note *earlier, bool earlier_wrote, size_t begin, size_t end);
bool meet_at_address(const shadow_access *access, note *earlier, bool earlier_wrote, size_t begin,
                     size_t end);
/* How an op that has its point follows an earlier point, unless by a wait of its own. */
hd_means elided_means(op *later, uint64_t number, point when);

#endif
