/* Making, scattering and gathering distributed arrays. */
#include "array.h"

void arrays_init(hd_runtime *rt) { slots_init(&rt->arrays, sizeof(array)); }

static void clean(void *object) { free(((array *)object)->shards); }

void arrays_destroy(hd_runtime *rt) { slots_destroy(&rt->arrays, clean); }

hd_status array_find(hd_runtime *rt, uint64_t id, array **found) {
    *found = slots_find(&rt->arrays, id);
    return *found
               ? HD_OK
               : error_set(HD_ERR_STALE, "stale array handle: it was destroyed, or is not from this runtime");
}

bool *array_halos_are_stale(hd_runtime *rt, array *self, bool writes) {
    struct recording *const open = recording_current(rt);
    bool *const recorded = open ? recording_halos(open, self->slot.id, writes) : NULL;
    return recorded ? recorded : &self->halos_are_stale;
}

static step_context context_for(hd_runtime *rt, const array *self) {
    step_context context = {.rt = rt, .name = self->name};
    group_for_request(rt, (hd_group){0}, &context.group);
    return context;
}

static void destroy(hd_runtime *rt, array *self) {
    const step_context context = context_for(rt, self);
    for (size_t i = 0; i < self->shard_count; i++) step_discard(&context, self->shards[i].data);
    free(self->shards);
    self->shards = NULL;
    slots_recycle(&rt->arrays, &self->slot);
}

static hd_status make_shards(hd_runtime *rt, array *self, const hd_array_desc *desc) {
    const size_t devices = (size_t)rt->team->device_count, count = devices * (size_t)hd_rank_count(rt);
    size_t *const rows = calloc(count, sizeof *rows);
    self->shards = calloc(count, sizeof *self->shards);
    self->shard_count = self->shards ? count : 0;
    if (!rows || !self->shards) {
        free(rows);
        return error_no_memory();
    }
    hd_status status = hd_shares(self->rows, desc->weights, count, rows);
    for (size_t i = 0, first_row = 0; !status && i < count; first_row += rows[i++]) {
        shard *const part = &self->shards[i];
        *part = (shard){.first_row = first_row,
                        .rows = rows[i],
                        .device = (int)(i % devices),
                        .rank = (int)(i / devices)};
        const hd_shape shape = {
            .element_bytes = desc->element_bytes, .rows = rows[i] + 2 * self->halo, .columns = desc->columns};
        if (part->rows)
            status = datum_create(rt, &(hd_data_desc){.name = self->name, .shape = shape}, &part->data);
        if (!part->data) continue;
        part->data->halo_bytes = self->halo * self->row_bytes;
        part->data->shard_on = part->device;
        part->data->sharing.owner = part->rank;
    }
    free(rows);
    return status;
}

hd_status hd_array_create_sized(hd_runtime *rt, const hd_array_desc *given, size_t size, hd_array *handle) {
    if (!rt || !given || !handle)
        return error_null("the runtime, the array's descriptor or the place for its handle");
    hd_array_desc desc;
    hd_status status = descriptor_read(&desc, sizeof desc, given, size);
    if (status) return status;
    if (!desc.name) desc.name = "unnamed array";
    desc.element_bytes = max_size(desc.element_bytes, 1);
    desc.columns = max_size(desc.columns, 1);
    size_t row_bytes = 0, bytes = 0;
    if (desc.rows > SIZE_MAX / 4 || desc.halo > SIZE_MAX / 4 ||
        __builtin_mul_overflow(desc.columns, desc.element_bytes, &row_bytes) ||
        __builtin_mul_overflow(desc.rows + 2 * desc.halo, row_bytes, &bytes))
        return error_set(HD_ERR_INVALID, "'%s' is larger than any memory", desc.name);
    team_lock(rt->team);
    array *const self = slots_take(&rt->arrays);
    if (!self) return team_leave(rt->team, error_no_memory());
    *self = (array){.slot = self->slot, .rows = desc.rows, .row_bytes = row_bytes, .halo = desc.halo};
    strncat(self->name, desc.name, sizeof self->name - 1);
    status = make_shards(rt, self, &desc);
    if (status)
        destroy(rt, self);
    else
        handle->id = self->slot.id;
    return team_leave(rt->team, status);
}

hd_status hd_array_destroy(hd_runtime *rt, hd_array handle) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    array *self;
    hd_status status = recording_forbid(rt, "hd_array_destroy");
    if (!status) status = array_find(rt, handle.id, &self);
    if (!status) destroy(rt, self);
    return team_leave(rt->team, status);
}

static hd_status check_same_rows(const array *self, const datum *data) {
    if (datum_payload(data) == self->rows * self->row_bytes &&
        (!datum_has_gaps(data) || datum_row_bytes(data) == self->row_bytes))
        return HD_OK;
    return error_set(HD_ERR_INVALID, "'%s' has %zu rows of %zu bytes, and '%s' has %zu bytes in rows of %zu",
                     self->name, self->rows, self->row_bytes, data->name, datum_payload(data),
                     datum_row_bytes(data));
}

static void scatter(const step_context *context, array *self, datum *from) {
    for (const shard *part = self->shards; part < self->shards + self->shard_count; part++) {
        if (!part->data) continue;
        step_overwrite(context, part->device, part->data);
        step_copy(context, part->device, part->data, offset_in(self, part, part->first_row),
                  (range){from, part->first_row * self->row_bytes, part->rows * self->row_bytes});
    }
    *array_halos_are_stale(context->rt, self, true) = true;
}

static void gather(const step_context *context, array *self, datum *to) {
    hd_team *const team = context->rt->team;
    /* Data of the runtime's own is wanted by tasks, so it stays on a device if it is small there. */
    const int site =
        !to->wrapped && to->capacity <= team_memory(team, 0)->capacity / 4 ? 0 : datum_home_device(to);
    step_overwrite(context, site, to);
    for (const shard *part = self->shards; part < self->shards + self->shard_count; part++) {
        step_copy(context, site, to, part->first_row * self->row_bytes,
                  (range){part->data, offset_in(self, part, part->first_row), part->rows * self->row_bytes});
    }
    step_seal(context, to);
}

static hd_status transfer(hd_runtime *rt, hd_array handle, hd_data data_handle,
                          void (*move)(const step_context *, array *, datum *)) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    array *self;
    datum *data;
    hd_status status = submit_forbid(rt);
    if (!status) status = array_find(rt, handle.id, &self);
    if (!status) status = datum_find(rt, data_handle, &data);
    if (!status) status = check_same_rows(self, data);
    if (status) return team_leave(rt->team, status);
    const step_context context = context_for(rt, self);
    move(&context, self, data);
    return team_leave(rt->team, failure_report(team_faulted(rt->team)));
}

hd_status hd_array_scatter(hd_runtime *rt, hd_array handle, hd_data from) {
    return transfer(rt, handle, from, scatter);
}
hd_status hd_array_gather(hd_runtime *rt, hd_array handle, hd_data to) {
    return transfer(rt, handle, to, gather);
}
