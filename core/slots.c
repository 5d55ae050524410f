#include "slots.h"

#include "os.h"

enum { GENERATION_BITS = 64 - SLOT_INDEX_BITS };
static const uint64_t ONE_GENERATION = UINT64_C(1) << SLOT_INDEX_BITS;

void slots_init(slots *table, size_t object_bytes) {
    /* Scrambled apart, as a small step in time could cancel a small step in address. */
    const uint64_t random = scramble(scramble((uint64_t)clock_ns()) ^ (uintptr_t)table);
    /* Never zero, and in the lower half, which leaves 2^39 generations for each slot. */
    *table =
        (slots){.object_bytes = object_bytes, .first_generation = (random >> (65 - GENERATION_BITS)) + 1};
}

void slots_destroy(slots *table, void (*clean)(void *object)) {
    for (size_t i = 0; i < table->all.count; i++) {
        if (clean) clean(table->all.at[i]);
        free(table->all.at[i]);
    }
    free(table->all.at);
}

void *slots_take(slots *table) {
    slot *object = table->free;
    if (object) {
        table->free = object->next_free;
        object->id += ONE_GENERATION;
    } else {
        if (table->all.count == ONE_GENERATION) return NULL;
        object = calloc_aligned(table->object_bytes);
        if (!object) return NULL;
        object->id = table->first_generation << SLOT_INDEX_BITS | table->all.count;
        if (!vec_push(&table->all, object)) {
            free(object);
            return NULL;
        }
    }
    object->open = true;
    return object;
}

void slots_recycle(slots *table, slot *object) {
    object->open = false;
    object->next_free = table->free;
    table->free = object;
}

void *slots_find_past(const slots *table, uint64_t id) {
    const size_t index = id % ONE_GENERATION;
    if (index >= table->all.count || id >> SLOT_INDEX_BITS < table->first_generation) return NULL;
    return id <= table->all.at[index]->id ? table->all.at[index] : NULL;
}
