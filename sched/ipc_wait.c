/* A wait: an op that ends outside the process, when the record is made or never will be. */
#include "ipc_parts.h"
#include "observe/strands.h"

#include <stdio.h>

/* A task's, or a stream's. */
typedef struct record_wait {
    counter_wait outside;
    shared_event *event;
    hd_stream stream;
    char name[TASK_NAME_BYTES];
} record_wait;

static record_wait *wait_new(shared_event *event, uint64_t number, const atomic_bool *cancelled) {
    record_wait *const self = malloc(sizeof *self);
    if (self)
        *self =
            (record_wait){.outside = {.counter = &event->counter, .record = number, .cancelled = cancelled},
                          .event = event};
    return self;
}

static void wait_end(record_wait *self) {
    shared_event_drop(self->event);
    failure_drop(self->outside.outcome.cause);
    free(self);
}

static void place_wait(task *self) {
    for (size_t i = 0; i < self->uses.count; i++) ipc_overwrite_if_lost(&self->uses.at[i]);
}

static void run_wait(op *work, void *cuda_stream) {
    (void)cuda_stream;
    counter_await(&((record_wait *)((task *)work->owner)->context)->outside, work);
}

/* No op is behind it yet, so the stamps can be set this late. */
static void retire_wait(op *work) {
    task *const self = work->owner;
    const record_wait *const own = self->context;
    const record_outcome outcome = own->outside.outcome;
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        share *const memory = own->event->covered[i].share;
        const size_t length = atomic_load(&share_label(memory)->length);
        memory->known_length = each->lacks_length ? each->data->capacity : length;
        stamp_set(&each->data->home.stamp, outcome.spoilt >> i & 1 ? outcome.cause : NULL,
                  memory->known_length);
    }
    self->outcome = failure_hold(outcome.cause);
    /* The checker cannot see which of this process's records the other one waited for. */
    host_learns(work->team, &self->rt->ipc->recorded);
    tasks_learn(work->team);
    task_retire_op(work);
}

static point emit_wait(task *self) {
    op *const work = ipc_op_of_task(self, OP_RUN, HD_OP_WAIT, retire_wait);
    if (work) work->run = run_wait;
    return op_emit_alone(work, RUN_OUTSIDE);
}

static void finish_wait(task *self) { wait_end(self->context); }

static void run_stream_wait(op *work, void *cuda_stream) {
    (void)cuda_stream;
    counter_await(&((record_wait *)work->owner)->outside, work);
}

static void retire_stream_wait(op *mark) {
    record_wait *const own = mark->owner;
    user_stream *const found = slots_find(&mark->team->user_streams, own->stream.id);
    failure **const kept = found ? &found->unreported : &mark->team->orphan_failure;
    if (!*kept) *kept = failure_hold(own->outside.outcome.cause);
    wait_end(own);
}

/* The task may not be bound yet, so the stream has an op of its own to follow. Until that ends, the stream's
 * later work stays in its queue, and its backend hears nothing. */
static void add_stream_wait(const task *self, const user_stream *target) {
    hd_team *const team = self->rt->team;
    const record_wait *const twin = self->context;
    record_wait *const own = wait_new(twin->event, twin->outside.record, twin->outside.cancelled);
    op *const work = own ? op_new(team, OP_MARK, HD_HOST) : NULL;
    op *const mark = work ? ipc_stream_mark(target, self->name, HD_OP_WAIT) : NULL;
    if (!mark) {
        free(own);
        team_fault_no_memory(team);
        op_emit_alone(work, RUN_UNDER_LOCK); /* only its end gives an op back */
        return;
    }
    own->event->references++;
    own->stream.id = target->slot.id;
    snprintf(own->name, sizeof own->name, "the %s", self->name);
    work->name = own->name;
    work->owner = mark->owner = own;
    work->kind = OP_RUN;
    work->run = run_stream_wait;
    mark->retire = retire_stream_wait;
    ipc_show_as(work, HD_OP_WAIT);
    op_after(mark, op_emit_alone(work, RUN_OUTSIDE));
    op_emit(mark, target->line);
    strand_clock_merge(team, strand_clock_of(target->strand), &self->rt->ipc->recorded);
}

hd_status ipc_make_wait(task *self, shared_event *event, uint64_t number, const user_stream *target) {
    const hd_status status = counter_watch(&event->counter);
    if (status) return status;
    if (self->rt->ipc->is_stopping) counter_cancel(&event->counter); /* a body asks, during hd_destroy */
    self->context = wait_new(event, number, &self->group->cancelled);
    if (!self->context) return error_no_memory();
    self->place = place_wait;
    self->emit = emit_wait;
    self->on_finish = finish_wait;
    if (target) add_stream_wait(self, target);
    return HD_OK;
}
