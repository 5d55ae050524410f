/* Reductions. A task accumulates into an array of its own, and a step behind it combines that into the datum.
 * So the tasks share no edge, and the order of combining is that of submission. */
#include "call.h"
#include "steps.h"

#include <heddle/combine_kernels.h>
#include <math.h>

enum { TYPES = HD_F64 + 1, COMBINES = HD_XOR + 1, FIRST_USER_OPERATION = 1 << 16 };

static const size_t TYPE_BYTES[TYPES] = {1, 1, 4, 4, 8, 8, 4, 8};

static int builtin_cpu(const hd_call *call) {
    const operation *const how = hd_args(call);
    combine_cpu((int)how->combine, (int)how->type, hd_ptr(call, 0), hd_ptr(call, 1),
                hd_bytes(call, 0) / how->element_bytes);
    return 0;
}

static int builtin_cuda(const hd_call *call) {
    const operation *const how = hd_args(call);
    return combine_cuda((int)how->combine, (int)how->type, hd_ptr(call, 0), hd_ptr(call, 1),
                        hd_bytes(call, 0) / how->element_bytes, hd_cuda_stream(call));
}

static void set_float_identity(operation *how) {
    /* Adding +0 would turn -0 into +0, but bodies expect to start a sum from plain zero. */
    const double wide = how->combine == HD_SUM       ? 0
                        : how->combine == HD_PRODUCT ? 1
                        : how->combine == HD_MIN     ? (double)INFINITY
                                                     : -(double)INFINITY;
    const float narrow = (float)wide;
    memcpy(how->identity, how->type == HD_F32 ? (const void *)&narrow : (const void *)&wide,
           how->element_bytes);
}

static void set_integer_identity(operation *how) {
    const bool is_signed = how->type == HD_I8 || how->type == HD_I32 || how->type == HD_I64;
    const uint64_t sign = is_signed ? UINT64_C(1) << (8 * how->element_bytes - 1) : 0;
    const uint64_t wide = how->combine == HD_PRODUCT ? 1
                          : how->combine == HD_AND   ? UINT64_MAX
                          : how->combine == HD_MIN   ? ~sign
                          : how->combine == HD_MAX   ? sign
                                                     : 0;
    const uint32_t narrow = (uint32_t)wide;
    how->identity[0] = (unsigned char)wide;
    if (how->element_bytes > 1)
        memcpy(how->identity,
               how->element_bytes == sizeof narrow ? (const void *)&narrow : (const void *)&wide,
               how->element_bytes);
}

static hd_status find_builtin(hd_runtime *rt, uint32_t combine, uint32_t type, const operation **found) {
    if (!combine || combine >= COMBINES || type >= TYPES)
        return error_set(HD_ERR_INVALID, "an operation must come from hd_builtin or hd_operation_register");
    if (combine >= HD_AND && type >= HD_F32)
        return error_set(HD_ERR_INVALID, "HD_AND, HD_OR and HD_XOR take integers only");
    if (!rt->builtins) rt->builtins = calloc(COMBINES * TYPES, sizeof(operation));
    if (!rt->builtins) return error_no_memory();
    operation *const how = &rt->builtins[combine * TYPES + type];
    *found = how;
    if (how->is_builtin) return HD_OK;
    *how = (operation){.name = "a reduction",
                       .element_bytes = TYPE_BYTES[type],
                       .cpu = builtin_cpu,
                       .cuda = builtin_cuda,
                       .is_builtin = true,
                       .combine = (hd_combine)combine,
                       .type = (hd_type)type};
    (type >= HD_F32 ? set_float_identity : set_integer_identity)(how);
    return HD_OK;
}

/* The handles of users' operations start at a random number, so that another runtime's are stale. */
static uint32_t first_user_id(const hd_runtime *rt) {
    return FIRST_USER_OPERATION + (uint32_t)(rt->data.first_generation % INT32_MAX);
}

hd_status operation_find(hd_runtime *rt, hd_operation handle, const operation **found) {
    if (handle.id < FIRST_USER_OPERATION) return find_builtin(rt, handle.id >> 8, handle.id & 0xff, found);
    const uint32_t index = handle.id - first_user_id(rt);
    if (index >= rt->operations.count)
        return error_set(HD_ERR_STALE, "stale operation handle: it is not from this runtime");
    *found = rt->operations.at[index];
    return HD_OK;
}

