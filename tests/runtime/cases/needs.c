/* What a task asks of its device, and cost hints. */
#include "block_step.h"
#include "grid.h"
#include "placing.h"
#include "recorded.h"

#include <float.h>
#include <math.h>

enum { TASKS = 24, NO_SUCH_CAPABILITY = 990 };

static uint64_t devices_given(const fixture *t, hd_needs needs) {
    return devices_used(place_many(t, TASKS, (step){.needs = needs, .delay_us = 50}), TASKS);
}

static void check_sets(const fixture *t) {
    for (int d = 0; d < t->devices; d++)
        assert_int_equal(devices_given(t, (hd_needs){.devices = only(d)}), only(d));
    const uint64_t even = 0x5555555555555555;
    assert_false(devices_given(t, (hd_needs){.devices = even}) & ~even);
}

TEST(a_set_of_devices_is_kept_to) { under_each_policy(t, check_sets); }

static void check_far_data(const fixture *t) {
    const int last = t->devices - 1;
    const hd_data x = new_data(t, (hd_data_desc){.bytes = MIB});
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 1);
    OK(hd_wait(t->rt));
    gate *hold = block_device(t, last);
    probe *placed = new_probes(1);
    SUBMIT(t, .uses = {hd_rw(x)}, .add = 1, .needs.devices = only(last), .probe = placed);
    open_gate(hold);
    DATUM_IS(t, x, 2);
    assert_int_equal(placed->device, last);
}

TEST(they_outweigh_data_and_load) { under_each_policy(t, check_far_data); }

TEST(the_last_of_64_devices_can_be_asked_for) {
    use_new_runtime(t, (hd_config){.devices = "host:64"});
    assert_int_equal(devices_given(t, (hd_needs){.devices = only(63)}), only(63));
}

static void check_capability(const fixture *t) {
    const hd_needs needs = {.compute_capability = device_info(t, 0).compute_capability};
    assert_false(devices_given(t, needs) & host_devices(t));
    GIVES(HD_ERR_UNSUPPORTED, TRY(t, .needs.compute_capability = needs.compute_capability + 1));
}

TEST(a_compute_capability_is_a_least_one) {
    skip_unless(is_gpu(t, 0));
    under_each_policy(t, check_capability);
}

TEST(host_devices_have_no_compute_capability) {
    use_runtime(t, (hd_config){.devices = "host:2"});
    GIVES(HD_ERR_UNSUPPORTED, TRY(t, .needs.compute_capability = 1));
    ERROR_NAMES("compute capability");
}

TEST(memory_is_held_against_the_budget) {
    use_runtime(t, (hd_config){.memory_bytes = MIB});
    place_many(t, 1, (step){.needs.memory_bytes = MIB});
    GIVES(HD_ERR_UNSUPPORTED, TRY(t, .needs.memory_bytes = MIB + 1));
    ERROR_NAMES("memory");
}

TEST(a_refusal_says_why_and_submits_nothing) {
    const struct {
        hd_needs needs;
        const char *reason;
    } unmet[] = {{{.devices = only(63)}, "devices"},
                 {{.memory_bytes = UINT64_MAX}, "memory"},
                 {{.compute_capability = NO_SUCH_CAPABILITY}, "compute capability"},
                 {{.devices = only(0), .memory_bytes = 1, .compute_capability = NO_SUCH_CAPABILITY}, "99.0"}};
    const wrapped x = wrap_words(t, 5);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    for (size_t i = 0; i < COUNT(unmet); i++) {
        const step task = {.name = "picky", .uses = {hd_write(x.data)}, .needs = unmet[i].needs};
        GIVES(HD_ERR_UNSUPPORTED, try_step(t, task));
        ERROR_NAMES("picky");
        ERROR_NAMES(unmet[i].reason);
        GIVES(HD_ERR_UNSUPPORTED, try_block(t->rt, task));
        ERROR_NAMES(unmet[i].reason);
        const hd_task_desc desc = describe(&task);
        GIVES(HD_ERR_UNSUPPORTED, hd_try_submit(t->rt, &desc, NULL));
    }
    OK(hd_wait(t->rt));
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_submitted), 0);
    DATUM_IS(t, x.data, 5);
}

