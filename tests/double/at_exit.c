/* Fails any program over the double that has broken a rule or leaked, whatever its cases said. */
#include "double.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((destructor)) static void check_the_double(void) {
    const char *const rule = double_take_misuse();
    bool failed = rule;
    if (rule) fprintf(stderr, "the double was misused: %s\n", rule);
    /* Some cases keep streams of their own. Those in cases/ count streams too. */
    for (double_kind kind = 0; kind < DOUBLE_STREAM; kind++) {
        if (!double_alive(kind)) continue;
        fprintf(stderr, "%zu %s have leaked\n", double_alive(kind), double_kind_name(kind));
        failed = true;
    }
    fflush(NULL);
    if (failed) _exit(EXIT_FAILURE);
}
