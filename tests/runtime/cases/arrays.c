/* Distributed arrays: shards, scatter and gather, and halos. */
#include "grid.h"

enum { ROWS = 23, COLUMNS = 5, CELLS = ROWS * COLUMNS };

static hd_use with_halo(hd_array array) { return hd_shard_use(array, HD_READ | HD_HALO); }

/* Every other one is 0, and with more than two devices the first too. */
static const double *uneven_weights(const fixture *t) {
    double *weights = host_memory((size_t)t->devices * sizeof *weights);
    for (int d = t->devices > 2; d < t->devices; d += 2) weights[d] = 1 + d * d;
    return weights;
}

TEST(an_array_reads_as_zeros_halos_too) {
    const hd_array_desc desc = {.rows = ROWS, .columns = COLUMNS, .halo = 2};
    const hd_array in = new_word_array(t, desc);
    const hd_array out = new_word_array(t, desc);
    ALL_EQUAL(gathered(t, out, ROWS, COLUMNS), CELLS, 0);
    SWEEP(t, .uses = {hd_shard_use(out, HD_WRITE), with_halo(in)}, .reach = 2, .add = 3);
    ALL_EQUAL(gathered(t, out, ROWS, COLUMNS), CELLS, 3);
}

TEST(each_shard_is_computed_on_its_device_and_told_its_rows) {
    const double *const weights[] = {NULL, uneven_weights(t)};
    for (size_t w = 0; w < COUNT(weights); w++) {
        size_t shares[HD_MAX_DEVICES];
        OK(hd_shares(ROWS, weights[w], (size_t)t->devices, shares));
        const hd_array array = spread(t, numbered(t, ROWS, COLUMNS), 1, weights[w]);
        sightings *seen = new_sightings();
        SWEEP(t, .uses = {hd_shard_use(array, HD_RW)}, .per_row = 1000, .seen = seen);
        const uint32_t *cells = gathered(t, array, ROWS, COLUMNS);
        for (size_t i = 0; i < CELLS; i++) assert_int_equal(cells[i], i + i / COLUMNS * 1000);
        size_t rows = 0;
        for (size_t i = 0; i < seen->count; i++) {
            const sighting call = seen->at[i];
            size_t first_row = 0;
            for (int d = 0; d < call.device; d++) first_row += shares[d];
            assert_int_equal(call.shard.first_row, first_row);
            assert_int_equal(call.shard.rows, shares[call.device]);
            assert_int_equal(call.shard.total_rows, ROWS);
            assert_int_equal(call.view.shape.rows, call.shard.rows);
            assert_int_equal(call.view.bytes, call.shard.rows * COLUMNS * sizeof *cells);
            assert_int_not_equal(call.shard.rows, 0);
            rows += call.shard.rows;
        }
        assert_int_equal(rows, ROWS);
    }
}

TEST(scatter_and_gather_take_pitched_flat_and_partitioned_data) {
    const matrix wide = numbered(t, ROWS, (size_t)2 * COLUMNS);
    const hd_part *sides = new_partition(t, wide.data, (hd_partition_desc){.columns = {.parts = 2}})->parts;
    const hd_array array = new_word_array(t, (hd_array_desc){.rows = ROWS, .columns = COLUMNS, .halo = 1});
    const hd_data flat = new_data(t, (hd_data_desc){.bytes = CELLS * sizeof(uint32_t)});
    const hd_part *piece = new_partition(t, flat, (hd_partition_desc){.columns = {.parts = 1}})->parts;
    OK(hd_array_scatter(t->rt, array, sides[0].data));
    OK(hd_array_gather(t->rt, array, flat));
    SUBMIT(t, .uses = {hd_rw(piece->data)}, .add = 1000);
    OK(hd_array_scatter(t->rt, array, flat));
    OK(hd_array_gather(t->rt, array, sides[1].data));
    OK(hd_unwrap(t->rt, wide.data, NULL));
    for (size_t i = 0; i < (size_t)2 * CELLS; i++)
        assert_int_equal(wide.host[i], i / COLUMNS % 2 ? i - COLUMNS + 1000 : i);

    const hd_shape left = {sizeof(uint32_t), ROWS, COLUMNS, .pitch = sizeof(uint32_t) * 2 * COLUMNS};
    OK(hd_array_gather(t->rt, array, new_data(t, (hd_data_desc){.host = wide.host, .shape = left})));
    OK(hd_wait(t->rt));
    for (size_t i = 0; i < (size_t)2 * CELLS; i++)
        assert_int_equal(wide.host[i], i - i / COLUMNS % 2 * COLUMNS + 1000);
}

