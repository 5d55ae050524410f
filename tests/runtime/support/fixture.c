#include "fixture.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* In the order of their release. */
typedef enum resource_kind {
    GATE,
    THREAD,
    PIPELINE,
    RECORDING,
    GROUP,
    ARRAY,
    WRAPPED,
    OWNED,
    STREAM,
    EVENT,
    TEAM_MEMORY,
    HOST_MEMORY,
    RELEASED
} resource_kind;

typedef struct resource {
    resource_kind kind;
    hd_runtime *rt;
    void *ptr;
    uint64_t id;
    pthread_t thread;
} resource;

typedef struct runtime_slot {
    hd_runtime *rt;
    hd_config config;
    bool shared;
} runtime_slot;

enum { MAX_RESOURCES = 4096, MAX_RUNTIMES = 32 };

static resource all_resources[MAX_PLAYERS][MAX_RESOURCES];
static runtime_slot all_runtimes[MAX_PLAYERS][MAX_RUNTIMES];
static _Thread_local resource *resources = all_resources[0];
static _Thread_local size_t resource_count;
static _Thread_local runtime_slot *runtimes = all_runtimes[0];

void become_player(int number) {
    resources = all_resources[number];
    runtimes = all_runtimes[number];
}

static resource *track(resource added) {
    if (resource_count == MAX_RESOURCES) FAIL("the case holds too many resources");
    resources[resource_count] = added;
    return &resources[resource_count++];
}

/* ---- Runtimes ---- */

hd_config with_defaults(hd_config config) {
    if (!config.devices) config.devices = options()->devices;
    if (!config.shuffle) config.shuffle = options()->shuffle;
    static const hd_model defaults;
    if (options()->observe) config.flags |= HD_CHECK | HD_TRACE;
    if (options()->model && !config.model) config.model = &defaults;
    return config;
}

static void point_at(fixture *t, hd_runtime *rt) {
    *t = (fixture){rt, hd_runtime_team(rt), hd_device_count(rt)};
}

static runtime_slot *slot_of(const hd_runtime *rt) {
    for (size_t i = 0; i < MAX_RUNTIMES; i++)
        if (runtimes[i].rt == rt) return &runtimes[i];
    FAIL("too many runtimes, or an unknown one");
}

static int empty_kernel(const hd_call *call) { return enqueue_sum(&(sum){0}, hd_cuda_stream(call)); }

/* A first launch loads the kernel, which may wait for another that stands at a gate. */
static void preload_kernel(const fixture *t) {
    for (int device = 0; device < t->devices; device++) {
        if (!is_gpu(t, device)) continue;
        const hd_stream stream = new_stream(t, device);
        OK(hd_stream_launch(t->team, stream, &(hd_launch_desc){.cuda = empty_kernel}));
        OK(hd_stream_sync(t->team, stream));
    }
}

void adopt_runtime(fixture *t, hd_runtime *rt) {
    *slot_of(NULL) = (runtime_slot){.rt = rt};
    point_at(t, rt);
    preload_kernel(t);
}

void use_new_runtime(fixture *t, hd_config config) {
    config = with_defaults(config);
    hd_runtime *rt = NULL;
    OK(create_runtime(&config, &rt));
    adopt_runtime(t, rt);
}

void use_runtime(fixture *t, hd_config config) {
    for (size_t i = 0; i < MAX_RUNTIMES; i++) {
        /* A needless difference only costs a runtime. */
        // NOLINTNEXTLINE(*-memory-comparison,cert-exp42-c,cert-flp37-c)
        if (!runtimes[i].shared || memcmp(&runtimes[i].config, &config, sizeof config) != 0) continue;
        point_at(t, runtimes[i].rt);
        return;
    }
    use_new_runtime(t, config);
    *slot_of(t->rt) = (runtime_slot){t->rt, config, true};
}

static void destroy_slot(runtime_slot *slot) {
    for (size_t i = 0; i < resource_count; i++)
        if (resources[i].rt == slot->rt) resources[i].kind = RELEASED;
    hd_destroy(slot->rt);
    *slot = (runtime_slot){0};
}

void destroy_runtime(fixture *t) {
    destroy_slot(slot_of(t->rt));
    *t = (fixture){0};
}

hd_device_info device_info(const fixture *t, int device) {
    hd_device_info info = {0};
    OK(hd_team_device(t->team, device, &info));
    return info;
}

bool is_gpu(const fixture *t, int device) { return device_info(t, device).kind != HD_DEVICE_HOST; }

hd_counters counters(const fixture *t, int device) {
    hd_counters totals = {0};
    OK(hd_team_counters(t->team, device, &totals));
    return totals;
}

/* ---- Resources ---- */

void *host_memory(size_t bytes) {
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory) FAIL("no memory for %zu bytes", bytes);
    track((resource){HOST_MEMORY, .ptr = memory});
    return memory;
}

void *device_memory(const fixture *t, int device, size_t bytes) {
    resource *memory = track((resource){TEAM_MEMORY, .rt = t->rt});
    OK(hd_mem_alloc(t->team, device, bytes, &memory->ptr));
    return memory->ptr;
}

void *pinned_memory(const fixture *t, size_t bytes) {
    return memset(device_memory(t, HD_HOST, bytes), 0, bytes);
}

hd_data wrap_data(const fixture *t, hd_data_desc desc) {
    hd_data data = {0};
    OK(hd_wrap(t->rt, &desc, &data));
    track((resource){WRAPPED, t->rt, .id = data.id});
    return data;
}

hd_data new_data(const fixture *t, hd_data_desc desc) {
    if (desc.host) return wrap_data(t, desc);
    hd_data data = {0};
    OK(hd_alloc(t->rt, &desc, &data));
    track((resource){OWNED, t->rt, .id = data.id});
    return data;
}

