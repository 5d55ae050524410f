/* From recorded tasks to the members of a stretch, with the copies between its devices. */
#include "stretch.h"

#include "stream.h"

enum { NO_BERTH = UINT32_MAX };

/* A datum while the members are listed. */
typedef struct traveller {
    datum *data;
    int last_writer;   /* its device, or ANY_DEVICE if none */
    uint32_t berths;   /* the first of its own */
    uint32_t original; /* of a datum that is written */
    uint32_t freshest;
    uint64_t valid_on;
    bool is_full, is_needed_at_first;
    uint8_t lane;
} traveller;

typedef struct builder {
    stretch *made;
    uint64_t mark;
    VEC(traveller) travellers;
    VEC(uint32_t) next_berth; /* of the same datum */
    VEC(uint32_t) chosen;     /* for each use of the entry at hand */
    size_t written;
    bool has_ranges;
} builder;

/* The host's memory serves every device, and counts as one place. */
static uint64_t place_bit(int number) { return number == HD_HOST ? 1 : UINT64_C(1) << number; }

static traveller *traveller_of(const builder *self, const datum *data) {
    return &self->travellers.at[data->seen_at];
}

static bool survey(builder *self, const entry *each) {
    for (size_t i = 0; i < each->recorded->uses.count; i++) {
        const use *const wanted = &each->recorded->uses.at[i];
        datum *const data = wanted->data;
        if (data->seen_by != self->mark) {
            data->seen_by = self->mark;
            data->seen_at = self->travellers.count;
            const traveller met = {.data = data,
                                   .last_writer = ANY_DEVICE,
                                   .berths = NO_BERTH,
                                   .original = NO_BERTH,
                                   .is_needed_at_first = wanted->mode & HD_READ};
            if (!vec_push(&self->travellers, met)) return false;
        }
        traveller *const known = traveller_of(self, data);
        self->has_ranges |= wanted->is_partial;
        if (!(wanted->own_mode & HD_WRITE)) continue;
        if (known->last_writer == ANY_DEVICE) known->lane = (uint8_t)(self->written++ % CAPTURE_LANES);
        known->last_writer = entry_use_device(each, i);
    }
    return true;
}

static uint32_t add_berth(builder *self, datum *data, int number, uint8_t mode, uint32_t original) {
    stretch *const made = self->made;
    const uint32_t index = (uint32_t)made->berths.count;
    const berth added = {data, number, mode, original == NO_BERTH ? index : original};
    return data && vec_push(&self->next_berth, NO_BERTH) &&
                   vec_push(&made->roster.is_overwritten, mode == HD_WRITE) && vec_push(&made->berths, added)
               ? index
               : NO_BERTH;
}

static uint32_t berth_on(builder *self, traveller *known, int number) {
    for (uint32_t index = known->berths; index < self->next_berth.count; index = self->next_berth.at[index])
        if (self->made->berths.at[index].device == number) return index;
    datum *const data = known->data;
    uint32_t index;
    if (known->last_writer == ANY_DEVICE)
        index = add_berth(self, data, number, HD_READ, NO_BERTH);
    else if (number == known->last_writer)
        index = add_berth(self, data, number, known->is_needed_at_first ? HD_RW : HD_WRITE, NO_BERTH);
    else
        index = add_berth(self, recording_own_datum(self->made->owner, data->name, data->capacity), number,
                          HD_WRITE, known->original);
    if (index == NO_BERTH) return index;
    self->next_berth.at[index] = known->berths;
    return known->berths = index;
}

static member *add_member(builder *self, const char *name, size_t use_count, node added, int number) {
    roster *const all = &self->made->roster;
    member *const made =
        vec_push(&self->made->nodes, added) ? roster_add(all, name, NULL, 0, use_count) : NULL;
    if (!made || (self->has_ranges && !vec_reserve(&all->spans, all->uses.count))) return NULL;
    while (self->has_ranges && all->spans.count < all->uses.count)
        all->spans.at[all->spans.count++] = (span){0, SIZE_MAX};
    made->order = all->members.count - 1;
    made->device = (int8_t)number;
    made->is_copy = !added.source || added.source->recorded->kind == TASK_STEP;
    made->is_internal = !added.source || added.source->recorded->is_internal;
    return made;
}

