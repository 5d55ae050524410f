/* Pipelines, streams by hand, and what the observers make of them. */
#include "failing.h"
#include "scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int copy_and_stir(const hd_call *call) {
    enter_body();
    uint32_t *const out = memcpy(hd_ptr(call, HD_STAGE_OUT), hd_ptr(call, HD_STAGE_IN), BYTES);
    stir_values(out, out, ITEMS, *(const uint32_t *)hd_item_args(call));
    return 0;
}

static int stir_and_count(const hd_call *call) {
    ++*(uint32_t *)hd_ptr(call, HD_STAGE_STATE);
    return copy_and_stir(call);
}

static const hd_stage stages[] = {
    {.name = "spread", .cpu = copy_and_stir, .on = {HD_ON_DEVICE, 0}, .replicas = 2},
    {.name = "count", .cpu = stir_and_count, .on = {HD_ON_DEVICE, 1}, .state_bytes = 4},
    {.name = "last", .cpu = copy_and_stir, .on = {HD_ON_HOST, 0}, .scratch_bytes = 8}};

enum { FLOWING = 5, DEPTH = 3 };

static void check_result(scene *s, const hd_result *result, uint32_t number) {
    if (result->index != number) complain("item %ju came in place of %u", (uintmax_t)result->index, number);
    if (result->status) {
        note_error(s, (hd_status)result->status, result->error, "an item");
        return;
    }
    uint32_t expected[ITEMS] = {number};
    for (size_t stage = 0; stage < COUNT(stages); stage++) stir_values(expected, expected, ITEMS, number);
    if (result->bytes != BYTES) complain("item %u has %zu bytes", number, result->bytes);
    compare("an item", result->output, expected, ITEMS);
}

static void flow(scene *s, hd_pipeline *pipeline, uint32_t (*memory)[2][ITEMS]) {
    hd_result result;
    hd_pipeline_stats stats;
    for (uint32_t i = 0; i < FLOWING + DEPTH; i++) {
        if (i >= DEPTH) {
            DO(hd_pipeline_pop(pipeline, &result));
            check_result(s, &result, i - DEPTH);
        }
        if (i >= FLOWING) continue;
        memory[i][0][0] = i;
        DO(hd_pipeline_push(pipeline, &(hd_item){memory[i][0], BYTES, i % 2 ? memory[i][1] : NULL,
                                                 i % 2 ? BYTES : 0, .args = &i, .args_bytes = sizeof i}));
    }
    DO(hd_pipeline_close(pipeline));
    DO(hd_pipeline_measure(pipeline, &stats));
    REFUSED(HD_END, hd_pipeline_pop(pipeline, &result));
}

static const hd_pipeline_desc row = {.stages = stages, .stage_count = COUNT(stages), .depth = DEPTH};

/* Destroying it cancels its items, gives their memory back, and leaves other work alone. */
SCENARIO(destroyed_pipeline, ORDINARY) {
    static const uint32_t zeros[FLOWING * 2 * ITEMS];
    void *const memory = scene_memory(s, sizeof zeros);
    hd_pipeline *pipeline;
    vector *x;
    begin(s, (hd_config){0});
    DO(wrapped_vector(s, BYTES, &x));
    DO(hd_pipeline_create(s->rt, &row, &pipeline));
    DO(submit_stir(s, x, x, (hd_task_desc){0}));
    flow(s, pipeline, memory);
    hd_pipeline_destroy(pipeline);
    memset(memory, 0, sizeof zeros);
    s->upset.last_step = 0;
    finish(s);
    end(s);
    compare("the memory of a destroyed pipeline's items", memory, zeros, COUNT(zeros));
}

SCENARIO(open_pipeline, ORDINARY) {
    hd_pipeline *pipeline;
    begin(s, (hd_config){.flags = HD_NO_PEER});
    DO(hd_pipeline_create(s->rt, &row, &pipeline));
    flow(s, pipeline, scene_memory(s, FLOWING * 2 * BYTES));
}

