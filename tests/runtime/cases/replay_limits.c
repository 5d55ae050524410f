/* A replay as one graph still counts, fails and is cancelled as its tasks would. */
#include "grid.h"
#include "recorded.h"

TEST(cancelling_a_stencil_spares_the_array_that_it_only_reads) {
    enum { COLUMNS = 8 };
    const size_t rows = 4 * (size_t)t->devices;
    const matrix values = numbered(t, rows, COLUMNS);
    const hd_array from = spread(t, values, 1, NULL), to = spread(t, values, 1, NULL);
    const hd_group group = new_group(t);
    OK(hd_wait(t->rt));
    OK(hd_recording_begin(t->rt));
    SWEEP(t, .uses = {hd_shard_use(to, HD_WRITE), hd_shard_use(from, HD_READ | HD_HALO)}, .reach = 1,
          .group = group);
    const hd_recording recording = end_recording(t);

    OK(hd_group_cancel(t->rt, group));
    OK(hd_replay(t->rt, recording));
    GIVES(HD_ERR_CANCELLED, hd_group_wait(t->rt, group));
    ERROR_NAMES("'sweep'");
    NUMBERED(gathered(t, from, rows, COLUMNS), rows * COLUMNS, 1, 0);

    /* The halos are sound too. */
    OK(hd_array_scatter(t->rt, to, values.data));
    OK(hd_replay(t->rt, recording));
    OK(hd_group_wait(t->rt, group));
    assert_memory_equal(gathered(t, to, rows, COLUMNS), blurred(values.host, rows, COLUMNS, 1),
                        rows * COLUMNS * sizeof(uint32_t));
}

/* Each round queues one replay more than the last, which left room, so hd_replay never blocks. */
TEST(a_few_queued_replays_of_a_large_recording_fill_the_window) {
    enum { WINDOW = 256, FEW = 16 };
    skip_unless(is_gpu(t, 0) || options()->shuffle);
    use_runtime(t, (hd_config){.window = WINDOW});
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < WINDOW / STRETCH; i++) count_up(t, hd_on_device(0), x);
    const hd_recording recording = end_recording(t);
    const step nothing = {0};
    const hd_task_desc one_more = describe(&nothing);
    hd_status status = HD_OK;
    int queued = 0;
    while (status == HD_OK && queued < FEW) {
        const hd_counters before = counters(t, HD_ALL_DEVICES);
        gate *hold = new_gate(t);
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(x)}, .gate = hold);
        replay_times(t, recording, ++queued);
        status = hd_try_submit(t->rt, &one_more, NULL);
        open_gate(hold);
        OK(hd_wait(t->rt));
        DATUM_IS(t, x, queued * WINDOW);
        assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, graph_launches), queued);
    }
    GIVES(HD_BUSY, status);
    assert_in_range(queued, 2, FEW);
    OK(hd_try_submit(t->rt, &one_more, NULL));
}

/* A GPU captures all bodies before it looks at any result. */
TEST(dependants_of_a_failure_are_skipped_even_if_they_would_fail_too) {
    const hd_place on = hd_on_device(0);
    const hd_data x = alloc_words(t), other = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    SUBMIT(t, .name = "culprit", .on = on, .uses = {hd_write(x)}, .result = 1);
    for (int i = 0; i < STRETCH; i++)
        SUBMIT(t, .name = "dependant", .on = on, .uses = {hd_rw(x)}, .result = i % 2 ? 0 : 2);
    count_up(t, on, other);
    const hd_recording recording = end_recording(t);
    for (int round = 1; round <= 2; round++) {
        const hd_counters before = counters(t, HD_ALL_DEVICES);
        OK(hd_replay(t->rt, recording));
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        ERROR_NAMES("culprit");
        GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x), NULL));
        ERROR_NAMES("culprit");
        assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_failed), 1);
        assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_skipped), STRETCH);
        DATUM_IS(t, other, round * STRETCH);
    }
}
