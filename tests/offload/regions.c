/* On a GPU these need offloading to work: they fail where it does not. */
#include "step.h"
#include "unoffloaded.h"

#include <heddle/omp.h>

enum { ROUNDS = 12, PATIENCE_SECONDS = 3 };

/* What a region saw from inside. */
typedef struct witness {
    int on_gpu;
    uintptr_t address;
} witness;

static hd_task submit_omp_body(const fixture *t, hd_task_desc desc, hd_body body, void *context) {
    desc.omp = body;
    desc.args = &context;
    desc.args_bytes = sizeof context;
    hd_task task = {0};
    OK(hd_submit(t->rt, &desc, &task));
    return task;
}

static int triple(const hd_call *call) {
    uint32_t *words = hd_ptr(call, 0);
    if (hd_omp_device(call) < 0) return 1;
    witness seen = {0};
#pragma omp target teams distribute parallel for simd num_teams(2) thread_limit(2) is_device_ptr(words)      \
    map(tofrom                                                                                               \
        : seen)
    for (size_t i = 0; i < WORDS; i++) {
        words[i] *= 3;
        if (i == 0) {
            seen.on_gpu = !omp_is_initial_device();
            seen.address = (uintptr_t)words;
        }
    }
    witness *report = context_of(call);
    if (report) *report = seen;
    return 0;
}

static hd_task submit_triple(const fixture *t, hd_place on, hd_data data, witness *seen) {
    return submit_omp_body(t, (hd_task_desc){.on = on, .uses = {hd_rw(data)}}, triple, seen);
}

static uint64_t bytes_copied(const fixture *t) {
    const hd_counters all = counters(t, HD_ALL_DEVICES);
    return all.bytes_to_device + all.bytes_to_host + all.bytes_peer + all.bytes_staged;
}

TEST(a_region_runs_on_the_device_itself_and_nothing_is_copied) {
    for (int d = 0; d < t->devices; d++) {
        const hd_data data = alloc_words(t);
        probe *writer = new_probes(1);
        witness *seen = host_memory(sizeof *seen);
        const uint64_t before = bytes_copied(t);
        SUBMIT(t, .on = hd_on_device(d), .uses = {hd_write(data)}, .add = 5, .probe = writer);
        OK(hd_task_wait(t->rt, submit_triple(t, hd_on_device(d), data, seen)));
        assert_int_equal(seen->on_gpu, is_gpu(t, d));
        assert_int_equal(seen->address, (uintptr_t)(void *)writer->output);
        assert_int_equal(bytes_copied(t), before);
        DATUM_IS(t, data, 15);
    }
}

/* Adding and tripling do not commute. */
TEST(regions_and_other_bodies_keep_their_order_within_and_across_devices) {
    const hd_data data = alloc_words(t);
    uint32_t expected = 0;
    for (int round = 0; round < ROUNDS; round++, expected = (expected + 1) * 3) {
        SUBMIT(t, .on = nth_device(t, round / 2), .uses = {hd_rw(data)}, .add = 1, .delay_us = SLOW_US);
        submit_triple(t, nth_device(t, round / 3), data, NULL);
    }
    DATUM_IS(t, data, expected);
}

typedef struct vigil {
    gate *door; /* only `entered` is used */
    uint32_t *signal;
    uint32_t received;
} vigil;

/* GCC's plain and volatile loads may be served from a cache of the GPU, so it polls with an atomic addition.
 */
static int await_signal(const hd_call *call) {
    vigil *own = context_of(call);
    uint32_t *entered = &own->door->entered, *signal = own->signal, received = 0;
    if (hd_omp_device(call) < 0) return 1;
#pragma omp target is_device_ptr(entered, signal) map(tofrom : received)
    {
        *entered = 1;
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        const double end = omp_get_wtime() + PATIENCE_SECONDS;
        while (!received && omp_get_wtime() < end) received = __atomic_fetch_add(signal, 0, __ATOMIC_SEQ_CST);
    }
    own->received = received;
    return 0;
}

static int nothing(const hd_call *call) { return hd_omp_device(call) < 0; }

