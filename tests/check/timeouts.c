/* A wait that runs out says what is stuck and on what, and loses nothing. Gates hold the work, and the
 * time-out is on only while they are shut, so no verdict depends on speed. */
#include "reports.h"
#include "stages.h"

#define BRIEF_SECONDS 0.005

#define TIMES_OUT(call, ...)                                                                                 \
    (OK(hd_team_set_timeout(t->team, BRIEF_SECONDS)), GIVES(HD_ERR_TIMEOUT, call), show(hd_last_error()),    \
     SAYS(hd_last_error(), __VA_ARGS__), OK(hd_team_set_timeout(t->team, 0)))

/* 'last' waits for 'middle' because of 'b', and that for 'stuck' because of 'a'. In the end b is 1 + 2 + 4.
 */
typedef struct chain {
    gate *hold;
    hd_data b;
    uint32_t *result;
    hd_task last;
} chain;

static chain stick(fixture *t, hd_config config, hd_place first, hd_group *group) {
    use_new_runtime(t, config);
    const hd_group in = group ? *group = new_group(t) : (hd_group){0};
    chain made = {new_gate(t), .result = host_memory(BYTES)};
    const hd_data a = new_data(t, (hd_data_desc){.name = "a", .bytes = BYTES});
    made.b = new_data(t, (hd_data_desc){.name = "b", .host = made.result, .bytes = BYTES});
    SUBMIT(t, .name = "stuck", .on = first, .uses = {hd_write(a)}, .add = 1, .gate = made.hold);
    SUBMIT(t, .name = "middle", .on = nth_device(t, 1), .uses = {hd_read(a), hd_write(made.b)}, .add = 2);
    made.last =
        SUBMIT(t, .name = "last", .on = nth_device(t, 2), .uses = {hd_rw(made.b)}, .add = 4, .group = in);
    await_entry(made.hold);
    return made;
}

static void finish(const fixture *t, chain work, uint32_t expected) {
    open_gate(work.hold);
    OK(hd_wait(t->rt));
    WORDS_ARE(work.result, expected);
}

TEST(of_the_runtime_and_of_a_task) {
    const hd_place places[] = {hd_on_device(0), hd_on_host()};
    for (size_t i = 0; i < COUNT(places); i++) {
        const chain work = stick(t, (hd_config){0}, places[i], NULL);
        TIMES_OUT(hd_task_wait(t->rt, work.last), "hd_task_wait", "'last'", "'middle'", "'stuck'", "'a'");
        TIMES_OUT(hd_wait(t->rt), "hd_wait", "'stuck'", i ? "host" : "device 0");
        TIMES_OUT(hd_wait(t->rt), "'stuck'");
        finish(t, work, 7);
        OK(hd_task_wait(t->rt, work.last));
    }
}

TEST(of_a_reader_behind_a_batch) {
    use_new_runtime(t, (hd_config){0});
    const hd_data data = new_data(t, (hd_data_desc){.name = "x", .host = host_memory(BYTES), .bytes = BYTES});
    gate *const hold = hold_a_batch_that_writes_late(t, data);
    const hd_task reader = SUBMIT(t, .name = "reader", .uses = {hd_read(data)});
    TIMES_OUT(hd_task_wait(t->rt, reader), "'reader'", "because of 'x'");
    open_gate(hold);
    OK(hd_wait(t->rt));
}

TEST(of_a_group) {
    hd_group group;
    const chain work = stick(t, (hd_config){0}, hd_on_device(0), &group);
    TIMES_OUT(hd_group_wait(t->rt, group), "hd_group_wait", "'last'", "'middle'", "'stuck'");
    TIMES_OUT(hd_group_destroy(t->rt, group), "hd_group_destroy", "'stuck'");
    open_gate(work.hold);
    OK(hd_group_wait(t->rt, group));
    WORDS_ARE(work.result, 7);
}

TEST(of_an_acquire_which_then_holds_nothing) {
    const hd_place places[] = {hd_on_device(0), hd_on_host()};
    for (size_t i = 0; i < COUNT(places); i++) {
        const chain work = stick(t, (hd_config){0}, places[i], NULL);
        TIMES_OUT(hd_acquire(t->rt, hd_read(work.b), NULL), "hd_acquire", "'b'", "'last'", "'stuck'");
        TIMES_OUT(hd_acquire(t->rt, hd_write(work.b), NULL), "of 'b' that timed out", "task 'stuck'");
        GIVES(HD_ERR_INVALID, hd_release(t->rt, work.b));
        SUBMIT(t, .uses = {hd_rw(work.b)}, .add = 8);
        finish(t, work, 15);
        DATUM_IS(t, work.b, 15);
    }
}

