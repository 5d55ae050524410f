/* Making, flushing and ending data. */
#include "by_hand.h"
#include "call.h"
#include "copy.h"
#include "ranks/across.h"
#include "runtime.h"

static hd_status complete_shape(hd_data_desc *desc) {
    hd_shape *const shape = &desc->shape;
    if (descriptor_check_unknown(shape->reserved, sizeof shape->reserved)) return HD_ERR_UNSUPPORTED;
    if (!shape->element_bytes) shape->element_bytes = 1;
    if (!shape->rows) shape->rows = 1;
    if (!shape->columns)
        shape->columns = (shape->pitch ? shape->pitch : desc->bytes / shape->rows) / shape->element_bytes;
    size_t row_bytes = 0, span = 0;
    bool overflow = __builtin_mul_overflow(shape->columns, shape->element_bytes, &row_bytes);
    if (!shape->pitch) shape->pitch = row_bytes;
    overflow = overflow || __builtin_mul_overflow(shape->rows - 1, shape->pitch, &span) ||
               __builtin_add_overflow(span, row_bytes, &span);
    if (!desc->bytes) desc->bytes = span;
    if (overflow) return error_set(HD_ERR_INVALID, "the shape of '%s' is larger than any memory", desc->name);
    if (shape->pitch < row_bytes || (!row_bytes && desc->bytes))
        return error_set(HD_ERR_INVALID, "the rows of '%s' do not fit its pitch of %zu bytes", desc->name,
                         shape->pitch);
    if (span > desc->bytes)
        return error_set(HD_ERR_INVALID, "the shape of '%s' spans %zu bytes, more than its %zu", desc->name,
                         span, desc->bytes);
    if (desc->length > desc->bytes)
        return error_set(HD_ERR_INVALID, "the length of '%s', %zu bytes, is past its capacity of %zu",
                         desc->name, desc->length, desc->bytes);
    return HD_OK;
}

/* The caller's own allocation on a GPU may count for any slice of it. */
static hd_status choose_owner(const hd_team *team, const hd_data_desc *desc, buffer *memory) {
    const int wanted = desc->on.kind == HD_ON_DEVICE ? desc->on.device : HD_HOST;
    if (desc->on.kind == HD_ANYWHERE ? desc->on.device
                                     : desc->on.kind != HD_ON_DEVICE && desc->on.kind != HD_ON_HOST)
        return error_set(HD_ERR_INVALID, "it has a bad place: use hd_on_device");
    if (desc->on.kind == HD_ANYWHERE || wanted == memory->device) return HD_OK;
    const hd_status status = wanted == HD_HOST ? HD_OK : team_check_device(team, wanted);
    if (status) return status;
    const hd_device_info *const found =
        memory->device == HD_HOST ? NULL : &team->devices[memory->device]->info;
    if (!found || wanted == HD_HOST || found->kind != HD_DEVICE_SLICE ||
        found->gpu != team->devices[wanted]->info.gpu)
        return error_set(HD_ERR_INVALID, "it is memory of %s, not of %s", team_label(team, memory->device),
                         team_label(team, wanted));
    memory->device = wanted;
    return HD_OK;
}

static hd_status locate_wrapped(hd_team *team, hd_data_desc *desc, buffer *memory) {
    hd_status status = memory_locate(team, desc->host, desc->bytes, memory);
    if (!status) status = choose_owner(team, desc, memory);
    if (status) return error_set(status, "'%s': %s", desc->name, hd_last_error());
    const bool managed = memory->kind == HD_MEMORY_MANAGED;
    if (desc->memory == HD_MEMORY_MANAGED && !managed)
        return error_set(HD_ERR_INVALID, "'%s' is not managed memory", desc->name);
    if (desc->memory == HD_MEMORY_MAPPED && (managed || memory->pageable || memory->device != HD_HOST))
        return error_set(HD_ERR_INVALID, "'%s' is not pinned host memory, so it cannot be mapped",
                         desc->name);
    if (managed) desc->memory = HD_MEMORY_MANAGED;
    return HD_OK;
}

