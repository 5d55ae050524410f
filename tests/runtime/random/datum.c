#include "datum.h"

#include <stdio.h>
#include <string.h>

enum { GUARD_BYTES = 16, UNTOUCHED = 0xa5, TAKEN_BACK = 0x3c };

static size_t draw_bytes(uint64_t *random, size_t max_bytes) {
    if (one_in(random, 16)) return 0;
    if (max_bytes > MIB && one_in(random, 2))
        return one_in(random, 2) ? 2 * MIB - 1 + draw(random, 3) : draw(random, max_bytes);
    return 1 + draw(random, (size_t)1 << draw(random, 15));
}

/* Gives the layout, and the descriptor that asks for it. */
static region draw_layout(uint64_t *random, size_t max_bytes, hd_data_desc *desc) {
    const size_t bytes = draw_bytes(random, max_bytes);
    if (!bytes || !one_in(random, 4)) {
        desc->bytes = bytes;
        if (bytes && one_in(random, 4)) desc->length = 1 + draw(random, bytes);
        return (region){.rows = 1, .width = desc->length ? desc->length : bytes, .pitch = bytes};
    }
    hd_shape *shape = &desc->shape;
    shape->element_bytes = (size_t)1 << draw(random, 4);
    shape->rows = one_in(random, 4) ? 2 : 2 + draw(random, 60);
    shape->columns = 1 + bytes / shape->rows / shape->element_bytes;
    const size_t width = shape->columns * shape->element_bytes;
    if (!one_in(random, 4)) shape->pitch = width + shape->element_bytes * draw(random, 9);
    return (region){.rows = shape->rows, .width = width, .pitch = shape->pitch ? shape->pitch : width};
}

static region on_host(const datum *wrapped) {
    region values = wrapped->model;
    values.ptr = wrapped->host;
    return values;
}

static void give_host_memory(const fixture *t, uint64_t *random, datum *wrapped, bool pinned) {
    const size_t offset = GUARD_BYTES + (one_in(random, 2) ? draw(random, 16) : 0);
    const size_t bytes = offset + wrapped->capacity + GUARD_BYTES;
    unsigned char *memory = pinned ? pinned_memory(t, bytes) : host_memory(bytes);
    memset(memory, UNTOUCHED, bytes);
    wrapped->host = memory + offset;
    const uint64_t seed = draw(random, SIZE_MAX);
    fill_region(wrapped->model, seed, 0, 1);
    fill_region(on_host(wrapped), seed, 0, 1);
}

datum *new_datum(const fixture *t, uint64_t *random, size_t max_bytes) {
    enum { OWNED, PAGEABLE, PINNED, KINDS };
    static const char *const kind_names[KINDS] = {"owned", "pageable", "pinned"};
    datum *made = host_memory(sizeof *made);
    hd_data_desc desc = {.name = made->name};
    const region layout = draw_layout(random, max_bytes, &desc);
    made->capacity = layout.rows == 1 ? desc.bytes : (layout.rows - 1) * layout.pitch + layout.width;
    made->model = layout;
    made->model.ptr = host_memory(made->capacity);
    made->valid = true;
    const size_t kind = draw(random, KINDS);
    if (kind != OWNED) give_host_memory(t, random, made, kind == PINNED);
    (void)snprintf(made->name, sizeof made->name, "%s %zux%zu/%zu", kind_names[kind], layout.rows,
                   layout.width, layout.pitch);
    desc.host = made->host;
    made->handle = new_data(t, desc);
    return made;
}

static bool is_untouched(const unsigned char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bytes[i] != UNTOUCHED) return false;
    return true;
}

bool host_is_intact(const datum *wrapped, bool with_values) {
    const region model = wrapped->model;
    for (size_t row = 0; row < model.rows; row++) {
        const unsigned char *actual = wrapped->host + row * model.pitch;
        if (with_values && memcmp(actual, model.ptr + row * model.pitch, model.width) != 0) return false;
        if (row + 1 < model.rows && !is_untouched(actual + model.width, model.pitch - model.width))
            return false;
    }
    return is_untouched(wrapped->host - GUARD_BYTES, GUARD_BYTES) &&
           is_untouched(wrapped->host + wrapped->capacity, GUARD_BYTES);
}

void take_back(void *wrapped) {
    datum *returned = wrapped;
    returned->returned_intact = host_is_intact(returned, returned->valid && !returned->discarded);
    memset(returned->host, TAKEN_BACK, returned->capacity);
    returned->returns++;
}
