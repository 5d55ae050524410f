/* Block tasks with handles, groups, priorities, the window and threads, and descriptors that are refused. */
#include "block_step.h"

#include <string.h>

enum { WINDOW = 4, MANY = 200 };

TEST(each_task_has_its_own_handle) {
    hd_task handles[MANY];
    const hd_data x = hold_latch(t);
    for (size_t i = 0; i < MANY; i++) handles[i] = BLOCK(t, .uses = {hd_rw(x)}, .add = 1);
    for (size_t i = 0; i < MANY; i++) GIVES(HD_BUSY, hd_task_query(t->rt, handles[i]));
    for (size_t i = 1; i < MANY; i++) assert_int_not_equal(handles[i].id, handles[i - 1].id);
    GIVES(HD_ERR_DEADLOCK, hd_task_wait(t->rt, handles[MANY / 2]));
    OK(hd_release(t->rt, x));
    OK(hd_task_wait(t->rt, handles[MANY - 1]));
    DATUM_IS(t, x, MANY);
    for (size_t i = 0; i < MANY; i++) BLOCK(t, .uses = {hd_rw(x)});
    for (size_t i = 0; i < MANY; i++) OK(hd_task_query(t->rt, handles[i]));
}

TEST(polling_a_handle_is_enough_to_finish_it) {
    const hd_data x = alloc_words(t);
    BLOCK(t, .uses = {hd_rw(x)}, .add = 1, .delay_us = LAG_US);
    const hd_task last = BLOCK(t, .uses = {hd_rw(x)}, .add = 1);
    AWAIT(hd_task_query(t->rt, last) == HD_OK);
    DATUM_IS(t, x, 2);
}

TEST(explicit_edges_lead_to_and_from_them) {
    uint32_t *x = pinned_memory(t, BYTES);
    hd_task last = BLOCK(t, .to = x, .add = 1, .delay_us = LAG_US);
    last = BLOCK(t, .after = last, .from = x, .to = x, .add = 1, .delay_us = LAG_US);
    last = SUBMIT(t, .on = nth_device(t, 1), .after = last, .from = x, .to = x, .add = 1, .delay_us = LAG_US);
    last = BLOCK(t, .on = nth_device(t, 2), .after = last, .from = x, .to = x, .add = 1, .delay_us = LAG_US);
    last = SUBMIT(t, .on = hd_on_host(), .after = last, .from = x, .to = x, .add = 1, .delay_us = LAG_US);
    OK(hd_task_wait(t->rt, BLOCK(t, .after = last, .from = x, .to = x, .add = 1)));
    WORDS_ARE(x, 6);
}

TEST(a_group_waits_for_its_own_and_writes_their_data_back) {
    const hd_group mine = new_group(t), theirs = new_group(t);
    const wrapped x = wrap_words(t, 0);
    const hd_data latch = hold_latch(t);
    hd_task held = {0};
    for (int i = 0; i < 10; i++) {
        BLOCK(t, .uses = {hd_rw(x.data)}, .add = 1, .group = mine);
        held = BLOCK(t, .uses = {hd_rw(latch)}, .add = 1, .group = theirs);
    }
    OK(hd_group_wait(t->rt, mine));
    WORDS_ARE(x.host, 10);
    GIVES(HD_BUSY, hd_task_query(t->rt, held));
    OK(hd_release(t->rt, latch));
    OK(hd_group_wait(t->rt, theirs));
    OK(hd_task_query(t->rt, held));
}

TEST(cancelling_drops_those_of_the_group_that_have_not_begun) {
    const hd_group group = new_group(t);
    const hd_data dropped = alloc_words(t), kept = alloc_words(t);
    uint32_t *never = pinned_memory(t, BYTES);
    const hd_data latch = hold_latch(t);
    const hd_task cancelled[] = {BLOCK(t, .uses = {hd_read(latch)}, .to = never, .add = 1, .group = group),
                                 BLOCK(t, .uses = {hd_read(latch), hd_write(dropped)}, .group = group)};
    BLOCK(t, .uses = {hd_read(latch), hd_rw(kept)}, .add = 3);
    const hd_task outsider = BLOCK(t, .uses = {hd_read(dropped)});
    OK(hd_group_cancel(t->rt, group));
    const hd_task latecomer = BLOCK(t, .to = never, .add = 1, .group = group);
    OK(hd_release(t->rt, latch));
    GIVES(HD_ERR_CANCELLED, hd_group_wait(t->rt, group));
    for (size_t i = 0; i < COUNT(cancelled); i++) GIVES(HD_ERR_CANCELLED, hd_task_query(t->rt, cancelled[i]));
    GIVES(HD_ERR_CANCELLED, hd_task_query(t->rt, latecomer));
    GIVES(HD_ERR_SKIPPED, hd_task_wait(t->rt, outsider));
    GIVES(HD_ERR_SKIPPED, hd_wait(t->rt));
    WORDS_ARE(never, 0);
    DATUM_IS(t, kept, 3);

    BLOCK(t, .uses = {hd_write(dropped)}, .add = 4, .group = group);
    OK(hd_group_wait(t->rt, group));
    DATUM_IS(t, dropped, 4);
}

