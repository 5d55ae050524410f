/* What the library needs from Linux beyond pthreads: time, machine size, and a way to sleep until rung. */
#ifndef HEDDLE_OS_H
#define HEDDLE_OS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64, MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND, SECOND = 1000 * MILLISECOND };
enum { FOREVER = -1 };

int64_t clock_ns(void);
/* A variable of the environment; NULL if it is unset or empty. */
const char *setting(const char *name);
size_t available_cores(void);
size_t physical_memory(void);
/* Zeroed, and on cache lines of its own; release with free. */
void *calloc_aligned(size_t bytes);
void thread_name(const char *role, size_t number);
/* Asks the kernel not to stretch this thread's short sleeps. */
void thread_sleep_precisely(void);

/* One thread waits on a bell; any may ring it. A ring that comes first is not lost. */
typedef struct bell {
    atomic_uint state;
} bell;

void bell_ring(bell *door);
/* Spins for up to `spin_ns`, then sleeps for up to `sleep_ns`. It may return early. */
void bell_wait(bell *door, int64_t spin_ns, int64_t sleep_ns);

static inline void prefetch(const void *start, size_t line, bool to_write) {
    const char *const address = (const char *)start + line * CACHE_LINE;
    if (to_write)
        __builtin_prefetch(address, 1);
    else
        __builtin_prefetch(address, 0);
}

/* Above 0. Unlike a pthread_t, it is never given out again. */
uint64_t thread_number(void);

static inline void spin_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

/* Spreads any change of the input over all bits. */
static inline uint64_t scramble(uint64_t x) {
    for (int round = 0; round < 3; round++) x = (x ^ (x >> 31)) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return x ^ (x >> 29);
}

#endif
