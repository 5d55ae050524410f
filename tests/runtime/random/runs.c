/* Long runs of tasks that are alike: bursts of block tasks, and recordings. */
#include "action.h"

enum { MAX_BURST = 1200, MAX_RECORDED = 96 };

/* Draws `count` actions in one habit or a few, with now and then one of any kind. */
static action *draw_run(graph *g, size_t count, bool is_block) {
    action *run = host_memory(count * sizeof *run);
    const size_t change_odds = (size_t)8 << 3 * draw(&g->random, 4);
    const size_t stray_odds = (size_t)2 << 3 * draw(&g->random, 4);
    const size_t array_quarters = is_block ? 0 : draw(&g->random, 4);
    habit manner = draw_habit(g, is_block);
    for (action *made = run; made < run + count; made++) {
        if (one_in(&g->random, change_odds)) manner = draw_habit(g, is_block != one_in(&g->random, 5));
        if (one_in(&g->random, stray_odds))
            draw_action(g, made);
        else if (draw(&g->random, 4) < array_quarters)
            draw_array_action(g, made, &manner);
        if (!made->kind) draw_task(g, made, &manner);
    }
    return run;
}

/* 0 once the graph has had its share. */
static size_t draw_length(graph *g, size_t most) {
    most >>= g->outline.run_halvings + draw(&g->random, 4);
    const size_t length = most / 2 + draw(&g->random, most / 2 + 1);
    const size_t granted = length < g->run_jobs_left ? length : g->run_jobs_left;
    g->run_jobs_left -= granted;
    return granted;
}

static void send_run(graph *g, const action *run, size_t count) {
    for (size_t i = 0; i < count; i++) run[i].kind->send(g, &run[i]);
}

static void model_run(graph *g, const action *run, size_t count) {
    for (size_t i = 0; i < count; i++) run[i].kind->model(g, &run[i]);
}

/* The model is slow, and between the submissions it would keep batches from filling. */
void submit_burst(graph *g) {
    const size_t count = draw_length(g, MAX_BURST);
    const action *run = draw_run(g, count, true);
    send_run(g, run, count);
    model_run(g, run, count);
}

static void destroy_recording(graph *g, recording *old) {
    if (old->handle.id) EXPECT(g, HD_OK, hd_recording_destroy(g->t->rt, old->handle));
    *old = (recording){0};
}

void destroy_recordings(graph *g) {
    for (size_t i = 0; i < MAX_RECORDINGS; i++) destroy_recording(g, &g->recordings[i]);
}

static bool is_stale(const recording *saved) {
    for (size_t i = 0; i < saved->count; i++)
        for (size_t k = 0; k < COUNT(saved->actions[i].data); k++)
            if (is_gone(saved->actions[i].data[k])) return true;
    return false;
}

static void change_args(graph *g, recording *saved) {
    action *chosen = &saved->actions[draw(&g->random, saved->count)];
    if (!is_task(chosen)) return;
    job *args = &chosen->task.plan.args;
    redraw_args(g, args);
    if (g->jobs[args->index].has_handle && one_in(&g->random, 2))
        EXPECT(g, HD_OK,
               hd_recording_set_args(g->t->rt, saved->handle, g->jobs[args->index].handle, args,
                                     job_bytes(args)));
    else
        EXPECT(
            g, HD_OK,
            hd_recording_set_named_args(g->t->rt, saved->handle, chosen->task.name, args, job_bytes(args)));
}

static void replay(graph *g, recording *saved) {
    if (is_stale(saved)) {
        EXPECT(g, HD_ERR_STALE, hd_replay(g->t->rt, saved->handle));
        destroy_recording(g, saved);
        return;
    }
    if (one_in(&g->random, 3))
        for (size_t left = 1 + draw(&g->random, one_in(&g->random, 4) ? saved->count : 3); left; left--)
            change_args(g, saved);
    const size_t times = one_in(&g->random, 3) ? 2 + draw(&g->random, 2) : 1;
    count_feature(g, FEATURE_REPLAY, times);
    for (size_t i = 0; i < times; i++) EXPECT(g, HD_OK, hd_replay(g->t->rt, saved->handle));
    for (size_t i = 0; i < times; i++) model_run(g, saved->actions, saved->count);
    if (one_in(&g->random, 16)) destroy_recording(g, saved);
}

void record_any(graph *g) {
    const size_t count = draw_length(g, MAX_RECORDED);
    if (!count) return;
    recording *saved = &g->recordings[draw(&g->random, MAX_RECORDINGS)];
    destroy_recording(g, saved);
    *saved = (recording){.count = count, .first_job = g->job_count};
    g->open_recording = saved;
    saved->actions = draw_run(g, count, one_in(&g->random, 8));
    g->open_recording = NULL;
    EXPECT(g, HD_OK, hd_recording_begin(g->t->rt));
    send_run(g, saved->actions, count);
    EXPECT(g, HD_OK, hd_recording_end(g->t->rt, &saved->handle));
    if (!one_in(&g->random, 4)) replay(g, saved);
}

void replay_any(graph *g) {
    const size_t first = draw(&g->random, MAX_RECORDINGS);
    for (size_t i = 0; i < MAX_RECORDINGS; i++) {
        recording *saved = &g->recordings[(first + i) % MAX_RECORDINGS];
        if (!saved->handle.id) continue;
        replay(g, saved);
        return;
    }
    record_any(g);
}