TEST(a_cuda_task_of_the_same_device_starts_and_ends_during_a_region) {
    enum { QUEUED_REGIONS = 100 }; /* more than a device has room for */
    skip_unless(is_gpu(t, 0));
    vigil *own = host_memory(sizeof *own);
    *own = (vigil){.door = new_gate(t), .signal = device_memory(t, 0, BYTES)};
    SUBMIT(t, .on = hd_on_device(0), .to = own->signal, .add = 0); /* also loads the kernel */
    OK(hd_wait(t->rt));
    const hd_task region = submit_omp_body(t, (hd_task_desc){.on = hd_on_device(0)}, await_signal, own);
    AWAIT(__atomic_load_n(&own->door->entered, __ATOMIC_ACQUIRE) || hd_task_query(t->rt, region) != HD_BUSY);
    for (int i = 0; i < QUEUED_REGIONS; i++)
        submit_omp_body(t, (hd_task_desc){.on = hd_on_device(0)}, nothing, NULL);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .add = 7)));
    SUBMIT(t, .on = hd_on_device(0), .to = own->signal, .add = 7);
    OK(hd_wait(t->rt));
    assert_int_equal(own->received, 7);
}

/* The second region reads what other lanes of the first wrote. */
static int reduce_through_scratch(const hd_call *call) {
    uint32_t *lowest = hd_ptr(call, 0), *total = hd_ptr(call, 1), *scratch = hd_scratch(call);
    if (hd_omp_device(call) < 0) return 1;
#pragma omp target teams distribute parallel for simd num_teams(2) thread_limit(2) is_device_ptr(scratch)
    for (uint32_t i = 0; i < WORDS; i++) scratch[i] = i;
#pragma omp target teams distribute parallel for simd num_teams(2) thread_limit(2)                           \
    is_device_ptr(lowest, total, scratch)
    for (uint32_t i = 0; i < WORDS; i++) {
        const uint32_t value = scratch[i] + scratch[WORDS - 1 - i];
        total[i] += value;
        if (value < lowest[i]) lowest[i] = value;
    }
    return 0;
}

TEST(regions_reduce_and_have_scratch) {
    const hd_data lowest = wrap_words(t, 1000).data, total = wrap_words(t, 1).data;
    for (int round = 0; round < ROUNDS; round++) {
        const hd_task_desc task = {.on = nth_device(t, round),
                                   .uses = {hd_reduce(lowest, hd_builtin(HD_MIN, HD_U32)), sum_into(total)},
                                   .scratch_bytes = BYTES};
        submit_omp_body(t, task, reduce_through_scratch, NULL);
    }
    DATUM_IS(t, lowest, WORDS - 1);
    DATUM_IS(t, total, 1 + ROUNDS * (WORDS - 1));
}

/* A region that ended during a capture would end the process. */
TEST(regions_run_beside_the_capture_of_a_replay) {
    const hd_data counted = alloc_words(t), tripled = wrap_words(t, 1).data;
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < ROUNDS; i++)
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(counted)}, .add = 1, .stall_us = SLOW_US);
    const hd_recording recording = end_recording(t);
    uint32_t expected = 1;
    for (int i = 0; i < 20 * ROUNDS; i++, expected *= 3) submit_triple(t, nth_device(t, 1), tripled, NULL);
    for (int i = 0; i < 3; i++) OK(hd_replay(t->rt, recording));
    DATUM_IS(t, counted, 3 * ROUNDS);
    DATUM_IS(t, tripled, expected);
}

static void assert_cpu_only(const fixture *t, hd_body body, hd_status on_gpu) {
    const hd_data data = alloc_words(t);
    submit_omp_body(t, (hd_task_desc){.on = hd_on_device(0), .uses = {hd_rw(data)}}, body, NULL);
    GIVES(is_gpu(t, 0) ? on_gpu : HD_OK, hd_wait(t->rt));
    if (is_gpu(t, 0)) ERROR_NAMES("would run on the CPU with GPU pointers");
    assert_usable(t);
}

TEST(a_body_that_was_linked_without_offloading_is_refused_on_a_gpu) {
    assert_cpu_only(t, unoffloaded_careless_body, HD_ERR_UNSUPPORTED);
}

static int delegate(const hd_call *call) { return unoffloaded_careful_body(call); }

TEST(hd_omp_device_refuses_such_regions_behind_another_body) { assert_cpu_only(t, delegate, HD_ERR_TASK); }
