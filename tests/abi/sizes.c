/* Every call that is told a size, with every size that an older or a newer program could give. The memory
 * behind the descriptor is unmapped, so reading or writing past it ends the program. */
#include "step.h"

#include <heddle/cuda.h>
#include <heddle/ipc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STEP = 8, EXTRA = 16, UNWRITTEN = 0x5a, LARGEST = 1024 };

/* It lasts until the next one. */
static unsigned char *before_a_fence(size_t bytes, int value) {
    static unsigned char *fence;
    if (!fence) {
        const size_t page = (size_t)sysconf(_SC_PAGESIZE);
        unsigned char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_int_equal(mprotect(pages, page, PROT_READ | PROT_WRITE), 0);
        fence = pages + page;
    }
    return memset(fence - bytes, value, bytes);
}

static unsigned char *resized(const void *desc, size_t own_size, size_t size) {
    return memcpy(before_a_fence(size, 0), desc, size < own_size ? size : own_size);
}

/* Makes the call and, if that succeeds, checks what it did. */
typedef hd_status reader(const fixture *t, const void *desc, size_t size);

static void read_at_every_size(const fixture *t, reader *call, const void *desc, size_t own_size) {
    size_t least = own_size;
    while (!((const char *)desc)[least - 1]) least--;
    for (size_t size = (least + STEP - 1) / STEP * STEP; size <= own_size + EXTRA; size += STEP)
        OK(call(t, resized(desc, own_size, size), size));
    for (size_t set = own_size; set < own_size + EXTRA; set++) {
        unsigned char *const newer = resized(desc, own_size, own_size + EXTRA);
        newer[set] = 1;
        GIVES(HD_ERR_UNSUPPORTED, call(t, newer, own_size + EXTRA));
    }
    GIVES(HD_ERR_INVALID, call(t, resized(desc, own_size, own_size), own_size - STEP / 2));
}
#define READS(call, type, ...) read_at_every_size(t, call, &(type){__VA_ARGS__}, sizeof(type))
#define READER(name)                                                                                         \
    static hd_status name(const fixture *t __attribute__((unused)), const void *desc, size_t size)
#define OR_REFUSED(...)                                                                                      \
    do {                                                                                                     \
        const hd_status refusal = __VA_ARGS__;                                                               \
        if (refusal) return refusal;                                                                         \
    } while (0)

static hd_status end_runtime(hd_runtime *rt) {
    assert_int_equal(hd_device_count(rt), 3);
    hd_destroy(rt);
    return HD_OK;
}

READER(create) {
    hd_runtime *rt = NULL;
    OR_REFUSED(hd_create_sized(desc, size, &rt));
    return end_runtime(rt);
}

READER(create_team) {
    hd_team *team = NULL;
    OR_REFUSED(hd_team_create_sized(desc, size, &team));
    assert_int_equal(hd_team_device_count(team), 3);
    hd_team_destroy(team);
    return HD_OK;
}

/* NOLINTBEGIN(misc-unused-parameters): one rank has nobody to talk to. */
static int no_send(void *context, const void *from, size_t bytes, int rank, int channel, uint64_t *request) {
    return 1;
}
static int no_receive(void *context, void *to, size_t bytes, int rank, int channel, uint64_t *request) {
    return 1;
}
static int no_test(void *context, uint64_t *request, int *is_done) { return 1; }
static int no_probe(void *context, int *rank, size_t *bytes) { return 1; }
static int agree_alone(void *context, int64_t *values, size_t count) { return 0; }
static void no_words(void *context, int code, char *text, size_t capacity) {}
static void no_close(void *context) {}
/* NOLINTEND(misc-unused-parameters) */
static const hd_messenger ALONE = {.ranks = 1,
                                   .local_ranks = 1,
                                   .send = no_send,
                                   no_receive,
                                   no_test,
                                   no_probe,
                                   agree_alone,
                                   no_words,
                                   no_close};
static const hd_config THREE = {.devices = "host:3"};

READER(create_across) {
    hd_runtime *rt = NULL;
    OR_REFUSED(hd_create_across_sized(desc, size, &ALONE, sizeof ALONE, &rt));
    return end_runtime(rt);
}

