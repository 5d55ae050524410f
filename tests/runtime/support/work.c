#include "work.h"

#include <time.h>

enum { POLL_US = 100, GATE_POLLS = 100000 };

void sleep_us(uint32_t microseconds) {
    if (!microseconds) return;
    struct timespec left = {microseconds / 1000000, (long)(microseconds % 1000000) * 1000};
    while (nanosleep(&left, &left)) continue;
}

static void pass(gate *barrier) {
    __atomic_store_n(&barrier->entered, 1, __ATOMIC_RELEASE);
    for (int polls = 0; polls < GATE_POLLS; polls++) {
        if (__atomic_load_n(&barrier->open, __ATOMIC_ACQUIRE)) return;
        sleep_us(POLL_US);
    }
    __atomic_store_n(&barrier->timed_out, 1, __ATOMIC_RELEASE);
}

void run_sum(const sum *work) {
    if (work->gate) pass(work->gate);
    sleep_us(work->delay_us);
    sum_words(work, 0, 1);
}

void run_mix(const mix *work) {
    fill_region(work->scratch, work->salt, 0, 1);
    sleep_us(work->delay_us);
    mix_write(work, mix_read(work, 0, 1), 0, 1);
}
