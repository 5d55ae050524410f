/* Host access between tasks. */
#include "step.h"

TEST(changes_reach_every_replica) {
    const wrapped x = wrap_words(t, 1);
    const hd_data total = alloc_words(t);
    SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .delay_us = SLOW_US);
    for (int d = 0; d < t->devices; d++) SUBMIT(t, .on = hd_on_device(d), .uses = {hd_read(x.data)});
    hd_view view;
    OK(hd_acquire(t->rt, hd_rw(x.data), &view));
    assert_ptr_equal(view.ptr, x.host);
    WORDS_ARE(x.host, 2);
    for (int d = 0; d < t->devices; d++)
        SUBMIT(t, .on = hd_on_device(d), .uses = {hd_read(x.data), hd_rw(total)});
    sleep_us(SLOW_US);
    fill_words(x.host, WORDS, 50);
    OK(hd_release(t->rt, x.data));
    DATUM_IS(t, total, 50 * t->devices);
}

TEST(it_waits_for_its_own_datum_only) {
    const hd_data x = alloc_words(t);
    const hd_task unrelated =
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(alloc_words(t))}, .gate = new_gate(t));
    SUBMIT(t, .uses = {hd_rw(x)}, .add = 4);
    DATUM_IS(t, x, 4);
    GIVES(HD_BUSY, hd_task_query(t->rt, unrelated));
}

TEST(reading_admits_readers_but_no_writer) {
    const wrapped x = wrap_words(t, 1);
    OK(hd_acquire(t->rt, hd_read(x.data), NULL));
    OK(hd_task_wait(t->rt, SUBMIT(t, .uses = {hd_read(x.data)})));
    const hd_task writer = SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(x.data)}, .add = 2);
    sleep_us(SLOW_US);
    GIVES(HD_BUSY, hd_task_query(t->rt, writer));
    WORDS_ARE(x.host, 1);
    OK(hd_release(t->rt, x.data));
    DATUM_IS(t, x.data, 2);
}

TEST(overwriting_copies_nothing_in) {
    const hd_data x = alloc_words(t);
    const uint64_t before = counters(t, HD_ALL_DEVICES).bytes_to_host;
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .length = 8);
    hd_view view;
    OK(hd_acquire(t->rt, hd_write(x), &view));
    assert_int_equal(counters(t, HD_ALL_DEVICES).bytes_to_host, before);
    assert_int_equal(view.bytes, BYTES);
    fill_words(view.ptr, WORDS, 6);
    OK(hd_release(t->rt, x));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1);
    DATUM_IS(t, x, 7);
}

TEST(a_wait_behind_ones_own_acquire_is_an_error) {
    const hd_data x = alloc_words(t);
    const wrapped y = wrap_words(t, 0);
    const hd_group group = new_group(t);
    OK(hd_acquire(t->rt, hd_rw(x), NULL));
    SUBMIT(t, .uses = {hd_rw(x)}, .add = 1);
    const hd_task behind = SUBMIT(t, .uses = {hd_read(x), hd_write(y.data)}, .add = 1, .group = group);
    GIVES(HD_ERR_DEADLOCK, hd_wait(t->rt));
    GIVES(HD_ERR_DEADLOCK, hd_task_wait(t->rt, behind));
    GIVES(HD_ERR_DEADLOCK, hd_group_wait(t->rt, group));
    GIVES(HD_ERR_DEADLOCK, hd_group_destroy(t->rt, group));
    GIVES(HD_ERR_DEADLOCK, hd_acquire(t->rt, hd_rw(y.data), NULL));
    GIVES(HD_ERR_DEADLOCK, hd_acquire(t->rt, hd_rw(x), NULL));
    OK(hd_release(t->rt, x));
    OK(hd_group_wait(t->rt, group));
    WORDS_ARE(y.host, 2);
    SUBMIT(t, .uses = {hd_read(x), hd_rw(y.data)});
    DATUM_IS(t, y.data, 3);
}

typedef struct holder {
    hd_runtime *rt;
    wrapped x;
    atomic_bool holds;
    hd_status status;
} holder;

static void *hold_for_a_while(void *context) {
    holder *other = context;
    other->status = hd_acquire(other->rt, hd_rw(other->x.data), NULL);
    other->holds = true;
    sleep_us(5 * SLOW_US);
    fill_words(other->x.host, WORDS, 20);
    if (!other->status) other->status = hd_release(other->rt, other->x.data);
    return NULL;
}

TEST(a_wait_behind_another_threads_acquire_just_waits) {
    holder *other = host_memory(sizeof *other);
    *other = (holder){.rt = t->rt, .x = wrap_words(t, 0)};
    start_thread(hold_for_a_while, other);
    AWAIT(other->holds);
    SUBMIT(t, .uses = {hd_rw(other->x.data)}, .add = 1);
    OK(hd_wait(t->rt));
    WORDS_ARE(other->x.host, 21);
    join_threads();
    OK(other->status);
}

