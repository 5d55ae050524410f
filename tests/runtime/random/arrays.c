/* Two distributed arrays in a random graph: scatters from its equal data, gathers into them, and sweeps with
 * and without halos. */
#include "action.h"
#include "grid.h"

#include <string.h>

enum { MIN_ROWS = 8, MAX_ROWS = 18, MAX_HALO = 2 };

void create_arrays(graph *g) {
    const size_t rows = MIN_ROWS + draw(&g->random, MAX_ROWS - MIN_ROWS + 1);
    const size_t columns = 2 * (1 + g->equal_bytes / rows / sizeof(uint64_t));
    g->equal_bytes = rows * columns * sizeof(uint32_t);
    g->arrays.rows = rows;
    g->arrays.columns = columns;
    g->arrays.halo = 1 + draw(&g->random, MAX_HALO);
    for (size_t i = 0; i < ARRAYS; i++) {
        g->arrays.handles[i] =
            new_word_array(g->t, (hd_array_desc){.rows = rows, .columns = columns, .halo = g->arrays.halo});
        g->arrays.models[i] = host_memory(g->equal_bytes);
    }
}

static void send_scatter(graph *g, const action *self) {
    EXPECT(g, HD_OK, hd_array_scatter(g->t->rt, g->arrays.handles[self->sweep.out], self->data[0]->handle));
}

static void model_scatter(graph *g, const action *self) {
    memcpy(g->arrays.models[self->sweep.out], activate(self->data[0])->model.ptr, g->equal_bytes);
}

static void send_gather(graph *g, const action *self) {
    EXPECT(g, HD_OK, hd_array_gather(g->t->rt, g->arrays.handles[self->sweep.in], self->data[0]->handle));
}

static void model_gather(graph *g, const action *self) {
    datum *to = activate(self->data[0]);
    memcpy(to->model.ptr, g->arrays.models[self->sweep.in], g->equal_bytes);
    to->writer_scope = UNGROUPED;
}

static void send_sweep(graph *g, const action *self) {
    const uint32_t reading = self->sweep.reach ? HD_READ | HD_HALO : HD_READ;
    const sweep task = {.uses = {hd_shard_use(g->arrays.handles[self->sweep.out], HD_WRITE),
                                 hd_shard_use(g->arrays.handles[self->sweep.in], reading)},
                        .group = g->groups[self->scope],
                        .add = self->sweep.add,
                        .reach = self->sweep.reach};
    EXPECT(g, HD_OK, try_sweep(g->t, &task));
}

static void model_sweep(graph *g, const action *self) {
    const size_t rows = g->arrays.rows;
    const size_t columns = g->arrays.columns;
    uint32_t *cells = blurred(g->arrays.models[self->sweep.in], rows, columns, self->sweep.reach);
    for (size_t i = 0; i < rows * columns; i++) cells[i] += self->sweep.add;
    g->arrays.models[self->sweep.out] = cells;
}

void draw_array_action(graph *g, action *made, const habit *manner) {
    static const action_kind scatter = {send_scatter, model_scatter};
    static const action_kind gather = {send_gather, model_gather};
    static const action_kind sweeping = {send_sweep, model_sweep};
    if (!g->arrays.rows) return;
    count_feature(g, FEATURE_ARRAY_ACTION, 1);
    made->sweep.in = draw(&g->random, ARRAYS);
    made->sweep.out = 1 - made->sweep.in;
    if (one_in(&g->random, manner ? 8 : 3)) {
        made->kind = one_in(&g->random, 3) ? &scatter : &gather;
        made->data[0] = g->data[draw(&g->random, g->equal_count)];
        return;
    }
    made->kind = &sweeping;
    made->scope = manner ? manner->scope : any_scope(g);
    made->sweep.reach = one_in(&g->random, 3) ? 0 : g->arrays.halo;
    made->sweep.add = (uint32_t)draw(&g->random, UINT32_MAX);
}
