#include "codec.h"

#include "formats.h"
#include "orientation.h"
#include "output_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool codec_available(image_error *error) {
    (void)error;
    return true;
}

static bool read_file(const char *path, stored_image *image, image_error *error) {
    image_format format = FORMAT_OTHER;
    FILE *file = image_open(path, &format, error);
    if (!file) return false;
    bool read = false;
    if (format == FORMAT_PNG)
        read = read_png(file, image, error);
    else if (format == FORMAT_JPEG)
        read = read_jpeg(file, image, error);
    else
        image_fail(error, format == FORMAT_EMPTY ? "the file is empty" : "not a PNG or JPEG image");
    fclose(file);
    return read;
}

bool codec_probe(const char *path, image_header *header, image_error *error) {
    stored_image image = {0};
    if (!read_file(path, &image, error)) return false;
    if (!image_size_allowed(image.size))
        return image_fail(error, "%zux%zu is too large: the limits are %d pixels a side and %d in all",
                          image.size.width, image.size.height, IMAGE_MAX_SIDE, IMAGE_MAX_PIXELS);
    struct stat file; /* before any memory is spent on the pixels */
    if (stat(path, &file) == 0 && (size_t)file.st_size < image.least_bytes)
        return image_fail(error, "the file is truncated: %zu bytes cannot hold %zux%zu pixels",
                          (size_t)file.st_size, image.size.width, image.size.height);
    header->orientation = image.orientation ? image.orientation : ORIENTATION_UPRIGHT;
    header->size = orientation_turn_size(header->orientation, image.size);
    return true;
}

bool codec_decode(const char *path, const image_header *header, uint8_t *pixels, image_error *error) {
    stored_image image = {.size = orientation_turn_size(header->orientation, header->size), .pixels = pixels};
    if (header->orientation == ORIENTATION_UPRIGHT) return read_file(path, &image, error);
    image.pixels = malloc(image_bytes(image.size));
    if (!image.pixels) return image_fail(error, "out of memory");
    const bool read = read_file(path, &image, error);
    if (read) orientation_make_upright(header->orientation, image.pixels, image.size, pixels);
    free(image.pixels);
    return read;
}

bool codec_encode(const char *path, const uint8_t *pixels, image_size size, image_error *error) {
    output_file file;
    int number = output_file_open(&file, path);
    if (number)
        return image_fail(error, "%s", number == ENOTSUP ? "it is not a regular file" : strerror(number));
    if (!write_png(file.stream, pixels, size, error)) {
        output_file_discard(&file);
        return false;
    }
    number = output_file_commit(&file);
    return number == 0 || image_fail(error, "%s", strerror(number));
}
