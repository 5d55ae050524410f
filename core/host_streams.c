#include "host_streams.h"

#include <time.h>

enum {
    GATHER_NS = 300 * MICROSECOND, /* a shuffled burst begins once nothing has been enqueued for this long */
    LONGEST_GATHER_NS = 2 * MILLISECOND,
    TURN_NS = MILLISECOND, /* after this, others run beside a command, which may be waiting for them */
    MOST_TURNS_MISSED = 256
};

typedef struct host_stream host_stream;

typedef struct host_event {
    const device *device;
    bool timed;
    host_stream *stream; /* of the latest record */
    uint64_t position;
    int64_t ns;
} host_event;

/* Runs an op, stamps an event, or waits for a position of another stream. */
typedef struct command {
    struct command *next;
    op *work;
    host_event *stamped;
    host_stream *awaited;
    uint64_t position;
} command;

struct host_stream {
    host_engine *engine;
    device *device;
    pthread_t thread;
    pthread_cond_t changed;
    command *head, *last;
    uint64_t enqueued;
    _Atomic uint64_t done;
    bool closing, is_blocked;
    host_stream *next, *blocked, *next_blocked;

    uint64_t lot; /* shuffled: the lowest goes next */
    size_t turns_missed;
    int64_t running_since;
};

struct host_engine {
    pthread_mutex_t lock;
    host_stream *streams;
    command *spare;
    uint64_t seed;
    size_t pending;
    int64_t burst_began, gathered_at;
};

host_engine *host_engine_create(uint64_t seed) {
    host_engine *const engine = calloc(1, sizeof *engine);
    if (!engine) return NULL;
    pthread_mutex_init(&engine->lock, NULL);
    engine->seed = seed;
    return engine;
}

