/* For cases that steer the double. */
#ifndef TESTS_ON_DOUBLE_H
#define TESTS_ON_DOUBLE_H

#include "double.h"
#include "step.h"

#include <heddle/collective.h>

/* A new runtime on a machine that starts afresh. */
static inline double_machine *use_machine(fixture *t, const char *name, hd_config config) {
    double_restart(name);
    use_new_runtime(t, config);
    return double_machine_now();
}

/* So that the runtime which the cases share works again. */
static inline void leave_machine(fixture *t) {
    destroy_runtime(t);
    double_restart("pcie");
}

/* In place, with one of `data` on each of the first devices. */
static inline hd_collective_desc all_reduce_of(const hd_data *data, int ranks, hd_algorithm algorithm) {
    return (hd_collective_desc){.kind = HD_COLLECTIVE_ALL_REDUCE,
                                .algorithm = algorithm,
                                .ranks = (uint32_t)ranks,
                                .inputs = data,
                                .operation = hd_builtin(HD_SUM, HD_U32)};
}

#endif
