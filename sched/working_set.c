/* The memory that a task needs at once. It gets all of it or none, so tasks cannot starve each other. */
#include "bundle.h"
#include "memory_kinds.h"

static size_t add_capped(size_t total, size_t bytes) {
    return min_size(total + block_size(bytes), SIZE_MAX / 2);
}

static bool needs_block(const use *wanted, int number) {
    datum *const data = wanted->data;
    if (!wanted->mode || (data->wrapped && number == data->home.device)) return false;
    return number == HD_HOST ? !replica_on(data, HD_HOST) : !datum_is_on(data, number);
}

size_t working_set_missing(const task *self, int site, int number) {
    size_t bytes = self->scratch_bytes && number == site ? block_size(self->scratch_bytes) : 0;
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        if (needs_block(each, number) && use_location(self->rt->team, each, site) == number)
            bytes = add_capped(bytes, each->data->capacity);
    }
    return bytes;
}

size_t working_set_most(const task *self) {
    size_t bytes = self->scratch_bytes ? block_size(self->scratch_bytes) : 0;
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        if (each->mode && (each->where >= 0 || (each->where == AT_SITE && task_site(self) != HD_HOST)))
            bytes = add_capped(bytes, each->data->capacity);
    }
    return bytes;
}

/* A stretch's use on one device does not hold the datum's replicas on the others. */
static bool is_elsewhere(const task *self, const use *each, int number) {
    return self->bundle && each->where >= 0 && each->where != number;
}

/* Of the task's replicas that the device has already, and that eviction must leave. */
static size_t present_bytes(const task *self, int number) {
    size_t bytes = 0;
    for (size_t i = 0; i < self->uses.count; i++) {
        datum *const data = self->uses.at[i].data;
        if (is_elsewhere(self, &self->uses.at[i], number)) continue;
        const buffer *const there = self->uses.at[i].first == i ? replica_on(data, number) : NULL;
        if (there && there != &data->home) bytes += there->bytes;
    }
    return bytes;
}

/* Those on which the task may need new memory. */
static uint64_t devices_involved(const task *self, int site) {
    uint64_t devices = site == HD_HOST ? 0 : UINT64_C(1) << site;
    for (size_t i = 0; (self->kind != TASK_BODY || self->bundle) && i < self->uses.count; i++)
        if (self->uses.at[i].where >= 0) devices |= UINT64_C(1) << self->uses.at[i].where;
    return devices;
}

static fit fit_on(const task *self, int site, int number) {
    const memory_pool *const pool = team_memory(self->rt->team, number);
    const size_t missing = working_set_missing(self, site, number), room = memory_pool_room(pool);
    if (missing <= room) return FITS;
    const size_t needed = missing + present_bytes(self, number);
    if (needed > pool->capacity) return NEVER_FITS;
    const size_t reachable = runtime_memory(self->rt, number);
    return needed + eviction_held_bytes(self->rt, number) <= reachable ? FITS_BY_EVICTING : FITS_LATER;
}

fit working_set_fit(const task *self, int site) {
    fit worst = FITS;
    for (uint64_t left = devices_involved(self, site); left; left &= left - 1) {
        const fit here = fit_on(self, site, __builtin_ctzll(left));
        if (here > worst) worst = here;
    }
    return worst;
}

failure *working_set_refusal(const task *self) {
    hd_team *const team = self->rt->team;
    const int site = task_site(self);
    int number = HD_HOST;
    for (uint64_t left = devices_involved(self, site); left; left &= left - 1)
        if (fit_on(self, site, __builtin_ctzll(left)) != FITS) number = __builtin_ctzll(left);
    const memory_pool *const pool = team_memory(team, number);
    const size_t needed = working_set_missing(self, site, number) + present_bytes(self, number);
    /* With room in the pools, what ran out was the memory for their books, or for a write-back. */
    if (working_set_missing(self, site, number) <= memory_pool_room(pool) ||
        (number != HD_HOST && fit_on(self, site, number) == FITS_BY_EVICTING))
        return failure_new(HD_ERR_MEMORY, "task '%s' failed on %s: out of host memory", self->name,
                           team_label(team, site));
    return failure_new(HD_ERR_MEMORY,
                       "task '%s' failed on %s: it needs %zu bytes of memory at once, and there are %zu%s",
                       self->name, team_label(team, number), needed, pool->capacity,
                       needed > pool->capacity ? "" : ", of which too many are in use and cannot be evicted");
}

