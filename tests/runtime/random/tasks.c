/* Draws, submits and models the tasks of a random graph. */
#include "action.h"
#include "wishes.h"

#include <stdio.h>

datum *any_whole(graph *g) { return g->data[draw(&g->random, g->data_count)]; }

datum *any_datum(graph *g) {
    datum *whole = any_whole(g);
    return draw_from_view(&g->random, whole, draw_view(&g->random, whole));
}

int any_device(graph *g) { return (int)draw(&g->random, (size_t)g->t->devices); }

uint32_t any_mode(graph *g) {
    static const uint32_t modes[] = {HD_READ, HD_READ, HD_READ, HD_WRITE, HD_RW, HD_RW};
    return modes[draw(&g->random, COUNT(modes))];
}

size_t any_scope(graph *g) { return one_in(&g->random, 3) ? draw(&g->random, SCOPES) : UNGROUPED; }

void note_skipped_step(graph *g, size_t scope) { g->may_report_skip[scope] |= !g->unreported[scope]; }

job next_job(graph *g) {
    return (job){.salt = draw(&g->random, SIZE_MAX),
                 .index = (uint32_t)g->job_count++,
                 .is_recorded = g->open_recording != NULL,
                 .has_own_log = is_across_ranks(),
                 .log = g->log};
}

/* The first of the task's uses so far that is of `wanted` or, with `any_view`, of its whole or a part of
 * that. */
static size_t find_use(const planned_job *plan, const datum *wanted, bool any_view) {
    size_t i = 0;
    while (i < plan->args.use_count &&
           (any_view ? plan->data[i]->whole != wanted->whole : plan->data[i] != wanted))
        i++;
    return i;
}

static bool has_extras(const habit *manner) { return !manner || manner->has_extras; }

static hd_use draw_use(graph *g, task_action *task, const datum *data, const habit *manner) {
    planned_job *plan = &task->plan;
    const size_t i = plan->args.use_count;
    const bool may_reduce = !manner && find_use(plan, data, false) == i;
    if (may_reduce && !data->resizable && !has_gaps(data) && one_in(&g->random, 4)) {
        plan->reductions[i] = draw_operation(&g->random, data->offset | data->capacity, g->composition);
        return hd_reduce(data->handle, plan->reductions[i].handle);
    }
    const uint32_t mode = any_mode(g);
    if (mode == HD_READ)
        return has_extras(manner) && one_in(&g->random, 3) ? hd_read_in_place(data->handle)
                                                           : hd_read(data->handle);
    const bool may_resize = !plan->flavour && (!g->open_recording || task->desc.flags & HD_EAGER);
    if (may_resize && data->resizable && one_in(&g->random, 2))
        plan->args.lengths[i] =
            1 + (uint32_t)(one_in(&g->random, 8) ? 0 : draw(&g->random, data->capacity + 1));
    return (hd_use){data->handle, mode, 0};
}

/* Draws as many as fit the budget. A task keeps to one view of a datum, and only reduces into its targets. */
static void draw_uses(graph *g, task_action *task, const habit *manner) {
    planned_job *plan = &task->plan;
    job *args = &plan->args;
    size_t room = g->budget - (args->scratch_bytes ? footprint(args->scratch_bytes) : 0);
    for (size_t left = draw(&g->random, one_in(&g->random, manner ? 40 : 12) ? MAX_USES + 1 : 4); left;
         left--) {
        datum *drawn = any_datum(g);
        const size_t relative = find_use(plan, drawn, true);
        if (manner || relative < args->use_count)
            drawn = draw_from_view(&g->random, drawn->whole,
                                   manner ? drawn->whole->active : plan->data[relative]->view);
        const size_t same = find_use(plan, drawn, false);
        const bool is_new = same == args->use_count;
        if (is_new ? footprint(drawn->capacity) > room : args->modes[same] == HD_REDUCE) continue;
        const hd_use use = draw_use(g, task, drawn, manner);
        const size_t i = args->use_count++;
        plan->data[i] = drawn;
        task->uses[i] = use;
        args->modes[i] = (uint8_t)use.mode;
        if (is_new && (drawn->replicated || use.mode == HD_REDUCE)) room -= footprint(drawn->capacity);
    }
}

