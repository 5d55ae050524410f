#include "image_file.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

bool image_fail(image_error *error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(error->text, sizeof error->text, format, values);
    va_end(values);
    return false;
}

bool image_size_allowed(image_size size) {
    return size.width <= IMAGE_MAX_SIDE && size.height <= IMAGE_MAX_SIDE &&
           (uint64_t)size.width * size.height <= IMAGE_MAX_PIXELS;
}

FILE *image_open(const char *path, image_format *format, image_error *error) {
    FILE *file = fopen(path, "rbe");
    unsigned char start[4] = {0};
    const ssize_t length = file ? pread(fileno(file), start, sizeof start, 0) : -1;
    if (length < 0) {
        image_fail(error, "cannot read the file: %s", strerror(errno));
        if (file) fclose(file);
        return NULL;
    }
    if (memcmp(start, "\x89PNG", 4) == 0)
        *format = FORMAT_PNG;
    else if (memcmp(start, "\xFF\xD8\xFF", 3) == 0)
        *format = FORMAT_JPEG;
    else if (memcmp(start, "\x00\x05\x16\x07", 4) == 0)
        *format = FORMAT_APPLE_DOUBLE;
    else
        *format = length == 0 ? FORMAT_EMPTY : FORMAT_OTHER;
    return file;
}
