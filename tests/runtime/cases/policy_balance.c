/* The policies that decide when a task is ready. */
#include "placing.h"

#include <string.h>

/* The runtimes are new, since what one has learnt would change its choices. */
static void under_both(fixture *t, void (*check)(const fixture *t)) {
    skip_unless(t->devices > 1);
    static const char *const names[] = {"dynamic", "earliest-finish"};
    for (size_t i = 0; i < COUNT(names); i++) {
        use_new_runtime(t, (hd_config){.policy = names[i]});
        print_message("%s\n", names[i]);
        check(t);
    }
}

static void check_backlog(const fixture *t) {
    enum { TASKS = 40 };
    gate *hold = block_device(t, 0);
    probe *placed = new_probes(TASKS);
    const hd_group group = new_group(t);
    for (int i = 0; i < TASKS; i++) SUBMIT(t, .group = group, .probe = &placed[i]);
    OK(hd_group_wait(t->rt, group));
    open_gate(hold);
    assert_int_equal(share_of(placed, TASKS, 0), 0);
}

TEST(a_device_with_a_backlog_is_passed_over) { under_both(t, check_backlog); }

enum { EACH = 40, QUICK_US = 200, SLOWEST_US = 20000 };

/* Tasks of one kind, which fare worse on device 0. */
typedef struct race {
    gate *hold;
    atomic_size_t on_first, on_others;
} race;

static int stick_on_first(const hd_call *call) {
    race *self = context_of(call);
    if (hd_call_device(call) == 0) run_sum(&(sum){.gate = self->hold});
    ++*(hd_call_device(call) == 0 ? &self->on_first : &self->on_others);
    return perform(call, &(sum){.delay_us = QUICK_US});
}

static int crawl_on_first(const hd_call *call) {
    race *self = context_of(call);
    ++*(hd_call_device(call) == 0 ? &self->on_first : &self->on_others);
    return perform(call, &(sum){.delay_us = hd_call_device(call) == 0 ? SLOWEST_US : QUICK_US});
}

static race *start_race(const fixture *t, hd_body body, gate *hold, int each) {
    race *self = host_memory(sizeof *self);
    self->hold = hold;
    /* All become ready at once, however slowly they are submitted. */
    gate *ready = new_gate(t);
    const hd_task start = SUBMIT(t, .on = hd_on_host(), .gate = ready);
    for (int i = 0; i < each * t->devices; i++)
        submit_body(t, (hd_task_desc){.after = &start, .after_count = 1}, body, self);
    open_gate(ready);
    return self;
}

/* With earliest-finish, tasks queue up for a device that they expect to be faster. */
static bool tasks_queue_for_first(const fixture *t) {
    return device_info(t, 0).multiprocessors > device_info(t, t->devices - 1).multiprocessors &&
           strcmp(hd_policy_name(t->rt), "dynamic") != 0;
}

/* Nothing warns of it: no hint, and no task has been timed. */
static void check_stuck(const fixture *t) {
    if (tasks_queue_for_first(t)) return;
    gate *hold = new_gate(t);
    const race *run = start_race(t, stick_on_first, hold, EACH);
    AWAIT(run->on_first + run->on_others >= (size_t)(EACH * t->devices - EACH / 2));
    open_gate(hold);
    OK(hd_wait(t->rt));
    assert_in_range(run->on_first, 0, EACH / 2);
}

TEST(others_take_over_from_a_device_that_is_stuck) { under_both(t, check_stuck); }

static int do_nothing_but_stick_on_first(const hd_call *call) {
    race *self = context_of(call);
    if (hd_call_device(call) == 0 && self->hold) run_sum(&(sum){.gate = self->hold});
    ++*(hd_call_device(call) == 0 ? &self->on_first : &self->on_others);
    return 0;
}

static void check_turning_long(const fixture *t) {
    enum { FEW = 20, MANY = 200 };
    if (tasks_queue_for_first(t)) return;
    for (int i = 0; i < FEW; i++) {
        start_race(t, do_nothing_but_stick_on_first, NULL, 1);
        OK(hd_wait(t->rt));
    }
    gate *hold = new_gate(t);
    const race *run = start_race(t, do_nothing_but_stick_on_first, hold, MANY);
    AWAIT(run->on_first + run->on_others >= (size_t)(MANY * t->devices - MANY / 2));
    open_gate(hold);
    OK(hd_wait(t->rt));
    assert_in_range(run->on_first, 0, MANY / 2);
}

TEST(a_few_brief_tasks_do_not_get_hundreds_bound_ahead) { under_both(t, check_turning_long); }

static void check_slow(const fixture *t) {
    start_race(t, crawl_on_first, NULL, EACH);
    OK(hd_wait(t->rt));
    const race *learnt = start_race(t, crawl_on_first, NULL, EACH);
    OK(hd_wait(t->rt));
    assert_in_range(learnt->on_first, 0, EACH * 3 / 4);
}

TEST(a_slow_device_gets_less) { under_both(t, check_slow); }

static int touch(const hd_call *call) { return hd_ptr(call, 0) == NULL; }

/* The datum takes far longer to copy than the task to run. */
static void check_following(const fixture *t) {
    const hd_data large = new_data(t, (hd_data_desc){.bytes = 32 * MIB});
    for (int d = t->devices - 1; d >= 0; d--) {
        submit_body(t, (hd_task_desc){.on = hd_on_device(d), .uses = {hd_write(large)}}, touch, NULL);
        OK(hd_wait(t->rt));
        const hd_counters before = counters(t, d);
        submit_body(t, (hd_task_desc){.uses = {hd_rw(large)}}, touch, NULL);
        OK(hd_wait(t->rt));
        assert_int_equal(GROWTH(t, d, before, tasks_done), 1);
    }
}

TEST(a_task_goes_to_the_idle_device_with_its_data) { under_both(t, check_following); }

static int linger(const hd_call *call) {
    note_call(context_of(call), call);
    return perform(call, &(sum){.delay_us = SLOW_US});
}

static void check_leaving(const fixture *t) {
    const int home = t->devices - 1;
    /* A staged copy from a GPU needs the thread that the backlog holds. */
    if (is_gpu(t, home) && !(device_info(t, 0).peers & only(home))) return;
    const hd_data x = alloc_words(t);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(home), .uses = {hd_write(x)})));
    gate *hold = block_device(t, home);
    probe *placed = new_probes(1);
    OK(hd_task_wait(t->rt,
                    submit_body(t, (hd_task_desc){.uses = {hd_read(x)}, .cost = SLOW_US}, linger, placed)));
    open_gate(hold);
    assert_int_not_equal(placed->device, home);
}

TEST(a_long_task_leaves_its_data_on_a_device_with_a_backlog) { under_both(t, check_leaving); }

/* The backlog comes after the submission, so a choice made then could not know of it. */
static void check_late_choice(const fixture *t) {
    const size_t count = 2 * (size_t)t->devices;
    gate *ready = new_gate(t);
    const hd_task start = SUBMIT(t, .on = hd_on_host(), .gate = ready);
    probe *placed = new_probes(count);
    const hd_group group = new_group(t);
    for (size_t i = 0; i < count; i++) SUBMIT(t, .after = start, .group = group, .probe = &placed[i]);
    gate *hold = block_device(t, 1);
    open_gate(ready);
    OK(hd_group_wait(t->rt, group));
    open_gate(hold);
    assert_int_equal(share_of(placed, count, 1), 0);
}

TEST(the_choice_is_made_when_the_task_is_ready) { under_both(t, check_late_choice); }
