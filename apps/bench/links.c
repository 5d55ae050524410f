/* `heddle bench links`: latency, and bandwidth by size, for each direction and kind of memory. */
#include "bench.h"
#include "links_measure.h"

#include <stdio.h>

enum { SMALLEST_KIB = 4, SIZE_STEP = 16, MOST_SIZES = 8, LARGEST_MIB = 65536 };

static const char *const memory_names[LINK_MEMORY_KINDS] = {
    [LINK_PINNED] = "pinned",   [LINK_PAGEABLE] = "pageable",           [LINK_MAPPED] = "mapped",
    [LINK_MANAGED] = "managed", [LINK_PREFETCHED] = "managed-prefetch",
};

typedef struct sweep {
    const cli_args *args;
    size_t count;
    size_t kibibytes[MOST_SIZES];
    char names[MOST_SIZES][24];
} sweep;

static void choose_sizes(sweep *self, size_t largest_kib) {
    for (size_t size = SMALLEST_KIB; size < largest_kib; size *= SIZE_STEP)
        self->kibibytes[self->count++] = size;
    self->kibibytes[self->count++] = largest_kib;
    for (size_t i = 0; i < self->count; i++) {
        const size_t size = self->kibibytes[i];
        snprintf(self->names[i], sizeof self->names[i], "%zu%c", size < 1024 ? size : size / 1024,
                 size < 1024 ? 'K' : 'M');
    }
}

static void print_figure(const sweep *self, const char *way, const char *column, const char *impl,
                         const char *unit, bench_figure figure) {
    char name[64];
    snprintf(name, sizeof name, "%s/%s", way, column);
    if (self->args->json)
        bench_print_json(self->args, "links", name, impl, unit, figure);
    else
        printf(" %9.2f", figure.value);
}

static int measure_row(const sweep *self, const link_trial *trial, const char *way, const char *impl) {
    bench_figure latency = {0}, bandwidth[MOST_SIZES] = {{0}};
    bench_error error = link_latency(trial, &latency);
    for (size_t i = 0; !error && i < self->count; i++)
        error = link_bandwidth(trial, self->kibibytes[i] << 10, &bandwidth[i]);
    if (error) return cli_error("%s, %s: %s", way, impl, error);
    if (!self->args->json) printf("  %-10s %-17s", way, impl);
    print_figure(self, way, "latency", impl, "us", latency);
    for (size_t i = 0; i < self->count; i++)
        print_figure(self, way, self->names[i], impl, "GB/s", bandwidth[i]);
    if (!self->args->json) putchar('\n');
    cli_flush_or_exit();
    return CLI_OK;
}

static int measure_all(const sweep *self, const link_trial *pair, bool on_gpu) {
    if (!self->args->json) {
        printf("\nDevice %d: latency in us, then GB/s by size\n  %-10s %-17s %9s", pair->from, "direction",
               "memory or link", "latency");
        for (size_t i = 0; i < self->count; i++) printf(" %9s", self->names[i]);
        putchar('\n');
    }
    int code = CLI_OK;
    for (int down = 0; down < 2; down++)
        for (link_memory kind = LINK_PINNED; !code && kind < LINK_MEMORY_KINDS; kind++) {
            if (kind == LINK_PREFETCHED && !on_gpu) continue; /* nothing would move */
            const link_trial trial = {pair->team, down ? pair->from : HD_HOST, down ? HD_HOST : pair->from,
                                      kind, pair->runs};
            code = measure_row(self, &trial, down ? "to-host" : "to-device", memory_names[kind]);
        }
    if (code || pair->from == pair->to) return code;
    /* The first copy shows whether the link delivers, and so what to call it. */
    bench_figure unused;
    hd_link between;
    bench_error error = link_latency(pair, &unused);
    if (!error) error = bench_heddle_error(hd_team_link(pair->team, pair->from, pair->to, &between));
    if (error) return cli_error("from device %d to device %d: %s", pair->from, pair->to, error);
    return measure_row(self, pair, "between", between.name);
}

int bench_links(int argc, char **argv) {
    size_t largest = 0, runs = 5, from = 0, to = HD_MAX_DEVICES;
    const cli_option options[] = {
        {"largest", "MIB", "the largest copy (default 256 on a GPU, 16 on a host device)", .number = &largest,
         .min = 1, .max = LARGEST_MIB},
        {"from", "N", "the device to measure (default 0)", .number = &from, .max = HD_MAX_DEVICES - 1},
        {"to", "N", "the device that it copies to (default the next)", .number = &to,
         .max = HD_MAX_DEVICES - 1},
        {"runs", "N", "timed runs after the warm-up (default 5)", .number = &runs, .min = 1,
         .max = LINK_MAX_RUNS},
    };
    const cli_syntax syntax = {
        .command = "heddle bench links",
        .about = "Measures latency, and bandwidth by size: to and from each kind of host memory, and between "
                 "two\ndevices.",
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
    if (to == HD_MAX_DEVICES) to = (from + 1) % (size_t)hd_device_count(rt);
    const link_trial pair = {hd_runtime_team(rt), (int)from, (int)to, LINK_PINNED, runs};
    hd_device_info info;
    hd_link between;
    if (hd_team_device(pair.team, pair.from, &info) ||
        hd_team_link(pair.team, pair.from, pair.to, &between)) {
        code = cli_usage_error(syntax.command, "%s", hd_last_error());
    } else {
        sweep sizes = {.args = &args};
        choose_sizes(&sizes, (largest ? largest : info.kind == HD_DEVICE_HOST ? 16 : 256) << 10);
        code = measure_all(&sizes, &pair, info.kind != HD_DEVICE_HOST);
    }
    hd_destroy(rt);
    return code;
}
