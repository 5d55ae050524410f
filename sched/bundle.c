/* The outcomes of a bundle's members. While all is well, nothing here looks at a single member. */
#include "bundle.h"

void bundle_note_lost(task *carrier) {
    bundle *const self = carrier->bundle;
    for (size_t i = 0; i < carrier->uses.count; i++) {
        use *const each = &carrier->uses.at[i];
        if (!(each->mode & HD_READ) || !each->data->lost) continue;
        if (!self->lost) self->lost = calloc(carrier->uses.count, sizeof(failure *));
        if (!self->lost) {
            team_fault_no_memory(carrier->rt->team);
            return;
        }
        self->lost[i] = failure_hold(each->data->lost);
        each->mode &= HD_WRITE;
    }
}

void bundle_bind(task *carrier, op *work) {
    carrier->bundle->is_pressing = backend_of(carrier->rt, carrier->device) == ON_CUDA_DEVICES;
    work->team->pressing_ops += carrier->bundle->is_pressing;
    carrier->bundle->bind(carrier, work);
}

static failure *invalid_at_first(const task *carrier, const op *work, size_t index) {
    const use *const each = &carrier->uses.at[index];
    if (each->mode & HD_READ) return stamp_seen_by(&each->replica->stamp, work);
    return carrier->bundle->lost ? carrier->bundle->lost[index] : NULL;
}

static const failure *unallocated(const task *carrier, size_t index) {
    const use *const each = &carrier->uses.at[index];
    return each->mode ? each->replica->unallocated : NULL;
}

/* Gives what is invalid after the last member, for the caller to free. */
static failure **pass_through(const task *carrier, const op *work, verdict *verdicts) {
    failure **const invalid = calloc(carrier->uses.count + 1, sizeof(failure *));
    if (!invalid) {
        team_fault_no_memory(work->team);
        return NULL;
    }
    for (size_t i = 0; i < carrier->uses.count; i++) invalid[i] = invalid_at_first(carrier, work, i);
    roster_judge(carrier->bundle->roster, verdicts, invalid);
    return invalid;
}

static failure *own_obstacle(const task *carrier, const member *each, bool cancelled) {
    const roster *const all = carrier->bundle->roster;
    if (cancelled && !each->is_copy) return task_cancellation(member_name(all, each));
    const failure *no_memory = task_missing_extras(carrier);
    for (size_t k = 0; !no_memory && k < each->use_count; k++)
        no_memory = unallocated(carrier, member_uses(all, each)[k].index);
    return no_memory ? failure_new(HD_ERR_MEMORY, "task '%s' failed: %s", member_name(all, each),
                                   no_memory->message)
                     : NULL;
}

bool bundle_judge(const task *carrier, const op *work, verdict **verdicts) {
    if (team_faulted(work->team)) return false;
    const bool cancelled = atomic_load(&carrier->group->cancelled);
    bool all_is_well = !cancelled && !task_missing_extras(carrier);
    for (size_t i = 0; all_is_well && i < carrier->uses.count; i++)
        all_is_well = !invalid_at_first(carrier, work, i) && !unallocated(carrier, i);
    if (all_is_well) return true;
    if (!verdicts_make(carrier, verdicts)) return false;
    const roster *const all = carrier->bundle->roster;
    for (size_t i = 0; i < all->members.count; i++)
        (*verdicts)[i].cause = own_obstacle(carrier, &all->members.at[i], cancelled);
    free(pass_through(carrier, work, *verdicts));
    return !team_faulted(work->team);
}

void bundle_fail(task *carrier, size_t index, failure *cause) {
    verdict *const verdicts = verdicts_make(carrier, &carrier->bundle->verdicts);
    if (verdicts && !verdicts[index].cause)
        verdicts[index] = (verdict){.cause = cause, .is_provisional = true};
    else
        failure_drop(cause);
}

void bundle_skip_dependants(task *carrier, const op *work) {
    if (carrier->bundle->verdicts) free(pass_through(carrier, work, carrier->bundle->verdicts));
}

