#include "matrix.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { ROWS_A_TURN = 16, STRIPE_COLUMNS = 512, PARALLEL_FROM = 1 << 20, ROUNDING_MARGIN = 32 };

static bool is_large(matrix m) { return m.rows * m.columns >= PARALLEL_FROM; }

static size_t row_start(matrix_part part, size_t row) { return part == MATRIX_UPPER ? row : 0; }

static size_t row_end(matrix m, matrix_part part, size_t row) {
    return part == MATRIX_LOWER ? row + 1 : m.columns;
}

/* A hash of the place, so that threads need no shared generator. */
static double random_at(uint64_t seed, uint64_t place) {
    uint64_t bits = (place + 1 + (seed << 48)) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return (double)(int64_t)(bits >> 11) * 0x1p-53 - 0.5;
}

void matrix_fill_random(matrix m, uint64_t seed) {
#pragma omp parallel for if (is_large(m))
    for (size_t i = 0; i < m.rows * m.columns; i++) m.at[i] = random_at(seed, i);
}

void matrix_fill_definite(matrix m, matrix_part triangle) {
    const size_t n = m.rows;
#pragma omp parallel for schedule(dynamic, ROWS_A_TURN) if (is_large(m))
    for (size_t i = 0; i < n; i++) {
        for (size_t j = row_start(triangle, i); j < row_end(m, triangle, i); j++)
            m.at[i * n + j] = random_at(0, triangle == MATRIX_LOWER ? i * n + j : j * n + i);
        m.at[i * n + i] += (double)n; /* it outweighs the rest of its row */
    }
}

/* y = m x */
static void times(matrix m, matrix_part part, const double *x, double *y) {
#pragma omp parallel for schedule(dynamic, ROWS_A_TURN) if (is_large(m))
    for (size_t i = 0; i < m.rows; i++) {
        const size_t start = row_start(part, i), end = row_end(m, part, i);
        double sum = 0;
        for (size_t j = start; j < end; j++) sum += m.at[i * m.columns + j] * x[j];
        y[i] = sum;
    }
}

/* y = |m| |x| */
static void magnitudes_times(matrix m, const double *x, double *y) {
#pragma omp parallel for if (is_large(m))
    for (size_t i = 0; i < m.rows; i++) {
        double sum = 0;
        for (size_t j = 0; j < m.columns; j++) sum += fabs(m.at[i * m.columns + j] * x[j]);
        y[i] = sum;
    }
}

/* y = m' x. Each thread takes a stripe of columns, and so has its part of y to itself. */
static void transposed_times(matrix m, matrix_part part, const double *x, double *y) {
#pragma omp parallel for schedule(dynamic) if (is_large(m))
    for (size_t left = 0; left < m.columns; left += STRIPE_COLUMNS) {
        const size_t right = left + STRIPE_COLUMNS < m.columns ? left + STRIPE_COLUMNS : m.columns;
        for (size_t j = left; j < right; j++) y[j] = 0;
        for (size_t i = 0; i < m.rows; i++) {
            const size_t start = row_start(part, i) > left ? row_start(part, i) : left;
            const size_t end = row_end(m, part, i) < right ? row_end(m, part, i) : right;
            for (size_t j = start; j < end; j++) y[j] += m.at[i * m.columns + j] * x[i];
        }
    }
}

static bool probe_allocate(size_t rows, size_t inner, size_t columns, matrix_probe *probe) {
    double *x = calloc(columns + inner + 3 * rows + 1, sizeof *x);
    if (!x) return false;
    double *by_row = x + columns + inner;
    *probe = (matrix_probe){.x = x,
                            .inner = x + columns,
                            .expected = by_row,
                            .scale = by_row + rows,
                            .actual = by_row + 2 * rows,
                            .tolerance = ROUNDING_MARGIN * DBL_EPSILON * sqrt((double)(inner + columns + 1))};
    /* None is near 0, which would hide its column. */
    for (size_t j = 0; j < columns; j++) x[j] = random_at(3, j) + copysign(0.5, random_at(3, j));
    return true;
}

void probe_free(matrix_probe *probe) {
    free(probe->x);
    *probe = (matrix_probe){0};
}

bool probe_product(matrix a, matrix b, matrix_probe *probe) {
    if (!probe_allocate(a.rows, a.columns, b.columns, probe)) return false;
    times(b, MATRIX_WHOLE, probe->x, probe->inner);
    times(a, MATRIX_WHOLE, probe->inner, probe->expected);
    magnitudes_times(b, probe->x, probe->inner);
    magnitudes_times(a, probe->inner, probe->scale);
    return true;
}

/* Rounding errors at (i, j) go with sqrt(a_ii a_jj), so the vector is scaled to give each column equal
 * weight. */
bool probe_factor(matrix lower, matrix_probe *probe) {
    const size_t n = lower.rows;
    if (!probe_allocate(n, n, n, probe)) return false;
    for (size_t i = 0; i < n; i++) {
        const double root = sqrt(lower.at[i * n + i]);
        probe->x[i] /= root;
        probe->scale[i] = root * sqrt((double)n);
    }
    times(lower, MATRIX_LOWER, probe->x, probe->expected);
    transposed_times(lower, MATRIX_LOWER, probe->x, probe->inner);
    for (size_t i = 0; i < n; i++) probe->expected[i] += probe->inner[i] - lower.at[i * n + i] * probe->x[i];
    return true;
}

static double largest_error(const matrix_probe *probe, size_t rows) {
    double largest = 0;
    for (size_t i = 0; i < rows; i++) {
        const double error = fabs(probe->actual[i] - probe->expected[i]) / (probe->scale[i] + DBL_MIN);
        largest = fmax(largest, isfinite(error) ? error : INFINITY);
    }
    return largest;
}

double product_residual(const matrix_probe *probe, matrix c) {
    times(c, MATRIX_WHOLE, probe->x, probe->actual);
    return largest_error(probe, c.rows);
}

double factor_residual(const matrix_probe *probe, matrix factor, matrix_part triangle) {
    const bool lower = triangle == MATRIX_LOWER;
    (lower ? transposed_times : times)(factor, triangle, probe->x, probe->inner);
    (lower ? times : transposed_times)(factor, triangle, probe->inner, probe->actual);
    return largest_error(probe, factor.rows);
}
