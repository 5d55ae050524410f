/* Draws and submits the tasks of a random graph. */
#include "graph.h"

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
    return (job){.salt = draw(&g->random, SIZE_MAX), .index = g->job_count, .log = g->log};
}

/* The first of the task's uses so far that is of `wanted` or, with `any_view`, of its whole or a part of
 * that. */
static size_t find_use(const job *task, datum *const *data, const datum *wanted, bool any_view) {
    size_t i = 0;
    while (i < task->use_count && (any_view ? data[i]->whole != wanted->whole : data[i] != wanted)) i++;
    return i;
}

static hd_use draw_use(graph *g, job *task, const datum *data, bool may_reduce) {
    const size_t i = task->use_count;
    if (may_reduce && !data->resizable && !has_gaps(data) && one_in(&g->random, 4)) {
        task->uses[i].reduction = draw_operation(&g->random, data->offset | data->capacity, g->composition);
        return hd_reduce(data->handle, task->uses[i].reduction.handle);
    }
    const uint32_t mode = any_mode(g);
    if (mode == HD_READ)
        return one_in(&g->random, 3) ? hd_read_in_place(data->handle) : hd_read(data->handle);
    task->uses[i].sets_length = data->resizable && one_in(&g->random, 2);
    task->uses[i].length = one_in(&g->random, 8) ? 0 : draw(&g->random, data->capacity + 1);
    return (hd_use){data->handle, mode, 0};
}

/* Draws as many as fit the budget. A task keeps to one view of a datum, and only reduces into its targets. */
static void draw_uses(graph *g, job *task, datum **data, hd_use *uses) {
    size_t room = g->budget - (task->scratch_bytes ? footprint(task->scratch_bytes) : 0);
    for (size_t left = draw(&g->random, one_in(&g->random, 12) ? MAX_USES + 1 : 4); left; left--) {
        datum *drawn = any_datum(g);
        const size_t relative = find_use(task, data, drawn, true);
        if (relative < task->use_count)
            drawn = draw_from_view(&g->random, drawn->whole, data[relative]->view);
        const size_t same = find_use(task, data, drawn, false);
        const bool is_new = same == task->use_count;
        if (is_new ? footprint(drawn->capacity) > room : uses[same].mode == HD_REDUCE) continue;
        const size_t i = task->use_count;
        data[i] = drawn;
        uses[i] = draw_use(g, task, drawn, is_new);
        task->uses[i].mode = uses[i].mode;
        task->use_count++;
        if (is_new && (drawn->replicated || uses[i].mode == HD_REDUCE)) room -= footprint(drawn->capacity);
    }
}

/* Returns whether all of them succeed. */
static bool draw_predecessors(graph *g, job *task, hd_task *after) {
    bool succeed = true;
    for (size_t i = 0; i < MAX_AFTER && g->job_count && one_in(&g->random, 4); i++) {
        const size_t index = g->job_count - 1 - draw(&g->random, g->job_count < 10 ? g->job_count : 10);
        if (!g->jobs[index].handle.id) continue;
        after[task->after_count] = g->jobs[index].handle;
        task->after[task->after_count++] = index;
        succeed &= g->jobs[index].outcome == HD_OK;
    }
    return succeed;
}

static void draw_conduct(graph *g, job *task) {
    if (one_in(&g->random, 8)) task->scratch_bytes = 1 + draw(&g->random, 4 * KIB);
    if (one_in(&g->random, g->slow_odds)) task->delay_us = (uint32_t)draw(&g->random, 600);
    if (one_in(&g->random, 4 * g->slow_odds)) task->stall_us = (uint32_t)draw(&g->random, 600);
    if (g->has_failures && one_in(&g->random, 30))
        task->ending = one_in(&g->random, 2) ? FAILS_AT_ONCE : FAILS_AFTER_WRITING;
}

static void draw_placement(graph *g, hd_task_desc *desc) {
    const size_t choice = draw(&g->random, 16);
    if (choice < 9) desc->on = hd_on_device(any_device(g));
    if (choice == 9 || choice == 10) desc->on = hd_on_host();
    if (choice == 11) desc->cuda = NULL;
    if (one_in(&g->random, 5)) desc->priority = (int64_t)draw(&g->random, 7) - 3;
}

void submit_task(graph *g) {
    job task = next_job(g);
    datum *data[MAX_USES];
    hd_use uses[MAX_USES];
    hd_task after[MAX_AFTER];
    const bool predecessors_succeed = draw_predecessors(g, &task, after);
    draw_conduct(g, &task);
    draw_uses(g, &task, data, uses);
    const size_t scope = any_scope(g);

    char name[32];
    (void)snprintf(name, sizeof name, "job %zu", task.index);
    hd_task_desc desc = {.name = name, .cpu = job_body, .cuda = job_body, .group = g->groups[scope]};
    desc.args = &task;
    desc.args_bytes = sizeof task;
    desc.after = after;
    desc.after_count = task.after_count;
    desc.scratch_bytes = task.scratch_bytes;
    draw_placement(g, &desc);
    const size_t room = one_in(&g->random, 8) ? draw(&g->random, HD_INLINE_USES) : HD_INLINE_USES;
    const size_t inline_count = task.use_count < room ? task.use_count : room;
    for (size_t i = 0; i < inline_count; i++) desc.uses[i] = uses[i];
    desc.more_uses = uses + inline_count;
    desc.more_use_count = task.use_count - inline_count;

    hd_task *handle = &g->jobs[task.index].handle;
    const hd_status tried = one_in(&g->random, 8) ? hd_try_submit(g->t->rt, &desc, handle) : HD_BUSY;
    EXPECT(g, HD_OK, tried == HD_BUSY ? hd_submit(g->t->rt, &desc, handle) : tried);

    const hd_status outcome = model_job(&task, data, g->model_log, predecessors_succeed);
    g->jobs[task.index].outcome = outcome;
    g->jobs[task.index].scope = scope;
    g->job_count++;
    if (!g->unreported[scope]) g->unreported[scope] = outcome;
    for (size_t i = 0; i < task.use_count; i++) {
        if (uses[i].mode & (HD_WRITE | HD_REDUCE)) data[i]->writer_scope = scope;
        if (uses[i].mode == HD_REDUCE && !data[i]->valid) note_skipped_step(g, scope);
    }
}
