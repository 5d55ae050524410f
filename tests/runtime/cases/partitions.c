/* Shares, the parts that a descriptor gives, and tasks that go between a whole and its parts. */
#include "grid.h"

#include <math.h>

enum { ROWS = 10, COLUMNS = 7, CELLS = ROWS * COLUMNS };

static const hd_partition_desc tiles = {.rows = {.parts = 3}, .columns = {.size = 4}};
static const hd_partition_desc halves = {.rows = {.parts = 2}};

static size_t part_count(const hd_partition *partition) { return partition->rows * partition->columns; }

static void add_to_parts(const fixture *t, const hd_partition *partition, uint32_t add) {
    for (size_t i = 0; i < part_count(partition); i++)
        SWEEP(t, .on = nth_device(t, (int)(i + add)), .uses = {hd_rw(partition->parts[i].data)}, .add = add);
}

TEST(shares_are_even_or_follow_the_weights) {
    const struct {
        size_t total;
        const double *weights;
        size_t shares[4];
    } rows[] = {{10, NULL, {3, 3, 2, 2}},
                {0, NULL, {0}},
                {SIZE_MAX, NULL, {SIZE_MAX / 4 + 1, SIZE_MAX / 4 + 1, SIZE_MAX / 4 + 1, SIZE_MAX / 4}},
                {100, (double[]){1, 2, 3, 4}, {10, 20, 30, 40}},
                {9, (double[]){0, 1, 0, 2}, {0, 3, 0, 6}},
                {1, (double[]){0, 0, 1e-300, 0}, {0, 0, 1, 0}},
                {8, (double[]){1e308, 1e308, 1e308, 1e308}, {2, 2, 2, 2}}};
    for (size_t i = 0; i < COUNT(rows); i++) {
        size_t shares[4];
        OK(hd_shares(rows[i].total, rows[i].weights, COUNT(shares), shares));
        assert_memory_equal(shares, rows[i].shares, sizeof shares);
    }
}

TEST(bad_shares_are_refused) {
    const double bad[][2] = {{0, 0}, {-1, 2}, {NAN, 1}, {1, INFINITY}};
    size_t shares[2];
    for (size_t i = 0; i < COUNT(bad); i++) GIVES(HD_ERR_INVALID, hd_shares(5, bad[i], 2, shares));
    GIVES(HD_ERR_INVALID, hd_shares(5, NULL, 0, shares));
    GIVES(HD_ERR_INVALID, hd_shares(5, NULL, 2, NULL));
}

TEST(parts_tile_the_whole_row_by_row) {
    const struct {
        hd_partition_desc desc;
        size_t rows, columns, heights[4], widths[9];
    } cuts[] = {
        {tiles, 3, 2, {4, 3, 3}, {4, 3}},
        {{.rows = {.size = 3}}, 4, 1, {3, 3, 3, 1}, {COLUMNS}},
        {{.rows = {.size = SIZE_MAX}}, 1, 1, {ROWS}, {COLUMNS}},
        {{.rows = {.parts = 3, .weights = (double[]){4, 0, 1}}}, 3, 1, {8, 0, 2}, {COLUMNS}},
        {{.columns = {.parts = 9}}, 1, 9, {ROWS}, {1, 1, 1, 1, 1, 1, 1, 0, 0}},
    };
    const matrix whole = numbered(t, ROWS, COLUMNS);
    for (size_t i = 0; i < COUNT(cuts); i++) {
        const hd_partition *partition = new_partition(t, whole.data, cuts[i].desc);
        assert_int_equal(partition->rows, cuts[i].rows);
        assert_int_equal(partition->columns, cuts[i].columns);
        const hd_part *part = partition->parts;
        for (size_t r = 0, top = 0; r < cuts[i].rows; top += cuts[i].heights[r++])
            for (size_t c = 0, left = 0; c < cuts[i].columns; left += cuts[i].widths[c++], part++) {
                assert_int_equal(part->first_row, top);
                assert_int_equal(part->first_column, left);
                assert_int_equal(part->rows, cuts[i].heights[r]);
                assert_int_equal(part->columns, cuts[i].widths[c]);
                assert_int_equal(part->device, (part - partition->parts) % t->devices);
            }
        add_to_parts(t, partition, 1);
    }
    OK(hd_wait(t->rt));
    NUMBERED(whole.host, CELLS, 1, COUNT(cuts));
}

