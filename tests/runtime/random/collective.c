/* Draws, submits and models the collectives of a random graph. Wholes are its equal data, and shards are the
 * parts of one of those. */
#include "action.h"

#include <heddle/collective.h>
#include <string.h>

typedef enum side { AT_ROOT, AT_ALL, SHARDS } side;

static const struct {
    side in, out;
    bool combines;
} kinds[] = {[HD_COLLECTIVE_BROADCAST] = {AT_ROOT, AT_ALL, false},
             [HD_COLLECTIVE_SCATTER] = {AT_ROOT, SHARDS, false},
             [HD_COLLECTIVE_GATHER] = {SHARDS, AT_ROOT, false},
             [HD_COLLECTIVE_ALL_GATHER] = {SHARDS, AT_ALL, false},
             [HD_COLLECTIVE_REDUCE] = {AT_ALL, AT_ROOT, true},
             [HD_COLLECTIVE_ALL_REDUCE] = {AT_ALL, AT_ALL, true},
             [HD_COLLECTIVE_REDUCE_SCATTER] = {AT_ALL, SHARDS, true},
             [HD_COLLECTIVE_BARRIER] = {AT_ALL, AT_ALL, false}};

static void shuffle_equals(graph *g, datum **shuffled) {
    for (size_t i = 0; i < g->equal_count; i++) {
        const size_t other = draw(&g->random, i + 1);
        shuffled[i] = shuffled[other];
        shuffled[other] = g->data[i];
    }
}

/* A partition of the last of `equals`, with no more parts than there are others; or NULL. */
static const cut *draw_shards(graph *g, datum *const *equals) {
    datum *whole = equals[g->equal_count - 1];
    cut **slot = &whole->cuts[draw(&g->random, MAX_CUTS)];
    if (!*slot) *slot = new_cut(g->t, &g->random, whole);
    return (*slot)->count < g->equal_count ? *slot : NULL;
}

static void draw_with_shards(graph *g, collective *c, datum *const *equals, const cut *shards) {
    const bool from_shards = kinds[c->kind].in == SHARDS;
    const bool rooted = kinds[c->kind].in == AT_ROOT || kinds[c->kind].out == AT_ROOT;
    size_t multiple = 0;
    c->ranks = shards->count;
    c->root = draw(&g->random, c->ranks);
    for (size_t rank = 0; rank < c->ranks; rank++) {
        datum *shard = &shards->parts[rank];
        c->shares[rank] = shard->capacity;
        multiple |= shard->capacity;
        /* Whether an empty shard passes invalidity on is left open, in place too. */
        const bool is_open = !shard->capacity && g->has_failures;
        if (is_open || (!shard->capacity && one_in(&g->random, 2))) shard = NULL;
        if (rooted && rank == c->root && c->shares[rank] < c->bytes && one_in(&g->random, 3) && !is_open)
            shard = equals[rank];
        datum *whole = !rooted || rank == c->root ? equals[rank] : NULL;
        c->inputs[rank] = from_shards ? shard : whole;
        c->outputs[rank] = from_shards ? whole : shard;
    }
    c->how = draw_operation(&g->random, multiple, g->composition);
}

/* Each output is its rank's input, or another datum while those last. */
static void draw_with_wholes(graph *g, collective *c, datum *const *equals) {
    const side in = kinds[c->kind].in;
    const side out = kinds[c->kind].out;
    c->ranks = 2 + draw(&g->random, g->equal_count - 2);
    c->root = draw(&g->random, c->ranks);
    c->how = draw_operation(&g->random, c->bytes, g->composition);
    const size_t unit = kinds[c->kind].combines ? c->how.element_bytes : 1;
    OK(hd_shares(c->bytes / unit, NULL, c->ranks, c->shares));
    for (size_t rank = 0, spare = c->ranks; rank < c->ranks; rank++) {
        c->shares[rank] *= unit;
        if (in != AT_ROOT || rank == c->root) c->inputs[rank] = equals[rank];
        if (c->kind == HD_COLLECTIVE_BARRIER || (out == AT_ROOT && rank != c->root)) continue;
        const bool apart = in != SHARDS && out != SHARDS && spare < g->equal_count && one_in(&g->random, 2);
        c->outputs[rank] = equals[apart ? spare++ : rank];
    }
}

static unsigned char *shard_values(const collective *c, const datum *shard, size_t rank, size_t offset) {
    return shard->model.ptr + (c->inputs[rank] == c->outputs[rank] ? offset : 0);
}

