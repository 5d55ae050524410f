/* Gathering block tasks. This is the whole cost of submitting one, so it makes no task, op or allocation. */
#include "batch.h"

#include "steps.h"

enum {
    LINGER_NS = 200 * MICROSECOND,
    /* An idle device gets the first task at once. Batches then grow, so that it has work while they fill. */
    SECOND_LIMIT = 64,
    GROWTH = 4,
    BATCH_USES = 8 * BATCH_TASKS,
    BATCH_TEXT_BYTES = 256 * BATCH_TASKS,
    MEMBER_USES = 256,
    MEMBER_ARGS_BYTES = 4096,
    SHARE_OF_MEMORY = 4
};

typedef struct request {
    size_t count, bytes;
    datum *data[MEMBER_USES];
    uint8_t modes[MEMBER_USES];
    unsigned conflicts; /* one bit for each open batch that must come first */
} request;

static batch *batch_of(const task *carrier) { return container_of(carrier->bundle, batch, bundle); }

static size_t device_bytes(const datum *data) { return data->memory ? 0 : block_size(data->capacity); }

static size_t flag_bytes(size_t tasks) { return (tasks + 1) * sizeof(uint32_t); }

static batch_pace *pace_of(hd_runtime *rt, int number) {
    return number == ANY_DEVICE ? &rt->batches.anywhere : &rt->loads[number].batches;
}

static void end(task *carrier, bool all_done) {
    batch *const self = batch_of(carrier);
    hd_runtime *const rt = carrier->rt;
    const size_t count = self->roster.members.count;
    hd_counters *const counters = team_counters(rt->team, carrier->device);
    counters->batches += carrier->lane != NULL;
    if (all_done) counters->tasks_done += count;
    for (size_t i = 0; all_done && self->proxies && i < count; i++)
        if (self->roster.members.at[i].proxy) task_end_proxy(self->roster.members.at[i].proxy);
    rt->bundled -= count - 1;
    pace_of(rt, self->key.device)->unfinished--;
    self->next_free = rt->batches.free;
    rt->batches.free = self;
}

static void close_one(hd_runtime *rt, unsigned place) {
    batch *const self = rt->batches.open[place];
    task *const carrier = self->carrier;
    const size_t count = self->roster.members.count;
    const uint16_t others = (uint16_t) ~(1U << place);
    rt->batches.open_set &= others;
    for (size_t i = 0; i < carrier->uses.count; i++) {
        carrier->uses.at[i].data->in_batches &= others;
        carrier->uses.at[i].data->written_in_batches &= others;
    }
    carrier->name = member_name(&self->roster, self->roster.members.at);
    /* Without a budget one size serves all, so that the pool always has it. */
    if (count > 1 && self->key.on_gpu)
        carrier->scratch_bytes = flag_bytes(rt->team->config.memory_bytes ? count : BATCH_TASKS);
    const hd_body cpu = self->roster.members.at[0].cpu;
    self->bundle.timed_as =
        (estimate_key){.body = self->key.on_gpu ? estimate_body(self->key.launch) : cpu,
                       .size_class = BUNDLE_SIZE_CLASSES + (unsigned)__builtin_clzll(count) / 2};
    rt->bundled--;
    pace_of(rt, self->key.device)->unfinished++;
    graph_insert_here(carrier);
}

static void close_set(hd_runtime *rt, unsigned set) {
    for (; set; set &= set - 1) close_one(rt, (unsigned)__builtin_ctz(set));
}

void batches_close_all(hd_runtime *rt) { close_set(rt, rt->batches.open_set); }

static size_t next_limit(batch_pace *pace) {
    pace->limit = !pace->unfinished ? 1 : min_size(max_size(pace->limit * GROWTH, SECOND_LIMIT), BATCH_TASKS);
    return pace->limit;
}

static size_t most_bytes(const hd_runtime *rt, const batch_key *key) {
    size_t least = SIZE_MAX;
    for (uint64_t left = key->eligible; left; left &= left - 1)
        least = min_size(least, runtime_memory(rt, __builtin_ctzll(left)));
    return least / SHARE_OF_MEMORY;
}