TEST(priorities_never_change_the_result) {
    const hd_data x = hold_latch(t);
    uint32_t expected = 0;
    for (uint32_t i = 0; i < 30; i++) {
        BLOCK(t, .uses = {hd_read(x), hd_rw(x)}, .add = i, .priority = (int64_t)(i / 2 % 3) - 1);
        expected = 2 * expected + i;
    }
    OK(hd_release(t->rt, x));
    DATUM_IS(t, x, expected);
}

TEST(trying_a_full_window_submits_nothing) {
    use_runtime(t, (hd_config){.window = WINDOW});
    const hd_data x = alloc_words(t);
    const step increment = {.uses = {hd_rw(x)}, .add = 1};
    block_job job;
    const hd_task_desc desc = describe_block(&increment, &job);
    gate *hold = new_gate(t);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x)}, .gate = hold);
    for (int i = 1; i < WINDOW; i++) OK(hd_try_submit(t->rt, &desc, NULL));
    hd_task refused = {0};
    GIVES(HD_BUSY, hd_try_submit(t->rt, &desc, &refused));
    assert_int_equal(refused.id, 0);
    open_gate(hold);
    AWAIT(hd_try_submit(t->rt, &desc, NULL) == HD_OK);
    DATUM_IS(t, x, WINDOW);
}

TEST(a_small_window_drains_by_itself_and_grows_behind_an_acquire) {
    use_runtime(t, (hd_config){.window = WINDOW});
    const hd_data x = alloc_words(t);
    for (int i = 0; i < MANY; i++) BLOCK(t, .uses = {hd_rw(x)}, .add = 1);
    OK(hd_acquire(t->rt, hd_rw(x), NULL));
    for (int i = 0; i < MANY; i++) BLOCK(t, .uses = {hd_rw(x)}, .add = 1);
    OK(hd_release(t->rt, x));
    DATUM_IS(t, x, 2 * MANY);
}

typedef struct submitter {
    hd_runtime *rt;
    hd_place on;
    hd_group group;
    hd_data own, shared;
    hd_status status;
} submitter;

static void *submit_many(void *context) {
    submitter *self = context;
    for (int i = 0; i < MANY && !self->status; i++) {
        const hd_data target = i % 10 ? self->own : self->shared;
        self->status = try_block(
            self->rt, (step){.on = self->on, .uses = {hd_rw(target)}, .add = 1, .group = self->group});
    }
    return NULL;
}

static void check_submitter(const fixture *t, const submitter *self) {
    assert_int_equal(self->status, HD_OK);
    DATUM_IS(t, self->own, MANY - MANY / 10);
}

TEST(several_threads_submit_at_once) {
    enum { THREADS = 6 };
    submitter *all = host_memory(THREADS * sizeof *all);
    const hd_data shared = alloc_words(t);
    for (int i = 0; i < THREADS; i++)
        all[i] = (submitter){t->rt,
                             i < 2 ? nth_device(t, i) : (hd_place){0},
                             i == 2 ? new_group(t) : (hd_group){0},
                             alloc_words(t),
                             shared,
                             HD_OK};
    for (int i = 0; i < THREADS; i++) start_thread(submit_many, &all[i]);
    join_threads();
    for (int i = 0; i < THREADS; i++) check_submitter(t, &all[i]);
    DATUM_IS(t, shared, THREADS * MANY / 10);
}

static int submit_many_inside(const hd_call *call) {
    submit_many(context_of(call));
    return 0;
}

TEST(a_body_submits_them_into_its_group_and_never_blocks) {
    use_runtime(t, (hd_config){.window = WINDOW});
    const hd_place places[] = {hd_on_device(0), hd_on_host()};
    for (size_t i = 0; i < COUNT(places); i++) {
        const hd_group group = new_group(t);
        const wrapped shared = wrap_words(t, 0);
        submitter *inner = host_memory(sizeof *inner);
        *inner = (submitter){.rt = t->rt, .own = alloc_words(t), .shared = shared.data};
        /* Its children wait for it, so none of them can make room. */
        submit_body(t, (hd_task_desc){.on = places[i], .uses = {hd_rw(inner->own)}, .group = group},
                    submit_many_inside, inner);
        OK(hd_group_wait(t->rt, group));
        WORDS_ARE(shared.host, MANY / 10);
        check_submitter(t, inner);
    }
}

