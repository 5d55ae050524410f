#include "sink.h"

#include "cli.h"
#include "npy/npy.h"
#include "standard_output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static int cannot_write(const sample_sink *sink, int error) {
    return cli_error("%s: cannot write the samples: %s", sink->name,
                     error == EPIPE ? "the reader has closed the pipe" : strerror(error));
}

static int begin_whole_file(sample_sink *sink) {
    const int error = output_file_open(&sink->whole, sink->name);
    if (error) return cannot_write(sink, error);
    sink->is_whole = true;
    sink->stream = sink->whole.stream;
    return CLI_OK;
}

int sink_open(sample_sink *sink, const char *path, char *input) {
    *sink = (sample_sink){.name = path};
    if (is_standard_output(path)) {
        sink->name = "standard output";
        sink->stream = take_standard_output(&input, input != NULL);
        return sink->stream ? CLI_OK : CLI_FAILED;
    }
    if (npy_prepare_output(path, &input, input != NULL)) return CLI_FAILED;
    struct stat found;
    if (stat(path, &found) != 0 || S_ISREG(found.st_mode)) return begin_whole_file(sink);
    sink->stream = fopen(path, "wbe");
    return sink->stream ? CLI_OK : cannot_write(sink, errno);
}

int sink_write(sample_sink *sink, const float *samples, size_t count) {
    if (!sink->stream) return CLI_OK;
    const bool has_reader = !sink->is_whole;
    if (fwrite(samples, sizeof *samples, count, sink->stream) != count ||
        (has_reader && fflush(sink->stream) != 0))
        return cannot_write(sink, errno);
    return CLI_OK;
}

int sink_commit(sample_sink *sink) {
    int error = 0;
    if (sink->is_whole)
        error = output_file_commit(&sink->whole);
    else if (sink->stream && fclose(sink->stream) != 0)
        error = errno;
    *sink = (sample_sink){.name = sink->name};
    return error ? cannot_write(sink, error) : CLI_OK;
}

void sink_discard(sample_sink *sink) {
    if (sink->is_whole)
        output_file_discard(&sink->whole);
    else if (sink->stream)
        fclose(sink->stream);
    *sink = (sample_sink){0};
}
