/* From a collective's descriptor to its plan. Every check is here, so that submitting cannot stop halfway. */
#include "collective_plan.h"

/* What the inputs are, or the outputs. */
typedef enum side { NOTHING, WHOLE_AT_ROOT, WHOLE_AT_ALL, SHARDS } side;

static const struct {
    const char *name;
    side inputs, outputs;
    bool combines;
} kinds[] = {
    [HD_COLLECTIVE_BROADCAST] = {"broadcast", WHOLE_AT_ROOT, WHOLE_AT_ALL, false},
    [HD_COLLECTIVE_SCATTER] = {"scatter", WHOLE_AT_ROOT, SHARDS, false},
    [HD_COLLECTIVE_GATHER] = {"gather", SHARDS, WHOLE_AT_ROOT, false},
    [HD_COLLECTIVE_ALL_GATHER] = {"all-gather", SHARDS, WHOLE_AT_ALL, false},
    [HD_COLLECTIVE_REDUCE] = {"reduce", WHOLE_AT_ALL, WHOLE_AT_ROOT, true},
    [HD_COLLECTIVE_ALL_REDUCE] = {"all-reduce", WHOLE_AT_ALL, WHOLE_AT_ALL, true},
    [HD_COLLECTIVE_REDUCE_SCATTER] = {"reduce-scatter", WHOLE_AT_ALL, SHARDS, true},
    [HD_COLLECTIVE_BARRIER] = {"barrier", SHARDS, NOTHING, false},
};

const char *hd_collective_name(hd_collective_kind kind) {
    return (size_t)kind < sizeof kinds / sizeof *kinds ? kinds[kind].name : NULL;
}

hd_status plan_find_ranks(hd_runtime *rt, const hd_collective_desc *desc, collective_plan *plan) {
    plan->context = (step_context){.rt = rt, .name = desc->name, .priority = desc->priority};
    plan->kind = (hd_collective_kind)desc->kind;
    plan->ranks = desc->ranks ? desc->ranks : (size_t)rt->team->device_count;
    plan->root = desc->root;
    if (!hd_collective_name(plan->kind))
        return error_set(HD_ERR_INVALID, "its kind, %u, is no hd_collective_kind", desc->kind);
    if (!hd_algorithm_name((hd_algorithm)desc->algorithm))
        return error_set(HD_ERR_INVALID, "its algorithm, %u, is no hd_algorithm", desc->algorithm);
    if (descriptor_check_unknown(&desc->reserved, sizeof desc->reserved)) return HD_ERR_UNSUPPORTED;
    if (plan->ranks > HD_MAX_DEVICES)
        return error_set(HD_ERR_INVALID, "it has %zu ranks, and the most is %d", plan->ranks, HD_MAX_DEVICES);
    if (plan->root >= plan->ranks)
        return error_set(HD_ERR_INVALID, "its root is rank %zu, and it has %zu ranks", plan->root,
                         plan->ranks);
    if (!desc->inputs) return error_null("inputs");
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        plan->devices[rank] = desc->devices ? desc->devices[rank]
                              : rt->ranks   ? (int)rank % rt->team->device_count
                                            : (int)rank;
        plan->processes[rank] = 0;
        const hd_status status = team_check_device(rt->team, plan->devices[rank]);
        if (status) return error_set(status, "rank %zu: %s", rank, hd_last_error());
    }
    return HD_OK;
}

static hd_status find_operation(hd_operation handle, collective_plan *plan) {
    plan->how = NULL;
    if (!kinds[plan->kind].combines)
        return handle.id ? error_set(HD_ERR_INVALID, "it has an operation, but combines nothing") : HD_OK;
    if (!handle.id)
        return error_set(HD_ERR_INVALID, "it needs an operation, such as hd_builtin(HD_SUM, HD_F64)");
    hd_status status = operation_find(plan->context.rt, handle, &plan->how);
    for (size_t rank = 0; !status && rank < plan->ranks; rank++) {
        int number;
        uint64_t eligible;
        status = place_resolve(plan->context.rt,
                               &(hd_task_desc){.name = plan->how->name,
                                               .on = hd_on_device(plan->devices[rank]),
                                               .cpu = plan->how->cpu,
                                               .cuda = plan->how->cuda},
                               &number, &eligible);
    }
    return status;
}

static hd_status find_range(const collective_plan *plan, hd_data handle, range *found) {
    if (!handle.id) return error_set(HD_ERR_INVALID, "it is missing");
    const hd_status status = datum_find(plan->context.rt, handle, &found->data);
    if (status || plan->kind == HD_COLLECTIVE_BARRIER) return status;
    const datum *const data = found->data;
    found->bytes = data->capacity;
    if (data->shape.rows > 1 && data->shape.pitch > data->shape.columns * data->shape.element_bytes)
        return error_set(HD_ERR_INVALID, "'%s' has gaps between its rows", data->name);
    if (plan->how && data->capacity % plan->how->element_bytes)
        return error_set(HD_ERR_INVALID, "the %zu bytes of '%s' are no whole number of %zu-byte elements",
                         data->capacity, data->name, plan->how->element_bytes);
    return HD_OK;
}

