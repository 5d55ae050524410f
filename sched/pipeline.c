/* Making, measuring and destroying a pipeline. */
#include "call.h"
#include "pipeline_parts.h"

#include <math.h>

enum { DEPTH_FOR_COPIES = 4, DEPTH_PER_STAGE = 2 };
static const char OUTPUT[] = " output";

static hd_status check_stage(const hd_runtime *rt, pipeline_stage *stage) {
    hd_stage *const desc = &stage->desc;
    if (!desc->name) desc->name = "unnamed stage";
    if (!desc->replicas) desc->replicas = 1;
    if (!desc->args != !desc->args_bytes || (desc->initial_state && !desc->state_bytes))
        return error_set(HD_ERR_INVALID,
                         "stage '%s' gives args without args_bytes, or the reverse, or a state of no size",
                         desc->name);
    if (!isfinite(desc->cost) || desc->cost < 0)
        return error_set(HD_ERR_INVALID, "stage '%s' has a cost that is negative or not finite", desc->name);
    const bool replicated = desc->replicas > 1;
    if (replicated && (desc->state_bytes || desc->on.kind == HD_ON_HOST))
        return error_set(HD_ERR_INVALID, "stage '%s' cannot have replicas, as it %s", desc->name,
                         desc->state_bytes ? "keeps state"
                                           : "runs on the host, where items overlap without them");
    const size_t devices = (size_t)rt->team->device_count;
    desc->replicas = min_size(desc->replicas, devices);
    if (replicated && desc->on.kind == HD_ANYWHERE) desc->on = hd_on_device(0);
    hd_task_desc wanted = {
        .name = desc->name, .cpu = desc->cpu, .cuda = desc->cuda, .on = desc->on, .omp = desc->omp};
    hd_status status = place_resolve(rt, &wanted, &stage->device, &stage->eligible);
    for (size_t i = 1; !status && i < desc->replicas; i++) {
        int number;
        uint64_t eligible;
        wanted.on = hd_on_device((int)(((size_t)stage->device + i) % devices));
        status = place_resolve(rt, &wanted, &number, &eligible);
    }
    return status;
}

static hd_status copy_stage(hd_runtime *rt, pipeline_stage *stage) {
    hd_stage *const desc = &stage->desc;
    if (desc->args_bytes > SIZE_MAX / 4 || desc->state_bytes > SIZE_MAX / 4) return error_no_memory();
    const size_t state_at = block_size(desc->args_bytes), name_at = state_at + desc->state_bytes;
    const size_t name_bytes = strlen(desc->name) + 1;
    char *const copies = stage->copies = calloc(1, name_at + name_bytes);
    if (!copies) return error_no_memory();
    if (desc->args) desc->args = memcpy(copies, desc->args, desc->args_bytes);
    if (desc->initial_state)
        desc->initial_state = memcpy(copies + state_at, desc->initial_state, desc->state_bytes);
    desc->name = memcpy(copies + name_at, desc->name, name_bytes);
    name_copy(stage->output_name, sizeof stage->output_name - strlen(OUTPUT), desc->name);
    memcpy(strchr(stage->output_name, 0), OUTPUT, sizeof OUTPUT);
    if (!desc->state_bytes) return HD_OK;
    return datum_create(
        rt, &(hd_data_desc){.name = "state", .host = copies + state_at, .bytes = desc->state_bytes},
        &stage->state);
}

static hd_status build(hd_pipeline *self, const hd_pipeline_desc *desc, size_t stage_size) {
    self->stages = calloc(desc->stage_count, sizeof *self->stages);
    self->capacities = calloc(desc->stage_count, sizeof *self->capacities);
    if (!self->stages || !self->capacities) return error_no_memory();
    size_t depth = DEPTH_FOR_COPIES;
    while (self->stage_count < desc->stage_count) {
        const char *const given = (const char *)desc->stages + self->stage_count * stage_size;
        pipeline_stage *const stage = &self->stages[self->stage_count++];
        hd_status status = descriptor_read(&stage->desc, sizeof stage->desc, given, stage_size);
        if (!status) status = check_stage(self->rt, stage);
        if (!status) status = copy_stage(self->rt, stage);
        if (status) return status;
        depth += DEPTH_PER_STAGE * stage->desc.replicas;
    }
    if (desc->depth) depth = desc->depth;
    self->items = calloc(depth, sizeof *self->items);
    if (!self->items) return error_no_memory();
    self->depth = depth;
    return HD_OK;
}

