/* The submission window. */
#include "step.h"

enum { WINDOW = 4, MANY = 60 };

typedef struct submitter {
    hd_runtime *rt;
    step task;
    atomic_int submitted;
} submitter;

static submitter *new_submitter(fixture *t) {
    use_runtime(t, (hd_config){.window = WINDOW});
    submitter *made = host_memory(sizeof *made);
    *made = (submitter){.rt = t->rt, .task = {.uses = {hd_rw(alloc_words(t))}, .add = 1}};
    return made;
}

static void *submit_many(void *context) {
    submitter *self = context;
    const hd_task_desc desc = describe(&self->task);
    while (self->submitted < MANY && hd_submit(self->rt, &desc, NULL) == HD_OK) self->submitted++;
    return NULL;
}

static int submit_many_inside(const hd_call *call) {
    submit_many(context_of(call));
    return 0;
}

TEST(a_full_window_blocks_the_submitter) {
    submitter *other = new_submitter(t);
    const hd_data x = other->task.uses[0].data;
    gate *hold = new_gate(t);
    SUBMIT(t, .uses = {hd_rw(x)}, .gate = hold);
    start_thread(submit_many, other);
    AWAIT(other->submitted >= WINDOW - 1);
    sleep_us(3 * SLOW_US);
    assert_int_equal(other->submitted, WINDOW - 1);
    open_gate(hold);
    join_threads();
    DATUM_IS(t, x, MANY);
}

TEST(trying_a_full_window_submits_nothing) {
    const submitter *self = new_submitter(t);
    const hd_data x = self->task.uses[0].data;
    const hd_task_desc desc = describe(&self->task);
    gate *hold = new_gate(t);
    SUBMIT(t, .uses = {hd_rw(x)}, .gate = hold);
    for (int i = 1; i < WINDOW; i++) OK(hd_try_submit(t->rt, &desc, NULL));
    const uint64_t submitted = counters(t, HD_ALL_DEVICES).tasks_submitted;
    hd_task refused = {0};
    GIVES(HD_BUSY, hd_try_submit(t->rt, &desc, &refused));
    assert_int_equal(refused.id, 0);
    assert_int_equal(counters(t, HD_ALL_DEVICES).tasks_submitted, submitted);
    open_gate(hold);
    AWAIT(hd_try_submit(t->rt, &desc, NULL) == HD_OK);
    DATUM_IS(t, x, WINDOW);
}

TEST(a_full_window_behind_an_acquire_grows) {
    submitter *self = new_submitter(t);
    const hd_data x = self->task.uses[0].data;
    hd_view view;
    OK(hd_acquire(t->rt, hd_rw(x), &view));
    SUBMIT(t, .delay_us = SLOW_US);
    submit_many(self);
    const hd_task_desc desc = describe(&self->task);
    OK(hd_try_submit(t->rt, &desc, NULL));
    fill_words(view.ptr, WORDS, 1000);
    OK(hd_release(t->rt, x));
    DATUM_IS(t, x, 1000 + MANY + 1);
}

TEST(it_does_not_grow_for_another_threads_acquire) {
    submitter *other = new_submitter(t);
    const hd_data x = other->task.uses[0].data;
    OK(hd_acquire(t->rt, hd_rw(x), NULL));
    start_thread(submit_many, other);
    AWAIT(other->submitted >= WINDOW - 1);
    sleep_us(3 * SLOW_US);
    const int submitted = other->submitted;
    OK(hd_release(t->rt, x));
    join_threads();
    assert_in_range(submitted, WINDOW - 1, WINDOW);
    DATUM_IS(t, x, MANY);
}

TEST(a_task_that_submits_never_blocks) {
    for (int on_host = 0; on_host < 2; on_host++) {
        submitter *inner = new_submitter(t);
        const hd_use x = inner->task.uses[0];
        /* Its children wait for it, so none of them can make room. */
        submit_body(t, (hd_task_desc){.on = on_host ? hd_on_host() : hd_on_device(0), .uses = {x}},
                    submit_many_inside, inner);
        OK(hd_wait(t->rt));
        DATUM_IS(t, x.data, MANY);
    }
}

TEST(the_default_is_4096_tasks) {
    enum { DEFAULT_WINDOW = 4096 };
    const hd_group group = new_group(t);
    gate *hold = new_gate(t);
    const step behind = {.after = SUBMIT(t, .on = hd_on_host(), .gate = hold), .group = group};
    const hd_task_desc desc = describe(&behind);
    int unfinished = 1;
    while (unfinished <= DEFAULT_WINDOW && hd_try_submit(t->rt, &desc, NULL) == HD_OK) unfinished++;
    OK(hd_group_cancel(t->rt, group));
    open_gate(hold);
    GIVES(HD_ERR_CANCELLED, hd_group_wait(t->rt, group));
    assert_int_equal(unfinished, DEFAULT_WINDOW);
}

static int resubmit_until_told(const hd_call *call);

typedef struct endless {
    hd_runtime *rt;
    atomic_bool stop;
} endless;

static hd_status submit_endless(endless *work) {
    const hd_task_desc again = {
        .cpu = resubmit_until_told, .on = hd_on_host(), .args = &work, .args_bytes = sizeof work};
    return hd_submit(work->rt, &again, NULL);
}

static int resubmit_until_told(const hd_call *call) {
    endless *const work = *(endless *const *)hd_args(call);
    return atomic_load(&work->stop) ? 0 : (int)submit_endless(work);
}

TEST(other_work_that_never_lets_up_does_not_block_a_holder) {
    use_new_runtime(t, (hd_config){.window = 4});
    endless *const work = host_memory(sizeof *work);
    work->rt = t->rt;
    const wrapped x = wrap_words(t, 0);
    OK(submit_endless(work));
    OK(hd_acquire(t->rt, hd_rw(x.data), NULL));
    for (int i = 0; i < 20; i++) SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1);
    OK(hd_release(t->rt, x.data));
    atomic_store(&work->stop, true);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 20);
}
