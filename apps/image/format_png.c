/* PNG files, through libpng. */
#include "formats.h"
#include "orientation.h"

#include <errno.h>
#include <png.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { SIGNATURE_BYTES = 8, CHUNK_HEAD_BYTES = 8, CHUNK_CRC_BYTES = 4, MAX_EXIF_BYTES = 65536 };
enum { OUTPUT_CHUNK_BYTES = 128 * 1024 };

static void on_error(png_structp png, png_const_charp text) {
    image_fail(png_get_error_ptr(png), "%s", text);
    png_longjmp(png, 1);
}

/* libpng warns only of what leaves the pixels whole. */
static void on_warning(png_structp png, png_const_charp text) { (void)png, (void)text; }

/* ---- Reading ---- */

static void read_bytes(png_structp png, png_bytep to, size_t bytes) {
    FILE *file = png_get_io_ptr(png);
    if (fread(to, 1, bytes, file) != bytes)
        png_error(png, ferror(file) ? strerror(errno) : "the file is truncated");
}

static int read_exif_chunk(int file, off_t at, size_t bytes) {
    uint8_t block[sizeof EXIF_SIGNATURE + MAX_EXIF_BYTES];
    memcpy(block, EXIF_SIGNATURE, sizeof EXIF_SIGNATURE);
    uint8_t *content = block + sizeof EXIF_SIGNATURE;
    const ssize_t length = pread(file, content, bytes < MAX_EXIF_BYTES ? bytes : MAX_EXIF_BYTES, at);
    if (length < 0) return 0;
    /* The chunk should not repeat JPEG's signature, but some programs write it so. */
    const int orientation = orientation_from_exif(content, (size_t)length);
    return orientation ? orientation : orientation_from_exif(block, sizeof EXIF_SIGNATURE + (size_t)length);
}

/* eXIf may follow the pixels, where libpng gets only by inflating them all. This hops over them. */
static int find_orientation(int file) {
    uint8_t head[CHUNK_HEAD_BYTES];
    for (off_t at = SIGNATURE_BYTES; pread(file, head, sizeof head, at) == (ssize_t)sizeof head;) {
        const png_uint_32 bytes = png_get_uint_32(head);
        const uint8_t *type = head + sizeof bytes;
        if (memcmp(type, "eXIf", 4) == 0) return read_exif_chunk(file, at + CHUNK_HEAD_BYTES, bytes);
        if (memcmp(type, "IEND", 4) == 0 || type[0] == 0) break;
        at += CHUNK_HEAD_BYTES + (off_t)bytes + CHUNK_CRC_BYTES;
    }
    return 0;
}

static void read_pixels(png_structp png, png_infop info, const stored_image *image) {
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const size_t pitch = image->size.width * IMAGE_CHANNELS;
    if (png_get_rowbytes(png, info) != pitch || png_get_image_height(png, info) != image->size.height)
        png_error(png, IMAGE_CHANGED_TEXT);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < image->size.height; y++) png_read_row(png, image->pixels + y * pitch, NULL);
    png_read_end(png, NULL);
}

static bool try_read(png_structp png, png_infop info, FILE *file, stored_image *image) {
    if (setjmp(png_jmpbuf(png))) return false;
    png_set_read_fn(png, file, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX,
                        PNG_UINT_31_MAX); /* codec.c applies ours, with a clearer error */
    /* Skips, whatever their size, the chunks that do not hold pixels: gamma, profiles, text and the rest. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_chunk_malloc_max(png, 0);
    png_read_info(png, info);
    if (image->pixels) {
        read_pixels(png, info, image);
    } else {
        image->size = (image_size){png_get_image_width(png, info), png_get_image_height(png, info)};
        image->orientation = find_orientation(fileno(file));
    }
    return true;
}

bool read_png(FILE *file, stored_image *image, image_error *error) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    const bool read = info ? try_read(png, info, file, image) : image_fail(error, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
    return read;
}

/* ---- Writing ---- */

static void write_bytes(png_structp png, png_bytep from, size_t bytes) {
    if (fwrite(from, 1, bytes, png_get_io_ptr(png)) != bytes) png_error(png, strerror(errno));
}

static bool try_write(png_structp png, png_infop info, FILE *file, const uint8_t *pixels, image_size size) {
    if (setjmp(png_jmpbuf(png))) return false;
    png_set_write_fn(png, file, write_bytes, NULL);
    /* Encoding is the slowest stage by far, and with these it is several times faster than by default. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    png_set_compression_level(png, Z_BEST_SPEED);
    png_set_compression_strategy(png, Z_DEFAULT_STRATEGY);
    png_set_compression_buffer_size(png, OUTPUT_CHUNK_BYTES);
    png_set_IHDR(png, info, (png_uint_32)size.width, (png_uint_32)size.height, 8, PNG_COLOR_TYPE_RGB,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);
    for (size_t y = 0; y < size.height; y++) png_write_row(png, pixels + y * size.width * IMAGE_CHANNELS);
    png_write_end(png, NULL);
    return true;
}

bool write_png(FILE *file, const uint8_t *pixels, image_size size, image_error *error) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    const bool written = info ? try_write(png, info, file, pixels, size) : image_fail(error, "out of memory");
    png_destroy_write_struct(&png, &info);
    return written;
}
