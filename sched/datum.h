/* Data. The graph sees a datum in submission order; its replicas are described in bind order. */
#ifndef HEDDLE_DATUM_H
#define HEDDLE_DATUM_H

#include "task.h"

enum { OPEN_BATCHES = 16 };

/* Holds while one late failure spreads. */
typedef struct spoilt_version {
    uint64_t round, version;
    failure *cause;
} spoilt_version;

/* Each mark names the recording or stretch being planned, for which the fields behind it hold. */
typedef struct planned_use {
    uint64_t recording;
    int last_device;
    uint64_t stretch, devices;
    uint64_t viewed_in;
    const struct partition *view;
} planned_use;

enum { NO_OWNER = -1, EVERY_RANK = -1 };

/* Across ranks: a bit for each acquire that something waits for, among the first `as_of` ever held. */
typedef struct held_up {
    uint64_t by, as_of;
} held_up;

/* Across ranks, in submission order. All but the last field are the same on every rank. */
typedef struct sharing {
    uint64_t number, version;
    int owner;                /* where its writers run; a temporary has none, and stays near its inputs */
    int home;                 /* whose wrapped memory counts */
    int holder;               /* has the latest version, and sends it */
    held_up readers, writers; /* those yet to be submitted */
    bool is_everywhere;
    bool has_memory_here;
} sharing;

struct datum {
    slot slot;
    VEC(task_ref) readers; /* since `writer` */
    VEC(block *) replicas; /* the valid ones: a stale replica goes back to its pool */

    VEC(uint64_t) sent_to; /* one bit for each rank that has the latest version too */

    /* From here on it is zeroed for reuse. */
    size_t references; /* its handle, and its unfinished and recorded tasks */
    size_t recorded_uses;
    char name[64];
    size_t capacity, first_length;
    hd_runtime *rt;
    hd_shape shape;
    size_t halo_bytes; /* of an array's shard, at each end */
    int shard_on;

    hd_memory_kind memory; /* if not the default, everyone uses the one replica on the host */

    point fence; /* the latest barrier */
    task_ref writer;
    LIST_HEAD(datum_debts, debt) debts;
    SLIST_HEAD(held_acquires, task) acquires; /* those that their callers have */
    uint64_t seen_by;                         /* the task being submitted, and its first use of this datum */
    size_t seen_at;
    uint16_t in_batches, written_in_batches; /* one bit for each that is open */
    uint16_t use_in_batch[OPEN_BATCHES];
    struct partition *part_of;           /* of a part; only to compare with, once the partition is gone */
    datum *whole;                        /* of a part */
    struct partition *view;              /* of a whole: the partition that has the values now, if any */
    bool may_be_short;                   /* it could be given a length, before it had partitions */
    const struct partition *view_wanted; /* by the task being checked */
    LIST_HEAD(partition_list, partition) partitions;
    datum *reduces_into; /* of a task's private array, until that task is in the graph */
    const struct operation *operation;

    /* For choosing what to evict. */
    task_ref last_user;
    size_t last_user_index, unbound_uses;
    uint64_t next_use;
    uint64_t needed_by; /* the task being bound */
    size_t held;        /* acquires on streams */
    bool prefetched;    /* and not used since */

    sharing sharing;
    const struct message *staged_by; /* an unfinished send, whose copy others of its version can use */
    bool is_lent;                    /* it is wrapped, here or on another rank */
    bool is_shared;                  /* with other processes, whose events order work by hand on it too */
    bool wrapped, home_is_valid;
    buffer home; /* the wrapped memory */
    uint64_t on_devices;
    failure *
        lost; /* the version is invalid whatever its stamps say: its writer was never bound, or failed late */
    int prefetched_to; /* of managed memory: a device's number plus 1 */
    const struct backlog *written_in;
    const estimate *written_as;
    int64_t written_by_ns; /* when that one's finished work reaches this, the writer is done */

    uint64_t version; /* the submission order of its writer, or 0 */
    bool is_in_doubt; /* its pending writes, if any, may yet turn out to have failed */
    spoilt_version spoilt;
    planned_use planned;
};

static inline size_t datum_row_bytes(const datum *self) {
    return self->shape.columns * self->shape.element_bytes;
}
static inline bool datum_has_gaps(const datum *self) { return self->shape.pitch > datum_row_bytes(self); }
static inline datum *datum_whole(const datum *self) { return self->part_of ? self->whole : (datum *)self; }
static inline bool data_overlap(const datum *a, const datum *b) {
    return a == b || (a->part_of && a->whole == b) || (b->part_of && b->whole == a);
}
static inline int datum_home_device(const datum *self) { return self->wrapped ? self->home.device : HD_HOST; }
/* A part has the gaps of its whole only at home. */
static inline size_t datum_pitch_in(const datum *self, const buffer *replica) {
    return self->part_of && replica != &self->home ? datum_row_bytes(self) : self->shape.pitch;
}
static inline size_t datum_span_in(const datum *self, const buffer *replica) {
    return replica == &self->home ? self->home.bytes : self->capacity;
}
/* What a copy of all of it moves. */
size_t datum_payload(const datum *self);
/* One end of a copy that begins at byte `position` of the payload; with gaps, that must begin a row. */
copy_side datum_side(const datum *self, buffer *replica, size_t position);

