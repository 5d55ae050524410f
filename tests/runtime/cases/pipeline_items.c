/* What a pipeline's stages do to items. */
#include "stages.h"

#include <stdio.h>
#include <string.h>

enum { ITEMS = 24 };

/* Item i holds 1000 i. Every third is slow at the stage that adds `slow_at`, so that others could overtake.
 */
static hd_item *numbered_items(uint32_t slow_at) {
    hd_item *items = host_memory(ITEMS * sizeof *items);
    for (uint32_t i = 0; i < ITEMS; i++) {
        items[i] = item_of(1000 * i, (item_args){slow_at, .delay_us = i % 3 ? 0 : SLOW_US / 3});
        items[i].tag = &items[i];
    }
    return items;
}

static item_args *args_of(hd_item *item) { return (item_args *)item->args; }

static void has_111_added(const hd_result *result) {
    const hd_item *item = result->tag;
    const size_t length = ((const item_args *)item->args)->length;
    assert_int_equal(result->status, HD_OK);
    assert_null(result->error);
    assert_int_equal(result->bytes, length ? length : item->bytes);
    if (item->output) assert_ptr_equal(result->output, item->output);
    if (result->bytes)
        ALL_EQUAL(result->output, result->bytes / sizeof(uint32_t), 1000 * result->index + 111);
    if (item->bytes) ALL_EQUAL(item->input, item->bytes / sizeof(uint32_t), 1000 * result->index);
}

static hd_pipeline *over_devices(const fixture *t) {
    const hd_stage stages[] = {adder("one", nth_device(t, 0), (stage_args){.add = 1}),
                               adder("ten", nth_device(t, 1), (stage_args){.add = 10}),
                               adder("hundred", nth_device(t, 2), (stage_args){.add = 100})};
    return PIPELINE(t, stages, .depth = 5);
}

TEST(results_come_in_order_from_host_and_device_stages) {
    probe *calls = new_probes((size_t)3 * ITEMS);
    const hd_stage stages[] = {
        adder("decode", hd_on_host(), (stage_args){1, .calls = calls}),
        adder("filter", nth_device(t, 1), (stage_args){10, .calls = calls + ITEMS}),
        adder("anywhere", (hd_place){0}, (stage_args){100, .calls = calls + (size_t)2 * ITEMS})};
    run_items(PIPELINE(t, stages, .priority = 1), numbered_items(1), ITEMS, has_111_added);
    for (int i = 0; i < 3 * ITEMS; i++) assert_int_equal(calls[i].runs, 1);
    for (int i = 0; i < ITEMS; i++) {
        assert_int_equal(calls[i].device, HD_HOST);
        assert_int_equal(calls[ITEMS + i].device, 1 % t->devices);
    }
}

TEST(items_differ_in_size) {
    hd_item *items = numbered_items(10);
    for (uint32_t i = 0; i < ITEMS; i++) {
        const size_t words = i == 7 ? 3 * MIB / 4 : i % 5 * i * 37;
        items[i].bytes = words * sizeof(uint32_t);
        items[i].input = fill_words(
            i % 2 ? host_memory(items[i].bytes) : pinned_memory(t, items[i].bytes + 1), words, 1000 * i);
    }
    run_items(over_devices(t), items, ITEMS, has_111_added);
}

TEST(a_length_set_by_a_stage_passes_on) {
    hd_item *items = numbered_items(1);
    for (size_t i = 0; i < ITEMS; i++) args_of(&items[i])->length = i % 4 * 40;
    run_items(over_devices(t), items, ITEMS, has_111_added);
}

TEST(results_go_to_the_items_own_memory) {
    hd_item *items = numbered_items(100);
    for (size_t i = 0; i < ITEMS; i++) {
        items[i].output_capacity = (1 + i % 2) * BYTES;
        items[i].output = i % 3 ? host_memory(2 * BYTES) : pinned_memory(t, 2 * BYTES);
    }
    run_items(over_devices(t), items, ITEMS, has_111_added);
    for (size_t i = 0; i < ITEMS; i++) WORDS_ARE(items[i].output, 1000 * i + 111);
}