TEST(nothing_waits_for_tasks_and_destroying_comes_behind_them) {
    const matrix values = numbered(t, ROWS, COLUMNS);
    gate *hold = new_gate(t);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(values.data)}, .add = 1, .gate = hold);
    const hd_array array = spread(t, values, 0, NULL);
    SWEEP(t, .uses = {hd_shard_use(array, HD_RW)}, .add = 10);
    OK(hd_array_gather(t->rt, array, values.data));
    OK(hd_array_destroy(t->rt, array));
    open_gate(hold);
    OK(hd_wait(t->rt));
    NUMBERED(values.host, CELLS, 1, 11);
    GIVES(HD_ERR_STALE, hd_array_destroy(t->rt, array));
    GIVES(HD_ERR_STALE, hd_array_scatter(t->rt, array, values.data));
    GIVES(HD_ERR_STALE, hd_array_gather(t->rt, array, values.data));
    GIVES(HD_ERR_STALE, try_sweep(t, &(sweep){.uses = {hd_shard_use(array, HD_RW)}}));
}

TEST(a_task_on_shards_may_reduce_into_a_datum) {
    const hd_array array = spread(t, numbered(t, ROWS, COLUMNS), 1, NULL);
    const hd_data totals = alloc_matrix(t, 1, COLUMNS);
    const hd_use into_totals = sum_into(totals);
    SWEEP(t, .uses = {into_totals, hd_shard_use(array, HD_READ)});
    SWEEP(t, .uses = {into_totals, with_halo(array)});
    hd_view view;
    OK(hd_acquire(t->rt, hd_read(totals), &view));
    NUMBERED(view.ptr, COLUMNS, 2 * ROWS, COLUMNS * ROWS * (ROWS - 1));
    OK(hd_release(t->rt, totals));
}

static void blur_back_and_forth(const fixture *t, size_t rows, size_t columns, size_t halo,
                                const double *weights) {
    enum { SWEEPS = 3 };
    const matrix values = numbered(t, rows, columns);
    const hd_array arrays[] = {spread(t, values, halo, weights), spread(t, values, halo, weights)};
    const uint32_t *expected = values.host;
    for (size_t i = 0; i < SWEEPS; i++) {
        SWEEP(t, .uses = {hd_shard_use(arrays[1 - i % 2], HD_WRITE), with_halo(arrays[i % 2])},
              .reach = halo);
        expected = blurred(expected, rows, columns, halo);
    }
    assert_memory_equal(gathered(t, arrays[SWEEPS % 2], rows, columns), expected,
                        rows * columns * sizeof *expected);
}

TEST(halos_may_be_wider_than_shards_and_shards_may_be_empty) {
    const size_t rows[] = {1, 2, 7, ROWS};
    const size_t halos[] = {1, 2, 7};
    for (size_t r = 0; r < COUNT(rows); r++)
        for (size_t h = 0; h < COUNT(halos); h++) {
            blur_back_and_forth(t, rows[r], COLUMNS, halos[h], NULL);
            blur_back_and_forth(t, rows[r], 1, halos[h], uneven_weights(t));
        }
}

TEST(halos_work_without_peer_access_and_in_a_small_window) {
    use_runtime(t, (hd_config){.flags = HD_NO_PEER});
    blur_back_and_forth(t, ROWS, COLUMNS, 2, NULL);
    use_runtime(t, (hd_config){.window = 2});
    blur_back_and_forth(t, ROWS, COLUMNS, 2, NULL);
}

