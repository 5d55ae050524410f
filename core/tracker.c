/* From the byte ranges that an op touches to the fewest waits that order it. */
#include "tracker.h"

#include "observe/observer.h"

enum { RECENT_READS = 24 };

/* The latest pending point of each stream that an op follows. Ops with no waits share their forerunner's. */
struct vector_clock {
    size_t references;
    vector_clock *next_free;
    VEC(point) known;
};

void op_after(op *self, point when) {
    if (!self) return;
    if (!point_pending(when))
        self->waits_elided += when.line && when.line->stream;
    else if (!vec_push(&self->waits, when))
        team_fault_no_memory(self->team);
}

static void follow_overlapping(op *self, const touches *earlier, size_t begin, size_t end) {
    for (size_t i = 0; i < earlier->count; i++)
        if (earlier->at[i].begin < end && begin < earlier->at[i].end) op_after(self, earlier->at[i].when);
}

void op_after_writes(op *self, const buffer *target) {
    follow_overlapping(self, &target->writes, 0, SIZE_MAX);
}

void op_access(op *self, buffer *target, size_t begin, size_t end, bool writes) {
    if (!self) return;
    follow_overlapping(self, &target->writes, begin, end);            /* read or write after write */
    if (writes) follow_overlapping(self, &target->reads, begin, end); /* write after read */
    const access_range range = {target, begin, end, writes, false};
    if (!vec_push(&self->accesses, range)) team_fault_no_memory(self->team);
}

static bool covers(const touch *outer, const touch *inner) {
    return outer->begin <= inner->begin && inner->end <= outer->end;
}

/* Drops what has retired, and what `write` stands for from now on. */
static void forget(touches *list, const touch *write) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (point_pending(list->at[i].when) && !(write && covers(write, &list->at[i])))
            list->at[kept++] = list->at[i];
    list->count = kept;
}

static bool remember_write(buffer *target, const touch *write) {
    forget(&target->reads, write);
    forget(&target->writes, write);
    return vec_push(&target->writes, *write);
}

static bool remember_read(touches *reads, const touch *read) {
    for (size_t i = reads->count; i > 0 && reads->count - i < RECENT_READS; i--)
        if (reads->at[i - 1].when.line == read->when.line && covers(read, &reads->at[i - 1])) {
            reads->at[i - 1] = *read;
            return true;
        }
    if (reads->count == reads->capacity) {
        forget(reads, NULL);
        if (!vec_reserve(reads, reads->count * 2)) return false; /* so that sweeps stay rare */
    }
    return vec_push(reads, *read);
}

void tracker_remember(op *self) {
    for (size_t i = 0; i < self->accesses.count; i++) {
        const access_range *const range = &self->accesses.at[i];
        const touch now = {range->begin, range->end, self->point};
        if (!(range->writes ? remember_write(range->target, &now)
                            : remember_read(&range->target->reads, &now)))
            team_fault_no_memory(self->team);
    }
}

void buffer_written_at(hd_team *team, buffer *target, point when) {
    const touch all = {0, SIZE_MAX, when};
    if (point_pending(when) && !vec_push(&target->writes, all)) team_fault_no_memory(team);
}

void buffer_seal(buffer *target) {
    for (size_t i = 0; i < target->writes.count; i++) target->writes.at[i].begin = 0;
}

static bool all_retired(const touches *list) {
    for (size_t i = 0; i < list->count; i++)
        if (point_pending(list->at[i].when)) return false;
    return true;
}

bool buffer_has_pending_write(const buffer *target) { return !all_retired(&target->writes); }

bool buffer_idle(const buffer *target) { return all_retired(&target->writes) && all_retired(&target->reads); }

void buffer_clean(buffer *target) {
    watched_free(target->watched);
    free(target->reads.at);
    free(target->writes.at);
    failure_drop(target->stamp.invalid);
    failure_drop(target->unallocated);
}

void stamp_set(stamp *target, failure *invalid, size_t length) {
    if (target->invalid != invalid) {
        failure_drop(target->invalid);
        target->invalid = failure_hold(invalid);
        target->seniority = invalid ? UINT64_MAX : 0;
        target->lacked_memory = invalid && invalid->status == HD_ERR_MEMORY;
    }
    if (target->length != length) target->length = length; /* a needless write would take the cache line */
}

