/* Seeded random programs must give what running their tasks one by one gives: each task's outcome, the bytes
 * that each task saw, and what every wait, acquire and unwrap returns. */
#include "graph.h"
#include "policies.h"
#include "regions.h"
#include "traced.h"

/* A few data fill this. */
#define TIGHT_BUDGET (20 * KIB)

/* So many hold some of every kind of task. */
enum { ENOUGH_GRAPHS = 4 };

static void check_values(const graph *g, const datum *data, size_t scope) {
    if (!data->valid || (scope != UNGROUPED && data->writer_scope != scope)) return;
    REQUIRE(g, host_has_values(data), "after job %zu, the memory of \"%s\" differs from a sequential run",
            g->job_count, data->name);
}

static void check_wrapped(const graph *g, const datum *whole, size_t scope) {
    /* Other scopes may still be writing, and a fetch reads all parts. */
    const bool is_quiet =
        scope == UNGROUPED || (!whole->active && whole->writer_scope == scope && whole->valid);
    if (!whole->host || (whole->on_device && !is_quiet)) return;
    fetch(g->t, whole);
    REQUIRE(g, !is_quiet || host_is_intact(whole),
            "after job %zu, the gaps or surroundings of \"%s\" have changed", g->job_count, whole->name);
    if (!whole->active) check_values(g, whole, scope);
    for (size_t i = 0; whole->active && i < whole->active->count; i++)
        check_values(g, &whole->active->parts[i], scope);
}

/* ---- Host access ---- */

/* The host works on an acquired datum as late as it can, so that a task that overtakes it shows. */
void release_held(graph *g) {
    if (!g->held.data) return;
    run_job_on_view(&g->held.work, g->held.view);
    check_acquire(g, g->held.work.index);
    EXPECT(g, HD_OK, hd_release(g->t->rt, g->held.data->handle));
    g->held.data = NULL;
}

static void acquire(graph *g, datum *data, uint32_t mode) {
    release_held(g);
    activate(data);
    const hd_status expected = mode & HD_READ && !data->valid ? HD_ERR_SKIPPED : HD_OK;
    EXPECT(g, expected, hd_acquire(g->t->rt, (hd_use){data->handle, mode, 0}, &g->held.view));
    if (expected) return;
    count_feature(g, FEATURE_ACQUIRE, 1);
    g->held.data = data;
    g->held.work = next_job(g);
    g->jobs[g->held.work.index].is_acquire = true;
    g->held.work.use_count = 1;
    g->held.work.modes[0] = (uint8_t)mode;
    model_job(&(planned_job){.args = g->held.work, .data = {data}}, g->model_log, true);
    if (mode & HD_WRITE) data->writer_scope = UNGROUPED;
}

static void acquire_any(graph *g) {
    datum *data = any_datum(g);
    acquire(g, data, any_mode(g));
}

/* Creates a partition, or destroys the one that is in its place. */
static void recut(graph *g) {
    datum *whole = any_whole(g);
    if (whole->resizable || !whole->capacity) return;
    cut **slot = &whole->cuts[draw(&g->random, MAX_CUTS)];
    if (!*slot) {
        *slot = new_cut(g->t, &g->random, whole);
        return;
    }
    if (g->held.data && g->held.data->view == *slot) release_held(g);
    if (whole->active == *slot) activate(whole);
    EXPECT(g, HD_OK, hd_partition_destroy(g->t->rt, (*slot)->handle));
    (*slot)->is_gone = true;
    *slot = NULL;
}

