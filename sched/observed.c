/* What the checker and the trace are told of tasks and data. */
#include "bundle.h"
#include "collective_plan.h"
#include "observe/calls.h"
#include "observe/strands.h"

static bool has_work_left(task_ref ref) { return task_if_unfinished(ref) && ref.task->kind != TASK_ACQUIRE; }

static bool writes_back(const task *self) { return self && self->kind == TASK_FLUSH && !self->is_hint; }

static bool changes_no_byte(const task *self) { return step_is_barrier(self) || self->is_switch; }

/* One touch may ask about many parts, so a pass over the tasks serves until one is submitted or finishes. */
static uint64_t mark_users(const hd_runtime *rt) {
    const uint64_t finished = rt->submission_order - rt->unfinished, now = rt->submission_order + finished;
    if (rt->team->observer->users_marked_at == now) return now;
    const task *each;
    TAILQ_FOREACH(each, &rt->by_age, age_link) {
        if (each->kind == TASK_ACQUIRE || changes_no_byte(each)) continue;
        for (size_t i = 0; i < each->uses.count; i++) {
            watched *const loan = each->uses.at[i].data->home.watched;
            if (!loan) continue;
            loan->used_as = (loan->used_at == now ? loan->used_as : 0) | each->uses.at[i].own_mode;
            loan->used_at = now;
        }
    }
    return rt->team->observer->users_marked_at = now;
}

/* A step that changes no byte is still a writer to the graph, and makes the datum forget earlier users. */
static bool is_used_up_to_writer(const datum *data, uint32_t modes) {
    if (!has_work_left(data->writer)) return false;
    if (!changes_no_byte(data->writer.task)) return true;
    const uint64_t now = mark_users(data->rt);
    return data->home.watched->used_at == now && data->home.watched->used_as & modes;
}

static bool awaits_write_back(const datum *data) {
    /* A step that is still to come has passed the debts on, or hides a flush. */
    bool is_owed = !LIST_EMPTY(&data->debts) || has_work_left(data->writer);
    for (size_t i = 0; i < data->readers.count; i++)
        is_owed |= writes_back(task_if_unfinished(data->readers.at[i]));
    return is_owed && data->replicas.count && !data->home_is_valid && !data->lost;
}

static bool is_still_needed(const datum *data) {
    /* With a debt, a change of view may yet take these bytes to a device, and they would be written back. */
    bool is_needed = data->in_batches || data->replicas.count ||
                     (!LIST_EMPTY(&data->debts) && !data->home_is_valid && !data->lost);
    for (size_t i = 0; i < data->readers.count; i++) is_needed |= has_work_left(data->readers.at[i]);
    return is_needed || is_used_up_to_writer(data, HD_READ);
}

static const char *claim_of_tasks(const datum *data, bool writes) {
    if (is_used_up_to_writer(data, HD_WRITE) || data->written_in_batches)
        return "A task that writes it has not been waited for";
    if (awaits_write_back(data)) return "Its current values are on a device, and have not been written back";
    return writes && is_still_needed(data)
               ? "Tasks have yet to read it, or devices keep copies that would not see the change"
               : NULL;
}

/* NULL unless the whole is wrapped and still has its handle. */
static watched *whole_loan(const datum *data) {
    const datum *const whole = datum_whole(data);
    return whole->slot.open ? whole->home.watched : NULL;
}

/* Each view speaks for its own users and replicas. While one is held, the users of all others wait for it. */
static const char *closed_to_host(const datum *data, bool writes) {
    const watched *const loan = whole_loan(data);
    if (!loan || datum_whole(data)->is_shared || acquire_is_held(data, writes)) return NULL;
    return loan->holds && loan->held_view != data->home.watched->view ? NULL : claim_of_tasks(data, writes);
}

void replica_describe(const datum *data, buffer *replica) {
    observer *const all = data->rt->team->observer;
    watched *const seen = observe_datum(data->rt->team, replica, data->name, datum_span_in(data, replica));
    if (!seen || replica != &data->home || seen->lent_to) return;
    seen->lent_to = data;
    seen->row_bytes = datum_row_bytes(data);
    seen->pitch = data->shape.pitch;
    seen->first_length = data->first_length < data->capacity ? data->first_length : seen->bytes;
    if (!lent_add(&all->lent, seen, replica->ptr)) team_fault_no_memory(data->rt->team);
    all->closed_to_host = closed_to_host;
}

