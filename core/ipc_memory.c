#include "ipc_memory.h"

#include "observe/calls.h"

_Static_assert(sizeof(memory_head) <= MEMORY_HEAD_BYTES, "a host device's bytes follow the head");

static const char *behind_head(device *self, memory_head *head, void **memory) {
    (void)self;
    *memory = (char *)head + MEMORY_HEAD_BYTES;
    return NULL;
}

static bool host_can_open(const device *self, const memory_head *head) {
    (void)self;
    return !head->is_cuda;
}

const sharing_api host_sharing = {
    .is_in_segment = true, .allocate = behind_head, .can_open = host_can_open, .open = behind_head};

static void describe_block(shared_memory *self, device *where, void *memory) {
    const size_t bytes = shared_head(self)->bytes;
    self->device = where;
    memory_pool_init(&self->no_pool, where->team, where->number, 0);
    self->block = (block){.buffer = {.ptr = memory, .bytes = max_size(bytes, 1), .device = where->number},
                          .pool = &self->no_pool,
                          .requested = bytes,
                          .allocated = true};
}

hd_status shared_memory_create(shared_memory *self, device *where, size_t bytes) {
    const sharing_api *const api = where->backend->sharing;
    if (bytes > SIZE_MAX / 4) return error_set(HD_ERR_MEMORY, "it is larger than any memory");
    const hd_status status = segment_create(&self->segment, SEGMENT_OF_DATUM,
                                            MEMORY_HEAD_BYTES + (api->is_in_segment ? block_size(bytes) : 0));
    if (status) return status;
    shared_head(self)->bytes = bytes;
    shared_head(self)->is_cuda = where->backend->is_cuda;
    void *memory = NULL;
    pthread_rwlock_rdlock(&where->team->memory_calls);
    const char *const error = api->allocate(where, shared_head(self), &memory);
    pthread_rwlock_unlock(&where->team->memory_calls);
    if (error) {
        segment_close(&self->segment);
        return error_set(HD_ERR_MEMORY, "%s", error);
    }
    describe_block(self, where, memory);
    return HD_OK;
}

static hd_status open_on_device(shared_memory *self, hd_team *team, device *wanted) {
    memory_head *const head = shared_head(self);
    device *where = NULL;
    for (int number = 0; !where && number < team->device_count; number++) {
        device *const each = team->devices[number];
        if ((!wanted || each == wanted) && each->backend->sharing->can_open(each, head)) where = each;
    }
    if (!where)
        return error_set(HD_ERR_UNSUPPORTED, "the handle is of memory of %s, which %s %s map",
                         head->is_cuda ? "a GPU" : "a host device",
                         wanted ? wanted->label : "no device of this runtime", wanted ? "cannot" : "can");
    void *memory = NULL;
    pthread_rwlock_rdlock(&team->memory_calls);
    const char *const error = where->backend->sharing->open(where, head, &memory);
    pthread_rwlock_unlock(&team->memory_calls);
    if (error) return error_set(HD_ERR_UNSUPPORTED, "%s cannot map the memory: %s", where->label, error);
    describe_block(self, where, memory);
    return HD_OK;
}

hd_status shared_memory_open(shared_memory *self, hd_team *team, device *wanted, const void *handle) {
    hd_status status = segment_open(&self->segment, SEGMENT_OF_DATUM, handle, MEMORY_HEAD_BYTES);
    if (!status) status = open_on_device(self, team, wanted);
    if (status) segment_close(&self->segment);
    return status;
}

bool shared_memory_close(shared_memory *self, bool is_last_try) {
    const sharing_api *const api = self->device->backend->sharing;
    segment_withdraw(&self->segment);
    const bool is_needed =
        !api->is_in_segment && !self->segment.is_import && segment_has_importers(&self->segment);
    if (is_needed && !is_last_try) return false;
    if (!is_needed && !api->is_in_segment) {
        pthread_rwlock_rdlock(&self->device->team->memory_calls);
        api->close(self->device, self->block.buffer.ptr, self->segment.is_import);
        pthread_rwlock_unlock(&self->device->team->memory_calls);
    }
    segment_close(&self->segment);
    return true;
}

hd_status shared_memory_list(shared_memory *self, const char *name) {
    hd_team *const team = self->device->team;
    if (!vec_push(&team->user_memory, &self->block)) return error_no_memory();
    block **place = team->user_memory.at + team->user_memory.count - 1;
    for (;
         place > team->user_memory.at && (uintptr_t)place[-1]->buffer.ptr > (uintptr_t)self->block.buffer.ptr;
         place--)
        *place = place[-1];
    *place = &self->block;
    /* It is not watched for reads of what nobody wrote, as the checker does not see the other processes. */
    observe_datum(team, &self->block.buffer, name, self->block.requested);
    observe_release(team, &self->block);
    return HD_OK;
}

void shared_memory_unlist(shared_memory *self) {
    hd_team *const team = self->device->team;
    size_t kept = 0;
    for (size_t i = 0; i < team->user_memory.count; i++)
        if (team->user_memory.at[i] != &self->block) team->user_memory.at[kept++] = team->user_memory.at[i];
    team->user_memory.count = kept;
    observe_release(team, &self->block);
}
