/* One program that uses all of the backend, run again and again while one call of CUDA or NCCL fails. It may
 * end in an error, but whatever Heddle calls finished must be right, and nothing may leak or hang. `--count`
 * is how many calls of each function get their turn. */
#include "block_step.h"
#include "on_double.h"
#include "recorded.h"

#include <stdio.h>
#include <string.h>

enum { GPUS = 3, BUDGET = 64 * 1024 };

/* The program stops at its first error. */
#define TRY(...)                                                                                             \
    do {                                                                                                     \
        const hd_status status = (__VA_ARGS__);                                                              \
        if (status) return status;                                                                           \
    } while (0)

static char trial[128];
static uint32_t host[GPUS][WORDS];

static void expect(const uint32_t *words, uint32_t value, const char *part) {
    for (size_t i = 0; i < WORDS; i++)
        if (words[i] != value) FAIL("%s: %s gave %u as right, not %u", trial, part, words[i], value);
}

static hd_status expect_datum(hd_runtime *rt, hd_data data, uint32_t value, const char *part) {
    hd_view view;
    TRY(hd_acquire(rt, hd_read(data), &view));
    expect(view.ptr, value, part);
    return hd_release(rt, data);
}

static hd_status try_step(hd_runtime *rt, step task, hd_task *handle) {
    const hd_task_desc desc = describe(&task);
    return hd_submit(rt, &desc, handle);
}

/* GPUs 0 and 1 are peers, and copies to GPU 2 are staged. */
static hd_status run_tasks(hd_runtime *rt, hd_data x) {
    for (int d = 0; d < GPUS; d++) {
        TRY(try_step(rt, (step){.on = hd_on_device(d), .uses = {hd_rw(x)}, .add = 1}, NULL));
        for (int i = 0; i < 2; i++)
            TRY(try_block(rt, (step){.on = hd_on_device(d), .uses = {hd_rw(x)}, .add = 10}));
    }
    for (int d = 0; d < GPUS; d++)
        TRY(try_step(rt, (step){.on = hd_on_device(d), .uses = {sum_into(x)}, .add = 100}, NULL));
    for (size_t i = 0; i < 2; i++)
        TRY(try_step(rt,
                     (step){.on = hd_on_device(1), .uses = {hd_rw(x)}, .scratch_bytes = BUDGET / 2 + i * KIB},
                     NULL));
    return expect_datum(rt, x, 1 + GPUS * 121, "tasks");
}

static hd_status run_replays(hd_runtime *rt, hd_data x) {
    hd_task tasks[STRETCH];
    hd_recording recording;
    TRY(hd_recording_begin(rt));
    for (int i = 0; i < STRETCH; i++)
        TRY(try_step(rt, (step){.on = hd_on_device(i / 2 % 2), .uses = {hd_rw(x)}, .add = 1}, &tasks[i]));
    TRY(hd_recording_end(rt, &recording));
    TRY(hd_replay(rt, recording));
    TRY(hd_replay(rt, recording));
    for (int i = 0; i < 4; i++)
        TRY(hd_recording_set_args(rt, recording, tasks[i], &(step){.uses = {hd_rw(x)}, .add = 2},
                                  sizeof(step)));
    TRY(hd_replay(rt, recording));
    return expect_datum(rt, x, 1 + 3 * STRETCH + 4, "replays");
}

static hd_status run_collectives(hd_runtime *rt, const hd_data *data) {
    for (int d = 0; d < GPUS; d++)
        TRY(try_step(rt, (step){.on = hd_on_device(d), .uses = {hd_write(data[d])}, .add = 1}, NULL));
    for (int i = 0; i < 2; i++) {
        const hd_collective_desc sum = all_reduce_of(data, GPUS, HD_ALGORITHM_NCCL);
        TRY(hd_collective(rt, &sum));
    }
    return expect_datum(rt, data[GPUS - 1], GPUS * GPUS, "collectives");
}

