/* The team's lock. No thread is set aside for retiring and binding: whoever holds the lock does that before
 * letting go, so a device's thread never waits for it. */
#include "model.h"
#include "observe/strands.h"
#include "trace/log.h"

enum { PATIENCE_NS = 3 * MICROSECOND };

struct waiter {
    bool (*ready)(const void *context);
    const void *context;
    bell *door;
    bool rung;
    waiter *next;
};

static bool has_news(hd_team *team) { return atomic_load(&team->finished) || atomic_load(&team->poked); }

static void retire_finished(hd_team *team) {
    if (atomic_load(&team->poked)) atomic_store(&team->poked, false);
    if (!atomic_load(&team->finished)) return;
    atomic_fetch_add_explicit(&team->retire_round, 1, memory_order_relaxed);
    for (op *oldest = channel_drain(&team->finished), *next; oldest; oldest = next) {
        next = oldest->next;
        if (next) op_prefetch(next, true);
        op_retire(oldest);
    }
}

static bool may_go_on(const hd_team *team, const waiter *self) {
    return self->ready(self->context) && !(team_lacks_waits(team) && team->ops_in_flight);
}

void team_settle(hd_team *team) {
    retire_finished(team);
    if (team->on_progress) team->on_progress(team->progress_context);
    team_send_posted(team);
    for (waiter *each = team->waiters; each; each = each->next) {
        if (each->rung || !(may_go_on(team, each) || (team->model && model_can_step(team->model)))) continue;
        each->rung = true;
        bell_ring(each->door);
    }
}

void team_lock(hd_team *team) { pthread_mutex_lock(&team->lock); }

void team_unlock(hd_team *team) {
    do {
        team_settle(team);
        pthread_mutex_unlock(&team->lock);
        /* Pairs with team_make_progress: either that thread gets the lock, or this one sees its news. */
        atomic_thread_fence(memory_order_seq_cst);
    } while (has_news(team) && !pthread_mutex_trylock(&team->lock));
}

void team_unlock_quietly(hd_team *team) {
    if (has_news(team)) {
        team_unlock(team);
        return;
    }
    pthread_mutex_unlock(&team->lock);
    team_make_progress(team);
}

hd_status team_leave(hd_team *team, hd_status status) {
    if (team->observer) return observer_leave(team, status);
    team_unlock(team);
    return status;
}

void team_make_progress(hd_team *team) {
    atomic_thread_fence(memory_order_seq_cst);
    if (has_news(team) && !pthread_mutex_trylock(&team->lock)) team_unlock(team);
}

void team_delegate_progress(hd_team *team, worker *self, bool hurried) {
    if (!has_news(team)) return;
    /* A thread that retired lately is probably submitting, and has the scheduler's state in its cache. */
    const bool others_retire = atomic_load(&team->retire_round) != self->retire_round_seen;
    if (hurried && atomic_load(&team->has_steward)) {
        bell_ring(&team->steward_door);
    } else if (!hurried || !others_retire) {
        const int64_t patience_ends = others_retire && team->spin_ns ? clock_ns() + PATIENCE_NS : 0;
        while (patience_ends && has_news(team) && clock_ns() < patience_ends) spin_pause();
        team_make_progress(team);
    }
    self->retire_round_seen = atomic_load(&team->retire_round);
}

void team_poke(hd_team *team) {
    atomic_store(&team->poked, true);
    team_make_progress(team);
}

static void sleep_unlocked(hd_team *team, waiter *self, int64_t spin_ns, int64_t limit_ns) {
    bell own_door = {0};
    const bool is_steward = team->spin_ns && !atomic_exchange(&team->has_steward, true);
    self->door = is_steward ? &team->steward_door : &own_door;
    self->rung = false;
    self->next = team->waiters;
    team->waiters = self;
    team_unlock(team);
    if (is_steward && atomic_load(&team->pressing_ops))
        spin_ns = limit_ns == FOREVER || limit_ns > PRESSING_SPIN_NS ? PRESSING_SPIN_NS : limit_ns;
    bell_wait(self->door, spin_ns, limit_ns);
    team_lock(team);
    waiter **link = &team->waiters;
    while (*link != self) link = &(*link)->next;
    *link = self->next;
    self->door = NULL;
    if (is_steward) atomic_store(&team->has_steward, false);
}

bool team_wait(hd_team *team, bool (*ready)(const void *context), const void *context, int64_t limit_ns) {
    waiter self = {.ready = ready, .context = context};
    int64_t deadline = limit_ns == FOREVER ? 0 : team_clock_ns(team) + limit_ns;
    if (team->model) model_settle(team);
    /* Only a wait that may be short is worth spinning for. */
    for (int64_t spin_ns = team->spin_ns; !may_go_on(team, &self); spin_ns = 0) {
        const int64_t left = limit_ns == FOREVER ? FOREVER : deadline - team_clock_ns(team);
        /* What takes no modelled time cannot be what the wait is stuck on. */
        if (limit_ns != FOREVER && left <= 0 && !model_has_instant_step(team->model)) return false;
        if (team->model && model_step(team)) continue;
        /* A modelled clock stands still while there is nothing to run, so then the real one counts. */
        const int64_t slept_from = team->model ? clock_ns() : 0;
        sleep_unlocked(team, &self, spin_ns, left);
        if (team->model) deadline -= clock_ns() - slept_from;
    }
    return true;
}

bool team_await(hd_team *team, const char *function, bool (*ready)(const void *context), const void *context,
                int64_t limit_ns) {
    if (!team->observer) return team_wait(team, ready, context, limit_ns);
    const bool is_traced = team->observer->log && !ready(context);
    const int64_t began_ns = team_clock_ns(team);
    const source where = source_now(); /* in a model, bodies make calls on this thread meanwhile */
    const bool ended = team_wait(team, ready, context, limit_ns);
    hd_here(where.file, where.line);
    if (is_traced) log_add_host_wait(team, function, began_ns);
    if (ended) host_learns(team, NULL);
    return ended;
}

bool point_retired(const void *when) { return !point_pending(*(const point *)when); }

void team_wait_point(hd_team *team, point when) { team_wait(team, point_retired, &when, FOREVER); }

static bool is_idle(const void *team) { return !((const hd_team *)team)->ops_in_flight; }

bool team_wait_idle(hd_team *team) { return !is_idle(team) && team_wait(team, is_idle, team, FOREVER); }

void timeline_ring_watchers(hd_team *team, timeline *line) {
    if (!atomic_load(&line->watching_workers)) return;
    for (uint64_t left = atomic_exchange(&line->watching_workers, 0); left; left &= left - 1)
        bell_ring(&team->workers[__builtin_ctzll(left)].door);
}

void team_report_finished(hd_team *team, op_queue batch) {
    const point reached = batch.last->point; /* once listed, the op and its timeline may be reused */
    channel_send(&team->finished, batch);
    uint64_t seen = atomic_load(&reached.line->finished);
    while (seen < reached.sequence &&
           !atomic_compare_exchange_weak(&reached.line->finished, &seen, reached.sequence))
        continue;
    timeline_ring_watchers(team, reached.line);
}

failure *team_fault(hd_team *team, failure *cause) {
    failure *first = NULL;
    if (atomic_compare_exchange_strong(&team->fault, &first, cause)) return cause;
    failure_drop(cause);
    return first;
}

void team_fault_no_memory(hd_team *team) {
    team_fault(team, failure_new(HD_ERR_MEMORY, "out of host memory while ordering work; nothing more runs"));
    atomic_store(&team->lacks_waits, true);
}
