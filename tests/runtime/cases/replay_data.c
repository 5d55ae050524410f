/* Data stays coherent around replays, wherever it goes in between. */
#include "recorded.h"

#define UNIT (64 * KIB)
#define BUDGET (4 * UNIT)

enum { REPLAYS = 3 };

/* Each replay adds STRETCH times the input to the total. */
static hd_recording record_accumulation(const fixture *t, hd_data input, hd_data total) {
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < STRETCH; i++)
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(input), hd_rw(total)});
    return end_recording(t);
}

TEST(acquires_read_and_change_the_data_in_between) {
    const wrapped input = wrap_words(t, 0), total = wrap_words(t, 0);
    const hd_recording recording = record_accumulation(t, input.data, total.data);
    for (uint32_t round = 1; round <= REPLAYS; round++) {
        OK(hd_acquire(t->rt, hd_write(input.data), NULL));
        OK(hd_replay(t->rt, recording));
        fill_words(input.host, WORDS, round);
        OK(hd_release(t->rt, input.data));
        OK(hd_acquire(t->rt, hd_rw(total.data), NULL));
        WORDS_ARE(total.host, 1000 * (round - 1) + STRETCH * round);
        fill_words(total.host, WORDS, 1000 * round);
        OK(hd_release(t->rt, total.data));
    }
}

TEST(tasks_elsewhere_write_and_read_the_data_in_between) {
    const hd_data input = alloc_words(t), total = alloc_words(t), copies = alloc_words(t);
    const hd_recording recording = record_accumulation(t, input, total);
    uint32_t expected = 0, expected_copies = 0;
    for (int d = -1; d < t->devices; d++) {
        const hd_place on = d < 0 ? hd_on_host() : hd_on_device(d);
        SUBMIT(t, .on = on, .uses = {hd_write(input)}, .add = (uint32_t)d + 2, .delay_us = SLOW_US);
        OK(hd_replay(t->rt, recording));
        SUBMIT(t, .on = on, .uses = {hd_read(total), hd_rw(copies)}, .delay_us = SLOW_US);
        OK(hd_replay(t->rt, recording));
        SUBMIT(t, .on = on, .uses = {hd_rw(total)}, .add = 1000);
        expected_copies += expected + STRETCH * ((uint32_t)d + 2);
        expected += 2 * STRETCH * ((uint32_t)d + 2) + 1000;
    }
    DATUM_IS(t, total, expected);
    DATUM_IS(t, copies, expected_copies);
}

TEST(the_data_may_be_evicted_and_come_back_elsewhere) {
    use_runtime(t, (hd_config){.memory_bytes = BUDGET});
    const hd_data input = wrap_words(t, 2).data, total = alloc_words(t);
    const hd_recording recording = record_accumulation(t, input, total);
    const hd_counters before = counters(t, 0);
    hd_data squatters[REPLAYS];
    for (uint32_t round = 0; round < REPLAYS; round++) {
        OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .scratch_bytes = BUDGET)));
        squatters[round] = alloc_words(t);
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(squatters[round])}, .add = round);
        OK(hd_replay(t->rt, recording));
        DATUM_IS(t, total, (round + 1) * 2 * STRETCH);
    }
    assert_true(GROWTH(t, 0, before, evictions) >= 2 * (REPLAYS - 1));
    for (uint32_t round = 0; round < REPLAYS; round++) DATUM_IS(t, squatters[round], round);
}

TEST(a_recording_may_need_more_than_the_budget) {
    use_runtime(t, (hd_config){.memory_bytes = BUDGET});
    hd_data data[10];
    for (size_t i = 0; i < COUNT(data); i++) data[i] = new_data(t, (hd_data_desc){.bytes = UNIT});
    OK(hd_recording_begin(t->rt));
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < COUNT(data); i++)
            SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(data[i])}, .add = i + 1);
    replay_times(t, end_recording(t), REPLAYS);
    OK(hd_wait(t->rt));
    for (size_t i = 0; i < COUNT(data); i++) DATUM_IS(t, data[i], (i + 1) * 2 * REPLAYS);
    assert_in_range(counters(t, 0).peak_memory_bytes, 0, BUDGET);
}

static void assert_length_and_words(const fixture *t, hd_data data, size_t bytes, uint32_t value) {
    hd_view view;
    OK(hd_acquire(t->rt, hd_read(data), &view));
    assert_int_equal(view.bytes, bytes);
    ALL_EQUAL(view.ptr, bytes / sizeof value, value);
    OK(hd_release(t->rt, data));
}

