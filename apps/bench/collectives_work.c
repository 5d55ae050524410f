#include "collectives.h"

#include <stdbool.h>

typedef struct span {
    size_t first, count;
} span;

static bool sums(uint32_t kind) { return kind >= HD_COLLECTIVE_REDUCE; }

static span words_of(const collective_work *work, size_t rank, bool is_output) {
    const uint32_t kind = work->desc.kind;
    const bool from_root = kind == HD_COLLECTIVE_BROADCAST || kind == HD_COLLECTIVE_SCATTER;
    const bool to_root = kind == HD_COLLECTIVE_GATHER || kind == HD_COLLECTIVE_REDUCE;
    const bool from_shards = kind == HD_COLLECTIVE_GATHER || kind == HD_COLLECTIVE_ALL_GATHER;
    const bool to_shards = kind == HD_COLLECTIVE_SCATTER || kind == HD_COLLECTIVE_REDUCE_SCATTER;
    if (is_output ? to_shards : from_shards)
        return (span){work->first_word[rank], work->first_word[rank + 1] - work->first_word[rank]};
    return (span){0, rank && (is_output ? to_root : from_root) ? 0 : work->words};
}

/* In a sum, rank r gives r + 1 times this. */
static uint32_t word_at(const collective_work *work, size_t index) {
    return ((uint32_t)index + work->salt) * 2654435761U;
}

static hd_status allocate(const collective_work *work, span words, hd_data *data) {
    return words.count ? hd_alloc(work->rt,
                                  &(hd_data_desc){.shape = {sizeof(uint32_t), .columns = words.count}}, data)
                       : HD_OK;
}

bench_error collective_work_open(collective_work *work, hd_runtime *rt, hd_collective_kind kind,
                                 size_t bytes) {
    const size_t ranks = (size_t)hd_device_count(rt);
    *work = (collective_work){.rt = rt, .words = bytes / sizeof(uint32_t)};
    work->desc = (hd_collective_desc){
        .kind = kind, .ranks = (uint32_t)ranks, .inputs = work->inputs, .outputs = work->outputs};
    if (sums(kind)) work->desc.operation = hd_builtin(HD_SUM, HD_U32);
    hd_status status = hd_shares(work->words, NULL, ranks, work->first_word + 1);
    for (size_t rank = 0; !status && rank < ranks; rank++) {
        work->first_word[rank + 1] += work->first_word[rank];
        status = allocate(work, words_of(work, rank, false), &work->inputs[rank]);
        if (!status) status = allocate(work, words_of(work, rank, true), &work->outputs[rank]);
    }
    return bench_heddle_error(status);
}

void collective_work_close(collective_work *work) {
    for (size_t rank = 0; rank < work->desc.ranks; rank++) {
        if (work->inputs[rank].id) (void)hd_free(work->rt, work->inputs[rank]);
        if (work->outputs[rank].id) (void)hd_free(work->rt, work->outputs[rank]);
    }
}

static int leave_as_is(const hd_call *call) {
    (void)call;
    return 0;
}

static hd_status fill_input(const collective_work *work, size_t rank) {
    const hd_data input = work->inputs[rank];
    hd_view view;
    hd_status status = hd_acquire(work->rt, hd_write(input), &view);
    if (status) return status;
    const span words = words_of(work, rank, false);
    const uint32_t factor = sums(work->desc.kind) ? (uint32_t)rank + 1 : 1;
    uint32_t *const values = view.ptr;
    for (size_t i = 0; i < words.count; i++) values[i] = factor * word_at(work, words.first + i);
    status = hd_release(work->rt, input);
    /* As a writer, it leaves the device with the only replica. */
    const hd_task_desc upload = {.name = "upload",
                                 .cpu = leave_as_is,
                                 .cuda = leave_as_is,
                                 .on = hd_on_device((int)rank),
                                 .uses = {hd_rw(input)}};
    return status ? status : hd_submit(work->rt, &upload, NULL);
}

bench_error collective_work_fill(collective_work *work) {
    hd_status status = HD_OK;
    work->salt += 0x01000193U;
    for (size_t rank = 0; !status && rank < work->desc.ranks; rank++)
        if (work->inputs[rank].id) status = fill_input(work, rank);
    return bench_heddle_error(status ? status : hd_wait(work->rt));
}

bench_error collective_work_check(const collective_work *work) {
    const uint32_t ranks = work->desc.ranks, factor = sums(work->desc.kind) ? ranks * (ranks + 1) / 2 : 1;
    uint32_t wrong_bits = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const span words = words_of(work, rank, true);
        if (!words.count) continue;
        hd_view view;
        if (hd_acquire(work->rt, hd_read(work->outputs[rank]), &view)) return hd_last_error();
        const uint32_t *const values = view.ptr;
        for (size_t i = 0; i < words.count; i++)
            wrong_bits |= values[i] ^ factor * word_at(work, words.first + i);
        if (hd_release(work->rt, work->outputs[rank])) return hd_last_error();
    }
    return wrong_bits ? "the output is wrong" : NULL;
}
