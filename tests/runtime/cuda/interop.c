/* Heddle inside a CUDA program, which works in GPU 0's primary context. That may not be a device's context,
 * so the program reaches replicas by copies, and its kernels touch pinned memory only. */
#include "step.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <heddle/cuda.h>

#define CUDA(call) assert_int_equal(call, cudaSuccess)

/* A stream of the program's own, in a context where the test kernel is loaded. */
static cudaStream_t own_stream(const fixture *t) {
    static cudaStream_t stream;
    skip_unless(is_gpu(t, 0));
    if (stream) return stream;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA(enqueue_sum(&(sum){0}, stream));
    CUDA(cudaStreamSynchronize(stream));
    return stream;
}

static void enqueue(cudaStream_t stream, sum work) { CUDA(enqueue_sum(&work, stream)); }

static void copy_words(cudaStream_t stream, void *to, const void *from) {
    CUDA(cudaMemcpyAsync(to, from, BYTES, cudaMemcpyDefault, stream));
}

static int last_gpu(const fixture *t) { return is_gpu(t, t->devices - 1) ? t->devices - 1 : 0; }

TEST(a_task_waits_for_the_programs_event) {
    cudaStream_t stream = own_stream(t);
    const hd_place places[] = {hd_on_device(0), hd_on_device(t->devices - 1), hd_on_host()};
    uint32_t *x = pinned_memory(t, (1 + COUNT(places)) * BYTES);
    gate *hold = new_gate(t);
    cudaEvent_t event = NULL;
    CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    enqueue(stream, (sum){hold, SLOW_US, .add = 5, .out = x, .words = WORDS});
    CUDA(cudaEventRecord(event, stream));
    hd_task reached;
    OK(hd_cuda_event_task(t->rt, event, &reached));
    CUDA(cudaEventDestroy(event));
    for (size_t i = 0; i < COUNT(places); i++)
        SUBMIT(t, .on = places[i], .after = reached, .from = x, .to = x + (i + 1) * WORDS);
    sleep_us(SLOW_US);
    GIVES(HD_BUSY, hd_task_query(t->rt, reached));
    open_gate(hold);
    OK(hd_wait(t->rt));
    OK(hd_task_query(t->rt, reached));
    ALL_EQUAL(x, (1 + COUNT(places)) * WORDS, 5);
}

TEST(an_event_may_be_unrecorded_or_recorded_again) {
    cudaStream_t stream = own_stream(t);
    uint32_t *x = pinned_memory(t, 2 * BYTES);
    cudaEvent_t event = NULL;
    CUDA(cudaEventCreate(&event));
    hd_task reached;
    OK(hd_cuda_event_task(t->rt, event, &reached));
    OK(hd_task_wait(t->rt, reached));

    enqueue(stream, (sum){.delay_us = 3 * SLOW_US, .add = 5, .out = x, .words = WORDS});
    CUDA(cudaEventRecord(event, stream));
    OK(hd_cuda_event_task(t->rt, event, &reached));
    /* This record is reached at once, and must not take the first one's place. */
    CUDA(cudaEventRecord(event, cudaStreamPerThread));
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .after = reached, .from = x, .to = x + WORDS)));
    WORDS_ARE(x + WORDS, 5);
    CUDA(cudaEventDestroy(event));
}

/* Tasks before and after, and between them the program adds 10 on its stream. */
static void add_between_tasks(const fixture *t, cudaStream_t stream, hd_place before, hd_place after) {
    const wrapped x = wrap_words(t, 1);
    uint32_t *bounce = pinned_memory(t, BYTES);
    SUBMIT(t, .on = before, .uses = {hd_rw(x.data)}, .add = 1, .delay_us = SLOW_US, .stall_us = SLOW_US);
    hd_view view;
    OK(hd_cuda_acquire(t->rt, hd_rw(x.data), last_gpu(t), stream, &view));
    assert_int_equal(view.bytes, BYTES);
    SUBMIT(t, .on = after, .uses = {hd_rw(x.data)}, .add = 100);
    copy_words(stream, bounce, view.ptr);
    enqueue(
        stream,
        (sum){.delay_us = SLOW_US, .add = 10, .in = {bounce}, .in_count = 1, .out = bounce, .words = WORDS});
    copy_words(stream, view.ptr, bounce);
    OK(hd_cuda_release(t->rt, x.data, stream));
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 112);
}

