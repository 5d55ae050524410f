/* Events by hand. An event is the point of its latest record, with a timed event of the backend stamped
 * there. */
#include "by_hand.h"
#include "call.h"
#include "stream.h"

typedef struct stopwatch {
    timer *start, *end;
    int64_t ns;
    const char *error;
} stopwatch;

/* With the lock, which it lets go of after an error. */
static hd_status find_event(hd_team *team, hd_event handle, user_event **found) {
    *found = slots_find(&team->user_events, handle.id);
    if (*found) return HD_OK;
    team_unlock(team);
    return error_set(HD_ERR_STALE, "stale event handle: it was destroyed, or is not from this team");
}

static hd_status event_enter(hd_team *team, hd_event handle, user_event **found) {
    if (!team) return error_null("the team");
    team_lock(team);
    return find_event(team, handle, found);
}

hd_status hd_event_create(hd_team *team, int number, hd_event *handle) {
    if (!team || !handle) return error_null("the team or the place for the event");
    const hd_status status = team_check_device(team, number);
    if (status) return status;
    team_lock(team);
    user_event *const made = slots_take(&team->user_events);
    if (!made) return team_leave(team, error_no_memory());
    *made = (user_event){.slot = made->slot, .device = team->devices[number]};
    handle->id = made->slot.id;
    return team_leave(team, HD_OK);
}

hd_status hd_event_destroy(hd_team *team, hd_event handle) {
    user_event *event;
    const hd_status status = event_enter(team, handle, &event);
    if (status) return status;
    timer_drop(event->device, event->timer);
    slots_recycle(&team->user_events, &event->slot);
    return team_leave(team, HD_OK);
}

static void retire_record(op *work) { timer_drop(work->point.line->device, work->timer); }

hd_status hd_stream_record(hd_team *team, hd_stream stream_handle, hd_event handle) {
    user_stream *target;
    user_event *event;
    hd_status status = stream_enter(team, stream_handle, &target);
    if (!status) status = find_event(team, handle, &event);
    if (status) return status;
    if (event->device != target->line->device)
        return team_leave(team,
                          error_set(HD_ERR_INVALID, "an event of %s cannot be recorded on a stream of %s",
                                    event->device->label, target->line->device->label));
    timer *const fresh = timer_take(event->device);
    op *const work = fresh ? op_new(team, OP_MARK, event->device->number) : NULL;
    if (!work) return team_leave(team, error_no_memory());
    timer_drop(event->device, event->timer);
    event->timer = work->timer = fresh;
    fresh->references++;
    work->name = "a record";
    work->retire = retire_record;
    event->latest = op_emit(work, target->line);
    return by_hand_leave(team);
}

hd_status hd_stream_wait(hd_team *team, hd_stream stream_handle, hd_event handle) {
    user_stream *target;
    user_event *event;
    hd_status status = stream_enter(team, stream_handle, &target);
    if (!status) status = find_event(team, handle, &event);
    if (status) return status;
    op *const work = op_new(team, OP_MARK, target->line->device->number);
    op_after(work, event->latest);
    op_emit(work, target->line);
    return by_hand_leave(team);
}

hd_status hd_event_query(hd_team *team, hd_event handle) {
    user_event *event;
    const hd_status status = event_enter(team, handle, &event);
    if (status) return status;
    return point_pending(event->latest) ? team_leave(team, HD_BUSY) : by_hand_leave(team);
}

hd_status hd_event_sync(hd_team *team, hd_event handle) {
    user_event *event;
    hd_status status = call_forbid_wait(team, "hd_event_sync");
    if (!status) status = event_enter(team, handle, &event);
    if (status) return status;
    team_wait_point(team, event->latest);
    return by_hand_leave(team);
}

static void run_elapsed(op *work, void *cuda_stream) {
    (void)cuda_stream;
    stopwatch *const watch = work->owner;
    watch->error = work->team->devices[work->device]->backend->elapsed(watch->start->event, watch->end->event,
                                                                       &watch->ns);
}

static hd_status read_elapsed(device *where, stopwatch *watch, double *seconds) {
    op *const work = team_faulted(where->team) ? NULL : op_new(where->team, OP_RUN, where->number);
    if (!work) return failure_report(team_faulted(where->team));
    work->owner = watch;
    work->run = run_elapsed;
    watch->start->references++;
    watch->end->references++;
    team_wait_point(where->team, op_emit_alone(work, RUN_ON_DEVICE_THREAD));
    timer_drop(where, watch->start);
    timer_drop(where, watch->end);
    if (watch->error)
        return error_set(HD_ERR_DEVICE, "%s cannot time the events: %s", where->label, watch->error);
    *seconds = (double)watch->ns / SECOND;
    return HD_OK;
}

hd_status hd_event_elapsed(hd_team *team, hd_event start_handle, hd_event end_handle, double *seconds) {
    if (!seconds) return error_null("the place for the time");
    user_event *start, *end;
    hd_status status = call_forbid_wait(team, "hd_event_elapsed");
    if (!status) status = event_enter(team, start_handle, &start);
    if (!status) status = find_event(team, end_handle, &end);
    if (status) return status;
    if (start->device != end->device)
        status = error_set(HD_ERR_INVALID, "events of %s and of %s have no common clock",
                           start->device->label, end->device->label);
    else if (!start->timer || !end->timer)
        status = error_set(HD_ERR_INVALID, "an event that was never recorded has no time");
    else if (point_pending(start->latest) || point_pending(end->latest))
        status = HD_BUSY;
    else
        status = read_elapsed(start->device, &(stopwatch){.start = start->timer, .end = end->timer}, seconds);
    return team_leave(team, status);
}