/* The berth where a use takes place, after a copy if it reads values that are elsewhere. */
static uint32_t bring(builder *self, traveller *known, int number, bool reads) {
    if (known->last_writer != ANY_DEVICE && known->original == NO_BERTH) {
        known->freshest = known->original = berth_on(self, known, known->last_writer);
        known->valid_on = place_bit(known->last_writer);
        if (known->original == NO_BERTH) return NO_BERTH;
    }
    const uint32_t index = berth_on(self, known, number);
    if (index == NO_BERTH || !reads || known->last_writer == ANY_DEVICE ||
        known->valid_on & place_bit(number))
        return index;
    const member *const copy = add_member(self, known->data->name, 2, (node){0}, number);
    if (!copy) return NO_BERTH;
    member_use *const uses = self->made->roster.uses.at + copy->first_use;
    uses[0] = (member_use){.index = index, .mode = HD_WRITE};
    uses[1] = (member_use){.index = known->freshest, .mode = HD_READ};
    known->valid_on |= place_bit(number);
    return index;
}

static uint8_t mode_of(const task *wanted, const use *each) {
    return each->is_partial ? each->own_mode : wanted->uses.at[each->first].mode;
}

static void add_use(builder *self, const entry *each, size_t number, size_t place) {
    stretch *const made = self->made;
    const use *const wanted = &each->recorded->uses.at[number];
    traveller *const known = traveller_of(self, wanted->data);
    const uint8_t mode = mode_of(each->recorded, wanted);
    const uint32_t index = self->chosen.at[number];
    known->is_full |= mode == HD_WRITE;
    made->roster.uses.at[place] = (member_use){index, mode, known->is_full, wanted->is_partial};
    const size_t reach = wanted->reads_halo ? wanted->data->halo_bytes : 0;
    if (wanted->is_partial && wanted->bytes)
        made->roster.spans.at[place] = (span){wanted->offset - reach, wanted->offset + wanted->bytes + reach};
    if (!(mode & HD_WRITE)) return;
    made->roster.is_overwritten.at[known->original] = known->is_full;
    made->nodes.at[made->nodes.count - 1].lane = known->lane;
    known->freshest = index;
    known->valid_on = place_bit(made->berths.at[index].device);
}

static bool add_entry(builder *self, const entry *each) {
    stretch *const made = self->made;
    const task *const wanted = each->recorded;
    if (!vec_reserve(&self->chosen, wanted->uses.count)) return false;
    for (size_t i = 0; i < wanted->uses.count; i++) {
        const use *const one = &wanted->uses.at[i];
        const int number = entry_use_device(each, i);
        self->chosen.at[i] =
            bring(self, traveller_of(self, one->data), number, mode_of(wanted, one) & HD_READ);
        if (self->chosen.at[i] == NO_BERTH) return false;
        if (number != HD_HOST) made->devices |= place_bit(number);
    }
    /* Scratch memory is one more use, behind the task's own. */
    const member *const added =
        add_member(self, wanted->name, wanted->uses.count + (wanted->scratch_bytes > 0),
                   (node){.source = each}, each->device);
    if (!added) return false;
    for (size_t i = 0; i < wanted->uses.count; i++) add_use(self, each, i, added->first_use + i);
    made->devices |= place_bit(each->device);
    made->tasks += !added->is_internal;
    made->sides[each->device].tasks += !added->is_internal;
    if (wanted->rank.priority > made->priority) made->priority = wanted->rank.priority;
    if (!wanted->scratch_bytes) return true;
    const uint32_t index =
        add_berth(self, recording_own_datum(made->owner, wanted->name, wanted->scratch_bytes), each->device,
                  HD_WRITE, NO_BERTH);
    made->roster.uses.at[added->first_use + wanted->uses.count] =
        (member_use){.index = index, .mode = HD_WRITE};
    return index != NO_BERTH;
}

