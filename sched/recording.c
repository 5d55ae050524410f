/* Making and ending recordings. */
#include "call.h"
#include "stream.h"
#include "stretch.h"

/* A model runs bodies on the thread that waits, and they are no part of what that thread records. */
static uint64_t this_thread(const hd_runtime *rt) {
    return 2 * thread_number() + (call_current(rt->team) != NULL);
}

recording *recording_of_thread(const hd_runtime *rt) {
    recording *each;
    LIST_FOREACH(each, &rt->open_recordings, in_open) {
        if (each->thread == this_thread(rt)) return each;
    }
    return NULL;
}

hd_status recording_forbid(const hd_runtime *rt, const char *function) {
    if (!recording_current(rt)) return HD_OK;
    return error_set(HD_ERR_INVALID, "%s cannot be recorded: call hd_recording_end first", function);
}

hd_status recording_find(hd_runtime *rt, hd_recording handle, recording **found) {
    *found = slots_find(&rt->recordings, handle.id);
    if (*found && !(*found)->thread) return HD_OK;
    return error_set(HD_ERR_STALE, "stale recording handle: it was destroyed, or is not from this runtime");
}

datum *recording_own_datum(recording *self, const char *name, size_t bytes) {
    datum *made = NULL;
    if (!vec_reserve(&self->own_data, self->own_data.count + 1) ||
        datum_create(self->rt, &(hd_data_desc){.name = name, .bytes = bytes}, &made))
        return NULL;
    self->own_data.at[self->own_data.count++] = made;
    return made;
}

/* An explicit edge becomes a byte that one task writes and the other reads, and so needs no rule of its own.
 */
static bool turn_edges_into_uses(recording *self, task *added) {
    bool complete = true;
    for (size_t i = 0; i < added->after.count; i++) {
        entry *const before = &self->entries.at[added->after.at[i]->rank.order];
        if (!before->outcome) {
            before->outcome = recording_own_datum(self, before->recorded->name, 1);
            if (before->outcome) before->outcome->memory = HD_MEMORY_MAPPED; /* outside the budgets */
            complete &= before->outcome && task_add_use(before->recorded, before->outcome, HD_WRITE);
            if (complete) before->outcome->recorded_uses++;
        }
        complete = complete && task_add_use(added, before->outcome, HD_READ);
        task_drop(before->recorded);
    }
    added->after.count = 0;
    return complete;
}

void recording_add(recording *self, task *added) {
    added->state = TASK_RECORDED;
    added->recording = self;
    added->rank.order = self->entries.count;
    const bool new_group =
        !self->groups.count || self->groups.at[self->groups.count - 1] != added->group->slot.id;
    const bool complete =
        turn_edges_into_uses(self, added) && (!new_group || vec_push(&self->groups, added->group->slot.id));
    for (size_t i = 0; i < added->uses.count; i++) added->uses.at[i].data->recorded_uses++;
    if (!vec_push(&self->entries, ((entry){.recorded = added})) || !complete)
        team_fault_no_memory(self->rt->team);
}

hd_task recording_label(task *added) {
    recording *const self = added->recording;
    label *const made = team_faulted(self->rt->team) ? NULL : slots_take(&self->rt->labels);
    if (!made) {
        team_fault_no_memory(self->rt->team);
        return (hd_task){0};
    }
    made->recorded = added;
    self->entries.at[added->rank.order].label = made;
    return (hd_task){made->slot.id};
}

task *recording_find_task(const hd_runtime *rt, hd_task handle) {
    const label *const found = slots_find(&rt->labels, handle.id);
    return found ? found->recorded : NULL;
}

bool *recording_halos(recording *self, uint64_t array_id, bool writes) {
    size_t i = 0;
    while (i < self->arrays.count && self->arrays.at[i].id != array_id) i++;
    /* Nothing is known of the halos when a replay begins. */
    if (i == self->arrays.count && !vec_push(&self->arrays, ((recorded_array){array_id, true, false}))) {
        team_fault_no_memory(self->rt->team);
        return NULL;
    }
    self->arrays.at[i].is_written |= writes;
    return &self->arrays.at[i].halos_are_stale;
}

/* Temporaries, whose ends are recorded, have lost their handles already and live on in the recording. */
static bool list_users_data(recording *self) {
    const uint64_t listed = ~++self->rt->marks;
    for (size_t i = self->entries.count; i-- > 0;) {
        const task *const each = self->entries.at[i].recorded;
        for (size_t k = 0; k < each->uses.count; k++) {
            datum *const data = each->uses.at[k].data;
            if (data->seen_by != listed && each->kind != TASK_UNWRAP && !vec_push(&self->users_data, data))
                return false;
            data->seen_by = listed;
        }
    }
    return true;
}