static bool open_at(hd_runtime *rt, const batch_key *key, unsigned place) {
    if (!rt->batches.free) rt->batches.free = calloc_aligned(sizeof(batch));
    batch *const self = rt->batches.free;
    task *const carrier = self ? task_new(rt, TASK_BODY, NULL) : NULL;
    if (!carrier) return false;
    rt->batches.free = self->next_free;
    roster_clear(&self->roster);
    self->bundle = (bundle){.roster = &self->roster, .bind = batch_bind, .end = end};
    self->key = *key;
    self->most_bytes = most_bytes(rt, key);
    self->carrier = carrier;
    self->limit = min_size(next_limit(pace_of(rt, key->device)), self->most_bytes / sizeof(uint32_t) + 1);
    self->data_bytes = self->proxies = self->longest_details = 0;
    carrier->bundle = &self->bundle;
    carrier->is_internal = true;
    carrier->group = key->group;
    carrier->rank.priority = key->priority;
    carrier->device = key->device;
    carrier->eligible = key->eligible;
    if (self->limit > 1) {
        const int near = __builtin_ctzll(key->eligible);
        worker_set_alarm(rt->team->devices[near]->owner, LINGER_NS, !rt->batches.open_set);
    }
    rt->batches.open[place] = self;
    rt->batches.open_set |= (uint16_t)(1U << place);
    return true;
}

/* The same datum twice has the modes of both. */
static void merge_repeats(request *wanted) {
    for (size_t i = 0; i < wanted->count; i++) wanted->modes[i] = wanted->modes[wanted->data[i]->seen_at];
}

/* False for what only an ordinary task can do, and for all errors. */
static bool find_uses(hd_runtime *rt, const hd_task_desc *desc, request *wanted) {
    const size_t inline_count = task_desc_inline_uses(desc);
    const uint64_t asker = ~++rt->marks;
    if (desc->more_use_count > MEMBER_USES - inline_count) return false;
    wanted->count = inline_count + desc->more_use_count;
    wanted->conflicts = 0;
    wanted->bytes = 0;
    bool repeats = false;
    for (size_t i = 0; i < wanted->count; i++) {
        const hd_use *const each = i < inline_count ? &desc->uses[i] : &desc->more_uses[i - inline_count];
        datum *const data = slots_find(&rt->data, each->data.id);
        if (!data || !each->mode || each->mode > HD_RW || each->operation ||
            datum_whole(data)->view != data->part_of)
            return false;
        wanted->data[i] = data;
        wanted->modes[i] = (uint8_t)each->mode;
        wanted->conflicts |= each->mode & HD_WRITE ? data->in_batches : data->written_in_batches;
        if (data->seen_by == asker) {
            wanted->modes[data->seen_at] |= wanted->modes[i];
            repeats = true;
        } else {
            data->seen_by = asker;
            data->seen_at = i;
            wanted->bytes += device_bytes(data);
        }
    }
    if (repeats) merge_repeats(wanted);
    return true;
}

static uint64_t gates_before(const hd_runtime *rt, const request *wanted) {
    uint64_t gates = 0;
    for (size_t i = 0; i < wanted->count; i++) gates |= graph_gates(wanted->data[i], wanted->modes[i]);
    for (unsigned left = wanted->conflicts; left; left &= left - 1)
        gates |= rt->batches.open[__builtin_ctz(left)]->key.gates;
    return gates & rt->gates.shut;
}

static bool takes(const hd_runtime *rt, const batch *self, const batch_key *key) {
    return self->key.launch == key->launch && self->key.device == key->device &&
           self->key.group == key->group && self->key.priority == key->priority &&
           self->key.eligible == key->eligible && (self->key.gates & rt->gates.shut) == key->gates;
}

static bool has_memory_for(const batch *self, unsigned place, const request *wanted) {
    if (self->data_bytes + wanted->bytes <= self->most_bytes) return true;
    size_t more = 0;
    for (size_t i = 0; i < wanted->count; i++)
        if (!(wanted->data[i]->in_batches >> place & 1) && wanted->data[i]->seen_at == i)
            more += device_bytes(wanted->data[i]);
    /* Small data may join a datum that is large by itself, while the flags still fit. */
    const size_t total = self->data_bytes + more;
    return total <= self->most_bytes ||
           (more <= self->most_bytes / BATCH_TASKS &&
            total + block_size(flag_bytes(self->limit)) <= SHARE_OF_MEMORY * self->most_bytes);
}

/* The place of an open batch that the task may join, or -1 without memory. */
static int find_place(hd_runtime *rt, const batch_key *key, const request *wanted) {
    for (unsigned left = rt->batches.open_set; left; left &= left - 1) {
        const unsigned place = (unsigned)__builtin_ctz(left);
        const batch *const self = rt->batches.open[place];
        if (!takes(rt, self, key)) continue;
        if (!has_memory_for(self, place, wanted)) break;
        close_set(rt, wanted->conflicts & ~(1U << place));
        return (int)place;
    }
    unsigned closing = wanted->conflicts;
    for (unsigned left = rt->batches.open_set; left; left &= left - 1)
        if (takes(rt, rt->batches.open[__builtin_ctz(left)], key)) closing |= left & -left;
    close_set(rt, closing || rt->batches.open_set != UINT16_MAX ? closing : UINT16_MAX);
    const unsigned place = (unsigned)__builtin_ctz(~(unsigned)rt->batches.open_set);
    return open_at(rt, key, place) ? (int)place : -1;
}

