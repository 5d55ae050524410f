/* The static policies: turns and shares are exact. */
#include "block_step.h"
#include "placing.h"
#include "recorded.h"
#include "stages.h"

#include <math.h>

static void assert_in_turn(const fixture *t, const probe *placed, size_t count) {
    for (size_t i = 1; i < count; i++)
        assert_int_equal(placed[i].device, (placed[i - 1].device + 1) % t->devices);
}

TEST(round_robin_takes_each_device_in_turn) {
    use_new_runtime(t, (hd_config){.policy = "round-robin"});
    const size_t count = 5 * (size_t)t->devices + 1;
    const probe *placed = place_many(t, count, (step){.uses = {hd_rw(alloc_words(t))}});
    assert_int_equal(placed[0].device, 0);
    assert_in_turn(t, placed, count);
}

/* The tasks become ready last to first, and differ in all that a dynamic policy would heed. */
TEST(turns_go_by_submission_alone) {
    enum { TASKS = 12 };
    use_runtime(t, (hd_config){.policy = POLICIES[0]});
    probe *placed = new_probes(TASKS);
    hd_data latches[TASKS];
    for (int i = 0; i < TASKS; i++) {
        latches[i] = hold_latch(t);
        SUBMIT(t, .uses = {hd_read(latches[i])}, .priority = i % 3, .cost = 1 + i % 2 * 1e6,
               .probe = &placed[i]);
        SUBMIT(t, .on = i % 2 ? hd_on_host() : nth_device(t, i));
    }
    for (int i = TASKS - 1; i >= 0; i--) OK(hd_release(t->rt, latches[i]));
    OK(hd_wait(t->rt));
    assert_in_turn(t, placed, TASKS);
}

TEST(turns_pass_over_devices_that_cannot_run_the_task) {
    use_new_runtime(t, (hd_config){.devices = "host:5", .policy = "round-robin"});
    const probe *placed = place_many(t, 9, (step){.needs.devices = only(1) | only(2) | only(4)});
    for (size_t i = 0; i < 9; i++) assert_int_equal(placed[i].device, ((int[]){1, 2, 4})[i % 3]);
}

TEST(stages_without_a_place_take_turns) {
    enum { ITEMS = 6 };
    use_new_runtime(t, (hd_config){.devices = "host:3", .policy = "round-robin"});
    probe *calls = new_probes(ITEMS);
    const hd_stage stages[] = {adder("free", (hd_place){0}, (stage_args){.add = 1, .calls = calls})};
    hd_pipeline *pipeline = PIPELINE(t, stages, .depth = ITEMS);
    for (uint32_t i = 0; i < ITEMS; i++) push(pipeline, item_of(i, (item_args){0}));
    for (uint32_t i = 0; i < ITEMS; i++) WORDS_ARE(pop(pipeline, i).output, i + 1);
    assert_in_turn(t, calls, ITEMS);
}

TEST(recorded_tasks_are_shared_out_too) {
    enum { TASKS = 3 * STRETCH };
    use_new_runtime(t, (hd_config){.devices = "host:3", .policy = "round-robin"});
    probe *placed = new_probes(TASKS);
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < TASKS; i++) SUBMIT(t, .uses = {hd_rw(alloc_words(t))}, .probe = &placed[i]);
    replay_times(t, end_recording(t), 2);
    OK(hd_wait(t->rt));
    for (int d = 0; d < 3; d++) assert_int_equal(share_of(placed, TASKS, d), STRETCH);
}

/* After every task, each device is within `slack` of its exact share. `costs` may be NULL. */
static void assert_shares(const fixture *t, const probe *placed, const double *costs, size_t count,
                          const double *weights, double slack) {
    double total_weight = 0;
    for (int d = 0; d < t->devices; d++) total_weight += weights[d];
    double given[HD_MAX_DEVICES] = {0};
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        const double cost = costs && costs[i] ? costs[i] : 1;
        assert_true(weights[placed[i].device] > 0);
        given[placed[i].device] += cost;
        total += cost;
        for (int d = 0; d < t->devices; d++) {
            const double exact = total * (weights[d] / total_weight);
            if (fabs(given[d] - exact) > slack * (1 + 1e-9))
                FAIL("after %zu tasks, device %d has %g, and its share is %g", i + 1, d, given[d], exact);
        }
    }
}

static void assert_counts_follow(const fixture *t, const double *weights) {
    enum { TASKS = 150 };
    assert_shares(t, place_many(t, TASKS, (step){0}), NULL, TASKS, weights, 1);
}

