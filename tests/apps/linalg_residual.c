/* The residual behind --check and the benchmarks passes a right result, and notices any one wrong element. */
#include "linalg/matrix.h"

#include <math.h>
#include <stdio.h>

enum { N = 23 };

static double a[N][N], b[N][N], result[N][N];
static matrix_probe probe;

static matrix whole(double values[N][N]) { return (matrix){(double *)values, N, N}; }

static bool passes(matrix_part part) {
    return (part == MATRIX_WHOLE ? product_residual(&probe, whole(result))
                                 : factor_residual(&probe, whole(result), part)) <= probe.tolerance;
}

static int misjudgements(matrix_part part) {
    int count = !passes(part);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            const bool ignored = (part == MATRIX_LOWER && j > i) || (part == MATRIX_UPPER && j < i);
            const double right = result[i][j];
            result[i][j] = (i + j) % 5 ? right + 1e-9 : NAN;
            count += passes(part) != ignored;
            result[i][j] = right;
        }
    return count;
}

int main(void) {
    matrix_fill_random(whole(a), 1);
    matrix_fill_random(whole(b), 2);
    if (!probe_product(whole(a), whole(b), &probe)) return 1;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++) result[i][j] += a[i][k] * b[k][j];
    int count = misjudgements(MATRIX_WHOLE);
    probe_free(&probe);

    matrix_fill_definite(whole(a), MATRIX_LOWER);
    matrix_fill_definite(whole(b), MATRIX_UPPER);
    if (!probe_factor(whole(a), &probe)) return 1;
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++) {
            count += a[i][j] != b[j][i];
            double rest = a[i][j];
            for (int k = 0; k < j; k++) rest -= result[i][k] * result[j][k];
            result[i][j] = result[j][i] = i == j ? sqrt(rest) : rest / result[j][j];
        }
    count += misjudgements(MATRIX_LOWER) + misjudgements(MATRIX_UPPER);
    probe_free(&probe);
    printf("%d misjudgements\n", count);
    return count != 0;
}
