/* Running a user's body. */
#ifndef HEDDLE_CALL_H
#define HEDDLE_CALL_H

#include "op.h"

struct hd_call {
    op *work;
    const void *args;
    void *cuda_stream;
    char *const *stand_ins; /* under the checker: for each use, what the body gets for its replica, or NULL */
    char *guarded_scratch;  /* and for the scratch memory */
    const int *omp_device;  /* in an `.omp` body */
    struct task *task;      /* NULL in a launch by hand */
    _Atomic(failure *) *verdict; /* set by the first complaint, from any thread of the body */
};

/* Runs the body, and gives NULL or its failure. */
failure *call_body(hd_call *call, hd_body body);
void call_complain(const hd_call *call, hd_status status, const char *cause);

/* The call that this thread is in on behalf of `team`, or NULL. */
const hd_call *call_current(const hd_team *team);
/* HD_ERR_DEADLOCK inside a body. */
hd_status call_forbid_wait(const hd_team *team, const char *function);

#endif
