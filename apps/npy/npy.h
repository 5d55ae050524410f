/* NumPy's .npy files, as FP64 values in row-major order.
 *
 * Each function that returns int gives CLI_OK, or CLI_FAILED after a message that names the file and the
 * cause. */
#ifndef HEDDLE_APPS_NPY_H
#define HEDDLE_APPS_NPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { NPY_MAX_RANK = 64, NPY_ANY_RANK = -1 };

typedef struct npy_shape {
    size_t rank;
    size_t sides[NPY_MAX_RANK];
} npy_shape;

typedef struct npy_shape_text {
    char text[NPY_MAX_RANK * 22 + 4];
} npy_shape_text;

/* As Python prints it: "()", "(5,)", "(3, 4)". */
npy_shape_text npy_describe_shape(const npy_shape *shape);

typedef struct npy_file {
    const char *path;
    npy_shape shape;
    size_t count; /* of values; as FP64, their bytes fit a size_t */

    FILE *stream;
    char kind; /* NumPy's letter: b, i, u or f */
    size_t item_bytes;
    bool swapped, fortran_order;
} npy_file;

/* Reads the header, and checks the rank and that the file holds all that it claims. After a failure there is
 * nothing to close. */
int npy_open(const char *path, int rank, npy_file *file);
/* Reads all `count` values, once. */
int npy_read(npy_file *file, double *values);
/* Accepts a file that is zeroed or closed. The shape stays. */
void npy_close(npy_file *file);

/* Call it before the work. It refuses an output that cannot be written or is one of the inputs. If
 * that is standard output, it takes that over. */
int npy_prepare_output(const char *path, char *const *inputs, size_t input_count);
/* The file appears whole or not at all. */
int npy_write(const char *path, const npy_shape *shape, const double *values);

#endif
