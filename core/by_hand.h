/* What the parts of streams.h share. */
#ifndef HEDDLE_BY_HAND_H
#define HEDDLE_BY_HAND_H

#include "memory_kinds.h"

typedef struct user_stream {
    slot slot;
    timeline *line;
    failure *unreported;
} user_stream;

typedef struct user_event {
    slot slot;
    device *device;
    point latest;
    timer *timer;
} user_event;

void by_hand_init(hd_team *team);
/* With the lock, when no op is left. */
void by_hand_destroy(hd_team *team);

/* Takes the lock and finds the stream. After an error the lock is not held. */
hd_status stream_enter(hd_team *team, hd_stream handle, user_stream **found);
/* Lets go of the lock, and gives the team's fault, if any. */
hd_status by_hand_leave(hd_team *team);

/* With the lock. A mark, not yet emitted, behind all that is in streams now. */
op *after_all_streams(hd_team *team);

#endif