datum *datum_new(hd_runtime *rt, const char *name) {
    datum *const self = slots_take(&rt->data);
    if (!self) return NULL;
    memset(&self->references, 0, sizeof *self - offsetof(datum, references));
    self->readers.count = 0;
    self->references = 1;
    self->rt = rt;
    self->home.device = HD_HOST;
    sharing_reset(self);
    strncat(self->name, name, sizeof self->name - 1);
    return self;
}

hd_status datum_create(hd_runtime *rt, const hd_data_desc *given, datum **made) {
    hd_data_desc desc = *given;
    buffer memory = {.device = HD_HOST};
    if (!desc.name) desc.name = "unnamed";
    if (desc.memory > HD_MEMORY_MANAGED || (!desc.host && desc.on.kind))
        return error_set(HD_ERR_INVALID, "'%s' has an unknown kind of memory, or a place but nothing to wrap",
                         desc.name);
    hd_status status = complete_shape(&desc);
    if (!status && desc.host) status = locate_wrapped(rt->team, &desc, &memory);
    if (status) return status;
    datum *const self = datum_new(rt, desc.name);
    if (!self) return error_no_memory();
    self->capacity = desc.bytes;
    self->first_length = memory.stamp.length = desc.length ? desc.length : desc.bytes;
    self->may_be_short = self->first_length < self->capacity;
    self->shape = desc.shape;
    self->memory = (hd_memory_kind)desc.memory;
    self->wrapped = self->is_lent = desc.host;
    self->home = memory;
    if (self->wrapped) replica_add(rt, self, NULL, false, false);
    *made = self;
    return HD_OK;
}

void datum_close(hd_runtime *rt, datum *self) {
    self->slot.open = false;
    datum_drop(rt, self);
}

size_t datum_payload(const datum *self) {
    if (self->part_of || !datum_has_gaps(self)) return self->capacity;
    return bytes_without_gaps(self->capacity, datum_row_bytes(self), self->shape.pitch);
}

copy_side datum_side(const datum *self, buffer *replica, size_t position) {
    const size_t pitch = datum_pitch_in(self, replica), row_bytes = datum_row_bytes(self);
    copy_side side = {.of = replica, .pitch = row_bytes && pitch > row_bytes ? pitch : 0};
    side.offset = copy_side_at(&side, row_bytes, position);
    return side;
}

hd_status datum_find(hd_runtime *rt, hd_data handle, datum **found) {
    *found = slots_find(&rt->data, handle.id);
    if (*found) return HD_OK;
    return error_set(HD_ERR_STALE,
                     "stale data handle: it was unwrapped or freed, or is not from this runtime");
}

hd_status datum_find_use(hd_runtime *rt, hd_use wanted, datum **found) {
    const bool plain = (wanted.mode && wanted.mode <= HD_RW) || wanted.mode == (HD_READ | HD_IN_PLACE);
    if (wanted.mode & HD_SHARDED)
        return error_set(HD_ERR_INVALID, "a use of an array is for hd_array_submit");
    if (wanted.mode != HD_REDUCE && (!plain || wanted.operation))
        return error_set(HD_ERR_INVALID,
                         "a use must come from hd_read, hd_write, hd_rw, hd_read_in_place or hd_reduce");
    return datum_find(rt, wanted.data, found);
}

static void release_contents(datum *self) {
    replicas_drop(self, NULL);
    buffer_clean(&self->home);
    self->home = (buffer){0};
}

void datum_drop(hd_runtime *rt, datum *self) {
    if (--self->references) return;
    release_contents(self);
    slots_recycle(&rt->data, &self->slot);
}

void datum_clean(void *object) {
    datum *const self = object;
    release_contents(self);
    free(self->sent_to.at);
    free(self->readers.at);
    free(self->replicas.at);
}