TEST(the_programs_stream_works_between_tasks) {
    cudaStream_t stream = own_stream(t);
    const hd_place places[] = {hd_on_device(0), hd_on_device(t->devices - 1), hd_on_host()};
    for (size_t before = 0; before < COUNT(places); before++)
        for (size_t after = 0; after < COUNT(places); after++)
            add_between_tasks(t, stream, places[before], places[after]);
}

TEST(the_default_streams_work_too) {
    own_stream(t);
    const cudaStream_t streams[] = {NULL, cudaStreamLegacy, cudaStreamPerThread};
    for (size_t i = 0; i < COUNT(streams); i++)
        add_between_tasks(t, streams[i], hd_on_device(0), hd_on_device(0));
}

TEST(wrapped_device_memory_needs_no_view) {
    cudaStream_t stream = own_stream(t);
    uint32_t *const own = device_memory(t, 0, BYTES);
    const hd_data x = new_data(t, (hd_data_desc){.host = own, .bytes = BYTES});
    for (uint32_t round = 1; round <= 2; round++) {
        OK(hd_cuda_acquire(t->rt, hd_write(x), 0, stream, NULL));
        enqueue(stream, (sum){.delay_us = SLOW_US, .add = round, .out = own, .words = WORDS});
        OK(hd_cuda_release(t->rt, x, stream));
        SUBMIT(t, .on = hd_on_device(t->devices - 1), .uses = {hd_rw(x)}, .add = 10);
        DATUM_IS(t, x, round + 10);
    }
}

TEST(a_writer_waits_for_the_programs_read) {
    cudaStream_t stream = own_stream(t);
    const hd_data x = wrap_words(t, 7).data;
    uint32_t *copy = pinned_memory(t, BYTES);
    hd_view view;
    OK(hd_cuda_acquire(t->rt, hd_read(x), 0, stream, &view));
    enqueue(stream, (sum){.delay_us = 3 * SLOW_US});
    copy_words(stream, copy, view.ptr);
    OK(hd_cuda_release(t->rt, x, stream));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .add = 8);
    DATUM_IS(t, x, 8);
    WORDS_ARE(copy, 7);
}

TEST(acquire_and_release_do_not_wait_for_the_gpu) {
    cudaStream_t stream = own_stream(t);
    const hd_data x = alloc_words(t);
    uint32_t *copy = pinned_memory(t, BYTES);
    /* The first round has no gate, and does the allocations that might wait for a kernel. */
    gate *const holds[] = {NULL, new_gate(t)};
    for (int round = 0; round < 2; round++) {
        const hd_task writer =
            SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1, .gate = holds[round]);
        hd_view view;
        OK(hd_cuda_acquire(t->rt, hd_read(x), 0, stream, &view));
        copy_words(stream, copy, view.ptr);
        OK(hd_cuda_release(t->rt, x, stream));
        if (holds[round]) {
            GIVES(HD_BUSY, hd_task_query(t->rt, writer));
            open_gate(holds[round]);
        }
        CUDA(cudaStreamSynchronize(stream));
        WORDS_ARE(copy, round + 1);
        OK(hd_wait(t->rt));
    }
}

TEST(misuse_is_refused) {
    cudaStream_t stream = own_stream(t);
    const hd_data x = alloc_words(t);
    hd_view view;
    GIVES(HD_ERR_INVALID, hd_cuda_event_task(t->rt, NULL, &(hd_task){0}));
    GIVES(HD_ERR_INVALID, hd_cuda_release(t->rt, x, stream));
    GIVES(HD_ERR_INVALID, hd_cuda_acquire(t->rt, hd_read(x), t->devices, stream, &view));
    GIVES(HD_ERR_INVALID, hd_cuda_acquire(t->rt, hd_read(x), HD_HOST, stream, &view));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)}, .result = 1, .stall_us = SLOW_US);
    GIVES(HD_ERR_SKIPPED, hd_cuda_acquire(t->rt, hd_read(x), 0, stream, &view));
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    OK(hd_free(t->rt, x));
    GIVES(HD_ERR_STALE, hd_cuda_acquire(t->rt, hd_read(x), 0, stream, &view));
}

