/* `heddle devices`: what a device spec gives on this machine, and how those devices are linked. */
#include "devices.h"

#include "bench/links_measure.h"
#include "devices_survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GPU_COPY_BYTES = 64 << 20, HOST_COPY_BYTES = 4 << 20, RUNS = 3 };

static bench_error measure_link(hd_team *team, const survey *found, int from, int to, surveyed_link *link) {
    const link_trial trial = {team, from, to, LINK_PINNED, RUNS};
    const bool on_gpu = found->devices[to == HD_HOST ? from : to].kind != HD_DEVICE_HOST;
    bench_figure bandwidth = {0}, latency = {0};
    bench_error error = link_latency(&trial, &latency);
    if (!error) error = link_bandwidth(&trial, on_gpu ? GPU_COPY_BYTES : HOST_COPY_BYTES, &bandwidth);
    link->gbps = bandwidth.value;
    link->latency_us = latency.value;
    return error;
}

/* A link is described after it is measured, since only its first use shows whether it delivers. */
static bench_error survey_links_from(hd_team *team, survey *found, int from) {
    bench_error error = NULL;
    for (int to = HD_HOST; !error && to < found->count; to++) {
        surveyed_link *link = &found->links[from - HD_HOST][to - HD_HOST];
        if (found->measured && from != to) error = measure_link(team, found, from, to, link);
        if (!error) error = bench_heddle_error(hd_team_link(team, from, to, &link->nominal));
    }
    return error;
}

static int take_survey(hd_team *team, survey *found) {
    const bool shows_progress = found->measured && isatty(STDERR_FILENO);
    bench_error error = NULL;
    found->count = hd_team_device_count(team);
    for (int d = 0; !error && d < found->count; d++)
        error = bench_heddle_error(hd_team_device(team, d, &found->devices[d]));
    for (int from = HD_HOST; !error && from < found->count; from++) {
        if (shows_progress) fprintf(stderr, "\rmeasuring: %d%%", 100 * (from + 1) / (found->count + 1));
        error = survey_links_from(team, found, from);
    }
    if (shows_progress) fputs("\r\033[K", stderr);
    return error ? cli_error("%s", error) : CLI_OK;
}

int devices_command(int argc, char **argv) {
    bool measure = false;
    const cli_option options[] = {
        {"measure", NULL, "also measure each link's bandwidth and latency", .flag = &measure}};
    const cli_syntax syntax = {
        .command = "heddle devices",
        .about = "Lists the devices that a device spec gives on this machine, and their links.",
        .options = options,
        .option_count = CLI_COUNT(options)};
    cli_args args;
    int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    survey *found = calloc(1, sizeof *found);
    if (!found) return cli_error("out of memory");
    found->measured = measure;
    hd_runtime *rt = NULL;
    code = cli_create_runtime(&args, &rt);
    if (!code) code = take_survey(hd_runtime_team(rt), found);
    hd_destroy(rt);
    if (!code && args.json) survey_print_json(found, args.devices);
    if (!code && !args.json) survey_print_tables(found);
    free(found);
    return code;
}
