/* What a wait for tasks is stuck on: from task to task, and then from op to op. */
#include "stuck.h"

#include "ranks/across.h"

/* The datum that the two conflict on, or only one that passes values. "" for an explicit edge, and NULL
 * for none. */
static const char *datum_between(const task *earlier, const task *later, bool needs_values) {
    for (size_t i = 0; earlier->kind != TASK_FLUSH && i < later->uses.count; i++)
        for (size_t k = 0; k < earlier->uses.count; k++) {
            const use *const first = &earlier->uses.at[k], *const second = &later->uses.at[i];
            const bool conflicts = needs_values ? first->own_mode & HD_WRITE && second->own_mode & HD_READ
                                                : (first->own_mode | second->own_mode) & HD_WRITE;
            if (conflicts && data_overlap(first->data, second->data)) return first->data->name;
        }
    for (size_t i = 0; i < later->after.count; i++)
        if (task_in_graph(later->after.at[i]) == earlier) return "";
    return NULL;
}

static const task *older(const task *self) { return TAILQ_PREV(self, task_list, age_link); }

/* A conflict alone holds nothing up: a writer may get a replica of its own. */
static bool holds_up(const task *earlier, const task *later) {
    if (later->state != TASK_UNBOUND)
        return point_pending(earlier->point) && earlier->point.line == later->point.line &&
               earlier->point.sequence < later->point.sequence && datum_between(earlier, later, false);
    for (size_t i = 0; i < earlier->successors.count; i++)
        if (earlier->successors.at[i] == later) return true;
    return !later->unmet && datum_between(earlier, later, true);
}

/* An older task that it really waits for, or NULL. */
static const task *blocking_task(const task *self) {
    if (self->state == TASK_HELD) return NULL;
    for (const task *each = older(self); each; each = older(each))
        if (holds_up(each, self)) return each;
    for (const op *work = point_pending(self->point) ? blocker_of(self->point.source) : NULL; work;
         work = blocker_of(work))
        for (const task *each = older(self); each; each = older(each))
            if (point_pending(each->point) && each->point.source == work) return each;
    return NULL;
}

static void add_task(chain *stuck, const task *each, const char *data) {
    char phrase[PHRASE_BYTES];
    if (each->message)
        chain_add(stuck, "", each->source, "%s", message_phrase(each->message, phrase));
    else if (each->kind == TASK_BODY)
        chain_add(stuck, data, each->source, "%stask '%.80s'%s%s",
                  each->bundle ? "the batch or replay of " : "", each->name,
                  each->device == ANY_DEVICE ? "" : " on ",
                  each->device == ANY_DEVICE ? "" : team_label(each->rt->team, each->device));
    else if (each->kind == TASK_STEP || !each->uses.count)
        chain_add(stuck, data, each->source, "%.80s", each->name);
    else
        chain_add(stuck, "", each->source, "%s of '%s'%s",
                  each->kind == TASK_FLUSH && !each->is_hint ? "the write-back" : each->name,
                  each->uses.at[0].data->name, each->abandoned ? " that timed out" : "");
}

/* The latest body has the most to tell. */
static const task *subject_of(const hd_runtime *rt, const errand *why) {
    if (why->task) return task_in_graph(why->task);
    const task *each, *found = NULL;
    TAILQ_FOREACH(each, &rt->by_age, age_link) {
        if (why->group && each->group != why->group) continue;
        /* A pipeline delivers its oldest item first. */
        if (why->group && why->group->is_private && each->is_final) return each;
        if (!found || found->kind != TASK_BODY || each->kind == TASK_BODY) found = each;
    }
    return found;
}

hd_status runtime_stuck(const hd_runtime *rt, const errand *why) {
    const hd_team *const team = rt->team;
    chain stuck = {0};
    const task *root = subject_of(rt, why);
    if (!root) return chain_report(&stuck, team, why->function, "tasks that another thread is adding");
    if (why->is_for_window)
        chain_add(&stuck, "", (source){0}, "room in the window of %u tasks", team->config.window);
    add_task(&stuck, root, "");
    for (const task *earlier; (earlier = blocking_task(root)); root = earlier) {
        const char *data = datum_between(earlier, root, true);
        if (!data) data = datum_between(earlier, root, false);
        add_task(&stuck, earlier, data ? data : "");
    }
    if (root->state == TASK_HELD || root->state == TASK_CLOSING)
        return chain_report(&stuck, team, why->function, "which a thread holds and has not released");
    if (root->message) return chain_report(&stuck, team, why->function, "which that rank has not got to");
    if (root->state == TASK_UNBOUND) {
        chain_add(&stuck, "", (source){0}, "room or memory on a device");
        if (!point_pending(oldest_in_flight(team)))
            return chain_report(&stuck, team, why->function, "which acquires or allocations by hand take up");
    }
    chain_follow(&stuck, root->state == TASK_UNBOUND ? oldest_in_flight(team) : root->point,
                 root->state == TASK_UNBOUND);
    return chain_report(&stuck, team, why->function, "which has not finished");
}
