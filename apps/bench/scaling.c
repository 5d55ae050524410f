/* `heddle bench scaling`: strong and weak scaling of a sample over the first 1 to N devices of one runtime.
 */
#include "scaling.h"

#include "bench.h"
#include "compare.h"
#include "machine.h"
#include "plot.h"
#include "scaling_report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLICES = 8,
    EVERY_COUNT_UP_TO = 8,
    DEFAULT_RUNS = 3,
    MIN_SIDE = 16,
    MAX_SIDE = 65536,
    MAX_ITERS = 1000000
};

static const scaling_sample *const samples[] = {&scaling_jacobi, &scaling_tasks};

typedef struct study {
    cli_args args;
    const scaling_sample *sample;
    scaling_problem whole; /* a part for each device, on all of them */
    size_t runs;
    void *memory;
    uint64_t digests[HD_MAX_DEVICES + 1]; /* by parts, from one device; 0 until known */
} study;

static hd_status bytes_copied(hd_runtime *rt, double *bytes) {
    hd_counters all = {0};
    const hd_status status = hd_team_counters(hd_runtime_team(rt), HD_ALL_DEVICES, &all);
    *bytes = (double)(all.bytes_to_device + all.bytes_to_host + all.bytes_peer + all.bytes_staged);
    return status;
}

static hd_status time_runs(const study *s, const scaling_problem *problem, void *state,
                           scaling_point *point) {
    double seconds[BENCH_MAX_RUNS] = {0}, before = 0, after = 0;
    hd_status status = s->sample->run(problem, state);
    if (!status) status = bytes_copied(problem->rt, &before);
    for (size_t run = 0; !status && run < s->runs; run++) {
        const double start = bench_now();
        status = s->sample->run(problem, state);
        seconds[run] = bench_now() - start;
    }
    if (!status) status = bytes_copied(problem->rt, &after);
    point->seconds = bench_median(seconds, s->runs);
    point->bytes_copied = (after - before) / (double)s->runs;
    return status;
}

static bench_error solve(const study *s, size_t parts, scaling_point *point, uint64_t *digest) {
    scaling_problem problem = s->whole;
    problem.parts = parts;
    problem.devices = point->devices;
    scaling_outcome outcome = {0};
    void *state = calloc(1, s->sample->state_bytes);
    if (!state) return "out of memory";
    hd_status status = s->sample->open(&problem, state, s->memory);
    if (!status) status = time_runs(s, &problem, state, point);
    if (!status) status = s->sample->finish(&problem, state, s->memory, &outcome);
    free(state);
    point->flops = outcome.flops;
    *digest = outcome.digest;
    return bench_heddle_error(status);
}

static bench_error measure_point(study *s, size_t parts, scaling_point *point) {
    uint64_t *expected = &s->digests[parts], digest = 0;
    if (point->devices == 1) return solve(s, parts, point, expected);
    bench_error error = *expected ? NULL : solve(s, parts, &(scaling_point){.devices = 1}, expected);
    if (!error) error = solve(s, parts, point, &digest);
    return !error && digest != *expected ? "the result differs from that of one device" : error;
}

/* Beyond a few devices, it doubles their number. */
static int measure_series(study *s, const char *noun, scaling_series *series) {
    const int most = s->whole.devices;
    for (int count = 1; count <= most; count++) {
        if (count > EVERY_COUNT_UP_TO && count < most && count & (count - 1)) continue;
        scaling_point *point = &series->points[series->count++];
        point->devices = count;
        const bench_error error = measure_point(s, series->is_weak ? (size_t)count : s->whole.parts, point);
        if (error) return cli_error("%s on %d of the %s: %s", s->sample->name, count, noun, error);
    }
    scaling_print(&s->args, s->sample->name, noun, series);
    return CLI_OK;
}

/* What the devices are, in the plural. */
static const char *noun_for(hd_runtime *rt) {
    static const char *const nouns[] = {[HD_DEVICE_HOST] = "host devices",
                                        [HD_DEVICE_GPU] = "GPUs",
                                        [HD_DEVICE_SLICE] = "GPU slices",
                                        [HD_DEVICE_CONTEXT] = "GPU contexts"};
    hd_device_info first = {0}, other = {0};
    (void)hd_team_device(hd_runtime_team(rt), 0, &first); /* fails only for a number out of range */
    for (int device = 1; device < hd_device_count(rt); device++)
        if (hd_team_device(hd_runtime_team(rt), device, &other) || other.kind != first.kind) return "devices";
    return nouns[first.kind];
}

