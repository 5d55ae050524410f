/* Where a path leads. */
#ifndef HEDDLE_APPS_PATHS_H
#define HEDDLE_APPS_PATHS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* With the last slash; 0 if there is none. */
int folder_length(const char *path);
/* Finds the file that a shell's `>` would write, which need not exist. Returns 0 or an errno value. */
int follow_links(const char *path, char target[static PATH_MAX]);
bool is_same_file(const struct stat *a, const struct stat *b);

#endif