TEST(of_a_full_window_which_then_takes_nothing) {
    const chain work = stick(t, (hd_config){.window = 3}, hd_on_device(0), NULL);
    const step extra = {.uses = {hd_rw(work.b)}, .add = 8};
    const hd_task_desc desc = describe(&extra);
    TIMES_OUT(hd_submit(t->rt, &desc, NULL), "window", "'stuck'");
    assert_int_equal(counters(t, HD_ALL_DEVICES).tasks_submitted, 3);
    open_gate(work.hold);
    OK(hd_submit(t->rt, &desc, NULL));
    finish(t, work, 15);
}

TEST(a_failure_outlasts_a_time_out) {
    const chain work = stick(t, (hd_config){0}, hd_on_device(0), NULL);
    GIVES(HD_ERR_TASK, hd_task_wait(t->rt, SUBMIT(t, .name = "broken", .on = hd_on_host(), .result = 1)));
    TIMES_OUT(hd_wait(t->rt), "'stuck'");
    open_gate(work.hold);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("'broken'");
}

typedef struct holder {
    hd_runtime *rt;
    hd_data data;
    gate *hold;
} holder;

static void *hold_datum(void *context) {
    const holder *const self = context;
    if (hd_acquire(self->rt, hd_rw(self->data), NULL)) return NULL;
    run_sum(&(sum){.gate = self->hold});
    hd_release(self->rt, self->data);
    return NULL;
}

TEST(behind_another_threads_acquire) {
    use_new_runtime(t, (hd_config){0});
    holder *const other = host_memory(sizeof *other);
    *other = (holder){t->rt, new_data(t, (hd_data_desc){.name = "held", .bytes = BYTES}), new_gate(t)};
    start_thread(hold_datum, other);
    await_entry(other->hold);
    const hd_task task = SUBMIT(t, .name = "patient", .uses = {hd_rw(other->data)}, .add = 3);
    TIMES_OUT(hd_task_wait(t->rt, task), "'patient'", "acquire", "'held'", "released");
    TIMES_OUT(hd_wait(t->rt), "acquire", "'held'");
    open_gate(other->hold);
    DATUM_IS(t, other->data, 3);
}

TEST(of_a_pipeline) {
    use_new_runtime(t, (hd_config){0});
    gate *const hold = new_gate(t);
    const hd_stage stages[] = {adder("decode", nth_device(t, 0), (stage_args){.add = 1}),
                               adder("filter", nth_device(t, 1), (stage_args){.add = 2})};
    hd_pipeline *const pipeline = PIPELINE(t, stages, .depth = 2);
    hd_result result;
    TIMES_OUT(hd_pipeline_pop(pipeline, &result), "hd_pipeline_pop", "empty");
    push(pipeline, item_of(10, (item_args){.at = 1, .gate = hold}));
    push(pipeline, item_of(20, (item_args){0}));
    await_entry(hold);
    const hd_item third = item_of(30, (item_args){0});
    TIMES_OUT(hd_pipeline_push(pipeline, &third), "hd_pipeline_push", "pop");
    TIMES_OUT(hd_pipeline_pop(pipeline, &result), "hd_pipeline_pop", "'filter'", "'decode'");
    open_gate(hold);
    WORDS_ARE(pop(pipeline, 0).output, 13);
    push(pipeline, third);
    WORDS_ARE(pop(pipeline, 1).output, 23);
    WORDS_ARE(pop(pipeline, 2).output, 33);
}

