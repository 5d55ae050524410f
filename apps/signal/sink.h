/* Where the decimated samples go. Functions give CLI_OK, or CLI_FAILED after a message. */
#ifndef HEDDLE_APPS_SIGNAL_SINK_H
#define HEDDLE_APPS_SIGNAL_SINK_H

#include "output_file.h"

/* A zeroed one takes samples and keeps none. */
typedef struct sample_sink {
    const char *name;
    FILE *stream;
    bool is_whole; /* a regular file appears whole or not at all; a pipe or a device is written in place */
    output_file whole;
} sample_sink;

/* Call it before any other thread exists. It refuses to replace the file `input`, which may be NULL. "-"
 * takes standard output, and what is printed from then on goes to standard error. */
int sink_open(sample_sink *sink, const char *path, char *input);
int sink_write(sample_sink *sink, const float *samples, size_t count);
int sink_commit(sample_sink *sink);
/* Does nothing after sink_commit. */
void sink_discard(sample_sink *sink);

#endif
