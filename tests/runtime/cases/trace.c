/* What a trace records, and when its file is written. The formats have tests of their own. */
#define _GNU_SOURCE
#include "step.h"
#include "traced.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EVENT_RESOLUTION_NS = 2000 };

static const hd_model DEFAULT_TIMES;

static void use_tracing(fixture *t) { use_new_runtime(t, (hd_config){.flags = HD_TRACE}); }

/* There nothing finishes before the wait, so no edge depends on luck. */
static void use_modelled_tracing(fixture *t) {
    use_new_runtime(t, (hd_config){.devices = "host:2", .flags = HD_TRACE, .model = &DEFAULT_TIMES});
}

static hd_data named_words(const fixture *t, const char *name) {
    return new_data(t, (hd_data_desc){.name = name, .bytes = BYTES});
}

static void assert_edge(const hd_trace *trace, const hd_trace_op *earlier, const hd_trace_op *later,
                        const char *datum, hd_need need, hd_means means) {
    const hd_trace_edge *edge = edge_between(trace, earlier, later);
    assert_string_equal(edge->datum, datum);
    assert_int_equal(edge->need, need);
    assert_int_equal(edge->means, means);
}

TEST(a_task_has_its_name_line_device_and_the_time_of_its_work) {
    use_tracing(t);
    /* A device's clock is sighted while the team starts, so it can be late by that long, and no more. */
    const double most_late_ns = hd_team_seconds(t->team) * 1e9;
    const hd_data x = named_words(t, "x");
    const step slow = {.name = "slow", .on = nth_device(t, 1), .uses = {hd_write(x)}, .delay_us = SLOW_US};
    const hd_task_desc desc = describe(&slow);
    char here[32];
    const double submitted = hd_team_seconds(t->team);
    snprintf(here, sizeof here, "trace.c:%d", __LINE__ + 1);
    OK(hd_submit(t->rt, &desc, NULL));
    OK(hd_wait(t->rt));
    const double waited_ns = (hd_team_seconds(t->team) - submitted) * 1e9;
    const hd_trace *trace = take_trace(t);
    assert_trace_is_sound(trace);
    const hd_trace_op *op = body_named(trace, "slow");
    check_text(op->source, here, __FILE__, __LINE__);
    assert_int_equal(trace->lanes[op->lane].device, slow.on.device);
    assert_true(op->end_ns - op->start_ns >= SLOW_US * 900); /* a lower bound, which no load can break */
    assert_true((double)(op->end_ns - op->start_ns) <= waited_ns + EVENT_RESOLUTION_NS);
    assert_true((double)op->end_ns <= hd_team_seconds(t->team) * 1e9 + most_late_ns);
    assert_true(op->flags & HD_OP_CRITICAL);
    assert_false(trace->is_modelled);
}

TEST(values_cross_devices_by_a_copy_between_two_event_waits) {
    use_modelled_tracing(t);
    const hd_data x = named_words(t, "x");
    SUBMIT(t, .name = "make", .on = hd_on_device(0), .uses = {hd_write(x)}, .cost = 100);
    SUBMIT(t, .name = "use", .on = hd_on_device(1), .uses = {hd_rw(x)}, .cost = 100);
    SUBMIT(t, .name = "aside", .on = hd_on_device(0), .cost = 10);
    OK(hd_wait(t->rt));
    const hd_trace *trace = take_trace(t);
    const hd_trace_op *copy = op_named(trace, HD_OP_COPY, "x"), *user = body_named(trace, "use");
    assert_edge(trace, body_named(trace, "make"), copy, "x", HD_NEEDS_VALUES, HD_BY_EVENT);
    assert_edge(trace, copy, user, "x", HD_NEEDS_VALUES, HD_BY_EVENT);
    assert_int_equal(edge_between(trace, copy, user)->bytes, BYTES);
    assert_true(copy->from == 0 && copy->to == 1 && copy->bytes == BYTES);
    assert_string_equal(copy->purpose, "use");
    assert_string_equal(trace->lanes[copy->lane].name, "from peers");
    assert_true(user->delay == HD_DELAY_EDGE && &trace->ops[user->delayed_by] == copy);
    assert_true(body_named(trace, "make")->flags & copy->flags & user->flags & HD_OP_CRITICAL);
    assert_false(body_named(trace, "aside")->flags & HD_OP_CRITICAL);
    assert_int_equal(trace->devices[0].hidden_copy_ns, trace->devices[0].copy_ns); /* behind `aside` */
    assert_int_equal(trace->devices[1].hidden_copy_ns, 0);
    assert_int_equal(op_named(trace, HD_OP_HOST_WAIT, "hd_wait")->end_ns, user->end_ns);
}

