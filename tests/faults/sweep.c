/* Runs each scenario over and over, with something else in its way each time. The runs take place in a child
 * process, so that a sweep goes on after one of them has crashed or hung. */
#include "failing.h"
#include "scene.h"

#include <execinfo.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SCENARIOS = 64, MOST_SITES = 1 << 16, MOST_FAILURES_SHOWN = 3, EXIT_USAGE = 2 };
typedef enum variant { PLAIN, OBSERVED, MODELLED, SHUFFLED, VARIANTS } variant;
static const char *const variant_names[VARIANTS] = {"plain", "observed", "modelled", "shuffled"};

static scenario scenarios[MOST_SCENARIOS];
static size_t scenario_count;
static struct {
    uint64_t races; /* runs with cancellations and early ends, in place of failing calls */
    uint64_t every; /* of the calls, one in this many fails */
    uint64_t depth; /* and of those with the same callers, up to this many, only the first */
    uint64_t seed;
    uint64_t only;    /* the one run to make */
    uint64_t timeout; /* seconds for a run */
} settings = {.every = 1, .seed = 1, .timeout = 60};

/* Shared with the child. */
static struct {
    size_t run, runs_made, runs_with_errors;
    uint64_t sites_tried[MOST_SITES];
    size_t site_count;
    void *failed_stack[STACK_DEPTH + 1];
} * progress;

void register_scenario(scenario added) {
    if (scenario_count == MOST_SCENARIOS) abort();
    scenarios[scenario_count++] = added;
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (failed_function()) fprintf(stderr, " (after %s had failed)", failed_function());
    fputc('\n', stderr);
    _exit(EXIT_FAILURE);
}

static uint64_t draw(uint64_t run, uint64_t purpose) {
    uint64_t x = (settings.seed << 32) + run * 8 + purpose;
    for (int round = 0; round < 3; round++) x = (x ^ (x >> 31)) * UINT64_C(0x9e3779b97f4a7c15);
    return x >> 16;
}

static size_t run_once(const scenario *chosen, upset how, plan failing) {
    alarm((unsigned)settings.timeout);
    progress->failed_stack[0] = NULL;
    plan_failure(failing);
    const size_t steps = run_scene(chosen->play, how, 0);
    if (resources_held()) complain("%zu blocks, threads, files or mappings leaked", resources_held());
    progress->runs_made++;
    progress->runs_with_errors += take_errors() > 0;
    return steps;
}

static bool is_new_site(uint64_t site) {
    uint64_t *place = &progress->sites_tried[site % MOST_SITES];
    while (*place && *place != site)
        place = &progress->sites_tried[(place + 1 - progress->sites_tried) % MOST_SITES];
    if (*place) return false;
    if (++progress->site_count == MOST_SITES) complain("there are too many sites: lower --depth");
    *place = site;
    return true;
}

/* Run 2n fails call n alone, and run 2n + 1 all calls from there on. Threads make the numbers vary a little.
 */
static void fail_calls(const scenario *chosen, upset how) {
    static uint64_t sites[MOST_CALLS];
    const size_t calls = calls_counted() < MOST_CALLS ? calls_counted() : MOST_CALLS - 1;
    for (size_t number = 1; number <= calls; number++) sites[number] = site_of_call(number);
    for (size_t run = progress->run; run / 2 <= calls; run++) {
        if (settings.only ? run != settings.only : run < 2 || draw(run, 0) % settings.every) continue;
        if (settings.depth && !is_new_site(sites[run / 2] + run % 2)) continue;
        progress->run = run;
        run_once(chosen, how, (plan){run / 2, sites[run / 2], settings.depth, run % 2});
    }
}

/* The runs take turns: a cancellation, an early end, and both. */
static void race(const scenario *chosen, upset how, size_t steps) {
    const size_t moments = take_moments();
    for (size_t run = progress->run; run <= settings.races; run++) {
        if (settings.only && run != settings.only) continue;
        progress->run = run;
        how.seed = draw(run, 1) % 4 ? draw(run, 2) : 0;
        how.shuffle = how.shuffle ? draw(run, 3) : 0;
        how.cancel_at = run % 3 != 1 ? 1 + draw(run, 4) % moments : 0;
        how.last_step = run % 3 != 0 ? 1 + draw(run, 5) % steps : 0;
        run_once(chosen, how, (plan){0});
        take_moments();
    }
}