TEST(memory_that_the_program_pinned_is_not_staged) {
    own_stream(t);
    void *host = NULL;
    CUDA(cudaHostAlloc(&host, BYTES, cudaHostAllocPortable));
    const hd_data x = new_data(t, (hd_data_desc){.host = fill_words(host, WORDS, 1), .bytes = BYTES});
    const uint64_t before = counters(t, 0).bytes_pageable;
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 1);
    OK(hd_unwrap(t->rt, x, NULL));
    WORDS_ARE(host, 2);
    assert_int_equal(counters(t, 0).bytes_pageable, before);
    CUDA(cudaFreeHost(host));
}

TEST(memory_that_the_program_allocated_is_copied_by_hand) {
    own_stream(t);
    void *theirs = NULL;
    CUDA(cudaMalloc(&theirs, BYTES));
    uint32_t *const hops[] = {fill_words(host_memory(BYTES), WORDS, 3), theirs,
                              device_memory(t, t->devices - 1, BYTES), host_memory(BYTES)};
    const hd_stream stream = new_stream(t, 0);
    for (size_t i = 1; i < COUNT(hops); i++) OK(hd_stream_copy(t->team, stream, hops[i], hops[i - 1], BYTES));
    OK(hd_stream_sync(t->team, stream));
    WORDS_ARE(hops[3], 3);
    CUDA(cudaFree(theirs));
}

/* Separate contexts cannot reach the program's memory from a kernel. */
static void skip_unless_in_primary_context(const fixture *t) {
    own_stream(t);
    skip_unless(device_info(t, 0).kind != HD_DEVICE_CONTEXT);
}

TEST(the_programs_device_memory_is_wrapped_outside_the_budget) {
    const size_t budget = 256 * KIB;
    skip_unless_in_primary_context(t);
    use_runtime(t, (hd_config){.memory_bytes = budget});
    uint32_t *mirror = fill_words(host_memory(2 * budget), 2 * budget / sizeof *mirror, 1);
    void *theirs = NULL;
    CUDA(cudaMalloc(&theirs, 2 * budget));
    copy_now(t, theirs, mirror, 2 * budget);
    const hd_data x = new_data(t, (hd_data_desc){.host = theirs, .bytes = 2 * budget});
    probe *seen = new_probes(1);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(x)}, .add = 10, .scratch_bytes = budget, .probe = seen);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x)}, .add = 100);
    OK(hd_unwrap(t->rt, x, NULL));
    assert_ptr_equal(seen->output, theirs);
    CUDA(cudaMemcpy(mirror, theirs, 2 * budget, cudaMemcpyDefault));
    ALL_EQUAL(mirror, 2 * budget / sizeof *mirror, 111);
    CUDA(cudaFree(theirs));
}

TEST(the_programs_managed_memory_is_recognised) {
    skip_unless_in_primary_context(t);
    void *theirs = NULL;
    CUDA(cudaMallocManaged(&theirs, BYTES, cudaMemAttachGlobal));
    const hd_data x = new_data(t, (hd_data_desc){.host = fill_words(theirs, WORDS, 1), .bytes = BYTES});
    probe *seen = new_probes((size_t)t->devices);
    for (int d = 0; d < t->devices; d++)
        SUBMIT(t, .on = hd_on_device(d), .uses = {hd_rw(x)}, .add = 1, .probe = &seen[d]);
    OK(hd_unwrap(t->rt, x, NULL));
    for (int d = 0; d < t->devices; d++) assert_ptr_equal(seen[d].output, theirs);
    WORDS_ARE(theirs, 1 + t->devices);
    CUDA(cudaFree(theirs));
}

