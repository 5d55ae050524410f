/* Programs that fit when run in order also fit when the binder could run ahead of them. */
#include "stages.h"

static hd_data alloc_mib(const fixture *t, size_t mib) {
    return new_data(t, (hd_data_desc){.bytes = mib * MIB});
}

TEST(producers_wait_for_the_frees_before_them) {
    use_runtime(t, (hd_config){.memory_bytes = 8 * MIB});
    gate *const slow_consumer = new_gate(t);
    SUBMIT(t, .on = hd_on_host(), .gate = slow_consumer);
    const hd_task first = SUBMIT(t, .on = hd_on_host(), .gate = slow_consumer);
    for (int round = 0; round < 12; round++) {
        const hd_data frame = alloc_mib(t, 3);
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(frame)}, .add = 1, .length = BYTES);
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(frame)}, .after = first);
        OK(hd_free(t->rt, frame));
    }
    open_gate(slow_consumer);
    OK(hd_wait(t->rt));
}

TEST(finished_items_hold_no_device_memory) {
    enum { ITEMS = 6 };
    use_runtime(t, (hd_config){.memory_bytes = 8 * MIB});
    const hd_stage stages[] = {adder("add", hd_on_device(0), (stage_args){.add = 1})};
    hd_pipeline *const pipeline = PIPELINE(t, stages, .depth = ITEMS);
    hd_item item = item_of(0, (item_args){0});
    item.input = host_memory(2 * MIB);
    item.bytes = 2 * MIB;
    for (int i = 0; i < ITEMS; i++) push(pipeline, item);
    OK(hd_wait(t->rt));
    for (uint64_t i = 0; i < ITEMS; i++) WORDS_ARE(pop(pipeline, i).output, 1);
}

TEST(host_tasks_take_memory_shortly_before_they_run) {
    use_new_runtime(t, (hd_config){.host_threads = 2});
    gate *const shut = new_gate(t);
    for (int i = 0; i < 64; i++) {
        const hd_data frame = alloc_mib(t, 1);
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(frame)}, .length = BYTES, .gate = shut);
        OK(hd_free(t->rt, frame));
    }
    const uint64_t peak = counters(t, HD_HOST).peak_memory_bytes;
    open_gate(shut);
    OK(hd_wait(t->rt));
    assert_in_range(peak, MIB, 16 * MIB);
}

TEST(many_smaller_blocks_do_not_hide_one_that_fits) {
    enum { SMALLER = 200 };
    use_new_runtime(t, (hd_config){0});
    hd_data smaller[SMALLER];
    for (size_t i = 0; i < SMALLER; i++) {
        smaller[i] = new_data(t, (hd_data_desc){.bytes = 65 * KIB});
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(smaller[i])}, .length = BYTES);
    }
    for (size_t i = 0; i < SMALLER; i++) OK(hd_free(t->rt, smaller[i]));
    OK(hd_wait(t->rt));
    const uint64_t before = counters(t, 0).memory_bytes;
    for (size_t scratch = 66 * KIB; scratch <= 96 * KIB; scratch += 2 * KIB)
        for (int repeat = 0; repeat < 4; repeat++)
            OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .scratch_bytes = scratch)));
    assert_in_range(counters(t, 0).memory_bytes - before, 0, 4 * 96 * KIB);
}
