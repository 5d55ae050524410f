/* A task's life, and its outcome. */
#include "bundle.h"
#include "observe/reports.h"
#include "observe/strands.h"
#include "ranks/across.h"

enum { FIRST_USES = 4, USES_KEPT = 128, FAILURES_KEPT = 16384, COPIES_KEPT_BYTES = 4096 };

task *task_new(hd_runtime *rt, task_kind kind, const char *name) {
    task *const self = slots_take(&rt->tasks);
    if (!self) return NULL;
    memset(&self->rt, 0, offsetof(task, successors) - offsetof(task, rt));
    self->rt = rt;
    self->kind = kind;
    self->name = name;
    self->references = 1;
    self->device = HD_HOST;
    self->group = rt->ungrouped;
    if (rt->team->observer) self->source = source_now();
    /* Bookkeeping goes first: it takes no room, and may free memory. */
    self->rank.priority = kind == TASK_BODY ? 0 : INT64_MAX;
    return self;
}

/* A device's thread reads them while the next tasks are being written, so they share no cache line. */
static bool grow_uses(task *self) {
    const size_t capacity = max_size(2 * self->uses.capacity, FIRST_USES);
    use *const grown = capacity <= UINT32_MAX ? calloc_aligned(capacity * sizeof *grown) : NULL;
    if (!grown) return false;
    if (self->uses.count) memcpy(grown, self->uses.at, self->uses.count * sizeof *grown);
    free(self->uses.at);
    self->uses.at = grown;
    self->uses.capacity = capacity;
    return true;
}

use *task_add_use(task *self, datum *data, uint32_t mode) {
    const bool repeat = data->seen_by == self->slot.id;
    const use added = {.data = data,
                       .bytes = data->capacity,
                       .first = (uint32_t)(repeat ? data->seen_at : self->uses.count),
                       .where = AT_SITE,
                       .own_mode = (uint8_t)mode,
                       .lacks_length = data->part_of || !LIST_EMPTY(&data->partitions)};
    if (self->uses.count == self->uses.capacity && !grow_uses(self)) return NULL;
    self->uses.at[self->uses.count++] = added;
    self->uses.at[added.first].mode |= added.own_mode;
    data->may_be_short |= mode & HD_WRITE && !added.lacks_length;
    data->seen_by = self->slot.id;
    data->seen_at = added.first;
    data->references++;
    return &self->uses.at[self->uses.count - 1];
}

bool task_copy_args(task *self, const char *name, const void *args, size_t args_bytes) {
    const size_t name_bytes = strlen(name) + 1;
    if (args_bytes > SIZE_MAX / 2 || !vec_reserve(&self->copies, args_bytes + name_bytes)) return false;
    if (args_bytes) self->args = memcpy(self->copies.at, args, args_bytes);
    self->args_bytes = args_bytes;
    self->name = memcpy(self->copies.at + args_bytes, name, name_bytes);
    return true;
}

void task_drop(task *self) {
    if (--self->references) return;
    failure_drop(self->outcome);
    failure_drop(self->late);
    self->outcome = self->late = NULL;
    if (self->copies.capacity > COPIES_KEPT_BYTES) {
        free(self->copies.at);
        memset(&self->copies, 0, sizeof self->copies);
    }
    if (self->uses.capacity > USES_KEPT) {
        free(self->uses.at);
        memset(&self->uses, 0, sizeof self->uses);
    }
    slots_recycle(&self->rt->tasks, &self->slot);
}

void task_discard(task *self) {
    for (size_t i = 0; i < self->uses.count; i++) datum_drop(self->rt, self->uses.at[i].data);
    for (size_t i = 0; i < self->after.count; i++) task_drop(self->after.at[i]);
    self->uses.count = self->after.count = 0;
    task_drop(self);
}

/* A task that succeeds is recycled at once, and its handle then means success. One that fails is kept. */
static void keep_failed(task *self) {
    hd_runtime *const rt = self->rt;
    self->references++;
    if (rt->oldest_failed)
        rt->newest_failed->next_failed = self;
    else
        rt->oldest_failed = self;
    rt->newest_failed = self;
    if (++rt->failed_kept <= FAILURES_KEPT) return;
    task *const oldest = rt->oldest_failed;
    rt->oldest_failed = oldest->next_failed;
    rt->failed_kept--;
    oldest->forgotten_id = oldest->slot.id;
    task_drop(oldest);
}

static bool has_failed(const task *self) { return task_cause(self); }

static void count_outcome(const task *self) {
    hd_counters *const counters = team_counters(self->rt->team, self->device);
    if (!has_failed(self))
        counters->tasks_done++;
    else if (task_was_skipped(self) || (self->outcome && self->outcome->status == HD_ERR_CANCELLED))
        counters->tasks_skipped++;
    else
        counters->tasks_failed++;
}

void task_account(const task *self) {
    if (self->kind == TASK_BODY && !self->is_internal) count_outcome(self);
    const bool can_fail = self->kind == TASK_STEP || (self->kind == TASK_FLUSH && !self->is_hint);
    if (has_failed(self) && (self->kind == TASK_BODY || (can_fail && !task_was_skipped(self))))
        group_note_failure(self->group, self);
}