TEST(each_elided_wait_says_what_made_it_needless) {
    use_modelled_tracing(t);
    const hd_data x = named_words(t, "x"), y = named_words(t, "y"), z = named_words(t, "z");
    const hd_place there = hd_on_device(0);
    SUBMIT(t, .name = "long ago", .on = there, .uses = {hd_write(z)}, .cost = 100);
    OK(hd_wait(t->rt));
    SUBMIT(t, .name = "a", .on = there, .uses = {hd_write(x)}, .cost = 100);
    SUBMIT(t, .name = "behind a", .on = there, .uses = {hd_read(x)}, .cost = 100);
    SUBMIT(t, .name = "b", .on = there, .uses = {hd_read(x), hd_write(y)}, .cost = 100);
    const hd_task c =
        SUBMIT(t, .name = "c", .on = there, .uses = {hd_read(x), hd_read(y), hd_read(z)}, .cost = 100);
    SUBMIT(t, .name = "d", .on = there, .uses = {hd_write(y)}, .cost = 100);
    SUBMIT(t, .name = "e", .on = hd_on_device(1), .after = c, .cost = 100);
    OK(hd_wait(t->rt));
    const hd_trace *trace = take_trace(t);
    const hd_trace_op *a = body_named(trace, "a"), *b = body_named(trace, "b"),
                      *reader = body_named(trace, "c");
    assert_edge(trace, a, b, "x", HD_NEEDS_VALUES, HD_BY_EVENT);
    assert_edge(trace, b, reader, "y", HD_NEEDS_VALUES, HD_BY_STREAM);
    assert_edge(trace, a, reader, "x", HD_NEEDS_VALUES, HD_BY_OTHER_WAIT);
    assert_edge(trace, body_named(trace, "long ago"), reader, "z", HD_NEEDS_VALUES, HD_BY_COMPLETION);
    assert_edge(trace, reader, body_named(trace, "d"), "y", HD_NEEDS_READ_DONE, HD_BY_STREAM);
    assert_edge(trace, b, body_named(trace, "d"), "y", HD_NEEDS_WRITE_DONE, HD_BY_STREAM);
    assert_edge(trace, reader, body_named(trace, "e"), "", HD_NEEDS_ORDER, HD_BY_EVENT);
}

TEST(a_block_that_held_another_datum_gives_an_edge_for_its_memory) {
    use_modelled_tracing(t);
    hd_data first;
    OK(hd_alloc(t->rt, &(hd_data_desc){.name = "first", .bytes = BYTES}, &first));
    SUBMIT(t, .name = "old tenant", .on = hd_on_device(0), .uses = {hd_write(first)});
    OK(hd_free(t->rt, first));
    OK(hd_wait(t->rt));
    SUBMIT(t, .name = "new tenant", .on = hd_on_device(0), .uses = {hd_write(named_words(t, "second"))});
    OK(hd_wait(t->rt));
    const hd_trace *trace = take_trace(t);
    assert_int_equal(
        edge_between(trace, body_named(trace, "old tenant"), body_named(trace, "new tenant"))->need,
        HD_NEEDS_MEMORY);
}

