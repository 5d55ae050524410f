/* Submitting a recording again. */
#include "array.h"
#include "call.h"
#include "recording.h"
#include "stretch.h"

enum { STEPS_BETWEEN_BINDS = 256 };

static hd_status check_handles(hd_runtime *rt, const recording *self) {
    for (size_t i = 0; i < self->users_data.count; i++)
        if (!self->users_data.at[i]->slot.open)
            return error_set(HD_ERR_STALE, "the recording uses '%s', which has ended since",
                             self->users_data.at[i]->name);
    for (size_t i = 0; i < self->groups.count; i++)
        if (!slots_find(&rt->groups, self->groups.at[i]))
            return error_set(HD_ERR_STALE, "the recording has tasks in a group that was destroyed since");
    return HD_OK;
}

static bool is_plain(const use *each) { return !each->is_range && !each->in_place && !each->data->operation; }

static bool gather(recording *self, const entry *source) {
    const task *const recorded = source->recorded;
    if (!vec_reserve(&self->block_uses, recorded->uses.count)) return false;
    for (size_t i = 0; i < recorded->uses.count; i++) {
        const use *const each = &recorded->uses.at[i];
        if (!is_plain(each)) return false;
        self->block_uses.at[i] = (hd_use){{each->data->slot.id}, each->own_mode, 0};
    }
    const hd_task_desc desc = {.name = recorded->name,
                               .cpu = recorded->cpu,
                               .on = recorded->device >= 0 ? hd_on_device(recorded->device) : (hd_place){0},
                               .args = entry_args(source, self->args),
                               .args_bytes = recorded->args_bytes,
                               .more_uses = self->block_uses.at,
                               .more_use_count = recorded->uses.count,
                               .group = {recorded->group->slot.id},
                               .priority = recorded->rank.priority,
                               .scratch_bytes = recorded->scratch_bytes,
                               .block = &recorded->block,
                               .omp = recorded->omp,
                               .needs.devices = recorded->eligible};
    return batch_gather(self->rt, &desc, NULL);
}

static bool copy_uses(task *copy, const task *recorded) {
    for (size_t i = 0; i < recorded->uses.count; i++) {
        const use *const each = &recorded->uses.at[i];
        use *const added = task_add_use(copy, each->data, each->own_mode);
        if (!added) return false;
        const bool lacks_length = added->lacks_length; /* partitions may have come or gone since */
        *added = *each;
        added->lacks_length = lacks_length;
    }
    return true;
}

static bool submit_single(recording *self, const entry *source) {
    const task *const recorded = source->recorded;
    hd_here(recorded->source.file, recorded->source.line);
    if (recorded->is_block && recorded->device != HD_HOST && gather(self, source)) return true;
    task *const copy = task_new(self->rt, recorded->kind, NULL);
    if (!copy) return false;
    copy->args = recorded->args;
    if (!task_copy_args(copy, recorded->name, entry_args(source, self->args), recorded->args_bytes) ||
        !copy_uses(copy, recorded)) {
        task_discard(copy);
        return false;
    }
    copy->reduces = recorded->reduces;
    copy->cpu = recorded->cpu;
    copy->cuda = recorded->cuda;
    copy->block = recorded->block;
    copy->group = recorded->group;
    copy->scratch_bytes = recorded->scratch_bytes;
    copy->device = recorded->device;
    copy->site = recorded->site;
    copy->omp = recorded->omp;
    copy->hint = recorded->hint;
    copy->is_misplaced = recorded->is_misplaced;
    copy->eligible = recorded->eligible;
    copy->is_internal = recorded->is_internal;
    copy->is_hint = recorded->is_hint;
    copy->has_fixed_lengths = !recorded->is_eager && recorded->device != HD_HOST;
    copy->rank.priority = recorded->rank.priority;
    copy->place = recorded->place;
    copy->emit = recorded->emit;
    copy->shard = recorded->shard;
    graph_insert(copy);
    return true;
}

static bool submit_stretch(recording *self, stretch *whole) {
    device_expect_work(self->rt->team->devices[whole->lead]);
    if (stretch_can_go_whole(whole)) return stretch_submit(whole);
    for (size_t i = 0; i < whole->nodes.count; i++)
        if (whole->nodes.at[i].source && !submit_single(self, whole->nodes.at[i].source)) return false;
    return true;
}

static hd_status submit_steps(hd_runtime *rt, recording *self) {
    for (size_t i = 0; i < self->arrays.count; i++) {
        array *const each = slots_find(&rt->arrays, self->arrays.at[i].id);
        if (each && self->arrays.at[i].is_written) each->halos_are_stale = true;
    }
    for (size_t i = 0; i < self->steps.count && !team_faulted(rt->team); i++) {
        const replay_step *const step = &self->steps.at[i];
        if (!(step->stretch ? submit_stretch(self, step->stretch) : submit_single(self, step->single)))
            team_fault_no_memory(rt->team);
        if ((i + 1) % STEPS_BETWEEN_BINDS == 0)
            team_settle(rt->team); /* so that the devices start meanwhile */
    }
    return failure_report(team_faulted(rt->team));
}

hd_status hd_replay(hd_runtime *rt, hd_recording handle) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    hd_status status = recording_forbid(rt, "hd_replay");
    if (!status) status = submit_forbid(rt);
    if (!status && !call_current(rt->team)) status = runtime_wait_for_window(rt, "hd_replay");
    recording *self = NULL;
    if (!status) status = recording_find(rt, handle, &self);
    if (!status) status = check_handles(rt, self);
    return team_leave(rt->team, status ? status : submit_steps(rt, self));
}