TEST(one_device_must_meet_them_all_and_have_a_body) {
    skip_unless(gpu_devices(t) && host_devices(t));
    GIVES(HD_ERR_UNSUPPORTED, TRY(t, .needs = {.devices = host_devices(t), .compute_capability = 10}));
    const step empty = {0};
    hd_task_desc desc = {
        .cpu = step_body, .args = &empty, .args_bytes = sizeof empty, .needs.devices = gpu_devices(t)};
    GIVES(HD_ERR_UNSUPPORTED, hd_submit(t->rt, &desc, NULL));
    desc.cpu = NULL, desc.cuda = step_body, desc.needs.devices = host_devices(t);
    GIVES(HD_ERR_UNSUPPORTED, hd_submit(t->rt, &desc, NULL));
}

TEST(a_named_place_must_meet_them) {
    const int last = t->devices - 1;
    const hd_place on = hd_on_device(last);
    const hd_needs met = {UINT64_MAX, KIB, device_info(t, last).compute_capability, {0}};
    assert_int_equal(place_many(t, 1, (step){.on = on, .needs = met})->device, last);
    const hd_needs unmet[] = {
        {.devices = ~only(last)}, {.memory_bytes = UINT64_MAX}, {.compute_capability = NO_SUCH_CAPABILITY}};
    for (size_t i = 0; i < COUNT(unmet); i++) {
        GIVES(HD_ERR_UNSUPPORTED, TRY(t, .on = on, .needs = unmet[i]));
        GIVES(HD_ERR_UNSUPPORTED, try_block(t->rt, (step){.on = on, .needs = unmet[i]}));
    }
}

TEST(the_host_takes_none) {
    const hd_needs any[] = {{.devices = only(0)}, {.memory_bytes = 1}, {.compute_capability = 1}};
    for (size_t i = 0; i < COUNT(any); i++) {
        GIVES(HD_ERR_UNSUPPORTED, TRY(t, .on = hd_on_host(), .needs = any[i]));
        ERROR_NAMES("host");
    }
}

static hd_counters *counters_by_device(const fixture *t) {
    hd_counters *each = host_memory((size_t)t->devices * sizeof *each);
    for (int d = 0; d < t->devices; d++) each[d] = counters(t, d);
    return each;
}

/* Device d is asked for d + 1 times in each round. */
static void assert_staircase(const fixture *t, const hd_counters *before, int rounds) {
    OK(hd_wait(t->rt));
    for (int d = 0; d < t->devices; d++)
        assert_int_equal(GROWTH(t, d, before[d], tasks_done), rounds * (d + 1));
}

static void submit_staircase(const fixture *t, hd_data latch, hd_data x, bool as_blocks) {
    for (int first = 0; first < t->devices; first++)
        for (int d = first; d < t->devices; d++) {
            const step task = {.uses = {hd_read(latch), hd_rw(x)}, .add = 1, .needs.devices = only(d)};
            OK(as_blocks ? try_block(t->rt, task) : try_step(t, task));
        }
}

static int stairs(const fixture *t) { return t->devices * (t->devices + 1) / 2; }

static void check_blocks(const fixture *t) {
    const hd_counters *before = counters_by_device(t);
    const hd_data x = alloc_words(t);
    const hd_data latch = hold_latch(t);
    for (int round = 0; round < 3; round++) submit_staircase(t, latch, x, true);
    OK(hd_release(t->rt, latch));
    assert_staircase(t, before, 3);
    DATUM_IS(t, x, 3 * stairs(t));
}

TEST(block_tasks_keep_their_own) { under_each_policy(t, check_blocks); }

static void check_recording(const fixture *t) {
    const hd_counters *before = counters_by_device(t);
    const hd_data x = alloc_words(t);
    const hd_data zeros = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    for (int round = 0; round < 4; round++) submit_staircase(t, zeros, x, round == 3);
    const hd_status refused = TRY(t, .uses = {hd_write(x)}, .needs.compute_capability = NO_SUCH_CAPABILITY);
    replay_times(t, end_recording(t), 2);
    assert_int_equal(refused, HD_ERR_UNSUPPORTED);
    assert_staircase(t, before, 2 * 4);
    DATUM_IS(t, x, 2 * 4 * stairs(t));
}

