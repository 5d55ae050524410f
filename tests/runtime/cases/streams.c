/* Streams, events and barriers by hand. */
#include "step.h"

static uint32_t *pinned_words(const fixture *t, size_t arrays) { return pinned_memory(t, arrays * BYTES); }

TEST(a_stream_runs_in_order_at_any_priority) {
    enum { LAUNCHES = 30 };
    for (int d = 0; d < t->devices; d++) {
        uint32_t *x = pinned_words(t, 1);
        probe *bodies = new_probes(1);
        hd_stream stream;
        OK(hd_stream_create(t->team, d, 1 - d % 3, &stream));
        LAUNCH(t, stream, .to = x, .add = 100, .delay_us = SLOW_US);
        for (int i = 0; i < LAUNCHES; i++) LAUNCH(t, stream, .from = x, .to = x, .add = 1, .probe = bodies);
        OK(hd_stream_sync(t->team, stream));
        WORDS_ARE(x, 100 + LAUNCHES);
        assert_int_equal(bodies->device, d);
        OK(hd_stream_destroy(t->team, stream));
    }
}

TEST(queries_tell_what_has_been_reached) {
    const hd_stream stream = new_stream(t, 0);
    const hd_event before = new_event(t, 0);
    const hd_event after = new_event(t, 0);
    gate *hold = new_gate(t);
    OK(hd_stream_query(t->team, stream));
    OK(hd_stream_record(t->team, stream, before));
    LAUNCH(t, stream, .gate = hold);
    OK(hd_stream_record(t->team, stream, after));
    GIVES(HD_BUSY, hd_stream_query(t->team, stream));
    OK(hd_event_sync(t->team, before));
    OK(hd_event_query(t->team, before));
    GIVES(HD_BUSY, hd_event_query(t->team, after));
    open_gate(hold);
    AWAIT(hd_event_query(t->team, after) == HD_OK);
    AWAIT(hd_stream_query(t->team, stream) == HD_OK);
}

TEST(a_wait_orders_streams_on_any_devices) {
    uint32_t *x = pinned_words(t, 1);
    hd_stream previous = new_stream(t, 0);
    const int hops = 2 * t->devices + 1;
    for (int hop = 0; hop < hops; hop++) {
        const hd_stream next = new_stream(t, (hop + 1) / 2 % t->devices);
        const hd_event done = new_event(t, hop / 2 % t->devices);
        const uint32_t slow = (uint32_t)(SLOW_US / (1 + hop));
        LAUNCH(t, previous, .from = x, .to = x, .add = 1, .delay_us = slow, .stall_us = slow);
        OK(hd_stream_record(t->team, previous, done));
        OK(hd_stream_wait(t->team, next, done));
        OK(hd_event_destroy(t->team, done));
        previous = next;
    }
    OK(hd_stream_sync(t->team, previous));
    WORDS_ARE(x, hops);
}

TEST(a_wait_binds_to_the_latest_record_before_it) {
    const hd_stream producer = new_stream(t, 0);
    const hd_stream consumer = new_stream(t, t->devices - 1);
    const hd_event event = new_event(t, 0);
    uint32_t *x = pinned_words(t, 2);
    OK(hd_stream_record(t->team, producer, event));
    LAUNCH(t, producer, .to = x, .add = 1, .delay_us = SLOW_US);
    OK(hd_stream_record(t->team, producer, event));
    OK(hd_stream_wait(t->team, consumer, event));
    LAUNCH(t, consumer, .from = x, .to = x + WORDS);
    /* A wait that moved on to the record below would wait for itself. */
    OK(hd_stream_barrier(t->team, (hd_stream[]){producer, consumer}, 2));
    OK(hd_stream_record(t->team, producer, event));
    OK(hd_event_sync(t->team, event));
    WORDS_ARE(x + WORDS, 1);
}

TEST(an_unrecorded_event_orders_nothing) {
    const hd_stream stream = new_stream(t, 0);
    const hd_event never = new_event(t, t->devices - 1);
    OK(hd_event_query(t->team, never));
    OK(hd_event_sync(t->team, never));
    OK(hd_stream_wait(t->team, stream, never));
    LAUNCH(t, stream, .name = "unhindered");
    OK(hd_stream_sync(t->team, stream));
}

