#include "calls.h"

#include "call.h"
#include "reports.h"
#include "strands.h"
#include "stream.h"

#include <stdio.h>

void observe_call_begin(const user_stream *target, hd_op_kind kind, const char *name) {
    hd_team *const team = target->line->device->team;
    note *const call =
        target->strand ? note_new(team, NOTE_OF_CALL, kind, target->line->device->number) : NULL;
    if (!call) return;
    name_copy(call->name, NAME_BYTES, name);
    stream_phrase(target->line->stream, call->stream);
    call->is_from_body = call_current(team);
    strand_advance(team, target->strand, call);
    team->observer->call = call;
    team->observer->calling = target->strand;
}

void observe_call_end(hd_team *team) {
    if (!team->observer) return;
    note_drop(team->observer->call);
    team->observer->call = NULL;
    team->observer->call_edges.count = 0;
}

void observe_blind_launch(hd_team *team) {
    if (team->observer) team->observer->blind_at = team->observer->allocations;
}

static void report_pageable(shadow_access access, const char *memory) {
    const block *const before = memory_block_at(access.team, memory - 1);
    access.buffer = before ? before->buffer.watched : NULL;
    if (before)
        report_past_allocation(&access);
    else
        report_unreachable(&access, HD_HOST);
}

static void check_reach(const shadow_access *access, const buffer *memory) {
    const hd_team *const team = access->team;
    const note *const by = access->by;
    if (by->role == NOTE_OF_HOST) {
        if (memory->device != HD_HOST) report_unreachable(access, memory->device);
    } else if (by->kind == HD_OP_BODY && memory->pageable) {
        report_pageable(*access, memory->ptr);
    } else if (by->kind == HD_OP_BODY && memory->device != HD_HOST && memory->device != by->device &&
               !(team->observer->peers_enabled[by->device] & device_bit(memory->device))) {
        /* Memory from elsewhere is known only by its GPU, of which the launch may have a slice. */
        const int gpu = team->devices[memory->device]->info.gpu;
        if (access->buffer || gpu != team->devices[by->device]->info.gpu)
            report_no_peer_access(access, memory->device);
    }
}

/* Tasks work on replicas, so the shadow cannot tell that wrapped memory is behind, or soon will be. */
static void check_loans(const shadow_access *access) {
    const observer *const self = access->team->observer;
    if (call_current(access->team)) return; /* the body's own task may be the one that has the memory */
    for (const watched *each = NULL; (each = lent_next(&self->lent, access->begin, access->end, each));) {
        const char *const why = each->lent_to ? self->closed_to_host(each->lent_to, access->writes) : NULL;
        if (!why) continue;
        report_closed_to_host(access, each, why);
        return;
    }
}

static void enter(hd_team *team, note *by, hd_touch touch) {
    observer *const self = team->observer;
    if (!touch.bytes || (!self->log && !self->reports)) return;
    const block *const known = memory_block_at(team, touch.memory);
    const uintptr_t begin = (uintptr_t)touch.memory;
    shadow_access access = {.team = team,
                            .by = by,
                            .begin = begin,
                            .end = begin + min_size(touch.bytes, SIZE_MAX - begin),
                            .reads = touch.mode & HD_READ,
                            .writes = touch.mode & HD_WRITE,
                            .meet = meet_at_address,
                            .buffer = known ? known->buffer.watched : NULL};
    const uintptr_t limit = known ? (uintptr_t)known->buffer.ptr + known->requested : SIZE_MAX;
    if (access.end > limit) {
        report_past_allocation(&access);
        access.end = limit;
    }
    const uint64_t findings = reports_count(team);
    shadow_enter(&self->addresses, &access);
    /* Freed memory has had its report, and may look like pageable memory. */
    if (!self->reports || (!known && reports_count(team) != findings)) return;
    buffer memory;
    if (!memory_locate(team, touch.memory, 0, &memory)) check_reach(&access, &memory);
    if (reports_count(team) == findings) check_loans(&access);
}

