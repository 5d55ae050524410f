/* The binder: from ready tasks to ops. It calls no backend. */
#include "runtime.h"
#include "stream.h"

enum { HOST_TASKS_AHEAD_PER_THREAD = 4 };

void bind_enqueue(task *ready) {
    hd_runtime *const rt = ready->rt;
    rt->ready++;
    if (ready->device == ANY_DEVICE) ready->device = placement_obvious_device(ready);
    if (ready->kind == TASK_BODY && ready->device == HD_HOST && replicas_missing_bytes(ready, HD_HOST)) {
        heap_push(&rt->ready_for_host, &ready->rank);
    } else if (ready->kind != TASK_BODY || ready->device == HD_HOST) {
        heap_push(&rt->ready_anytime, &ready->rank);
    } else if (ready->device == ANY_DEVICE) {
        heap_push(&rt->ready_for[ready->backends], &ready->rank);
    } else {
        ready->cost_ns = placement_estimate(ready, ready->device)->cost_ns;
        rt->loads[ready->device].tied_ns += ready->cost_ns;
        rt->with_tied_tasks |= UINT64_C(1) << ready->device;
        heap_push(&rt->loads[ready->device].ready, &ready->rank);
    }
}

static bool is_ahead(const heap *queue, const heap *other) {
    return queue->top && (!other->top || heap_before(queue->top, other->top));
}

static void prefer_if_room(const hd_runtime *rt, heap *queue, uint64_t devices, heap **best) {
    if (!is_ahead(queue, *best)) return;
    for (; devices && *best != queue; devices &= devices - 1)
        if (load_has_room(&rt->loads[__builtin_ctzll(devices)], container_of(queue->top, task, rank)))
            *best = queue;
}

/* The first ready task, by priority and then by age, that some device has room for. */
static task *next_to_bind(hd_runtime *rt) {
    heap *best = &rt->ready_anytime;
    if (rt->on_host < (size_t)HOST_TASKS_AHEAD_PER_THREAD * rt->team->config.host_threads &&
        is_ahead(&rt->ready_for_host, best))
        best = &rt->ready_for_host;
    for (uint64_t left = rt->with_tied_tasks; left; left &= left - 1)
        prefer_if_room(rt, &rt->loads[__builtin_ctzll(left)].ready, left & -left, &best);
    for (size_t set = 1; set < BACKEND_SETS; set++)
        prefer_if_room(rt, &rt->ready_for[set], rt->backend_devices[set], &best);
    if (!best->top) return NULL;
    task *const next = container_of(heap_pop(best), task, rank);
    rt->ready--;
    next->takes_host_room = best == &rt->ready_for_host;
    rt->on_host += next->takes_host_room;
    if (!next->cost_ns) return next;
    rt->loads[next->device].tied_ns -= next->cost_ns;
    if (!best->top) rt->with_tied_tasks &= ~(UINT64_C(1) << next->device);
    return next;
}

/* Ends a task without an op. It takes over `cause`. */
static void give_up(task *self, failure *cause, bool skipped) {
    self->outcome = cause;
    self->skipped = skipped;
    for (size_t i = 0; self->kind == TASK_BODY && i < self->uses.count; i++)
        if (self->uses.at[i].mode & HD_WRITE && !self->uses.at[i].stays_valid)
            replicas_drop(self->uses.at[i].data, cause);
    task_finish(self);
}

static failure *does_not_fit(const task *self) {
    hd_team *const team = self->rt->team;
    const memory_pool *const pool = team_memory(team, self->device);
    return failure_new(HD_ERR_MEMORY,
                       "task '%s' failed on %s: it needs %zu more bytes of memory, and %zu of %zu are free",
                       self->name, team_label(team, self->device), replicas_missing_bytes(self, self->device),
                       memory_pool_room(pool), pool->capacity);
}

static failure *lost_input(const task *self) {
    for (size_t i = 0; i < self->uses.count; i++)
        if (self->uses.at[i].mode & HD_READ && self->uses.at[i].data->lost)
            return self->uses.at[i].data->lost;
    return NULL;
}

void bind_accesses(const task *self, op *work) {
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        if (each->mode) op_access(work, each->replica, 0, SIZE_MAX, each->mode & HD_WRITE);
    }
    if (self->scratch) op_write(work, &self->scratch->buffer);
    for (size_t i = 0; i < self->after.count; i++) op_after(work, self->after.at[i]->point);
}

static point emit_body(task *self, op *work) {
    bind_accesses(self, work);
    return self->device == HD_HOST ? op_emit_alone(work, RUN_IN_TASK_POOL) : placement_emit(self, work);
}

/* It finishes at its release. On a device it gets a stream to itself, which the caller's work will hold up.
 */
