/* Benchmarks that time Heddle beside its peers: each is a table of cases and a table of impls.
 * Across ranks, every rank calls every function of them, and an error on one counts on all. */
#ifndef HEDDLE_BENCH_COMPARE_H
#define HEDDLE_BENCH_COMPARE_H

#include "cli.h"
#include "impl.h"

#include <stdio.h>

enum { BENCH_MAX_IMPLS = 16, BENCH_MAX_RUNS = 100, BENCH_DEFAULT_RUNS = 5 };

typedef struct bench_case {
    const char *name;
    const void *detail; /* for the comparison's `open` */
    const char *impls;  /* the only ones that run it, with commas; NULL for all */
} bench_case;

typedef struct bench_impl {
    const char *name;
    const bench_ops *ops;
    bool needs_gpu;
    bench_error (*load)(const char *name, const bench_ops **ops); /* instead of `ops`, for an optional impl */
    bench_error (*check_options)(const void *work); /* why these options rule it out; may be NULL */
} bench_impl;

/* One of the ways in which an impl can be run, such as a tile size. */
typedef struct bench_setting {
    char name[64];
    bool needs_warm_up; /* after the setting before it */
} bench_setting;

typedef struct bench_comparison {
    const char *name;  /* "overhead" */
    const char *title; /* what the values are, for people */
    const char *unit;
    int decimals; /* in the table for people; default 2 */
    const bench_case *cases;
    size_t case_count;
    const bench_impl *impls; /* Heddle first */
    size_t impl_count;
    int (*check_options)(void *work, const char *command); /* CLI_PROCEED or an exit code; may be NULL */
    void (*print_setting)(hd_runtime *rt, FILE *to);       /* adds to the line on the devices; may be NULL */
    /* Sets up the benchmark's `work` for one case. `close` also follows a failed `open`. */
    bench_error (*open)(void *work, const bench_case *chosen, hd_runtime *rt, bool has_gpu);
    void (*close)(void *work, hd_runtime *rt);                       /* may be NULL */
    void (*describe)(const void *work, char *text, size_t capacity); /* the size of the work, for people */
    /* Puts an impl's setting number `index` into `work`, or returns false past its last. The impl tries each
     * and is timed at the one with the highest value. May be NULL. */
    bool (*select)(void *work, const char *impl, size_t index, bench_setting *setting);
    void (*prepare)(void *work, const char *impl); /* before every run, untimed; may be NULL */
    bench_error (*check)(void *work); /* after every run but those that try a setting, untimed; may be NULL */
    double (*value)(const void *work, double seconds);
    void (*keep)(void *work, size_t impl, double median); /* each value that is printed; may be NULL */
} bench_comparison;

/* The options that every comparison takes. */
typedef struct bench_choice {
    const char *cases, *impls; /* names with commas; NULL for all */
    size_t runs;               /* 0 for the default */
} bench_choice;

/* clang-format off */
#define BENCH_CHOICE_OPTIONS(choice, case_names, impl_names)                                                 \
    {"case", "LIST", "any of " case_names " (default all)", .text = &(choice).cases},                        \
    {"impl", "LIST", "any of " impl_names " (default all that can run)", .text = &(choice).impls},           \
    {"runs", "N", "timed runs after the warm-up (default 5)", .number = &(choice).runs, .min = 1,            \
     .max = BENCH_MAX_RUNS}
/* clang-format on */

/* `list` has names with commas. A NULL list holds every name. */
bool bench_is_listed(const char *list, const char *name);
/* CLI_PROCEED, or a usage error for a name that is not in the table. `name_of` gives NULL past its end. */
int bench_check_list(const void *table, const char *command, const char *noun, const char *list,
                     const char *(*name_of)(const void *table, size_t index));

/* The CUDA number of the first GPU among the devices, or -1. */
int bench_first_gpu(hd_runtime *rt);

/* Parses the command line, which fills in `choice`, then measures and prints. Returns the exit code. */
int bench_compare(const bench_comparison *comparison, const cli_syntax *syntax, int argc, char **argv,
                  const bench_choice *choice, void *work);

#endif
