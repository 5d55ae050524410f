/* Creation, and tasks that take their turns one by one. */
#include "failing.h"
#include "scene.h"

#include <heddle/cuda.h>
#include <sched.h>
#include <stdatomic.h>

static hd_task_desc on(int device) {
    return (hd_task_desc){.on = device == HD_HOST ? hd_on_host() : hd_on_device(device)};
}

static void create_and_use(scene *s, hd_config config) {
    vector *x;
    config = config_of(s, config);
    arm(true);
    DO(hd_create(&config, &s->rt));
    DO(adopt(s));
    DO(wrapped_vector(s, BYTES, &x));
    for (int device = 0; device < hd_device_count(s->rt); device++) DO(submit_stir(s, x, x, on(device)));
    finish(s);
}

SCENARIO(creation, ONLY_FAULTS) {
    create_and_use(s, (hd_config){.devices = "host:1", .policy = "weighted:calibrate"});
}

SCENARIO(machine_file, ONLY_FAULTS | NEEDS_HWLOC) {
    create_and_use(s, (hd_config){.devices = "host:@" MACHINE_FILE, .policy = "weighted:3,2,1"});
}

static void count_call(void *count) { --*(atomic_int *)count; }

static void pass_around(scene *s, uint64_t flags) {
    vector *ordinary, *pinned, *owned;
    void *memory = NULL;
    hd_task first;
    begin(s, (hd_config){.flags = flags, .window = 8});
    DO(wrapped_vector(s, BYTES, &ordinary));
    DO(hd_mem_alloc(s->team, HD_HOST, BYTES, &memory));
    DO(new_vector(s, (hd_data_desc){.name = "pinned", .host = memory}, &pinned));
    pinned->host = NULL; /* it goes with the runtime */
    DO(new_vector(s, (hd_data_desc){0}, &owned));
    DO(hd_prefetch(s->rt, pinned->data, 1));
    DO(submit_stir(s, ordinary, pinned, on(0)));
    DO(submit_stir(s, pinned, ordinary, (hd_task_desc){.on = hd_on_device(1), .scratch_bytes = 100}));
    DO(submit_stir(s, owned, pinned, on(HD_HOST)));
    DO(hd_flush(s->rt, ordinary->data));
    DO(hd_submit(s->rt, &(hd_task_desc){.cpu = do_nothing, .uses = {hd_read(owned->data)}, .group = s->group},
                 &first));
    DO(submit_stir(s, ordinary, owned, (hd_task_desc){.priority = 1, .after = &first, .after_count = 1}));
    DO(submit_stir(s, owned, pinned,
                   (hd_task_desc){.on = hd_on_device(0), .uses[1] = hd_read_in_place(pinned->data)}));
    DO(submit_stir(s, pinned, owned, (hd_task_desc){.omp = stir}));
    waited_well(s, hd_task_wait(s->rt, first), "hd_task_wait");
    finish(s);
}

SCENARIO(copies, ORDINARY) { pass_around(s, 0); }

SCENARIO(staged_copies, ORDINARY) { pass_around(s, HD_NO_PEER); }

SCENARIO(chunked_copies, ORDINARY) {
    vector *x;
    begin(s, (hd_config){.flags = HD_NO_PEER});
    DO(wrapped_vector(s, (2 << 20) + BYTES, &x));
    DO(submit_stir(s, x, x, on(0)));
    DO(submit_stir(s, x, x, on(1)));
    finish(s);
}

SCENARIO(unified_memory, ORDINARY) {
    vector *mapped, *managed, *resident;
    void *memory = NULL;
    begin(s, (hd_config){0});
    DO(new_vector(s, (hd_data_desc){.memory = HD_MEMORY_MAPPED}, &mapped));
    DO(new_vector(s, (hd_data_desc){.memory = HD_MEMORY_MANAGED}, &managed));
    DO(hd_mem_alloc(s->team, HD_MANAGED, BYTES, &memory));
    DO(new_vector(s, (hd_data_desc){.host = memory}, &resident));
    resident->host = NULL;
    for (int device = HD_HOST; device < 2; device++) {
        DO(submit_stir(s, mapped, resident, on(device)));
        DO(submit_stir(s, managed, mapped, on(device)));
        DO(submit_stir(s, resident, managed, on(device)));
    }
    finish(s);
}

