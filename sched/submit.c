/* From a user's descriptor to a task in the graph. */
#include "call.h"
#include "ranks/across.h"

#include <math.h>

/* The exported twins of the inline functions. */
extern hd_use hd_read(hd_data data);
extern hd_use hd_write(hd_data data);
extern hd_use hd_rw(hd_data data);
extern hd_use hd_read_in_place(hd_data data);
extern hd_use hd_reduce(hd_data data, hd_operation operation);
extern hd_use hd_shard_use(hd_array array, uint32_t mode);
extern hd_operation hd_builtin(hd_combine combine, hd_type type);
extern hd_place hd_on_device(int device);
extern hd_place hd_on_host(void);

static const double LEAST_HINT = 1e-30; /* so that sums and ratios of hints stay finite */

double hint_of_cost(double cost) { return cost > 0 ? fmin(fmax(cost, LEAST_HINT), 1 / LEAST_HINT) : 0; }

typedef struct sharded_uses {
    hd_status (*add)(task *self, hd_use wanted, void *context);
    void *context;
} sharded_uses;

static hd_status add_use(task *self, hd_use wanted, const sharded_uses *arrays) {
    if (arrays->add && wanted.mode & HD_SHARDED) return arrays->add(self, wanted, arrays->context);
    datum *data;
    const hd_status status = datum_find_use(self->rt, wanted, &data);
    if (status) return status;
    if (wanted.mode == HD_REDUCE) return reduce_add_use(self, data, (hd_operation){wanted.operation});
    if (arrays->add && wanted.mode & HD_WRITE)
        return error_set(HD_ERR_INVALID, "every shard would write '%s': reduce into it, or use an array",
                         data->name);
    use *const added = task_add_use(self, data, wanted.mode & HD_RW);
    if (!added) return error_no_memory();
    use *const first = &self->uses.at[added->first];
    first->in_place = wanted.mode & HD_IN_PLACE && (first == added || first->in_place);
    return HD_OK;
}

static hd_status add_uses(task *self, const hd_use *uses, size_t count, const sharded_uses *arrays) {
    for (size_t i = 0; i < count; i++) {
        const hd_status status = add_use(self, uses[i], arrays);
        if (status)
            return error_set(status, "task '%s', use %zu: %s", self->name, self->uses.count, hd_last_error());
    }
    return HD_OK;
}

static hd_status add_after(task *self, const hd_task_desc *desc) {
    for (size_t i = 0; i < desc->after_count; i++) {
        task *before = NULL;
        hd_status status = ranks_gave_handle(self->rt, desc->after[i])
                               ? ranks_add_after(self, desc->after[i])
                               : task_find(self->rt, desc->after[i], &before);
        if (before == self) status = error_set(HD_ERR_STALE, "stale task handle: it was never given out");
        if (status) return error_set(status, "task '%s', after %zu: %s", self->name, i, hd_last_error());
        if (!before) continue;
        if (!vec_push(&self->after, before)) return error_no_memory();
        before->references++;
    }
    return HD_OK;
}

hd_status group_for_request(hd_runtime *rt, hd_group handle, group **found) {
    if (handle.id) return group_find(rt, handle, found);
    const hd_call *const caller = call_current(rt->team);
    *found = caller && caller->task && !caller->task->group->is_private ? caller->task->group : rt->ungrouped;
    return HD_OK;
}

static hd_status describe(task *self, const hd_task_desc *desc, const sharded_uses *arrays) {
    hd_runtime *const rt = self->rt;
    self->cpu = desc->cpu;
    self->cuda = desc->cuda;
    self->omp = desc->omp;
    self->hint = hint_of_cost(desc->cost);
    self->rank.priority = desc->priority;
    self->scratch_bytes = desc->scratch_bytes;
    self->is_eager = desc->flags & HD_EAGER;
    self->is_block = self->has_fixed_lengths = desc->block;
    if (desc->block) self->block = *desc->block;
    if (self->block.launch) self->cuda = block_launch_alone;
    hd_status status = place_resolve(rt, desc, &self->device, &self->eligible);
    if (!status && !task_copy_args(self, desc->name ? desc->name : "unnamed", desc->args, desc->args_bytes))
        status = error_no_memory();
    if (!status) status = add_uses(self, desc->uses, task_desc_inline_uses(desc), arrays);
    if (!status) status = add_uses(self, desc->more_uses, desc->more_use_count, arrays);
    if (!status && self->reduces) status = reduce_check(self);
    if (!status && rt->partitions && views_clash(self))
        status = error_set(HD_ERR_INVALID,
                           "task '%s' uses a datum as a whole and in parts, or through two partitions",
                           self->name);
    if (!status) status = add_after(self, desc);
    return status ? status : group_for_request(rt, desc->group, &self->group);
}

