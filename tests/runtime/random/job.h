/* One task of a random graph: as the runtime runs it, and as the sequential model does. */
#ifndef TESTS_RANDOM_JOB_H
#define TESTS_RANDOM_JOB_H

#include "operation.h"

enum { MAX_USES = 12, MAX_AFTER = 3 };

typedef enum job_ending { SUCCEEDS, FAILS_AT_ONCE, FAILS_AFTER_WRITING } job_ending;

/* The task's arguments. Its digest goes to entry `index` of a log, where explicit successors read it. */
typedef struct job {
    uint64_t salt;
    size_t use_count;
    struct {
        uint32_t mode;
        operation reduction;
        bool sets_length;
        size_t length;
    } uses[MAX_USES];
    size_t index, after[MAX_AFTER], after_count;
    uint64_t *log;
    size_t scratch_bytes;
    uint32_t delay_us, stall_us;
    job_ending ending;
} job;

int job_body(const hd_call *call);
/* Does the job's work on one datum that the host has acquired. */
void run_job_on_view(const job *task, hd_view view);
/* Applies the job to the model of `data`, one per use, and gives the outcome that the task must have. */
hd_status model_job(const job *task, datum *const *data, uint64_t *model_log, bool predecessors_succeeded);

#endif
