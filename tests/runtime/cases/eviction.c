/* A budget for each device: what is given up to keep it, and that nothing is lost by that. */
#include "step.h"

#include <stdio.h>

#define UNIT (64 * KIB)
#define BUDGET (4 * UNIT)
enum { UNIT_WORDS = UNIT / sizeof(uint32_t), MANY = 10 };

static void use_budget(fixture *t) { use_runtime(t, (hd_config){.memory_bytes = BUDGET}); }

static hd_data alloc_units(const fixture *t, size_t units) {
    return new_data(t, (hd_data_desc){.bytes = units * UNIT});
}

static wrapped wrap_units(const fixture *t, size_t units, uint32_t value) {
    uint32_t *host = fill_words(host_memory(units * UNIT), units * UNIT_WORDS, value);
    return (wrapped){new_data(t, (hd_data_desc){.host = host, .bytes = units * UNIT}), host};
}

/* Leaves no room for anything else on the device. */
static hd_task crowd_out(const fixture *t, int device) {
    return SUBMIT(t, .on = hd_on_device(device), .scratch_bytes = BUDGET);
}

static void assert_within_budget(const fixture *t) {
    for (int d = 0; d < t->devices; d++) assert_in_range(counters(t, d).peak_memory_bytes, 0, BUDGET);
}

TEST(changed_replicas_are_written_back) {
    enum { ROUNDS = 3 };
    use_budget(t);
    const hd_counters before = counters(t, 0);
    hd_data data[MANY];
    for (size_t i = 0; i < MANY; i++) data[i] = i % 2 ? alloc_units(t, 1) : wrap_units(t, 1, 0).data;
    for (int round = 0; round < ROUNDS; round++)
        for (uint32_t i = 0; i < MANY; i++)
            SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(data[i])}, .add = i + 1);
    for (size_t i = 0; i < MANY; i++) DATUM_IS(t, data[i], ROUNDS * (i + 1));
    const hd_counters after = counters(t, 0);
    assert_true(after.evictions - before.evictions >= MANY - BUDGET / UNIT);
    assert_in_range(after.bytes_evicted - before.bytes_evicted, MANY * UNIT - BUDGET, UNIT * ROUNDS * MANY);
    assert_within_budget(t);
}

TEST(clean_replicas_go_without_a_copy) {
    use_budget(t);
    const hd_counters before = counters(t, 0);
    for (uint32_t i = 0; i < MANY; i++)
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(wrap_units(t, 1, i).data)});
    OK(hd_wait(t->rt));
    const hd_counters after = counters(t, 0);
    assert_int_equal(after.evictions - before.evictions, MANY - BUDGET / UNIT);
    assert_int_equal(after.bytes_evicted, before.bytes_evicted);
    assert_int_equal(after.bytes_to_host, before.bytes_to_host);
}

TEST(a_flushed_replica_is_clean) {
    use_budget(t);
    const hd_counters before = counters(t, 0);
    const wrapped x = wrap_units(t, 1, 1);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 1);
    OK(hd_flush(t->rt, x.data));
    OK(hd_wait(t->rt));
    OK(hd_task_wait(t->rt, crowd_out(t, 0)));
    assert_int_equal(counters(t, 0).evictions - before.evictions, 1);
    assert_int_equal(counters(t, 0).bytes_to_host - before.bytes_to_host, UNIT);
    DATUM_IS(t, x.data, 2);
}

TEST(what_fits_is_left_alone) {
    use_budget(t);
    const uint64_t before = counters(t, 0).evictions;
    const hd_data a = alloc_units(t, 1);
    const hd_data b = alloc_units(t, 3);
    for (int i = 0; i < MANY; i++) SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(i % 2 ? a : b)}, .add = 1);
    DATUM_IS(t, a, MANY / 2);
    DATUM_IS(t, b, MANY / 2);
    assert_int_equal(counters(t, 0).evictions, before);
}