TEST(an_output_that_is_too_small_is_not_overrun) {
    hd_pipeline *pipeline = over_devices(t);
    uint32_t *output = host_memory(BYTES);
    hd_item item = item_of(1, (item_args){0});
    item.output = output;
    item.output_capacity = BYTES / 2;
    hd_status status = hd_pipeline_push(pipeline, &item);
    hd_result result = {0};
    if (!status) {
        OK(hd_pipeline_pop(pipeline, &result));
        status = (hd_status)result.status;
    }
    assert_true(status >= HD_ERR_INVALID);
    ALL_EQUAL(output + WORDS / 2, WORDS / 2, 0);
}

static size_t shrink(size_t input_bytes, const void *stage, const void *item) {
    return input_bytes / ((const stage_args *)stage)->add - ((const item_args *)item)->at;
}

TEST(a_stage_sizes_its_output) {
    hd_stage stages[] = {adder("half", nth_device(t, 0), (stage_args){.add = 2}),
                         adder("same", hd_on_host(), (stage_args){.add = 1}),
                         adder("quarter", nth_device(t, 1), (stage_args){.add = 4})};
    stages[0].output_bytes = stages[2].output_bytes = shrink;
    hd_pipeline *pipeline = PIPELINE(t, stages, .depth = 1);
    push(pipeline, item_of(10, (item_args){.at = 16}));
    const hd_result result = pop(pipeline, 0);
    assert_int_equal(result.bytes, (BYTES / 2 - 16) / 4 - 16);
    ALL_EQUAL(result.output, result.bytes / sizeof(uint32_t), 17);
}

TEST(the_first_stage_may_be_a_source) {
    hd_pipeline *pipeline = over_devices(t);
    push(pipeline, (hd_item){.bytes = BYTES});
    const hd_result result = pop(pipeline, 0);
    assert_int_equal(result.bytes, BYTES);
    WORDS_ARE(result.output, 111);
}

TEST(descriptors_and_arguments_are_copied) {
    char name[] = "original";
    uint32_t *initial = fill_words(host_memory(BYTES), WORDS, 50);
    hd_stage stages[] = {adder("held", hd_on_host(), (stage_args){.add = 2}),
                         adder(name, nth_device(t, 0), (stage_args){1, .has_state = true})};
    stages[1].initial_state = initial;
    hd_pipeline *pipeline = PIPELINE(t, stages, .depth = 2);
    memset((void *)stages[1].args, 0, stages[1].args_bytes);
    memset(stages, 0, sizeof stages);
    memset(name, 'x', sizeof name - 1);
    memset(initial, 0, BYTES);

    gate *hold = new_gate(t);
    push(pipeline, item_of(100, (item_args){2, .gate = hold}));
    hd_item broken = item_of(0, (item_args){1, .fails = true});
    push(pipeline, broken);
    *args_of(&broken) = (item_args){0};
    open_gate(hold);
    WORDS_ARE(pop(pipeline, 0).output, 153);
    hd_result result;
    OK(hd_pipeline_pop(pipeline, &result));
    CONTAINS(result.error, "original");
}

/* Items 3, 8, 13... fail, at each stage in turn. */
static hd_item *items_with_failures(void) {
    static const uint32_t stages[] = {1, 10, 100};
    hd_item *items = numbered_items(1);
    for (size_t i = 3; i < ITEMS; i += 5) *args_of(&items[i]) = (item_args){stages[i % 3], .fails = true};
    return items;
}

static void failed_or_has_111_added(const hd_result *result) {
    static const char *const stages[] = {"one", "ten", "hundred"};
    if (result->index % 5 != 3) {
        has_111_added(result);
        return;
    }
    char cause[32];
    (void)snprintf(cause, sizeof cause, "item %d is broken", (int)result->index);
    assert_int_equal(result->status, HD_ERR_TASK);
    assert_null(result->output);
    assert_non_null(result->tag);
    CONTAINS(result->error, stages[result->index % 3]);
    CONTAINS(result->error, "device");
    CONTAINS(result->error, cause);
}

TEST(a_failed_item_is_reported_while_the_rest_flow) {
    hd_pipeline *pipeline = over_devices(t);
    run_items(pipeline, items_with_failures(), ITEMS, failed_or_has_111_added);
    hd_pipeline_stats stats;
    OK(hd_pipeline_measure(pipeline, &stats));
    assert_int_equal(stats.failed, (ITEMS + 1) / 5);
    assert_int_equal(stats.finished, ITEMS);
    OK(hd_wait(t->rt));
}

