/* Scopes for waiting, errors and cancellation. */
#include "step.h"

TEST(a_wait_covers_the_groups_tasks_and_data_only) {
    const hd_group mine = new_group(t);
    const wrapped x = wrap_words(t, 1);
    gate *hold = new_gate(t);
    const hd_task theirs = SUBMIT(t, .on = hd_on_host(), .gate = hold, .group = new_group(t));
    const hd_task ungrouped = SUBMIT(t, .after = theirs);
    OK(hd_group_wait(t->rt, mine));
    SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .delay_us = SLOW_US, .group = mine);
    OK(hd_group_wait(t->rt, mine));
    WORDS_ARE(x.host, 2);
    GIVES(HD_BUSY, hd_task_query(t->rt, theirs));
    GIVES(HD_BUSY, hd_task_query(t->rt, ungrouped));
}

TEST(failures_stay_in_their_scope) {
    const hd_group failing = new_group(t);
    const hd_group sound = new_group(t);
    const hd_task grouped = SUBMIT(t, .name = "grouped", .result = 1, .delay_us = SLOW_US, .group = failing);
    SUBMIT(t, .group = sound);
    OK(hd_wait(t->rt));
    GIVES(HD_ERR_TASK, hd_task_query(t->rt, grouped));
    GIVES(HD_ERR_TASK, hd_task_wait(t->rt, SUBMIT(t, .name = "loose", .result = 1)));
    OK(hd_group_wait(t->rt, sound));
    GIVES(HD_ERR_TASK, hd_group_wait(t->rt, failing));
    ERROR_NAMES("grouped");
    OK(hd_group_wait(t->rt, failing));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("loose");
}

TEST(cancelling_drops_the_bodies_that_have_not_begun) {
    const hd_group group = new_group(t);
    const wrapped begun = wrap_words(t, 1);
    const hd_data dropped = alloc_words(t);
    gate *hold = new_gate(t);
    probe *never = new_probes(1);
    const hd_task running =
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(begun.data)}, .add = 1, .gate = hold, .group = group);
    const hd_task waiting =
        SUBMIT(t, .uses = {hd_read(begun.data), hd_write(dropped)}, .probe = never, .group = group);
    const hd_task outsider = SUBMIT(t, .uses = {hd_read(dropped)}, .probe = never);
    const hd_task bystander = SUBMIT(t, .after = running, .group = new_group(t));
    await_entry(hold);
    OK(hd_group_cancel(t->rt, group));
    const hd_task latecomer = SUBMIT(t, .probe = never, .group = group);
    open_gate(hold);

    GIVES(HD_ERR_CANCELLED, hd_group_wait(t->rt, group));
    OK(hd_task_query(t->rt, running));
    WORDS_ARE(begun.host, 2);
    GIVES(HD_ERR_CANCELLED, hd_task_query(t->rt, waiting));
    GIVES(HD_ERR_CANCELLED, hd_task_query(t->rt, latecomer));
    GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, outsider));
    OK(hd_task_wait(t->rt, bystander));
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(dropped), NULL));
    GIVES(HD_ERR_SKIPPED, hd_wait(t->rt));
    assert_int_equal(never->runs, 0);
}

TEST(a_wait_ends_the_cancellation) {
    const hd_group group = new_group(t);
    const wrapped x = wrap_words(t, 1);
    OK(hd_group_cancel(t->rt, group));
    OK(hd_group_wait(t->rt, group));
    SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .group = group);
    OK(hd_group_wait(t->rt, group));
    WORDS_ARE(x.host, 2);
}

TEST(cancelling_in_mid_flight_leaves_a_prefix_done) {
    enum { TASKS = 60 };
    const hd_group group = new_group(t);
    const hd_data x = alloc_words(t);
    probe *bodies = new_probes(1);
    hd_task chain[TASKS];
    for (int i = 0; i < TASKS; i++)
        chain[i] = SUBMIT(t, .on = nth_device(t, i / 4), .uses = {hd_rw(x)}, .stall_us = 200, .probe = bodies,
                          .group = group);
    AWAIT(bodies->runs >= 3);
    OK(hd_group_cancel(t->rt, group));
    const hd_status status = hd_group_wait(t->rt, group);
    GIVES(bodies->runs == TASKS ? HD_OK : HD_ERR_CANCELLED, status);
    for (int i = 0; i < TASKS; i++)
        assert_int_equal(hd_task_query(t->rt, chain[i]) == HD_OK, i < bodies->runs);
}

static int submit_failing_child(const hd_call *call) {
    const step child = {.name = "child", .delay_us = SLOW_US, .result = 1};
    const hd_task_desc desc = describe(&child);
    return (int)hd_submit(context_of(call), &desc, NULL);
}

TEST(a_child_task_joins_its_parents_group) {
    const hd_group group = new_group(t);
    submit_body(t, (hd_task_desc){.group = group}, submit_failing_child, t->rt);
    GIVES(HD_ERR_TASK, hd_group_wait(t->rt, group));
    ERROR_NAMES("child");
    OK(hd_wait(t->rt));
}

TEST(destroying_waits_and_reports) {
    const hd_group group = new_group(t);
    const wrapped x = wrap_words(t, 1);
    SUBMIT(t, .result = 1, .group = group);
    SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .delay_us = SLOW_US, .group = group);
    GIVES(HD_ERR_TASK, hd_group_destroy(t->rt, group));
    WORDS_ARE(x.host, 2);
    GIVES(HD_ERR_STALE, hd_group_wait(t->rt, group));
}

TEST(each_group_that_wrote_a_datum_writes_it_back) {
    use_runtime(t, (hd_config){0});
    const hd_group first = new_group(t), second = new_group(t);
    const wrapped x = wrap_words(t, 0);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 1, .group = first);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 10, .group = second);
    OK(hd_group_wait(t->rt, first));
    WORDS_ARE(x.host, 11);
    OK(hd_group_wait(t->rt, second));
}
