/* What the two files of NCCL's double share. */
#ifndef TESTS_DOUBLE_NCCL_PARTS_H
#define TESTS_DOUBLE_NCCL_PARTS_H

#include "nccl_api.h"
#include "parts.h"

#pragma GCC visibility push(hidden)

typedef enum verb { BROADCAST, ALL_GATHER, REDUCE, ALL_REDUCE, REDUCE_SCATTER, SEND, RECEIVE } verb;

typedef struct call {
    verb verb;
    const void *from;
    void *to;
    size_t count;
    int type, combine, peer;
    communicator *on;
    CUstream line;
    size_t turn; /* among the communicator's collectives, or its sends to the peer, or its receives */
    bool is_done;
} call;

typedef VEC(call) call_list;

typedef struct clique {
    int ranks, joined;
    communicator *members[DOUBLE_MOST_GPUS];
    nccl_result error; /* of joining */
} clique;

struct communicator {
    object head;
    clique *clique;
    int rank, gpu;
    pthread_t maker;
    bool blocks, is_cut;
    nccl_result error;
    size_t collectives, sends[DOUBLE_MOST_GPUS], receives[DOUBLE_MOST_GPUS];
    call_list unlaunched;
    size_t polls_to_launch; /* one that does not block launches some time after its group has ended */
    item *last_kernel;
    call_list running; /* what its kernel has come to do, and is there for the other ranks to meet */
};

/* One kernel for all that is unlaunched. */
nccl_result launch_calls(communicator *self);

#pragma GCC visibility pop
#endif
