/* Data and events that the processes of one user share on one machine, with no copy.
 *
 * A shared datum lies in memory that several processes map: CUDA IPC memory on a GPU, POSIX shared memory on
 * a host device. An event hands such data from the one process that records it to those that wait for it.
 * All of this is HD_ERR_UNSUPPORTED across ranks and in a model, and HD_ERR_INVALID while recording. */
#ifndef HEDDLE_IPC_H
#define HEDDLE_IPC_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Plain bytes, to send by any means. It can be imported until its exporter frees the datum, destroys the
 * event or ends; from then on it is HD_ERR_STALE. A damaged one is HD_ERR_INVALID. */
typedef struct hd_ipc_handle {
    unsigned char bytes[64];
} hd_ipc_handle;

/* ---- Data ---- */

typedef struct hd_ipc_datum {
    hd_data data; /* for tasks, acquires and partitions, like any other */
    hd_ipc_handle handle;
    hd_view view;   /* the shared memory, for streams by hand */
    int32_t device; /* whose memory that is */
    int32_t reserved[5];
} hd_ipc_datum;

/* Blocks. Allocates and exports a datum of zeros on the device `desc->on`, by default 0. In each process,
 * hd_free ends its use, behind its tasks and the work now in streams; the memory lasts while any has it. */
HD_API hd_status hd_ipc_alloc_sized(hd_runtime *rt, const hd_data_desc *desc, size_t size,
                                    hd_ipc_datum *datum);
/* Blocks. Maps another process's datum, with its name and shape. `on` must be a host device if the exporter's
 * is, and else on the same GPU; zeroed, it is the first such device. HD_ERR_INVALID in the exporter, or if
 * this runtime has it already. */
HD_API hd_status hd_ipc_import(hd_runtime *rt, const hd_ipc_handle *handle, hd_place on, hd_ipc_datum *datum);

/* ---- Events ---- */

typedef struct hd_ipc_event {
    uint64_t id;
} hd_ipc_event;

enum { HD_IPC_MOST_DATA = 64 };

typedef struct hd_ipc_event_desc {
    const char *name;
    const hd_data *data; /* the shared data that it covers: all that the waiting side will read or write */
    size_t data_count;
    int64_t recorder; /* the id of the one process that records it; default this one */
} hd_ipc_event_desc;

/* Makes and exports an event. It covers at most HD_IPC_MOST_DATA, each once. */
HD_API hd_status hd_ipc_event_create_sized(hd_runtime *rt, const hd_ipc_event_desc *desc, size_t size,
                                           hd_ipc_event *event, hd_ipc_handle *handle);
/* HD_ERR_INVALID unless the runtime has all the data that the event covers. */
HD_API hd_status hd_ipc_event_import(hd_runtime *rt, const hd_ipc_handle *handle, hd_ipc_event *event);
/* The records and waits so far still happen. In the recorder, it fails waits for any more. */
HD_API hd_status hd_ipc_event_destroy(hd_runtime *rt, hd_ipc_event event);

/* What a record or a wait is ordered with, besides the tasks on the event's data. */
typedef struct hd_ipc_order {
    hd_stream stream;     /* of the runtime's team: a record follows its work, and its later work a wait */
    hd_group group;       /* reports a wait's failure, and can cancel it */
    const hd_task *after; /* of a record */
    size_t after_count;
} hd_ipc_order;

/* Each of these two is a task, even at a full window. `order` and `task` may be NULL. They give
 * HD_ERR_INVALID on the wrong side of the event, and HD_ERR_STALE once a datum that it covers is freed. */

/* Makes the next record, once the earlier tasks on the event's data are done and the shared memory has their
 * values. It passes on lengths, and the failure of anything that it follows. */
HD_API hd_status hd_ipc_submit_record_sized(hd_runtime *rt, hd_ipc_event event, const hd_ipc_order *order,
                                            size_t size, hd_task *task);
/* Later tasks on the event's data follow record number `record`, made or not, and see the shared memory as it
 * is then. Records count from 1; 0 is the one after the highest that this runtime has asked for.
 * The wait fails with the failure that the record passes on, or with HD_ERR_STALE if the recorder ends
 * without making it. hd_destroy cancels it. */
HD_API hd_status hd_ipc_submit_wait_sized(hd_runtime *rt, hd_ipc_event event, uint64_t record,
                                          const hd_ipc_order *order, size_t size, hd_task *task);

static inline hd_status hd_ipc_alloc(hd_runtime *rt, const hd_data_desc *desc, hd_ipc_datum *datum) {
    return hd_ipc_alloc_sized(rt, desc, sizeof *desc, datum);
}
static inline hd_status hd_ipc_event_create(hd_runtime *rt, const hd_ipc_event_desc *desc,
                                            hd_ipc_event *event, hd_ipc_handle *handle) {
    return hd_ipc_event_create_sized(rt, desc, sizeof *desc, event, handle);
}
static inline hd_status hd_ipc_submit_record(hd_runtime *rt, hd_ipc_event event, const hd_ipc_order *order,
                                             hd_task *task) {
    return hd_ipc_submit_record_sized(rt, event, order, sizeof *order, task);
}
static inline hd_status hd_ipc_submit_wait(hd_runtime *rt, hd_ipc_event event, uint64_t record,
                                           const hd_ipc_order *order, hd_task *task) {
    return hd_ipc_submit_wait_sized(rt, event, record, order, sizeof *order, task);
}

#ifndef HD_NO_SOURCE_LINES
#define hd_ipc_submit_record(rt, ...) hd_ipc_submit_record(HD_HERE(rt), __VA_ARGS__)
#define hd_ipc_submit_wait(rt, ...) hd_ipc_submit_wait(HD_HERE(rt), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif
#endif
