/* What the command removes when a signal ends it. */
#ifndef HEDDLE_APPS_LEFTOVERS_H
#define HEDDLE_APPS_LEFTOVERS_H

#include <stdbool.h>

/* The library's temporary files begin alike. */
#define TEMPORARY_PREFIX ".heddle-%ld-"

typedef struct leftover {
    void (*remove)(const struct leftover *self);
    const char *path;
    struct leftover *next;
} leftover;

/* From now on a signal that ends the process removes the leftovers first, and a closed pipe or a limit on a
 * file's size is an error from the write. Call it once, before any other thread exists. */
bool leftovers_guard(void);
void leftover_add(leftover *self);
/* Removes it now, if `removes`, and never beside the signal's own removal. */
void leftover_end(const leftover *self, bool removes);
/* Adds the temporary files that hd_trace_write may make for this path, for good. */
void leftover_add_trace(const char *path);
/* Between these two, a signal removes nothing. */
void leftovers_hold(void);
void leftovers_release(void);

#endif
