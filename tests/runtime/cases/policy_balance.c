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
    bool dawdles;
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

static void assert_first_gets_few_while_stuck(const fixture *t, hd_body body) {
    enum { MANY = 200 };
    gate *hold = new_gate(t);
    const race *run = start_race(t, body, hold, MANY);
    AWAIT(run->on_first + run->on_others >= (size_t)(MANY * t->devices - MANY / 2));
    open_gate(hold);
    OK(hd_wait(t->rt));
    assert_in_range(run->on_first, 0, MANY / 2);
}

static void check_turning_long(const fixture *t) {
    enum { FEW = 20 };
    if (tasks_queue_for_first(t)) return;
    for (int i = 0; i < FEW; i++) {
        start_race(t, do_nothing_but_stick_on_first, NULL, 1);
        OK(hd_wait(t->rt));
    }
    assert_first_gets_few_while_stuck(t, do_nothing_but_stick_on_first);
}

TEST(a_few_brief_tasks_do_not_get_hundreds_bound_ahead) { under_both(t, check_turning_long); }

static int count_call(const hd_call *call) {
    ++*(atomic_size_t *)context_of(call);
    return 0;
}

static int dawdle_if_told(const hd_call *call) {
    const race *self = context_of(call);
    return self->dawdles ? perform(call, &(sum){.delay_us = 2 * QUICK_US})
                         : do_nothing_but_stick_on_first(call);
}

static void run_rounds(const fixture *t, int rounds, bool dawdles) {
    race *self = host_memory(sizeof *self);
    self->dawdles = dawdles;
    for (int i = 0; i < rounds * EACH; i++) {
        submit_body(t, (hd_task_desc){0}, dawdle_if_told, self);
        if ((i + 1) % EACH == 0) OK(hd_wait(t->rt));
    }
}

TEST(a_kind_that_has_been_long_loses_the_places_that_it_had_earned) {
    use_new_runtime(t, (hd_config){.devices = "host:2"});
    run_rounds(t, 200, false);
    run_rounds(t, 10, true);
    run_rounds(t, 15, false);
    assert_first_gets_few_while_stuck(t, dawdle_if_told);
}

/* The modelled clock stands still until the caller waits, so what is bound ahead is exact. */
static void use_modelled_pair(fixture *t) {
    static const hd_model times = {.launch_us = 4};
    use_new_runtime(t, (hd_config){.devices = "host:2", .model = &times});
}

/* A later task of higher priority overtakes all but those that were bound. */
static size_t bound_ahead_of(const fixture *t, int tasks) {
    atomic_size_t *calls = host_memory(2 * sizeof *calls);
    for (int i = 0; i < tasks; i++) submit_body(t, (hd_task_desc){.priority = -1}, count_call, calls);
    OK(hd_task_wait(t->rt, submit_body(t, (hd_task_desc){0}, count_call, calls + 1)));
    const size_t before = *calls;
    OK(hd_wait(t->rt));
    return before;
}

TEST(brief_tasks_earn_their_places) {
    use_modelled_pair(t);
    bound_ahead_of(t, 64);
    assert_in_range(bound_ahead_of(t, 3200), 2 * 16, 2 * (16 + 64 / 32) + 8);
    assert_in_range(bound_ahead_of(t, 3200), 2 * (16 + 3200 / 32), 2 * (16 + 3264 / 32) + 8);
}

TEST(placed_tasks_that_wait_do_not_close_their_device_to_others) {
    enum { LONG_US = 300000, WAITING = 40 };
    use_modelled_pair(t);
    bound_ahead_of(t, 64);
    atomic_size_t *calls = host_memory(sizeof *calls);
    hd_task last;
    for (int i = 0; i < 4; i++)
        last = submit_body(t, (hd_task_desc){.on = hd_on_device(0), .cost = LONG_US}, count_call, calls);
    for (int i = 0; i < WAITING; i++)
        last = submit_body(t, (hd_task_desc){.on = hd_on_device(1), .after = &last, .after_count = 1},
                           count_call, calls);
    const double start = hd_team_seconds(t->team);
    OK(hd_task_wait(t->rt, SUBMIT(t, .name = "independent")));
    assert_true(hd_team_seconds(t->team) - start < 1e-6 * LONG_US);
    OK(hd_wait(t->rt));
}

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
