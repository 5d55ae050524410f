/* Random graphs of some tens of steps, cheap enough to run by the million. The seed chooses the settings too.
 */
#include "bystanders.h"
#include "policies.h"

#include <sched.h>
#include <stdio.h>

typedef struct setting_counts {
    uint64_t without_peers, small_windows, tight_budgets, checked, traced, modelled;
} setting_counts;

static outline draw_outline(uint64_t *random) {
    outline size = {.steps = 8 + draw(random, 12),
                    .max_bytes = 512,
                    .run_jobs = 16,
                    .run_odds = 16,
                    .run_halvings = 2,
                    .longest_delay_us = 50};
    size.has_few_data = !one_in(random, 8);
    if (one_in(random, 5)) size.budget = 5 * KIB;
    if (one_in(random, 4)) {
        size.between_steps = step_bystanders;
        size.after_steps = finish_bystanders;
    }
    return size;
}

static hd_config draw_config(uint64_t *random, int devices, size_t budget) {
    static const hd_model default_model;
    hd_config config = with_policy((hd_config){0}, draw(random, POLICIES), devices);
    if (budget) config.memory_bytes = ARENA_BYTES + budget;
    if (one_in(random, 4)) config.window = 1 + (uint32_t)draw(random, 8);
    if (one_in(random, 4)) config.host_threads = 1;
    if (one_in(random, 4)) config.flags |= HD_NO_PEER;
    if (one_in(random, 16)) config.flags |= HD_CHECK;
    if (one_in(random, 16)) config.flags |= HD_TRACE;
    if (one_in(random, 16)) config.model = &default_model;
    return config;
}

static void count_settings(setting_counts *counts, hd_config config) {
    counts->without_peers += (config.flags & HD_NO_PEER) != 0;
    counts->small_windows += config.window != 0;
    counts->tight_budgets += config.memory_bytes != 0;
    counts->checked += (config.flags & HD_CHECK) != 0;
    counts->traced += (config.flags & HD_TRACE) != 0;
    counts->modelled += config.model != NULL;
}

/* So many graphs hold some of everything. */
enum { ENOUGH_GRAPHS = 200 };

static void report(const tally *total, const setting_counts *settings) {
    const uint64_t *features = total->features;
    const bystander_counts beside = count_bystanders();
    const struct {
        const char *name;
        uint64_t count;
    } lines[] = {{"graphs", options()->count},
                 {"graphs without peer access", settings->without_peers},
                 {"graphs in a small window", settings->small_windows},
                 {"graphs in a tight budget", settings->tight_budgets},
                 {"graphs under the checker", settings->checked},
                 {"graphs with a trace", settings->traced},
                 {"graphs on a modelled clock", settings->modelled},
                 {"tasks", features[FEATURE_TASK]},
                 {"block tasks", features[FEATURE_BLOCK_TASK]},
                 {"host tasks", features[FEATURE_HOST_TASK]},
                 {".omp bodies", total->omp_runs},
                 {"failed or skipped tasks", features[FEATURE_FAILURE]},
                 {"explicit edges", features[FEATURE_EXPLICIT_EDGE]},
                 {"reductions", features[FEATURE_REDUCTION]},
                 {"uses of parts", features[FEATURE_PART]},
                 {"acquires", features[FEATURE_ACQUIRE]},
                 {"unwraps", features[FEATURE_UNWRAP]},
                 {"flushes and prefetches", features[FEATURE_HINT]},
                 {"collectives", features[FEATURE_COLLECTIVE]},
                 {"actions on arrays", features[FEATURE_ARRAY_ACTION]},
                 {"replays", features[FEATURE_REPLAY]},
                 {"graph launches", total->graph_launches},
                 {"batches", total->batches},
                 {"evictions", total->evictions},
                 {"pipeline items", beside.pipeline_items},
                 {"cancelled tasks", beside.cancelled_tasks},
                 {"tasks submitted by tasks", beside.nested_tasks},
                 {"tasks of a second thread", beside.tasks_of_other_threads}};
    for (size_t i = 0; i < COUNT(lines); i++) {
        print_message("total %" PRIu64 " %s\n", lines[i].count, lines[i].name);
        if (options()->count >= ENOUGH_GRAPHS && !lines[i].count) FAIL("there were no %s", lines[i].name);
    }
}

/* Threads that take turns on one core, and do not preempt each other on waking, cost half as much. */
static void share_cores(const cpu_set_t *allowed, bool uses_all) {
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)sched_getcpu(), &here);
    (void)sched_setaffinity(0, sizeof here, uses_all ? allowed : &here);
    (void)sched_setscheduler(0, uses_all ? SCHED_OTHER : SCHED_BATCH, &(struct sched_param){0});
}

/* The spec gives the most host devices that a graph may have. */
TEST(with_every_feature) {
    const size_t most_devices = (size_t)t->devices;
    discard_everything();
    cpu_set_t allowed;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    tally total = {0};
    setting_counts settings = {0};
    for (uint64_t seed = options()->seed; seed - options()->seed < options()->count; seed++) {
        /* The last seed printed is that of a hang or a crash too. */
        print_message("seed %" PRIu64 "\n", seed);
        restart_watchdog();
        uint64_t random = scramble(~seed);
        const int devices =
            1 + (int)draw(&random, one_in(&random, 6) ? most_devices : (most_devices + 2) / 3);
        char spec[24];
        (void)snprintf(spec, sizeof spec, "host:%d", devices);
        const outline size = draw_outline(&random);
        hd_config config = draw_config(&random, devices, size.budget);
        config.devices = spec;
        config.shuffle = scramble(seed + options()->shuffle) | 1U;
        count_settings(&settings, config);
        share_cores(&allowed, one_in(&random, 8));
        use_new_runtime(t, config);
        run_graph(t, config, size, seed, &total);
    }
    report(&total, &settings);
}
