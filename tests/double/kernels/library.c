/* Stands in for the library's own kernels, in kernels/combine.cu and kernels/calibrate.cu. */
#include "double.h"

#include <heddle/calibrate_kernels.h>
#include <heddle/combine_kernels.h>
#include <heddle/heddle.h>

#include <string.h>

typedef struct combination {
    int combine, type;
    void *into;
    const void *from;
    size_t count;
} combination;

static uint32_t run_combination(void *args) {
    const combination *const self = args;
    const size_t bytes = self->count * (self->type <= HD_U8                            ? 1
                                        : self->type <= HD_U32 || self->type == HD_F32 ? 4
                                                                                       : 8);
    if (double_reaches(self->into, bytes) && double_reaches(self->from, bytes))
        combine_cpu(self->combine, self->type, self->into, self->from, self->count);
    return 0;
}

/* Like cudaLaunchKernel, these give their own result, and not the thread's last error. */
int combine_cuda(int combine, int type, void *into, const void *from, size_t count,
                 struct CUstream_st *stream) {
    const combination work = {combine, type, into, from, count};
    return count ? double_launch(run_combination, &work, sizeof work, stream) : 0;
}

typedef struct repetition {
    repeat_area to;
    size_t element_bytes;
    char element[REPEAT_LARGEST_ELEMENT];
} repetition;

static uint32_t run_repetition(void *args) {
    const repetition *const self = args;
    if (double_reaches(self->to.at, self->to.bytes)) repeat_cpu(self->to, self->element, self->element_bytes);
    return 0;
}

int repeat_cuda(repeat_area to, const void *element, size_t element_bytes, struct CUstream_st *stream) {
    repetition work = {to, element_bytes, {0}};
    memcpy(work.element, element, element_bytes);
    return to.bytes ? double_launch(run_repetition, &work, sizeof work, stream) : 0;
}

typedef struct calibration {
    float *result;
    uint32_t microseconds;
} calibration;

static uint32_t run_calibration(void *args) {
    calibration *const self = args;
    const uint32_t pause = self->microseconds;
    self->microseconds = 0;
    if (double_reaches(self->result, sizeof *self->result)) *self->result = 1;
    return pause;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes there. */
int calibrate_cuda(float *result, unsigned rounds, unsigned multiprocessors, struct CUstream_st *stream) {
    enum { ROUNDS_PER_MICROSECOND = 14 };
    (void)multiprocessors;
    const calibration work = {result, rounds / ROUNDS_PER_MICROSECOND};
    return double_launch(run_calibration, &work, sizeof work, stream);
}
