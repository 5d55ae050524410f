/* Stands in for work.cu in a build without CUDA, where no `.cuda` body can run. */
#include "work.h"

int enqueue_sum(const sum *work, struct CUstream_st *stream) {
    (void)work, (void)stream;
    return -1;
}

int enqueue_mix(const mix *work, struct CUstream_st *stream) {
    (void)work, (void)stream;
    return -1;
}

int enqueue_fold(const fold *work, struct CUstream_st *stream) {
    (void)work, (void)stream;
    return -1;
}

const char *why_no_gpu(void) { return "built without CUDA"; }
