/* Image files to and from upright 8-bit RGB pixels. Any thread may call these. */
#ifndef HEDDLE_APPS_IMAGE_CODEC_H
#define HEDDLE_APPS_IMAGE_CODEC_H

#include "image_file.h"

typedef struct image_header {
    image_size size; /* once upright */
    int orientation; /* EXIF's 1 to 8 */
} image_header;

/* False in a build that lacks the image libraries. */
bool codec_available(image_error *error);
/* Reads no pixels. */
bool codec_probe(const char *path, image_header *header, image_error *error);
/* `header` is from codec_probe, and `pixels` has room for its size. */
bool codec_decode(const char *path, const image_header *header, uint8_t *pixels, image_error *error);
/* Writes a PNG file, whole or not at all. */
bool codec_encode(const char *path, const uint8_t *pixels, image_size size, image_error *error);

#endif
