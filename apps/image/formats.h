/* The two file formats, behind codec.c. Sizes and pixels here are as stored, not yet upright. */
#ifndef HEDDLE_APPS_IMAGE_FORMATS_H
#define HEDDLE_APPS_IMAGE_FORMATS_H

#include "image_file.h"

#define IMAGE_CHANGED_TEXT "the file changed while it was being read"

/* With `pixels` NULL a reader fills in this. Otherwise it decodes the file, which must still have `size`. */
typedef struct stored_image {
    image_size size;
    int orientation;
    size_t least_bytes; /* that a file of this size has, however well it is compressed */
    uint8_t *pixels;
} stored_image;

bool read_png(FILE *file, stored_image *image, image_error *error);
bool read_jpeg(FILE *file, stored_image *image, image_error *error);
bool write_png(FILE *file, const uint8_t *pixels, image_size size, image_error *error);

#endif
