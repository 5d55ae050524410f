/* What the stream and the task interfaces share: statuses, configuration, devices and bodies. These rules
 * hold for every call of every header, and the comment at a call adds what is its own.
 *
 * Errors. A call that gives a status may give HD_ERR_INVALID for a bad argument, HD_ERR_STALE for a bad
 * handle, HD_ERR_UNSUPPORTED for a field or flag that this version lacks, and HD_ERR_MEMORY. Outputs come
 * last, and are written only with HD_OK. A pointer may be NULL only where that is said; a call that has no
 * status gives 0 or NULL for a NULL runtime or team. If a device fails, or host memory runs out while work is
 * being ordered, nothing more runs: later submissions and waits give HD_ERR_DEVICE or HD_ERR_MEMORY.
 *
 * Ownership. Descriptors, names, arguments and lists are copied. What is said to be borrowed is not, nor are
 * functions and their contexts, which must last as long as they may be called. Strings that are returned are
 * static, unless their end is given. A runtime or a team ends all that was made from it, but for traces.
 *
 * Threads. Any thread may make any call, a body too, except on a runtime, team or pipeline that another is
 * destroying, or in a child of fork. "In a body" means one of that same runtime or team. A call returns
 * without waiting, unless it is marked:
 *   Blocks.   Until a device's thread has served it. In a body, HD_ERR_DEADLOCK.
 *   Waits.    For work. In a body, HD_ERR_DEADLOCK. Past the time-out, HD_ERR_TIMEOUT; it may be repeated.
 *   Submits.  At a full window it waits for room, with the time-out, but never in a body.
 *
 * Growth. Zero means default in every descriptor, and reserved fields stay zero. A function NAME that takes
 * a descriptor is an inline wrapper around the exported NAME_sized, which is told the descriptor's size;
 * bindings call that one. Later versions may add values to any enum, and never change one. */
#ifndef HEDDLE_BASE_H
#define HEDDLE_BASE_H

#include <stddef.h>
#include <stdint.h>

/* Of these headers; hd_version is the library's. */
#define HD_VERSION_MAJOR 1
#define HD_VERSION_MINOR 0
#define HD_VERSION_PATCH 0

#define HD_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hd_status {
    HD_OK = 0,
    HD_BUSY = 1,            /* not an error: the call would have had to wait */
    HD_END = 2,             /* not an error: a closed pipeline has no more results */
    HD_ERR_INVALID = 3,     /* a bad argument, descriptor or device spec */
    HD_ERR_STALE = 4,       /* a handle that was destroyed, never made, or made by another runtime */
    HD_ERR_MEMORY = 5,      /* host or device memory ran out */
    HD_ERR_UNSUPPORTED = 6, /* this machine or this build lacks what was asked for */
    HD_ERR_DEVICE = 7,      /* the device or its driver failed; nothing more runs on this team */
    HD_ERR_TASK = 8,        /* a body returned non-zero */
    HD_ERR_SKIPPED = 9,     /* an input came from a task that failed or was cancelled */
    HD_ERR_CANCELLED = 10,  /* the task's group was cancelled before the task began */
    HD_ERR_DEADLOCK = 11,   /* the wait could never end: it is in a body, or behind the caller's acquire */
    HD_ERR_TIMEOUT = 12,    /* the wait passed its time-out; the work goes on, and may be waited for again */
    HD_ERR_CHECK = 13       /* the checker found a mistake */
} hd_status;

/* Such as "1.0.0". */
HD_API const char *hd_version(void);
/* A few words; never NULL. */
HD_API const char *hd_status_name(hd_status status);
/* Explains the calling thread's latest HD_ERR_*. It is "" at first, and valid until the next one. */
HD_API const char *hd_last_error(void);

/* Says where the thread's next call is in the source, for reports and traces. `file` is borrowed for the
 * life of the team. The calls that make work or wait for it are macros that do this, unless
 * HD_NO_SOURCE_LINES is defined. */
HD_API void hd_here(const char *file, int line);
#define HD_HERE(first_argument) (hd_here(__FILE__, __LINE__), first_argument)

