/* `heddle bench collectives`: the time of each collective, by size and algorithm. */
#include "collectives.h"

#include "bench.h"
#include "compare.h"
#include "report.h"

#include <stdio.h>
#include <string.h>

#define COMMAND "heddle bench collectives"

enum { KIB = 1024, MOST_REPEATS = 16, KIB_PER_RUN = 16 * KIB };

typedef struct request {
    cli_args args;
    const char *kind, *algorithm; /* NULL for all */
    size_t kib, runs;
} request;

/* As in the other benchmarks, the impl "heddle" is what a program gets by default. */
static const char *impl_name(hd_algorithm algorithm) {
    return algorithm == HD_ALGORITHM_AUTO ? "heddle" : hd_algorithm_name(algorithm);
}

static bool is_wanted(const char *asked, const char *name) { return !asked || strcmp(asked, name) == 0; }

static int check_names(const request *asked) {
    bool has_kind = false, has_algorithm = false;
    for (hd_collective_kind kind = HD_COLLECTIVE_BROADCAST; kind < HD_COLLECTIVE_BARRIER; kind++)
        has_kind |= is_wanted(asked->kind, hd_collective_name(kind));
    for (hd_algorithm each = HD_ALGORITHM_AUTO; impl_name(each); each++)
        has_algorithm |= is_wanted(asked->algorithm, impl_name(each));
    if (!has_kind) return cli_usage_error(COMMAND, "unknown case '%s'", asked->kind);
    return has_algorithm ? CLI_PROCEED : cli_usage_error(COMMAND, "unknown impl '%s'", asked->algorithm);
}

static bench_error measure(collective_work *work, size_t kib, size_t runs, bench_figure *microseconds) {
    const size_t enough = (KIB_PER_RUN + kib - 1) / kib,
                 repeats = enough < MOST_REPEATS ? enough : MOST_REPEATS;
    double values[1 + BENCH_MAX_RUNS];
    const bench_error error = collective_work_fill(work);
    if (error) return error;
    for (size_t run = 0; run <= runs; run++) {
        const double start = bench_now();
        for (size_t i = 0; i < repeats; i++)
            if (hd_collective(work->rt, &work->desc)) return hd_last_error();
        if (hd_wait(work->rt)) return hd_last_error();
        values[run] = (bench_now() - start) * 1e6 / (double)repeats;
    }
    *microseconds = bench_median(values + 1, runs);
    return collective_work_check(work);
}

static bench_error run_algorithm(const request *asked, collective_work *work, const char *case_name,
                                 size_t kib) {
    const char *const impl = impl_name((hd_algorithm)work->desc.algorithm);
    hd_algorithm used = HD_ALGORITHM_AUTO;
    const hd_status status = hd_collective_algorithm(work->rt, &work->desc, &used);
    /* An impl that cannot run is a failure only if it was asked for by name. */
    if (status == HD_ERR_UNSUPPORTED && !asked->algorithm) {
        if (!asked->args.json) printf(" %10s", "-");
        return NULL;
    }
    bench_figure figure = {0};
    const bench_error error = status ? hd_last_error() : measure(work, kib, asked->runs, &figure);
    if (error) return error;
    if (asked->args.json)
        bench_print_json(&asked->args, "collectives", case_name, impl, "us", figure);
    else if (work->desc.algorithm == HD_ALGORITHM_AUTO)
        printf(" %10.1f %-6s", figure.value, hd_algorithm_name(used));
    else
        printf(" %10.1f", figure.value);
    return NULL;
}

static int run_case(const request *asked, hd_runtime *rt, hd_collective_kind kind, size_t kib) {
    char name[64];
    snprintf(name, sizeof name, "%s/%zu%s", hd_collective_name(kind), kib % KIB ? kib : kib / KIB,
             kib % KIB ? "KiB" : "MiB");
    if (!asked->args.json) printf("  %-22s", name);
    collective_work work;
    bench_error error = collective_work_open(&work, rt, kind, kib * KIB);
    for (hd_algorithm each = HD_ALGORITHM_AUTO; !error && impl_name(each); each++) {
        work.desc.algorithm = each;
        if (is_wanted(asked->algorithm, impl_name(each))) error = run_algorithm(asked, &work, name, kib);
    }
    if (!asked->args.json) putchar('\n');
    cli_flush_or_exit();
    const int code =
        error ? cli_error("%s, %s: %s", name, impl_name((hd_algorithm)work.desc.algorithm), error) : CLI_OK;
    collective_work_close(&work);
    return code;
}

static void print_heading(const request *asked) {
    printf("Microseconds for one, lower is better; the median of %zu run%s after the first\n\n  %-22s",
           asked->runs, asked->runs == 1 ? "" : "s", "case");
    for (hd_algorithm each = HD_ALGORITHM_AUTO; impl_name(each); each++)
        if (is_wanted(asked->algorithm, impl_name(each)))
            printf(" %10s%s", impl_name(each), each == HD_ALGORITHM_AUTO ? " chose " : "");
    putchar('\n');
}

static int run_cases(const request *asked, hd_runtime *rt) {
    static const size_t usual_kib[] = {4, KIB, 32 * KIB};
    const size_t *const sizes = asked->kib ? &asked->kib : usual_kib;
    const size_t size_count = asked->kib ? 1 : CLI_COUNT(usual_kib);
    bench_print_setting(&asked->args, rt);
    if (!asked->args.json) print_heading(asked);
    int code = CLI_OK;
    for (hd_collective_kind kind = HD_COLLECTIVE_BROADCAST; kind < HD_COLLECTIVE_BARRIER; kind++)
        for (size_t i = 0; code == CLI_OK && i < size_count; i++)
            if (is_wanted(asked->kind, hd_collective_name(kind))) code = run_case(asked, rt, kind, sizes[i]);
    return code;
}

int bench_collectives(int argc, char **argv) {
    request asked = {.runs = BENCH_DEFAULT_RUNS};
    const cli_option options[] = {
        {"case", "KIND",
         "broadcast, scatter, gather, all-gather, reduce, all-reduce or reduce-scatter (default all)",
         .text = &asked.kind},
        {"impl", "NAME", "heddle (its own choice), ring, tree, mesh, star or nccl (default all that can run)",
         .text = &asked.algorithm},
        {"kib", "N", "KiB in the whole (default 4, 1024 and 32768)", .number = &asked.kib, .min = 1,
         .max = 64 * KIB * KIB},
        {"runs", "N", "timed runs after the warm-up (default 5)", .number = &asked.runs, .min = 1,
         .max = BENCH_MAX_RUNS},
    };
    const cli_syntax syntax = {
        .command = COMMAND,
        .about = "Times collectives with one rank on each device, on data that is already there, and "
                 "verifies the\n"
                 "results. A run submits up to 16 back to back.",
        .options = options,
        .option_count = CLI_COUNT(options),
    };
    int code = cli_parse(&syntax, argc, argv, &asked.args);
    if (code == CLI_PROCEED) code = check_names(&asked);
    if (code != CLI_PROCEED) return code;
    hd_runtime *rt = NULL;
    code = cli_create_runtime(&asked.args, &rt);
    if (code != CLI_OK) return code;
    code = run_cases(&asked, rt);
    hd_destroy(rt);
    return code;
}
