/* Streams and events by hand, on GPUs and host devices alike.
 *
 * The rules are CUDA's: a stream runs its work in order, and streams are unordered unless one waits for an
 * event of another. heddle/base.h has the rules of all calls, and says what Blocks and Waits mean. */
#ifndef HEDDLE_STREAMS_H
#define HEDDLE_STREAMS_H

#include <heddle/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The devices, the thread of each, and the host's pool. */
typedef struct hd_team hd_team;

typedef struct hd_stream {
    uint64_t id;
} hd_stream;

typedef struct hd_event {
    uint64_t id;
} hd_event;

/* Modes. The last four are for the uses of tasks, and are here because C++ will not combine two enums. */
enum { HD_READ = 1, HD_WRITE = 2, HD_RW = 3, HD_IN_PLACE = 4, HD_REDUCE = 8, HD_SHARDED = 16, HD_HALO = 32 };

/* Bytes that a launch reads or writes. It orders nothing: it only tells the checker and the trace. */
typedef struct hd_touch {
    const void *memory;
    size_t bytes;
    uint64_t mode; /* HD_READ, HD_WRITE or HD_RW */
} hd_touch;

enum { HD_INLINE_TOUCHES = 8 };

typedef struct hd_launch_desc {
    const char *name;
    hd_body cpu, cuda; /* the one that suits the stream's device runs */
    const void *args;
    size_t args_bytes;
    hd_touch touches[HD_INLINE_TOUCHES];
    const hd_touch *more_touches;
    size_t more_touch_count;
    double cost;  /* for a model: microseconds; default 1 */
    double share; /* for a model: how much of the device it fills, up to the default of 1 */
} hd_launch_desc;

/* `config` may be NULL. HD_ERR_INVALID for a bad device spec or HEDDLE_* variable, HD_ERR_UNSUPPORTED for
 * devices that this machine or build lacks, HD_ERR_DEVICE if one cannot be opened. OpenMP ends the process if
 * it cannot start a device's thread. */
HD_API hd_status hd_team_create_sized(const hd_config *config, size_t size, hd_team **team);
/* Finishes all work, with no time-out, then frees the team with its streams, events and memory. It does
 * nothing for NULL, for a runtime's team, or in a body. */
HD_API void hd_team_destroy(hd_team *team);
HD_API int hd_team_device_count(const hd_team *team);
HD_API hd_status hd_team_device_sized(const hd_team *team, int device, hd_device_info *info, size_t size);
/* The route that a copy would take now. Either end may be HD_HOST. */
HD_API hd_status hd_team_link_sized(const hd_team *team, int from, int to, hd_link *link, size_t size);
/* `device` may be HD_HOST or HD_ALL_DEVICES. */
HD_API hd_status hd_team_counters_sized(hd_team *team, int device, hd_counters *counters, size_t size);
/* Waits until every stream has done what it holds now. Gives one unreported failure of a launch, as
 * hd_stream_sync does; those of destroyed streams too. */
HD_API hd_status hd_team_sync(hd_team *team);
/* Seconds since the team was made, by the modelled clock if it has one. */
HD_API double hd_team_seconds(hd_team *team);
/* Replaces hd_config's `timeout` for the waits that begin from now on; 0 for none. */
HD_API hd_status hd_team_set_timeout(hd_team *team, double seconds);
/* Blocks. Lets launches on `device` use memory of `peer`, which copies never need. Enabling twice is no
 * error; HD_ERR_UNSUPPORTED if the link has no peer access. */
HD_API hd_status hd_team_enable_peer(hd_team *team, int device, int peer);

/* Blocks. Uninitialised memory of a device. With HD_HOST it is pinned and mapped, and with HD_MANAGED it is
 * managed; the host and every device may use those. HD_ERR_MEMORY beyond the device's budget, or for more
 * managed memory than the GPUs have free. */
HD_API hd_status hd_mem_alloc(hd_team *team, int device, size_t bytes, void **memory);
/* The memory is reused only after all work now in streams. Unwrap it first, if tasks use it. Accepts NULL;
 * HD_ERR_INVALID for any other pointer that hd_mem_alloc did not give. */
HD_API hd_status hd_mem_free(hd_team *team, void *memory);
/* Names the allocation that holds `memory`, in reports and traces. */
HD_API hd_status hd_mem_set_name(hd_team *team, const void *memory, const char *name);
/* Tells the checker that the caller is about to touch memory, with the mode HD_READ, HD_WRITE or HD_RW.
 * HD_ERR_CHECK if that is a mistake. In a body it does nothing. */
HD_API hd_status hd_host_touch(hd_team *team, const void *memory, size_t bytes, uint32_t mode);

/* A stream with a `priority` above 0 is served ahead of the others. */
HD_API hd_status hd_stream_create(hd_team *team, int device, int priority, hd_stream *stream);
/* Names it in reports and traces. */
HD_API hd_status hd_stream_set_name(hd_team *team, hd_stream stream, const char *name);
/* Its work still finishes. */
HD_API hd_status hd_stream_destroy(hd_team *team, hd_stream stream);
/* HD_ERR_INVALID if it lacks the body that the stream's device needs. A body that fails does not stop the
 * work behind it. */
