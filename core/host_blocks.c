#include "host_blocks.h"

#include <search.h>

/* Buffers that overlap compare as equal, so a search finds the one that holds an address. */
static int by_place(const void *a, const void *b) {
    const buffer *const first = a, *const second = b;
    const uintptr_t at = (uintptr_t)first->ptr, other = (uintptr_t)second->ptr;
    return at >= other ? at - other >= second->bytes : -(other - at >= first->bytes);
}

bool host_blocks_add(host_blocks *all, const block *allocated) {
    pthread_mutex_lock(&all->lock);
    const bool added = tsearch(&allocated->buffer, &all->root, by_place);
    pthread_mutex_unlock(&all->lock);
    return added;
}

void host_blocks_remove(host_blocks *all, const block *released) {
    pthread_mutex_lock(&all->lock);
    tdelete(&released->buffer, &all->root, by_place);
    pthread_mutex_unlock(&all->lock);
}

memory_kind host_blocks_locate(host_blocks *all, const void *memory) {
    const buffer wanted = {.ptr = (char *)memory, .bytes = 1};
    pthread_mutex_lock(&all->lock);
    const buffer *const *const found = tfind(&wanted, &all->root, by_place);
    const memory_kind kind = !found                                ? MEMORY_PAGEABLE
                             : (*found)->kind == HD_MEMORY_MANAGED ? MEMORY_MANAGED
                                                                   : MEMORY_PINNED;
    pthread_mutex_unlock(&all->lock);
    return kind;
}
