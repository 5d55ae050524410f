/* The tracker's part in emitting and retiring an op. */
#ifndef HEDDLE_TRACKER_H
#define HEDDLE_TRACKER_H

#include "op.h"

/* Drops the waits that the timeline's order or another wait implies. */
void tracker_reduce(op *self, timeline *own);
/* Enters the op's point in the history of what it touches. */
void tracker_remember(op *self);

void clock_drop(hd_team *team, vector_clock *clock);
void clocks_destroy(hd_team *team);

#endif
