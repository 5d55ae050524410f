/* What block bodies are given: arguments, uses of every kind, and data that moves. */
#include "block_step.h"
#include "grid.h"

#include <string.h>

#define UNIT (64 * KIB)
#define BUDGET (4 * UNIT)

static unsigned char pattern(size_t task, size_t position) { return (unsigned char)noise(task, position); }

/* Sizes on both sides of what a record holds, among tasks with other bodies of the list. */
TEST(arguments_of_any_size_are_copied) {
    static const size_t sizes[] = {1, 15, 16, 17, 200, 440, 456, 457, 480, 512, 513, 5000, 70000, 3};
    unsigned char *args = host_memory(70000);
    const hd_data count = alloc_words(t);
    hd_data outputs[COUNT(sizes)];
    for (size_t k = 0; k < COUNT(sizes); k++) outputs[k] = new_data(t, (hd_data_desc){.bytes = sizes[k]});
    const hd_data latch = hold_batch(t, (hd_place){0});
    for (size_t k = 0; k < COUNT(sizes); k++) {
        for (size_t i = 0; i < sizes[k]; i++) args[i] = pattern(k, i);
        const hd_task_desc desc = with_block(
            (hd_task_desc){.uses = {hd_write(outputs[k]), hd_read(latch)}, args, sizes[k]}, BLOCK_UNPACK);
        OK(hd_submit(t->rt, &desc, NULL));
        memset(args, 0, sizes[k]);
        BLOCK(t, .uses = {hd_rw(count), hd_read(latch)}, .add = 1);
    }
    OK(hd_release(t->rt, latch));
    for (size_t k = 0; k < COUNT(sizes); k++) {
        for (size_t i = 0; i < sizes[k]; i++) args[i] = pattern(k, i);
        hd_view view;
        OK(hd_acquire(t->rt, hd_read(outputs[k]), &view));
        assert_memory_equal(view.ptr, args, sizes[k]);
        OK(hd_release(t->rt, outputs[k]));
    }
    DATUM_IS(t, count, COUNT(sizes));
}

TEST(a_task_may_have_no_arguments_or_no_uses) {
    const hd_data x = alloc_words(t);
    uint32_t *loose = pinned_memory(t, BYTES);
    const hd_task_desc desc = with_block((hd_task_desc){.uses = {hd_write(x)}}, BLOCK_UNPACK);
    OK(hd_submit(t->rt, &desc, NULL));
    OK(hd_task_wait(t->rt, BLOCK(t, .to = loose, .add = 2)));
    WORDS_ARE(loose, 2);
    DATUM_IS(t, x, NO_ARGS_BYTE * 0x01010101U);
}

TEST(many_uses_follow_the_inline_ones) {
    enum { INPUTS = 60 };
    const hd_data total = alloc_words(t);
    hd_use inputs[INPUTS];
    for (size_t i = 0; i < INPUTS; i++) inputs[i] = hd_read(alloc_words(t));
    const hd_data latch = hold_latch(t);
    for (uint32_t i = 0; i < INPUTS; i++)
        BLOCK(t, .uses = {hd_write(inputs[i].data), hd_read(latch)}, .add = i + 1,
              .delay_us = i == INPUTS - 1 ? LAG_US : 0);
    const block_job job = {.inputs = ((UINT64_C(1) << INPUTS) - 1) << 1, .output = 0};
    const hd_task_desc desc =
        with_block((hd_task_desc){.uses = {hd_write(total)}, &job, sizeof job, inputs, INPUTS}, BLOCK_SUM);
    OK(hd_submit(t->rt, &desc, NULL));
    BLOCK(t, .uses = {hd_write(inputs[0].data)}, .add = 1000);
    OK(hd_release(t->rt, latch));
    DATUM_IS(t, total, INPUTS * (INPUTS + 1) / 2);
}

TEST(a_datum_may_be_used_twice_by_one_task) {
    const hd_data x = wrap_words(t, 1).data;
    for (int i = 0; i < 4; i++) BLOCK(t, .uses = {hd_read(x), hd_read(x), hd_write(x)});
    for (int i = 0; i < 4; i++) BLOCK(t, .uses = {hd_rw(x), hd_read(x)});
    DATUM_IS(t, x, 256);
}

TEST(an_overwrite_copies_nothing_in) {
    const wrapped x = wrap_words(t, 1);
    const hd_counters before = counters(t, 0);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_write(x.data)}, .add = 5);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 1);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 6);
    assert_int_equal(GROWTH(t, 0, before, bytes_to_device), 0);
}

