/* A barrier touches no bytes. It is a mark behind the earlier tasks on its data, which becomes the fence that
 * later ones follow. */
#include "collective_plan.h"
#include "collective_streams.h"
#include "ranks/across.h"

static bool share_data(const task *a, const task *b) {
    for (size_t i = 0; i < a->uses.count; i++)
        for (size_t k = 0; k < b->uses.count; k++)
            if (data_overlap(a->uses.at[i].data, b->uses.at[k].data)) return true;
    return false;
}

/* These only pass values on. And a send ends when the other rank gets to it, so no stream may wait for one.
 */
static bool is_transfer_out(const task *self) {
    return self->kind == TASK_FLUSH || (self->message && message_is_send(self->message));
}

/* Replicas cannot tell who came earlier: a task may still be reading one that was given up since. */
static point emit_barrier(task *self) {
    timeline *const line = collective_stream(self->rt, *(const int *)self->args);
    op *const mark = line ? bind_last_op(self, line->device->number) : NULL;
    for (const task *earlier = TAILQ_FIRST(&self->rt->by_age); earlier != self;
         earlier = TAILQ_NEXT(earlier, age_link))
        if (!is_transfer_out(earlier) && share_data(earlier, self)) op_after(mark, earlier->point);
    const point passed = op_emit(mark, line);
    for (size_t i = 0; i < self->uses.count; i++) self->uses.at[i].data->fence = passed;
    return passed;
}

/* It is a writer to the graph, so that all earlier users are bound before it and all later ones after. */
static task *barrier_new(const step_context *context, const int *device) {
    task *const self = step_new(context, TASK_STEP, device, sizeof *device);
    if (!self) return NULL;
    self->place = step_needs_no_values;
    self->emit = emit_barrier;
    return self;
}

void collective_barrier(const collective_plan *plan) {
    task *self = barrier_new(&plan->context, &plan->devices[plan->root]);
    for (size_t rank = 0; rank < plan->ranks; rank++)
        if (plan->inputs[rank].data) self = step_with_datum(self, plan->inputs[rank].data, HD_RW);
    if (self) graph_submit(self);
}

bool step_is_barrier(const task *self) { return self->emit == emit_barrier; }

task *barrier_twin(const task *other) {
    task *self =
        barrier_new(&(step_context){other->rt, other->name, other->group, other->rank.priority}, other->args);
    for (size_t i = 0; i < other->uses.count; i++)
        self = step_with_datum(self, other->uses.at[i].data, HD_RW);
    return self;
}
