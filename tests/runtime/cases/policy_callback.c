/* A policy of the user's own. */
#include "block_step.h"
#include "placing.h"
#include "recorded.h"
#include "stages.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Gives one answer, and keeps the latest question. */
static struct spy {
    int answer;
    uint32_t delay_us;
    atomic_int calls, inside, overlaps;
    hd_choice choice;
    char name[32];
    step args;
    hd_candidate candidates[HD_MAX_DEVICES];
} spy;

static int answer(void *context, const hd_choice *choice) {
    struct spy *self = context;
    self->overlaps += self->inside++ != 0;
    sleep_us(self->delay_us);
    self->choice = *choice;
    (void)snprintf(self->name, sizeof self->name, "%s", choice->name ? choice->name : "");
    if (choice->args && choice->args_bytes == sizeof self->args)
        memcpy(&self->args, choice->args, sizeof self->args);
    memcpy(self->candidates, choice->candidates, choice->candidate_count * sizeof *choice->candidates);
    self->inside--;
    self->calls++;
    return self->answer;
}

static void use_spy(fixture *t, int device) {
    skip_unless(t->devices > 1);
    spy = (struct spy){.answer = device};
    use_runtime(t, (hd_config){.choose = answer, .choose_context = &spy});
}

TEST(its_answer_is_followed) {
    use_spy(t, 0);
    assert_string_equal(hd_policy_name(t->rt), "callback");
    const wrapped x = wrap_words(t, 0);
    for (spy.answer = t->devices - 1; spy.answer >= 0; spy.answer--)
        assert_int_equal(share_of(place_many(t, 3, (step){.uses = {hd_rw(x.data)}, .add = 1}), 3, spy.answer),
                         3);
    WORDS_ARE(x.host, 3 * t->devices);
}

TEST(it_is_told_of_the_task) {
    use_spy(t, 1);
    place_many(t, 1, (step){.name = "blur", .add = 77, .cost = 2.5, .priority = -4});
    assert_string_equal(spy.name, "blur");
    assert_int_equal(spy.choice.args_bytes, sizeof(step));
    assert_int_equal(spy.args.add, 77);
    assert_true(spy.choice.cost == 2.5);
    assert_int_equal(spy.choice.priority, -4);
    assert_int_equal(spy.choice.candidate_count, t->devices);
    for (int d = 0; d < t->devices; d++) {
        const hd_candidate idle = spy.candidates[d];
        assert_int_equal(idle.device, d);
        assert_true(idle.has_room && !idle.missing_bytes);
        assert_true(idle.queued_seconds == 0 && idle.copy_seconds == 0 && idle.run_seconds > 0);
    }
}

TEST(it_is_told_what_each_device_lacks) {
    use_spy(t, 0);
    const hd_data large = new_data(t, (hd_data_desc){.bytes = MIB});
    const hd_data small = alloc_words(t);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(small)});
    SUBMIT(t, .on = hd_on_device(1), .uses = {hd_write(large)});
    OK(hd_wait(t->rt));
    place_many(t, 1, (step){.uses = {hd_read(large), hd_read(small), hd_write(alloc_words(t))}});
    for (int d = 0; d < t->devices; d++) {
        assert_int_equal(spy.candidates[d].missing_bytes, (d == 0 ? 0 : BYTES) + (d == 1 ? 0 : MIB));
        assert_true(spy.candidates[d].copy_seconds > 0);
    }
    assert_true(spy.candidates[0].copy_seconds > spy.candidates[1].copy_seconds);
}

/* The task is refused, so that it moves and teaches nothing. */
static hd_candidate forecast(const fixture *t, int device, hd_body body, hd_task_desc desc) {
    spy.answer = -1;
    submit_body(t, desc, body, NULL);
    GIVES(HD_ERR_INVALID, hd_wait(t->rt));
    return spy.candidates[device];
}

enum { NAP_US = 200, LONG_NAP_US = 20000 };

static int nap(const hd_call *call) { return perform(call, &(sum){.delay_us = NAP_US}); }

TEST(copy_times_follow_the_links) {
    use_spy(t, 0);
    const int last = t->devices - 1;
    double seconds[2];
    for (size_t i = 0; i < COUNT(seconds); i++) {
        const hd_data x = new_data(t, (hd_data_desc){.bytes = (i + 1) * MIB});
        OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)})));
        seconds[i] = forecast(t, last, nap, (hd_task_desc){.uses = {hd_read(x)}}).copy_seconds;
    }
    hd_link link = {0};
    OK(hd_team_link(t->team, 0, last, &link));
    assert_true(fabs(seconds[1] - seconds[0] - MIB / (link.gbps * 1e9)) < 1e-8);
}

static int nap_by_size(const hd_call *call) {
    return perform(call, &(sum){.delay_us = hd_bytes(call, 0) > BYTES ? LONG_NAP_US : 0});
}

