/* Seeded random programs must give what running their tasks one by one gives: each task's outcome, the bytes
 * that each task saw, and what every wait, acquire and unwrap returns. */
#include "job.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_DATA = 14, MAX_STEPS = 160, MAX_JOBS = MAX_STEPS + MAX_DATA, UNGROUPED = 0, SCOPES = 3 };

typedef struct graph {
    const fixture *t;
    uint64_t seed, random;
    size_t max_bytes;
    bool has_failures;
    size_t slow_odds;

    datum *data[MAX_DATA], *unwrapped[MAX_JOBS];
    size_t data_count, unwrapped_count;

    struct {
        hd_task handle; /* none for an acquire */
        hd_status outcome;
        size_t scope;
    } jobs[MAX_JOBS];
    size_t job_count;
    uint64_t *log, model_log[MAX_JOBS];

    hd_group groups[SCOPES];
    hd_status unreported[SCOPES];

    struct {
        datum *data;
        job work;
        hd_view view;
    } held;
} graph;

#define REQUIRE(g, condition, format, ...)                                                                   \
    do {                                                                                                     \
        if (!(condition)) FAIL("--seed %" PRIu64 ": " format, (g)->seed, __VA_ARGS__);                       \
    } while (0)

static void expect_status(const graph *g, hd_status expected, hd_status actual, const char *call) {
    REQUIRE(g, actual == expected, "after job %zu, %s gave \"%s\", not \"%s\" (last error: %s)", g->job_count,
            call, hd_status_name(actual), hd_status_name(expected), hd_last_error());
}

#define EXPECT(g, status, call) expect_status(g, status, call, #call)

static void check_digest(const graph *g, size_t index) {
    REQUIRE(g, g->log[index] == g->model_log[index], "job %zu %s", index,
            !g->log[index]         ? "did not run"
            : !g->model_log[index] ? "ran, but should not have"
                                   : "read other bytes than in a sequential run");
}

static void check_finished(const graph *g, size_t index) {
    if (g->jobs[index].handle.id)
        EXPECT(g, g->jobs[index].outcome, hd_task_test(g->t->rt, g->jobs[index].handle));
    check_digest(g, index);
}

static void check_host(const graph *g, const datum *data) {
    REQUIRE(g, !data->host || host_is_intact(data, data->valid),
            "after job %zu, the memory of \"%s\" differs from a sequential run", g->job_count, data->name);
}

static datum *any_datum(graph *g) { return g->data[draw(&g->random, g->data_count)]; }

static uint32_t any_mode(graph *g) {
    static const uint32_t modes[] = {HD_READ, HD_READ, HD_READ, HD_WRITE, HD_RW, HD_RW};
    return modes[draw(&g->random, COUNT(modes))];
}

static job next_job(graph *g) {
    return (job){.salt = draw(&g->random, SIZE_MAX), .index = g->job_count, .log = g->log};
}

/* ---- Tasks ---- */

static void draw_uses(graph *g, job *task, datum **data, hd_use *uses) {
    task->use_count = draw(&g->random, one_in(&g->random, 12) ? MAX_USES + 1 : 4);
    for (size_t i = 0; i < task->use_count; i++) {
        data[i] = any_datum(g);
        task->uses[i].mode = any_mode(g);
        uses[i] = (hd_use){data[i]->handle, task->uses[i].mode, 0};
        if (uses[i].mode == HD_READ || data[i]->model.rows > 1 || !one_in(&g->random, 5)) continue;
        task->uses[i].sets_length = true;
        task->uses[i].length = one_in(&g->random, 8) ? 0 : draw(&g->random, data[i]->capacity + 1);
    }
}

/* Returns whether all of them succeed. */
static bool draw_predecessors(graph *g, job *task, hd_task *after) {
    bool succeed = true;
    for (size_t i = 0; i < MAX_AFTER && g->job_count && one_in(&g->random, 4); i++) {
        const size_t index = g->job_count - 1 - draw(&g->random, g->job_count < 10 ? g->job_count : 10);
        if (!g->jobs[index].handle.id) continue;
        after[task->after_count] = g->jobs[index].handle;
        task->after[task->after_count++] = index;
        succeed &= g->jobs[index].outcome == HD_OK;
    }
    return succeed;
}

static void draw_conduct(graph *g, job *task) {
    if (one_in(&g->random, 8)) task->scratch_bytes = 1 + draw(&g->random, 4 * KIB);
    if (one_in(&g->random, g->slow_odds)) task->delay_us = (uint32_t)draw(&g->random, 600);
    if (one_in(&g->random, 4 * g->slow_odds)) task->stall_us = (uint32_t)draw(&g->random, 600);
    if (g->has_failures && one_in(&g->random, 30))
        task->ending = one_in(&g->random, 2) ? FAILS_AT_ONCE : FAILS_AFTER_WRITING;
}

