/* Files that appear whole or not at all. Each is written without a name, so that even SIGKILL leaves nothing;
 * where the file system cannot do that, under a temporary name. */
#ifndef HEDDLE_APPS_OUTPUT_FILE_H
#define HEDDLE_APPS_OUTPUT_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* Something to remove if a signal ends the process. */
typedef struct leftover {
    void (*remove)(const struct leftover *self);
    const char *path;
    struct leftover *next;
} leftover;

/* From now on a signal that ends the process removes the leftovers first, and a closed pipe or a limit on a
 * file's size is an error from the write. Call it once, before any other thread exists. */
bool output_files_guard(void);
void leftover_add(leftover *self);
/* Removes it now, if `removes`, and never beside the signal's own removal. */
void leftover_end(const leftover *self, bool removes);
/* Adds the temporary files that hd_trace_write may make for this path, for good. */
void leftover_add_trace(const char *path);

typedef struct output_file {
    leftover unfinished; /* its `path` is the final one */
    FILE *stream;
    char *temporary_path; /* NULL while it has no name */
    bool only_new;        /* set it for a commit that gives EEXIST, and replaces nothing */
} output_file;

/* These two return 0 or an errno value. After a failure there is nothing to close, and `path` is as it was.
 * A commit fails if any write to the stream has. */
int output_file_open(output_file *file, const char *path);
int output_file_commit(output_file *file);
void output_file_discard(output_file *file);

#endif
