/* Heddle: task graphs on several GPUs.
 *
 * Submit tasks in program order and say what each reads and writes. The results equal those of running them
 * one by one in that order.
 *
 * heddle/base.h has the rules of all calls, and says what Waits and Submits mean. A wait that only the
 * caller's own hd_release could end gives HD_ERR_DEADLOCK, at the latest when all other work stands still. */
#ifndef HEDDLE_HEDDLE_H
#define HEDDLE_HEDDLE_H

#include <heddle/streams.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Runtime ---- */

typedef struct hd_runtime hd_runtime;

/* `config` may be NULL. It fails as hd_team_create does, and with HD_ERR_INVALID for a bad policy. */
HD_API hd_status hd_create_sized(const hd_config *config, size_t size, hd_runtime **rt);
/* Releases acquires, destroys pipelines, does what hd_wait does, with no time-out and no report, and frees
 * everything. It does nothing for NULL, or in a body. */
HD_API void hd_destroy(hd_runtime *rt);
HD_API int hd_device_count(const hd_runtime *rt);
/* The runtime's team, for device descriptions, counters, pinned memory and streams. The runtime owns it. */
HD_API hd_team *hd_runtime_team(hd_runtime *rt);
/* Waits until no task is left and wrapped memory holds the current values. Gives, once, the outcome (see
 * hd_task_query) of the earliest submitted task that did not succeed, among those in no group. Invalid
 * values are never written back, even with HD_OK: their failure may be a group's, or reported already. */
HD_API hd_status hd_wait(hd_runtime *rt);

enum { HD_ANYWHERE = 0, HD_ON_DEVICE = 1, HD_ON_HOST = 2, HD_ON_RANK = 3 };

typedef struct hd_place {
    int32_t kind;
    int32_t device; /* or rank */
} hd_place;

HD_API inline hd_place hd_on_device(int device) {
    const hd_place place = {HD_ON_DEVICE, device};
    return place;
}
/* In the host's pool, on host memory. */
HD_API inline hd_place hd_on_host(void) {
    const hd_place place = {HD_ON_HOST, 0};
    return place;
}

/* ---- Data ---- */

typedef struct hd_data {
    uint64_t id;
} hd_data;

typedef struct hd_shape {
    size_t element_bytes; /* default 1 */
    size_t rows;          /* default 1 */
    size_t columns;       /* default: as many as fit */
    size_t pitch;         /* bytes from row to row; gaps are never copied */
    size_t reserved[4];
} hd_shape;

typedef struct hd_data_desc {
    const char *name;
    void *host;    /* hd_wrap: the caller's host or device memory; hd_alloc: NULL */
    size_t bytes;  /* the capacity; default: what the shape spans */
    size_t length; /* the bytes in use at first; default all */
    hd_shape shape;
    /* An hd_memory_kind. Tasks use such data where it lies, with no replicas, and managed memory is
     * prefetched for them. hd_wrap recognises managed memory by itself, and takes HD_MEMORY_MAPPED for pinned
     * memory. */
    uint64_t memory;
    hd_place on; /* hd_wrap of device memory: which slice of its GPU it counts for; default the first */
    /* Across ranks. With hd_on_rank, only that rank's `host` counts, and the others may give NULL. By default
     * data is dealt to owners in turn, and wrapped memory has, and gets back, the same values on all. */
    hd_place owner;
} hd_data_desc;

typedef struct hd_unwrap_desc {
    void (*on_free)(void *context); /* called as a body on the host, once the memory is the caller's again */
    void *context;
    uint64_t discard; /* non-zero: do not write the current values back */
} hd_unwrap_desc;

/* The caller's memory is borrowed until hd_unwrap or hd_destroy. Its values count as ready now. Wrapped
 * ranges that tasks write must not overlap. Devices keep replicas even after hd_wait, so change the memory
 * only inside an acquire or a host task. */
HD_API hd_status hd_wrap_sized(hd_runtime *rt, const hd_data_desc *desc, size_t size, hd_data *data);
/* Ends the loan behind the tasks submitted so far. Waits, with no time-out, unless there is an `on_free`.
 * Invalid values give HD_ERR_SKIPPED, and the datum is gone all the same. `desc` may be NULL. */
