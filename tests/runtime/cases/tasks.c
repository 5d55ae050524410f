/* What a descriptor may say, and what a body gets to see. */
#include "step.h"

#include <stdalign.h>
#include <string.h>

typedef struct sighting {
    const void *args;
    int device;
    bool has_stream, was_cuda_body;
} sighting;

static sighting seen;

static int cpu_witness(const hd_call *call) {
    seen = (sighting){hd_args(call), hd_call_device(call), hd_cuda_stream(call) != NULL, false};
    return 0;
}

static int cuda_witness(const hd_call *call) {
    cpu_witness(call);
    seen.was_cuda_body = true;
    return 0;
}

static sighting witness(const fixture *t, hd_task_desc desc) {
    seen = (sighting){.device = HD_ALL_DEVICES};
    OK(hd_submit(t->rt, &desc, NULL));
    OK(hd_wait(t->rt));
    return seen;
}

TEST(the_body_suits_the_place) {
    for (int d = HD_HOST; d < t->devices; d++) {
        const hd_place on = d == HD_HOST ? hd_on_host() : hd_on_device(d);
        const sighting body = witness(t, (hd_task_desc){.cpu = cpu_witness, .cuda = cuda_witness, .on = on});
        const bool on_gpu = d != HD_HOST && is_gpu(t, d);
        assert_int_equal(body.device, d);
        assert_int_equal(body.was_cuda_body, on_gpu);
        assert_int_equal(body.has_stream, on_gpu);
        assert_null(body.args);
    }
}

TEST(a_lone_body_runs_where_it_can) {
    bool has_gpu = false;
    bool has_host_device = false;
    for (int d = 0; d < t->devices; d++) *(is_gpu(t, d) ? &has_gpu : &has_host_device) = true;
    for (int round = 0; round < 2 * t->devices; round++) {
        const int device = witness(t, (hd_task_desc){.cpu = cpu_witness}).device;
        assert_true(has_host_device ? !is_gpu(t, device) : device == HD_HOST);
        if (has_gpu) assert_true(is_gpu(t, witness(t, (hd_task_desc){.cuda = cuda_witness}).device));
    }
    if (!has_gpu) GIVES(HD_ERR_INVALID, hd_submit(t->rt, &(hd_task_desc){.cuda = cuda_witness}, NULL));
}

TEST(arguments_are_aligned_as_by_malloc) {
    const char *bytes = host_memory(8 * KIB);
    for (size_t size = 1; size < 8 * KIB; size *= 3) {
        const sighting body = witness(
            t, (hd_task_desc){"odd", cpu_witness, cuda_witness, .args = bytes + 1, .args_bytes = size});
        assert_non_null(body.args);
        assert_int_equal((uintptr_t)body.args % alignof(max_align_t), 0);
    }
}

TEST(arguments_and_names_are_copied) {
    const hd_data x = alloc_words(t);
    char name[] = "original";
    step task = {.name = name, .uses = {hd_rw(x)}, .add = 5};
    OK(hd_acquire(t->rt, hd_rw(x), NULL));
    submit(t, &task);
    task = (step){.name = name, .uses = {hd_read(x)}, .result = 1};
    submit(t, &task);
    memset(&task, 0, sizeof task);
    memset(name, 'x', sizeof name - 1);
    OK(hd_release(t->rt, x));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("original");
    DATUM_IS(t, x, 5);
}

enum { MANY_USES = 100 };

static int number_the_uses(const hd_call *call) {
    int error = 0;
    for (uint32_t i = 0; i < MANY_USES && !error; i++)
        error = perform(call, &(sum){.add = i, .out = hd_ptr(call, i), .words = WORDS});
    return error;
}

TEST(more_uses_are_numbered_after_the_inline_ones) {
    hd_use uses[MANY_USES];
    for (size_t i = 0; i < MANY_USES; i++) uses[i] = hd_write(alloc_words(t));
    for (size_t inline_count = 0; inline_count <= HD_INLINE_USES; inline_count += 4) {
        hd_task_desc desc = {.more_uses = uses + inline_count, .more_use_count = MANY_USES - inline_count};
        memcpy(desc.uses, uses, inline_count * sizeof *uses);
        submit_body(t, desc, number_the_uses, NULL);
        for (size_t i = 0; i < MANY_USES; i++) DATUM_IS(t, uses[i].data, i);
    }
}

TEST(a_datum_may_appear_twice) {
    const hd_data x = wrap_words(t, 1).data;
    SUBMIT(t, .on = nth_device(t, 0), .uses = {hd_write(x), hd_read(x)}, .add = 1);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(x), hd_read(x), hd_rw(x)});
    DATUM_IS(t, x, 6);
}

