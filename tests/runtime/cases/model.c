/* The modelled clock, against times worked out by hand. */
#define _GNU_SOURCE
#include "step.h"
#include "traced.h"

#include <heddle/collective.h>
#include <heddle/replay.h>
#include <math.h>
#include <sys/mman.h>

enum { US = 1000, MB = 1000 * 1000 };

/* A megabyte takes 100 µs each way alone, and 200 µs while another goes the other way. */
static const hd_model TIMES = {.launch_us = 4,
                               .copy_latency_us = 1e-9,
                               .upload_gbps = 10,
                               .download_gbps = 10,
                               .duplex_gbps = 5,
                               .peer_gbps = 20,
                               .pageable_gbps = 2};

static void use_model(fixture *t, const hd_model *times) {
    use_new_runtime(t, (hd_config){.devices = "host:3", .model = times, .flags = HD_TRACE});
}

static int64_t now_us(const fixture *t) { return llround(hd_team_seconds(t->team) * 1e6); }

static int nothing(const hd_call *call) {
    (void)call;
    return 0;
}

static void occupy(const fixture *t, hd_stream stream, const char *name, double cost, double share) {
    OK(hd_stream_launch(t->team, stream,
                        &(hd_launch_desc){.name = name, .cpu = nothing, .cost = cost, .share = share}));
}

TEST(the_clock_moves_only_while_the_caller_waits) {
    use_model(t, &TIMES);
    const hd_stream stream = new_stream(t, 0);
    const hd_event start = new_event(t, 0), end = new_event(t, 0);
    OK(hd_stream_record(t->team, stream, start));
    occupy(t, stream, "first", 100, 0);
    occupy(t, stream, "second", 50, 0);
    OK(hd_stream_record(t->team, stream, end));
    device_memory(t, 1, MB);
    assert_int_equal(now_us(t), 0);
    OK(hd_stream_sync(t->team, stream));
    assert_int_equal(now_us(t), 4 + 100 + 50); /* the second launch is hidden */
    double seconds = 0;
    OK(hd_event_elapsed(t->team, start, end, &seconds));
    assert_int_equal(llround(seconds * 1e6), 154);
}

TEST(polling_moves_it_too) {
    use_model(t, &TIMES);
    const hd_stream stream = new_stream(t, 0);
    for (int i = 0; i < 3; i++) occupy(t, stream, "work", 10, 0);
    int polls = 0;
    while (hd_stream_query(t->team, stream) == HD_BUSY) polls++;
    assert_int_equal(polls, 3);
    assert_int_equal(now_us(t), 34);
}

TEST(launches_share_a_device_as_far_as_they_fit) {
    use_model(t, &TIMES);
    const char *names[] = {"a", "b", "c", "d"};
    for (size_t i = 0; i < COUNT(names); i++) occupy(t, new_stream(t, 0), names[i], 100, 1.0 / 3);
    OK(hd_team_sync(t->team));
    const hd_trace *trace = take_trace(t);
    assert_int_equal(body_named(trace, "c")->start_ns, 12 * US);
    assert_int_equal(body_named(trace, "d")->start_ns, 104 * US);
    assert_int_equal(body_named(trace, "d")->delay, HD_DELAY_ENGINE);
    assert_ptr_equal(&trace->ops[body_named(trace, "d")->delayed_by], body_named(trace, "a"));
    assert_int_equal(trace->devices[0].busy_ns, 200 * US);
    assert_true(trace->is_modelled);
}

TEST(an_urgent_stream_goes_first) {
    use_model(t, &TIMES);
    hd_stream urgent;
    OK(hd_stream_create(t->team, 0, 1, &urgent));
    occupy(t, new_stream(t, 0), "running", 100, 0);
    occupy(t, new_stream(t, 0), "older", 100, 0);
    occupy(t, urgent, "urgent", 100, 0);
    OK(hd_team_sync(t->team));
    assert_int_equal(body_named(take_trace(t), "urgent")->start_ns, 104 * US);
}

TEST(copies_queue_for_their_engine_and_slow_each_other_both_ways) {
    use_model(t, &TIMES);
    char *host = pinned_memory(t, 2 * MB), *there = device_memory(t, 0, 2 * MB);
    const int64_t began = now_us(t);
    OK(hd_stream_copy(t->team, new_stream(t, 0), there, host, MB));
    OK(hd_stream_copy(t->team, new_stream(t, 0), there + MB, host + MB, MB));
    OK(hd_team_sync(t->team));
    assert_int_equal(now_us(t) - began, 4 + 200);
    OK(hd_stream_copy(t->team, new_stream(t, 0), there, host, MB));
    OK(hd_stream_copy(t->team, new_stream(t, 0), host + MB, there + MB, MB));
    OK(hd_team_sync(t->team));
    /* Each has 4 µs alone, and does the other 96 at half speed. */
    assert_int_equal(now_us(t) - began, 204 + 4 + 4 + 192 + 4);
}

