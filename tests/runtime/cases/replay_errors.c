/* Misuse of recordings. */
#include "block_step.h"
#include "grid.h"
#include "recorded.h"

/* For a misuse that the headers give no status for. */
#define REFUSED(call)                                                                                        \
    do {                                                                                                     \
        const hd_status refusal = call;                                                                      \
        GIVES(refusal == HD_ERR_STALE ? HD_ERR_STALE : HD_ERR_INVALID, refusal);                             \
    } while (0)

/* The recording counts `x` up before it comes to what is gone. */
static void assert_stale(const fixture *t, hd_recording recording, hd_data x) {
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    GIVES(HD_ERR_STALE, hd_replay(t->rt, recording));
    OK(hd_wait(t->rt));
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_submitted), 0);
    DATUM_IS(t, x, STRETCH);
    OK(hd_recording_destroy(t->rt, recording));
}

typedef enum loss { FREED, UNWRAPPED, PART, ARRAY, GROUP, FLUSHED, RANK, LOSSES } loss;

TEST(nothing_is_submitted_once_something_of_theirs_is_gone) {
    for (loss lost = 0; lost < LOSSES; lost++) {
        const hd_data x = alloc_words(t);
        const hd_data y = lost == UNWRAPPED ? wrap_words(t, 0).data : alloc_words(t);
        const hd_partition *halves =
            lost == PART ? new_partition(t, y, (hd_partition_desc){.columns = {.parts = 2}}) : NULL;
        const hd_array array = new_word_array(t, (hd_array_desc){.rows = 4});
        const hd_group group = new_group(t);
        OK(hd_recording_begin(t->rt));
        count_up(t, hd_on_device(0), x);
        if (lost == ARRAY)
            SWEEP(t, .uses = {hd_shard_use(array, HD_RW)});
        else if (lost == FLUSHED)
            OK(hd_flush(t->rt, y));
        else if (lost == RANK)
            OK(hd_collective(t->rt,
                             &(hd_collective_desc){.kind = HD_COLLECTIVE_BARRIER, .ranks = 1, .inputs = &y}));
        else
            SUBMIT(t, .uses = {hd_rw(halves ? halves->parts[1].data : y)}, .group = group);
        const hd_recording recording = end_recording(t);
        OK(hd_replay(t->rt, recording));
        OK(lost == PART    ? hd_partition_destroy(t->rt, halves)
           : lost == ARRAY ? hd_array_destroy(t->rt, array)
           : lost == GROUP ? hd_group_destroy(t->rt, group)
                           : hd_unwrap(t->rt, y, NULL));
        OK(hd_wait(t->rt));
        /* These may take the places of those that are gone. */
        alloc_words(t);
        new_group(t);
        assert_stale(t, recording, x);
    }
}

TEST(waiting_replaying_and_ending_things_are_refused_while_recording) {
    const hd_data x = alloc_words(t), owned = alloc_words(t), lent = wrap_words(t, 3).data;
    const hd_partition *halves =
        new_partition(t, alloc_words(t), (hd_partition_desc){.columns = {.parts = 2}});
    const hd_array array = new_word_array(t, (hd_array_desc){.rows = 4});
    const hd_group group = new_group(t);
    const hd_task ordinary = SUBMIT(t, .add = 0);
    const hd_recording earlier = record_count_up(t, hd_on_device(0), x);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x);
    GIVES(HD_ERR_INVALID, hd_recording_begin(t->rt));
    GIVES(HD_ERR_INVALID, hd_wait(t->rt));
    ERROR_NAMES("record");
    GIVES(HD_ERR_INVALID, hd_task_wait(t->rt, ordinary));
    GIVES(HD_ERR_INVALID, hd_group_wait(t->rt, group));
    GIVES(HD_ERR_INVALID, hd_group_destroy(t->rt, group));
    GIVES(HD_ERR_INVALID, hd_acquire(t->rt, hd_read(x), NULL));
    GIVES(HD_ERR_INVALID, hd_replay(t->rt, earlier));
    GIVES(HD_ERR_INVALID, hd_free(t->rt, owned));
    GIVES(HD_ERR_INVALID, hd_unwrap(t->rt, lent, NULL));
    GIVES(HD_ERR_INVALID, hd_partition_destroy(t->rt, halves));
    GIVES(HD_ERR_INVALID, hd_array_destroy(t->rt, array));
    OK(hd_replay(t->rt, end_recording(t)));

    DATUM_IS(t, x, STRETCH);
    DATUM_IS(t, owned, 0);
    DATUM_IS(t, lent, 3);
    OK(hd_partition_destroy(t->rt, halves));
    OK(hd_array_destroy(t->rt, array));
    OK(hd_group_destroy(t->rt, group));
}

TEST(a_submission_is_checked_at_once_and_left_out_if_refused) {
    const hd_data x = alloc_words(t), gone = alloc_words(t);
    const hd_array array = new_word_array(t, (hd_array_desc){.rows = 4, .halo = 1});
    OK(hd_free(t->rt, gone));
    const step stale = {.uses = {hd_rw(x), hd_read(gone)}, .add = 666};
    const step misplaced = {.on = hd_on_device(t->devices), .uses = {hd_rw(x)}, .add = 666};
    const hd_task_desc descs[] = {describe(&stale), describe(&misplaced)};
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x);
    GIVES(HD_ERR_STALE, hd_submit(t->rt, &descs[0], NULL));
    GIVES(HD_ERR_INVALID, hd_submit(t->rt, &descs[1], NULL));
    GIVES(HD_ERR_INVALID, hd_submit(t->rt, &(hd_task_desc){.uses = {hd_rw(x)}}, NULL));
    GIVES(HD_ERR_STALE, try_block(t->rt, stale));
    GIVES(HD_ERR_STALE, hd_flush(t->rt, gone));
    GIVES(HD_ERR_INVALID, hd_prefetch(t->rt, x, t->devices));
    GIVES(HD_ERR_INVALID, hd_array_gather(t->rt, array, x));
    GIVES(HD_ERR_INVALID, try_sweep(t, &(sweep){.uses = {hd_shard_use(array, HD_WRITE),
                                                         hd_shard_use(array, HD_READ | HD_HALO)}}));
    GIVES(HD_ERR_INVALID, hd_collective(t->rt, &(hd_collective_desc){.kind = 99, .ranks = 1, .inputs = &x}));
    count_up(t, hd_on_device(0), x);
    OK(hd_replay(t->rt, end_recording(t)));
    DATUM_IS(t, x, 2 * STRETCH);
}