TEST(by_default_each_device_has_a_part) {
    const hd_partition *blocks = new_partition(t, alloc_matrix(t, ROWS, COLUMNS), (hd_partition_desc){0});
    const hd_partition *runs = new_partition(t, alloc_matrix(t, 1, COLUMNS), (hd_partition_desc){0});
    assert_int_equal(blocks->rows, t->devices);
    assert_int_equal(blocks->columns, 1);
    assert_int_equal(runs->rows, 1);
    assert_int_equal(runs->columns, t->devices);
    for (int d = 0; d < t->devices; d++) {
        assert_int_equal(blocks->parts[d].device, d);
        assert_int_equal(blocks->parts[d].rows, ROWS / t->devices + (d < ROWS % t->devices));
        assert_int_equal(runs->parts[d].columns, COLUMNS / t->devices + (d < COLUMNS % t->devices));
    }
}

TEST(block_cyclic_parts_repeat_the_grid_of_devices) {
    const size_t across = t->devices % 2 ? 1 : 2;
    const size_t down = (size_t)t->devices / across;
    const hd_partition_desc cyclic = {{.size = 1, .devices = down}, {.size = 2, .devices = across}};
    const hd_partition *partition = new_partition(t, alloc_matrix(t, ROWS, COLUMNS), cyclic);
    for (size_t r = 0; r < partition->rows; r++)
        for (size_t c = 0; c < partition->columns; c++)
            assert_int_equal(partition->parts[r * partition->columns + c].device,
                             r % down * across + c % across);
}

TEST(a_part_is_packed_on_devices_and_in_place_on_the_host) {
    const matrix whole = numbered(t, ROWS, COLUMNS);
    const hd_part *part = &new_partition(t, whole.data, tiles)->parts[3];
    sightings *seen = new_sightings();
    SWEEP(t, .on = hd_on_device(0), .uses = {hd_rw(part->data)}, .seen = seen);
    SWEEP(t, .on = hd_on_host(), .uses = {hd_rw(part->data)}, .seen = seen);
    OK(hd_wait(t->rt));
    const size_t pitches[] = {3 * sizeof(uint32_t), COLUMNS * sizeof(uint32_t)};
    for (size_t i = 0; i < COUNT(pitches); i++) {
        const hd_view view = seen->at[i].view;
        assert_int_equal(view.shape.element_bytes, sizeof(uint32_t));
        assert_int_equal(view.shape.rows, 3);
        assert_int_equal(view.shape.columns, 3);
        assert_int_equal(view.shape.pitch, pitches[i]);
        assert_int_equal(view.bytes, 2 * pitches[i] + pitches[0]);
    }
    assert_ptr_equal(seen->at[1].view.ptr, &whole.host[4 * COLUMNS + 4]);
}

TEST(tasks_go_between_the_whole_and_two_partitions) {
    const hd_data owned = alloc_matrix(t, ROWS, COLUMNS);
    const matrix lent = numbered(t, ROWS, COLUMNS);
    SWEEP(t, .uses = {hd_write(owned), hd_read(lent.data)});
    const hd_data wholes[] = {owned, lent.data};
    for (size_t i = 0; i < COUNT(wholes); i++) {
        const hd_partition *tiled = new_partition(t, wholes[i], tiles);
        const hd_partition *halved = new_partition(t, wholes[i], halves);
        SWEEP(t, .on = nth_device(t, 1), .uses = {hd_rw(wholes[i])}, .add = 1, .delay_us = SLOW_US);
        add_to_parts(t, tiled, 10);
        add_to_parts(t, halved, 100);
        SWEEP(t, .on = hd_on_host(), .uses = {hd_rw(wholes[i])}, .add = 1000);
        add_to_parts(t, tiled, 10000);
    }
    SWEEP(t, .uses = {hd_rw(lent.data), hd_read(owned)});
    OK(hd_wait(t->rt));
    NUMBERED(lent.host, CELLS, 2, 22222);
}

TEST(a_writer_in_one_view_waits_for_readers_in_another) {
    const hd_data whole = wrap_words(t, 1).data;
    const hd_part *parts = new_partition(t, whole, (hd_partition_desc){.columns = {.parts = 2}})->parts;
    const hd_data of_whole = alloc_words(t);
    const hd_data of_part = new_data(t, (hd_data_desc){.bytes = BYTES / 2});
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(whole), hd_write(of_whole)}, .delay_us = SLOW_US);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(parts[1].data)}, .add = 2);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(parts[1].data), hd_write(of_part)}, .delay_us = SLOW_US);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(whole)}, .add = 3);
    DATUM_IS(t, of_whole, 1);
    DATUM_IS(t, of_part, 2);
    DATUM_IS(t, parts[0].data, 3);
}

