/* Many threads on one runtime, several runtimes in one process, and calls from inside bodies. */
#include "step.h"

enum { THREADS = 8, ROUNDS = 40 };

typedef struct worker {
    hd_runtime *rt;
    int index;
    hd_data shared;
    uint32_t own[WORDS];
    hd_status status, group_status;
} worker;

static hd_status submit_step(hd_runtime *rt, step task) {
    const hd_task_desc desc = describe(&task);
    return hd_submit(rt, &desc, NULL);
}

/* Odd workers fail once, in their own group. */
static void *work(void *context) {
    worker *self = context;
    hd_runtime *rt = self->rt;
    hd_group group = {0};
    hd_data own = {0};
    hd_status status = hd_group_create(rt, &group);
    if (!status) status = hd_wrap(rt, &(hd_data_desc){.host = self->own, .bytes = BYTES}, &own);
    if (!status) status = submit_step(rt, (step){.result = self->index % 2, .group = group});
    for (int i = 0; !status && i < ROUNDS; i++) {
        const hd_place on = i % 8 ? hd_on_device((self->index + i / 8) % hd_device_count(rt)) : hd_on_host();
        status = submit_step(rt, (step){.on = on, .uses = {hd_rw(own)}, .add = 1, .group = group});
        if (!status) status = submit_step(rt, (step){.uses = {hd_rw(self->shared)}, .add = 1});
        if (!status && i % 16 == 0) status = hd_acquire(rt, hd_read(self->shared), NULL);
        if (!status && i % 16 == 0) status = hd_release(rt, self->shared);
    }
    self->group_status = hd_group_destroy(rt, group);
    self->status = status ? status : hd_unwrap(rt, own, NULL);
    return NULL;
}

static worker *start_workers(const fixture *t) {
    worker *workers = host_memory(THREADS * sizeof *workers);
    const hd_data shared = alloc_words(t);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.rt = t->rt, .index = i, .shared = shared};
        start_thread(work, &workers[i]);
    }
    return workers;
}

static void check_workers(const fixture *t, const worker *workers) {
    join_threads();
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(workers[i].status, HD_OK);
        assert_int_equal(workers[i].group_status, i % 2 ? HD_ERR_TASK : HD_OK);
        WORDS_ARE(workers[i].own, ROUNDS);
    }
    DATUM_IS(t, workers->shared, THREADS * ROUNDS);
}

TEST(many_submit_at_once) { check_workers(t, start_workers(t)); }

TEST(many_submit_through_a_small_window) {
    use_runtime(t, (hd_config){.window = 4});
    const worker *workers = start_workers(t);
    OK(hd_wait(t->rt));
    check_workers(t, workers);
}

TEST(two_runtimes_work_at_once_and_end_apart) {
    fixture other;
    use_new_runtime(&other, (hd_config){0});
    const worker *ours = start_workers(t);
    const worker *theirs = start_workers(&other);
    SUBMIT(&other, .result = 1);
    check_workers(t, ours);
    check_workers(&other, theirs);
    OK(hd_wait(t->rt));
    GIVES(HD_ERR_TASK, hd_wait(other.rt));
    SUBMIT(t, .uses = {hd_write(ours->shared)}, .add = 5, .delay_us = SLOW_US);
    destroy_runtime(&other);
    DATUM_IS(t, ours->shared, 5);
    assert_usable(t);
}

typedef struct tree {
    hd_runtime *rt;
    hd_data leaves;
    int depth;
} tree;

static int branch(const hd_call *call) {
    tree child = *(const tree *)hd_args(call);
    if (child.depth-- == 0)
        return (int)submit_step(child.rt, (step){.uses = {hd_rw(child.leaves)}, .add = 1});
    hd_task_desc desc = {.cpu = branch, .cuda = branch, .args = &child, .args_bytes = sizeof child};
    const hd_status status = hd_submit(child.rt, &desc, NULL);
    desc.on = hd_on_host();
    return (int)(status ? status : hd_submit(child.rt, &desc, NULL));
}

TEST(a_wait_covers_the_tasks_that_tasks_submit) {
    const wrapped leaves = wrap_words(t, 0);
    const tree root = {t->rt, leaves.data, 6};
    OK(hd_submit(t->rt,
                 &(hd_task_desc){.cpu = branch, .cuda = branch, .args = &root, .args_bytes = sizeof root},
                 NULL));
    OK(hd_wait(t->rt));
    WORDS_ARE(leaves.host, 1 << root.depth);
}

typedef struct waiter {
    fixture t;
    hd_task task;
    hd_data data;
    hd_group group;
    hd_stream stream;
    hd_event event;
    hd_pipeline *pipeline;
} waiter;

#define MUST_REFUSE(wait)                                                                                    \
    if ((wait) != HD_ERR_DEADLOCK) return hd_fail(call, "%s was not refused", #wait)

static int wait_in_every_way(const hd_call *call) {
    const waiter *with = context_of(call);
    MUST_REFUSE(hd_wait(with->t.rt));
    MUST_REFUSE(hd_task_wait(with->t.rt, with->task));
    MUST_REFUSE(hd_acquire(with->t.rt, hd_read(with->data), NULL));
    MUST_REFUSE(hd_unwrap(with->t.rt, with->data, NULL));
    MUST_REFUSE(hd_group_wait(with->t.rt, with->group));
    MUST_REFUSE(hd_group_destroy(with->t.rt, with->group));
    MUST_REFUSE(hd_pipeline_pop(with->pipeline, &(hd_result){0}));
    MUST_REFUSE(hd_team_sync(with->t.team));
    MUST_REFUSE(hd_stream_sync(with->t.team, with->stream));
    MUST_REFUSE(hd_event_sync(with->t.team, with->event));
    MUST_REFUSE(hd_mem_alloc(with->t.team, 0, 1, &(void *){NULL}));
    return (int)hd_task_query(with->t.rt, with->task);
}

TEST(waiting_inside_a_body_is_an_error) {
    const hd_stage stage = {.cpu = step_body};
    waiter *with = host_memory(sizeof *with);
    *with = (waiter){*t,
                     SUBMIT(t, .name = "finished"),
                     wrap_words(t, 3).data,
                     new_group(t),
                     new_stream(t, 0),
                     new_event(t, 0),
                     new_pipeline(t, (hd_pipeline_desc){.stages = &stage, .stage_count = 1})};
    OK(hd_wait(t->rt));
    submit_body(t, (hd_task_desc){.on = hd_on_host()}, wait_in_every_way, with);
    submit_body(t, (hd_task_desc){.on = hd_on_device(0)}, wait_in_every_way, with);
    OK(hd_wait(t->rt));
    OK(hd_stream_launch(
        t->team, with->stream,
        &(hd_launch_desc){
            .cpu = wait_in_every_way, .cuda = wait_in_every_way, .args = &with, .args_bytes = sizeof with}));
    OK(hd_stream_sync(t->team, with->stream));
    DATUM_IS(t, with->data, 3);
}

TEST(the_host_pool_has_the_threads_asked_for) {
    enum { POOL = 3 };
    use_new_runtime(t, (hd_config){.devices = "host:1", .host_threads = POOL});
    gate *hold = new_gate(t);
    probe *begun = new_probes(1);
    for (int i = 0; i < POOL + 1; i++) SUBMIT(t, .on = hd_on_host(), .gate = hold, .probe = begun);
    AWAIT(begun->runs >= POOL);
    sleep_us(SLOW_US);
    assert_int_equal(begun->runs, POOL);
}
