#include "statistics_lanes.h"

void statistics_cpu(const double *values, size_t count, double *sum, double *min, double *max) {
    statistics lanes[STATISTICS_LANES];
    for (size_t lane = 0; lane < STATISTICS_LANES; lane++) lanes[lane] = statistics_of_none();
    for (size_t i = 0; i < count; i++)
        lanes[i % STATISTICS_LANES] =
            statistics_merge(lanes[i % STATISTICS_LANES], statistics_of_one(values[i]));
    for (size_t half = STATISTICS_LANES / 2; half > 0; half /= 2)
        for (size_t lane = 0; lane < half; lane++)
            lanes[lane] = statistics_merge(lanes[lane], lanes[lane + half]);
    statistics_fold_into(lanes[0], sum, min, max);
}
