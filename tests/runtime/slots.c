/* Tables that are made at nearby times and addresses must not share handles. The clock here is the test's. */
#include "slots.h"
#include "os.h"

#include <stdio.h>

enum { TABLES = 16, TIMES = 128 };

static int64_t now_ns;

int64_t clock_ns(void) { return now_ns; }
void *calloc_aligned(size_t bytes) { return calloc(1, bytes); }

int main(void) {
    static slots tables[TABLES];
    static uint64_t seen[TABLES * TIMES];
    size_t count = 0;
    for (now_ns = 0; now_ns < TIMES; now_ns++)
        for (size_t i = 0; i < TABLES; i++) {
            slots_init(&tables[i], sizeof(slot));
            for (size_t earlier = 0; earlier < count; earlier++)
                if (seen[earlier] == tables[i].first_generation) {
                    printf("tables %zu and %zu start at the same generation\n", earlier, count);
                    return EXIT_FAILURE;
                }
            seen[count++] = tables[i].first_generation;
        }
    return EXIT_SUCCESS;
}