static void draw_placement(graph *g, hd_task_desc *desc) {
    const size_t choice = draw(&g->random, 16);
    if (choice < 9) desc->on = hd_on_device((int)draw(&g->random, (size_t)g->t->devices));
    if (choice == 9 || choice == 10) desc->on = hd_on_host();
    if (choice == 11) desc->cuda = NULL;
    if (one_in(&g->random, 5)) desc->priority = (int64_t)draw(&g->random, 7) - 3;
}

static void submit_task(graph *g) {
    job task = next_job(g);
    datum *data[MAX_USES];
    hd_use uses[MAX_USES];
    hd_task after[MAX_AFTER];
    draw_uses(g, &task, data, uses);
    const bool predecessors_succeed = draw_predecessors(g, &task, after);
    draw_conduct(g, &task);
    const size_t scope = one_in(&g->random, 3) ? draw(&g->random, SCOPES) : UNGROUPED;

    char name[32];
    (void)snprintf(name, sizeof name, "job %zu", task.index);
    hd_task_desc desc = {.name = name, .cpu = job_body, .cuda = job_body, .group = g->groups[scope]};
    desc.args = &task;
    desc.args_bytes = sizeof task;
    desc.after = after;
    desc.after_count = task.after_count;
    desc.scratch_bytes = task.scratch_bytes;
    draw_placement(g, &desc);
    const size_t room = one_in(&g->random, 8) ? draw(&g->random, HD_INLINE_USES) : HD_INLINE_USES;
    const size_t inline_count = task.use_count < room ? task.use_count : room;
    for (size_t i = 0; i < inline_count; i++) desc.uses[i] = uses[i];
    desc.more_uses = uses + inline_count;
    desc.more_use_count = task.use_count - inline_count;

    hd_task *handle = &g->jobs[task.index].handle;
    const hd_status tried = one_in(&g->random, 8) ? hd_try_submit(g->t->rt, &desc, handle) : HD_BUSY;
    EXPECT(g, HD_OK, tried == HD_BUSY ? hd_submit(g->t->rt, &desc, handle) : tried);

    const hd_status outcome = model_job(&task, data, g->model_log, predecessors_succeed);
    g->jobs[task.index].outcome = outcome;
    g->jobs[task.index].scope = scope;
    g->job_count++;
    if (!g->unreported[scope]) g->unreported[scope] = outcome;
    for (size_t i = 0; i < task.use_count; i++)
        if (uses[i].mode & HD_WRITE) data[i]->writer_scope = scope;
}

/* ---- Host access ---- */

/* The host works on an acquired datum as late as it can, so that a task that overtakes it shows. */
static void release_held(graph *g) {
    if (!g->held.data) return;
    run_job_on_view(&g->held.work, g->held.view);
    check_digest(g, g->held.work.index);
    EXPECT(g, HD_OK, hd_release(g->t->rt, g->held.data->handle));
    g->held.data = NULL;
}

static void acquire(graph *g, datum *data, uint32_t mode) {
    release_held(g);
    const hd_status expected = mode & HD_READ && !data->valid ? HD_ERR_SKIPPED : HD_OK;
    EXPECT(g, expected, hd_acquire(g->t->rt, (hd_use){data->handle, mode, 0}, &g->held.view));
    if (expected) return;
    g->held.data = data;
    g->held.work = next_job(g);
    g->held.work.use_count = 1;
    g->held.work.uses[0].mode = mode;
    model_job(&g->held.work, &data, g->model_log, true);
    g->job_count++;
    if (mode & HD_WRITE) data->writer_scope = UNGROUPED;
}

static void acquire_any(graph *g) {
    datum *data = any_datum(g);
    acquire(g, data, any_mode(g));
}

static void flush_any(graph *g) { EXPECT(g, HD_OK, hd_flush(g->t->rt, any_datum(g)->handle)); }

static void unwrap(graph *g, datum *data) {
    data->discarded = one_in(&g->random, 4);
    g->unwrapped[g->unwrapped_count++] = data;
    hd_unwrap_desc desc = {.context = data, .discard = data->discarded};
    if (one_in(&g->random, 2)) {
        desc.on_free = take_back;
        EXPECT(g, HD_OK, hd_unwrap(g->t->rt, data->handle, &desc));
        return;
    }
    release_held(g);
    EXPECT(g, data->valid || data->discarded ? HD_OK : HD_ERR_SKIPPED,
           hd_unwrap(g->t->rt, data->handle, &desc));
    take_back(data);
}

