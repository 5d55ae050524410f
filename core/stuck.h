/* What a wait that timed out is stuck on. With the lock. */
#ifndef HEDDLE_STUCK_H
#define HEDDLE_STUCK_H

#include "observe/note.h"

/* A chain of things that each wait for the next. Of a long one, the first links and the last are told. */
typedef struct chain {
    char text[MESSAGE_BYTES], last[MESSAGE_BYTES / 4], last_glue[MESSAGE_BYTES / 8];
    size_t links;
    const op *end; /* if it was followed to one */
} chain;

/* `datum` is why the link before waits for this one, or empty. */
void chain_add(chain *self, const char *datum, source where, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* The oldest op that a pending one waits for, else the head of its stream; NULL if nothing holds it up. */
const op *blocker_of(const op *work);
/* Follows the op of a pending point to one that waits for nothing. It names the first op only if
 * `names_first`. */
void chain_follow(chain *self, point when, bool names_first);
/* The point of the oldest op in flight, or one that has passed. */
point oldest_in_flight(const hd_team *team);
/* Sets the error; `ending` says what the last link is doing. */
hd_status chain_report(const chain *self, const hd_team *team, const char *function, const char *ending);

#endif
