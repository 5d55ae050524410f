/* The wiring of a machine's GPUs, as NVML and hwloc tell it. It knows nothing of teams. */
#ifndef HEDDLE_TOPOLOGY_H
#define HEDDLE_TOPOLOGY_H

#include <heddle/base.h>
#include <sched.h>
#include <stdbool.h>

enum { UNKNOWN_PLACE = -1 };

typedef struct pci_address {
    unsigned domain, bus, device;
} pci_address;

static inline bool same_pci_address(pci_address a, pci_address b) {
    return a.domain == b.domain && a.bus == b.bus && a.device == b.device;
}

/* A speed or a size that nothing tells is 0. */
typedef struct gpu_site {
    pci_address address;
    int numa_node, socket; /* or UNKNOWN_PLACE */
    cpu_set_t near_cores;  /* empty for another machine's GPU */

    double pcie_gbps;
    double cpu_gbps, switch_gbps;       /* of all its NVLinks to the CPU, and to switches */
    double nvlink_gbps[HD_MAX_DEVICES]; /* of those that come straight from each other GPU */

    char model[96]; /* these two only from a file */
    size_t memory_bytes;
} gpu_site;

typedef struct topology {
    size_t count;
    gpu_site gpus[HD_MAX_DEVICES];
} topology;

/* For GPUs of this machine whose addresses are set. Each adds what its library knows, if that is there. */
void topology_ask_hwloc(topology *machine);
void topology_ask_nvml(topology *machine, void *library);

/* Fills a zeroed topology with the GPUs of an hwloc XML file, at least one. */
hd_status topology_read_file(const char *path, topology *machine);

/* Narrows the calling thread's affinity to those of `cores` that it has. With none of them it stays. */
void thread_bind_within(const cpu_set_t *cores);

#endif
