/* Recording belongs to a thread, and a finished recording to all of them. */
#include "recorded.h"

enum { THREADS = 4, REPLAYS = 10 };

typedef struct worker {
    hd_runtime *rt;
    hd_data data;
    hd_recording recording;
    hd_status status, end_status;
} worker;

static hd_status submit_increments(const worker *self) {
    const step increment = {.uses = {hd_rw(self->data)}, .add = 1};
    const hd_task_desc desc = describe(&increment);
    hd_status status = HD_OK;
    for (int i = 0; !status && i < STRETCH; i++) status = hd_submit(self->rt, &desc, NULL);
    return status;
}

static void *submit_and_wait(void *context) {
    worker *self = context;
    self->end_status = hd_recording_end(self->rt, &self->recording);
    self->status = submit_increments(self);
    if (!self->status) self->status = hd_wait(self->rt);
    return NULL;
}

static void *replay_often(void *context) {
    worker *self = context;
    for (int i = 0; !self->status && i < REPLAYS; i++) self->status = hd_replay(self->rt, self->recording);
    return NULL;
}

static void *record_and_replay(void *context) {
    worker *self = context;
    self->status = hd_recording_begin(self->rt);
    if (!self->status) self->status = submit_increments(self);
    self->end_status = hd_recording_end(self->rt, &self->recording);
    replay_often(self);
    if (!self->status) self->status = hd_recording_destroy(self->rt, self->recording);
    return NULL;
}

static worker *new_worker(const fixture *t, hd_data data, hd_recording recording) {
    worker *made = host_memory(sizeof *made);
    *made = (worker){.rt = t->rt, .data = data, .recording = recording};
    return made;
}

TEST(another_thread_submits_and_waits_as_usual) {
    const wrapped x = wrap_words(t, 0);
    worker *other = new_worker(t, x.data, (hd_recording){0});
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x.data);
    start_thread(submit_and_wait, other);
    join_threads();
    count_up(t, hd_on_device(0), x.data);
    const hd_recording recording = end_recording(t);
    assert_int_equal(other->end_status, HD_ERR_INVALID);
    assert_int_equal(other->status, HD_OK);
    WORDS_ARE(x.host, STRETCH);
    OK(hd_replay(t->rt, recording));
    DATUM_IS(t, x.data, 3 * STRETCH);
}

TEST(several_threads_record_at_once) {
    const hd_data shared = alloc_words(t);
    worker *all[THREADS];
    for (int i = 0; i < THREADS; i++)
        all[i] = new_worker(t, i < 2 ? shared : alloc_words(t), (hd_recording){0});
    for (int i = 0; i < THREADS; i++) start_thread(record_and_replay, all[i]);
    join_threads();
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(all[i]->status, HD_OK);
        assert_int_equal(all[i]->end_status, HD_OK);
        DATUM_IS(t, all[i]->data, (i < 2 ? 2 : 1) * REPLAYS * STRETCH);
    }
}

TEST(several_threads_replay_one_recording) {
    const hd_data x = alloc_words(t);
    const hd_recording recording = record_count_up(t, (hd_place){0}, x);
    worker *all[THREADS];
    for (int i = 0; i < THREADS; i++) start_thread(replay_often, all[i] = new_worker(t, x, recording));
    join_threads();
    for (int i = 0; i < THREADS; i++) assert_int_equal(all[i]->status, HD_OK);
    DATUM_IS(t, x, THREADS * REPLAYS * STRETCH);
}

static int replay_inside(const hd_call *call) {
    replay_often(context_of(call));
    return 0;
}

TEST(a_body_replays_and_never_blocks) {
    use_runtime(t, (hd_config){.window = 4});
    const hd_place places[] = {hd_on_device(0), hd_on_host()};
    for (size_t i = 0; i < COUNT(places); i++) {
        const hd_data x = alloc_words(t);
        worker *inner = new_worker(t, x, record_count_up(t, hd_on_device(0), x));
        /* The replays wait for it, so none of them can make room. */
        submit_body(t, (hd_task_desc){.on = places[i], .uses = {hd_rw(x)}}, replay_inside, inner);
        OK(hd_wait(t->rt));
        assert_int_equal(inner->status, HD_OK);
        DATUM_IS(t, x, REPLAYS * STRETCH);
    }
}

typedef struct counted_replays {
    hd_runtime *rt;
    hd_recording recording;
    atomic_int submitted;
} counted_replays;

static void *replay_and_count(void *context) {
    counted_replays *self = context;
    while (self->submitted < REPLAYS && hd_replay(self->rt, self->recording) == HD_OK) self->submitted++;
    return NULL;
}

TEST(a_full_window_blocks_the_thread_that_replays) {
    use_runtime(t, (hd_config){.window = 4});
    const hd_data x = alloc_words(t);
    counted_replays *other = host_memory(sizeof *other);
    other->rt = t->rt;
    other->recording = record_count_up(t, hd_on_device(0), x);
    gate *hold = new_gate(t);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(x)}, .gate = hold);
    start_thread(replay_and_count, other);
    sleep_us(3 * SLOW_US);
    assert_in_range(other->submitted, 0, 3);
    open_gate(hold);
    join_threads();
    DATUM_IS(t, x, REPLAYS * STRETCH);
}

TEST(recording_on_one_runtime_leaves_another_alone) {
    fixture other;
    use_new_runtime(&other, (hd_config){.devices = "host:1"});
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x);
    assert_usable(&other);
    const hd_data y = alloc_words(&other);
    const hd_recording theirs = record_count_up(&other, hd_on_device(0), y);
    const hd_recording mine = end_recording(t);
    GIVES(HD_ERR_STALE, hd_replay(t->rt, theirs));
    GIVES(HD_ERR_STALE, hd_replay(other.rt, mine));
    OK(hd_replay(t->rt, mine));
    OK(hd_replay(other.rt, theirs));
    DATUM_IS(t, x, STRETCH);
    DATUM_IS(&other, y, STRETCH);
}
