/* Files that appear whole or not at all: each is written under a temporary name, then renamed. */
#ifndef HEDDLE_APPS_OUTPUT_FILE_H
#define HEDDLE_APPS_OUTPUT_FILE_H

#include <stdbool.h>
#include <stdio.h>

typedef struct output_file {
    FILE *stream;
    const char *path;
    char *temporary_path;
    struct output_file *next; /* among the open ones */
} output_file;

/* From now on a signal that ends the process removes the temporary files first. Call it once, before any
 * other thread exists. */
bool output_files_guard(void);

/* These two return 0 or an errno value. After a failure there is nothing to close, and `path` is as it was.
 */
int output_file_open(output_file *file, const char *path);
int output_file_commit(output_file *file);
void output_file_discard(output_file *file);

#endif