TEST(a_replica_that_the_program_holds_is_not_evicted) {
    const size_t budget = 256 * KIB;
    cudaStream_t stream = own_stream(t);
    use_runtime(t, (hd_config){.memory_bytes = budget});
    const hd_data held = wrap_words(t, 7).data;
    uint32_t *copy = pinned_memory(t, BYTES);
    hd_view view;
    OK(hd_cuda_acquire(t->rt, hd_read(held), 0, stream, &view));
    const uint64_t before = counters(t, 0).evictions;
    for (int i = 0; i < 3; i++) {
        const hd_data other = new_data(t, (hd_data_desc){.bytes = budget - BYTES});
        OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(other)}, .add = 9)));
    }
    assert_int_equal(counters(t, 0).evictions - before, 2);
    const hd_data filling = new_data(t, (hd_data_desc){.bytes = budget});
    const hd_task needs_it_all = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(filling)}, .add = 9);
    sleep_us(SLOW_US);
    GIVES(HD_BUSY, hd_task_query(t->rt, needs_it_all));
    enqueue(stream, (sum){.delay_us = SLOW_US});
    copy_words(stream, copy, view.ptr);
    OK(hd_cuda_release(t->rt, held, stream));
    DATUM_IS(t, filling, 9);
    CUDA(cudaStreamSynchronize(stream));
    WORDS_ARE(copy, 7);
}

static int read_stream_priority(const hd_call *call) {
    unsigned flags = 0;
    if (cudaStreamGetFlags(hd_cuda_stream(call), &flags) || !(flags & cudaStreamNonBlocking))
        return hd_fail(call, "the stream is tied to the default stream");
    return (int)cudaStreamGetPriority(hd_cuda_stream(call), context_of(call));
}

TEST(streams_are_non_blocking_and_have_their_priority) {
    own_stream(t);
    int *of_tasks = host_memory(2 * sizeof *of_tasks);
    int *of_streams = host_memory(2 * sizeof *of_streams);
    for (int urgent = 0; urgent < 2; urgent++) {
        submit_body(t, (hd_task_desc){.on = hd_on_device(0), .priority = urgent}, read_stream_priority,
                    &of_tasks[urgent]);
        hd_stream stream;
        int *slot = &of_streams[urgent];
        OK(hd_stream_create(t->team, 0, urgent, &stream));
        OK(hd_stream_launch(
            t->team, stream,
            &(hd_launch_desc){.cuda = read_stream_priority, .args = &slot, .args_bytes = sizeof slot}));
        OK(hd_stream_destroy(t->team, stream));
    }
    OK(hd_wait(t->rt));
    OK(hd_team_sync(t->team));
    /* CUDA serves lower numbers first. */
    assert_true(of_tasks[1] < of_tasks[0]);
    assert_true(of_streams[1] < of_streams[0]);
}

static int misuse_cuda(const hd_call *call) {
    (void)call;
    (void)cudaSetDevice(-1);
    return (int)cudaGetLastError();
}

TEST(a_cuda_error_in_a_body_fails_that_task_only) {
    own_stream(t);
    submit_body(t, (hd_task_desc){.name = "clumsy", .on = hd_on_device(0)}, misuse_cuda, NULL);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("clumsy");
    assert_usable(t);
}

/* The runtime API would create a context rather than report none, so this asks the driver. */
static void *current_context(void) {
    int (*get_current)(void **) = NULL;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) FAIL("%s", dlerror());
    *(void **)&get_current = dlsym(driver, "cuCtxGetCurrent");
    if (!get_current) FAIL("%s", dlerror());
    void *context = NULL;
    assert_int_equal(get_current(&context), 0);
    dlclose(driver);
    return context;
}

TEST(the_callers_context_and_error_state_stay) {
    cudaStream_t stream = own_stream(t);
    cudaEvent_t event = NULL;
    CUDA(cudaEventCreate(&event));
    const void *context = current_context();
    assert_int_equal(cudaSetDevice(-1), cudaErrorInvalidDevice);

    use_new_runtime(t, (hd_config){0});
    assert_usable(t);
    const hd_data x = alloc_words(t);
    OK(hd_cuda_event_task(t->rt, event, &(hd_task){0}));
    OK(hd_cuda_acquire(t->rt, hd_rw(x), last_gpu(t), stream, &(hd_view){0}));
    assert_ptr_equal(current_context(), context);
    OK(hd_cuda_release(t->rt, x, stream));
    assert_ptr_equal(current_context(), context);
    destroy_runtime(t);

    assert_ptr_equal(current_context(), context);
    assert_int_equal(cudaGetLastError(), cudaErrorInvalidDevice);
    CUDA(cudaEventDestroy(event));
    CUDA(cudaStreamSynchronize(stream));
}
