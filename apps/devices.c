/* `heddle devices`: what a device spec gives on this machine. */
#include "devices.h"

#include "cli.h"

#include <inttypes.h>
#include <stdio.h>

static void print_json(const char *spec, const hd_device_info *devices, int count) {
    fputs("{\"spec\":", stdout);
    cli_json_string(spec);
    fputs(",\"devices\":[", stdout);
    for (int d = 0; d < count; d++) {
        const hd_device_info *info = &devices[d];
        printf("%s{\"index\":%d,\"kind\":\"%s\",\"name\":", d ? "," : "", d, cli_device_kind(info));
        cli_json_string(info->name);
        printf(",\"memory_bytes\":%" PRIu64, info->memory_bytes);
        if (info->kind == HD_DEVICE_HOST)
            fputs(",\"gpu\":null,\"multiprocessors\":null,\"compute_capability\":null}", stdout);
        else
            printf(",\"gpu\":%d,\"multiprocessors\":%d,\"compute_capability\":\"%d.%d\"}", info->gpu,
                   info->multiprocessors, info->compute_capability / 10, info->compute_capability % 10);
    }
    puts("]}");
}

static void print_table(const hd_device_info *devices, int count) {
    bool shared_memory = false;
    printf("%6s  %-11s  %3s  %4s  %4s  %10s  %s\n", "device", "kind", "GPU", "SMs", "arch", "memory", "name");
    for (int d = 0; d < count; d++) {
        const hd_device_info *info = &devices[d];
        printf("%6d  %-11s  ", d, cli_device_kind(info));
        if (info->kind == HD_DEVICE_HOST)
            printf("%3s  %4s  %4s", "-", "-", "-");
        else
            printf("%3d  %4d  %2d.%d", info->gpu, info->multiprocessors, info->compute_capability / 10,
                   info->compute_capability % 10);
        printf("  %6.1f GiB  %s\n", (double)info->memory_bytes / (1U << 30), info->name);
        shared_memory |= info->kind == HD_DEVICE_SLICE || info->kind == HD_DEVICE_CONTEXT;
    }
    if (shared_memory) puts("\nThe slices and contexts of a GPU share its memory and its link to the host.");
}

int devices_command(int argc, char **argv) {
    const cli_syntax syntax = {.command = "heddle devices",
                               .about = "Lists the devices that a device spec gives on this machine."};
    cli_args args;
    int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    hd_runtime *rt = NULL;
    code = cli_create_runtime(&args, &rt);
    if (code) return code;

    hd_device_info devices[HD_MAX_DEVICES];
    const int count = hd_device_count(rt);
    for (int d = 0; d < count && !code; d++)
        if (hd_team_device(hd_runtime_team(rt), d, &devices[d])) code = cli_error("%s", hd_last_error());
    hd_destroy(rt);
    if (code) return code;
    if (args.json)
        print_json(args.devices, devices, count);
    else
        print_table(devices, count);
    return CLI_OK;
}
