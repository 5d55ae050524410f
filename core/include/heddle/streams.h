/* Streams and events by hand, on GPUs and host devices alike.
 *
 * The rules are CUDA's: a stream runs its work in order, and streams are unordered unless one waits for an
 * event of another. Any thread may call any function; the calls that block are errors inside a body. */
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

enum { HD_READ = 1, HD_WRITE = 2, HD_RW = 3 };

/* Bytes that a launch or the host reads or writes. It orders nothing: it only tells the checker and the
 * trace.
 */
typedef struct hd_touch {
    const void *memory;
    size_t bytes;
    uint64_t mode; /* HD_READ, HD_WRITE or HD_RW */
} hd_touch;

enum { HD_INLINE_TOUCHES = 8 };

typedef struct hd_launch_desc {
    const char *name;
    hd_body cpu, cuda; /* the one that suits the stream's device runs */
    const void *args;  /* copied */
    size_t args_bytes;
    hd_touch touches[HD_INLINE_TOUCHES];
    const hd_touch *more_touches;
    size_t more_touch_count;
    double cost;  /* for a model: microseconds; default 1 */
    double share; /* for a model: how much of the device it fills, up to the default of 1 */
} hd_launch_desc;

/* `config` may be NULL. */
HD_API hd_status hd_team_create_sized(const hd_config *config, size_t size, hd_team **team);
/* Finishes all work, then frees the team with its streams, events and memory. Accepts NULL. */
HD_API void hd_team_destroy(hd_team *team);
HD_API int hd_team_device_count(const hd_team *team);
HD_API hd_status hd_team_device_sized(const hd_team *team, int device, hd_device_info *info, size_t size);
/* The route that a copy would take now. Either end may be HD_HOST. */
HD_API hd_status hd_team_link_sized(const hd_team *team, int from, int to, hd_link *link, size_t size);
/* `device` may be HD_HOST or HD_ALL_DEVICES. */
HD_API hd_status hd_team_counters_sized(hd_team *team, int device, hd_counters *counters, size_t size);
/* Blocks until every stream has done what it holds now. Returns the first unreported failure. */
HD_API hd_status hd_team_sync(hd_team *team);
/* Seconds since the team was made, by the modelled clock if it has one. */
HD_API double hd_team_seconds(hd_team *team);
/* Replaces hd_config's `timeout` for the waits that begin from now on; 0 for none. */
HD_API hd_status hd_team_set_timeout(hd_team *team, double seconds);
/* Lets launches on `device` use memory of `peer`, which copies never need. Enabling twice is no error;
 * HD_ERR_UNSUPPORTED if the link has no peer access. Blocks. */
HD_API hd_status hd_team_enable_peer(hd_team *team, int device, int peer);

/* Uninitialised memory on a device, pinned and mapped host memory for HD_HOST, or HD_MANAGED memory. Blocks.
 */
HD_API hd_status hd_mem_alloc(hd_team *team, int device, size_t bytes, void **memory);
/* Does not block: the memory is reused only after all work now in streams. Accepts NULL. */
HD_API hd_status hd_mem_free(hd_team *team, void *memory);
/* Names an allocation in reports and traces. The name is copied. */
HD_API hd_status hd_mem_set_name(hd_team *team, const void *memory, const char *name);
/* Tells the checker that the caller is about to read or write memory; HD_ERR_CHECK if that is a mistake. */
HD_API hd_status hd_host_touch(hd_team *team, const void *memory, size_t bytes, uint32_t mode);

/* A stream with a `priority` above 0 is served ahead of the others. */
HD_API hd_status hd_stream_create(hd_team *team, int device, int priority, hd_stream *stream);
/* Names it in reports and traces. The name is copied. */
HD_API hd_status hd_stream_set_name(hd_team *team, hd_stream stream, const char *name);
/* Does not block; pending work still finishes. */
HD_API hd_status hd_stream_destroy(hd_team *team, hd_stream stream);
HD_API hd_status hd_stream_launch_sized(hd_team *team, hd_stream stream, const hd_launch_desc *launch,
                                        size_t size);
/* Copies between any two kinds of memory, in stream order and without blocking.
 * Leave both ranges alone until the copy has finished. They must not overlap. */
HD_API hd_status hd_stream_copy(hd_team *team, hd_stream stream, void *to, const void *from, size_t bytes);
/* Repeats a pattern of 1, 2, 4 or 8 bytes over memory of the stream's device. */
HD_API hd_status hd_stream_fill(hd_team *team, hd_stream stream, void *to, size_t bytes, const void *pattern,
                                size_t pattern_bytes);
/* Migrates managed memory to a device or HD_HOST, in stream order. It affects only speed. */
HD_API hd_status hd_stream_prefetch(hd_team *team, hd_stream stream, const void *memory, size_t bytes,
                                    int to);
/* The event and the stream must belong to one device. */
HD_API hd_status hd_stream_record(hd_team *team, hd_stream stream, hd_event event);
/* Later work waits for the event's latest record, on any device. An unrecorded event orders nothing. */
HD_API hd_status hd_stream_wait(hd_team *team, hd_stream stream, hd_event event);
/* HD_OK once the stream is empty, else HD_BUSY. */
HD_API hd_status hd_stream_query(hd_team *team, hd_stream stream);
/* Blocks until the stream has done what it holds now. Returns its first unreported failure; a failed
 * launch does not stop the work behind it. */
HD_API hd_status hd_stream_sync(hd_team *team, hd_stream stream);
/* Later work on each of the streams waits for earlier work on all of them. Does not block. */
HD_API hd_status hd_stream_barrier(hd_team *team, const hd_stream *streams, size_t count);

HD_API hd_status hd_event_create(hd_team *team, int device, hd_event *event);
HD_API hd_status hd_event_destroy(hd_team *team, hd_event event);
/* HD_OK once the latest record has been reached (or if there is none), else HD_BUSY. */
HD_API hd_status hd_event_query(hd_team *team, hd_event event);
HD_API hd_status hd_event_sync(hd_team *team, hd_event event);
/* The time between two recorded events of one device; HD_BUSY until both have been reached. Blocks briefly.
 */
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
