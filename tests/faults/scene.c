#include "scene.h"

#include "failing.h"

#include <stdatomic.h>
#include <string.h>
#include <time.h>

enum { ARENA_BYTES = 12 << 20, LONGEST_PAUSE_NS = 200000 };

static _Alignas(64) unsigned char arenas[MOST_RANKS][ARENA_BYTES];
static atomic_size_t moments, errors;
static _Atomic uint64_t pause_seed;
static atomic_bool is_ending;

size_t take_moments(void) { return atomic_exchange(&moments, 0); }
size_t take_errors(void) { return atomic_exchange(&errors, 0); }

static size_t next_moment(void) { return atomic_fetch_add_explicit(&moments, 1, memory_order_relaxed); }

static void pause_sometimes(uint64_t moment) {
    const uint64_t seed = atomic_load_explicit(&pause_seed, memory_order_relaxed);
    const uint64_t luck = (seed + moment) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    if (seed && luck % 4 == 0)
        nanosleep(&(struct timespec){.tv_nsec = (long)(luck % LONGEST_PAUSE_NS)}, NULL);
}

void enter_body(void) { pause_sometimes(next_moment()); }

int do_nothing(const hd_call *call) {
    (void)call;
    enter_body();
    return 0;
}

bool is_cut_short(scene *s) {
    pause_sometimes(next_moment());
    return ++s->steps >= s->upset.last_step && s->upset.last_step;
}

bool may_retry(const scene *s) { return s->rt && hd_rank_count(s->rt) == 1; }

static bool names_a_fault(const char *message) {
    static const char *const causes[] = {
        INJECTED,          "out of host memory",     "out of memory",
        "cannot start",    "Cannot allocate memory", "could not make its runtime",
        "out of addresses"};
    for (size_t i = 0; i < COUNT(causes); i++)
        if (strstr(message, causes[i])) return true;
    return false;
}

static bool is_explained(const scene *s, hd_status status, const char *message) {
    if (s->upset.comes_from_afar) return true;
    if (s->upset.cancel_at && (status == HD_ERR_CANCELLED || status == HD_ERR_SKIPPED))
        return strstr(message, "was cancelled");
    if (!failed_function()) return false;
    if (status == HD_ERR_UNSUPPORTED) /* a link that fails its check is not used */
        return strstr(message, "has no peer access") || strstr(message, INJECTED);
    if (status == HD_ERR_INVALID) /* of a file; or the call that failed on another rank is missing there */
        return strstr(message, "Cannot allocate memory") || strstr(message, "submit different programs");
    return names_a_fault(message) &&
           (status == HD_ERR_MEMORY || status == HD_ERR_DEVICE || status == HD_ERR_SKIPPED);
}

void note_error(const scene *s, hd_status status, const char *message, const char *what) {
    if (!is_explained(s, status, message))
        complain("%s gave \"%s\": %s", what, hd_status_name(status), message);
    atomic_fetch_add_explicit(&errors, 1, memory_order_relaxed);
}

bool went_well(scene *s, hd_status status, const char *call) {
    if (status) note_error(s, status, hd_last_error(), call);
    return !status;
}

bool waited_well(scene *s, hd_status status, const char *call) {
    s->has_failed |= status != HD_OK;
    return went_well(s, status, call);
}

bool was_refused(scene *s, hd_status expected, hd_status status, const char *call) {
    if (!status) complain("%s succeeded", call);
    return status == expected || waited_well(s, status, call);
}

static void *cancel_group(void *context) {
    const scene *const s = context;
    while (atomic_load_explicit(&moments, memory_order_relaxed) < s->upset.cancel_at && !is_ending)
        nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    if (hd_group_cancel(s->rt, s->group)) complain("hd_group_cancel failed: %s", hd_last_error());
    return NULL;
}

hd_config config_of(const scene *s, hd_config config) {
    static const hd_model model = {0};
    if (!config.devices) config.devices = "host:2";
    config.flags |= s->upset.flags;
    config.shuffle = s->upset.shuffle;
    config.model = s->upset.is_modelled ? &model : config.model;
    config.host_threads = 2;
    return config;
}

hd_status adopt(scene *s) {
    s->team = hd_runtime_team(s->rt);
    arm(true);
    return hd_group_create(s->rt, &s->group);
}

void begin(scene *s, hd_config config) {
    config = config_of(s, config);
    if (hd_create(&config, &s->rt) || hd_group_create(s->rt, &s->group)) complain("%s", hd_last_error());
    s->team = hd_runtime_team(s->rt);
    while (s->upset.cancel_at && s->canceller_count < COUNT(s->cancellers))
        if (pthread_create(&s->cancellers[s->canceller_count++], NULL, cancel_group, s))
            complain("no thread");
    arm(true);
}

