/* Data. The graph sees a datum in submission order; its replicas are described in bind order. */
#ifndef HEDDLE_DATUM_H
#define HEDDLE_DATUM_H

#include "task.h"

struct datum {
    slot slot;
    VEC(task_ref) readers; /* since `writer` */
    VEC(block *) replicas; /* the valid ones: a stale replica goes back to its pool */

    /* From here on it is zeroed for reuse. */
    size_t references; /* its handle and its unfinished tasks */
    char name[64];
    size_t capacity, first_length;
    hd_shape shape;

    task_ref writer;
    LIST_HEAD(datum_debts, debt) debts;
    uint64_t seen_by; /* the task being submitted, and its first use of this datum */
    size_t seen_at;

    bool wrapped, wrapped_is_valid;
    buffer wrapped_memory;
    uint64_t on_devices;
    failure *lost; /* the version has no replica, as its writer could not be bound */
    int written_on;
    const estimate *written_as;
    int64_t written_by_ns; /* when that device's finished work reaches this, the writer is done */
};

/* ---- data.c ---- */

/* Wraps `given->host`, or with NULL there makes a datum that the runtime owns. */
hd_status datum_create(hd_runtime *rt, const hd_data_desc *given, datum **made);
hd_status datum_find(hd_runtime *rt, hd_data handle, datum **found);
hd_status datum_find_use(hd_runtime *rt, hd_use wanted, datum **found);
void datum_drop(hd_runtime *rt, datum *self);
void datum_clean(void *object);
hd_view datum_view(const datum *self, const buffer *replica);

/* Each gives a task for the caller to insert; NULL without memory, and then the team has faulted. */
task *datum_flush_task(hd_runtime *rt, datum *self);
task *datum_end_task(hd_runtime *rt, datum *self, bool write_back);

/* ---- replicas.c ---- */

static inline bool datum_is_on(const datum *self, int number) { return self->on_devices >> number & 1; }
/* What the task's device lacks, in bytes of its pool. */
size_t replicas_missing_bytes(const task *self, int number);
/* Reserves the task's whole working set or nothing, emits the copies that it needs, and fills in its
 * replicas and scratch. */
bool replicas_prepare(task *self);
/* After the task's op is emitted: what it writes is valid on its device alone. */
void replicas_commit(task *self);
/* Gives up all replicas; `cause`, if any, is why the version is lost. */
void replicas_drop(datum *self, failure *cause);

#endif
