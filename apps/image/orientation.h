/* EXIF orientations: the eight ways in which a camera stores a picture turned or mirrored. */
#ifndef HEDDLE_APPS_IMAGE_ORIENTATION_H
#define HEDDLE_APPS_IMAGE_ORIENTATION_H

#include <heddle/image_kernels.h>

enum { ORIENTATION_UPRIGHT = 1 };

/* What an EXIF block starts with in a JPEG file. Its size counts both zeros. */
#define EXIF_SIGNATURE "Exif\0"

/* 1 to 8, or 0 if the bytes are no EXIF block with its signature, or name no valid orientation. */
int orientation_from_exif(const uint8_t *block, size_t bytes);
/* From the stored size to the upright one, or back. */
image_size orientation_turn_size(int orientation, image_size size);
void orientation_make_upright(int orientation, const uint8_t *stored, image_size stored_size,
                              uint8_t *upright);

#endif
