/* Matrices of 32-bit words, and tasks that work on them row by row, as wholes, parts or shards. */
#ifndef TESTS_GRID_H
#define TESTS_GRID_H

#include "step.h"

typedef struct matrix {
    hd_data data;
    uint32_t *host;
    size_t rows, columns;
} matrix;

/* Wrapped, with cell i holding i. */
matrix numbered(const fixture *t, size_t rows, size_t columns);
hd_data alloc_matrix(const fixture *t, size_t rows, size_t columns);
hd_array new_word_array(const fixture *t, hd_array_desc desc);
/* Made and scattered to match `values`. */
hd_array spread(const fixture *t, matrix values, size_t halo, const double *weights);
/* Waits for the cells, in memory that lasts for the case. */
uint32_t *gathered(const fixture *t, hd_array array, size_t rows, size_t columns);

void check_numbered(const uint32_t *cells, size_t count, uint32_t times, uint32_t add, const char *file,
                    int line);
/* Cell i holds i * times + add. */
#define NUMBERED(cells, count, times, add)                                                                   \
    check_numbered(cells, count, (uint32_t)(times), (uint32_t)(add), __FILE__, __LINE__)

/* What a body was given. */
typedef struct sighting {
    hd_view view; /* of use 0 */
    hd_shard shard;
    int device;
} sighting;

typedef struct sightings {
    atomic_size_t count;
    sighting at[3 * HD_MAX_DEVICES];
} sightings;

/* Something that happens only in the call that covers one row. */
typedef struct at_row {
    size_t row;
    gate *gate;
    bool fails;
} at_row;

/* Sets each row of use 0 to `add`, plus `per_row` times its number in the array, plus that row of each use
 * that it reads. A use with HD_HALO gives the `reach` rows on each side too, and in a task on an array, a
 * datum gives all its rows. */
typedef struct sweep {
    hd_place on;
    hd_use uses[3];
    hd_group group;
    uint32_t add, per_row, delay_us;
    size_t reach;
    bool looks_only; /* writes nothing */
    at_row special[2];
    sightings *seen;
} sweep;

/* The descriptor points into `task`. */
hd_task_desc describe_sweep(const sweep *task);
/* As a task, or as a task on arrays if it uses any. */
hd_status try_sweep(const fixture *t, const sweep *task);
#define SWEEP(t, ...) OK(try_sweep(t, &(sweep){__VA_ARGS__}))
sightings *new_sightings(void);

/* What a sweep that reads `cells` with a halo writes. */
uint32_t *blurred(const uint32_t *cells, size_t rows, size_t columns, size_t reach);

#endif
