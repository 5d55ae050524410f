/* Matrices in host memory: making test data, and checking results in O(n^2) with a random vector. */
#ifndef HEDDLE_LINALG_MATRIX_H
#define HEDDLE_LINALG_MATRIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Row-major, with no gaps. */
typedef struct matrix {
    double *at;
    size_t rows, columns;
} matrix;

typedef enum matrix_part { MATRIX_WHOLE, MATRIX_LOWER, MATRIX_UPPER } matrix_part;

static inline size_t matrix_bytes(matrix m) { return m.rows * m.columns * sizeof *m.at; }

/* Random values between -0.5 and 0.5. */
void matrix_fill_random(matrix m, uint64_t seed);
/* One triangle of a random symmetric matrix that is positive definite: the same one at every call. */
void matrix_fill_definite(matrix m, matrix_part triangle);

/* A random vector, and what the right result makes of it. It is taken from the input, before the work. */
typedef struct matrix_probe {
    double *x, *expected;
    double *scale; /* of each element of `expected`, for rounding errors */
    double *inner, *actual;
    double tolerance;
} matrix_probe;

/* False if memory ran out. */
bool probe_product(matrix a, matrix b, matrix_probe *probe);
bool probe_factor(matrix lower, matrix_probe *probe);
/* Accepts a probe that is zeroed. */
void probe_free(matrix_probe *probe);

/* The largest scaled error, which should be within the probe's tolerance; infinite if a value is not finite.
 * The factor is L in the lower triangle, or its transpose in the upper one. */
double product_residual(const matrix_probe *probe, matrix c);
double factor_residual(const matrix_probe *probe, matrix factor, matrix_part triangle);

#endif
