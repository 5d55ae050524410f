/* Growable arrays. They keep their capacity when emptied, so recycled objects stop allocating. */
#ifndef HEDDLE_VEC_H
#define HEDDLE_VEC_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        type *at;                                                                                            \
        size_t count, capacity;                                                                              \
    }

/* Both are false, with the array unchanged, when memory runs out. */
#define vec_reserve(vec, wanted)                                                                             \
    ((wanted) <= (vec)->capacity || vec_grow(&(vec)->at, &(vec)->capacity, (wanted), sizeof *(vec)->at))
#define vec_push(vec, item) (vec_reserve(vec, (vec)->count + 1) && ((vec)->at[(vec)->count++] = (item), true))

static inline bool vec_grow(void *pointer_to_items, size_t *capacity, size_t wanted, size_t item_bytes) {
    const size_t doubled = *capacity * 2, grown = wanted > doubled ? wanted : doubled;
    if (grown > SIZE_MAX / item_bytes) return false;
    void *items;
    memcpy(&items, pointer_to_items, sizeof items);
    items = realloc(items, grown * item_bytes);
    if (!items) return false;
    memcpy(pointer_to_items, &items, sizeof items);
    *capacity = grown;
    return true;
}

static inline size_t min_size(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t max_size(size_t a, size_t b) { return a > b ? a : b; }

#endif
