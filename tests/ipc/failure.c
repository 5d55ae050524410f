/* Tasks that fail, processes that die, and waits that are given up. */
#include "peer.h"

#include <signal.h>

static void fail_in_three_ways(fixture *t, peer other) {
    const duplex both = import_duplex(t, other);
    await_record(t, &both, 0);
    SUBMIT(t, .name = "broken", .on = nth_device(t, 1), .uses = {hd_write(both.x.data)}, .result = 1);
    SUBMIT(t, .uses = {hd_write(both.y.data)}, .add = 4);
    send_record(t, &both);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));

    await_record(t, &both, 0);
    SUBMIT(t, .name = "greedy", .uses = {hd_rw(both.x.data)}, .scratch_bytes = SIZE_MAX / 8);
    send_record(t, &both);
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));

    const hd_ipc_order order = {.stream = new_stream(t, 0)};
    OK(hd_ipc_submit_wait(t->rt, both.in, 0, &order, NULL));
    LAUNCH(t, order.stream, .name = "by hand", .result = 1);
    OK(hd_ipc_submit_record(t->rt, both.out, &order, NULL));
    GIVES(HD_ERR_TASK, hd_stream_sync(t->team, order.stream));

    await_record(t, &both, 0);
    SUBMIT(t, .uses = {hd_rw(both.x.data)}, .add = 1);
    send_record(t, &both);
    OK(hd_wait(t->rt));
}

static hd_task ask_afresh(const fixture *t, const duplex *both) {
    SUBMIT(t, .uses = {hd_write(both->x.data)}, .add = 7);
    SUBMIT(t, .uses = {hd_write(both->y.data)});
    send_record(t, both);
    await_record(t, both, 0);
    return SUBMIT(t, .uses = {hd_read(both->x.data)});
}

TEST(a_failure_arrives_with_its_name_and_ends_at_an_overwrite) {
    const peer other = start_peer(fail_in_three_ways);
    const duplex both = export_duplex(t, other, 0);
    const struct {
        hd_status status;
        const char *name;
    } failures[] = {
        {HD_ERR_TASK, "task 'broken'"}, {HD_ERR_MEMORY, "task 'greedy'"}, {HD_ERR_TASK, "'by hand'"}};
    for (size_t i = 0; i < COUNT(failures); i++) {
        const hd_task reader = ask_afresh(t, &both);
        GIVES(failures[i].status, hd_wait(t->rt));
        ERROR_NAMES(failures[i].name);
        ERROR_NAMES("of event 'back'");
        GIVES(HD_ERR_SKIPPED, hd_task_query(t->rt, reader));
        if (!i) DATUM_IS(t, both.y.data, 4);
    }
    ask_afresh(t, &both);
    OK(hd_wait(t->rt));
    DATUM_IS(t, both.x.data, 8);
    join_peer(other);
}

enum { MANY_FAILURES = 300 };

static void fail_often(fixture *t, peer other) {
    const duplex both = import_duplex(t, other);
    SUBMIT(t, .name = "broken", .uses = {hd_write(both.x.data)}, .result = 1);
    for (int i = 0; i < MANY_FAILURES; i++) send_record(t, &both);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
}

TEST(a_forgotten_failure_is_no_success) {
    const peer other = start_peer(fail_often);
    const duplex both = export_duplex(t, other, 0);
    join_peer(other);
    await_record(t, &both, 1);
    GIVES(HD_ERR_STALE, hd_wait(t->rt));
    ERROR_NAMES("forgotten");
    await_record(t, &both, MANY_FAILURES);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
}

static void record_once_and_linger(const fixture *t, peer other, const duplex *both) {
    SUBMIT(t, .uses = {hd_write(both->x.data)}, .add = 6);
    send_record(t, both);
    OK(hd_wait(t->rt));
    meet(other);
    linger(other);
}

static void doomed_importer(fixture *t, peer other) {
    const duplex both = import_duplex(t, other);
    record_once_and_linger(t, other, &both);
}

static void doomed_exporter(fixture *t, peer other) {
    const duplex both = export_duplex(t, other, 0);
    record_once_and_linger(t, other, &both);
}

static void outlive(const fixture *t, peer other, const duplex *both) {
    meet(other);
    const hd_ipc_order order = {.stream = new_stream(t, 0)};
    OK(hd_ipc_submit_wait(t->rt, both->in, 2, &order, NULL));
    const hd_task reader = SUBMIT(t, .uses = {hd_read(both->x.data)});
    assert_int_equal(kill(other.process, SIGKILL), 0); /* and it is not reaped yet */
    GIVES(HD_ERR_STALE, hd_stream_sync(t->team, order.stream));
    ERROR_NAMES("has died");
    GIVES(HD_ERR_STALE, hd_wait(t->rt));
    ERROR_NAMES("record 2");
    GIVES(HD_ERR_SKIPPED, hd_task_query(t->rt, reader));
    kill_peer(other);

    OK(hd_task_wait(t->rt, await_record(t, both, 1)));
    /* CUDA does not say what becomes of memory whose exporter is gone. */
    if (!is_gpu(t, both->x.device)) DATUM_IS(t, both->x.data, 6);
    await_record(t, both, 3);
    send_record(t, both);
    GIVES(HD_ERR_STALE, hd_wait(t->rt));
    assert_usable(t);
}

