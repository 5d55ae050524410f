/* The arithmetic of each filter for one pixel or sample, compiled both as C and as device code. */
#ifndef HEDDLE_IMAGE_PIXEL_H
#define HEDDLE_IMAGE_PIXEL_H

#include "inline.h"

#include <heddle/image_kernels.h>

/* Three rows of an image. Beyond an edge, the edge repeats. */
typedef struct pixel_rows {
    const uint8_t *above, *middle, *below;
} pixel_rows;

KERNEL_FUNCTION pixel_rows pixel_rows_around(const uint8_t *image, image_band band, size_t y) {
    const size_t pitch = band.size.width * IMAGE_CHANNELS;
    const uint8_t *middle = image + y * pitch;
    const pixel_rows rows = {y > 0 || band.has_above ? middle - pitch : middle, middle,
                             y + 1 < band.size.height || band.has_below ? middle + pitch : middle};
    return rows;
}

/* BT.601 weights in 256ths. They sum to 256, so grey stays as it is, and the sum fits 16-bit lanes. */
KERNEL_FUNCTION uint8_t pixel_luma(const uint8_t *rgb) {
    return (uint8_t)((uint16_t)(77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8);
}

KERNEL_FUNCTION int16_t pixel_121(int first, int second, int third) {
    return (int16_t)(first + 2 * second + third);
}

KERNEL_FUNCTION int16_t pixel_column(pixel_rows rows, size_t at) {
    return pixel_121(rows.above[at], rows.middle[at], rows.below[at]);
}

KERNEL_FUNCTION int16_t pixel_distance(int16_t first, int16_t second) {
    const int16_t difference = (int16_t)(first - second);
    return (int16_t)(difference < 0 ? -difference : difference);
}

/* One sample of a filter that treats the channels alike. `left`, `at` and `right` are the offsets in a row of
 * the sample and of its neighbours in the same channel. */
KERNEL_FUNCTION uint8_t pixel_sample(image_filter filter, pixel_rows rows, size_t left, size_t at,
                                     size_t right) {
    if (filter == IMAGE_INVERT) return (uint8_t)(255 - rows.middle[at]);
    const int16_t west = pixel_column(rows, left), east = pixel_column(rows, right);
    if (filter == IMAGE_BLUR)
        return (uint8_t)((int16_t)(pixel_121(west, pixel_column(rows, at), east) + 8) >> 4);
    const int16_t north = pixel_121(rows.above[left], rows.above[at], rows.above[right]);
    const int16_t south = pixel_121(rows.below[left], rows.below[at], rows.below[right]);
    const int16_t gradient = (int16_t)(pixel_distance(east, west) + pixel_distance(south, north));
    return (uint8_t)(gradient < 255 ? gradient : 255);
}

KERNEL_FUNCTION int pixel_uses_luma(image_filter filter) {
    return filter == IMAGE_GRAY || filter == IMAGE_THRESHOLD;
}

/* Writes pixel `x` of the output row `out`. */
KERNEL_FUNCTION void pixel_filter(image_filter filter, pixel_rows rows, size_t x, size_t width,
                                  uint8_t *out) {
    const size_t at = x * IMAGE_CHANNELS;
    if (pixel_uses_luma(filter)) {
        const uint8_t luma = pixel_luma(rows.middle + at);
        const uint8_t value = filter == IMAGE_GRAY ? luma : (uint8_t)(luma >= 128 ? 255 : 0);
        out[at] = out[at + 1] = out[at + 2] = value;
        return;
    }
    const size_t left = x > 0 ? at - IMAGE_CHANNELS : at, right = x + 1 < width ? at + IMAGE_CHANNELS : at;
    for (size_t c = 0; c < IMAGE_CHANNELS; c++)
        out[at + c] = pixel_sample(filter, rows, left + c, at + c, right + c);
}

#endif
