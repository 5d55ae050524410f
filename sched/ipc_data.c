/* Shared data. Each wraps memory of a device that other processes map too, so to the rest of the scheduler it
 * is an ordinary datum whose home is there. */
#include "by_hand.h"
#include "call.h"
#include "ipc_parts.h"

_Static_assert(sizeof(hd_ipc_handle) == sizeof(segment_handle), "a handle has no spare bytes");
_Static_assert(sizeof(datum_label) <= MEMORY_LABEL_BYTES, "the label has its place");

static bool is_open(const hd_runtime *rt, const share *self) { return slots_find(&rt->data, self->data.id); }

hd_status share_find(hd_runtime *rt, hd_data handle, share **found) {
    datum *data;
    const hd_status status = datum_find(rt, handle, &data);
    if (status) return status;
    LIST_FOREACH(*found, &rt->ipc->shares, link) {
        if ((*found)->data.id == handle.id) return HD_OK;
    }
    return error_set(HD_ERR_INVALID, "'%s' is not from hd_ipc_alloc or hd_ipc_import", data->name);
}

share *share_of_token(const hd_runtime *rt, uint64_t token) {
    share *each;
    LIST_FOREACH(each, &rt->ipc->shares, link) {
        if (each->memory.segment.handle.token == token && is_open(rt, each)) return each;
    }
    return NULL;
}

static void share_free(share *self) {
    buffer_clean(&self->memory.block.buffer);
    free(self);
}

static void run_release(op *work, void *cuda_stream) {
    (void)cuda_stream;
    shared_memory_close(&((share *)work->owner)->memory, false);
}

static void retire_release(op *work) {
    share *const self = work->owner;
    self->is_releasing = false;
    if (self->memory.segment.head) return; /* importers still have it */
    LIST_REMOVE(self, link);
    share_free(self);
}

/* Once no task uses it. After a fault the order may have gaps, so it stays until the runtime ends. */
static void release(hd_team *team, share *self) {
    shared_memory_unlist(&self->memory);
    op *const work = team_faulted(team) ? NULL : after_all_streams(team);
    self->is_releasing = true;
    if (!work) return;
    work->kind = OP_RUN;
    work->name = "a release";
    work->owner = self;
    work->run = run_release;
    work->retire = retire_release;
    op_write(work, &self->memory.block.buffer);
    op_emit_alone(work, RUN_IN_COPY_POOL);
}

/* Those that importers kept alive, and those whose datum was ended with hd_unwrap. */
static void release_leftovers(hd_runtime *rt) {
    share *each;
    LIST_FOREACH(each, &rt->ipc->shares, link) {
        const datum *const past = slots_find_past(&rt->data, each->data.id);
        const bool is_used = past && past->slot.id == each->data.id && past->references;
        if (!is_used && !each->is_releasing) release(rt->team, each);
    }
}

void shares_destroy(hd_runtime *rt) {
    for (share *each = LIST_FIRST(&rt->ipc->shares), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        shared_memory_unlist(&each->memory);
        shared_memory_close(&each->memory, true);
        share_free(each);
    }
}

static hd_status wrap(hd_runtime *rt, share *self, hd_ipc_datum *result) {
    const datum_label *const label = share_label(self);
    const block *const memory = &self->memory.block;
    if (share_of_token(rt, self->memory.segment.handle.token))
        return error_set(HD_ERR_INVALID, "this runtime has imported '%s' already", label->name);
    datum *made;
    hd_status status = shared_memory_list(&self->memory, label->name);
    if (!status)
        status = datum_create(rt,
                              &(hd_data_desc){.name = label->name,
                                              .host = memory->buffer.ptr,
                                              .bytes = memory->requested,
                                              .shape = label->shape},
                              &made);
    if (status) {
        shared_memory_unlist(&self->memory);
        return status;
    }
    made->is_shared = true;
    /* Not through the descriptor, where 0 would mean all. */
    self->known_length = made->first_length = made->home.stamp.length = atomic_load(&label->length);
    made->may_be_short = made->first_length < made->capacity;
    self->data.id = made->slot.id;
    LIST_INSERT_HEAD(&rt->ipc->shares, self, link);
    *result = (hd_ipc_datum){.data = self->data,
                             .view = use_view(&(use){.data = made, .replica = &made->home}),
                             .device = memory->buffer.device};
    memcpy(&result->handle, &self->memory.segment.handle, sizeof result->handle);
    return HD_OK;
}