TEST(a_body_sees_the_length_and_an_overwrite_resets_it) {
    const hd_data x = alloc_words(t);
    SUBMIT(t, .uses = {hd_write(x)}, .add = 1, .length = 40, .stall_us = SLOW_US);
    const block_sighting *shortened = look_at(t, (hd_task_desc){.uses = {hd_rw(x)}}, 0);
    const block_sighting *still = look_at(t, (hd_task_desc){.uses = {hd_read(x)}}, 0);
    BLOCK(t, .uses = {hd_write(x)}, .add = 2);
    const block_sighting *reset = look_at(t, (hd_task_desc){.uses = {hd_read(x)}}, 0);
    hd_view view;
    OK(hd_acquire(t->rt, hd_rw(x), &view));
    WORDS_ARE(view.ptr, 2);
    OK(hd_release(t->rt, x));
    OK(hd_wait(t->rt)); /* an overwrite on another device need not wait for the earlier tasks */
    assert_int_equal(view.bytes, BYTES);
    assert_int_equal(shortened->bytes, 40);
    assert_int_equal(shortened->view.bytes, 40);
    assert_int_equal(shortened->view.capacity, BYTES);
    assert_int_equal(still->bytes, 40);
    assert_int_equal(reset->bytes, BYTES);
    assert_int_equal(reset->view.bytes, BYTES);
}

static void add_to_rows(const fixture *t, hd_place on, hd_data data, uint32_t add) {
    const block_job job = {.add = add};
    const hd_task_desc desc =
        with_block((hd_task_desc){.on = on, .uses = {hd_rw(data)}, &job, sizeof job}, BLOCK_ROWS);
    OK(hd_submit(t->rt, &desc, NULL));
}

TEST(a_body_sees_the_shape_and_gaps_stay_untouched) {
    enum { ROWS = 5, COLUMNS = 3, PITCH_WORDS = 8 };
    uint32_t *host = host_memory(sizeof *host * ROWS * PITCH_WORDS);
    const hd_shape shape = {sizeof *host, ROWS, COLUMNS, .pitch = PITCH_WORDS * sizeof *host};
    const hd_data tile = new_data(t, (hd_data_desc){.host = host, .shape = shape});
    add_to_rows(t, (hd_place){0}, tile, 9);
    const block_sighting *seen =
        look_at(t, (hd_task_desc){.uses = {hd_read(alloc_words(t)), hd_read(tile)}}, 1);
    OK(hd_wait(t->rt));
    assert_memory_equal(&seen->view.shape, &shape, sizeof shape);
    assert_ptr_equal(seen->view.ptr, seen->ptr);
    for (size_t i = 0; i < (size_t)ROWS * PITCH_WORDS; i++)
        assert_int_equal(host[i], i % PITCH_WORDS < COLUMNS ? 9 : 0);
}

TEST(the_whole_and_the_parts_of_two_partitions_take_turns) {
    enum { SIDE = 12, PARTS = 3 };
    const matrix values = numbered(t, SIDE, SIDE);
    const hd_part *bands =
        new_partition(t, values.data, (hd_partition_desc){.rows = {.parts = PARTS}})->parts;
    const hd_part *strips =
        new_partition(t, values.data, (hd_partition_desc){.columns = {.parts = PARTS}})->parts;
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < PARTS; i++) add_to_rows(t, nth_device(t, i * round), bands[i].data, 1);
        BLOCK(t, .on = hd_on_device(0), .uses = {hd_read(values.data), hd_rw(values.data)});
        for (int i = 0; i < PARTS; i++) add_to_rows(t, hd_on_device(0), strips[i].data, 10);
    }
    OK(hd_wait(t->rt));
    NUMBERED(values.host, SIDE * SIDE, 4, 36);
    GIVES(HD_ERR_INVALID, try_block(t->rt, (step){.uses = {hd_read(bands[0].data), hd_rw(strips[0].data)}}));
}

TEST(mapped_and_managed_data_is_used_where_it_lies) {
    const hd_memory_kind kinds[] = {HD_MEMORY_MAPPED, HD_MEMORY_MANAGED};
    for (size_t k = 0; k < COUNT(kinds); k++) {
        const hd_data x = new_data(t, (hd_data_desc){.bytes = BYTES, .memory = kinds[k]});
        for (int i = 0; i < 4 * t->devices; i++)
            BLOCK(t, .on = hd_on_device(i / 4), .uses = {hd_rw(x)}, .add = 1);
        const block_sighting *seen = look_at(t, (hd_task_desc){.uses = {hd_read(x)}}, 0);
        hd_view view;
        OK(hd_acquire(t->rt, hd_rw(x), &view));
        WORDS_ARE(view.ptr, 4 * t->devices);
        OK(hd_release(t->rt, x));
        assert_ptr_equal(seen->ptr, view.ptr);
    }
}

