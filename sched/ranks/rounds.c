/* What all ranks do together: agreeing on how a wait ends, and gathering their traces. Both go through rank
 * 0. */
#include "observe/reports.h"
#include "parts.h"
#include "stuck.h"
#include "trace/log.h"
#include "trace/merge.h"

/* Takes over the verdict. That of a wait which was given up counts for nothing. */
static void conclude(ranks *self, failure *verdict) {
    if (++self->verdicts < self->rounds) {
        failure_drop(verdict);
        return;
    }
    self->verdict = verdict;
    self->has_verdict = true;
}

static outcome_report take_report(ranks *self, int rank) {
    peer *const other = &self->peers[rank];
    const outcome_report first = other->reports.at[0];
    memmove(other->reports.at, other->reports.at + 1, --other->reports.count * sizeof first);
    self->reporters -= !other->reports.count;
    return first;
}

static void decide(ranks *self) {
    outcome_report earliest = take_report(self, 0);
    for (int rank = 1; rank < self->count; rank++) {
        const outcome_report next = take_report(self, rank);
        if (next.program != earliest.program) program_differs(self, rank);
        const bool is_earlier = next.cause && (!earliest.cause || next.order < earliest.order);
        failure_drop(is_earlier ? earliest.cause : next.cause);
        if (is_earlier) earliest = (outcome_report){earliest.program, next.order, next.cause};
    }
    for (int rank = 1; !self->is_broken && rank < self->count; rank++)
        letter_post(self, rank, (letter){.kind = LETTER_VERDICT}, earliest.cause, NULL);
    if (self->is_broken)
        failure_drop(earliest.cause);
    else
        conclude(self, earliest.cause);
}

/* Takes over the cause. */
static void count_report(ranks *self, int from, outcome_report heard) {
    if (!vec_push(&self->peers[from].reports, heard)) {
        failure_drop(heard.cause);
        team_fault_no_memory(self->rt->team);
        return;
    }
    self->reporters += self->peers[from].reports.count == 1;
    if (self->reporters == self->count) decide(self);
}

void round_hear(ranks *self, int from, const letter *opened) {
    failure *const cause = letter_failure(opened);
    if (opened->kind == LETTER_VERDICT)
        conclude(self, cause);
    else
        count_report(self, from, (outcome_report){opened->program, opened->number, cause});
}

/* Takes over the cause. */
static void report_to_root(ranks *self, uint64_t order, failure *cause) {
    self->round = ROUND_REPORTED;
    courier_alert(self->courier);
    if (!self->own) {
        count_report(self, 0, (outcome_report){self->round_program, order, cause});
        return;
    }
    letter_post(self, 0, (letter){.kind = LETTER_REPORT, .number = order, .program = self->round_program},
                cause, NULL);
    failure_drop(cause);
}

/* The checker's findings count too, behind all failures, or the ranks would part ways over them. */
static void report_drained(ranks *self, const group *awaited) {
    failure *cause = failure_hold(awaited->first_failure);
    const uint64_t order = cause ? awaited->first_failure_order : UINT64_MAX;
    if (!cause && reports_verdict(self->rt->team, HD_OK))
        cause = failure_new(HD_ERR_CHECK, "%s", hd_last_error());
    report_to_root(self, order, cause);
}

static void give_up_round(ranks *self) {
    if (self->round == ROUND_BEGUN)
        report_to_root(self, 0, failure_new(HD_ERR_TIMEOUT, "the wait timed out on rank %d", self->own));
    failure_drop(self->verdict);
    self->verdict = NULL;
    self->has_verdict = false;
}

hd_status ranks_begin_wait(hd_runtime *rt, const errand *why) {
    ranks *const self = rt->ranks;
    /* Whether it is stuck would depend on the other ranks, which cannot tell. */
    if (!why->group && runtime_caller_holds_acquire(rt))
        return error_set(HD_ERR_DEADLOCK,
                         "the wait cannot end while this thread holds an acquire: release it first");
    const hd_status refusal = why->group ? holds_check_group(self, why->group) : HD_OK;
    if (refusal) return refusal;
    const bool repeats = self->round != ROUND_NONE && !why->is_patient && why->group == self->awaited &&
                         self->timed_out_at == self->requests;
    if (repeats) return HD_OK;
    give_up_round(self);
    program_note(self, why->is_patient ? REQUEST_END : REQUEST_WAIT,
                 why->group ? program_number_of(self, why->group) : 0);
    self->round = ROUND_BEGUN;
    self->rounds++;
    self->awaited = why->group;
    self->round_program = self->fingerprint;
    return HD_OK;
}

static bool is_decided(const void *context) {
    const ranks *const self = context;
    return self->has_verdict || self->is_broken;
}

