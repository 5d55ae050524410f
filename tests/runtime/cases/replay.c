/* Recordings: what a replay does, and the kinds of task that it may hold. */
#include "block_step.h"
#include "recorded.h"

#include <heddle/cuda.h>

TEST(nothing_runs_while_recording) {
    const wrapped x = wrap_words(t, 1);
    probe *bodies = new_probes(1);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    OK(hd_recording_begin(t->rt));
    OK(hd_prefetch(t->rt, x.data, 0));
    for (int i = 0; i < STRETCH; i++) SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .probe = bodies);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x.data)}, .add = 1, .probe = bodies);
    BLOCK(t, .uses = {hd_rw(x.data)}, .add = 1);
    OK(hd_flush(t->rt, x.data));
    const hd_recording recording = end_recording(t);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 1);
    assert_int_equal(bodies->runs, 0);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_submitted), 0);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, bytes_to_device), 0);

    OK(hd_replay(t->rt, recording));
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 1 + STRETCH + 2);
}

TEST(every_one_of_many_counts) {
    enum { REPLAYS = 300 };
    const wrapped x = wrap_words(t, 0);
    const hd_recording recording = record_count_up(t, hd_on_device(0), x.data);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    replay_times(t, recording, REPLAYS);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, REPLAYS * STRETCH);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_submitted), REPLAYS * STRETCH);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_done), REPLAYS * STRETCH);
    if (is_gpu(t, 0) || (!options()->gpu && options()->shuffle))
        assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, graph_launches), REPLAYS);
}

TEST(a_recording_may_be_empty_or_hold_one_task) {
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    const hd_recording empty = end_recording(t);
    OK(hd_recording_begin(t->rt));
    SUBMIT(t, .uses = {hd_rw(x)}, .add = 1);
    const hd_recording single = end_recording(t);
    replay_times(t, empty, 2);
    replay_times(t, single, 3);
    DATUM_IS(t, x, 3);
}

/* The earlier task of each edge is slow, and within a replay nothing else orders the two. */
TEST(edges_of_every_kind_hold_within_and_between_replays) {
    enum { REPLAYS = 3, COPIES = 3 };
    for (int apart = 0; apart < 2; apart++) {
        const hd_place here = hd_on_device(0), there = nth_device(t, apart);
        hd_data x[COPIES], y[COPIES], sums[COPIES];
        for (int i = 0; i < COPIES; i++)
            x[i] = alloc_words(t), y[i] = alloc_words(t), sums[i] = alloc_words(t);
        OK(hd_recording_begin(t->rt));
        for (int i = 0; i < COPIES; i++) {
            SUBMIT(t, .on = here, .uses = {hd_write(x[i])}, .add = 1, .delay_us = LAG_US);
            SUBMIT(t, .on = there, .uses = {hd_read(x[i]), hd_rw(sums[i])}, .delay_us = LAG_US);
            SUBMIT(t, .on = here, .uses = {hd_write(x[i])}, .add = 10);
            SUBMIT(t, .on = here, .uses = {hd_write(y[i])}, .add = 666, .delay_us = LAG_US);
            SUBMIT(t, .on = there, .uses = {hd_write(y[i])}, .add = 100);
            SUBMIT(t, .on = here, .uses = {hd_read(x[i]), hd_read(y[i]), hd_rw(sums[i])}, .delay_us = LAG_US);
        }
        replay_times(t, end_recording(t), REPLAYS);
        for (int i = 0; i < COPIES; i++) DATUM_IS(t, sums[i], REPLAYS * 111);
    }
}

