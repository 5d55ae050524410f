/* Depth, back-pressure, the end of a pipeline, and its statistics. */
#include "stages.h"

enum { DEPTH = 3, ITEMS = 40 };

static hd_pipeline *two_stages(const fixture *t, size_t depth, probe *second_calls) {
    const hd_stage stages[] = {adder("first", hd_on_host(), (stage_args){.add = 1}),
                               adder("second", nth_device(t, 1), (stage_args){10, .calls = second_calls})};
    return PIPELINE(t, stages, .depth = depth);
}

static hd_pipeline_stats measure(hd_pipeline *pipeline) {
    hd_pipeline_stats stats = {0};
    OK(hd_pipeline_measure(pipeline, &stats));
    return stats;
}

static size_t push_until_full(hd_pipeline *pipeline) {
    const hd_item item = item_of(0, (item_args){0});
    size_t pushed = 0;
    while (pushed < ITEMS && hd_pipeline_try_push(pipeline, &item) == HD_OK) pushed++;
    GIVES(HD_BUSY, hd_pipeline_try_push(pipeline, &item));
    return pushed;
}

TEST(the_depth_counts_items_until_they_are_popped) {
    hd_pipeline *pipeline = two_stages(t, DEPTH, NULL);
    assert_int_equal(push_until_full(pipeline), DEPTH);
    AWAIT(measure(pipeline).finished == DEPTH);
    assert_int_equal(push_until_full(pipeline), 0);
    const hd_result oldest = pop(pipeline, 0);
    assert_int_equal(push_until_full(pipeline), 1);
    assert_int_equal(measure(pipeline).peak_in_flight, DEPTH);
    /* The new item has taken its place, but not its memory. */
    AWAIT(measure(pipeline).finished == DEPTH + 1);
    WORDS_ARE(oldest.output, 11);
}

TEST(a_result_lasts_until_the_next_pop) {
    hd_pipeline *pipeline = two_stages(t, 1, NULL);
    push(pipeline, item_of(100, (item_args){0}));
    const hd_result first = pop(pipeline, 0);
    push(pipeline, item_of(200, (item_args){0}));
    AWAIT(measure(pipeline).finished == 2);
    WORDS_ARE(first.output, 111);
    WORDS_ARE(pop(pipeline, 1).output, 211);
}

TEST(the_default_depth_is_four_plus_two_a_stage_or_replica) {
    assert_int_equal(push_until_full(two_stages(t, 0, NULL)), 8);
    hd_stage stages[] = {adder("wide", hd_on_device(0), (stage_args){.add = 1})};
    stages[0].replicas = (size_t)t->devices;
    assert_int_equal(push_until_full(PIPELINE(t, stages, .depth = 0)), 4 + 2 * t->devices);
}

TEST(a_pop_does_not_pass_the_oldest_item) {
    hd_pipeline *pipeline = two_stages(t, DEPTH, NULL);
    hd_result result;
    GIVES(HD_BUSY, hd_pipeline_try_pop(pipeline, &result));
    gate *hold = new_gate(t);
    push(pipeline, item_of(100, (item_args){1, .gate = hold}));
    push(pipeline, item_of(200, (item_args){0}));
    AWAIT(measure(pipeline).finished == 1);
    GIVES(HD_BUSY, hd_pipeline_try_pop(pipeline, &result));
    open_gate(hold);
    AWAIT(hd_pipeline_try_pop(pipeline, &result) == HD_OK);
    WORDS_ARE(result.output, 111);
    OK(hd_pipeline_try_pop(pipeline, &result));
    WORDS_ARE(result.output, 211);
}

typedef struct producer {
    hd_pipeline *pipeline;
    hd_item items[ITEMS];
    atomic_int pushed;
} producer;

static void *push_all_and_close(void *context) {
    producer *self = context;
    while (self->pushed < ITEMS && hd_pipeline_push(self->pipeline, &self->items[self->pushed]) == HD_OK)
        self->pushed++;
    /* By now the consumer is probably waiting for an item that never comes. */
    sleep_us(SLOW_US);
    hd_pipeline_close(self->pipeline);
    return NULL;
}

