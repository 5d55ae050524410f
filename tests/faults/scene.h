/* What a scenario works with. It runs again and again, and each time something else gets in its way: a call
 * fails, another thread cancels its group, or it is cut short and its runtime destroyed. Whatever Heddle then
 * passes as valid must equal what the same steps give one by one. */
#ifndef TESTS_SCENE_H
#define TESTS_SCENE_H

#include "harness.h"

#include <pthread.h>

enum { ITEMS = 64, BYTES = ITEMS * sizeof(uint32_t), MOST_VECTORS = 24, MOST_RANKS = 2 };

typedef struct vector {
    hd_data data;
    uint32_t *host; /* while it is wrapped */
    uint32_t *expected;
    size_t count;
} vector;

/* What gets in the way of one run, besides failing calls. */
typedef struct upset {
    uint64_t flags, shuffle; /* for hd_config */
    bool is_modelled;
    bool comes_from_afar; /* from another process, so any error will do */
    size_t last_step;     /* the scenario ends there, with its work in flight; 0 for never */
    size_t cancel_at;     /* other threads cancel the group at this moment; 0 for never */
    uint64_t seed;        /* of the pauses in bodies and before cancelling; 0 for none */
} upset;

typedef struct scene {
    upset upset;
    hd_runtime *rt;
    hd_team *team;
    hd_group group;
    vector vectors[MOST_VECTORS];
    size_t vector_count, steps;
    bool has_failed; /* a wait has reported something, so wrapped memory may be out of date */
    pthread_t cancellers[2];
    size_t canceller_count;
    int rank;
    size_t arena_used;
} scene;

enum { ORDINARY = 0, NO_MODEL = 1, NEEDS_HWLOC = 2, ONLY_FAULTS = 4 };

typedef struct scenario {
    const char *name;
    void (*play)(scene *s);
    unsigned traits;
    void (*prepare)(void); /* once, before the process has threads */
} scenario;

void register_scenario(scenario added);

#define SCENARIO(title, ...)                                                                                 \
    static void title(scene *s);                                                                             \
    __attribute__((constructor)) static void register_##title(void) {                                        \
        register_scenario((scenario){.name = #title, .play = title, .traits = __VA_ARGS__});                 \
    }                                                                                                        \
    static void title(scene *s)

/* Plays it, destroys its runtime and checks what that leaves. Gives the steps that it took. */
size_t run_scene(void (*play)(scene *s), upset how, int rank);
/* These count over all ranks. A moment is a step or a body. */
size_t take_moments(void);
size_t take_errors(void);

_Noreturn void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Complains unless the error says clearly what got in the way. */
void note_error(const scene *s, hd_status status, const char *message, const char *what);
/* True for HD_OK; else it notes the error. */
bool went_well(scene *s, hd_status status, const char *call);
/* Likewise for a wait, whose failure may leave data invalid. */
bool waited_well(scene *s, hd_status status, const char *call);
bool is_cut_short(scene *s);
/* Across ranks, a call that one rank made twice would be a mismatch. */
bool may_retry(const scene *s);

/* A step, which ends the scenario if it fails. A call that fails has done nothing, so it gets a second try.
 */
#define DO(...)                                                                                              \
    do {                                                                                                     \
        if (is_cut_short(s)) return;                                                                         \
        for (bool is_last = !may_retry(s); !went_well(s, __VA_ARGS__, #__VA_ARGS__); is_last = true)         \
            if (is_last) return;                                                                             \
    } while (0)

/* A step that waits, and so reports a failure only once. */
#define WAIT(...)                                                                                            \
    do {                                                                                                     \
        if (is_cut_short(s) || !waited_well(s, __VA_ARGS__, #__VA_ARGS__)) return;                           \
    } while (0)

/* A step that has to give this error, or else the one that got in its way. */
#define REFUSED(expected, ...)                                                                               \
    do {                                                                                                     \
        if (is_cut_short(s) || !was_refused(s, expected, __VA_ARGS__, #__VA_ARGS__)) return;                 \
    } while (0)
bool was_refused(scene *s, hd_status expected, hd_status status, const char *call);

hd_config config_of(const scene *s, hd_config config);
/* Takes over `s->rt`, makes the group and arms the failing calls. */
hd_status adopt(scene *s);
/* Creates the runtime, with no call failing, and adopts it. */
void begin(scene *s, hd_config config);
/* Waits, and compares every vector that Heddle passes as valid. */
void finish(scene *s);
/* Destroys the runtime, which otherwise happens when the scenario returns. */
void end(scene *s);

/* Zeroed, and lasts until the runtime is gone. */
void *scene_memory(scene *s, size_t bytes);
/* Wraps `desc.host` and gives it values, or allocates if there is none. The size is BYTES by default. */
hd_status new_vector(scene *s, hd_data_desc desc, vector **made);
hd_status wrapped_vector(scene *s, size_t bytes, vector **made);
void compare(const char *what, const uint32_t *values, const uint32_t *expected, size_t count);

/* Each value of use 0 becomes three times itself, plus that of use 1, plus the argument. */
int stir(const hd_call *call);
void stir_values(uint32_t *to, const uint32_t *from, size_t count, uint32_t salt);
/* Submits that, in the scene's group, with whatever else `desc` says. `from` may be `to`. */
hd_status submit_stir(scene *s, vector *to, const vector *from, hd_task_desc desc);
/* In all three formats. Accepts NULL. */
void write_and_free_trace(scene *s, hd_trace *trace);
/* Every body calls this first. */
void enter_body(void);
int do_nothing(const hd_call *call);

#endif