TEST(a_length_may_change_in_between) {
    const size_t lengths[] = {40, BYTES, 8, 400};
    const hd_data x = alloc_words(t);
    const hd_recording recording = record_count_up(t, hd_on_device(0), x);
    for (size_t i = 0; i < COUNT(lengths); i++) {
        SUBMIT(t, .on = nth_device(t, (int)i), .uses = {hd_write(x)}, .add = 7, .length = lengths[i]);
        OK(hd_replay(t->rt, recording));
        assert_length_and_words(t, x, lengths[i], 7 + STRETCH);
    }
}

TEST(an_eager_task_sets_a_length_and_a_recorded_overwrite_resets_it) {
    const hd_data x = alloc_words(t), y = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    const hd_task setter = SUBMIT(t, .uses = {hd_write(x)}, .length = 8, .flags = HD_EAGER);
    count_up(t, hd_on_device(0), x);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(y)});
    count_up(t, hd_on_device(0), y);
    const hd_recording recording = end_recording(t);
    for (uint32_t round = 1; round <= REPLAYS; round++) {
        SET_STEP(t, recording, setter, .uses = {hd_write(x)}, .add = round, .length = 100 * (size_t)round);
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(y)}, .length = 4);
        OK(hd_replay(t->rt, recording));
        assert_length_and_words(t, x, 100 * (size_t)round, round + STRETCH);
        assert_length_and_words(t, y, BYTES, STRETCH);
    }
}

/* Use 0 gains 1 by way of the scratch, which another task must not share meanwhile. */
static int increment_through_scratch(const hd_call *call) {
    uint32_t *x = hd_ptr(call, 0), *scratch = hd_scratch(call);
    const int error =
        perform(call, &(sum){.add = 1, .in = {x}, .in_count = 1, .out = scratch, .words = WORDS});
    return error ? error
                 : perform(call,
                           &(sum){.delay_us = 50, .in = {scratch}, .in_count = 1, .out = x, .words = WORDS});
}

TEST(recorded_tasks_have_scratch_of_their_own) {
    hd_data data[4];
    for (uint32_t i = 0; i < COUNT(data); i++) data[i] = wrap_words(t, 1000 * i).data;
    OK(hd_recording_begin(t->rt));
    for (size_t i = 0; i < STRETCH; i++)
        submit_body(t, (hd_task_desc){.uses = {hd_rw(data[i % COUNT(data)])}, .scratch_bytes = BYTES},
                    increment_through_scratch, NULL);
    const hd_recording recording = end_recording(t);
    const hd_data bystander = alloc_words(t);
    for (int round = 0; round < REPLAYS; round++) {
        OK(hd_replay(t->rt, recording));
        submit_body(t, (hd_task_desc){.uses = {hd_rw(bystander)}, .scratch_bytes = BYTES},
                    increment_through_scratch, NULL);
    }
    for (size_t i = 0; i < COUNT(data); i++) DATUM_IS(t, data[i], 1000 * i + REPLAYS * STRETCH / COUNT(data));
    DATUM_IS(t, bystander, REPLAYS);
}

TEST(mapped_managed_and_peer_data_is_used_where_it_lies) {
    const hd_data mapped = new_data(t, (hd_data_desc){.bytes = BYTES, .memory = HD_MEMORY_MAPPED});
    const hd_data managed = new_data(t, (hd_data_desc){.bytes = BYTES, .memory = HD_MEMORY_MANAGED});
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), mapped);
    count_up(t, hd_on_device(0), x);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read_in_place(x), hd_read(mapped), hd_rw(managed)});
    replay_times(t, end_recording(t), REPLAYS);
    DATUM_IS(t, managed, 2 * STRETCH * (1 + 2 + 3));
}

TEST(data_may_be_made_while_recording_and_freed_behind_replays) {
    const hd_data total = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    const hd_data x = alloc_words(t);
    count_up(t, hd_on_device(0), x);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(x), hd_rw(total)}, .delay_us = SLOW_US);
    replay_times(t, end_recording(t), 2);
    OK(hd_free(t->rt, x));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(alloc_words(t))}, .add = 666);
    DATUM_IS(t, total, 3 * STRETCH);
}