TEST(destroying_the_runtime_finishes_them) {
    use_new_runtime(t, (hd_config){0});
    const wrapped x = wrap_words(t, 0);
    for (int i = 0; i < MANY; i++) BLOCK(t, .uses = {hd_rw(x.data)}, .add = 1, .delay_us = i ? 0 : SLOW_US);
    destroy_runtime(t);
    WORDS_ARE(x.host, MANY);
}

TEST(a_zeroed_body_runs_its_twin_and_a_gpu_needs_none) {
    static const hd_block_body no_gpu_code;
    const hd_data x = alloc_words(t);
    const step increment = {.uses = {hd_rw(x)}, .add = 1};
    block_job job;
    hd_task_desc desc = describe_block(&increment, &job);
    desc.block = &no_gpu_code;
    OK(hd_submit(t->rt, &desc, NULL));
    desc.on = hd_on_device(0);
    GIVES(is_gpu(t, 0) ? HD_ERR_INVALID : HD_OK, hd_submit(t->rt, &desc, NULL));
    desc.cpu = NULL;
    GIVES(HD_ERR_INVALID, hd_submit(t->rt, &desc, NULL));
    desc.block = narrow_blocks;
    GIVES(is_gpu(t, 0) ? HD_OK : HD_ERR_INVALID, hd_submit(t->rt, &desc, NULL));
    DATUM_IS(t, x, 2);
}

/* Good tasks stand around each bad one, and must not notice it. */
TEST(a_bad_descriptor_is_refused_and_leaves_no_trace) {
    const hd_data gone = alloc_words(t), x = hold_latch(t);
    OK(hd_free(t->rt, gone));
    const step increment = {.name = "odd", .uses = {hd_rw(x)}, .add = 1};
    block_job job;
    const hd_task_desc good = describe_block(&increment, &job);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    uint32_t accepted = 0;
#define REFUSED(status, ...)                                                                                 \
    do {                                                                                                     \
        hd_task_desc bad = good;                                                                             \
        __VA_ARGS__;                                                                                         \
        GIVES(status, hd_submit(t->rt, &bad, NULL));                                                         \
        OK(hd_submit(t->rt, &good, NULL));                                                                   \
        accepted++;                                                                                          \
    } while (0)
    REFUSED(HD_ERR_INVALID, bad.cuda = step_body);
    ERROR_NAMES("odd");
    REFUSED(HD_ERR_INVALID, bad.cpu = NULL, bad.on = hd_on_host());
    REFUSED(HD_ERR_INVALID, bad.on = hd_on_device(t->devices));
    REFUSED(HD_ERR_INVALID, bad.on.kind = 9);
    REFUSED(HD_ERR_INVALID, bad.args = NULL);
    REFUSED(HD_ERR_INVALID, bad.args_bytes = 0);
    REFUSED(HD_ERR_INVALID, bad.more_use_count = 1);
    REFUSED(HD_ERR_INVALID, bad.after = NULL, bad.after_count = 1);
    REFUSED(HD_ERR_INVALID, bad.uses[1] = (hd_use){x, 0, 0});
    REFUSED(HD_ERR_INVALID, bad.uses[1] = (hd_use){x, 1U << 20, 0});
    REFUSED(HD_ERR_STALE, bad.uses[1] = hd_read(gone));
    REFUSED(HD_ERR_STALE, bad.group.id = UINT64_MAX);
#undef REFUSED
    OK(hd_release(t->rt, x));
    OK(hd_wait(t->rt));
    DATUM_IS(t, x, accepted);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, tasks_submitted), accepted);
}

TEST(a_layout_or_flag_from_a_newer_header_is_refused) {
    const step nothing = {0};
    block_job job;
    hd_task_desc desc = describe_block(&nothing, &job);
    desc.flags = UINT64_C(1) << 40;
    GIVES(HD_ERR_UNSUPPORTED, hd_submit(t->rt, &desc, NULL));
    skip_unless(narrow_blocks->launch);
    hd_block_body newer = *narrow_blocks;
    newer.layout += 100;
    desc.flags = 0;
    desc.block = &newer;
    GIVES(HD_ERR_UNSUPPORTED, hd_submit(t->rt, &desc, NULL));
}

TEST(a_descriptor_that_ends_before_the_block_field_still_works) {
    const size_t old_size = offsetof(hd_task_desc, block);
    const hd_data x = alloc_words(t);
    const step increment = {.uses = {hd_rw(x)}, .add = 1};
    hd_task_desc desc = describe(&increment);
    memset((char *)&desc + old_size, 0x5a, sizeof desc - old_size);
    OK(hd_submit_sized(t->rt, &desc, old_size, NULL));
    BLOCK(t, .uses = {hd_rw(x)}, .add = 10);
    OK(hd_try_submit_sized(t->rt, &desc, old_size, NULL));
    DATUM_IS(t, x, 12);
}