TEST(a_budget_of_exactly_one_working_set_makes_progress) {
    enum { TASKS = 120 };
    use_budget(t);
    hd_data data[MANY];
    uint32_t model[MANY] = {0};
    for (size_t i = 0; i < MANY; i++) data[i] = alloc_units(t, 1);
    for (size_t i = 0; i < TASKS; i++) {
        const size_t out = i * 3 % MANY;
        const size_t left = (out + 1 + i % 4) % MANY;
        const size_t right = (out + 5 + i % 5) % MANY;
        SUBMIT(t, .on = i % 3 ? nth_device(t, (int)i / 8) : (hd_place){0}, .priority = (int64_t)(i % 5) - 2,
               .uses = {hd_rw(data[out]), hd_read(data[left]), hd_read_in_place(data[right])}, .add = 1,
               .scratch_bytes = UNIT);
        model[out] += model[left] + model[right] + 1;
    }
    OK(hd_wait(t->rt));
    for (size_t i = 0; i < MANY; i++) DATUM_IS(t, data[i], model[i]);
    assert_within_budget(t);
}

TEST(pieces_of_unequal_size_make_room_for_a_large_one) {
    use_budget(t);
    hd_data small[MANY];
    for (uint32_t i = 0; i < MANY; i++) {
        small[i] = new_data(t, (hd_data_desc){.bytes = 4 + (size_t)i * 5000});
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(small[i])}, .add = i);
    }
    const hd_data large = alloc_units(t, 4);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(large), hd_read(large)}, .add = 7);
    for (size_t i = 0; i < MANY; i++) SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(small[i])}, .add = 1);
    DATUM_IS(t, large, 7);
    for (size_t i = 0; i < MANY; i++) DATUM_IS(t, small[i], i + 1);
    assert_within_budget(t);
}

static void assert_error_gives(size_t bytes) {
    char number[32];
    (void)snprintf(number, sizeof number, "%zu", bytes);
    ERROR_NAMES(number);
}

TEST(a_task_that_can_never_fit_gives_both_sizes) {
    use_budget(t);
    const hd_data a = alloc_units(t, 2);
    const hd_data b = alloc_units(t, 2);
    const hd_place places[] = {hd_on_device(0), hd_on_device(t->devices - 1), {HD_ANYWHERE, 0}};
    for (size_t i = 0; i < COUNT(places); i++) {
        SUBMIT(t, .name = "greedy", .on = places[i], .uses = {hd_read(a), hd_read(b)}, .scratch_bytes = 256);
        GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
        ERROR_NAMES("greedy");
        assert_error_gives(BUDGET + 256);
        assert_error_gives(BUDGET);
        OK(hd_task_wait(t->rt, SUBMIT(t, .on = places[i], .uses = {hd_read(a), hd_read(b)})));
    }
}

TEST(memory_is_reused_only_after_its_slow_users) {
    use_budget(t);
    const hd_data x = alloc_units(t, 2);
    const hd_data copy = alloc_units(t, 2);
    const hd_data other = alloc_units(t, 4);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 5, .delay_us = SLOW_US);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(x), hd_write(copy)}, .delay_us = SLOW_US);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(other)}, .add = 9);
    DATUM_IS(t, copy, 5);
    DATUM_IS(t, x, 5);
    DATUM_IS(t, other, 9);
}

TEST(a_value_survives_eviction_from_every_device) {
    use_budget(t);
    const hd_data x = alloc_units(t, 1);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 5, .length = 40);
    for (int d = 0; d < t->devices; d++) SUBMIT(t, .on = hd_on_device(d), .uses = {hd_read(x)});
    OK(hd_wait(t->rt));
    for (int d = 0; d < t->devices; d++) OK(hd_task_wait(t->rt, crowd_out(t, d)));
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_rw(x)}, .add = 1);
    hd_view view;
    OK(hd_acquire(t->rt, hd_read(x), &view));
    assert_int_equal(view.bytes, 40);
    ALL_EQUAL(view.ptr, 10, 6);
    OK(hd_release(t->rt, x));
}

