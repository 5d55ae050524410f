/* Measuring each kind of op alone, so that the model can predict how they combine. */
#ifndef HEDDLE_LEARN_PREDICT_H
#define HEDDLE_LEARN_PREDICT_H

#include "recording.h"

typedef enum probe {
    PROBE_LAUNCHES,
    PROBE_KERNELS,
    PROBE_UPLOADS,
    PROBE_DOWNLOADS,
    PROBE_BOTH_WAYS,
    PROBES
} probe;

/* To be measured in turns with a lesson that has `chunks`, in its lab. */
extern exercise_function *const probe_code[PROBES];

typedef struct measured_costs {
    hd_model model;
    double kernel_us;   /* for one chunk */
    double cost_factor; /* as in lab_setup */
} measured_costs;

/* Each returns CLI_OK, or an exit code after a message. */
int costs_from_probes(const recording runs[PROBES], measured_costs *costs); /* while their lab is open */
int costs_predict(lab_setup setup, const measured_costs *costs, exercise_function *code,
                  double *microseconds);

#endif