static void feed_from_another_thread(const fixture *t) {
    producer *other = host_memory(sizeof *other);
    other->pipeline = two_stages(t, DEPTH, NULL);
    for (uint32_t i = 0; i < ITEMS; i++) other->items[i] = item_of(100 * i, (item_args){0});
    start_thread(push_all_and_close, other);
    AWAIT(other->pushed >= DEPTH);
    sleep_us(SLOW_US);
    assert_int_equal(other->pushed, DEPTH);
    for (uint64_t i = 0; i < ITEMS; i++) WORDS_ARE(pop(other->pipeline, i).output, 100 * i + 11);
    GIVES(HD_END, hd_pipeline_pop(other->pipeline, &(hd_result){0}));
    assert_int_equal(measure(other->pipeline).peak_in_flight, DEPTH);
}

TEST(a_push_blocks_until_another_thread_pops) { feed_from_another_thread(t); }

TEST(a_pipeline_may_be_deeper_than_the_window) {
    use_runtime(t, (hd_config){.window = 4});
    feed_from_another_thread(t);
}

TEST(closing_ends_pushes_but_not_results) {
    hd_pipeline *pipeline = two_stages(t, DEPTH, NULL);
    const hd_item item = item_of(100, (item_args){1, .delay_us = SLOW_US});
    push(pipeline, item);
    OK(hd_pipeline_close(pipeline));
    GIVES(HD_ERR_INVALID, hd_pipeline_push(pipeline, &item));
    GIVES(HD_ERR_INVALID, hd_pipeline_try_push(pipeline, &item));
    WORDS_ARE(pop(pipeline, 0).output, 111);
    GIVES(HD_END, hd_pipeline_pop(pipeline, &(hd_result){0}));
    GIVES(HD_END, hd_pipeline_try_pop(pipeline, &(hd_result){0}));
}

static void succeeded(const hd_result *result) { assert_int_equal(result->status, HD_OK); }

TEST(the_depth_bounds_memory) {
    const size_t bytes = 256 * KIB;
    /* The items would fill the device more than once over. */
    use_runtime(t, (hd_config){.memory_bytes = 8 * MIB});
    hd_item items[ITEMS];
    items[0] = (hd_item){.input = host_memory(bytes), .bytes = bytes};
    for (size_t i = 1; i < ITEMS; i++) items[i] = items[0];
    run_items(two_stages(t, DEPTH, NULL), items, ITEMS, succeeded);
}

TEST(an_item_too_large_for_a_device_fails_alone) {
    use_runtime(t, (hd_config){.memory_bytes = 8 * MIB});
    const hd_stage stages[] = {adder("only", hd_on_device(0), (stage_args){.add = 1})};
    hd_pipeline *pipeline = PIPELINE(t, stages, .depth = 2);
    push(pipeline, (hd_item){.input = host_memory(9 * MIB), .bytes = 9 * MIB});
    push(pipeline, item_of(1, (item_args){0}));
    hd_result result;
    OK(hd_pipeline_pop(pipeline, &result));
    assert_int_equal(result.status, HD_ERR_MEMORY);
    CONTAINS(result.error, "only");
    WORDS_ARE(pop(pipeline, 1).output, 2);
}

typedef struct opener {
    gate *hold;
    atomic_bool opened;
} opener;

static void *open_soon(void *context) {
    opener *self = context;
    sleep_us(5 * SLOW_US);
    self->opened = true;
    open_gate(self->hold);
    return NULL;
}

/* The thread cannot tell when destruction has begun, so a slow machine may need another attempt. */
TEST(destroying_waits_for_what_has_begun_and_cancels_the_rest) {
    for (bool cancelled = false; !cancelled;) {
        probe *second_calls = new_probes(1);
        hd_pipeline *pipeline = two_stages(t, DEPTH, second_calls);
        opener *other = host_memory(sizeof *other);
        other->hold = new_gate(t);
        push(pipeline, item_of(0, (item_args){1, .gate = other->hold}));
        await_entry(other->hold);
        start_thread(open_soon, other);
        destroy_pipeline(pipeline);
        assert_true(other->opened);
        OK(hd_wait(t->rt));
        cancelled = second_calls->runs == 0;
    }
}

TEST(the_runtime_destroys_pipelines_left_open) {
    use_new_runtime(t, (hd_config){.devices = "host:2"});
    probe *calls = new_probes(DEPTH);
    hd_pipeline *pipeline = two_stages(t, DEPTH, calls);
    for (int i = 0; i < DEPTH; i++) push(pipeline, item_of(0, (item_args){10, .delay_us = SLOW_US}));
    pop(pipeline, 0);
    destroy_runtime(t);
    assert_int_equal(calls[0].runs, 1);
}

