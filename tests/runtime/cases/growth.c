/* Programs built against older and newer headers, and bindings. */
#include "step.h"

#include <heddle/cuda.h>
#include <string.h>

enum { EXTRA = 16, UNWRITTEN = 0x5a };

_Static_assert(sizeof(hd_use) == 16 && sizeof(hd_place) == 8 && sizeof(hd_shape) == 8 * sizeof(size_t) &&
                   sizeof(hd_view) == 13 * sizeof(size_t) && sizeof(hd_split) == 6 * sizeof(size_t) &&
                   sizeof(hd_part) == 64 && sizeof(hd_shard) == 6 * sizeof(size_t) &&
                   sizeof(hd_needs) == 32 && sizeof(hd_candidate) == 64,
               "structs that are embedded or returned by value keep their size");

/* An older program's descriptor: the bytes past `size` are not its own, and not zero. */
static void *shorter(const void *desc, size_t size, size_t current_size) {
    return memcpy(memset(host_memory(current_size), UNWRITTEN, current_size), desc, size);
}

/* A newer program's, of `size + EXTRA` bytes. */
static void *longer(const void *desc, size_t size, bool new_field_set) {
    unsigned char *copy = memcpy(host_memory(size + EXTRA), desc, size);
    copy[size + EXTRA - 1] = new_field_set;
    return copy;
}

#define SHORTER(type, first_missing, desc)                                                                   \
    shorter(&(desc), offsetof(type, first_missing), sizeof(type)), offsetof(type, first_missing)
#define LONGER(desc) longer(&(desc), sizeof(desc), false), sizeof(desc) + EXTRA
#define NEWER(desc) longer(&(desc), sizeof(desc), true), sizeof(desc) + EXTRA

TEST(of_the_config) {
    const hd_config config = {.devices = "host:2"};
    hd_runtime *rt = NULL;
    hd_team *team = NULL;
    GIVES(HD_ERR_UNSUPPORTED, hd_create_sized(NEWER(config), &rt));
    GIVES(HD_ERR_UNSUPPORTED, hd_team_create_sized(NEWER(config), &team));
    OK(hd_team_create_sized(LONGER(config), &team));
    hd_team_destroy(team);
    OK(hd_create_sized(SHORTER(hd_config, memory_bytes, config), &rt));
    adopt_runtime(t, rt);
    assert_int_equal(t->devices, 2);
    assert_usable(t);
}

TEST(of_data_descriptors) {
    uint32_t *host = host_memory(BYTES);
    const hd_data_desc lent = {.host = host, .bytes = BYTES};
    const hd_data_desc owned = {.bytes = BYTES};
    const hd_unwrap_desc unwrap = {0};
    hd_data x;
    hd_data y;
    GIVES(HD_ERR_UNSUPPORTED, hd_wrap_sized(t->rt, NEWER(lent), &x));
    GIVES(HD_ERR_UNSUPPORTED, hd_alloc_sized(t->rt, NEWER(owned), &y));
    OK(hd_wrap_sized(t->rt, SHORTER(hd_data_desc, length, lent), &x));
    OK(hd_alloc_sized(t->rt, LONGER(owned), &y));
    SUBMIT(t, .uses = {hd_read(y), hd_write(x)}, .add = 3);
    OK(hd_free(t->rt, y));
    GIVES(HD_ERR_UNSUPPORTED, hd_unwrap_sized(t->rt, x, NEWER(unwrap)));
    OK(hd_unwrap_sized(t->rt, x, SHORTER(hd_unwrap_desc, discard, unwrap)));
    WORDS_ARE(host, 3);
}

TEST(of_task_descriptors) {
    const hd_data x = alloc_words(t);
    const step increment = {.uses = {hd_rw(x)}, .add = 1};
    const hd_task_desc desc = describe(&increment);
    OK(hd_submit_sized(t->rt, SHORTER(hd_task_desc, more_uses, desc), NULL));
    OK(hd_try_submit_sized(t->rt, LONGER(desc), NULL));
    GIVES(HD_ERR_UNSUPPORTED, hd_submit_sized(t->rt, NEWER(desc), NULL));
    DATUM_IS(t, x, 2);
}

