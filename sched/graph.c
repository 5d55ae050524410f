/* Edges. One holds its successor back only until the predecessor is bound, where a wait can carry the order.
 */
#include "collective_plan.h"
#include "ranks/across.h"

static bool is_host_work(const task *self) {
    if (self->device != HD_HOST) return task_offloads(self, self->device);
    return self->kind == TASK_STEP ? self->counts_as_host_task : self->kind != TASK_FLUSH;
}

/* A device's room is not spent on waiting for the host, an `.omp` body or another backend. */
static bool lets_bind(const task *before, task *later) {
    if (before->state != TASK_BOUND) return before->state == TASK_FINISHED;
    if (is_host_work(before)) return false;
    if (before->device == HD_HOST || later->device == HD_HOST) return true;
    const uint64_t same =
        later->eligible & before->rt->backend_devices[backend_of(before->rt, before->device)];
    if (!same || (same != later->eligible && forecast_prefers(later, later->eligible & ~same, same)))
        return false;
    later->eligible = same;
    return true;
}

static uint64_t gates_of(task_ref ref) { return task_if_unfinished(ref) ? ref.task->gates : 0; }

uint64_t graph_gates(const datum *data, uint32_t mode) {
    uint64_t gates = gates_of(data->writer);
    for (size_t i = 0; mode & HD_WRITE && i < data->readers.count; i++)
        gates |= gates_of(data->readers.at[i]);
    return gates;
}

static void shut_gate(task *self) {
    gate_state *const all = &self->rt->gates;
    const size_t kind = self->kind == TASK_ACQUIRE, first = kind * GATES_OF_A_KIND;
    for (size_t tried = 0; tried <= GATES_OF_A_KIND && (!tried || all->holders[first + all->next[kind]]);
         tried++)
        all->next[kind] = (all->next[kind] + 1) % GATES_OF_A_KIND;
    const size_t number = first + all->next[kind];
    all->holders[number]++;
    all->shut |= UINT64_C(1) << number;
    self->gates |= UINT64_C(1) << number;
    self->own_gate = (uint8_t)(number + 1);
}

static void open_gate(const task *self) {
    gate_state *const all = &self->rt->gates;
    if (!--all->holders[self->own_gate - 1]) all->shut &= ~(UINT64_C(1) << (self->own_gate - 1));
}

static void add_edge(task *before, task *later) {
    if (!before) return;
    if (before->kind != TASK_FLUSH && before->state != TASK_FINISHED) later->is_free = false;
    if (lets_bind(before, later)) return;
    later->gates |= before->gates & later->rt->gates.shut;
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

/* The others are writers only to the graph. */
static bool changes_values(const task *writer) {
    return writer->kind != TASK_UNWRAP && !writer->is_switch &&
           (writer->kind != TASK_STEP || !step_is_barrier(writer));
}

static void add_use_edges(task *self, const use *wanted) {
    datum *const data = wanted->data;
    const task_ref ref = {self, self->slot.id};
    add_edge(task_if_unfinished(data->writer), self);
    if (!(wanted->mode & HD_WRITE)) {
        if (!add_reader(data, ref)) team_fault_no_memory(self->rt->team);
        return;
    }
    for (size_t i = 0; i < data->readers.count; i++) add_edge(task_if_unfinished(data->readers.at[i]), self);
    data->readers.count = 0;
    data->writer = ref;
    const int written_on = wanted->where >= 0 ? wanted->where : self->device;
    const bool writes_at_home = self->kind != TASK_STEP && written_on == data->home.device;
    if (data->wrapped && !writes_at_home && changes_values(self) && !self->rt->ranks)
        group_note_write(self->rt, self->group, data);
}

void graph_insert_here(task *self) {
    hd_runtime *const rt = self->rt;
    if (self->device == ANY_DEVICE) policy_at_submission(self);
    self->is_free = self->device == ANY_DEVICE;
    self->rank.order = ++rt->submission_order;
    if (rt->team->observer) task_describe_submission(self);
    rt->unfinished++;
    TAILQ_INSERT_TAIL(&rt->by_age, self, age_link);
    self->group->unfinished++;
    rt->team->tasks_submitted += self->kind == TASK_BODY && !self->is_internal;
    for (size_t i = 0; i < self->uses.count; i++) {
        if (!self->uses.at[i].mode) continue;
        add_use_edges(self, &self->uses.at[i]);
        eviction_note_submitted(self, i);
    }
    for (size_t i = 0; i < self->after.count; i++) add_edge(task_in_graph(self->after.at[i]), self);
    if (self->kind == TASK_ACQUIRE || (self->kind == TASK_BODY && self->device == HD_HOST)) shut_gate(self);
    if (!self->unmet && self->state == TASK_UNBOUND) bind_enqueue(self);
}

void graph_insert(task *self) {
    batches_close(self->rt);
    if (self->rt->partitions && !self->is_switch) views_enter(self);
    if (self->rt->ranks && !self->is_switch)
        ranks_route(self);
    else
        graph_insert_here(self);
}

void graph_submit(task *self) {
    struct recording *const open = recording_current(self->rt);
    if (self->kind != TASK_BODY) capture_forbid(self->rt);
    if (open)
        recording_add(open, self);
    else
        graph_insert(self);
}

void graph_release(task *self) {
    if (self->own_gate && self->state == TASK_FINISHED) open_gate(self);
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