HD_API hd_status hd_unwrap_sized(hd_runtime *rt, hd_data data, const hd_unwrap_desc *desc, size_t size);
/* A datum that the runtime owns. It reads as zeros at first, and takes memory only where it is used, so a
 * lack of device memory fails the task that needs it, not this call. */
HD_API hd_status hd_alloc_sized(hd_runtime *rt, const hd_data_desc *desc, size_t size, hd_data *data);
/* Frees a datum behind the tasks submitted so far, and behind its acquires, whose releases still take the
 * handle. HD_ERR_INVALID for a wrapped one, or a part. */
HD_API hd_status hd_free(hd_runtime *rt, hd_data data);
/* Submits a task that overwrites the datum with a pattern of up to 256 bytes, whose size divides a row's. */
HD_API hd_status hd_fill(hd_runtime *rt, hd_data data, const void *pattern, size_t pattern_bytes);
/* Queues a write-back behind the last writer. */
HD_API hd_status hd_flush(hd_runtime *rt, hd_data data);
/* Queues a copy to a device behind the last writer. It is a hint: it is dropped if only data that tasks wait
 * for could make room, and the replica may be evicted again. */
HD_API hd_status hd_prefetch(hd_runtime *rt, hd_data data, int device);

typedef struct hd_use {
    hd_data data;
    uint32_t mode;
    uint32_t operation; /* of HD_REDUCE */
} hd_use;

HD_API inline hd_use hd_read(hd_data data) {
    const hd_use use = {data, HD_READ, 0};
    return use;
}
/* A whole overwrite: nothing is copied in, and the length starts at the capacity. */
HD_API inline hd_use hd_write(hd_data data) {
    const hd_use use = {data, HD_WRITE, 0};
    return use;
}
HD_API inline hd_use hd_rw(hd_data data) {
    const hd_use use = {data, HD_RW, 0};
    return use;
}

/* As hd_read, but where a peer has a replica and this device has none, the body gets the peer's. */
HD_API inline hd_use hd_read_in_place(hd_data data) {
    const hd_use use = {data, HD_READ | HD_IN_PLACE, 0};
    return use;
}

/* ---- Reductions ---- */

typedef enum hd_type {
    HD_I8 = 0,
    HD_U8 = 1,
    HD_I32 = 2,
    HD_U32 = 3,
    HD_I64 = 4,
    HD_U64 = 5,
    HD_F32 = 6,
    HD_F64 = 7
} hd_type;
/* Integers wrap around. HD_MIN and HD_MAX give NaN if either side is. The last three take integers only. */
typedef enum hd_combine {
    HD_SUM = 1,
    HD_PRODUCT = 2,
    HD_MIN = 3,
    HD_MAX = 4,
    HD_AND = 5,
    HD_OR = 6,
    HD_XOR = 7
} hd_combine;

/* An associative way to combine arrays, element by element. */
typedef struct hd_operation {
    uint32_t id;
} hd_operation;

HD_API inline hd_operation hd_builtin(hd_combine combine, hd_type type) {
    const hd_operation operation = {(uint32_t)combine << 8 | (uint32_t)type};
    return operation;
}

typedef struct hd_operation_desc {
    const char *name;
    size_t element_bytes; /* 1 to 256 */
    const void *identity; /* one element; default zeros */
    hd_body cpu, cuda;    /* for each element of hd_bytes(call, 0): use 0 = use 0 combined with use 1 */
} hd_operation_desc;

/* The operation lasts as long as the runtime. */
HD_API hd_status hd_operation_register_sized(hd_runtime *rt, const hd_operation_desc *desc, size_t size,
                                             hd_operation *operation);

/* Each call of the body gets a private array to accumulate into, in the memory where it runs and full of the
 * operation's identity. So tasks that reduce into one datum run side by side. Their arrays are combined with
 * its old values (hd_fill resets those) in submission order, so that floating-point results repeat. The datum
 * must have no gaps between its rows. */
HD_API inline hd_use hd_reduce(hd_data data, hd_operation operation) {
    const hd_use use = {data, HD_REDUCE, operation.id};
    return use;
}

