/* The values of a .npy file, converted to FP64 and put in row-major order. */
#include "cli.h"
#include "npy.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_VALUES = 1 << 16 };

typedef union item {
    uint8_t bytes[sizeof(long double)];
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    long double extended;
} item;

static double from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 0x1F, fraction = bits & 0x3FF;
    const double special = fraction ? NAN : INFINITY;
    const double magnitude = exponent == 0x1F ? special
                             : exponent == 0  ? ldexp(fraction, -24)
                                              : ldexp(0x400 + fraction, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

static double convert(const npy_file *file, const uint8_t *bytes) {
    const size_t size = file->item_bytes;
    item value = {0};
    if (file->swapped)
        for (size_t i = 0; i < size; i++) value.bytes[i] = bytes[size - 1 - i];
    else
        memcpy(value.bytes, bytes, size);
    switch (file->kind) {
    case 'b': return value.bytes[0] != 0;
    case 'i': return size == 1 ? value.i8 : size == 2 ? value.i16 : size == 4 ? value.i32 : (double)value.i64;
    case 'u':
        return size == 1 ? value.bytes[0] : size == 2 ? value.u16 : size == 4 ? value.u32 : (double)value.u64;
    default:
        return size == 2   ? from_half(value.u16)
               : size == 4 ? value.f32
               : size == 8 ? value.f64
                           : (double)value.extended;
    }
}

/* Visits the row-major offsets in Fortran order, in which the first index runs fastest. */
typedef struct fortran_walk {
    size_t offset, index[NPY_MAX_RANK], stride[NPY_MAX_RANK];
} fortran_walk;

static fortran_walk start_walk(const npy_shape *shape) {
    fortran_walk walk = {0};
    for (size_t axis = shape->rank, stride = 1; axis-- > 0; stride *= shape->sides[axis])
        walk.stride[axis] = stride;
    return walk;
}

static size_t next_offset(fortran_walk *walk, const npy_shape *shape) {
    const size_t offset = walk->offset;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        walk->offset += walk->stride[axis];
        if (++walk->index[axis] < shape->sides[axis]) break;
        walk->offset -= walk->stride[axis] * shape->sides[axis];
        walk->index[axis] = 0;
    }
    return offset;
}

static int read_items(const npy_file *file, void *to, size_t count) {
    if (count == 0 || fread(to, file->item_bytes, count, file->stream) == count) return CLI_OK;
    if (ferror(file->stream)) return cli_error("%s: cannot read the file: %s", file->path, strerror(errno));
    return cli_error("%s: the file is cut off: the shape %s needs %zu bytes of data", file->path,
                     npy_describe_shape(&file->shape).text, file->count * file->item_bytes);
}

int npy_read(npy_file *file, double *values) {
    if (file->kind == 'f' && file->item_bytes == sizeof *values && !file->swapped && !file->fortran_order)
        return read_items(file, values, file->count);
    uint8_t *chunk = malloc(CHUNK_VALUES * file->item_bytes);
    if (!chunk) return cli_error("%s: out of memory", file->path);
    fortran_walk walk = start_walk(&file->shape);
    int code = CLI_OK;
    for (size_t first = 0; first < file->count && !code; first += CHUNK_VALUES) {
        const size_t count = file->count - first < CHUNK_VALUES ? file->count - first : CHUNK_VALUES;
        code = read_items(file, chunk, count);
        for (size_t i = 0; i < count && !code; i++)
            values[file->fortran_order ? next_offset(&walk, &file->shape) : first + i] =
                convert(file, chunk + i * file->item_bytes);
    }
    free(chunk);
    return code;
}
