/* Block bodies that fail, and how far that reaches. Only one thread of a block returns the error. */
#include "block_step.h"
#include "grid.h"

#include <stdio.h>

TEST(the_message_names_task_device_and_result) {
    for (int device = 0; device < t->devices; device++) {
        char label[32];
        (void)snprintf(label, sizeof label, "device %d", device);
        BLOCK(t, .name = "sound", .on = hd_on_device(device), .delay_us = LAG_US);
        BLOCK(t, .name = "sound", .on = hd_on_device(device));
        submit_block(t, device % 2 ? wide_blocks : narrow_blocks,
                     &(step){.name = "culprit", .on = hd_on_device(device), .result = -12345});
        BLOCK(t, .name = "sound", .on = hd_on_device(device));
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        ERROR_NAMES("culprit");
        ERROR_NAMES(label);
        ERROR_NAMES("-12345");
    }
    assert_usable(t);
}

TEST(the_name_is_copied) {
    char *name = host_memory(16);
    const hd_data latch = hold_latch(t);
    for (int i = 0; i < 10; i++) {
        (void)snprintf(name, 16, "tile %d", i);
        BLOCK(t, .name = name, .uses = {hd_read(latch)}, .result = i == 6);
    }
    OK(hd_release(t->rt, latch));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("tile 6");
}

TEST(skipping_follows_reads_but_not_overwrites) {
    const hd_place on = hd_on_device(0);
    const hd_data x = alloc_words(t), y = alloc_words(t), copy = alloc_words(t);
    uint32_t *never = pinned_memory(t, BYTES);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    const hd_data latch = hold_batch(t, on);
    const hd_task failed = BLOCK(t, .name = "culprit", .on = on, .uses = {hd_read(latch), hd_write(x)},
                                 .add = 666, .result = 1, .delay_us = LAG_US);
    hd_task skipped[2], sound[3];
    skipped[0] = BLOCK(t, .on = on, .uses = {hd_read(x), hd_write(y)});
    skipped[1] = BLOCK(t, .on = on, .uses = {hd_read(y)}, .to = never, .add = 1);
    sound[0] = BLOCK(t, .on = on, .uses = {hd_write(x)}, .add = 5);
    sound[1] = BLOCK(t, .on = on, .uses = {hd_read(x), hd_write(copy)});
    sound[2] = BLOCK(t, .on = on, .uses = {hd_rw(latch)}, .add = 1);
    OK(hd_release(t->rt, latch));

    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    GIVES(HD_ERR_TASK, hd_task_query(t->rt, failed));
    for (size_t i = 0; i < COUNT(skipped); i++) {
        GIVES(HD_ERR_SKIPPED, hd_task_query(t->rt, skipped[i]));
        ERROR_NAMES("culprit");
    }
    for (size_t i = 0; i < COUNT(sound); i++) OK(hd_task_query(t->rt, sound[i]));
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(y), NULL));
    DATUM_IS(t, x, 5);
    DATUM_IS(t, copy, 5);
    DATUM_IS(t, latch, 1);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_failed), 1);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_skipped), COUNT(skipped));
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_done), 1 + COUNT(sound));
    /* On a GPU, a dependant in a later batch may have run. */
    if (!is_gpu(t, 0) || GROWTH(t, HD_ALL_DEVICES, before, batches) == 2) WORDS_ARE(never, 0);
}

TEST(a_failure_reaches_along_a_chain_of_several_batches) {
    enum { TASKS = 2 * FULL_BATCH + 100, CULPRIT = 40 };
    const hd_data x = alloc_words(t), other = alloc_words(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    for (int i = 0; i < TASKS; i++) {
        OK(try_block(t->rt, (step){.name = i == CULPRIT ? "culprit" : "link",
                                   .uses = {hd_rw(i % 2 ? other : x)},
                                   .add = 1,
                                   .result = i == CULPRIT}));
    }
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("culprit");
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x), NULL));
    DATUM_IS(t, other, TASKS / 2);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_failed), 1);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_skipped), (TASKS - CULPRIT) / 2 - 1);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_done), (TASKS + CULPRIT) / 2);
}