TEST(pipelines_and_tasks_share_a_runtime_but_not_failures) {
    hd_pipeline *const pipelines[] = {two_stages(t, DEPTH, NULL), two_stages(t, DEPTH, NULL)};
    push(pipelines[0], item_of(0, (item_args){10, .fails = true}));
    push(pipelines[1], item_of(100, (item_args){0}));
    assert_usable(t);
    SUBMIT(t, .result = 1);
    destroy_pipeline(pipelines[0]);
    WORDS_ARE(pop(pipelines[1], 0).output, 111);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
}

static void assert_close(double actual, double expected) {
    if (actual < 0.98 * expected || actual > 1.02 * expected)
        FAIL("%g is not within 2%% of %g", actual, expected);
}

/* Of the latencies, at least `fraction` lie at or below the percentile, and the rest at or above. */
static void assert_percentile(double percentile, double fraction, const double *latencies) {
    int at_most = 0;
    int at_least = 0;
    for (size_t i = 0; i < ITEMS; i++) {
        at_most += 0.98 * latencies[i] <= percentile;
        at_least += 1.02 * latencies[i] >= percentile;
    }
    assert_true(at_most >= (int)(fraction * ITEMS));
    assert_true(at_least >= (int)((1 - fraction) * ITEMS));
}

TEST(statistics_agree_with_the_results) {
    hd_pipeline *pipeline = two_stages(t, 1, NULL);
    assert_memory_equal((hd_pipeline_stats[]){measure(pipeline)}, &(hd_pipeline_stats){0},
                        sizeof(hd_pipeline_stats));
    double latencies[ITEMS];
    double total = 0;
    double longest = 0;
    for (uint32_t i = 0; i < ITEMS; i++) {
        const uint32_t delay_us = 100 + 2 * i * i;
        push(pipeline, item_of(0, (item_args){1, .delay_us = delay_us, .length = BYTES / 4}));
        latencies[i] = pop(pipeline, i).seconds;
        assert_true(latencies[i] >= 1e-6 * delay_us);
        total += latencies[i];
        if (latencies[i] > longest) longest = latencies[i];
    }
    const hd_pipeline_stats stats = measure(pipeline);
    assert_int_equal(stats.pushed, ITEMS);
    assert_int_equal(stats.finished, ITEMS);
    assert_int_equal(stats.failed, 0);
    assert_int_equal(stats.bytes_in, ITEMS * BYTES);
    assert_int_equal(stats.bytes_out, ITEMS * BYTES / 4);
    assert_true(stats.seconds >= 0.999 * total);
    assert_close(stats.items_per_second, ITEMS / stats.seconds);
    assert_close(stats.bytes_in_per_second, (double)stats.bytes_in / stats.seconds);
    assert_close(stats.latency_max, longest);
    assert_percentile(stats.latency_p50, 0.5, latencies);
    assert_percentile(stats.latency_p90, 0.9, latencies);
    assert_percentile(stats.latency_p99, 0.99, latencies);
}

typedef struct late_pusher {
    hd_runtime *rt;
    hd_pipeline *pipeline;
    hd_item item;
    hd_stage stage;
    hd_status pushed, created;
} late_pusher;

static int push_until_closed(const hd_call *call) {
    late_pusher *const self = context_of(call);
    while ((self->pushed = hd_pipeline_try_push(self->pipeline, &self->item)) <= HD_BUSY) sleep_us(100);
    self->created = hd_pipeline_create(
        self->rt, &(hd_pipeline_desc){.stages = &self->stage, .stage_count = 1}, &self->pipeline);
    if (!self->created) self->created = hd_pipeline_try_push(self->pipeline, &self->item);
    return 0;
}

TEST(bodies_may_use_pipelines_while_the_runtime_is_destroyed) {
    use_new_runtime(t, (hd_config){.host_threads = 2});
    late_pusher pusher = {t->rt, two_stages(t, DEPTH, NULL), item_of(0, (item_args){0}),
                          adder("late", hd_on_host(), (stage_args){.add = 1}), .created = HD_BUSY};
    submit_body(t, (hd_task_desc){.on = hd_on_host()}, push_until_closed, &pusher);
    destroy_runtime(t);
    assert_int_equal(pusher.pushed, HD_ERR_INVALID);
    assert_int_equal(pusher.created, HD_OK);
}
