/* The order of combination, shared by C and device code: value i goes to lane i modulo STATISTICS_LANES, and
 * then the upper half of the lanes is folded onto the lower until one is left. */
#ifndef HEDDLE_STATISTICS_LANES_H
#define HEDDLE_STATISTICS_LANES_H

#include "inline.h"

#include <heddle/statistics_kernels.h>
#include <math.h>

enum { STATISTICS_LANES = 1024 };

typedef struct statistics {
    double sum, min, max;
} statistics;

KERNEL_FUNCTION statistics statistics_of_none(void) {
    const statistics none = {0, (double)INFINITY, -(double)INFINITY};
    return none;
}

KERNEL_FUNCTION statistics statistics_of_one(double value) {
    const statistics one = {value, value, value};
    return one;
}

KERNEL_FUNCTION statistics statistics_merge(statistics a, statistics b) {
    const statistics both = {a.sum + b.sum, b.min < a.min || isnan(b.min) ? b.min : a.min,
                             b.max > a.max || isnan(b.max) ? b.max : a.max};
    return both;
}

KERNEL_FUNCTION void statistics_fold_into(statistics found, double *sum, double *min, double *max) {
    const statistics before = {*sum, *min, *max}, after = statistics_merge(before, found);
    *sum = after.sum;
    *min = after.min;
    *max = after.max;
}

#endif