static int stir_in_place(const hd_call *call) {
    enter_body();
    uint32_t *const values = *(uint32_t *const *)hd_args(call);
    stir_values(values, values, ITEMS, 1);
    return 0;
}

static hd_status launch_stir(scene *s, hd_stream stream, void *values) {
    return hd_stream_launch(s->team, stream,
                            &(hd_launch_desc){"stir", stir_in_place, .args = &values,
                                              .args_bytes = sizeof values,
                                              .touches = {{values, BYTES, HD_RW}}});
}

static void work_by_hand(scene *s, uint64_t flags) {
    const uint32_t pattern = 5;
    uint32_t *const result = scene_memory(s, BYTES), expected[ITEMS];
    void *memory[2], *managed;
    hd_stream streams[2];
    hd_event start, done;
    double seconds = -1;
    for (size_t i = 0; i < ITEMS; i++) expected[i] = (pattern * 4 + 1) * 4 + 1;
    begin(s, (hd_config){.flags = flags});
    for (int device = 0; device < 2; device++) {
        DO(hd_stream_create(s->team, device, device, &streams[device]));
        DO(hd_mem_alloc(s->team, device, BYTES, &memory[device]));
    }
    DO(hd_mem_alloc(s->team, HD_MANAGED, BYTES, &managed));
    DO(hd_mem_set_name(s->team, memory[0], "values"));
    DO(hd_stream_set_name(s->team, streams[0], "first"));
    if (!flags) DO(hd_team_enable_peer(s->team, 0, 1));
    DO(hd_event_create(s->team, 0, &start));
    DO(hd_event_create(s->team, 0, &done));
    DO(hd_stream_record(s->team, streams[0], start));
    DO(hd_stream_fill(s->team, streams[0], memory[0], BYTES, &pattern, sizeof pattern));
    DO(launch_stir(s, streams[0], memory[0]));
    DO(hd_stream_record(s->team, streams[0], done));
    DO(hd_stream_wait(s->team, streams[1], done));
    DO(hd_stream_copy(s->team, streams[1], memory[1], memory[0], BYTES));
    DO(launch_stir(s, streams[1], memory[1]));
    DO(hd_stream_copy(s->team, streams[1], managed, memory[1], BYTES));
    DO(hd_stream_prefetch(s->team, streams[1], managed, BYTES, 0));
    DO(hd_stream_barrier(s->team, streams, 2));
    DO(hd_stream_copy(s->team, streams[0], memory[0], managed, BYTES));
    DO(hd_stream_copy(s->team, streams[0], result, memory[0], BYTES));
    DO(hd_stream_destroy(s->team, streams[1]));
    WAIT(hd_event_sync(s->team, done));
    DO(hd_event_elapsed(s->team, start, done, &seconds));
    if (!(seconds >= 0 && seconds < 3600)) complain("%g seconds have elapsed", seconds);
    WAIT(hd_stream_sync(s->team, streams[0]));
    DO(hd_host_touch(s->team, result, BYTES, HD_READ));
    compare("a copy by hand", result, expected, ITEMS);
    DO(hd_mem_free(s->team, memory[0]));
    DO(hd_event_destroy(s->team, start));
    WAIT(hd_team_sync(s->team));
}

SCENARIO(by_hand, ORDINARY) { work_by_hand(s, 0); }

SCENARIO(staged_by_hand, ORDINARY) { work_by_hand(s, HD_NO_PEER); }

static int write_input(const hd_call *call) {
    ++*(uint32_t *)hd_ptr(call, 0);
    return 0;
}

