/* Flushes and prefetches, and the choice among all actions. */
#include "action.h"

static void send_flush(graph *g, const action *self) {
    EXPECT(g, HD_OK, hd_flush(g->t->rt, self->data[0]->handle));
}

static void send_prefetch(graph *g, const action *self) {
    EXPECT(g, HD_OK, hd_prefetch(g->t->rt, self->data[0]->handle, any_device(g)));
}

static void model_hint(graph *g, const action *self) {
    count_feature(g, FEATURE_HINT, 1);
    activate(self->data[0]);
}

static void draw_hint(graph *g, action *made) {
    static const action_kind flush = {send_flush, model_hint};
    static const action_kind prefetch = {send_prefetch, model_hint};
    made->kind = draw(&g->random, 5) < 2 ? &flush : &prefetch;
    made->data[0] = any_datum(g);
}

void draw_action(graph *g, action *made) {
    if (one_in(&g->random, 8))
        draw_collective(g, made);
    else if (one_in(&g->random, 8))
        draw_array_action(g, made, NULL);
    else if (one_in(&g->random, 20))
        draw_hint(g, made);
    if (!made->kind) draw_task(g, made, NULL);
}

void submit_any(graph *g) {
    action made = {0};
    draw_action(g, &made);
    made.kind->send(g, &made);
    made.kind->model(g, &made);
}
