/* What the parts of streams.h share. */
#ifndef HEDDLE_BY_HAND_H
#define HEDDLE_BY_HAND_H

#include "memory_kinds.h"
#include "observe/observer.h"

typedef struct user_stream {
    slot slot;
    timeline *line;
    failure *unreported;
    struct strand *strand; /* if the team has an observer */
} user_stream;

typedef struct user_event {
    slot slot;
    device *device;
    point latest;
    timer *timer;

    /* For the observers. */
    uint64_t number, recorded_as;
    strand_clock follows;
} user_event;

#define TOUCH_RULE "a touch is HD_READ, HD_WRITE or HD_RW, of memory that is not NULL"
static inline bool touch_is_valid(hd_touch touch) {
    return touch.mode <= HD_RW && (!touch.bytes || (touch.mode && touch.memory));
}

void by_hand_init(hd_team *team);
/* With the lock, when no op is left. */
void by_hand_destroy(hd_team *team);

/* Takes the lock and finds the stream. After an error the lock is not held. */
hd_status stream_enter(hd_team *team, hd_stream handle, user_stream **found);
/* Lets go of the lock, and gives the team's fault, if any. */
hd_status by_hand_leave(hd_team *team);

/* With the lock. A user's wait for a point, behind which lies what `passed` says. */
hd_status by_hand_wait(hd_team *team, const char *function, point when, const strand_clock *passed);
/* With the lock, which it lets go of. HD_BUSY, or else as by_hand_leave. */
hd_status by_hand_query(hd_team *team, point when, const strand_clock *passed);
void event_clean(void *object);

/* With the lock. A mark, not yet emitted, behind all that is in streams now. */
op *after_all_streams(hd_team *team);

#endif
