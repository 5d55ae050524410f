/* The loop of a thread of the OpenMP team. It may serve several devices, and so never blocks on one. */
#include "stream.h"

enum {
    /* A query can take half as long as a launch, so a busy thread polls only this often. */
    POLL_EVERY_NS = MILLISECOND,
    POLL_EVERY_OPS = 96,
    OPS_PER_BATCH = 32,
    POLL_SPIN_NS = 2 * MICROSECOND,
    KEEP_POLLING_NS = 500 * MICROSECOND,
    SHORTEST_NAP_NS = 20 * MICROSECOND,
    LONGEST_NAP_NS = MILLISECOND,
    NAP_SHARE = 16 /* so that a completion is seen at most this fraction of the wait late */
};

static void send_outbox(device *target) {
    if (channel_send(&target->inbox, target->outbox)) bell_ring(&target->owner->door);
    target->outbox.head = NULL;
    target->in_outbox = 0;
    target->team->full_outboxes &= ~(UINT64_C(1) << target->number);
}

void device_post(device *target, op *work) {
    op *const first = target->outbox.head ? target->outbox.head : work;
    first->leads_run = first == work || (first->leads_run && first->point.line == work->point.line);
    queue_append(&target->outbox, (op_queue){work, work});
    target->team->full_outboxes |= UINT64_C(1) << target->number;
    if (++target->in_outbox == OPS_PER_BATCH) send_outbox(target);
}

void team_send_posted(hd_team *team) {
    while (team->full_outboxes) send_outbox(team->devices[__builtin_ctzll(team->full_outboxes)]);
}

void device_expect_work(const device *target) {
    if (target->team->spin_ns && !target->team->model) bell_ring(&target->owner->door);
}

void worker_enter(worker *self, device *target) {
    if (self->entered == target) return;
    self->entered = target;
    const char *const error = target->backend->enter(target);
    if (error) team_fault(target->team, failure_new(HD_ERR_DEVICE, "%s failed: %s", target->label, error));
}

/* Urgent streams go to the front, and so are served first. */
static void activate(device *target, stream *woken) {
    if (woken->is_active) return;
    stream **link = &target->active;
    while (*link && !woken->urgent) link = &(*link)->next_active;
    woken->is_active = true;
    woken->next_active = *link;
    *link = woken;
}

static bool sort_inbox(device *target) {
    if (!atomic_load(&target->inbox)) return false;
    bool ran = false;
    for (op *work = channel_drain(&target->inbox), *next; work; work = next) {
        op *const last =
            work->leads_run ? work->last_in_batch : work; /* walking a run would miss the cache at each op */
        next = last->next;
        stream *const destination = work->point.line->stream;
        if (destination) {
            queue_append(&destination->unfinished, (op_queue){work, last});
            if (!destination->unissued) destination->unissued = work;
            activate(target, destination);
        } else {
            op_run_alone(work);
            ran = true;
        }
    }
    return ran;
}

static size_t issue_all(device *target) {
    size_t issued = 0;
    for (stream *each = target->active; each; each = each->next_active) issued += stream_issue(each);
    return issued;
}

static bool poll_all(device *target, bool hurried, bool *must_poll_again) {
    bool finished = false;
    for (stream **link = &target->active; *link;) {
        stream *const each = *link;
        finished |= stream_poll(each, hurried);
        *must_poll_again |= stream_has_issued(each) && target->backend->is_cuda;
        each->is_active = each->unfinished.head;
        if (each->is_active)
            link = &each->next_active;
        else
            *link = each->next_active;
    }
    return finished;
}

void worker_set_alarm(worker *self, int64_t delay_ns, bool may_postpone) {
    if (!may_postpone && atomic_load(&self->alarm_ns)) return;
    if (!atomic_exchange(&self->alarm_ns, clock_ns() + delay_ns)) bell_ring(&self->door);
}

/* Gives how long the thread may sleep. */
static int64_t heed_alarm(hd_team *team, worker *self, int64_t now) {
    int64_t due = atomic_load(&self->alarm_ns);
    if (!due) return FOREVER;
    if (due > now) return due - now;
    if (!atomic_compare_exchange_strong(&self->alarm_ns, &due, 0)) return 0;
    atomic_store(&team->alarm_rang, true);
    team_poke(team);
    return 0;
}

static void rest(const hd_team *team, worker *self, bool must_poll_again, int64_t idle_ns,
                 int64_t longest_ns) {
    if (!must_poll_again) {
        bell_wait(&self->door, longest_ns ? team->spin_ns : 0, longest_ns);
    } else if (team->spin_ns &&
               idle_ns < (atomic_load(&team->pressing_ops) ? PRESSING_SPIN_NS : KEEP_POLLING_NS)) {
        bell_wait(&self->door, POLL_SPIN_NS, 0);
    } else {
        const int64_t nap = SHORTEST_NAP_NS + idle_ns / NAP_SHARE;
        if (longest_ns == FOREVER || longest_ns > LONGEST_NAP_NS) longest_ns = LONGEST_NAP_NS;
        bell_wait(&self->door, 0, nap < longest_ns ? nap : longest_ns);
    }
}

void worker_serve(hd_team *team, worker *self, size_t worker_count) {
    int64_t polled_at = 0, worked_at = 0;
    size_t unpolled = 0;
    while (!atomic_load(&team->stopping)) {
        const int64_t now = clock_ns(), longest_rest_ns = heed_alarm(team, self, now);
        const bool poll_is_due = now - polled_at > POLL_EVERY_NS || unpolled >= POLL_EVERY_OPS;
        bool finished = false, must_poll_again = false;
        size_t issued = 0;
        for (size_t number = self->number; number < (size_t)team->device_count; number += worker_count) {
            device *const target = team->devices[number];
            if (!target->active && !atomic_load(&target->inbox)) continue;
            worker_enter(self, target);
            finished |= sort_inbox(target);
            const size_t issued_here = issue_all(target);
            if (!issued_here || poll_is_due) finished |= poll_all(target, issued_here, &must_poll_again);
            issued += issued_here;
        }
        unpolled += issued;
        if (poll_is_due || !issued) {
            polled_at = now;
            unpolled = 0;
        }
        if (finished || !unpolled) team_delegate_progress(team, self, issued);
        if (issued || finished)
            worked_at = now;
        else
            rest(team, self, must_poll_again, now - worked_at, longest_rest_ns);
    }
}
