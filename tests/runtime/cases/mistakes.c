/* Mistakes that code written by hand for several GPUs often makes in splitting and reducing. */
#include "grid.h"

/* Weights that give the first two devices equal shares, and the others none. */
static const double on_two_devices[HD_MAX_DEVICES] = {1, 1};

TEST(one_or_five_elements_on_four_devices) {
    const size_t totals[] = {1, 5};
    const size_t expected[][4] = {{1, 0, 0, 0}, {2, 1, 1, 1}};
    for (size_t i = 0; i < COUNT(totals); i++) {
        const matrix values = numbered(t, totals[i], 1);
        const hd_part *parts =
            new_partition(t, values.data, (hd_partition_desc){.rows = {.parts = 4}})->parts;
        for (int k = 0; k < 4; k++) {
            assert_int_equal(parts[k].rows, expected[i][k]);
            SWEEP(t, .on = nth_device(t, k), .uses = {hd_rw(parts[k].data)}, .add = 1);
        }
        const hd_array array = spread(t, values, 0, NULL);
        SWEEP(t, .uses = {hd_shard_use(array, HD_RW)}, .add = 10);
        NUMBERED(gathered(t, array, totals[i], 1), totals[i], 1, 11);
    }
}

TEST(a_device_with_no_work) {
    use_new_runtime(t, (hd_config){0});
    const hd_array array = spread(t, numbered(t, 1, 3), 1, NULL);
    sightings *seen = new_sightings();
    SWEEP(t, .uses = {hd_shard_use(array, HD_RW)}, .add = 1, .seen = seen);
    NUMBERED(gathered(t, array, 1, 3), 3, 1, 1);
    OK(hd_array_destroy(t->rt, array));
    OK(hd_wait(t->rt));
    assert_int_equal(seen->count, 1);
    for (int d = 1; d < t->devices; d++) {
        assert_int_equal(counters(t, d).tasks_done, 0);
        assert_int_equal(counters(t, d).peak_memory_bytes, 0);
    }
}

TEST(reduction_of_one_element_on_two_devices) {
    uint32_t *words = fill_words(host_memory(3 * sizeof *words), 3, 1);
    const hd_data middle = new_data(t, (hd_data_desc){.host = &words[1], .bytes = sizeof *words});
    SUBMIT(t, .on = nth_device(t, 0), .uses = {sum_into(middle)}, .add = 10);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {sum_into(middle)}, .add = 100);
    OK(hd_wait(t->rt));
    assert_memory_equal(words, ((uint32_t[]){1, 111, 1}), 3 * sizeof *words);
}

TEST(every_partial_of_a_reduction_counts_once) {
    for (int partials = 1; partials <= 9; partials++) {
        const hd_data total = alloc_words(t);
        for (int i = 0; i < partials; i++)
            SUBMIT(t, .on = nth_device(t, i), .uses = {sum_into(total)}, .add = 1U << i);
        DATUM_IS(t, total, (1U << partials) - 1);
    }
}

TEST(the_same_reduction_twice) {
    const hd_data total = alloc_words(t);
    for (int round = 0; round < 2; round++) {
        SUBMIT(t, .uses = {hd_write(total)});
        for (int d = 0; d < t->devices; d++)
            SUBMIT(t, .on = hd_on_device(d), .uses = {sum_into(total)}, .add = 3);
        DATUM_IS(t, total, 3 * t->devices);
    }
}

TEST(one_element_more_than_a_256_by_256_launch) {
    const matrix total = numbered(t, 1, 65537);
    const matrix term = numbered(t, 1, total.columns);
    for (int i = 0; i < 2; i++)
        SUBMIT(t, .on = nth_device(t, i), .uses = {sum_into(total.data), hd_read(term.data)});
    OK(hd_wait(t->rt));
    NUMBERED(total.host, total.columns, 3, 0);
}

