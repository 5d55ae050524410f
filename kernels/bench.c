#define _POSIX_C_SOURCE 200809L
#include <heddle/bench_kernels.h>

#include <time.h>

static uint64_t now_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void bench_busy_cpu(uint64_t nanoseconds) {
    if (nanoseconds == 0) return;
    const uint64_t start = now_nanoseconds();
    while (now_nanoseconds() - start < nanoseconds) continue;
}

void bench_map_cpu(uint32_t *to, const uint32_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = 2 * from[i] + 1;
}