TEST(recorded_tasks_keep_theirs) { under_each_policy(t, check_recording); }

TEST(every_shards_device_must_meet_them) {
    skip_unless(t->devices > 1);
    const hd_array array = new_word_array(t, (hd_array_desc){.rows = WORDS});
    step increment = {.uses = {hd_shard_use(array, HD_RW)}, .add = 1, .needs.memory_bytes = KIB};
    hd_task_desc desc = describe(&increment);
    OK(hd_array_submit(t->rt, &desc));
    desc.needs.devices = ~only(t->devices - 1);
    GIVES(HD_ERR_UNSUPPORTED, hd_array_submit(t->rt, &desc));
    WORDS_ARE(gathered(t, array, WORDS, 1), 1);
}

TEST(a_device_without_rows_need_not_meet_them) {
    use_runtime(t, (hd_config){.devices = "host:2"});
    const hd_array array = new_word_array(t, (hd_array_desc){.rows = WORDS, .weights = (double[]){0, 1}});
    const step increment = {.uses = {hd_shard_use(array, HD_RW)}, .add = 1, .needs.devices = only(1)};
    const hd_task_desc desc = describe(&increment);
    OK(hd_array_submit(t->rt, &desc));
    WORDS_ARE(gathered(t, array, WORDS, 1), 1);
}

TEST(a_negative_compute_capability_is_refused) {
    GIVES(HD_ERR_INVALID, TRY(t, .needs.compute_capability = -90));
}

TEST(unknown_needs_are_refused) {
    GIVES(HD_ERR_UNSUPPORTED, TRY(t, .needs.reserved = {0, 0, 1}));
    ERROR_NAMES("needs");
}

TEST(a_long_task_leaves_the_host_device_of_its_producer_for_a_gpu) {
    const int last = t->devices - 1;
    skip_unless(is_gpu(t, 0) && !is_gpu(t, last));
    use_new_runtime(t, (hd_config){0});
    const hd_data x = alloc_words(t);
    gate *hold = new_gate(t);
    probe *consumer = new_probes(1);
    SUBMIT(t, .on = hd_on_device(last), .uses = {hd_write(x)}, .gate = hold);
    SUBMIT(t, .uses = {hd_rw(x)}, .cost = 1e6, .probe = consumer);
    open_gate(hold);
    OK(hd_wait(t->rt));
    assert_true(is_gpu(t, consumer->device));
}

TEST(bad_cost_hints_are_refused) {
    const double costs[] = {-1, -DBL_MIN, NAN, INFINITY, -INFINITY};
    const hd_array array = new_word_array(t, (hd_array_desc){.rows = WORDS});
    for (size_t i = 0; i < COUNT(costs); i++) {
        GIVES(HD_ERR_INVALID, TRY(t, .cost = costs[i]));
        ERROR_NAMES("cost");
        GIVES(HD_ERR_INVALID, TRY(t, .on = hd_on_host(), .cost = costs[i]));
        GIVES(HD_ERR_INVALID, try_block(t->rt, (step){.cost = costs[i]}));
        const step on_shards = {.uses = {hd_shard_use(array, HD_RW)}, .cost = costs[i]};
        const hd_task_desc desc = describe(&on_shards);
        GIVES(HD_ERR_INVALID, hd_array_submit(t->rt, &desc));
    }
}

TEST(extreme_cost_hints_do_no_harm) {
    const double costs[] = {DBL_MAX, DBL_MIN, 1e18, 0, 1e-9, DBL_MAX};
    for (size_t policy = 0; POLICIES[policy]; policy++) {
        use_new_runtime(t, (hd_config){.devices = "host:3", .policy = POLICIES[policy]});
        const hd_data x = alloc_words(t);
        for (size_t i = 0; i < COUNT(costs); i++) {
            place_many(t, TASKS, (step){.uses = {hd_rw(x)}, .add = 1, .cost = costs[i]});
            for (int k = 0; k < TASKS; k++) BLOCK(t, .uses = {hd_rw(x)}, .add = 1, .cost = costs[i]);
        }
        DATUM_IS(t, x, COUNT(costs) * 2 * TASKS);
    }
}