SCENARIO(acquires, ORDINARY) {
    vector *x, *y;
    hd_view view;
    begin(s, (hd_config){.window = 2});
    DO(wrapped_vector(s, BYTES, &x));
    DO(new_vector(s, (hd_data_desc){0}, &y));
    DO(submit_stir(s, x, y, on(0)));
    WAIT(hd_acquire(s->rt, hd_rw(x->data), &view));
    compare("an acquired datum", view.ptr, x->expected, ITEMS);
    stir_values(view.ptr, view.ptr, ITEMS, 1);
    stir_values(x->expected, x->expected, ITEMS, 1);
    for (int device = HD_HOST; device < 2; device++) DO(submit_stir(s, y, x, on(device)));
    DO(hd_release(s->rt, x->data));
    DO(submit_stir(s, x, y, on(1)));
    finish(s);
}

/* Each call of `on_free` takes one from `owed`. */
static void end_data(scene *s, atomic_int *owed) {
    vector *waited, *called_back, *freed;
    hd_group other;
    DO(hd_group_create(s->rt, &other));
    DO(wrapped_vector(s, BYTES, &waited));
    DO(wrapped_vector(s, BYTES, &called_back));
    DO(new_vector(s, (hd_data_desc){0}, &freed));
    DO(submit_stir(s, freed, waited, on(0)));
    DO(submit_stir(s, called_back, freed, on(1)));
    DO(submit_stir(s, waited, called_back, on(0)));
    DO(hd_submit(s->rt, &(hd_task_desc){.cpu = do_nothing, .uses = {hd_read(waited->data)}, .group = other},
                 NULL));
    DO(hd_free(s->rt, freed->data));
    freed->data.id = 0;
    DO(hd_unwrap(s->rt, called_back->data, &(hd_unwrap_desc){.on_free = count_call, .context = owed}));
    ++*owed;
    called_back->data.id = 0;
    WAIT(hd_unwrap(s->rt, waited->data, NULL));
    waited->data.id = 0;
    compare("unwrapped memory", waited->host, waited->expected, ITEMS);
    WAIT(hd_group_destroy(s->rt, other));
    finish(s);
}

SCENARIO(ends_of_data, ORDINARY) {
    atomic_int owed = 0;
    begin(s, (hd_config){0});
    end_data(s, &owed);
    end(s);
    if (owed) complain("on_free was called %d times", 1 - owed);
}

SCENARIO(eviction, ORDINARY) {
    enum { LARGE = 64 << 10, VECTORS = 5 };
    vector *all[VECTORS];
    begin(s, (hd_config){.memory_bytes = 3 * LARGE});
    for (size_t i = 0; i < VECTORS; i++)
        DO(i % 2 ? wrapped_vector(s, LARGE, &all[i])
                 : new_vector(s, (hd_data_desc){.bytes = LARGE}, &all[i]));
    for (size_t i = 0; i < 2 * VECTORS; i++)
        DO(submit_stir(s, all[i % VECTORS], all[(i + 2) % VECTORS], on(i % 4 == 3)));
    finish(s);
}

static int choose_last(void *context, const hd_choice *choice) {
    (void)context;
    return choice->candidates[choice->candidate_count - 1].device;
}

static void place_freely(scene *s, hd_config config) {
    vector *all[3];
    begin(s, config);
    for (size_t i = 0; i < COUNT(all); i++) DO(wrapped_vector(s, BYTES, &all[i]));
    for (size_t i = 0; i < 8; i++)
        DO(submit_stir(s, all[i % 3], all[i / 3], (hd_task_desc){.cost = 10, .needs.devices = i % 4}));
    finish(s);
}

SCENARIO(dynamic_policy, ORDINARY) { place_freely(s, (hd_config){.policy = "dynamic"}); }

SCENARIO(own_policy, ORDINARY) { place_freely(s, (hd_config){.choose = choose_last}); }

static hd_state state;
static atomic_int instances;

static int make_instance(void *context, int device, struct CUstream_st *stream, void **instance) {
    (void)device;
    (void)stream;
    instances++;
    *instance = context;
    return 0;
}

static void end_instance(void *context, int device, void *instance) {
    (void)context;
    (void)device;
    (void)instance;
    instances--;
}

static int stir_with_state(const hd_call *call) { return hd_state_of(call, state) ? stir(call) : 1; }

static void use_state(scene *s) {
    vector *x;
    DO(wrapped_vector(s, BYTES, &x));
    DO(hd_state_register(s->rt, &(hd_state_desc){make_instance, end_instance, &instances, true}, &state));
    for (int i = 0; i < 4; i++)
        DO(submit_stir(s, x, x, (hd_task_desc){.cpu = stir_with_state, .on = hd_on_device(i % 2)}));
    finish(s);
}