TEST(a_recording_ends_whatever_the_end_returns) {
    const hd_data x = alloc_words(t);
    hd_recording recording = {0};
    GIVES(HD_ERR_INVALID, hd_recording_end(t->rt, &recording));
    assert_int_equal(recording.id, 0);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x);
    GIVES(HD_ERR_INVALID, hd_recording_end(t->rt, NULL));
    SUBMIT(t, .uses = {hd_rw(x)}, .add = 1);
    DATUM_IS(t, x, 1);
}

TEST(a_recorded_handle_means_something_in_its_recording_only) {
    const hd_data x = alloc_words(t);
    const hd_task ordinary = SUBMIT(t, .uses = {hd_rw(x)}, .add = 1);
    OK(hd_recording_begin(t->rt));
    const hd_task recorded = SUBMIT(t, .uses = {hd_rw(x)}, .add = 10);
    const hd_recording first = end_recording(t);
    const step follower = {.after = recorded, .uses = {hd_rw(x)}, .add = 666};
    const hd_task_desc desc = describe(&follower);
    OK(hd_recording_begin(t->rt));
    SUBMIT(t, .uses = {hd_rw(x)}, .add = 100);
    REFUSED(hd_submit(t->rt, &desc, NULL));
    const hd_recording second = end_recording(t);
    REFUSED(hd_submit(t->rt, &desc, NULL));
    REFUSED(hd_task_query(t->rt, recorded));
    REFUSED(hd_task_wait(t->rt, recorded));
    REFUSED(hd_recording_set_args(t->rt, second, recorded, &follower, sizeof follower));
    REFUSED(hd_recording_set_args(t->rt, first, ordinary, &follower, sizeof follower));
    REFUSED(hd_recording_set_args(t->rt, first, (hd_task){0}, &follower, sizeof follower));
    OK(hd_replay(t->rt, first));
    OK(hd_replay(t->rt, second));
    DATUM_IS(t, x, 111);
}

TEST(arguments_that_do_not_fit_change_nothing) {
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    const hd_task task = SUBMIT(t, .name = "mixed", .uses = {hd_rw(x)}, .add = 1);
    BLOCK(t, .name = "mixed", .uses = {hd_rw(x)}, .add = 10);
    const hd_recording recording = end_recording(t);
    const step other[2] = {{.uses = {hd_rw(x)}, .add = 666}};
    GIVES(HD_ERR_INVALID, hd_recording_set_args(t->rt, recording, task, other, sizeof *other - 1));
    GIVES(HD_ERR_INVALID, hd_recording_set_args(t->rt, recording, task, other, sizeof other));
    GIVES(HD_ERR_INVALID, hd_recording_set_args(t->rt, recording, task, NULL, sizeof *other));
    GIVES(HD_ERR_INVALID, hd_recording_set_named_args(t->rt, recording, "mixed", other, sizeof *other));
    GIVES(HD_ERR_INVALID, hd_recording_set_named_args(t->rt, recording, NULL, other, sizeof *other));
    GIVES(HD_ERR_INVALID, hd_recording_set_named_args(t->rt, recording, "nobody", other, sizeof *other));
    ERROR_NAMES("nobody");
    OK(hd_replay(t->rt, recording));
    DATUM_IS(t, x, 11);
}

TEST(a_stale_recording_or_no_runtime_is_refused) {
    const step args = {0};
    OK(hd_recording_begin(t->rt));
    const hd_task task = SUBMIT(t, .name = "task");
    const hd_recording destroyed = end_recording(t);
    OK(hd_recording_destroy(t->rt, destroyed));
    hd_recording successor = record_count_up(t, hd_on_device(0), alloc_words(t));
    const hd_recording stale[] = {destroyed, {0}, {UINT64_MAX}};
    for (size_t i = 0; i < COUNT(stale); i++) {
        GIVES(HD_ERR_STALE, hd_replay(t->rt, stale[i]));
        GIVES(HD_ERR_STALE, hd_recording_set_args(t->rt, stale[i], task, &args, sizeof args));
        GIVES(HD_ERR_STALE, hd_recording_set_named_args(t->rt, stale[i], "task", &args, sizeof args));
        GIVES(HD_ERR_STALE, hd_recording_destroy(t->rt, stale[i]));
    }
    REFUSED(hd_recording_set_args(t->rt, successor, task, &args, sizeof args));
    GIVES(HD_ERR_INVALID, hd_replay(NULL, successor));
    GIVES(HD_ERR_INVALID, hd_recording_set_args(NULL, successor, task, &args, sizeof args));
    GIVES(HD_ERR_INVALID, hd_recording_set_named_args(NULL, successor, "count", &args, sizeof args));
    GIVES(HD_ERR_INVALID, hd_recording_destroy(NULL, successor));
    GIVES(HD_ERR_INVALID, hd_recording_begin(NULL));
    GIVES(HD_ERR_INVALID, hd_recording_end(NULL, &successor));
}