/* One replica of a datum, with every field of the shape filled in. */
typedef struct hd_view {
    void *ptr;
    size_t bytes; /* the length */
    size_t capacity;
    hd_shape shape;
    size_t reserved[2];
} hd_view;

/* Waits for the tasks that `use` conflicts with and opens the datum to the host; later ones wait for
 * hd_release. Invalid values give HD_ERR_SKIPPED, and then nothing is held. `view` may be NULL; its memory
 * is the caller's to use until the release. */
HD_API hd_status hd_acquire(hd_runtime *rt, hd_use use, hd_view *view);
/* Ends one acquire of the datum, the calling thread's if it has one. HD_ERR_INVALID if there is none. */
HD_API hd_status hd_release(hd_runtime *rt, hd_data data);

/* ---- Tasks ---- */

typedef struct hd_task {
    uint64_t id;
} hd_task;

typedef struct hd_group {
    uint64_t id;
} hd_group;

struct hd_batch;

/* A device function for one thread block, made by HD_BLOCK_BODIES in heddle/block.cuh. A zeroed one has no
 * GPU code, for builds without CUDA: its tasks are still batched, and run their `.cpu` twin. */
typedef struct hd_block_body {
    int (*launch)(const struct hd_batch *batch, struct CUstream_st *stream);
    uint32_t number, layout;
    size_t reserved[2];
} hd_block_body;

/* What a device must be to run a task. If no device is, submitting is an error that says why. */
typedef struct hd_needs {
    uint64_t devices;           /* bit d allows device d; default all */
    uint64_t memory_bytes;      /* the least that its budget must be */
    int32_t compute_capability; /* the least, as 90 for 9.0; host devices have none */
    int32_t reserved[3];
} hd_needs;

enum { HD_INLINE_USES = 8 };
enum { HD_EAGER = 1 /* in a recording: the body is not captured, and runs at every replay */ };

typedef struct hd_task_desc {
    const char *name;
    hd_body cpu, cuda;
    hd_place on; /* default: any device that has a body; a `.cpu` body among GPUs alone runs on the host */
    hd_use uses[HD_INLINE_USES];
    const void *args;
    size_t args_bytes;
    const hd_use *more_uses; /* numbered after the inline ones */
    size_t more_use_count;
    const hd_task *after; /* explicit edges; if one of these fails or is skipped, this task is skipped */
    size_t after_count;
    hd_group group;             /* default: none, or inside a task that task's group */
    int64_t priority;           /* higher binds first; above 0 has reserved room and high-priority streams */
    size_t scratch_bytes;       /* uninitialised memory for this task alone */
    const hd_block_body *block; /* in place of `cuda`; gathered into batches, one launch each */
    uint64_t flags;             /* HD_EAGER */
    hd_body omp;                /* holds an OpenMP target region; it serves where there is no other body */
    hd_needs needs;
    double cost; /* a hint: about how many microseconds it takes. Once its body has been timed, only the
                    ratios count. */
} hd_task_desc;

/* Submits. `task` may be NULL. HD_ERR_INVALID if no body suits its place, HD_ERR_UNSUPPORTED if no device
 * meets its needs or can run its `.omp` body. What happens to it later is told by the waits. */
HD_API hd_status hd_submit_sized(hd_runtime *rt, const hd_task_desc *desc, size_t size, hd_task *task);
/* Gives HD_BUSY, having submitted nothing, where hd_submit would wait. */
HD_API hd_status hd_try_submit_sized(hd_runtime *rt, const hd_task_desc *desc, size_t size, hd_task *task);
/* HD_BUSY, or the task's outcome: HD_OK, HD_ERR_TASK, HD_ERR_SKIPPED, HD_ERR_CANCELLED, HD_ERR_MEMORY if
 * its data found no room, or whatever else failed it. Task handles need no release. A failure is remembered
 * for the latest 16384 failed tasks that were given a handle; an older handle may be HD_ERR_STALE. */
HD_API hd_status hd_task_query(hd_runtime *rt, hd_task task);
/* Waits for that outcome. It copies nothing, and leaves a failure for hd_wait to report too. */
HD_API hd_status hd_task_wait(hd_runtime *rt, hd_task task);