TEST(of_streams_and_events) {
    use_new_runtime(t, (hd_config){0});
    const hd_stream left = named_stream(t, 0, "left"), right = named_stream(t, 1, "right");
    const hd_event done = new_event(t, 0);
    uint32_t *const words = pinned_memory(t, BYTES);
    gate *const hold = new_gate(t);
    const step gated = {.to = words, .add = 1, .gate = hold};
    const hd_launch_desc desc = {"stuck", step_body, step_body, &gated, .args_bytes = sizeof gated};
    OK(hd_stream_launch(t->team, left, &desc));
    OK(hd_stream_record(t->team, left, done));
    OK(hd_stream_wait(t->team, right, done));
    LAUNCH(t, right, .name = "behind", .from = words, .to = words, .add = 2);
    await_entry(hold);
    TIMES_OUT(hd_stream_sync(t->team, right), "hd_stream_sync", "'right'", "'left'", "'stuck'");
    TIMES_OUT(hd_event_sync(t->team, done), "hd_event_sync", "'left'", "'stuck'");
    TIMES_OUT(hd_team_sync(t->team), "hd_team_sync", "'left'", "'stuck'");
    open_gate(hold);
    OK(hd_event_sync(t->team, done));
    OK(hd_stream_sync(t->team, right));
    WORDS_ARE(words, 3);
}

TEST(teach_the_checker_nothing) {
    use_checker(t);
    const hd_stream stream = named_stream(t, 0, "left");
    char *const memory = pinned_memory(t, BYTES);
    gate *const hold = new_gate(t);
    LAUNCH(t, stream, .name = "stuck", .gate = hold);
    const int line = AT(hd_stream_launch(t->team, stream, DECLARES("writer", {memory, BYTES, HD_WRITE})));
    await_entry(hold);
    TIMES_OUT(hd_stream_sync(t->team, stream), "'stuck'", "'writer'");
    CITES(hd_last_error(), line);

    TIMES_OUT(hd_team_sync(t->team), "'stuck'");
    GIVES(HD_ERR_CHECK, hd_host_touch(t->team, memory, 1, HD_READ));
}

static void *open_late(void *context) {
    sleep_us((uint32_t)(5 * BRIEF_SECONDS * 1e6));
    open_gate(context);
    return NULL;
}

/* Were the gate to open before the call, that would only make the case pass for a lesser reason. */
static chain stick_for_a_while(fixture *t) {
    const chain work = stick(t, (hd_config){0}, hd_on_device(0), NULL);
    OK(hd_team_set_timeout(t->team, BRIEF_SECONDS));
    start_thread(open_late, work.hold);
    return work;
}

TEST(calls_that_give_memory_back_have_none) {
    chain work = stick_for_a_while(t);
    OK(hd_unwrap(t->rt, work.b, NULL));
    WORDS_ARE(work.result, 7);
    OK(hd_team_set_timeout(t->team, 0));

    join_threads();
    work = stick_for_a_while(t);
    destroy_runtime(t);
    WORDS_ARE(work.result, 7);

    use_new_runtime(t, (hd_config){0});
    gate *const hold = new_gate(t);
    const hd_stage stages[] = {adder("slow", hd_on_host(), (stage_args){.add = 1})};
    hd_pipeline *const pipeline = PIPELINE(t, stages);
    push(pipeline, item_of(0, (item_args){.at = 1, .gate = hold}));
    await_entry(hold);
    OK(hd_team_set_timeout(t->team, BRIEF_SECONDS));
    start_thread(open_late, hold);
    destroy_pipeline(pipeline);
    assert_true(__atomic_load_n(&hold->open, __ATOMIC_ACQUIRE));
    OK(hd_team_set_timeout(t->team, 0));
}

TEST(allocating_has_none) {
    use_new_runtime(t, (hd_config){.memory_bytes = MIB});
    gate *const hold = new_gate(t);
    void *memory = NULL;
    OK(hd_mem_alloc(t->team, 0, MIB, &memory));
    LAUNCH(t, new_stream(t, 0), .to = memory, .gate = hold);
    OK(hd_mem_free(t->team, memory));
    OK(hd_team_set_timeout(t->team, BRIEF_SECONDS));
    start_thread(open_late, hold);
    device_memory(t, 0, MIB);
    assert_true(__atomic_load_n(&hold->open, __ATOMIC_ACQUIRE));
    OK(hd_team_set_timeout(t->team, 0));
}

