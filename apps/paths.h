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

/* Where an output will be put, whether or not a file is there yet. */
typedef struct place_of_file {
    struct stat folder;
    char name[NAME_MAX + 1];
} place_of_file;

/* False if it has none, which comes up again when it is written. */
bool find_place(const char *path, place_of_file *found);
bool lead_to_one_place(const char *first, const char *second);

#endif
