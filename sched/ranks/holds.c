/* What waits for the release of an acquire. No rank's own graph can tell, as the chain may lead through other
 * ranks, so the books do. Each acquire that is held has a bit, which tasks pass on through their data. */
#include "parts.h"

static const task *holder_of(const hold *each) {
    const task *const acquire = task_if_unfinished(each->acquire);
    return acquire && acquire->state == TASK_HELD ? acquire : NULL;
}

/* Without the bits of acquires that were released, which later ones may have by now. */
static uint64_t still_held(const ranks *all, held_up marks) {
    for (uint64_t left = marks.by; left; left &= left - 1) {
        const hold *const each = &all->holds[__builtin_ctzll(left)];
        if (each->number > marks.as_of || !holder_of(each)) marks.by ^= left & -left;
    }
    return marks.by;
}

static void mark(const ranks *all, held_up *marks, uint64_t by) {
    *marks = (held_up){still_held(all, *marks) | by, all->holds_begun};
}

static uint64_t holds_before(const datum *data, uint32_t mode) {
    return still_held(data->rt->ranks, mode & HD_WRITE ? data->sharing.writers : data->sharing.readers);
}

static void mark_uses(const task *self, uint64_t by) {
    for (const use *each = self->uses.at; each < self->uses.at + self->uses.count; each++) {
        mark(self->rt->ranks, &each->data->sharing.writers, by);
        if (each->mode & HD_WRITE) mark(self->rt->ranks, &each->data->sharing.readers, by);
    }
}

void ranks_note_held(task *acquire) {
    ranks *const all = acquire->rt->ranks;
    size_t bit = 0;
    while (bit < MOST_HOLDS && holder_of(&all->holds[bit])) bit++;
    if (bit == MOST_HOLDS) return;
    all->holds[bit] = (hold){{acquire, acquire->slot.id}, ++all->holds_begun};
    mark_uses(acquire, UINT64_C(1) << bit);
}

void holds_pass_on(const task *self) {
    if (LIST_EMPTY(&self->rt->acquires)) return;
    uint64_t by = 0;
    for (size_t i = 0; i < self->uses.count; i++)
        by |= holds_before(self->uses.at[i].data, self->uses.at[i].mode);
    if (!by) return;
    mark_uses(self, by);
    mark(self->rt->ranks, &self->group->tasks_held_up, by);
}

static hd_status refuse_own(const ranks *all, uint64_t by) {
    for (; by; by &= by - 1) {
        const task *const acquire = holder_of(&all->holds[__builtin_ctzll(by)]);
        if (acquire->holder == thread_number()) return runtime_deadlock(acquire);
    }
    return HD_OK;
}

hd_status ranks_check_wait_for(const datum *data, uint32_t mode) {
    return refuse_own(data->rt->ranks, holds_before(data, mode));
}

hd_status holds_check_group(const ranks *all, const group *awaited) {
    uint64_t by = still_held(all, awaited->tasks_held_up);
    for (const debt *owed = LIST_FIRST(&awaited->debts); owed; owed = LIST_NEXT(owed, in_group))
        by |= holds_before(owed->data, HD_READ);
    return refuse_own(all, by);
}