/* `*whole` is the first whole that was found, which the others must equal in size. */
static hd_status find_side(const collective_plan *plan, const char *what, side is, const hd_data *handles,
                           range *ranges, const datum **whole) {
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        ranges[rank] = (range){0};
        if (is == NOTHING || (is == WHOLE_AT_ROOT && rank != plan->root) ||
            (is == SHARDS && !handles[rank].id))
            continue;
        const hd_status status = find_range(plan, handles[rank], &ranges[rank]);
        if (status) return error_set(status, "the %s of rank %zu: %s", what, rank, hd_last_error());
        const datum *const data = ranges[rank].data;
        if (is == SHARDS || !data) continue;
        if (!*whole) *whole = data;
        if (data->capacity != (*whole)->capacity)
            return error_set(HD_ERR_INVALID, "the %s of rank %zu, '%s', has %zu bytes, but '%s' has %zu",
                             what, rank, data->name, data->capacity, (*whole)->name, (*whole)->capacity);
    }
    return HD_OK;
}

static hd_status check_outputs_apart(const collective_plan *plan) {
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        const datum *const output = plan->outputs[rank].data;
        for (size_t other = 0; output && other < plan->ranks; other++)
            if (other != rank && (output == plan->outputs[other].data || output == plan->inputs[other].data))
                return error_set(HD_ERR_INVALID, "'%s' is the output of rank %zu, and rank %zu uses it too",
                                 output->name, rank, other);
    }
    return HD_OK;
}

static hd_status check_one_view(const collective_plan *plan) {
    for (size_t i = 0; i < 2 * plan->ranks; i++)
        for (size_t k = 0; k < i; k++) {
            datum *const a = (i % 2 ? plan->outputs : plan->inputs)[i / 2].data;
            datum *const b = (k % 2 ? plan->outputs : plan->inputs)[k / 2].data;
            if (a && b && datum_whole(a) == datum_whole(b) && a->part_of != b->part_of)
                return error_set(HD_ERR_INVALID,
                                 "it uses '%s' as a whole and in parts, or through two partitions; "
                                 "a task on either view gets the values by itself",
                                 datum_whole(a)->name);
        }
    return HD_OK;
}

static void cut_evenly(collective_plan *plan, const datum *whole) {
    size_t unit = plan->how ? plan->how->element_bytes : whole->shape.element_bytes;
    if (plan->bytes % unit) unit = 1;
    size_t shares[HD_MAX_DEVICES] = {0};
    hd_shares(plan->bytes / unit, NULL, plan->ranks, shares);
    for (size_t rank = 0; rank < plan->ranks; rank++)
        plan->cuts[rank + 1] = plan->cuts[rank] + shares[rank] * unit;
}

static hd_status cut_at_shards(collective_plan *plan, const datum *whole, const range *shards) {
    size_t given = 0;
    bool fills_up = false;
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        if (!plan_is_in_place(plan, rank)) {
            if (__builtin_add_overflow(given, shards[rank].bytes, &given)) given = SIZE_MAX;
        } else if (plan->kind == HD_COLLECTIVE_SCATTER || plan->kind == HD_COLLECTIVE_GATHER) {
            fills_up = true;
        } else {
            return error_set(HD_ERR_INVALID, "rank %zu is in place, so all ranks must be", rank);
        }
    }
    if (fills_up ? given > plan->bytes : given != plan->bytes)
        return error_set(HD_ERR_INVALID, "its shards add up to %zu bytes, but '%s' has %zu", given,
                         whole->name, plan->bytes);
    for (size_t rank = 0; rank < plan->ranks; rank++)
        plan->cuts[rank + 1] =
            plan->cuts[rank] + (plan_is_in_place(plan, rank) ? plan->bytes - given : shards[rank].bytes);
    return HD_OK;
}

static hd_status cut(collective_plan *plan, const datum *whole) {
    range *const shards = kinds[plan->kind].inputs == SHARDS    ? plan->inputs
                          : kinds[plan->kind].outputs == SHARDS ? plan->outputs
                                                                : NULL;
    bool all_in_place = true;
    for (size_t rank = 0; rank < plan->ranks; rank++) all_in_place &= plan_is_in_place(plan, rank);
    plan->bytes = whole->capacity;
    plan->cuts[0] = 0;
    if (!shards || all_in_place) {
        cut_evenly(plan, whole);
    } else {
        const hd_status status = cut_at_shards(plan, whole, shards);
        if (status) return status;
    }
    for (size_t rank = 0; shards && rank < plan->ranks; rank++)
        if (plan_is_in_place(plan, rank))
            shards[rank] = (range){shards[rank].data, plan->cuts[rank], plan_piece_bytes(plan, rank)};
    return HD_OK;
}

hd_status plan_find_data(const hd_collective_desc *desc, collective_plan *plan) {
    const hd_data *const outputs = desc->outputs ? desc->outputs : desc->inputs;
    const datum *whole = NULL;
    plan->bytes = 0;
    hd_status status = group_for_request(plan->context.rt, desc->group, &plan->context.group);
    if (!status) status = find_operation(desc->operation, plan);
    if (!status)
        status = find_side(plan, "input", kinds[plan->kind].inputs, desc->inputs, plan->inputs, &whole);
    if (!status)
        status = find_side(plan, "output", kinds[plan->kind].outputs, outputs, plan->outputs, &whole);
    if (!status) status = check_outputs_apart(plan);
    if (!status) status = check_one_view(plan);
    return status || !whole ? status : cut(plan, whole);
}
