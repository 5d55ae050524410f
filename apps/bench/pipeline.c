/* `heddle bench pipeline`: the throughput of upload, kernel and download in chunks. */
#include "pipeline.h"

#include "bench.h"
#include "compare.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KIB = 1024, MIB = 1024 * KIB };
enum { GPU_MIB = 2048, GPU_CHUNK_KIB = 16 * 1024, HOST_MIB = 128, HOST_CHUNK_KIB = 1024 };

static const bool pinned = true, pageable = false;

static const bench_case cases[] = {
    {"pinned", &pinned, NULL},
    {"pageable", &pageable, NULL},
};

static const bench_impl impls[] = {
    {"heddle", .ops = &pipeline_heddle},
    {"cuda", .ops = BENCH_WITH_CUDA(&pipeline_cuda), .needs_gpu = true},
};

/* It differs from chunk to chunk, so a chunk in the wrong place shows. */
static uint32_t input_word(size_t index) { return (uint32_t)index * 2654435761U; }

static bench_error allocate(const pipeline_work *work, hd_runtime *rt, char **memory) {
    void *block = NULL;
    if (!work->pinned)
        block = malloc(work->bytes);
    else if (hd_mem_alloc(hd_runtime_team(rt), HD_HOST, work->bytes, &block))
        return hd_last_error();
    *memory = block;
    return block ? NULL : "out of memory";
}

static void release(const pipeline_work *work, hd_runtime *rt, char **memory) {
    if (work->pinned)
        (void)hd_mem_free(hd_runtime_team(rt), *memory);
    else
        free(*memory);
    *memory = NULL;
}

/* No result is even. Unlike zeros, this cannot be left to the allocator, so it also maps every page. */
static void poison(char *output, size_t bytes) { memset(output, 0xAA, bytes); }

static bench_error open_case(void *untyped, const bench_case *chosen, hd_runtime *rt, bool has_gpu) {
    pipeline_work *work = untyped;
    work->pinned = *(const bool *)chosen->detail;
    work->bytes = MIB * (work->mib_asked ? work->mib_asked : has_gpu ? GPU_MIB : HOST_MIB);
    work->chunk_bytes = KIB * (work->chunk_kib_asked ? work->chunk_kib_asked
                               : has_gpu             ? GPU_CHUNK_KIB
                                                     : HOST_CHUNK_KIB);
    if (work->chunk_bytes > work->bytes) work->chunk_bytes = work->bytes;
    bench_error error = allocate(work, rt, &work->input);
    if (!error) error = allocate(work, rt, &work->output);
    if (error) return error;
    uint32_t *words = (uint32_t *)work->input;
    for (size_t i = 0, count = work->bytes / sizeof *words; i < count; i++) words[i] = input_word(i);
    poison(work->output, work->bytes);
    return NULL;
}

static void close_case(void *untyped, hd_runtime *rt) {
    pipeline_work *work = untyped;
    release(work, rt, &work->input);
    release(work, rt, &work->output);
}

/* Verifies every word of the output and poisons it for the next run, a cached piece at a time. */
static bench_error check(void *untyped) {
    const pipeline_work *work = untyped;
    enum { PIECE_WORDS = 4 * KIB, PIECE_BYTES = PIECE_WORDS * sizeof(uint32_t) };
    uint32_t wrong_bits = 0;
    for (size_t offset = 0; offset < work->bytes; offset += PIECE_BYTES) {
        const uint32_t *words = (const uint32_t *)(work->output + offset);
        for (size_t i = 0; i < PIECE_WORDS; i++)
            wrong_bits |= words[i] ^ (2 * input_word(offset / sizeof *words + i) + 1);
        poison(work->output + offset, PIECE_BYTES);
    }
    return wrong_bits ? "the output is wrong" : NULL;
}

static void describe(const void *untyped, char *text, size_t capacity) {
    const pipeline_work *work = untyped;
    const int length =
        snprintf(text, capacity, "%zu MiB in chunks of %zu KiB", work->bytes / MIB, work->chunk_bytes / KIB);
    if (work->depth) snprintf(text + length, capacity - (size_t)length, ", heddle at depth %zu", work->depth);
}

static double gigabytes_per_second(const void *work, double seconds) {
    return (double)((const pipeline_work *)work)->bytes / seconds / 1e9;
}

static const bench_comparison comparison = {
    .name = "pipeline",
    .title = "GB/s each way, higher is better",
    .unit = "GB/s",
    .cases = cases,
    .case_count = CLI_COUNT(cases),
    .impls = impls,
    .impl_count = CLI_COUNT(impls),
    .open = open_case,
    .close = close_case,
    .describe = describe,
    .check = check,
    .value = gigabytes_per_second,
};

int bench_pipeline(int argc, char **argv) {
    bench_choice choice = {0};
    pipeline_work work = {0};
    const cli_option options[] = {
        BENCH_CHOICE_OPTIONS(choice, "pinned,pageable", "heddle,cuda"),
        {"mib", "N", "MiB in a run (default 2048; 128 on host devices)", .number = &work.mib_asked, .min = 1,
         .max = MIB},
        {"chunk-kib", "N", "KiB in a chunk (default 16384; 1024 on host devices)",
         .number = &work.chunk_kib_asked, .min = 1, .max = 4 * MIB},
        {"depth", "N", "chunks in flight in heddle (default: the pipeline's own)", .number = &work.depth,
         .min = 1, .max = 1024},
    };
    const cli_syntax syntax = {
        .command = "heddle bench pipeline",
        .about =
            "Measures GB/s each way while chunks of host memory go to a device, through a kernel and back.\n"
            "Every run is verified. The impl cuda uses the whole of the first GPU in --devices.",
        .options = options,
        .option_count = CLI_COUNT(options),
    };
    return bench_compare(&comparison, &syntax, argc, argv, &choice, &work);
}
