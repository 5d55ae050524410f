/* Line plots as SVG files. */
#ifndef HEDDLE_BENCH_PLOT_H
#define HEDDLE_BENCH_PLOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* One that its axes cannot show, such as NaN, is left out. */
typedef struct plot_point {
    double x, y;
} plot_point;

/* Its look follows from its place in the list. One with no points is left out, and the others keep theirs. */
typedef struct plot_series {
    const char *name;
    const plot_point *points;
    size_t count;
} plot_series;

/* It spans the points, from one round number to another. A linear one takes in 0. */
typedef struct plot_axis {
    const char *label;
    bool is_logarithmic;
    double reaches; /* a further value to take in */
} plot_axis;

/* The texts are UTF-8, and may be NULL. */
typedef struct plot_desc {
    const char *title, *subtitle;
    plot_axis x, y;
    const plot_series *series;
    size_t series_count;
} plot_desc;

/* Failures show in ferror(to). */
void plot_draw(const plot_desc *plot, FILE *to);

/* These two return CLI_OK, or CLI_FAILED after a message. The first finds out, before anything is measured,
 * whether the file can be written. */
int plot_prepare(const char *path);
/* The file appears whole or not at all. */
int plot_save(const plot_desc *plot, const char *path);

#endif
