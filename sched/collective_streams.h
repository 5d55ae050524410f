/* What collectives keep between requests: a stream on each device, and NCCL's communicators. */
#ifndef HEDDLE_COLLECTIVE_STREAMS_H
#define HEDDLE_COLLECTIVE_STREAMS_H

#include "collective_plan.h"
#include "cuda_nccl.h"

/* These two give NULL without memory, and then the team has faulted. */

/* There is one for each device, which gives NCCL the single order that it needs. */
timeline *collective_stream(hd_runtime *rt, int number);
/* The plan must have a rank in this process. */
nccl_clique *collective_clique(const collective_plan *plan);
/* NULL if there is none yet. */
nccl_clique *collective_clique_if_made(const collective_plan *plan);

/* Faults the team if NCCL has failed in a group that is under way. */
void collectives_watch(const hd_runtime *rt);
/* Once the team has faulted: ends NCCL's kernels, which may be waiting for another process. */
void collectives_abort(hd_runtime *rt);
/* When no task is left. */
void collectives_destroy(hd_runtime *rt);

#endif