TEST(from_before_policy_needs_and_omp) {
    const hd_config config = {.devices = "host:2"};
    hd_runtime *rt = NULL;
    OK(hd_create_sized(SHORTER(hd_config, policy, config), &rt));
    adopt_runtime(t, rt);
    assert_string_not_equal(hd_policy_name(rt), "callback");

    const hd_data x = alloc_words(t);
    const step increment = {.uses = {hd_rw(x)}, .add = 1};
    const hd_task_desc task = describe(&increment);
    OK(hd_submit_sized(rt, SHORTER(hd_task_desc, omp, task), NULL));
    OK(hd_recording_begin(rt));
    OK(hd_submit_sized(rt, SHORTER(hd_task_desc, omp, task), NULL));
    OK(hd_replay(rt, end_recording(t)));
    DATUM_IS(t, x, 2);

    const step copy = {.uses = {{.mode = HD_READ}, {.mode = HD_WRITE}}, .add = 1};
    const hd_stage stage = {.cpu = step_body, .args = &copy, .args_bytes = sizeof copy};
    const size_t stride = offsetof(hd_stage, omp);
    const hd_pipeline_desc desc = {.stages = shorter(&stage, stride, sizeof stage), .stage_count = 1};
    hd_pipeline *pipeline = NULL;
    OK(hd_pipeline_create_sized(rt, &desc, sizeof desc, stride, &pipeline));
    OK(hd_pipeline_push(pipeline, &(hd_item){.input = host_memory(BYTES), .bytes = BYTES}));
    hd_result result = {0};
    OK(hd_pipeline_pop(pipeline, &result));
    WORDS_ARE(result.output, 1);
    hd_pipeline_destroy(pipeline);
}

TEST(of_partition_array_and_operation_descriptors) {
    const hd_data x = alloc_words(t);
    const hd_partition_desc cut = {.rows = {.parts = 3}};
    const hd_partition *partition = NULL;
    GIVES(HD_ERR_UNSUPPORTED, hd_partition_create_sized(t->rt, x, NEWER(cut), &partition));
    OK(hd_partition_create_sized(t->rt, x, SHORTER(hd_partition_desc, columns, cut), &partition));
    assert_int_equal(partition->rows * partition->columns, 3);

    const hd_array_desc words = {.element_bytes = 4, .rows = WORDS};
    hd_array array;
    GIVES(HD_ERR_UNSUPPORTED, hd_array_create_sized(t->rt, NEWER(words), &array));
    OK(hd_array_create_sized(t->rt, SHORTER(hd_array_desc, columns, words), &array));
    const step increment = {.uses = {hd_shard_use(array, HD_RW)}, .add = 1};
    const hd_task_desc task = describe(&increment);
    GIVES(HD_ERR_UNSUPPORTED, hd_array_submit_sized(t->rt, NEWER(task)));
    OK(hd_array_submit_sized(t->rt, SHORTER(hd_task_desc, more_uses, task)));
    OK(hd_array_gather(t->rt, array, x));
    OK(hd_array_destroy(t->rt, array));
    DATUM_IS(t, x, 1);

    const hd_operation_desc combining = {.element_bytes = 4, .cpu = step_body};
    hd_operation operation;
    GIVES(HD_ERR_UNSUPPORTED, hd_operation_register_sized(t->rt, NEWER(combining), &operation));
    OK(hd_operation_register_sized(t->rt, LONGER(combining), &operation));
}

TEST(of_launch_and_state_descriptors) {
    const hd_stream stream = new_stream(t, 0);
    const step counted = {.probe = new_probes(1)};
    const hd_launch_desc desc = {
        .cpu = step_body, .cuda = step_body, .args = &counted, .args_bytes = sizeof counted};
    OK(hd_stream_launch_sized(t->team, stream, LONGER(desc)));
    GIVES(HD_ERR_UNSUPPORTED, hd_stream_launch_sized(t->team, stream, NEWER(desc)));
    OK(hd_stream_sync(t->team, stream));
    assert_int_equal(counted.probe->runs, 1);
    const hd_state_desc state_desc = {0};
    GIVES(HD_ERR_UNSUPPORTED, hd_state_register_sized(t->rt, NEWER(state_desc), &(hd_state){0}));
}