TEST(after_orders_recorded_tasks) {
    uint32_t *x = pinned_memory(t, BYTES);
    const hd_data turn = alloc_words(t);
    const hd_place places[] = {hd_on_device(0), nth_device(t, 1), hd_on_host()};
    OK(hd_recording_begin(t->rt));
    hd_task last = SUBMIT(t, .uses = {hd_rw(turn)});
    for (size_t k = 0; k < COUNT(places); k++)
        for (int i = 0; i < STRETCH; i++)
            last = SUBMIT(t, .on = places[k], .after = last, .from = x, .to = x, .add = 1,
                          .delay_us = i % 8 == 7 ? LAG_US : 0);
    last = BLOCK(t, .after = last, .from = x, .to = x, .add = 1);
    SUBMIT(t, .after = last, .uses = {hd_rw(turn)});
    replay_times(t, end_recording(t), 3);
    OK(hd_wait(t->rt));
    WORDS_ARE(x, 3 * (COUNT(places) * STRETCH + 1));
}

TEST(recordings_mix_with_each_other_and_with_ordinary_tasks) {
    const hd_data x = alloc_words(t);
    const hd_recording counting = record_count_up(t, hd_on_device(0), x);
    OK(hd_recording_begin(t->rt));
    count_up(t, nth_device(t, 1), x);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(x), hd_rw(x)});
    const hd_recording doubling = end_recording(t);
    uint32_t expected = 0;
    for (int round = 0; round < 4; round++) {
        OK(hd_replay(t->rt, counting));
        SUBMIT(t, .on = nth_device(t, round), .uses = {hd_read(x), hd_rw(x)}, .add = 3, .delay_us = LAG_US);
        OK(hd_replay(t->rt, doubling));
        BLOCK(t, .uses = {hd_rw(x)}, .add = 5);
        expected = ((expected + STRETCH) * 2 + 3 + STRETCH) * 2 + 5;
    }
    DATUM_IS(t, x, expected);
}

TEST(eager_host_and_block_tasks_run_every_time_between_the_stretches) {
    enum { REPLAYS = 4 };
    const hd_place on = hd_on_device(0);
    const hd_data x = alloc_words(t);
    probe *bodies = new_probes(2);
    OK(hd_recording_begin(t->rt));
    count_up(t, on, x);
    SUBMIT(t, .on = on, .uses = {hd_read(x), hd_rw(x)}, .flags = HD_EAGER, .probe = &bodies[0]);
    count_up(t, on, x);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(x), hd_rw(x)}, .probe = &bodies[1]);
    count_up(t, on, x);
    for (int i = 0; i < 2; i++) BLOCK(t, .on = on, .uses = {hd_read(x), hd_rw(x)});
    count_up(t, on, x);
    replay_times(t, end_recording(t), REPLAYS);
    uint32_t expected = 0;
    for (int i = 0; i < REPLAYS; i++)
        expected = (((expected + STRETCH) * 2 + STRETCH) * 2 + STRETCH) * 4 + STRETCH;
    DATUM_IS(t, x, expected);
    for (int i = 0; i < 2; i++) assert_int_equal(bodies[i].runs, REPLAYS);
}

TEST(the_eager_flag_means_nothing_outside_a_recording) {
    const hd_data x = alloc_words(t);
    SUBMIT(t, .uses = {hd_rw(x)}, .add = 1, .flags = HD_EAGER);
    BLOCK(t, .uses = {hd_rw(x)}, .add = 1, .flags = HD_EAGER);
    DATUM_IS(t, x, 2);
}

static int make_instance(void *context, int device, struct CUstream_st *stream, void **instance) {
    (void)device;
    *instance = stream ? (void *)stream : context;
    return 0;
}

typedef struct stateful {
    step task; /* first, for step_body */
    hd_state state;
} stateful;

static int step_with_state(const hd_call *call) {
    const void *instance = hd_state_of(call, ((const stateful *)hd_args(call))->state);
    if (!instance || (hd_cuda_stream(call) && instance != hd_cuda_stream(call)))
        return hd_fail(call, "the instance is not its stream's");
    return step_body(call);
}