TEST(a_device_sends_to_one_peer_at_a_time) {
    use_model(t, &TIMES);
    char *memory[3];
    for (int d = 0; d < 3; d++) memory[d] = device_memory(t, d, 2 * MB);
    int64_t began = now_us(t);
    for (int d = 1; d < 3; d++) OK(hd_stream_copy(t->team, new_stream(t, d), memory[d], memory[0], MB));
    OK(hd_team_sync(t->team));
    assert_int_equal(now_us(t) - began, 4 + 50 + 50);
    began = now_us(t);
    for (int d = 0; d < 3; d++)
        OK(hd_stream_copy(t->team, new_stream(t, d), memory[d] + MB, memory[(d + 1) % 3], MB));
    OK(hd_team_sync(t->team));
    assert_int_equal(now_us(t) - began, 4 + 50);
}

TEST(a_copy_is_traced_on_its_own_stream_even_at_the_source) {
    use_model(t, &TIMES);
    OK(hd_stream_copy(t->team, new_stream(t, 0), device_memory(t, 1, MB), device_memory(t, 0, MB), MB));
    OK(hd_team_sync(t->team));
    const hd_trace *trace = take_trace(t);
    int copies = 0;
    for (const hd_trace_op *op = trace->ops; op < trace->ops + trace->op_count; op++)
        copies += op->kind == HD_OP_COPY && op->to == 1 && trace->lanes[op->lane].device == 0;
    assert_int_equal(copies, 1);
}

TEST(a_chain_of_explicit_edges_stays_on_its_device) {
    use_model(t, &TIMES);
    hd_task last = {0};
    for (int i = 0; i < 50; i++) last = SUBMIT(t, .after = last, .cost = 300);
    OK(hd_wait(t->rt));
    assert_int_equal(counters(t, HD_ALL_DEVICES).waits_issued, 0);
}

TEST(a_fork_with_hints_spreads_if_that_pays_for_the_copy) {
    use_model(t, &TIMES);
    const hd_data x = new_data(t, (hd_data_desc){.bytes = BYTES});
    SUBMIT(t, .uses = {hd_write(x)}, .cost = 100);
    for (int i = 0; i < 2; i++) SUBMIT(t, .uses = {hd_read(x)}, .cost = 400);
    OK(hd_wait(t->rt));
    assert_in_range(now_us(t), 504, 510);
}

TEST(pageable_memory_goes_through_the_host_first) {
    use_model(t, &TIMES);
    char *there = device_memory(t, 0, MB);
    const int64_t began = now_us(t);
    copy_now(t, there, host_memory(MB), MB);
    assert_int_equal(now_us(t) - began, 500 + 100);
}

TEST(tasks_compute_real_results_and_take_their_cost) {
    use_model(t, &TIMES);
    const wrapped x = wrap_words(t, 1);
    for (int d = 0; d < 3; d++)
        SUBMIT(t, .on = hd_on_device(d), .uses = {hd_rw(x.data)}, .add = 2, .cost = 1000);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 7);
    assert_in_range(now_us(t), 3000, 3010);
}

TEST(a_dry_run_runs_nothing_and_needs_no_memory) {
    static hd_model dry;
    dry = TIMES;
    dry.dry_run = 1;
    use_model(t, &dry);
    probe *seen = new_probes(1);
    const hd_data huge = new_data(t, (hd_data_desc){.bytes = (size_t)200 * 1000 * MB});
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(huge)}, .cost = 6, .probe = seen);
    SUBMIT(t, .on = hd_on_device(1), .uses = {hd_read(huge)}, .cost = 10, .probe = seen);
    SUBMIT(t, .on = hd_on_host(), .cost = 1, .probe = seen);
    OK(hd_wait(t->rt));
    assert_int_equal(seen->runs, 0);
    assert_int_equal(now_us(t), 4 + 6 + 10 * 1000 * 1000 + 10);
}

