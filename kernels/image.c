/* The image filters on a CPU, as loops that compilers vectorise. */
#include "image_pixel.h"

#include <string.h>

/* Inlined with a constant `filter`, which leaves no branch in the inner loops. */
KERNEL_FUNCTION void filter_rows(image_filter filter, const uint8_t *restrict in, uint8_t *restrict out,
                                 image_band band) {
    const image_size size = band.size;
    const size_t pitch = size.width * IMAGE_CHANNELS;
    for (size_t y = 0; y < size.height; y++, out += pitch) {
        const pixel_rows rows = pixel_rows_around(in, band, y);
        if (pixel_uses_luma(filter)) {
            for (size_t x = 0; x < size.width; x++) pixel_filter(filter, rows, x, size.width, out);
            continue;
        }
        pixel_filter(filter, rows, 0, size.width, out);
        for (size_t at = IMAGE_CHANNELS; at < pitch - IMAGE_CHANNELS; at++)
            out[at] = pixel_sample(filter, rows, at - IMAGE_CHANNELS, at, at + IMAGE_CHANNELS);
        pixel_filter(filter, rows, size.width - 1, size.width, out);
    }
}

KERNEL_FUNCTION void filter_image(image_filter filter, const uint8_t *restrict in, uint8_t *restrict out,
                                  image_band band) {
    switch (filter) {
    case IMAGE_GRAY: filter_rows(IMAGE_GRAY, in, out, band); break;
    case IMAGE_BLUR: filter_rows(IMAGE_BLUR, in, out, band); break;
    case IMAGE_SOBEL: filter_rows(IMAGE_SOBEL, in, out, band); break;
    case IMAGE_THRESHOLD: filter_rows(IMAGE_THRESHOLD, in, out, band); break;
    default: filter_rows(IMAGE_INVERT, in, out, band); break;
    }
}

#ifdef __x86_64__
/* Baseline x86-64 has no byte shuffle to pull RGB apart with. This is chosen by hand because the resolver of
 * `target_clones` runs before ThreadSanitizer has started, and crashes. */
__attribute__((target("avx2"))) static void filter_image_avx2(image_filter filter, const uint8_t *restrict in,
                                                              uint8_t *restrict out, image_band band) {
    filter_image(filter, in, out, band);
}
#endif

void image_filter_cpu(image_filter filter, const uint8_t *in, uint8_t *out, image_band band) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        filter_image_avx2(filter, in, out, band);
        return;
    }
#endif
    filter_image(filter, in, out, band);
}

void image_draw_frame(size_t number, uint8_t *out, image_size size) {
    for (size_t y = 0; y < size.height; y++) {
        const uint8_t row = (uint8_t)(y + 2 * number);
        uint8_t column = (uint8_t)(3 * number);
        for (size_t x = 0; x < size.width; x++, column++, out += IMAGE_CHANNELS) {
            out[0] = column;
            out[1] = row;
            out[2] = column ^ row;
        }
    }
}

/* One-to-one in each argument, so a change within one word always reaches the result. */
static uint64_t fold_word(uint64_t checksum, const uint8_t *data, size_t bytes) {
    uint64_t word = 0;
    memcpy(&word, data, bytes);
    checksum = (checksum ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return checksum ^ checksum >> 32;
}

uint64_t image_checksum(uint64_t checksum, const void *data, size_t bytes) {
    const uint8_t *at = data;
    for (; bytes > sizeof checksum; at += sizeof checksum, bytes -= sizeof checksum)
        checksum = fold_word(checksum, at, sizeof checksum);
    return fold_word(checksum, at, bytes);
}