static bool equip_devices(stretch *self) {
    for (const berth *each = self->berths.at; each && each < self->berths.at + self->berths.count; each++)
        if (each->device != HD_HOST) self->sides[each->device].bytes += block_size(each->data->capacity);
    for (uint64_t left = self->devices; left; left &= left - 1) {
        const int number = __builtin_ctzll(left);
        timeline **const lines = self->owner->lanes[number].lines;
        for (size_t lane = 0; lane <= CAPTURE_LANES; lane++) {
            if (!lines[lane]) lines[lane] = stream_take(self->owner->rt->team->devices[number], false);
            if (!lines[lane]) return false;
        }
        self->sides[number].berths = calloc(self->berths.count + 1, sizeof(berth_state));
        if (!self->sides[number].berths) return false;
    }
    self->last_blocks = calloc(self->berths.count + 1, sizeof(const block *));
    return self->last_blocks;
}

static bool has_joins(const stretch *self) {
    for (size_t i = 0; i < self->nodes.count; i++)
        if (self->edges.first.at[i + 1] - self->edges.first.at[i] > 1) return true;
    return false;
}

/* A GPU starts on a graph only once all of it is launched, which can take a sixth as long as running it. So a
 * large one has a head that runs meanwhile, if the cut hardly lengthens the longest path. Mere chains launch
 * in about the same time at any length, so a head would only double that. */
static size_t choose_head(stretch *self) {
    enum { FEWEST_MEMBERS = 4096, HEAD_SHARE = 6, SLACK_SHARE = 100 };
    const size_t count = self->nodes.count, head = count / HEAD_SHARE;
    if (count < FEWEST_MEMBERS || !has_joins(self)) return 0;
    const size_t cut = edges_depth(&self->edges, 0, head) + edges_depth(&self->edges, head, count);
    const size_t whole = edges_depth(&self->edges, 0, count);
    return cut <= whole + whole / SLACK_SHARE ? head : 0;
}

stretch *stretch_new(recording *owner, const entry *const *entries, size_t count) {
    stretch *const made = calloc(1, sizeof *made);
    if (!made) return NULL;
    *made = (stretch){.owner = owner,
                      .lead = entries[0]->device,
                      .group = entries[0]->recorded->group,
                      .priority = entries[0]->recorded->rank.priority,
                      .sides = calloc_aligned((size_t)owner->rt->team->device_count * sizeof(stretch_side))};
    builder building = {.made = made, .mark = ~++owner->rt->marks};
    bool complete = made->sides;
    for (size_t i = 0; complete && i < count; i++) complete = survey(&building, entries[i]);
    for (size_t i = 0; complete && i < count; i++) complete = add_entry(&building, entries[i]);
    free(building.travellers.at);
    free(building.next_berth.at);
    free(building.chosen.at);
    if (complete && equip_devices(made) && edges_infer(&made->edges, &made->roster)) {
        edges_reduce(&made->edges);
        made->head = choose_head(made);
        return made;
    }
    stretch_free(made);
    return NULL;
}

void stretch_free(stretch *self) {
    for (int number = 0; self->sides && number < self->owner->rt->team->device_count; number++) {
        free(self->sides[number].berths);
        free(self->sides[number].stand_in_uses.at);
        arguments_drop(self->sides[number].args);
    }
    for (size_t i = 0; i < self->nodes.count; i++) {
        failure_drop(self->nodes.at[i].refusal);
        free(self->nodes.at[i].args);
    }
    roster_free(&self->roster);
    edges_free(&self->edges);
    free(self->berths.at);
    free(self->nodes.at);
    free(self->parts.at);
    free(self->last_blocks);
    free(self->sides);
    free(self);
}
