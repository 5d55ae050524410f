/* For the cases that watch where tasks go. */
#ifndef TESTS_PLACING_H
#define TESTS_PLACING_H

#include "step.h"

/* The built-in policies, and then NULL. */
extern const char *const POLICIES[];

/* Moves `t` to a shared runtime for each built-in policy in turn, and runs `check` there. */
void under_each_policy(fixture *t, void (*check)(const fixture *t));

/* Submits `count` copies of the step, waits, and tells where each ran. */
probe *place_many(const fixture *t, size_t count, step task);
size_t share_of(const probe *placed, size_t count, int device);
uint64_t devices_used(const probe *placed, size_t count);

/* Gives a device far more work than it has room for, none of which finishes until the gate opens. It holds
 * the threads that call the bodies, since kernels that wait could hold up other slices' queues too. */
gate *block_device(const fixture *t, int device);

hd_status try_step(const fixture *t, step task);
#define TRY(t, ...) try_step(t, (step){__VA_ARGS__})

#endif
