/* Data that spans devices: partitions of a datum, and arrays that are spread over the devices, with halos. */
#ifndef HEDDLE_PARTITION_H
#define HEDDLE_PARTITION_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Cuts `total` into `count` shares that sum to it exactly: in proportion to `weights`, or evenly if that is
 * NULL, with the larger shares first. Weights are finite, not negative and not all 0; `count` is not 0. */
HD_API hd_status hd_shares(size_t total, const double *weights, size_t count, size_t *shares);

/* ---- Partitions ---- */

/* How to cut one axis. Give `parts` or `size`, or neither to leave it whole. */
typedef struct hd_split {
    size_t parts;          /* this many, as by hd_shares; some may be empty */
    const double *weights; /* one for each of `parts` */
    size_t size;           /* as many as it takes of this size; the last may be smaller */
    size_t devices;        /* block-cyclic: the length of this axis of the grid of devices */
    size_t reserved[2];
} hd_split;

/* With neither axis cut, there is one part for each device: blocks of rows, or of columns if there is one
 * row. */
typedef struct hd_partition_desc {
    hd_split rows, columns;
} hd_partition_desc;

typedef struct hd_part {
    hd_data data; /* a datum like any other, but that it cannot be freed, partitioned or given a length */
    size_t first_row, first_column, rows, columns;
    int32_t device; /* a suggestion for hd_on_device: by the grid, or else the parts take turns */
    int32_t rank;   /* its first owner: block-cyclic over a near-square grid of the ranks */
    int32_t reserved[4];
} hd_part;

typedef struct hd_partition {
    size_t rows, columns; /* of parts */
    const hd_part *parts; /* row by row */
} hd_partition;

/* Tasks may use the whole, or the parts of any of its partitions, in any order; a single task keeps to one of
 * these views. Going from one view to another moves the data, and if any of it is invalid, all of it is.
 * A part of wrapped memory lies in place there, with the whole's pitch, and has no gaps anywhere else.
 * The partition, and the pointer to it, last until it is destroyed or the whole is unwrapped or freed.
 * Meanwhile no task can set the whole's length, and a change of view resets that to the capacity.
 * `desc` may be NULL. HD_ERR_INVALID for a part, a datum with bytes outside its shape, or over 2^22 parts. */
HD_API hd_status hd_partition_create_sized(hd_runtime *rt, hd_data whole, const hd_partition_desc *desc,
                                           size_t size, const hd_partition **partition);
/* Ends the parts behind the tasks submitted so far; the whole keeps the values. Accepts a NULL partition. */
HD_API hd_status hd_partition_destroy(hd_runtime *rt, const hd_partition *partition);

/* ---- Distributed arrays ---- */

/* Rows of elements, in one shard of successive rows for each device. A shard's rows and halos have no gaps
 * between them. It reads as zeros at first. */
typedef struct hd_array {
    uint64_t id;
} hd_array;

typedef struct hd_array_desc {
    const char *name;
    size_t element_bytes; /* default 1 */
    size_t rows;
    size_t columns;        /* default 1 */
    size_t halo;           /* rows that a shard keeps of its neighbours, on each side */
    const double *weights; /* one for each device; default equal shards */
} hd_array_desc;

/* `mode` is HD_READ, HD_WRITE or HD_RW, or HD_READ | HD_HALO to read the halo's rows around one's own too
 * (but not past the ends of the array). */
HD_API inline hd_use hd_shard_use(hd_array array, uint32_t mode) {
    const hd_use use = {{array.id}, mode | HD_SHARDED, 0};
    return use;
}

/* The rows that one call of a body is to compute. hd_ptr and hd_view_of give those rows of an array. */
typedef struct hd_shard {
    size_t first_row, rows;
    size_t total_rows; /* of the array */
    size_t reserved[3];
} hd_shard;

/* As with hd_alloc, a shard takes memory only once it is used. */
HD_API hd_status hd_array_create_sized(hd_runtime *rt, const hd_array_desc *desc, size_t size,
                                       hd_array *array);
/* Frees it behind the tasks submitted so far. */
HD_API hd_status hd_array_destroy(hd_runtime *rt, hd_array array);
/* These queue a copy of all rows from or to a datum, which has the same rows, or no gaps and the same size.
 */
HD_API hd_status hd_array_scatter(hd_runtime *rt, hd_array array, hd_data from);
HD_API hd_status hd_array_gather(hd_runtime *rt, hd_array array, hd_data to);
/* Submits the task for every shard that has rows, on its device; `on` stays unset. Its arrays must be cut
 * alike. It may also read other data, or reduce into it. Stale halos are exchanged first. A task that reads a
 * halo is called for the edges and the interior of a shard separately, so that the exchange overlaps the
 * interior's work; it cannot write that same array. What such a task leaves invalid stays so until the array
 * is scattered, or written by a task that reads no halo. */
HD_API hd_status hd_array_submit_sized(hd_runtime *rt, const hd_task_desc *desc, size_t size);
/* In the body of such a task. Any other gets zeros, and fails. */
HD_API hd_shard hd_shard_of(const hd_call *call);

static inline hd_status hd_partition_create(hd_runtime *rt, hd_data whole, const hd_partition_desc *desc,
                                            const hd_partition **partition) {
    return hd_partition_create_sized(rt, whole, desc, sizeof *desc, partition);
}
static inline hd_status hd_array_create(hd_runtime *rt, const hd_array_desc *desc, hd_array *array) {
    return hd_array_create_sized(rt, desc, sizeof *desc, array);
}
static inline hd_status hd_array_submit(hd_runtime *rt, const hd_task_desc *desc) {
    return hd_array_submit_sized(rt, desc, sizeof *desc);
}

#ifndef HD_NO_SOURCE_LINES
#define hd_array_scatter(rt, ...) hd_array_scatter(HD_HERE(rt), __VA_ARGS__)
#define hd_array_gather(rt, ...) hd_array_gather(HD_HERE(rt), __VA_ARGS__)
#define hd_array_submit(rt, ...) hd_array_submit(HD_HERE(rt), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif
#endif
