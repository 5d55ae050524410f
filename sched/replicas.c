/* Coherence: which memories hold a datum's current version, and the copies that bring it to one more. */
#include "copy.h"
#include "runtime.h"

static buffer *valid_replica(datum *self, int number) {
    if (number == HD_HOST && self->wrapped) return self->wrapped_is_valid ? &self->wrapped_memory : NULL;
    for (size_t i = 0; i < self->replicas.count; i++)
        if (self->replicas.at[i]->buffer.device == number) return &self->replicas.at[i]->buffer;
    return NULL;
}

static void remove_replica(datum *self, size_t index) {
    block *const removed = self->replicas.at[index];
    self->replicas.at[index] = self->replicas.at[--self->replicas.count];
    if (removed->buffer.device != HD_HOST) self->on_devices &= ~(UINT64_C(1) << removed->buffer.device);
    block_give_back(removed);
}

static void keep_only(datum *self, const buffer *kept, failure *lost) {
    for (size_t i = self->replicas.count; i-- > 0;)
        if (&self->replicas.at[i]->buffer != kept) remove_replica(self, i);
    self->wrapped_is_valid = kept == &self->wrapped_memory;
    if (self->lost == lost) return;
    failure_drop(self->lost);
    self->lost = failure_hold(lost);
}

void replicas_drop(datum *self, failure *cause) { keep_only(self, NULL, cause); }

/* A replica whose allocation failed gets another try, unless it is all there is of a version that is read. */
static void forget_broken(const use *wanted) {
    datum *const self = wanted->data;
    for (size_t i = self->replicas.count; i-- > 0;)
        if (self->replicas.at[i]->broken &&
            (wanted->mode == HD_WRITE || self->replicas.count > 1 || self->wrapped_is_valid))
            remove_replica(self, i);
}

static bool needs_block(const use *wanted, int number) {
    if (!wanted->mode) return false;
    if (number != HD_HOST) return !datum_is_on(wanted->data, number);
    return !wanted->data->wrapped && !valid_replica(wanted->data, HD_HOST);
}

size_t replicas_missing_bytes(const task *self, int number) {
    size_t bytes = self->scratch_bytes ? block_size(self->scratch_bytes) : 0;
    for (size_t i = 0; i < self->uses.count; i++)
        if (needs_block(&self->uses.at[i], number))
            bytes = min_size(bytes + block_size(self->uses.at[i].data->capacity), SIZE_MAX / 2);
    return bytes;
}

static bool reserve(task *self) {
    memory_pool *const pool = team_memory(self->rt->team, self->device);
    if (replicas_missing_bytes(self, self->device) > memory_pool_room(pool)) return false;
    if (self->scratch_bytes) self->scratch = block_take(pool, self->scratch_bytes);
    bool complete = self->scratch || !self->scratch_bytes;
    for (size_t i = 0; complete && i < self->uses.count; i++) {
        use *const each = &self->uses.at[i];
        if (!needs_block(each, self->device)) continue;
        if (vec_reserve(&each->data->replicas, each->data->replicas.count + 1))
            each->reserved = block_take(pool, each->data->capacity);
        complete = each->reserved;
    }
    for (size_t i = 0; !complete && i < self->uses.count; i++)
        if (self->uses.at[i].reserved) block_give_back(self->uses.at[i].reserved);
    if (!complete && self->scratch) block_give_back(self->scratch);
    return complete;
}

/* Higher is better: a peer, the host, any device, and last a replica whose allocation may yet fail, as a copy
 * of that would be invalid for no fault of the data. */
static int source_rank(const hd_team *team, const buffer *source, bool allocated, int number) {
    if (!allocated) return 1;
    if (source->device == HD_HOST) return 3;
    return number != HD_HOST && team->devices[number]->info.peers >> source->device & 1 ? 4 : 2;
}

/* NULL if nothing has been written yet. */
static buffer *best_source(const hd_team *team, datum *self, int number) {
    buffer *best = self->wrapped_is_valid ? &self->wrapped_memory : NULL;
    int best_rank = best ? source_rank(team, best, true, number) : 0;
    for (size_t i = 0; i < self->replicas.count; i++) {
        block *const each = self->replicas.at[i];
        /* The first is the original, unless the wrapped memory is. */
        const int rank =
            source_rank(team, &each->buffer, each->allocated || (!i && !self->wrapped_is_valid), number);
        if (rank <= best_rank) continue;
        best = &each->buffer;
        best_rank = rank;
    }
    return best;
}

static void fetch(const task *reader, datum *self, buffer *to) {
    hd_team *const team = reader->rt->team;
    const size_t row_bytes = self->shape.columns * self->shape.element_bytes;
    copy_request request = {.to = to,
                            .from = best_source(team, self, to->device),
                            .bytes = self->capacity,
                            .urgent = reader->kind == TASK_BODY && task_is_urgent(reader)};
    if (self->shape.pitch > row_bytes) request.rows = (row_layout){row_bytes, self->shape.pitch};
    if (request.from)
        copy_emit(team, &request);
    else
        zero_emit(team, to, self->capacity, self->first_length, request.urgent);
}

static void add_replica(const task *self, use *wanted) {
    datum *const data = wanted->data;
    wanted->replica = wanted->reserved ? &wanted->reserved->buffer : &data->wrapped_memory;
    if (wanted->mode & HD_READ) fetch(self, data, wanted->replica);
    if (wanted->reserved)
        data->replicas.at[data->replicas.count++] = wanted->reserved;
    else
        data->wrapped_is_valid = true;
    if (self->device != HD_HOST) data->on_devices |= UINT64_C(1) << self->device;
}

bool replicas_prepare(task *self) {
    for (size_t i = 0; i < self->uses.count; i++) forget_broken(&self->uses.at[i]);
    if (!reserve(self)) return false;
    for (size_t i = 0; i < self->uses.count; i++) {
        use *const each = &self->uses.at[i];
        each->replica = valid_replica(each->data, self->device);
        if (!each->replica) add_replica(self, each);
    }
    return true;
}

void replicas_commit(task *self) {
    for (size_t i = 0; i < self->uses.count; i++)
        if (self->uses.at[i].mode & HD_WRITE || self->is_final)
            keep_only(self->uses.at[i].data, self->uses.at[i].replica, NULL);
    if (self->scratch) block_give_back(self->scratch);
}
