/* Failures, refusals and time-outs reach every rank. */
#include "across.h"

#include <stdio.h>

static void assert_blames(const char *task, int rank) {
    char words[32];
    snprintf(words, sizeof words, "of rank %d", rank);
    ERROR_NAMES(task);
    ERROR_NAMES(words);
}

static int break_down(const hd_call *call) { return hd_fail(call, "no such file: a.png"); }

TEST(a_failed_task_reaches_every_rank_and_skips_its_dependants) {
    for (int rank = 0; rank < ranks_of(t); rank++) {
        probe *seen = new_probes(2);
        const wrapped result = wrap_words(t, 1);
        const hd_data broken = words_on(t, rank);
        const hd_task failed =
            submit_body(t, (hd_task_desc){"decode", .uses = {hd_write(broken)}}, break_down, NULL);
        hd_data latest = broken;
        for (int other = 0; other < ranks_of(t); other++) {
            const hd_data next = words_on(t, other);
            SUBMIT(t, .uses = {hd_write(next), hd_read(latest)}, .probe = &seen[0]);
            SUBMIT(t, .uses = {hd_write(words_on(t, other))}, .after = failed, .probe = &seen[0]);
            SUBMIT(t, .uses = {hd_write(words_on(t, other))}, .probe = &seen[1]);
            latest = next;
        }
        const hd_task skipped = SUBMIT(t, .uses = {hd_rw(result.data), hd_read(latest)}, .probe = &seen[0]);
        GIVES(HD_ERR_TASK, hd_task_wait(t->rt, failed));
        assert_blames("'decode'", rank);
        if (ranks_of(t) > 1) GIVES(HD_ERR_TASK, hd_task_wait(t->rt, skipped));
        GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(latest), NULL));
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        assert_blames("'decode'", rank);
        ERROR_NAMES("no such file: a.png");
        assert_int_equal(seen[0].runs, 0);
        assert_int_equal(seen[1].runs, 1);
        WORDS_ARE(result.host, 1);

        OK(hd_wait(t->rt));
        SUBMIT(t, .uses = {hd_write(broken)}, .add = 8);
        SUBMIT(t, .uses = {hd_write(result.data), hd_read(broken)});
        OK(hd_wait(t->rt));
        WORDS_ARE(result.host, 8);
    }
    assert_usable(t);
}

TEST(the_earliest_submitted_failure_is_reported_even_if_it_happens_last) {
    const hd_group group = new_group(t);
    SUBMIT(t, .name = "grouped", .uses = {hd_write(words_on(t, 0))}, .group = group, .result = 1);
    SUBMIT(t, .name = "first", .uses = {hd_write(words_on(t, last_rank(t)))}, .stall_us = SLOW_US,
           .result = 1);
    for (int rank = 0; rank < ranks_of(t); rank++)
        SUBMIT(t, .name = "later", .uses = {hd_write(words_on(t, rank))}, .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    assert_blames("'first'", last_rank(t));
    GIVES(HD_ERR_TASK, hd_group_wait(t->rt, group));
    assert_blames("'grouped'", 0);
}

TEST(a_task_that_cannot_fit_its_device_fails_on_every_rank) {
    use_new_runtime(t, (hd_config){.memory_bytes = MIB});
    const hd_data large = bytes_on(t, last_rank(t), 2 * MIB);
    SUBMIT(t, .name = "huge", .on = hd_on_device(0), .uses = {hd_write(large)});
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(words_on(t, 0)), hd_read(large)});
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
    ERROR_NAMES("'huge'");
    assert_usable(t);
}

TEST(a_cancelled_group_ends_on_every_rank) {
    probe *seen = new_probes(1);
    const hd_group group = new_group(t);
    const hd_data x = written_on(t, 0, 1);
    const hd_data y = words_on(t, last_rank(t));
    OK(hd_group_cancel(t->rt, group));
    SUBMIT(t, .uses = {hd_write(y), hd_read(x)}, .group = group, .probe = seen);
    SUBMIT(t, .uses = {hd_rw(x), hd_read(y)}, .group = group, .probe = seen);
    GIVES(HD_ERR_CANCELLED, hd_group_wait(t->rt, group));
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x), NULL));
    assert_int_equal(seen->runs, 0);
    assert_usable(t);
}

typedef struct requests {
    hd_runtime *rt;
    hd_data data;
    hd_array array;
    hd_recording recording;
} requests;

static int submit_inside(const hd_call *call) {
    const requests *const of = context_of(call);
    const step inner = {0};
    const hd_task_desc desc = describe(&inner);
    const hd_collective_desc barrier = {.kind = HD_COLLECTIVE_BARRIER, .ranks = 1, .inputs = &of->data};
    return hd_submit(of->rt, &desc, NULL) != HD_ERR_INVALID ||
           hd_collective(of->rt, &barrier) != HD_ERR_INVALID ||
           hd_array_scatter(of->rt, of->array, of->data) != HD_ERR_INVALID ||
           hd_array_gather(of->rt, of->array, of->data) != HD_ERR_INVALID ||
           hd_replay(of->rt, of->recording) != HD_ERR_INVALID;
}

