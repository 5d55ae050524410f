/* Memory for input, whose size a header or an option has claimed. */
#include "cli.h"

#include <stdlib.h>
#include <sys/sysinfo.h>

/* Linux grants each allocation that would fit alone, and kills the process once they are all in use. */
void *cli_allocate(const char *source, size_t rows, size_t columns, size_t each) {
    static double granted;
    const double bytes = (double)rows * (double)columns * (double)each, gib = 0x1p30;
    struct sysinfo machine = {0};
    sysinfo(&machine);
    const double limit = ((double)machine.totalram + (double)machine.totalswap) * machine.mem_unit;
    if (granted + bytes > limit) {
        cli_error("%s: too large: with it the data take %.1f GiB of memory, and this machine has %.1f GiB",
                  source, (granted + bytes) / gib, limit / gib);
        return NULL;
    }
    void *memory = calloc(rows && columns ? rows * columns : 1, each);
    if (memory)
        granted += bytes;
    else
        cli_error("%s: too large: out of memory for its %.0f bytes", source, bytes);
    return memory;
}
