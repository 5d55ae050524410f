/* Collectives through NCCL. */
#ifndef HEDDLE_COLLECTIVE_NCCL_H
#define HEDDLE_COLLECTIVE_NCCL_H

#include "collective_plan.h"

/* NULL, or why NCCL is of no use for this kind, operation or data. */
const char *collective_nccl_refuses_data(const collective_plan *plan);
/* True if NCCL has failed on these devices before. */
bool collective_nccl_has_failed(const collective_plan *plan);
void collective_by_nccl(const collective_plan *plan);
/* The plan of a step that is one process's share of a collective across ranks, else NULL. Its first use is
 * that process's word. */
const collective_plan *step_nccl_share(const task *self);

#endif
