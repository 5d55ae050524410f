/* Streams: the timeline that the binder sees, and the queues and events behind it. */
#ifndef HEDDLE_STREAM_H
#define HEDDLE_STREAM_H

#include "team.h"

/* Also the most ops that a stream has in its backend, which keeps launches from blocking in the driver. */
enum { EVENT_RING = 256 };
enum { STREAM_NAME_BYTES = 48, STREAM_PHRASE_BYTES = 64 };

typedef struct event_slot {
    void *event;
    _Atomic uint64_t recorded_at; /* the first point, from this slot's own on, that was recorded */
    atomic_uint waiters;          /* threads that are issuing a wait on the event right now */
} event_slot;

typedef struct stream {
    timeline line;

    /* These need the lock. */
    struct stream *next;
    bool urgent, in_use;
    size_t number;                /* within its device, from 1 */
    char name[STREAM_NAME_BYTES]; /* or empty */
    uint64_t taken_after;         /* points up to here are those of its earlier users */
    uint64_t traced_last;         /* the number of its latest op */

    /* These belong to the device's thread. */
    _Alignas(CACHE_LINE) void *native;
    op_queue unfinished; /* only read while its ops are issued: a write would wait for the binder's cache */
    op *unissued;        /* the first of those */
    uint64_t reached, record_before_last, next_spare;
    uint64_t vouched_for; /* up to here the backend took every call, so events tell the truth */
    bool is_active, was_refused;
    struct stream *next_active;
    const op *stopwatch_user;
    void *stopwatch[2];
    time_anchor anchor;
    event_slot ring[EVENT_RING];
} stream;

/* With the lock. An empty stream for the caller alone; NULL without memory, and then the team has faulted. */
timeline *stream_take(device *target, bool urgent);
void stream_give_back(timeline *line);
/* "stream 'upload'" or "stream 2", in STREAM_PHRASE_BYTES. */
void stream_phrase(const stream *self, char *text);
timer *timer_take(device *target);
void timer_drop(device *target, timer *clock);

/* On the device's thread. While other threads launch, making an event takes a millisecond in place of a
 * microsecond, so a stock is made when the device opens. */
void events_stock(device *target);
void events_stock_up(device *target, bool timed, size_t wanted);
const char *event_take(device *target, bool timed, void **event);
/* On the device's thread. Makes the native half, if there is none yet. */
const char *stream_open(stream *self);
/* On the device's thread, when the team stops. */
void streams_close(device *target);
void streams_free(device *target);

static inline bool stream_has_issued(const stream *self) { return self->unfinished.head != self->unissued; }

/* On the device's thread. It gives the number of ops issued. */
size_t stream_issue(stream *self);
/* True if ops finished. If `hurried`, it may leave the latest ops for next time. */
bool stream_poll(stream *self, bool hurried);

/* The event that honours a recorded point, as long as the stream gets no further ops. */
void *stream_event_at(point when);

#endif