void stamp_spoil(stamp *target, failure *invalid, const op *writer) {
    if (!invalid) return;
    if (invalid->status == HD_ERR_MEMORY) target->lacked_memory = true;
    uint64_t seen = target->seniority;
    while (seen < ~writer->bind_order &&
           !atomic_compare_exchange_weak(&target->seniority, &seen, ~writer->bind_order))
        continue;
    failure *valid = NULL;
    if (!atomic_compare_exchange_strong(&target->invalid, &valid, failure_hold(invalid)))
        failure_drop(invalid);
}

void clock_drop(hd_team *team, vector_clock *clock) {
    if (!clock || --clock->references) return;
    clock->next_free = team->free_clocks;
    team->free_clocks = clock;
}

void clocks_destroy(hd_team *team) {
    for (vector_clock *clock = team->free_clocks, *next; clock; clock = next) {
        next = clock->next_free;
        free(clock->known.at);
        free(clock);
    }
}

static vector_clock *clock_new(hd_team *team) {
    vector_clock *const clock = team->free_clocks ? team->free_clocks : calloc(1, sizeof *clock);
    if (!clock) return NULL;
    team->free_clocks = clock->next_free;
    clock->references = 1;
    clock->known.count = 0;
    return clock;
}

/* While a clock is being built, a timeline's mark is the index of its entry. */
static bool clock_knows(const hd_team *team, const vector_clock *clock, point when) {
    return when.line->mark_epoch == team->mark_epoch && when.line->mark < clock->known.count &&
           clock->known.at[when.line->mark].sequence >= when.sequence;
}

/* An entry lost for want of memory costs only a needless wait. */
static void clock_learn(const hd_team *team, vector_clock *clock, point when) {
    if (!point_pending(when) || clock_knows(team, clock, when)) return;
    if (when.line->mark_epoch == team->mark_epoch && when.line->mark < clock->known.count) {
        clock->known.at[when.line->mark] = when;
    } else if (vec_push(&clock->known, when)) {
        when.line->mark_epoch = team->mark_epoch;
        when.line->mark = clock->known.count - 1;
    }
}

static void clock_merge(const hd_team *team, vector_clock *clock, const vector_clock *other) {
    for (size_t i = 0; other && i < other->known.count; i++) clock_learn(team, clock, other->known.at[i]);
}

/* Keeps the latest wait for each other timeline. */
static void drop_same_timeline(op *self, const timeline *own) {
    const uint64_t epoch = ++self->team->mark_epoch;
    size_t kept = 0;
    for (size_t i = 0; i < self->waits.count; i++) {
        const point when = self->waits.at[i];
        if (when.line != own && when.line->mark_epoch != epoch) {
            when.line->mark_epoch = epoch;
            when.line->mark = kept;
            self->waits.at[kept++] = when;
            continue;
        }
        self->waits_elided += when.line->stream != NULL;
        if (when.line != own && self->waits.at[when.line->mark].sequence < when.sequence)
            self->waits.at[when.line->mark] = when;
    }
    self->waits.count = kept;
}

static int latest_first(const void *a, const void *b) {
    const uint64_t first = ((const point *)a)->source->bind_order,
                   second = ((const point *)b)->source->bind_order;
    return (first < second) - (first > second);
}

/* Only a later op can imply an earlier one, so one pass from the latest finds every implied wait. */
static void drop_implied(op *self, timeline *own) {
    hd_team *const team = self->team;
    vector_clock *const clock = clock_new(team);
    if (!clock) return;
    team->mark_epoch++;
    clock_merge(team, clock, own->clock);
    if (self->waits.count > 1) qsort(self->waits.at, self->waits.count, sizeof(point), latest_first);
    size_t kept = 0;
    for (size_t i = 0; i < self->waits.count; i++) {
        const point when = self->waits.at[i];
        if (when.line->stream) {
            if (clock_knows(team, clock, when)) {
                self->waits_elided++;
                continue;
            }
            clock_learn(team, clock, when);
            clock_merge(team, clock, when.source->clock);
        }
        self->waits.at[kept++] = when;
    }
    self->waits.count = kept;
    clock_drop(team, own->clock);
    own->clock = clock;
}

void tracker_reduce(op *self, timeline *own) {
    drop_same_timeline(self, own);
    if (!own->stream) return;
    if (self->waits.count) drop_implied(self, own);
    self->clock = own->clock;
    if (self->clock) self->clock->references++;
    own->device->counters.waits_elided += self->waits_elided;
}
