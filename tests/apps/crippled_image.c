/* The image sample with two handicaps: it has no codecs, and off the main thread `invert` gets one bit wrong.
 */
#include "image/image.h"

#include <heddle/image_kernels.h>
#include <stdbool.h>

static _Thread_local bool on_main_thread;

/* The linker's --wrap gives these their names. */
void __real_image_filter_cpu(image_filter filter, const uint8_t *in, uint8_t *out, image_band band);
void __wrap_image_filter_cpu(image_filter filter, const uint8_t *in, uint8_t *out, image_band band);

void __wrap_image_filter_cpu(image_filter filter, const uint8_t *in, uint8_t *out, image_band band) {
    __real_image_filter_cpu(filter, in, out, band);
    if (filter == IMAGE_INVERT && !on_main_thread) out[image_bytes(band.size) - 1] ^= 1;
}

int main(int argc, char **argv) {
    on_main_thread = true;
    return image_command(argc, argv);
}