void compare(const char *what, const uint32_t *values, const uint32_t *expected, size_t count) {
    if (memcmp(values, expected, count * sizeof *values) == 0) return;
    size_t i = 0;
    while (values[i] == expected[i]) i++;
    complain("a wrong result passed as right: value %zu of %s is %u, not %u", i, what, values[i],
             expected[i]);
}

static void compare_wrapped(const scene *s) {
    for (const vector *each = s->vectors; each < s->vectors + s->vector_count && !s->has_failed; each++)
        if (each->host) compare("wrapped memory", each->host, each->expected, each->count);
}

void finish(scene *s) {
    if (is_cut_short(s)) return;
    waited_well(s, hd_group_wait(s->rt, s->group), "hd_group_wait");
    waited_well(s, hd_wait(s->rt), "hd_wait");
    compare_wrapped(s);
    for (const vector *each = s->vectors; each < s->vectors + s->vector_count; each++) {
        hd_view view;
        if (!each->data.id || !waited_well(s, hd_acquire(s->rt, hd_read(each->data), &view), "hd_acquire"))
            continue;
        compare("an acquired datum", view.ptr, each->expected, each->count);
        DO(hd_release(s->rt, each->data));
    }
}

void end(scene *s) {
    is_ending = true;
    while (s->canceller_count) pthread_join(s->cancellers[--s->canceller_count], NULL);
    hd_destroy(s->rt);
    s->rt = NULL;
}

size_t run_scene(void (*play)(scene *s), upset how, int rank) {
    scene s = {.upset = how, .rank = rank};
    if (!rank) {
        pause_seed = how.seed;
        is_ending = false;
    }
    play(&s);
    end(&s);
    /* It writes back as hd_wait does, but cannot say if something got in the way. */
    if (!failed_function() && !how.cancel_at) compare_wrapped(&s);
    if (!rank) arm(false);
    return s.steps;
}

void *scene_memory(scene *s, size_t bytes) {
    void *const memory = &arenas[s->rank][s->arena_used];
    s->arena_used += (bytes + 63) / 64 * 64;
    if (s->arena_used > ARENA_BYTES) complain("the scenario takes too much memory");
    return memset(memory, 0, bytes);
}

hd_status new_vector(scene *s, hd_data_desc desc, vector **made) {
    if (s->vector_count == MOST_VECTORS) complain("the scenario has too many vectors");
    if (!desc.bytes) desc.bytes = BYTES;
    desc.shape.element_bytes = sizeof(uint32_t);
    vector *const self = *made = &s->vectors[s->vector_count];
    *self = (vector){.host = desc.host, .expected = scene_memory(s, desc.bytes), .count = desc.bytes / 4};
    for (size_t i = 0; self->host && i < self->count; i++)
        self->host[i] = self->expected[i] = (uint32_t)(i * 7 + s->vector_count + 1);
    const hd_status status =
        desc.host ? hd_wrap(s->rt, &desc, &self->data) : hd_alloc(s->rt, &desc, &self->data);
    s->vector_count += !status;
    return status;
}

hd_status wrapped_vector(scene *s, size_t bytes, vector **made) {
    return new_vector(s, (hd_data_desc){.name = "wrapped", .host = scene_memory(s, bytes), .bytes = bytes},
                      made);
}

void stir_values(uint32_t *to, const uint32_t *from, size_t count, uint32_t salt) {
    for (size_t i = 0; i < count; i++) to[i] = to[i] * 3 + from[i] + salt;
}

int stir(const hd_call *call) {
    enter_body();
    stir_values(hd_ptr(call, 0), hd_ptr(call, 1), hd_bytes(call, 0) / 4, *(const uint32_t *)hd_args(call));
    return 0;
}

hd_status submit_stir(scene *s, vector *to, const vector *from, hd_task_desc desc) {
    const uint32_t salt = (uint32_t)s->steps;
    desc.name = "stir";
    if (!desc.cpu && !desc.omp) desc.cpu = stir;
    desc.uses[0] = hd_rw(to->data);
    if (!desc.uses[1].data.id) desc.uses[1] = hd_read(from->data);
    desc.args = &salt;
    desc.args_bytes = sizeof salt;
    desc.group = s->group;
    const hd_status status = hd_submit(s->rt, &desc, NULL);
    if (!status) stir_values(to->expected, from->expected, to->count, salt);
    return status;
}
