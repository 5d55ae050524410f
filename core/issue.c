/* Turns one stream's ops into backend calls, and points into events. Nothing here blocks: an op that cannot
 * go yet stays queued, and its thread is rung when it can. */
#include "annotate.h"
#include "stream.h"
#include "trace/log.h"

/* Brief ops that are queued back to back share one record, which saves a twentieth of a launch each. */
enum { OPS_PER_RECORD = 32 };

static event_slot *slot_at(stream *self, uint64_t sequence) { return &self->ring[sequence % EVENT_RING]; }

static event_slot *slot_recorded_for(point when) {
    stream *const source = when.line->stream;
    return slot_at(source,
                   atomic_load_explicit(&slot_at(source, when.sequence)->recorded_at, memory_order_relaxed));
}

void *stream_event_at(point when) { return slot_recorded_for(when)->event; }

/* False, having faulted the team, if the backend refused. */
static bool check(stream *self, const op *work, const char *error) {
    if (!error) return true;
    self->was_refused = true;
    const device *const target = self->line.device;
    if (!team_faulted(target->team))
        team_fault(target->team, failure_new(HD_ERR_DEVICE, "%s failed at or near '%s': %s", target->label,
                                             work->name ? work->name : "a wait", error));
    return false;
}

static bool reached_or_watch(const stream *self, point when, const _Atomic uint64_t *progress) {
    if (atomic_load(progress) >= when.sequence) return true;
    atomic_fetch_or(&when.line->watching_workers, UINT64_C(1) << self->line.device->owner->number);
    return atomic_load(progress) >= when.sequence;
}

static bool shares_events(const stream *self, point when) {
    return when.line->stream && when.line->device->backend == self->line.device->backend;
}

/* A wait on an event that is not yet recorded would order nothing. */
static bool waits_can_be_issued(const stream *self, op *work) {
    for (; work->waits_passed < work->waits.count; work->waits_passed++) {
        const point when = work->waits.at[work->waits_passed];
        if (!reached_or_watch(self, when,
                              shares_events(self, when) ? &when.line->recorded : &when.line->finished))
            return false;
    }
    return true;
}

/* An event is reused once its point has finished and no wait on it is under way. */
static bool slot_is_free(stream *self, const op *work) {
    if (work->point.sequence > atomic_load(&self->line.finished) + EVENT_RING) return false;
    if (!atomic_load(&slot_at(self, work->point.sequence)->waiters)) return true;
    bell_ring(&self->line.device->owner->door);
    return false;
}

static void issue_wait(stream *self, const op *work, point when) {
    device *const target = self->line.device;
    event_slot *const slot = slot_recorded_for(when);
    atomic_fetch_add(&slot->waiters, 1);
    /* Looking after the claim: while the point is unfinished, the slot still holds its event. */
    const bool needed = atomic_load(&when.line->finished) < when.sequence;
    if (needed && slot->event) check(self, work, target->backend->wait(self->native, slot->event));
    atomic_fetch_sub(&slot->waiters, 1);
    atomic_fetch_add_explicit(needed ? &target->waits_issued : &target->waits_overtaken, 1,
                              memory_order_relaxed);
}

static void record(stream *self, const op *work, void **event, bool timed) {
    device *const target = self->line.device;
    if (*event || check(self, work, event_take(target, timed, event)))
        check(self, work, target->backend->record(self->native, *event));
}

static void enqueue(stream *self, op *work) {
    /* A host device's op is named where it runs. */
    const bool annotates = work->team->annotates && self->line.device->backend->is_cuda;
    if (work->is_traced) record(self, work, &work->note->events[0], true);
    if (annotates) annotation_begin(work->name);
    check(self, work, self->line.device->backend->enqueue(self->native, work));
    if (annotates) annotation_end();
    if (work->is_traced) record(self, work, &work->note->events[1], true);
}

static void issue_op(stream *self, op *work) {
    const backend *const kind = self->line.device->backend;
    for (size_t i = 0; i < work->waits.count; i++)
        if (shares_events(self, work->waits.at[i])) issue_wait(self, work, work->waits.at[i]);
    const bool timed = work->measure && kind->is_cuda && !self->stopwatch_user;
    if (timed) {
        self->stopwatch_user = work;
        record(self, work, &self->stopwatch[0], true);
    }
    const int64_t began = timed ? clock_ns() : 0;
    if (work->kind != OP_MARK) enqueue(self, work);
    if (timed) {
        record(self, work, &self->stopwatch[1], true);
        work->issue_ns = clock_ns() - began;
    }
    if (work->timer) record(self, work, &work->timer->event, true);
}

static bool may_share_record(stream *self, const op *work) {
    const op *const next = self->unissued;
    return work->brief && self->line.device->backend->is_cuda && next && next->brief && !next->waits.count &&
           slot_is_free(self, next);
}

