/* Heddle inside an existing CUDA program. Needs no CUDA header: the pointer types below are cudaStream_t and
 * cudaEvent_t. None of these calls changes the caller's current device or CUDA error state. */
#ifndef HEDDLE_CUDA_H
#define HEDDLE_CUDA_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUevent_st;

/* Blocks. Gives a task that finishes with the event's latest record; name it in another task's `after`. That
 * orders the body, not the copies of its data. The event may be recorded again or destroyed as soon as this
 * returns. HD_ERR_UNSUPPORTED without a GPU, HD_ERR_INVALID if CUDA refuses the event. */
HD_API hd_status hd_cuda_event_task(hd_runtime *rt, struct CUevent_st *event, hd_task *task);

/* Opens the datum's replica on `device` to work that the caller enqueues on `stream` from now on. `device` is
 * Heddle's number, and its hd_device_info's `gpu` is CUDA's. For memory that was wrapped on that device, the
 * view is of that memory. `view` may be NULL.
 * Waits until the tasks that `use` conflicts with are enqueued, not until they finish (host tasks must
 * finish). HD_ERR_SKIPPED as from hd_acquire, HD_ERR_UNSUPPORTED for a host device, HD_ERR_INVALID if CUDA
 * refuses the stream. */
HD_API hd_status hd_cuda_acquire(hd_runtime *rt, hd_use use, int device, struct CUstream_st *stream,
                                 hd_view *view);
/* Ends such an acquire: later tasks follow what `stream`, that one or another of the GPU, holds now.
 * HD_ERR_INVALID if there is none, or if CUDA refuses the stream, and then it is still held. */
HD_API hd_status hd_cuda_release(hd_runtime *rt, hd_data data, struct CUstream_st *stream);

/* State of the user's own, such as a cuFFT plan or a cuBLAS handle: one instance per device or per stream. */
typedef struct hd_state {
    uint64_t id;
} hd_state;

typedef struct hd_state_desc {
    /* Runs inside the first body that asks for the instance, so for `.cuda` bodies on the device's thread.
     * `stream` is NULL for per-device state and on host devices. Returns 0, or anything else to fail. It may
     * not call hd_state_of. */
    int (*create)(void *context, int device, struct CUstream_st *stream, void **instance);
    /* May be NULL. Runs on the device's thread in hd_destroy, after all tasks, and may not call Heddle. */
    void (*destroy)(void *context, int device, void *instance);
    void *context;
    uint64_t per_stream; /* non-zero: tasks that run at the same time never share an instance */
} hd_state_desc;

/* The state and its instances last as long as the runtime. */
HD_API hd_status hd_state_register_sized(hd_runtime *rt, const hd_state_desc *desc, size_t size,
                                         hd_state *state);
/* In the body of a task on a device. NULL, and the task fails, anywhere else or if `create` fails. */
HD_API void *hd_state_of(const hd_call *call, hd_state state);

static inline hd_status hd_state_register(hd_runtime *rt, const hd_state_desc *desc, hd_state *state) {
    return hd_state_register_sized(rt, desc, sizeof *desc, state);
}

#ifndef HD_NO_SOURCE_LINES
#define hd_cuda_acquire(rt, ...) hd_cuda_acquire(HD_HERE(rt), __VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif
#endif