static point emit_acquire(task *self, op *work) {
    timeline *const line =
        self->device == HD_HOST ? NULL : stream_take(self->rt->team->devices[self->device], false);
    bind_accesses(self, work);
    work->retire = NULL;
    work->announce = true;
    return line ? op_emit(work, line) : op_emit_alone(work, RUN_UNDER_LOCK);
}

static point emit_flush(const task *self, op *work) {
    work->kind = OP_MARK;
    op_after_writes(work, self->uses.at[0].replica);
    return op_emit_alone(work, RUN_UNDER_LOCK);
}

static point emit_unwrap(const task *self, op *work) {
    op_write(work, &self->uses.at[0].data->wrapped_memory);
    return op_emit_alone(work, self->on_free ? RUN_IN_TASK_POOL : RUN_UNDER_LOCK);
}

static void emit(task *self) {
    op *const work = op_new(self->rt->team, OP_RUN, self->device);
    if (work) {
        work->name = self->name;
        work->owner = self;
        work->also_reads = self->uses.at;
        work->run = task_run;
        work->retire = task_retire_op;
        work->in_pool = self->rank;
        self->point = self->kind == TASK_BODY      ? emit_body(self, work)
                      : self->kind == TASK_ACQUIRE ? emit_acquire(self, work)
                      : self->kind == TASK_FLUSH   ? emit_flush(self, work)
                                                   : emit_unwrap(self, work);
    }
    if (self->kind == TASK_UNWRAP)
        replicas_drop(self->uses.at[0].data, NULL);
    else
        replicas_commit(self);
    if (!work) {
        give_up(self, failure_hold(team_faulted(self->rt->team)), true);
        return;
    }
    self->state = self->kind == TASK_ACQUIRE ? TASK_OPENING : TASK_BOUND;
    graph_release(self);
}

/* It was a writer to the graph, so that it comes last; now it reads the values, or needs none. */
static void bind_unwrap(task *self) {
    use *const only = &self->uses.at[0];
    only->mode = self->write_back && !only->data->lost ? HD_READ : 0;
    if (self->write_back) self->outcome = failure_hold(only->data->lost);
    self->skipped = self->outcome;
    if (only->mode) replicas_prepare(self); /* wrapped memory needs no block */
    emit(self);
}

static void bind_placed(task *self) {
    if (self->device == ANY_DEVICE) self->device = placement_choose_device(self);
    if (self->kind == TASK_UNWRAP)
        bind_unwrap(self);
    else if (self->abandoned)
        task_finish(self);
    else if (lost_input(self))
        give_up(self, failure_hold(lost_input(self)), true);
    else if (!replicas_prepare(self))
        give_up(self, does_not_fit(self), false);
    else
        emit(self);
}

static task *first_in_line(const hd_runtime *rt) {
    return rt->short_of_memory.top ? container_of(rt->short_of_memory.top, task, in_line_for_memory) : NULL;
}

/* Earlier tasks may yet free memory, as they would have in a sequential run; only the oldest has no such
 * hope. */
static bool must_wait_for_memory(const task *self) {
    const hd_runtime *const rt = self->rt;
    if (self->device == HD_HOST || self == TAILQ_FIRST(&rt->by_age)) return false;
    if (self->device != ANY_DEVICE &&
        replicas_missing_bytes(self, self->device) > team_memory(rt->team, self->device)->capacity)
        return false;
    const task *const first = first_in_line(rt);
    if (first && first->rank.order < self->rank.order && self->device != ANY_DEVICE &&
        replicas_missing_bytes(self, self->device))
        return true;
    return !placement_fits(self);
}

bool bind_can_retry(const hd_runtime *rt) {
    return rt->short_of_memory.top && !must_wait_for_memory(first_in_line(rt));
}

static void bind_task(task *self) {
    const int asked = self->device;
    if (asked == ANY_DEVICE) self->device = placement_choose_device(self);
    if (must_wait_for_memory(self)) {
        self->device = asked;
        self->in_line_for_memory.order = self->rank.order;
        heap_push(&self->rt->short_of_memory, &self->in_line_for_memory);
    } else if (asked == ANY_DEVICE && !load_has_room(&self->rt->loads[self->device], self)) {
        bind_enqueue(self);
    } else {
        bind_placed(self);
    }
}

void bind_ready_tasks(void *runtime) {
    hd_runtime *const rt = runtime;
    for (;;) {
        task *const next = rt->ready ? next_to_bind(rt) : NULL;
        if (next)
            bind_task(next);
        else if (bind_can_retry(rt))
            bind_placed(container_of(heap_pop(&rt->short_of_memory), task, in_line_for_memory));
        else
            return;
    }
}