TEST(dependants_of_every_kind_are_skipped_on_every_device) {
    const hd_data x = alloc_words(t);
    probe *on_host = new_probes(1);
    const hd_task failed = BLOCK(t, .name = "culprit", .on = hd_on_device(0), .uses = {hd_write(x)},
                                 .result = 1, .delay_us = SLOW_US);
    hd_task skipped[3 * HD_MAX_DEVICES + 3];
    hd_data spoilt[HD_MAX_DEVICES] = {0};
    size_t count = 0;
    for (int d = 0; d < t->devices; d++) {
        const hd_data between = alloc_words(t);
        spoilt[d] = alloc_words(t);
        skipped[count++] = SUBMIT(t, .on = hd_on_device(d), .uses = {hd_read(x), hd_write(between)});
        skipped[count++] =
            BLOCK(t, .on = nth_device(t, d + 1), .uses = {hd_read(between), hd_write(spoilt[d])});
        skipped[count++] = SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(spoilt[d])}, .probe = on_host);
    }
    skipped[count++] = SUBMIT(t, .on = hd_on_device(0), .after = failed);
    skipped[count++] = BLOCK(t, .after = failed);
    skipped[count++] = SUBMIT(t, .on = hd_on_host(), .after = failed, .probe = on_host);
    for (int d = 0; d < t->devices; d++) GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(spoilt[d]), NULL));
    for (size_t i = 0; i < count; i++) {
        GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, skipped[i]));
        ERROR_NAMES("culprit");
    }
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    assert_int_equal(on_host->runs, 0);
}

TEST(an_edge_to_a_sound_neighbour_of_the_culprit_holds) {
    const hd_data x = alloc_words(t), copy = alloc_words(t);
    const hd_data latch = hold_batch(t, hd_on_device(0));
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_read(latch)}, .result = 1);
    const hd_task sound = BLOCK(t, .on = hd_on_device(0), .uses = {hd_read(latch), hd_write(x)}, .add = 3);
    const hd_task follower = SUBMIT(t, .after = sound, .uses = {hd_read(x), hd_write(copy)});
    OK(hd_release(t->rt, latch));
    OK(hd_task_wait(t->rt, follower));
    DATUM_IS(t, copy, 3);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
}

TEST(an_ordinary_failure_skips_only_the_blocks_that_need_it) {
    const hd_place places[] = {hd_on_device(0), hd_on_host()};
    for (size_t i = 0; i < COUNT(places); i++) {
        const hd_data x = alloc_words(t), sound = alloc_words(t);
        uint32_t *never = pinned_memory(t, BYTES);
        SUBMIT(t, .name = "culprit", .on = places[i], .uses = {hd_write(x)}, .result = 1,
               .stall_us = SLOW_US);
        BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(sound)}, .add = 1);
        const hd_task skipped = BLOCK(t, .on = hd_on_device(0), .uses = {hd_read(x)}, .to = never, .add = 1);
        BLOCK(t, .on = hd_on_device(0), .uses = {hd_read(sound), hd_write(x)}, .add = 1);
        GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, skipped));
        ERROR_NAMES("culprit");
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        WORDS_ARE(never, 0);
        DATUM_IS(t, x, 2);
    }
}

TEST(the_earliest_submitted_is_reported_once) {
    const hd_data latch = hold_batch(t, (hd_place){0});
    BLOCK(t, .name = "earlier", .uses = {hd_read(latch)}, .result = 1, .delay_us = LAG_US);
    const hd_task later = BLOCK(t, .name = "later", .uses = {hd_read(latch)}, .result = 2);
    GIVES(HD_ERR_TASK, hd_task_wait(t->rt, SUBMIT(t, .name = "ordinary", .result = 3)));
    OK(hd_release(t->rt, latch));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("earlier");
    OK(hd_wait(t->rt));
    GIVES(HD_ERR_TASK, hd_task_query(t->rt, later));
    ERROR_NAMES("later");
}

TEST(submission_order_decides_between_the_batches_of_two_devices) {
    const hd_data latch = hold_batch(t, hd_on_device(0));
    BLOCK(t, .on = nth_device(t, 0), .uses = {hd_read(latch)});
    BLOCK(t, .name = "earlier", .on = nth_device(t, 1), .uses = {hd_read(latch)}, .result = 1);
    BLOCK(t, .name = "later", .on = nth_device(t, 0), .uses = {hd_read(latch)}, .result = 1);
    OK(hd_release(t->rt, latch));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("earlier");
}

TEST(a_failure_stays_in_its_group) {
    const hd_group failing = new_group(t), sound = new_group(t);
    BLOCK(t, .group = sound, .delay_us = LAG_US);
    BLOCK(t, .name = "grouped", .result = 1, .group = failing);
    BLOCK(t, .group = sound);
    OK(hd_wait(t->rt));
    OK(hd_group_wait(t->rt, sound));
    GIVES(HD_ERR_TASK, hd_group_wait(t->rt, failing));
    ERROR_NAMES("grouped");
}