static void replace_datum(graph *g) {
    datum **slot = &g->data[draw(&g->random, g->data_count)];
    if (*slot == g->held.data) release_held(g);
    if ((*slot)->host)
        unwrap(g, *slot);
    else
        EXPECT(g, HD_OK, hd_free(g->t->rt, (*slot)->handle));
    *slot = new_datum(g->t, &g->random, g->max_bytes);
}

/* ---- Waits ---- */

static void wait_for_scope(graph *g, size_t scope) {
    release_held(g);
    const bool all = scope == UNGROUPED;
    const hd_status status = all ? hd_wait(g->t->rt) : hd_group_wait(g->t->rt, g->groups[scope]);
    expect_status(g, g->unreported[scope], status, all ? "hd_wait" : "hd_group_wait");
    g->unreported[scope] = HD_OK;
    for (size_t i = 0; i < g->job_count; i++)
        if (all || g->jobs[i].scope == scope) check_finished(g, i);
    for (size_t i = 0; i < g->data_count; i++)
        if (all || (g->data[i]->writer_scope == scope && g->data[i]->valid)) check_host(g, g->data[i]);
}

static void wait_for_any_scope(graph *g) { wait_for_scope(g, draw(&g->random, SCOPES)); }

static void wait_for_any_task(graph *g) {
    if (!g->job_count) return;
    const size_t index = draw(&g->random, g->job_count);
    if (!g->jobs[index].handle.id) return;
    release_held(g);
    EXPECT(g, g->jobs[index].outcome, hd_task_wait(g->t->rt, g->jobs[index].handle));
    check_finished(g, index);
}

/* ---- Whole graphs ---- */

static void take_step(graph *g, size_t other_odds) {
    static void (*const others[])(graph *) = {
        acquire_any,   acquire_any,   release_held,  release_held,      flush_any,         flush_any,
        replace_datum, replace_datum, replace_datum, wait_for_any_task, wait_for_any_scope};
    if (one_in(&g->random, other_odds))
        others[draw(&g->random, COUNT(others))](g);
    else
        submit_task(g);
}

static void finish(graph *g) {
    for (size_t scope = 0; scope < SCOPES; scope++) wait_for_scope(g, scope);
    for (size_t i = 0; i < g->data_count; i++) acquire(g, g->data[i], HD_READ);
    release_held(g);
    for (size_t i = 0; i < g->unwrapped_count; i++) {
        const datum *data = g->unwrapped[i];
        AWAIT(data->returns);
        REQUIRE(g, data->returns == 1 && data->returned_intact, "\"%s\" came back wrong", data->name);
    }
}

static void run_graph(const fixture *t, uint64_t seed, uint64_t variant) {
    graph *g = host_memory(sizeof *g);
    *g = (graph){.t = t, .seed = seed, .random = scramble(scramble(seed) + variant)};
    /* Graphs with data larger than a staging chunk are few and short. */
    const bool large = seed % 16 == 0;
    g->max_bytes = large ? 5 * MIB : 16 * KIB;
    g->has_failures = one_in(&g->random, 3);
    g->slow_odds = (size_t)4 << draw(&g->random, 4);
    g->log = pinned_memory(t, sizeof g->model_log);
    for (size_t scope = UNGROUPED + 1; scope < SCOPES; scope++) g->groups[scope] = new_group(t);
    g->data_count = 2 + draw(&g->random, large ? 3 : MAX_DATA - 1);
    for (size_t i = 0; i < g->data_count; i++) g->data[i] = new_datum(t, &g->random, g->max_bytes);

    const size_t other_odds = (size_t)4 << draw(&g->random, 4);
    for (size_t step = 0; step < (large ? 20 : MAX_STEPS); step++) take_step(g, other_odds);
    finish(g);
}

static void run_graphs(fixture *t, hd_config config) {
    const test_options *given = options();
    for (uint64_t seed = given->seed; seed - given->seed < given->count; seed++) {
        /* The last seed printed is that of a hang or a crash too. */
        print_message("%s %" PRIu64, seed == given->seed ? "seed" : "", seed);
        restart_watchdog();
        if (given->gpu) {
            use_runtime(t, config);
        } else {
            config.shuffle = given->shuffle ? given->shuffle + seed : 0;
            use_new_runtime(t, config);
        }
        run_graph(t, seed, config.window + config.flags);
        clean_up();
    }
    print_message("\n");
}

TEST(with_default_settings) { run_graphs(t, (hd_config){0}); }

TEST(without_peer_access) { run_graphs(t, (hd_config){.flags = HD_NO_PEER}); }

TEST(in_a_small_window) { run_graphs(t, (hd_config){.window = 5, .host_threads = 1}); }
