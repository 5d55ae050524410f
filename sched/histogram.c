#include "histogram.h"

enum { FINE_STEPS = 1 << HISTOGRAM_FINE_BITS };

void histogram_add(histogram *self, uint64_t value) {
    uint64_t shift = 0;
    while (value >> shift >= 2 * FINE_STEPS) shift++;
    self->counts[shift * FINE_STEPS + (value >> shift)]++;
    self->total++;
    if (value > self->largest) self->largest = value;
}

uint64_t histogram_percentile(const histogram *self, unsigned percent) {
    const uint64_t rank = (self->total * percent + 99) / 100;
    uint64_t bucket = 0;
    for (uint64_t seen = self->counts[0]; seen < rank;) seen += self->counts[++bucket];
    const uint64_t shift = bucket < 2 * FINE_STEPS ? 0 : bucket / FINE_STEPS - 1;
    const uint64_t middle = ((bucket - shift * FINE_STEPS) << shift) + (UINT64_C(1) << shift) / 2;
    return middle < self->largest ? middle : self->largest;
}
