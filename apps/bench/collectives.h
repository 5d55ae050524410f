/* The data of `heddle bench collectives`: 32-bit words on the devices, one rank on each, summed. */
#ifndef HEDDLE_BENCH_COLLECTIVES_H
#define HEDDLE_BENCH_COLLECTIVES_H

#include "impl.h"

#include <heddle/collective.h>

typedef struct collective_work {
    hd_runtime *rt;
    hd_collective_desc desc; /* points into this */
    hd_data inputs[HD_MAX_DEVICES], outputs[HD_MAX_DEVICES];
    size_t words, first_word[HD_MAX_DEVICES + 1]; /* of the whole, and of each shard */
    uint32_t salt;
} collective_work;

/* `close` also follows a failed `open`. */
bench_error collective_work_open(collective_work *work, hd_runtime *rt, hd_collective_kind kind,
                                 size_t bytes);
void collective_work_close(collective_work *work);
/* Puts new values on the devices, so that no earlier result can pass for the next. */
bench_error collective_work_fill(collective_work *work);
/* Compares every word of every output. */
bench_error collective_work_check(const collective_work *work);

#endif