static task *bookkeeping_task(hd_runtime *rt, task_kind kind, datum *self, uint32_t mode) {
    task *const made = task_new(rt, kind, kind == TASK_FLUSH ? "hd_flush" : "hd_unwrap");
    use *const only = made ? task_add_use(made, self, mode) : NULL;
    if (only) {
        only->where = AT_HOME;
        return made;
    }
    if (made) task_discard(made);
    team_fault_no_memory(rt->team);
    return NULL;
}

task *datum_flush_task(hd_runtime *rt, datum *self) {
    return bookkeeping_task(rt, TASK_FLUSH, self, HD_READ);
}

task *datum_end_task(hd_runtime *rt, datum *self, bool write_back) {
    batches_close(rt);
    views_switch(rt, self, NULL, NULL, write_back && self->is_lent);
    partitions_end(rt, self);
    groups_settle(rt, self, write_back);
    task *const made = bookkeeping_task(rt, TASK_UNWRAP, self, HD_WRITE);
    if (!made) return NULL;
    made->write_back = write_back && self->wrapped;
    datum_close(rt, self);
    return made;
}

static hd_status create(hd_runtime *rt, const hd_data_desc *given, size_t size, bool wrap, hd_data *handle) {
    if (!rt || !given || !handle)
        return error_null("the runtime, the datum's descriptor or the place for its handle");
    hd_data_desc desc;
    hd_status status = descriptor_read(&desc, sizeof desc, given, size);
    int rank = EVERY_RANK;
    if (!status) status = sharing_read_owner(rt, &desc, &rank);
    if (status) return status;
    const bool is_elsewhere = wrap && rank != EVERY_RANK && rank != hd_rank(rt);
    if (is_elsewhere) {
        desc.host = NULL;
        desc.on = (hd_place){0};
    }
    if (!is_elsewhere && wrap != (desc.host != NULL))
        return error_set(HD_ERR_INVALID, "'%s': hd_wrap needs .host, and hd_alloc takes none",
                         desc.name ? desc.name : "unnamed");
    team_lock(rt->team);
    datum *made;
    status = datum_create(rt, &desc, &made);
    if (status) return team_leave(rt->team, status);
    made->is_lent = wrap;
    if (rt->ranks) sharing_begin(made, rank);
    handle->id = made->slot.id;
    return team_leave(rt->team, HD_OK);
}

hd_status hd_wrap_sized(hd_runtime *rt, const hd_data_desc *desc, size_t size, hd_data *data) {
    return create(rt, desc, size, true, data);
}

hd_status hd_alloc_sized(hd_runtime *rt, const hd_data_desc *desc, size_t size, hd_data *data) {
    return create(rt, desc, size, false, data);
}

/* Takes the lock and finds the datum. After an error the lock is not held. */
static hd_status datum_enter(hd_runtime *rt, hd_data handle, datum **found) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    const hd_status status = datum_find(rt, handle, found);
    if (status) team_unlock(rt->team);
    return status;
}

/* Besides its handle and recordings. */
static size_t users_of(const datum *self) { return self->references - self->recorded_uses - self->slot.open; }

static bool is_unused(const void *data) { return users_of(data) <= 1; /* the waiter */ }

static hd_status wait_until_unused(hd_runtime *rt, datum *self) {
    self->references++;
    const hd_status status = runtime_wait(rt, &(errand){"hd_unwrap", .is_patient = true}, is_unused, self);
    datum_drop(rt, self);
    return status;
}

/* The datum or a part that has its values, if tasks are left on it. The last part is apt to be used longest.
 */
static datum *still_in_use(hd_runtime *rt, datum *whole) {
    batches_close(rt);
    for (size_t i = whole->view ? whole->view->count : 0; i-- > 0;)
        if (users_of(whole->view->data[i])) return whole->view->data[i];
    return users_of(whole) ? whole : NULL;
}