void observe_touch(hd_team *team, hd_touch touch) {
    if (team->observer && team->observer->call) enter(team, team->observer->call, touch);
}

hd_status observe_host_touch(hd_team *team, hd_touch touch) {
    const bool checks = team->observer && team->observer->reports;
    note *const host = checks ? note_new(team, NOTE_OF_HOST, HD_OP_HOST_WAIT, HD_HOST) : NULL;
    if (!host) return HD_OK;
    failure *const earlier = reports_set_aside(team);
    enter(team, host, touch);
    note_drop(host);
    return reports_answer(team, earlier);
}

static shadow_access all_of(hd_team *team, const buffer *memory, size_t bytes, note *by) {
    const uintptr_t begin = (uintptr_t)memory->ptr;
    return (shadow_access){.team = team,
                           .by = by,
                           .begin = begin,
                           .end = begin + bytes,
                           .writes = true,
                           .buffer = memory->watched};
}

void observe_release(hd_team *team, const block *released) {
    const uintptr_t begin = released->allocated ? (uintptr_t)released->buffer.ptr : 0;
    if (team->observer && begin)
        shadow_clear(team, &team->observer->addresses, begin, begin + released->buffer.bytes);
}

void observe_allocation(hd_team *team, block *taken) {
    if (!team->observer) return;
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "allocation %ju", (uintmax_t)++team->observer->allocations);
    watched *const memory = observe_datum(team, &taken->buffer, name, taken->requested);
    if (!memory) return;
    memory->allocated_at = source_now();
    observe_release(team, taken);
    /* The host fills memory that it can reach without saying so. */
    if (taken->buffer.device == HD_HOST) return;
    note *const fresh = note_new(team, NOTE_OF_ALLOCATION, HD_OP_SERVICE, taken->buffer.device);
    if (fresh) fresh->position = team->observer->allocations;
    const shadow_access access = all_of(team, &taken->buffer, taken->requested, fresh);
    shadow_enter(&team->observer->addresses, &access);
    note_drop(fresh);
}

static void end_memory(hd_team *team, note_role role, const buffer *memory, size_t bytes) {
    note *const last = memory->watched ? note_new(team, role, HD_OP_SERVICE, memory->device) : NULL;
    if (!last) return;
    name_copy(last->name, NAME_BYTES, memory->watched->name);
    shadow_access access = all_of(team, memory, bytes, last);
    access.meet = meet_at_address;
    shadow_enter(&team->observer->addresses, &access);
    note_drop(last);
}

void observe_free(hd_team *team, const block *freed) {
    end_memory(team, NOTE_OF_FREE, &freed->buffer, freed->requested);
}

void observe_view_begin(hd_team *team, const buffer *replica) {
    watched *const seen = replica->watched;
    if (!seen || seen->listed_in || !team->observer->reports) return;
    if (!lent_add(&team->observer->lent, seen, replica->ptr)) team_fault_no_memory(team);
}

void observe_view_end(hd_team *team, const buffer *replica, bool is_release) {
    watched *const seen = replica->watched;
    if (!seen || !seen->listed_in) return;
    if (is_release) end_memory(team, NOTE_OF_RELEASE, replica, seen->bytes);
    lent_remove(seen);
}

static bool note_if_unsettled(const shadow_access *access, note *earlier, bool wrote, size_t begin,
                              size_t end) {
    (void)wrote, (void)begin, (void)end;
    if (earlier->role == NOTE_OF_CALL && !note_is_settled(access->team, earlier))
        earlier->unsettled_at = access->team->observer->submitted_order;
    return true;
}

static void only_meet(shadow *history, const shadow_access *access) { shadow_meet(history, access); }

void observe_submitted_use(hd_team *team, const buffer *wrapped) {
    if (!wrapped->watched || !team->observer->reports || host_knows_all(team)) return;
    const shadow_access access = {
        .team = team, .end = wrapped->bytes, .writes = true, .meet = note_if_unsettled};
    lent_visit_rows(wrapped, access, only_meet);
}
