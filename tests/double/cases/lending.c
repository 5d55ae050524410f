/* Sends that read a GPU's memory in place, while that runs out. Rank 1 makes its requests only after rank 0
 * has made its own, so no send ends before then. */
#include "across.h"
#include "on_double.h"

#define POOL_BYTES (DOUBLE_GPU_BYTES / 16 * 15) /* what Heddle takes of a free GPU */
#define ROOM (8 * LARGE)

/* Leaves ROOM bytes of rank 0's GPU to tasks. */
static void start_ranks(fixture *t) {
    skip_unless(ranks_of(t) == 2 && options()->direct);
    meet();
    if (is_rank(t, 0)) double_restart("pcie");
    meet();
    use_new_runtime(t, (hd_config){0});
    CONTAINS(hd_ranks_route(t->rt), "device pointers");
    if (is_rank(t, 0)) device_memory(t, 0, POOL_BYTES - ROOM);
}

static void await_rank_0(const fixture *t) {
    if (is_rank(t, 1)) meet();
}

/* Once the task of `first` has run, unless that is NULL. */
static void let_rank_1_go(const fixture *t, const probe *first) {
    if (!is_rank(t, 0)) return;
    if (first) AWAIT(first->runs);
    meet();
}

static hd_data read_on_rank_1(const fixture *t, hd_data data) {
    const hd_data copy = words_on(t, 1);
    SUBMIT(t, .uses = {hd_write(copy), hd_read(data)});
    return copy;
}

TEST(a_later_task_waits_for_the_memory_that_a_send_reads) {
    start_ranks(t);
    probe *const seen = new_probes(1);
    await_rank_0(t);
    const hd_data copy = read_on_rank_1(t, large_written_on(t, 0, 3));
    SUBMIT(t, .uses = {hd_write(bytes_on(t, 0, ROOM))}, .probe = seen);
    if (is_rank(t, 0)) assert_true(counters(t, HD_HOST).peak_memory_bytes < LARGE); /* nothing was staged */
    let_rank_1_go(t, NULL);
    OK(hd_wait(t->rt));
    RAN_ON(t, seen, 0);
    DATUM_IS(t, copy, 3);
}

TEST(a_send_takes_no_memory_from_an_earlier_task) {
    start_ranks(t);
    probe *const seen = new_probes(1);
    gate *const held = new_gate(t);
    await_rank_0(t);
    const hd_data big = bytes_on(t, 0, ROOM);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(big)}, .gate = held);
    SUBMIT(t, .uses = {hd_rw(big)}, .probe = seen);
    const hd_data copy = read_on_rank_1(t, large_written_on(t, 0, 3));
    open_gate(held);
    let_rank_1_go(t, seen);
    OK(hd_wait(t->rt));
    DATUM_IS(t, copy, 3);
}

/* Rank 1 cannot take the second version of `x` before the release. */
TEST(a_send_behind_an_acquire_takes_no_memory_from_a_later_task) {
    start_ranks(t);
    const hd_data total = written_on(t, 1, 0), x = bytes_on(t, 0, LARGE), big = bytes_on(t, 0, ROOM);
    OK(hd_acquire(t->rt, hd_read(total), NULL));
    for (uint32_t version = 1; version <= 2; version++) {
        SUBMIT(t, .uses = {hd_write(x)}, .add = version);
        SUBMIT(t, .uses = {hd_rw(total), hd_read(x)});
    }
    if (is_rank(t, 0)) AWAIT(counters(t, HD_HOST).messages_sent == 2);
    SUBMIT(t, .uses = {hd_write(big)}, .add = 5);
    DATUM_IS(t, big, 5);
    OK(hd_release(t->rt, total));
    DATUM_IS(t, total, 3);
}

/* The second reader finds a replica besides the broken one. To release that one would make the pool's later
 * allocations wait for the send. */
TEST(a_send_of_a_block_that_could_not_be_allocated_holds_up_no_allocation) {
    start_ranks(t);
    probe *const seen = new_probes(2);
    await_rank_0(t);
    if (is_rank(t, 0)) double_fail_call("cuMemAlloc_v2", double_calls("cuMemAlloc_v2") + 1, false);
    const hd_data x = large_written_on(t, 0, 3);
    SUBMIT(t, .uses = {hd_write(words_on(t, 0))}, .probe = &seen[0]);
    if (is_rank(t, 0)) AWAIT(seen[0].runs);
    read_on_rank_1(t, x);
    for (int reader = 0; reader < 2; reader++) SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(x)});
    SUBMIT(t, .uses = {hd_write(words_on(t, 0))}, .probe = &seen[1]);
    let_rank_1_go(t, &seen[1]);
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
    ERROR_NAMES("cannot allocate");
}
