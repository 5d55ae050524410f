#include "linalg_setup.h"

#include <heddle/tiles.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if HEDDLE_HAVE_CUDA
#include "cuda_error.h"
#endif

enum { HOST_SHRINK = 16, DEFAULT_RUNS = 3, SETTLE_NS = 10000000 };

/* ---- Lists ---- */

typedef bool word_reader(const linalg_setup *setup, const char *word, size_t length, tile_schedule *value);

static bool is_word(const char *name, const char *word, size_t length) {
    return strlen(name) == length && strncmp(name, word, length) == 0;
}

static bool read_tile(const linalg_setup *setup, const char *word, size_t length, tile_schedule *value) {
    (void)setup;
    return cli_parse_number(word, length, 1, TILE_MAX_SIDE, &value->side);
}

/* NAME or NAME/WIDTH */
static bool read_order(const linalg_setup *setup, const char *word, size_t length, tile_schedule *value) {
    const size_t name = strcspn(word, "/,");
    if (is_word("rows", word, name))
        value->order = ORDER_ROWS;
    else if (is_word("shells", word, name))
        value->order = ORDER_SHELLS;
    else if (setup->is_cholesky && is_word("left", word, name))
        value->order = ORDER_LEFT;
    else if (setup->is_cholesky && is_word("right", word, name))
        value->order = ORDER_RIGHT;
    else
        return false;
    return name == length ||
           cli_parse_number(word + name + 1, length - name - 1, 1, TILE_MAX_SIDE, &value->width);
}

/* Names joined by + */
static bool read_hints(const linalg_setup *setup, const char *word, size_t length, tile_schedule *value) {
    for (size_t at = 0, name = 0; at <= length; at += name + 1) {
        name = strcspn(word + at, "+,");
        if (is_word("prefetch", word + at, name))
            value->hints |= HINT_PREFETCH;
        else if (setup->is_cholesky && is_word("diagonal", word + at, name))
            value->hints |= HINT_DIAGONAL;
        else if (setup->is_cholesky && is_word("panel", word + at, name))
            value->hints |= HINT_PANEL;
        else if (setup->is_cholesky && is_word("anywhere", word + at, name))
            value->hints |= HINT_ANYWHERE;
        else if (!is_word("none", word + at, name))
            return false;
    }
    return true;
}

static bool read_list(const linalg_setup *setup, const char *list, word_reader *read,
                      linalg_choices *choices) {
    *choices = (linalg_choices){0};
    for (size_t length = 0; list; list = list[length] ? list + length + 1 : NULL) {
        length = strcspn(list, ",");
        if (choices->count == LINALG_MAX_CHOICES ||
            !read(setup, list, length, &choices->values[choices->count]))
            return false;
        choices->words[choices->count++] = list;
    }
    return true;
}

/* Gives the option whose list is wrong, or NULL. */
static const char *read_lists(linalg_setup *setup, const linalg_lists *defaults) {
    const linalg_lists *asked = &setup->asked;
    if (!read_list(setup, asked->tiles ? asked->tiles : defaults->tiles, read_tile, &setup->tiles))
        return "tile";
    if (!read_list(setup, asked->orders ? asked->orders : defaults->orders, read_order, &setup->orders))
        return "order";
    return read_list(setup, asked->hints ? asked->hints : defaults->hints, read_hints, &setup->hints)
               ? NULL
               : "hints";
}

static void append_word(bench_setting *setting, const char *word) {
    const size_t used = strlen(setting->name);
    snprintf(setting->name + used, sizeof setting->name - used, ", %.*s", (int)strcspn(word, ","), word);
}

bool linalg_select(linalg_setup *setup, linalg_freedom freedom, size_t index, bench_setting *setting) {
    const size_t hints = freedom >= TUNES_HINTS ? setup->hints.count : 1;
    const size_t orders = freedom >= TUNES_ORDER ? setup->orders.count : 1;
    const size_t hint = index % hints, order = index / hints % orders, side = index / hints / orders;
    if (freedom == TUNES_NOTHING || side >= setup->tiles.count) return false;
    setup->work.schedule =
        (tile_schedule){setup->tiles.values[side].side, setup->orders.values[order].order,
                        setup->orders.values[order].width, setup->hints.values[hint].hints};
    setting->needs_warm_up = order == 0 && hint == 0; /* blocks of a new size, and new kernels */
    snprintf(setting->name, sizeof setting->name, "tile %zu", setup->work.schedule.side);
    if (freedom >= TUNES_ORDER) append_word(setting, setup->orders.words[order]);
    if (freedom >= TUNES_HINTS) append_word(setting, setup->hints.words[hint]);
    return true;
}

