#include "links_measure.h"

#include <heddle/bench_kernels.h>
#include <stdlib.h>

enum { BURST_BYTES = 32 << 20, LONGEST_BURST = 64, LATENCY_SAMPLES = 15, SENT_WORD = 0x13579bdf };

typedef struct transfer {
    uint32_t *to, *from;
    size_t bytes;
} transfer;

typedef struct rig {
    link_trial trial;
    hd_stream stream;
    transfer data;
    uint32_t *pageable;
} rig;

static int map_cpu(const hd_call *call) {
    const transfer *data = hd_args(call);
    bench_map_cpu(data->to, data->from, data->bytes / sizeof *data->to);
    return 0;
}

#if HEDDLE_HAVE_CUDA
static int map_cuda(const hd_call *call) {
    const transfer *data = hd_args(call);
    return bench_map_cuda(data->to, data->from, data->bytes / sizeof *data->to, hd_cuda_stream(call));
}
#endif

static bool is_managed(const rig *self) {
    return self->trial.memory == LINK_MANAGED || self->trial.memory == LINK_PREFETCHED;
}

static hd_status allocate_end(const rig *self, int device, uint32_t **words) {
    hd_team *team = self->trial.team;
    const link_memory kind = self->trial.memory;
    void *memory = self->pageable;
    hd_status status = HD_OK;
    if (kind == LINK_PREFETCHED || (device == HD_HOST && kind == LINK_MANAGED))
        status = hd_mem_alloc(team, HD_MANAGED, self->data.bytes, &memory);
    else if (device != HD_HOST || kind == LINK_PINNED || kind == LINK_MAPPED)
        status = hd_mem_alloc(team, device, self->data.bytes, &memory);
    *words = memory;
    return status;
}

static hd_status fill_end(const rig *self, int device, uint32_t *words, uint32_t word) {
    if (device == HD_HOST || self->trial.memory == LINK_PREFETCHED) {
        for (size_t i = 0; i < self->data.bytes / sizeof word; i++) words[i] = word;
        return HD_OK;
    }
    hd_team *team = self->trial.team;
    hd_stream own;
    hd_status status = hd_stream_create(team, device, 0, &own);
    if (status) return status;
    status = hd_stream_fill(team, own, words, self->data.bytes, &word, sizeof word);
    if (!status) status = hd_stream_sync(team, own);
    (void)hd_stream_destroy(team, own);
    return status;
}

static bench_error open_rig(rig *self) {
    const link_trial *trial = &self->trial;
    if (trial->memory == LINK_PAGEABLE && !(self->pageable = malloc(self->data.bytes)))
        return "out of memory";
    hd_status status =
        hd_stream_create(trial->team, trial->to == HD_HOST ? trial->from : trial->to, 0, &self->stream);
    if (!status) status = allocate_end(self, trial->from, &self->data.from);
    if (!status) status = fill_end(self, trial->from, self->data.from, SENT_WORD);
    if (trial->memory == LINK_PREFETCHED) {
        self->data.to = self->data.from;
    } else {
        if (!status) status = allocate_end(self, trial->to, &self->data.to);
        if (!status) status = fill_end(self, trial->to, self->data.to, 0);
    }
    return bench_heddle_error(status);
}

static void close_rig(const rig *self) {
    hd_team *team = self->trial.team;
    if (self->stream.id) {
        (void)hd_stream_sync(team, self->stream);
        (void)hd_stream_destroy(team, self->stream);
    }
    if (self->data.from != self->pageable) (void)hd_mem_free(team, self->data.from);
    if (self->data.to != self->pageable && self->data.to != self->data.from)
        (void)hd_mem_free(team, self->data.to);
    free(self->pageable);
}

static hd_status move(const rig *self) {
    hd_team *team = self->trial.team;
    const transfer *data = &self->data;
    if (self->trial.memory == LINK_PREFETCHED)
        return hd_stream_prefetch(team, self->stream, data->from, data->bytes, self->trial.to);
    if (self->trial.memory != LINK_MAPPED)
        return hd_stream_copy(team, self->stream, data->to, data->from, data->bytes);
    const hd_launch_desc launch = {.name = "map",
                                   .cpu = map_cpu,
                                   .cuda = BENCH_WITH_CUDA(map_cuda),
                                   .args = data,
                                   .args_bytes = sizeof *data};
    return hd_stream_launch(team, self->stream, &launch);
}

/* Managed pages stay where they went last, so each timing first puts them back. */
static hd_status put_back(const rig *self) {
    const link_trial *trial = &self->trial;
    const hd_status status =
        hd_stream_prefetch(trial->team, self->stream, trial->to == HD_HOST ? self->data.to : self->data.from,
                           self->data.bytes, trial->memory == LINK_PREFETCHED ? trial->from : HD_HOST);
    return status ? status : hd_stream_sync(trial->team, self->stream);
}

static hd_status time_burst(const rig *self, size_t moves, double *seconds_each) {
    hd_status status = HD_OK;
    if (is_managed(self)) status = put_back(self);
    const double start = bench_now();
    for (size_t i = 0; !status && i < moves; i++) status = move(self);
    if (!status) status = hd_stream_sync(self->trial.team, self->stream);
    *seconds_each = (bench_now() - start) / (double)moves;
    return status;
}

static bench_error check_arrival(const rig *self) {
    uint32_t expected = SENT_WORD, last = 0;
    if (self->trial.memory == LINK_MAPPED) bench_map_cpu(&expected, &expected, 1);
    const uint32_t *end = self->data.to + self->data.bytes / sizeof last;
    hd_status status = hd_stream_copy(self->trial.team, self->stream, &last, end - 1, sizeof last);
    if (!status) status = hd_stream_sync(self->trial.team, self->stream);
    return status ? hd_last_error() : last == expected ? NULL : "the data did not arrive";
}

/* Each run's seconds for one move: the median of `samples` bursts. */
static bench_error time_runs(const link_trial *trial, size_t bytes, size_t moves, size_t samples,
                             double *seconds) {
    rig self = {.trial = *trial, .data.bytes = bytes};
    if (is_managed(&self)) moves = 1;
    double taken[LATENCY_SAMPLES];
    bench_error error = open_rig(&self);
    if (!error) error = bench_heddle_error(time_burst(&self, moves, taken));
    for (size_t run = 0; !error && run < trial->runs; run++) {
        for (size_t i = 0; !error && i < samples; i++)
            error = bench_heddle_error(time_burst(&self, moves, &taken[i]));
        if (!error) seconds[run] = bench_median(taken, samples).value;
    }
    if (!error) error = check_arrival(&self);
    close_rig(&self);
    return error;
}

bench_error link_bandwidth(const link_trial *trial, size_t bytes, bench_figure *gbps) {
    const size_t fitting = (BURST_BYTES + bytes - 1) / bytes;
    double values[LINK_MAX_RUNS] = {0};
    const bench_error error =
        time_runs(trial, bytes, fitting < LONGEST_BURST ? fitting : LONGEST_BURST, 1, values);
    if (error) return error;
    for (size_t run = 0; run < trial->runs; run++) values[run] = (double)bytes / values[run] / 1e9;
    *gbps = bench_median(values, trial->runs);
    return NULL;
}

bench_error link_latency(const link_trial *trial, bench_figure *microseconds) {
    double values[LINK_MAX_RUNS] = {0};
    const bench_error error = time_runs(trial, LINK_TINY_BYTES, 1, LATENCY_SAMPLES, values);
    if (error) return error;
    for (size_t run = 0; run < trial->runs; run++) values[run] *= 1e6;
    *microseconds = bench_median(values, trial->runs);
    return NULL;
}