static void unwrap(graph *g, datum *data) {
    activate(data);
    count_feature(g, FEATURE_UNWRAP, 1);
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

static datum *datum_for(graph *g, size_t index) {
    return index < g->equal_count ? new_flat_datum(&g->supply, g->equal_bytes) : new_datum(&g->supply);
}

static void replace_datum(graph *g) {
    const size_t index = draw(&g->random, g->data_count);
    datum **slot = &g->data[index];
    if (g->held.data && g->held.data->whole == *slot) release_held(g);
    if ((*slot)->host)
        unwrap(g, *slot);
    else
        EXPECT(g, HD_OK, hd_free(g->t->rt, (*slot)->handle));
    (*slot)->is_gone = true;
    *slot = datum_for(g, index);
}

/* Neither call changes any value. */
static void move_any(graph *g) {
    const hd_data data = any_datum(g)->handle;
    if (one_in(&g->random, 2))
        EXPECT(g, HD_OK, hd_forget_copies(g->t->rt, data));
    else
        EXPECT(g, HD_OK,
               hd_set_owner(g->t->rt, data, (int)draw(&g->random, (size_t)hd_rank_count(g->t->rt))));
}

/* ---- Waits ---- */

static void wait_for_scope(graph *g, size_t scope) {
    release_held(g);
    const bool all = scope == UNGROUPED;
    const hd_status status = all ? hd_wait(g->t->rt) : hd_group_wait(g->t->rt, g->groups[scope]);
    if (g->may_report_skip[scope] && status == HD_ERR_SKIPPED) g->unreported[scope] = status;
    g->may_report_skip[scope] = false;
    expect_status(g, g->unreported[scope], status, all ? "hd_wait" : "hd_group_wait");
    g->unreported[scope] = HD_OK;
    check_tasks_of(g, scope);
    for (size_t i = 0; i < g->data_count; i++) check_wrapped(g, g->data[i], scope);
}

static void wait_for_any_scope(graph *g) { wait_for_scope(g, draw(&g->random, SCOPES)); }

static void wait_for_any_task(graph *g) {
    if (!g->job_count) return;
    const size_t index = draw(&g->random, g->job_count);
    if (!is_awaitable(g, index)) return;
    release_held(g);
    const hd_status status = hd_task_wait(g->t->rt, g->jobs[index].handle);
    const bool gives_cause =
        is_across_ranks() && g->jobs[index].outcome == HD_ERR_SKIPPED && status == HD_ERR_TASK;
    if (!gives_cause) expect_status(g, g->jobs[index].outcome, status, "hd_task_wait");
    check_task(g, index);
}

/* ---- Whole graphs ---- */

static void take_step(graph *g, size_t other_odds) {
    static void (*const others[])(graph *) = {
        acquire_any,   acquire_any,       release_held,       release_held, replace_datum, replace_datum,
        replace_datum, wait_for_any_task, wait_for_any_scope, recut,        recut,         recut,
        recut};
    if (is_across_ranks() && one_in(&g->random, 6)) move_any(g);
    if (one_in(&g->random, other_odds))
        others[draw(&g->random, COUNT(others))](g);
    else if (one_in(&g->random, g->outline.run_odds))
        submit_burst(g);
    else if (one_in(&g->random, g->outline.run_odds))
        record_any(g);
    else if (one_in(&g->random, 20))
        replay_any(g);
    else
        submit_any(g);
}

static void finish(graph *g) {
    destroy_recordings(g);
    for (size_t scope = 0; scope < SCOPES; scope++) wait_for_scope(g, scope);
    for (size_t i = 0; i < g->data_count; i++) acquire(g, g->data[i], HD_READ);
    release_held(g);
    for (size_t i = 0; i < g->unwrapped_count; i++) {
        const datum *data = g->unwrapped[i];
        AWAIT(data->returns);
        fetch(g->t, data);
        const bool intact = data->on_device ? came_back_right(data) : data->returned_intact;
        REQUIRE(g, data->returns == 1 && intact, "\"%s\" came back wrong", data->name);
    }
}

static uint64_t variant_of(hd_config config) { return config.window + config.flags + config.memory_bytes; }

static graph *new_graph(const fixture *t, outline size, uint64_t seed, uint64_t variant, tally *total) {
    graph *g = host_memory(sizeof *g);
    *g = (graph){t, size, total, seed, .random = scramble(scramble(seed) + variant)};
    g->wishes = scramble(g->random);
    g->leaves_open = one_in(&g->wishes, 2);
    g->gpus_offload = gpus_offload(t);
    const bool tight = size.budget != 0;
    const bool few = size.has_few_data;
    g->budget = tight ? size.budget : SIZE_MAX;
    g->supply =
        (supply){t, &g->random, size.budget / 8, .max_bytes = tight ? size.budget / 2 : size.max_bytes};
    for (int d = 0; d < t->devices; d++) g->supply.arenas[d].memory = device_memory(t, d, ARENA_BYTES);
    g->composition = composition(t);
    g->has_failures = one_in(&g->random, 3);
    g->slow_odds = (size_t)4 << draw(&g->random, 4);
    const size_t most_jobs = size.steps + size.run_jobs + MAX_DATA;
    g->jobs = host_memory(most_jobs * sizeof *g->jobs);
    g->log = pinned_memory(t, most_jobs * sizeof *g->log);
    g->model_log = host_memory(most_jobs * sizeof *g->model_log);
    for (size_t scope = UNGROUPED + 1; scope < SCOPES; scope++) g->groups[scope] = new_group(t);
    if (!one_in(&g->random, 3)) {
        g->equal_count = MIN_EQUALS + draw(&g->random, few ? 1 : MAX_EQUALS - MIN_EQUALS + 1);
        /* Each rank has an element of every type. */
        g->equal_bytes = sizeof(uint64_t) * MAX_EQUALS + draw(&g->random, g->supply.max_bytes / 2);
        if (!one_in(&g->random, 3)) g->equal_bytes -= g->equal_bytes % sizeof(uint64_t);
        /* The model does not follow invalid values through arrays. */
        if (!g->has_failures && one_in(&g->random, 2)) create_arrays(g);
    }
    g->run_jobs_left = size.run_jobs;
    g->data_count = g->equal_count + (tight ? MAX_OTHERS : 2 + draw(&g->random, few ? 3 : MAX_OTHERS - 1));
    for (size_t i = 0; i < g->data_count; i++) g->data[i] = datum_for(g, i);
    for (size_t left = draw(&g->random, 2 * g->data_count + 1); left; left--) recut(g);
    return g;
}

static void play(graph *g) {
    const size_t other_odds = (size_t)4 << draw(&g->random, 4);
    for (size_t i = 0; i < g->outline.steps; i++) {
        take_step(g, other_odds);
        if (g->outline.between_steps) g->outline.between_steps(g);
    }
    if (g->outline.after_steps) g->outline.after_steps(g);
    finish(g);
}

static void check_trace(const fixture *t) {
    hd_trace *taken = NULL;
    OK(hd_trace_take(t->team, &taken));
    assert_trace_is_sound(taken);
    hd_trace_free(taken);
    if (!is_across_ranks()) return;
    OK(hd_ranks_trace_take(t->rt, &taken));
    assert_int_equal(taken != NULL, hd_rank(t->rt) == 0);
    if (taken) assert_trace_is_sound(taken);
    hd_trace_free(taken);
}

void run_graph(const fixture *t, hd_config config, outline size, uint64_t seed, tally *total) {
    graph *g = new_graph(t, size, seed, variant_of(config), total);
    total->has_offloading_gpus = g->gpus_offload && gpu_devices(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    const region_counts regions_before = count_regions();
    play(g);
    const hd_counters after = counters(t, HD_ALL_DEVICES);
    total->evictions += total_over_ranks(after.evictions - before.evictions);
    total->messages += total_over_ranks(after.messages_sent - before.messages_sent);
    total->batches += after.batches - before.batches;
    total->graph_launches += after.graph_launches - before.graph_launches;
    total->omp_runs += total_over_ranks(count_regions().runs - regions_before.runs);
    total->omp_runs_on_gpus += total_over_ranks(count_regions().on_gpus - regions_before.on_gpus);
    for (int d = 0; config.memory_bytes && d < t->devices; d++)
        assert_in_range(counters(t, d).peak_memory_bytes, 0, config.memory_bytes);
    check_choices();
    const uint64_t flags = with_defaults(config).flags;
    if (flags & HD_CHECK) assert_int_equal(hd_check_report(t->team, 0, &(hd_report){0}), HD_END);
    if (flags & HD_TRACE) check_trace(t);
    clean_up();
}

static outline long_outline(hd_config config, uint64_t seed) {
    outline size = {MAX_STEPS, 16 * KIB, .run_jobs = 1600, .run_odds = 100, .longest_delay_us = 600};
    if (config.memory_bytes) {
        size.budget = TIGHT_BUDGET;
    } else if (seed % 16 == 0) {
        /* Graphs with data larger than a staging chunk are few and short. */
        size.steps = 20;
        size.max_bytes = 5 * MIB;
        size.run_jobs = 8;
        size.has_few_data = true;
    }
    return size;
}

static void run_seed(fixture *t, hd_config config, uint64_t seed, tally *total) {
    restart_watchdog();
    if (options()->gpu) {
        use_runtime(t, config);
    } else {
        config.shuffle = options()->shuffle ? options()->shuffle + seed : 0;
        use_new_runtime(t, config);
    }
    run_graph(t, config, long_outline(config, seed), seed, total);
}

/* Each seed has its policy. Those of one policy run together, so that one GPU runtime is open at a time. */
static tally run_graphs(fixture *t, hd_config config) {
    tally total = {0};
    const bool speaks = hd_rank(t->rt) == 0;
    const int ranks = hd_rank_count(t->rt);
    const test_options *given = options();
    const int devices = t->devices;
    for (size_t policy = 0; policy < POLICIES; policy++) {
        const hd_config placed = with_policy(config, policy, devices);
        if (speaks)
            print_message("%s%s, seed", policy ? "; " : "", placed.policy ? placed.policy : "callback");
        for (uint64_t seed = given->seed; seed - given->seed < given->count; seed++) {
            if ((seed + variant_of(config)) % POLICIES != policy) continue;
            /* The last seed printed is that of a hang or a crash too. */
            if (speaks) print_message(" %" PRIu64, seed);
            run_seed(t, placed, seed, &total);
        }
        discard_everything();
    }
    if (speaks)
        print_message("\n%" PRIu64 " block tasks in %" PRIu64 " batches, %" PRIu64 " graph launches, %" PRIu64
                      " .omp bodies (%" PRIu64 " on GPUs), %" PRIu64 " messages\n",
                      total.features[FEATURE_BLOCK_TASK], total.batches, total.graph_launches, total.omp_runs,
                      total.omp_runs_on_gpus, total.messages);
    assert_int_equal(total.messages > 0, ranks > 1);
    if (given->count >= ENOUGH_GRAPHS) {
        assert_true(total.omp_runs > 0);
        assert_int_equal(total.omp_runs_on_gpus > 0, total.has_offloading_gpus);
    }
    return total;
}

TEST(with_default_settings) {
    const tally total = run_graphs(t, (hd_config){0});
    assert_int_equal(total.evictions, 0);
    if (options()->count < ENOUGH_GRAPHS || is_across_ranks()) return;
    assert_in_range(total.batches, 1, total.features[FEATURE_BLOCK_TASK] - 1);
    if (options()->gpu || options()->shuffle) assert_true(total.graph_launches > 0);
}

TEST(without_peer_access) { run_graphs(t, (hd_config){.flags = HD_NO_PEER}); }

TEST(in_a_small_window) { run_graphs(t, (hd_config){.window = 5, .host_threads = 1}); }

TEST(in_a_tight_budget) {
    assert_true(run_graphs(t, (hd_config){.memory_bytes = ARENA_BYTES + TIGHT_BUDGET}).evictions > 0);
}