READER(create_with_messenger) {
    hd_runtime *rt = NULL;
    OR_REFUSED(hd_create_across_sized(&THREE, sizeof THREE, desc, size, &rt));
    return end_runtime(rt);
}

TEST(of_configurations) {
    read_at_every_size(t, create, &THREE, sizeof THREE);
    read_at_every_size(t, create_team, &THREE, sizeof THREE);
    read_at_every_size(t, create_across, &THREE, sizeof THREE);
    read_at_every_size(t, create_with_messenger, &ALONE, sizeof ALONE);
}

READER(wrap) {
    hd_data x;
    OR_REFUSED(hd_wrap_sized(t->rt, desc, size, &x));
    DATUM_IS(t, x, 7);
    return hd_unwrap(t->rt, x, NULL);
}

static hd_status free_zeros(const fixture *t, hd_data x) {
    DATUM_IS(t, x, 0);
    return hd_free(t->rt, x);
}

READER(alloc) {
    hd_data x;
    OR_REFUSED(hd_alloc_sized(t->rt, desc, size, &x));
    return free_zeros(t, x);
}

READER(alloc_shared) {
    hd_ipc_datum x;
    OR_REFUSED(hd_ipc_alloc_sized(t->rt, desc, size, &x));
    return free_zeros(t, x.data);
}

static atomic_int frees;
static void count_free(void *context) {
    (void)context;
    frees++;
}

READER(unwrap) {
    const wrapped x = wrap_words(t, 0);
    const int before = frees;
    SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 2);
    OR_REFUSED(hd_unwrap_sized(t->rt, x.data, desc, size));
    AWAIT(frees > before);
    WORDS_ARE(x.host, 2);
    return HD_OK;
}

READER(partition) {
    const hd_partition *parts = NULL;
    OR_REFUSED(hd_partition_create_sized(t->rt, alloc_words(t), desc, size, &parts));
    assert_int_equal(parts->rows * parts->columns, 5);
    return HD_OK;
}

READER(create_array) {
    hd_array array;
    OR_REFUSED(hd_array_create_sized(t->rt, desc, size, &array));
    OK(hd_array_gather(t->rt, array, alloc_words(t))); /* which is of the same size */
    return hd_array_destroy(t->rt, array);
}

TEST(of_data) {
    READS(wrap, hd_data_desc, .host = fill_words(host_memory(BYTES), WORDS, 7), .bytes = BYTES);
    READS(alloc, hd_data_desc, .bytes = BYTES);
    READS(alloc_shared, hd_data_desc, .bytes = BYTES);
    READS(unwrap, hd_unwrap_desc, .on_free = count_free);
    READS(partition, hd_partition_desc, .rows.parts = 5);
    READS(create_array, hd_array_desc, .element_bytes = 4, .rows = WORDS);
}

static atomic_int runs;
static int count_run(const hd_call *call) {
    (void)call;
    runs++;
    return 0;
}

static hd_status has_run(const fixture *t, int times) {
    OK(hd_wait(t->rt));
    OK(hd_team_sync(t->team));
    assert_int_equal(atomic_exchange(&runs, 0), times);
    return HD_OK;
}

READER(submit_task) {
    OR_REFUSED(hd_submit_sized(t->rt, desc, size, NULL));
    return has_run(t, 1);
}

READER(try_task) {
    OR_REFUSED(hd_try_submit_sized(t->rt, desc, size, NULL));
    return has_run(t, 1);
}

READER(record_task) {
    OK(hd_recording_begin(t->rt));
    const hd_status status = hd_submit_sized(t->rt, desc, size, NULL);
    OK(hd_replay(t->rt, end_recording(t)));
    return status ? status : has_run(t, 1);
}

READER(submit_to_shards) {
    OR_REFUSED(hd_array_submit_sized(t->rt, desc, size));
    return has_run(t, t->devices);
}

READER(launch_body) {
    OR_REFUSED(hd_stream_launch_sized(t->team, new_stream(t, 0), desc, size));
    return has_run(t, 1);
}

READER(register_operation) {
    hd_operation operation;
    OR_REFUSED(hd_operation_register_sized(t->rt, desc, size, &operation));
    SUBMIT(t, .uses = {hd_reduce(alloc_words(t), operation)});
    return has_run(t, 1);
}

