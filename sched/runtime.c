/* Creating, waiting for and destroying a runtime. */
#include "runtime.h"

#include "call.h"
#include "collective_streams.h"
#include "ranks/across.h"

static bool init(hd_runtime *rt) {
    hd_team *const team = rt->team;
    TAILQ_INIT(&rt->by_age);
    slots_init(&rt->tasks, sizeof(task));
    slots_init(&rt->data, sizeof(datum));
    slots_init(&rt->groups, sizeof(group));
    arrays_init(rt);

    recordings_init(rt);
    for (unsigned set = 0; set < BACKEND_SETS; set++)
        for (int number = 0; number < team->device_count; number++)
            if (set & backend_of(rt, number)) rt->backend_devices[set] |= UINT64_C(1) << number;
    rt->policy.last_chosen = rt->policy.last_turn = team->device_count - 1;
    rt->ungrouped = group_new(rt, false);
    rt->loads = calloc((size_t)team->device_count, sizeof *rt->loads);
    for (int number = 0; rt->loads && number < team->device_count; number++) {
        rt->loads[number].offloads.tasks_ahead = FREE_TASKS_AHEAD;
        rt->loads[number].streams.tasks_ahead = team->devices[number]->backend->tasks_ahead;
        TAILQ_INIT(&rt->loads[number].resident);
    }
    if (rt->loads) forecast_init(rt);
    team_lock(team);
    team->on_progress = bind_ready_tasks;
    team->progress_context = rt;
    team_unlock(team);
    return states_init(rt) && rt->ungrouped && rt->loads;
}

hd_status hd_create_sized(const hd_config *config, size_t size, hd_runtime **rt) {
    if (!rt) return error_null("the place for the runtime");
    return runtime_create(config, size, (neighbours){0}, rt);
}

hd_status runtime_create(const hd_config *config, size_t size, neighbours on_machine, hd_runtime **rt) {
    hd_runtime *const made = calloc(1, sizeof *made);
    if (!made) return error_no_memory();
    hd_status status = team_create(config, size, on_machine, &made->team);
    if (status) {
        free(made);
        return status;
    }
    if (!init(made)) status = error_no_memory();
    if (!status) status = policy_configure(made);
    if (status) {
        hd_destroy(made);
        return status;
    }
    *rt = made;
    return HD_OK;
}

void hd_destroy(hd_runtime *rt) {
    if (!rt || call_forbid_wait(rt->team, "hd_destroy")) return;
    hd_team *const team = rt->team;
    team_lock(team);
    recordings_end_open(rt);
    ipc_stop(rt);
    while (!LIST_EMPTY(&rt->acquires)) acquire_close(LIST_FIRST(&rt->acquires));
    pipelines_stop(rt);
    /* Launches by hand may submit tasks, and tasks may launch. */
    errand why = {"hd_destroy", .is_patient = true};
    do {
        group_drain(rt, &why);
        why.is_local = true;
    } while (team_wait_idle(team));
    pipelines_destroy(rt);
    if (rt->ranks) {
        team_unlock(team);
        ranks_destroy(rt);
        team_lock(team);
    }
    recordings_end(rt);
    team_wait_idle(team);
    slots_destroy(&rt->recordings, NULL);
    slots_destroy(&rt->labels, NULL);
    batches_destroy(rt);
    states_destroy(rt);
    collectives_destroy(rt);
    team->on_progress = NULL;
    arrays_destroy(rt);
    partitions_destroy(rt);
    operations_destroy(rt);
    slots_destroy(&rt->tasks, task_clean);
    slots_destroy(&rt->data, datum_clean);
    slots_destroy(&rt->groups, group_clean);
    ipc_destroy(rt);
    team_unlock(team);
    hd_team_destroy(team);
    free(rt->ready_for.at);
    free(rt->loads);
    free(rt);
}

int hd_device_count(const hd_runtime *rt) { return rt ? rt->team->device_count : 0; }

hd_team *hd_runtime_team(hd_runtime *rt) { return rt ? rt->team : NULL; }

hd_status hd_wait(hd_runtime *rt) {
    hd_status status = runtime_enter_to_wait(rt, "hd_wait");
    if (status) return status;
    status = group_drain(rt, &(errand){.function = "hd_wait"});
    return team_leave(rt->team, status ? status : group_report(rt, rt->ungrouped));
}