TEST(a_body_may_not_submit) {
    needs_several_ranks(t);
    requests *const of = host_memory(sizeof *of);
    OK(hd_recording_begin(t->rt));
    *of = (requests){t->rt, .recording = end_recording(t)};
    of->data = words_on(t, 0);
    of->array = new_array(t, (hd_array_desc){.rows = BYTES});
    submit_body(t, (hd_task_desc){.uses = {hd_write(words_on(t, 1))}}, submit_inside, of);
    OK(hd_wait(t->rt));
    assert_usable(t);
}

TEST(a_wait_behind_ones_own_acquire_is_an_error_on_every_rank) {
    const hd_data x = written_on(t, 0, 1);
    OK(hd_acquire(t->rt, hd_rw(x), NULL));
    SUBMIT(t, .uses = {hd_write(words_on(t, last_rank(t))), hd_read(x)});
    GIVES(HD_ERR_DEADLOCK, hd_wait(t->rt));
    OK(hd_release(t->rt, x));
    assert_usable(t);
}

TEST(unwrapping_invalid_values_says_so_on_every_rank) {
    for (int is_replicated = 0; is_replicated < 2; is_replicated++) {
        uint32_t *host = fill_words(host_memory(BYTES), WORDS, 1);
        const hd_place owner = is_replicated ? (hd_place){0} : hd_on_rank(last_rank(t));
        const hd_data x = wrap_data(t, (hd_data_desc){.host = host, .bytes = BYTES, .owner = owner});
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1, .result = 1);
        GIVES(HD_ERR_SKIPPED, hd_unwrap(t->rt, x, NULL));
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        WORDS_ARE(host, 1);
    }
}

TEST(a_trace_that_one_rank_lacks_hangs_none) {
    skip_unless(ranks_of(t) > 1 && !options()->observe);
    for (int lacking = 0; lacking < 2; lacking++) {
        use_new_runtime(t, (hd_config){.flags = is_rank(t, lacking) ? 0 : HD_TRACE});
        assert_usable(t);
        hd_trace *all = NULL;
        const hd_status status = hd_ranks_trace_take(t->rt, &all);
        assert_int_equal(all != NULL, !status && is_rank(t, 0));
        hd_trace_free(all);
        assert_usable(t);
    }
}

static void assert_not_created(hd_config config) {
    hd_runtime *rt = NULL;
    assert_true(create_runtime(&config, &rt) >= HD_ERR_INVALID);
    assert_null(rt);
}

TEST(creation_that_fails_on_one_rank_fails_on_all) {
    needs_several_ranks(t);
    for (int rank = 0; rank < ranks_of(t); rank++) {
        char words[32];
        snprintf(words, sizeof words, "rank %d", rank);
        assert_not_created((hd_config){.devices = is_rank(t, rank) ? "nonsense" : "host:1"});
        ERROR_NAMES(is_rank(t, rank) ? "nonsense" : words);
    }
    assert_not_created((hd_config){.devices = is_rank(t, 1) ? "host:2" : "host:1"});
    ERROR_NAMES("devices");
    assert_not_created((hd_config){.devices = "host:1", .model = is_rank(t, 1) ? &(hd_model){0} : NULL});
    assert_usable(t);
}

static hd_status wait_patiently(const fixture *t) {
    hd_status status = HD_OK;
    while ((status = hd_wait(t->rt)) == HD_ERR_TIMEOUT) continue;
    return status;
}

/* The ranks repeat their waits different numbers of times. */
TEST(a_wait_that_timed_out_can_be_repeated) {
    skip_unless(ranks_of(t) > 1 && !options()->gpu);
    use_new_runtime(t, (hd_config){.timeout = 0.02});
    gate *held = new_gate(t);
    const wrapped x = wrap_words(t, 1);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x.data)}, .add = 1, .gate = held);
    for (int i = 0; i <= hd_rank(t->rt) % 2; i++) GIVES(HD_ERR_TIMEOUT, hd_wait(t->rt));
    meet();
    open_gate(held);
    OK(wait_patiently(t));
    WORDS_ARE(x.host, 2);

    SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1);
    if (!is_rank(t, 1)) GIVES(HD_ERR_TIMEOUT, hd_wait(t->rt));
    meet();
    OK(wait_patiently(t));
    WORDS_ARE(x.host, 3);
    destroy_runtime(t);
}

static hd_status wait_in_way(const fixture *t, int way, hd_use use, hd_task task, hd_group group) {
    if (way == 0) return hd_task_wait(t->rt, task);
    return way == 1 ? hd_group_wait(t->rt, group) : hd_acquire(t->rt, use, NULL);
}

