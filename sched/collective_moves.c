#include "collective_moves.h"

void move_fill(const step_context *context, target *to, size_t offset, range from) {
    datum *const data = to->range.data;
    offset += to->range.offset;
    if (!from.bytes || !from.data || !data || (from.data == data && from.offset == offset)) return;
    if (!to->begun && from.bytes < data->capacity) step_overwrite(context, to->device, data);
    to->begun = true;
    step_copy(context, to->device, data, offset, from);
}

void move_finish(const step_context *context, parcel done) {
    if (done.is_temporary && done.range.data) step_discard(context, done.range.data);
}

static parcel copy_to_temporary(const step_context *context, int device, parcel from) {
    target copy = {{step_temporary(context, from.range.bytes), 0, from.range.bytes}, device, false};
    move_fill(context, &copy, 0, from.range);
    move_finish(context, from);
    return (parcel){copy.range, device, true};
}

parcel move_to(const step_context *context, int device, parcel from) {
    return from.device == device || !from.range.bytes ? from : copy_to_temporary(context, device, from);
}

/* Only temporaries are written, so an input is safe even if it is an output too. */
parcel move_combine(const collective_plan *plan, int device, parcel left, parcel right) {
    const step_context *const context = &plan->context;
    if (!left.range.bytes) return left;
    left = move_to(context, device, left);
    right = move_to(context, device, right);
    const bool swap = !left.is_temporary && plan->how->is_builtin;
    parcel into = swap ? right : left;
    const parcel from = swap ? left : right;
    if (!into.is_temporary) into = copy_to_temporary(context, device, into);
    if (into.range.data && from.range.data) step_combine(context, device, plan->how, into.range, from.range);
    move_finish(context, from);
    return into;
}
