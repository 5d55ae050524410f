/* From a user's descriptor to a task in the graph. */
#include "call.h"
#include "runtime.h"

/* The exported twins of the inline functions. */
extern hd_use hd_read(hd_data data);
extern hd_use hd_write(hd_data data);
extern hd_use hd_rw(hd_data data);
extern hd_place hd_on_device(int device);
extern hd_place hd_on_host(void);

hd_status place_resolve(const hd_runtime *rt, const char *name, hd_place on, hd_body cpu, hd_body cuda,
                        int *number, unsigned *backends) {
    *backends = (cpu ? ON_CPU_DEVICES : 0U) | (cuda ? ON_CUDA_DEVICES : 0U);
    if (!*backends) return error_set(HD_ERR_INVALID, "'%s' has no body: give it .cpu or .cuda", name);
    if (on.kind == HD_ON_DEVICE) {
        const hd_status status = team_check_device(rt->team, on.device);
        if (status) return error_set(status, "'%s': %s", name, hd_last_error());
        *number = on.device;
        *backends &= backend_of(rt, on.device);
        if (*backends) return HD_OK;
        return error_set(HD_ERR_INVALID, "'%s' has no .%s body, which %s needs", name, cpu ? "cuda" : "cpu",
                         team_label(rt->team, on.device));
    }
    if (on.kind != HD_ON_HOST && (on.kind != HD_ANYWHERE || on.device))
        return error_set(HD_ERR_INVALID, "'%s' has a bad place: use hd_on_device or hd_on_host", name);
    const uint64_t eligible = on.kind == HD_ON_HOST ? 0 : rt->backend_devices[*backends];
    *number = !eligible ? HD_HOST : eligible & (eligible - 1) ? ANY_DEVICE : __builtin_ctzll(eligible);
    if (*number >= 0) *backends = backend_of(rt, *number);
    if (eligible || cpu) return HD_OK;
    return error_set(HD_ERR_INVALID, "'%s' has no .cpu body, which %s", name,
                     on.kind == HD_ON_HOST ? "the host needs" : "it needs where no device is a GPU");
}

static hd_status copy_args_and_name(task *self, const hd_task_desc *desc) {
    const size_t name_bytes = strlen(desc->name) + 1;
    if (desc->args_bytes > SIZE_MAX / 2 || !vec_reserve(&self->copies, desc->args_bytes + name_bytes))
        return error_no_memory();
    if (desc->args_bytes) self->args = memcpy(self->copies.at, desc->args, desc->args_bytes);
    self->name = memcpy(self->copies.at + desc->args_bytes, desc->name, name_bytes);
    return HD_OK;
}

static hd_status add_uses(task *self, const hd_use *uses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        datum *data;
        const hd_status status = datum_find_use(self->rt, uses[i], &data);
        if (status)
            return error_set(status, "task '%s', use %zu: %s", self->name, self->uses.count, hd_last_error());
        if (!task_add_use(self, data, uses[i].mode)) return error_no_memory();
    }
    return HD_OK;
}

static hd_status add_after(task *self, const hd_task_desc *desc) {
    for (size_t i = 0; i < desc->after_count; i++) {
        task *before;
        hd_status status = task_find(self->rt, desc->after[i], &before);
        if (before == self) status = error_set(HD_ERR_STALE, "stale task handle: it was never given out");
        if (status) return error_set(status, "task '%s', after %zu: %s", self->name, i, hd_last_error());
        if (!before) continue;
        if (!vec_push(&self->after, before)) return error_no_memory();
        before->references++;
    }
    return HD_OK;
}

static hd_status join_group(task *self, hd_group handle, const hd_call *caller) {
    if (handle.id) return group_find(self->rt, handle, &self->group);
    if (caller && caller->task && !caller->task->group->is_private) self->group = caller->task->group;
    return HD_OK;
}

/* A gap would shift the numbers of the uses behind it, so it counts as a use, and is refused as one. */
static size_t inline_use_count(const hd_task_desc *desc) {
    size_t count = HD_INLINE_USES;
    while (count && !desc->uses[count - 1].mode && !desc->uses[count - 1].data.id) count--;
    return count;
}

static hd_status describe(task *self, const hd_task_desc *desc, const hd_call *caller) {
    self->cpu = desc->cpu;
    self->cuda = desc->cuda;
    self->rank.priority = desc->priority;
    self->scratch_bytes = desc->scratch_bytes;
    hd_status status = copy_args_and_name(self, desc);
    if (!status) status = add_uses(self, desc->uses, inline_use_count(desc));
    if (!status) status = add_uses(self, desc->more_uses, desc->more_use_count);
    if (!status) status = add_after(self, desc);
    return status ? status : join_group(self, desc->group, caller);
}

static hd_status read_desc(hd_task_desc *desc, const hd_task_desc *given, size_t size) {
    const hd_status status = descriptor_read(desc, sizeof *desc, given, size);
    if (status) return status;
    if (!desc->name) desc->name = "unnamed";
    if ((desc->args_bytes && !desc->args) || (desc->more_use_count && !desc->more_uses) ||
        (desc->after_count && !desc->after))
        return error_set(HD_ERR_INVALID,
                         "task '%s' gives a size for args, more_uses or after, but no pointer", desc->name);
    if (desc->args && !desc->args_bytes)
        return error_set(HD_ERR_INVALID, "task '%s' gives args, which are copied, but no args_bytes",
                         desc->name);
    return HD_OK;
}

static hd_status submit(hd_runtime *rt, const hd_task_desc *given, size_t size, bool may_block,
                        hd_task *handle) {
    if (!rt || !given) return error_null("the runtime or the task's descriptor");
    hd_task_desc desc;
    int number;
    unsigned backends;
    hd_status status = read_desc(&desc, given, size);
    if (!status) status = place_resolve(rt, desc.name, desc.on, desc.cpu, desc.cuda, &number, &backends);
    if (status) return status;
    const hd_call *const caller = call_current(rt->team);
    team_lock(rt->team);
    if (!caller && !runtime_wait_for_window(rt, may_block)) return team_leave(rt->team, HD_BUSY);
    if (team_faulted(rt->team)) return team_leave(rt->team, failure_report(team_faulted(rt->team)));
    task *const self = task_new(rt, TASK_BODY, NULL);
    if (!self) return team_leave(rt->team, error_no_memory());
    self->device = number;
    self->backends = backends;
    status = describe(self, &desc, caller);
    if (status) {
        task_discard(self);
        return team_leave(rt->team, status);
    }
    self->has_handle = handle;
    if (handle) handle->id = self->slot.id;
    graph_insert(self);
    return team_leave(rt->team, HD_OK);
}

hd_status hd_submit_sized(hd_runtime *rt, const hd_task_desc *desc, size_t size, hd_task *handle) {
    return submit(rt, desc, size, true, handle);
}

hd_status hd_try_submit_sized(hd_runtime *rt, const hd_task_desc *desc, size_t size, hd_task *handle) {
    return submit(rt, desc, size, false, handle);
}