/* A recorded task can follow only those of its recording, and no other task can follow it. */
static void draw_predecessors(graph *g, job *task) {
    const size_t earlier = task->index - (g->open_recording ? g->open_recording->first_job : 0);
    for (size_t i = 0; i < MAX_AFTER && earlier && one_in(&g->random, 4); i++) {
        const size_t index = task->index - 1 - draw(&g->random, earlier < 10 ? earlier : 10);
        if (g->jobs[index].has_handle && g->jobs[index].is_recorded == task->is_recorded)
            task->after[task->after_count++] = (uint32_t)index;
    }
}

void redraw_args(graph *g, job *task) {
    task->salt = draw(&g->random, SIZE_MAX);
    for (size_t i = 0; i < task->ballast_count; i++) task->ballast[i] = draw(&g->random, SIZE_MAX);
    task->ending = SUCCEEDS;
    if (g->has_failures && one_in(&g->random, 30))
        task->ending = one_in(&g->random, 2) ? FAILS_AT_ONCE : FAILS_AFTER_WRITING;
}

static void draw_conduct(graph *g, job *task, const habit *manner) {
    const size_t slow_odds = manner ? 8 * g->slow_odds : g->slow_odds;
    if (has_extras(manner) && one_in(&g->random, 8))
        task->scratch_bytes = 1 + (uint32_t)draw(&g->random, 4 * KIB);
    if (one_in(&g->random, slow_odds))
        task->delay_us = (uint32_t)draw(&g->random, g->outline.longest_delay_us);
    if (one_in(&g->random, 4 * slow_odds))
        task->stall_us = (uint32_t)draw(&g->random, g->outline.longest_delay_us);
    task->ballast_count = (uint16_t)draw(&g->random, one_in(&g->random, 30) ? MAX_BALLAST + 1 : 4);
    redraw_args(g, task);
}

static int64_t any_priority(graph *g) { return one_in(&g->random, 5) ? (int64_t)draw(&g->random, 7) - 3 : 0; }

habit draw_habit(graph *g, bool is_block) {
    habit made = {.is_block = is_block, .list = (unsigned)draw(&g->random, LISTS)};
    made.roams = is_block ? one_in(&g->random, 6) : !one_in(&g->random, 4);
    made.has_extras = !is_block && one_in(&g->random, 2);
    if (!one_in(&g->random, 3)) made.on = hd_on_device(any_device(g));
    made.scope = any_scope(g);
    made.handle_odds = is_block ? (size_t)1 << 3 * draw(&g->random, 4) : 1;
    made.priority = any_priority(g);
    made.wishes = draw(&g->wishes, SIZE_MAX);
    return made;
}

static unsigned draw_flavour(graph *g, const habit *manner) {
    if (!manner) return one_in(&g->random, 4) ? 1 + (unsigned)draw(&g->random, FLAVOURS - 1) : 0;
    return manner->is_block ? 1 + manner->list * LIST_LENGTH + (unsigned)draw(&g->random, LIST_LENGTH) : 0;
}

static void draw_placement(graph *g, hd_task_desc *desc) {
    const size_t choice = draw(&g->random, 16);
    if (choice < 9) desc->on = hd_on_device(any_device(g));
    if (choice == 9 || choice == 10) desc->on = hd_on_host();
    if (choice == 11) desc->cuda = NULL;
    if (choice == 0 && is_gpu(g->t, desc->on.device)) desc->cpu = NULL;
    desc->priority = any_priority(g);
    if (one_in(&g->random, g->open_recording ? 3 : 20)) desc->flags = HD_EAGER;
}

static void send_task(graph *g, const action *self) {
    const task_action *task = &self->task;
    const job *args = &task->plan.args;
    hd_task after[MAX_AFTER];
    for (size_t i = 0; i < args->after_count; i++) after[i] = g->jobs[args->after[i]].handle;
    hd_task_desc desc = task->desc;
    desc.name = task->name;
    desc.args = args;
    desc.args_bytes = job_bytes(args);
    desc.after = after;
    desc.after_count = args->after_count;
    desc.scratch_bytes = args->scratch_bytes;
    desc.group = g->groups[self->scope];
    const size_t room = one_in(&g->random, 8) ? draw(&g->random, HD_INLINE_USES) : HD_INLINE_USES;
    const size_t inline_count = args->use_count < room ? args->use_count : room;
    for (size_t i = 0; i < inline_count; i++) desc.uses[i] = task->uses[i];
    desc.more_uses = task->uses + inline_count;
    desc.more_use_count = args->use_count - inline_count;

    hd_task *handle = g->jobs[args->index].has_handle ? &g->jobs[args->index].handle : NULL;
    const hd_status tried = one_in(&g->random, 8) ? hd_try_submit(g->t->rt, &desc, handle) : HD_BUSY;
    EXPECT(g, HD_OK, tried == HD_BUSY ? hd_submit(g->t->rt, &desc, handle) : tried);
}

