/* Sizes and offsets past 2^31. Little of the memory is touched. */
#include "grid.h"

#define TWO_31 ((size_t)1 << 31)

TEST(matrices_above_2_31_elements_are_tiled) {
    enum { ROWS = 70000, COLUMNS = 65536, LAST_ROWS = 10, LAST_COLUMNS = 64 };
    unsigned char *cells = host_memory((size_t)ROWS * COLUMNS);
    const hd_data whole =
        new_data(t, (hd_data_desc){.host = cells, .shape = {.rows = ROWS, .columns = COLUMNS}});
    const hd_partition_desc corner = {{.size = ROWS - LAST_ROWS}, {.size = COLUMNS - LAST_COLUMNS}};
    const hd_data last = new_partition(t, whole, corner)->parts[3].data;
    for (int i = 0; i < 2; i++)
        SWEEP(t, .on = nth_device(t, i), .uses = {hd_rw(last)}, .add = 1, .per_row = 1);
    OK(hd_wait(t->rt));
    for (size_t row = 0; row < LAST_ROWS; row++) {
        const uint32_t *end = (uint32_t *)&cells[(ROWS - LAST_ROWS + row + 1) * COLUMNS];
        ALL_EQUAL(end - LAST_COLUMNS / 4, LAST_COLUMNS / 4, 2 + 2 * row);
        assert_int_equal(end[-LAST_COLUMNS / 4 - 1], 0);
    }
}

TEST(a_row_above_2_32_bytes_is_cut) {
    uint32_t *words = host_memory(2 * TWO_31 + BYTES);
    const hd_data whole = new_data(t, (hd_data_desc){.host = words, .bytes = 2 * TWO_31 + BYTES});
    const hd_part *last =
        &new_partition(t, whole, (hd_partition_desc){.columns = {.size = TWO_31}})->parts[2];
    assert_int_equal(last->first_column, 2 * TWO_31);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(last->data)}, .add = 3);
    OK(hd_wait(t->rt));
    WORDS_ARE(words + 2 * TWO_31 / sizeof *words, 3);
    WORDS_ARE(words, 0);
}

static int write_tail(const hd_call *call) {
    uint32_t *end = (uint32_t *)((char *)hd_ptr(call, 0) + hd_bytes(call, 0));
    return perform(call, &(sum){.add = 5, .out = end - WORDS, .words = WORDS});
}

/* The change of view copies 2 GiB, which takes host devices seconds, so of those only a single one runs it.
 */
TEST(a_part_is_taken_from_past_2_31_of_a_replica) {
    skip_unless(options()->gpu || t->devices == 1);
    use_new_runtime(t, (hd_config){0});
    const hd_data whole = new_data(t, (hd_data_desc){.bytes = TWO_31 + 2 * BYTES});
    const hd_part *parts =
        new_partition(t, whole, (hd_partition_desc){.columns = {.size = TWO_31 + BYTES}})->parts;
    submit_body(t, (hd_task_desc){.on = hd_on_device(0), .uses = {hd_write(whole)}}, write_tail, NULL);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(parts[1].data)}, .add = 1);
    DATUM_IS(t, parts[1].data, 6);
}

TEST(a_shard_starts_past_row_2_31) {
    skip_unless(t->devices > 1);
    use_new_runtime(t, (hd_config){0});
    const double weights[HD_MAX_DEVICES] = {(double)(TWO_31 + BYTES), (double)BYTES};
    const hd_array array = new_array(t, (hd_array_desc){.rows = TWO_31 + 2 * BYTES, .weights = weights});
    sightings *seen = new_sightings();
    SWEEP(t, .uses = {hd_shard_use(array, HD_WRITE)}, .looks_only = true, .seen = seen);
    OK(hd_wait(t->rt));
    assert_int_equal(seen->count, 2);
    for (size_t i = 0; i < 2; i++) {
        const sighting call = seen->at[i];
        assert_int_equal(call.shard.first_row, call.device ? TWO_31 + BYTES : 0);
        assert_int_equal(call.view.bytes, call.device ? BYTES : TWO_31 + BYTES);
        assert_int_equal(call.shard.total_rows, TWO_31 + 2 * BYTES);
    }
}
