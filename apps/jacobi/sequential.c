#include "sequential.h"

#include <heddle/jacobi_kernels.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS_WORTH_THREADS = 1 << 22 };

bool jacobi_sequential(double *cells, size_t rows, size_t columns, size_t steps) {
    const size_t count = rows * columns;
    if (count == 0) return true;
    double *spare = malloc(count * sizeof *cells);
    if (!spare) return false;
    for (size_t step = 0; step < steps; step++) {
        const double *in = step % 2 ? spare : cells;
        double *out = step % 2 ? cells : spare;
#pragma omp parallel for if (count >= CELLS_WORTH_THREADS)
        for (size_t y = 0; y < rows; y++)
            jacobi_step_cpu(in + y * columns, out + y * columns, (jacobi_band){y, 1, rows, columns});
    }
    if (steps % 2) memcpy(cells, spare, count * sizeof *cells);
    free(spare);
    return true;
}
