/* Where a task finds its data: prefetched, on a peer, or in mapped, managed or the caller's device memory. */
#include "grid.h"

static uint64_t bytes_moved(const fixture *t) {
    const hd_counters all = counters(t, HD_ALL_DEVICES);
    return all.bytes_to_device + all.bytes_to_host + all.bytes_peer + all.bytes_staged;
}

static void *address_in_task(const fixture *t, hd_place on, hd_use use) {
    sightings *seen = new_sightings();
    const sweep look = {.on = on, .uses = {use}, .seen = seen, .looks_only = true};
    const hd_task_desc desc = describe_sweep(&look);
    hd_task task;
    OK(hd_submit(t->rt, &desc, &task));
    OK(hd_task_wait(t->rt, task));
    return seen->at[0].view.ptr;
}

TEST(a_prefetch_moves_the_data_before_any_task_asks) {
    const int device = t->devices - 1;
    const wrapped x = wrap_words(t, 3);
    const uint64_t before = bytes_moved(t);
    OK(hd_prefetch(t->rt, x.data, device));
    AWAIT(bytes_moved(t) != before);
    OK(hd_prefetch(t->rt, x.data, device));
    uint32_t *copy = pinned_memory(t, BYTES);
    SUBMIT(t, .on = hd_on_device(device), .uses = {hd_read(x.data)}, .to = copy);
    OK(hd_wait(t->rt));
    WORDS_ARE(copy, 3);
    assert_int_equal(bytes_moved(t) - before, BYTES);
}

TEST(a_prefetch_follows_the_last_writer_without_waiting) {
    const wrapped x = wrap_words(t, 1);
    gate *hold = new_gate(t);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x.data)}, .add = 1, .gate = hold);
    OK(hd_prefetch(t->rt, x.data, 0));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 10);
    OK(hd_prefetch(t->rt, x.data, t->devices - 1));
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x.data)}, .add = 100);
    SUBMIT(t, .on = hd_on_device(t->devices - 1), .uses = {hd_rw(x.data)}, .add = 1000);
    open_gate(hold);
    DATUM_IS(t, x.data, 1112);
}

TEST(a_prefetch_of_invalid_values_reports_nothing_new) {
    const hd_data x = alloc_words(t);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(x)}, .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    OK(hd_prefetch(t->rt, x, 0));
    OK(hd_wait(t->rt));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(x)});
    GIVES(HD_ERR_SKIPPED, hd_wait(t->rt));
}

TEST(a_prefetch_needs_a_device_and_a_live_datum) {
    const hd_data x = alloc_words(t);
    GIVES(HD_ERR_INVALID, hd_prefetch(t->rt, x, t->devices));
    GIVES(HD_ERR_INVALID, hd_prefetch(t->rt, x, HD_ALL_DEVICES));
    GIVES(HD_ERR_INVALID, hd_prefetch(NULL, x, 0));
    OK(hd_free(t->rt, x));
    GIVES(HD_ERR_STALE, hd_prefetch(t->rt, x, 0));
}

static void read_in_place_everywhere(const fixture *t) {
    for (int d = 1; d < t->devices; d++) {
        const hd_data x = alloc_words(t);
        uint32_t *copy = pinned_memory(t, BYTES);
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 4);
        const void *original = address_in_task(t, hd_on_device(0), hd_read(x));
        const uint64_t before = bytes_moved(t);
        const bool is_peer = device_info(t, d).peers & 1;
        assert_int_equal(address_in_task(t, hd_on_device(d), hd_read_in_place(x)) == original, is_peer);
        OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(d), .uses = {hd_read_in_place(x)}, .to = copy)));
        WORDS_ARE(copy, 4);
        assert_int_equal(bytes_moved(t) == before, is_peer);
        const void *own = address_in_task(t, hd_on_device(d), hd_read(x));
        assert_ptr_not_equal(own, original);
        assert_ptr_equal(address_in_task(t, hd_on_device(d), hd_read_in_place(x)), own);
    }
}

TEST(a_read_in_place_gets_a_peers_replica_unless_it_has_its_own) {
    skip_unless(t->devices > 1);
    read_in_place_everywhere(t);
    use_runtime(t, (hd_config){.flags = HD_NO_PEER});
    read_in_place_everywhere(t);
}