/* Its values may never come home, yet it must speak for that memory. */
static void describe_part(datum *part) {
    replica_describe(part, &part->home);
    if (part->home.watched) part->home.watched->view = part->part_of->data[0]->slot.id;
}

void task_describe_submission(const task *self) {
    hd_team *const team = self->rt->team;
    team->observer->submitted_order = self->rank.order;
    for (size_t i = 0; team->observer->reports && i < self->uses.count; i++) {
        datum *const data = self->uses.at[i].data;
        if (!data->wrapped) continue;
        if (data->part_of && data->slot.open && !data->home.watched) describe_part(data);
        observe_submitted_use(team, &data->home);
    }
}

/* Mapped and managed data lie on the host for an acquire on a stream too. */
static const buffer *own_host_replica(const task *acquire) {
    const use *const held = &acquire->uses.at[0];
    return held->replica->device == HD_HOST && held->replica != &held->data->home ? held->replica : NULL;
}

void acquire_describe_held(const task *self) {
    const datum *const data = self->uses.at[0].data;
    watched *const loan = whole_loan(data);
    if (loan) {
        loan->holds++;
        loan->held_view = data->home.watched ? data->home.watched->view : 0;
    }
    if (own_host_replica(self)) observe_view_begin(self->rt->team, own_host_replica(self));
}

void acquire_describe_end(const task *self) {
    const bool is_release = self->state == TASK_CLOSING;
    if (is_release) tasks_learn(self->rt->team);
    watched *const loan = whole_loan(self->uses.at[0].data);
    if (loan && loan->holds) loan->holds--;
    const buffer *const viewed = own_host_replica(self);
    const task *other;
    SLIST_FOREACH(other, &self->uses.at[0].data->acquires, in_datum) {
        if (other->uses.at[0].replica == viewed) return;
    }
    if (viewed) observe_view_end(self->rt->team, viewed, is_release);
}

static void describe_members(const task *carrier, note *own) {
    const roster *const all = carrier->bundle->roster;
    if (!vec_reserve(&own->members, all->members.count)) return;
    own->members.count = all->members.count;
    for (size_t i = 0; i < all->members.count; i++)
        own->members.at[i] = (hd_trace_member){.name = member_name(all, &all->members.at[i])};
    if (carrier->rt->team->model || backend_of(carrier->rt, carrier->device) == ON_CUDA_DEVICES)
        own->flags |= HD_OP_SPREAD;
}

/* To the tracker an update is just a write. The accesses were made in the order of the uses. */
static void mark_updates(const task *self, op *work) {
    size_t next = 0;
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        if (!each->replica || (!each->mode && !each->is_partial)) continue;
        while (next < work->accesses.count && work->accesses.at[next].target != each->replica) next++;
        for (size_t k = next; k < work->accesses.count && work->accesses.at[k].target == each->replica; k++)
            work->accesses.at[k].also_reads = self->uses.at[each->first].mode & HD_READ && !each->overwrites;
    }
}

void task_describe(const task *self, op *work) {
    note *const own = work->note;
    if (self->kind == TASK_BODY) own->kind = HD_OP_BODY;
    if (self->is_internal && !self->bundle) own->flags |= HD_OP_INTERNAL;
    own->cost_us = self->hint;
    if (self->bundle) describe_members(self, own);
    mark_updates(self, work);
    for (size_t i = 0; i < self->after.count; i++) {
        const task *const before = task_in_graph(self->after.at[i]);
        observe_follows(work, before->traced_as, before->point);
    }
}

/* Of a bundle, the first member that failed, or else the first that was skipped. */
static verdict worst_member(const bundle *self) {
    verdict worst = {0};
    for (size_t i = 0; (self->verdicts || self->late) && i < self->roster->members.count; i++) {
        const verdict each = bundle_verdict(self, i);
        if (each.cause && (!worst.cause || (worst.skipped && !each.skipped))) worst = each;
    }
    return worst;
}

void task_describe_outcome(const task *self, const op *work) {
    if (self->kind != TASK_BODY) return;
    verdict found = {.cause = task_cause(self), .skipped = task_was_skipped(self)};
    if (!found.cause && self->bundle) found = worst_member(self->bundle);
    if (!found.cause) return;
    work->note->failure = failure_hold(found.cause);
    if (found.skipped || found.cause->status == HD_ERR_CANCELLED) work->note->flags |= HD_OP_SKIPPED;
}
