/* Cutting a datum into parts, each of them a datum. views.c moves the values between the two. */
#include "runtime.h"

#include <search.h>
#include <stdio.h>

enum { MOST_PARTS = 1 << 22 };

typedef struct axis {
    size_t count, devices;
    size_t *sizes;
} axis;

static hd_status cut_axis(const hd_split *split, size_t total, axis *cut) {
    if (descriptor_check_unknown(split->reserved, sizeof split->reserved)) return HD_ERR_UNSUPPORTED;
    if ((split->parts && split->size) || (split->weights && !split->parts))
        return error_set(HD_ERR_INVALID,
                         "an axis is cut by `parts`, with or without weights, or else by `size`");
    cut->count = max_size(split->size ? total / split->size + (total % split->size != 0) : split->parts, 1);
    cut->devices = split->devices;
    if (cut->count > MOST_PARTS)
        return error_set(HD_ERR_INVALID, "a partition has at most %d parts", MOST_PARTS);
    cut->sizes = calloc(cut->count, sizeof *cut->sizes);
    if (!cut->sizes) return error_no_memory();
    if (!split->size) return hd_shares(total, split->weights, cut->count, cut->sizes);
    for (size_t i = 0; i < cut->count; i++) cut->sizes[i] = min_size(split->size, total - i * split->size);
    return HD_OK;
}

static int32_t suggested_device(const axis *rows, const axis *columns, size_t row, size_t column,
                                int devices) {
    const size_t down = max_size(rows->devices, 1), across = max_size(columns->devices, 1);
    const size_t place = rows->devices || columns->devices ? row % down * across + column % across
                                                           : row * columns->count + column;
    return (int32_t)(place % (size_t)devices);
}

/* The ranks form a grid too, and take their turns before the devices. */
static void suggest_place(const hd_runtime *rt, const axis *rows, const axis *columns, size_t row,
                          size_t column, hd_part *where) {
    const size_t ranks = (size_t)hd_rank_count(rt);
    size_t across = rows->count == 1 ? ranks : 1;
    for (size_t tried = 2; rows->count > 1 && tried <= columns->count && tried * tried <= ranks; tried++)
        if (ranks % tried == 0) across = tried;
    const size_t down = ranks / across;
    const axis own_columns = {.count = (columns->count + across - 1) / across, .devices = columns->devices};
    where->rank = (int32_t)(row % down * across + column % across);
    where->device = suggested_device(rows, &own_columns, row / down, column / across, rt->team->device_count);
}

static datum *make_part(hd_runtime *rt, partition *self, const hd_part *where) {
    datum *const whole = self->whole;
    char name[sizeof whole->name];
    snprintf(name, sizeof name, "%.40s[%zu]", whole->name, self->count % MOST_PARTS);
    datum *const part = datum_new(rt, name);
    if (!part) return NULL;
    const size_t row_bytes = where->columns * whole->shape.element_bytes;
    part->part_of = self;
    part->whole = whole;
    part->capacity = where->rows * row_bytes;
    part->first_length = SIZE_MAX;
    part->memory = whole->memory;
    part->wrapped = whole->wrapped;
    part->is_lent = whole->is_lent;
    part->sharing.owner = where->rank;
    part->sharing.home = whole->sharing.home;
    const size_t pitch = part->wrapped && where->rows > 1 && row_bytes ? whole->shape.pitch : row_bytes;
    part->shape = (hd_shape){.element_bytes = whole->shape.element_bytes,
                             .rows = where->rows,
                             .columns = where->columns,
                             .pitch = pitch};
    if (!part->wrapped) return part;
    const size_t offset =
        where->first_row * whole->shape.pitch + where->first_column * whole->shape.element_bytes;
    part->home = (buffer){.ptr = whole->home.ptr + (part->capacity ? offset : 0),
                          .bytes = part->capacity ? (where->rows - 1) * pitch + row_bytes : 0,
                          .device = whole->home.device,
                          .pageable = whole->home.pageable,
                          .kind = whole->home.kind};
    return part;
}

