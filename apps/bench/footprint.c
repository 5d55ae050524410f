/* `heddle bench footprint`: memory and cost per task must not grow with the tasks ever submitted, and an idle
 * runtime must sleep. */
#include "bench.h"
#include "overhead.h"
#include "report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROWTH = 10 };
enum { SHORT_MEMORY, LONG_MEMORY, SHORT_COST, LONG_COST, IDLE, FIGURE_COUNT };

static const struct {
    const char *name, *unit;
} figures[FIGURE_COUNT] = {
    [SHORT_MEMORY] = {"memory-short", "MiB"}, [LONG_MEMORY] = {"memory-long", "MiB"},
    [SHORT_COST] = {"cost-short", "us/task"}, [LONG_COST] = {"cost-long", "us/task"},
    [IDLE] = {"idle", "% of a core"},
};

/* Not getrusage, whose peak starts at that of the process that launched this one. */
static bench_error read_peak_memory(double *mebibytes) {
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    if (!status) return "cannot open /proc/self/status";
    char line[256];
    *mebibytes = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, sizeof key - 1) == 0) *mebibytes = strtod(line + sizeof key - 1, NULL) / 1024;
    fclose(status);
    return *mebibytes > 0 ? NULL : "/proc/self/status gives no peak memory (VmHWM)";
}

static bench_error run_tasks(const bench_job *job, void *state, double *cost, double *peak_memory) {
    double seconds = 0;
    const bench_error error = overhead_heddle.run(job, state, &seconds);
    *cost = overhead_per_task(job->work, seconds);
    return error ? error : read_peak_memory(peak_memory);
}

/* The CPU time of all threads while this one sleeps. */
static double idle_percent(size_t milliseconds) {
    struct timespec left = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000) * 1000000};
    const double start = bench_now(), used = bench_seconds(CLOCK_PROCESS_CPUTIME_ID);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
    return 100 * (bench_seconds(CLOCK_PROCESS_CPUTIME_ID) - used) / (bench_now() - start);
}

/* The short run comes first, since a process's peak never falls. */
static int measure(hd_runtime *rt, size_t tasks, size_t idle_milliseconds, double values[FIGURE_COUNT]) {
    overhead_work work = {.graph = &graph_stencil, .tasks = tasks};
    const bench_job job = {.rt = rt, .gpu = -1, .work = &work};
    void *state = calloc(1, overhead_heddle.state_bytes);
    if (!state) return cli_error("out of memory");
    bench_error error = overhead_heddle.open(&job, state);
    if (!error) error = run_tasks(&job, state, &values[SHORT_COST], &values[SHORT_MEMORY]);
    work.tasks *= GROWTH;
    if (!error) error = run_tasks(&job, state, &values[LONG_COST], &values[LONG_MEMORY]);
    if (!error) values[IDLE] = idle_percent(idle_milliseconds);
    const int code = error ? cli_error("%s", error) : CLI_OK;
    overhead_heddle.close(&job, state);
    free(state);
    return code;
}

static void print_table(size_t tasks, const double values[FIGURE_COUNT]) {
    printf("\n  %-14s %10s %10s\n", "stencil tasks", "peak MiB", "us/task");
    printf("  %-14zu %10.2f %10.2f\n", tasks, values[SHORT_MEMORY], values[SHORT_COST]);
    printf("  %-14zu %10.2f %10.2f\n", tasks * GROWTH, values[LONG_MEMORY], values[LONG_COST]);
    printf("  %-14s %10.3f %10.3f\n", "ratio", values[LONG_MEMORY] / values[SHORT_MEMORY],
           values[LONG_COST] / values[SHORT_COST]);
    printf("\nIdle: %.3f%% of a core\n", values[IDLE]);
}

int bench_footprint(int argc, char **argv) {
    size_t tasks = 1000000, idle_milliseconds = 2000;
    const cli_option options[] = {
        {"tasks", "N", "tasks in the short run (default 1000000)", .number = &tasks, .min = 1,
         .max = OVERHEAD_MAX_TASKS / GROWTH},
        {"idle-ms", "N", "how long to watch the idle runtime (default 2000)", .number = &idle_milliseconds,
         .min = 1, .max = 3600000},
    };
    const cli_syntax syntax = {
        .command = "heddle bench footprint",
        .about =
            "Measures peak resident memory and cost per task in a short run of empty tasks and in one ten\n"
            "times as long, and then the CPU use of the idle runtime.",
        .options = options,
        .option_count = CLI_COUNT(options),
    };
    cli_args args;
    int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    hd_runtime *rt = NULL;
    code = cli_create_runtime(&args, &rt);
    if (code != CLI_OK) return code;
    bench_print_setting(&args, rt);
    double values[FIGURE_COUNT] = {0};
    code = measure(rt, tasks, idle_milliseconds, values);
    hd_destroy(rt);
    if (code != CLI_OK) return code;
    if (!args.json) print_table(tasks, values);
    for (size_t i = 0; args.json && i < FIGURE_COUNT; i++)
        bench_print_json(&args, "footprint", figures[i].name, "heddle", figures[i].unit,
                         (bench_figure){values[i], 0});
    return CLI_OK;
}
