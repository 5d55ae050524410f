/* Block tasks on arrays that fail while what follows them is already submitted. On a GPU the host learns of
 * that only when the launch has finished. */
#include "block_fault.h"
#include "block_step.h"
#include "grid.h"
#include "recorded.h"

enum { SHARD_ROWS = 4 };

static int fail_at_row(const hd_call *call) {
    const row_fault *fault = hd_args(call);
    const hd_shard piece = hd_shard_of(call);
    if (is_faulty(fault, piece)) sleep_us(fault->delay_us);
    return fill_piece(fault, piece, hd_view_of(call, 0));
}

/* Each row has its turn, and so each edge and each interior. */
TEST(a_failure_in_any_one_piece_of_a_stencil_skips_the_gather_and_the_acquire) {
    const size_t rows = SHARD_ROWS * (size_t)t->devices;
    const hd_array from = spread(t, numbered(t, rows, 1), 1, NULL);
    for (size_t row = 0; row <= rows; row++) {
        const hd_array to = new_word_array(t, (hd_array_desc){.rows = rows, .columns = 1, .halo = 1});
        const hd_data whole = alloc_matrix(t, rows, 1);
        const row_fault fault = {row, SLOW_US};
        const hd_task_desc desc = {
            .name = "culprit",
            .cpu = fail_at_row,
            .block = faulty_block,
            .uses = {hd_shard_use(to, HD_WRITE), hd_shard_use(from, HD_READ | HD_HALO)},
            .args = &fault,
            .args_bytes = sizeof fault};
        OK(hd_array_submit(t->rt, &desc));
        OK(hd_array_gather(t->rt, to, whole));
        if (row == rows) { /* no piece holds it */
            DATUM_IS(t, whole, SOUND_WORD);
            continue;
        }
        GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(whole), NULL));
        ERROR_NAMES("culprit");
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
    }
}

TEST(a_gather_behind_a_failure_leaves_wrapped_memory_as_it_was) {
    const size_t rows = SHARD_ROWS * (size_t)t->devices, bytes = rows * sizeof(uint32_t);
    const block_job job = {.output = 0, .add = SPOILT_WORD, .delay_us = SLOW_US, .result = 1};
    for (int pinned = 0; pinned < 2; pinned++) {
        uint32_t *host = fill_words(pinned ? pinned_memory(t, bytes) : host_memory(bytes), rows, 7);
        const hd_data whole = new_data(t, (hd_data_desc){.host = host, .bytes = bytes});
        const hd_array array = new_word_array(t, (hd_array_desc){.rows = rows, .columns = 1});
        const hd_task_desc desc = with_block(
            (hd_task_desc){"culprit", .uses = {hd_shard_use(array, HD_WRITE)}, &job, sizeof job}, BLOCK_SUM);
        OK(hd_array_submit(t->rt, &desc));
        OK(hd_array_gather(t->rt, array, whole));
        GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(whole), NULL));
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        ERROR_NAMES("culprit");
        ALL_EQUAL(host, rows, 7);
    }
}

/* One by one, its body would never have been called. */
TEST(a_dependant_whose_own_body_fails_counts_as_skipped) {
    const hd_place on = hd_on_device(0);
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    count_up(t, on, x);
    SUBMIT(t, .on = on, .uses = {hd_rw(x)}, .result = 1);
    const hd_recording recording = end_recording(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    BLOCK(t, .name = "culprit", .on = on, .uses = {hd_write(x)}, .delay_us = 5 * SLOW_US, .result = 1);
    const hd_task dependant = SUBMIT(t, .on = on, .uses = {hd_read(x)}, .result = 1);
    OK(hd_replay(t->rt, recording));
    GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, dependant));
    ERROR_NAMES("culprit");
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_failed), 1);
}

TEST(a_host_task_is_skipped_through_a_chain_of_explicit_edges) {
    probe *const on_host = new_probes(1);
    hd_task last = BLOCK(t, .name = "culprit", .on = hd_on_device(0), .delay_us = SLOW_US, .result = 1);
    for (int d = 0; d < 3; d++) last = SUBMIT(t, .on = nth_device(t, d), .after = last);
    last = SUBMIT(t, .on = hd_on_host(), .after = last, .probe = on_host);
    GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, last));
    ERROR_NAMES("culprit");
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    assert_int_equal(on_host->runs, 0);
}

/* The replica that the culprit wrote is gone by the time that the host task is ready. */
TEST(a_host_task_is_skipped_behind_an_eviction) {
    const size_t budget = 256 * KIB;
    use_runtime(t, (hd_config){.memory_bytes = budget});
    probe *const on_host = new_probes(1);
    const hd_data x = alloc_words(t);
    BLOCK(t, .name = "culprit", .on = hd_on_device(0), .uses = {hd_write(x)}, .delay_us = 5 * SLOW_US,
          .result = 1);
    SUBMIT(t, .on = hd_on_device(0), .scratch_bytes = budget);
    GIVES(HD_ERR_SKIPPED,
          hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(x)}, .probe = on_host)));
    ERROR_NAMES("culprit");
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    assert_int_equal(on_host->runs, 0);
}
