/* Writing FP64 values as a .npy file of version 1.0. */
#include "cli.h"
#include "npy.h"
#include "output_file.h"
#include "paths.h"
#include "standard_output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PREAMBLE_BYTES = 10, DATA_ALIGNMENT = 64 };

static FILE *standard_output; /* once it is taken for the array */

/* The static functions return 0 or an errno value. */
static int write_stream(FILE *stream, const npy_shape *shape, const double *values) {
    char dict[sizeof(npy_shape_text) + DATA_ALIGNMENT];
    const int length =
        snprintf(dict, sizeof dict, "{'descr': '%cf8', 'fortran_order': False, 'shape': %s, }",
                 __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', npy_describe_shape(shape).text);
    const int padded = ((PREAMBLE_BYTES + length) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - PREAMBLE_BYTES;
    size_t count = 1;
    for (size_t i = 0; i < shape->rank; i++) count *= shape->sides[i];
    if (fprintf(stream, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, padded & 0xFF, padded >> 8, padded - 1, dict) < 0 ||
        (count && fwrite(values, sizeof *values, count, stream) != count))
        return errno_or_io();
    return 0;
}

/* A pipe or a device, such as /dev/null, must be written to and not replaced. */
static int write_in_place(const char *path, const npy_shape *shape, const double *values) {
    FILE *stream = standard_output ? standard_output : fopen(path, "wbe");
    standard_output = NULL;
    if (!stream) return errno_or_io();
    const int error = write_stream(stream, shape, values);
    return fclose(stream) == 0 || error ? error : errno_or_io();
}

/* With no `shape`, it only tries to begin. */
static int write_whole(const char *path, const npy_shape *shape, const double *values) {
    output_file file;
    int error = output_file_open(&file, path);
    if (error) return error;
    if (shape) error = write_stream(file.stream, shape, values);
    if (shape && !error) return output_file_commit(&file);
    output_file_discard(&file);
    return error;
}

static int report(const char *path, int error) {
    return error ? cli_error("%s: cannot write the file: %s", path, strerror(error)) : CLI_OK;
}

int npy_prepare_output(const char *path, char *const *inputs, size_t input_count) {
    if (is_standard_output(path)) {
        standard_output = take_standard_output(inputs, input_count);
        return standard_output ? CLI_OK : CLI_FAILED;
    }
    struct stat output, input;
    if (stat(path, &output) != 0)
        return report(path, errno == ENOENT ? write_whole(path, NULL, NULL) : errno);
    if (S_ISDIR(output.st_mode)) return report(path, EISDIR);
    for (size_t i = 0; i < input_count; i++)
        if (stat(inputs[i], &input) == 0 && is_same_file(&input, &output))
            return cli_error("%s: the output would replace the input %s; give it another name", path,
                             inputs[i]);
    if (access(path, W_OK) != 0) return report(path, errno);
    return S_ISREG(output.st_mode) ? report(path, write_whole(path, NULL, NULL)) : CLI_OK;
}

int npy_write(const char *path, const npy_shape *shape, const double *values) {
    struct stat output;
    const bool special = standard_output || (stat(path, &output) == 0 && !S_ISREG(output.st_mode));
    return report(path, (special ? write_in_place : write_whole)(path, shape, values));
}
