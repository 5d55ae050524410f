/* Captured bodies that copy from their arguments, or submit. */
#include "recorded.h"

#include <cuda_runtime_api.h>

/* The graph keeps the address, and reads it at every launch. */
static int upload_args(const hd_call *call) {
    return (int)cudaMemcpyAsync(hd_ptr(call, 0), hd_args(call), BYTES, cudaMemcpyHostToDevice,
                                hd_cuda_stream(call));
}

/* The uploaded words are added to `total`. */
static hd_task submit_upload(const fixture *t, hd_data total, uint32_t value) {
    uint32_t words[WORDS];
    const hd_data uploaded = alloc_words(t);
    const hd_task_desc desc = {.cuda = upload_args,
                               .on = hd_on_device(0),
                               .uses = {hd_write(uploaded)},
                               .args = fill_words(words, WORDS, value),
                               .args_bytes = BYTES};
    hd_task handle = {0};
    OK(hd_submit(t->rt, &desc, &handle));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(uploaded), hd_rw(total)});
    return handle;
}

static void set_upload(const fixture *t, hd_recording recording, hd_task task, uint32_t value) {
    uint32_t words[WORDS];
    OK(hd_recording_set_args(t->rt, recording, task, fill_words(words, WORDS, value), BYTES));
}

TEST(a_copy_from_the_arguments_outlasts_changes_to_anothers_and_follows_its_own) {
    enum { CHANGES = 6 };
    skip_unless(is_gpu(t, 0));
    const hd_data totals[2] = {wrap_words(t, 0).data, wrap_words(t, 0).data};
    uint32_t values[2] = {1, 1000}, expected[2] = {0};
    OK(hd_recording_begin(t->rt));
    const hd_task first = submit_upload(t, totals[0], values[0]);
    const hd_task second = submit_upload(t, totals[1], values[1]);
    const hd_recording recording = end_recording(t);
    const hd_task tasks[2] = {first, second};
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    /* Waiting lets old arguments be freed and reused. Not waiting changes them under queued replays. */
    for (int waits = 1; waits >= 0; waits--)
        for (size_t changed = 0; changed < 2; changed++) {
            for (int round = 0; round < CHANGES; round++) {
                OK(hd_replay(t->rt, recording));
                for (size_t i = 0; i < 2; i++) expected[i] += values[i];
                if (waits) OK(hd_wait(t->rt));
                values[changed] += 17;
                set_upload(t, recording, tasks[changed], values[changed]);
            }
            OK(hd_wait(t->rt));
            for (size_t i = 0; i < 2; i++) DATUM_IS(t, totals[i], expected[i]);
        }
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, graph_launches), 4 * CHANGES);
}

typedef struct parent {
    hd_runtime *rt;
    step child;
    bool hides_the_error;
} parent;

static int submit_child(const hd_call *call) {
    const parent *self = context_of(call);
    const hd_task_desc desc = describe(&self->child);
    const hd_status status = hd_submit(self->rt, &desc, NULL);
    return self->hides_the_error ? 0 : (int)status;
}

/* Its child adds 1 to `children`, and the tasks around it count `other` up twice. */
static hd_recording record_parent(const fixture *t, uint64_t flags, bool hides_the_error, hd_data children,
                                  hd_data other) {
    const hd_place on = hd_on_device(0);
    parent *self = host_memory(sizeof *self);
    *self = (parent){t->rt, {.on = on, .uses = {hd_rw(children)}, .add = 1}, hides_the_error};
    OK(hd_recording_begin(t->rt));
    count_up(t, on, other);
    submit_body(t, (hd_task_desc){"parent", .on = on, .flags = flags}, submit_child, self);
    count_up(t, on, other);
    return end_recording(t);
}

TEST(a_body_that_submits_fails_alone_and_names_the_eager_flag) {
    skip_unless(is_gpu(t, 0));
    for (int hides = 0; hides < 2; hides++) {
        const hd_data children = wrap_words(t, 0).data, other = alloc_words(t);
        const hd_recording recording = record_parent(t, 0, hides, children, other);
        for (int round = 1; round <= 2; round++) {
            OK(hd_replay(t->rt, recording));
            GIVES(HD_ERR_UNSUPPORTED, hd_wait(t->rt));
            ERROR_NAMES("parent");
            ERROR_NAMES("HD_EAGER");
            DATUM_IS(t, children, 0);
            DATUM_IS(t, other, round * 2 * STRETCH);
        }
    }
}

typedef struct request {
    hd_runtime *rt;
    hd_data data;
    hd_array array;
    hd_pipeline *pipeline;
    int kind;
} request;

static int make_request(const hd_call *call) {
    const request *self = context_of(call);
    const hd_collective_desc barrier = {.kind = HD_COLLECTIVE_BARRIER, .ranks = 1, .inputs = &self->data};
    if (self->kind == 0) return (int)hd_collective(self->rt, &barrier);
    if (self->kind == 1) return (int)hd_array_gather(self->rt, self->array, self->data);
    return (int)hd_pipeline_try_push(self->pipeline, &(hd_item){.bytes = BYTES});
}

TEST(other_ways_of_making_work_need_the_eager_flag_too) {
    skip_unless(is_gpu(t, 0));
    const hd_stage stage = {.cpu = step_body, .args = &(step){0}, .args_bytes = sizeof(step)};
    const hd_data other = alloc_words(t);
    request *self = host_memory(sizeof *self);
    *self = (request){t->rt, alloc_words(t), new_array(t, (hd_array_desc){.rows = BYTES}),
                      new_pipeline(t, (hd_pipeline_desc){.stages = &stage, .stage_count = 1}), 0};
    for (; self->kind < 3; self->kind++) {
        OK(hd_recording_begin(t->rt));
        count_up(t, hd_on_device(0), other);
        submit_body(t, (hd_task_desc){"parent", .on = hd_on_device(0)}, make_request, self);
        count_up(t, hd_on_device(0), other);
        OK(hd_replay(t->rt, end_recording(t)));
        GIVES(HD_ERR_UNSUPPORTED, hd_wait(t->rt));
        ERROR_NAMES("HD_EAGER");
    }
}

TEST(an_eager_body_submits_at_every_replay) {
    enum { REPLAYS = 5 };
    skip_unless(is_gpu(t, 0));
    const hd_data children = alloc_words(t), other = alloc_words(t);
    replay_times(t, record_parent(t, HD_EAGER, false, children, other), REPLAYS);
    OK(hd_wait(t->rt));
    DATUM_IS(t, children, REPLAYS);
    DATUM_IS(t, other, REPLAYS * 2 * STRETCH);
}