/* In a body, for the task's use number `use`. One out of range gives NULL or zeros, and fails the task. */
HD_API void *hd_ptr(const hd_call *call, size_t use);
HD_API size_t hd_bytes(const hd_call *call, size_t use);
HD_API hd_view hd_view_of(const hd_call *call, size_t use);
/* Sets the length of a datum that the task writes; only that much is copied from then on. It gives non-zero,
 * and fails the task, past the capacity, in a block task, and for partitioned data, shards and reductions. */
HD_API int hd_set_bytes(const hd_call *call, size_t use, size_t bytes);
/* The task's `scratch_bytes`, for the work of this call of its body; NULL if it has none. */
HD_API void *hd_scratch(const hd_call *call);

/* ---- Groups: scopes for waiting, errors and cancellation ---- */

HD_API hd_status hd_group_create(hd_runtime *rt, hd_group *group);
/* Waits as hd_wait does, for the group's tasks and the wrapped data that they wrote. Ends a cancellation. */
HD_API hd_status hd_group_wait(hd_runtime *rt, hd_group group);
/* Until the next hd_group_wait, drops each body that has not begun; what it would write becomes invalid. */
HD_API hd_status hd_group_cancel(hd_runtime *rt, hd_group group);
/* Waits as hd_group_wait does, and then the group is gone, unless the wait itself was refused or timed out.
 */
HD_API hd_status hd_group_destroy(hd_runtime *rt, hd_group group);

static inline hd_status hd_create(const hd_config *config, hd_runtime **rt) {
    return hd_create_sized(config, sizeof *config, rt);
}
static inline hd_status hd_wrap(hd_runtime *rt, const hd_data_desc *desc, hd_data *data) {
    return hd_wrap_sized(rt, desc, sizeof *desc, data);
}
static inline hd_status hd_unwrap(hd_runtime *rt, hd_data data, const hd_unwrap_desc *desc) {
    return hd_unwrap_sized(rt, data, desc, sizeof *desc);
}
static inline hd_status hd_alloc(hd_runtime *rt, const hd_data_desc *desc, hd_data *data) {
    return hd_alloc_sized(rt, desc, sizeof *desc, data);
}
static inline hd_status hd_operation_register(hd_runtime *rt, const hd_operation_desc *desc,
                                              hd_operation *operation) {
    return hd_operation_register_sized(rt, desc, sizeof *desc, operation);
}
static inline hd_status hd_submit(hd_runtime *rt, const hd_task_desc *desc, hd_task *task) {
    return hd_submit_sized(rt, desc, sizeof *desc, task);
}
static inline hd_status hd_try_submit(hd_runtime *rt, const hd_task_desc *desc, hd_task *task) {
    return hd_try_submit_sized(rt, desc, sizeof *desc, task);
}

#ifndef HD_NO_SOURCE_LINES
#define hd_submit(rt, ...) hd_submit(HD_HERE(rt), __VA_ARGS__)
#define hd_try_submit(rt, ...) hd_try_submit(HD_HERE(rt), __VA_ARGS__)
#define hd_acquire(rt, ...) hd_acquire(HD_HERE(rt), __VA_ARGS__)
#define hd_release(rt, ...) hd_release(HD_HERE(rt), __VA_ARGS__)
#define hd_wait(rt) hd_wait(HD_HERE(rt))
#define hd_task_wait(rt, ...) hd_task_wait(HD_HERE(rt), __VA_ARGS__)
#define hd_group_wait(rt, ...) hd_group_wait(HD_HERE(rt), __VA_ARGS__)
#define hd_unwrap(rt, ...) hd_unwrap(HD_HERE(rt), __VA_ARGS__)
#define hd_prefetch(rt, ...) hd_prefetch(HD_HERE(rt), __VA_ARGS__)
#define hd_fill(rt, ...) hd_fill(HD_HERE(rt), __VA_ARGS__)
#define hd_flush(rt, ...) hd_flush(HD_HERE(rt), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif

#include <heddle/collective.h>
#include <heddle/partition.h>
#include <heddle/pipeline.h>
#include <heddle/policy.h>
#include <heddle/ranks.h>
#include <heddle/replay.h>
#endif
