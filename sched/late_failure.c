/* A block body fails on the GPU, when its dependants may be enqueued and its outputs are stamped as valid. So
 * its failure goes by versions, not by stamps: at once through all the tasks that are bound, and from there
 * as a lost input to those that are not. Until then, what it and its dependants write is in doubt. */
#include "bundle.h"

/* Versions are named by the submission order of their writers. */
static uint64_t version_written(const task *self, const use *each) {
    return each->is_partial && each->version ? each->version : self->rank.order;
}

/* Every replica of a version follows all its writers, so any one tells. NULL if there is no doubt. */
static const buffer *doubted_replica(datum *data) {
    const buffer *const replica =
        data->is_in_doubt ? replica_best_source(data->rt->team, data, HD_HOST) : NULL;
    data->is_in_doubt = replica && buffer_has_pending_write(replica);
    return data->is_in_doubt ? replica : NULL;
}

static point doubted_point(task *before) {
    return task_in_graph(before)->is_in_doubt ? task_in_graph(before)->point : (point){0};
}

static bool follows_doubt(const task *self, uint8_t modes) {
    for (size_t i = 0; i < self->uses.count; i++)
        if (self->uses.at[i].mode & modes && doubted_replica(self->uses.at[i].data)) return true;
    for (size_t i = 0; i < self->after.count; i++)
        if (point_pending(doubted_point(self->after.at[i]))) return true;
    return false;
}

/* What reaches the host's code or the caller's memory cannot be taken back if a kernel fails after all. */
static bool needs_certainty(const task *later) {
    if (later->message) return true;
    if (later->omp && !later->cuda) return true; /* it starts from the host anyway */
    if (task_site(later) != HD_HOST || later->is_hint) return false;
    for (size_t i = 0; later->kind == TASK_STEP && i < later->uses.count; i++) {
        const use *const each = &later->uses.at[i];
        if (each->data->wrapped && (each->own_mode & HD_WRITE || each->where == AT_HOME)) return true;
    }
    return later->kind != TASK_STEP;
}

op *late_mark_of_certainty(const task *self) {
    if (!needs_certainty(self) || !follows_doubt(self, HD_RW)) return NULL;
    op *const mark = op_new(self->rt->team, OP_MARK, HD_HOST);
    for (size_t i = 0; i < self->uses.count; i++) {
        const buffer *const replica = doubted_replica(self->uses.at[i].data);
        if (replica) op_after_writes(mark, replica);
    }
    for (size_t i = 0; i < self->after.count; i++) op_after(mark, doubted_point(self->after.at[i]));
    return mark;
}

void late_put_in_doubt(task *self) {
    self->is_in_doubt = true;
    for (size_t i = 0; i < self->uses.count; i++)
        if (self->uses.at[i].mode & HD_WRITE) self->uses.at[i].data->is_in_doubt = true;
}

void late_note_versions(task *self) {
    const bool inherits_doubt = self->rt->launches_in_doubt && follows_doubt(self, HD_READ);
    for (size_t i = 0; i < self->uses.count; i++) {
        use *const each = &self->uses.at[i];
        each->version = each->data->version;
        if (!(each->mode & HD_WRITE)) continue;
        each->data->version = version_written(self, each);
        each->data->is_in_doubt = false;
    }
    if (inherits_doubt) late_put_in_doubt(self);
}

static failure *spoilt_input(const task *self, const use *each) {
    const datum *const data = each->data;
    const bool is_spoilt =
        data->spoilt.round == self->rt->late_rounds && data->spoilt.version == each->version;
    return each->mode & HD_READ && is_spoilt ? data->spoilt.cause : NULL;
}

static void spoil_output(const task *self, const use *each, failure *cause) {
    datum *const data = each->data;
    if (!cause || !(each->mode & HD_WRITE) || each->stays_valid) return;
    data->spoilt = (spoilt_version){self->rt->late_rounds, version_written(self, each), cause};
    if (data->version == data->spoilt.version && !data->lost) data->lost = failure_hold(cause);
}

static void pass_through_task(task *self) {
    failure *cause = NULL;
    for (size_t i = 0; !cause && i < self->after.count; i++) cause = self->after.at[i]->late;
    for (size_t i = 0; !cause && i < self->uses.count; i++) cause = spoilt_input(self, &self->uses.at[i]);
    if (cause && !self->late) {
        self->late = failure_hold(cause);
        self->late_skipped = true;
    }
    for (size_t i = 0; i < self->uses.count; i++) spoil_output(self, &self->uses.at[i], self->late);
}

static void tell_proxies(const bundle *self) {
    for (size_t i = 0; i < self->roster->members.count; i++) {
        task *const proxy = self->roster->members.at[i].proxy;
        if (!proxy || proxy->late) continue;
        proxy->late = failure_hold(self->late[i].cause);
        proxy->late_skipped = self->late[i].skipped;
    }
}

static void pass_through_bundle(task *carrier) {
    bundle *const self = carrier->bundle;
    bool is_touched = self->late;
    for (size_t i = 0; i < carrier->uses.count; i++)
        is_touched |= spoilt_input(carrier, &carrier->uses.at[i]) != NULL;
    if (!is_touched || !verdicts_make(carrier, &self->late)) return;
    failure **const invalid = calloc(carrier->uses.count + 1, sizeof(failure *));
    if (!invalid) {
        team_fault_no_memory(carrier->rt->team);
        return;
    }
    for (size_t i = 0; i < carrier->uses.count; i++) invalid[i] = spoilt_input(carrier, &carrier->uses.at[i]);
    roster_judge(self->roster, self->late, invalid);
    for (size_t i = 0; i < carrier->uses.count; i++) spoil_output(carrier, &carrier->uses.at[i], invalid[i]);
    tell_proxies(self);
    free(invalid);
}

void late_spread(task *failed) {
    failed->rt->late_rounds++;
    for (task *each = failed; each; each = TAILQ_NEXT(each, age_link))
        if (each->is_in_doubt && each->state != TASK_UNBOUND)
            (each->bundle ? pass_through_bundle : pass_through_task)(each);
}
