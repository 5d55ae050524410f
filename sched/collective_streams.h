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

/* When no task is left. */
void collectives_destroy(hd_runtime *rt);

#endif