TEST(other_waits_that_timed_out_can_be_repeated) {
    skip_unless(ranks_of(t) > 1 && !options()->gpu);
    use_new_runtime(t, (hd_config){.timeout = 0.01});
    const hd_group group = new_group(t);
    const wrapped x = wrap_words(t, 0);
    for (int way = 0; way < 4; way++) {
        gate *held = new_gate(t);
        const hd_use use = way == 3 ? hd_rw(x.data) : hd_read(x.data);
        const hd_task task =
            SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x.data)}, .group = group, .add = 1, .gate = held);
        for (int i = 0; i <= hd_rank(t->rt) % 2; i++)
            GIVES(HD_ERR_TIMEOUT, wait_in_way(t, way, use, task, group));
        meet();
        open_gate(held);
        hd_status status = HD_OK;
        while ((status = wait_in_way(t, way, use, task, group)) == HD_ERR_TIMEOUT) continue;
        OK(status);
        if (way > 1) OK(hd_release(t->rt, x.data));
        OK(wait_patiently(t));
        WORDS_ARE(x.host, way + 1);
    }
    destroy_runtime(t);
}

/* Rank 1 is still at work when its wait ends, and the others have finished. */
TEST(a_wait_that_timed_out_can_be_given_up_for_another) {
    skip_unless(ranks_of(t) > 1 && !options()->gpu);
    use_new_runtime(t, (hd_config){.timeout = 0.02});
    const hd_group group = new_group(t);
    for (int submits = 0; submits < 2; submits++) {
        gate *held = new_gate(t);
        SUBMIT(t, .name = "early", .uses = {hd_write(words_on(t, 0))}, .result = 1);
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(words_on(t, 1))}, .group = group, .gate = held);
        GIVES(HD_ERR_TIMEOUT, submits ? hd_wait(t->rt) : hd_group_wait(t->rt, group));
        meet();
        open_gate(held);
        if (submits) written_on(t, 0, 1);
        GIVES(HD_ERR_TASK, wait_patiently(t));
        assert_blames("'early'", 0);
        OK(wait_patiently(t));
    }
    destroy_runtime(t);
}

TEST(a_rank_may_leave_after_a_time_out_that_the_others_did_not_have) {
    skip_unless(ranks_of(t) > 1 && !options()->gpu);
    for (int hasty = 0; hasty < 2; hasty++) {
        use_new_runtime(t, (hd_config){.timeout = 0.02});
        if (is_rank(t, hasty)) GIVES(HD_ERR_TIMEOUT, hd_wait(t->rt));
        meet();
        if (!is_rank(t, hasty)) OK(wait_patiently(t));
        destroy_runtime(t);
    }
}

TEST(an_overwriting_acquire_that_timed_out_loses_nothing) {
    skip_unless(ranks_of(t) > 1 && !options()->gpu);
    use_new_runtime(t, (hd_config){.timeout = 0.02});
    gate *held = new_gate(t);
    const hd_data x = words_on(t, 0);
    const wrapped out = wrap_words(t, 0);
    for (int rank = 0; rank < ranks_of(t); rank++)
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(words_on(t, rank)), hd_read(x)}, .gate = held);
    OK(hd_set_owner(t->rt, x, 1));
    SUBMIT(t, .uses = {hd_write(x)}, .add = 7);
    OK(hd_set_owner(t->rt, x, 0));
    GIVES(HD_ERR_TIMEOUT, hd_acquire(t->rt, hd_write(x), NULL));
    meet();
    open_gate(held);
    SUBMIT(t, .uses = {hd_write(out.data), hd_read(x)});
    OK(wait_patiently(t));
    WORDS_ARE(out.host, 7);
    destroy_runtime(t);
}

TEST(no_other_wait_hangs_behind_ones_own_acquire) {
    const hd_group group = new_group(t);
    const hd_data x = written_on(t, 0, 1);
    const wrapped y = wrap_words(t, 0);
    const hd_data unrelated = written_on(t, last_rank(t), 5);
    OK(hd_set_owner(t->rt, y.data, last_rank(t)));
    for (int round = 0; round < 2; round++) {
        OK(hd_acquire(t->rt, hd_rw(x), NULL));
        const hd_task task = SUBMIT(t, .uses = {hd_rw(y.data), hd_read(x)}, .group = group);
        GIVES(HD_ERR_DEADLOCK, hd_acquire(t->rt, hd_read(y.data), NULL));
        GIVES(HD_ERR_DEADLOCK, hd_task_wait(t->rt, task));
        GIVES(HD_ERR_DEADLOCK, hd_group_wait(t->rt, group));
        GIVES(HD_ERR_DEADLOCK, hd_unwrap(t->rt, y.data, NULL));
        DATUM_IS(t, unrelated, 5);
        OK(hd_release(t->rt, x));
    }
    OK(hd_acquire(t->rt, hd_rw(unrelated), NULL));
    OK(hd_group_wait(t->rt, group));
    OK(hd_unwrap(t->rt, y.data, NULL));
    WORDS_ARE(y.host, 2);
    OK(hd_release(t->rt, unrelated));
}
