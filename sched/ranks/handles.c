/* Task handles across ranks. A task's outcome is a byte that it writes, so `after` and waiting need no rule
 * of their own: the byte travels, valid or not, as any datum does. */
#include "parts.h"

enum { HANDLES_KEPT = 16384 };

bool ranks_give_handle(task *self, hd_task *handle) {
    ranks *const all = self->rt->ranks;
    datum *outcome = NULL;
    if (!vec_reserve(&all->outcomes, min_size(all->handles + 1, HANDLES_KEPT + 1)) ||
        datum_create(self->rt, &(hd_data_desc){.name = self->name, .bytes = 1, .memory = HD_MEMORY_MAPPED},
                     &outcome))
        return false;
    if (!task_add_use(self, outcome, HD_WRITE)) {
        datum_close(self->rt, outcome);
        return false;
    }
    all->outcomes.at[all->handles % (HANDLES_KEPT + 1)] = outcome;
    handle->id = all->first_handle + all->handles++;
    return true;
}

void ranks_trim_handles(hd_runtime *rt) {
    const ranks *const all = rt->ranks;
    if (all->handles > HANDLES_KEPT)
        step_discard(&(step_context){.rt = rt, .group = rt->ungrouped},
                     all->outcomes.at[all->handles % (HANDLES_KEPT + 1)]);
}

bool ranks_gave_handle(const hd_runtime *rt, hd_task handle) {
    return rt->ranks && handle.id - rt->ranks->first_handle < rt->ranks->handles && !recording_current(rt);
}

/* `*outcome` is NULL for a task so old that a wait has long reported it. */
static hd_status find_outcome(const ranks *all, hd_task handle, datum **outcome) {
    const uint64_t number = handle.id - all->first_handle;
    *outcome = all->handles - number <= HANDLES_KEPT ? all->outcomes.at[number % (HANDLES_KEPT + 1)] : NULL;
    if (*outcome || number < all->handles_settled) return HD_OK;
    return error_set(HD_ERR_STALE,
                     "stale task handle: across ranks only the latest %d are kept, and those from before an "
                     "hd_wait that succeeded",
                     HANDLES_KEPT);
}

hd_status ranks_add_after(task *self, hd_task handle) {
    datum *outcome;
    const hd_status status = find_outcome(self->rt->ranks, handle, &outcome);
    if (status || !outcome) return status;
    return task_add_use(self, outcome, HD_READ) ? HD_OK : error_no_memory();
}

/* A late failure leaves the replica, with a stamp that says nothing of it. */
static const failure *why_invalid(datum *outcome) {
    if (outcome->lost) return outcome->lost;
    const buffer *const replica = replica_on(outcome, HD_HOST);
    return replica ? replica->stamp.invalid : NULL;
}

/* Gives HD_ERR_SKIPPED, with `*cause`, if the outcome is invalid. */
static hd_status read_outcome(datum *outcome, const failure **cause) {
    task *held;
    const hd_status status = acquire_open(outcome->rt, hd_read((hd_data){outcome->slot.id}), HD_HOST, &held);
    if (!status) acquire_close(held);
    *cause = status == HD_ERR_SKIPPED ? why_invalid(outcome) : NULL;
    return status;
}

hd_status ranks_wait_task(hd_runtime *rt, hd_task handle) {
    datum *outcome;
    const failure *cause = NULL;
    hd_status status = find_outcome(rt->ranks, handle, &outcome);
    if (outcome) status = read_outcome(outcome, &cause);
    return cause ? failure_report(cause) : status;
}

static point emit_validity(task *self) {
    op *const work = bind_last_run(self, HD_HOST);
    bind_accesses(self, work);
    return op_emit_alone(work, RUN_UNDER_LOCK);
}

datum *ranks_begin_unwrap(datum *data) {
    if (data->sharing.home == EVERY_RANK) return NULL;
    const step_context context = {data->rt, "hd_unwrap", data->rt->ungrouped, INT64_MAX};
    datum *const outcome = step_temporary(&context, 0);
    if (!outcome) return NULL;
    outcome->sharing.owner = data->sharing.home;
    step_custom(&context, (step_use[]){{{.data = outcome}, HD_WRITE}, {{data, 0, data->capacity}, HD_READ}},
                (int[]){HD_HOST, AT_HOME}, 2, emit_validity, NULL, 0);
    return outcome;
}

hd_status ranks_conclude_unwrap(datum *outcome, hd_status own) {
    const failure *cause = NULL;
    hd_status status = own && own != HD_ERR_SKIPPED ? own : read_outcome(outcome, &cause);
    if (cause) status = error_set(HD_ERR_SKIPPED, "the data of hd_unwrap is invalid: %s", cause->message);
    step_discard(&(step_context){.rt = outcome->rt, .group = outcome->rt->ungrouped}, outcome);
    return status;
}