enum {
    HD_MAX_DEVICES = 64,
    HD_HOST = -1,        /* as a device number: the host's memory and thread pool */
    HD_ALL_DEVICES = -2, /* as a device number for counters: the devices and the host together */
    HD_MANAGED = -3      /* as a device number for hd_mem_alloc: managed memory */
};

enum {
    HD_NO_PEER = 1, /* stage every copy between devices through the host */
    HD_CHECK = 2,   /* turn the checker on, as HEDDLE_CHECK=1 does, but print nothing */
    HD_TRACE = 4    /* keep a trace for hd_trace_take, even with no file to write */
};

/* Times for a team that runs by a modelled clock. A body takes its `cost`. The clock moves only while a
 * thread waits or polls, so a program with one thread gets the same ops and times on any machine. */
typedef struct hd_model {
    double launch_us;       /* of a device's thread, for each launch or copy; default 4 */
    double copy_latency_us; /* of each copy, besides its bytes; default 2 */
    double upload_gbps, download_gbps, peer_gbps; /* default: each link's nominal speed */
    double duplex_gbps;   /* each way, while a device uploads and downloads at once; default no slower */
    double pageable_gbps; /* between ordinary and pinned memory; default 10 */
    /* Non-zero: no body or copy runs, and data takes no memory. Otherwise the results are real, which needs
     * host devices. */
    uint64_t dry_run;
    uint64_t reserved[4];
} hd_model;

struct hd_choice; /* in heddle/policy.h */

typedef struct hd_config {
    const char *devices;   /* a device spec; default HEDDLE_DEVICES, else "auto" */
    size_t memory_bytes;   /* the most to allocate on each device; default its share of what is free */
    uint64_t shuffle;      /* seed for the order of host devices' streams; default HEDDLE_SHUFFLE, else off */
    uint32_t host_threads; /* threads for host tasks; default one per available core, at least 2 */
    uint32_t window;       /* unfinished tasks at which submission blocks; default 4096 */
    uint64_t flags;        /* HD_NO_PEER, HD_CHECK, HD_TRACE */
    /* Where tasks go that name no device: "round-robin", "weighted", "dynamic" or "earliest-finish"; default
     * HEDDLE_POLICY, else the last. "weighted" goes by multiprocessors, "weighted:calibrate" by a short test,
     * and "weighted:4,2,1" or `weights` by the user's. */
    const char *policy;
    const double *weights; /* alone, they select "weighted" */
    size_t weight_count;   /* one for each device */
    /* In place of `policy`: gives the device of one of the candidates, or else the task fails. It runs on any
     * thread, one call at a time, and may not call Heddle. */
    int (*choose)(void *context, const struct hd_choice *choice);
    void *choose_context;
    /* A .json, .dot or .html file, written at the first error and when the team is destroyed; default
     * HEDDLE_TRACE. */
    const char *trace;
    size_t trace_bytes;    /* the most that a trace keeps, the latest ops; default 64 MiB */
    double timeout;        /* seconds for each wait; default HEDDLE_TIMEOUT, else none */
    const hd_model *model; /* default: the real clock */
} hd_config;

typedef enum hd_device_kind {
    HD_DEVICE_HOST = 0,   /* a CPU device with its own memory and streams */
    HD_DEVICE_GPU = 1,    /* a whole GPU */
    HD_DEVICE_SLICE = 2,  /* some of a GPU's multiprocessors */
    HD_DEVICE_CONTEXT = 3 /* one of several time-sliced contexts on a GPU */
} hd_device_kind;

typedef struct hd_device_info {
    char name[128];
    uint64_t memory_bytes;      /* slices and contexts share their GPU's */
    uint64_t peers;             /* bit d: copies from device d to this one need no staging */
    int32_t kind;               /* an hd_device_kind */
    int32_t gpu;                /* the CUDA device number, or -1 */
    int32_t multiprocessors;    /* 0 on host devices */
    int32_t compute_capability; /* 90 for 9.0; 0 on host devices */
    int32_t numa_node;          /* the one nearest to the GPU; -1 if unknown */
    int32_t reserved;
} hd_device_info;