TEST(whole_rounds_are_shared_exactly) {
    use_new_runtime(t, (hd_config){.devices = "host:3", .policy = "weighted:4,2,1"});
    for (int round = 0; round < 10; round++) {
        const probe *placed = place_many(t, 7, (step){0});
        for (int d = 0; d < 3; d++) assert_int_equal(share_of(placed, 7, d), 4 >> d);
    }
}

TEST(awkward_weights_stay_within_one_task) {
    static const double weights[][8] = {{1, 1, 1, 1, 1, 1, 1, 1},
                                        {0.1, 0.2, 0.3, 0.1, 0.7, 1.0 / 3, 0.05, 0.9},
                                        {100, 1, 1, 1, 1, 1, 1, 1},
                                        {1, 1, 1, 1, 1, 1, 30, 30},
                                        {1, 1, 1, 4, 4, 21, 21, 21},
                                        {0, 3, 0, 0, 2, 0, 0, 0},
                                        {1e-300, 2e-300, 0, 0, 0, 0, 0, 4e-300},
                                        {1e300, 1, 1e-300, 2e300, 1, 1, 1, 1}};
    for (size_t i = 0; i < COUNT(weights); i++) {
        use_new_runtime(t, (hd_config){.devices = "host:8", .weights = weights[i], .weight_count = 8});
        assert_counts_follow(t, weights[i]);
        destroy_runtime(t);
    }
}

TEST(weights_in_words_may_have_fractions) {
    use_new_runtime(t, (hd_config){.devices = "host:4", .policy = "weighted:0.5,1.25,0,2e-1"});
    assert_counts_follow(t, (double[]){0.5, 1.25, 0, 0.2});
}

TEST(the_weights_are_copied) {
    double *weights = host_memory(2 * sizeof *weights);
    weights[0] = 1, weights[1] = 3;
    use_new_runtime(t, (hd_config){.devices = "host:2", .weights = weights, .weight_count = 2});
    weights[0] = 9, weights[1] = 0;
    assert_counts_follow(t, (double[]){1, 3});
}

TEST(a_weight_of_zero_gets_only_what_no_other_can_run) {
    use_new_runtime(t, (hd_config){.devices = "host:3", .policy = "weighted:0,1,0"});
    assert_int_equal(devices_used(place_many(t, 9, (step){0}), 9), only(1));
    assert_int_equal(devices_used(place_many(t, 9, (step){.needs.devices = only(2)}), 9), only(2));
    assert_false(devices_used(place_many(t, 9, (step){.needs.devices = only(0) | only(2)}), 9) & only(1));
    assert_int_equal(devices_used(place_many(t, 9, (step){.needs.devices = only(0) | only(1)}), 9), only(1));
}

TEST(shares_count_cost_hints) {
    enum { TASKS = 200, DEAREST = 40 };
    const double weights[] = {3, 1, 2};
    use_new_runtime(t, (hd_config){.devices = "host:3", .weights = weights, .weight_count = 3});
    probe *placed = new_probes(TASKS);
    double costs[TASKS];
    for (size_t i = 0; i < TASKS; i++) {
        /* By count alone, every dear task would go to the same device. */
        costs[i] = i % 6 == 0 ? DEAREST : (double)(i % 3) / 2;
        SUBMIT(t, .cost = costs[i], .probe = &placed[i]);
    }
    OK(hd_wait(t->rt));
    assert_shares(t, placed, costs, TASKS, weights, DEAREST);
}

TEST(weights_go_by_multiprocessors) {
    enum { HOST_DEVICE_WORTH = 4 };
    use_new_runtime(t, (hd_config){.policy = "weighted"});
    double weights[HD_MAX_DEVICES] = {0};
    for (int d = 0; d < t->devices; d++)
        weights[d] = is_gpu(t, d) ? device_info(t, d).multiprocessors : HOST_DEVICE_WORTH;
    assert_counts_follow(t, weights);
}

/* What it measures depends on the machine, and so is not checked. */
TEST(calibration_leaves_no_trace) {
    use_new_runtime(t, (hd_config){.policy = "weighted:calibrate"});
    assert_int_equal(counters(t, HD_ALL_DEVICES).tasks_submitted, 0);
    assert_int_equal(counters(t, HD_ALL_DEVICES).tasks_done, 0);
    const wrapped x = wrap_words(t, 0);
    place_many(t, 20, (step){.uses = {hd_rw(x.data)}, .add = 1});
    WORDS_ARE(x.host, 20);
}
