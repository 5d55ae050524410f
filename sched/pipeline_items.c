/* Items on their way into and out of a pipeline. */
#include "call.h"
#include "observe/strands.h"
#include "pipeline_parts.h"
#include "stuck.h"

static pipeline_item *item_at(const hd_pipeline *self, uint64_t index) {
    return &self->items[index % self->depth];
}

static void insert(hd_pipeline *self, task *made, pipeline_item *item, void (*on_finish)(task *)) {
    if (!made) return;
    made->group = self->group;
    made->item = item;
    made->on_finish = on_finish;
    if (on_finish) item->parts_left++;
    graph_insert(made);
}

void pipeline_discard(hd_pipeline *self, datum *data) {
    if (data) insert(self, datum_end_task(self->rt, data, false), NULL, NULL);
}

void pipeline_reclaim(hd_pipeline *self) {
    pipeline_discard(self, self->lent_output);
    failure_drop(self->lent_cause);
    self->lent_output = NULL;
    self->lent_cause = NULL;
}

static void finish_part(pipeline_item *item) {
    if (--item->parts_left) return;
    hd_pipeline *const self = item->pipeline;
    const int64_t now = team_clock_ns(self->rt->team);
    if (!item->cause && !item->result.output) item->cause = failure_hold(team_faulted(self->rt->team));
    if (item->cause) {
        item->result.status = (int32_t)item->cause->status;
        item->result.error = item->cause->message;
    }
    item->result.seconds = (double)(now - item->pushed_at) / SECOND;
    histogram_add(&self->latencies, (uint64_t)(now - item->pushed_at));
    self->stats.finished++;
    self->stats.failed += item->cause != NULL;
    self->stats.bytes_in += item->input_bytes;
    self->stats.bytes_out += item->result.bytes;
    self->stats.seconds = (double)(now - self->first_push_at) / SECOND;
}

static void part_finished(task *part) { finish_part(part->item); }

/* Nothing else writes the output, so its stamp can be read here. */
static void output_arrived(task *flush) {
    pipeline_item *const item = flush->item;
    const buffer *const replica = flush->uses.at[0].replica;
    failure *cause = flush->outcome ? flush->outcome : team_faulted(flush->rt->team);
    if (!cause) cause = replica->unallocated ? replica->unallocated : replica->stamp.invalid;
    item->cause = failure_hold(cause);
    if (!cause) {
        item->result.output = replica->ptr;
        item->result.bytes = replica->stamp.length;
    }
    finish_part(item);
}

static task *stage_task(const hd_pipeline *self, const pipeline_stage *stage, uint64_t index, datum *in,
                        datum *out) {
    hd_runtime *const rt = self->rt;
    task *const made = task_new(rt, TASK_BODY, stage->desc.name);
    if (!made) return NULL;
    if (!task_add_use(made, in, HD_READ) || !task_add_use(made, out, HD_WRITE) ||
        (stage->state && !task_add_use(made, stage->state, HD_RW))) {
        task_discard(made);
        return NULL;
    }
    if (stage->state) made->uses.at[HD_STAGE_STATE].stays_valid = true;
    made->args = stage->desc.args;
    made->args_bytes = stage->desc.args_bytes;
    made->cpu = stage->desc.cpu;
    made->cuda = stage->desc.cuda;
    made->scratch_bytes = stage->desc.scratch_bytes;
    made->rank.priority = self->priority;
    made->inherits_length = !stage->desc.output_bytes && in->capacity == out->capacity;
    made->device = stage->device;
    made->omp = stage->desc.omp;
    made->hint = hint_of_cost(stage->desc.cost);
    made->eligible = stage->eligible;
    if (stage->desc.replicas > 1) {
        made->device = (stage->device + (int)(index % stage->desc.replicas)) % rt->team->device_count;
        made->eligible = device_bit(made->device);
    }
    return made;
}

static hd_status plan_capacities(hd_pipeline *self, const hd_item *given, const void *item_args) {
    size_t bytes = given->bytes;
    for (size_t i = 0; i < self->stage_count; i++) {
        const hd_stage *const stage = &self->stages[i].desc;
        if (stage->output_bytes) bytes = stage->output_bytes(bytes, stage->args, item_args);
        self->capacities[i] = bytes;
    }
    if (!given->output || bytes <= given->output_capacity) return HD_OK;
    return error_set(HD_ERR_INVALID,
                     "the item's output_capacity is %zu bytes, and the last stage may write %zu",
                     given->output_capacity, bytes);
}

/* Once the ends exist, only a lack of host memory can stop this, and that faults the team. */
static void add_tasks(hd_pipeline *self, pipeline_item *item, datum *input) {
    datum *in = input;
    for (size_t i = 0; in && i < self->stage_count; i++) {
        datum *out = i + 1 == self->stage_count ? item->output : NULL;
        if (!out)
            datum_create(self->rt,
                         &(hd_data_desc){.name = self->stages[i].output_name, .bytes = self->capacities[i]},
                         &out);
        task *const made = out ? stage_task(self, &self->stages[i], item->result.index, in, out) : NULL;
        if (!made) team_fault_no_memory(self->rt->team);
        insert(self, made, item, part_finished);
        insert(self, datum_end_task(self->rt, in, false), item, in == input ? part_finished : NULL);
        in = out;
    }
    task *const delivery = datum_flush_task(self->rt, item->output);
    if (delivery) delivery->is_final = true;
    insert(self, delivery, item, output_arrived);
}