TEST(a_recorded_body_gets_the_state_of_its_stream) {
    static int for_host_devices;
    const hd_data data[] = {alloc_words(t), alloc_words(t)};
    stateful args = {0};
    OK(hd_state_register(
        t->rt, &(hd_state_desc){.create = make_instance, .context = &for_host_devices, .per_stream = 1},
        &args.state));
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < 2 * STRETCH; i++) {
        args.task = (step){.on = nth_device(t, i % 2), .uses = {hd_rw(data[i % 2])}, .add = 1};
        hd_task_desc desc = describe(&args.task);
        desc.cpu = desc.cuda = step_with_state;
        desc.args_bytes = sizeof args;
        OK(hd_submit(t->rt, &desc, NULL));
    }
    replay_times(t, end_recording(t), 2);
    OK(hd_wait(t->rt));
    for (size_t i = 0; i < COUNT(data); i++) DATUM_IS(t, data[i], 2 * STRETCH);
}

TEST(tasks_are_replayed_in_their_groups) {
    const hd_group mine = new_group(t), theirs = new_group(t);
    const wrapped x = wrap_words(t, 0), y = wrap_words(t, 0);
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < STRETCH; i++) SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .group = mine);
    for (int i = 0; i < STRETCH; i++) SUBMIT(t, .uses = {hd_rw(y.data)}, .add = 2, .group = theirs);
    const hd_recording recording = end_recording(t);
    OK(hd_acquire(t->rt, hd_rw(y.data), NULL));
    replay_times(t, recording, 2);
    OK(hd_group_wait(t->rt, mine));
    WORDS_ARE(x.host, 2 * STRETCH);
    OK(hd_release(t->rt, y.data));
    OK(hd_group_wait(t->rt, theirs));
    WORDS_ARE(y.host, 4 * STRETCH);
}

TEST(an_acquire_holds_back_only_the_recorded_tasks_that_need_it) {
    const hd_data held = alloc_words(t), unrelated = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), held);
    count_up(t, hd_on_device(0), unrelated);
    const hd_recording recording = end_recording(t);
    OK(hd_acquire(t->rt, hd_rw(held), NULL));
    OK(hd_replay(t->rt, recording));
    DATUM_IS(t, unrelated, STRETCH);
    OK(hd_release(t->rt, held));
    DATUM_IS(t, held, STRETCH);
}

TEST(a_recording_may_be_longer_than_the_window) {
    use_runtime(t, (hd_config){.window = 4});
    const hd_data x = alloc_words(t);
    const step increment = {.uses = {hd_rw(x)}, .add = 1};
    const hd_task_desc desc = describe(&increment);
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < STRETCH; i++) OK(hd_try_submit(t->rt, &desc, NULL));
    for (int i = 0; i < STRETCH; i++) BLOCK(t, .uses = {hd_rw(x)}, .add = 1);
    const hd_recording recording = end_recording(t);
    replay_times(t, recording, 3);
    OK(hd_acquire(t->rt, hd_rw(x), NULL));
    replay_times(t, recording, 3);
    OK(hd_release(t->rt, x));
    DATUM_IS(t, x, 6 * 2 * STRETCH);
}

TEST(queued_replays_outlive_their_recording) {
    const hd_data x = alloc_words(t);
    const hd_recording recording = record_count_up(t, hd_on_device(0), x);
    gate *hold = new_gate(t);
    OK(hd_replay(t->rt, recording));
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x)}, .gate = hold);
    replay_times(t, recording, 3);
    OK(hd_recording_destroy(t->rt, recording));
    open_gate(hold);
    DATUM_IS(t, x, 4 * STRETCH);
}

TEST(destroying_the_runtime_finishes_replays_and_ends_recordings) {
    use_new_runtime(t, (hd_config){0});
    const wrapped x = wrap_words(t, 0);
    record_count_up(t, hd_on_device(0), x.data);
    const hd_recording recording = record_count_up(t, hd_on_device(0), x.data);
    SUBMIT(t, .uses = {hd_rw(x.data)}, .delay_us = SLOW_US);
    replay_times(t, recording, 5);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x.data);
    destroy_runtime(t);
    WORDS_ARE(x.host, 5 * STRETCH);
}
