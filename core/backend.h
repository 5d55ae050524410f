/* All that differs between kinds of device. A function that gives a string gives NULL, or what went wrong. */
#ifndef HEDDLE_BACKEND_H
#define HEDDLE_BACKEND_H

#include "graphs.h"
#include "op.h"
#include "spec.h"

typedef struct device device;

typedef enum memory_kind { MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_MANAGED, MEMORY_GPU } memory_kind;

typedef struct backend {
    size_t task_streams; /* of a whole device */
    size_t tasks_ahead;  /* that a device takes however long they are */
    bool is_cuda;        /* it runs `.cuda` bodies, and is polled; the other rings its worker */

    const graph_api *graphs;           /* NULL on host devices */
    const struct sharing_api *sharing; /* of memory, with other processes */

    void *thread_stream; /* CUDA's stream of whichever thread uses it */

    /* On the team's first thread, before the others start and after they end. */
    hd_status (*add_devices)(hd_team *team, const spec_part *part);
    void (*remove_device)(device *self);
    bool (*can_reach)(const device *self, const device *peer);

    /* On the device's thread, after `enter`. */
    const char *(*enter)(device *self);
    const char *(*allocate)(device *self, size_t bytes, void **memory);
    void (*release)(void *memory);
    const char *(*stream_create)(device *self, bool urgent, void **stream);
    void (*stream_destroy)(void *stream);
    const char *(*event_create)(device *self, bool timed, void **event);
    void (*event_destroy)(void *event);
    const char *(*enqueue)(void *stream, op *work);
    const char *(*record)(void *stream, void *event);
    const char *(*wait)(void *stream, void *event);
    const char *(*query)(void *event, bool *reached);
    bool (*is_busy)(void *stream); /* after a fault, when events may no longer tell */
    const char *(*elapsed)(void *start, void *end, int64_t *ns);
    /* The error that the result of a `.cuda` body may stand for. */
    const char *(*describe_result)(int result);

    /* On any thread, whose CUDA state they leave as it is. */
    const char *(*allocate_pinned)(device *self, size_t bytes, void **memory);
    void (*release_pinned)(device *self, void *memory);
    const char *(*allocate_managed)(device *self, size_t bytes, void **memory);
    void (*release_managed)(device *self, void *memory);
    /* Lets `self` reach the memory of `peer`. Without that, copies between the two still deliver. */
    const char *(*open_peer)(device *self, const device *peer);
    void (*close_peer)(device *self, const device *peer);
    /* Device memory and blocking copies, for the check of a link. */
    const char *(*allocate_probe)(device *self, size_t bytes, void **memory);
    void (*release_probe)(device *self, void *memory);
    const char *(*copy_probe)(device *self, void *to, const void *from, size_t bytes);

    /* The same, for CUDA alone. */
    memory_kind (*locate)(device *self, const void *memory, int *gpu);
    const char *(*foreign_wait)(device *self, void *stream, void *event);
    const char *(*foreign_follow)(device *self, void *our_stream, void *their_stream);
} backend;

extern const backend host_backend;
extern const backend cuda_backend; /* in a build without CUDA, `add_devices` only says so */

#endif
