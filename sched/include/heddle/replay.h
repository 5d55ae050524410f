/* Record a stretch of submissions once, and replay it many times. */
#ifndef HEDDLE_REPLAY_H
#define HEDDLE_REPLAY_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hd_recording {
    uint64_t id;
} hd_recording;

/* Until hd_recording_end, the calling thread's tasks, array operations, collectives, flushes and prefetches
 * are checked and recorded, and do not run. Its calls that wait for or query tasks, replay, or end a datum,
 * partition, array or copies are HD_ERR_INVALID. Pipelines, streams and other threads go on as usual. A
 * task's handle then names it in the recording: for `after` in the same recording, and for
 * hd_recording_set_args. HD_ERR_INVALID in a body, or if the thread is recording already. */
HD_API hd_status hd_recording_begin(hd_runtime *rt);
/* Ends the calling thread's recording, whatever it gives; HD_ERR_INVALID if there is none. A submission that
 * was refused is not part of it. */
HD_API hd_status hd_recording_end(hd_runtime *rt, hd_recording *recording);

/* Submits the recorded tasks again, in their groups. If a datum, array or group of theirs is gone, it submits
 * nothing and gives HD_ERR_STALE.
 *
 * On GPUs a `.cuda` body runs only to be captured: at the first replay, and again when its arguments, or the
 * addresses or lengths of its data, have changed. A body that must run every time, waits, allocates, submits
 * or calls hd_set_bytes needs HD_EAGER; without it, what cannot be captured fails its task. */
HD_API hd_status hd_replay(hd_runtime *rt, hd_recording recording);

/* New arguments, of the recorded size, for the replays submitted from now on. The second changes every task
 * of that name, and gives HD_ERR_INVALID if there is none. */
HD_API hd_status hd_recording_set_args(hd_runtime *rt, hd_recording recording, hd_task task, const void *args,
                                       size_t args_bytes);
HD_API hd_status hd_recording_set_named_args(hd_runtime *rt, hd_recording recording, const char *name,
                                             const void *args, size_t args_bytes);

/* The replays submitted so far still run. */
HD_API hd_status hd_recording_destroy(hd_runtime *rt, hd_recording recording);

#ifndef HD_NO_SOURCE_LINES
#define hd_replay(rt, ...) hd_replay(HD_HERE(rt), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif
#endif