/* Making events is slow, so a slot first looks for one that an earlier slot is done with. */
static void *spare_event(stream *self, uint64_t sequence) {
    if (self->next_spare + EVENT_RING <= sequence) self->next_spare = sequence - EVENT_RING + 1;
    while (self->next_spare <= atomic_load(&self->line.finished)) {
        event_slot *const slot = slot_at(self, self->next_spare++);
        void *const event = slot->event;
        if (!event || atomic_load(&slot->waiters)) continue;
        slot->event = NULL;
        return event;
    }
    return NULL;
}

static void publish_record(stream *self, uint64_t first, const op *last) {
    const uint64_t sequence = last->point.sequence;
    event_slot *const slot = slot_at(self, sequence);
    if (!slot->event) slot->event = spare_event(self, sequence);
    if (self->native) record(self, last, &slot->event, false);
    for (uint64_t each = first; each <= sequence; each++)
        atomic_store_explicit(&slot_at(self, each)->recorded_at, sequence, memory_order_relaxed);
    if (!self->was_refused) {
        self->record_before_last = first - 1;
        self->vouched_for = sequence;
    }
    atomic_store(&self->line.recorded, sequence);
    timeline_ring_watchers(last->team, &self->line);
    if (last->announce) team_poke(last->team);
}

size_t stream_issue(stream *self) {
    op *work = self->unissued;
    if (!work || !waits_can_be_issued(self, work) || !slot_is_free(self, work)) return 0;
    if (!self->native) check(self, work, stream_open(self));
    const uint64_t first = work->point.sequence;
    do {
        work = self->unissued;
        self->unissued = work->next;
        if (self->unissued) op_prefetch(self->unissued, false);
        if (self->native) issue_op(self, work);
    } while (work->point.sequence - first + 1 < OPS_PER_RECORD && may_share_record(self, work));
    publish_record(self, first, work);
    return work->point.sequence - first + 1;
}

/* A GPU keeps up with brief ops, so one query of a recent record usually stands for all before it. */
static bool skip_ahead(stream *self) {
    if (!self->unfinished.head->brief || self->record_before_last <= self->reached) return false;
    void *const event = slot_at(self, self->record_before_last)->event;
    bool reached = false;
    if (!event || self->line.device->backend->query(event, &reached) || !reached) return false;
    self->reached = self->record_before_last;
    return true;
}

static bool has_run(stream *self, const op *work, bool may_ask) {
    if (work->point.sequence <= self->reached) return true;
    if (!may_ask) return false;
    const event_slot *const slot = slot_recorded_for(work->point);
    bool reached = false;
    /* After a refusal the op may never have run, or may still be using its memory. */
    if (work->point.sequence > self->vouched_for ||
        !check(self, work, self->line.device->backend->query(slot->event, &reached)))
        return !self->native || !self->line.device->backend->is_busy(self->native);
    if (reached) self->reached = atomic_load_explicit(&slot->recorded_at, memory_order_relaxed);
    return reached;
}

/* An op is reported after those that it waited for, so that nobody sees an effect before its cause. */
static bool causes_reported(const stream *self, const op *work) {
    for (size_t i = 0; i < work->waits.count; i++) {
        const point when = work->waits.at[i];
        if (atomic_load(&when.line->finished) >= when.sequence) continue;
        const bool was_watched =
            atomic_load(&when.line->watching_workers) >> self->line.device->owner->number & 1;
        if (reached_or_watch(self, when, &when.line->finished)) continue;
        /* Its thread naps. It is rung once, or threads that wait for each other in a ring would never sleep.
         */
        if (!was_watched && when.line->device->backend->is_cuda) bell_ring(&when.line->device->owner->door);
        return false;
    }
    return true;
}

static void read_stopwatch(stream *self, op *work) {
    int64_t ns = 0;
    self->stopwatch_user = NULL;
    if (team_faulted(work->team) ||
        self->line.device->backend->elapsed(self->stopwatch[0], self->stopwatch[1], &ns))
        return;
    /* An idle GPU stamps the first event at once, and then waits for the launch. */
    work->run_ns = ns > work->issue_ns ? ns - work->issue_ns : 1;
}

bool stream_poll(stream *self, bool hurried) {
    if (!stream_has_issued(self)) return false;
    const bool may_ask = !(skip_ahead(self) && hurried);
    op_queue finished = {.head = self->unfinished.head};
    for (op *work = finished.head; work != self->unissued; work = work->next) {
        if (!has_run(self, work, may_ask) || !causes_reported(self, work)) break;
        /* Even if its own GPU is well: another may have dropped its causes, or an abort cut them short. */
        if (team_faulted(work->team)) work->fault = team_faulted(work->team);
        if (work == self->stopwatch_user) read_stopwatch(self, work);
        if (work->is_traced) timing_read(self, work);
        finished.last = work;
    }
    if (!finished.last) return false;
    self->unfinished.head = finished.last->next;
    team_report_finished(self->line.device->team, finished);
    return true;
}