SCENARIO(own_state, ORDINARY) {
    begin(s, (hd_config){0});
    use_state(s);
    end(s);
    if (instances) complain("%d instances of the state outlive the runtime", instances);
}

static int give_up(const hd_call *call) { return hd_fail(call, "it gives up"); }

static void fail_a_task(scene *s, const hd_block_body *block, bool is_replayed) {
    hd_data lost, derived;
    hd_recording recording;
    hd_task failed;
    vector *x;
    begin(s, (hd_config){0});
    DO(wrapped_vector(s, BYTES, &x));
    DO(hd_alloc(s->rt, &(hd_data_desc){.bytes = BYTES}, &lost));
    DO(hd_alloc(s->rt, &(hd_data_desc){.bytes = BYTES}, &derived));
    if (is_replayed) DO(hd_recording_begin(s->rt));
    DO(hd_submit(
        s->rt,
        &(hd_task_desc){.cpu = give_up, .block = block, .on = hd_on_device(0), .uses = {hd_write(lost)}},
        &failed));
    DO(hd_submit(s->rt,
                 &(hd_task_desc){.cpu = do_nothing,
                                 .block = block,
                                 .on = hd_on_device(1),
                                 .uses = {hd_read(lost), hd_write(derived)}},
                 NULL));
    if (is_replayed) WAIT(hd_recording_end(s->rt, &recording));
    if (is_replayed) DO(hd_replay(s->rt, recording));
    DO(submit_stir(s, x, x, on(1)));
    if (!is_replayed) REFUSED(HD_ERR_TASK, hd_task_wait(s->rt, failed));
    REFUSED(HD_ERR_SKIPPED, hd_acquire(s->rt, hd_read(derived), NULL));
    REFUSED(HD_ERR_TASK, hd_wait(s->rt));
    finish(s);
}

SCENARIO(failing_task, ONLY_FAULTS) { fail_a_task(s, NULL, false); }

SCENARIO(failing_block_task, ONLY_FAULTS) { fail_a_task(s, &(hd_block_body){0}, false); }

SCENARIO(failing_replay, ONLY_FAULTS) { fail_a_task(s, NULL, true); }

/* Only a fault may end the wait sooner. */
static int wait_at_gate(const hd_call *call) {
    const atomic_bool *const is_open = *(atomic_bool *const *)hd_args(call);
    while (!*is_open && !failed_function()) sched_yield();
    return 0;
}

static void time_out(scene *s, atomic_bool *is_open) {
    vector *x;
    DO(wrapped_vector(s, BYTES, &x));
    DO(hd_submit(s->rt,
                 &(hd_task_desc){.cpu = wait_at_gate,
                                 .on = hd_on_host(),
                                 .uses = {hd_rw(x->data)},
                                 .args = &is_open,
                                 .args_bytes = sizeof is_open},
                 NULL));
    DO(submit_stir(s, x, x, on(0)));
    DO(hd_team_set_timeout(s->team, 0.001));
    const hd_status status = hd_wait(s->rt);
    if (!status && !failed_function()) complain("the wait did not time out");
    if (status != HD_ERR_TIMEOUT) waited_well(s, status, "hd_wait");
    DO(hd_team_set_timeout(s->team, 0));
    *is_open = true;
    finish(s);
}

SCENARIO(timeout, ONLY_FAULTS | NO_MODEL) {
    atomic_bool *const is_open = scene_memory(s, sizeof *is_open);
    begin(s, (hd_config){0});
    time_out(s, is_open);
    *is_open = true;
}

SCENARIO(dry_run, ONLY_FAULTS) {
    hd_data data;
    s->upset.is_modelled = false;
    begin(s, (hd_config){.model = &(hd_model){.dry_run = true}});
    DO(hd_alloc(s->rt, &(hd_data_desc){.bytes = BYTES}, &data));
    for (int device = 0; device < 2; device++)
        DO(hd_submit(
            s->rt,
            &(hd_task_desc){.cpu = give_up, .on = hd_on_device(device), .uses = {hd_rw(data)}, .cost = 1e6},
            NULL));
    WAIT(hd_wait(s->rt));
    const double seconds = hd_team_seconds(s->team);
    if (seconds < 2 || seconds > 2.1) complain("two tasks of a second take %g seconds in the model", seconds);
}
