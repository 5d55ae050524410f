/* An op's life: made, emitted, started once it may run, and retired. */
#include "annotate.h"
#include "copy.h"
#include "model.h"
#include "observe/observer.h"
#include "stream.h"
#include "team.h"
#include "tracker.h"

static timeline *timeline_new(hd_team *team) {
    timeline *const line = calloc_aligned(sizeof *line);
    if (line && vec_push(&team->single_timelines, line)) return line;
    free(line);
    return NULL;
}

static op *op_allocate(hd_team *team) {
    op *const self = calloc_aligned(sizeof *self);
    if (self && vec_push(&team->all_ops, self)) return self;
    free(self);
    return NULL;
}

bool ops_stock(hd_team *team) {
    if (!team->free_ops) team->free_ops = op_allocate(team);
    if (!team->idle_timelines) team->idle_timelines = timeline_new(team);
    return team->free_ops && team->idle_timelines;
}

op *op_new(hd_team *team, op_kind kind, int device) {
    if (!ops_stock(team)) {
        team_fault_no_memory(team);
        return NULL;
    }
    op *const self = team->free_ops;
    team->free_ops = self->next;
    self->waits.count = self->accesses.count = 0;
    memset(&self->team, 0, offsetof(op, accesses) - offsetof(op, team));
    self->team = team;
    self->kind = kind;
    self->device = device;
    /* Taken now, so that emitting cannot fail. */
    self->point.line = team->idle_timelines;
    team->idle_timelines = self->point.line->next_idle;
    if (team->observer) observe_new(self);
    return self;
}

static void timeline_recycle(hd_team *team, timeline *line) {
    line->next_idle = team->idle_timelines;
    team->idle_timelines = line;
}

static point place_on(op *self, timeline *line) {
    tracker_reduce(self, line);
    self->bind_order = ++self->team->bind_order;
    const point forerunner = line->tail;
    self->point = line->tail = (point){line, forerunner.sequence + 1, self};
    tracker_remember(self);
    if (self->note) observe_emitted(self, forerunner);
    self->team->ops_in_flight++;
    return self->point;
}

static void start_outside(op *self) {
    if (self->note) self->note->start_ns = team_clock_ns(self->team);
    self->run(self, NULL);
}

void op_end_outside(op *self) {
    if (self->note) self->note->end_ns = team_clock_ns(self->team);
    team_report_finished(self->team, (op_queue){self, self});
}

/* Hands an op outside real streams to its runner, or parks it on the first wait that is still pending. */
static void start_when_free(op *self) {
    for (; self->waits_passed < self->waits.count; self->waits_passed++) {
        const point when = self->waits.at[self->waits_passed];
        if (!point_pending(when)) continue;
        self->next = when.source->watchers;
        when.source->watchers = self;
        return;
    }
    hd_team *const team = self->team;
    if (self->runs == RUN_OUTSIDE)
        start_outside(self);
    else if (team->model && self->runs != RUN_UNDER_LOCK)
        model_admit(self);
    else if (self->runs == RUN_ON_DEVICE_THREAD)
        device_post(team->devices[self->device], self);
    else if (self->runs == RUN_IN_TASK_POOL)
        thread_pool_post(&team->task_pool, self);
    else if (self->runs == RUN_IN_COPY_POOL)
        thread_pool_post(&team->copy_pool, self);
    else if (self->runs == RUN_IN_OFFLOAD_POOL)
        thread_pool_post(&team->devices[self->device]->offload_pool, self);
    else
        op_run_alone(self);
}

point op_emit(op *self, timeline *stream) {
    if (!self) return (point){0};
    timeline_recycle(self->team, self->point.line);
    const point forerunner = stream->tail, placed = place_on(self, stream);
    if (!self->team->model) {
        device_post(stream->device, self);
        return placed;
    }
    model_issue(self);
    op_after(self, forerunner); /* a model keeps a stream's order as one more wait */
    start_when_free(self);
    return placed;
}

point op_emit_alone(op *self, runner runs) {
    if (!self) return (point){0};
    self->runs = runs;
    const point placed = place_on(self, self->point.line);
    if (!self->in_pool.order) self->in_pool.order = self->bind_order;
    start_when_free(self);
    return placed;
}

void op_run_on_cpu(op *self) {
    const bool annotates = self->team->annotates && self->kind != OP_MARK;
    if (annotates) annotation_begin(self->name);
    if (self->kind == OP_RUN)
        self->run(self, NULL);
    else if (self->kind == OP_COPY)
        copy_on_cpu(self);
    else if (self->kind == OP_FILL)
        fill_on_cpu(self);
    if (annotates) annotation_end();
}

void op_run_alone(op *self) {
    if (self->is_traced) self->note->start_ns = team_clock_ns(self->team);
    op_run_on_cpu(self);
    if (self->is_traced) self->note->end_ns = team_clock_ns(self->team);
    team_report_finished(self->team, (op_queue){self, self});
}

static void conclude(op *self) {
    hd_team *const team = self->team;
    if (self->kind == OP_COPY) copy_count(self);
    if (self->retire) self->retire(self);
    if (self->note) observe_retired(self);
    if (!self->point.line->stream) timeline_recycle(team, self->point.line);
    clock_drop(team, self->clock);
    self->next = team->free_ops;
    team->free_ops = self;
}

void op_retire(op *self) {
    hd_team *const team = self->team;
    /* In a model that ran out of memory an op can overtake its forerunner, which must not undo its end. */
    if (self->point.line->retired < self->point.sequence) self->point.line->retired = self->point.sequence;
    team->ops_in_flight--;
    for (op *watcher = self->watchers, *next; watcher; watcher = next) {
        next = watcher->next;
        start_when_free(watcher);
    }
    if (!team_lacks_waits(team)) {
        conclude(self);
        return;
    }
    /* It may have overtaken ops that still use what its end would free. */
    self->in_pool = (heap_node){.order = self->bind_order};
    heap_push(&team->unconcluded, &self->in_pool);
    while (!team->ops_in_flight && team->unconcluded.top)
        conclude(container_of(heap_pop(&team->unconcluded), op, in_pool));
}

void ops_destroy(hd_team *team) {
    for (size_t i = 0; i < team->all_ops.count; i++) {
        op *const self = team->all_ops.at[i];
        free(self->waits.at);
        free(self->accesses.at);
        free(self);
    }
    free(team->all_ops.at);
    for (size_t i = 0; i < team->single_timelines.count; i++) free(team->single_timelines.at[i]);
    free(team->single_timelines.at);
    clocks_destroy(team);
}