/* ---- Memory ---- */

void linalg_release(linalg_setup *setup) {
#if HEDDLE_HAVE_CUDA
    if (setup->pinned) (void)cudaFreeHost(setup->memory);
#endif
    if (!setup->pinned) free(setup->memory);
    setup->memory = NULL;
    setup->memory_bytes = 0;
}

static bench_error reserve(linalg_setup *setup, size_t bytes, bool has_gpu) {
    if (bytes <= setup->memory_bytes) return NULL;
    linalg_release(setup);
    setup->pinned = has_gpu;
    bench_error error = "out of memory";
#if HEDDLE_HAVE_CUDA
    if (has_gpu) error = bench_cuda_error(cudaHostAlloc(&setup->memory, bytes, cudaHostAllocPortable));
#endif
    if (!has_gpu && (setup->memory = malloc(bytes))) error = NULL;
    if (!error) setup->memory_bytes = bytes;
    return error;
}

bench_error linalg_open(linalg_setup *setup, size_t size, const linalg_lists *defaults, bool has_gpu) {
    const size_t n = setup->size_asked ? setup->size_asked : has_gpu ? size : size / HOST_SHRINK;
    if (read_lists(setup, defaults)) return "its default schedules are malformed";
    for (size_t i = 0; !setup->asked.tiles && i < setup->tiles.count; i++)
        setup->tiles.values[i].side = tiles_along(setup->tiles.values[i].side * n, size);
    const bench_error error = reserve(setup, (setup->is_cholesky ? 1 : 3) * n * n * sizeof(double), has_gpu);
    if (error) return error;
    double *values = setup->memory;
    setup->work = (linalg_work){.a = {values, n, n}};
    if (setup->is_cholesky) return NULL;
    setup->work.b = (matrix){values + n * n, n, n};
    setup->work.c = (matrix){values + 2 * n * n, n, n};
    return NULL;
}

void linalg_close(void *setup, hd_runtime *rt) {
    (void)rt;
    probe_free(&((linalg_setup *)setup)->probe);
}

void linalg_settle(void) { nanosleep(&(struct timespec){.tv_nsec = SETTLE_NS}, NULL); }

/* ---- The command ---- */

int linalg_check_options(void *setup, const char *command) {
    const char *wrong = read_lists(setup, &(linalg_lists){0});
    if (!wrong) return CLI_PROCEED;
    return cli_usage_error(command, "--%s takes up to %d of the values that the help names, with commas",
                           wrong, LINALG_MAX_CHOICES);
}

int linalg_compare(const bench_comparison *comparison, const char *about, int argc, char **argv,
                   linalg_setup *setup) {
    const bool cholesky = setup->is_cholesky;
    bench_choice choice = {.runs = DEFAULT_RUNS};
    const cli_option options[] = {
        {"case", "LIST", cholesky ? "any of 16384,16384-half,32768,32768-half (default all)" : "16384",
         .text = &choice.cases},
        {"impl", "LIST",
         cholesky ? "any of heddle,cudastf,cusolver (default all that can run)"
                  : "any of heddle,resident,cublasxt (default all that can run)",
         .text = &choice.impls},
        {"runs", "N", "timed runs after the sweep and a warm-up (default 3)", .number = &choice.runs,
         .min = 1, .max = BENCH_MAX_RUNS},
        {"size", "N", "the side of the matrix (default: the case's; a sixteenth of it on host devices)",
         .number = &setup->size_asked, .min = 1, .max = TILE_MAX_SIDE},
        {"tile", "LIST", "the sides of tiles to try, each from 1 to 46340", .text = &setup->asked.tiles},
        {"order", "LIST",
         cholesky ? "the orders to try: left[/ROWS_AT_ONCE], rows[/BAND], shells[/CORNER] or right"
                  : "the orders to try: shells[/CORNER] or rows",
         .text = &setup->asked.orders},
        {"hints", "LIST",
         cholesky ? "the hints to try in heddle: none, or prefetch, diagonal, panel and anywhere joined by +"
                  : "the hints to try in heddle: none or prefetch",
         .text = &setup->asked.hints},
    };
    const cli_syntax syntax = {.command = cholesky ? "heddle bench cholesky" : "heddle bench matmul",
                               .about = about,
                               .options = options,
                               .option_count = CLI_COUNT(options)};
    const int code = bench_compare(comparison, &syntax, argc, argv, &choice, setup);
    linalg_release(setup);
    return code;
}
