#include "orientation.h"

#include <libexif/exif-data.h>
#include <stdbool.h>
#include <string.h>

enum { TILE = 64 }; /* pixels a side: a tile's rows and columns both stay in the cache */

int orientation_from_exif(const uint8_t *block, size_t bytes) {
    if (bytes < sizeof EXIF_SIGNATURE || memcmp(block, EXIF_SIGNATURE, sizeof EXIF_SIGNATURE) != 0) return 0;
    ExifData *exif = exif_data_new();
    if (!exif) return 0;
    exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(exif, block, (unsigned)bytes);
    /* Directory 0 only: directory 1 describes the thumbnail. */
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    ExifLong value = 0;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort))
        value = exif_get_short(entry->data, exif_data_get_byte_order(exif));
    else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= sizeof(ExifLong))
        value = exif_get_long(entry->data, exif_data_get_byte_order(exif));
    exif_data_unref(exif);
    return value <= 8 ? (int)value : 0;
}

static bool swaps_axes(int orientation) { return orientation >= 5; }

image_size orientation_turn_size(int orientation, image_size size) {
    return swaps_axes(orientation) ? (image_size){size.height, size.width} : size;
}

static size_t tile_end(size_t start, size_t limit) { return start + TILE < limit ? start + TILE : limit; }

void orientation_make_upright(int orientation, const uint8_t *stored, image_size stored_size,
                              uint8_t *upright) {
    /* The stored corner that belongs at the top left, and the steps that lead away from it. */
    const bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    const ptrdiff_t pitch = (ptrdiff_t)stored_size.width * IMAGE_CHANNELS;
    const uint8_t *corner = stored + (from_right ? pitch - IMAGE_CHANNELS : 0) +
                            (from_bottom ? ((ptrdiff_t)stored_size.height - 1) * pitch : 0);
    const ptrdiff_t along_row = from_right ? -IMAGE_CHANNELS : IMAGE_CHANNELS;
    const ptrdiff_t along_column = from_bottom ? -pitch : pitch;
    const ptrdiff_t step_x = swaps_axes(orientation) ? along_column : along_row;
    const ptrdiff_t step_y = swaps_axes(orientation) ? along_row : along_column;

    const image_size size = orientation_turn_size(orientation, stored_size);
    for (size_t top = 0; top < size.height; top += TILE)
        for (size_t left = 0; left < size.width; left += TILE)
            for (size_t y = top; y < tile_end(top, size.height); y++)
                for (size_t x = left; x < tile_end(left, size.width); x++)
                    memcpy(upright + (y * size.width + x) * IMAGE_CHANNELS,
                           corner + (ptrdiff_t)y * step_y + (ptrdiff_t)x * step_x, IMAGE_CHANNELS);
}
