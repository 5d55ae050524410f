#include "datum.h"

#include <stdio.h>
#include <string.h>

enum { GUARD_BYTES = 16, UNTOUCHED = 0xa5, TAKEN_BACK = 0x3c };

static size_t draw_bytes(const supply *from) {
    uint64_t *random = from->random;
    const size_t max_bytes = from->max_bytes;
    if (from->min_bytes) return from->min_bytes + draw(random, max_bytes - from->min_bytes);
    if (one_in(random, 16)) return 0;
    if (max_bytes > MIB && one_in(random, 2))
        return one_in(random, 2) ? 2 * MIB - 1 + draw(random, 3) : draw(random, max_bytes);
    const size_t bound = (size_t)1 << draw(random, 15);
    return 1 + draw(random, bound < max_bytes ? bound : max_bytes);
}

/* Gives the layout, and the descriptor that asks for it. */
static region draw_layout(const supply *from, bool resizable, hd_data_desc *desc) {
    uint64_t *random = from->random;
    const size_t bytes = draw_bytes(from);
    if (!bytes || resizable || one_in(random, 2)) {
        desc->bytes = bytes;
        if (bytes && resizable && one_in(random, 2)) desc->length = 1 + draw(random, bytes);
        return (region){.rows = 1, .width = desc->length ? desc->length : bytes, .pitch = bytes};
    }
    hd_shape *shape = &desc->shape;
    shape->element_bytes = (size_t)1 << draw(random, 4);
    shape->rows = one_in(random, 4) ? 2 : 2 + draw(random, 60);
    shape->columns = 1 + bytes / shape->rows / shape->element_bytes;
    const size_t width = shape->columns * shape->element_bytes;
    if (!one_in(random, 3)) shape->pitch = width + shape->element_bytes * draw(random, 9);
    return (region){.rows = shape->rows, .width = width, .pitch = shape->pitch ? shape->pitch : width};
}

static region on_host(const datum *lent) {
    region values = lent->model;
    values.ptr = lent->host;
    return values;
}

static size_t guarded_bytes(const datum *lent) { return lent->capacity + 2 * (size_t)GUARD_BYTES; }

static void give_host_memory(const supply *from, datum *lent, bool pinned) {
    const size_t bytes = lent->offset + guarded_bytes(lent);
    unsigned char *memory = pinned ? pinned_memory(from->t, bytes) : host_memory(bytes);
    memset(memory, UNTOUCHED, bytes);
    lent->host = memory + GUARD_BYTES + lent->offset;
    const uint64_t seed = draw(from->random, SIZE_MAX);
    fill_region(lent->model, seed, 0, 1);
    fill_region(on_host(lent), seed, 0, 1);
}

/* Leaves it on the host if the arena is used up. */
static void move_to_device(supply *from, datum *lent, hd_data_desc *desc) {
    const int device = (int)draw(from->random, (size_t)from->t->devices);
    const size_t bytes = footprint(lent->offset + guarded_bytes(lent));
    if (from->arenas[device].used + bytes > ARENA_BYTES) return;
    lent->on_device = from->arenas[device].memory + from->arenas[device].used + GUARD_BYTES + lent->offset;
    from->arenas[device].used += bytes;
    copy_now(from->t, lent->on_device - GUARD_BYTES, lent->host - GUARD_BYTES, guarded_bytes(lent));
    desc->host = lent->on_device;
    desc->on = hd_on_device(device);
}

typedef struct memory_kind {
    const char *name;
    bool wrapped, pinned, on_device;
    hd_memory_kind memory;
} memory_kind;

static memory_kind draw_kind(uint64_t *random) {
    static const memory_kind usual[] = {
        {.name = "owned"}, {"pageable", .wrapped = true}, {"pinned", .wrapped = true, .pinned = true}};
    static const memory_kind rare[] = {
        {"device", .wrapped = true, .on_device = true},
        {"device", .wrapped = true, .pinned = true, .on_device = true},
        {"mapped", .wrapped = true, .pinned = true, .memory = HD_MEMORY_MAPPED},
        {"owned mapped", .memory = HD_MEMORY_MAPPED},
        {"managed", .memory = HD_MEMORY_MANAGED}};
    return one_in(random, 4) ? rare[draw(random, COUNT(rare))] : usual[draw(random, COUNT(usual))];
}

