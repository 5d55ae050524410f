/* The files that the command parses itself: .npy and FASTA. */
#include "align/fasta.h"
#include "fuzz.h"
#include "npy/npy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- .npy ---- */

static void add_npy_seeds(void) {
    static const char *const dicts[] = {"{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }\n",
                                        "{'descr': '>f2', 'fortran_order': True, 'shape': (2, 3, 4)}",
                                        "{\"shape\":(5L,),\"fortran_order\":False,\"descr\":\"|b1\"}",
                                        "{'descr': '>i4', 'fortran_order': True, 'shape': ()}"};
    for (size_t i = 0; i < sizeof dicts / sizeof *dicts; i++) {
        char seed[128] = "\x93NUMPY";
        seed[6] = (char)(1 + i % 3);
        seed[8] = (char)strlen(dicts[i]);
        memcpy(seed + (seed[6] == 1 ? 10 : 12), dicts[i], strlen(dicts[i]));
        fuzz_add_seed(seed, sizeof seed);
    }
}

/* NULL if it is refused. Each value starts as `filling`, to show any that is never read. */
static double *load(const char *path, size_t bytes, int filling, npy_file *file) {
    double *values = NULL;
    if (npy_open(path, NPY_ANY_RANK, file) == 0) {
        size_t count = 1;
        for (size_t i = 0; i < file->shape.rank; i++)
            MUST(!__builtin_mul_overflow(count, file->shape.sides[i], &count));
        MUST(file->count == count);
        if (count > bytes) { /* only a pipe's size is unknown */
            MUST(ftell(file->stream) < 0);
            npy_close(file);
            return NULL;
        }
        values = malloc(count * sizeof *values + 1);
        MUST(values);
        memset(values, filling, count * sizeof *values);
        if (npy_read(file, values)) {
            MUST(ftell(file->stream) < 0);
            free(values);
            values = NULL;
        }
        MUST(!values || count * file->item_bytes < bytes);
    }
    MUST(values || strstr(fuzz_complaint(), path));
    npy_close(file);
    return values;
}

static void run_npy(const char *input, size_t bytes) {
    int ends[2];
    char pipe_path[32];
    MUST(pipe(ends) == 0 && write(ends[1], input, bytes) == (ssize_t)bytes && close(ends[1]) == 0);
    snprintf(pipe_path, sizeof pipe_path, "/proc/self/fd/%d", ends[0]);
    npy_file file, piped;
    double *values = load(fuzz_file(input, bytes), bytes, 1, &file);
    double *piped_values = load(pipe_path, bytes, 2, &piped);
    close(ends[0]);
    MUST(!values == !piped_values);
    MUST(!values || memcmp((void *)values, (void *)piped_values, file.count * sizeof *values) == 0);
    free(values);
    free(piped_values);
}

const fuzz_target fuzz_npy = {"npy", run_npy, .start = add_npy_seeds};

/* ---- FASTA ---- */

enum { MOST_LETTERS = 300 };

typedef struct dripping {
    const char *at;
    size_t left, chunk;
} dripping;

static ssize_t drip(void *cookie, char *to, size_t room) {
    dripping *from = cookie;
    size_t bytes = from->left < from->chunk ? from->left : from->chunk;
    if (bytes > room) bytes = room;
    memcpy(to, from->at, bytes);
    from->at += bytes;
    from->left -= bytes;
    return (ssize_t)bytes;
}

typedef struct reading {
    fasta_record record;
    fasta_error error;
} reading;

static reading read_in_chunks(const char *text, size_t bytes, size_t chunk) {
    reading result = {0};
    FILE *file = fopencookie(&(dripping){text, bytes, chunk}, "r", (cookie_io_functions_t){.read = drip});
    const bool is_read = fasta_read(file, MOST_LETTERS, &result.record, &result.error);
    fclose(file);
    MUST(is_read == (result.record.letters != NULL) && is_read == !*result.error.text);
    return result;
}

static void must_read_alike(const reading *first, const char *text, size_t bytes, size_t chunk) {
    const reading second = read_in_chunks(text, bytes, chunk);
    const fasta_record *a = &first->record, *b = &second.record;
    MUST(strcmp(first->error.text, second.error.text) == 0 && strcmp(a->name, b->name) == 0);
    MUST(a->length == b->length && a->number == b->number && a->records == b->records);
    MUST(!a->letters || (b->letters && memcmp(a->letters, b->letters, a->length) == 0));
    free(b->letters);
}

static void run_fasta(const char *text, size_t bytes) {
    const reading whole = read_in_chunks(text, bytes, bytes);
    const fasta_record *record = &whole.record;
    MUST(record->length <= MOST_LETTERS && record->number <= record->records);
    for (size_t i = 0, at = 0; i < record->length; i++, at++) { /* they are the file's, in its order */
        MUST(isupper(record->letters[i]) || record->letters[i] == '*');
        while (at < bytes && toupper((unsigned char)text[at]) != record->letters[i]) at++;
        MUST(at < bytes);
    }
    must_read_alike(&whole, text, bytes, 1);
    must_read_alike(&whole, text, bytes, 2 + bytes % 7);

    char *for_windows = malloc(2 * bytes + 1), *end = for_windows;
    MUST(for_windows);
    for (size_t i = 0; i < bytes; i++) {
        if (text[i] == '\n' && (!i || text[i - 1] != '\r')) *end++ = '\r';
        *end++ = text[i];
    }
    must_read_alike(&whole, for_windows, end - for_windows, 3);
    free(for_windows);
    free(record->letters);
}

const fuzz_target fuzz_fasta = {"fasta", run_fasta,
                                .seeds = SEEDS(">a b\nACGT\nac-g*\n>c\nTT\n",
                                               "\xEF\xBB\xBF# note\r\n>\r\n> x\r1 acg t ; end\r\n\x1A",
                                               "@read\nACGT\n")};
