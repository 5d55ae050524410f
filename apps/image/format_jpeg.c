/* JPEG files, through libjpeg. */
#include "formats.h"
#include "orientation.h"

#include <jpeglib.h>
/* after jpeglib.h, whose version decides the message numbers */
#include <jerror.h>
#include <setjmp.h>
#include <string.h>
#include <unistd.h>

enum { INKS = 4, MAX_SEGMENT_BYTES = 0xFFFF, MAX_SCANS = 200 };

typedef struct jpeg_reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr handlers;
    jmp_buf on_error;
    struct jpeg_progress_mgr progress;
    FILE *file;
    int orientation;
    image_error *error;
} jpeg_reader;

static _Noreturn void give_up(jpeg_reader *reader, const char *cause) {
    image_fail(reader->error, "%s", cause);
    longjmp(reader->on_error, 1);
}

static void on_error(j_common_ptr jpeg) {
    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);
    give_up(jpeg->client_data, jpeg->err->msg_code == JWRN_JPEG_EOF ? "the file is truncated" : text);
}

/* Bytes left over behind a scan mean that the decoder lost its place, unless they are a camera's padding: a
 * few, or one value repeated. They end where the decoder now stands. */
static bool stray_bytes_are_harmless(const jpeg_reader *reader, int count) {
    enum { FEW = 8, COMPARED = 64 };
    if (!reader->jpeg.input_scan_number || count <= FEW) return true;
    unsigned char last[COMPARED];
    const size_t bytes = count - FEW < COMPARED ? (size_t)(count - FEW) : COMPARED;
    const off_t from = ftello(reader->file) - (off_t)(reader->jpeg.src->bytes_in_buffer + bytes);
    return pread(fileno(reader->file), last, bytes, from) == (ssize_t)bytes &&
           memcmp(last, last + 1, bytes - 1) == 0;
}

/* Where data is missing, libjpeg only warns and makes up pixels. So a warning is an error, except for the
 * quirks of cameras and editors that leave the picture whole. */
static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool harmless = (code == JWRN_EXTRANEOUS_DATA &&
                           stray_bytes_are_harmless(jpeg->client_data, jpeg->err->msg_parm.i[0])) ||
                          code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless) on_error(jpeg);
}

/* A scan of a few bytes can take a pass over the whole picture. */
static void limit_scans(j_common_ptr jpeg) {
    jpeg_reader *reader = jpeg->client_data;
    if (reader->jpeg.input_scan_number <= MAX_SCANS) return;
    image_fail(reader->error, "it has too many scans: the limit is %d", MAX_SCANS);
    longjmp(reader->on_error, 1);
}

static uint8_t next_byte(j_decompress_ptr jpeg) {
    if (!jpeg->src->bytes_in_buffer) jpeg->src->fill_input_buffer(jpeg);
    jpeg->src->bytes_in_buffer--;
    return *jpeg->src->next_input_byte++;
}

/* XMP lives in APP1 segments too, and may come first. jpeg_save_markers takes the square of their number. */
static boolean read_app1(j_decompress_ptr jpeg) {
    jpeg_reader *reader = jpeg->client_data;
    uint8_t segment[MAX_SEGMENT_BYTES];
    const size_t high = next_byte(jpeg), length = high << 8 | next_byte(jpeg);
    size_t bytes = 0;
    while (bytes + 2 < length) segment[bytes++] = next_byte(jpeg);
    if (!reader->orientation && bytes) reader->orientation = orientation_from_exif(segment, bytes);
    return TRUE;
}

/* Huffman coding spends a bit or more on each block; arithmetic coding need not. */
static size_t least_bytes(j_decompress_ptr jpeg) {
    return jpeg->arith_code
               ? 0
               : (size_t)jpeg->comp_info->width_in_blocks * jpeg->comp_info->height_in_blocks / 8;
}

/* Files with Adobe's marker store 255 for no ink; the others store 0. */
static void inks_to_rgb(const uint8_t *inks, uint8_t *rgb, size_t width, bool adobe) {
    const unsigned flip = adobe ? 0 : 255;
    for (size_t x = 0; x < width; x++, inks += INKS, rgb += IMAGE_CHANNELS)
        for (size_t c = 0; c < IMAGE_CHANNELS; c++)
            rgb[c] = (uint8_t)(((inks[c] ^ flip) * (inks[INKS - 1] ^ flip) + 127) / 255);
}

static void read_pixels(jpeg_reader *reader, const stored_image *image) {
    j_decompress_ptr jpeg = &reader->jpeg;
    if (jpeg->image_width != image->size.width || jpeg->image_height != image->size.height)
        give_up(reader, IMAGE_CHANGED_TEXT);
    const bool inked = jpeg->num_components == INKS;
    jpeg->out_color_space = inked ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(jpeg);
    /* All scans have been read or begun by now, and a component gets its table with its first. */
    for (int c = 0; c < jpeg->num_components; c++)
        if (!jpeg->comp_info[c].quant_table) give_up(reader, "a colour component has no data");
    JSAMPARRAY inks = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, jpeg->output_width * INKS, 1);
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = image->pixels + jpeg->output_scanline * image->size.width * IMAGE_CHANNELS;
        jpeg_read_scanlines(jpeg, inked ? inks : &row, 1);
        if (inked) inks_to_rgb(inks[0], row, image->size.width, jpeg->saw_Adobe_marker);
    }
    jpeg_finish_decompress(jpeg);
}

static bool try_read(jpeg_reader *reader, FILE *file, stored_image *image) {
    reader->file = file;
    if (setjmp(reader->on_error)) return false;
    jpeg_create_decompress(&reader->jpeg);
    jpeg_stdio_src(&reader->jpeg, file);
    reader->progress.progress_monitor = limit_scans;
    reader->jpeg.progress = &reader->progress;
    if (!image->pixels) jpeg_set_marker_processor(&reader->jpeg, JPEG_APP0 + 1, read_app1);
    jpeg_read_header(&reader->jpeg, TRUE);
    if (image->pixels) {
        read_pixels(reader, image);
    } else {
        image->size = (image_size){reader->jpeg.image_width, reader->jpeg.image_height};
        image->orientation = reader->orientation;
        image->least_bytes = least_bytes(&reader->jpeg);
    }
    return true;
}

bool read_jpeg(FILE *file, stored_image *image, image_error *error) {
    jpeg_reader reader = {.error = error};
    reader.jpeg.err = jpeg_std_error(&reader.handlers);
    reader.jpeg.client_data = &reader;
    reader.handlers.error_exit = on_error;
    reader.handlers.emit_message = on_message;
    const bool read = try_read(&reader, file, image);
    jpeg_destroy_decompress(&reader.jpeg);
    return read;
}