TEST(run_times_are_learnt_by_body_and_size) {
    use_spy(t, 0);
    const hd_task_desc small = {.uses = {hd_read(alloc_words(t))}};
    const hd_task_desc large = {.uses = {hd_read(new_data(t, (hd_data_desc){.bytes = MIB}))}};
    const double guess = forecast(t, 0, nap_by_size, large).run_seconds;
    submit_body(t, (hd_task_desc){.on = hd_on_device(0), .uses = {large.uses[0]}}, nap_by_size, NULL);
    OK(hd_wait(t->rt));
    assert_true(forecast(t, 0, nap_by_size, large).run_seconds > 0.9e-6 * LONG_NAP_US);
    assert_true(forecast(t, 0, nap_by_size, small).run_seconds == guess);
    assert_true(forecast(t, 0, nap, large).run_seconds == guess);
}

static int nap_if_told(const hd_call *call) {
    return perform(call, &(sum){.delay_us = context_of(call) ? LONG_NAP_US : 0});
}

/* What `quick` is expected to take, after it has had only brief tasks and `slow` only long ones. */
static double naps_after_uneven_luck(fixture *t, int slow, int quick) {
    use_new_runtime(t, (hd_config){.choose = answer, .choose_context = &spy});
    for (int i = 0; i < 3; i++) {
        submit_body(t, (hd_task_desc){.on = hd_on_device(slow)}, nap_if_told, &spy);
        submit_body(t, (hd_task_desc){.on = hd_on_device(quick)}, nap_if_told, NULL);
        OK(hd_wait(t->rt));
    }
    const double seconds = forecast(t, quick, nap_if_told, (hd_task_desc){0}).run_seconds;
    return seconds / (1e-6 * LONG_NAP_US);
}

TEST(a_slice_that_drew_brief_tasks_is_not_taken_for_faster_than_it_can_be) {
    const int last = t->devices - 1;
    const hd_device_info large = device_info(t, 0), small = device_info(t, last);
    skip_unless(large.gpu == small.gpu && large.multiprocessors > small.multiprocessors);
    use_spy(t, 0);
    assert_true(naps_after_uneven_luck(t, 0, last) > 0.9);
    assert_true(naps_after_uneven_luck(t, last, 0) > 0.9 * small.multiprocessors / large.multiprocessors);
}

TEST(it_is_told_of_backlogs_and_may_join_one) {
    use_spy(t, 0);
    gate *hold = block_device(t, 0);
    probe *placed = new_probes(1);
    SUBMIT(t, .probe = placed);
    AWAIT(spy.calls);
    open_gate(hold);
    OK(hd_wait(t->rt));
    assert_true(!spy.candidates[0].has_room && spy.candidates[0].queued_seconds > 0);
    assert_true(spy.candidates[1].has_room && spy.candidates[1].queued_seconds == 0);
    assert_int_equal(share_of(placed, 1, 0), 1);
    assert_int_equal(spy.calls, 1);
}

static double estimate_nap(const fixture *t, double cost) {
    return forecast(t, 0, nap, (hd_task_desc){.cost = cost}).run_seconds;
}

TEST(hints_are_microseconds_at_first_and_then_ratios) {
    const double hour_us = 3600e6;
    use_spy(t, 0);
    assert_in_range(estimate_nap(t, 5000) * 1e6, 4990, 5010);
    for (int i = 0; i < 20; i++) {
        submit_body(t, (hd_task_desc){.on = hd_on_device(0), .cost = hour_us}, nap, NULL);
        OK(hd_wait(t->rt));
    }
    const double learnt = estimate_nap(t, hour_us);
    assert_true(learnt > 100e-6 && learnt < 60);
    assert_in_range(100 * estimate_nap(t, 3 * hour_us) / learnt, 270, 330);
}

TEST(hints_may_be_in_any_unit) {
    const double units[] = {1e-9, 1e15, 1e300};
    use_spy(t, 0);
    for (size_t i = 0; i < COUNT(units); i++) {
        use_new_runtime(t, (hd_config){.choose = answer, .choose_context = &spy});
        for (int round = 0; round < 4; round++) {
            submit_body(t, (hd_task_desc){.on = hd_on_device(0), .cost = units[i]}, nap, NULL);
            OK(hd_wait(t->rt));
        }
        const double learnt = estimate_nap(t, units[i]);
        assert_true(learnt > 100e-6 && learnt < 60);
    }
}

TEST(candidates_are_those_that_meet_the_needs) {
    skip_unless(t->devices > 2);
    use_spy(t, t->devices - 1);
    place_many(t, 1, (step){.needs.devices = only(0) | only(t->devices - 1)});
    assert_int_equal(spy.choice.candidate_count, 2);
    assert_int_equal(spy.candidates[0].device, 0);
    assert_int_equal(spy.candidates[1].device, t->devices - 1);
}

