/* The same iteration with no Heddle call, to check results against. */
#ifndef HEDDLE_APPS_JACOBI_SEQUENTIAL_H
#define HEDDLE_APPS_JACOBI_SEQUENTIAL_H

#include <stdbool.h>
#include <stddef.h>

/* Iterates in place, one step after another, each on all cores. False if memory ran out. */
bool jacobi_sequential(double *cells, size_t rows, size_t columns, size_t steps);

#endif
