/* What `heddle devices` finds out, and the two ways to print it. */
#ifndef HEDDLE_APPS_DEVICES_SURVEY_H
#define HEDDLE_APPS_DEVICES_SURVEY_H

#include "cli.h"

typedef struct surveyed_link {
    hd_link nominal;
    double gbps, latency_us; /* measured */
} surveyed_link;

typedef struct survey {
    int count;
    bool measured;
    hd_device_info devices[HD_MAX_DEVICES];
    surveyed_link links[HD_MAX_DEVICES + 1][HD_MAX_DEVICES + 1]; /* see survey_link */
} survey;

/* Either end may be HD_HOST. */
static inline const surveyed_link *survey_link(const survey *found, int from, int to) {
    return &found->links[from - HD_HOST][to - HD_HOST];
}

void survey_print_json(const survey *found, const char *spec);
void survey_print_tables(const survey *found);

#endif
