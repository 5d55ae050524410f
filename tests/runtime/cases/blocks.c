/* Block tasks: their edges, how they are gathered into batches, and that they make progress. */
#include "block_step.h"

/* Where the later task of an edge goes. Each place but the first takes another batch. */
typedef enum distance {
    SAME_BATCH,
    NEXT_BATCH,
    OTHER_LIST,
    OTHER_PRIORITY,
    OTHER_DEVICE,
    DISTANCES
} distance;

/* The earlier task is slow. Both wait behind a latch, so that they can start together. */
static void run_pair(const fixture *t, distance apart, step earlier, step later) {
    const hd_data bystander = alloc_words(t);
    const hd_data latch = hold_batch(t, hd_on_device(0));
    earlier.uses[2] = later.uses[2] = hd_read(latch);
    earlier.delay_us = LAG_US;
    earlier.on = hd_on_device(0);
    later.on = nth_device(t, apart == OTHER_DEVICE);
    later.priority = apart == OTHER_PRIORITY;
    submit_block(t, narrow_blocks, &earlier);
    if (apart == NEXT_BATCH) OK(hd_flush(t->rt, bystander));
    submit_block(t, apart == OTHER_LIST ? wide_blocks : narrow_blocks, &later);
    OK(hd_release(t->rt, latch));
}

TEST(a_read_follows_a_write) {
    for (distance apart = 0; apart < DISTANCES; apart++) {
        const hd_data one = wrap_words(t, 1).data, x = alloc_words(t), copy = alloc_words(t);
        run_pair(t, apart, (step){.uses = {hd_read(one), hd_write(x)}, .add = 4},
                 (step){.uses = {hd_read(x), hd_write(copy)}});
        DATUM_IS(t, copy, 5);
    }
}

TEST(a_write_follows_a_read) {
    for (distance apart = 0; apart < DISTANCES; apart++) {
        const hd_data one = wrap_words(t, 1).data, x = wrap_words(t, 3).data, copy = alloc_words(t);
        run_pair(t, apart, (step){.uses = {hd_read(x), hd_write(copy)}},
                 (step){.uses = {hd_read(one), hd_write(x)}, .add = 7});
        DATUM_IS(t, copy, 3);
        DATUM_IS(t, x, 8);
    }
}

TEST(a_write_follows_a_write) {
    for (distance apart = 0; apart < DISTANCES; apart++) {
        const hd_data one = wrap_words(t, 1).data, x = alloc_words(t);
        run_pair(t, apart, (step){.uses = {hd_read(one), hd_write(x)}, .add = 10},
                 (step){.uses = {hd_read(one), hd_write(x)}, .add = 20});
        DATUM_IS(t, x, 21);
    }
}

/* More readers than a block has threads to wait with, or a record has room for. */
TEST(a_write_follows_every_one_of_many_reads) {
    enum { READERS = 300 };
    const hd_data x = hold_latch(t);
    uint32_t *copies = pinned_memory(t, READERS * BYTES);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 6);
    for (size_t i = 0; i < READERS; i++)
        BLOCK(t, .on = hd_on_device(0), .uses = {hd_read(x)}, .to = copies + i * WORDS,
              .delay_us = i % 100 == 50 ? LAG_US : 0);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 7);
    OK(hd_release(t->rt, x));
    DATUM_IS(t, x, 7);
    ALL_EQUAL(copies, READERS * WORDS, 6);
}

TEST(a_deep_chain_takes_far_fewer_launches_than_tasks) {
    enum { TASKS = 3 * FULL_BATCH };
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    const hd_data x = hold_latch(t);
    for (uint32_t i = 0; i < TASKS; i++) OK(try_block(t->rt, (step){.uses = {hd_rw(x)}, .add = i}));
    OK(hd_release(t->rt, x));
    OK(hd_wait(t->rt));
    DATUM_IS(t, x, TASKS * (TASKS - 1) / 2);
    assert_in_range(GROWTH(t, HD_ALL_DEVICES, before, batches), TASKS / FULL_BATCH, TASKS / 4);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_submitted), TASKS);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_done), TASKS);
}

