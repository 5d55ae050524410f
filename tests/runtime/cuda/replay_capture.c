/* What only a GPU shows of a replay: bodies that are captured, and the graph that they make. */
#include "multiprocessors.h"
#include "recorded.h"

#include <cuda_runtime_api.h>

typedef enum recipe { NOTHING, KERNELS, MEMSET, COPIES, SIDE_STREAM, RECIPES } recipe;

static int add_to(uint32_t *x, uint32_t add, cudaStream_t stream) {
    return enqueue_sum(&(sum){.add = add, .in = {x}, .in_count = 1, .out = x, .words = WORDS}, stream);
}

/* Forks and joins, as libraries do that have streams of their own. */
static int add_on_side_stream(uint32_t *x, cudaStream_t stream) {
    static _Thread_local cudaStream_t side;
    cudaEvent_t event = NULL;
    const bool failed = (!side && cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking)) ||
                        cudaEventCreateWithFlags(&event, cudaEventDisableTiming) ||
                        cudaEventRecord(event, stream) || cudaStreamWaitEvent(side, event, 0) ||
                        add_to(x, 1000, side) || cudaEventRecord(event, side) ||
                        cudaStreamWaitEvent(stream, event, 0);
    if (event) (void)cudaEventDestroy(event);
    return failed;
}

/* Use 0 is the value and use 1 a spare. */
static int follow_recipe(const hd_call *call) {
    cudaStream_t stream = hd_cuda_stream(call);
    uint32_t *x = hd_ptr(call, 0), *spare = hd_ptr(call, 1);
    switch (*(const recipe *)hd_args(call)) {
    case KERNELS: return add_to(x, 1, stream) || add_to(x, 2, stream) || add_to(x, 3, stream);
    case MEMSET:
        return cudaMemsetAsync(spare, 1, BYTES, stream) ||
               enqueue_sum(&(sum){.in = {x, spare}, .in_count = 2, .out = x, .words = WORDS}, stream);
    case COPIES:
        return cudaMemcpyAsync(spare, x, BYTES, cudaMemcpyDefault, stream) || add_to(spare, 100, stream) ||
               cudaMemcpyAsync(x, spare, BYTES, cudaMemcpyDefault, stream);
    case SIDE_STREAM: return add_on_side_stream(x, stream);
    default: return 0;
    }
}

static const uint32_t gains[RECIPES] = {0, 6, 0x01010101, 100, 1000};

/* New arguments give each task another recipe, and so a graph of another shape. */
TEST(bodies_enqueue_anything_or_nothing_and_may_change_their_minds) {
    skip_unless(is_gpu(t, 0));
    const hd_data x = alloc_words(t), spare = alloc_words(t);
    hd_task tasks[STRETCH];
    OK(hd_recording_begin(t->rt));
    for (size_t i = 0; i < STRETCH; i++) {
        const recipe chosen = i % RECIPES;
        const hd_task_desc desc = {.cuda = follow_recipe,
                                   .on = hd_on_device(0),
                                   .uses = {hd_rw(x), hd_rw(spare)},
                                   .args = &chosen,
                                   .args_bytes = sizeof chosen};
        OK(hd_submit(t->rt, &desc, &tasks[i]));
    }
    const hd_recording recording = end_recording(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    uint32_t expected = 0;
    for (size_t round = 0; round < RECIPES; round++) {
        replay_times(t, recording, 2);
        for (size_t i = 0; i < STRETCH; i++) {
            expected += 2 * gains[(i + round) % RECIPES];
            const recipe next = (i + round + 1) % RECIPES;
            OK(hd_recording_set_args(t->rt, recording, tasks[i], &next, sizeof next));
        }
    }
    OK(hd_wait(t->rt));
    DATUM_IS(t, x, expected);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, graph_launches), 2 * RECIPES);
}

static int enqueue_nothing(const hd_call *call) { return hd_cuda_stream(call) == NULL; }

TEST(an_edge_passes_through_a_body_that_enqueues_nothing) {
    skip_unless(is_gpu(t, 0));
    const hd_place on = hd_on_device(0);
    const hd_data filler = alloc_words(t);
    uint32_t *x = pinned_memory(t, 2 * BYTES);
    OK(hd_recording_begin(t->rt));
    count_up(t, on, filler);
    const hd_task slow = SUBMIT(t, .on = on, .to = x, .add = 5, .delay_us = SLOW_US);
    const hd_task empty =
        submit_body(t, (hd_task_desc){.on = on, .after = &slow, .after_count = 1}, enqueue_nothing, NULL);
    SUBMIT(t, .on = on, .after = empty, .from = x, .to = x + WORDS);
    OK(hd_replay(t->rt, end_recording(t)));
    OK(hd_wait(t->rt));
    WORDS_ARE(x + WORDS, 5);
}

