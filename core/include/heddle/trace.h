/* A trace: the ops that the backends got, when they ran, and why no sooner.
 *
 * Times are nanoseconds since the team was made. Ops are in the order in which they were emitted, and refer
 * to each other by index. Strings are the user's bytes, and are never NULL unless a comment says so.
 *
 * In a trace of several ranks (heddle/ranks.h), times count from the first team that was made, a device is
 * its index in `devices`, and a receive comes after its send and has an edge to it. The send may outlast it.
 */
#ifndef HEDDLE_TRACE_H
#define HEDDLE_TRACE_H

#include <heddle/base.h>

#ifdef __cplusplus
extern "C" {
#endif

struct hd_team;

typedef enum hd_op_kind {
    HD_OP_BODY = 0,      /* a task, a launch, or a batch or replay of several tasks */
    HD_OP_COPY = 1,      /* a staged copy is two of these for each chunk */
    HD_OP_FILL = 2,      /* or a prefetch of managed memory */
    HD_OP_SERVICE = 3,   /* an allocation, a release, the check of a link */
    HD_OP_RECORD = 4,    /* hd_stream_record; this and the next two take no time */
    HD_OP_WAIT = 5,      /* hd_stream_wait, hd_stream_barrier */
    HD_OP_MARK = 6,      /* bookkeeping that passes order on: the end of a copy, a flush, an acquire */
    HD_OP_HOST_WAIT = 7, /* a thread was blocked in the function that is its name */
    HD_OP_SEND = 8,      /* of the datum that is its name; `from` and `to` are ranks */
    HD_OP_RECEIVE = 9
} hd_op_kind;

/* Why an op has to follow an earlier one. */
typedef enum hd_need {
    HD_NEEDS_VALUES = 0,     /* it reads what that one wrote */
    HD_NEEDS_READ_DONE = 1,  /* it overwrites what that one read */
    HD_NEEDS_WRITE_DONE = 2, /* it overwrites what that one wrote */
    HD_NEEDS_MEMORY = 3,     /* its memory was allocated by that one, or held another datum for it */
    HD_NEEDS_ORDER = 4       /* `after`, a wait by hand, a barrier; there is no datum */
} hd_need;

/* What makes it follow. The first two are waits, and the next three are waits that were elided. */
typedef enum hd_means {
    HD_BY_EVENT = 0,      /* a record there, and cudaStreamWaitEvent here */
    HD_BY_HOST = 1,       /* it was held back on the host until that one had finished */
    HD_BY_STREAM = 2,     /* both are on one stream */
    HD_BY_OTHER_WAIT = 3, /* a wait of this op or of an earlier one implies it */
    HD_BY_COMPLETION = 4, /* that one was known to have finished */
    HD_BY_NOTHING = 5     /* a race */
} hd_means;

/* Two ops have an edge for each datum between them. At most one of those is a wait. */
typedef struct hd_trace_edge {
    const char *datum;
    uint64_t bytes; /* that both touch */
    uint32_t from;  /* the earlier op */
    uint16_t need;  /* an hd_need */
    uint16_t means; /* an hd_means */
} hd_trace_edge;

/* One task of a batch or a replay. */
typedef struct hd_trace_member {
    const char *name;
    int64_t start_ns, end_ns;
} hd_trace_member;

/* What an op was waiting for last. */
typedef enum hd_delay {
    HD_DELAY_NONE = 0,    /* no earlier op: it started when it was submitted */
    HD_DELAY_EDGE = 1,    /* an op that it has an edge to */
    HD_DELAY_STREAM = 2,  /* the op before it on its stream */
    HD_DELAY_ENGINE = 3,  /* an op that had the thread, or in a model the device or link, that it needed */
    HD_DELAY_EMISSION = 4 /* it was submitted, or its device had room, only after that op had ended */
} hd_delay;

enum {
    HD_OP_CRITICAL = 1,   /* on the chain of delays that ends with the last op */
    HD_OP_UNFINISHED = 2, /* both times are the trace's end */
    HD_OP_SKIPPED = 4,    /* its body did not run, and `failure` is that of the task to blame */
    HD_OP_INTERNAL = 8,   /* a body of the library's own, as in a reduction */
    HD_OP_SPREAD = 16     /* the members were not timed, and share the op's time evenly */
};

typedef struct hd_trace_op {
    const char *name;    /* of a copy or a fill: its datum's */
    const char *source;  /* "file.c:12", or "" */
    const char *purpose; /* of a copy or a fill: the task that it was made for, or "" */
    const char *failure; /* NULL, or the message */
    const hd_trace_edge *edges;
    size_t edge_count;
    const hd_trace_member *members;
    size_t member_count;
    int64_t emitted_ns, start_ns, end_ns;
    uint64_t bytes;     /* of a copy, a fill, a send or a receive */
    int32_t kind;       /* an hd_op_kind */
    int32_t lane;       /* no two ops of one lane overlap */
    int32_t from, to;   /* of a copy: devices or HD_HOST */
    int32_t delay;      /* an hd_delay */
    int32_t delayed_by; /* that op, or -1 */
    uint32_t flags;
    uint32_t message; /* of a send or a receive: its number among those from `from` to `to` */
    uint32_t reserved[4];
} hd_trace_op;

/* A stream, or one of the threads that run ops outside streams. They are sorted by rank, and then by device,
 * the host last. */
typedef struct hd_trace_lane {
    const char *name; /* unique within its device or host, as "upload" or "stream 2" */
    int32_t device;   /* or HD_HOST */
    int32_t is_stream;
    int32_t rank; /* 0 in the trace of one process */
    uint32_t reserved[3];
} hd_trace_lane;

typedef struct hd_trace_device {
    const char *name;       /* says so if it is a slice or a host device */
    int64_t busy_ns;        /* while it ran any body */
    int64_t copy_ns;        /* while any copy went to or from it */
    int64_t hidden_copy_ns; /* while both were so */
    int32_t rank;
    int32_t first_of_rank; /* an index in `devices`; its own index less this is its number on its rank */
    uint64_t reserved[1];
} hd_trace_device;

typedef struct hd_trace {
    const hd_trace_op *ops;
    size_t op_count;
    const hd_trace_lane *lanes;
    size_t lane_count;
    const hd_trace_device *devices;
    size_t device_count;
    int64_t start_ns, end_ns; /* from the first body, copy, fill or message to the last */
    uint64_t ops_dropped;     /* the earliest, to stay within `trace_bytes`; edges to them are gone too */
    uint64_t is_modelled;     /* the times come from an hd_model */
    uint64_t reserved[4];
} hd_trace;

/* A copy of the trace so far. It is the caller's, with all that it points to, and outlives the team.
 * HD_ERR_INVALID if the team keeps none. */
HD_API hd_status hd_trace_take(struct hd_team *team, hd_trace **trace);
/* For a trace that Heddle gave. Accepts NULL. */
HD_API void hd_trace_free(hd_trace *trace);
/* Writes a .json, .dot or .html file, whole or not at all. With a NULL trace it only checks that it could.
 * HD_ERR_INVALID for another ending, or with the system's reason if the file cannot be written. */
HD_API hd_status hd_trace_write(const hd_trace *trace, const char *path);

#ifdef __cplusplus
}
#endif
#endif