static hd_status make_parts(hd_runtime *rt, partition *self, const axis *rows, const axis *columns) {
    if (rows->count * columns->count > MOST_PARTS)
        return error_set(HD_ERR_INVALID, "a partition has at most %d parts", MOST_PARTS);
    self->parts = calloc(rows->count * columns->count, sizeof(hd_part));
    self->data = calloc(rows->count * columns->count, sizeof(datum *));
    if (!self->parts || !self->data) return error_no_memory();
    self->described = (hd_partition){rows->count, columns->count, self->parts};
    for (size_t row = 0, first_row = 0; row < rows->count; first_row += rows->sizes[row++])
        for (size_t column = 0, first_column = 0; column < columns->count;
             first_column += columns->sizes[column++]) {
            hd_part *const where = &self->parts[self->count];
            *where = (hd_part){.first_row = first_row,
                               .first_column = first_column,
                               .rows = rows->sizes[row],
                               .columns = columns->sizes[column]};
            suggest_place(rt, rows, columns, row, column, where);
            datum *const part = make_part(rt, self, where);
            if (!part) return error_no_memory();
            where->data.id = part->slot.id;
            self->data[self->count++] = part;
        }
    return HD_OK;
}

static hd_status cut(hd_runtime *rt, partition *self, hd_partition_desc *desc) {
    const hd_shape *const shape = &self->whole->shape;
    if (!desc->rows.parts && !desc->rows.size && !desc->columns.parts && !desc->columns.size &&
        !desc->rows.weights && !desc->columns.weights)
        (shape->rows > 1 ? &desc->rows : &desc->columns)->parts = (size_t)rt->team->device_count;
    axis rows = {0}, columns = {0};
    hd_status status = cut_axis(&desc->rows, shape->rows, &rows);
    if (!status) status = cut_axis(&desc->columns, shape->columns, &columns);
    if (!status) status = make_parts(rt, self, &rows, &columns);
    free(rows.sizes);
    free(columns.sizes);
    return status ? error_set(status, "partitioning '%s': %s", self->whole->name, hd_last_error()) : HD_OK;
}

/* It reads neither, so a stale pointer is safe to look for. A partition begins with its description. */
static int by_address(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void end_partition(hd_runtime *rt, partition *self) {
    for (size_t i = 0; i < self->count; i++) {
        groups_settle(rt, self->data[i], false); /* a switch passes them on, unless memory ran out */
        datum_close(rt, self->data[i]);
    }
    LIST_REMOVE(self, in_whole);
    tdelete(self, &rt->partitions, by_address);
    free(self->parts);
    free(self->data);
    free(self);
}

void partitions_end(hd_runtime *rt, datum *whole) {
    for (partition *each = LIST_FIRST(&whole->partitions), *next; each; each = next) {
        next = LIST_NEXT(each, in_whole);
        end_partition(rt, each);
    }
}

void partitions_destroy(hd_runtime *rt) {
    while (rt->partitions) end_partition(rt, *(partition **)rt->partitions);
}

static hd_status create(hd_runtime *rt, datum *whole, hd_partition_desc *desc, const hd_partition **made) {
    if (whole->part_of)
        return error_set(HD_ERR_INVALID, "'%s' is a part: partition its whole again instead", whole->name);
    if (datum_payload(whole) != whole->shape.rows * datum_row_bytes(whole))
        return error_set(HD_ERR_INVALID, "'%s' has bytes outside its shape, which no part would hold",
                         whole->name);
    partition *const self = calloc(1, sizeof *self);
    if (!self || !tsearch(self, &rt->partitions, by_address)) {
        free(self);
        return error_no_memory();
    }
    self->whole = whole;
    LIST_INSERT_HEAD(&whole->partitions, self, in_whole);
    const hd_status status = cut(rt, self, desc);
    if (status)
        end_partition(rt, self);
    else
        *made = &self->described;
    return status;
}

hd_status hd_partition_create_sized(hd_runtime *rt, hd_data handle, const hd_partition_desc *given,
                                    size_t size, const hd_partition **made) {
    if (!rt || !made) return error_null("the runtime or the place for the partition");
    hd_partition_desc desc;
    hd_status status = descriptor_read(&desc, sizeof desc, given, size);
    if (status) return status;
    team_lock(rt->team);
    datum *whole;
    status = datum_find(rt, handle, &whole);
    return team_leave(rt->team, status ? status : create(rt, whole, &desc, made));
}

hd_status hd_partition_destroy(hd_runtime *rt, const hd_partition *described) {
    if (!rt) return error_null("the runtime");
    if (!described) return HD_OK;
    team_lock(rt->team);
    const hd_status status = recording_forbid(rt, "hd_partition_destroy");
    if (status) return team_leave(rt->team, status);
    partition *const *const found = (partition *const *)tfind(described, &rt->partitions, by_address);
    partition *const self = found ? *found : NULL;
    if (!self)
        return team_leave(
            rt->team,
            error_set(HD_ERR_STALE,
                      "stale partition: it or its whole has ended, or it is not from this runtime"));
    if (self->whole->view == self) views_switch(rt, self->whole, NULL, NULL, true);
    end_partition(rt, self);
    return team_leave(rt->team, HD_OK);
}
