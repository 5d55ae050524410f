/* Starting the runtime, and saying what its devices are. */
#include "cli.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

static hd_device_info device_info(hd_runtime *rt, int device) {
    hd_device_info info = {0};
    (void)hd_team_device(hd_runtime_team(rt), device, &info); /* fails only for a number out of range */
    return info;
}

int cli_create_runtime(const cli_args *args, hd_runtime **rt) {
    static bool told_of_fallback;
    const hd_config config = {.devices = args->devices,
                              .memory_bytes = args->memory_bytes,
                              .policy = args->policy,
                              .flags = args->trace ? HD_TRACE : 0};
    const int code = cli_agree(CLI_OK);
    if (code) return code;
    const hd_status status = cli_ranks_create(&config, rt);
    if (status) {
        cli_error("%s", hd_last_error());
        return status == HD_ERR_INVALID ? CLI_USAGE : CLI_FAILED;
    }
    if (!told_of_fallback && cli_rank() == 0 && strcmp(args->devices, "auto") == 0 &&
        device_info(*rt, 0).kind == HD_DEVICE_HOST) {
        fprintf(stderr, "heddle: no GPU is available, so this runs on host devices (host:%d)\n",
                hd_device_count(*rt));
        told_of_fallback = true;
    }
    return CLI_OK;
}

int cli_destroy_runtime(const cli_args *args, hd_runtime *rt, int code) {
    if (!rt) return code;
    hd_report finding;
    if (!code && hd_check_report(hd_runtime_team(rt), 0, &finding) == HD_OK)
        code = cli_error("the checker has found a mistake");
    hd_trace *trace = NULL;
    /* After a failure, work may be left. Ranks must make the same calls, whichever of them has failed. */
    if (args->trace && (code || cli_rank_count() > 1)) hd_wait(rt);
    if (args->trace && (hd_ranks_trace_take(rt, &trace) || (trace && hd_trace_write(trace, args->trace))))
        code = cli_error("%s", hd_last_error());
    else if (trace && !args->json && !cli_flush())
        fprintf(stderr, "heddle: the trace is in %s\n", args->trace);
    hd_trace_free(trace);
    hd_destroy(rt);
    return code;
}

const char *cli_device_kind(const hd_device_info *info) {
    switch (info->kind) {
    case HD_DEVICE_GPU: return "GPU";
    case HD_DEVICE_SLICE: return "GPU slice";
    case HD_DEVICE_CONTEXT: return "GPU context";
    default: return "host device";
    }
}

static void describe_alike(const hd_device_info *info, int count, char *text, size_t capacity) {
    const char *plural = count == 1 ? "" : "s";
    if (info->kind == HD_DEVICE_HOST)
        snprintf(text, capacity, "%d host device%s", count, plural);
    else if (info->kind == HD_DEVICE_GPU)
        snprintf(text, capacity, "GPU %d (%s)", info->gpu, info->name);
    else if (info->kind == HD_DEVICE_SLICE)
        snprintf(text, capacity, "%d slice%s of GPU %d (%s)", count, plural, info->gpu, info->name);
    else
        snprintf(text, capacity, "%d context%s on GPU %d (%s)", count, plural, info->gpu, info->name);
}

void cli_describe_devices(hd_runtime *rt, char *text, size_t capacity) {
    text[0] = '\0';
    for (int first = 0, next = 0; first < hd_device_count(rt); first = next) {
        const hd_device_info info = device_info(rt, first);
        for (next = first + 1; next < hd_device_count(rt); next++) {
            const hd_device_info other = device_info(rt, next);
            if (other.kind != info.kind || other.gpu != info.gpu) break;
        }
        size_t used = strlen(text);
        if (first > 0) snprintf(text + used, capacity - used, " + ");
        used = strlen(text);
        describe_alike(&info, next - first, text + used, capacity - used);
    }
}

void cli_begin_results(const char *sample, hd_runtime *rt, const cli_args *args) {
    char devices[1024];
    cli_describe_devices(rt, devices, sizeof devices);
    if (args->json) {
        printf("{\"sample\":\"%s\",\"devices\":", sample);
        cli_json_string(args->devices);
        fputs(",\"devices_description\":", stdout);
        cli_json_string(devices);
    } else {
        printf("devices     %s: %s\n", args->devices, devices);
    }
    cli_ranks_print(rt, args->json);
}

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