TEST(a_new_stream_is_not_taken_for_one_that_was_destroyed) {
    use_modelled_tracing(t);
    uint32_t *x = device_memory(t, 0, BYTES);
    OK(hd_mem_set_name(t->team, x, "x"));
    const char *names[] = {"on the old", "on the new", "behind that"};
    static const step idle;
    hd_stream stream = {0};
    for (size_t i = 0; i < COUNT(names); i++) {
        if (i < 2) OK(hd_stream_create(t->team, 0, 0, &stream));
        OK(hd_stream_launch(t->team, stream,
                            &(hd_launch_desc){.name = names[i],
                                              .cpu = step_body,
                                              .args = &idle,
                                              .args_bytes = sizeof idle,
                                              .touches = {{x, BYTES, HD_WRITE}}}));
        if (i == 1) continue;
        OK(hd_stream_sync(t->team, stream));
        OK(hd_stream_destroy(t->team, stream));
    }
    const hd_trace *trace = take_trace(t);
    const hd_trace_op *middle = body_named(trace, names[1]);
    assert_edge(trace, body_named(trace, names[0]), middle, "x", HD_NEEDS_WRITE_DONE, HD_BY_COMPLETION);
    assert_edge(trace, middle, body_named(trace, names[2]), "x", HD_NEEDS_WRITE_DONE, HD_BY_STREAM);
}

TEST(a_wait_for_a_destroyed_stream_is_not_stream_order) {
    use_modelled_tracing(t);
    const hd_event done = new_event(t, 0);
    hd_stream old = {0};
    OK(hd_stream_create(t->team, 0, 0, &old));
    OK(hd_stream_record(t->team, old, done));
    OK(hd_stream_sync(t->team, old));
    OK(hd_stream_destroy(t->team, old));
    OK(hd_stream_wait(t->team, new_stream(t, 0), done));
    OK(hd_team_sync(t->team));
    const hd_trace *trace = take_trace(t);
    assert_edge(trace, op_named(trace, HD_OP_RECORD, "event 1"), op_named(trace, HD_OP_WAIT, "event 1"), "",
                HD_NEEDS_ORDER, HD_BY_COMPLETION);
}

TEST(work_by_hand_has_its_records_waits_and_races) {
    use_modelled_tracing(t);
    uint32_t *x = device_memory(t, 0, BYTES);
    OK(hd_mem_set_name(t->team, x, "x"));
    const hd_stream streams[] = {new_stream(t, 0), new_stream(t, 0), new_stream(t, 0)};
    const char *names[] = {"writer", "careful", "careless"};
    const hd_event written = new_event(t, 0);
    static const step idle;
    for (size_t i = 0; i < COUNT(streams); i++) {
        OK(hd_stream_set_name(t->team, streams[i], names[i]));
        if (i == 1) OK(hd_stream_wait(t->team, streams[i], written));
        OK(hd_stream_launch(t->team, streams[i],
                            &(hd_launch_desc){.name = names[i],
                                              .cpu = step_body,
                                              .args = &idle,
                                              .args_bytes = sizeof idle,
                                              .touches = {{x, BYTES, i ? HD_READ : HD_WRITE}}}));
        if (!i) OK(hd_stream_record(t->team, streams[i], written));
    }
    OK(hd_team_sync(t->team));
    const hd_trace *trace = take_trace(t);
    const hd_trace_op *writer = body_named(trace, "writer");
    assert_string_equal(trace->lanes[writer->lane].name, "writer");
    assert_edge(trace, op_named(trace, HD_OP_RECORD, "event 1"), op_named(trace, HD_OP_WAIT, "event 1"), "",
                HD_NEEDS_ORDER, HD_BY_EVENT);
    assert_edge(trace, writer, body_named(trace, "careful"), "x", HD_NEEDS_VALUES, HD_BY_OTHER_WAIT);
    assert_edge(trace, writer, body_named(trace, "careless"), "x", HD_NEEDS_VALUES, HD_BY_NOTHING);
}

