/* `heddle bench placement`: the policies beside the ideal, and beside placement by hand. */
#include "placement.h"

#include "bench.h"
#include "machine.h"
#include "report.h"

#include <heddle/tiles.h>
#include <stdio.h>
#include <stdlib.h>

#define POLICIES "round-robin,weighted,dynamic,earliest-finish"

/* 2048 blocks are whole waves on any slice of up to 256 SMs that is a power of two. */
enum { GPU_BLOCKS = 2048, HOST_BLOCKS = 1, HOST_SHRINK = 4, DEFAULT_RUNS = 3, MOST_TASKS = 1 << 16 };

typedef struct placement_case {
    const char *name;
    const char *impls;    /* that run by default */
    const char *on_hosts; /* the spec where there is no GPU */
    size_t tasks;         /* 0 for the Cholesky sample */
    int slices;           /* equal ones; 0 for three in the ratio 4:2:1 */
    uint32_t rounds;      /* about a millisecond, on average, on the middle slice of an H100 */
    bool is_heavy_tailed;
} placement_case;

static const placement_case cases[] = {
    {"uneven-devices", "ideal,default," POLICIES, "host:3", 1024, 0, 2048, false},
    {"uneven-tasks", "ideal,default," POLICIES, "host:2", 2048, 8, 224, true},
    {"eight-slices", "one-device,default,ideal", "host:8", 1024, 8, 1024, false},
    {"cholesky", "by-hand,default", "host:4", 0, 4, 0, false},
};

typedef enum impl_kind { BY_POLICY, BY_DEFAULT, IDEAL, ONE_DEVICE, BY_HAND } impl_kind;

static const struct placement_impl {
    const char *name;
    impl_kind kind;
} impls[] = {
    {"one-device", ONE_DEVICE}, {"by-hand", BY_HAND},           {"ideal", IDEAL},
    {"default", BY_DEFAULT},    {"round-robin", BY_POLICY},     {"weighted", BY_POLICY},
    {"dynamic", BY_POLICY},     {"earliest-finish", BY_POLICY},
};
typedef struct placement_impl placement_impl;

typedef struct contest {
    cli_args args;
    bench_choice choice;
    bench_machine machine;
    size_t tasks_asked, size_asked, seed;
} contest;

/* One case. */
typedef struct heat {
    const placement_case *chosen;
    cli_args args; /* with its own devices */
    char spec[64];
    churn_work churn;
    linalg_setup factor;
    bool has_heading;
    char default_policy[32];
} heat;

/* ---- Choosing ---- */

static const char *case_name(const void *table, size_t index) {
    (void)table;
    return index < CLI_COUNT(cases) ? cases[index].name : NULL;
}

static const char *impl_name(const void *table, size_t index) {
    (void)table;
    return index < CLI_COUNT(impls) ? impls[index].name : NULL;
}

/* A policy that is asked for by name runs any case. */
static bool is_entered(const contest *c, const placement_case *chosen, const placement_impl *impl) {
    if (!bench_is_listed(c->choice.cases, chosen->name) || !bench_is_listed(c->choice.impls, impl->name))
        return false;
    return bench_is_listed(chosen->impls, impl->name) || (c->choice.impls && impl->kind == BY_POLICY);
}

static bool has_entrants(const contest *c, const placement_case *chosen) {
    for (size_t i = 0; i < CLI_COUNT(impls); i++)
        if (is_entered(c, chosen, &impls[i])) return true;
    return false;
}

static const char *choose_devices(const contest *c, heat *h) {
    const hd_device_info *first = &c->machine.first;
    if (!c->machine.is_automatic && !c->machine.is_lone_gpu) return c->args.devices;
    if (first->gpu < 0) return h->chosen->on_hosts;
    int least = 16;
    while (least > 1 && (4 + 2 + 1) * least > first->multiprocessors) least /= 2;
    if (h->chosen->slices)
        snprintf(h->spec, sizeof h->spec, "cuda:%d/%d", first->gpu, h->chosen->slices);
    else
        snprintf(h->spec, sizeof h->spec, "cuda:%d/%d,%d,%d", first->gpu, 4 * least, 2 * least, least);
    return h->spec;
}

