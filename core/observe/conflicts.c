/* Whether an access happens before a later one that conflicts with it. The judgement rests on the waits that
 * ops were really given, and on none of the tracker's clocks. */
#include "call.h"
#include "reports.h"
#include "strands.h"

static bool search_later(observer *self, point when) {
    note *const found = point_pending(when) ? when.source->note : NULL;
    if (!found || found->searched_in == self->searched_for) return true;
    found->searched_in = self->searched_for;
    return vec_push(&self->to_search, when);
}

static bool search_causes(observer *self, const op *work) {
    bool complete = search_later(self, work->note->forerunner);
    for (size_t i = 0; i < work->waits.count; i++) complete &= search_later(self, work->waits.at[i]);
    return complete;
}

static bool is_known_to_follow(const note *self, uint64_t number) {
    for (size_t i = 0; i < PATHS_KEPT; i++)
        if (self->known_to_follow[i] == number) return true;
    return false;
}

/* This keeps the search short for the next reader. */
static void remember_path(note *self, uint64_t number) {
    if (is_known_to_follow(self, number)) return;
    memmove(self->known_to_follow + 1, self->known_to_follow, (PATHS_KEPT - 1) * sizeof number);
    self->known_to_follow[0] = number;
}

/* Ops retire after their causes, so a path to a pending op has only pending ones. An op may have thousands of
 * conflicts, so what was reached for one is kept for the next. */
static bool has_path(op *later, uint64_t number, point wanted) {
    observer *const self = later->team->observer;
    bool complete = true;
    if (self->searched_for != later->note->number) {
        self->searched_for = later->note->number;
        self->to_search.count = 0;
        complete = search_causes(self, later);
    }
    bool found = wanted.source->note && wanted.source->note->searched_in == self->searched_for;
    for (size_t next = 0; !found && complete && next < self->to_search.count; next++) {
        const point when = self->to_search.at[next];
        const note *const passed = when.source->note;
        found = (when.line == wanted.line && when.sequence >= wanted.sequence) ||
                is_known_to_follow(passed, number);
        if (found) { /* it may well stand for the next conflict too */
            self->to_search.at[next] = self->to_search.at[0];
            self->to_search.at[0] = when;
        } else if (passed->number > number) {
            complete = search_causes(self, when.source);
        }
    }
    if (found) remember_path(later->note, number);
    if (!complete) team_fault_no_memory(later->team);
    return found || !complete;
}

hd_means elided_means(op *later, uint64_t number, point when) {
    if (when.line == later->point.line && when.line->stream && when.sequence > when.line->stream->taken_after)
        return HD_BY_STREAM;
    if (!point_pending(when)) return HD_BY_COMPLETION;
    return !later->team->observer->reports || has_path(later, number, when) ? HD_BY_OTHER_WAIT
                                                                            : HD_BY_NOTHING;
}

/* A task may be bound at any time after its submission. */
static bool was_synced_too_late(const observer *self, const note *call) {
    return self->binding && call->unsettled_at >= self->binding_order &&
           call->unsettled_at > self->excused_order;
}

static hd_means means_between(const hd_team *team, const note *earlier, const note *later) {
    if (earlier->role == NOTE_OF_OP && later->role == NOTE_OF_OP)
        return elided_means(later->point.source, earlier->number, earlier->point);
    /* That a task has finished orders work by hand only once a wait has said so, or a body's turn has come.
     */
    if (earlier->role == NOTE_OF_OP) {
        const uint64_t known = call_current(team) ? team->observer->retirements : team->observer->heard_at;
        return earlier->retired_at && earlier->retired_at <= known ? HD_BY_COMPLETION : HD_BY_NOTHING;
    }
    if (earlier->role == NOTE_OF_CALL && later->role == NOTE_OF_CALL) {
        const strand *const own = team->observer->calling;
        if (earlier->strand == own->index)
            return earlier->position > own->begins_after ? HD_BY_STREAM : HD_BY_COMPLETION;
        if (strand_follows(own, earlier)) return HD_BY_OTHER_WAIT;
    }
    if (later->role == NOTE_OF_OP && was_synced_too_late(team->observer, earlier)) return HD_BY_NOTHING;
    return note_is_settled(team, earlier) ? HD_BY_COMPLETION : HD_BY_NOTHING;
}

