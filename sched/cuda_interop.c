/* Ordering against the caller's own streams and events.
 *
 * The caller's thread makes the foreign wait itself, on an empty stream that is set aside for it. So the wait
 * binds to the record of that moment, and holds up no task but its dependants. */
#include "runtime.h"
#include "stream.h"

#include <heddle/cuda.h>

static hd_status refused(const char *what, const char *error) {
    return error ? error_set(HD_ERR_INVALID, "CUDA refused the caller's %s: %s", what, error) : HD_OK;
}

static hd_status refuse_model(void) {
    return error_set(HD_ERR_UNSUPPORTED, "a model has no streams or events of CUDA");
}

static bool has_native_stream(const void *line) { return atomic_load(&((const timeline *)line)->recorded); }

static hd_status wait_on_foreign_event(timeline *line, struct CUevent_st *event) {
    device *const target = line->device;
    op *const first = has_native_stream(line) ? NULL : op_new(target->team, OP_MARK, target->number);
    if (first) {
        first->announce = true;
        op_emit(first, line);
        team_wait(target->team, has_native_stream, line, FOREVER);
    }
    if (team_faulted(target->team)) return failure_report(team_faulted(target->team));
    team_unlock(target->team);
    const char *const error = target->backend->foreign_wait(target, line->stream->native, event);
    team_lock(target->team);
    return refused("event", error);
}

static hd_status add_event_task(hd_runtime *rt, timeline *line, hd_task *handle) {
    task *const self = task_new(rt, TASK_EVENT, "the caller's event");
    op *const mark = self ? bind_last_op(self, line->device->number) : NULL;
    if (!mark) {
        if (self) task_discard(self);
        return error_no_memory();
    }

    self->device = line->device->number;
    self->point = op_emit(mark, line);
    self->state = TASK_BOUND;
    self->has_handle = true;
    handle->id = self->slot.id;
    graph_insert(self);
    return HD_OK;
}

hd_status hd_cuda_event_task(hd_runtime *rt, struct CUevent_st *event, hd_task *handle) {
    if (!event || !handle) return error_null("the event or the place for the task");
    hd_status status = runtime_enter_to_wait(rt, "hd_cuda_event_task");
    if (status) return status;
    const uint64_t gpus = rt->backend_devices[ON_CUDA_DEVICES];
    if (rt->team->model) return team_leave(rt->team, refuse_model());
    if (!gpus)
        return team_leave(rt->team,
                          error_set(HD_ERR_UNSUPPORTED, "a CUDA event needs a GPU among the devices"));
    timeline *const line = stream_take(rt->team->devices[__builtin_ctzll(gpus)], false);
    if (!line) return team_leave(rt->team, error_no_memory());
    status = wait_on_foreign_event(line, event);
    if (!status) status = add_event_task(rt, line, handle);
    stream_give_back(line);
    return team_leave(rt->team, status);
}

static hd_status check_gpu(const hd_runtime *rt, int number) {
    const hd_status status = rt->team->model ? refuse_model() : team_check_device(rt->team, number);
    if (status || backend_of(rt, number) == ON_CUDA_DEVICES) return status;
    return error_set(HD_ERR_UNSUPPORTED, "a CUDA stream cannot use memory of %s",
                     team_label(rt->team, number));
}

hd_status hd_cuda_acquire(hd_runtime *rt, hd_use wanted, int number, struct CUstream_st *their_stream,
                          hd_view *view) {
    hd_status status = runtime_enter_to_wait(rt, "hd_cuda_acquire");
    if (status) return status;
    task *held = NULL;
    status = check_gpu(rt, number);
    if (!status) status = acquire_open(rt, wanted, number, &held);
    if (status) return team_leave(rt->team, status);
    device *const target = rt->team->devices[number];
    team_unlock(rt->team);
    status =
        refused("stream", target->backend->foreign_wait(target, their_stream, stream_event_at(held->point)));
    team_lock(rt->team);
    if (status)
        acquire_close(held);
    else if (view)
        *view = use_view(&held->uses.at[0]);
    return team_leave(rt->team, status);
}

hd_status hd_cuda_release(hd_runtime *rt, hd_data handle, struct CUstream_st *their_stream) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    task *held;
    hd_status status = acquire_take(rt, handle, true, &held);
    team_unlock(rt->team);
    if (status) return status;
    const timeline *const line = held->point.line;
    status = refused("stream",
                     line->device->backend->foreign_follow(line->device, line->stream->native, their_stream));
    team_lock(rt->team);
    if (status)
        held->state = TASK_HELD;
    else
        acquire_close(held);
    return team_leave(rt->team, status);
}