/* Each chunk on its way back follows every chunk that went up. */
TEST(many_chunks_are_checked_and_each_wait_has_one_edge) {
    enum { CHUNKS = 100, CHUNK_BYTES = 2 << 20 };
    static const hd_model dry = {.dry_run = 1};
    use_new_runtime(t, (hd_config){.devices = "host:1", .model = &dry, .flags = HD_CHECK | HD_TRACE});
    void *const memory =
        mmap(NULL, (size_t)CHUNKS * CHUNK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    const hd_data large = new_data(t, (hd_data_desc){.host = memory, .bytes = (size_t)CHUNKS * CHUNK_BYTES});
    SUBMIT(t, .uses = {hd_rw(large)});
    OK(hd_wait(t->rt));
    const hd_trace *trace = take_trace(t);
    int chunks_back = 0;
    for (const hd_trace_op *op = trace->ops; op < trace->ops + trace->op_count; op++) {
        int waits = 0;
        for (size_t i = 0; op->kind == HD_OP_COPY && i < op->edge_count; i++)
            waits += op->edges[i].need == HD_NEEDS_READ_DONE && op->edges[i].means == HD_BY_HOST;
        chunks_back += waits == CHUNKS;
    }
    assert_int_equal(chunks_back, CHUNKS);
    destroy_runtime(t);
    assert_int_equal(munmap(memory, (size_t)CHUNKS * CHUNK_BYTES), 0);
}

TEST(a_time_out_counts_modelled_seconds) {
    use_model(t, &TIMES);
    const hd_stream stream = new_stream(t, 0);
    for (int i = 0; i < 2; i++) occupy(t, stream, "an hour", 3600e6, 0);
    OK(hd_team_set_timeout(t->team, 1800));
    assert_int_equal(hd_stream_sync(t->team, stream), HD_ERR_TIMEOUT);
    OK(hd_team_set_timeout(t->team, 0));
    OK(hd_stream_sync(t->team, stream));
}

TEST(a_time_out_names_the_work_behind_a_record) {
    use_model(t, &TIMES);
    const hd_stream stream = new_stream(t, 0);
    const hd_event between = new_event(t, 0);
    occupy(t, stream, "first", 100, 0);
    OK(hd_stream_record(t->team, stream, between));
    occupy(t, stream, "second", 100, 0);
    OK(hd_team_set_timeout(t->team, 50e-6));
    assert_int_equal(hd_stream_sync(t->team, stream), HD_ERR_TIMEOUT);
    check_text(hd_last_error(), "'second'", __FILE__, __LINE__);
    OK(hd_stream_record(t->team, stream, between));
    OK(hd_event_sync(t->team, between)); /* only the record is left when the time is up */
}

static int submit_another(const hd_call *call) {
    return hd_submit(*(hd_runtime *const *)hd_args(call), &(hd_task_desc){.cpu = nothing}, NULL) != HD_OK;
}

TEST(a_body_is_no_part_of_what_the_waiting_thread_records) {
    use_model(t, &TIMES);
    const hd_stream stream = new_stream(t, 0);
    OK(hd_stream_launch(
        t->team, stream,
        &(hd_launch_desc){.cpu = submit_another, .args = &t->rt, .args_bytes = sizeof(hd_runtime *)}));
    hd_recording recording;
    OK(hd_recording_begin(t->rt));
    OK(hd_stream_sync(t->team, stream));
    OK(hd_recording_end(t->rt, &recording));
    OK(hd_wait(t->rt));
    assert_int_equal(counters(t, HD_ALL_DEVICES).tasks_done, 1);
}

TEST(collectives_go_by_copies_which_it_can_time) {
    use_model(t, &TIMES);
    hd_data data[3];
    for (size_t i = 0; i < COUNT(data); i++) data[i] = new_data(t, (hd_data_desc){.bytes = BYTES});
    const hd_collective_desc desc = {
        .kind = HD_COLLECTIVE_BROADCAST, .algorithm = HD_ALGORITHM_NCCL, .inputs = data};
    assert_int_equal(hd_collective(t->rt, &desc), HD_ERR_UNSUPPORTED);
    check_text(hd_last_error(), "model", __FILE__, __LINE__);
}

TEST(streams_of_one_name_get_numbered_lanes) {
    use_model(t, &TIMES);
    const char *const given[] = {"worker", "worker 2", "worker", "workers", "worker"};
    const char *const shown[] = {"worker", "worker 2", "worker 3", "workers", "worker 4"};
    for (size_t i = 0; i < COUNT(given); i++) {
        const hd_stream stream = new_stream(t, 0);
        OK(hd_stream_set_name(t->team, stream, given[i]));
        occupy(t, stream, shown[i], 1, 0);
    }
    OK(hd_team_sync(t->team));
    const hd_trace *trace = take_trace(t);
    for (size_t i = 0; i < COUNT(shown); i++)
        assert_string_equal(trace->lanes[body_named(trace, shown[i])->lane].name, shown[i]);
}

TEST(a_bad_model_is_refused) {
    hd_runtime *rt = NULL;
    const hd_model bad[] = {{.launch_us = -1}, {.upload_gbps = NAN}, {.peer_gbps = INFINITY}};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_int_equal(hd_create(&(hd_config){.devices = "host:1", .model = &bad[i]}, &rt), HD_ERR_INVALID);
    if (options()->gpu)
        assert_int_equal(hd_create(&(hd_config){.devices = options()->devices, .model = &TIMES}, &rt),
                         HD_ERR_UNSUPPORTED);
}
