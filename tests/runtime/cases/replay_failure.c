/* Failure and cancellation in replays. The recording stays usable throughout. */
#include "block_step.h"
#include "recorded.h"

TEST(a_failure_skips_its_dependants_and_the_next_replay_is_sound) {
    const hd_place on = hd_on_device(0);
    const wrapped x = wrap_words(t, 1), copy = wrap_words(t, 2), other = wrap_words(t, 0);
    const hd_data overwritten = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    const hd_task culprit = SUBMIT(t, .name = "culprit", .on = on, .uses = {hd_write(x.data)}, .result = 1);
    count_up(t, on, x.data);
    count_up(t, on, other.data);
    SUBMIT(t, .on = on, .uses = {hd_read(x.data), hd_write(overwritten)});
    SUBMIT(t, .on = on, .uses = {hd_write(overwritten)}, .add = 9);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(x.data), hd_write(copy.data)});
    SUBMIT(t, .on = on, .after = culprit);
    const hd_recording recording = end_recording(t);

    for (uint32_t round = 1; round <= 2; round++) {
        const hd_counters before = counters(t, HD_ALL_DEVICES);
        OK(hd_replay(t->rt, recording));
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        ERROR_NAMES("culprit");
        WORDS_ARE(x.host, 1);
        WORDS_ARE(copy.host, 2);
        WORDS_ARE(other.host, round * STRETCH);
        DATUM_IS(t, overwritten, 9);
        GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(copy.data), NULL));
        assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_failed), 1);
        assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_skipped), STRETCH + 3);
        assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_done), STRETCH + 1);
    }
    SET_STEP(t, recording, culprit, .uses = {hd_write(x.data)}, .add = 5);
    OK(hd_replay(t->rt, recording));
    OK(hd_wait(t->rt));
    WORDS_ARE(copy.host, 5 + STRETCH);
}

TEST(one_bad_replay_among_queued_good_ones) {
    const hd_data x = alloc_words(t), other = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    const hd_task first = SUBMIT(t, .name = "moody", .on = hd_on_device(0), .uses = {hd_write(x)});
    count_up(t, hd_on_device(0), x);
    count_up(t, hd_on_device(0), other);
    const hd_recording recording = end_recording(t);
    for (uint32_t round = 0; round < 5; round++) {
        SET_STEP(t, recording, first, .uses = {hd_write(x)}, .add = round, .result = round == 2);
        OK(hd_replay(t->rt, recording));
    }
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("moody");
    DATUM_IS(t, x, 4 + STRETCH);
    DATUM_IS(t, other, 5 * STRETCH);
}

TEST(an_invalid_input_skips_only_the_tasks_that_read_it) {
    const hd_data input = alloc_words(t), other = alloc_words(t);
    uint32_t *copy = pinned_memory(t, BYTES);
    OK(hd_recording_begin(t->rt));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(input)}, .to = copy, .add = 1);
    count_up(t, hd_on_device(0), other);
    const hd_recording recording = end_recording(t);
    OK(hd_replay(t->rt, recording));
    SUBMIT(t, .name = "culprit", .on = hd_on_device(0), .uses = {hd_write(input)}, .add = 666, .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    OK(hd_replay(t->rt, recording));
    GIVES(HD_ERR_SKIPPED, hd_wait(t->rt));
    ERROR_NAMES("culprit");
    WORDS_ARE(copy, 1);
    SUBMIT(t, .uses = {hd_write(input)}, .add = 7);
    OK(hd_replay(t->rt, recording));
    OK(hd_wait(t->rt));
    WORDS_ARE(copy, 8);
    DATUM_IS(t, other, 3 * STRETCH);
}

TEST(a_failing_block_spoils_the_stretch_behind_it) {
    const wrapped x = wrap_words(t, 1);
    step first = {.name = "culprit", .on = hd_on_device(0), .uses = {hd_write(x.data)}, .delay_us = LAG_US};
    OK(hd_recording_begin(t->rt));
    const hd_task culprit = submit_block(t, narrow_blocks, &first);
    count_up(t, hd_on_device(0), x.data);
    const hd_recording recording = end_recording(t);
    for (uint32_t round = 0; round < 3; round++) {
        first.add = round;
        first.result = round == 1;
        const block_job job = job_of(&first);
        OK(hd_recording_set_args(t->rt, recording, culprit, &job, sizeof job));
        OK(hd_replay(t->rt, recording));
        GIVES(first.result ? HD_ERR_TASK : HD_OK, hd_wait(t->rt));
        WORDS_ARE(x.host, STRETCH + (first.result ? 0 : round));
    }
}

TEST(cancelling_drops_the_groups_tasks_only) {
    const hd_group group = new_group(t);
    const hd_data x = alloc_words(t), other = alloc_words(t), latch = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    SUBMIT(t, .uses = {hd_read(latch), hd_write(x)}, .group = group);
    for (int i = 0; i < STRETCH; i++) SUBMIT(t, .uses = {hd_rw(x)}, .add = 1, .group = group);
    count_up(t, (hd_place){0}, other);
    const hd_recording recording = end_recording(t);
    for (int round = 0; round < 2; round++) {
        OK(hd_acquire(t->rt, hd_rw(latch), NULL));
        OK(hd_replay(t->rt, recording));
        OK(hd_group_cancel(t->rt, group));
        OK(hd_replay(t->rt, recording));
        OK(hd_release(t->rt, latch));
        GIVES(HD_ERR_CANCELLED, hd_group_wait(t->rt, group));
        GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x), NULL));
        OK(hd_replay(t->rt, recording));
        OK(hd_group_wait(t->rt, group));
        DATUM_IS(t, x, STRETCH);
    }
    DATUM_IS(t, other, 6 * STRETCH);
}

TEST(setting_a_length_needs_the_eager_flag) {
    const hd_data x = alloc_words(t), other = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), other);
    SUBMIT(t, .name = "shortener", .on = hd_on_device(0), .uses = {hd_write(x)}, .length = 8);
    OK(hd_replay(t->rt, end_recording(t)));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("shortener");
    ERROR_NAMES("HD_EAGER");
    DATUM_IS(t, other, STRETCH);
}
