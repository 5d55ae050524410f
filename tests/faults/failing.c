/* Its atomics are relaxed, so that it gives the thread sanitizer no order that the library lacks. */
#include "failing.h"

#include "ipc_memory.h"

#include <errno.h>
#include <execinfo.h>
#include <locale.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#define RELAXED memory_order_relaxed

static plan planned;
static atomic_size_t counted;
static _Atomic uint64_t sites[MOST_CALLS];
static _Atomic(const char *) failed;
static void **failed_stack;
static atomic_bool armed;
static _Thread_local bool spared;

enum { LEDGER_SIZE = 1 << 14, UNUSED = 0, STRUCK_OUT = 1, FIRST_DESCRIPTOR = 2 };
static atomic_uintptr_t ledger[LEDGER_SIZE];
static atomic_size_t held;

void plan_failure(plan wanted) {
    memset(ledger, UNUSED, sizeof ledger);
    held = counted = 0;
    failed = NULL;
    planned = wanted;
}

void arm(bool is_armed) { atomic_store_explicit(&armed, is_armed, RELAXED); }
void spare_thread(bool is_spared) { spared = is_spared; }
size_t calls_counted(void) { return counted; }
const char *failed_function(void) { return atomic_load_explicit(&failed, RELAXED); }
void keep_failed_stack(void *frames[STACK_DEPTH + 1]) { failed_stack = frames; }
size_t resources_held(void) { return held; }

uint64_t site_of_call(size_t number) { return sites[number % MOST_CALLS]; }

static uint64_t site_of_caller(void) {
    enum { OWN_FRAMES = 2 };
    void *frames[STACK_DEPTH];
    uint64_t site = 0;
    int count = planned.depth ? backtrace(frames, (int)min_size(OWN_FRAMES + planned.depth, STACK_DEPTH)) : 0;
    while (count--) site = scramble(site + (uintptr_t)frames[count]);
    return site;
}

bool fails(const char *function) {
    if (spared || !atomic_load_explicit(&armed, RELAXED)) return false;
    const size_t number = atomic_fetch_add_explicit(&counted, 1, RELAXED) + 1;
    const uint64_t site = site_of_caller();
    atomic_store_explicit(&sites[number % MOST_CALLS], site, RELAXED);
    const bool is_chosen = planned.site ? site == planned.site : number == planned.number;
    const char *none = NULL;
    if (is_chosen && atomic_compare_exchange_strong_explicit(&failed, &none, function, RELAXED, RELAXED))
        failed_stack[backtrace(failed_stack, STACK_DEPTH)] = NULL;
    else if (!planned.persists || !failed_function())
        return false;
    errno = ENOMEM;
    return true;
}

static void enter_in_ledger(uintptr_t resource) {
    if (!resource) return;
    if (atomic_fetch_add_explicit(&held, 1, RELAXED) > LEDGER_SIZE / 2) abort();
    for (size_t i = scramble(resource);; i++) {
        atomic_uintptr_t *const line = &ledger[i % LEDGER_SIZE];
        uintptr_t seen = atomic_load_explicit(line, RELAXED);
        if (seen <= STRUCK_OUT &&
            atomic_compare_exchange_strong_explicit(line, &seen, resource, RELAXED, RELAXED))
            return;
    }
}

/* What the C library allocated within a call that is not wrapped is not there. */
static void strike_out(uintptr_t resource) {
    const size_t start = scramble(resource);
    for (size_t i = 0; resource && i < LEDGER_SIZE; i++) {
        atomic_uintptr_t *const line = &ledger[(start + i) % LEDGER_SIZE];
        const uintptr_t seen = atomic_load_explicit(line, RELAXED);
        if (seen == UNUSED) return;
        if (seen != resource) continue;
        atomic_store_explicit(line, STRUCK_OUT, RELAXED);
        atomic_fetch_sub_explicit(&held, 1, RELAXED);
        return;
    }
}

