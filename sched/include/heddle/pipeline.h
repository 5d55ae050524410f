/* Pipelines: items flow through a row of stages, several at a time, and come out in the order of entry. */
#ifndef HEDDLE_PIPELINE_H
#define HEDDLE_PIPELINE_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hd_pipeline hd_pipeline;

/* A stage's body is a task body with these uses, the last only if it has state. hd_args gives the stage's
 * arguments. */
enum { HD_STAGE_IN = 0, HD_STAGE_OUT = 1, HD_STAGE_STATE = 2 };

typedef struct hd_stage {
    const char *name;
    hd_body cpu, cuda;
    hd_place on;
    const void *args;
    size_t args_bytes;
    /* The capacity of the output, given that of the input; called during the push, and must not call Heddle.
     * By default the output has the input's capacity and length. The body may call hd_set_bytes. */
    size_t (*output_bytes)(size_t input_bytes, const void *stage_args, const void *item_args);
    /* State kept from item to item, which then pass this stage one by one, in order. It outlives failed
     * items, as the body left it. */
    size_t state_bytes;
    const void *initial_state; /* default zeros */
    size_t replicas;           /* items take turns on this many devices, counted from `on`; not with state */
    size_t scratch_bytes;
    hd_body omp; /* as in a task */
    double cost; /* likewise */
} hd_stage;

typedef struct hd_pipeline_desc {
    const hd_stage *stages;
    size_t stage_count;
    size_t depth;     /* the most items pushed and not yet popped; default 4, plus 2 a stage or replica */
    int64_t priority; /* of its tasks */
} hd_pipeline_desc;

/* `input` and `output` are borrowed until the item has been popped, or the pipeline destroyed. */
typedef struct hd_item {
    const void *input; /* NULL: the first stage is a source, with an empty input and `bytes` of output */
    size_t bytes;
    void *output; /* where the result goes; default: memory of the pipeline */
    size_t output_capacity;
    const void *args; /* every stage can read them through hd_item_args */
    size_t args_bytes;
    void *tag; /* comes back with the result */
} hd_item;

/* `error`, and `output` unless the item named its own, are valid until any thread pops another result, or the
 * pipeline is destroyed. */
typedef struct hd_result {
    uint64_t index; /* counts pushes from 0 */
    void *tag;
    const void *output; /* NULL if the item failed */
    size_t bytes;
    const char *error; /* NULL, or the stage, device and cause of the failure */
    double seconds;    /* from the push until the result was ready */
    int32_t status;    /* an hd_status: HD_OK, or that of the stage that failed */
    int32_t reserved;
} hd_result;

/* Over the items that have finished. Times are in seconds; percentiles are within 2%. */
typedef struct hd_pipeline_stats {
    uint64_t pushed, finished, failed;
    uint64_t peak_in_flight;
    uint64_t bytes_in, bytes_out;
    double seconds; /* from the first push to the latest finish */
    double items_per_second, bytes_in_per_second;
    double latency_p50, latency_p90, latency_p99, latency_max;
} hd_pipeline_stats;

/* Refuses a stage as hd_submit would refuse its task. `stage_size` is the stride of `stages`. */
HD_API hd_status hd_pipeline_create_sized(hd_runtime *rt, const hd_pipeline_desc *desc, size_t size,
                                          size_t stage_size, hd_pipeline **pipeline);
/* Cancels what has not begun, finishes the rest, with no time-out, and frees the pipeline. It does nothing
 * for NULL, or in a body. Not after hd_destroy, which has done it already. */
HD_API void hd_pipeline_destroy(hd_pipeline *pipeline);
/* Waits at full depth until another thread pops; a body, or a thread that does both, uses the `try` form.
 * HD_ERR_INVALID once it is closed, or if the item's `output` is too small for the last stage. */
HD_API hd_status hd_pipeline_push_sized(hd_pipeline *pipeline, const hd_item *item, size_t size);
/* HD_BUSY, having pushed nothing, at full depth. */
HD_API hd_status hd_pipeline_try_push_sized(hd_pipeline *pipeline, const hd_item *item, size_t size);
/* No more pushes: pops give HD_END after the last result. Closing twice is no error. */
HD_API hd_status hd_pipeline_close(hd_pipeline *pipeline);
/* Waits for the oldest item. A failed item is HD_OK here too, with its failure in the result. */
HD_API hd_status hd_pipeline_pop_sized(hd_pipeline *pipeline, hd_result *result, size_t size);
/* HD_BUSY where hd_pipeline_pop would wait. */
HD_API hd_status hd_pipeline_try_pop_sized(hd_pipeline *pipeline, hd_result *result, size_t size);
HD_API hd_status hd_pipeline_measure_sized(hd_pipeline *pipeline, hd_pipeline_stats *stats, size_t size);

/* In a stage's body: the item's arguments or NULL, and its result's `index`. They fail any other body. */
HD_API const void *hd_item_args(const hd_call *call);
HD_API uint64_t hd_item_index(const hd_call *call);

static inline hd_status hd_pipeline_create(hd_runtime *rt, const hd_pipeline_desc *desc,
                                           hd_pipeline **pipeline) {
    return hd_pipeline_create_sized(rt, desc, sizeof *desc, sizeof(hd_stage), pipeline);
}
static inline hd_status hd_pipeline_push(hd_pipeline *pipeline, const hd_item *item) {
    return hd_pipeline_push_sized(pipeline, item, sizeof *item);
}
static inline hd_status hd_pipeline_try_push(hd_pipeline *pipeline, const hd_item *item) {
    return hd_pipeline_try_push_sized(pipeline, item, sizeof *item);
}
static inline hd_status hd_pipeline_pop(hd_pipeline *pipeline, hd_result *result) {
    return hd_pipeline_pop_sized(pipeline, result, sizeof *result);
}
static inline hd_status hd_pipeline_try_pop(hd_pipeline *pipeline, hd_result *result) {
    return hd_pipeline_try_pop_sized(pipeline, result, sizeof *result);
}
static inline hd_status hd_pipeline_measure(hd_pipeline *pipeline, hd_pipeline_stats *stats) {
    return hd_pipeline_measure_sized(pipeline, stats, sizeof *stats);
}

#ifndef HD_NO_SOURCE_LINES
#define hd_pipeline_try_push(pipeline, ...) hd_pipeline_try_push(HD_HERE(pipeline), __VA_ARGS__)
#define hd_pipeline_pop(pipeline, ...) hd_pipeline_pop(HD_HERE(pipeline), __VA_ARGS__)
#define hd_pipeline_push(pipeline, ...) hd_pipeline_push(HD_HERE(pipeline), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif
#endif