TEST(an_implied_wait_is_not_issued) {
    const hd_stream streams[] = {new_stream(t, 0), new_stream(t, 0), new_stream(t, 0)};
    const hd_event events[] = {new_event(t, 0), new_event(t, 0)};
    gate *hold = new_gate(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    for (size_t i = 0; i < 2; i++) {
        LAUNCH(t, streams[i], .gate = hold);
        OK(hd_stream_record(t->team, streams[i], events[i]));
        OK(hd_stream_wait(t->team, streams[i + 1], events[i]));
    }
    OK(hd_stream_wait(t->team, streams[0], events[0])); /* stream order */
    OK(hd_stream_wait(t->team, streams[1], events[0])); /* the same wait again */
    OK(hd_stream_wait(t->team, streams[2], events[0])); /* by way of the middle stream */
    LAUNCH(t, streams[2], .name = "last");
    AWAIT(counters(t, HD_ALL_DEVICES).waits_issued - before.waits_issued >= 2);
    open_gate(hold);
    OK(hd_team_sync(t->team));
    const hd_counters after = counters(t, HD_ALL_DEVICES);
    assert_int_equal(after.waits_issued - before.waits_issued, 2);
    assert_int_equal(after.waits_elided - before.waits_elided, 3);
}

TEST(a_barrier_holds_all_for_the_slowest) {
    enum { STREAMS = 4 };
    hd_stream streams[STREAMS];
    for (int i = 0; i < STREAMS; i++) streams[i] = new_stream(t, i % t->devices);
    uint32_t *shared = pinned_words(t, 1);
    uint32_t *totals = pinned_words(t, STREAMS * (size_t)STREAMS);
    for (size_t slow = 0; slow < STREAMS; slow++) {
        LAUNCH(t, streams[slow], .from = shared, .to = shared, .add = 1, .delay_us = SLOW_US);
        OK(hd_stream_barrier(t->team, streams, STREAMS));
        for (size_t i = 0; i < STREAMS; i++)
            LAUNCH(t, streams[i], .from = shared, .to = totals + (slow * STREAMS + i) * WORDS);
        OK(hd_stream_barrier(t->team, streams, STREAMS));
    }
    OK(hd_stream_sync(t->team, streams[0]));
    for (size_t slow = 0; slow < STREAMS; slow++)
        ALL_EQUAL(totals + slow * STREAMS * WORDS, (size_t)STREAMS * WORDS, slow + 1);
    OK(hd_stream_barrier(t->team, streams, 1));
    OK(hd_stream_barrier(t->team, NULL, 0));
}

TEST(ordering_and_destroying_do_not_block) {
    const hd_stream streams[] = {new_stream(t, 0), new_stream(t, t->devices - 1)};
    uint32_t *x = pinned_words(t, 1);
    gate *hold = new_gate(t);
    LAUNCH(t, streams[0], .to = x, .add = 1, .gate = hold);
    OK(hd_stream_barrier(t->team, streams, 2));
    LAUNCH(t, streams[1], .from = x, .to = x, .add = 1);
    GIVES(HD_BUSY, hd_stream_query(t->team, streams[1]));
    for (size_t i = 0; i < 2; i++) OK(hd_stream_destroy(t->team, streams[i]));
    open_gate(hold);
    OK(hd_team_sync(t->team));
    WORDS_ARE(x, 2);
}

TEST(elapsed_time_covers_the_work_between) {
    const int device = t->devices - 1;
    const hd_stream stream = new_stream(t, device);
    const hd_event start = new_event(t, device);
    const hd_event end = new_event(t, device);
    gate *hold = new_gate(t);
    double seconds = -1;
    OK(hd_stream_record(t->team, stream, start));
    GIVES(HD_ERR_INVALID, hd_event_elapsed(t->team, start, end, &seconds));
    LAUNCH(t, stream, .gate = hold, .delay_us = SLOW_US);
    OK(hd_stream_record(t->team, stream, end));
    GIVES(HD_BUSY, hd_event_elapsed(t->team, start, end, &seconds));
    open_gate(hold);
    OK(hd_event_sync(t->team, end));
    OK(hd_event_elapsed(t->team, start, end, &seconds));
    /* No machine can shorten the delay, and the watchdog bounds the case. */
    assert_true(seconds >= 0.9e-6 * SLOW_US && seconds < (double)options()->timeout);
}

TEST(a_failed_launch_is_reported_once_and_stops_nothing) {
    const hd_stream stream = new_stream(t, 0);
    const hd_stream other = new_stream(t, 0);
    uint32_t *x = pinned_words(t, 1);
    LAUNCH(t, stream, .name = "first", .result = 1);
    LAUNCH(t, stream, .to = x, .add = 4);
    OK(hd_stream_sync(t->team, other));
    GIVES(HD_ERR_TASK, hd_stream_sync(t->team, stream));
    ERROR_NAMES("first");
    WORDS_ARE(x, 4);
    OK(hd_stream_sync(t->team, stream));
    OK(hd_team_sync(t->team));

    LAUNCH(t, other, .name = "second", .result = 1);
    OK(hd_stream_destroy(t->team, other));
    GIVES(HD_ERR_TASK, hd_team_sync(t->team));
    ERROR_NAMES("second");
    OK(hd_team_sync(t->team));
}

TEST(events_stay_with_their_device) {
    skip_unless(t->devices > 1);
    const hd_stream streams[] = {new_stream(t, 0), new_stream(t, 1)};
    const hd_event events[] = {new_event(t, 0), new_event(t, 1)};
    GIVES(HD_ERR_INVALID, hd_stream_record(t->team, streams[0], events[1]));
    for (size_t i = 0; i < 2; i++) OK(hd_stream_record(t->team, streams[i], events[i]));
    OK(hd_team_sync(t->team));
    GIVES(HD_ERR_INVALID, hd_event_elapsed(t->team, events[0], events[1], &(double){0}));
}

TEST(bad_devices_and_bodies_are_refused) {
    GIVES(HD_ERR_INVALID, hd_stream_create(t->team, t->devices, 0, &(hd_stream){0}));
    GIVES(HD_ERR_INVALID, hd_stream_create(t->team, HD_ALL_DEVICES, 0, &(hd_stream){0}));
    GIVES(HD_ERR_INVALID, hd_event_create(t->team, t->devices, &(hd_event){0}));
    GIVES(HD_ERR_INVALID, hd_mem_alloc(t->team, t->devices, 1, &(void *){NULL}));
    hd_launch_desc unsuited = {0};
    *(is_gpu(t, 0) ? &unsuited.cpu : &unsuited.cuda) = step_body;
    GIVES(HD_ERR_INVALID, hd_stream_launch(t->team, new_stream(t, 0), &unsuited));
}

typedef struct enqueuer {
    hd_team *team;
    hd_stream stream;
    step increment;
} enqueuer;

enum { ENQUEUERS = 4, LAUNCHES_EACH = 50 };

static void *enqueue_increments(void *context) {
    const enqueuer *self = context;
    const hd_launch_desc desc = {
        .cpu = step_body, .cuda = step_body, .args = &self->increment, .args_bytes = sizeof(step)};
    for (int i = 0; i < LAUNCHES_EACH; i++)
        if (hd_stream_launch(self->team, self->stream, &desc) || (i % 16 == 0 && hd_team_sync(self->team)))
            break;
    return NULL;
}

TEST(threads_share_a_stream) {
    uint32_t *x = pinned_words(t, 1);
    enqueuer *shared = host_memory(sizeof *shared);
    *shared = (enqueuer){t->team, new_stream(t, 0), {.from = x, .to = x, .add = 1}};
    for (int i = 0; i < ENQUEUERS; i++) start_thread(enqueue_increments, shared);
    join_threads();
    OK(hd_stream_sync(t->team, shared->stream));
    WORDS_ARE(x, ENQUEUERS * LAUNCHES_EACH);
}

TEST(a_team_works_alone_and_finishes_at_its_end) {
    const hd_config config = with_defaults((hd_config){0});
    fixture alone = {0};
    OK(hd_team_create(&config, &alone.team));
    const int last = hd_team_device_count(alone.team) - 1;
    uint32_t *result = host_memory(BYTES);
    void *x = NULL;
    hd_stream stream;
    OK(hd_mem_alloc(alone.team, last, BYTES, &x));
    OK(hd_stream_create(alone.team, last, 0, &stream));
    OK(hd_event_create(alone.team, last, &(hd_event){0}));
    LAUNCH(&alone, stream, .to = x, .add = 6, .delay_us = SLOW_US);
    OK(hd_stream_copy(alone.team, stream, result, x, BYTES));
    hd_team_destroy(alone.team);
    WORDS_ARE(result, 6);
}