static void *taken(void *resource) {
    if (resource != MAP_FAILED) enter_in_ledger((uintptr_t)resource);
    return resource;
}

static int opened(int descriptor) {
    if (descriptor >= 0) enter_in_ledger(FIRST_DESCRIPTOR + (uintptr_t)descriptor);
    return descriptor;
}

/* ---- The C library. CMakeLists.txt finds the names here. ---- */

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAP(type, name, ...)                                                                                \
    type __real_##name(__VA_ARGS__);                                                                         \
    type __wrap_##name(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

WRAP(void *, malloc, size_t bytes) { return fails("malloc") ? NULL : taken(__real_malloc(bytes)); }

WRAP(void *, calloc, size_t count, size_t bytes) {
    return fails("calloc") ? NULL : taken(__real_calloc(count, bytes));
}

WRAP(void *, realloc, void *old, size_t bytes) {
    if (fails("realloc")) return NULL;
    strike_out((uintptr_t)old);
    return taken(__real_realloc(old, bytes));
}

WRAP(int, posix_memalign, void **memory, size_t alignment, size_t bytes) {
    const int code = fails("posix_memalign") ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
    if (!code) taken(*memory);
    return code;
}

WRAP(int, asprintf, char **text, const char *format, ...) {
    if (fails("asprintf")) return -1;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(text, format, arguments);
    va_end(arguments);
    if (length >= 0) taken(*text);
    return length;
}

WRAP(char *, strndup, const char *text, size_t bytes) {
    return fails("strndup") ? NULL : taken(__real_strndup(text, bytes));
}

WRAP(void, free, void *memory) {
    strike_out((uintptr_t)memory);
    __real_free(memory);
}

/* Only a new key takes memory. */
WRAP(void *, tsearch, const void *key, void **root, int (*compare)(const void *, const void *)) {
    void *const found = tfind(key, root, compare);
    return found || fails("tsearch") ? found : __real_tsearch(key, root, compare);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *context) {
    const int code = fails("pthread_create") ? EAGAIN : __real_pthread_create(thread, how, run, context);
    if (!code) enter_in_ledger((uintptr_t)*thread);
    return code;
}

WRAP(locale_t, newlocale, int mask, const char *name, locale_t base) {
    return fails("newlocale") ? NULL : __real_newlocale(mask, name, base);
}

WRAP(int, pthread_join, pthread_t thread, void **result) {
    strike_out((uintptr_t)thread);
    return __real_pthread_join(thread, result);
}

WRAP(void *, mmap, void *at, size_t bytes, int access, int flags, int file, off_t offset) {
    return fails("mmap") ? MAP_FAILED : taken(__real_mmap(at, bytes, access, flags, file, offset));
}

WRAP(int, munmap, void *at, size_t bytes) {
    strike_out((uintptr_t)at);
    return __real_munmap(at, bytes);
}

WRAP(int, shm_open, const char *name, int flags, mode_t mode) {
    return fails("shm_open") ? -1 : opened(__real_shm_open(name, flags, mode));
}

WRAP(int, open, const char *path, int flags, mode_t mode) {
    return fails("open") ? -1 : opened(__real_open(path, flags, mode));
}

WRAP(int, close, int file) {
    strike_out(FIRST_DESCRIPTOR + (uintptr_t)file);
    return __real_close(file);
}

WRAP(int, posix_fallocate, int file, off_t offset, off_t bytes) {
    return fails("posix_fallocate") ? ENOMEM : __real_posix_fallocate(file, offset, bytes);
}

WRAP(int, fchmod, int file, mode_t mode) { return fails("fchmod") ? -1 : __real_fchmod(file, mode); }

WRAP(int, getentropy, void *to, size_t bytes) {
    return fails("getentropy") ? -1 : __real_getentropy(to, bytes);
}

WRAP(FILE *, fopen, const char *path, const char *mode) {
    return fails("fopen") ? NULL : taken(__real_fopen(path, mode));
}