static hd_status check_desc(const hd_task_desc *desc) {
    const char *const name = desc->name ? desc->name : "unnamed";
    if ((desc->args_bytes && !desc->args) || (desc->more_use_count && !desc->more_uses) ||
        (desc->after_count && !desc->after))
        return error_set(HD_ERR_INVALID,
                         "task '%s' gives a size for args, more_uses or after, but no pointer", name);
    if (desc->args && !desc->args_bytes)
        return error_set(HD_ERR_INVALID, "task '%s' gives args, which are copied, but no args_bytes", name);
    if (!isfinite(desc->cost) || desc->cost < 0 || desc->needs.compute_capability < 0)
        return error_set(HD_ERR_INVALID,
                         "task '%s' has a cost or a compute capability that is negative or not finite", name);
    if (desc->needs.reserved[0] | desc->needs.reserved[1] | desc->needs.reserved[2] ||
        desc->flags & ~(uint64_t)HD_EAGER)
        return error_set(HD_ERR_UNSUPPORTED, "task '%s' has needs or flags that Heddle %s does not know",
                         name, hd_version());
    if (desc->block && desc->args_bytes > INT32_MAX)
        return error_set(HD_ERR_INVALID, "block task '%s' has %zu bytes of arguments, and the most is 2 GiB",
                         name, desc->args_bytes);
    return HD_OK;
}

hd_status submit_forbid(const hd_runtime *rt) {
    if (rt->ranks && call_current(rt->team))
        return error_set(HD_ERR_INVALID, "a body cannot submit across ranks, as it runs on only one of them");
    return rt->recordings.all.count ? capture_forbid(rt) : HD_OK;
}

/* After an error the lock is not held. */
static hd_status enter(hd_runtime *rt, const hd_task_desc *desc, bool may_block) {
    hd_status status = check_desc(desc);
    if (status) return status;
    team_lock(rt->team);
    status = submit_forbid(rt);
    if (status) return team_leave(rt->team, status);
    if (runtime_window_used(rt) >= rt->team->config.window && !call_current(rt->team) &&
        !recording_current(rt))
        status = runtime_wait_for_window(rt, may_block ? "hd_submit" : NULL);
    if (!status && team_faulted(rt->team)) status = failure_report(team_faulted(rt->team));
    return status ? team_leave(rt->team, status) : HD_OK;
}

hd_status submit_enter(hd_runtime *rt, const hd_task_desc *given, size_t size, bool may_block,
                       hd_task_desc *desc) {
    if (!rt || !given) return error_null("the runtime or the task's descriptor");
    const hd_status status = descriptor_read(desc, sizeof *desc, given, size);
    if (status) return status;
    if (!desc->name) desc->name = "unnamed";
    return enter(rt, desc, may_block);
}

hd_status submit_build(hd_runtime *rt, const hd_task_desc *desc,
                       hd_status (*add_sharded)(task *, hd_use, void *), void *context, task **made) {
    task *const self = task_new(rt, TASK_BODY, NULL);
    if (!self) return error_no_memory();
    const hd_status status = describe(self, desc, &(sharded_uses){add_sharded, context});
    if (status)
        submit_abandon(self);
    else
        *made = self;
    return status;
}

void submit_commit(task *built) {
    graph_submit(built);
    if (built->reduces) reduce_conclude(built, true);
}

void submit_abandon(task *built) {
    reduce_conclude(built, false);
    task_discard(built);
}

static hd_status commit_across_ranks(task *built, hd_task *handle) {
    hd_runtime *const rt = built->rt;
    if (!ranks_give_handle(built, handle)) {
        submit_abandon(built);
        return error_no_memory();
    }
    submit_commit(built);
    ranks_trim_handles(rt);
    return HD_OK;
}

static hd_status submit(hd_runtime *rt, const hd_task_desc *given, size_t size, bool may_block,
                        hd_task *handle) {
    hd_task_desc copy;
    const bool is_current = rt && given && size == sizeof copy; /* and so needs no copy */
    const hd_task_desc *const desc = is_current ? given : &copy;
    hd_status status =
        is_current ? enter(rt, given, may_block) : submit_enter(rt, given, size, may_block, &copy);
    if (status) return status;

    hd_task given_out = {0};
    if (desc->block && !recording_current(rt) && batch_gather(rt, desc, handle ? &given_out : NULL)) {
        failure *const fault = team_faulted(rt->team);
        if (handle && !fault) *handle = given_out;
        (rt->ready ? team_unlock : team_unlock_quietly)(rt->team);
        return fault ? failure_report(fault) : HD_OK;
    }
    task *self;
    status = submit_build(rt, desc, NULL, NULL, &self);
    if (status) return team_leave(rt->team, status);
    if (handle && rt->ranks && !recording_current(rt))
        return team_leave(rt->team, commit_across_ranks(self, handle));
    self->has_handle = handle;
    if (handle) handle->id = self->slot.id;
    submit_commit(self);
    if (handle && self->recording) *handle = recording_label(self);
    return team_leave(rt->team, HD_OK);
}

hd_status hd_submit_sized(hd_runtime *rt, const hd_task_desc *desc, size_t size, hd_task *handle) {
    return submit(rt, desc, size, true, handle);
}

hd_status hd_try_submit_sized(hd_runtime *rt, const hd_task_desc *desc, size_t size, hd_task *handle) {
    return submit(rt, desc, size, false, handle);
}