hd_status hd_operation_register_sized(hd_runtime *rt, const hd_operation_desc *given, size_t size,
                                      hd_operation *handle) {
    if (!rt || !handle) return error_null("the runtime or the place for the operation");
    hd_operation_desc desc;
    hd_status status = descriptor_read(&desc, sizeof desc, given, size);
    if (status) return status;
    if (!desc.name) desc.name = "unnamed operation";
    int number;
    uint64_t eligible;
    status = place_resolve(rt, &(hd_task_desc){.name = desc.name, .cpu = desc.cpu, .cuda = desc.cuda},
                           &number, &eligible);
    if (status) return status;
    if (!desc.element_bytes || desc.element_bytes > LARGEST_ELEMENT)
        return error_set(HD_ERR_INVALID, "'%s' needs element_bytes from 1 to %d, not %zu", desc.name,
                         LARGEST_ELEMENT, desc.element_bytes);
    operation *const how = malloc(sizeof *how);
    if (!how) return error_no_memory();
    *how = (operation){.element_bytes = desc.element_bytes, .cpu = desc.cpu, .cuda = desc.cuda};
    strncat(how->name, desc.name, sizeof how->name - 1);
    if (desc.identity) memcpy(how->identity, desc.identity, desc.element_bytes);
    team_lock(rt->team);
    if (vec_push(&rt->operations, how)) {
        handle->id = first_user_id(rt) + (uint32_t)rt->operations.count - 1;
        return team_leave(rt->team, HD_OK);
    }
    free(how);
    return team_leave(rt->team, error_no_memory());
}

void operations_destroy(hd_runtime *rt) {
    for (size_t i = 0; i < rt->operations.count; i++) free(rt->operations.at[i]);
    free(rt->operations.at);
    free(rt->builtins);
}

hd_status reduce_add_use(task *self, datum *target, hd_operation handle) {
    const operation *how;
    const hd_status status = operation_find(self->rt, handle, &how);
    if (status) return status;
    if (datum_has_gaps(target))
        return error_set(HD_ERR_INVALID, "'%s' has gaps between its rows, so it cannot be reduced into",
                         target->name);
    if (target->capacity % how->element_bytes)
        return error_set(HD_ERR_INVALID, "'%s' has %zu bytes, which is not a whole number of elements of %zu",
                         target->name, target->capacity, how->element_bytes);
    datum *const own = datum_new(self->rt, target->name);
    if (!own) return error_no_memory();
    own->capacity = own->first_length = target->capacity;
    own->shape = target->shape;
    own->operation = how;
    own->reduces_into = target;
    self->reduces = true;
    if (task_add_use(self, own, HD_WRITE)) return HD_OK;
    datum_close(self->rt, own);
    return error_no_memory();
}

hd_status reduce_check(const task *self) {
    for (size_t i = 0; i < self->uses.count; i++) {
        const datum *const target = self->uses.at[i].data->reduces_into;
        if (target && target->seen_by == self->slot.id)
            return error_set(HD_ERR_INVALID, "task '%s' reduces into '%s', and so cannot use it otherwise",
                             self->name, target->name);
    }
    return HD_OK;
}

void reduce_conclude(const task *self, bool submitted) {
    for (size_t i = 0; i < self->uses.count; i++) {
        datum *const own = self->uses.at[i].data, *const target = own->reduces_into;
        if (!target) continue;
        own->reduces_into = NULL;
        if (!submitted) {
            datum_close(self->rt, own);
            continue;
        }
        const step_context context = {self->rt, own->operation->name, self->group, self->rank.priority};
        step_combine(&context, ANY_DEVICE, own->operation, (range){target, 0, target->capacity},
                     (range){own, 0, own->capacity});
        step_discard(&context, own);
    }
}

int reduce_fill_identities(const hd_call *call) {
    int result = 0;
    for (size_t i = 0; !result && i < call->task->uses.count; i++) {
        const use *const each = &call->task->uses.at[i];
        const operation *const how = each->data->operation;
        if (!how) continue;
        const repeat_area area = repeat_one_row(each->replica->ptr, each->bytes);
        if (call->cuda_stream)
            result = repeat_cuda(area, how->identity, how->element_bytes, call->cuda_stream);
        else
            repeat_cpu(area, how->identity, how->element_bytes);
    }
    return result;
}