TEST(replicas_are_separate_memories) {
    const wrapped x = wrap_words(t, 0);
    probe *writers = new_probes((size_t)t->devices + 1);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x.data)}, .probe = &writers[0]);
    for (int d = 0; d < t->devices; d++) {
        OK(hd_task_wait(t->rt,
                        SUBMIT(t, .on = hd_on_device(d), .uses = {hd_rw(x.data)}, .probe = &writers[d + 1])));
        assert_ptr_not_equal(writers[d + 1].output, writers[d].output);
        assert_ptr_not_equal(writers[d + 1].output, x.host);
    }
    assert_ptr_equal(writers[0].output, x.host);
}

/* Parks a value in the scratch for a while; a task that shared it would change that. */
static int pass_through_scratch(const hd_call *call) {
    uint32_t *scratch = hd_scratch(call);
    if (!scratch) return hd_fail(call, "no scratch");
    const int error =
        perform(call, &(sum){.in = {hd_ptr(call, 0)}, .in_count = 1, .out = scratch, .words = WORDS});
    const sum back = {
        .delay_us = 300, .add = 1, .in = {scratch}, .in_count = 1, .out = hd_ptr(call, 0), .words = WORDS};
    return error ? error : perform(call, &back);
}

TEST(scratch_is_for_one_task_alone) {
    enum { TASKS = 24 };
    wrapped data[TASKS];
    for (uint32_t i = 0; i < TASKS; i++) data[i] = wrap_words(t, 10 * i);
    for (int i = 0; i < TASKS; i++) {
        const hd_place on = i % 4 ? nth_device(t, i % 2) : hd_on_host();
        submit_body(t, (hd_task_desc){.on = on, .uses = {hd_rw(data[i].data)}, .scratch_bytes = BYTES},
                    pass_through_scratch, NULL);
    }
    OK(hd_wait(t->rt));
    for (int i = 0; i < TASKS; i++) WORDS_ARE(data[i].host, 10 * i + 1);
}

typedef enum accessor { PTR, LENGTH, VIEW, SET_LENGTH, ACCESSORS } accessor;

typedef struct overreach {
    accessor call;
    bool got_nothing;
} overreach;

static int ask_for_a_missing_use(const hd_call *call) {
    overreach *attempt = context_of(call);
    attempt->got_nothing = attempt->call == PTR      ? !hd_ptr(call, 1)
                           : attempt->call == LENGTH ? !hd_bytes(call, 1)
                           : attempt->call == VIEW   ? !hd_view_of(call, 1).ptr && !hd_view_of(call, 1).bytes
                                                     : hd_set_bytes(call, 1, 0) != 0;
    return 0;
}

TEST(a_use_out_of_range_fails_the_task) {
    const hd_data x = alloc_words(t);
    overreach *attempt = host_memory(sizeof *attempt);
    for (accessor call = PTR; call < ACCESSORS; call++) {
        *attempt = (overreach){call, false};
        submit_body(t, (hd_task_desc){.name = "greedy", .uses = {hd_write(x)}}, ask_for_a_missing_use,
                    attempt);
        assert_true(hd_wait(t->rt) >= HD_ERR_INVALID);
        ERROR_NAMES("greedy");
        assert_true(attempt->got_nothing);
    }
}

TEST(a_bad_descriptor_submits_nothing) {
    const hd_data x = alloc_words(t);
    const hd_body body = cpu_witness;
    const hd_task_desc bad[] = {
        {.name = "no body"},
        {"past the last device", body, body, .on = hd_on_device(t->devices)},
        {"negative device", body, body, .on = hd_on_device(-3)},
        {"unknown place", body, body, .on = {HD_ON_HOST + 1, 0}},
        {"kernel on the host", .cuda = body, .on = hd_on_host()},
        {"wrong body", is_gpu(t, 0) ? body : NULL, is_gpu(t, 0) ? NULL : body, .on = hd_on_device(0)},
        {"unknown mode", body, body, .uses = {hd_rw(x), {x, 64, 0}}},
        {"no arguments", body, body, .args_bytes = 4},
        {"no more uses", body, body, .more_use_count = 1},
        {"no predecessors", body, body, .after_count = 1},
    };
    const uint64_t submitted = counters(t, HD_ALL_DEVICES).tasks_submitted;
    for (size_t i = 0; i < COUNT(bad); i++)
        check_status(HD_ERR_INVALID, hd_submit(t->rt, &bad[i], NULL), bad[i].name, __FILE__, __LINE__);
    assert_int_equal(counters(t, HD_ALL_DEVICES).tasks_submitted, submitted);
    DATUM_IS(t, x, 0);
}

TEST(completion_can_be_tested) {
    gate *hold = new_gate(t);
    const hd_task first = SUBMIT(t, .gate = hold);
    const hd_task second = SUBMIT(t, .after = first);
    await_entry(hold);
    GIVES(HD_BUSY, hd_task_query(t->rt, first));
    GIVES(HD_BUSY, hd_task_query(t->rt, second));
    open_gate(hold);
    AWAIT(hd_task_query(t->rt, second) != HD_BUSY);
    OK(hd_task_query(t->rt, second));
    OK(hd_task_query(t->rt, first));
    OK(hd_task_wait(t->rt, SUBMIT(t, .after = first)));
}