static int make_state(void *context, int device, struct CUstream_st *stream, void **instance) {
    (void)context, (void)device, (void)stream;
    *instance = &runs;
    return count_run(NULL);
}

static int ask_for_state(const hd_call *call) {
    return hd_state_of(call, *(const hd_state *)hd_args(call)) != &runs;
}

READER(register_state) {
    hd_state state;
    OR_REFUSED(hd_state_register_sized(t->rt, desc, size, &state));
    OK(hd_submit(t->rt, &(hd_task_desc){.cpu = ask_for_state, .args = &state, .args_bytes = sizeof state},
                 NULL));
    return has_run(t, 1);
}

TEST(of_work) {
    READS(submit_task, hd_task_desc, .cpu = count_run);
    READS(submit_task, hd_task_desc, .cpu = count_run, .block = &(hd_block_body){0});
    READS(try_task, hd_task_desc, .cpu = count_run);
    READS(record_task, hd_task_desc, .cpu = count_run);
    const hd_array array = new_array(t, (hd_array_desc){.rows = WORDS});
    READS(submit_to_shards, hd_task_desc, .cpu = count_run, .uses = {hd_shard_use(array, HD_READ)});
    READS(launch_body, hd_launch_desc, .cpu = count_run);
    READS(register_operation, hd_operation_desc, .element_bytes = 4, .cpu = count_run);
    READS(register_state, hd_state_desc, .create = make_state);
}

static hd_data ends[2];

READER(broadcast) {
    SUBMIT(t, .uses = {hd_write(ends[0])}, .add = (uint32_t)size);
    OR_REFUSED(hd_collective_sized(t->rt, desc, size));
    DATUM_IS(t, ends[1], size);
    return HD_OK;
}

READER(choose_algorithm) {
    hd_algorithm chosen = HD_ALGORITHM_AUTO;
    OR_REFUSED(hd_collective_algorithm_sized(t->rt, desc, size, &chosen));
    assert_int_equal(chosen, HD_ALGORITHM_STAR);
    return HD_OK;
}

TEST(of_collectives) {
    for (size_t i = 0; i < COUNT(ends); i++) ends[i] = alloc_words(t);
    READS(broadcast, hd_collective_desc, .kind = HD_COLLECTIVE_BROADCAST, .ranks = 2, .inputs = ends);
    READS(choose_algorithm, hd_collective_desc, .kind = HD_COLLECTIVE_BROADCAST, .ranks = 2, .inputs = ends);
}

static hd_ipc_event event;
static hd_group group;

READER(create_event) {
    OR_REFUSED(hd_ipc_event_create_sized(t->rt, desc, size, &event, &(hd_ipc_handle){0}));
    GIVES(HD_ERR_INVALID, hd_ipc_submit_wait(t->rt, event, 1, NULL, NULL));
    ERROR_NAMES("records event 'ready'");
    return hd_ipc_event_destroy(t->rt, event);
}

READER(record) {
    hd_task task;
    OR_REFUSED(hd_ipc_submit_record_sized(t->rt, event, desc, size, &task));
    OK(hd_group_wait(t->rt, group));
    return hd_task_query(t->rt, task);
}

READER(wait_in_vain) {
    OR_REFUSED(hd_ipc_submit_wait_sized(t->rt, event, 0, desc, size, NULL));
    OK(hd_group_cancel(t->rt, group));
    GIVES(HD_ERR_CANCELLED, hd_group_wait(t->rt, group));
    return HD_OK;
}

TEST(of_shared_events) {
    group = new_group(t);
    READS(create_event, hd_ipc_event_desc, .name = "ready");
    OK(hd_ipc_event_create(t->rt, &(hd_ipc_event_desc){0}, &event, &(hd_ipc_handle){0}));
    READS(record, hd_ipc_order, .group = group);
    OK(hd_ipc_event_create(t->rt, &(hd_ipc_event_desc){.recorder = getppid()}, &event, &(hd_ipc_handle){0}));
    READS(wait_in_vain, hd_ipc_order, .group = group);
}

static const hd_stage STAGE = {.cpu = count_run};
static char output[STEP];

static hd_pipeline *one_stage(const fixture *t) { return new_pipeline(t, (hd_pipeline_desc){&STAGE, 1}); }