/* Memory that another rank's wrap makes needless is given all the same, or not. */
static void draw_owner(const supply *from, datum *made, hd_data_desc *desc) {
    if (!is_across_ranks() || one_in(from->random, 2)) return;
    const int owner = (int)draw(from->random, (size_t)hd_rank_count(from->t->rt));
    desc->owner = hd_on_rank(owner);
    made->is_elsewhere = made->host && owner != hd_rank(from->t->rt);
    if (one_in(from->random, 2) && made->is_elsewhere) desc->host = NULL;
}

static datum *make_datum(supply *from, hd_data_desc desc, region layout, size_t offset) {
    datum *made = host_memory(sizeof *made);
    const memory_kind kind = draw_kind(from->random);
    made->whole = made;
    made->capacity = layout.rows == 1 ? desc.bytes : (layout.rows - 1) * layout.pitch + layout.width;
    made->element_bytes = desc.shape.element_bytes ? desc.shape.element_bytes : 1;
    made->offset = kind.wrapped ? offset : 0;
    made->model = layout;
    made->model.ptr = host_memory(made->capacity);
    made->valid = true;
    made->replicated = kind.memory == HD_MEMORY_DEFAULT;
    if (kind.wrapped) give_host_memory(from, made, kind.pinned);
    desc.host = made->host;
    if (kind.on_device) move_to_device(from, made, &desc);
    (void)snprintf(made->name, sizeof made->name, "%s %zux%zu/%zu",
                   kind.on_device && !made->on_device ? "host" : kind.name, layout.rows, layout.width,
                   layout.pitch);
    desc.name = made->name;
    desc.memory = kind.memory;
    draw_owner(from, made, &desc);
    made->handle = kind.wrapped ? wrap_data(from->t, desc) : new_data(from->t, desc);
    return made;
}

datum *new_datum(supply *from) {
    hd_data_desc desc = {0};
    const bool resizable = one_in(from->random, 3);
    const region layout = draw_layout(from, resizable, &desc);
    datum *made = make_datum(from, desc, layout, one_in(from->random, 2) ? draw(from->random, 16) : 0);
    made->resizable = resizable;
    return made;
}

datum *new_flat_datum(supply *from, size_t bytes) {
    return make_datum(from, (hd_data_desc){.bytes = bytes}, (region){NULL, 1, bytes, bytes}, 0);
}

bool has_gaps(const datum *data) { return data->model.rows > 1 && data->model.pitch != data->model.width; }

size_t footprint(size_t bytes) {
    enum { GRANULE = 256 };
    return bytes ? (bytes + GRANULE - 1) / GRANULE * GRANULE : GRANULE;
}

void fetch(const fixture *t, const datum *lent) {
    if (lent->on_device)
        copy_now(t, lent->host - GUARD_BYTES, lent->on_device - GUARD_BYTES, guarded_bytes(lent));
}

static bool is_untouched(const unsigned char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bytes[i] != UNTOUCHED) return false;
    return true;
}

bool host_has_values(const datum *lent) {
    if (lent->whole->is_elsewhere) return true;
    const region model = lent->model;
    for (size_t row = 0; row < model.rows; row++)
        if (memcmp(lent->host + row * model.pitch, model.ptr + row * model.pitch, model.width) != 0)
            return false;
    return true;
}

bool host_is_intact(const datum *lent) {
    const region model = lent->model;
    for (size_t row = 0; row + 1 < model.rows; row++)
        if (!is_untouched(lent->host + row * model.pitch + model.width, model.pitch - model.width))
            return false;
    return is_untouched(lent->host - GUARD_BYTES, GUARD_BYTES) &&
           is_untouched(lent->host + lent->capacity, GUARD_BYTES);
}

bool came_back_right(const datum *lent) {
    return host_is_intact(lent) && (!lent->valid || lent->discarded || host_has_values(lent));
}

void take_back(void *lent) {
    datum *returned = lent;
    if (!returned->on_device) {
        returned->returned_intact = came_back_right(returned);
        memset(returned->host, TAKEN_BACK, returned->capacity);
    }
    returned->returns++;
}