void bundle_fail_all(task *carrier, hd_status status, const char *what, const char *error) {
    const roster *const all = carrier->bundle->roster;
    verdict *const verdicts = verdicts_make(carrier, &carrier->bundle->verdicts);
    for (size_t i = 0; verdicts && i < all->members.count; i++)
        if (!verdicts[i].cause)
            verdicts[i].cause =
                failure_new(status, "task '%s' failed on %s: %s: %s", member_name(all, &all->members.at[i]),
                            team_label(carrier->rt->team, carrier->device), what, error);
}

/* A task that names a member in `after` reads that member's outcome when its own turn comes. */
static void tell_proxies(const bundle *self) {
    for (size_t i = 0; i < self->roster->members.count; i++) {
        task *const proxy = self->roster->members.at[i].proxy;
        if (!proxy || !self->verdicts[i].cause) continue;
        proxy->outcome = failure_hold(self->verdicts[i].cause);
        proxy->skipped = self->verdicts[i].skipped;
    }
}

void bundle_stamp(task *carrier, const op *work) {
    const bundle *const self = carrier->bundle;
    failure **const invalid = self->verdicts ? pass_through(carrier, work, self->verdicts) : NULL;
    if (team_faulted(work->team)) {
        carrier->outcome = failure_hold(team_faulted(work->team));
        carrier->skipped = true;
    }
    for (size_t i = 0; !carrier->outcome && i < carrier->uses.count; i++) {
        const use *const each = &carrier->uses.at[i];
        if (!(each->mode & HD_WRITE)) continue;
        const size_t full = each->lacks_length ? SIZE_MAX : each->bytes;
        stamp_set(&each->replica->stamp, invalid ? invalid[i] : NULL,
                  self->roster->is_overwritten.at[i] ? full : each->replica->stamp.length);
    }
    if (self->verdicts) tell_proxies(self);
    free(invalid);
}

verdict bundle_verdict(const bundle *self, size_t index) {
    const verdict late = self->late ? self->late[index] : (verdict){0};
    if (bundle_runs(self, index)) return late;
    const verdict own = self->verdicts[index];
    return late.skipped && yields_to_late_skip(own.cause, own.skipped) ? late : own;
}

static verdict final_verdict(const task *carrier, size_t index) {
    const bundle *const self = carrier->bundle;
    if (carrier->outcome && bundle_runs(self, index))
        return (verdict){.cause = carrier->outcome, .skipped = carrier->skipped};
    return bundle_verdict(self, index);
}

static void finish_proxy(task *proxy, const task *as) {
    if (!proxy->outcome && !proxy->late && as->outcome) {
        proxy->late = failure_hold(as->outcome);
        proxy->late_skipped = as->skipped;
    }
    proxy->fault = as->fault;
    proxy->blamed = as->blamed;

    task_end_proxy(proxy);
}

static void account_one_by_one(const task *carrier) {
    const roster *const all = carrier->bundle->roster;
    task as = {.rt = carrier->rt, .kind = TASK_BODY, .group = carrier->group, .fault = carrier->fault};
    for (size_t i = 0; i < all->members.count; i++) {
        const member *const each = &all->members.at[i];
        const verdict found = final_verdict(carrier, i);
        as.name = member_name(all, each);
        as.device = each->device == ANY_DEVICE ? carrier->device : each->device;
        as.rank.order = carrier->bundle->first_order + each->order;
        as.is_internal = each->is_internal;
        as.kind = each->is_internal ? TASK_STEP : TASK_BODY;
        as.outcome = found.cause;
        as.skipped = found.skipped;
        as.blamed = carrier->blamed && !i;
        task_account(&as);
        if (each->proxy) finish_proxy(each->proxy, &as);
    }
}

void bundle_finish(task *carrier) {
    bundle *const self = carrier->bundle;
    const bool all_done = !self->verdicts && !self->late && !carrier->outcome && !carrier->fault;
    carrier->rt->team->pressing_ops -= self->is_pressing;
    if (!all_done) account_one_by_one(carrier);
    verdicts_free(carrier, &self->verdicts);
    verdicts_free(carrier, &self->late);
    for (size_t i = 0; self->lost && i < carrier->uses.count; i++) failure_drop(self->lost[i]);
    free(self->lost);
    self->lost = NULL;
    self->end(carrier, all_done);
    carrier->bundle = NULL;
}