typedef enum hd_link_kind {
    HD_LINK_SELF = 0,        /* both ends are the same */
    HD_LINK_SAME_GPU = 1,    /* slices of one GPU */
    HD_LINK_NVLINK = 2,      /* NVLinks from one GPU to the other */
    HD_LINK_NVSWITCH = 3,    /* NVLinks through switches */
    HD_LINK_PCIE = 4,        /* peer access over PCIe, or a GPU's link to the host */
    HD_LINK_HOST_STAGED = 5, /* no peer access: down to the host and up again */
    HD_LINK_HOST_MEMORY = 6  /* host devices that play no machine */
} hd_link_kind;

typedef struct hd_link {
    const char *name;    /* of the kind, such as "nvlink" or "host-staged" */
    double gbps;         /* nominal gigabytes a second, one way; 0 for HD_LINK_SELF */
    int32_t kind;        /* an hd_link_kind */
    int32_t peer_access; /* 1 if the receiving device can reach the other device's memory, else 0 */
} hd_link;

/* Memory that the host and every device can use where it lies. */
typedef enum hd_memory_kind {
    HD_MEMORY_DEFAULT = 0,
    HD_MEMORY_MAPPED = 1, /* pinned host memory, which kernels reach over the bus */
    HD_MEMORY_MANAGED = 2 /* CUDA's managed memory, which migrates to whoever touches or prefetches it */
} hd_memory_kind;

/* Totals since creation. A copy counts for the device that it fills, a download for the one it leaves. */
typedef struct hd_counters {
    uint64_t tasks_submitted; /* under HD_ALL_DEVICES only */
    uint64_t tasks_done, tasks_failed;
    uint64_t tasks_skipped;     /* cancelled ones too */
    uint64_t bytes_to_device;   /* from host memory */
    uint64_t bytes_to_host;     /* from device memory */
    uint64_t bytes_pageable;    /* the part of those two that went through pinned staging buffers */
    uint64_t bytes_peer;        /* between devices, directly */
    uint64_t bytes_staged;      /* between devices, through the host */
    uint64_t waits_issued;      /* event waits between streams */
    uint64_t waits_elided;      /* those that stream order, another wait or completion made needless */
    uint64_t memory_bytes;      /* allocated now, blocks kept for reuse included */
    uint64_t peak_memory_bytes; /* under HD_ALL_DEVICES, the sum of the peaks */
    uint64_t evictions;         /* replicas given up to stay within a device's memory */
    uint64_t bytes_evicted;     /* the capacity of those that had to be written back first */
    uint64_t batches;           /* of block tasks, one launch each */
    uint64_t graph_launches;    /* stretches of a recording that were replayed as one */
    uint64_t captures;          /* bodies and copies captured for those */
    uint64_t messages_sent, messages_received; /* of data, to and from other ranks; under HD_HOST */
    uint64_t bytes_sent, bytes_received;
} hd_counters;

/* A body is the code of a task, a pipeline stage or a launch. It returns 0, or anything else to fail.
 * A `.cpu` body computes. A `.cuda` body runs on its device's thread, enqueues on hd_cuda_stream(call) and
 * returns, usually with cudaGetLastError(). `call`, which is never NULL, and all that it gives are valid
 * until the body returns. Threads that the body starts may use it too, but only its own thread counts as a
 * body. */
typedef struct hd_call hd_call;
typedef int (*hd_body)(const hd_call *call);

struct CUstream_st; /* what cudaStream_t points to */

/* The copy of the arguments, aligned as by malloc; NULL if there were none. */
HD_API const void *hd_args(const hd_call *call);
/* The device that the body runs on, or HD_HOST. */
HD_API int hd_call_device(const hd_call *call);
/* In an `.omp` body, the OpenMP device that can reach its data; it is the default one there too. Any other
 * body gets -1, and fails. Bodies should ask through hd_omp_device of heddle/omp.h. */
HD_API int hd_call_omp_device(const hd_call *call);
/* The stream of a `.cuda` body, which stays Heddle's; NULL in any other. */
HD_API struct CUstream_st *hd_cuda_stream(const hd_call *call);
/* Fails the body, whatever it returns, and gives 1: `return hd_fail(call, "no such file: %s", path);`
 * The first cause counts. */
HD_API int hd_fail(const hd_call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

#ifdef __cplusplus
}
#endif
#endif
