/* What calls by hand touch. With the lock; each does nothing in a team with no observer. */
#ifndef HEDDLE_CALLS_H
#define HEDDLE_CALLS_H

#include "by_hand.h"

/* The touches and then the ops of a launch, copy or fill lie between these two. */
void observe_call_begin(const user_stream *target, hd_op_kind kind, const char *name);
void observe_call_end(hd_team *team);
/* Of the call that has begun. */
void observe_touch(hd_team *team, hd_touch touch);
/* For a launch that declares no touches. */
void observe_blind_launch(hd_team *team);

hd_status observe_host_touch(hd_team *team, hd_touch touch);
void observe_allocation(hd_team *team, block *taken);
void observe_free(hd_team *team, const block *freed);
/* The block's addresses go back to the system or to a new user, and their past is forgotten. */
void observe_release(hd_team *team, const block *released);

/* These are for a team that has an observer. */

/* The caller gets a replica that the runtime owns, and gives it up or loses it. */
void observe_view_begin(hd_team *team, const buffer *replica);
void observe_view_end(hd_team *team, const buffer *replica, bool is_release);
/* Of the latest task. */
void observe_submitted_use(hd_team *team, const buffer *wrapped);

#endif
