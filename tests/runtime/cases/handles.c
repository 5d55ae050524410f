/* Handles that were destroyed, never made, or made by another runtime. */
#include "step.h"

typedef struct handles {
    hd_data lent, owned;
    hd_group group;
    hd_stream stream;
    hd_event event;
} handles;

static handles make_handles(const fixture *t) {
    handles made = {.lent = wrap_words(t, 0).data};
    made.owned = alloc_words(t);
    made.group = new_group(t);
    made.stream = new_stream(t, 0);
    made.event = new_event(t, 0);
    return made;
}

static hd_status try_step(const fixture *t, step task) {
    const hd_task_desc desc = describe(&task);
    return hd_submit(t->rt, &desc, NULL);
}

static void assert_stale_in_runtime(const fixture *t, handles stale, handles live) {
    GIVES(HD_ERR_STALE, try_step(t, (step){.uses = {hd_rw(live.owned), hd_read(stale.lent)}, .add = 1}));
    GIVES(HD_ERR_STALE, hd_acquire(t->rt, hd_read(stale.owned), NULL));
    GIVES(HD_ERR_STALE, hd_release(t->rt, stale.owned));
    GIVES(HD_ERR_STALE, hd_flush(t->rt, stale.lent));
    GIVES(HD_ERR_STALE, hd_unwrap(t->rt, stale.lent, NULL));
    GIVES(HD_ERR_STALE, hd_free(t->rt, stale.owned));
    if (stale.group.id) GIVES(HD_ERR_STALE, try_step(t, (step){.group = stale.group}));
    GIVES(HD_ERR_STALE, hd_group_cancel(t->rt, stale.group));
    GIVES(HD_ERR_STALE, hd_group_wait(t->rt, stale.group));
    GIVES(HD_ERR_STALE, hd_group_destroy(t->rt, stale.group));
    DATUM_IS(t, live.owned, 0);
    OK(hd_group_wait(t->rt, live.group));
}

static void assert_stale_in_team(const fixture *t, handles stale, handles live) {
    char *memory = device_memory(t, 0, 16);
    const hd_launch_desc launch_desc = {.cpu = step_body, .cuda = step_body};
    GIVES(HD_ERR_STALE, hd_stream_launch(t->team, stale.stream, &launch_desc));
    GIVES(HD_ERR_STALE, hd_stream_copy(t->team, stale.stream, memory, memory + 8, 8));
    GIVES(HD_ERR_STALE, hd_stream_fill(t->team, stale.stream, memory, 8, "x", 1));
    GIVES(HD_ERR_STALE, hd_stream_record(t->team, stale.stream, live.event));
    GIVES(HD_ERR_STALE, hd_stream_record(t->team, live.stream, stale.event));
    GIVES(HD_ERR_STALE, hd_stream_wait(t->team, stale.stream, live.event));
    GIVES(HD_ERR_STALE, hd_stream_wait(t->team, live.stream, stale.event));
    GIVES(HD_ERR_STALE, hd_stream_barrier(t->team, (hd_stream[]){live.stream, stale.stream}, 2));
    GIVES(HD_ERR_STALE, hd_stream_query(t->team, stale.stream));
    GIVES(HD_ERR_STALE, hd_stream_sync(t->team, stale.stream));
    GIVES(HD_ERR_STALE, hd_stream_destroy(t->team, stale.stream));
    GIVES(HD_ERR_STALE, hd_event_query(t->team, stale.event));
    GIVES(HD_ERR_STALE, hd_event_sync(t->team, stale.event));
    GIVES(HD_ERR_STALE, hd_event_elapsed(t->team, stale.event, stale.event, &(double){0}));
    GIVES(HD_ERR_STALE, hd_event_destroy(t->team, stale.event));
    OK(hd_stream_record(t->team, live.stream, live.event));
    OK(hd_event_sync(t->team, live.event));
}

/* New handles are made first, and may take the stale ones' slots. */
static void assert_stale(const fixture *t, handles stale) {
    const handles live = make_handles(t);
    assert_stale_in_runtime(t, stale, live);
    assert_stale_in_team(t, stale, live);
    assert_usable(t);
}

static void assert_stale_task(const fixture *t, hd_task task) {
    GIVES(HD_ERR_STALE, hd_task_query(t->rt, task));
    GIVES(HD_ERR_STALE, hd_task_wait(t->rt, task));
    if (task.id) GIVES(HD_ERR_STALE, try_step(t, (step){.after = task}));
}

TEST(destroyed_ones_are_stale) {
    const handles old = make_handles(t);
    OK(hd_unwrap(t->rt, old.lent, NULL));
    OK(hd_free(t->rt, old.owned));
    OK(hd_group_destroy(t->rt, old.group));
    OK(hd_stream_destroy(t->team, old.stream));
    OK(hd_event_destroy(t->team, old.event));
    assert_stale(t, old);
}

TEST(ones_never_made_are_stale) {
    static const uint64_t ids[] = {0, 0x0123456789abcdefU, UINT64_MAX};
    for (size_t i = 0; i < COUNT(ids); i++) {
        assert_stale(t, (handles){{ids[i]}, {ids[i]}, {ids[i]}, {ids[i]}, {ids[i]}});
        assert_stale_task(t, (hd_task){ids[i]});
    }
}

/* Two new runtimes do the same things, so only their identity can tell the handles apart. */
TEST(another_runtimes_are_stale) {
    fixture other;
    use_new_runtime(&other, (hd_config){.devices = "host:1"});
    use_new_runtime(t, (hd_config){.devices = "host:1"});
    const hd_task foreign = SUBMIT(&other, .name = "theirs");
    SUBMIT(t, .name = "ours");
    assert_stale_task(t, foreign);
    assert_stale(t, make_handles(&other));
}

TEST(a_freed_datum_is_stale_while_its_tasks_still_run) {
    const hd_data x = alloc_words(t);
    SUBMIT(t, .uses = {hd_rw(x)}, .gate = new_gate(t));
    OK(hd_free(t->rt, x));
    GIVES(HD_ERR_STALE, try_step(t, (step){.uses = {hd_read(x)}}));
    GIVES(HD_ERR_STALE, hd_free(t->rt, x));
}

TEST(generations_outlast_16_bits) {
    skip_unless(t->devices == 1);
    const hd_data first = alloc_words(t);
    OK(hd_free(t->rt, first));
    for (int i = 0; i < 70000; i++) {
        hd_data next;
        OK(hd_alloc(t->rt, &(hd_data_desc){.bytes = 1}, &next));
        assert_int_not_equal(next.id, first.id);
        OK(hd_free(t->rt, next));
    }
}