TEST(invalid_values_are_never_written_back) {
    for (int pinned = 0; pinned < 2; pinned++) {
        uint32_t *host = fill_words(pinned ? pinned_memory(t, BYTES) : host_memory(BYTES), WORDS, 1);
        const hd_data x = new_data(t, (hd_data_desc){.host = host, .bytes = BYTES});
        const wrapped derived = wrap_words(t, 2);
        BLOCK(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 666, .result = 1, .delay_us = SLOW_US);
        OK(hd_flush(t->rt, x));
        SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(x), hd_write(derived.data)});
        OK(hd_flush(t->rt, derived.data));
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        GIVES(HD_ERR_SKIPPED, hd_unwrap(t->rt, x, NULL));
        WORDS_ARE(host, 1);
        WORDS_ARE(derived.host, 2);
    }
}

TEST(invalid_values_stay_invalid_through_an_eviction) {
    const size_t budget = 256 * KIB;
    use_runtime(t, (hd_config){.memory_bytes = budget});
    const wrapped x = wrap_words(t, 1);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_write(x.data)}, .add = 666, .result = 1, .delay_us = SLOW_US);
    SUBMIT(t, .on = hd_on_device(0), .scratch_bytes = budget);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x.data), NULL));
    /* A GPU may begin the eviction before the host has learnt of the failure. */
    if (!is_gpu(t, 0)) WORDS_ARE(x.host, 1);
}

TEST(invalidity_outlasts_the_wait_and_ends_at_an_overwrite) {
    const wrapped x = wrap_words(t, 1);
    BLOCK(t, .name = "culprit", .uses = {hd_rw(x.data)}, .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    BLOCK(t, .uses = {hd_rw(x.data)});
    GIVES(HD_ERR_SKIPPED, hd_wait(t->rt));
    ERROR_NAMES("culprit");
    BLOCK(t, .on = nth_device(t, 1), .uses = {hd_write(x.data)}, .add = 5);
    BLOCK(t, .on = nth_device(t, 2), .uses = {hd_rw(x.data)}, .add = 1);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 6);
}

/* The overwrite is enqueued while the culprit still runs, and the news must not spoil it. */
TEST(a_late_failure_does_not_spoil_a_later_overwrite) {
    const wrapped x = wrap_words(t, 1);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .result = 1, .delay_us = SLOW_US);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x.data)}, .add = 5);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    WORDS_ARE(x.host, 6);
}

TEST(a_task_with_a_launch_of_its_own_fails_alike) {
    const hd_data x = alloc_words(t), total = alloc_words(t);
    BLOCK(t, .name = "scratcher", .uses = {hd_write(x)}, .scratch_bytes = BYTES, .result = 1);
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x), NULL));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("scratcher");
    BLOCK(t, .name = "reducer", .uses = {sum_into(total)}, .result = 1);
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(total), NULL));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("reducer");
}

TEST(a_use_out_of_range_gives_nothing_and_fails_the_task) {
    const block_sighting *seen = look_at(t, (hd_task_desc){"nosy", .uses = {hd_read(alloc_words(t))}}, 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("nosy");
    assert_int_not_equal(seen->threads, 0);
    assert_null(seen->ptr);
    assert_int_equal(seen->bytes, 0);
    assert_memory_equal(&seen->view, &(hd_view){0}, sizeof seen->view);
}

TEST(asking_for_a_shard_fails_a_task_that_has_none) {
    const block_job job = {.per_row = 1};
    const hd_task_desc desc = with_block(
        (hd_task_desc){"shardless", .uses = {hd_rw(alloc_matrix(t, 2, 2))}, &job, sizeof job}, BLOCK_ROWS);
    OK(hd_submit(t->rt, &desc, NULL));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("shardless");
}

TEST(a_twin_cannot_set_a_length) {
    skip_unless(!is_gpu(t, t->devices - 1));
    const step shortening = {
        "shortener", hd_on_device(t->devices - 1), {hd_write(alloc_words(t))}, .length = 8};
    hd_task_desc desc = describe(&shortening);
    desc.cuda = NULL;
    desc.block = narrow_blocks;
    OK(hd_submit(t->rt, &desc, NULL));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("shortener");
}
