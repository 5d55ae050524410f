/* Each kind of edge, with a slow first task that anything unordered would overtake. */
#include "step.h"

/* Every device, and the host as the last. */
static hd_place nth_place(const fixture *t, int n) {
    n %= t->devices + 1;
    return n == t->devices ? hd_on_host() : hd_on_device(n);
}

static void for_each_pair(const fixture *t, void (*check)(const fixture *, hd_place, hd_place)) {
    const hd_place places[] = {hd_on_device(0), hd_on_host(), hd_on_device(t->devices - 1)};
    const size_t count = t->devices > 1 ? 3 : 2;
    for (size_t first = 0; first < count; first++)
        for (size_t second = 0; second < count; second++) check(t, places[first], places[second]);
}

static void read_after_write(const fixture *t, hd_place first, hd_place second) {
    const hd_data x = wrap_words(t, 1).data;
    const hd_data y = alloc_words(t);
    SUBMIT(t, .on = first, .uses = {hd_rw(x)}, .add = 1, .delay_us = SLOW_US);
    SUBMIT(t, .on = second, .uses = {hd_read(x), hd_write(y)});
    DATUM_IS(t, y, 2);
}

static void write_after_read(const fixture *t, hd_place first, hd_place second) {
    const hd_data x = wrap_words(t, 1).data;
    const hd_data y = alloc_words(t);
    SUBMIT(t, .on = first, .uses = {hd_read(x), hd_write(y)}, .delay_us = SLOW_US);
    SUBMIT(t, .on = second, .uses = {hd_write(x)}, .add = 2);
    /* This brings the new version to the replica that the slow reader is using. */
    SUBMIT(t, .on = first, .uses = {hd_read(x)}, .priority = 1);
    DATUM_IS(t, x, 2);
    DATUM_IS(t, y, 1);
}

static void write_after_write(const fixture *t, hd_place first, hd_place second) {
    const wrapped x = wrap_words(t, 1);
    SUBMIT(t, .on = first, .uses = {hd_write(x.data)}, .add = 2, .delay_us = SLOW_US);
    OK(hd_flush(t->rt, x.data));
    SUBMIT(t, .on = second, .uses = {hd_write(x.data)}, .add = 3, .priority = 1);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 3);
}

static void explicit_edge(const fixture *t, hd_place first, hd_place second) {
    uint32_t *unmanaged = pinned_memory(t, 2 * BYTES);
    const hd_task producer = SUBMIT(t, .on = first, .to = unmanaged, .add = 7, .delay_us = SLOW_US);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = second, .after = producer, .from = unmanaged,
                                  .to = unmanaged + WORDS, .priority = 1)));
    WORDS_ARE(unmanaged + WORDS, 7);
}

/* The producer's thread has not recorded its event yet when the consumer's thread comes to wait for it. */
static void stalled_producer(const fixture *t, hd_place first, hd_place second) {
    const hd_data x = alloc_words(t);
    for (int round = 1; round <= 2; round++) {
        SUBMIT(t, .on = first, .uses = {hd_rw(x)}, .add = 10, .stall_us = SLOW_US);
        SUBMIT(t, .on = second, .uses = {hd_rw(x)}, .add = 1);
        DATUM_IS(t, x, 11 * round);
    }
}

TEST(a_read_follows_a_write) { for_each_pair(t, read_after_write); }

TEST(a_write_follows_a_read) { for_each_pair(t, write_after_read); }

TEST(a_write_follows_a_write) { for_each_pair(t, write_after_write); }

TEST(an_explicit_edge_holds) { for_each_pair(t, explicit_edge); }

TEST(a_producer_thread_stalls_before_its_record) { for_each_pair(t, stalled_producer); }

TEST(a_fan_in_has_producers_that_are_slow_in_turn) {
    enum { PRODUCERS = 6 };
    const hd_data total = alloc_words(t);
    step consumer = {.uses = {[PRODUCERS] = hd_write(total)}};
    for (int i = 0; i < PRODUCERS; i++) consumer.uses[i] = hd_read(alloc_words(t));
    for (int slow = 0; slow < PRODUCERS; slow++) {
        for (int i = 0; i < PRODUCERS; i++)
            SUBMIT(t, .on = nth_place(t, i), .uses = {hd_rw(consumer.uses[i].data)}, .add = 1U << (4 * i),
                   .delay_us = i == slow ? SLOW_US : 0);
        consumer.on = nth_device(t, slow / 2);
        submit(t, &consumer);
        DATUM_IS(t, total, 0x111111 * (slow + 1));
    }
}

TEST(a_write_waits_for_readers_that_are_slow_in_turn) {
    enum { READERS = 6 };
    const hd_data x = alloc_words(t);
    hd_data copies[READERS];
    for (int i = 0; i < READERS; i++) copies[i] = alloc_words(t);
    for (int slow = 0; slow < READERS; slow++) {
        for (int i = 0; i < READERS; i++)
            SUBMIT(t, .on = nth_place(t, i), .uses = {hd_read(x), hd_write(copies[i])},
                   .delay_us = i == slow ? SLOW_US : 0);
        SUBMIT(t, .on = nth_place(t, slow), .uses = {hd_rw(x)}, .add = 1);
        for (int i = 0; i < READERS; i++) DATUM_IS(t, copies[i], slow);
    }
}

TEST(readers_do_not_wait_for_each_other) {
    const hd_data x = wrap_words(t, 1).data;
    gate *hold = new_gate(t);
    const hd_task held = SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(x)}, .gate = hold);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(x)})));
    GIVES(HD_BUSY, hd_task_query(t->rt, held));
}

TEST(tasks_behind_a_host_task_hold_no_device_room) {
    enum { BEHIND = 1000 };
    const hd_data x = alloc_words(t);
    gate *hold = new_gate(t);
    probe *behind = new_probes(1);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x)}, .gate = hold);
    for (int i = 0; i < BEHIND; i++) SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(x)}, .probe = behind);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0))));
    assert_int_equal(behind->runs, 0);
    open_gate(hold);
    OK(hd_wait(t->rt));
    assert_int_equal(behind->runs, BEHIND);
}

TEST(a_gpu_consumer_is_enqueued_while_its_producer_runs) {
    skip_unless(is_gpu(t, 0));
    const int other = is_gpu(t, t->devices - 1) ? t->devices - 1 : 0;
    const hd_data x = alloc_words(t);
    probe *consumer = new_probes(1);
    /* The first round has no gate, and does the allocations that might wait for a kernel. */
    gate *const holds[] = {NULL, new_gate(t)};
    for (int round = 0; round < 2; round++) {
        OK(hd_wait(t->rt));
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1, .gate = holds[round]);
        SUBMIT(t, .on = hd_on_device(other), .uses = {hd_rw(x)}, .add = 1, .probe = consumer);
    }
    AWAIT(consumer->runs == 2);
    open_gate(holds[1]);
    DATUM_IS(t, x, 4);
}
