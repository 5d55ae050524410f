#include "heap.h"

static heap_node *meld(heap_node *a, heap_node *b) {
    if (!a || !b) return a ? a : b;
    heap_node *const parent = heap_before(a, b) ? a : b, *const child = parent == a ? b : a;
    child->sibling = parent->child;
    parent->child = child;
    return parent;
}

void heap_push(heap *queue, heap_node *node) {
    node->child = node->sibling = NULL;
    queue->top = meld(queue->top, node);
}

heap_node *heap_pop(heap *queue) {
    heap_node *const top = queue->top;
    if (!top) return NULL;
    heap_node *pairs = NULL;
    for (heap_node *first = top->child; first;) {
        heap_node *const second = first->sibling, *const rest = second ? second->sibling : NULL;
        heap_node *const pair = meld(first, second);
        pair->sibling = pairs;
        pairs = pair;
        first = rest;
    }
    queue->top = NULL;
    while (pairs) {
        heap_node *const rest = pairs->sibling;
        queue->top = meld(queue->top, pairs);
        pairs = rest;
    }
    return top;
}