TEST(an_importer_dies_during_a_wait) {
    const peer other = start_peer(doomed_importer);
    const duplex both = export_duplex(t, other, 0);
    outlive(t, other, &both);
}

TEST(an_exporter_dies_during_a_wait) {
    use_new_runtime(t, (hd_config){0});
    const peer other = start_peer(doomed_exporter);
    const duplex both = import_duplex(t, other);
    outlive(t, other, &both);
    destroy_runtime(t);
    use_runtime(t, (hd_config){0});
    GIVES(HD_ERR_STALE, hd_ipc_import(t->rt, &both.x.handle, (hd_place){0}, &(hd_ipc_datum){0}));
    ERROR_NAMES("has ended");
}

static void do_nothing(fixture *t, peer other) {
    (void)t;
    for (;;) linger(other);
}

TEST(a_recorder_dies_before_it_imports) {
    const peer other = start_peer(do_nothing);
    const hd_ipc_event_desc desc = {.recorder = other.process};
    hd_ipc_event event;
    hd_ipc_handle handle;
    OK(hd_ipc_event_create(t->rt, &desc, &event, &handle));
    kill_peer(other);
    OK(hd_ipc_submit_wait(t->rt, event, 1, NULL, NULL));
    GIVES(HD_ERR_STALE, hd_wait(t->rt));
    ERROR_NAMES("has died");
    GIVES(HD_ERR_STALE, hd_ipc_event_create(t->rt, &desc, &event, &handle));
    ERROR_NAMES("is not running");
}

static void export_for_a_third(fixture *t, peer other) {
    hd_ipc_event_desc desc = {0};
    hear(other, &desc.recorder, sizeof desc.recorder);
    hd_ipc_event event;
    hd_ipc_handle handle;
    OK(hd_ipc_event_create(t->rt, &desc, &event, &handle));
    tell(other, &handle, sizeof handle);
    linger(other);
}

TEST(a_recorder_that_can_no_longer_import_is_not_waited_for) {
    const peer recorder = start_peer(do_nothing), exporter = start_peer(export_for_a_third);
    const hd_ipc_event_desc desc = {.recorder = recorder.process};
    hd_ipc_event event;
    hd_ipc_handle handle;
    OK(hd_ipc_event_create(t->rt, &desc, &event, &handle));
    OK(hd_ipc_submit_wait(t->rt, event, 1, NULL, NULL));
    OK(hd_ipc_event_destroy(t->rt, event));
    GIVES(HD_ERR_STALE, hd_wait(t->rt));

    tell(exporter, &desc.recorder, sizeof desc.recorder);
    hear(exporter, &handle, sizeof handle);
    OK(hd_ipc_event_import(t->rt, &handle, &event));
    OK(hd_ipc_submit_wait(t->rt, event, 1, NULL, NULL));
    kill_peer(exporter);
    GIVES(HD_ERR_STALE, hd_wait(t->rt));
    kill_peer(recorder);
}

TEST(a_group_and_hd_destroy_cancel_waits) {
    use_new_runtime(t, (hd_config){0});
    const peer other = start_peer(do_nothing);
    const duplex both = export_duplex(t, other, 0);
    const hd_ipc_order order = {.stream = new_stream(t, 0), .group = new_group(t)};
    OK(hd_ipc_submit_wait(t->rt, both.in, 1, &order, NULL));
    OK(hd_group_cancel(t->rt, order.group));
    GIVES(HD_ERR_CANCELLED, hd_stream_sync(t->team, order.stream));
    GIVES(HD_ERR_CANCELLED, hd_group_wait(t->rt, order.group));

    probe *const behind = new_probes(1);
    SUBMIT(t, .uses = {hd_write(both.x.data)});
    for (int i = 0; i < 3; i++) {
        OK(hd_ipc_submit_wait(t->rt, both.in, 0, &(hd_ipc_order){.stream = order.stream}, NULL));
        SUBMIT(t, .uses = {hd_rw(both.x.data)}, .probe = behind);
        send_record(t, &both);
    }
    OK(hd_ipc_event_destroy(t->rt, both.out));
    OK(hd_free(t->rt, both.x.data));
    destroy_runtime(t);
    assert_int_equal(behind->runs, 0);
    kill_peer(other);
}
