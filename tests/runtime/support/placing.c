#include "placing.h"

const char *const POLICIES[] = {"round-robin", "weighted", "dynamic", "earliest-finish", NULL};

void under_each_policy(fixture *t, void (*check)(const fixture *t)) {
    for (size_t i = 0; POLICIES[i]; i++) {
        use_runtime(t, (hd_config){.policy = POLICIES[i]});
        print_message("%s\n", POLICIES[i]);
        check(t);
    }
}

probe *place_many(const fixture *t, size_t count, step task) {
    probe *placed = new_probes(count);
    for (task.probe = placed; task.probe < placed + count; task.probe++) submit(t, &task);
    OK(hd_wait(t->rt));
    for (size_t i = 0; i < count; i++) assert_int_equal(placed[i].runs, 1);
    return placed;
}

size_t share_of(const probe *placed, size_t count, int device) {
    size_t share = 0;
    for (size_t i = 0; i < count; i++) share += placed[i].runs && placed[i].device == device;
    return share;
}

uint64_t devices_used(const probe *placed, size_t count) {
    uint64_t used = 0;
    for (size_t i = 0; i < count; i++) {
        assert_true(placed[i].runs && placed[i].device != HD_HOST);
        used |= only(placed[i].device);
    }
    return used;
}

static int wait_at_gate(const hd_call *call) {
    run_sum(&(sum){.gate = context_of(call)});
    return 0;
}

gate *block_device(const fixture *t, int device) {
    enum { BACKLOG = 64, HINT_US = 1000000 };
    gate *hold = new_gate(t);
    for (int i = 0; i < BACKLOG; i++)
        submit_body(t, (hd_task_desc){.on = hd_on_device(device), .cost = HINT_US}, wait_at_gate, hold);
    await_entry(hold);
    return hold;
}

hd_status try_step(const fixture *t, step task) {
    const hd_task_desc desc = describe(&task);
    return hd_submit(t->rt, &desc, NULL);
}
