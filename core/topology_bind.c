#include "topology.h"

void thread_bind_within(const cpu_set_t *cores) {
    cpu_set_t allowed, both;
    if (sched_getaffinity(0, sizeof allowed, &allowed)) return;
    CPU_AND(&both, &allowed, cores);
    if (CPU_COUNT(&both)) (void)sched_setaffinity(0, sizeof both, &both); /* a refusal costs only speed */
}
