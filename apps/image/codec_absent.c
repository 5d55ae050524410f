/* codec.h for a build without the image libraries. */
#include "codec.h"

bool codec_available(image_error *error) {
    return image_fail(error,
                      "this build cannot read or write image files: install libpng-dev, libjpeg-dev and "
                      "libexif-dev and build again, or leave out the folders to filter generated frames");
}

bool codec_probe(const char *path, image_header *header, image_error *error) {
    (void)path, (void)header;
    return codec_available(error);
}

bool codec_decode(const char *path, const image_header *header, uint8_t *pixels, image_error *error) {
    (void)path, (void)header, (void)pixels;
    return codec_available(error);
}

bool codec_encode(const char *path, const uint8_t *pixels, image_size size, image_error *error) {
    (void)path, (void)pixels, (void)size;
    return codec_available(error);
}
