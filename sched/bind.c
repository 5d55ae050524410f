/* The binder: which ready task is bound next, and where. It calls no backend. */
#include "links.h"
#include "ranks/across.h"

enum { HOST_TASKS_AHEAD_PER_THREAD = 4 };

static heap *queue_for(const task *ready) {
    hd_runtime *const rt = ready->rt;
    const ready_queue wanted = {.eligible = ready->eligible, .offloads = ready->omp && !ready->cuda};
    for (size_t i = 0; i < rt->ready_for.count; i++)
        if (rt->ready_for.at[i].eligible == wanted.eligible &&
            rt->ready_for.at[i].offloads == wanted.offloads)
            return &rt->ready_for.at[i].tasks;
    /* Without memory it does not wait for room. */
    if (!vec_push(&rt->ready_for, wanted)) return &rt->ready_anytime;
    return &rt->ready_for.at[rt->ready_for.count - 1].tasks;
}

static void enqueue_owner(op *mark) { bind_enqueue(mark->owner); }

/* For a task whose ops depend on how earlier ones end: it is ready again once the mark has retired. */
static bool defer_behind(task *self, op *mark) {
    if (!mark) return false;
    mark->owner = self;
    mark->retire = enqueue_owner;
    op_emit_alone(mark, RUN_UNDER_LOCK);
    return true;
}

void bind_enqueue(task *ready) {
    hd_runtime *const rt = ready->rt;
    if (rt->launches_in_doubt && !team_faulted(rt->team) &&
        defer_behind(ready, late_mark_of_certainty(ready)))
        return;
    rt->ready++;
    if (ready->device == ANY_DEVICE) policy_when_ready(ready);
    if (ready->kind == TASK_BODY && ready->device == HD_HOST &&
        working_set_missing(ready, HD_HOST, HD_HOST)) {
        heap_push(&rt->ready_for_host, &ready->rank);
    } else if (ready->kind != TASK_BODY || ready->device == HD_HOST) {
        heap_push(&rt->ready_anytime, &ready->rank);
    } else if (ready->device == ANY_DEVICE) {
        heap_push(queue_for(ready), &ready->rank);
    } else {
        ready->cost_ns = forecast_run_ns(ready, ready->device);
        task_backlog(ready, ready->device)->tied_ns += ready->cost_ns;
        rt->with_tied_tasks |= UINT64_C(1) << ready->device;
        heap_push(&task_backlog(ready, ready->device)->ready, &ready->rank);
    }
}

static bool is_ahead(const heap *queue, const heap *other) {
    return queue->top && (!other->top || heap_before(queue->top, other->top));
}

static void prefer_if_room(heap *queue, uint64_t devices, heap **best) {
    if (!is_ahead(queue, *best)) return;
    for (; devices && *best != queue; devices &= devices - 1)
        if (task_has_room(container_of(queue->top, task, rank), __builtin_ctzll(devices))) *best = queue;
}

/* The first ready task, by priority and then by age, that some device has room for. */
static task *next_to_bind(hd_runtime *rt) {
    heap *best = &rt->ready_anytime;
    if (rt->on_host < (size_t)HOST_TASKS_AHEAD_PER_THREAD * rt->team->config.host_threads &&
        is_ahead(&rt->ready_for_host, best))
        best = &rt->ready_for_host;
    for (uint64_t left = rt->with_tied_tasks; left; left &= left - 1) {
        prefer_if_room(&rt->loads[__builtin_ctzll(left)].streams.ready, left & -left, &best);
        prefer_if_room(&rt->loads[__builtin_ctzll(left)].offloads.ready, left & -left, &best);
    }
    for (size_t i = rt->ready_for.count; i-- > 0;)
        if (!rt->ready_for.at[i].tasks.top) rt->ready_for.at[i] = rt->ready_for.at[--rt->ready_for.count];
    for (size_t i = 0; i < rt->ready_for.count; i++)
        prefer_if_room(&rt->ready_for.at[i].tasks, rt->ready_for.at[i].eligible, &best);
    if (!best->top) return NULL;
    task *const next = container_of(heap_pop(best), task, rank);
    rt->ready--;
    next->takes_host_room = best == &rt->ready_for_host;
    rt->on_host += next->takes_host_room;
    if (!next->cost_ns) return next;
    const device_load *const load = &rt->loads[next->device];
    task_backlog(next, next->device)->tied_ns -= next->cost_ns;
    if (!load->streams.ready.top && !load->offloads.ready.top)
        rt->with_tied_tasks &= ~(UINT64_C(1) << next->device);
    return next;
}

/* A copy can fall back to staging after it was bound, but a kernel that reads a peer's memory cannot. */
static bool waits_for_link(task *self) {
    hd_team *const team = self->rt->team;
    for (size_t i = 0; i < self->uses.count; i++) {
        const int peer =
            self->uses.at[i].in_place ? use_location(team, &self->uses.at[i], self->device) : HD_HOST;
        const point checked =
            peer == HD_HOST || peer == self->device ? (point){0} : link_prepare(team, self->device, peer);
        op *const mark = point_pending(checked) ? op_new(team, OP_MARK, HD_HOST) : NULL;
        op_after(mark, checked);
        if (defer_behind(self, mark)) return true;
    }
    return false;
}

static void bind_placed(task *self) {
    if (self->device == ANY_DEVICE) self->device = policy_at_binding(self);
    if (!waits_for_link(self)) task_emit(self);
}

static task *first_in_line(const hd_runtime *rt) {
    return rt->short_of_memory.top ? container_of(rt->short_of_memory.top, task, in_line_for_memory) : NULL;
}

/* What eviction cannot free, a release or another earlier task still may; only the oldest has no such hope.
 */
static bool must_wait_for_memory(const task *self) {
    if (self->is_hint || self->abandoned || self == TAILQ_FIRST(&self->rt->by_age)) return false;
    return (self->message && message_lacks_room(self->message)) || placement_fit(self) == FITS_LATER;
}

bool bind_can_retry(const hd_runtime *rt) {
    return rt->short_of_memory.top && !must_wait_for_memory(first_in_line(rt));
}

static void bind_task(task *self) {
    const int asked = self->device;
    if (self->place) self->place(self);
    if (asked == ANY_DEVICE) self->device = policy_at_binding(self);
    if (must_wait_for_memory(self)) {
        self->device = asked;
        self->in_line_for_memory.order = self->rank.order;
        heap_push(&self->rt->short_of_memory, &self->in_line_for_memory);
    } else if (asked == ANY_DEVICE && !task_has_room(self, self->device)) {
        bind_enqueue(self);
    } else {
        bind_placed(self);
    }
}

void bind_ready_tasks(void *runtime) {
    hd_runtime *const rt = runtime;
    if (rt->ranks) ranks_settle(rt);
    if (atomic_load(&rt->team->alarm_rang) && atomic_exchange(&rt->team->alarm_rang, false))
        batches_close(rt);
    while (!(team_lacks_waits(rt->team) && rt->team->ops_in_flight)) {
        task *const next = rt->ready ? next_to_bind(rt) : NULL;
        if (next)
            bind_task(next);
        else if (bind_can_retry(rt))
            bind_placed(container_of(heap_pop(&rt->short_of_memory), task, in_line_for_memory));
        else
            return;
    }
}