static hd_need need_of(const shadow_access *access, bool earlier_wrote) {
    return !earlier_wrote ? HD_NEEDS_READ_DONE : access->reads ? HD_NEEDS_VALUES : HD_NEEDS_WRITE_DONE;
}

/* The ranges of one datum between two ops make one edge. */
static void gather(hd_team *team, found_edges *edges, note *earlier, found_edge edge) {
    if (!team->observer->log) return;
    const size_t at = earlier->found_at;
    if (at >= edges->count || edges->at[at].number != edge.number || edges->at[at].datum != edge.datum) {
        earlier->found_at = edges->count;
        if (!vec_push(edges, edge)) team_fault_no_memory(team);
    } else if (edge.need < edges->at[at].need) {
        edges->at[at] = edge;
    } else if (edge.need == edges->at[at].need) {
        edges->at[at].bytes += edge.bytes;
    }
}

static found_edge judge(const conflict *found, const char *datum) {
    const shadow_access *const access = found->access;
    const hd_means means = means_between(access->team, found->earlier, access->by);
    if (means == HD_BY_NOTHING) report_race(found);
    return (found_edge){found->earlier->number,
                        found->earlier->point,
                        datum,
                        found->end - found->begin,
                        need_of(access, found->earlier_wrote),
                        means};
}

bool meet_in_buffer(const shadow_access *access, note *earlier, bool earlier_wrote, size_t begin,
                    size_t end) {
    const watched *const memory = access->buffer;
    const size_t last = min_size(end - 1, memory->bytes), first = min_size(max_size(begin, 1) - 1, last);
    found_edge edge = judge(&(conflict){access, earlier, earlier_wrote, first, last, false}, memory->name);
    if (earlier->number <= memory->held_since) edge.need = HD_NEEDS_MEMORY;
    gather(access->team, &access->team->observer->edges, earlier, edge);
    return true;
}

static void meet_allocation(conflict found) {
    const shadow_access *const access = found.access;
    const watched *const lent = access->by->role == NOTE_OF_OP ? access->buffer : NULL;
    if (lent) found.end = min_size(found.end, lent->key.address + lent->first_length);
    if (access->reads && found.begin < found.end &&
        found.earlier->position > access->team->observer->blind_at)
        report_never_written(&found);
}

/* A body has the memory of a view in its own right, and so has the next view. */
static bool is_beside_release(const conflict *found) {
    const hd_team *const team = found->access->team;
    if (found->earlier->role == NOTE_OF_RELEASE)
        return call_current(team) || lent_has_view_at(&team->observer->lent, found->begin);
    return found->access->by->role == NOTE_OF_RELEASE && found->earlier->is_from_body;
}

/* A body on the host runs only once its turn has come, so what its task writes is its own to hand on. */
static bool is_own_output(const conflict *found) {
    const hd_call *const call = call_current(found->access->team);
    return call && call->work->note == found->earlier && call->work->device == HD_HOST &&
           found->earlier_wrote && found->access->by->role == NOTE_OF_CALL;
}

bool meet_at_address(const shadow_access *access, note *earlier, bool earlier_wrote, size_t begin,
                     size_t end) {
    observer *const self = access->team->observer;
    const conflict found = {access, earlier, earlier_wrote, begin, end, true};
    if (is_beside_release(&found) || is_own_output(&found)) return true;
    if (note_ends_memory(earlier)) {
        report_use_after_free(&found);
    } else if (earlier->role == NOTE_OF_ALLOCATION) {
        meet_allocation(found);
    } else if (earlier->role != NOTE_OF_HOST) {
        const found_edge edge = judge(&found, access->buffer ? access->buffer->name : "host memory");
        if (access->by->role == NOTE_OF_CALL) gather(access->team, &self->call_edges, earlier, edge);
        /* Between ops, the buffers' own shadows give the edges. */
        if (access->by->role == NOTE_OF_OP && edge.means == HD_BY_NOTHING)
            gather(access->team, &self->edges, earlier, edge);
    }
    return !note_ends_memory(earlier);
}