static void print_heading(const study *s, const hd_device_info *first) {
    FILE *to = s->args.json ? stderr : stdout;
    bench_print_setting(&s->args, s->whole.rt);
    if (first->kind == HD_DEVICE_SLICE)
        fprintf(to,
                "The first slice has %d SMs. Slices share their GPU's memory bandwidth and its link to the "
                "host.\n",
                first->multiprocessors);
    if (first->kind == HD_DEVICE_HOST) fputs("Host devices share the cores and the memory bandwidth.\n", to);
    fprintf(to, "%s: up to %zu parts of %zu x %zu %s, %zu %s; the median of %zu after a warm-up\n",
            s->sample->name, s->whole.parts, s->whole.side, s->whole.side, s->sample->part, s->whole.iters,
            s->sample->iters, s->runs);
    cli_flush_or_exit();
}

static int run_study(study *s, const char *plot_path) {
    hd_runtime *rt = s->whole.rt;
    hd_device_info first;
    if (hd_team_device(hd_runtime_team(rt), 0, &first)) return cli_error("%s", hd_last_error());
    const struct scaling_defaults *defaults = first.gpu < 0 ? &s->sample->on_hosts : &s->sample->on_gpus;
    if (!s->whole.side) s->whole.side = defaults->side;
    if (!s->whole.iters) s->whole.iters = defaults->iters;
    s->whole.devices = hd_device_count(rt);
    s->whole.parts = (size_t)s->whole.devices;
    if (hd_mem_alloc(hd_runtime_team(rt), HD_HOST, s->sample->memory_bytes(&s->whole), &s->memory))
        return cli_error("%s", hd_last_error());
    print_heading(s, &first);

    const char *noun = noun_for(rt);
    scaling_series strong = {0}, weak = {.is_weak = true};
    int code = measure_series(s, noun, &strong);
    if (code == CLI_OK) code = measure_series(s, noun, &weak);
    if (code != CLI_OK || !plot_path) return code;
    char devices[512];
    cli_describe_devices(rt, devices, sizeof devices);
    return scaling_plot(plot_path, s->sample->name, noun, devices, &strong, &weak);
}

int bench_scaling(int argc, char **argv) {
    study s = {.runs = DEFAULT_RUNS};
    const char *sample = samples[0]->name, *plot_path = NULL;
    const cli_option options[] = {
        {"sample", "NAME", "jacobi (the default), bound by memory, or tasks, bound by arithmetic",
         .text = &sample},
        {"size", "N", "the side of one part (default 3072 for jacobi, 1536 for tasks; 512 on host devices)",
         .number = &s.whole.side, .min = MIN_SIDE, .max = MAX_SIDE},
        {"iters", "N",
         "steps of jacobi (default 40), or the most for a pixel of tasks (10000); fewer on host devices",
         .number = &s.whole.iters, .min = 1, .max = MAX_ITERS},
        {"runs", "N", "timed runs after the warm-up (default 3)", .number = &s.runs, .min = 1,
         .max = BENCH_MAX_RUNS},
        {"plot", "FILE.svg", "draw the speed-ups against the number of devices", .text = &plot_path},
    };
    const cli_syntax syntax = {
        .command = "heddle bench scaling",
        .about =
            "Measures strong and weak scaling of a sample over the first 1 to N of the devices, with "
            "efficiency,\n"
            "FLOP per byte copied and Amdahl's serial fraction. A single GPU is cut into 8 equal slices.",
        .options = options,
        .option_count = CLI_COUNT(options),
    };
    int code = cli_parse(&syntax, argc, argv, &s.args);
    if (code != CLI_PROCEED) return code;
    for (size_t i = 0; i < CLI_COUNT(samples); i++)
        if (strcmp(samples[i]->name, sample) == 0) s.sample = samples[i];
    if (!s.sample)
        return cli_usage_error(syntax.command, "unknown sample '%s': choose jacobi or tasks", sample);
    if (plot_path && plot_prepare(plot_path) != CLI_OK) return CLI_FAILED;

    bench_machine machine;
    code = bench_survey(&s.args, &machine);
    if (code != CLI_OK) return code;
    char slices[32];
    snprintf(slices, sizeof slices, "cuda:%d/%d", machine.first.gpu, SLICES);
    if (machine.is_lone_gpu) s.args.devices = slices;
    code = cli_create_runtime(&s.args, &s.whole.rt);
    if (code == CLI_OK) code = run_study(&s, plot_path);
    hd_destroy(s.whole.rt);
    return code;
}
