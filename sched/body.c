/* What happens when a task's turn comes, and what its body can ask. Dependants are enqueued long before a
 * producer can fail, so whether to skip a body is decided here, from the stamps of its inputs. */
#include "call.h"
#include "observe/strands.h"
#include "offload.h"
#include "runtime.h"

static failure *invalid_input(const task *self, const op *work) {
    for (size_t i = 0; i < self->after.count; i++)
        if (self->after.at[i]->outcome) return self->after.at[i]->outcome;
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        failure *const invalid = each->mode & HD_READ ? stamp_seen_by(&each->replica->stamp, work) : NULL;
        if (invalid) return invalid;
    }
    return NULL;
}

const failure *task_missing_extras(const task *self) {
    if (self->scratch && self->scratch->buffer.unallocated) return self->scratch->buffer.unallocated;
    return self->pinned ? self->pinned->buffer.unallocated : NULL;
}

static const failure *missing_memory(const task *self) {
    for (size_t i = 0; i < self->uses.count; i++)
        if (self->uses.at[i].mode && self->uses.at[i].replica->unallocated)
            return self->uses.at[i].replica->unallocated;
    return task_missing_extras(self);
}

static void judge(task *self, const op *work) {
    failure *const invalid = invalid_input(self, work);
    const failure *const no_memory = missing_memory(self);
    if (self->kind == TASK_BODY && atomic_load(&self->group->cancelled)) {
        self->outcome = task_cancellation(self->name);
    } else if (invalid) {
        self->outcome = failure_hold(invalid);
        self->skipped = true;
    } else if (no_memory) {
        self->outcome = failure_new(HD_ERR_MEMORY, "task '%s' failed: %s", self->name, no_memory->message);
    }
}

static int tell_owner(const hd_call *call) {
    hd_team *const team = call->work->team;
    /* This call is how the host learns that the memory is its own again. */
    if (team->observer && !team_faulted(team)) {
        team_lock(team);
        host_learns(team, NULL);
        team_unlock(team);
    }
    call->task->on_free(call->task->context);
    return 0;
}

static int fill_identities_on_gpu(const hd_call *call, const backend *kind) {
    hd_call on_stream = *call;
    on_stream.cuda_stream = kind->thread_stream;
    const int result = reduce_fill_identities(&on_stream);
    const char *const error =
        result ? kind->describe_result(result) : kind->graphs->drain(on_stream.cuda_stream);
    return error ? hd_fail(call, "its reductions could not be prepared: %s", error) : result;
}

static int call_users_body(const hd_call *call, hd_body body) {
    const observer *const seen = call->work->team->observer;
    const bool is_checked =
        seen && seen->reports && !call->cuda_stream && !task_offloads(call->task, call->work->device);
    return is_checked ? sandbox_run(call, body) : body(call);
}

static int run_omp(const hd_call *call) {
    const task *const self = call->task;
    const int number = call->work->device;
    const device *const target = number == HD_HOST ? NULL : call->work->team->devices[number];
    int omp_device = 0;
    const char *error = task_offloads(self, number) ? offload_body_refusal(self->omp) : NULL;
    if (!error) error = offload_enter(target, &omp_device);
    if (error) {
        call_complain(call, HD_ERR_UNSUPPORTED, error);
        return 1;
    }
    hd_call within = *call;
    within.omp_device = &omp_device;
    int result = !self->reduces                ? 0
                 : task_offloads(self, number) ? fill_identities_on_gpu(call, target->backend)
                                               : reduce_fill_identities(call);
    if (!result) result = call_users_body(&within, self->omp);
    offload_leave();
    return result;
}

static int run_body(const hd_call *call) {
    const task *const self = call->task;
    const hd_body body = call->cuda_stream ? self->cuda : self->cpu;
    if (task_offloads(self, call->work->device)) {
        offload_begin_body();
        const int result = run_omp(call);
        offload_end_body();
        return result;
    }
    if (!body) return run_omp(call);
    const int result = self->reduces ? reduce_fill_identities(call) : 0;
    return result ? result : call_users_body(call, body);
}

failure *task_call_body(task *self, op *work, void *cuda_stream) {
    return call_body(&(hd_call){.work = work, .args = self->args, .cuda_stream = cuda_stream, .task = self},
                     run_body);
}

