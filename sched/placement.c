#include "runtime.h"
#include "stream.h"

enum { SHORT_TASKS_FOR_ONE_AHEAD = 32 };

/* Devices stay level because a task with a choice is not bound far ahead, least of all one that follows no
 * other. A few short tasks say little about the next hundreds, so their kind earns the window slowly. */
bool task_has_room(task *self, int number) {
    const backlog *const load = task_backlog(self, number);
    const size_t unfinished = load->unfinished[task_is_urgent(self)];
    if (unfinished < (self->is_free ? FREE_TASKS_AHEAD : load->tasks_ahead)) return true;
    if (load->bound_ns - load->finished_ns >= DEVICE_WINDOW_NS) return false;
    const size_t unproven = self->rt->loads[number].unproven_ahead;
    if (self->device != ANY_DEVICE || self->hint > 0 || load->guesses < unproven) return true;
    const estimate *const known = forecast_estimate(self, number);
    /* For a long kind the window is limit enough. */
    return known->cost_ns * (int64_t)unproven >= DEVICE_WINDOW_NS ||
           load->guesses < unproven + known->short_streak / SHORT_TASKS_FOR_ONE_AHEAD;
}

fit placement_fit(const task *self) {
    if (self->device != ANY_DEVICE) return working_set_fit(self, task_site(self));
    fit best = NEVER_FITS;
    for (uint64_t left = self->eligible; left && best != FITS; left &= left - 1) {
        const fit here = working_set_fit(self, __builtin_ctzll(left));
        if (here < best) best = here;
    }
    return best;
}

/* The stream of the latest predecessor needs no wait, and serves if nothing slow was put behind that one. */
static lane *predecessors_lane(const lane_set *set, const op *work) {
    const point *latest = NULL;
    for (const point *when = work->waits.at; when && when < work->waits.at + work->waits.count; when++) {
        const lane *const its = when->line->lane;
        if (!its || (uintptr_t)its - (uintptr_t)set->lanes >= sizeof set->lanes ||
            its->last_slow > when->sequence)
            continue;
        if (!latest || when->source->bind_order > latest->source->bind_order) latest = when;
    }
    return latest ? latest->line->lane : NULL;
}

static bool may_hold_up(const op *work, const timeline *line) {
    for (size_t i = 0; work->brief && i < work->waits.count; i++)
        if (work->waits.at[i].line != line && !work->waits.at[i].source->brief) return true;
    return !work->brief;
}

/* Brief tasks gain nothing from more streams, as launches are the limit, and would pay for waits. */
static lane *choose_lane(lane_set *set, size_t count, const op *work) {
    lane *const shared = set->brief;
    if (shared && shared->last_slow <= shared->line->retired && !may_hold_up(work, shared->line))
        return shared;
    lane *best = predecessors_lane(set, work);
    if (best) return best;
    best = set->lanes;
    for (lane *each = set->lanes; each < set->lanes + count && best->pending_ns; each++)
        if (each->pending_ns < best->pending_ns) best = each;
    return best;
}

static lane *stream_lane(const task *self, const op *work) {
    device *const target = work->team->devices[self->device];
    lane_set *const set = &self->rt->loads[self->device].by_urgency[task_is_urgent(self)];
    lane *const chosen = choose_lane(set, min_size(target->task_streams, MOST_LANES), work);
    if (!chosen->line) chosen->line = stream_take(target, task_is_urgent(self));
    if (!chosen->line) return NULL;
    chosen->line->lane = chosen;
    if (may_hold_up(work, chosen->line))
        chosen->last_slow = chosen->line->tail.sequence + 1;
    else if (chosen->last_slow <= chosen->line->retired)
        set->brief = chosen;
    return chosen;
}

static lane *offload_lane(const task *self) {
    hd_team *const team = self->rt->team;
    thread_pool *const pool = &team->devices[self->device]->offload_pool;
    if (pool->threads.count || !thread_pool_start(pool)) return &self->rt->loads[self->device].offload_lane;
    team_fault(team, failure_new(HD_ERR_MEMORY, "cannot start a thread for .omp bodies"));
    return NULL;
}

point placement_emit(task *self, op *work) {
    backlog *const load = task_backlog(self, self->device);
    estimate *const expected = forecast_estimate(self, self->device);
    const bool offloads = task_offloads(self, self->device);
    /* A shuffle needs streams to reorder. */
    work->brief = expected->brief && !offloads && !work->team->config.shuffle;
    work->measure = estimate_wants_sample(expected);
    lane *const chosen = offloads ? offload_lane(self) : stream_lane(self, work);
    if (!chosen) return op_emit_alone(work, RUN_UNDER_LOCK); /* the team has faulted: it is skipped */
    if (!work->brief && !load->long_tasks++) load->heard_at = team_clock_ns(work->team);
    self->lane = chosen;
    self->cost_ns = forecast_run_ns(self, self->device);
    chosen->pending_ns += self->cost_ns;
    self->done_by_ns = load->bound_ns += self->cost_ns;
    load->unfinished[task_is_urgent(self)]++;
    load->guesses += self->is_guess;
    for (size_t i = 0; i < self->uses.count; i++) {
        if (!(self->uses.at[i].mode & HD_WRITE)) continue;
        self->uses.at[i].data->written_in = load;
        self->uses.at[i].data->written_as = expected;
        self->uses.at[i].data->written_by_ns = load->bound_ns;
    }
    return offloads ? op_emit_alone(work, RUN_IN_OFFLOAD_POOL) : op_emit(work, chosen->line);
}

void placement_finish(task *self, const op *work) {
    backlog *const load = task_backlog(self, self->device);
    self->lane->pending_ns -= self->cost_ns;
    load->finished_ns += self->cost_ns;
    load->unfinished[task_is_urgent(self)]--;
    load->guesses -= self->is_guess;
    if (!work->brief && --load->long_tasks) load->heard_at = team_clock_ns(work->team);
    self->timing->short_streak++;
    if (work->run_ns && !self->outcome) forecast_learn(self, work);
}
