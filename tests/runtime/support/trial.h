/* One collective on made-up data, checked against a plain reference. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "step.h"

#include <heddle/collective.h>

enum { MOST_RANKS = 8 };

#define EACH_KIND(kind)                                                                                      \
    for (hd_collective_kind kind = HD_COLLECTIVE_BROADCAST; (kind) < HD_COLLECTIVE_BARRIER; (kind)++)

typedef struct trial {
    hd_collective_kind kind;
    hd_algorithm algorithm;
    uint32_t ranks, root; /* the ranks take turns at the devices */
    size_t elements;      /* of the whole */
    hd_type type;
    hd_combine combine;       /* default HD_SUM */
    hd_operation composition; /* if set, this is the operation, on HD_U8 */
    bool in_place;
    bool unequal; /* shards, wherever they are given and not implied */
} trial;

/* It frees what it makes, so a case may run any number. */
void run_trial(const fixture *t, trial self);

/* Runs many trials, on 1 to `most_ranks` ranks. */
void try_every_kind(const fixture *t, hd_algorithm algorithm, uint32_t most_ranks);
void try_nccl(const fixture *t, uint32_t most_ranks);

/* The ranks take turns at the processes, and within each at its devices. */
const int *rank_devices(const fixture *t);

#endif