WRAP(FILE *, fdopen, int file, const char *mode) {
    if (fails("fdopen")) return NULL;
    strike_out(FIRST_DESCRIPTOR + (uintptr_t)file);
    return taken(__real_fdopen(file, mode));
}

WRAP(int, linkat, int folder, const char *from, int other_folder, const char *to, int flags) {
    return fails("linkat") ? -1 : __real_linkat(folder, from, other_folder, to, flags);
}

WRAP(int, fclose, FILE *file) {
    strike_out((uintptr_t)file);
    const int code = __real_fclose(file);
    return fails("fclose") ? EOF : code;
}

WRAP(int, rename, const char *from, const char *to) { return fails("rename") ? -1 : __real_rename(from, to); }

/* ---- The host backend ---- */

#define FAILING(name, parameters, arguments)                                                                 \
    static const char *failing_##name parameters {                                                           \
        return fails(#name) ? INJECTED : host_backend.name arguments;                                        \
    }

FAILING(enter, (device * self), (self))
FAILING(allocate, (device * self, size_t bytes, void **memory), (self, bytes, memory))
FAILING(allocate_pinned, (device * self, size_t bytes, void **memory), (self, bytes, memory))
FAILING(allocate_managed, (device * self, size_t bytes, void **memory), (self, bytes, memory))
FAILING(allocate_probe, (device * self, size_t bytes, void **memory), (self, bytes, memory))
FAILING(stream_create, (device * self, bool urgent, void **stream), (self, urgent, stream))
FAILING(enqueue, (void *stream, op *work), (stream, work))
FAILING(record, (void *stream, void *event), (stream, event))
FAILING(wait, (void *stream, void *event), (stream, event))
FAILING(query, (void *event, bool *reached), (event, reached))
FAILING(elapsed, (void *start, void *end, int64_t *ns), (start, end, ns))
FAILING(open_peer, (device * self, const device *peer), (self, peer))
FAILING(copy_probe, (device * self, void *to, const void *from, size_t bytes), (self, to, from, bytes))

/* Devices make hundreds of these at once. Failing the allocation within would give the same once more. */
static const char *failing_event_create(device *self, bool timed, void **event) {
    if (fails("event_create")) return INJECTED;
    spared = true;
    const char *const error = host_backend.event_create(self, timed, event);
    spared = false;
    return error;
}

static const char *failing_allocate_shared(device *self, memory_head *head, void **memory) {
    return fails("sharing's allocate") ? INJECTED : host_sharing.allocate(self, head, memory);
}

static const char *failing_open_shared(device *self, memory_head *head, void **memory) {
    return fails("sharing's open") ? INJECTED : host_sharing.open(self, head, memory);
}

static sharing_api failing_sharing;
static backend failing_backend;

__attribute__((constructor)) static void make_backend(void) {
    backend *const made = &failing_backend;
    failing_sharing = host_sharing;
    failing_sharing.allocate = failing_allocate_shared;
    failing_sharing.open = failing_open_shared;
    *made = host_backend;
    made->sharing = &failing_sharing;
    made->enter = failing_enter;
    made->allocate = failing_allocate;
    made->allocate_pinned = failing_allocate_pinned;
    made->allocate_managed = failing_allocate_managed;
    made->allocate_probe = failing_allocate_probe;
    made->stream_create = failing_stream_create;
    made->event_create = failing_event_create;
    made->enqueue = failing_enqueue;
    made->record = failing_record;
    made->wait = failing_wait;
    made->query = failing_query;
    made->elapsed = failing_elapsed;
    made->open_peer = failing_open_peer;
    made->copy_probe = failing_copy_probe;
}

WRAP(device *, team_add_device, hd_team *team, const backend *kind, hd_status *status) {
    return __real_team_add_device(team, kind == &host_backend ? &failing_backend : kind, status);
}