static hd_status check_wait_across_ranks(hd_runtime *rt, const datum *whole) {
    batches_close(rt);
    hd_status status = ranks_check_wait_for(whole, HD_WRITE);
    for (size_t i = 0; !status && whole->view && i < whole->view->count; i++)
        status = ranks_check_wait_for(whole->view->data[i], HD_WRITE);
    return status;
}

/* A wait that can end in HD_ERR_DEADLOCK comes first, while the handle is still good for another try. */
static hd_status prepare_to_wait(hd_runtime *rt, datum *self) {
    hd_status status = call_forbid_wait(rt->team, "hd_unwrap without on_free");
    if (status || !runtime_caller_holds_acquire(rt)) return status;
    if (rt->ranks) return check_wait_across_ranks(rt, self);
    const hd_data handle = {self->slot.id};
    for (datum *busy; !status && (busy = still_in_use(rt, self));) {
        status = wait_until_unused(rt, busy);
        if (!status) status = datum_find(rt, handle, &self);
    }
    return status;
}

static hd_status unwrap(hd_runtime *rt, datum *self, const hd_unwrap_desc *desc) {
    if (self->part_of)
        return error_set(HD_ERR_INVALID, "'%s' is a part: it ends with its partition", self->name);
    const bool waits = self->is_lent && !desc->on_free;
    hd_status status = recording_forbid(rt, self->is_lent ? "hd_unwrap" : "hd_free");
    if (!status && waits) status = prepare_to_wait(rt, self);
    if (status) return status;
    datum *const outcome = rt->ranks && waits && !desc->discard ? ranks_begin_unwrap(self) : NULL;
    task *const end = datum_end_task(rt, self, !desc->discard);
    if (!end) return error_no_memory();
    end->on_free = desc->on_free;
    end->context = desc->context;
    graph_insert(end);
    if (waits) status = runtime_wait_task(&(errand){"hd_unwrap", end, .is_patient = true});
    return outcome ? ranks_conclude_unwrap(outcome, status) : status;
}

hd_status hd_unwrap_sized(hd_runtime *rt, hd_data handle, const hd_unwrap_desc *given, size_t size) {
    hd_unwrap_desc desc;
    datum *found;
    hd_status status = descriptor_read(&desc, sizeof desc, given, size);
    if (!status) status = datum_enter(rt, handle, &found);
    return status ? status : team_leave(rt->team, unwrap(rt, found, &desc));
}

hd_status hd_free(hd_runtime *rt, hd_data handle) {
    datum *found;
    const hd_status status = datum_enter(rt, handle, &found);
    if (status) return status;
    if (found->is_shared) return team_leave(rt->team, ipc_free(rt, handle));
    if (found->is_lent && !found->part_of)
        return team_leave(rt->team,
                          error_set(HD_ERR_INVALID, "'%s' is wrapped: end it with hd_unwrap", found->name));
    return team_leave(rt->team, unwrap(rt, found, &(hd_unwrap_desc){0}));
}

hd_status hd_flush(hd_runtime *rt, hd_data handle) {
    datum *found;
    const hd_status status = datum_enter(rt, handle, &found);
    if (status) return status;
    task *const flush = datum_flush_task(rt, found);
    if (flush) graph_submit(flush);
    return team_leave(rt->team, flush ? HD_OK : error_no_memory());
}

hd_status hd_prefetch(hd_runtime *rt, hd_data handle, int number) {
    if (!rt) return error_null("the runtime");
    datum *found;
    hd_status status = team_check_device(rt->team, number);
    if (!status) status = datum_enter(rt, handle, &found);
    if (status) return status;
    task *const hint = datum_flush_task(rt, found);
    if (!hint) return team_leave(rt->team, error_no_memory());
    hint->name = "hd_prefetch";
    hint->is_hint = true;
    hint->uses.at[0].where = number;
    graph_submit(hint);
    return team_leave(rt->team, HD_OK);
}
