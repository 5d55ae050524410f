/* Pipeline stages for the tests: each adds its own number to every word of an item. */
#ifndef TESTS_STAGES_H
#define TESTS_STAGES_H

#include "step.h"

typedef struct stage_args {
    uint32_t add;
    bool has_state; /* the state is a running total of the inputs, and is what the stage puts out */
    probe *calls;   /* NULL, or one per item */
} stage_args;

/* What happens to an item at the stage that adds `at`. */
typedef struct item_args {
    uint32_t at, delay_us;
    gate *gate;
    size_t length;
    bool fails;
} item_args;

hd_stage adder(const char *name, hd_place on, stage_args args);
/* Of BYTES bytes. */
hd_item item_of(uint32_t value, item_args args);
void push(hd_pipeline *pipeline, hd_item item);
/* Pops item `index`, which must have succeeded. */
hd_result pop(hd_pipeline *pipeline, uint64_t index);
/* Pushes the items from this thread, pops whenever the pipeline is full, and has each result checked. */
void run_items(hd_pipeline *pipeline, const hd_item *items, size_t count,
               void (*check)(const hd_result *result));

#define PIPELINE(t, stage_array, ...)                                                                        \
    new_pipeline(                                                                                            \
        t, (hd_pipeline_desc){.stages = (stage_array), .stage_count = COUNT(stage_array), __VA_ARGS__})

#endif
