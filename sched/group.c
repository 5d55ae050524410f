/* Groups. Tasks that name none are in the runtime's own. */
#include "observe/reports.h"
#include "observe/strands.h"
#include "ranks/across.h"

/* Each takes some KiB while it is in flight. */
enum { WRITE_BACKS_AT_ONCE = 16384 };

typedef struct drain {
    const hd_runtime *rt;
    const group *only;
} drain;

group *group_new(hd_runtime *rt, bool is_private) {
    group *const self = slots_take(&rt->groups);
    if (self) *self = (group){.slot = self->slot, .is_private = is_private};
    if (self && !is_private) LIST_INSERT_HEAD(&rt->public_groups, self, link);
    return self;
}

hd_status group_find(hd_runtime *rt, hd_group handle, group **found) {
    *found = slots_find(&rt->groups, handle.id);
    if (*found) return HD_OK;
    return error_set(HD_ERR_STALE, "stale group handle: it was destroyed, or is not from this runtime");
}

void group_clean(void *object) {
    group *const self = object;
    failure_drop(self->first_failure);
    failure_drop(self->first_cause);
    self->first_failure = self->first_cause = NULL;
}

/* The pieces of one task over an array run side by side, so a failure may skip an earlier piece. */
static bool comes_first(const group *self, const task *failed) {
    if (!self->first_failure) return true;
    const bool same_cause = !failed->fault && task_cause(failed) == self->first_cause;
    if (same_cause && task_was_skipped(failed) != (self->first_failure->status == HD_ERR_SKIPPED))
        return !task_was_skipped(failed);
    return failed->rank.order < self->first_failure_order;
}

void group_note_failure(group *self, const task *failed) {
    if (self->is_private || !comes_first(self, failed)) return;
    group_clean(self);
    self->first_failure = task_failure(failed);
    self->first_cause = failure_hold(task_cause(failed));
    self->first_failure_order = failed->rank.order;
}

/* A debt is in both lists, so the search can end with the shorter. */
static bool owes(const group *self, const datum *data) {
    const debt *of_group = LIST_FIRST(&self->debts), *of_datum = LIST_FIRST(&data->debts);
    for (; of_group && of_datum;
         of_group = LIST_NEXT(of_group, in_group), of_datum = LIST_NEXT(of_datum, in_datum))
        if (of_group->data == data || of_datum->debtor == self) return true;
    return false;
}

void group_note_write(hd_runtime *rt, group *self, datum *written) {
    if (self->is_private) return; /* a pipeline flushes its results itself, and never its state */
    if (owes(self, written)) return;
    debt *const owed = malloc(sizeof *owed);
    if (!owed) {
        team_fault_no_memory(rt->team);
        return;
    }
    *owed = (debt){.debtor = self, .data = written};
    LIST_INSERT_HEAD(&self->debts, owed, in_group);
    LIST_INSERT_HEAD(&written->debts, owed, in_datum);
}

static void settle(hd_runtime *rt, debt *owed, bool flush) {
    task *const payment = flush ? datum_flush_task(rt, owed->data) : NULL;
    if (payment) {
        payment->group = owed->debtor;
        graph_insert(payment);
    }
    LIST_REMOVE(owed, in_group);
    LIST_REMOVE(owed, in_datum);
    free(owed);
}

void groups_settle(hd_runtime *rt, const datum *data, bool flush) {
    for (debt *owed = LIST_FIRST(&data->debts), *next; owed; owed = next) {
        next = LIST_NEXT(owed, in_datum);
        settle(rt, owed, flush);
    }
}

void groups_pass_debts(hd_runtime *rt, const datum *from, datum *const *to, size_t count) {
    for (const debt *owed = LIST_FIRST(&from->debts); owed; owed = LIST_NEXT(owed, in_datum))
        for (size_t i = 0; i < count; i++) group_note_write(rt, owed->debtor, to[i]);
    groups_settle(rt, from, false);
}

static void flush_dirty(hd_runtime *rt, const group *self, size_t *allowance) {
    for (debt *owed = LIST_FIRST(&self->debts), *next; owed && *allowance; owed = next, --*allowance) {
        next = LIST_NEXT(owed, in_group);
        settle(rt, owed, true);
    }
}

static bool is_drained(const void *context) {
    const drain *const wanted = context;
    return !(wanted->only ? wanted->only->unfinished : wanted->rt->unfinished);
}

hd_status group_drain(hd_runtime *rt, const errand *why) {
    const group *const only = why->group;
    const bool is_shared = rt->ranks && !why->is_local;
    const hd_status refusal = is_shared ? ranks_begin_wait(rt, why) : HD_OK;
    if (refusal) return refusal;
    const drain wanted = {rt, only};
    const int64_t began_ns = team_clock_ns(rt->team);
    errand next = *why;
    /* Tasks may submit more tasks, and those may write more data. */
    for (;;) {
        batches_close(rt);
        /* Ranks must agree on the order of their write-backs, so there all go at once. */
        size_t allowance = rt->ranks ? SIZE_MAX : WRITE_BACKS_AT_ONCE;
        if (only) flush_dirty(rt, only, &allowance);
        for (const group *each = LIST_FIRST(&rt->public_groups); !only && each; each = LIST_NEXT(each, link))
            flush_dirty(rt, each, &allowance);
        if (allowance && is_drained(&wanted)) break;
        const hd_status status = runtime_wait(rt, &next, is_drained, &wanted);
        if (status) return is_shared ? ranks_conclude_wait(rt, why, status) : status;
        next.spent_ns = team_clock_ns(rt->team) - began_ns;
    }
    host_learns(rt->team, NULL);
    return is_shared ? ranks_conclude_wait(rt, why, HD_OK) : HD_OK;
}

hd_status group_report(hd_runtime *rt, group *self) {
    atomic_store(&self->cancelled, false);
    const hd_status status = failure_report(self->first_failure);
    group_clean(self);
    return team_faulted(rt->team) ? failure_report(team_faulted(rt->team))
                                  : reports_verdict(rt->team, status);
}

hd_status hd_group_create(hd_runtime *rt, hd_group *handle) {
    if (!rt || !handle) return error_null("the runtime or the place for the group");
    team_lock(rt->team);
    const group *const made = group_new(rt, false);
    if (made) handle->id = made->slot.id;
    return team_leave(rt->team, made ? HD_OK : error_no_memory());
}

static hd_status wait_for_group(hd_runtime *rt, hd_group handle, const char *function, bool destroy) {
    hd_status status = runtime_enter_to_wait(rt, function);
    if (status) return status;
    group *found;
    status = group_find(rt, handle, &found);
    if (!status) status = group_drain(rt, &(errand){function, .group = found});
    if (!status) status = group_find(rt, handle, &found); /* another thread may have destroyed it */
    if (status) return team_leave(rt->team, status);
    status = group_report(rt, found);
    if (destroy) {
        LIST_REMOVE(found, link);
        slots_recycle(&rt->groups, &found->slot);
    }
    return team_leave(rt->team, status);
}

hd_status hd_group_wait(hd_runtime *rt, hd_group handle) {
    return wait_for_group(rt, handle, "hd_group_wait", false);
}

hd_status hd_group_destroy(hd_runtime *rt, hd_group handle) {
    return wait_for_group(rt, handle, "hd_group_destroy", true);
}

hd_status hd_group_cancel(hd_runtime *rt, hd_group handle) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    group *found;
    const hd_status status = group_find(rt, handle, &found);
    if (!status) atomic_store(&found->cancelled, true);
    return team_leave(rt->team, status);
}
