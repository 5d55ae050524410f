/* Arguments that change between replays. */
#include "block_step.h"
#include "recorded.h"

TEST(it_does_not_wait_and_each_keeps_the_arguments_of_its_time) {
    enum { REPLAYS = 6 };
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x);
    const hd_task doubler = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(x), hd_rw(x)});
    const hd_recording recording = end_recording(t);
    gate *hold = new_gate(t);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x)}, .gate = hold);
    uint32_t expected = 0;
    for (uint32_t i = 0; i < REPLAYS; i++) {
        replay_times(t, recording, 1);
        expected = (expected + STRETCH) * 2 + 1000 * (i / 2);
        if (i % 2) SET_STEP(t, recording, doubler, .uses = {hd_read(x), hd_rw(x)}, .add = 1000 * (i / 2 + 1));
    }
    open_gate(hold);
    DATUM_IS(t, x, expected);
}

TEST(arguments_change_while_earlier_replays_are_on_the_device) {
    enum { REPLAYS = 40 };
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    const hd_task first = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)});
    count_up(t, hd_on_device(0), x);
    const hd_recording recording = end_recording(t);
    for (uint32_t i = 1; i <= REPLAYS; i++) {
        SET_STEP(t, recording, first, .uses = {hd_rw(x)}, .add = 666);
        SET_STEP(t, recording, first, .uses = {hd_rw(x)}, .add = i * i, .delay_us = LAG_US);
        OK(hd_replay(t->rt, recording));
    }
    DATUM_IS(t, x, REPLAYS * STRETCH + REPLAYS * (REPLAYS + 1) * (2 * REPLAYS + 1) / 6);
}

/* On a GPU its first tasks are a graph of their own. */
TEST(a_large_recording_keeps_its_order_and_changes_at_both_ends) {
    enum { STRETCHES = 4200 / STRETCH };
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    const hd_task first = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)});
    for (int i = 0; i < STRETCHES; i++) count_up(t, hd_on_device(0), x);
    const hd_task last = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(x), hd_rw(x)});
    const hd_recording recording = end_recording(t);
    for (uint32_t round = 0; round < 3; round++) {
        SET_STEP(t, recording, first, .uses = {hd_write(x)}, .add = 100000 * round);
        SET_STEP(t, recording, last, .uses = {hd_read(x), hd_rw(x)}, .add = round);
        OK(hd_replay(t->rt, recording));
        DATUM_IS(t, x, (100000 * round + STRETCHES * STRETCH) * 2 + round);
    }
}

TEST(a_name_changes_every_task_of_that_name_whatever_its_kind) {
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x);
    SUBMIT(t, .name = "counted", .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1000);
    SUBMIT(t, .name = "count", .on = hd_on_host(), .uses = {hd_rw(x)}, .add = 1);
    SUBMIT(t, .name = "count", .uses = {hd_rw(x)}, .add = 1, .flags = HD_EAGER);
    for (int i = 0; i < 3; i++) BLOCK(t, .name = "block", .uses = {hd_rw(x)}, .add = 1);
    const hd_recording recording = end_recording(t);
    uint32_t expected = 0;
    for (uint32_t add = 1; add <= 3; add++) {
        OK(hd_replay(t->rt, recording));
        expected += (STRETCH + 2 + 3) * add + 1000;
        const step changed = {.uses = {hd_rw(x)}, .add = add + 1};
        const block_job job = job_of(&changed);
        OK(hd_recording_set_named_args(t->rt, recording, "count", &changed, sizeof changed));
        OK(hd_recording_set_named_args(t->rt, recording, "block", &job, sizeof job));
    }
    DATUM_IS(t, x, expected);
}

TEST(a_gpu_captures_a_body_again_only_for_new_arguments) {
    enum { CHANGED = 5 };
    const hd_data x = alloc_words(t);
    probe *bodies = new_probes(STRETCH);
    hd_task tasks[STRETCH];
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < STRETCH; i++)
        tasks[i] = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1, .probe = &bodies[i]);
    const hd_recording recording = end_recording(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    replay_times(t, recording, 3);
    DATUM_IS(t, x, 3 * STRETCH);
    if (is_gpu(t, 0)) assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, captures), STRETCH);

    SET_STEP(t, recording, tasks[CHANGED], .uses = {hd_rw(x)}, .add = 101, .probe = &bodies[CHANGED]);
    replay_times(t, recording, 2);
    DATUM_IS(t, x, 5 * STRETCH + 200);
    for (int i = 0; i < STRETCH; i++) assert_int_equal(bodies[i].runs, is_gpu(t, 0) ? 1 + (i == CHANGED) : 5);
    if (is_gpu(t, 0)) assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, captures), STRETCH + 1);
}
