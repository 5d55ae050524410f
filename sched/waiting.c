/* Blocking a user's thread, unless an acquire of its own means that it would never wake. */
#include "call.h"
#include "ranks/across.h"

typedef struct blocked_thread {
    const hd_runtime *rt;
    uint64_t thread;
    bool (*done)(const void *context);
    const void *context;
    struct blocked_thread *next;
} blocked_thread;

hd_status runtime_enter_to_wait(hd_runtime *rt, const char *function) {
    if (!rt) return error_null("the runtime");
    hd_status status = call_forbid_wait(rt->team, function);
    if (status) return status;
    team_lock(rt->team);
    status = recording_forbid(rt, function);
    return status ? team_leave(rt->team, status) : HD_OK;
}

static const task *acquire_held_by(const hd_runtime *rt, uint64_t thread) {
    const task *each;
    LIST_FOREACH(each, &rt->acquires, acquire_link) {
        if (each->state == TASK_HELD && each->holder == thread) return each;
    }
    return NULL;
}

bool runtime_caller_holds_acquire(const hd_runtime *rt) { return acquire_held_by(rt, thread_number()); }

/* An acquire that the thread holds, if nothing can finish without some release. */
static const task *standstill_acquire(const blocked_thread *self) {
    if (self->rt->team->ops_in_flight || self->rt->ready || self->rt->batches.open_set ||
        bind_can_retry(self->rt) || (self->rt->ranks && ranks_await_letters(self->rt)))
        return NULL;
    return acquire_held_by(self->rt, self->thread);
}

static bool is_blocked(const hd_runtime *rt, uint64_t thread) {
    for (const blocked_thread *each = rt->blocked; each; each = each->next)
        if (each->thread == thread) return !each->done(each->context);
    return false;
}

static bool is_done_or_stuck(const void *context) {
    const blocked_thread *const self = context;
    if (self->done(self->context)) return true;
    if (!standstill_acquire(self)) return false;
    const task *each;
    LIST_FOREACH(each, &self->rt->acquires, acquire_link) {
        if (!is_blocked(self->rt, each->holder)) return false;
    }
    return true;
}

hd_status runtime_wait(hd_runtime *rt, const errand *why, bool (*done)(const void *context),
                       const void *context) {
    blocked_thread self = {rt, thread_number(), done, context, rt->blocked};
    rt->blocked = &self;
    batches_close(rt);
    int64_t limit_ns = why->is_patient ? FOREVER : team_timeout_ns(rt->team);
    if (limit_ns != FOREVER) limit_ns = limit_ns > why->spent_ns ? limit_ns - why->spent_ns : 0;
    const bool ended = team_await(rt->team, why->function, is_done_or_stuck, &self, limit_ns);
    blocked_thread **link = &rt->blocked;
    while (*link != &self) link = &(*link)->next;
    *link = self.next;
    if (!ended) return runtime_stuck(rt, why);
    const task *const held = done(context) ? NULL : standstill_acquire(&self);
    return held ? runtime_deadlock(held) : HD_OK;
}

hd_status runtime_deadlock(const task *held) {
    return error_set(HD_ERR_DEADLOCK,
                     "the wait cannot end while this thread has acquired '%s': release it first",
                     held->uses.at[0].data->name);
}

static bool is_finished(const void *awaited) { return ((const task *)awaited)->state == TASK_FINISHED; }

hd_status runtime_wait_task(const errand *why) {
    task *const awaited = why->task;
    awaited->references++;
    hd_status status = runtime_wait(awaited->rt, why, is_finished, awaited);
    if (!status) status = task_report(awaited);
    task_drop(awaited);
    return status;
}

typedef struct submitter {
    blocked_thread blocked;
    uint64_t finished_at_first;
} submitter;

/* Other threads' work may never let up, so for a holder any task that finishes makes a place. Across ranks
 * it cannot be told what waits for an acquire, so there a holder never blocks. */
static bool window_grows(const submitter *self) {
    const hd_runtime *const rt = self->blocked.rt;
    return standstill_acquire(&self->blocked) || ((rt->ranks || rt->finished != self->finished_at_first) &&
                                                  acquire_held_by(rt, self->blocked.thread));
}

static bool window_has_room(const void *context) {
    const hd_runtime *const rt = ((const submitter *)context)->blocked.rt;
    return runtime_window_used(rt) < rt->team->config.window || window_grows(context);
}

static bool window_has_much_room(const void *context) {
    const hd_runtime *const rt = ((const submitter *)context)->blocked.rt;
    return runtime_window_used(rt) <= (size_t)rt->team->config.window * 3 / 4 || window_grows(context);
}

hd_status runtime_wait_for_window(hd_runtime *rt, const char *function) {
    const submitter self = {{.rt = rt, .thread = thread_number()}, rt->finished};
    if (window_has_room(&self)) return HD_OK;
    batches_close(rt);
    if (!function) return HD_BUSY;
    /* Waking for each task that finishes would cost the devices' threads more than the tasks do. */
    team_await(rt->team, function, window_has_much_room, &self, MILLISECOND);
    if (team_await(rt->team, function, window_has_room, &self, team_timeout_ns(rt->team))) return HD_OK;
    return runtime_stuck(rt, &(errand){function, .is_for_window = true});
}
