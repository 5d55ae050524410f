/* A datum of a random graph, beside what a sequential run would hold in it. */
#ifndef TESTS_RANDOM_DATUM_H
#define TESTS_RANDOM_DATUM_H

#include "fixture.h"

#include <stdatomic.h>

/* A number below `bound`, from the seeded sequence `state`. */
static inline size_t draw(uint64_t *state, size_t bound) { return scramble(++*state) % bound; }
static inline bool one_in(uint64_t *state, size_t odds) { return draw(state, odds) == 0; }

typedef struct datum {
    hd_data handle;
    char name[64];
    unsigned char *host; /* NULL if the runtime owns it */
    size_t capacity;
    region model; /* the values; with one row, its width is the length */
    bool valid;
    size_t writer_scope; /* that of the latest writer */
    bool discarded;
    bool returned_intact;
    atomic_int returns;
} datum;

datum *new_datum(const fixture *t, uint64_t *random, size_t max_bytes);
/* Whether wrapped memory holds the model's values (if `with_values`), with gaps and surroundings untouched.
 */
bool host_is_intact(const datum *wrapped, bool with_values);
/* Checks wrapped memory that is the test's again, then overwrites it so that a late reader goes wrong. */
void take_back(void *wrapped);

#endif