static void *unwritten(size_t size) { return memset(host_memory(size), UNWRITTEN, size); }

static void assert_bytes(const void *memory, size_t from, size_t to, int value) {
    for (size_t i = from; i < to; i++) assert_int_equal(((const unsigned char *)memory)[i], value);
}

TEST(outputs_stop_at_the_callers_size) {
    hd_device_info *info = unwritten(sizeof *info);
    OK(hd_team_device_sized(t->team, 0, info, offsetof(hd_device_info, peers)));
    assert_int_equal(info->memory_bytes, device_info(t, 0).memory_bytes);
    assert_bytes(info, offsetof(hd_device_info, peers), sizeof *info, UNWRITTEN);

    hd_counters *totals = unwritten(sizeof *totals + EXTRA);
    OK(hd_team_counters_sized(t->team, HD_ALL_DEVICES, totals, offsetof(hd_counters, tasks_done)));
    assert_int_equal(totals->tasks_submitted, counters(t, HD_ALL_DEVICES).tasks_submitted);
    assert_bytes(totals, offsetof(hd_counters, tasks_done), sizeof *totals, UNWRITTEN);
    OK(hd_team_counters_sized(t->team, HD_ALL_DEVICES, totals, sizeof *totals + EXTRA));
    assert_bytes(totals, sizeof *totals, sizeof *totals + EXTRA, 0);
}

TEST(of_pipeline_descriptors) {
    const step stage_step = {.uses = {{.mode = HD_READ}, {.mode = HD_WRITE}}, .add = 1};
    const hd_stage stage = {
        .cpu = step_body, .cuda = step_body, .args = &stage_step, .args_bytes = sizeof(step)};
    const size_t stride = offsetof(hd_stage, output_bytes);
    unsigned char *stages = host_memory(2 * stride);
    for (size_t i = 0; i < 2; i++) memcpy(stages + i * stride, &stage, stride);
    const hd_pipeline_desc desc = {.stages = (const hd_stage *)stages, .stage_count = 2};
    hd_pipeline *pipeline = NULL;
    GIVES(HD_ERR_UNSUPPORTED, hd_pipeline_create_sized(t->rt, NEWER(desc), stride, &pipeline));
    OK(hd_pipeline_create_sized(t->rt, SHORTER(hd_pipeline_desc, depth, desc), stride, &pipeline));

    const hd_item item = {.input = host_memory(BYTES), .bytes = BYTES};
    GIVES(HD_ERR_UNSUPPORTED, hd_pipeline_push_sized(pipeline, NEWER(item)));
    OK(hd_pipeline_push_sized(pipeline, SHORTER(hd_item, output, item)));
    hd_result *result = unwritten(sizeof *result);
    OK(hd_pipeline_pop_sized(pipeline, result, offsetof(hd_result, error)));
    WORDS_ARE(result->output, 2);
    assert_bytes(result, offsetof(hd_result, error), sizeof *result, UNWRITTEN);
    hd_pipeline_stats *stats = unwritten(sizeof *stats);
    OK(hd_pipeline_measure_sized(pipeline, stats, offsetof(hd_pipeline_stats, finished)));
    assert_int_equal(stats->pushed, 1);
    assert_bytes(stats, offsetof(hd_pipeline_stats, finished), sizeof *stats, UNWRITTEN);
    hd_pipeline_destroy(pipeline);
}

/* A call through a volatile pointer cannot be inlined, so it reaches the library's own copy. */
TEST(inline_functions_have_exported_twins) {
    hd_use (*volatile const makers[])(hd_data) = {hd_read, hd_write, hd_rw};
    const uint32_t modes[] = {HD_READ, HD_WRITE, HD_RW};
    for (size_t i = 0; i < COUNT(modes); i++) {
        const hd_use use = makers[i]((hd_data){42});
        assert_int_equal(use.data.id, 42);
        assert_int_equal(use.mode, modes[i]);
    }
    hd_place (*volatile const on_device)(int) = hd_on_device;
    hd_place (*volatile const on_host)(void) = hd_on_host;
    assert_int_equal(on_device(3).kind, HD_ON_DEVICE);
    assert_int_equal(on_device(3).device, 3);
    assert_int_equal(on_host().kind, HD_ON_HOST);
}