static bench_error make_work(const contest *c, heat *h) {
    const placement_case *chosen = h->chosen;
    const bool has_gpu = c->machine.first.gpu >= 0;
    if (!chosen->tasks) return factor_open(&h->factor, has_gpu);
    const size_t count = c->tasks_asked ? c->tasks_asked : chosen->tasks / (has_gpu ? 1 : HOST_SHRINK);
    const bool made = churn_make(&h->churn, count, has_gpu ? GPU_BLOCKS : HOST_BLOCKS, chosen->rounds,
                                 chosen->is_heavy_tailed ? c->seed : 0);
    return made ? NULL : "out of memory";
}

/* ---- Printing ---- */

static void describe_work(const contest *c, const heat *h, FILE *to) {
    const churn_work *work = &h->churn;
    fprintf(to, "%s: ", h->chosen->name);
    if (!h->chosen->tasks)
        fprintf(to, "n = %zu in tiles of %zu; each impl's runtime is warm, and has learnt\n",
                h->factor.work.a.rows, h->factor.work.schedule.side);
    else if (h->chosen->is_heavy_tailed)
        fprintf(
            to,
            "%zu tasks with Pareto costs (shape 1, from 1 to %d, seed %zu); the largest is %.2f%% of all\n",
            work->count, CHURN_TAIL_SPAN, c->seed, 100 * work->most_rounds / work->total_rounds);
    else
        fprintf(to, "%zu equal tasks\n", work->count);
    if (h->chosen->tasks)
        fputs("Every run has a new runtime. Untimed: making it and the buffers, loading the kernel, "
              "verifying.\n",
              to);
    if (h->chosen->tasks && c->machine.first.gpu < 0)
        fputs("Host devices are equal, and share the cores: with fewer than 4 for each, ideal is out of "
              "reach.\n",
              to);
}

static void print_heading(const contest *c, heat *h, hd_runtime *rt) {
    if (!c->args.json) putchar('\n');
    bench_print_setting(&h->args, rt);
    describe_work(c, h, c->args.json ? stderr : stdout);
    h->has_heading = true;
}

static void print_table(const heat *h, const bench_figure *figures) {
    double base = 0;
    for (size_t i = 0; i < CLI_COUNT(impls); i++) {
        const bench_figure figure = figures[i];
        if (figure.value == 0) continue;
        if (base == 0) {
            printf("  %-16s %9s %8s %9s %9s  (against %s)\n", "impl", "seconds", "spread", "time", "speed",
                   impls[i].name);
            base = figure.value;
        }
        printf("  %-16s %9.4f %7.1f%% %8.3fx %8.3fx", impls[i].name, figure.value, 100 * figure.spread,
               figure.value / base, base / figure.value);
        if (impls[i].kind == BY_DEFAULT) printf("  %s", h->default_policy);
        putchar('\n');
    }
}

/* ---- Measuring ---- */

/* One run on a new runtime; of the Cholesky sample, all runs. */
static int measure(const contest *c, heat *h, const placement_impl *impl, size_t run, double *seconds) {
    if (!h->chosen->tasks && run > 0) return CLI_OK;
    cli_args args = h->args;
    if (impl->kind == BY_POLICY) args.policy = impl->name;
    hd_runtime *rt = NULL;
    int code = cli_create_runtime(&args, &rt);
    if (code != CLI_OK) return code;
    if (!h->has_heading) print_heading(c, h, rt);
    if (impl->kind == BY_DEFAULT)
        snprintf(h->default_policy, sizeof h->default_policy, "%s", hd_policy_name(rt));
    const hd_place on = impl->kind == ONE_DEVICE ? hd_on_device(0) : (hd_place){HD_ANYWHERE, 0};
    bench_error error = NULL;
    if (!h->chosen->tasks)
        error = factor_time(rt, &h->factor, impl->kind == BY_HAND, c->choice.runs, seconds);
    else if (impl->kind == IDEAL)
        error = churn_time_ideal(rt, &h->churn, &seconds[run]);
    else
        error = churn_time_tasks(rt, &h->churn, on, &seconds[run]);
    if (error) code = cli_error("%s, %s: %s", h->chosen->name, impl->name, error);
    hd_destroy(rt);
    return code;
}

