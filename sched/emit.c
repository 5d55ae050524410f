/* From a task that has its place to its ops. */
#include "bundle.h"
#include "copy.h"
#include "stream.h"
#include "trace/log.h"

/* Ends a task without an op. It takes over `cause`. */
static void give_up(task *self, failure *cause, bool skipped) {
    self->outcome = cause;
    self->skipped = skipped;
    const observer *const seen = self->rt->team->observer;
    if (seen && seen->log && self->kind == TASK_BODY)
        log_add_refusal(self->rt->team, self->device, cause, skipped);
    for (size_t i = 0; (self->kind == TASK_BODY || self->kind == TASK_STEP) && i < self->uses.count; i++)
        if (self->uses.at[i].mode & HD_WRITE && !self->uses.at[i].stays_valid)
            replicas_drop(self->uses.at[i].data, cause);
    task_finish(self);
}

static failure *lost_input(const task *self) {
    for (size_t i = 0; i < self->uses.count; i++)
        if (self->uses.at[i].mode & HD_READ && self->uses.at[i].data->lost)
            return self->uses.at[i].data->lost;
    for (size_t i = 0; i < self->after.count; i++)
        if (self->after.at[i]->late) return self->after.at[i]->late;
    return NULL;
}

void bind_access(const task *self, size_t use_index, op *work) {
    const use *const each = &self->uses.at[use_index];
    op_after(work, each->data->fence);
    if (each->is_partial) {
        const size_t reach = each->reads_halo ? each->data->halo_bytes : 0;
        op_access_bytes(work, each->replica, each->offset - reach, each->offset + each->bytes + reach,
                        each->own_mode & HD_WRITE);
    } else if (each->mode || self->uses.at[each->first].is_partial) {
        op_access(work, each->replica, 0, SIZE_MAX, self->uses.at[each->first].mode & HD_WRITE);
    }
}

void bind_accesses(const task *self, op *work) {
    for (size_t i = 0; i < self->uses.count; i++) bind_access(self, i, work);
    if (self->scratch) op_write(work, &self->scratch->buffer);
    for (size_t i = 0; i < self->after.count; i++) op_after(work, task_in_graph(self->after.at[i])->point);
    if (work && work->note) task_describe(self, work);
}

op *bind_last_op(task *self, int number) {
    op *const work = op_new(self->rt->team, OP_MARK, number);
    if (!work) return NULL;
    work->name = self->name;
    work->owner = self;
    work->retire = task_retire_op;
    return work;
}

op *bind_last_run(task *self, int number) {
    op *const work = bind_last_op(self, number);
    if (!work) return NULL;
    work->kind = OP_RUN;
    work->run = task_run;
    return work;
}

/* Managed memory would otherwise come over by page faults. */
static point prefetch_managed(const task *self, const use *wanted, int number) {
    datum *const data = wanted->data;
    if (data->memory != HD_MEMORY_MANAGED || data->prefetched_to == number + 1) return (point){0};
    data->prefetched_to = number + 1;
    timeline *const line = number == HD_HOST ? NULL : copy_stream(self->rt->team, number, UPLOAD, false);
    op *const work = line ? op_new(self->rt->team, OP_PREFETCH, number) : NULL;
    if (!work) return (point){0};
    work->name = "a prefetch";
    work->prefetch = (prefetch_args){wanted->replica, datum_span_in(data, wanted->replica), number};
    op_read(work, wanted->replica);
    return op_emit(work, line);
}

static point emit_body(task *self, op *work) {
    if (self->bundle)
        bundle_bind(self, work);
    else if (self->block.launch && self->device != HD_HOST &&
             backend_of(self->rt, self->device) == ON_CUDA_DEVICES)
        block_bind_alone(self, work);
    bind_accesses(self, work);
    return self->device == HD_HOST ? op_emit_alone(work, RUN_IN_TASK_POOL) : placement_emit(self, work);
}

/* It finishes at its release. On a device it gets a stream to itself, for the caller's work to hold up. */
static point emit_acquire(task *self, op *work) {
    timeline *const line =
        self->device == HD_HOST ? NULL : stream_take(self->rt->team->devices[self->device], false);
    bind_accesses(self, work);
    work->retire = NULL;
    work->announce = true;
    self->uses.at[0].data->held += line != NULL;
    return line ? op_emit(work, line) : op_emit_alone(work, RUN_UNDER_LOCK);
}