/* A wait writes back in portions. By the modelled clock each takes 1.6 s, and all of them 3.4 s. */
TEST(one_time_out_covers_all_the_write_backs_of_a_wait) {
    enum { DATA = 34000 };
    skip_unless(t->devices == 1 && !is_gpu(t, 0));
    char *const bytes = host_memory(DATA);
    hd_runtime *rt = NULL;
    OK(hd_create(&(hd_config){.devices = "host:1", .model = &(hd_model){.launch_us = 100, .dry_run = 1}},
                 &rt));
    hd_task last = {0};
    for (size_t i = 0; i < DATA; i++) {
        hd_data data;
        OK(hd_wrap(rt, &(hd_data_desc){.host = bytes + i, .bytes = 1}, &data));
        OK(hd_submit(rt, &(hd_task_desc){.cpu = step_body, .uses = {hd_write(data)}}, &last));
    }
    OK(hd_task_wait(rt, last));
    const double start = hd_team_seconds(hd_runtime_team(rt));
    OK(hd_team_set_timeout(hd_runtime_team(rt), 2.5));
    const hd_status status = hd_wait(rt);
    const double waited = hd_team_seconds(hd_runtime_team(rt)) - start;
    hd_destroy(rt);
    assert_int_equal(status, HD_ERR_TIMEOUT);
    assert_in_range((uint64_t)(1000 * waited), 2490, 2510);
}

/* The writer has a replica of its own, so it does not wait for the reader. */
TEST(names_no_conflict_that_is_not_waited_for) {
    skip_unless(t->devices > 1 && !is_gpu(t, 0));
    use_new_runtime(t, (hd_config){0});
    const hd_data a = new_data(t, (hd_data_desc){.name = "a", .bytes = BYTES}),
                  b = new_data(t, (hd_data_desc){.name = "b", .bytes = BYTES});
    gate *const first = new_gate(t), *const second = new_gate(t);
    SUBMIT(t, .name = "cause", .on = hd_on_device(1), .uses = {hd_write(b)}, .gate = first);
    await_entry(first);
    SUBMIT(t, .name = "bystander", .on = hd_on_device(0), .uses = {hd_read(a)}, .gate = second);
    const hd_task writer =
        SUBMIT(t, .name = "writer", .on = hd_on_device(1), .uses = {hd_write(a), hd_read(b)});
    TIMES_OUT(hd_task_wait(t->rt, writer), "'writer'", "because of 'b' waits for task 'cause'");
    assert_null(strstr(hd_last_error(), "bystander"));
    assert_null(strstr(hd_last_error(), "oldest"));
    open_gate(first);
    OK(hd_task_wait(t->rt, writer));
    open_gate(second);
    OK(hd_wait(t->rt));
}

TEST(names_the_oldest_work_if_the_chain_ends_elsewhere) {
    use_new_runtime(t, (hd_config){.host_threads = 1});
    gate *const hold = new_gate(t);
    SUBMIT(t, .name = "stuck", .on = hd_on_host(), .gate = hold);
    await_entry(hold);
    SUBMIT(t, .name = "innocent", .on = hd_on_host());
    TIMES_OUT(hd_wait(t->rt), "task 'innocent'", "the oldest work in flight is 'stuck' on the host");
    open_gate(hold);
    OK(hd_wait(t->rt));
}

TEST(names_no_writer_whose_version_was_overwritten) {
    skip_unless(t->devices > 1 && !is_gpu(t, 0));
    use_new_runtime(t, (hd_config){0});
    const hd_data x = new_data(t, (hd_data_desc){.name = "x", .bytes = BYTES});
    holder *const other = host_memory(sizeof *other);
    *other = (holder){t->rt, new_data(t, (hd_data_desc){.name = "held", .bytes = BYTES}), new_gate(t)};
    start_thread(hold_datum, other);
    await_entry(other->hold);
    gate *const hold = new_gate(t);
    SUBMIT(t, .name = "old writer", .on = hd_on_device(0), .uses = {hd_write(x)}, .gate = hold);
    await_entry(hold);
    SUBMIT(t, .name = "new writer", .on = hd_on_device(1), .uses = {hd_write(x)});
    OK(hd_prefetch(t->rt, other->data, 1));
    const hd_task reader = SUBMIT(t, .on = hd_on_device(1), .uses = {hd_read(x), hd_rw(other->data)});
    TIMES_OUT(hd_task_wait(t->rt, reader), "prefetch", "an acquire of 'held'");
    assert_null(strstr(hd_last_error(), "writer"));
    open_gate(other->hold);
    open_gate(hold);
    OK(hd_wait(t->rt));
}