static hd_status run_by_hand(hd_team *team) {
    static uint32_t result[WORDS];
    const uint32_t value = 7;
    hd_stream streams[2];
    hd_event event;
    void *memory[2], *managed;
    for (int d = 0; d < 2; d++) {
        TRY(hd_stream_create(team, d, 0, &streams[d]));
        TRY(hd_mem_alloc(team, d, BYTES, &memory[d]));
    }
    TRY(hd_mem_alloc(team, HD_MANAGED, BYTES, &managed));
    TRY(hd_event_create(team, 0, &event));
    TRY(hd_stream_fill(team, streams[0], memory[0], BYTES, &value, sizeof value));
    TRY(hd_stream_record(team, streams[0], event));
    TRY(hd_stream_wait(team, streams[1], event));
    TRY(hd_stream_copy(team, streams[1], memory[1], memory[0], BYTES));
    TRY(hd_stream_prefetch(team, streams[1], managed, BYTES, 1));
    TRY(hd_stream_copy(team, streams[1], managed, memory[1], BYTES));
    TRY(hd_stream_copy(team, streams[1], fill_words(result, WORDS, 0), managed, BYTES));
    TRY(hd_stream_sync(team, streams[1]));
    expect(result, value, "streams by hand");
    return HD_OK;
}

static hd_status run_parts(hd_runtime *rt) {
    hd_data data[GPUS];
    for (int d = 0; d < GPUS; d++)
        TRY(hd_wrap(rt, &(hd_data_desc){.host = fill_words(host[d], WORDS, 1), .bytes = BYTES}, &data[d]));
    TRY(run_tasks(rt, data[0]));
    TRY(run_replays(rt, data[1]));
    TRY(run_collectives(rt, data));
    TRY(run_by_hand(hd_runtime_team(rt)));
    TRY(hd_wait(rt));
    for (int d = 0; d < GPUS; d++) expect(host[d], GPUS * GPUS, "hd_wait");
    return HD_OK;
}

static hd_status run_program(const char *function, size_t call, bool sticky) {
    size_t alive[DOUBLE_KINDS];
    for (double_kind kind = 0; kind < DOUBLE_KINDS; kind++) alive[kind] = double_alive(kind);
    snprintf(trial, sizeof trial, "call %zu of %s%s", call, function, sticky ? ", sticky" : "");
    restart_watchdog();
    double_restart("islands");
    double_fail_call(function, call, sticky);

    hd_runtime *rt = NULL;
    const hd_config config = with_defaults((hd_config){.devices = "cuda:0,1,2", .memory_bytes = BUDGET});
    hd_status status = hd_create(&config, &rt);
    if (!status) status = run_parts(rt);
    const char *const causes[] = {"out of memory", "unknown error", "illegal memory access", "unhandled"};
    bool names_cause = !status;
    for (size_t i = 0; i < COUNT(causes); i++) names_cause |= strstr(hd_last_error(), causes[i]) != NULL;
    if (!names_cause) FAIL("%s: \"%s\" does not name the cause", trial, hd_last_error());
    hd_destroy(rt);

    const char *const rule = double_take_misuse();
    if (rule) FAIL("%s: %s", trial, rule);
    for (double_kind kind = 0; kind < DOUBLE_KINDS; kind++)
        if (double_alive(kind) != alive[kind]) FAIL("%s: %s have leaked", trial, double_kind_name(kind));
    return status;
}

static void fail_each_in_turn(bool sticky) {
    double_tally tallies[DOUBLE_MOST_FUNCTIONS];
    OK(run_program("none", 0, false));
    const size_t functions = double_tallies(tallies);
    size_t runs = 0, errors = 0;
    for (const double_tally *each = tallies; each < tallies + functions; each++) {
        const size_t stride = (each->calls + options()->count - 1) / options()->count;
        for (size_t call = 1 + scramble(options()->seed + runs) % stride; call <= each->calls;
             call += stride, runs++)
            errors += run_program(each->function, call, sticky) != HD_OK;
    }
    double_restart("pcie");
    printf("%zu functions, %zu runs, %zu ended in an error\n", functions, runs, errors);
    assert_true(errors > functions / 2);
}

TEST(each_fails_once) { fail_each_in_turn(false); }
TEST(each_meets_a_sticky_error) { fail_each_in_turn(true); }