static void model_values(const collective *c) {
    unsigned char *whole = host_memory(c->bytes);
    for (size_t rank = 0, offset = 0; rank < c->ranks; offset += c->shares[rank++]) {
        const datum *input = c->inputs[rank];
        if (!input) continue;
        if (kinds[c->kind].in == SHARDS)
            memcpy(whole + offset, shard_values(c, input, rank, offset), c->shares[rank]);
        else if (kinds[c->kind].combines && rank)
            combine(c->how, whole, input->model.ptr, c->bytes);
        else
            memcpy(whole, input->model.ptr, c->bytes);
    }
    for (size_t rank = 0, offset = 0; rank < c->ranks; offset += c->shares[rank++]) {
        const datum *output = c->outputs[rank];
        if (!output) continue;
        if (kinds[c->kind].out == SHARDS)
            memcpy(shard_values(c, output, rank, offset), whole + offset, c->shares[rank]);
        else
            memcpy(output->model.ptr, whole, c->bytes);
    }
}

static void model_collective(graph *g, const action *self) {
    const collective *c = &self->collective;
    const size_t scope = self->scope;
    count_feature(g, FEATURE_COLLECTIVE, 1);
    bool valid = true;
    for (size_t rank = 0; rank < c->ranks; rank++)
        if (c->inputs[rank]) valid &= activate(c->inputs[rank])->valid;
    if (c->kind == HD_COLLECTIVE_BARRIER) return;
    model_values(c);
    if (!valid) note_skipped_step(g, scope);
    for (size_t rank = 0; rank < c->ranks; rank++) {
        datum *output = c->outputs[rank];
        if (!output) continue;
        activate(output)->valid = valid;
        /* In place, it may have nothing to write. */
        output->writer_scope = output == c->inputs[rank] ? UNGROUPED : scope;
    }
}

static void send_collective(graph *g, const action *self) {
    const collective *c = &self->collective;
    hd_data inputs[MAX_RANKS] = {0};
    hd_data outputs[MAX_RANKS] = {0};
    int devices[MAX_RANKS];
    const bool in_turn = one_in(&g->random, 2);
    for (size_t rank = 0; rank < c->ranks; rank++) {
        if (c->inputs[rank]) inputs[rank] = c->inputs[rank]->handle;
        if (c->outputs[rank]) outputs[rank] = c->outputs[rank]->handle;
        devices[rank] = in_turn ? (int)rank % g->t->devices : any_device(g);
    }
    hd_collective_desc desc = {.kind = c->kind,
                               .ranks = (uint32_t)c->ranks,
                               .root = (uint32_t)c->root,
                               .devices = devices,
                               .inputs = inputs,
                               .group = g->groups[self->scope]};
    desc.algorithm = (uint32_t)draw(&g->random, HD_ALGORITHM_NCCL);
    desc.priority = one_in(&g->random, 5);
    if (c->kind != HD_COLLECTIVE_BARRIER && memcmp(inputs, outputs, sizeof inputs) != 0)
        desc.outputs = outputs;
    if (kinds[c->kind].combines) desc.operation = c->how.handle;
    EXPECT(g, HD_OK, hd_collective(g->t->rt, &desc));
}

void draw_collective(graph *g, action *made) {
    if (g->equal_count < MIN_EQUALS) return;
    datum *equals[MAX_EQUALS] = {0};
    shuffle_equals(g, equals);
    collective c = {.kind = (hd_collective_kind)(1 + draw(&g->random, HD_COLLECTIVE_BARRIER)),
                    .bytes = g->equal_bytes};
    const bool needs_shards = c.kind == HD_COLLECTIVE_SCATTER || c.kind == HD_COLLECTIVE_GATHER;
    const bool has_shards = kinds[c.kind].in == SHARDS || kinds[c.kind].out == SHARDS;
    const cut *shards = needs_shards || (has_shards && one_in(&g->random, 2)) ? draw_shards(g, equals) : NULL;
    if (shards)
        draw_with_shards(g, &c, equals, shards);
    else if (needs_shards)
        return;
    else
        draw_with_wholes(g, &c, equals);

    static const action_kind kind = {send_collective, model_collective};
    made->kind = &kind;
    made->scope = any_scope(g);
    made->collective = c;
    for (size_t rank = 0; rank < c.ranks; rank++) {
        made->data[2 * rank] = c.inputs[rank];
        made->data[2 * rank + 1] = c.outputs[rank];
    }
}