/* The middle stage keeps the total of what reached it and did not fail there. */
static void has_the_running_total(const hd_result *result) {
    uint64_t total = 0;
    for (uint64_t i = 0; i <= result->index; i++)
        if (i % 5 != 3 || i % 3 == 2) total += 1000 * i + 11;
    assert_int_equal(result->status, result->index % 5 == 3 ? HD_ERR_TASK : HD_OK);
    if (!result->status) WORDS_ARE(result->output, total + 100);
}

TEST(state_sees_items_in_order_and_outlives_failures) {
    const hd_place places[] = {nth_device(t, 1), hd_on_host(), {HD_ANYWHERE, 0}};
    for (size_t i = 0; i < COUNT(places); i++) {
        const hd_stage stages[] = {adder("before", hd_on_host(), (stage_args){.add = 1}),
                                   adder("total", places[i], (stage_args){10, .has_state = true}),
                                   adder("after", nth_device(t, 2), (stage_args){.add = 100})};
        run_items(PIPELINE(t, stages, .depth = 8), items_with_failures(), ITEMS, has_the_running_total);
    }
}

TEST(replicas_take_turns) {
    skip_unless(t->devices > 1);
    const int first = t->devices > 2;
    probe *calls = new_probes(ITEMS);
    hd_stage stages[] = {adder("slow", hd_on_device(first), (stage_args){11, .calls = calls}),
                         adder("quick", hd_on_device(0), (stage_args){.add = 100})};
    stages[0].replicas = 2;
    run_items(PIPELINE(t, stages, .depth = 0), numbered_items(11), ITEMS, has_111_added);
    for (int i = 0; i < ITEMS; i++) assert_int_equal(calls[i].device, first + i % 2);
}

static int add_by_way_of_scratch(const hd_call *call) {
    sum work = {.add = 100,
                .in = {hd_ptr(call, HD_STAGE_IN)},
                .in_count = 1,
                .out = hd_scratch(call),
                .words = WORDS};
    if (!work.out) return hd_fail(call, "no scratch");
    const int error = perform(call, &work);
    work.add = 11;
    work.in[0] = work.out;
    work.out = hd_ptr(call, HD_STAGE_OUT);
    return error ? error : perform(call, &work);
}

TEST(a_stage_has_scratch) {
    const hd_stage stages[] = {
        {"scratch", add_by_way_of_scratch, add_by_way_of_scratch, .scratch_bytes = BYTES}};
    run_items(PIPELINE(t, stages, .depth = 6), numbered_items(0), ITEMS, has_111_added);
}

TEST(a_bad_descriptor_is_refused) {
    const hd_body body = step_body;
    const hd_stage bad[] = {
        {.name = "no body"},
        {"no such device", body, body, .on = hd_on_device(t->devices)},
        {"replicated state", body, body, .state_bytes = 4, .replicas = 2},
        {"no arguments", body, body, .args_bytes = 4},
    };
    hd_pipeline *pipeline = NULL;
    for (size_t i = 0; i < COUNT(bad); i++)
        check_status(HD_ERR_INVALID,
                     hd_pipeline_create(t->rt, &(hd_pipeline_desc){&bad[i], .stage_count = 1}, &pipeline),
                     bad[i].name, __FILE__, __LINE__);
    GIVES(HD_ERR_INVALID, hd_pipeline_create(t->rt, &(hd_pipeline_desc){.stages = bad}, &pipeline));
    GIVES(HD_ERR_INVALID, hd_pipeline_create(t->rt, &(hd_pipeline_desc){.stage_count = 1}, &pipeline));
    assert_null(pipeline);
}

TEST(a_plain_task_has_no_item) {
    const hd_stage stage = adder("stray", nth_device(t, 0), (stage_args){.add = 1});
    const hd_task_desc desc = {
        stage.name,         stage.cpu,
        stage.cuda,         .uses = {hd_read(alloc_words(t)), hd_write(alloc_words(t))},
        .args = stage.args, .args_bytes = stage.args_bytes};
    OK(hd_submit(t->rt, &desc, NULL));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("pipeline");
}
