/* Recordings of steps. */
#ifndef TESTS_RECORDED_H
#define TESTS_RECORDED_H

#include "step.h"

/* Tasks in a row that are worth a CUDA Graph. */
enum { STRETCH = 16 };

/* Submits STRETCH tasks that each add 1. */
static inline void count_up(const fixture *t, hd_place on, hd_data x) {
    for (int i = 0; i < STRETCH; i++) SUBMIT(t, .name = "count", .on = on, .uses = {hd_rw(x)}, .add = 1);
}

static inline hd_recording record_count_up(const fixture *t, hd_place on, hd_data x) {
    OK(hd_recording_begin(t->rt));
    count_up(t, on, x);
    return end_recording(t);
}

static inline void replay_times(const fixture *t, hd_recording recording, int times) {
    for (int i = 0; i < times; i++) OK(hd_replay(t->rt, recording));
}

/* The step must keep the recorded uses. */
#define SET_STEP(t, recording, task, ...)                                                                    \
    OK(hd_recording_set_args((t)->rt, recording, task, &(step){__VA_ARGS__}, sizeof(step)))

#endif
