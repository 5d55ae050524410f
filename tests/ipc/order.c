/* What a record and a wait order, and what they pass on. */
#include "peer.h"

enum { ROUNDS = 24 };

/* Each side leaves replicas everywhere, and its last write away from home. */
static void take_turn(const fixture *t, const duplex *both, int round, hd_data seen) {
    for (int d = 0; d < t->devices; d++) SUBMIT(t, .on = hd_on_device(d), .uses = {hd_read(both->x.data)});
    SUBMIT(t, .on = nth_device(t, round), .uses = {hd_rw(both->x.data)}, .add = 1);
    SUBMIT(t, .on = round % 3 ? nth_device(t, round + 1) : hd_on_host(), .uses = {hd_rw(both->x.data)},
           .add = 1, .delay_us = round % 4 ? 0 : SLOW_US);
    SUBMIT(t, .on = nth_device(t, round / 2), .uses = {hd_read(both->x.data), hd_rw(seen)},
           .delay_us = round % 4 == 1 ? SLOW_US : 0);
    send_record(t, both);
}

static void answer_turns(fixture *t, peer other) {
    const duplex both = import_duplex(t, other);
    const hd_data seen = alloc_words(t);
    for (int round = 0; round < ROUNDS; round++) {
        await_record(t, &both, 0);
        take_turn(t, &both, round, seen);
    }
    meet(other); /* all the waits are asked for before the first record is */
    OK(hd_wait(t->rt));
    DATUM_IS(t, seen, 2 * ROUNDS * (ROUNDS + 1));
}

TEST(tasks_take_turns_through_replicas_on_both_sides) {
    const peer other = start_peer(answer_turns);
    const duplex both = export_duplex(t, other, 1);
    const hd_data seen = alloc_words(t);
    meet(other);
    for (int round = 0; round < ROUNDS; round++) {
        take_turn(t, &both, round, seen);
        await_record(t, &both, (uint64_t)round + 1);
    }
    OK(hd_wait(t->rt));
    DATUM_IS(t, seen, 2 * ROUNDS * ROUNDS);
    DATUM_IS(t, both.x.data, 4 * ROUNDS);
    join_peer(other);
}

/* Rounds alternate between two streams, which only the other process orders. */
static void take_turns_by_hand(const fixture *t, const duplex *both, bool begins) {
    const hd_stream streams[] = {new_stream(t, both->x.device), new_stream(t, both->x.device)};
    uint32_t *const x = both->x.view.ptr;
    for (int round = 0; round < ROUNDS; round++) {
        const hd_ipc_order order = {.stream = streams[round % 2]};
        const step add = {.from = x, .to = x, .add = 1, .delay_us = round % 5 ? 0 : SLOW_US};
        if (round || !begins) OK(hd_ipc_submit_wait(t->rt, both->in, 0, &order, NULL));
        OK(hd_stream_launch(t->team, order.stream,
                            &(hd_launch_desc){.cpu = step_body,
                                              .cuda = step_body,
                                              .args = &add,
                                              .args_bytes = sizeof add,
                                              .touches = {{x, BYTES, HD_RW}}}));
        OK(hd_ipc_submit_record(t->rt, both->out, &order, NULL));
    }
}

static void answer_by_hand(fixture *t, peer other) {
    use_new_runtime(t, (hd_config){.flags = HD_CHECK});
    const duplex both = import_duplex(t, other);
    take_turns_by_hand(t, &both, false);
    assert_int_equal(counters(t, HD_ALL_DEVICES).waits_issued, 0);
    meet(other);
    OK(hd_team_sync(t->team));
    OK(hd_wait(t->rt));
}

TEST(streams_take_turns_and_the_checker_agrees) {
    use_new_runtime(t, (hd_config){.flags = HD_CHECK});
    const peer other = start_peer(answer_by_hand);
    const duplex both = export_duplex(t, other, 0);
    for (int d = 0; d < t->devices; d++) SUBMIT(t, .on = hd_on_device(d), .uses = {hd_read(both.x.data)});
    OK(hd_wait(t->rt));
    meet(other);
    take_turns_by_hand(t, &both, true);
    await_record(t, &both, ROUNDS);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_read(both.x.data), hd_write(both.y.data)});
    OK(hd_wait(t->rt));
    OK(hd_team_sync(t->team));
    DATUM_IS(t, both.y.data, 2 * ROUNDS);
    join_peer(other);
}

static void record_when_told(fixture *t, peer other) {
    const duplex both = import_duplex(t, other);
    meet(other);
    SUBMIT(t, .uses = {hd_write(both.x.data)}, .add = 5);
    send_record(t, &both);
    OK(hd_wait(t->rt));
}