/* Memory that only copies needed fails no task, so the write-back is the one to tell. */
static void retire_flush(op *work) {
    task *const self = work->owner;
    const datum *const data = self->uses.at[0].data;
    if (data->wrapped && data->home.stamp.lacked_memory)
        self->outcome =
            failure_new(HD_ERR_MEMORY, "'%s' was not written back: its values ran out of memory on their way",
                        data->name);
    task_retire_op(work);
}

static point emit_flush(const task *self, op *work) {
    work->kind = OP_MARK;
    work->retire = retire_flush;
    op_after_writes(work, self->uses.at[0].replica);
    return op_emit_alone(work, RUN_UNDER_LOCK);
}

static point emit_unwrap(const task *self, op *work) {
    op_write(work, &self->uses.at[0].data->home);
    return op_emit_alone(work, self->on_free ? RUN_IN_TASK_POOL : RUN_UNDER_LOCK);
}

static point emit_ops(task *self) {
    if (self->emit) return self->emit(self);
    op *const work = bind_last_run(self, self->device);
    if (!work) return (point){0};
    work->also_reads = self->uses.at;
    work->in_pool = self->rank;
    for (size_t i = 0; self->kind != TASK_UNWRAP && i < self->uses.count; i++)
        if (self->uses.at[i].data->memory && self->uses.at[i].replica)
            op_after(work, prefetch_managed(self, &self->uses.at[i],
                                            self->is_hint ? self->uses.at[i].where : self->device));
    if (self->kind == TASK_BODY) return emit_body(self, work);
    if (self->kind == TASK_ACQUIRE) return emit_acquire(self, work);
    return self->kind == TASK_FLUSH ? emit_flush(self, work) : emit_unwrap(self, work);
}

/* It was a writer to the graph, so that it comes last; now it reads the values, or needs none. */
static void ready_unwrap(task *self) {
    use *const only = &self->uses.at[0];
    only->mode = self->write_back && !only->data->lost ? HD_READ : 0;
    if (self->write_back) self->outcome = failure_hold(only->data->lost);
    self->skipped = self->outcome;
}

static void emit_prepared(task *self) {
    late_note_versions(self);
    self->point = emit_ops(self);
    if (self->point.line && self->point.source->note) self->traced_as = self->point.source->note->number;

    working_set_commit(self);
    if (self->kind == TASK_UNWRAP) replicas_drop(self->uses.at[0].data, NULL);
    if (!self->point.line) {
        failure_drop(self->outcome);
        give_up(self, failure_hold(team_faulted(self->rt->team)), true);
        return;
    }
    self->state = self->kind == TASK_ACQUIRE ? TASK_OPENING : TASK_BOUND;
    graph_release(self);
}

/* Edges may be missing, so the replicas need not be what the task would expect. */
static void end_unordered(task *self) {
    failure *const fault = failure_hold(team_faulted(self->rt->team));
    failure_drop(self->outcome);
    if (self->kind == TASK_UNWRAP) replicas_drop(self->uses.at[0].data, NULL);
    op *const work = self->on_free && !self->rt->team->ops_in_flight ? bind_last_run(self, HD_HOST) : NULL;
    if (!work) {
        give_up(self, fault, true);
        return;
    }
    self->outcome = fault;
    work->run = task_tell_owner;
    self->point = op_emit_alone(work, RUN_IN_TASK_POOL);
}

static void emit_or_end(task *self) {
    eviction_note_bound(self);
    if (team_lacks_waits(self->rt->team)) {
        end_unordered(self);
        return;
    }
    if (self->kind == TASK_UNWRAP) ready_unwrap(self);
    if (self->bundle) bundle_note_lost(self);
    if (self->abandoned)
        task_finish(self);
    else if (self->is_misplaced)
        give_up(self, policy_refusal(self), false);
    else if (lost_input(self))
        give_up(self, failure_hold(lost_input(self)), true);
    else if (!working_set_prepare(self))
        give_up(self, working_set_refusal(self), false);
    else
        emit_prepared(self);
}

void task_emit(task *self) {
    observer *const seen = self->rt->team->observer;
    if (seen) {
        seen->binding = self->name;
        seen->binding_source = self->source;
        seen->binding_order = self->rank.order;
    }
    emit_or_end(self);
    if (seen) seen->binding = NULL;
}
