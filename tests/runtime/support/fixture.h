/* Runtimes and resources for a case. All that is made here lasts until the case has ended and its work has
 * drained, even when an assertion cuts it short; so lend the runtime this memory, and none from the stack. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "harness.h"
#include "work.h"

enum { MAX_PLAYERS = 8 };
/* Gives a thread that plays a rank its own runtimes and resources. Any other thread is player 0. */
void become_player(int number);

/* Fills in the devices, the shuffle seed and the observers from the command line. */
hd_config with_defaults(hd_config config);
/* Points `t` at a runtime that cases with the same `config` share, since GPUs are slow to open. */
void use_runtime(fixture *t, hd_config config);
/* Points `t` at a runtime that nothing has used, and that goes with the case. */
void use_new_runtime(fixture *t, hd_config config);
/* Takes over a runtime that the case has created. */
void adopt_runtime(fixture *t, hd_runtime *rt);
/* Calls hd_destroy now. Only host_memory outlives that. */
void destroy_runtime(fixture *t);

/* These two are zeroed. */
void *host_memory(size_t bytes);
void *pinned_memory(const fixture *t, size_t bytes);
void *device_memory(const fixture *t, int device, size_t bytes);

/* Wraps `desc.host`, or allocates if there is none. */
hd_data new_data(const fixture *t, hd_data_desc desc);
/* Wraps, even on a rank that has no memory to give. */
hd_data wrap_data(const fixture *t, hd_data_desc desc);
/* It goes with the whole. */
const hd_partition *new_partition(const fixture *t, hd_data whole, hd_partition_desc desc);
hd_array new_array(const fixture *t, hd_array_desc desc);
hd_group new_group(const fixture *t);
/* Calls hd_recording_end. */
hd_recording end_recording(const fixture *t);
hd_stream new_stream(const fixture *t, int device);
hd_event new_event(const fixture *t, int device);
hd_pipeline *new_pipeline(const fixture *t, hd_pipeline_desc desc);
void destroy_pipeline(hd_pipeline *pipeline);

/* Shut at first. The case fails if work gives up waiting at it. */
gate *new_gate(const fixture *t);
void open_gate(gate *barrier);
void await_entry(const gate *barrier);

void start_thread(void *(*run)(void *context), void *context);
void join_threads(void);

hd_device_info device_info(const fixture *t, int device);
bool is_gpu(const fixture *t, int device);
hd_counters counters(const fixture *t, int device);
#define GROWTH(t, device, before, field) (counters(t, device).field - (before).field)

/* Frees what the case has made, and fails it if a failure was left unreported. */
void clean_up(void);
/* Destroys the shared runtimes too, and checks nothing. */
void discard_everything(void);

#endif
