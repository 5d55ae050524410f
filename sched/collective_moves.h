/* The moves that the ring, tree, mesh and star are made of. Each does nothing for an empty range. */
#ifndef HEDDLE_COLLECTIVE_MOVES_H
#define HEDDLE_COLLECTIVE_MOVES_H

#include "collective_plan.h"

/* Bytes on their way: a range of an input, or a temporary that the next move takes over. */
typedef struct parcel {
    range range;
    int device;
    bool is_temporary;
} parcel;

/* What is filled piece by piece: an output, or a temporary. */
typedef struct target {
    range range;
    int device;
    bool begun; /* its old values are gone, or are to be kept */
} target;

static inline range range_part(range whole, size_t begin, size_t end) {
    return (range){whole.data, whole.offset + begin, end - begin};
}

/* Copies `from` to byte `offset` of the target, unless it lies there already. */
void move_fill(const step_context *context, target *to, size_t offset, range from);
/* The same bytes on the device; they are copied only if they are elsewhere. */
parcel move_to(const step_context *context, int device, parcel from);
/* `left` combined with `right`, on the device. */
parcel move_combine(const collective_plan *plan, int device, parcel left, parcel right);
/* Ends a parcel after its last use. */
void move_finish(const step_context *context, parcel done);

#endif