static hd_status pop_after(const fixture *t, hd_pipeline *pipeline, int stages) {
    hd_result result;
    OK(hd_pipeline_pop(pipeline, &result));
    assert_int_equal(result.bytes, STEP);
    return has_run(t, stages);
}

static hd_status run_stages(const fixture *t, hd_pipeline *pipeline, int stages) {
    OK(hd_pipeline_push(pipeline, &(hd_item){.bytes = STEP}));
    pop_after(t, pipeline, stages);
    hd_pipeline_destroy(pipeline);
    return HD_OK;
}

READER(create_pipeline) {
    hd_pipeline *pipeline = NULL;
    OR_REFUSED(hd_pipeline_create_sized(t->rt, desc, size, sizeof STAGE, &pipeline));
    return run_stages(t, pipeline, 1);
}

/* The size is a stride too, so a second stage goes before the one that is given. */
READER(create_stages) {
    const hd_pipeline_desc two = {memcpy((char *)desc - size, desc, size), 2};
    hd_pipeline *pipeline = NULL;
    OR_REFUSED(hd_pipeline_create_sized(t->rt, &two, sizeof two, size, &pipeline));
    return run_stages(t, pipeline, 2);
}

READER(push_item) {
    hd_pipeline *const pipeline = one_stage(t);
    OR_REFUSED(hd_pipeline_push_sized(pipeline, desc, size));
    return pop_after(t, pipeline, 1);
}

READER(try_item) {
    hd_pipeline *const pipeline = one_stage(t);
    OR_REFUSED(hd_pipeline_try_push_sized(pipeline, desc, size));
    return pop_after(t, pipeline, 1);
}

TEST(of_pipelines) {
    READS(create_pipeline, hd_pipeline_desc, &STAGE, 1);
    READS(create_stages, hd_stage, .cpu = count_run);
    READS(push_item, hd_item, .bytes = STEP);
    READS(try_item, hd_item, .bytes = STEP);
}

/* Gives the same bytes each time. */
typedef hd_status writer(const fixture *t, void *to, size_t size);

static void write_at_every_size(const fixture *t, writer *call, size_t own_size) {
    _Alignas(max_align_t) unsigned char whole[LARGEST] = {0};
    OK(call(t, whole, own_size));
    assert_memory_not_equal(whole, whole + own_size, own_size);
    for (size_t size = STEP; size <= own_size + EXTRA; size += STEP) {
        unsigned char *const to = before_a_fence(size, UNWRITTEN);
        OK(call(t, to, size));
        assert_memory_equal(to, whole, size);
    }
}
#define WRITER(name) static hd_status name(const fixture *t, void *to, size_t size)

WRITER(device) { return hd_team_device_sized(t->team, 1, to, size); }
WRITER(link_between) { return hd_team_link_sized(t->team, 0, 1, to, size); }
WRITER(totals) { return hd_team_counters_sized(t->team, HD_ALL_DEVICES, to, size); }

static hd_pipeline *with_result(const fixture *t) {
    hd_pipeline *const pipeline = one_stage(t);
    OK(hd_pipeline_push(pipeline,
                        &(hd_item){.bytes = STEP, .output = output, .output_capacity = STEP, .tag = &runs}));
    has_run(t, 1);
    return pipeline;
}

static hd_status without_its_time(hd_status status, char *result, size_t size) {
    if (size > offsetof(hd_result, seconds)) memset(result + offsetof(hd_result, seconds), 0, sizeof(double));
    return status;
}

WRITER(pop_result) { return without_its_time(hd_pipeline_pop_sized(with_result(t), to, size), to, size); }
WRITER(try_result) { return without_its_time(hd_pipeline_try_pop_sized(with_result(t), to, size), to, size); }

static hd_pipeline *measured;
WRITER(measure) {
    (void)t;
    return hd_pipeline_measure_sized(measured, to, size);
}

TEST(of_outputs) {
    measured = with_result(t);
    write_at_every_size(t, device, sizeof(hd_device_info));
    write_at_every_size(t, link_between, sizeof(hd_link));
    write_at_every_size(t, totals, sizeof(hd_counters));
    write_at_every_size(t, measure, sizeof(hd_pipeline_stats));
    write_at_every_size(t, pop_result, sizeof(hd_result));
    write_at_every_size(t, try_result, sizeof(hd_result));
}