TEST(parts_do_not_wait_for_each_other_but_the_whole_does) {
    const hd_data whole = alloc_matrix(t, ROWS, COLUMNS);
    const hd_part *parts = new_partition(t, whole, halves)->parts;
    OK(hd_acquire(t->rt, hd_rw(parts[0].data), NULL));
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(parts[1].data)}, .add = 1)));
    const hd_task reader = SUBMIT(t, .uses = {hd_read(whole)});
    sleep_us(SLOW_US);
    GIVES(HD_BUSY, hd_task_query(t->rt, reader));
    GIVES(HD_ERR_DEADLOCK, hd_task_wait(t->rt, reader));
    OK(hd_release(t->rt, parts[0].data));
    OK(hd_task_wait(t->rt, reader));
}

TEST(waits_write_parts_back_and_leave_them_on_their_devices) {
    const matrix whole = numbered(t, ROWS, COLUMNS);
    const hd_partition *tiled = new_partition(t, whole.data, tiles);
    const uint64_t before = counters(t, 0).bytes_to_device;
    const hd_group groups[] = {{0}, new_group(t)};
    for (size_t round = 0; round < COUNT(groups); round++) {
        for (size_t i = 0; i < part_count(tiled); i++)
            SWEEP(t, .on = hd_on_device(0), .uses = {hd_rw(tiled->parts[i].data)}, .add = 1,
                  .group = groups[round]);
        OK(round ? hd_group_wait(t->rt, groups[round]) : hd_wait(t->rt));
        NUMBERED(whole.host, CELLS, 1, round + 1);
    }
    assert_int_equal(counters(t, 0).bytes_to_device - before, CELLS * sizeof(uint32_t));
}

TEST(a_groups_write_back_outlasts_a_change_of_view) {
    const matrix whole = numbered(t, ROWS, COLUMNS);
    const hd_partition *halved = new_partition(t, whole.data, halves);
    const hd_group group = new_group(t);
    for (size_t i = 0; i < 2; i++)
        SWEEP(t, .on = nth_device(t, (int)i), .uses = {hd_rw(halved->parts[i].data)}, .add = 1,
              .group = group);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(whole.data)})));
    OK(hd_group_wait(t->rt, group));
    NUMBERED(whole.host, CELLS, 1, 1);
}

TEST(an_invalid_part_spoils_the_others_only_when_the_view_changes) {
    const hd_data whole = alloc_matrix(t, ROWS, COLUMNS);
    const hd_part *parts = new_partition(t, whole, halves)->parts;
    SUBMIT(t, .uses = {hd_rw(parts[0].data)}, .result = 1);
    SUBMIT(t, .uses = {hd_rw(parts[1].data)}, .add = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    DATUM_IS(t, parts[1].data, 1);
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(whole), NULL));
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(parts[1].data), NULL));
    for (size_t i = 0; i < 2; i++) SUBMIT(t, .uses = {hd_write(parts[i].data)}, .add = 2);
    DATUM_IS(t, whole, 2);
    SUBMIT(t, .uses = {hd_rw(parts[0].data)}, .result = 1);
    SUBMIT(t, .uses = {hd_write(whole)}, .add = 3);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    DATUM_IS(t, parts[0].data, 3);
}

static void fail_slowly(const fixture *t, hd_data data) {
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(data)}, .stall_us = SLOW_US, .result = 1);
}

static void assert_read_is_skipped(const fixture *t, hd_data data) {
    const hd_task reader = SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(data)});
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    GIVES(HD_ERR_SKIPPED, hd_task_query(t->rt, reader));
}

TEST(invalidity_passes_to_and_from_an_empty_part) {
    const hd_data whole = alloc_matrix(t, 1, COLUMNS);
    const hd_data empty = new_partition(t, whole, halves)->parts[1].data;
    fail_slowly(t, whole);
    assert_read_is_skipped(t, empty);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(whole)});
    fail_slowly(t, empty);
    assert_read_is_skipped(t, whole);
}

TEST(invalidity_passes_between_parts_that_do_not_overlap) {
    const hd_data whole = alloc_matrix(t, ROWS, COLUMNS);
    const hd_data top = new_partition(t, whole, tiles)->parts[0].data;
    const hd_data bottom = new_partition(t, whole, halves)->parts[1].data;
    for (int round = 0; round < 2; round++) {
        SUBMIT(t, .on = round ? hd_on_host() : hd_on_device(0), .uses = {hd_write(whole)});
        fail_slowly(t, top);
        assert_read_is_skipped(t, bottom);
    }
}

TEST(a_change_of_view_resets_the_length) {
    const hd_data whole = alloc_words(t);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(whole)}, .add = 5, .length = 40);
    const hd_part *parts = new_partition(t, whole, (hd_partition_desc){.columns = {.size = 40}})->parts;
    DATUM_IS(t, parts[0].data, 5);
    hd_view view;
    OK(hd_acquire(t->rt, hd_read(whole), &view));
    assert_int_equal(view.bytes, BYTES);
    OK(hd_release(t->rt, whole));
}

