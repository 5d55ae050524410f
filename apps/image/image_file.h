/* What can be said of an image file without a codec. */
#ifndef HEDDLE_APPS_IMAGE_IMAGE_FILE_H
#define HEDDLE_APPS_IMAGE_IMAGE_FILE_H

#include <heddle/image_kernels.h>
#include <stdbool.h>
#include <stdio.h>

/* A few bytes of header can claim any size, so there has to be a limit. */
enum { IMAGE_MAX_SIDE = 1000000, IMAGE_MAX_PIXELS = 500000000 };

typedef enum image_format {
    FORMAT_OTHER,
    FORMAT_EMPTY,
    FORMAT_PNG,
    FORMAT_JPEG,
    FORMAT_APPLE_DOUBLE /* the "._name" file in which macOS keeps a file's attributes */
} image_format;

typedef struct image_error {
    char text[1024];
} image_error;

/* Fills in the error and returns false. */
bool image_fail(image_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool image_size_allowed(image_size size);

/* Opens a file at its start, and tells its format from its first bytes. NULL on failure. */
FILE *image_open(const char *path, image_format *format, image_error *error);

#endif
