/* What waits for another rank, and what does not. Gates stand in host tasks, since a kernel at one would hold
 * up the other ranks of its GPU. */
#include "across.h"

#include <time.h>

/* Rank 0 stands at the gate, and the last rank's task must not have run yet. */
static void assert_held_back(const fixture *t, gate *held, const probe *later) {
    if (is_rank(t, 0)) await_entry(held);
    meet();
    sleep_us(SLOW_US);
    assert_int_equal(later->runs, 0);
    meet();
    open_gate(held);
    OK(hd_wait(t->rt));
    RAN_ON(t, later, last_rank(t));
}

TEST(after_reaches_across_ranks) {
    gate *held = new_gate(t);
    probe *later = new_probes(1);
    const hd_task first = SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(words_on(t, 0))}, .gate = held);
    SUBMIT(t, .uses = {hd_write(words_on(t, last_rank(t)))}, .after = first, .probe = later);
    assert_held_back(t, held, later);
    SUBMIT(t, .uses = {hd_write(words_on(t, last_rank(t)))}, .after = first, .probe = later);
    OK(hd_wait(t->rt));
    assert_int_equal(later->runs, 2 * is_rank(t, last_rank(t)));
}

TEST(a_datum_of_no_bytes_orders_its_tasks) {
    gate *held = new_gate(t);
    probe *later = new_probes(1);
    const hd_data nothing = bytes_on(t, 0, 0);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(nothing)}, .gate = held);
    SUBMIT(t, .uses = {hd_write(words_on(t, last_rank(t))), hd_read(nothing)}, .probe = later);
    assert_held_back(t, held, later);
}

static void barrier_on(const fixture *t, hd_data first, hd_data second) {
    OK(hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_BARRIER,
                                                  .ranks = 2,
                                                  .devices = (int[]){0, 0},
                                                  .inputs = (hd_data[]){first, second}}));
}

TEST(a_barrier_orders_tasks_on_unrelated_data) {
    for (int writes = 0; writes < 2; writes++) {
        gate *held = new_gate(t);
        probe *later = new_probes(1);
        const hd_data data[] = {written_on(t, 0, 1), written_on(t, last_rank(t), 2)};
        SUBMIT(t, .on = hd_on_host(), .uses = {writes ? hd_rw(data[0]) : hd_read(data[0])}, .gate = held);
        barrier_on(t, data[0], data[1]);
        SUBMIT(t, .uses = {writes ? hd_read(data[1]) : hd_rw(data[1])}, .probe = later);
        assert_held_back(t, held, later);
        DATUM_IS(t, data[1], 2);
    }
}

/* Rank 1 takes the second version of `x` only behind the first barrier, which rank 0 binds after the second.
 */
TEST(a_barrier_behind_a_send_does_not_hold_up_an_earlier_barrier) {
    needs_several_ranks(t);
    use_new_runtime(t, (hd_config){0});
    gate *held = new_gate(t);
    const hd_data slow = words_on(t, 0), total = written_on(t, 1, 0), x = bytes_on(t, 0, LARGE);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(slow)}, .gate = held);
    barrier_on(t, slow, total);
    for (uint32_t version = 1; version <= 2; version++) {
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = version);
        SUBMIT(t, .uses = {hd_rw(total), hd_read(x)});
    }
    barrier_on(t, x, words_on(t, 1));
    sleep_us(SLOW_US);
    open_gate(held);
    DATUM_IS(t, total, 3);
}

/* All ranks are on one machine, and so this clock orders what they do. */
static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static int end_slowly(const hd_call *call) {
    sleep_us(SLOW_US);
    *(uint64_t *)context_of(call) = now_ns();
    return 0;
}