TEST(a_partition_ends_behind_its_tasks_and_the_whole_keeps_the_values) {
    const matrix whole = numbered(t, ROWS, COLUMNS);
    gate *hold = new_gate(t);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(whole.data)}, .gate = hold);
    const hd_partition *destroyed = new_partition(t, whole.data, tiles);
    const hd_partition *left = new_partition(t, whole.data, halves);
    const hd_data stale[] = {destroyed->parts[0].data, left->parts[0].data};
    add_to_parts(t, destroyed, 1);
    OK(hd_partition_destroy(t->rt, destroyed));
    GIVES(HD_ERR_STALE, hd_flush(t->rt, stale[0]));
    add_to_parts(t, left, 10);
    open_gate(hold);
    OK(hd_unwrap(t->rt, whole.data, NULL));
    NUMBERED(whole.host, CELLS, 1, 11);
    GIVES(HD_ERR_STALE, hd_flush(t->rt, stale[1]));
}

TEST(a_whole_larger_than_the_budget_is_worked_on_in_parts) {
    const size_t budget = 256 * KIB;
    use_runtime(t, (hd_config){.memory_bytes = budget});
    const hd_data whole = alloc_matrix(t, 64, 4096);
    add_to_parts(t, new_partition(t, whole, (hd_partition_desc){.rows = {.parts = 4}}), 1);
    add_to_parts(t, new_partition(t, whole, (hd_partition_desc){{.parts = 3}, {.parts = 2}}), 10);
    DATUM_IS(t, whole, 11);
    for (int d = 0; d < t->devices; d++) assert_in_range(counters(t, d).peak_memory_bytes, 0, budget);
}

TEST(a_part_cannot_do_all_that_a_whole_can) {
    const hd_data whole = alloc_matrix(t, ROWS, COLUMNS);
    const hd_data part = new_partition(t, whole, halves)->parts[0].data;
    const hd_data tile = new_partition(t, whole, tiles)->parts[5].data;
    GIVES(HD_ERR_INVALID, hd_free(t->rt, part));
    GIVES(HD_ERR_INVALID, hd_unwrap(t->rt, part, NULL));
    GIVES(HD_ERR_INVALID, hd_partition_create(t->rt, part, &halves, &(const hd_partition *){NULL}));
    GIVES(HD_ERR_INVALID, try_sweep(t, &(sweep){.uses = {hd_rw(part), hd_read(whole)}}));
    GIVES(HD_ERR_INVALID, try_sweep(t, &(sweep){.uses = {hd_read(part), hd_read(tile)}}));
    DATUM_IS(t, whole, 0);
    SUBMIT(t, .uses = {hd_write(part)}, .length = 4);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
}

TEST(a_bad_descriptor_is_refused) {
    const hd_data whole = alloc_matrix(t, ROWS, COLUMNS);
    const hd_split bad[] = {{.parts = 2, .size = 2},
                            {.weights = (double[]){1, 1}},
                            {.size = 2, .weights = (double[]){1, 1, 1, 1, 1}},
                            {.parts = 2, .weights = (double[]){0, 0}},
                            {.parts = 2, .weights = (double[]){2, -1}}};
    const hd_partition *partition = NULL;
    for (size_t i = 0; i < COUNT(bad); i++) {
        GIVES(HD_ERR_INVALID,
              hd_partition_create(t->rt, whole, &(hd_partition_desc){.rows = bad[i]}, &partition));
        GIVES(HD_ERR_INVALID,
              hd_partition_create(t->rt, whole, &(hd_partition_desc){.columns = bad[i]}, &partition));
    }
    const hd_partition_desc overflowing = {{.parts = SIZE_MAX / 2 + 1}, {.parts = 2}};
    assert_true(hd_partition_create(t->rt, whole, &overflowing, &partition) >= HD_ERR_INVALID);
    GIVES(HD_ERR_INVALID, hd_partition_create(t->rt, whole, &halves, NULL));
    OK(hd_free(t->rt, whole));
    GIVES(HD_ERR_STALE, hd_partition_create(t->rt, whole, &halves, &partition));
    assert_null(partition);
}

TEST(memory_that_is_only_read_is_never_written_back) {
    use_new_runtime(t, (hd_config){0});
    const matrix whole = numbered(t, ROWS, COLUMNS);
    const hd_partition *halved = new_partition(t, whole.data, halves);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(halved->parts[0].data)});
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(whole.data)});
    OK(hd_unwrap(t->rt, whole.data, NULL));
    assert_int_equal(counters(t, HD_ALL_DEVICES).bytes_to_host, 0);
}
