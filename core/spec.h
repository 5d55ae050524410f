/* The parser of device specs, such as "cuda:0/4+host:2". It knows nothing of the machine. */
#ifndef HEDDLE_SPEC_H
#define HEDDLE_SPEC_H

#include <heddle/base.h>
#include <stdbool.h>

enum { EVERY_GPU = -1, DEFAULT_HOST_DEVICES = 4 };

typedef struct spec_part {
    hd_device_kind kind;
    int gpu;                                  /* or EVERY_GPU */
    size_t count;                             /* of devices */
    unsigned multiprocessors[HD_MAX_DEVICES]; /* of each slice; zeros for equal slices */
    const char *file;                         /* after "host:@", within the spec's text; then `count` is 1 */
    size_t file_length;
} spec_part;

typedef struct spec {
    bool automatic;
    size_t count;
    spec_part parts[HD_MAX_DEVICES];
} spec;

hd_status spec_parse(const char *text, spec *parsed);

#endif
