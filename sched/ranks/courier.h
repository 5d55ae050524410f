/* The thread that calls the messenger. Letters are small and go on channel 0. Cargo goes on channel 1, and is
 * matched by order alone: so no tag is ever used up. Unless a comment says otherwise, calls need the lock. */
#ifndef HEDDLE_COURIER_H
#define HEDDLE_COURIER_H

#include "team.h"

#include <heddle/ranks.h>

enum { LARGEST_PIECE = 1 << 30, LARGEST_PLAIN_LETTER = 40 << 10 /* any but a trace */ };

typedef struct courier courier;

/* The courier calls these with the lock. */
typedef struct addressee {
    void *context;
    /* True if it keeps the letter, to free it. An empty one is the last from a rank that is cut off. */
    bool (*on_letter)(void *context, int from, void *letter, size_t bytes, bool may_keep);
    void (*on_piece)(void *owner);
    /* Every few milliseconds. True while an answer is expected, which makes the courier look more often. */
    bool (*on_tick)(void *context);
} addressee;

/* Without the lock. It touches the messenger only after courier_begin. NULL if there can be no thread. */
courier *courier_create(hd_team *team, const hd_messenger *messenger, addressee to);
void courier_begin(courier *self);
/* Without the lock. Ends once all that it was given has gone. Accepts NULL. */
void courier_destroy(courier *self);

/* Each of the four orders below uses up one reservation, and so cannot fail once another rank counts on it.
 * False without memory, and then the team has faulted. */
bool courier_reserve(courier *self, size_t count);
/* Takes over the letter. */
void courier_post(courier *self, int to, void *letter, size_t bytes);
void courier_post_constant(courier *self, int to, const void *letter, size_t bytes);
/* One piece of cargo; `owner` may be NULL. */
void courier_send(courier *self, int to, const void *from, size_t bytes, void *owner);
void courier_receive(courier *self, int from, void *to, size_t bytes, void *owner);
/* Has it tick soon. */
void courier_alert(courier *self);
/* The messenger has failed, and nothing more will come or go. */
bool courier_is_cut_off(const courier *self);

#endif
