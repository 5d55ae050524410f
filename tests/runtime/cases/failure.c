/* Bodies that fail, and how far that reaches. */
#include "step.h"

#include <stdio.h>

static int fail_in_words(const hd_call *call) { return hd_fail(call, "no such file: %s (%d)", "a.png", 42); }

TEST(the_message_names_task_device_and_cause) {
    char device[32];
    (void)snprintf(device, sizeof device, "device %d", t->devices - 1);
    submit_body(t, (hd_task_desc){.name = "decode", .on = hd_on_device(t->devices - 1)}, fail_in_words, NULL);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("decode");
    ERROR_NAMES(device);
    ERROR_NAMES("no such file: a.png (42)");

    SUBMIT(t, .name = "wordless", .on = hd_on_host(), .result = -12345);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("wordless");
    ERROR_NAMES("host");
    ERROR_NAMES("-12345");
}

static int fail_at_length(const hd_call *call) { return hd_fail(call, "start%20000s", "end"); }

TEST(a_very_long_cause_keeps_its_start) {
    submit_body(t, (hd_task_desc){0}, fail_at_length, NULL);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("start");
}

TEST(dependants_are_skipped_and_all_others_finish) {
    const hd_data x = alloc_words(t);
    const hd_data y = alloc_words(t);
    const wrapped input = wrap_words(t, 1);
    probe *dependants = new_probes(1);
    const hd_task failed = SUBMIT(t, .name = "culprit", .on = nth_device(t, 0), .result = 1,
                                  .stall_us = SLOW_US, .uses = {hd_read(input.data), hd_write(x)});
    const hd_task skipped[] = {
        SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(x), hd_write(y)}, .probe = dependants),
        SUBMIT(t, .on = nth_device(t, 2), .after = failed, .probe = dependants)};
    const hd_task indirectly[] = {SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(y)}, .probe = dependants),
                                  SUBMIT(t, .after = skipped[1], .probe = dependants)};
    const hd_task overwriter = SUBMIT(t, .uses = {hd_rw(input.data)}, .add = 1);
    GIVES(HD_ERR_TASK, hd_task_wait(t->rt, failed));
    for (size_t i = 0; i < 2; i++) {
        GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, skipped[i]));
        GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, indirectly[i]));
        ERROR_NAMES("culprit");
    }
    OK(hd_task_wait(t->rt, overwriter));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    WORDS_ARE(input.host, 2);
    assert_int_equal(dependants->runs, 0);
    assert_usable(t);
}

TEST(the_earliest_submitted_is_reported_once) {
    gate *hold = new_gate(t);
    SUBMIT(t, .name = "earlier", .on = hd_on_host(), .gate = hold, .result = 1);
    GIVES(HD_ERR_TASK, hd_task_wait(t->rt, SUBMIT(t, .name = "later", .result = 1)));
    ERROR_NAMES("later");
    open_gate(hold);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("earlier");
    OK(hd_wait(t->rt));
}

TEST(invalidity_outlasts_the_wait_and_ends_at_an_overwrite) {
    const wrapped x = wrap_words(t, 1);
    const hd_task failed = SUBMIT(t, .name = "culprit", .uses = {hd_rw(x.data)}, .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, SUBMIT(t, .after = failed)));
    GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, SUBMIT(t, .uses = {hd_rw(x.data)})));
    GIVES(HD_ERR_SKIPPED, hd_wait(t->rt));
    ERROR_NAMES("culprit");
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_write(x.data)}, .add = 5);
    SUBMIT(t, .on = nth_device(t, 2), .uses = {hd_rw(x.data)}, .add = 1);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 6);
}

TEST(an_invalid_version_is_never_written_back) {
    const wrapped x = wrap_words(t, 1);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x.data)}, .add = 666, .result = 1,
           .stall_us = SLOW_US);
    OK(hd_flush(t->rt, x.data));
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(x.data)});
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x.data), NULL));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    GIVES(HD_ERR_SKIPPED, hd_unwrap(t->rt, x.data, NULL));
    GIVES(HD_ERR_STALE, hd_flush(t->rt, x.data));
    WORDS_ARE(x.host, 1);
}

TEST(an_acquire_of_invalid_values_holds_nothing) {
    const hd_data x = alloc_words(t);
    SUBMIT(t, .name = "culprit", .uses = {hd_write(x)}, .result = 1);
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_rw(x), NULL));
    ERROR_NAMES("culprit");
    GIVES(HD_ERR_INVALID, hd_release(t->rt, x));
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x), NULL));
    hd_view view;
    OK(hd_acquire(t->rt, hd_write(x), &view));
    fill_words(view.ptr, WORDS, 8);
    OK(hd_release(t->rt, x));
    SUBMIT(t, .uses = {hd_rw(x)}, .add = 1);
    DATUM_IS(t, x, 9);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
}

/* The last task's wait for the slow reader may have been left to the skipped task's. */
TEST(a_skipped_task_still_orders_those_around_it) {
    const hd_data x = wrap_words(t, 1).data;
    const hd_data copy = alloc_words(t);
    const hd_data invalid = alloc_words(t);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_write(invalid)}, .result = 1);
    SUBMIT(t, .on = nth_device(t, 0), .uses = {hd_read(x), hd_write(copy)}, .delay_us = SLOW_US);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(invalid), hd_write(x)});
    SUBMIT(t, .on = nth_device(t, 0), .uses = {hd_write(x)}, .add = 2, .priority = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    DATUM_IS(t, copy, 1);
    DATUM_IS(t, x, 2);
}

TEST(the_latest_16384_failures_are_remembered) {
    enum { REMEMBERED = 16384 };
    skip_unless(t->devices == 1);
    const hd_task old = submit_body(t, (hd_task_desc){.on = hd_on_host()}, fail_in_words, NULL);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    const hd_task oldest_kept = SUBMIT(t, .name = "kept", .on = hd_on_host(), .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    for (int i = 1; i < REMEMBERED; i++) SUBMIT(t, .on = hd_on_host(), .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    GIVES(HD_ERR_TASK, hd_task_query(t->rt, oldest_kept));
    ERROR_NAMES("kept");
    const hd_status forgotten = hd_task_query(t->rt, old);
    assert_true(forgotten == HD_ERR_TASK || forgotten == HD_ERR_STALE);
}
