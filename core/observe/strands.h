/* The order of work by hand. Only what the program asked for counts: stream order, records and waits, and
 * what the host has waited for. Each function accepts a team with no observer, and NULL for a strand or a
 * clock. */
#ifndef HEDDLE_STRANDS_H
#define HEDDLE_STRANDS_H

#include "observer.h"

typedef struct strand {
    size_t index;
    uint64_t begins_after; /* positions up to here are those of destroyed streams with this index */
    strand_clock clock;
} strand;

/* NULL if nothing observes, or if the team has faulted for want of memory. */
strand *strand_new(hd_team *team);
void strand_end(hd_team *team, strand *self);
/* Gives a call the strand's next position. */
void strand_advance(hd_team *team, strand *self, note *call);
bool strand_follows(const strand *self, const note *call);
static inline strand_clock *strand_clock_of(strand *self) { return self ? &self->clock : NULL; }

void strand_clock_merge(hd_team *team, strand_clock *into, const strand_clock *from);
/* The host has seen all that end, and all ops that have retired. */
void host_learns(hd_team *team, const strand_clock *finished);
/* Something ends that tasks may wait for, so what the host knows now counts for those submitted before. */
void tasks_learn(hd_team *team);
/* With an observer: the host has waited for all work by hand. */
bool host_knows_all(const hd_team *team);

#endif