hd_status ranks_conclude_wait(hd_runtime *rt, const errand *why, hd_status drained) {
    ranks *const self = rt->ranks;
    hd_team *const team = rt->team;
    group *const awaited = why->group ? why->group : rt->ungrouped;
    self->timed_out_at = self->requests;
    if (drained) return drained;
    if (self->round == ROUND_BEGUN && !team_faulted(team)) report_drained(self, awaited);
    if (!team_await(team, why->function, is_decided, self, why->is_patient ? FOREVER : team_timeout_ns(team)))
        return chain_report(&(chain){0}, team, why->function,
                            "the other ranks: this one has finished its tasks");
    self->round = ROUND_NONE;
    if (!self->has_verdict) return HD_OK; /* the team's fault is reported */
    failure *verdict = self->verdict;
    self->verdict = NULL;
    self->has_verdict = false;
    if (verdict && verdict->status == HD_ERR_TIMEOUT) return failure_take(&verdict); /* failures are kept */
    group_clean(awaited);
    awaited->first_failure = verdict;
    awaited->first_failure_order = 0;
    if (!why->group && !awaited->first_failure) self->handles_settled = self->handles;
    if (!awaited->first_failure || self->saved_a_failure || why->is_patient) return HD_OK;
    self->saved_a_failure = true;
    team_unlock(team);
    ranks_save_trace(self);
    team_lock(team);
    return HD_OK;
}

/* ---- Traces ---- */

/* A rank that has gone on to a later wait will send none, and without memory one may be lost. */
static bool has_all_traces(const void *context) {
    const ranks *const self = context;
    const failure *const fault = team_faulted(self->rt->team);
    if (fault && fault->status == HD_ERR_MEMORY) return true;
    for (const peer *other = self->peers + 1; other < self->peers + self->count; other++)
        if (!other->traces.count && !other->has_left && (self->round != ROUND_NONE || !other->reports.count))
            return courier_is_cut_off(self->courier);
    return true;
}

static letter *take_trace_of(peer *other) {
    if (!other->traces.count) return NULL;
    letter *const first = other->traces.at[0];
    memmove(other->traces.at, other->traces.at + 1, --other->traces.count * sizeof(letter *));
    return first;
}

static hd_status merge_at_root(ranks *self, packed_trace own, hd_trace **merged) {
    hd_team *const team = self->rt->team;
    packed_trace *const all = calloc((size_t)self->count, sizeof *all);
    letter **const letters = calloc((size_t)self->count, sizeof(letter *));
    team_lock(team);
    self->gathers_traces = true;
    courier_alert(self->courier);
    team_wait(team, has_all_traces, self, FOREVER);
    self->gathers_traces = false;
    for (int rank = 1; rank < self->count; rank++) {
        letter *const opened = take_trace_of(&self->peers[rank]);
        if (all && letters && opened)
            all[rank] = (packed_trace){(letters[rank] = opened)->enclosure, opened->enclosed};
        else
            free(opened);
    }
    team_unlock(team);
    if (all) all[0] = own;
    hd_status status = HD_OK;
    if (all && letters)
        status = trace_merge(all, (size_t)self->count, merged);
    else
        status = error_no_memory();
    for (int rank = 1; letters && rank < self->count; rank++) free(letters[rank]);
    free(letters);
    free(all);
    return status;
}

/* A rank that has no trace still takes part. */
static hd_status gather_traces(void *context, hd_trace **merged) {
    ranks *const self = context;
    hd_team *const team = self->rt->team;
    hd_trace *own = NULL;
    size_t bytes = 0;
    hd_status status = hd_trace_take(team, &own);
    void *const packed = own ? trace_pack(own, self->zero_ns, &bytes) : NULL;
    hd_trace_free(own);
    if (!status && !packed) status = error_no_memory();
    if (!status && bytes > LARGEST_PIECE - sizeof(letter))
        status = error_set(HD_ERR_MEMORY, "the trace of rank %d is too large to send: lower `trace_bytes`",
                           self->own);
    if (status) bytes = 0;
    hd_trace *all = NULL;
    if (self->own) {
        team_lock(team);
        letter_post(self, 0, (letter){.kind = LETTER_TRACE, .enclosed = bytes}, NULL, packed);
        team_unlock(team);
    } else {
        const hd_status merging = merge_at_root(self, (packed_trace){packed, bytes}, &all);
        if (!status) status = merging;
    }
    free(packed);
    if (status)
        hd_trace_free(all);
    else
        *merged = all;
    return status;
}

hd_status hd_ranks_trace_take(hd_runtime *rt, hd_trace **trace) {
    if (!rt || !trace) return error_null("the runtime or the place for the trace");
    if (!rt->ranks) return hd_trace_take(rt->team, trace);
    const hd_status status = runtime_enter_to_wait(rt, "hd_ranks_trace_take");
    if (status) return status;
    program_note(rt->ranks, REQUEST_OTHER, 0);
    team_unlock(rt->team);
    return gather_traces(rt->ranks, trace);
}

void ranks_save_trace(ranks *self) {
    if (self->saves_trace)
        log_save_taken(self->own ? NULL : self->rt->team->observer->log, gather_traces, self);
}