static void sweep_in_child(const scenario *chosen, variant kind) {
    const upset how = {.flags = kind == OBSERVED || kind == MODELLED ? HD_CHECK | HD_TRACE : 0,
                       .shuffle = kind == SHUFFLED ? settings.seed : 0,
                       .is_modelled = kind == MODELLED};
    if (chosen->prepare) chosen->prepare();
    const size_t first = progress->run;
    progress->run = 0;
    const size_t steps = run_once(chosen, how, (plan){.depth = settings.depth});
    progress->run = first;
    if (settings.races)
        race(chosen, how, steps);
    else
        fail_calls(chosen, how);
}

/* Gives the number of runs that went wrong. */
static size_t sweep(const scenario *chosen, variant kind, const char *title) {
    size_t failures = 0;
    for (progress->run = settings.only ? settings.only : 1; failures < MOST_FAILURES_SHOWN; progress->run++) {
        fflush(stdout);
        const pid_t child = fork();
        if (!child) {
            sweep_in_child(chosen, kind);
            exit(EXIT_SUCCESS); /* with the sanitizer's check for leaks */
        }
        int ending = 0;
        if (child < 0 || waitpid(child, &ending, 0) != child) complain("cannot run a child process");
        if (!ending) break;
        failures++;
        const char *const signal_name = WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending)) : "see above";
        printf("FAILED: %s --only %zu: %s\n", title, progress->run,
               WTERMSIG(ending) == SIGALRM ? "it hangs" : signal_name);
        fflush(stdout);
        for (void **frame = progress->failed_stack; *frame; frame++)
            backtrace_symbols_fd(frame, 1, STDOUT_FILENO);
        if (!progress->run || settings.only) break;
    }
    return failures;
}

static bool parse_options(int argc, char **argv) {
    static const struct option known[] = {{"races", required_argument, NULL, 0},
                                          {"every", required_argument, NULL, 1},
                                          {"seed", required_argument, NULL, 2},
                                          {"only", required_argument, NULL, 3},
                                          {"timeout", required_argument, NULL, 4},
                                          {"depth", required_argument, NULL, 5},
                                          {0}};
    uint64_t *const values[] = {&settings.races, &settings.every,   &settings.seed,
                                &settings.only,  &settings.timeout, &settings.depth};
    for (int found = 0; (found = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        char *end = NULL;
        if ((size_t)found >= COUNT(values) || !(*values[found] = strtoull(optarg, &end, 10)) || *end)
            return false;
    }
    return true;
}

static bool is_chosen(const char *title, char *const *filters, int count) {
    for (int i = 0; i < count; i++)
        if (strstr(title, filters[i])) return true;
    return count == 0;
}

static bool suits(const scenario *chosen, variant kind) {
    return !(chosen->traits & NO_MODEL && kind == MODELLED) &&
           !(chosen->traits & NEEDS_HWLOC && !HEDDLE_HAVE_HWLOC) &&
           !(chosen->traits & ONLY_FAULTS && settings.races);
}

int main(int argc, char **argv) {
    if (!parse_options(argc, argv)) {
        fprintf(stderr,
                "usage: %s [PART_OF_NAME...] [--every N] [--depth N] [--races N] [--seed N] [--only RUN] "
                "[--timeout SECONDS]\n",
                argv[0]);
        return EXIT_USAGE;
    }
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) complain("cannot map memory");
    keep_failed_stack(progress->failed_stack);
    size_t failures = 0;
    for (const scenario *each = scenarios; each < scenarios + scenario_count; each++)
        for (variant kind = PLAIN; kind < VARIANTS; kind++) {
            char title[64];
            snprintf(title, sizeof title, "%s/%s", each->name, variant_names[kind]);
            if (suits(each, kind) && is_chosen(title, argv + optind, argc - optind))
                failures += sweep(each, kind, title);
        }
    printf("%zu runs; %zu met a clear error, and %zu went wrong\n", progress->runs_made,
           progress->runs_with_errors, failures);
    return failures || !progress->runs_with_errors ? EXIT_FAILURE : EXIT_SUCCESS;
}
