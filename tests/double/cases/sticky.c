/* A sticky error while threads are blocked in every kind of wait. */
#include "on_double.h"
#include "stages.h"

#include <stdio.h>
#include <string.h>

enum { WINDOW = 32, MESSAGE_BYTES = 512 };

typedef struct scene {
    fixture t;
    hd_data x;
    hd_task held, follower;
    hd_group group;
    hd_pipeline *pipeline;
    hd_stream stream;
    hd_event event;
    atomic_int arrived;
    char item_error[MESSAGE_BYTES];
} scene;

static hd_status wait_for_all(scene *s) { return hd_wait(s->t.rt); }
static hd_status wait_for_task(scene *s) { return hd_task_wait(s->t.rt, s->held); }
static hd_status wait_for_follower(scene *s) { return hd_task_wait(s->t.rt, s->follower); }
static hd_status wait_for_group(scene *s) { return hd_group_wait(s->t.rt, s->group); }
static hd_status acquire(scene *s) { return hd_acquire(s->t.rt, hd_read(s->x), NULL); }
static hd_status sync_stream(scene *s) { return hd_stream_sync(s->t.team, s->stream); }
static hd_status sync_event(scene *s) { return hd_event_sync(s->t.team, s->event); }
static hd_status sync_team(scene *s) { return hd_team_sync(s->t.team); }

static hd_status pop_item(scene *s) {
    hd_result result = {0};
    const hd_status status = hd_pipeline_pop(s->pipeline, &result);
    if (result.error) snprintf(s->item_error, sizeof s->item_error, "%s", result.error);
    return status ? status : (hd_status)result.status;
}

/* Only an error ends this. */
static hd_status fill_window(scene *s) {
    const step behind = {.on = hd_on_device(0), .uses = {hd_read(s->x)}};
    const hd_task_desc desc = describe(&behind);
    hd_status status = HD_OK;
    while (!status) status = hd_submit(s->t.rt, &desc, NULL);
    return status;
}

typedef struct waiter {
    const char *name;
    hd_status (*wait)(scene *s);
    scene *in;
    hd_status status;
    char message[MESSAGE_BYTES];
} waiter;

static void *wait_in_thread(void *context) {
    waiter *const self = context;
    self->in->arrived++;
    self->status = self->wait(self->in);
    snprintf(self->message, sizeof self->message, "%s",
             self->wait == pop_item ? self->in->item_error : hd_last_error());
    return NULL;
}

/* All is held up by kernels on the last GPU, and most of it lies on the first. */
static scene *set_scene(const fixture *t) {
    scene *const s = host_memory(sizeof *s);
    const int last = t->devices - 1;
    gate *const hold = new_gate(t);
    *s = (scene){*t, wrap_words(t, 1).data, .group = new_group(t), .stream = new_stream(t, 0),
                 .event = new_event(t, last)};
    const hd_stage stages[] = {adder("held", hd_on_device(last), (stage_args){.add = 1}),
                               adder("behind", hd_on_device(0), (stage_args){.add = 2})};
    s->pipeline = PIPELINE(t, stages, .depth = 1);
    s->held = SUBMIT(t, .on = hd_on_device(last), .uses = {hd_rw(s->x)}, .gate = hold);
    s->follower = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(s->x)}, .group = s->group);
    push(s->pipeline, item_of(0, (item_args){.at = 1, .gate = hold}));
    const hd_stream by_hand = new_stream(t, last);
    LAUNCH(t, by_hand, .gate = hold);
    OK(hd_stream_record(t->team, by_hand, s->event));
    OK(hd_stream_wait(t->team, s->stream, s->event));
    LAUNCH(t, s->stream, .add = 1);
    await_entry(hold);
    return s;
}

static void assert_every_waiter_wakes(fixture *t, bool stays_local) {
    static waiter waiters[] = {
        {.name = "hd_wait", wait_for_all},         {.name = "hd_task_wait", wait_for_task},
        {.name = "a follower", wait_for_follower}, {.name = "hd_group_wait", wait_for_group},
        {.name = "hd_acquire", acquire},           {.name = "hd_stream_sync", sync_stream},
        {.name = "hd_event_sync", sync_event},     {.name = "hd_team_sync", sync_team},
        {.name = "hd_pipeline_pop", pop_item},     {.name = "a full window", fill_window}};
    use_machine(t, "pcie", (hd_config){.window = WINDOW})->faults_stay_local = stays_local;
    scene *const s = set_scene(t);
    for (size_t i = 0; i < COUNT(waiters); i++) {
        waiters[i].in = s;
        start_thread(wait_in_thread, &waiters[i]);
    }
    AWAIT(s->arrived == (int)COUNT(waiters));
    sleep_us(5 * SLOW_US);
    double_ruin(t->devices - 1);
    join_threads();
    leave_machine(t);
    for (const waiter *each = waiters; each < waiters + COUNT(waiters); each++)
        if ((each->status != HD_ERR_DEVICE && each->status != HD_ERR_SKIPPED) ||
            !strstr(each->message, "illegal memory access"))
            FAIL("%s gave \"%s\": %s", each->name, hd_status_name(each->status), each->message);
}

TEST(every_waiter_wakes_with_the_cause) { assert_every_waiter_wakes(t, false); }
TEST(also_if_the_other_gpus_carry_on) { assert_every_waiter_wakes(t, true); }

TEST(hd_destroy_returns_with_all_that_in_flight) {
    use_machine(t, "pcie", (hd_config){0});
    set_scene(t);
    double_ruin(0);
    leave_machine(t);
    assert_null(double_take_misuse());
}

TEST(no_runtime_starts_afterwards) {
    hd_runtime *rt = NULL;
    double_ruin(0);
    const hd_status status = hd_create(&(hd_config){.devices = "cuda"}, &rt);
    double_restart("pcie");
    GIVES(HD_ERR_DEVICE, status);
    ERROR_NAMES("illegal memory access");
}
