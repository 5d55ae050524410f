#include "combine_loops.h"

#include <string.h>

void combine_cpu(int combine, int type, void *into, const void *from, size_t count) {
    combine_strided(combine, type, into, from, 0, count, 1);
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* What is filled doubles until it is worth a memcpy, and then stays in the cache. */
static void repeat_in_row(void *to, size_t bytes, const void *element, size_t element_bytes) {
    enum { LONG_RUN = 16384 };
    if (!bytes || !element_bytes) return;
    size_t run = smaller(element_bytes, bytes);
    memcpy(to, element, run);
    for (size_t filled = run; filled < bytes;) {
        const size_t more = smaller(run, bytes - filled);
        memcpy((char *)to + filled, to, more);
        filled += more;
        if (run < LONG_RUN) run = filled;
    }
}

void repeat_cpu(repeat_area to, const void *element, size_t element_bytes) {
    for (size_t row = 0; row < to.bytes; row += to.pitch)
        repeat_in_row((char *)to.at + row, smaller(to.row_bytes, to.bytes - row), element, element_bytes);
}
