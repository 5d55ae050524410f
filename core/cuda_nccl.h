/* NCCL, loaded at run time. A function that gives a string gives NULL, or what went wrong. */
#ifndef HEDDLE_CUDA_NCCL_H
#define HEDDLE_CUDA_NCCL_H

#include "team.h"

/* These two have NCCL's own numbers. */
typedef enum nccl_type {
    NCCL_I8,
    NCCL_U8,
    NCCL_I32,
    NCCL_U32,
    NCCL_I64,
    NCCL_U64,
    NCCL_F32 = 7,
    NCCL_F64
} nccl_type;
typedef enum nccl_combine { NCCL_SUM, NCCL_PRODUCT, NCCL_MAX, NCCL_MIN } nccl_combine;

typedef enum nccl_verb {
    NCCL_BROADCAST,
    NCCL_ALL_GATHER,
    NCCL_REDUCE,
    NCCL_ALL_REDUCE,
    NCCL_REDUCE_SCATTER,
    NCCL_SEND,
    NCCL_RECEIVE
} nccl_verb;

/* One rank's part in an operation. */
typedef struct nccl_call {
    nccl_verb verb;
    size_t rank, peer; /* the peer is the root, or the other end */
    const void *from;
    void *to;
    size_t count;
    nccl_type type;
    nccl_combine combine;
} nccl_call;

/* By which the processes of a clique find each other. */
typedef struct nccl_id {
    char bytes[128];
} nccl_id;

/* The communicators of some GPUs. The caller fills in the first group of fields and zeroes the others. */
typedef struct nccl_clique {
    size_t ranks, first;             /* the lowest rank in this process */
    device *devices[HD_MAX_DEVICES]; /* NULL for a rank in another process */
    timeline *streams[HD_MAX_DEVICES];

    atomic_bool is_in_use; /* NCCL allows one thread at a time */
    struct ncclComm *communicators[HD_MAX_DEVICES];
    bool has_id; /* if it spans processes, it needs that of rank 0 before its first group */
    nccl_id id;
    atomic_bool failed; /* for good, and `error` says why */
    char error[MESSAGE_BYTES / 2];

    pthread_t watcher;
    bell watchers_door;
    bool has_watcher, is_watched;
    atomic_bool is_closing;
    uint64_t last_group[HD_MAX_DEVICES]; /* where it ends in each stream */
} nccl_clique;

/* Why NCCL cannot serve these devices. Without the lock: it may load the library, which takes a while. */
const char *nccl_refuses(const hd_team *team, const int *devices, size_t ranks);
/* Likewise. A number above 0 that two processes share if NCCL would see one GPU; 0 if it cannot use this one
 * across processes. */
int64_t nccl_site(const device *gpu);

/* Gives the clique an id, if it has none. */
const char *nccl_make_id(nccl_clique *self);
/* On the thread of the first device, once the streams exist and while nothing else is issued to them.
 * Enqueues the calls as one group; the first time, it makes the communicators. It may wait for the other
 * processes to call it too, until the team faults. */
const char *nccl_issue(nccl_clique *self, const nccl_call *calls, size_t count);
/* On that thread, when the streams are idle or the team has faulted. */
void nccl_close(nccl_clique *self);
/* The same on any thread, once the team has faulted. */
void nccl_end(nccl_clique *self);

#endif
