/* Records and waits between processes. Each is a host task that updates the event's data at home. So the
 * graph and the tracker put it behind all earlier uses and the write-back, other replicas go, and later tasks
 * take no room on a device until it has finished. */
#include "ipc_parts.h"
#include "steps.h"

#include <stdio.h>

void ipc_show_as(const op *work, hd_op_kind kind) {
    if (work && work->note) work->note->kind = kind;
}

failure *ipc_overwrite_if_lost(use *each) {
    if (each->data->lost) each->mode = each->own_mode = HD_WRITE;
    return each->data->lost;
}

op *ipc_op_of_task(task *self, op_kind kind, hd_op_kind shown, void (*retire)(op *)) {
    op *const work = bind_last_op(self, HD_HOST);
    if (!work) return NULL;
    work->kind = kind;
    work->retire = retire;
    bind_accesses(self, work);
    ipc_show_as(work, shown);
    return work;
}

op *ipc_stream_mark(const user_stream *target, const char *name, hd_op_kind shown) {
    op *const mark = op_new(target->line->device->team, OP_MARK, target->line->device->number);
    if (!mark) return NULL;
    mark->name = shown == HD_OP_RECORD ? "a record" : "a wait";
    ipc_show_as(mark, shown);
    if (mark->note) name_copy(mark->note->name, NAME_BYTES, name);
    return mark;
}

typedef struct request {
    bool records;
    hd_ipc_event event;
    uint64_t number;
    hd_ipc_order order;
} request;

static hd_status check_request(const shared_event *event, const request *asked) {
    const counter_head *const head = counter_shared(&event->counter);
    if (asked->records && !event->counter.is_recorder)
        return error_set(HD_ERR_INVALID, "only process %jd records event '%s'", (intmax_t)head->recorder.id,
                         head->name);
    if (!asked->records && event->counter.is_recorder)
        return error_set(HD_ERR_INVALID, "this process records event '%s', and so cannot wait for it",
                         head->name);
    if (asked->order.after_count && (!asked->records || !asked->order.after))
        return error_set(HD_ERR_INVALID, "event '%s': .after is a list of tasks, and only for a record",
                         head->name);
    for (size_t i = 0; i < event->covered_count; i++)
        if (!slots_find(&event->rt->data, event->covered[i].data.id))
            return error_set(HD_ERR_STALE, "event '%s' covers '%s', which was freed", head->name,
                             head->covered[i].name);
    return HD_OK;
}

static hd_status build(task *self, const shared_event *event, const request *asked) {
    const counter_head *const head = counter_shared(&event->counter);
    char name[TASK_NAME_BYTES];
    if (asked->records)
        snprintf(name, sizeof name, "record %ju of \"%s\"", (uintmax_t)asked->number, head->name);
    else
        snprintf(name, sizeof name, "wait for record %ju of \"%s\" from process %jd",
                 (uintmax_t)asked->number, head->name, (intmax_t)head->recorder.id);
    if (!task_copy_args(self, name, NULL, 0)) return error_no_memory();
    self->is_internal = true;
    self->rank.priority = INT64_MAX;
    for (size_t i = 0; i < event->covered_count; i++) {
        datum *const data = slots_find(&self->rt->data, event->covered[i].data.id);
        use *const added = task_add_use(self, data, HD_RW);
        if (!added) return error_no_memory();
        added->where = data->home.device;
    }
    for (size_t i = 0; i < asked->order.after_count; i++) {
        task *before;
        const hd_status status = task_find(self->rt, asked->order.after[i], &before);
        if (status) return status;
        if (before == self) return error_set(HD_ERR_STALE, "stale task handle: it was never given out");
        if (before && !vec_push(&self->after, before)) return error_no_memory();
        if (before) before->references++;
    }
    return group_for_request(self->rt, asked->order.group, &self->group);
}

static hd_status submit(hd_runtime *rt, request *asked, hd_task *handle) {
    shared_event *event;
    hd_status status = shared_event_find(rt, asked->event, &event);
    if (!status) status = check_request(event, asked);
    if (status) return status;
    const user_stream *const target = slots_find(&rt->team->user_streams, asked->order.stream.id);
    if (asked->order.stream.id && !target)
        return error_set(HD_ERR_STALE, "stale stream handle: it was destroyed, or is not from this runtime");
    if (!asked->number) asked->number = event->latest + 1;
    task *const self = task_new(rt, TASK_BODY, NULL);
    if (!self) return error_no_memory();
    status = build(self, event, asked);
    if (!status)
        status = asked->records ? ipc_make_record(self, event, target)
                                : ipc_make_wait(self, event, asked->number, target);
    if (status) {
        task_discard(self);
        return status;
    }
    event->references++;
    if (asked->number > event->latest) event->latest = asked->number;
    self->has_handle = handle;
    if (handle) handle->id = self->slot.id;
    graph_insert(self);
    return HD_OK;
}

static hd_status enter_and_submit(hd_runtime *rt, request asked, const hd_ipc_order *order, size_t size,
                                  hd_task *handle) {
    hd_status status = descriptor_read(&asked.order, sizeof asked.order, order, size);
    if (!status) status = ipc_enter(rt, asked.records ? "hd_ipc_submit_record" : "hd_ipc_submit_wait");
    return status ? status : team_leave(rt->team, submit(rt, &asked, handle));
}

hd_status hd_ipc_submit_record_sized(hd_runtime *rt, hd_ipc_event event, const hd_ipc_order *order,
                                     size_t size, hd_task *handle) {
    return enter_and_submit(rt, (request){.records = true, .event = event}, order, size, handle);
}

hd_status hd_ipc_submit_wait_sized(hd_runtime *rt, hd_ipc_event event, uint64_t number,
                                   const hd_ipc_order *order, size_t size, hd_task *handle) {
    return enter_and_submit(rt, (request){.event = event, .number = number}, order, size, handle);
}