static bool add_use(batch *self, unsigned place, datum *data, uint8_t mode, member_use *added) {
    const uint16_t bit = (uint16_t)(1U << place);
    if (!(data->in_batches & bit)) {
        data->use_in_batch[place] = (uint16_t)self->carrier->uses.count;
        if (!vec_push(&self->roster.is_overwritten, false) || !task_add_use(self->carrier, data, mode))
            return false;
        data->in_batches |= bit;
        self->data_bytes += device_bytes(data);
    }
    const uint32_t index = data->use_in_batch[place];
    if (mode & HD_WRITE) {
        data->written_in_batches |= bit;
        self->carrier->uses.at[index].mode |= HD_WRITE;
        self->carrier->uses.at[index].own_mode |= HD_WRITE;
        self->roster.is_overwritten.at[index] |= mode == HD_WRITE;
    }
    *added = (member_use){.index = index, .mode = mode, .is_full = self->roster.is_overwritten.at[index]};
    return true;
}

static bool give_handle(batch *self, member *added, const char *name, hd_task *handle) {
    task *const proxy = task_new(self->carrier->rt, TASK_BODY, NULL);
    if (!proxy) return false;
    added->proxy = proxy;
    proxy->carrier = self->carrier;
    proxy->has_handle = true;
    handle->id = proxy->slot.id;
    self->proxies++;
    return task_copy_args(proxy, name, NULL, 0);
}

static bool append(hd_runtime *rt, unsigned place, const hd_task_desc *desc, const request *wanted,
                   hd_task *handle) {
    batch *const self = rt->batches.open[place];
    const char *const name = desc->name ? desc->name : "unnamed";
    member *const added = roster_add(&self->roster, name, desc->args, desc->args_bytes, wanted->count);
    if (!added && !self->roster.members.count) {
        rt->batches.open_set &= (uint16_t) ~(1U << place);
        task_discard(self->carrier);
        self->next_free = rt->batches.free;
        rt->batches.free = self;
    }
    if (!added) return false;
    if (rt->team->observer && !vec_push(&self->roster.sources, source_now())) team_fault_no_memory(rt->team);
    added->cpu = desc->cpu;
    added->body = (uint16_t)desc->block->number;
    added->order = ++rt->submission_order;
    rt->bundled++;
    rt->team->tasks_submitted++;
    for (size_t i = 0; i < wanted->count; i++) {
        if (add_use(self, place, wanted->data[i], wanted->modes[i],
                    &self->roster.uses.at[added->first_use + i]))
            continue;
        added->use_count = (uint32_t)i;
        return false;
    }
    self->longest_details =
        max_size(self->longest_details, record_details_bytes(desc->args_bytes, wanted->count));
    return !handle || give_handle(self, added, name, handle);
}

static bool is_full(const batch *self) {
    return self->roster.members.count >= self->limit || self->roster.uses.count >= BATCH_USES ||
           self->roster.text.count >= BATCH_TEXT_BYTES;
}

bool batch_gather(hd_runtime *rt, const hd_task_desc *desc, hd_task *handle) {
    if (rt->ranks) return false;
    batch_key key = {.launch = desc->block->launch, .priority = desc->priority};
    request wanted;
    if (desc->after_count || desc->scratch_bytes || desc->args_bytes > MEMBER_ARGS_BYTES ||
        place_resolve(rt, desc, &key.device, &key.eligible) || key.device == HD_HOST ||
        group_for_request(rt, desc->group, &key.group) || !find_uses(rt, desc, &wanted))
        return false;
    key.on_gpu = key.eligible & rt->backend_devices[ON_CUDA_DEVICES];
    if (key.on_gpu ? !key.launch : !desc->cpu) return false; /* its .omp body serves */
    if (rt->gates.shut) key.gates = gates_before(rt, &wanted);
    const int place = find_place(rt, &key, &wanted);
    if (place < 0 || !append(rt, (unsigned)place, desc, &wanted, handle))
        team_fault_no_memory(rt->team);
    else if (is_full(rt->batches.open[place]))
        close_one(rt, (unsigned)place);
    return true;
}

void batches_destroy(hd_runtime *rt) {
    for (batch *self = rt->batches.free, *next; self; self = next) {
        next = self->next_free;
        roster_free(&self->roster);
        edges_free(&self->edges);
        free(self->stand_in_uses.at);
        free(self);
    }
}
