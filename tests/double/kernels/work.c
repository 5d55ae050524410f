/* Stands in for the kernels of tests/runtime/support/work.cu and tests/runtime/cuda/multiprocessors.cu. */
#include "multiprocessors.h"
#include "stand_ins.h"

enum { POLL_US = 100, GATE_POLLS = 100000 };

typedef struct running_sum {
    sum work;
    size_t polls;
} running_sum;

static uint32_t take_delay(uint32_t *delay_us) {
    const uint32_t taken = *delay_us;
    *delay_us = 0;
    return taken;
}

static bool is_held(running_sum *self) {
    gate *const barrier = self->work.gate;
    if (!barrier || !double_reaches(barrier, sizeof *barrier)) return false;
    __atomic_store_n(&barrier->entered, 1, __ATOMIC_RELEASE);
    if (__atomic_load_n(&barrier->open, __ATOMIC_ACQUIRE)) return false;
    if (++self->polls < GATE_POLLS) return true;
    __atomic_store_n(&barrier->timed_out, 1, __ATOMIC_RELEASE);
    return false;
}

static uint32_t sum_kernel(void *args) {
    running_sum *const self = args;
    sum *const work = &self->work;
    if (is_held(self)) return POLL_US;
    work->gate = NULL;
    if (work->delay_us) return take_delay(&work->delay_us);
    bool reaches = double_reaches(work->out, work->words * sizeof *work->out);
    for (size_t k = 0; k < work->in_count; k++)
        reaches &= double_reaches(work->in[k], work->words * sizeof *work->out);
    if (reaches) sum_words(work, 0, 1);
    return 0;
}

int enqueue_sum(const sum *work, struct CUstream_st *stream) {
    return runtime_launch(sum_kernel, &(running_sum){*work, 0}, sizeof(running_sum), stream);
}

static bool reaches_region(region part) {
    return !part.rows || !part.width || double_reaches(part.ptr, (part.rows - 1) * part.pitch + part.width);
}

bool reaches_mix(const mix *work) {
    bool reaches = reaches_region(work->scratch) && double_reaches(work->trace, sizeof *work->trace);
    for (size_t k = 0; k < work->read_count; k++) reaches &= reaches_region(work->reads[k]);
    for (size_t k = 0; k < work->write_count; k++) reaches &= reaches_region(work->writes[k]);
    return reaches;
}

typedef struct running_mix {
    mix work;
    bool has_begun;
} running_mix;

static uint32_t mix_kernel(void *args) {
    running_mix *const self = args;
    mix *const work = &self->work;
    if (!reaches_mix(work)) return 0;
    if (!self->has_begun) fill_region(work->scratch, work->salt, 0, 1);
    self->has_begun = true;
    if (work->delay_us) return take_delay(&work->delay_us);
    mix_write(work, mix_read(work, 0, 1), 0, 1);
    return 0;
}

int enqueue_mix(const mix *work, struct CUstream_st *stream) {
    return runtime_launch(mix_kernel, &(running_mix){*work, false}, sizeof(running_mix), stream);
}

static uint32_t fold_kernel(void *args) {
    const fold *const work = args;
    if (double_reaches(work->into, work->bytes) && double_reaches(work->from, work->bytes))
        fold_bytes(work, 0, 1);
    return 0;
}

int enqueue_fold(const fold *work, struct CUstream_st *stream) {
    return runtime_launch(fold_kernel, work, sizeof *work, stream);
}

/* The double has no multiprocessors to tell apart, so the cases that mark them are left out. */
int enqueue_marking(uint32_t *marks,
                    struct CUstream_st *stream) { /* NOLINT(readability-non-const-parameter) */
    enum { NOT_SUPPORTED = 801 };
    (void)marks, (void)stream;
    return NOT_SUPPORTED;
}

const char *why_no_gpu(void) { return NULL; }