void host_engine_destroy(host_engine *engine) {
    for (host_stream *each = engine->streams, *next; each; each = next) {
        next = each->next;
        pthread_cond_destroy(&each->changed);
        free(each);
    }
    for (command *each = engine->spare, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

static bool is_held_up(const command *step) { return step->awaited && step->awaited->done < step->position; }

static bool wants_turn(const host_stream *self) {
    const command *step = self->head;
    while (step && !step->work && !is_held_up(step)) step = step->next;
    return step && step->work && !self->running_since;
}

static host_stream *next_in_turn(const host_engine *engine) {
    host_stream *best = NULL;
    for (host_stream *each = engine->streams; each; each = each->next) {
        if (!wants_turn(each)) continue;
        if (each->turns_missed > MOST_TURNS_MISSED) return each;
        if (!best || each->lot < best->lot) best = each;
    }
    return best;
}

/* True if the stream may run its op now; else it has slept a little. */
static bool take_turn(host_stream *self) {
    host_engine *const engine = self->engine;
    const int64_t now = clock_ns();
    int64_t free_at = engine->gathered_at;
    for (const host_stream *each = engine->streams; each; each = each->next)
        if (each->running_since && each->running_since + TURN_NS > free_at)
            free_at = each->running_since + TURN_NS;
    if (now < free_at || next_in_turn(engine) != self) {
        const int64_t until = now < free_at ? free_at : now + TURN_NS;
        const struct timespec limit = {.tv_sec = until / SECOND, .tv_nsec = until % SECOND};
        pthread_cond_timedwait(&self->changed, &engine->lock, &limit);
        return false;
    }
    for (host_stream *each = engine->streams; each; each = each->next) each->turns_missed += wants_turn(each);
    self->turns_missed = 0;
    self->lot = scramble(self->lot);
    self->running_since = now;
    return true;
}

static void finish_command(host_stream *self) {
    host_engine *const engine = self->engine;
    command *const step = self->head;
    self->head = step->next;
    step->next = engine->spare;
    engine->spare = step;
    engine->pending--;
    self->running_since = 0;
    self->done++;
    for (; self->blocked; self->blocked = self->blocked->next_blocked) {
        self->blocked->is_blocked = false;
        pthread_cond_signal(&self->blocked->changed);
    }
    host_stream *const next = engine->seed ? next_in_turn(engine) : NULL;
    if (next) pthread_cond_signal(&next->changed);
    bell_ring(&self->device->owner->door);
}

static void block_on(host_stream *self, host_stream *awaited) {
    if (awaited && !self->is_blocked) {
        self->is_blocked = true;
        self->next_blocked = awaited->blocked;
        awaited->blocked = self;
    }
    pthread_cond_wait(&self->changed, &self->engine->lock);
}

static void *run_stream(void *context) {
    host_stream *const self = context;
    host_engine *const engine = self->engine;
    thread_name("stream", (size_t)self->device->number);
    team_unbind_thread(self->device->team);
    pthread_mutex_lock(&engine->lock);
    while (self->head || !self->closing) {
        const command *const step = self->head;
        if (!step || is_held_up(step)) {
            block_on(self, step ? step->awaited : NULL);
            continue;
        }
        if (step->work) {
            if (engine->seed && !take_turn(self)) continue;
            pthread_mutex_unlock(&engine->lock);
            op_run_on_cpu(step->work);
            pthread_mutex_lock(&engine->lock);
        }
        if (step->stamped) step->stamped->ns = clock_ns();
        finish_command(self);
    }
    pthread_mutex_unlock(&engine->lock);
    return NULL;
}

const char *host_stream_create(device *self, bool urgent, void **stream) {
    (void)urgent; /* each has a thread, so none queues behind another */
    host_engine *const engine = self->native;
    host_stream *const made = calloc(1, sizeof *made);
    if (!made) return "out of host memory";
    made->engine = engine;
    made->device = self;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&made->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_lock(&engine->lock);
    uint64_t identity = (uint64_t)self->number;
    for (const host_stream *each = engine->streams; each; each = each->next)
        if (each->device == self) identity += HD_MAX_DEVICES;
    made->lot = scramble(scramble(engine->seed) + identity);
    made->next = engine->streams;
    engine->streams = made;
    pthread_mutex_unlock(&engine->lock);
    if (pthread_create(&made->thread, NULL, run_stream, made)) return "cannot start a thread for a stream";
    *stream = made;
    return NULL;
}

void host_stream_destroy(void *stream) {
    host_stream *const self = stream;
    pthread_mutex_lock(&self->engine->lock);
    self->closing = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->engine->lock);
    pthread_join(self->thread, NULL);
}

/* Holding a shuffled burst back until it is all there gives the seed the most orders to choose from. */
static void gather(host_engine *engine) {
    const int64_t now = clock_ns();
    if (!engine->pending)
        engine->burst_began = now;
    else if (now >= engine->gathered_at || now - engine->burst_began > LONGEST_GATHER_NS)
        return;
    engine->gathered_at = now + GATHER_NS;
}

static const char *push_command(host_stream *self, command wanted) {
    host_engine *const engine = self->engine;
    pthread_mutex_lock(&engine->lock);
    command *const step = engine->spare ? engine->spare : calloc(1, sizeof *step);
    const bool was_empty = !self->head;
    if (step) {
        engine->spare = step->next;
        *step = wanted;
        if (was_empty)
            self->head = step;
        else
            self->last->next = step;
        self->last = step;
        self->enqueued++;
        if (engine->seed) gather(engine);
        engine->pending++;
    }
    pthread_mutex_unlock(&engine->lock);
    if (was_empty) pthread_cond_signal(&self->changed);
    return step ? NULL : "out of host memory";
}

const char *host_enqueue(void *stream, op *work) {
    host_stream *const self = stream;
    if (self->device->owner->entered != self->device)
        return "a launch on a stream of a device that is not current";
    return push_command(self, (command){.work = work});
}

const char *host_event_create(device *self, bool timed, void **event) {
    host_event *const made = malloc(sizeof *made);
    if (!made) return "out of host memory";
    *made = (host_event){.device = self, .timed = timed};
    *event = made;
    return NULL;
}

const char *host_record(void *stream, void *event) {
    host_stream *const self = stream;
    host_event *const mark = event;
    if (mark->device != self->device) return "an event recorded on a stream of another device";
    const char *const error = mark->timed ? push_command(self, (command){.stamped = mark}) : NULL;
    mark->stream = self;
    mark->position = self->enqueued;
    return error;
}

/* As in CUDA, it binds to the latest record, and with none it orders nothing. */
const char *host_wait(void *stream, void *event) {
    const host_event *const mark = event;
    return mark->stream ? push_command(stream, (command){.awaited = mark->stream, .position = mark->position})
                        : NULL;
}

const char *host_query(void *event, bool *reached) {
    const host_event *const mark = event;
    *reached = !mark->stream || mark->stream->done >= mark->position;
    return NULL;
}

bool host_stream_is_busy(void *stream) {
    const host_stream *const self = stream;
    return self->done < self->enqueued;
}

const char *host_elapsed(void *start, void *end, int64_t *ns) {
    *ns = ((const host_event *)end)->ns - ((const host_event *)start)->ns;
    return NULL;
}
