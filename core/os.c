#include "os.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { QUIET, RUNG, ASLEEP };

int64_t clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

const char *setting(const char *name) {
    const char *const value = getenv(name);
    return value && *value ? value : NULL;
}

size_t available_cores(void) {
    cpu_set_t allowed;
    const long cores =
        sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    return cores > 0 ? (size_t)cores : 1;
}

size_t physical_memory(void) { return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE); }

void *calloc_aligned(size_t bytes) {
    void *memory = NULL;
    bytes = (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return posix_memalign(&memory, CACHE_LINE, bytes) ? NULL : memset(memory, 0, bytes);
}

void thread_name(const char *role, size_t number) {
    char name[16];
    snprintf(name, sizeof name, "hd-%s-%zu", role, number);
    pthread_setname_np(pthread_self(), name);
}

void thread_sleep_precisely(void) { prctl(PR_SET_TIMERSLACK, (unsigned long)MICROSECOND); }

void bell_ring(bell *door) {
    if (atomic_exchange(&door->state, RUNG) == ASLEEP)
        syscall(SYS_futex, &door->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void bell_wait(bell *door, int64_t spin_ns, int64_t sleep_ns) {
    if (spin_ns > 0) {
        const int64_t end = clock_ns() + spin_ns;
        while (atomic_load_explicit(&door->state, memory_order_relaxed) != RUNG && clock_ns() < end)
            spin_pause();
    }
    unsigned expected = QUIET;
    if (sleep_ns && atomic_compare_exchange_strong(&door->state, &expected, ASLEEP)) {
        const struct timespec limit = {.tv_sec = sleep_ns / SECOND, .tv_nsec = sleep_ns % SECOND};
        syscall(SYS_futex, &door->state, FUTEX_WAIT_PRIVATE, ASLEEP, sleep_ns == FOREVER ? NULL : &limit,
                NULL, 0);
    }
    atomic_exchange(&door->state, QUIET);
}

uint64_t thread_number(void) {
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t number;
    if (!number) number = ++threads;
    return number;
}