TEST(a_read_in_place_with_no_peers_replica_is_a_read) {
    const wrapped x = wrap_words(t, 6);
    const hd_data copy = alloc_words(t);
    assert_ptr_not_equal(address_in_task(t, hd_on_device(0), hd_read_in_place(x.data)), x.host);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 1);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read_in_place(x.data), hd_rw(x.data)});
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_read_in_place(x.data), hd_write(copy)});
    DATUM_IS(t, copy, 14);
}

/* Starts from zeros. */
static void assert_used_where_it_lies(const fixture *t, hd_data x) {
    const uint64_t before = bytes_moved(t);
    const void *address = address_in_task(t, hd_on_host(), hd_read(x));
    for (int d = 0; d < t->devices; d++) {
        SUBMIT(t, .on = hd_on_device(d), .uses = {hd_rw(x)}, .add = 1, .delay_us = 200);
        OK(hd_prefetch(t->rt, x, (d + 1) % t->devices));
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x)}, .add = 10);
    }
    for (int d = 0; d < t->devices; d++)
        assert_ptr_equal(address_in_task(t, hd_on_device(d), hd_read(x)), address);
    DATUM_IS(t, x, 11 * t->devices);
    assert_int_equal(bytes_moved(t), before);
}

TEST(mapped_data_is_used_where_it_lies) {
    uint32_t *pinned = pinned_memory(t, BYTES);
    assert_used_where_it_lies(
        t, new_data(t, (hd_data_desc){.host = pinned, .bytes = BYTES, .memory = HD_MEMORY_MAPPED}));
    WORDS_ARE(pinned, 11 * t->devices);
    assert_used_where_it_lies(t, new_data(t, (hd_data_desc){.bytes = BYTES, .memory = HD_MEMORY_MAPPED}));
}

TEST(managed_data_is_used_where_it_lies) {
    assert_used_where_it_lies(t, new_data(t, (hd_data_desc){.bytes = BYTES, .memory = HD_MEMORY_MANAGED}));
    const hd_data empty = new_data(t, (hd_data_desc){.memory = HD_MEMORY_MANAGED});
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(empty)})));
}

TEST(pinned_memory_is_replicated_unless_it_is_called_mapped) {
    uint32_t *pinned = pinned_memory(t, BYTES);
    const hd_data x = new_data(t, (hd_data_desc){.host = pinned, .bytes = BYTES});
    assert_ptr_not_equal(address_in_task(t, hd_on_device(0), hd_read(x)), pinned);
}

TEST(wrapped_device_memory_is_its_devices_replica_and_is_written_back) {
    const int home = t->devices - 1;
    uint32_t *memory = device_memory(t, home, BYTES);
    uint32_t *mirror = fill_words(host_memory(BYTES), WORDS, 1);
    copy_now(t, memory, mirror, BYTES);
    const hd_data x = new_data(t, (hd_data_desc){.host = memory, .bytes = BYTES, .on = hd_on_device(home)});
    const uint64_t before = bytes_moved(t);
    assert_ptr_equal(address_in_task(t, hd_on_device(home), hd_rw(x)), memory);
    assert_int_equal(bytes_moved(t), before);

    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 10);
    OK(hd_wait(t->rt));
    copy_now(t, mirror, memory, BYTES);
    WORDS_ARE(mirror, 11);

    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x)}, .add = 100);
    DATUM_IS(t, x, 111);
    OK(hd_unwrap(t->rt, x, NULL));
    copy_now(t, mirror, memory, BYTES);
    WORDS_ARE(mirror, 111);
}

TEST(a_kind_of_memory_that_does_not_fit_the_pointer_is_refused) {
    void *ordinary = host_memory(BYTES);
    void *on_device = device_memory(t, 0, BYTES);
    const hd_data_desc bad[] = {
        {"ordinary as mapped", ordinary, BYTES, .memory = HD_MEMORY_MAPPED},
        {"device as mapped", on_device, BYTES, .memory = HD_MEMORY_MAPPED},
        {"unknown kind", ordinary, BYTES, .memory = 99},
        {"no such device", on_device, BYTES, .on = hd_on_device(t->devices)},
    };
    hd_data data = {0};
    for (size_t i = 0; i < COUNT(bad); i++)
        check_status(HD_ERR_INVALID, hd_wrap(t->rt, &bad[i], &data), bad[i].name, __FILE__, __LINE__);
    GIVES(HD_ERR_INVALID, hd_alloc(t->rt, &(hd_data_desc){.bytes = BYTES, .memory = 99}, &data));
    assert_int_equal(data.id, 0);
}