const hd_partition *new_partition(const fixture *t, hd_data whole, hd_partition_desc desc) {
    const hd_partition *partition = NULL;
    OK(hd_partition_create(t->rt, whole, &desc, &partition));
    return partition;
}

hd_array new_array(const fixture *t, hd_array_desc desc) {
    hd_array array = {0};
    OK(hd_array_create(t->rt, &desc, &array));
    track((resource){ARRAY, t->rt, .id = array.id});
    return array;
}

hd_group new_group(const fixture *t) {
    hd_group group = {0};
    OK(hd_group_create(t->rt, &group));
    track((resource){GROUP, t->rt, .id = group.id});
    return group;
}

hd_recording end_recording(const fixture *t) {
    hd_recording recording = {0};
    OK(hd_recording_end(t->rt, &recording));
    track((resource){RECORDING, t->rt, .id = recording.id});
    return recording;
}

hd_stream new_stream(const fixture *t, int device) {
    hd_stream stream = {0};
    OK(hd_stream_create(t->team, device, 0, &stream));
    track((resource){STREAM, t->rt, .id = stream.id});
    return stream;
}

hd_event new_event(const fixture *t, int device) {
    hd_event event = {0};
    OK(hd_event_create(t->team, device, &event));
    track((resource){EVENT, t->rt, .id = event.id});
    return event;
}

hd_pipeline *new_pipeline(const fixture *t, hd_pipeline_desc desc) {
    hd_pipeline *pipeline = NULL;
    OK(hd_pipeline_create(t->rt, &desc, &pipeline));
    track((resource){PIPELINE, t->rt, .ptr = pipeline});
    return pipeline;
}

void destroy_pipeline(hd_pipeline *pipeline) {
    for (size_t i = 0; i < resource_count; i++)
        if (resources[i].kind == PIPELINE && resources[i].ptr == pipeline) resources[i].kind = RELEASED;
    hd_pipeline_destroy(pipeline);
}

gate *new_gate(const fixture *t) {
    gate *barrier = pinned_memory(t, sizeof *barrier);
    track((resource){GATE, t->rt, .ptr = barrier});
    return barrier;
}

void open_gate(gate *barrier) { __atomic_store_n(&barrier->open, 1, __ATOMIC_RELEASE); }

void await_entry(const gate *barrier) { AWAIT(__atomic_load_n(&barrier->entered, __ATOMIC_ACQUIRE)); }

void start_thread(void *(*run)(void *context), void *context) {
    resource started = {.kind = THREAD};
    assert_int_equal(pthread_create(&started.thread, NULL, run, context), 0);
    track(started);
}

/* ---- Release ---- */

/* The case may have destroyed a handle itself. */
static hd_status unless_stale(hd_status status) { return status == HD_ERR_STALE ? HD_OK : status; }

static void release(resource held) {
    hd_team *team = held.rt ? hd_runtime_team(held.rt) : NULL;
    switch (held.kind) {
    case GATE: open_gate(held.ptr); break;
    case THREAD: pthread_join(held.thread, NULL); break;
    case PIPELINE: hd_pipeline_destroy(held.ptr); break;
    case RECORDING: OK(unless_stale(hd_recording_destroy(held.rt, (hd_recording){held.id}))); break;
    case GROUP: OK(unless_stale(hd_group_destroy(held.rt, (hd_group){held.id}))); break;
    case ARRAY: OK(unless_stale(hd_array_destroy(held.rt, (hd_array){held.id}))); break;
    case WRAPPED:
        OK(unless_stale(hd_unwrap(held.rt, (hd_data){held.id}, &(hd_unwrap_desc){.discard = 1})));
        break;
    case OWNED: OK(unless_stale(hd_free(held.rt, (hd_data){held.id}))); break;
    case STREAM: OK(unless_stale(hd_stream_destroy(team, (hd_stream){held.id}))); break;
    case EVENT: OK(unless_stale(hd_event_destroy(team, (hd_event){held.id}))); break;
    case TEAM_MEMORY: OK(hd_mem_free(team, held.ptr)); break;
    case HOST_MEMORY: free(held.ptr); break;
    case RELEASED: break;
    }
}

static void release_all(resource_kind first, resource_kind last) {
    for (resource_kind kind = first; kind <= last; kind++)
        for (size_t i = 0; i < resource_count; i++) {
            const resource held = resources[i];
            if (held.kind != kind) continue;
            resources[i].kind = RELEASED;
            release(held);
        }
}

void join_threads(void) { release_all(THREAD, THREAD); }

static void destroy_runtimes(bool shared_too) {
    for (size_t i = 0; i < MAX_RUNTIMES; i++)
        if (runtimes[i].rt && (shared_too || !runtimes[i].shared)) destroy_slot(&runtimes[i]);
    release_all(HOST_MEMORY, HOST_MEMORY);
    resource_count = 0;
}

void clean_up(void) {
    for (size_t i = 0; i < resource_count; i++)
        if (resources[i].kind == GATE &&
            __atomic_load_n(&((gate *)resources[i].ptr)->timed_out, __ATOMIC_ACQUIRE))
            FAIL("a gate timed out: a call waited for the work behind it");
    release_all(GATE, EVENT);
    for (size_t i = 0; i < MAX_RUNTIMES; i++) {
        if (!runtimes[i].rt) continue;
        OK(hd_wait(runtimes[i].rt));
        OK(hd_team_sync(hd_runtime_team(runtimes[i].rt)));
    }
    release_all(TEAM_MEMORY, TEAM_MEMORY);
    destroy_runtimes(false);
}

void discard_everything(void) {
    release_all(GATE, THREAD);
    destroy_runtimes(true);
}
