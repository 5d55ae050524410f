/* PNG files, through libpng. */
#include "formats.h"
#include "orientation.h"

#include <errno.h>
#include <png.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { SIGNATURE_BYTES = 8, CHUNK_HEAD_BYTES = 8, CHUNK_CRC_BYTES = 4, MAX_EXIF_BYTES = 65536 };
enum { DEFLATE_BEST_RATIO = 1032, SPARE_BYTES = 256 * 1024 };
enum { OUTPUT_CHUNK_BYTES = 128 * 1024 };

static void on_error(png_structp png, png_const_charp text) {
    image_fail(png_get_error_ptr(png), "%s", text);
    png_longjmp(png, 1);
}

/* libpng warns only of what leaves the pixels whole. */
static void on_warning(png_structp png, png_const_charp text) { (void)png, (void)text; }

/* ---- Reading ---- */

typedef struct png_source {
    FILE *file;
    size_t allowance; /* the compressed bytes that the current row may still take */
} png_source;

/* After the last row, libpng would inflate whatever is left of the pixels' stream, and drop it. */
static void read_bytes(png_structp png, png_bytep to, size_t bytes) {
    png_source *source = png_get_io_ptr(png);
    if (png_get_io_state(png) & PNG_IO_CHUNK_DATA &&
        png_get_io_chunk_type(png) == png_get_uint_32((png_const_bytep) "IDAT")) {
        if (bytes > source->allowance) png_error(png, "it holds far more pixel data than its size needs");
        source->allowance -= bytes;
    }
    if (fread(to, 1, bytes, source->file) != bytes)
        png_error(png, ferror(source->file) ? strerror(errno) : "the file is truncated");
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
    png_source *source = png_get_io_ptr(png);
    const size_t row_allowance = 2 * png_get_rowbytes(png, info) + SPARE_BYTES;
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
        for (size_t y = 0; y < image->size.height; y++) {
            source->allowance = row_allowance;
            png_read_row(png, image->pixels + y * pitch, NULL);
        }
    source->allowance = SIZE_MAX; /* what follows the stream is only skipped */
    png_read_end(png, NULL);
}

static bool try_read(png_structp png, png_infop info, png_source *source, stored_image *image) {
    if (setjmp(png_jmpbuf(png))) return false;
    png_set_read_fn(png, source, read_bytes);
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
        image->orientation = find_orientation(fileno(source->file));
        image->least_bytes = png_get_rowbytes(png, info) / DEFLATE_BEST_RATIO * image->size.height;
    }
    return true;
}

bool read_png(FILE *file, stored_image *image, image_error *error) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    const bool read =
        info ? try_read(png, info, &(png_source){file, SIZE_MAX}, image) : image_fail(error, "out of memory");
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
