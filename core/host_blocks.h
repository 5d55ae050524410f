/* The pools' pinned and managed blocks, by address. CUDA knows its own, but nothing else does for host
 * devices. For any thread, with or without the team's lock. */
#ifndef HEDDLE_HOST_BLOCKS_H
#define HEDDLE_HOST_BLOCKS_H

#include "backend.h"
#include "memory_pool.h"

#include <pthread.h>

typedef struct host_blocks {
    pthread_mutex_t lock;
    void *root;
} host_blocks;

/* False without memory. */
bool host_blocks_add(host_blocks *all, const block *allocated);
void host_blocks_remove(host_blocks *all, const block *released);
memory_kind host_blocks_locate(host_blocks *all, const void *memory);

#endif