/* A replica whose allocation failed gets another try, unless it is all there is of a version that is read.
 * One that is being sent stays, as its release would hold up all allocations until the other rank acts. */
static void forget_broken(const use *wanted) {
    datum *const data = wanted->data;
    for (size_t i = data->replicas.count; i-- > 0;)
        if (data->replicas.at[i]->broken && !data->replicas.at[i]->senders &&
            (wanted->mode == HD_WRITE || data->replicas.count > 1 || data->home_is_valid))
            replica_remove(data->replicas.at[i]);
}

static bool make_room(const task *self, int site) {
    const fit space = working_set_fit(self, site);
    if (space != FITS_BY_EVICTING) return space == FITS;
    for (uint64_t left = devices_involved(self, site); left; left &= left - 1) {
        const int number = __builtin_ctzll(left);
        for (size_t i = 0; i < self->uses.count; i++) self->uses.at[i].data->needed_by = 0;
        for (size_t i = 0; i < self->uses.count; i++)
            if (!is_elsewhere(self, &self->uses.at[i], number))
                self->uses.at[i].data->needed_by = self->slot.id;
        if (!eviction_make_room(self, number, working_set_missing(self, site, number))) return false;
    }
    return true;
}

static bool reserve(task *self, int site) {
    hd_team *const team = self->rt->team;
    if (self->scratch_bytes) self->scratch = block_take(team_memory(team, site), self->scratch_bytes);
    bool complete = self->scratch || !self->scratch_bytes;
    for (size_t i = 0; complete && i < self->uses.count; i++) {
        use *const each = &self->uses.at[i];
        const int number = use_location(team, each, site);
        each->replica = each->mode ? replica_on(each->data, number) : NULL;
        if (each->replica || !needs_block(each, number)) continue;
        memory_pool *const pool =
            each->data->memory == HD_MEMORY_MANAGED ? team_managed_memory(team) : team_memory(team, number);
        const block *const last =
            self->bundle && self->bundle->last_blocks ? self->bundle->last_blocks[i] : NULL;
        /* A replay may bring one datum to every device. */
        if (vec_reserve(&each->data->replicas,
                        each->data->replicas.count + (self->bundle ? (size_t)team->device_count : 1)))
            each->reserved = block_take_again(pool, each->data->capacity, last);
        complete = each->reserved;
    }
    for (size_t i = 0; !complete && i < self->uses.count; i++)
        if (self->uses.at[i].reserved) block_give_back(self->uses.at[i].reserved);
    if (!complete && self->scratch) block_give_back(self->scratch);
    return complete;
}

bool working_set_prepare(task *self) {
    const int site = task_site(self);
    for (size_t i = 0; i < self->uses.count; i++) forget_broken(&self->uses.at[i]);
    if (!make_room(self, site) || !reserve(self, site)) return false;
    const bool urgent = task_is_urgent(self) && (self->kind == TASK_BODY || self->kind == TASK_STEP);
    for (size_t i = 0; i < self->uses.count; i++) {
        use *const each = &self->uses.at[i];
        if (each->first != i)
            each->replica = self->uses.at[each->first].replica;
        else if (each->mode && !each->replica)
            each->replica = replica_add(self->rt, each->data, each->reserved, each->mode & HD_READ, urgent);
    }
    return true;
}

void working_set_commit(task *self) {
    for (size_t i = 0; i < self->uses.count; i++)
        if (self->uses.at[i].mode & HD_WRITE || self->is_final)
            replicas_keep_only(self->uses.at[i].data, self->uses.at[i].replica, NULL);
    if (self->scratch) block_give_back(self->scratch);
}
