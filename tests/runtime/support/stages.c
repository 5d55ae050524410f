#include "stages.h"

#include <string.h>

static int add_to_item(const hd_call *call) {
    const stage_args *stage = hd_args(call);
    const item_args *given = hd_item_args(call);
    const item_args item = given && given->at == stage->add ? *given : (item_args){0};
    note_call(stage->calls ? &stage->calls[hd_item_index(call)] : NULL, call);
    if (item.fails) return hd_fail(call, "item %d is broken", (int)hd_item_index(call));
    if (item.length && hd_set_bytes(call, HD_STAGE_OUT, item.length)) return 1;

    sum work = {item.gate, item.delay_us, stage->add, .out = hd_ptr(call, HD_STAGE_OUT)};
    work.words = hd_bytes(call, HD_STAGE_OUT) / sizeof *work.out;
    if (hd_bytes(call, HD_STAGE_IN)) work.in[work.in_count++] = hd_ptr(call, HD_STAGE_IN);
    if (!stage->has_state) return perform(call, &work);
    uint32_t *state = hd_ptr(call, HD_STAGE_STATE);
    work.in[work.in_count++] = state;
    const int error = perform(call, &work);
    return error ? error
                 : perform(call, &(sum){.in = {work.out}, .in_count = 1, .out = state, .words = work.words});
}

static void *copy_of(const void *value, size_t bytes) { return memcpy(host_memory(bytes), value, bytes); }

hd_stage adder(const char *name, hd_place on, stage_args args) {
    return (hd_stage){name,
                      add_to_item,
                      add_to_item,
                      on,
                      copy_of(&args, sizeof args),
                      sizeof args,
                      .state_bytes = args.has_state ? BYTES : 0};
}

hd_item item_of(uint32_t value, item_args args) {
    return (hd_item){.input = fill_words(host_memory(BYTES), WORDS, value),
                     .bytes = BYTES,
                     .args = copy_of(&args, sizeof args),
                     .args_bytes = sizeof args};
}

void push(hd_pipeline *pipeline, hd_item item) { OK(hd_pipeline_push(pipeline, &item)); }

hd_result pop(hd_pipeline *pipeline, uint64_t index) {
    hd_result result = {0};
    OK(hd_pipeline_pop(pipeline, &result));
    if (result.error) FAIL("item %d failed: %s", (int)result.index, result.error);
    assert_int_equal(result.status, HD_OK);
    assert_int_equal(result.index, index);
    return result;
}

void run_items(hd_pipeline *pipeline, const hd_item *items, size_t count,
               void (*check)(const hd_result *result)) {
    for (size_t pushed = 0, popped = 0; popped < count;) {
        const hd_status status = pushed < count ? hd_pipeline_try_push(pipeline, &items[pushed]) : HD_BUSY;
        if (status != HD_BUSY) {
            OK(status);
            pushed++;
            continue;
        }
        hd_result result = {0};
        OK(hd_pipeline_pop(pipeline, &result));
        assert_int_equal(result.index, popped++);
        check(&result);
    }
}