static hd_status admit(hd_pipeline *self, const hd_item *given) {
    pipeline_item *const item = item_at(self, self->stats.pushed);
    if (!vec_reserve(&item->args, given->args_bytes)) return error_no_memory();
    item->args.count = given->args_bytes;
    const void *const args = given->args_bytes ? memcpy(item->args.at, given->args, given->args_bytes) : NULL;
    /* The input is only ever read, and is unwrapped without a write-back. */
    const hd_data_desc first = {
        .name = "input", .host = (void *)given->input, .bytes = given->input ? given->bytes : 0};
    datum *input = NULL;
    hd_status status = plan_capacities(self, given, args);
    const hd_data_desc last = {
        .name = "output", .host = given->output, .bytes = self->capacities[self->stage_count - 1]};
    if (!status) status = datum_create(self->rt, &first, &input);
    if (!status) status = datum_create(self->rt, &last, &item->output);
    if (status) {
        pipeline_discard(self, input);
        return status;
    }
    item->pipeline = self;
    item->pushed_at = team_clock_ns(self->rt->team);
    item->input_bytes = given->bytes;
    item->result = (hd_result){.index = self->stats.pushed, .tag = given->tag};
    if (!self->stats.pushed++) self->first_push_at = item->pushed_at;
    self->stats.peak_in_flight = max_size(self->stats.peak_in_flight, self->stats.pushed - self->popped);
    item->parts_left = 1;
    add_tasks(self, item, input);
    finish_part(item);
    return HD_OK;
}

static bool may_push(const void *pipeline) {
    const hd_pipeline *const self = pipeline;
    return self->closed || self->stats.pushed - self->popped < self->depth;
}

static bool may_pop(const void *pipeline) {
    const hd_pipeline *const self = pipeline;
    return self->popped < self->stats.pushed ? !item_at(self, self->popped)->parts_left : self->closed;
}

/* With the lock. `blocking` names the calling function, or is NULL in a `try` form. */
static hd_status await(hd_pipeline *self, bool (*ready)(const void *), const char *blocking) {
    if (!blocking) return ready(self) ? HD_OK : HD_BUSY;
    hd_team *const team = self->rt->team;
    const hd_status status = call_forbid_wait(team, blocking);
    if (status || team_await(team, blocking, ready, self, team_timeout_ns(team))) return status;
    if (ready == may_push) return chain_report(&(chain){0}, team, blocking, "a pop: the pipeline is full");
    if (self->popped < self->stats.pushed)
        return runtime_stuck(self->rt, &(errand){blocking, .group = self->group});
    return chain_report(&(chain){0}, team, blocking, "a push: the pipeline is empty, and not closed");
}

static hd_status push(hd_pipeline *self, const hd_item *given, size_t size, const char *blocking) {
    if (!self || !given) return error_null("the pipeline or the item");
    hd_item item;
    hd_status status = descriptor_read(&item, sizeof item, given, size);
    if (status) return status;
    if (!item.args != !item.args_bytes)
        return error_set(HD_ERR_INVALID, "an item's args and args_bytes go together");
    hd_team *const team = self->rt->team;
    team_lock(team);
    status = capture_forbid(self->rt);
    if (!status) status = await(self, may_push, blocking);
    if (!status && self->closed)
        status = error_set(HD_ERR_INVALID, "the pipeline is closed, and takes no more items");
    if (!status) status = failure_report(team_faulted(team));
    return team_leave(team, status ? status : admit(self, &item));
}

static hd_status pop(hd_pipeline *self, hd_result *result, size_t size, const char *blocking) {
    if (!self || !result) return error_null("the pipeline or the place for the result");
    hd_team *const team = self->rt->team;
    team_lock(team);
    const hd_status status = await(self, may_pop, blocking);
    if (status || self->popped == self->stats.pushed) return team_leave(team, status ? status : HD_END);
    host_learns(team, NULL);
    pipeline_reclaim(self);
    pipeline_item *const item = item_at(self, self->popped++);
    descriptor_write(result, size, &item->result, sizeof item->result);
    self->lent_output = item->output;
    self->lent_cause = item->cause;
    item->output = NULL;
    item->cause = NULL;
    return team_leave(team, HD_OK);
}

hd_status hd_pipeline_push_sized(hd_pipeline *self, const hd_item *item, size_t size) {
    return push(self, item, size, "hd_pipeline_push");
}
hd_status hd_pipeline_try_push_sized(hd_pipeline *self, const hd_item *item, size_t size) {
    return push(self, item, size, NULL);
}
hd_status hd_pipeline_pop_sized(hd_pipeline *self, hd_result *result, size_t size) {
    return pop(self, result, size, "hd_pipeline_pop");
}
hd_status hd_pipeline_try_pop_sized(hd_pipeline *self, hd_result *result, size_t size) {
    return pop(self, result, size, NULL);
}

static const pipeline_item *item_of(const hd_call *call) {
    if (call->task && call->task->item) return call->task->item;
    hd_fail(call, "it asked for its item, and is not a pipeline's stage");
    return NULL;
}

const void *hd_item_args(const hd_call *call) {
    const pipeline_item *const item = item_of(call);
    return item && item->args.count ? item->args.at : NULL;
}

uint64_t hd_item_index(const hd_call *call) {
    const pipeline_item *const item = item_of(call);
    return item ? item->result.index : 0;
}