/* Without the lock. Takes over a share whose memory is open. */
static hd_status adopt(hd_runtime *rt, share *self, hd_ipc_datum *result) {
    team_lock(rt->team);
    const hd_status status = team_leave(rt->team, wrap(rt, self, result));
    if (!status) return HD_OK;
    shared_memory_close(&self->memory, true);
    share_free(self);
    return status;
}

/* As ipc_enter. `*where` is NULL if any device will do. */
static hd_status enter_to_map(hd_runtime *rt, const char *function, hd_place on, device **where) {
    if (!rt) return error_null("the runtime");
    hd_status status = call_forbid_wait(rt->team, function);
    if (!status) status = ipc_enter(rt, function);
    if (status) return status;
    release_leftovers(rt);
    if (on.kind == HD_ON_DEVICE)
        status = team_check_device(rt->team, on.device);
    else if (on.kind != HD_ANYWHERE)
        status = error_set(HD_ERR_INVALID, "a shared datum lies on a device: name one with hd_on_device");
    if (status) return team_leave(rt->team, status);
    *where = on.kind == HD_ON_DEVICE ? rt->team->devices[on.device] : NULL;
    return HD_OK;
}

/* Checks a descriptor and fills in its defaults, by way of a datum that takes no memory. */
static hd_status describe(hd_runtime *rt, hd_data_desc desc, datum_label *label, size_t *bytes) {
    if (desc.host || desc.memory || desc.owner.kind)
        return error_set(HD_ERR_INVALID, "'%s': hd_ipc_alloc takes no .host, .memory or .owner",
                         desc.name ? desc.name : "unnamed");
    desc.on = (hd_place){0};
    datum *trial;
    const hd_status status = datum_create(rt, &desc, &trial);
    if (status) return status;
    name_copy(label->name, sizeof label->name, trial->name);
    label->shape = trial->shape;
    label->length = trial->first_length;
    *bytes = trial->capacity;
    datum_close(rt, trial);
    return HD_OK;
}

hd_status hd_ipc_alloc_sized(hd_runtime *rt, const hd_data_desc *given, size_t size, hd_ipc_datum *result) {
    if (!given || !result) return error_null("the datum's descriptor or the place for the datum");
    hd_data_desc desc;
    datum_label label = {0};
    device *where = NULL;
    size_t bytes = 0;
    hd_status status = descriptor_read(&desc, sizeof desc, given, size);
    if (!status) status = enter_to_map(rt, "hd_ipc_alloc", desc.on, &where);
    if (!status) status = team_leave(rt->team, describe(rt, desc, &label, &bytes));
    if (status) return status;
    if (!where) where = rt->team->devices[0];
    share *const self = calloc(1, sizeof *self);
    if (!self) return error_no_memory();
    status = shared_memory_create(&self->memory, where, bytes);
    if (status) {
        free(self);
        return error_set(status, "cannot allocate %zu bytes to share '%s' on %s: %s", bytes, label.name,
                         where->label, hd_last_error());
    }
    memcpy(share_label(self), &label, sizeof label);
    return adopt(rt, self, result);
}

hd_status hd_ipc_import(hd_runtime *rt, const hd_ipc_handle *handle, hd_place on, hd_ipc_datum *result) {
    if (!handle || !result) return error_null("the handle or the place for the datum");
    device *where = NULL;
    hd_status status = enter_to_map(rt, "hd_ipc_import", on, &where);
    if (status) return status;
    team_unlock(rt->team);
    share *const self = calloc(1, sizeof *self);
    if (!self) return error_no_memory();
    status = shared_memory_open(&self->memory, rt->team, where, handle);
    if (!status) return adopt(rt, self, result);
    free(self);
    return status;
}

static void release_behind(task *end) { release(end->rt->team, end->context); }

hd_status ipc_free(hd_runtime *rt, hd_data handle) {
    share *self;
    hd_status status = recording_forbid(rt, "hd_free");
    if (!status) status = capture_forbid(rt);
    if (!status) status = share_find(rt, handle, &self);
    if (status) return status;
    task *const end = datum_end_task(rt, slots_find(&rt->data, handle.id), true);
    if (!end) return error_no_memory();
    segment_withdraw(&self->memory.segment);
    self->is_releasing = true;
    end->context = self;
    end->on_finish = release_behind;
    graph_insert(end);
    release_leftovers(rt);
    return HD_OK;
}