static void free_recording(recording *self) {
    hd_runtime *const rt = self->rt;
    for (size_t i = 0; i < self->steps.count; i++)
        if (self->steps.at[i].stretch) stretch_free(self->steps.at[i].stretch);
    for (size_t i = 0; i < self->entries.count; i++) {
        task *const each = self->entries.at[i].recorded;
        for (size_t k = 0; k < each->uses.count; k++) each->uses.at[k].data->recorded_uses--;
        if (self->entries.at[i].label) slots_recycle(&rt->labels, &self->entries.at[i].label->slot);
        task_discard(each);
    }
    for (size_t i = 0; i < self->own_data.count; i++) datum_close(rt, self->own_data.at[i]);
    for (int number = 0; self->lanes && number < rt->team->device_count; number++) {
        for (size_t lane = 0; lane <= CAPTURE_LANES; lane++)
            if (self->lanes[number].lines[lane]) stream_give_back(self->lanes[number].lines[lane]);
        buffer_clean(&self->lanes[number].turn);
    }
    arguments_drop(self->args);
    void *const arrays[] = {self->entries.at, self->users_data.at, self->own_data.at,   self->groups.at,
                            self->arrays.at,  self->steps.at,      self->block_uses.at, self->lanes};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    slots_recycle(&rt->recordings, &self->slot);
}

static void release_graphs(op *work, void *cuda_stream) {
    (void)cuda_stream;
    const recording *const self = work->owner;
    for (size_t i = 0; i < self->steps.count; i++)
        if (self->steps.at[i].stretch) stretch_release_graphs(self->steps.at[i].stretch);
}

static void retire_release(op *work) { free_recording(work->owner); }

void recording_drop(recording *self) {
    if (--self->references) return;
    const uint64_t gpus = self->rt->backend_devices[ON_CUDA_DEVICES];
    op *const work = gpus ? op_new(self->rt->team, OP_RUN, __builtin_ctzll(gpus)) : NULL;
    if (!work) {
        free_recording(self);
        return;
    }
    work->owner = self;
    work->run = release_graphs;
    work->retire = retire_release;
    op_emit_alone(work, RUN_ON_DEVICE_THREAD);
}

static void end_handle(recording *self) {
    if (self->thread) LIST_REMOVE(self, in_open);
    self->slot.open = false;
    recording_drop(self);
}

void recordings_init(hd_runtime *rt) {
    slots_init(&rt->recordings, sizeof(recording));
    slots_init(&rt->labels, sizeof(label));
}

void recordings_end_open(hd_runtime *rt) {
    while (!LIST_EMPTY(&rt->open_recordings)) end_handle(LIST_FIRST(&rt->open_recordings));
}

void recordings_end(hd_runtime *rt) {
    for (size_t i = 0; i < rt->recordings.all.count; i++)
        if (rt->recordings.all.at[i]->open) end_handle((recording *)rt->recordings.all.at[i]);
}

hd_status hd_recording_begin(hd_runtime *rt) {
    if (!rt) return error_null("the runtime");
    if (call_current(rt->team)) return error_set(HD_ERR_INVALID, "a body cannot record");
    team_lock(rt->team);
    if (recording_current(rt))
        return team_leave(rt->team, error_set(HD_ERR_INVALID, "this thread is recording already"));
    recording *const self = slots_take(&rt->recordings);
    if (!self) return team_leave(rt->team, error_no_memory());
    *self = (recording){.slot = self->slot, .rt = rt, .references = 1, .thread = this_thread(rt)};
    LIST_INSERT_HEAD(&rt->open_recordings, self, in_open);
    return team_leave(rt->team, HD_OK);
}

hd_status hd_recording_end(hd_runtime *rt, hd_recording *handle) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    recording *const self = recording_current(rt);
    if (!self)
        return team_leave(rt->team, error_set(HD_ERR_INVALID,
                                              "this thread is not recording: call hd_recording_begin first"));
    LIST_REMOVE(self, in_open);
    self->thread = 0;
    hd_status status = failure_report(team_faulted(rt->team));
    if (!handle) status = error_null("the place for the recording");
    if (!status && !(recording_gather_arguments(self) && list_users_data(self) && recording_plan(self)))
        status = error_no_memory();
    if (status)
        end_handle(self);
    else
        handle->id = self->slot.id;
    return team_leave(rt->team, status);
}

hd_status hd_recording_destroy(hd_runtime *rt, hd_recording handle) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    recording *self;
    const hd_status status = recording_find(rt, handle, &self);
    if (!status) end_handle(self);
    return team_leave(rt->team, status);
}