static int add_and_synchronise(const hd_call *call) {
    const int error = add_to(hd_ptr(call, 0), 1, hd_cuda_stream(call));
    (void)cudaStreamSynchronize(hd_cuda_stream(call));
    return error ? error : (int)cudaGetLastError();
}

static int add_and_hide_the_error(const hd_call *call) {
    (void)add_and_synchronise(call);
    return 0;
}

static int add_by_way_of_an_allocation(const hd_call *call) {
    cudaStream_t stream = hd_cuda_stream(call);
    void *memory = NULL;
    if (cudaMalloc(&memory, BYTES)) return (int)cudaGetLastError();
    const bool failed = cudaMemcpyAsync(memory, hd_ptr(call, 0), BYTES, cudaMemcpyDefault, stream) ||
                        add_to(memory, 1, stream) ||
                        cudaMemcpyAsync(hd_ptr(call, 0), memory, BYTES, cudaMemcpyDefault, stream) ||
                        cudaStreamSynchronize(stream);
    return cudaFree(memory) || failed;
}

static hd_recording record_around(const fixture *t, hd_body body, uint64_t flags, hd_data x, hd_data other) {
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), other);
    submit_body(t, (hd_task_desc){"impatient", .on = hd_on_device(0), .uses = {hd_rw(x)}, .flags = flags},
                body, NULL);
    count_up(t, hd_on_device(0), other);
    return end_recording(t);
}

TEST(a_body_that_synchronises_or_allocates_fails_alone_and_is_named) {
    skip_unless(is_gpu(t, 0));
    const hd_body bodies[] = {add_and_synchronise, add_and_hide_the_error, add_by_way_of_an_allocation};
    for (size_t i = 0; i < COUNT(bodies); i++) {
        const hd_data x = alloc_words(t), other = alloc_words(t);
        const hd_recording recording = record_around(t, bodies[i], 0, x, other);
        for (int round = 1; round <= 2; round++) {
            SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(x)});
            OK(hd_replay(t->rt, recording));
            GIVES(HD_ERR_UNSUPPORTED, hd_wait(t->rt));
            ERROR_NAMES("impatient");
            ERROR_NAMES("HD_EAGER");
            GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x), NULL));
            DATUM_IS(t, other, round * 2 * STRETCH);
        }
    }
    assert_usable(t);
}

TEST(an_eager_body_may_synchronise_and_allocate) {
    skip_unless(is_gpu(t, 0));
    const hd_body bodies[] = {add_and_synchronise, add_by_way_of_an_allocation};
    for (size_t i = 0; i < COUNT(bodies); i++) {
        const hd_data x = alloc_words(t), other = alloc_words(t);
        replay_times(t, record_around(t, bodies[i], HD_EAGER, x, other), 3);
        OK(hd_wait(t->rt));
        DATUM_IS(t, x, 3);
        DATUM_IS(t, other, 3 * 2 * STRETCH);
    }
}

/* A thread of the program, which makes its calls exactly while a body is being captured. */
typedef struct neighbour {
    int (*calls)(void);
    atomic_int asked, answered, errors;
    atomic_bool stop;
} neighbour;

static void *answer(void *context) {
    neighbour *self = context;
    while (!self->stop) {
        AWAIT(self->stop || self->asked > self->answered);
        if (self->asked == self->answered) continue;
        self->errors += self->calls() != 0;
        self->answered++;
    }
    return NULL;
}

/* Only once, so that a capture which the neighbour has spoilt can be tried again. */
static int add_around_the_neighbours_calls(const hd_call *call) {
    neighbour *other = context_of(call);
    const int error = add_to(hd_ptr(call, 0), 1, hd_cuda_stream(call));
    other->asked = 1;
    AWAIT(other->answered == 1);
    return error ? error : add_to(hd_ptr(call, 0), 1, hd_cuda_stream(call));
}

/* Returns how often the neighbour's calls failed. */
static int capture_beside(const fixture *t, int (*calls)(void)) {
    skip_unless(is_gpu(t, 0));
    const hd_data x = alloc_words(t);
    neighbour *other = host_memory(sizeof *other);
    other->calls = calls;
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x);
    submit_body(t, (hd_task_desc){.on = hd_on_device(0), .uses = {hd_rw(x)}}, add_around_the_neighbours_calls,
                other);
    count_up(t, hd_on_device(0), x);
    const hd_recording recording = end_recording(t);
    start_thread(answer, other);
    hd_status status = hd_replay(t->rt, recording);
    if (!status) status = hd_replay(t->rt, recording);
    if (!status) status = hd_wait(t->rt);
    other->stop = true;
    join_threads();
    OK(status);
    assert_int_equal(other->answered, 1);
    DATUM_IS(t, x, 2 * (2 * STRETCH + 2));
    return other->errors;
}

