/* Reading the hardware, from a pretended NVML, and binding threads. */
#include "harness.h"
#include "spec.h"
#include "topology.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { UNSUPPORTED = 3, GPUS = 4, FIRST_BUS = 0x1a, TO_SWITCH = -1, INACTIVE = -2, NVLINKS = 3 };

/* The far end of each GPU's NVLinks. GPU 3 supports no query about them. */
static const int wires[GPUS][NVLINKS] = {
    {1, 1, TO_SWITCH}, {0, INACTIVE, 0}, {TO_SWITCH, TO_SWITCH, INACTIVE}};
static int sessions;

static bool has_link(const int *gpu, unsigned link) { return gpu != wires[3] && link < NVLINKS; }

int nvmlInit_v2(void) { return sessions++; }
int nvmlShutdown(void) { return --sessions; }

int nvmlDeviceGetHandleByPciBusId_v2(const char *name, const int **gpu) {
    *gpu = wires[strtol(strchr(name, ':') + 1, NULL, 16) - FIRST_BUS];
    return 0;
}

int nvmlDeviceGetMaxPcieLinkGeneration(const int *gpu, unsigned *generation) {
    *generation = 4;
    return gpu == wires[3] ? UNSUPPORTED : 0;
}

int nvmlDeviceGetCurrPcieLinkWidth(const int *gpu, unsigned *lanes) {
    *lanes = gpu == wires[0] ? 16 : 8;
    return 0;
}

int nvmlDeviceGetNvLinkState(const int *gpu, unsigned link, unsigned *is_active) {
    if (!has_link(gpu, link)) return UNSUPPORTED;
    *is_active = gpu[link] != INACTIVE;
    return 0;
}

int nvmlDeviceGetNvLinkVersion(const int *gpu, unsigned link, unsigned *version) {
    *version = gpu[link] == TO_SWITCH ? 7 : 4;
    return 0;
}

int nvmlDeviceGetNvLinkRemoteDeviceType(const int *gpu, unsigned link, unsigned *type) {
    *type = gpu[link] == TO_SWITCH ? 2 : 0;
    return 0;
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(const int *gpu, unsigned link, unsigned *pci) {
    enum { BUS_WORD = 5 };
    pci[BUS_WORD] = (unsigned)(FIRST_BUS + gpu[link]);
    return 0;
}

TEST(nvml_is_matched_by_address) {
    static topology machine = {.count = GPUS};
    gpu_site *const sites = machine.gpus; /* in the reverse of NVML's order */
    for (unsigned i = 0; i < GPUS; i++) sites[GPUS - 1 - i] = (gpu_site){.address.bus = FIRST_BUS + i};
    topology_ask_nvml(&machine, NULL);
    assert_true(sites[3].pcie_gbps == 0);
    topology_ask_nvml(&machine, dlopen(NULL, RTLD_NOW));
    assert_int_equal(sessions, 0);
    const int switches[GPUS] = {0, 100, 0, 50}, pcie[GPUS] = {0, 15, 15, 31};
    for (int i = 0; i < GPUS; i++) {
        assert_int_equal((int)sites[i].switch_gbps, switches[i]);
        assert_int_equal((int)sites[i].pcie_gbps, pcie[i]);
        for (int other = 0; other < GPUS; other++)
            assert_int_equal((int)sites[i].nvlink_gbps[other], i + other == 5 ? 50 : 0);
    }
}

static cpu_set_t affinity(void) {
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    return cores;
}

TEST(binding_stays_within_the_affinity) {
    const cpu_set_t given = affinity();
    skip_unless(CPU_COUNT(&given) > 1);
    size_t first = 0;
    while (!CPU_ISSET(first, &given)) first++;
    cpu_set_t one, others;
    CPU_ZERO(&one);
    CPU_SET(first, &one);
    CPU_XOR(&others, &given, &one);
    const cpu_set_t *const wishes[] = {&one, &given, &others};
    cpu_set_t results[COUNT(wishes)];
    for (size_t i = 0; i < COUNT(wishes); i++) {
        thread_bind_within(wishes[i]);
        results[i] = affinity();
    }
    assert_int_equal(sched_setaffinity(0, sizeof given, &given), 0);
    for (size_t i = 0; i < COUNT(wishes); i++) assert_true(CPU_EQUAL(&results[i], &one));
}

#if HEDDLE_HAVE_HWLOC
#include <stdio.h>

#define SETS(mask)                                                                                           \
    "cpuset=\"" mask "\" complete_cpuset=\"" mask "\" nodeset=\"" mask "\" complete_nodeset=\"" mask "\""
#define SOCKET(index, mask, bus)                                                                             \
    "<object type=\"Package\" os_index=\"" index                                                             \
    "\" " SETS(mask) ">\n"                                                                                   \
                     "<object type=\"NUMANode\" os_index=\"" index                                           \
                     "\" " SETS(mask) "/>\n"                                                                 \
                                      "<object type=\"PU\" os_index=\"" index "\" " SETS(                    \
                                          mask) "/>\n"                                                       \
                                                "<object type=\"PCIDev\" pci_busid=\"0000:" bus              \
                                                ":00.0\" pci_type=\"0302 [10de:20b0] [10de:134f] a1\"/>\n"   \
                                                "</object>\n"

/* HWLOC_XMLFILE has hwloc take a file for this machine. */
TEST(a_gpu_is_near_the_cores_of_its_socket) {
    FILE *const file = tmpfile();
    assert_non_null(file);
    fputs("<topology version=\"2.0\">\n<object type=\"Machine\" " SETS("0x3") ">\n", file);
    fputs(SOCKET("0", "0x1", "10") SOCKET("1", "0x2", "90") "</object>\n</topology>\n", file);
    fflush(file);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    static topology machine = {.count = 3};
    const unsigned buses[] = {0x90, 0x10, 0x50};
    for (size_t i = 0; i < COUNT(buses); i++)
        machine.gpus[i] = (gpu_site){.address.bus = buses[i], .numa_node = UNKNOWN_PLACE};
    unsetenv("HWLOC_COMPONENTS"); /* or hwloc would ignore the file */
    setenv("HWLOC_XMLFILE", path, 1);
    topology_ask_hwloc(&machine);
    unsetenv("HWLOC_XMLFILE");
    fclose(file);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(machine.gpus[i].numa_node, 1 - i);
        assert_int_equal(CPU_COUNT(&machine.gpus[i].near_cores), 1);
        assert_true(CPU_ISSET(1 - i, &machine.gpus[i].near_cores));
    }
    assert_int_equal(machine.gpus[2].numa_node, UNKNOWN_PLACE);
}
#endif

TEST(ranks_on_a_machine_get_equally_many_gpus_and_share_only_if_they_must) {
    for (int gpus = 1; gpus <= 9; gpus++)
        for (int ranks = 1; ranks <= 12; ranks++) {
            int users[9] = {0};
            for (int rank = 0; rank < ranks; rank++) {
                int own = 0;
                for (int gpu = 0; gpu < gpus; gpu++) {
                    const bool has = neighbours_give_gpu((neighbours){rank, ranks}, gpus, gpu);
                    own += has;
                    users[gpu] += has;
                }
                assert_int_equal(own, gpus < ranks ? 1 : gpus / ranks);
            }
            for (int gpu = 0; gpu < gpus; gpu++)
                assert_in_range(users[gpu], ranks / gpus, (ranks + gpus - 1) / gpus);
        }
}