TEST(it_is_not_asked_where_there_is_no_choice) {
    use_spy(t, -1);
    assert_usable(t);
    assert_int_equal(place_many(t, 1, (step){.needs.devices = only(1)})->device, 1);
    assert_int_equal(spy.calls, 0);
}

TEST(it_is_asked_once_for_each_task_when_that_is_ready) {
    enum { TASKS = 300 };
    use_spy(t, 1);
    const hd_data latch = hold_latch(t);
    for (int i = 0; i < TASKS; i++) SUBMIT(t, .uses = {hd_read(latch)}, .cost = 10000);
    const int early_calls = spy.calls;
    OK(hd_release(t->rt, latch));
    OK(hd_wait(t->rt));
    assert_int_equal(early_calls, 0);
    assert_int_equal(spy.calls, TASKS);
}

TEST(a_bad_answer_fails_that_task_alone) {
    use_spy(t, 0);
    const int answers[] = {HD_HOST, HD_ALL_DEVICES, INT_MIN, t->devices, HD_MAX_DEVICES, INT_MAX, 2};
    for (size_t i = 0; i < COUNT(answers); i++) {
        spy.answer = answers[i];
        const hd_data x = alloc_words(t);
        probe *body = new_probes(1);
        const hd_task lost = SUBMIT(t, .name = "stray", .uses = {hd_write(x)},
                                    .needs.devices = only(0) | only(1), .probe = body);
        const hd_task reader = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(x)});
        const hd_task other = SUBMIT(t, .on = hd_on_device(0));
        GIVES(HD_ERR_INVALID, hd_wait(t->rt));
        ERROR_NAMES("stray");
        GIVES(HD_ERR_INVALID, hd_task_query(t->rt, lost));
        GIVES(HD_ERR_SKIPPED, hd_task_query(t->rt, reader));
        OK(hd_task_query(t->rt, other));
        assert_int_equal(body->runs, 0);
    }
    assert_usable(t);
}

/* Block tasks keep to GPUs, so one GPU beside host devices leaves them no choice. */
static bool blocks_have_a_choice(const fixture *t) { return t->devices > 1 && is_gpu(t, 0) == is_gpu(t, 1); }

TEST(a_batch_is_placed_whole) {
    enum { TASKS = 50 };
    skip_unless(blocks_have_a_choice(t));
    use_spy(t, 1);
    const hd_data x = alloc_words(t);
    const hd_counters before = counters(t, 1);
    const hd_data latch = hold_latch(t);
    for (int i = 0; i < TASKS; i++) BLOCK(t, .name = "tile", .uses = {hd_read(latch), hd_rw(x)}, .add = 1);
    OK(hd_release(t->rt, latch));
    OK(hd_wait(t->rt));
    assert_int_equal(GROWTH(t, 1, before, tasks_done), TASKS);
    assert_int_equal(spy.calls, GROWTH(t, 1, before, batches));
    assert_string_equal(spy.name, "tile");
    assert_null(spy.choice.args);
    DATUM_IS(t, x, TASKS);
}

TEST(a_bad_answer_fails_a_batch) {
    skip_unless(blocks_have_a_choice(t));
    use_spy(t, -1);
    const hd_task tile = BLOCK(t, .uses = {hd_write(alloc_words(t))});
    GIVES(HD_ERR_INVALID, hd_wait(t->rt));
    assert_true(hd_task_query(t->rt, tile) >= HD_ERR_INVALID);
    assert_usable(t);
}

TEST(it_places_recorded_tasks) {
    use_spy(t, 1);
    const hd_data x = alloc_words(t);
    const hd_counters before = counters(t, 1);
    replay_times(t, record_count_up(t, (hd_place){0}, x), 3);
    OK(hd_wait(t->rt));
    assert_int_equal(GROWTH(t, 1, before, tasks_done), 3 * STRETCH);
    DATUM_IS(t, x, 3 * STRETCH);
}

enum { SUBMITTERS = 4, TASKS_EACH = 25 };

static void *submit_some(void *t) {
    for (int i = 0; i < TASKS_EACH && TRY(t, 0) == HD_OK; i++) continue;
    return NULL;
}

TEST(calls_come_one_at_a_time) {
    use_spy(t, 0);
    spy.delay_us = 100;
    for (int i = 0; i < SUBMITTERS; i++) start_thread(submit_some, t);
    join_threads();
    OK(hd_wait(t->rt));
    assert_int_equal(spy.calls, SUBMITTERS * TASKS_EACH);
    assert_int_equal(spy.overlaps, 0);
}

TEST(it_gets_the_arguments_of_a_stage) {
    use_spy(t, 0);
    const hd_stage stages[] = {adder("stage", (hd_place){0}, (stage_args){.add = 1})};
    hd_pipeline *const pipeline = PIPELINE(t, stages);
    push(pipeline, item_of(0, (item_args){0}));
    pop(pipeline, 0);
    assert_int_equal(spy.choice.args_bytes, stages[0].args_bytes);
}
