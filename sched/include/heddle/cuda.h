/* Heddle inside an existing CUDA program. Needs no CUDA header: the pointer types below are cudaStream_t and
 * cudaEvent_t. None of these calls changes the caller's current device or CUDA error state. */
#ifndef HEDDLE_CUDA_H
#define HEDDLE_CUDA_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUevent_st;

/* Gives a task that finishes with the event's latest record; name it in another task's `after`.
 * The event may be recorded again or destroyed as soon as this returns. */
HD_API hd_status hd_cuda_event_task(hd_runtime *rt, struct CUevent_st *event, hd_task *task);

/* Opens the datum's replica on `device` to work that the caller enqueues on `stream` from now on. Waits until
 * the tasks that `use` conflicts with are enqueued, not until they finish (host tasks must finish). */
HD_API hd_status hd_cuda_acquire(hd_runtime *rt, hd_use use, int device, struct CUstream_st *stream,
                                 hd_view *view);
/* Later tasks wait for what `stream` holds now. Does not block. */
HD_API hd_status hd_cuda_release(hd_runtime *rt, hd_data data, struct CUstream_st *stream);

/* State of the user's own, such as a cuFFT plan or a cuBLAS handle: one instance per device or per stream. */
typedef struct hd_state {
    uint64_t id;
} hd_state;

typedef struct hd_state_desc {
    /* Runs inside the first body that asks for the instance, so for `.cuda` bodies on the device's thread.
     * `stream` is NULL for per-device state and on host devices. Returns 0, or anything else to fail. */
    int (*create)(void *context, int device, struct CUstream_st *stream, void **instance);
    /* Runs on the device's thread during hd_destroy, after all tasks. May be NULL. */
    void (*destroy)(void *context, int device, void *instance);
    void *context;
    uint64_t per_stream; /* non-zero: tasks that run at the same time never share an instance */
} hd_state_desc;

HD_API hd_status hd_state_register_sized(hd_runtime *rt, const hd_state_desc *desc, size_t size,
                                         hd_state *state);
/* In the body of a task on a device. NULL, and the task fails, if the instance cannot be made. */
HD_API void *hd_state_of(const hd_call *call, hd_state state);

static inline hd_status hd_state_register(hd_runtime *rt, const hd_state_desc *desc, hd_state *state) {
    return hd_state_register_sized(rt, desc, sizeof *desc, state);
}

#ifdef __cplusplus
}
#endif
#endif
