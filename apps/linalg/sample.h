/* What the two commands share: options, files and results. Each int is an exit code, after any message. */
#ifndef HEDDLE_LINALG_SAMPLE_H
#define HEDDLE_LINALG_SAMPLE_H

#include "cli.h"
#include "tiling.h"

typedef struct sample {
    const char *name; /* "matmul" */
    cli_args args;
    const char *output;
    bool check;
    size_t side; /* --tile, or 0 */
    size_t size; /* --size, or 0 */
    hd_runtime *rt;
    tiling on;
    matrix_probe probe;
    double seconds, flops, residual;
} sample;

/* Takes `inputs` files or none. Returns CLI_PROCEED, or the exit code. */
int sample_parse(sample *s, const char *operands, size_t inputs, const char *about, int argc, char **argv);
/* The side of a generated matrix. */
size_t sample_size(const sample *s);
/* Starts the runtime and, unless --tile did, picks a tile for a problem whose longest side is given. */
int sample_start(sample *s, bool with_solver, size_t longest);
/* On rank 0, after cli_settle: writes the result, unless the check failed, and prints the summary. */
int sample_conclude(const sample *s, matrix result);
/* Gives the exit code, which so far is `code`. */
int sample_end(sample *s, int code);

/* The caller frees `m->at`, also after a failure. */
int sample_allocate(const char *source, size_t rows, size_t columns, matrix *m);
int sample_read(const char *path, matrix *m);

#endif