/* ---- data.c ---- */

/* Wraps `given->host`, or with NULL there makes a datum that the runtime owns. */
hd_status datum_create(hd_runtime *rt, const hd_data_desc *given, datum **made);
/* An empty datum with a name, for the caller to fill in. NULL without memory. */
datum *datum_new(hd_runtime *rt, const char *name);
/* Ends its handle. */
void datum_close(hd_runtime *rt, datum *self);
hd_status datum_find(hd_runtime *rt, hd_data handle, datum **found);
hd_status datum_find_use(hd_runtime *rt, hd_use wanted, datum **found);
void datum_drop(hd_runtime *rt, datum *self);
void datum_clean(void *object);

/* Each gives a task for the caller to insert; NULL without memory, and then the team has faulted. */
task *datum_flush_task(hd_runtime *rt, datum *self);
task *datum_end_task(hd_runtime *rt, datum *self, bool write_back);

/* ---- replicas.c ---- */

static inline bool datum_is_on(const datum *self, int number) { return self->on_devices >> number & 1; }
static inline bool datum_has_replica(const datum *self) {
    return self->replicas.count || self->home_is_valid;
}
buffer *replica_on(datum *self, int number);
/* The replica that `number` can copy from soonest; NULL if there is none. */
buffer *replica_best_source(const hd_team *team, datum *self, int number);
/* Where a use's replica will be if its task runs at `site`. */
int use_location(const hd_team *team, const use *wanted, int site);
/* Makes `taken`, or with NULL the home, a valid replica; with `fetch`, by a copy of the current values. */
buffer *replica_add(hd_runtime *rt, datum *self, block *taken, bool fetch, bool urgent);
void replica_remove(block *removed);
/* Gives up all replicas but `kept`, if any; `lost`, if any, is why the version is gone. */
void replicas_keep_only(datum *self, const buffer *kept, failure *lost);
static inline void replicas_drop(datum *self, failure *lost) {
    replicas_keep_only(self, NULL, lost);
    self->version = 0;
}

/* ---- working_set.c ---- */

typedef enum fit { FITS, FITS_BY_EVICTING, FITS_LATER, NEVER_FITS } fit;

/* What the task, run at `site`, lacks on `number`, in bytes of its pool. */
size_t working_set_missing(const task *self, int site, int number);
/* What it would need of a device that has none of its data. */
size_t working_set_most(const task *self);
fit working_set_fit(const task *self, int site);
failure *working_set_refusal(const task *self);
/* Reserves the task's whole working set or nothing, emits the copies that it needs, and fills in its replicas
 * and scratch. */
bool working_set_prepare(task *self);
/* After the task's op is emitted: what it writes is valid in one place alone. */
void working_set_commit(task *self);

/* ---- eviction.c ---- */

/* The graph and the binder report every use, so that eviction knows what is needed next. */
void eviction_note_submitted(task *self, size_t use_index);
void eviction_note_bound(const task *self);
void eviction_add(hd_runtime *rt, block *replica);
void eviction_remove(block *replica);
/* Bytes of the device's replicas that evicting cannot free, as acquires or sends hold them. */
size_t eviction_held_bytes(const hd_runtime *rt, int number);
/* Evicts replicas that the task does not use until `bytes` are free. A hint evicts only what nothing waits
 * for. */
bool eviction_make_room(const task *self, int number, size_t bytes);

/* ---- views.c ---- */

/* True if the task uses two views of one datum. */
bool views_clash(const task *self);
/* Inserts the switches that the task needs before it. */
void views_enter(const task *self);
/* Moves the values to `view`, or with NULL to the whole. `next` is the task that needs it, if any. */
void views_switch(hd_runtime *rt, datum *whole, struct partition *view, const task *next, bool keep_values);

/* ---- partition.c ---- */

typedef struct partition {
    hd_partition described;
    datum *whole;
    size_t count;
    hd_part *parts;
    datum **data;
    LIST_ENTRY(partition) in_whole;
} partition;

/* Ends the partitions of a datum whose values are in the whole. */
void partitions_end(hd_runtime *rt, datum *whole);
void partitions_destroy(hd_runtime *rt);

#endif
