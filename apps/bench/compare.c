#include "compare.h"

#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One impl in one case. */
typedef struct entrant {
    const bench_ops *ops; /* NULL if it takes no part */
    void *state;
    bool failed;
    size_t best;                       /* the number of its setting */
    bench_setting setting;             /* with no name if it has none */
    double values[1 + BENCH_MAX_RUNS]; /* the warm-up first */
} entrant;

typedef struct contest {
    const bench_comparison *bench;
    const bench_choice *choice;
    cli_args args;
    void *work;
    size_t runs;
    bool started;
    const bench_ops *ops[BENCH_MAX_IMPLS]; /* of the impls that were chosen and can run */
    int exit_code;
} contest;

/* ---- Choosing cases and impls ---- */

static bool is_name(const char *name, const char *word, size_t length) {
    return strlen(name) == length && strncmp(name, word, length) == 0;
}

bool bench_is_listed(const char *list, const char *name) {
    if (!list) return true;
    for (size_t length = 0;; list += length + 1) {
        length = strcspn(list, ",");
        if (is_name(name, list, length)) return true;
        if (!list[length]) return false;
    }
}

static const char *case_name(const void *table, size_t index) {
    const bench_comparison *bench = table;
    return index < bench->case_count ? bench->cases[index].name : NULL;
}

static const char *impl_name(const void *table, size_t index) {
    const bench_comparison *bench = table;
    return index < bench->impl_count ? bench->impls[index].name : NULL;
}

int bench_check_list(const void *table, const char *command, const char *noun, const char *list,
                     const char *(*name_of)(const void *table, size_t index)) {
    for (size_t length = 0; list; list = list[length] ? list + length + 1 : NULL) {
        length = strcspn(list, ",");
        size_t index = 0;
        while (name_of(table, index) && !is_name(name_of(table, index), list, length)) index++;
        if (!name_of(table, index))
            return cli_usage_error(command, "unknown %s '%.*s'", noun, (int)length, list);
    }
    return CLI_PROCEED;
}

static bool is_entered(const contest *c, const bench_case *chosen, size_t impl) {
    const char *name = c->bench->impls[impl].name;
    return bench_is_listed(c->choice->cases, chosen->name) && bench_is_listed(c->choice->impls, name) &&
           bench_is_listed(chosen->impls, name);
}

static bool has_entrants(const contest *c, const bench_case *chosen) {
    for (size_t i = 0; i < c->bench->impl_count; i++)
        if (is_entered(c, chosen, i)) return true;
    return false;
}

static bool has_cases(const contest *c, size_t impl) {
    for (size_t i = 0; i < c->bench->case_count; i++)
        if (is_entered(c, &c->bench->cases[i], impl)) return true;
    return false;
}

/* An impl that cannot run is a failure only if it was asked for by name. */
static void find_impls(contest *c, bool has_gpu) {
    for (size_t i = 0; i < c->bench->impl_count; i++) {
        const bench_impl *impl = &c->bench->impls[i];
        if (!has_cases(c, i)) continue;
        const bench_ops *ops = impl->ops;
        bench_error error = NULL;
        if (impl->needs_gpu && !has_gpu)
            error = "it needs a GPU, and these are host devices";
        else if (impl->load)
            error = impl->load(impl->name, &ops);
        else if (!ops)
            error = "this build is without its library";
        if (!error && impl->check_options) error = impl->check_options(c->work);
        error = cli_share_error(error);
        c->ops[i] = error ? NULL : ops;
        if (error) cli_error("%s does not run: %s", impl->name, error);
        if (error && c->choice->impls) c->exit_code = CLI_FAILED;
    }
}

int bench_first_gpu(hd_runtime *rt) {
    for (int device = 0; device < hd_device_count(rt); device++) {
        hd_device_info info;
        if (!hd_team_device(hd_runtime_team(rt), device, &info) && info.gpu >= 0) return info.gpu;
    }
    return -1;
}

/* ---- Measuring ---- */

static bench_error time_run(const contest *c, const bench_job *job, const char *impl, const entrant *e,
                            double *value) {
    if (c->bench->prepare) c->bench->prepare(c->work, impl);
    double seconds = 0;
    const bench_error error = cli_share_error(e->ops->run(job, e->state, &seconds));
    if (!error) *value = c->bench->value(c->work, seconds);
    return error;
}

/* Finds the impl's best setting, and reports each on stderr. Having only one, it needs no trial. */
static bench_error sweep(const contest *c, const bench_job *job, const char *case_label, const char *impl,
                         entrant *e) {
    bench_setting setting;
    if (!c->bench->select || !c->bench->select(c->work, impl, 1, &setting)) return NULL;
    double highest = 0;
    for (size_t index = 0; c->bench->select(c->work, impl, index, &setting); index++) {
        double value = 0;
        bench_error error = setting.needs_warm_up ? time_run(c, job, impl, e, &value) : NULL;
        if (!error) error = time_run(c, job, impl, e, &value);
        if (error) return error;
        fprintf(stderr, "sweep: %s, %s, %s: %.4g %s\n", case_label, impl, setting.name, value,
                c->bench->unit);
        if (value <= highest) continue;
        highest = value;
        e->best = index;
    }
    return NULL;
}

static bench_error run_once(const contest *c, const bench_job *job, const char *case_label, const char *impl,
                            entrant *e, size_t run) {
    if (run == 0) {
        e->state = calloc(1, e->ops->state_bytes ? e->ops->state_bytes : 1);
        bench_error error = cli_share_error(e->state ? NULL : "out of memory");
        if (!error && e->ops->open) error = cli_share_error(e->ops->open(job, e->state));
        if (!error) error = sweep(c, job, case_label, impl, e);
        if (error) return error;
    }
    if (c->bench->select) c->bench->select(c->work, impl, e->best, &e->setting);
    const bench_error error = time_run(c, job, impl, e, &e->values[run]);
    if (error) return error;
    return c->bench->check ? cli_share_error(c->bench->check(c->work)) : NULL;
}

