#include "strands.h"

#include "call.h"

static bool clock_cover(hd_team *team, strand_clock *self, size_t count) {
    if (!vec_reserve(self, count)) {
        team_fault_no_memory(team);
        return false;
    }
    while (self->count < count) self->at[self->count++] = 0;
    return true;
}

void strand_clock_merge(hd_team *team, strand_clock *into, const strand_clock *from) {
    if (!into || !from || !clock_cover(team, into, from->count)) return;
    for (size_t i = 0; i < from->count; i++)
        if (into->at[i] < from->at[i]) into->at[i] = from->at[i];
}

void host_learns(hd_team *team, const strand_clock *finished) {
    observer *const self = team->observer;
    if (!self) return;
    strand_clock_merge(team, &self->host_knows, finished);
    self->heard_at = self->retirements;
    if (call_current(team)) tasks_learn(team);
}

void tasks_learn(hd_team *team) {
    if (team->observer) team->observer->excused_order = team->observer->submitted_order;
}

bool host_knows_all(const hd_team *team) {
    const observer *const self = team->observer;
    for (size_t i = 0; i < self->latest.count; i++)
        if (self->host_knows.at[i] < self->latest.at[i]) return false;
    return true;
}

/* A destroyed stream's place in the clocks serves again once everything follows its work anyway. */
static size_t free_index(observer *self) {
    for (size_t i = 0; i < self->idle_strands.count; i++) {
        const size_t index = self->idle_strands.at[i];
        if (self->host_knows.at[index] < self->latest.at[index]) continue;
        self->idle_strands.at[i] = self->idle_strands.at[--self->idle_strands.count];
        return index;
    }
    return self->latest.count;
}

strand *strand_new(hd_team *team) {
    observer *const all = team->observer;
    if (!all) return NULL;
    strand *const self = calloc(1, sizeof *self);
    const size_t index = free_index(all);
    if (self && clock_cover(team, &all->host_knows, index + 1) &&
        clock_cover(team, &all->latest, index + 1) && clock_cover(team, &self->clock, index + 1)) {
        self->index = index;
        self->begins_after = all->latest.at[index];
        return self;
    }
    free(self);
    team_fault_no_memory(team);
    return NULL;
}

void strand_end(hd_team *team, strand *self) {
    if (!self) return;
    if (!vec_push(&team->observer->idle_strands, self->index)) team_fault_no_memory(team);
    free(self->clock.at);
    free(self);
}

void strand_advance(hd_team *team, strand *self, note *call) {
    call->strand = self->index;
    call->position = self->clock.at[self->index] = ++team->observer->latest.at[self->index];
}

bool strand_follows(const strand *self, const note *call) {
    return call->strand < self->clock.count && self->clock.at[call->strand] >= call->position;
}