/* A checker that lacks memory must not give a clean bill. */
SCENARIO(mistakes, ONLY_FAULTS) {
    hd_stream streams[2];
    void *memory;
    hd_data input;
    begin(s, (hd_config){.flags = HD_CHECK});
    DO(hd_alloc(s->rt, &(hd_data_desc){.bytes = BYTES}, &input));
    DO(hd_submit(s->rt, &(hd_task_desc){.cpu = write_input, .uses = {hd_read(input)}}, NULL));
    REFUSED(HD_ERR_CHECK, hd_wait(s->rt));
    DO(hd_mem_alloc(s->team, 0, BYTES, &memory));
    for (size_t i = 0; i < 2; i++) {
        DO(hd_stream_create(s->team, 0, 0, &streams[i]));
        DO(hd_stream_launch(s->team, streams[i],
                            &(hd_launch_desc){.cpu = do_nothing, .touches = {{memory, BYTES, HD_WRITE}}}));
    }
    REFUSED(HD_ERR_CHECK, hd_team_sync(s->team));
}

static off_t size_of(const char *path) {
    struct stat file;
    return stat(path, &file) ? -1 : file.st_size;
}

/* The file is whole, or there is none. */
static void write_trace(scene *s, const hd_trace *trace, const char *format) {
    char folder[] = "trace-XXXXXX", path[64];
    if (!mkdtemp(folder)) complain("cannot make a folder");
    snprintf(path, sizeof path, "%s/trace.%s", folder, format);
    const bool is_written = went_well(s, hd_trace_write(trace, path), "hd_trace_write");
    const off_t size = size_of(path);
    spare_thread(true);
    if (hd_trace_write(trace, path)) complain("%s", hd_last_error());
    spare_thread(false);
    if (size != (is_written ? size_of(path) : -1)) complain("%s has %jd bytes", path, (intmax_t)size);
    if (unlink(path) || rmdir(folder)) complain("a file is left in %s", folder);
}

void write_and_free_trace(scene *s, hd_trace *trace) {
    static const char *const formats[] = {"json", "dot", "html"};
    for (size_t i = 0; trace && i < COUNT(formats); i++) write_trace(s, trace, formats[i]);
    hd_trace_free(trace);
}

/* It is written at the end, where nobody could be told of an error. */
SCENARIO(trace_file, ONLY_FAULTS) {
    char folder[] = "trace-XXXXXX", path[64];
    hd_team *team = NULL;
    void *memory;
    if (!mkdtemp(folder)) complain("cannot make a folder");
    snprintf(path, sizeof path, "%s/trace.json", folder);
    const hd_config config = config_of(s, (hd_config){.devices = "host:1", .trace = path});
    arm(true);
    if (went_well(s, hd_team_create(&config, &team), "hd_team_create"))
        went_well(s, hd_mem_alloc(team, 0, BYTES, &memory), "hd_mem_alloc");
    hd_team_destroy(team);
    if ((unlink(path) && !failed_function()) || rmdir(folder)) complain("%s is missing, or not alone", path);
}

SCENARIO(traces, ONLY_FAULTS) {
    static const hd_block_body twin_only;
    enum { TASKS = 5 };
    vector *x;
    hd_trace *trace;
    begin(s, (hd_config){.flags = HD_TRACE});
    DO(wrapped_vector(s, BYTES, &x));
    for (int i = 0; i < TASKS; i++)
        DO(submit_stir(s, x, x,
                       (hd_task_desc){.on = i ? hd_on_device(i > 2) : hd_on_host(),
                                      .block = i > 2 ? &twin_only : NULL}));
    WAIT(hd_group_wait(s->rt, s->group));
    DO(hd_trace_take(s->team, &trace));
    size_t tasks = 0;
    for (const hd_trace_op *each = trace->ops; each < trace->ops + trace->op_count; each++)
        if (each->kind == HD_OP_BODY) tasks += each->member_count ? each->member_count : 1;
    if (tasks != TASKS && !trace->ops_dropped)
        complain("the trace has %zu tasks, and says that it is whole", tasks);
    write_and_free_trace(s, trace);
}
