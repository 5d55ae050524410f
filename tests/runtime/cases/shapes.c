/* Shapes and lengths. */
#include "step.h"

#include <string.h>

static int copy_view(const hd_call *call) {
    hd_view *view = context_of(call);
    *view = hd_view_of(call, 0);
    return view->ptr == hd_ptr(call, 0) && view->bytes == hd_bytes(call, 0) ? 0 : 1;
}

static hd_view view_in_task(const fixture *t, hd_place on, hd_use use) {
    hd_view *view = host_memory(sizeof *view);
    OK(hd_task_wait(t->rt, submit_body(t, (hd_task_desc){.on = on, .uses = {use}}, copy_view, view)));
    return *view;
}

TEST(defaults_are_filled_in_alike_everywhere) {
    static const struct {
        hd_data_desc given;
        size_t capacity, element_bytes, rows, columns, pitch;
    } rows[] = {
        {{.bytes = 24}, 24, 1, 1, 24, 24},
        {{.bytes = 24, .shape = {.element_bytes = 4}}, 24, 4, 1, 6, 24},
        {{.bytes = 24, .shape = {.element_bytes = 4, .rows = 2}}, 24, 4, 2, 3, 12},
        {{.shape = {.element_bytes = 2, .rows = 3, .columns = 5}}, 30, 2, 3, 5, 10},
        {{.shape = {.element_bytes = 2, .rows = 3, .columns = 5, .pitch = 16}}, 42, 2, 3, 5, 16},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const hd_data x = new_data(t, rows[i].given);
        hd_view views[] = {view_in_task(t, nth_device(t, (int)i), hd_read(x)),
                           view_in_task(t, hd_on_host(), hd_read(x)),
                           {0}};
        OK(hd_acquire(t->rt, hd_read(x), &views[2]));
        OK(hd_release(t->rt, x));
        for (size_t k = 0; k < COUNT(views); k++) {
            assert_non_null(views[k].ptr);
            assert_int_equal(views[k].bytes, rows[i].capacity);
            assert_int_equal(views[k].capacity, rows[i].capacity);
            assert_int_equal(views[k].shape.element_bytes, rows[i].element_bytes);
            assert_int_equal(views[k].shape.rows, rows[i].rows);
            assert_int_equal(views[k].shape.columns, rows[i].columns);
            assert_int_equal(views[k].shape.pitch, rows[i].pitch);
        }
    }
}

static int add_to_tile(const hd_call *call) {
    const hd_view tile = hd_view_of(call, 0);
    const uint32_t *add = context_of(call);
    int error = 0;
    for (size_t row = 0; row < tile.shape.rows && !error; row++) {
        uint32_t *words = (uint32_t *)((char *)tile.ptr + row * tile.shape.pitch);
        error = perform(
            call,
            &(sum){.add = *add, .in = {words}, .in_count = 1, .out = words, .words = tile.shape.columns});
    }
    return error;
}

/* Each tile's gaps are its neighbours' values, so a copied gap would undo their work. */
TEST(tiles_of_one_matrix_leave_each_other_alone) {
    enum { TILES = 3, ROWS = 5, COLUMNS = 7, STRIDE = TILES * COLUMNS, CELLS = ROWS * STRIDE };
    static uint32_t adds[TILES] = {1, 10, 100};
    const hd_shape shape = {
        .element_bytes = 4, .rows = ROWS, .columns = COLUMNS, .pitch = (size_t)4 * STRIDE};
    uint32_t *const matrices[] = {host_memory(CELLS * sizeof *adds), pinned_memory(t, CELLS * sizeof *adds)};
    for (size_t m = 0; m < COUNT(matrices); m++) {
        for (int tile = 0; tile < TILES; tile++) {
            const hd_data x =
                new_data(t, (hd_data_desc){.host = &matrices[m][tile * COLUMNS], .shape = shape});
            for (int hop = 0; hop < 2; hop++)
                submit_body(t, (hd_task_desc){.on = nth_device(t, tile + hop), .uses = {hd_rw(x)}},
                            add_to_tile, &adds[tile]);
        }
        OK(hd_wait(t->rt));
        for (size_t i = 0; i < CELLS; i++) assert_int_equal(matrices[m][i], 2 * adds[i % STRIDE / COLUMNS]);
    }
}

