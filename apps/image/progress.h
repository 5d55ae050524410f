/* A progress line on stderr, shown only if that is a terminal. For the main thread. */
#ifndef HEDDLE_APPS_IMAGE_PROGRESS_H
#define HEDDLE_APPS_IMAGE_PROGRESS_H

#include <stddef.h>

void progress_show(const char *activity, size_t done, size_t total);
/* Call before printing anything else. */
void progress_clear(void);

#endif