TEST(failed_skipped_and_unfinished_ops_are_marked) {
    use_tracing(t);
    const hd_data x = named_words(t, "x");
    gate *shut = new_gate(t);
    SUBMIT(t, .name = "fails", .on = hd_on_device(0), .uses = {hd_write(x)}, .result = 7);
    SUBMIT(t, .name = "skipped", .on = hd_on_device(0), .uses = {hd_read(x)});
    assert_int_equal(hd_wait(t->rt), HD_ERR_TASK);
    SUBMIT(t, .name = "held", .on = hd_on_device(0), .gate = shut);
    await_entry(shut);
    const hd_trace *trace = take_trace(t);
    open_gate(shut);
    check_text(body_named(trace, "fails")->failure, "returned 7", __FILE__, __LINE__);
    assert_false(body_named(trace, "fails")->flags & HD_OP_SKIPPED);
    assert_true(body_named(trace, "skipped")->flags & HD_OP_SKIPPED);
    assert_true(body_named(trace, "held")->flags & HD_OP_UNFINISHED);
    assert_null(body_named(trace, "held")->failure);
}

TEST(a_task_that_never_got_an_op_is_there_too) {
    use_new_runtime(t, (hd_config){.flags = HD_TRACE, .memory_bytes = MIB});
    const hd_data large = new_data(t, (hd_data_desc){.bytes = 2 * MIB});
    SUBMIT(t, .name = "too large", .uses = {hd_write(large)});
    SUBMIT(t, .name = "behind it", .uses = {hd_read(large)});
    assert_int_equal(hd_wait(t->rt), HD_ERR_MEMORY);
    const hd_trace *trace = take_trace(t);
    check_text(body_named(trace, "too large")->failure, "bytes of memory", __FILE__, __LINE__);
    assert_true(body_named(trace, "behind it")->flags & HD_OP_SKIPPED);
}

TEST(a_long_run_keeps_its_latest_ops_within_the_bound) {
    enum { BOUND = 64 * 1024, TASKS = 3000 };
    use_new_runtime(t, (hd_config){.flags = HD_TRACE, .trace_bytes = BOUND});
    const hd_data x = named_words(t, "x");
    for (int i = 0; i < TASKS; i++)
        SUBMIT(t, .name = i + 1 < TASKS ? "early" : "last", .on = hd_on_device(0), .uses = {hd_rw(x)},
               .add = 1);
    OK(hd_wait(t->rt));
    const hd_trace *trace = take_trace(t);
    assert_trace_is_sound(trace);
    assert_in_range(trace->op_count, BOUND / 400, BOUND / sizeof(hd_trace_op));
    assert_true(trace->op_count + trace->ops_dropped >= TASKS);
    assert_int_equal(body_named(trace, "last")->edge_count, 1);
    DATUM_IS(t, x, TASKS);
}

static const char *fresh_path(const char *name) {
    static char folder[64], path[128];
    snprintf(folder, sizeof folder, "/tmp/heddle-trace-XXXXXX");
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* Takes the file away. */
static bool mentions(const char *path, const char *word) {
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    assert_int_equal(unlink(path), 0);
    return strstr(text, word);
}

static void assert_folder_is_empty(const char *path) {
    char folder[128];
    snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    assert_int_equal(rmdir(folder), 0);
}

TEST(the_file_is_written_at_a_failure_and_again_at_the_end) {
    const char *path = fresh_path("run.dot");
    use_new_runtime(t, (hd_config){.trace = path});
    SUBMIT(t, .name = "doomed", .result = 1);
    assert_int_equal(hd_wait(t->rt), HD_ERR_TASK);
    check_text(hd_last_error(), "doomed", __FILE__, __LINE__);
    assert_true(mentions(path, "doomed"));
    SUBMIT(t, .name = "afterwards");
    destroy_runtime(t);
    assert_true(mentions(path, "afterwards"));
    assert_folder_is_empty(path);
}

TEST(a_file_that_cannot_be_written_is_refused_at_the_start) {
    const char *paths[] = {"run.txt", "run", "/no/such/folder/run.json"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        hd_runtime *rt = NULL;
        assert_int_equal(hd_create(&(hd_config){.devices = "host:1", .trace = paths[i]}, &rt),
                         HD_ERR_INVALID);
        check_text(hd_last_error(), paths[i], __FILE__, __LINE__);
    }
    hd_trace *trace = NULL;
    assert_int_equal(hd_trace_take(t->team, &trace), HD_ERR_INVALID);
}