TEST(a_row_split_product_gives_every_device_all_of_b) {
    enum { ROWS = 17, INNER = 11, COLUMNS = 4 };
    const hd_array c = new_word_array(t, (hd_array_desc){.rows = ROWS, .columns = COLUMNS});
    /* With A all ones, each row of the product is the sum of B's rows. */
    SWEEP(t, .uses = {hd_shard_use(c, HD_WRITE), hd_read(numbered(t, INNER, COLUMNS).data)});
    const uint32_t *product = gathered(t, c, ROWS, COLUMNS);
    for (size_t row = 0; row < ROWS; row++)
        NUMBERED(&product[row * COLUMNS], COLUMNS, INNER, COLUMNS * INNER * (INNER - 1) / 2);
}

TEST(three_matrix_rows_on_two_devices) {
    enum { COLUMNS = 6 };
    skip_unless(t->devices > 1);
    const hd_array a = spread(t, numbered(t, 3, COLUMNS), 0, on_two_devices);
    const hd_array c =
        new_word_array(t, (hd_array_desc){.rows = 3, .columns = COLUMNS, .weights = on_two_devices});
    sightings *seen = new_sightings();
    SWEEP(t, .uses = {hd_shard_use(c, HD_WRITE), hd_shard_use(a, HD_READ)}, .add = 1, .seen = seen);
    NUMBERED(gathered(t, c, 3, COLUMNS), (size_t)3 * COLUMNS, 1, 1);
    assert_int_equal(seen->count, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(seen->at[i].shard.first_row, 2 * seen->at[i].device);
        assert_int_equal(seen->at[i].view.bytes,
                         sizeof(uint32_t) * COLUMNS * (size_t)(2 - seen->at[i].device));
    }
}

TEST(one_kernel_spread_over_devices_gets_each_devices_pointers) {
    const hd_array array = new_word_array(t, (hd_array_desc){.rows = (size_t)t->devices, .columns = WORDS});
    const hd_data shared =
        new_data(t, (hd_data_desc){.host = fill_words(host_memory(BYTES), WORDS, 5), .bytes = BYTES});
    sightings *seen = new_sightings();
    SWEEP(t, .uses = {hd_read(shared), hd_shard_use(array, HD_READ)}, .looks_only = true, .seen = seen);
    SWEEP(t, .uses = {hd_shard_use(array, HD_WRITE), hd_read(shared)});
    ALL_EQUAL(gathered(t, array, (size_t)t->devices, WORDS), (size_t)t->devices * WORDS, 5);
    assert_int_equal(seen->count, t->devices);
    for (int i = 0; i < t->devices; i++)
        for (int k = 0; k < i; k++) assert_ptr_not_equal(seen->at[i].view.ptr, seen->at[k].view.ptr);
}

static int copy_out(const hd_call *call) {
    return perform(call,
                   &(sum){.in = {hd_ptr(call, 0)}, .in_count = 1, .out = context_of(call), .words = WORDS});
}

TEST(filling_floats_with_one) {
    const uint32_t bits_of_one = 0x3f800000;
    uint32_t *found = pinned_memory(t, BYTES);
    const hd_use product = hd_reduce(alloc_words(t), hd_builtin(HD_PRODUCT, HD_F32));
    OK(hd_task_wait(
        t->rt, submit_body(t, (hd_task_desc){.on = hd_on_device(0), .uses = {product}}, copy_out, found)));
    WORDS_ARE(found, bits_of_one);
}

TEST(a_kernel_reading_a_neighbours_buffer) {
    for (int ending = 0; ending < 2; ending++) {
        const hd_data theirs = alloc_words(t);
        const hd_data copy = alloc_words(t);
        SUBMIT(t, .on = nth_device(t, 0), .uses = {hd_write(theirs)}, .add = 5, .delay_us = SLOW_US);
        SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read_in_place(theirs), hd_write(copy)},
               .delay_us = SLOW_US);
        if (ending) OK(hd_free(t->rt, theirs));
        const hd_data overwritten = ending ? alloc_words(t) : theirs;
        SUBMIT(t, .on = nth_device(t, 0), .uses = {hd_write(overwritten)}, .add = 9);
        DATUM_IS(t, copy, 5);
    }
}