TEST(an_invalid_version_stays_invalid_and_is_not_written_back) {
    use_budget(t);
    const wrapped x = wrap_units(t, 1, 1);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 1, .result = 1);
    crowd_out(t, 0);
    const hd_task reader = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(x.data)});
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    GIVES(HD_ERR_SKIPPED, hd_task_query(t->rt, reader));
    ALL_EQUAL(x.host, UNIT_WORDS, 1);
}

TEST(a_task_behind_an_acquire_keeps_no_room_from_others) {
    use_budget(t);
    const hd_data x = alloc_units(t, 4);
    const hd_data token = new_data(t, (hd_data_desc){.bytes = 4, .memory = HD_MEMORY_MAPPED});
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 5);
    OK(hd_acquire(t->rt, hd_read(x), NULL));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(token)}, .add = 2, .scratch_bytes = BUDGET);
    DATUM_IS(t, token, 2);
    OK(hd_release(t->rt, x));
    DATUM_IS(t, x, 6);
}

TEST(memory_allocated_by_hand_leaves_less) {
    use_budget(t);
    device_memory(t, 0, 3 * UNIT);
    const hd_data data[] = {alloc_units(t, 1), alloc_units(t, 1)};
    for (int i = 0; i < MANY; i++) SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(data[i % 2])}, .add = 1);
    for (size_t i = 0; i < COUNT(data); i++) DATUM_IS(t, data[i], MANY / 2);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(data[0]), hd_read(data[1])});
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
    assert_within_budget(t);
}

TEST(a_prefetch_takes_no_room_that_tasks_wait_for) {
    use_budget(t);
    const hd_data needed = wrap_units(t, 4, 1).data;
    const hd_data hinted = wrap_units(t, 1, 2).data;
    const hd_data token = new_data(t, (hd_data_desc){.bytes = 4, .memory = HD_MEMORY_MAPPED});
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(needed)})));
    const hd_counters before = counters(t, 0);
    OK(hd_acquire(t->rt, hd_rw(token), NULL));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(needed), hd_read(token)});
    OK(hd_prefetch(t->rt, hinted, 0));
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(hinted)})));
    OK(hd_release(t->rt, token));
    OK(hd_wait(t->rt));
    assert_int_equal(counters(t, 0).evictions, before.evictions);
    assert_int_equal(counters(t, 0).bytes_to_device, before.bytes_to_device);
}

TEST(a_prefetch_that_cannot_fit_is_dropped_and_one_that_does_gives_way) {
    use_budget(t);
    const hd_data too_large = wrap_units(t, 5, 1).data;
    const hd_data fitting = wrap_units(t, 4, 2).data;
    const uint64_t before = counters(t, 0).bytes_to_device;
    OK(hd_prefetch(t->rt, too_large, 0));
    OK(hd_prefetch(t->rt, fitting, 0));
    OK(hd_wait(t->rt));
    OK(hd_task_wait(t->rt, crowd_out(t, 0)));
    assert_int_equal(counters(t, 0).bytes_to_device - before, BUDGET);
    DATUM_IS(t, too_large, 1);
    DATUM_IS(t, fitting, 2);
    assert_within_budget(t);
}

TEST(mapped_and_managed_data_take_none_of_the_budget) {
    use_budget(t);
    const hd_data mapped = new_data(t, (hd_data_desc){.bytes = 2 * BUDGET, .memory = HD_MEMORY_MAPPED});
    const hd_data managed = new_data(t, (hd_data_desc){.bytes = 2 * BUDGET, .memory = HD_MEMORY_MANAGED});
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(mapped), hd_rw(managed)}, .add = 3,
           .scratch_bytes = BUDGET);
    DATUM_IS(t, managed, 3);
}