static int allocate_launch_and_use_the_default_stream(void) {
    uint32_t *memory = NULL;
    uint32_t result[WORDS] = {0};
    if (cudaMalloc((void **)&memory, BYTES)) return 1;
    const bool failed = cudaMemset(memory, 0, BYTES) || add_to(memory, 3, cudaStreamLegacy) ||
                        cudaStreamSynchronize(cudaStreamLegacy) || add_to(memory, 4, cudaStreamPerThread) ||
                        cudaStreamSynchronize(cudaStreamPerThread) ||
                        cudaMemcpy(result, memory, BYTES, cudaMemcpyDefault);
    return cudaFree(memory) || failed || result[WORDS - 1] != 7;
}

TEST(another_thread_allocates_frees_and_launches_during_a_capture) {
    assert_int_equal(capture_beside(t, allocate_launch_and_use_the_default_stream), 0);
}

static int synchronise_the_device(void) { return (int)cudaDeviceSynchronize(); }

/* CUDA may refuse that thread's call, and end the capture for it. The replay must be right all the same. */
TEST(another_thread_synchronises_the_device_during_a_capture) { capture_beside(t, synchronise_the_device); }

/* Brief tasks share a stream when they are submitted, and in its order the second chain could not pass. */
TEST(independent_tasks_have_no_edge) {
    skip_unless(is_gpu(t, 0));
    const hd_place on = hd_on_device(0);
    const hd_data held = alloc_words(t), passing = alloc_words(t);
    uint32_t *arrived = pinned_memory(t, BYTES);
    gate *hold = new_gate(t);
    OK(hd_recording_begin(t->rt));
    SUBMIT(t, .on = on, .uses = {hd_rw(held)}, .gate = hold);
    count_up(t, on, held);
    count_up(t, on, passing);
    SUBMIT(t, .on = on, .uses = {hd_read(passing)}, .to = arrived);
    const hd_recording recording = end_recording(t);
    /* The first replay does the allocations that might wait for a kernel. */
    open_gate(hold);
    OK(hd_replay(t->rt, recording));
    OK(hd_wait(t->rt));

    *hold = (gate){0};
    OK(hd_replay(t->rt, recording));
    AWAIT(__atomic_load_n(arrived, __ATOMIC_ACQUIRE) == 2 * STRETCH);
    open_gate(hold);
    DATUM_IS(t, held, 2 * STRETCH);
}

static int mark_multiprocessors(const hd_call *call) {
    return enqueue_marking(context_of(call), hd_cuda_stream(call));
}

TEST(recorded_tasks_stay_on_their_slices) {
    skip_unless(device_info(t, 0).kind == HD_DEVICE_SLICE && is_gpu(t, t->devices - 1));
    enum { ORDINARY, CAPTURED, UPDATED, WAYS };
    uint32_t(*marks)[WAYS][MOST_MULTIPROCESSORS] = pinned_memory(t, (size_t)t->devices * sizeof *marks);
    const hd_data x = alloc_words(t);
    hd_task markers[HD_MAX_DEVICES];
    for (int d = 0; d < t->devices; d++)
        submit_body(t, (hd_task_desc){.on = hd_on_device(d)}, mark_multiprocessors, marks[d][ORDINARY]);
    OK(hd_recording_begin(t->rt));
    for (int d = 0; d < t->devices; d++) {
        count_up(t, hd_on_device(d), x);
        markers[d] = submit_body(t, (hd_task_desc){.on = hd_on_device(d), .uses = {hd_read(x)}},
                                 mark_multiprocessors, marks[d][CAPTURED]);
    }
    const hd_recording recording = end_recording(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    OK(hd_replay(t->rt, recording));
    for (int d = 0; d < t->devices; d++)
        OK(hd_recording_set_args(t->rt, recording, markers[d], &(void *){marks[d][UPDATED]}, sizeof(void *)));
    OK(hd_replay(t->rt, recording));
    OK(hd_wait(t->rt));
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, graph_launches), 2);

    for (int d = 0; d < t->devices; d++)
        for (int way = CAPTURED; way < WAYS; way++) {
            int used = 0;
            for (int number = 0; number < MOST_MULTIPROCESSORS; number++) {
                if (!marks[d][way][number]) continue;
                used++;
                for (int other = 0; other < t->devices; other++)
                    if (other != d && marks[other][ORDINARY][number])
                        FAIL("a task of slice %d ran on multiprocessor %d of slice %d", d, number, other);
            }
            assert_in_range(used, 1, device_info(t, d).multiprocessors);
        }
}
