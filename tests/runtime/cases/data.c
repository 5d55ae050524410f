/* The life of a datum: wrapping, allocation, write-back and the end. */
#include "step.h"

TEST(owned_data_reads_as_zeros_even_in_reused_memory) {
    for (int d = HD_HOST; d < t->devices; d++) {
        const hd_place on = d == HD_HOST ? hd_on_host() : hd_on_device(d);
        for (int round = 0; round < 3; round++) {
            const hd_data x = alloc_words(t);
            SUBMIT(t, .on = on, .uses = {hd_rw(x)}, .add = 9);
            DATUM_IS(t, x, 9);
            OK(hd_free(t->rt, x));
        }
    }
    DATUM_IS(t, alloc_words(t), 0);
}

TEST(waiting_for_a_task_copies_nothing) {
    const wrapped x = wrap_words(t, 1);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 1)));
    WORDS_ARE(x.host, 1);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 2);
}

TEST(a_flush_writes_back_with_no_wait) {
    const wrapped x = wrap_words(t, 1);
    const uint64_t before = counters(t, 0).bytes_to_host;
    gate *hold = new_gate(t);
    const hd_task writer = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 1, .gate = hold);
    OK(hd_flush(t->rt, x.data));
    GIVES(HD_BUSY, hd_task_query(t->rt, writer));
    open_gate(hold);
    AWAIT(counters(t, 0).bytes_to_host > before);
    OK(hd_flush(t->rt, x.data));
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 2);
    assert_int_equal(counters(t, 0).bytes_to_host - before, BYTES);
}

TEST(freeing_does_not_wait_for_work_in_flight) {
    const hd_data x = alloc_words(t);
    const hd_data y = alloc_words(t);
    gate *hold = new_gate(t);
    SUBMIT(t, .on = nth_device(t, 0), .uses = {hd_write(x)}, .add = 5, .gate = hold);
    const hd_task reader = SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(x), hd_write(y)});
    OK(hd_free(t->rt, x));
    GIVES(HD_BUSY, hd_task_query(t->rt, reader));
    open_gate(hold);
    DATUM_IS(t, y, 5);
}

TEST(memory_freed_with_work_in_flight_is_not_reused_early) {
    enum { ROUNDS = 12 };
    wrapped results[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) results[i] = wrap_words(t, 0);
    for (int i = 0; i < ROUNDS; i++) {
        const hd_data temporary = alloc_words(t);
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(temporary)}, .add = (uint32_t)i + 1,
               .priority = 1);
        SUBMIT(t, .on = nth_device(t, i % 3), .uses = {hd_read(temporary), hd_write(results[i].data)},
               .delay_us = SLOW_US / 3);
        OK(hd_free(t->rt, temporary));
    }
    OK(hd_wait(t->rt));
    for (int i = 0; i < ROUNDS; i++) WORDS_ARE(results[i].host, i + 1);
}

TEST(unwrapping_waits_for_readers_and_writes_back) {
    const wrapped x = wrap_words(t, 1);
    const hd_data copy = alloc_words(t);
    SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .delay_us = SLOW_US);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(x.data), hd_write(copy)}, .delay_us = SLOW_US);
    OK(hd_unwrap(t->rt, x.data, NULL));
    WORDS_ARE(x.host, 2);
    fill_words(x.host, WORDS, 99);
    DATUM_IS(t, copy, 2);
}

TEST(unwrapping_can_discard) {
    const wrapped x = wrap_words(t, 1);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x.data)}, .add = 1);
    OK(hd_unwrap(t->rt, x.data, &(hd_unwrap_desc){.discard = 1}));
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 1);
}

typedef struct loan {
    const uint32_t *host;
    uint32_t last_word;
    atomic_int returns;
} loan;

static void on_return(void *context) {
    loan *ended = context;
    ended->last_word = ended->host[WORDS - 1];
    ended->returns++;
}

static loan *unwrap_later(const fixture *t, wrapped x) {
    loan *ending = host_memory(sizeof *ending);
    ending->host = x.host;
    OK(hd_unwrap(t->rt, x.data, &(hd_unwrap_desc){.on_free = on_return, .context = ending}));
    return ending;
}

TEST(unwrapping_can_call_back) {
    const wrapped x = wrap_words(t, 1);
    gate *hold = new_gate(t);
    SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .gate = hold);
    const loan *ending = unwrap_later(t, x);
    await_entry(hold);
    assert_int_equal(ending->returns, 0);
    open_gate(hold);
    AWAIT(ending->returns);
    assert_int_equal(ending->last_word, 2);
}

TEST(destroying_releases_acquires_and_finishes_everything) {
    use_new_runtime(t, (hd_config){0});
    const wrapped x = wrap_words(t, 1);
    const wrapped y = wrap_words(t, 0);
    OK(hd_acquire(t->rt, hd_rw(x.data), NULL));
    fill_words(x.host, WORDS, 10);
    SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .delay_us = SLOW_US, .group = new_group(t));
    SUBMIT(t, .uses = {hd_read(x.data), hd_write(y.data)}, .add = 1);
    const loan *ending = unwrap_later(t, y);
    destroy_runtime(t);
    WORDS_ARE(x.host, 11);
    assert_int_equal(ending->returns, 1);
    assert_int_equal(ending->last_word, 12);
}

TEST(ranges_that_are_only_read_may_overlap) {
    const wrapped x = wrap_words(t, 4);
    const hd_data alias = new_data(t, (hd_data_desc){.host = x.host, .bytes = BYTES});
    const hd_data total = alloc_words(t);
    SUBMIT(t, .uses = {hd_read(x.data), hd_read(alias), hd_write(total)});
    DATUM_IS(t, total, 8);
}

TEST(read_only_memory_is_never_written) {
    static const uint32_t constants[WORDS] = {[WORDS - 1] = 3};
    const hd_data x = new_data(t, (hd_data_desc){.host = (void *)constants, .bytes = BYTES});
    const wrapped y = wrap_words(t, 1);
    SUBMIT(t, .uses = {hd_read(x), hd_write(y.data)});
    OK(hd_flush(t->rt, x));
    OK(hd_wait(t->rt));
    assert_memory_equal(y.host, constants, BYTES);
}

TEST(a_bad_descriptor_is_refused) {
    void *host = host_memory(BYTES);
    const hd_data_desc bad[] = {
        {"no memory", .bytes = BYTES},
        {"too long", host, .bytes = 8, .length = 9},
        {"shape too large", host, .bytes = 63, .shape = {.rows = 8, .columns = 8}},
        {"rows overlap", host, .shape = {.element_bytes = 4, .rows = 2, .columns = 8, .pitch = 31}},
        {"shape overflows", host, .shape = {.element_bytes = 8, .rows = SIZE_MAX / 2, .columns = 4}},
    };
    hd_data data = {0};
    for (size_t i = 0; i < COUNT(bad); i++)
        check_status(HD_ERR_INVALID, hd_wrap(t->rt, &bad[i], &data), bad[i].name, __FILE__, __LINE__);
    GIVES(HD_ERR_INVALID, hd_alloc(t->rt, &(hd_data_desc){.host = host, .bytes = BYTES}, &data));
    assert_int_equal(data.id, 0);
}

TEST(wrapped_data_cannot_be_freed) {
    const hd_data lent = wrap_words(t, 1).data;
    GIVES(HD_ERR_INVALID, hd_free(t->rt, lent));
    DATUM_IS(t, lent, 1);
}
