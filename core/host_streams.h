/* Streams and events on pthreads, with CUDA's semantics. All host devices of a team share one engine. */
#ifndef HEDDLE_HOST_STREAMS_H
#define HEDDLE_HOST_STREAMS_H

#include "team.h"

typedef struct host_engine host_engine;

/* A seed other than 0 makes the streams take turns in an order drawn from it. */
host_engine *host_engine_create(uint64_t seed);
void host_engine_destroy(host_engine *engine);

const char *host_stream_create(device *self, bool urgent, void **stream);
void host_stream_destroy(void *stream);
const char *host_event_create(device *self, bool timed, void **event);
const char *host_enqueue(void *stream, op *work);
const char *host_record(void *stream, void *event);
const char *host_wait(void *stream, void *event);
const char *host_query(void *event, bool *reached);
bool host_stream_is_busy(void *stream);
const char *host_elapsed(void *start, void *end, int64_t *ns);

#endif
