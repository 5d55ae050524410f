/* Memory, accounted in bind order and without a backend call. A new block is allocated by an op; a block that
 * is given back keeps its history, so its next user waits for its last. All of it needs the team's lock. */
#ifndef HEDDLE_MEMORY_POOL_H
#define HEDDLE_MEMORY_POOL_H

#include "op.h"

#include <sys/queue.h>

typedef struct memory_pool memory_pool;

typedef struct block {
    buffer buffer;
    memory_pool *pool;
    size_t requested;        /* by hd_mem_alloc */
    bool allocated, broken;  /* its allocation is known to have succeeded, or to have failed */
    size_t senders;          /* to other ranks, which keep it from being evicted */
    struct datum *holder;    /* the scheduler's, while the block is a replica */
    TAILQ_ENTRY(block) link; /* in the cache, or else the scheduler's */
} block;

enum { CLASS_BITS = 3, SIZE_CLASSES = 64 << CLASS_BITS }; /* eight for each power of two */

struct memory_pool {
    hd_team *team;
    int device; /* or HD_HOST for pinned memory */
    hd_memory_kind kind;
    bool vital;        /* a failed allocation faults the team */
    size_t busy_limit; /* cached blocks of a size that may be in use before one of them is queued for */
    uint32_t allocations;
    size_t capacity, live, peak_live, cached;
    buffer turnstile; /* releases write it and allocations read it, so the capacity holds at run time too */
    TAILQ_HEAD(block_list, block) cache[SIZE_CLASSES];
};

void memory_pool_init(memory_pool *pool, hd_team *team, int device, size_t busy_limit);
/* On a thread that may release the memory, once all blocks are back and no op is left. */
void memory_pool_close(memory_pool *pool);

/* What a block of `bytes` counts for. */
static inline size_t block_size(size_t bytes) {
    enum { ALIGNMENT = 256 };
    if (bytes > SIZE_MAX / 4) return SIZE_MAX / 4;
    return (max_size(bytes, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}
static inline size_t memory_pool_room(const memory_pool *pool) { return pool->capacity - pool->live; }
/* NULL if there is no room. */
block *block_take(memory_pool *pool, size_t bytes);
/* For a caller that will wait for the block: it gets one that is in use only if memory is short. */
block *block_take_idle(memory_pool *pool, size_t bytes);
/* It queues for a block in use as soon as that many are. */
block *block_take_among(memory_pool *pool, size_t bytes, size_t busy_limit);
/* block_take, but it gives `wanted` if that is in the cache. `wanted` is only compared with. */
block *block_take_again(memory_pool *pool, size_t bytes, const block *wanted);
/* Emit the block's ops first: its release may be emitted at once, and follows only those. */
void block_give_back(block *used);

#endif