TEST(updating_in_place_from_neighbours) {
    const size_t rows = 2 * (size_t)t->devices;
    const matrix values = numbered(t, rows, 1);
    const hd_array current = spread(t, values, 1, NULL);
    const hd_array next = spread(t, values, 1, NULL);
    const hd_use neighbours = hd_shard_use(current, HD_READ | HD_HALO);
    GIVES(HD_ERR_INVALID, try_sweep(t, &(sweep){.uses = {hd_shard_use(current, HD_WRITE), neighbours}}));
    SWEEP(t, .uses = {hd_shard_use(next, HD_WRITE), neighbours}, .reach = 1, .delay_us = SLOW_US);
    SWEEP(t, .uses = {hd_shard_use(current, HD_WRITE)}, .add = 999);
    assert_memory_equal(gathered(t, next, rows, 1), blurred(values.host, rows, 1, 1),
                        rows * sizeof(uint32_t));
}

/* A GPU may put any two streams in one queue, so only host devices can show this. */
TEST(pageable_downloads_inside_a_launch_loop) {
    skip_unless(t->devices > 1 && !options()->gpu);
    gate *hold = new_gate(t);
    wrapped results[HD_MAX_DEVICES];
    for (int d = 0; d < t->devices; d++) {
        results[d] = wrap_words(t, 0);
        SUBMIT(t, .on = hd_on_device(d), .uses = {hd_write(results[d].data)}, .add = 7,
               .gate = d ? NULL : hold);
        OK(hd_flush(t->rt, results[d].data));
    }
    for (int d = 1; d < t->devices; d++) DATUM_IS(t, results[d].data, 7);
    open_gate(hold);
}

TEST(large_totals_split_by_float_weights) {
    const size_t totals[] = {16777217, ((size_t)1 << 31) + 1, ((size_t)1 << 53) + 1, SIZE_MAX - 1, SIZE_MAX};
    const double weights[][4] = {
        {0.1F, 0.2F, 0.3F, 0.4F}, {1 / 3.0, 1 / 3.0, 1 / 3.0, 0}, {0, 1, 1e-18, 0}, {0.7, 0.7, 0.7, 0.7}};
    for (size_t i = 0; i < COUNT(totals); i++)
        for (size_t w = 0; w < COUNT(weights); w++) {
            size_t shares[4];
            OK(hd_shares(totals[i], weights[w], 4, shares));
            const double all = weights[w][0] + weights[w][1] + weights[w][2] + weights[w][3];
            size_t left = totals[i];
            for (size_t k = 0; k < 4; left -= shares[k++]) {
                const double error = (double)shares[k] - (double)totals[i] * weights[w][k] / all;
                const double allowed = weights[w][k] > 0 ? 1 + (double)totals[i] * 1e-15 : 0;
                assert_true(shares[k] <= left && error <= allowed && -error <= allowed);
            }
            assert_int_equal(left, 0);
        }
}

TEST(seven_items_on_two_workers) {
    const matrix items = numbered(t, 1, 7);
    const hd_split splits[] = {{.parts = 2}, {.size = 7 / 2}};
    for (size_t i = 0; i < COUNT(splits); i++) {
        const hd_partition *batches = new_partition(t, items.data, (hd_partition_desc){.columns = splits[i]});
        for (size_t k = 0; k < batches->columns; k++)
            SUBMIT(t, .on = nth_device(t, (int)k % 2), .uses = {hd_rw(batches->parts[k].data)}, .add = 1);
        OK(hd_wait(t->rt));
        NUMBERED(items.host, 7, 1, i + 1);
    }
}

TEST(a_worker_that_dies_before_replying) {
    const matrix results = numbered(t, (size_t)t->devices, 1);
    const hd_array array = spread(t, results, 0, NULL);
    SWEEP(t, .uses = {hd_shard_use(array, HD_RW)}, .special = {{results.rows - 1, .fails = true}});
    OK(hd_array_gather(t->rt, array, results.data));
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(results.data), NULL));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("is broken");
}
