/* Opening a .npy file: a magic string, a version, a length, and a Python dict that describes the array. */
#include "cli.h"
#include "npy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 20 };
/* No data bounds the sides of an empty array, yet a sample may need a vector of that length. */
enum { MAX_EMPTY_SIDE = 1 << 26 };
static const size_t MAX_VALUES = (size_t)1 << 40;

typedef struct span {
    const char *start;
    size_t length;
} span;

static bool span_is(span text, const char *word) {
    return strlen(word) == text.length && strncmp(text.start, word, text.length) == 0;
}

/* Each of these skips blanks, and moves past what it takes. */

static bool take(const char **at, const char *word) {
    *at += strspn(*at, " \t\r\n");
    if (strncmp(*at, word, strlen(word)) != 0) return false;
    *at += strlen(word);
    return true;
}

static bool take_string(const char **at, span *text) {
    if (!take(at, "'") && !take(at, "\"")) return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end) return false;
    *text = (span){*at, (size_t)(end - *at)};
    *at = end + 1;
    return true;
}

static bool take_shape(const char **at, npy_shape *shape) {
    if (!take(at, "(")) return false;
    for (shape->rank = 0; !take(at, ")"); shape->rank++) {
        const size_t digits = strspn(*at, "0123456789");
        if (shape->rank == NPY_MAX_RANK ||
            !cli_parse_number(*at, digits, 0, SIZE_MAX, &shape->sides[shape->rank]))
            return false;
        *at += digits;
        take(at, "L"); /* Python 2 */
        if (!take(at, ",") && **at != ')') return false;
    }
    return true;
}

/* Returns NULL, or what is wrong. */
static const char *parse_dict(const char *at, npy_file *file, span *dtype) {
    static const char malformed[] = "its header is malformed";
    bool has_dtype = false, has_order = false, has_shape = false;
    if (!take(&at, "{")) return malformed;
    while (!take(&at, "}")) {
        span key;
        if (!take_string(&at, &key) || !take(&at, ":")) return malformed;
        bool taken = false;
        if (span_is(key, "descr")) {
            if (take(&at, "[")) return "it holds a structured array; save one field of it";
            taken = has_dtype = take_string(&at, dtype);
        } else if (span_is(key, "fortran_order")) {
            file->fortran_order = take(&at, "True");
            taken = has_order = file->fortran_order || take(&at, "False");
        } else if (span_is(key, "shape")) {
            taken = has_shape = take_shape(&at, &file->shape);
        }
        if (!taken || (!take(&at, ",") && *at != '}')) return malformed;
    }
    return has_dtype && has_order && has_shape ? NULL : malformed;
}

static bool readable_dtype(char kind, size_t bytes) {
    if (kind == 'b') return bytes == 1;
    if (kind == 'f') return bytes == 2 || bytes == 4 || bytes == 8 || bytes == sizeof(long double);
    return (kind == 'i' || kind == 'u') && (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8);
}

static const char *kind_in_words(char kind) {
    switch (kind) {
    case 'c': return "complex numbers";
    case 'O': return "Python objects";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or times";
    default: return "values of an unknown type";
    }
}

static int parse_dtype(span dtype, npy_file *file) {
    const char *at = dtype.start, *end = at + dtype.length;
    const char foreign_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
    if (at < end && strchr("<>|=", *at)) file->swapped = *at++ == foreign_order;
    if (at < end) file->kind = *at++;
    if (cli_parse_number(at, (size_t)(end - at), 1, sizeof(long double), &file->item_bytes) &&
        readable_dtype(file->kind, file->item_bytes))
        return CLI_OK;
    return cli_error("%s: it holds %s (dtype '%.*s'); only booleans, integers and floats can be read",
                     file->path, kind_in_words(file->kind), dtype.length < 20 ? (int)dtype.length : 20,
                     dtype.start);
}

static int read_header_part(const npy_file *file, void *to, size_t bytes) {
    if (fread(to, 1, bytes, file->stream) == bytes) return CLI_OK;
    return cli_error("%s: %s", file->path,
                     ferror(file->stream) ? strerror(errno) : "the file is cut off within its header");
}