typedef struct errand {
    hd_runtime *rt;
    hd_data data;
    hd_status status;
} errand;

static void *acquire_and_end(void *context) {
    errand *const self = context;
    self->status = hd_acquire(self->rt, hd_rw(self->data), NULL);
    return NULL;
}

static void *wait_for_all(void *context) {
    errand *const self = context;
    self->status = hd_wait(self->rt);
    return NULL;
}

/* The C library gives the second thread the first one's pthread_t. */
TEST(a_new_thread_holds_nothing_that_an_ended_one_acquired) {
    errand *const shared = host_memory(sizeof *shared);
    *shared = (errand){.rt = t->rt, .data = alloc_words(t)};
    start_thread(acquire_and_end, shared);
    join_threads();
    OK(shared->status);
    SUBMIT(t, .uses = {hd_rw(shared->data)}, .add = 1);
    start_thread(wait_for_all, shared);
    sleep_us(5 * SLOW_US);
    OK(hd_release(t->rt, shared->data));
    join_threads();
    OK(shared->status);
}

TEST(unwrapping_behind_ones_own_acquire_is_an_error) {
    const wrapped x = wrap_words(t, 1);
    OK(hd_acquire(t->rt, hd_rw(x.data), NULL));
    GIVES(HD_ERR_DEADLOCK, hd_unwrap(t->rt, x.data, NULL));
    OK(hd_release(t->rt, x.data));
    OK(hd_unwrap(t->rt, x.data, NULL));
}

TEST(misuse_is_refused) {
    const hd_data x = alloc_words(t);
    GIVES(HD_ERR_INVALID, hd_release(t->rt, x));
    GIVES(HD_ERR_INVALID, hd_acquire(t->rt, (hd_use){x, 0, 0}, NULL));
    DATUM_IS(t, x, 0);
    GIVES(HD_ERR_INVALID, hd_release(t->rt, x));
}

TEST(an_unwrap_that_cannot_end_leaves_the_datum_wrapped) {
    use_runtime(t, (hd_config){0});
    const wrapped x = wrap_words(t, 1), held = wrap_words(t, 2);
    OK(hd_acquire(t->rt, hd_rw(held.data), NULL));
    SUBMIT(t, .uses = {hd_rw(x.data), hd_read(held.data)});
    GIVES(HD_ERR_DEADLOCK, hd_unwrap(t->rt, x.data, NULL));
    OK(hd_release(t->rt, held.data));
    OK(hd_unwrap(t->rt, x.data, NULL));
    WORDS_ARE(x.host, 3);
}

TEST(a_holder_may_discard_a_partitioned_datum) {
    use_runtime(t, (hd_config){0});
    const wrapped x = wrap_words(t, 1), held = wrap_words(t, 2);
    const hd_part *const parts =
        new_partition(t, x.data, (hd_partition_desc){.columns = {.parts = 2}})->parts;
    const hd_unwrap_desc discard = {.discard = 1};
    OK(hd_acquire(t->rt, hd_rw(held.data), NULL));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(parts[0].data)}, .add = 1);
    OK(hd_acquire(t->rt, hd_read(parts[1].data), NULL));
    GIVES(HD_ERR_DEADLOCK, hd_unwrap(t->rt, x.data, &discard));
    OK(hd_release(t->rt, parts[1].data));
    OK(hd_unwrap(t->rt, x.data, &discard));
    OK(hd_release(t->rt, held.data));
    WORDS_ARE(x.host, 1);
}

typedef struct parent {
    hd_runtime *rt;
    hd_task_desc child;
} parent;

static int submit_child_late(const hd_call *call) {
    const parent *const self = context_of(call);
    sleep_us(SLOW_US);
    return (int)hd_submit(self->rt, &self->child, NULL);
}

TEST(an_unwrap_sees_a_task_that_a_body_adds_on_another_part) {
    use_runtime(t, (hd_config){0});
    const wrapped x = wrap_words(t, 1), held = wrap_words(t, 2);
    const hd_part *const parts =
        new_partition(t, x.data, (hd_partition_desc){.columns = {.parts = 2}})->parts;
    const step idle = {.uses = {hd_read(held.data)}};
    for (size_t own = 0; own < 2; own++) {
        parent adder = {t->rt, describe(&idle)};
        adder.child.uses[1] = hd_read(parts[1 - own].data);
        OK(hd_acquire(t->rt, hd_rw(held.data), NULL));
        submit_body(t, (hd_task_desc){.on = hd_on_host(), .uses = {hd_read(parts[own].data)}},
                    submit_child_late, &adder);
        GIVES(HD_ERR_DEADLOCK, hd_unwrap(t->rt, x.data, NULL));
        OK(hd_release(t->rt, held.data));
        OK(hd_wait(t->rt));
    }
    OK(hd_unwrap(t->rt, x.data, NULL));
}