/* A shard with its halos takes half the budget, so one sweep fills the device. */
TEST(arrays_are_evicted_like_other_data) {
    const size_t budget = 256 * KIB;
    const size_t columns = budget / 2 / 8 / sizeof(uint32_t);
    const size_t rows = 6 * (size_t)t->devices;
    use_runtime(t, (hd_config){.memory_bytes = budget});
    const uint64_t before = counters(t, 0).evictions;
    const matrix values = numbered(t, rows, columns);
    hd_array arrays[3];
    for (size_t i = 0; i < COUNT(arrays); i++) arrays[i] = spread(t, values, 1, NULL);
    const uint32_t *expected = values.host;
    for (size_t i = 0; i < 2 * COUNT(arrays); i++) {
        SWEEP(t, .uses = {hd_shard_use(arrays[(i + 1) % 3], HD_WRITE), with_halo(arrays[i % 3])}, .reach = 1);
        expected = blurred(expected, rows, columns, 1);
    }
    assert_memory_equal(gathered(t, arrays[0], rows, columns), expected, rows * columns * sizeof *expected);
    assert_true(counters(t, 0).evictions > before);
    for (int d = 0; d < t->devices; d++) assert_in_range(counters(t, d).peak_memory_bytes, 0, budget);
}

static uint64_t bytes_between_devices(const fixture *t) {
    OK(hd_wait(t->rt));
    return counters(t, HD_ALL_DEVICES).bytes_peer + counters(t, HD_ALL_DEVICES).bytes_staged;
}

TEST(only_stale_halos_are_exchanged) {
    const size_t rows = 4 * (size_t)t->devices;
    const hd_array in = spread(t, numbered(t, rows, COLUMNS), 1, NULL);
    const hd_array out = spread(t, numbered(t, rows, COLUMNS), 0, NULL);
    SWEEP(t, .uses = {hd_shard_use(in, HD_RW)}, .add = 1);
    const uint64_t before = bytes_between_devices(t);
    for (int round = 0; round < 2; round++) {
        SWEEP(t, .uses = {hd_shard_use(out, HD_WRITE), with_halo(in)}, .reach = 1);
        assert_int_equal(bytes_between_devices(t) - before,
                         sizeof(uint32_t) * COLUMNS * 2 * (size_t)(t->devices - 1));
    }
}

/* A GPU may put any two streams in one queue, so only host devices can show this. */
TEST(the_interior_does_not_wait_for_the_exchange) {
    enum { SHARD_ROWS = 9 };
    skip_unless(t->devices > 1 && !options()->gpu);
    const size_t rows = SHARD_ROWS * (size_t)t->devices;
    const matrix values = numbered(t, rows, COLUMNS);
    const hd_array in = spread(t, values, 1, NULL);
    const hd_array out = spread(t, values, 1, NULL);
    gate *neighbour = new_gate(t);
    gate *interior = new_gate(t);
    gate *edge = new_gate(t);
    open_gate(interior);
    open_gate(edge);
    SWEEP(t, .uses = {hd_shard_use(in, HD_RW)}, .special = {{SHARD_ROWS, .gate = neighbour}});
    SWEEP(t, .uses = {hd_shard_use(out, HD_WRITE), with_halo(in)}, .reach = 1,
          .special = {{SHARD_ROWS / 2, .gate = interior}, {SHARD_ROWS - 1, .gate = edge}});
    await_entry(interior);
    assert_false(__atomic_load_n(&edge->entered, __ATOMIC_ACQUIRE));
    open_gate(neighbour);
    assert_memory_equal(gathered(t, out, rows, COLUMNS), blurred(values.host, rows, COLUMNS, 1),
                        rows * COLUMNS * sizeof(uint32_t));
}

static void assert_invalid(const fixture *t, hd_array array) {
    const hd_data to = alloc_matrix(t, ROWS, COLUMNS);
    OK(hd_array_gather(t->rt, array, to));
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(to), NULL));
    const hd_status status = hd_wait(t->rt);
    if (status) GIVES(HD_ERR_SKIPPED, status);
}