/* The impls take turns, so that drift in the machine's speed hits all alike. */
static int compare(const contest *c, heat *h) {
    double seconds[CLI_COUNT(impls)][BENCH_MAX_RUNS] = {{0}};
    int codes[CLI_COUNT(impls)] = {CLI_OK}, code = CLI_OK;
    for (size_t run = 0; run < c->choice.runs; run++) {
        for (size_t i = 0; i < CLI_COUNT(impls); i++) {
            if (codes[i] != CLI_OK || !is_entered(c, h->chosen, &impls[i])) continue;
            codes[i] = measure(c, h, &impls[i], run, seconds[i]);
            if (codes[i] != CLI_OK) code = codes[i];
            if (!h->has_heading) return code; /* these devices cannot be had */
        }
    }
    bench_figure figures[CLI_COUNT(impls)] = {{0}};
    for (size_t i = 0; i < CLI_COUNT(impls); i++) {
        if (codes[i] != CLI_OK || !is_entered(c, h->chosen, &impls[i])) continue;
        figures[i] = bench_median(seconds[i], c->choice.runs);
        /* The ideal is the devices at their best. */
        if (impls[i].kind == IDEAL) figures[i].value = seconds[i][0];
        if (c->args.json)
            bench_print_json(&h->args, "placement", h->chosen->name, impls[i].name, "s", figures[i]);
    }
    if (!c->args.json)
        print_table(h, figures);
    else if (*h->default_policy)
        fprintf(stderr, "default: %s\n", h->default_policy);
    cli_flush_or_exit();
    return code;
}

static int run_case(const contest *c, const placement_case *chosen) {
    heat h = {.chosen = chosen, .args = c->args, .factor.size_asked = c->size_asked};
    h.args.devices = choose_devices(c, &h);
    const bench_error error = make_work(c, &h);
    const int code = error ? cli_error("%s: %s", chosen->name, error) : compare(c, &h);
    free(h.churn.tasks);
    factor_close(&h.factor);
    return code;
}

static int check_choice(const contest *c, const char *command) {
    int code = bench_check_list(NULL, command, "case", c->choice.cases, case_name);
    if (code == CLI_PROCEED) code = bench_check_list(NULL, command, "impl", c->choice.impls, impl_name);
    if (code != CLI_PROCEED) return code;
    for (size_t i = 0; i < CLI_COUNT(cases); i++)
        if (has_entrants(c, &cases[i])) return CLI_PROCEED;
    return cli_usage_error(command, "none of these impls runs any of these cases");
}

int bench_placement(int argc, char **argv) {
    contest c = {.choice.runs = DEFAULT_RUNS, .seed = 1};
    const cli_option options[] = {
        {"case", "LIST", "any of uneven-devices,uneven-tasks,eight-slices,cholesky (default all)",
         .text = &c.choice.cases},
        {"impl", "LIST", "any of default,ideal," POLICIES ",one-device,by-hand", .text = &c.choice.impls},
        {"runs", "N", "timed runs (default 3)", .number = &c.choice.runs, .min = 1, .max = BENCH_MAX_RUNS},
        {"tasks", "N", "tasks in a run (default 1024, or 2048 uneven ones; a quarter on host devices)",
         .number = &c.tasks_asked, .min = 1, .max = MOST_TASKS},
        {"seed", "N", "for the costs of uneven-tasks (default 1)", .number = &c.seed, .min = 1,
         .max = UINT32_MAX},
        {"size", "N", "the side of the matrix of cholesky (default 16384; 1024 on host devices)",
         .number = &c.size_asked, .min = 1, .max = TILE_MAX_SIDE},
    };
    const cli_syntax syntax = {
        .command = "heddle bench placement",
        .about =
            "Times the placement policies, in seconds, beside the ideal and beside placement by hand.\n"
            "Each case chooses its own slices of the first GPU, unless --devices names other than one GPU.",
        .options = options,
        .option_count = CLI_COUNT(options),
    };
    int code = cli_parse(&syntax, argc, argv, &c.args);
    if (code == CLI_PROCEED) code = check_choice(&c, syntax.command);
    if (code != CLI_PROCEED) return code;
    code = bench_survey(&c.args, &c.machine);
    if (code != CLI_OK) return code;
    if (!c.args.json)
        printf("Seconds, lower is better; the median of %zu, and for ideal the best\n", c.choice.runs);
    for (size_t i = 0; i < CLI_COUNT(cases); i++)
        if (has_entrants(&c, &cases[i]) && run_case(&c, &cases[i]) != CLI_OK) code = CLI_FAILED;
    return code;
}
