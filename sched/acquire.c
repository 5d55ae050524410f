/* Acquires: tasks whose body is the caller's own code, between the acquire and the release. */
#include "ranks/across.h"
#include "stream.h"

static bool is_open(const void *context) {
    const task *const self = context;
    if (self->state != TASK_OPENING) return self->state == TASK_FINISHED;
    const timeline *const line = self->point.line;
    return line->stream ? atomic_load(&line->recorded) >= self->point.sequence : !point_pending(self->point);
}

static hd_status wait_until_open(task *self) {
    errand why = {"hd_acquire", .task = self};
    hd_status status = runtime_wait(self->rt, &why, is_open, self);
    /* An overwrite that is bound has given up the old values, so there is no way back. */
    why.is_patient =
        status == HD_ERR_TIMEOUT && self->state == TASK_OPENING && self->uses.at[0].mode == HD_WRITE;
    if (why.is_patient) status = runtime_wait(self->rt, &why, is_open, self);
    if (status == HD_ERR_TIMEOUT && self->rt->ranks) ranks_note_time_out(self);
    self->abandoned = status;
    if (!status) status = task_report(self);
    if (!status) {
        self->state = TASK_HELD;
        SLIST_INSERT_HEAD(&self->uses.at[0].data->acquires, self, in_datum);
        if (self->rt->ranks) ranks_note_held(self);
        if (self->rt->team->observer) acquire_describe_held(self);
        return HD_OK;
    }
    if (self->state == TASK_OPENING)
        acquire_close(self);
    else
        LIST_REMOVE(self, acquire_link);
    return status;
}

hd_status acquire_open(hd_runtime *rt, hd_use wanted, int number, task **held) {
    datum *data;
    if (wanted.mode > HD_RW) return error_set(HD_ERR_INVALID, "an acquire takes hd_read, hd_write or hd_rw");
    hd_status status = datum_find_use(rt, wanted, &data);
    if (status) return status;
    task *const self = task_new(rt, TASK_ACQUIRE, "an acquire");
    if (!self) return error_no_memory();
    if (!task_add_use(self, data, wanted.mode)) {
        task_discard(self);
        return error_no_memory();
    }
    self->device = number;
    self->eligible = device_bit(number);
    if (rt->ranks) {
        views_enter(self);
        status = ranks_check_wait_for(data, wanted.mode);
    }
    if (status) {
        task_discard(self);
        return status;
    }
    self->holder = thread_number();
    self->references++;
    LIST_INSERT_HEAD(&rt->acquires, self, acquire_link);
    graph_insert(self);
    status = wait_until_open(self);
    *held = self;
    task_drop(self);
    return status;
}

bool acquire_is_held(const datum *data, bool writes) {
    const task *each;
    SLIST_FOREACH(each, &data->acquires, in_datum) {
        if (each->state == TASK_HELD && (!writes || each->uses.at[0].mode & HD_WRITE)) return true;
    }
    return false;
}

hd_status acquire_take(hd_runtime *rt, hd_data handle, bool on_stream, task **held) {
    /* The handle may have ended while the datum was held. */
    const datum *const past = slots_find_past(&rt->data, handle.id);
    *held = NULL;
    for (task *each = past ? SLIST_FIRST(&past->acquires) : NULL; each; each = SLIST_NEXT(each, in_datum)) {
        if (each->state != TASK_HELD || past->slot.id != handle.id) continue;
        if (on_stream == (each->device != HD_HOST) && (!*held || each->holder == thread_number()))
            *held = each;
    }
    if (*held) {
        (*held)->state = TASK_CLOSING;
        return HD_OK;
    }
    datum *data;
    const hd_status status = datum_find(rt, handle, &data);
    if (status) return status;
    return error_set(HD_ERR_INVALID, "'%s' is not acquired %s", data->name,
                     on_stream ? "on a stream" : "on the host");
}

void acquire_close(task *held) {
    LIST_REMOVE(held, acquire_link);
    if (held->state == TASK_HELD || held->state == TASK_CLOSING) {
        SLIST_REMOVE(&held->uses.at[0].data->acquires, held, task, in_datum);
        if (held->rt->team->observer) acquire_describe_end(held);
    }
    timeline *const line = held->point.line;
    held->uses.at[0].data->held -= line->stream != NULL;
    op *const mark = line->stream ? bind_last_op(held, held->device) : NULL;
    if (!line->stream && point_pending(held->point)) { /* its wait timed out, and its op still needs it */
        held->point.source->retire = task_retire_op;
        held->state = TASK_BOUND;
        return;
    }
    if (!mark) {
        task_finish(held);
        return;
    }

    bind_accesses(held, mark);
    held->point = op_emit(mark, line);
    held->state = TASK_BOUND;
    stream_give_back(line);
    graph_release(held);
}

hd_status hd_acquire(hd_runtime *rt, hd_use wanted, hd_view *view) {
    hd_status status = runtime_enter_to_wait(rt, "hd_acquire");
    if (status) return status;
    task *held;
    status = acquire_open(rt, wanted, HD_HOST, &held);
    if (!status && view) *view = use_view(&held->uses.at[0]);
    return team_leave(rt->team, status);
}

hd_status hd_release(hd_runtime *rt, hd_data handle) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    task *held;
    const hd_status status = acquire_take(rt, handle, false, &held);
    if (!status) acquire_close(held);
    return team_leave(rt->team, status);
}