TEST(a_pending_wait_holds_up_nothing_else_and_a_timeout_names_it) {
    use_new_runtime(t, (hd_config){0});
    const peer other = start_peer(record_when_told);
    const duplex both = export_duplex(t, other, 0);
    const hd_stream stream = new_stream(t, 0);
    hd_task wait;
    OK(hd_ipc_submit_wait(t->rt, both.in, 1, &(hd_ipc_order){.stream = stream}, &wait));
    probe *const behind = new_probes(1);
    for (int i = 0; i < 64; i++)
        SUBMIT(t, .name = "behind", .on = nth_device(t, i), .uses = {hd_read(both.x.data)}, .probe = behind);
    for (int i = 0; i < 64; i++)
        OK(hd_task_wait(t->rt, SUBMIT(t, .on = nth_device(t, i), .uses = {hd_rw(alloc_words(t))})));
    GIVES(HD_BUSY, hd_task_query(t->rt, wait));

    OK(hd_team_set_timeout(t->team, 0.01));
    GIVES(HD_ERR_TIMEOUT, hd_wait(t->rt));
    ERROR_NAMES("'behind'");
    ERROR_NAMES("wait for record 1 of \"back\" from process");
    GIVES(HD_ERR_TIMEOUT, hd_stream_sync(t->team, stream));
    ERROR_NAMES("wait for record 1 of \"back\" from process");
    OK(hd_team_set_timeout(t->team, 0));
    assert_int_equal(behind->runs, 0);

    meet(other);
    OK(hd_stream_sync(t->team, stream));
    OK(hd_wait(t->rt));
    assert_int_equal(behind->runs, 64);
    DATUM_IS(t, both.x.data, 5);
    join_peer(other);
}

static void write_short_and_in_parts(fixture *t, peer other) {
    const duplex both = import_duplex(t, other);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_write(both.x.data)}, .add = 3, .length = 40);
    const hd_partition *const halves = new_partition(t, both.y.data, (hd_partition_desc){.columns.parts = 2});
    for (int i = 0; i < 2; i++)
        SUBMIT(t, .on = nth_device(t, i + 1), .uses = {hd_write(halves->parts[i].data)}, .add = 9);
    send_record(t, &both);
    OK(hd_wait(t->rt));
}

TEST(lengths_and_parts_arrive) {
    const peer other = start_peer(write_short_and_in_parts);
    const duplex both = export_duplex(t, other, 0);
    await_record(t, &both, 1);
    hd_view view;
    OK(hd_acquire(t->rt, hd_read(both.x.data), &view));
    assert_int_equal(view.bytes, 40);
    ALL_EQUAL(view.ptr, 10, 3);
    OK(hd_release(t->rt, both.x.data));
    DATUM_IS(t, both.y.data, 9);
    join_peer(other);
}

static void record_out_of_order(fixture *t, peer other) {
    hd_ipc_event event;
    hd_ipc_handle handle;
    OK(hd_ipc_event_create(t->rt, NULL, &event, &handle));
    tell(other, &handle, sizeof handle);
    meet(other);
    gate *const held = new_gate(t);
    const hd_task slow = SUBMIT(t, .name = "slow", .on = hd_on_host(), .gate = held, .result = 1);
    hd_task second;
    OK(hd_ipc_submit_record(t->rt, event, &(hd_ipc_order){.after = &slow, .after_count = 1}, NULL));
    OK(hd_ipc_submit_record(t->rt, event, NULL, &second));
    OK(hd_ipc_event_destroy(t->rt, event));
    OK(hd_task_wait(t->rt, second));
    open_gate(held);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
}

TEST(records_keep_their_numbers_and_outlast_their_event) {
    const peer other = start_peer(record_out_of_order);
    hd_ipc_handle handle;
    hear(other, &handle, sizeof handle);
    hd_ipc_event event;
    OK(hd_ipc_event_import(t->rt, &handle, &event));
    meet(other);
    hd_task waits[3];
    for (size_t i = COUNT(waits); i > 0; i--) OK(hd_ipc_submit_wait(t->rt, event, i, NULL, &waits[i - 1]));
    OK(hd_ipc_event_destroy(t->rt, event));
    GIVES(HD_ERR_TASK, hd_task_wait(t->rt, waits[0]));
    ERROR_NAMES("task 'slow'");
    OK(hd_task_wait(t->rt, waits[1]));
    GIVES(HD_ERR_STALE, hd_task_wait(t->rt, waits[2]));
    ERROR_NAMES("the event was destroyed");
    GIVES(HD_ERR_STALE, hd_wait(t->rt));
    join_peer(other);
}
