/* What every call goes through: the lock, the tally, injected failures, and the checks of handles. */
#include "parts.h"

pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;

static double_tally tallies[DOUBLE_MOST_FUNCTIONS];
static size_t tally_count;
static struct {
    const char *function;
    size_t call;
    bool sticky;
} doomed;
static const char *first_misuse;
static size_t alive[DOUBLE_KINDS];
static object *newest;

int take_lock(void) { return pthread_mutex_lock(&big_lock); }

void drop_lock(const int *held) {
    (void)held;
    pthread_mutex_unlock(&big_lock);
}

static size_t count_call(const char *function) {
    size_t i = 0;
    while (i < tally_count && tallies[i].function != function) i++;
    if (i == DOUBLE_MOST_FUNCTIONS) abort();
    if (i == tally_count) tallies[tally_count++] = (double_tally){function, 0};
    return ++tallies[i].calls;
}

CUresult admit(const char *function, const context *where) {
    if (count_call(function) == doomed.call && strcmp(function, doomed.function) == 0) {
        if (!doomed.sticky)
            return strstr(function, "Alloc") || strstr(function, "Create") ? CUDA_ERROR_OUT_OF_MEMORY
                                                                           : CUDA_ERROR_UNKNOWN;
        ruin(where ? where->gpu : 0);
    }
    return where && has_bit(ruined_gpus, where->gpu) ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

void forget_calls(void) { tally_count = doomed.call = 0; }

void double_fail_call(const char *function, size_t call, bool sticky) {
    HOLD_LOCK;
    doomed.function = function;
    doomed.call = call;
    doomed.sticky = sticky;
}

size_t double_tallies(double_tally *copies) {
    HOLD_LOCK;
    memcpy(copies, tallies, sizeof tallies);
    return tally_count;
}

size_t double_calls(const char *function) {
    HOLD_LOCK;
    for (size_t i = 0; i < tally_count; i++)
        if (strcmp(tallies[i].function, function) == 0) return tallies[i].calls;
    return 0;
}

CUresult misuse(CUresult result, const char *rule) {
    if (!first_misuse) first_misuse = rule;
    return result;
}

const char *double_take_misuse(void) {
    HOLD_LOCK;
    const char *const taken = first_misuse;
    first_misuse = NULL;
    return taken;
}

void *zeroed(size_t bytes) {
    void *const made = calloc(1, bytes);
    if (!made) abort();
    return made;
}

void *object_new(double_kind kind, size_t bytes) {
    object *const made = zeroed(bytes);
    *made = (object){kind, true, newest};
    alive[kind]++;
    return newest = made;
}

void object_end(object *self) {
    self->is_alive = false;
    alive[self->kind]--;
}

CUresult object_check(const void *handle, double_kind kind) {
    const object *const self = handle;
    return self && self->kind == kind && self->is_alive
               ? CUDA_SUCCESS
               : misuse(CUDA_ERROR_INVALID_HANDLE, "a handle is null, destroyed or of another kind");
}

size_t double_alive(double_kind kind) {
    HOLD_LOCK;
    return alive[kind];
}

const char *double_kind_name(double_kind kind) {
    static const char *const names[DOUBLE_KINDS] = {"allocations",       "contexts",      "events", "graphs",
                                                    "executable graphs", "communicators", "streams"};
    return names[kind];
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    switch (error) {
    case CUDA_SUCCESS: *pStr = "no error"; break;
    case CUDA_ERROR_INVALID_VALUE: *pStr = "invalid argument"; break;
    case CUDA_ERROR_OUT_OF_MEMORY: *pStr = "out of memory"; break;
    case CUDA_ERROR_INVALID_DEVICE: *pStr = "invalid device ordinal"; break;
    case CUDA_ERROR_INVALID_CONTEXT: *pStr = "invalid device context"; break;
    case CUDA_ERROR_INVALID_HANDLE: *pStr = "invalid resource handle"; break;
    case CUDA_ERROR_ILLEGAL_ADDRESS: *pStr = "an illegal memory access was encountered"; break;
    case CUDA_ERROR_UNKNOWN: *pStr = "unknown error"; break;
    default: *pStr = "the double refuses that";
    }
    return CUDA_SUCCESS;
}
