/* Collectives, as ordinary nodes of the graph: they follow the earlier tasks on their data, and later tasks
 * follow them. A rank is a device, with an input and an output. */
#ifndef HEDDLE_COLLECTIVE_H
#define HEDDLE_COLLECTIVE_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sizes are the data's capacities. Shards lie end to end in rank order, may differ in size, and add up to the
 * whole; a zeroed handle is an empty shard. */
typedef enum hd_collective_kind {
    HD_COLLECTIVE_BROADCAST = 1,      /* the root's input to every output */
    HD_COLLECTIVE_SCATTER = 2,        /* the root's input, cut into the outputs */
    HD_COLLECTIVE_GATHER = 3,         /* the inputs, joined in the root's output */
    HD_COLLECTIVE_ALL_GATHER = 4,     /* the inputs, joined in every output */
    HD_COLLECTIVE_REDUCE = 5,         /* the inputs, combined in the root's output */
    HD_COLLECTIVE_ALL_REDUCE = 6,     /* the inputs, combined in every output */
    HD_COLLECTIVE_REDUCE_SCATTER = 7, /* the inputs, combined and cut into the outputs */
    HD_COLLECTIVE_BARRIER = 8         /* later tasks on any input follow the earlier tasks on all of them */
} hd_collective_kind;

/* Each combines in a fixed order, so results repeat. A user's operation is applied in rank order. */
typedef enum hd_algorithm {
    HD_ALGORITHM_AUTO = 0, /* by size and topology */
    HD_ALGORITHM_RING = 1, /* pieces pass from neighbour to neighbour */
    HD_ALGORITHM_TREE = 2, /* pairs, then pairs of pairs */
    HD_ALGORITHM_MESH = 3, /* every rank exchanges a piece with every other */
    HD_ALGORITHM_STAR = 4, /* everything goes through the root */
    HD_ALGORITHM_NCCL = 5  /* HD_ERR_UNSUPPORTED without NCCL, or unless the ranks are distinct, whole GPUs */
} hd_algorithm;

typedef struct hd_collective_desc {
    const char *name;   /* default the kind's */
    uint32_t kind;      /* an hd_collective_kind */
    uint32_t algorithm; /* an hd_algorithm */
    uint32_t ranks;     /* at most HD_MAX_DEVICES; default one for each device */
    uint32_t root;      /* a rank */
    const int *devices; /* one for each rank, and ranks may share one; default 0, 1, 2 and so on */
    /* One for each rank; where only the root has one, the others are ignored. The data must have no gaps
     * between their rows. An output may be its own rank's input but no other's, and NULL `outputs` stands for
     * `inputs`. A shard in place is its slot of the whole: the root's is what the other shards leave, and in
     * an all-gather or reduce-scatter the slots are the even hd_shares of the elements. */
    const hd_data *inputs, *outputs;
    hd_group group;         /* as for a task */
    int64_t priority;       /* as for a task */
    hd_operation operation; /* of the three that combine */
    uint32_t reserved;
} hd_collective_desc;

/* Submits all of it or, if it is refused, nothing. HD_ERR_INVALID for sizes that do not fit its kind.
 * The outputs that depend on an invalid input become invalid. */
HD_API hd_status hd_collective_sized(hd_runtime *rt, const hd_collective_desc *desc, size_t size);
/* Makes the same checks, and gives the algorithm that hd_collective would use. It submits nothing. */
HD_API hd_status hd_collective_algorithm_sized(hd_runtime *rt, const hd_collective_desc *desc, size_t size,
                                               hd_algorithm *algorithm);
/* Such as "all-reduce" and "ring"; NULL for a number that stands for none. */
HD_API const char *hd_collective_name(hd_collective_kind kind);
HD_API const char *hd_algorithm_name(hd_algorithm algorithm);

static inline hd_status hd_collective(hd_runtime *rt, const hd_collective_desc *desc) {
    return hd_collective_sized(rt, desc, sizeof *desc);
}
static inline hd_status hd_collective_algorithm(hd_runtime *rt, const hd_collective_desc *desc,
                                                hd_algorithm *algorithm) {
    return hd_collective_algorithm_sized(rt, desc, sizeof *desc, algorithm);
}

#ifndef HD_NO_SOURCE_LINES
#define hd_collective(rt, ...) hd_collective(HD_HERE(rt), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif
#endif