static bool is_drained(const void *pipeline) { return !((const hd_pipeline *)pipeline)->group->unfinished; }

/* With the lock. No task of a pipeline can be behind an acquire, so the waits end. */
static void destroy(hd_pipeline *self) {
    hd_runtime *const rt = self->rt;
    atomic_store(&self->group->cancelled, true);
    team_wait(rt->team, is_drained, self, FOREVER); /* a delivery reads its output when it finishes */
    for (size_t i = 0; i < self->stage_count; i++) pipeline_discard(self, self->stages[i].state);
    for (size_t i = 0; i < self->depth; i++) pipeline_discard(self, self->items[i].output);
    pipeline_reclaim(self);
    team_wait(rt->team, is_drained, self, FOREVER);
    for (size_t i = 0; i < self->depth; i++) {
        failure_drop(self->items[i].cause);
        free(self->items[i].args.at);
    }
    for (size_t i = 0; i < self->stage_count; i++) free(self->stages[i].copies);
    slots_recycle(&rt->groups, &self->group->slot);
    LIST_REMOVE(self, link);
    free(self->stages);
    free(self->capacities);
    free(self->items);
    free(self);
}

hd_status hd_pipeline_create_sized(hd_runtime *rt, const hd_pipeline_desc *given, size_t size,
                                   size_t stage_size, hd_pipeline **pipeline) {
    if (!rt || !pipeline) return error_null("the runtime or the place for the pipeline");
    hd_pipeline_desc desc;
    hd_status status = descriptor_read(&desc, sizeof desc, given, size);
    if (status) return status;
    if (!desc.stages || !desc.stage_count)
        return error_set(HD_ERR_INVALID, "a pipeline needs at least one stage");
    hd_pipeline *const self = calloc(1, sizeof *self);
    if (!self) return error_no_memory();
    self->rt = rt;
    self->priority = desc.priority;
    team_lock(rt->team);
    self->group = group_new(rt, true);
    if (!self->group) {
        free(self);
        return team_leave(rt->team, error_no_memory());
    }

    LIST_INSERT_HEAD(&rt->pipelines, self, link);
    status = build(self, &desc, stage_size);
    if (status)
        destroy(self);
    else
        *pipeline = self;
    return team_leave(rt->team, status);
}

void hd_pipeline_destroy(hd_pipeline *self) {
    if (!self || call_forbid_wait(self->rt->team, "hd_pipeline_destroy")) return;
    hd_team *const team = self->rt->team;
    team_lock(team);
    destroy(self);
    team_unlock(team);
}

void pipelines_stop(hd_runtime *rt) {
    hd_pipeline *each;
    LIST_FOREACH(each, &rt->pipelines, link) {
        each->closed = true;
        atomic_store(&each->group->cancelled, true);
    }
}

void pipelines_destroy(hd_runtime *rt) {
    for (hd_pipeline *each = LIST_FIRST(&rt->pipelines), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        destroy(each);
    }
}

hd_status hd_pipeline_close(hd_pipeline *self) {
    if (!self) return error_null("the pipeline");
    team_lock(self->rt->team);
    self->closed = true;
    return team_leave(self->rt->team, HD_OK);
}

static double latency_at(const hd_pipeline *self, unsigned percent) {
    return (double)histogram_percentile(&self->latencies, percent) / SECOND;
}

hd_status hd_pipeline_measure_sized(hd_pipeline *self, hd_pipeline_stats *stats, size_t size) {
    if (!self || !stats) return error_null("the pipeline or the place for its figures");
    team_lock(self->rt->team);
    hd_pipeline_stats now = self->stats;
    if (now.seconds > 0) {
        now.items_per_second = (double)now.finished / now.seconds;
        now.bytes_in_per_second = (double)now.bytes_in / now.seconds;
    }
    now.latency_p50 = latency_at(self, 50);
    now.latency_p90 = latency_at(self, 90);
    now.latency_p99 = latency_at(self, 99);
    now.latency_max = (double)self->latencies.largest / SECOND;
    descriptor_write(stats, size, &now, sizeof now);
    return team_leave(self->rt->team, HD_OK);
}
