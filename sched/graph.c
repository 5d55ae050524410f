/* Edges. One holds its successor back only until the predecessor is bound, where a wait can carry the order.
 */
#include "runtime.h"

/* A device's room is not spent on waiting for the host or for another backend. */
static bool lets_bind(const task *before, task *later) {
    if (before->state != TASK_BOUND) return before->state == TASK_FINISHED;
    if (before->device == HD_HOST) return before->kind == TASK_FLUSH || before->kind == TASK_STEP;
    if (later->device == HD_HOST) return true;
    const unsigned same = later->backends & backend_of(before->rt, before->device);
    if (same) later->backends = same;
    return same;
}

static void add_edge(task *before, task *later) {
    if (!before || lets_bind(before, later)) return;
    if (before->successors.count && before->successors.at[before->successors.count - 1] == later) return;
    if (vec_push(&before->successors, later))
        later->unmet++;
    else
        team_fault_no_memory(later->rt->team);
}

static bool add_reader(datum *data, task_ref reader) {
    if (data->readers.count == data->readers.capacity) {
        size_t kept = 0;
        for (size_t i = 0; i < data->readers.count; i++)
            if (task_if_unfinished(data->readers.at[i])) data->readers.at[kept++] = data->readers.at[i];
        data->readers.count = kept;
        if (!vec_reserve(&data->readers, kept * 2)) return false; /* so that sweeps stay rare */
    }
    return vec_push(&data->readers, reader);
}

static void add_use_edges(task *self, datum *data, uint32_t mode) {
    const task_ref ref = {self, self->slot.id};
    add_edge(task_if_unfinished(data->writer), self);
    if (!(mode & HD_WRITE)) {
        if (!add_reader(data, ref)) team_fault_no_memory(self->rt->team);
        return;
    }
    for (size_t i = 0; i < data->readers.count; i++) add_edge(task_if_unfinished(data->readers.at[i]), self);
    data->readers.count = 0;
    data->writer = ref;
    const bool writes_at_home = self->kind != TASK_STEP && self->device == data->home.device;
    if (data->wrapped && !writes_at_home && self->kind != TASK_UNWRAP && !self->is_switch)
        group_note_write(self->rt, self->group, data);
}

void graph_insert(task *self) {
    hd_runtime *const rt = self->rt;
    if (!LIST_EMPTY(&rt->partitions) && !self->is_switch) views_enter(self);
    self->rank.order = ++rt->submission_order;
    rt->unfinished++;
    TAILQ_INSERT_TAIL(&rt->by_age, self, age_link);
    self->group->unfinished++;
    rt->team->tasks_submitted += self->kind == TASK_BODY && !self->is_internal;
    for (size_t i = 0; i < self->uses.count; i++) {
        if (!self->uses.at[i].mode) continue;
        add_use_edges(self, self->uses.at[i].data, self->uses.at[i].mode);
        eviction_note_submitted(self, i);
    }
    for (size_t i = 0; i < self->after.count; i++) add_edge(self->after.at[i], self);
    if (!self->unmet && self->state == TASK_UNBOUND) bind_enqueue(self);
}

void graph_release(task *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->successors.count; i++) {
        task *const later = self->successors.at[i];
        if (!lets_bind(self, later))
            self->successors.at[kept++] = later;
        else if (!--later->unmet)
            bind_enqueue(later);
    }
    self->successors.count = kept;
}
