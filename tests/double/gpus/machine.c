/* The machines that the double can play. */
#include "parts.h"

#include <stdio.h>

enum { PEERS_WITHOUT_SWITCH = 8, NAME_BYTES = 32 };

double_machine machine;
uint32_t ruined_gpus;
static unsigned short random_state[3];

uint64_t draw(uint64_t below) { return (uint64_t)(erand48(random_state) * (double)below); }

static bool wire(const char *name, int gpu) {
    const uint32_t own = 1U << gpu, others = ((1U << machine.gpus) - 1) & ~own;
    machine.capable[gpu] = others;
    if (strcmp(name, "nvswitch") == 0) {
        machine.has_switch = true;
        machine.most_peers = DOUBLE_MOST_GPUS;
    } else if (strcmp(name, "islands") == 0) {
        machine.has_bridges = true;
        machine.capable[gpu] &= 1U << (gpu ^ 1);
    } else if (strcmp(name, "no-peers") == 0) {
        machine.capable[gpu] = 0;
    } else if (strcmp(name, "one-way") == 0) {
        machine.capable[gpu] &= own - 1;
    } else if (strcmp(name, "already-enabled") == 0) {
        machine.enabled[gpu] = others;
    } else if (strcmp(name, "few-mappings") == 0) {
        machine.most_peers = 1;
    } else if (strcmp(name, "lossy") == 0) {
        machine.loses_writes[gpu] = gpu == 0 ? others : 0;
    } else {
        return strcmp(name, "pcie") == 0;
    }
    return true;
}

void double_restart(const char *name) {
    HOLD_LOCK;
    await_idle();
    machine = (double_machine){.gpus = machine.gpus, .most_peers = PEERS_WITHOUT_SWITCH};
    for (int gpu = 0; gpu < machine.gpus; gpu++) {
        if (wire(name, gpu)) continue;
        fprintf(stderr, "the double has no machine \"%s\"\n", name);
        abort();
    }
    ruined_gpus = 0;
    forget_calls();
}

__attribute__((constructor)) static void start(void) {
    const char *const setting = getenv("HEDDLE_DOUBLE");
    char name[NAME_BYTES] = "", *rest = NULL;
    int name_end = 0;
    machine.gpus = (int)strtol(setting ? setting : "4 pcie 1", &rest, 10);
    if (machine.gpus < 1 || machine.gpus > DOUBLE_MOST_GPUS || sscanf(rest, "%31s%n", name, &name_end) != 1) {
        fprintf(stderr, "HEDDLE_DOUBLE takes 1 to %d GPUs, a machine and a seed\n", DOUBLE_MOST_GPUS);
        abort();
    }
    random_state[1] = (unsigned short)strtoul(rest + name_end, NULL, 10);
    double_restart(name);
}

double_machine *double_machine_now(void) { return &machine; }

void ruin(int gpu) {
    ruined_gpus |= machine.faults_stay_local ? 1U << gpu : UINT32_MAX;
    announce_change();
}

void double_ruin(int gpu) {
    HOLD_LOCK;
    ruin(gpu);
}