static int read_magic(const npy_file *file) {
    char magic[MAGIC_BYTES];
    const size_t length = fread(magic, 1, sizeof magic, file->stream);
    if (ferror(file->stream)) return cli_error("%s: cannot read the file: %s", file->path, strerror(errno));
    if (length == 0) return cli_error("%s: the file is empty", file->path);
    if (memcmp(magic, "\x93NUMPY", length) == 0) return CLI_OK;
    if (length >= 2 && memcmp(magic, "PK", 2) == 0)
        return cli_error("%s: it is a .npz (zip) archive; unzip it, or save one array with numpy.save",
                         file->path);
    return cli_error("%s: it is not a .npy file", file->path);
}

static int read_header(npy_file *file) {
    uint8_t version[2], length_bytes[4] = {0};
    if (read_magic(file) || read_header_part(file, version, sizeof version)) return CLI_FAILED;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        return cli_error("%s: it has .npy version %u.%u; only 1.0, 2.0 and 3.0 can be read", file->path,
                         version[0], version[1]);
    if (read_header_part(file, length_bytes, version[0] == 1 ? 2 : 4)) return CLI_FAILED;
    size_t length = 0;
    for (size_t i = 0; i < sizeof length_bytes; i++) length |= (size_t)length_bytes[i] << 8 * i;
    if (length > MAX_HEADER_BYTES)
        return cli_error("%s: its header claims to be %zu bytes long, and the limit is 1 MiB", file->path,
                         length);

    char *dict = calloc(length + 1, 1);
    if (!dict) return cli_error("%s: out of memory", file->path);
    int code = read_header_part(file, dict, length);
    if (!code) {
        span dtype = {"", 0};
        const char *fault = parse_dict(dict, file, &dtype);
        code = fault ? cli_error("%s: %s", file->path, fault) : parse_dtype(dtype, file);
    }
    free(dict);
    return code;
}

static bool has_side_of_zero(const npy_shape *shape) {
    for (size_t i = 0; i < shape->rank; i++)
        if (!shape->sides[i]) return true;
    return false;
}

static int check_size(npy_file *file) {
    const npy_shape *shape = &file->shape;
    const bool is_empty = has_side_of_zero(shape);
    size_t product = 1; /* counts no side of 0, so any product of sides is safe */
    file->count = 1;
    for (size_t i = 0; i < shape->rank; i++) {
        const size_t side = shape->sides[i] ? shape->sides[i] : 1;
        if (side > MAX_VALUES / product || (is_empty && side > MAX_EMPTY_SIDE))
            return cli_error("%s: its header claims the shape %s, which is too large: the limit is %s",
                             file->path, npy_describe_shape(shape).text,
                             is_empty ? "2^26 for a side of an empty array" : "2^40 values");
        product *= side;
        file->count *= shape->sides[i];
    }
    struct stat status;
    if (fstat(fileno(file->stream), &status) != 0 || !S_ISREG(status.st_mode)) return CLI_OK; /* a pipe */
    const size_t held = (size_t)(status.st_size - ftello(file->stream));
    if (held >= file->count * file->item_bytes) return CLI_OK;
    return cli_error("%s: the file is cut off: the shape %s needs %zu bytes of data, and it holds %zu",
                     file->path, npy_describe_shape(shape).text, file->count * file->item_bytes, held);
}

int npy_open(const char *path, int rank, npy_file *file) {
    *file = (npy_file){.path = path, .stream = fopen(path, "rbe")};
    if (!file->stream) return cli_error("%s: cannot read the file: %s", path, strerror(errno));
    int code = read_header(file);
    if (!code && rank != NPY_ANY_RANK && file->shape.rank != (size_t)rank)
        code = cli_error("%s: a %d-dimensional array is needed, but its shape is %s", path, rank,
                         npy_describe_shape(&file->shape).text);
    if (!code) code = check_size(file);
    if (code) npy_close(file);
    return code;
}

void npy_close(npy_file *file) {
    if (file->stream) fclose(file->stream);
    file->stream = NULL;
}

npy_shape_text npy_describe_shape(const npy_shape *shape) {
    npy_shape_text out = {"("};
    size_t used = 1;
    for (size_t i = 0; i < shape->rank; i++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%zu", i ? ", " : "",
                                 shape->sides[i]);
    snprintf(out.text + used, sizeof out.text - used, "%s)", shape->rank == 1 ? "," : "");
    return out;
}
