/* A priority queue that never allocates (a pairing heap): higher priority first, then lower order. */
#ifndef HEDDLE_HEAP_H
#define HEDDLE_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define container_of(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct heap_node {
    struct heap_node *child, *sibling;
    int64_t priority;
    uint64_t order;
} heap_node;

typedef struct heap {
    heap_node *top;
} heap;

static inline bool heap_before(const heap_node *a, const heap_node *b) {
    return a->priority != b->priority ? a->priority > b->priority : a->order < b->order;
}

void heap_push(heap *queue, heap_node *node);
/* NULL if empty. */
heap_node *heap_pop(heap *queue);

#endif