TEST(a_length_travels_with_the_datum) {
    const hd_data x = new_data(t, (hd_data_desc){.bytes = BYTES, .length = 40});
    assert_int_equal(view_in_task(t, nth_device(t, 0), hd_read(x)).bytes, 40);
    SUBMIT(t, .on = nth_device(t, 0), .uses = {hd_write(x)}, .add = 3, .length = 100, .stall_us = SLOW_US);
    const hd_view later = view_in_task(t, nth_device(t, 1), hd_rw(x));
    assert_int_equal(later.bytes, 100);
    assert_int_equal(later.capacity, BYTES);
    assert_int_equal(view_in_task(t, hd_on_host(), hd_read(x)).bytes, 100);
    DATUM_IS(t, x, 3);
    assert_int_equal(view_in_task(t, nth_device(t, 2), hd_write(x)).bytes, BYTES);
}

TEST(only_the_length_is_copied) {
    const wrapped x = wrap_words(t, 1);
    const uint64_t before = counters(t, HD_ALL_DEVICES).bytes_to_host;
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x.data)}, .add = 2, .length = 40, .stall_us = SLOW_US);
    OK(hd_flush(t->rt, x.data));
    OK(hd_wait(t->rt));
    ALL_EQUAL(x.host, 10, 2);
    assert_int_equal(counters(t, HD_ALL_DEVICES).bytes_to_host - before, 40);
}

static int set_length(const hd_call *call) {
    size_t *length = context_of(call);
    if (hd_set_bytes(call, 0, *length)) *length = 0;
    return 0;
}

TEST(a_length_needs_room_and_write_access) {
    const hd_data x = alloc_words(t);
    const struct {
        hd_use use;
        size_t length;
        bool allowed;
    } attempts[] = {{hd_rw(x), BYTES, true}, {hd_read(x), 4, false}, {hd_rw(x), BYTES + 1, false}};
    size_t *length = host_memory(sizeof *length);
    for (size_t i = 0; i < COUNT(attempts); i++) {
        *length = attempts[i].length;
        submit_body(t, (hd_task_desc){.uses = {attempts[i].use}}, set_length, length);
        assert_int_equal(hd_wait(t->rt) == HD_OK, attempts[i].allowed);
        assert_int_equal(*length != 0, attempts[i].allowed);
    }
}

TEST(an_empty_datum_still_orders_tasks) {
    const hd_data token = new_data(t, (hd_data_desc){.name = "token"});
    gate *hold = new_gate(t);
    SUBMIT(t, .on = nth_device(t, 0), .uses = {hd_rw(token)}, .gate = hold);
    const hd_task second = SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(token)}, .priority = 1);
    sleep_us(SLOW_US);
    GIVES(HD_BUSY, hd_task_query(t->rt, second));
    open_gate(hold);
    assert_int_equal(view_in_task(t, hd_on_host(), hd_read(token)).bytes, 0);
}

TEST(a_fill_spares_the_gaps_of_a_datum_and_of_its_parts) {
    enum { ROWS = 4, COLUMNS = 6, PITCH = 8 };
    uint32_t *const host = fill_words(host_memory(BYTES), WORDS, 9);
    const hd_shape shape = {sizeof *host, ROWS, COLUMNS, PITCH * sizeof *host, {0}};
    const hd_data whole = new_data(t, (hd_data_desc){.host = host, .shape = shape});
    OK(hd_fill(t->rt, whole, (uint32_t[]){1, 2, 3}, 3 * sizeof *host));
    const hd_partition *const halves = new_partition(t, whole, (hd_partition_desc){.columns.parts = 2});
    OK(hd_fill(t->rt, halves->parts[1].data, &(uint32_t){5}, sizeof *host));
    OK(hd_wait(t->rt));
    for (size_t row = 0; row < ROWS; row++)
        assert_memory_equal(host + row * PITCH, ((uint32_t[]){1, 2, 3, 5, 5, 5, 9, 9}), PITCH * sizeof *host);
    ALL_EQUAL(host + (size_t)ROWS * PITCH, WORDS - ROWS * PITCH, 9);

    const size_t refused[] = {0, 5, 512};
    for (size_t i = 0; i < COUNT(refused); i++)
        GIVES(HD_ERR_INVALID, hd_fill(t->rt, alloc_words(t), host, refused[i]));
    GIVES(HD_ERR_INVALID, hd_fill(t->rt, whole, NULL, 1));
    GIVES(HD_ERR_STALE, hd_fill(t->rt, (hd_data){0}, host, 1));
}

