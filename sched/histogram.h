/* Percentiles of durations in fixed memory: 32 buckets for each power of two, so within 2%. */
#ifndef HEDDLE_HISTOGRAM_H
#define HEDDLE_HISTOGRAM_H

#include <stdint.h>

enum { HISTOGRAM_FINE_BITS = 5, HISTOGRAM_BUCKETS = 64 << HISTOGRAM_FINE_BITS };

typedef struct histogram {
    uint64_t total, largest;
    uint64_t counts[HISTOGRAM_BUCKETS];
} histogram;

void histogram_add(histogram *self, uint64_t value);
/* The least value that `percent` of them do not exceed; 0 if there are none. */
uint64_t histogram_percentile(const histogram *self, unsigned percent);

#endif