TEST(what_a_halo_task_leaves_invalid_stays_so_until_it_is_overwritten_whole) {
    const matrix values = numbered(t, ROWS, COLUMNS);
    const hd_array in = spread(t, values, 1, NULL);
    const hd_array out = spread(t, values, 1, NULL);
    for (int round = 0; round < 2; round++) {
        SWEEP(t, .uses = {hd_shard_use(out, HD_WRITE), with_halo(in)}, .special = {{0, .fails = true}});
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        ERROR_NAMES("row 0 is broken");
        assert_invalid(t, out);
        if (round)
            OK(hd_array_scatter(t->rt, out, values.data));
        else
            SWEEP(t, .uses = {hd_shard_use(out, HD_WRITE), hd_shard_use(in, HD_READ)});
        NUMBERED(gathered(t, out, ROWS, COLUMNS), CELLS, 1, 0);
    }
}

TEST(a_failure_reaches_a_neighbour_through_its_halo) {
    skip_unless(t->devices > 1);
    const size_t rows = 3 * (size_t)t->devices;
    const hd_array in = spread(t, numbered(t, rows, COLUMNS), 1, NULL);
    const hd_array out = spread(t, numbered(t, rows, COLUMNS), 1, NULL);
    sightings *seen = new_sightings();
    SWEEP(t, .uses = {hd_shard_use(in, HD_RW)}, .special = {{0, .fails = true}});
    SWEEP(t, .uses = {hd_shard_use(out, HD_WRITE), with_halo(in)}, .reach = 1, .seen = seen);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    for (size_t i = 0; i < seen->count; i++) assert_true(seen->at[i].shard.first_row > 3);
}

TEST(a_bad_descriptor_is_refused) {
    const hd_array_desc bad[] = {
        {"no weight", .rows = ROWS, .weights = (double[HD_MAX_DEVICES]){0}},
        {"negative weight", .rows = ROWS, .weights = (double[HD_MAX_DEVICES]){-1, 2}},
        {"rows overflow", .element_bytes = 8, .rows = SIZE_MAX / 2, .columns = 64},
        {"a row overflows", .element_bytes = 8, .rows = 1, .columns = SIZE_MAX / 4},
    };
    hd_array array = {0};
    for (size_t i = 0; i < COUNT(bad); i++)
        check_status(HD_ERR_INVALID, hd_array_create(t->rt, &bad[i], &array), bad[i].name, __FILE__,
                     __LINE__);
    GIVES(HD_ERR_INVALID, hd_array_create(t->rt, NULL, &array));
    GIVES(HD_ERR_INVALID, hd_array_create(t->rt, &(hd_array_desc){.rows = ROWS}, NULL));
    assert_int_equal(array.id, 0);
}

TEST(a_bad_task_or_copy_is_refused_and_changes_nothing) {
    const hd_array array = spread(t, numbered(t, ROWS, COLUMNS), 1, NULL);
    const hd_array shorter = new_word_array(t, (hd_array_desc){.rows = ROWS - 1, .columns = COLUMNS});
    const hd_data other = alloc_matrix(t, ROWS - 1, COLUMNS);
    const hd_use shards = hd_shard_use(array, HD_RW);
    const sweep bad[] = {
        {.uses = {shards}, .on = hd_on_device(0)}, {.uses = {shards, hd_shard_use(shorter, HD_READ)}},
        {.uses = {shards, hd_rw(other)}},          {.uses = {hd_shard_use(array, HD_RW | HD_HALO)}},
        {.uses = {hd_shard_use(array, 0)}},        {.uses = {hd_read(other)}}};
    for (size_t i = 0; i < COUNT(bad); i++) {
        const hd_task_desc desc = describe_sweep(&bad[i]);
        if (hd_array_submit(t->rt, &desc) != HD_ERR_INVALID) FAIL("task %zu was not refused as invalid", i);
    }
    const hd_task_desc on_shards = describe_sweep(&bad[0]);
    GIVES(HD_ERR_INVALID, hd_submit(t->rt, &on_shards, NULL));
    GIVES(HD_ERR_INVALID, hd_acquire(t->rt, shards, NULL));
    GIVES(HD_ERR_INVALID, hd_array_scatter(t->rt, array, other));
    GIVES(HD_ERR_INVALID, hd_array_gather(t->rt, array, other));
    NUMBERED(gathered(t, array, ROWS, COLUMNS), CELLS, 1, 0);
}
