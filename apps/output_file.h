/* Files that appear whole or not at all. Each is written without a name, so that even SIGKILL leaves nothing;
 * where the file system cannot do that, under a temporary name. */
#ifndef HEDDLE_APPS_OUTPUT_FILE_H
#define HEDDLE_APPS_OUTPUT_FILE_H

#include "leftovers.h"

#include <limits.h>
#include <stdio.h>

typedef struct output_file {
    leftover unfinished;
    char path[PATH_MAX]; /* the final one, behind any links */
    FILE *stream;
    char *temporary_path; /* NULL while it has no name */
    bool only_new;        /* set it for a commit that gives EEXIST, and replaces nothing */
} output_file;

/* These two return 0 or an errno value. After a failure there is nothing to close, and `path` is as it was.
 * A link stays, and the file that it leads to is created or replaced; ENOTSUP if that is a pipe or a device.
 * A commit fails if any write to the stream has. */
int output_file_open(output_file *file, const char *path);
int output_file_commit(output_file *file);
void output_file_discard(output_file *file);

/* After a stream has failed, which need not set errno. */
int errno_or_io(void);

#endif
