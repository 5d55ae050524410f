#include "devices_survey.h"

#include <inttypes.h>
#include <stdio.h>

static void print_link_fields(const survey *found, int from, int to) {
    const surveyed_link *link = survey_link(found, from, to);
    printf("\"kind\":\"%s\",\"gbps\":%.6g", link->nominal.name, link->nominal.gbps);
    if (found->measured) printf(",\"measured_gbps\":%.6g,\"latency_us\":%.6g", link->gbps, link->latency_us);
}

static void print_device_json(const survey *found, int d) {
    const hd_device_info *info = &found->devices[d];
    printf("{\"index\":%d,\"kind\":\"%s\",\"name\":", d, cli_device_kind(info));
    cli_json_string(info->name);
    printf(",\"memory_bytes\":%" PRIu64, info->memory_bytes);
    if (info->kind == HD_DEVICE_HOST)
        fputs(",\"gpu\":null,\"multiprocessors\":null,\"compute_capability\":null", stdout);
    else
        printf(",\"gpu\":%d,\"multiprocessors\":%d,\"compute_capability\":\"%d.%d\"", info->gpu,
               info->multiprocessors, info->compute_capability / 10, info->compute_capability % 10);
    if (info->numa_node < 0)
        fputs(",\"numa_node\":null", stdout);
    else
        printf(",\"numa_node\":%d", info->numa_node);
    fputs(",\"from_host\":{", stdout);
    print_link_fields(found, HD_HOST, d);
    fputs("},\"to_host\":{", stdout);
    print_link_fields(found, d, HD_HOST);
    fputs("}}", stdout);
}

void survey_print_json(const survey *found, const char *spec) {
    fputs("{\"spec\":", stdout);
    cli_json_string(spec);
    fputs(",\"devices\":[", stdout);
    for (int d = 0; d < found->count; d++) {
        if (d) putchar(',');
        print_device_json(found, d);
    }
    fputs("],\"links\":[", stdout);
    const char *separator = "";
    for (int from = 0; from < found->count; from++)
        for (int to = 0; to < found->count; to++) {
            if (from == to) continue;
            printf("%s{\"from\":%d,\"to\":%d,\"peer_access\":%s,", separator, from, to,
                   survey_link(found, from, to)->nominal.peer_access ? "true" : "false");
            print_link_fields(found, from, to);
            putchar('}');
            separator = ",";
        }
    puts("]}");
}

static void print_devices(const survey *found) {
    bool shared_memory = false;
    printf("%6s  %-11s  %3s  %4s  %4s  %4s  %10s  %s\n", "device", "kind", "GPU", "SMs", "arch", "NUMA",
           "memory", "name");
    for (int d = 0; d < found->count; d++) {
        const hd_device_info *info = &found->devices[d];
        printf("%6d  %-11s  ", d, cli_device_kind(info));
        if (info->kind == HD_DEVICE_HOST)
            printf("%3s  %4s  %4s", "-", "-", "-");
        else
            printf("%3d  %4d  %2d.%d", info->gpu, info->multiprocessors, info->compute_capability / 10,
                   info->compute_capability % 10);
        if (info->numa_node < 0)
            printf("  %4s", "-");
        else
            printf("  %4d", info->numa_node);
        printf("  %6.1f GiB  %s\n", (double)info->memory_bytes / (1U << 30), info->name);
        shared_memory |= info->kind == HD_DEVICE_SLICE || info->kind == HD_DEVICE_CONTEXT;
    }
    if (shared_memory) puts("\nThe slices and contexts of a GPU share its memory and its link to the host.");
}

enum { CELL_WIDTH = 6 };

static const struct {
    const char *code, *meaning;
} legend[] = {
    [HD_LINK_SAME_GPU] = {"GPU", "slices of the same GPU"},
    [HD_LINK_NVLINK] = {"NVL", "NVLink"},
    [HD_LINK_NVSWITCH] = {"NVS", "NVLink through NVSwitch"},
    [HD_LINK_PCIE] = {"PCIe", "PCI Express"},
    [HD_LINK_HOST_STAGED] = {"staged", "no peer access: staged through the host"},
    [HD_LINK_HOST_MEMORY] = {"mem", "host memory"},
};

static void print_number(double value) { printf(" %*.*f", CELL_WIDTH, value < 999.9 ? 1 : 0, value); }
static void print_kind(const surveyed_link *link) {
    printf(" %*s", CELL_WIDTH, legend[link->nominal.kind].code);
}
static void print_nominal(const surveyed_link *link) { print_number(link->nominal.gbps); }
static void print_bandwidth(const surveyed_link *link) { print_number(link->gbps); }
static void print_latency(const surveyed_link *link) { print_number(link->latency_us); }

static void print_end(int device) {
    if (device == HD_HOST)
        printf(" %*s", CELL_WIDTH, "host");
    else
        printf(" %*d", CELL_WIDTH, device);
}

static void print_matrix(const survey *found, const char *title, void (*print_cell)(const surveyed_link *)) {
    printf("\n%s\n %*s", title, CELL_WIDTH, "");
    for (int to = HD_HOST; to < found->count; to++) print_end(to);
    for (int from = HD_HOST; from < found->count; from++) {
        putchar('\n');
        print_end(from);
        for (int to = HD_HOST; to < found->count; to++)
            if (from == to)
                printf(" %*s", CELL_WIDTH, "-");
            else
                print_cell(survey_link(found, from, to));
    }
    putchar('\n');
}

static bool has_kind(const survey *found, int kind) {
    for (int from = HD_HOST; from < found->count; from++)
        for (int to = HD_HOST; to < found->count; to++)
            if (survey_link(found, from, to)->nominal.kind == kind) return true;
    return false;
}

void survey_print_tables(const survey *found) {
    print_devices(found);
    print_matrix(found, "Links, from the row to the column", print_kind);
    for (int kind = 0; kind < (int)CLI_COUNT(legend); kind++)
        if (legend[kind].code && has_kind(found, kind))
            printf("  %s = %s\n", legend[kind].code, legend[kind].meaning);
    print_matrix(found, "Nominal GB/s", print_nominal);
    if (!found->measured) return;
    print_matrix(found, "Measured GB/s", print_bandwidth);
    print_matrix(found, "Measured latency in us", print_latency);
    for (int d = 0; d < found->count; d++)
        if (found->devices[d].kind == HD_DEVICE_HOST) {
            puts("\nWhat is measured on host devices is this machine's memory, whatever link they play.");
            return;
        }
}
