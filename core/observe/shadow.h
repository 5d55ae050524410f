/* Who last wrote each range of bytes, and who has read it since. Unlike the tracker's history it outlasts
 * retirement, so what it finds does not depend on how far the devices have got. */
#ifndef HEDDLE_SHADOW_H
#define HEDDLE_SHADOW_H

#include "note.h"

typedef struct shadow {
    void *root; /* a search tree of disjoint segments */
    size_t segments, sweep_at;
} shadow;

typedef struct shadow_access {
    hd_team *team;
    note *by;
    size_t begin, end;
    bool reads, writes;
    /* Called for each earlier access that conflicts, with each run of bytes in common. If it gives false,
     * this access leaves no history. */
    bool (*meet)(const struct shadow_access *access, note *earlier, bool earlier_wrote, size_t begin,
                 size_t end);
    const struct watched *buffer; /* that holds the bytes, if known */
} shadow_access;

/* Only meets the earlier accesses. False if any meeting gave false. Without memory, the team faults. */
bool shadow_meet(const shadow *self, const shadow_access *access);
/* Does that, and enters the access in the history. */
void shadow_enter(shadow *self, const shadow_access *access);
/* Forgets the bytes' history. */
void shadow_clear(hd_team *team, shadow *self, size_t begin, size_t end);
void shadow_destroy(shadow *self);

#endif