TEST(freeing_unwrapping_and_flushing_come_behind_them) {
    const hd_data x = alloc_words(t);
    const wrapped flushed = wrap_words(t, 0), unwrapped = wrap_words(t, 0);
    for (int i = 0; i < 5; i++) BLOCK(t, .uses = {hd_rw(x)}, .add = 1, .delay_us = LAG_US);
    BLOCK(t, .uses = {hd_read(x), hd_write(flushed.data)});
    OK(hd_flush(t->rt, flushed.data));
    BLOCK(t, .uses = {hd_read(x), hd_write(unwrapped.data)}, .add = 1);
    OK(hd_free(t->rt, x));
    GIVES(HD_ERR_STALE, try_block(t->rt, (step){.uses = {hd_read(x)}}));
    BLOCK(t, .uses = {hd_write(alloc_words(t))}, .add = 666);
    OK(hd_unwrap(t->rt, unwrapped.data, NULL));
    WORDS_ARE(unwrapped.host, 6);
    DATUM_IS(t, flushed.data, 5);
}

TEST(each_task_has_its_own_scratch) {
    hd_data sums[6];
    for (uint32_t i = 0; i < COUNT(sums); i++) sums[i] = wrap_words(t, i).data;
    for (size_t i = 0; i < COUNT(sums); i++)
        BLOCK(t, .uses = {hd_rw(sums[i])}, .add = 10, .scratch_bytes = BYTES);
    const block_sighting *seen =
        look_at(t, (hd_task_desc){.uses = {hd_read(sums[0])}, .scratch_bytes = 8}, 0);
    OK(hd_wait(t->rt));
    assert_non_null(seen->scratch);
    for (size_t i = 0; i < COUNT(sums); i++) DATUM_IS(t, sums[i], i + 10);
}

TEST(they_reduce_and_read_in_place) {
    const hd_data total = wrap_words(t, 100).data, x = alloc_words(t);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 2, .delay_us = LAG_US);
    for (int i = 0; i < 5; i++)
        BLOCK(t, .on = nth_device(t, i), .uses = {hd_read_in_place(x), sum_into(total)});
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 1000);
    BLOCK(t, .uses = {hd_rw(total)}, .add = 1);
    DATUM_IS(t, total, 111);
}

TEST(they_run_on_the_shards_of_an_array_and_are_told_their_rows) {
    enum { ROWS = 23, COLUMNS = 5 };
    const hd_array array = spread(t, numbered(t, ROWS, COLUMNS), 1, NULL);
    const block_job job = {.add = 7, .per_row = 1000};
    const hd_task_desc desc =
        with_block((hd_task_desc){.uses = {hd_shard_use(array, HD_RW)}, &job, sizeof job}, BLOCK_ROWS);
    OK(hd_array_submit(t->rt, &desc));
    OK(hd_array_submit(t->rt, &desc));
    const uint32_t *cells = gathered(t, array, ROWS, COLUMNS);
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        assert_int_equal(cells[i], i + 2 * (7 + i / COLUMNS * 1000));
}

TEST(together_they_may_need_more_than_the_budget) {
    enum { ROUNDS = 3 };
    use_runtime(t, (hd_config){.memory_bytes = BUDGET});
    const hd_place places[] = {hd_on_device(0), {0}};
    hd_data data[10];
    for (size_t i = 0; i < COUNT(data); i++) data[i] = new_data(t, (hd_data_desc){.bytes = UNIT});
    for (size_t k = 0; k < COUNT(places); k++)
        for (int round = 0; round < ROUNDS; round++)
            for (uint32_t i = 0; i < COUNT(data); i++)
                BLOCK(t, .on = places[k], .uses = {hd_rw(data[i])}, .add = i + 1);
    OK(hd_wait(t->rt));
    for (size_t i = 0; i < COUNT(data); i++) DATUM_IS(t, data[i], COUNT(places) * ROUNDS * (i + 1));
    for (int d = 0; d < t->devices; d++) assert_in_range(counters(t, d).peak_memory_bytes, 0, BUDGET);
}

TEST(one_that_can_never_fit_fails_alone) {
    use_runtime(t, (hd_config){.memory_bytes = BUDGET});
    const hd_data x = alloc_words(t), huge = new_data(t, (hd_data_desc){.bytes = 2 * BUDGET});
    for (int i = 0; i < 3; i++) BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1);
    BLOCK(t, .name = "glutton", .on = hd_on_device(0), .uses = {hd_write(huge)});
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1);
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
    ERROR_NAMES("glutton");
    DATUM_IS(t, x, 4);
}