typedef struct fill_layout {
    size_t pattern_bytes, row_bytes, pitch, rows;
    size_t offset; /* into the allocation */
    size_t extra;  /* bytes of the datum after its last row */
} fill_layout;

static void check_fill_in_place(const fixture *t, fill_layout layout) {
    enum { UNTOUCHED = 0xEE, MARGIN = 64 };
    const size_t bytes = (layout.rows - 1) * layout.pitch + layout.row_bytes + layout.extra;
    const size_t all = layout.offset + bytes + MARGIN;
    unsigned char pattern[256];
    for (size_t i = 0; i < sizeof pattern; i++) pattern[i] = (unsigned char)(i % 199);
    unsigned char *const expected = memset(host_memory(all), UNTOUCHED, all), *const found = host_memory(all);
    unsigned char *const memory = device_memory(t, 0, all);
    copy_now(t, memory, expected, all);
    const hd_shape shape = {1, layout.rows, layout.row_bytes, layout.pitch, {0}};
    const hd_data data =
        new_data(t, (hd_data_desc){.host = memory + layout.offset, .bytes = bytes, .shape = shape});
    OK(hd_fill(t->rt, data, pattern, layout.pattern_bytes));
    OK(hd_wait(t->rt));
    for (size_t at = 0; at < bytes; at++)
        if (at % layout.pitch < layout.row_bytes)
            expected[layout.offset + at] = pattern[at % layout.pitch % layout.pattern_bytes];
    copy_now(t, found, memory, all);
    assert_memory_equal(found, expected, all);
}

TEST(a_fill_of_device_memory_spares_its_gaps_at_any_alignment) {
    const fill_layout layouts[] = {
        {8, 24, 40, 5, 0, 0},      {8, 24, 28, 5, 0, 0},  {8, 24, 25, 5, 0, 0},      {8, 24, 40, 5, 4, 0},
        {8, 24, 40, 5, 1, 0},      {12, 24, 32, 5, 0, 0}, {256, 512, 520, 3, 0, 0},  {8, 24, 40, 5, 0, 8},
        {8, 24, 40, 5, 0, 16 + 3}, {8, 24, 24, 5, 0, 3},  {3, 999, 1001, 1100, 0, 0}};
    for (size_t i = 0; i < COUNT(layouts); i++) check_fill_in_place(t, layouts[i]);
}

TEST(a_fill_starts_a_reduction_anew_at_each_replay_and_after_a_failure) {
    const hd_data total = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    OK(hd_fill(t->rt, total, &(uint32_t){10}, sizeof(uint32_t)));
    for (int n = 0; n < 3; n++) SUBMIT(t, .on = nth_device(t, n), .uses = {sum_into(total)}, .add = 1);
    const hd_recording recording = end_recording(t);
    SUBMIT(t, .uses = {hd_write(total)}, .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    for (int round = 0; round < 2; round++) {
        OK(hd_replay(t->rt, recording));
        DATUM_IS(t, total, 13);
    }
}

TEST(a_fill_may_be_larger_than_the_devices) {
    enum { COUNT_OF_WORDS = 64 * WORDS };
    use_new_runtime(t, (hd_config){.memory_bytes = 16 * BYTES});
    uint32_t *host = host_memory(64 * BYTES);
    OK(hd_fill(t->rt, new_data(t, (hd_data_desc){.host = host, .bytes = 64 * BYTES}), &(uint32_t){7},
               sizeof *host));
    OK(hd_wait(t->rt));
    ALL_EQUAL(host, COUNT_OF_WORDS, 7);
}