TEST(a_wait_for_a_task_or_a_group_ends_after_it_and_before_others) {
    gate *held = new_gate(t);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(words_on(t, 0))}, .gate = held);
    const hd_group group = new_group(t);
    for (int i = 0; i < 2 * ranks_of(t); i++) {
        uint64_t *ended = host_memory(sizeof *ended);
        const hd_task_desc desc = {.uses = {hd_write(words_on(t, i / 2))}, .group = group};
        const hd_task task = submit_body(t, desc, end_slowly, ended);
        OK(i % 2 ? hd_task_wait(t->rt, task) : hd_group_wait(t->rt, group));
        const uint64_t returned = now_ns();
        assert_in_range(total_over_ranks(*ended), 1, returned);
        if (ranks_of(t) > 1) GIVES(HD_ERR_UNSUPPORTED, hd_task_query(t->rt, task));
    }
    open_gate(held);
    OK(hd_wait(t->rt));
}

TEST(work_and_other_messages_go_on_while_a_receive_waits) {
    needs_several_ranks(t);
    gate *held = new_gate(t);
    probe *seen = new_probes(3);
    const hd_data late = words_on(t, 0);
    const hd_data out = words_on(t, 1);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(late)}, .add = 6, .gate = held);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(out), hd_read(late)}, .probe = &seen[0]);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(words_on(t, 1))}, .probe = &seen[1]);
    const hd_data early = written_on(t, 0, 1);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(words_on(t, 1)), hd_read(early)}, .probe = &seen[2]);
    if (is_rank(t, 1)) AWAIT(seen[1].runs && seen[2].runs);
    assert_int_equal(seen[0].runs, 0);
    meet();
    open_gate(held);
    DATUM_IS(t, out, 6);
}

TEST(work_goes_on_while_a_send_waits_for_a_late_rank) {
    needs_several_ranks(t);
    probe *seen = new_probes(1);
    const hd_data x = bytes_on(t, 0, MIB);
    const hd_data out = bytes_on(t, 1, MIB);
    if (!is_rank(t, 0)) meet();
    SUBMIT(t, .uses = {hd_write(x)}, .add = 1);
    SUBMIT(t, .uses = {hd_write(out), hd_read(x)});
    SUBMIT(t, .uses = {hd_write(words_on(t, 0)), hd_read(x)}, .probe = seen);
    SUBMIT(t, .uses = {hd_write(x)}, .add = 2);
    if (is_rank(t, 0)) {
        AWAIT(seen->runs);
        meet();
    }
    DATUM_IS(t, out, 1);
}

TEST(the_interior_of_a_shard_does_not_wait_for_another_rank) {
    enum { SHARD_ROWS = 9, COLUMNS = 4 };
    skip_unless(ranks_of(t) > 1 && !options()->gpu);
    const size_t rank_rows = SHARD_ROWS * (size_t)t->devices;
    const size_t rows = rank_rows * (size_t)ranks_of(t);
    const matrix values = numbered(t, rows, COLUMNS);
    const hd_array in = spread(t, values, 1, NULL);
    const hd_array out = spread(t, values, 1, NULL);
    gate *neighbour = new_gate(t);
    gate *interior = new_gate(t);
    gate *edge = new_gate(t);
    open_gate(interior);
    open_gate(edge);
    const hd_counters before = counters(t, HD_HOST);
    SWEEP(t, .uses = {hd_shard_use(in, HD_RW)}, .special = {{rank_rows, .gate = neighbour}});
    SWEEP(t, .uses = {hd_shard_use(out, HD_WRITE), hd_shard_use(in, HD_READ | HD_HALO)}, .reach = 1,
          .special = {{rank_rows - SHARD_ROWS / 2, .gate = interior}, {rank_rows - 1, .gate = edge}});
    if (is_rank(t, 0)) await_entry(interior);
    assert_false(__atomic_load_n(&edge->entered, __ATOMIC_ACQUIRE));
    meet();
    open_gate(neighbour);
    OK(hd_wait(t->rt));
    const size_t neighbours = (size_t)!is_rank(t, 0) + !is_rank(t, last_rank(t));
    assert_int_equal(GROWTH(t, HD_HOST, before, messages_sent), neighbours);
    assert_int_equal(GROWTH(t, HD_HOST, before, bytes_sent), neighbours * COLUMNS * sizeof(uint32_t));
    assert_memory_equal(gathered(t, out, rows, COLUMNS), blurred(values.host, rows, COLUMNS, 1),
                        rows * COLUMNS * sizeof(uint32_t));
}
