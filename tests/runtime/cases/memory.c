/* Device memory: where it is taken, how it is reused, and what happens when it runs out. */
#include "step.h"

#define LIMIT (8 * MIB)
#define ABSURD ((size_t)1 << 50)

/* The body shortens its output at once, so large data cost no time. */
static hd_task touch(const fixture *t, hd_place on, hd_data data) {
    return SUBMIT(t, .name = "touch", .on = on, .uses = {hd_write(data)}, .add = 1, .length = BYTES);
}

static hd_data alloc_bytes(const fixture *t, size_t bytes) {
    return new_data(t, (hd_data_desc){.bytes = bytes});
}

TEST(owned_data_takes_memory_only_where_it_is_used) {
    const size_t bytes = 64 * MIB;
    use_new_runtime(t, (hd_config){0});
    const hd_data x = alloc_bytes(t, bytes);
    assert_in_range(counters(t, HD_ALL_DEVICES).peak_memory_bytes, 0, bytes - 1);
    touch(t, hd_on_device(0), x);
    OK(hd_wait(t->rt));
    assert_true(counters(t, 0).memory_bytes >= bytes);
    uint64_t peaks = 0;
    for (int d = HD_HOST; d < t->devices; d++) {
        const hd_counters place = counters(t, d);
        assert_true(place.peak_memory_bytes >= place.memory_bytes);
        assert_int_equal(place.peak_memory_bytes >= bytes, d == 0);
        peaks += place.peak_memory_bytes;
    }
    assert_int_equal(counters(t, HD_ALL_DEVICES).peak_memory_bytes, peaks);
    assert_int_equal(counters(t, HD_ALL_DEVICES).bytes_to_host, 0);
}

TEST(a_task_that_does_not_fit_fails_and_says_why) {
    use_runtime(t, (hd_config){.memory_bytes = LIMIT});
    const hd_data large = alloc_bytes(t, 2 * LIMIT);
    const hd_task refused = touch(t, hd_on_device(0), large);
    const hd_task dependant = SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(large)});
    const hd_task other = touch(t, hd_on_device(0), alloc_words(t));
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
    ERROR_NAMES("touch");
    ERROR_NAMES("16");
    GIVES(HD_ERR_MEMORY, hd_task_query(t->rt, refused));
    GIVES(HD_ERR_SKIPPED, hd_task_query(t->rt, dependant));
    OK(hd_task_query(t->rt, other));
    SUBMIT(t, .on = hd_on_device(0), .scratch_bytes = LIMIT + 1);
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
    assert_usable(t);
}

TEST(a_working_set_is_reserved_whole_or_not_at_all) {
    use_runtime(t, (hd_config){.memory_bytes = LIMIT});
    const hd_data a = alloc_bytes(t, 5 * MIB);
    const hd_data b = alloc_bytes(t, 5 * MIB);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(a), hd_read(b)});
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
    OK(hd_task_wait(t->rt, touch(t, hd_on_device(0), alloc_bytes(t, 6 * MIB))));
}

TEST(eviction_and_freeing_make_room_again) {
    use_runtime(t, (hd_config){.memory_bytes = LIMIT});
    const hd_data first = alloc_bytes(t, 5 * MIB);
    const hd_data second = alloc_bytes(t, 6 * MIB);
    touch(t, hd_on_device(0), first);
    OK(hd_wait(t->rt));
    touch(t, hd_on_device(0), second);
    OK(hd_wait(t->rt));
    DATUM_IS(t, first, 1);
    DATUM_IS(t, second, 1);
    const uint64_t evictions = counters(t, 0).evictions;
    OK(hd_free(t->rt, second));
    OK(hd_task_wait(t->rt, touch(t, hd_on_device(0), first)));
    assert_int_equal(counters(t, 0).evictions, evictions);
}

/* One by one these tasks fit, so running ahead must not make them fail. */
TEST(temporaries_and_scratch_flow_through_a_small_memory) {
    enum { ROUNDS = 12 };
    use_runtime(t, (hd_config){.memory_bytes = LIMIT});
    const hd_data total = alloc_words(t);
    for (size_t i = 0; i < ROUNDS; i++) {
        const hd_data temporary = alloc_bytes(t, (1 + i % 4) * MIB);
        touch(t, hd_on_device(0), temporary);
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(temporary), hd_rw(total)}, .delay_us = 300,
               .scratch_bytes = 2 * MIB);
        OK(hd_free(t->rt, temporary));
    }
    OK(hd_wait(t->rt));
    DATUM_IS(t, total, ROUNDS);
    assert_in_range(counters(t, 0).peak_memory_bytes, 6 * MIB, LIMIT);
}

TEST(an_absurd_datum_is_an_error) {
    const size_t sizes[] = {ABSURD, SIZE_MAX};
    const hd_place places[] = {hd_on_device(0), hd_on_host(), {HD_ANYWHERE, 0}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        hd_data x;
        const hd_status status = hd_alloc(t->rt, &(hd_data_desc){.bytes = sizes[i]}, &x);
        if (status) {
            GIVES(HD_ERR_MEMORY, status);
            continue;
        }
        GIVES(HD_ERR_MEMORY, hd_acquire(t->rt, hd_read(x), NULL));
        for (size_t k = 0; k < COUNT(places); k++) {
            touch(t, places[k], x);
            GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
        }
        OK(hd_free(t->rt, x));
    }
    assert_usable(t);
}

TEST(allocation_by_hand_meets_the_same_limits) {
    use_runtime(t, (hd_config){.memory_bytes = LIMIT});
    void *memory = NULL;
    GIVES(HD_ERR_MEMORY, hd_mem_alloc(t->team, 0, LIMIT + 1, &memory));
    GIVES(HD_ERR_MEMORY, hd_mem_alloc(t->team, 0, SIZE_MAX, &memory));
    GIVES(HD_ERR_MEMORY, hd_mem_alloc(t->team, HD_HOST, ABSURD, &memory));
    assert_null(memory);
    for (int round = 0; round < 4; round++) {
        OK(hd_mem_alloc(t->team, 0, (4 + (size_t)round) * MIB, &memory));
        OK(hd_mem_free(t->team, memory));
    }
    assert_usable(t);
}

/* The size is within the device's, so it is the driver that refuses. */
TEST(a_gpu_that_runs_out_stays_usable) {
    skip_unless(is_gpu(t, 0));
    const size_t bytes = device_info(t, 0).memory_bytes - 16 * MIB;
    const hd_data x = alloc_bytes(t, bytes);
    touch(t, hd_on_device(0), x);
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
    OK(hd_free(t->rt, x));
    GIVES(HD_ERR_MEMORY, hd_mem_alloc(t->team, 0, bytes, &(void *){NULL}));
    assert_usable(t);
}