void task_end_proxy(task *self) {
    self->state = TASK_FINISHED;
    self->carrier = NULL;
    if (has_failed(self)) keep_failed(self);
    task_drop(self);
}

failure *task_cancellation(const char *name) {
    return failure_new(HD_ERR_CANCELLED, "task '%s' was cancelled", name);
}

/* With waits missing, ops that it should have followed may still use its message or the caller's memory. */
static bool is_too_soon(const task *self) {
    const hd_team *const team = self->rt->team;
    return self->kind != TASK_BODY && self->kind != TASK_ACQUIRE && team_lacks_waits(team) &&
           (team->ops_in_flight || self->on_free);
}

void task_finish(task *self) {
    if (is_too_soon(self)) {
        self->place = NULL;
        bind_enqueue(self);
        return;
    }
    self->state = TASK_FINISHED;
    self->rt->unfinished--;
    self->rt->on_host -= self->takes_host_room;
    TAILQ_REMOVE(&self->rt->by_age, self, age_link);
    self->rt->finished++;
    self->group->unfinished--;
    if (self->pinned) {
        block_give_back(self->pinned);
        self->rt->launches_in_doubt--;
    }
    if (self->bundle)
        bundle_finish(self);
    else
        task_account(self);
    if (self->has_handle && has_failed(self)) keep_failed(self);
    graph_release(self);
    if (self->on_finish) self->on_finish(self);
    task_discard(self);
}

void task_retire_op(op *work) {
    task *const self = work->owner;
    if (self->lane) placement_finish(self, work);
    /* A GPU does not say which kernel broke it: the first task that it leaves unconfirmed gets the blame. */
    if (work->fault && !self->outcome) {
        self->fault = work->fault;
        self->blamed = !self->rt->fault_blamed;
        self->rt->fault_blamed = true;
    }
    if (work->note) task_describe_outcome(self, work);
    task_finish(self);
}

failure *task_failure(const task *self) {
    failure *const cause = task_cause(self);
    if (!cause || !task_was_skipped(self)) return failure_hold(cause);
    if (self->kind != TASK_BODY)
        return failure_new(HD_ERR_SKIPPED, "the data of %s is invalid: %s", self->name, cause->message);
    return failure_new(HD_ERR_SKIPPED, "task '%s' was skipped: %s", self->name, cause->message);
}

hd_status task_report(const task *self) {
    /* A skip would pass for something that a program can go on from. */
    if (self->rt->ranks && task_cause(self) && team_faulted(self->rt->team))
        return failure_report(team_faulted(self->rt->team));
    failure *cause = task_failure(self);
    return failure_take(&cause);
}

hd_status task_find(hd_runtime *rt, hd_task handle, task **found) {
    *found = NULL;
    task *const recorded = recording_find_task(rt, handle);
    if (recorded && recorded->recording == recording_current(rt)) {
        *found = recorded;
        return HD_OK;
    }
    if (recorded)
        return error_set(HD_ERR_INVALID, "task '%s' is recorded, so its handle serves only in its recording",
                         recorded->name);
    if (recording_current(rt)) return error_set(HD_ERR_INVALID, "it is not a task of this recording");
    const task *const past = slots_find_past(&rt->tasks, handle.id);
    *found = slots_find(&rt->tasks, handle.id);
    if (!past)
        return error_set(HD_ERR_STALE,
                         "stale task handle: it is not from this runtime, or its recording is gone");
    if (*found || handle.id > past->forgotten_id) return HD_OK;
    return error_set(HD_ERR_STALE,
                     "stale task handle: so many tasks have failed since that its outcome is forgotten");
}

void task_clean(void *object) {
    task *const self = object;
    failure_drop(self->outcome);
    failure_drop(self->late);
    free(self->uses.at);
    free(self->successors.at);
    free(self->after.at);
    free(self->copies.at);
}

hd_status hd_task_query(hd_runtime *rt, hd_task handle) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    task *found = NULL;
    hd_status status = recording_forbid(rt, "hd_task_query");
    if (ranks_gave_handle(rt, handle))
        status = error_set(HD_ERR_UNSUPPORTED,
                           "hd_task_query would answer differently on each rank: use hd_task_wait");
    if (!status) status = task_find(rt, handle, &found);
    if (found) status = found->state == TASK_FINISHED ? task_report(found) : HD_BUSY;
    if (status != HD_BUSY) host_learns(rt->team, NULL);
    return team_leave(rt->team, status);
}

hd_status hd_task_wait(hd_runtime *rt, hd_task handle) {
    hd_status status = runtime_enter_to_wait(rt, "hd_task_wait");
    if (status) return status;
    if (ranks_gave_handle(rt, handle)) return team_leave(rt->team, ranks_wait_task(rt, handle));
    task *found;
    status = task_find(rt, handle, &found);
    if (found)
        status = runtime_wait_task(&(errand){"hd_task_wait", .task = found});
    else
        host_learns(rt->team, NULL);
    return team_leave(rt->team, reports_verdict(rt->team, status));
}