static void run_guarded(task *self, hd_call *call) {
    judge(self, call->work);
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        const size_t full = each->lacks_length || each->is_range ? SIZE_MAX : each->bytes;
        if (each->mode == HD_WRITE && each->replica->stamp.length != full) each->replica->stamp.length = full;
    }
    if (!self->outcome && self->kind == TASK_BODY) {
        if (self->inherits_length)
            self->uses.at[1].replica->stamp.length = self->uses.at[0].replica->stamp.length;
        failure *const outcome = call_body(call, run_body);
        if (outcome) self->outcome = outcome; /* a needless write would take the cache line */
    }
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        if (!(each->mode & HD_WRITE) || each->stays_valid) continue;
        if (each->is_partial)
            stamp_spoil(&each->replica->stamp, self->outcome, call->work);
        else
            stamp_set(&each->replica->stamp, self->outcome, each->replica->stamp.length);
    }
}

static hd_view view_with_length(const use *open, size_t length) {
    const datum *const data = open->data;
    hd_view view = {.ptr = open->replica->ptr + open->offset,
                    .capacity = datum_span_in(data, open->replica),
                    .shape = data->shape};
    view.shape.pitch = datum_pitch_in(data, open->replica);
    if (open->is_range) {
        view.bytes = view.capacity = open->bytes;
        view.shape.rows = view.shape.pitch ? open->bytes / view.shape.pitch : 0;
    } else {
        view.bytes = min_size(length, view.capacity);
    }
    return view;
}

hd_view use_view(const use *open) { return view_with_length(open, open->replica->stamp.length); }

void task_tell_owner(op *work, void *cuda_stream) {
    (void)cuda_stream;
    task *const self = work->owner;
    failure_drop(call_body(&(hd_call){.work = work, .task = self}, tell_owner));
    self->on_free = NULL;
}

void task_run(op *work, void *cuda_stream) {
    task *const self = work->owner;
    hd_call call = {.work = work, .args = self->args, .cuda_stream = cuda_stream, .task = self};
    failure *const fault = team_faulted(work->team);
    if (!fault) {
        run_guarded(self, &call);
    } else if (!self->outcome) {
        self->outcome = failure_hold(fault);
        self->skipped = self->kind == TASK_BODY;
    }
    if (self->on_free && !team_lacks_waits(work->team)) task_tell_owner(work, NULL);
}

static const use *use_of(const hd_call *call, size_t number) {
    const size_t count = call->task ? call->task->uses.count : 0;
    if (number < count) return &call->task->uses.at[number];
    hd_fail(call, "its body asked for use %zu, and it has %zu", number, count);
    return NULL;
}

static char *start_of(const hd_call *call, const use *open, size_t number) {
    return (call->stand_ins && call->stand_ins[number] ? call->stand_ins[number] : open->replica->ptr) +
           open->offset;
}

void *hd_ptr(const hd_call *call, size_t number) {
    const use *const found = use_of(call, number);
    return found ? start_of(call, found, number) : NULL;
}

static hd_view view_in(const hd_call *call, size_t number) {
    const use *const found = use_of(call, number);
    if (!found) return (hd_view){0};
    hd_view view = call->task->is_stand_in ? view_with_length(found, found->length) : use_view(found);
    view.ptr = start_of(call, found, number);
    return view;
}

size_t hd_bytes(const hd_call *call, size_t number) { return view_in(call, number).bytes; }

hd_view hd_view_of(const hd_call *call, size_t number) { return view_in(call, number); }

int hd_set_bytes(const hd_call *call, size_t number, size_t bytes) {
    const use *const found = use_of(call, number);
    if (!found) return 1;
    if (call->task->has_fixed_lengths)
        return hd_fail(
            call,
            "it set the length of '%s', which block tasks cannot, and recorded tasks only with HD_EAGER",
            found->data->name);
    if (!(call->task->uses.at[found->first].mode & HD_WRITE))
        return hd_fail(call, "it set the length of '%s', which it only reads", found->data->name);
    if (found->lacks_length || found->is_range || found->data->operation)
        return hd_fail(call,
                       "it set the length of '%s', and partitioned data, shards and reductions have none",
                       found->data->name);
    if (bytes > found->data->capacity)
        return hd_fail(call, "it set the length of '%s' to %zu bytes, past the capacity of %zu",
                       found->data->name, bytes, found->data->capacity);
    found->replica->stamp.length = bytes;
    return 0;
}

void *hd_scratch(const hd_call *call) {
    if (!call->task || !call->task->scratch) return NULL;
    return call->guarded_scratch ? call->guarded_scratch : call->task->scratch->buffer.ptr;
}