HD_API hd_status hd_stream_launch_sized(hd_team *team, hd_stream stream, const hd_launch_desc *launch,
                                        size_t size);
/* Copies between any two kinds of memory. Both ranges are borrowed until the copy has finished.
 * HD_ERR_INVALID if they overlap, or one passes the end of memory from hd_mem_alloc. */
HD_API hd_status hd_stream_copy(hd_team *team, hd_stream stream, void *to, const void *from, size_t bytes);
/* Repeats a pattern of 1, 2, 4 or 8 bytes, which is copied, over memory of the stream's device. The address
 * and `bytes` are multiples of the pattern's size. */
HD_API hd_status hd_stream_fill(hd_team *team, hd_stream stream, void *to, size_t bytes, const void *pattern,
                                size_t pattern_bytes);
/* Migrates managed memory to a device or HD_HOST, which affects only speed. HD_ERR_INVALID for other
 * memory. */
HD_API hd_status hd_stream_prefetch(hd_team *team, hd_stream stream, const void *memory, size_t bytes,
                                    int to);
/* HD_ERR_INVALID unless the event and the stream belong to one device. */
HD_API hd_status hd_stream_record(hd_team *team, hd_stream stream, hd_event event);
/* Later work follows the event's latest record, on any device. An unrecorded event orders nothing. */
HD_API hd_status hd_stream_wait(hd_team *team, hd_stream stream, hd_event event);
/* HD_BUSY until the stream is empty. It leaves the failures of launches to hd_stream_sync. */
HD_API hd_status hd_stream_query(hd_team *team, hd_stream stream);
/* Waits until the stream has done what it holds now. Gives the first failure of a launch since the last one
 * that it gave: HD_ERR_TASK. */
HD_API hd_status hd_stream_sync(hd_team *team, hd_stream stream);
/* Later work on each of the streams follows earlier work on all of them. */
HD_API hd_status hd_stream_barrier(hd_team *team, const hd_stream *streams, size_t count);

HD_API hd_status hd_event_create(hd_team *team, int device, hd_event *event);
/* The records and waits so far still happen. */
HD_API hd_status hd_event_destroy(hd_team *team, hd_event event);
/* HD_BUSY until the latest record, if there is one, has been reached. */
HD_API hd_status hd_event_query(hd_team *team, hd_event event);
/* Waits for that. It leaves the failures of launches to hd_stream_sync. */
HD_API hd_status hd_event_sync(hd_team *team, hd_event event);
/* Blocks. The time between two events, or HD_BUSY until both have been reached. HD_ERR_INVALID unless both
 * are recorded, and of one device. */
HD_API hd_status hd_event_elapsed(hd_team *team, hd_event start, hd_event end, double *seconds);

static inline hd_status hd_team_create(const hd_config *config, hd_team **team) {
    return hd_team_create_sized(config, sizeof *config, team);
}
static inline hd_status hd_team_device(const hd_team *team, int device, hd_device_info *info) {
    return hd_team_device_sized(team, device, info, sizeof *info);
}
static inline hd_status hd_team_link(const hd_team *team, int from, int to, hd_link *link) {
    return hd_team_link_sized(team, from, to, link, sizeof *link);
}
static inline hd_status hd_team_counters(hd_team *team, int device, hd_counters *counters) {
    return hd_team_counters_sized(team, device, counters, sizeof *counters);
}
static inline hd_status hd_stream_launch(hd_team *team, hd_stream stream, const hd_launch_desc *launch) {
    return hd_stream_launch_sized(team, stream, launch, sizeof *launch);
}

#ifndef HD_NO_SOURCE_LINES
#define hd_mem_alloc(team, ...) hd_mem_alloc(HD_HERE(team), __VA_ARGS__)
#define hd_mem_free(team, ...) hd_mem_free(HD_HERE(team), __VA_ARGS__)
#define hd_host_touch(team, ...) hd_host_touch(HD_HERE(team), __VA_ARGS__)
#define hd_stream_launch(team, ...) hd_stream_launch(HD_HERE(team), __VA_ARGS__)
#define hd_stream_copy(team, ...) hd_stream_copy(HD_HERE(team), __VA_ARGS__)
#define hd_stream_fill(team, ...) hd_stream_fill(HD_HERE(team), __VA_ARGS__)
#define hd_stream_prefetch(team, ...) hd_stream_prefetch(HD_HERE(team), __VA_ARGS__)
#define hd_stream_record(team, ...) hd_stream_record(HD_HERE(team), __VA_ARGS__)
#define hd_stream_wait(team, ...) hd_stream_wait(HD_HERE(team), __VA_ARGS__)
#define hd_stream_sync(team, ...) hd_stream_sync(HD_HERE(team), __VA_ARGS__)
#define hd_event_sync(team, ...) hd_event_sync(HD_HERE(team), __VA_ARGS__)
#define hd_team_sync(team) hd_team_sync(HD_HERE(team))
#define hd_stream_barrier(team, ...) hd_stream_barrier(HD_HERE(team), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif

#include <heddle/check.h>
#include <heddle/trace.h>
#endif