/* The impls take turns, so that drift in the machine's speed hits all alike. */
static void measure(contest *c, const bench_case *chosen, const bench_job *job, entrant *entrants) {
    for (size_t run = 0; run <= c->runs; run++) {
        for (size_t i = 0; i < c->bench->impl_count; i++) {
            entrant *e = &entrants[i];
            if (!e->ops || e->failed) continue;
            const bench_error error = run_once(c, job, chosen->name, c->bench->impls[i].name, e, run);
            if (!error) continue;
            e->failed = true;
            c->exit_code = cli_error("%s, %s: %s", chosen->name, c->bench->impls[i].name, error);
            /* What a failed run wrote must not count for the next impl. */
            if (c->bench->check) (void)c->bench->check(c->work);
        }
    }
    for (size_t i = 0; i < c->bench->impl_count; i++) {
        const entrant *e = &entrants[i];
        if (e->state && e->ops->close) e->ops->close(job, e->state);
        free(e->state);
    }
}

/* ---- Printing ---- */

static void print_heading(const contest *c, hd_runtime *rt) {
    bench_print_setting(&c->args, rt);
    if (c->bench->print_setting) c->bench->print_setting(rt, c->args.json ? stderr : stdout);
    if (!c->args.json)
        printf("%s; the median of %zu run%s after the first\n", c->bench->title, c->runs,
               c->runs == 1 ? "" : "s");
    cli_flush_or_exit();
}

static void print_case(const contest *c, const bench_case *chosen, entrant *entrants) {
    const bench_comparison *bench = c->bench;
    if (!c->args.json) {
        char size[128];
        bench->describe(c->work, size, sizeof size);
        printf("\n%s: %s\n  %-14s %10s %8s %10s %14s\n", chosen->name, size, "impl", bench->unit, "spread",
               "first run", "heddle / impl");
    }
    const int decimals = bench->decimals ? bench->decimals : 2;
    double heddle = 0;
    for (size_t i = 0; i < bench->impl_count; i++) {
        entrant *e = &entrants[i];
        if (!e->ops || e->failed) continue;
        const bench_figure figure = bench_median(e->values + 1, c->runs);
        if (bench->keep) bench->keep(c->work, i, figure.value);
        if (c->args.json) {
            bench_print_json(&c->args, bench->name, chosen->name, bench->impls[i].name, bench->unit, figure);
            if (*e->setting.name)
                fprintf(stderr, "timed: %s, %s, %s\n", chosen->name, bench->impls[i].name, e->setting.name);
            continue;
        }
        printf("  %-14s %10.*f %7.1f%% %10.*f", bench->impls[i].name, decimals, figure.value,
               100 * figure.spread, decimals, e->values[0]);
        if (heddle > 0) printf(" %14.3f", heddle / figure.value);
        if (*e->setting.name) printf("%*s  %s", heddle > 0 ? 0 : 15, "", e->setting.name);
        putchar('\n');
        if (i == 0) heddle = figure.value;
    }
    cli_flush_or_exit();
}

/* ---- The whole ---- */

static void run_case(contest *c, const bench_case *chosen, hd_runtime *rt) {
    const bench_job job = {.rt = rt, .devices = c->args.devices, .gpu = bench_first_gpu(rt), .work = c->work};
    if (!c->started) {
        print_heading(c, rt);
        find_impls(c, job.gpu >= 0);
        c->started = true;
    }
    entrant entrants[BENCH_MAX_IMPLS] = {0};
    bool any = false;
    for (size_t i = 0; i < c->bench->impl_count; i++) {
        if (is_entered(c, chosen, i)) entrants[i].ops = c->ops[i];
        if (entrants[i].ops) any = true;
    }
    if (!any) return;
    const bench_error error = cli_share_error(c->bench->open(c->work, chosen, rt, job.gpu >= 0));
    if (error) {
        c->exit_code = cli_error("%s: %s", chosen->name, error);
    } else {
        measure(c, chosen, &job, entrants);
        print_case(c, chosen, entrants);
    }
    if (c->bench->close) c->bench->close(c->work, rt);
}

int bench_compare(const bench_comparison *comparison, const cli_syntax *syntax, int argc, char **argv,
                  const bench_choice *choice, void *work) {
    contest c = {.bench = comparison, .choice = choice, .work = work};
    int code = cli_parse(syntax, argc, argv, &c.args);
    if (code == CLI_PROCEED)
        code = bench_check_list(comparison, syntax->command, "case", choice->cases, case_name);
    if (code == CLI_PROCEED)
        code = bench_check_list(comparison, syntax->command, "impl", choice->impls, impl_name);
    if (code == CLI_PROCEED && comparison->check_options)
        code = comparison->check_options(work, syntax->command);
    if (code != CLI_PROCEED) return code;
    c.runs = choice->runs ? choice->runs : BENCH_DEFAULT_RUNS;
    for (size_t i = 0; i < comparison->case_count; i++) {
        if (!has_entrants(&c, &comparison->cases[i])) continue;
        /* A runtime per case, so that a case measures the same alone as among the others. */
        hd_runtime *rt = NULL;
        code = cli_create_runtime(&c.args, &rt);
        if (code != CLI_OK) return code;
        run_case(&c, &comparison->cases[i], rt);
        hd_destroy(rt);
    }
    if (!c.started) return cli_usage_error(syntax->command, "none of these impls runs any of these cases");
    return c.exit_code;
}
