#include "shadow.h"

#include "observer.h"

#include <search.h>

enum { READERS_ALWAYS_KEPT = 64, RECENT_READERS = 16, FIRST_SWEEP = 1 << 14 };

typedef struct segment {
    size_t begin, end;
    note *writer;
    VEC(note *) readers;
    struct segment *next_swept;
} segment;

/* Segments that overlap compare as equal, so a search finds one of those. */
static int by_place(const void *a, const void *b) {
    const segment *const first = a, *const second = b;
    return (first->begin >= second->end) - (second->begin >= first->end);
}

static void forget_users(segment *self) {
    note_drop(self->writer);
    self->writer = NULL;
    while (self->readers.count) note_drop(self->readers.at[--self->readers.count]);
}

static void segment_free(void *object) {
    segment *const self = object;
    forget_users(self);
    free(self->readers.at);
    free(self);
}

static segment *add_segment(shadow *self, size_t begin, size_t end) {
    segment *const made = malloc(sizeof *made);
    if (made) *made = (segment){.begin = begin, .end = end};
    if (made && tsearch(made, &self->root, by_place)) {
        self->segments++;
        return made;
    }
    free(made);
    return NULL;
}

static void remove_segment(shadow *self, segment *gone) {
    tdelete(gone, &self->root, by_place);
    self->segments--;
    segment_free(gone);
}

static segment *lowest_within(const shadow *self, size_t begin, size_t end) {
    segment *lowest = NULL;
    while (begin < end) {
        segment *const *const found = tfind(&(segment){.begin = begin, .end = end}, &self->root, by_place);
        if (!found) break;
        lowest = *found;
        end = lowest->begin;
    }
    return lowest;
}

/* Gives the upper half, or NULL without memory. */
static segment *split(shadow *self, segment *lower, size_t at) {
    const size_t end = lower->end;
    lower->end = at;
    segment *const upper = add_segment(self, at, end);
    if (!upper || !vec_reserve(&upper->readers, lower->readers.count)) return NULL;
    upper->writer = note_hold(lower->writer);
    for (; upper->readers.count < lower->readers.count; upper->readers.count++)
        upper->readers.at[upper->readers.count] = note_hold(lower->readers.at[upper->readers.count]);
    return upper;
}

/* The segment that begins at `begin` and ends no later than `end`, made if need be. NULL without memory. */
static segment *segment_from(shadow *self, size_t begin, size_t end) {
    segment *found = lowest_within(self, begin, end);
    if (!found || found->begin > begin) return add_segment(self, begin, found ? found->begin : end);
    if (found->begin < begin) found = split(self, found, begin);
    return found && found->end > end && !split(self, found, end) ? NULL : found;
}

static bool in_one_line(const note *a, const note *b) {
    return a->role == b->role &&
           (a->role == NOTE_OF_OP ? a->point.line == b->point.line : a->strand == b->strand);
}

/* Of many readers, those go that a later one stands for, or that nothing can race with any more. */
static bool add_reader(const hd_team *team, segment *self, note *reader) {
    size_t *const count = &self->readers.count;
    if (*count && self->readers.at[*count - 1] == reader) return true;
    for (size_t i = *count; *count >= READERS_ALWAYS_KEPT && *count - i < RECENT_READERS; i--) {
        if (!in_one_line(self->readers.at[i - 1], reader)) continue;
        note_drop(self->readers.at[i - 1]);
        self->readers.at[i - 1] = note_hold(reader);
        return true;
    }
    if (*count >= READERS_ALWAYS_KEPT && *count == self->readers.capacity) {
        size_t kept = 0;
        for (size_t i = 0; i < *count; i++)
            if (note_is_settled(team, self->readers.at[i]))
                note_drop(self->readers.at[i]);
            else
                self->readers.at[kept++] = self->readers.at[i];
        *count = kept;
        if (!vec_reserve(&self->readers, 2 * kept)) return false; /* so that this stays rare */
    }
    if (!vec_push(&self->readers, reader)) return false;
    note_hold(reader);
    return true;
}

typedef struct meeting {
    note *earlier;
    bool wrote;
    size_t begin, end;
} meeting;

/* Other accesses may have cut the bytes in common into several segments. */
static void add_meeting(const shadow_access *access, meeting found) {
    observer *const all = access->team->observer;
    if (!found.earlier || found.earlier == access->by) return;
    if (found.earlier->met_at < all->meetings.count) {
        meeting *const open = &all->meetings.at[found.earlier->met_at];
        if (open->earlier == found.earlier && open->wrote == found.wrote && open->end == found.begin) {
            open->end = found.end;
            return;
        }
    }
    found.earlier->met_at = all->meetings.count;
    if (!vec_push(&all->meetings, found)) team_fault_no_memory(access->team);
}

bool shadow_meet(const shadow *self, const shadow_access *access) {
    observer *const all = access->team->observer;
    all->meetings.count = 0;
    for (const segment *each = lowest_within(self, access->begin, access->end); each;
         each = lowest_within(self, each->end, access->end)) {
        const size_t begin = max_size(each->begin, access->begin), end = min_size(each->end, access->end);
        add_meeting(access, (meeting){each->writer, true, begin, end});
        for (size_t i = 0; access->writes && i < each->readers.count; i++)
            add_meeting(access, (meeting){each->readers.at[i], false, begin, end});
    }
    bool counts = true;
    for (size_t i = 0; i < all->meetings.count; i++) {
        const meeting each = all->meetings.at[i];
        counts &= access->meet(access, each.earlier, each.wrote, each.begin, each.end);
    }
    return counts;
}

typedef struct sweep {
    const hd_team *team;
    segment *settled;
} sweep;

static void list_if_settled(const void *node, VISIT visit, void *context) {
    sweep *const self = context;
    segment *const each = *(segment *const *)node;
    if ((visit != leaf && visit != postorder) || (each->writer && !note_is_settled(self->team, each->writer)))
        return;
    for (size_t i = 0; i < each->readers.count; i++)
        if (!note_is_settled(self->team, each->readers.at[i])) return;
    each->next_swept = self->settled;
    self->settled = each;
}

/* A program that keeps touching new ranges would otherwise be remembered for ever. */
static void sweep_if_large(const hd_team *team, shadow *self) {
    if (self->segments < max_size(self->sweep_at, FIRST_SWEEP)) return;
    sweep found = {.team = team};
    twalk_r(self->root, list_if_settled, &found);
    for (segment *each = found.settled, *next; each; each = next) {
        next = each->next_swept;
        remove_segment(self, each);
    }
    self->sweep_at = 2 * self->segments;
}

void shadow_enter(shadow *self, const shadow_access *access) {
    sweep_if_large(access->team, self);
    if (access->meet && !shadow_meet(self, access)) return;
    segment *written = NULL;
    for (size_t at = access->begin; at < access->end;) {
        segment *const each = segment_from(self, at, access->end);
        if (!each || (!access->writes && !add_reader(access->team, each, access->by))) {
            team_fault_no_memory(access->team);
            return;
        }
        at = each->end;
        if (!access->writes) continue;
        if (written) {
            remove_segment(self, each);
            written->end = at;
        } else {
            written = each;
            forget_users(written);
            written->writer = note_hold(access->by);
        }
    }
    if (written && !access->by) remove_segment(self, written);
}

void shadow_clear(hd_team *team, shadow *self, size_t begin, size_t end) {
    shadow_enter(self, &(shadow_access){.team = team, .begin = begin, .end = end, .writes = true});
}

void shadow_destroy(shadow *self) { tdestroy(self->root, segment_free); }