/* So many chains that a launch has more blocks than a GPU holds, and most of them must wait for others. */
TEST(more_blocks_than_can_be_resident_still_finish) {
    enum { CHAINS = 128, ROUNDS = 2 * FULL_BATCH / CHAINS };
    hd_data sums[CHAINS];
    for (size_t i = 0; i < CHAINS; i++) sums[i] = alloc_words(t);
    const hd_data latch = hold_latch(t);
    for (uint32_t round = 0; round < ROUNDS; round++)
        for (uint32_t i = 0; i < CHAINS; i++)
            WIDE_BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(sums[i]), hd_read(latch)}, .add = i + 1);
    OK(hd_release(t->rt, latch));
    for (uint32_t i = 0; i < CHAINS; i++) DATUM_IS(t, sums[i], ROUNDS * (i + 1));
}

enum { WIDTH = 12 };

/* Each cell becomes the sum of itself and its neighbours. With no `devices`, the runtime places the tasks. */
static void run_stencil(const fixture *t, int steps, int devices) {
    hd_data cells[2][WIDTH];
    uint32_t expected[2][WIDTH];
    for (uint32_t i = 0; i < WIDTH; i++) {
        cells[0][i] = wrap_words(t, expected[0][i] = i * i).data;
        cells[1][i] = alloc_words(t);
    }
    for (int now = 0; now < steps; now++)
        for (int i = 0; i < WIDTH; i++) {
            const int left = (i + WIDTH - 1) % WIDTH, right = (i + 1) % WIDTH;
            const hd_data *in = cells[now % 2];
            BLOCK(t, .on = devices ? hd_on_device(i * devices / WIDTH) : (hd_place){0},
                  .uses = {hd_read(in[left]), hd_read(in[i]), hd_read(in[right]),
                           hd_write(cells[1 - now % 2][i])});
            const uint32_t *values = expected[now % 2];
            expected[1 - now % 2][i] = values[left] + values[i] + values[right];
        }
    for (int i = 0; i < WIDTH; i++) DATUM_IS(t, cells[steps % 2][i], expected[steps % 2][i]);
}

TEST(a_stencil_longer_than_the_window_equals_a_sequential_run) { run_stencil(t, 400, 0); }

TEST(a_stencil_spans_the_devices) { run_stencil(t, 10, t->devices); }

TEST(ordinary_tasks_host_tasks_and_acquires_fit_in_between) {
    const wrapped x = wrap_words(t, 0);
    const hd_use doubling[] = {hd_read(x.data), hd_rw(x.data)};
    uint32_t expected = 0;
    for (int round = 0; round < 4; round++) {
        BLOCK(t, .on = nth_device(t, round), .uses = {hd_rw(x.data)}, .add = 1, .delay_us = LAG_US);
        SUBMIT(t, .on = nth_device(t, round / 2), .uses = {doubling[0], doubling[1]}, .delay_us = LAG_US);
        BLOCK(t, .uses = {hd_rw(x.data)}, .add = 3);
        SUBMIT(t, .on = hd_on_host(), .uses = {doubling[0], doubling[1]});
        BLOCK(t, .on = nth_device(t, round + 1), .uses = {hd_rw(x.data)}, .add = 5, .delay_us = LAG_US);
        expected = ((expected + 1) * 2 + 3) * 2 + 5;
        OK(hd_acquire(t->rt, hd_rw(x.data), NULL));
        BLOCK(t, .uses = {doubling[0], doubling[1]});
        WORDS_ARE(x.host, expected);
        fill_words(x.host, WORDS, expected + 7);
        OK(hd_release(t->rt, x.data));
        expected = (expected + 7) * 2;
    }
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, expected);
}

/* A single word, as the host watches it without any ordering. */
static uint32_t *watched_word(const fixture *t, hd_data *data) {
    uint32_t *word = pinned_memory(t, sizeof *word);
    *data = new_data(t, (hd_data_desc){.host = word, .bytes = sizeof *word, .memory = HD_MEMORY_MAPPED});
    return word;
}

/* The race with the body is the point. */
__attribute__((no_sanitize("thread"))) static uint32_t peek(const volatile uint32_t *word) { return *word; }

static void assert_finishes_unattended(const fixture *t, uint32_t tasks) {
    for (int device = 0; device < t->devices; device++) {
        hd_data x;
        const uint32_t *word = watched_word(t, &x);
        for (uint32_t i = 0; i < tasks; i++)
            OK(try_block(t->rt, (step){.on = hd_on_device(device),
                                       .uses = {hd_rw(x)},
                                       .add = 1,
                                       .delay_us = i ? 0 : LAG_US}));
        AWAIT(peek(word) == tasks);
        DATUM_IS(t, x, tasks);
    }
}

