/* NVML. A GPU has PCIe 5.0 with 16 lanes, and NVLinks of version 4.0 if the machine has any. */
#include "parts.h"

enum { SUCCESS, UNINITIALIZED, INVALID_ARGUMENT, NOT_SUPPORTED, NOT_FOUND = 6 };
enum { LINKS = 18, BRIDGE_LINKS = 12, VERSION_4_0 = 6, TO_GPU = 0, TO_SWITCH = 2 };

typedef struct pci_info {
    char legacy_name[16];
    unsigned domain, bus, device, ids[2];
    char name[32];
} pci_info;

static const char handles[DOUBLE_MOST_GPUS];
static _Atomic int sessions;

int nvmlInit_v2(void) {
    sessions++;
    return SUCCESS;
}

int nvmlShutdown(void) { return sessions-- > 0 ? SUCCESS : UNINITIALIZED; }

int nvmlDeviceGetHandleByPciBusId_v2(const char *name, const char **gpu) {
    char *rest = NULL;
    if (!sessions) return UNINITIALIZED;
    const long domain = strtol(name, &rest, 16);
    if (*rest != ':') return INVALID_ARGUMENT;
    const long number = FIRST_BUS - strtol(rest + 1, &rest, 16);
    if (domain != PCI_DOMAIN || number < 0 || number >= machine.gpus || strcmp(rest, ":00.0") != 0)
        return NOT_FOUND;
    *gpu = &handles[number];
    return SUCCESS;
}

static int answer(const char *gpu, unsigned *place, unsigned value) {
    if (!sessions) return UNINITIALIZED;
    if (!gpu) return INVALID_ARGUMENT;
    *place = value;
    return SUCCESS;
}

static int answer_of_link(const char *gpu, unsigned link, unsigned *place, unsigned value) {
    if (link >= LINKS) return INVALID_ARGUMENT;
    return machine.has_switch || machine.has_bridges ? answer(gpu, place, value) : NOT_SUPPORTED;
}

int nvmlDeviceGetMaxPcieLinkGeneration(const char *gpu, unsigned *generation) {
    return answer(gpu, generation, 5);
}

int nvmlDeviceGetCurrPcieLinkWidth(const char *gpu, unsigned *lanes) { return answer(gpu, lanes, 16); }

int nvmlDeviceGetNvLinkState(const char *gpu, unsigned link, unsigned *is_active) {
    return answer_of_link(gpu, link, is_active, machine.has_switch || link < BRIDGE_LINKS);
}

int nvmlDeviceGetNvLinkVersion(const char *gpu, unsigned link, unsigned *version) {
    return answer_of_link(gpu, link, version, VERSION_4_0);
}

int nvmlDeviceGetNvLinkRemoteDeviceType(const char *gpu, unsigned link, unsigned *type) {
    return answer_of_link(gpu, link, type, machine.has_switch ? TO_SWITCH : TO_GPU);
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(const char *gpu, unsigned link, pci_info *far_end) {
    *far_end = (pci_info){.domain = PCI_DOMAIN};
    return answer_of_link(gpu, link, &far_end->bus,
                          machine.has_switch ? 1 : FIRST_BUS - ((gpu - handles) ^ 1));
}
