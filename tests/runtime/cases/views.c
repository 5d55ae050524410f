/* Where partitions meet collectives, lengths and budgets. */
#include "step.h"

static const hd_partition *quarters(const fixture *t, hd_data whole) {
    const hd_partition *parts = NULL;
    OK(hd_partition_create(t->rt, whole, &(hd_partition_desc){.columns = {.parts = 4}}, &parts));
    return parts;
}

TEST(a_collective_refuses_a_whole_beside_its_parts) {
    use_runtime(t, (hd_config){0});
    const wrapped x = wrap_words(t, 7);
    const hd_partition *const parts = quarters(t, x.data);
    const int devices[4] = {0};
    hd_data shards[4], wholes[4] = {x.data};
    for (size_t i = 0; i < 4; i++) shards[i] = parts->parts[i].data;
    const hd_collective_desc gather = {
        .kind = HD_COLLECTIVE_GATHER, .inputs = shards, .outputs = wholes, .ranks = 4, .devices = devices};
    GIVES(HD_ERR_INVALID, hd_collective(t->rt, &gather));
    ERROR_NAMES("as a whole and in parts");
    DATUM_IS(t, x.data, 7);
}

TEST(a_barrier_on_a_whole_holds_back_its_parts) {
    use_runtime(t, (hd_config){0});
    const wrapped slow = wrap_words(t, 0), x = wrap_words(t, 0);
    const hd_partition *const parts = quarters(t, x.data);
    const hd_task first =
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(slow.data)}, .delay_us = 10 * SLOW_US);
    const hd_data both[] = {slow.data, x.data};
    OK(hd_collective(
        t->rt, &(hd_collective_desc){
                   .kind = HD_COLLECTIVE_BARRIER, .inputs = both, .ranks = 2, .devices = (int[]){0, 0}}));
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_rw(parts->parts[0].data)})));
    OK(hd_task_query(t->rt, first));
}

TEST(parts_bring_home_nothing_past_the_length) {
    use_runtime(t, (hd_config){0});
    const wrapped x = wrap_words(t, 9);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x.data)}, .add = 1, .length = BYTES / 4);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(quarters(t, x.data)->parts[0].data)});
    OK(hd_wait(t->rt));
    ALL_EQUAL(x.host, WORDS / 4, 1);
    ALL_EQUAL(x.host + WORDS / 4, WORDS - WORDS / 4, 9);
    SUBMIT(t, .uses = {hd_write(x.data)}, .length = BYTES / 4);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("partitioned data");
}

TEST(unwritten_data_larger_than_a_device_can_be_scattered) {
    skip_unless(t->devices >= 3);
    use_runtime(t, (hd_config){.memory_bytes = 4 * MIB});
    const hd_data zeros = new_data(t, (hd_data_desc){.bytes = 6 * MIB});
    uint32_t *const back = fill_words(host_memory(6 * MIB), 6 * MIB / 4, 5);
    hd_array spread;
    OK(hd_array_create(t->rt, &(hd_array_desc){.rows = 6 * MIB}, &spread));
    OK(hd_array_scatter(t->rt, spread, zeros));
    OK(hd_array_gather(t->rt, spread, new_data(t, (hd_data_desc){.host = back, .bytes = 6 * MIB})));
    OK(hd_array_destroy(t->rt, spread));
    OK(hd_wait(t->rt));
    ALL_EQUAL(back, 6 * MIB / 4, 0);
}