TEST(a_lone_task_finishes_with_no_further_call) { assert_finishes_unattended(t, 1); }

TEST(the_last_of_a_burst_finishes_with_no_further_call) { assert_finishes_unattended(t, 100); }

/* The free task stands between two that must wait for `held`. */
static void assert_only_dependants_wait(const fixture *t, hd_data held) {
    const hd_place places[] = {hd_on_device(0), {0}};
    for (size_t i = 0; i < COUNT(places); i++) {
        const hd_data unrelated = alloc_words(t);
        /* An idle device takes this one alone. */
        BLOCK(t, .on = places[i], .uses = {hd_read(held)});
        const hd_task before = BLOCK(t, .on = places[i], .uses = {hd_rw(held)}, .add = 1);
        const hd_task free_task = BLOCK(t, .on = places[i], .uses = {hd_rw(unrelated)}, .add = 9);
        const hd_task behind = BLOCK(t, .on = places[i], .uses = {hd_rw(held)}, .add = 1);
        OK(hd_task_wait(t->rt, free_task));
        DATUM_IS(t, unrelated, 9);
        GIVES(HD_BUSY, hd_task_query(t->rt, before));
        GIVES(HD_BUSY, hd_task_query(t->rt, behind));
    }
}

TEST(an_acquire_holds_back_only_its_dependants) {
    const hd_data held = hold_latch(t);
    assert_only_dependants_wait(t, held);
    OK(hd_release(t->rt, held));
    DATUM_IS(t, held, 4);
}

TEST(a_blocked_host_task_holds_back_only_its_dependants) {
    const hd_data held = alloc_words(t);
    gate *hold = new_gate(t);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(held)}, .gate = hold);
    assert_only_dependants_wait(t, held);
    open_gate(hold);
    DATUM_IS(t, held, 4);
}

TEST(an_acquire_holds_back_only_its_dependants_through_other_tasks) {
    const hd_data held = alloc_words(t);
    const hd_data latch = hold_latch(t);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(latch), hd_rw(held)});
    assert_only_dependants_wait(t, held);
    OK(hd_release(t->rt, latch));
    DATUM_IS(t, held, 4);
}

TEST(an_acquire_does_not_wait_for_the_held_neighbours_of_its_writer) {
    const hd_data x = alloc_words(t), y = alloc_words(t);
    const hd_data latch = hold_latch(t);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1, .delay_us = LAG_US);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1);
    BLOCK(t, .on = hd_on_device(0), .uses = {hd_read(x), hd_read(latch), hd_write(y)}, .add = 1);
    DATUM_IS(t, x, 2);
    OK(hd_release(t->rt, latch));
    DATUM_IS(t, y, 3);
}

TEST(a_body_learns_its_device_and_has_the_threads_of_its_list) {
    for (int device = 0; device < t->devices; device++) {
        const hd_counters before = counters(t, device);
        const block_sighting *seen =
            look_at(t, (hd_task_desc){.on = hd_on_device(device), .uses = {hd_read(alloc_words(t))}}, 0);
        OK(hd_wait(t->rt));
        assert_int_equal(seen->device, device);
        assert_int_equal(seen->threads, is_gpu(t, device) ? NARROW_THREADS : 1);
        assert_int_equal(seen->args_misalignment, 0);
        assert_null(seen->scratch);
        assert_int_equal(GROWTH(t, device, before, batches), 1);
        assert_int_equal(GROWTH(t, device, before, tasks_done), 1);
    }
}

TEST(with_no_place_a_gpu_is_preferred_and_on_the_host_the_twin_runs) {
    const hd_use any = hd_read(alloc_words(t));
    const block_sighting *anywhere = look_at(t, (hd_task_desc){.uses = {any}}, 0);
    const block_sighting *on_host = look_at(t, (hd_task_desc){.on = hd_on_host(), .uses = {any}}, 0);
    OK(hd_wait(t->rt));
    assert_int_equal(is_gpu(t, anywhere->device), options()->gpu);
    assert_int_equal(on_host->device, HD_HOST);
}
