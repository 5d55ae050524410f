/* PCIe speeds and NVLinks from NVML. Not every CUDA Toolkit has nvml.h, so the little that is needed of its
 * interface is declared here. Each call gives 0 for success, and any may be unsupported. */
#include "symbols.h"
#include "topology.h"

#include <stdio.h>

typedef struct nvml_gpu *nvml_gpu;

typedef struct nvml_pci {
    char short_name[16];
    pci_address address;
    unsigned ids[2];
    char name[32];
} nvml_pci;

enum { MOST_NVLINKS = 36 };
enum { END_IS_GPU = 0, END_IS_CPU = 1, END_IS_SWITCH = 2 };

typedef struct nvml {
    int (*start)(void), (*stop)(void);
    int (*find)(const char *pci_name, nvml_gpu *gpu);
    int (*pcie_generation)(nvml_gpu gpu, unsigned *generation);
    int (*pcie_width)(nvml_gpu gpu, unsigned *lanes);
    int (*link_state)(nvml_gpu gpu, unsigned link, unsigned *is_active);
    int (*link_version)(nvml_gpu gpu, unsigned link, unsigned *version);
    int (*far_address)(nvml_gpu gpu, unsigned link, nvml_pci *pci);
    int (*far_type)(nvml_gpu gpu, unsigned link, unsigned *type); /* NULL in old drivers */
} nvml;

static bool load(void *library, nvml *calls) {
    symbol_load(library, "nvmlDeviceGetNvLinkRemoteDeviceType", &calls->far_type);
    return symbol_load(library, "nvmlInit_v2", &calls->start) &&
           symbol_load(library, "nvmlShutdown", &calls->stop) &&
           symbol_load(library, "nvmlDeviceGetHandleByPciBusId_v2", &calls->find) &&
           symbol_load(library, "nvmlDeviceGetMaxPcieLinkGeneration", &calls->pcie_generation) &&
           symbol_load(library, "nvmlDeviceGetCurrPcieLinkWidth", &calls->pcie_width) &&
           symbol_load(library, "nvmlDeviceGetNvLinkState", &calls->link_state) &&
           symbol_load(library, "nvmlDeviceGetNvLinkVersion", &calls->link_version) &&
           symbol_load(library, "nvmlDeviceGetNvLinkRemotePciInfo_v2", &calls->far_address);
}

/* An idle GPU drops to a slower generation, so the highest that it and its slot share is taken. */
static void read_pcie(const nvml *calls, nvml_gpu gpu, gpu_site *site) {
    static const double lane_gbps[] = {0, 0.25, 0.5, 0.984615, 1.969231, 3.938462, 7.5625, 15.125};
    unsigned generation = 0, lanes = 0;
    if (calls->pcie_generation(gpu, &generation) || calls->pcie_width(gpu, &lanes)) return;
    if (generation && lanes && generation < sizeof lane_gbps / sizeof *lane_gbps)
        site->pcie_gbps = lane_gbps[generation] * lanes;
}

/* One way. NVML numbers the versions 1.0, 2.0, 2.2, 3.0, 3.1, 4.0 and 5.0 from 1. */
static double nvlink_gbps(const nvml *calls, nvml_gpu gpu, unsigned link) {
    enum { VERSION_1_0 = 1, VERSION_5_0 = 7 };
    unsigned version = 0;
    if (calls->link_version(gpu, link, &version)) version = 0;
    return version == VERSION_1_0 ? 20 : version >= VERSION_5_0 ? 50 : 25;
}

static void read_nvlink(const nvml *calls, nvml_gpu gpu, unsigned link, const topology *machine,
                        gpu_site *site) {
    unsigned is_active = 0, type = END_IS_GPU;
    if (calls->link_state(gpu, link, &is_active) || !is_active) return;
    if (calls->far_type && calls->far_type(gpu, link, &type)) type = END_IS_GPU;
    const double gbps = nvlink_gbps(calls, gpu, link);
    nvml_pci far_end = {0};
    if (type == END_IS_SWITCH)
        site->switch_gbps += gbps;
    else if (type == END_IS_CPU)
        site->cpu_gbps += gbps;
    else if (!calls->far_address(gpu, link, &far_end))
        for (size_t i = 0; i < machine->count; i++)
            if (same_pci_address(machine->gpus[i].address, far_end.address)) site->nvlink_gbps[i] += gbps;
}

void topology_ask_nvml(topology *machine, void *library) {
    nvml calls = {0};
    if (!library || !load(library, &calls) || calls.start()) return;
    for (gpu_site *site = machine->gpus; site < machine->gpus + machine->count; site++) {
        /* By address, since NVML and CUDA number GPUs differently. */
        char name[32];
        snprintf(name, sizeof name, "%08x:%02x:%02x.0", site->address.domain, site->address.bus,
                 site->address.device);
        nvml_gpu gpu = NULL;
        if (calls.find(name, &gpu)) continue;
        read_pcie(&calls, gpu, site);
        for (unsigned link = 0; link < MOST_NVLINKS; link++) read_nvlink(&calls, gpu, link, machine, site);
    }
    calls.stop();
}
