/* A device's stock of streams and timed events. Its thread makes their native halves on first use. */
#include "stream.h"

#include "tracker.h"

#include <stdio.h>

timeline *stream_take(device *target, bool urgent) {
    stream *found = target->streams;
    while (found && (found->in_use || found->urgent != urgent || point_pending(found->line.tail)))
        found = found->next;
    if (!found) {
        found = calloc_aligned(sizeof *found);
        if (!found) {
            team_fault_no_memory(target->team);
            return NULL;
        }
        found->line.stream = found;
        found->line.device = target;
        found->urgent = urgent;
        found->next = target->streams;
        found->number = found->next ? found->next->number + 1 : 1;
        target->streams = found;
    }
    found->in_use = true;
    found->taken_after = found->line.tail.sequence;
    found->name[0] = '\0';
    return &found->line;
}

void stream_give_back(timeline *line) { line->stream->in_use = false; }

void stream_phrase(const stream *self, char *text) {
    if (*self->name)
        snprintf(text, STREAM_PHRASE_BYTES, "stream '%s'", self->name);
    else
        snprintf(text, STREAM_PHRASE_BYTES, "stream %zu", self->number);
}

timer *timer_take(device *target) {
    timer *found = target->free_timers;
    if (found) {
        target->free_timers = found->next_free;
    } else {
        found = calloc(1, sizeof *found);
        if (!found) return NULL;
        found->next = target->timers;
        target->timers = found;
    }
    found->references = 1;
    return found;
}

void timer_drop(device *target, timer *clock) {
    if (!clock || --clock->references) return;
    clock->next_free = target->free_timers;
    target->free_timers = clock;
}

void events_stock_up(device *target, bool timed, size_t wanted) {
    size_t *const count = &target->new_events[timed].count;
    if (!vec_reserve(&target->new_events[timed], wanted)) return;
    while (*count < wanted &&
           !target->backend->event_create(target, timed, &target->new_events[timed].at[*count]))
        ++*count;
}

void events_stock(device *target) {
    enum { EVENTS_PER_STREAM = 32, STOPWATCH_EVENTS = 2 };
    events_stock_up(target, false, EVENTS_PER_STREAM * (target->task_streams + DIRECTIONS));
    events_stock_up(target, true, STOPWATCH_EVENTS * target->task_streams);
}

const char *event_take(device *target, bool timed, void **event) {
    if (!target->new_events[timed].count) return target->backend->event_create(target, timed, event);
    *event = target->new_events[timed].at[--target->new_events[timed].count];
    return NULL;
}

const char *stream_open(stream *self) {
    device *const target = self->line.device;
    return self->native ? NULL : target->backend->stream_create(target, self->urgent, &self->native);
}

static void close_event(const device *target, void *event) {
    if (event) target->backend->event_destroy(event);
}

void streams_close(device *target) {
    for (const stream *each = target->streams; each; each = each->next) {
        if (each->native) target->backend->stream_destroy(each->native);
        for (size_t i = 0; i < EVENT_RING; i++) close_event(target, each->ring[i].event);
        close_event(target, each->stopwatch[0]);
        close_event(target, each->stopwatch[1]);
        close_event(target, each->anchor.event);
    }
    close_event(target, target->anchor.event);
    for (const timer *each = target->timers; each; each = each->next) close_event(target, each->event);
    for (size_t timed = 0; timed < 2; timed++) {
        for (size_t i = 0; i < target->new_events[timed].count; i++)
            close_event(target, target->new_events[timed].at[i]);
        free(target->new_events[timed].at);
    }
}

void streams_free(device *target) {
    for (stream *each = target->streams, *next; each; each = next) {
        next = each->next;
        clock_drop(target->team, each->line.clock);
        free(each);
    }
    for (timer *each = target->timers, *next; each; each = next) {
        next = each->next;
        free(each);
    }
}