static bool may_be_on_gpu(const graph *g, const hd_task_desc *desc) {
    if (!options()->gpu || desc->on.kind == HD_ON_HOST || (!desc->cuda && !desc->block)) return false;
    return desc->on.kind == HD_ANYWHERE || is_gpu(g->t, desc->on.device);
}

static void count_task(const graph *g, const task_action *task, hd_status outcome) {
    const planned_job *plan = &task->plan;
    count_feature(g, FEATURE_TASK, 1);
    count_feature(g, FEATURE_BLOCK_TASK, plan->flavour != 0);
    count_feature(g, FEATURE_HOST_TASK, task->desc.on.kind == HD_ON_HOST);
    count_feature(g, FEATURE_FAILURE, outcome != HD_OK);
    count_feature(g, FEATURE_EXPLICIT_EDGE, plan->args.after_count);
    for (size_t i = 0; i < plan->args.use_count; i++) {
        count_feature(g, FEATURE_REDUCTION, plan->args.modes[i] == HD_REDUCE);
        count_feature(g, FEATURE_PART, plan->data[i]->view != NULL);
    }
}

static void model_task(graph *g, const action *self) {
    const planned_job *plan = &self->task.plan;
    const job *args = &plan->args;
    bool predecessors_succeed = true;
    for (size_t i = 0; i < args->after_count; i++)
        predecessors_succeed &= g->jobs[args->after[i]].outcome == HD_OK;
    const trace before = g->model_log[args->index];
    const hd_status outcome = model_job(plan, g->model_log, predecessors_succeed);
    g->jobs[args->index].outcome = outcome;
    if (!g->unreported[self->scope]) g->unreported[self->scope] = outcome;
    for (size_t i = 0; i < args->use_count; i++) {
        if (args->modes[i] & (HD_WRITE | HD_REDUCE)) plan->data[i]->writer_scope = self->scope;
        if (args->modes[i] == HD_REDUCE && !plan->data[i]->valid) note_skipped_step(g, self->scope);
    }
    count_task(g, &self->task, outcome);

    /* A GPU may have run the dependants of a block task before its failure is known, and need not run what a
     * body enqueued before it failed its capture. */
    if (!outcome || !may_be_on_gpu(g, &self->task.desc)) return;
    g->has_failed_block |= outcome == HD_ERR_TASK && plan->flavour;
    if (outcome == HD_ERR_SKIPPED ? !g->has_failed_block : !args->is_recorded || plan->flavour) return;
    g->jobs[args->index].may_run_in_vain = true;
    g->model_log[args->index] = before;
}

static const action_kind task_kind = {send_task, model_task};

bool is_task(const action *self) { return self->kind == &task_kind; }

void draw_task(graph *g, action *made, const habit *manner) {
    task_action *task = &made->task;
    job *args = &task->plan.args;
    made->kind = &task_kind;
    made->scope = manner ? manner->scope : any_scope(g);
    *args = next_job(g);
    (void)snprintf(task->name, sizeof task->name, "job %" PRIu32, args->index);
    task->plan.flavour = draw_flavour(g, manner);
    give_bodies(&task->desc, task->plan.flavour);
    if (manner) {
        task->desc.on = manner->roams ? hd_on_device(any_device(g)) : manner->on;
        task->desc.priority = manner->priority;
    } else {
        draw_placement(g, &task->desc);
    }
    draw_wishes(g, &task->desc, manner ? manner->wishes : draw(&g->wishes, SIZE_MAX));
    if (has_extras(manner)) draw_predecessors(g, args);
    draw_conduct(g, args, manner);
    draw_uses(g, task, manner);
    for (size_t i = 0; i < args->use_count; i++) made->data[i] = task->plan.data[i];

    g->jobs[args->index].scope = made->scope;
    g->jobs[args->index].is_recorded = args->is_recorded;
    g->jobs[args->index].has_handle =
        manner ? one_in(&g->random, manner->handle_odds) : !one_in(&g->random, 8);
}
