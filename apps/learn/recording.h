/* The trace of one run of an exercise, without the runs before it in the same lab. */
#ifndef HEDDLE_LEARN_RECORDING_H
#define HEDDLE_LEARN_RECORDING_H

#include "lab.h"

typedef struct recording {
    hd_trace trace;
    size_t own_ops; /* the later ones come from waiting for what the exercise left running */
    lab_log log;
    hd_trace *whole; /* the rest is what `trace` points into */
    hd_trace_op *ops;
    hd_trace_edge *edges;
    hd_trace_device *devices;
} recording;

typedef struct contender {
    exercise_function *code;
    recording *median;
} contender;

/* Each returns CLI_OK, or an exit code after a message. A failure of the code itself is only in the log. */
int recording_make(exercise_function *code, recording *made);
/* They take turns in the open lab, for a warm-up and a few runs, so that drift hits all alike. A median's log
 * has the first wrong result of any of its runs. */
int recording_measure(const contender *all, size_t count);
/* The time of the code in a lab of its own, by a dry run of `setup.model`. */
int recording_dry_run(lab_setup setup, exercise_function *code, double *microseconds);
/* Accepts a zeroed one. */
void recording_free(recording *made);

static inline double recording_us(const recording *made) {
    return 1e-3 * (double)(made->trace.end_ns - made->trace.start_ns);
}

static inline bool op_is_work(const hd_trace_op *op) {
    return op->kind == HD_OP_BODY || op->kind == HD_OP_COPY || op->kind == HD_OP_FILL;
}

#endif
