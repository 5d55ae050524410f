/* Filling a datum. It is an ordinary task, so it is recorded and cancelled like any other. */
#include "steps.h"

#include <heddle/combine_kernels.h>

typedef struct filling {
    size_t pattern_bytes;
    unsigned char pattern[LARGEST_ELEMENT];
} filling;

static int fill(const hd_call *call) {
    const filling *const with = hd_args(call);
    const hd_view view = hd_view_of(call, 0);
    const size_t row_bytes = view.shape.columns * view.shape.element_bytes;
    const repeat_area area = view.shape.pitch > row_bytes
                                 ? (repeat_area){view.ptr, view.capacity, row_bytes, view.shape.pitch}
                                 : repeat_one_row(view.ptr, view.capacity);
    if (hd_cuda_stream(call))
        return repeat_cuda(area, with->pattern, with->pattern_bytes, hd_cuda_stream(call));
    repeat_cpu(area, with->pattern, with->pattern_bytes);
    return 0;
}

/* Data that is used in parts may be larger than a device's memory. */
static hd_place place_for(const datum *data) {
    for (int number = 0; number < data->rt->team->device_count; number++)
        if (block_size(data->capacity) > runtime_memory(data->rt, number)) return hd_on_host();
    return (hd_place){0};
}

static hd_status check_pattern(const datum *data, size_t pattern_bytes) {
    if (pattern_bytes && pattern_bytes <= LARGEST_ELEMENT && datum_row_bytes(data) % pattern_bytes == 0)
        return HD_OK;
    return error_set(HD_ERR_INVALID,
                     "a pattern has 1 to %d bytes and divides a row; this has %zu, and a row of '%s' %zu",
                     LARGEST_ELEMENT, pattern_bytes, data->name, datum_row_bytes(data));
}

hd_status hd_fill(hd_runtime *rt, hd_data data, const void *pattern, size_t pattern_bytes) {
    if (!rt || !pattern) return error_null("the runtime or the pattern");
    team_lock(rt->team);
    datum *found;
    hd_status status = datum_find(rt, data, &found);
    const hd_place on = status ? (hd_place){0} : place_for(found);
    status = team_leave(rt->team, status ? status : check_pattern(found, pattern_bytes));
    if (status) return status;
    filling with = {.pattern_bytes = pattern_bytes};
    memcpy(with.pattern, pattern, pattern_bytes);
    const hd_task_desc desc = {.name = "hd_fill",
                               .cpu = fill,
                               .cuda = fill,
                               .on = on,
                               .uses = {hd_write(data)},
                               .args = &with,
                               .args_bytes = offsetof(filling, pattern) + pattern_bytes};
    return hd_submit(rt, &desc, NULL);
}
