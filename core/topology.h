/* The wiring of a machine's GPUs, as NVML or an hwloc XML file tells it. It knows nothing of teams. */
#ifndef HEDDLE_TOPOLOGY_H
#define HEDDLE_TOPOLOGY_H

#include <heddle/base.h>
#include <stdbool.h>

enum { UNKNOWN_NODE = -1 };

typedef struct gpu_site {
    char name[128];
    int numa_node;
    double host_gbps;                   /* of its PCIe link; 0 if unknown */
    double switch_gbps;                 /* of all its NVLinks to switches */
    unsigned fabric;                    /* GPUs reach each other through switches if they have the same */
    double nvlink_gbps[HD_MAX_DEVICES]; /* of its NVLinks straight to each other GPU */
} gpu_site;

typedef struct topology {
    size_t count;
    gpu_site gpus[HD_MAX_DEVICES];
} topology;

#endif
