/* One task graph across several processes, the ranks. heddle/mpi.h makes such a runtime.
 *
 * Every rank makes the same calls in the same order, and gets the results of one process making them. Each
 * datum has an owner, a task runs on the owner of the first datum that it writes, and Heddle sends what it
 * reads there. A runtime from hd_create has one rank, so these calls work there too.
 *
 * Across ranks, a body that submits gets HD_ERR_INVALID, and hd_task_query gives HD_ERR_UNSUPPORTED. */
#ifndef HEDDLE_RANKS_H
#define HEDDLE_RANKS_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

HD_API int hd_rank(const hd_runtime *rt);
HD_API int hd_rank_count(const hd_runtime *rt);

/* For a datum's `owner`. */
HD_API inline hd_place hd_on_rank(int rank) {
    const hd_place place = {HD_ON_RANK, rank};
    return place;
}

/* Later tasks that write the datum run there. Wrapped memory stays where it is. */
HD_API hd_status hd_set_owner(hd_runtime *rt, hd_data data, int rank);
/* A rank keeps what it was sent until the datum is written. This frees those copies, behind the tasks
 * submitted so far; the values stay with their writer, and would be sent again. It does nothing while the
 * datum is acquired. */
HD_API hd_status hd_forget_copies(hd_runtime *rt, hd_data data);
/* In words, how messages reach the devices' memory. */
HD_API const char *hd_ranks_route(const hd_runtime *rt);
/* Called on every rank, also after a failure, but not in a body. Rank 0 waits for the others, with no
 * time-out, and gets one trace of them all, as from hd_trace_take. The others get NULL. */
HD_API hd_status hd_ranks_trace_take(hd_runtime *rt, hd_trace **trace);

/* The few calls of MPI that Heddle uses. heddle/mpi.h fills them in within the user's program, so the library
 * itself is tied to no MPI. One thread at a time calls them. Each gives 0, or a code for `describe`: a
 * negative one for wrong usage. Messages from one rank to another on one channel, 0 or 1, arrive in order,
 * and have at most 1 GiB. */
typedef struct hd_messenger {
    void *context;
    int32_t rank, ranks;
    int32_t local_rank, local_ranks; /* among those on this machine */
    uint64_t takes_device_memory;
    /* Each of these two begins a request, of up to 8 bytes. A message may be shorter than its receive. */
    int (*send)(void *context, const void *from, size_t bytes, int rank, int channel, uint64_t *request);
    int (*receive)(void *context, void *to, size_t bytes, int rank, int channel, uint64_t *request);
    int (*test)(void *context, uint64_t *request, int *is_done);
    /* Gives the sender and size of a message that waits on channel 0, or the rank -1. */
    int (*probe)(void *context, int *rank, size_t *bytes);
    /* Called on every rank, and blocks: replaces each value with the least of all ranks'. */
    int (*agree)(void *context, int64_t *values, size_t count);
    void (*describe)(void *context, int code, char *text, size_t capacity);
    void (*close)(void *context); /* called once, whatever happens */
} hd_messenger;

/* hd_create, called on every rank; if it fails on one, it fails on all. HD_ERR_INVALID unless all have as
 * many devices, HD_ERR_UNSUPPORTED with a model, HD_ERR_DEVICE if the messenger fails. The messenger is
 * copied, and its context borrowed until `close`. */
HD_API hd_status hd_create_across_sized(const hd_config *config, size_t size, const hd_messenger *messenger,
                                        size_t messenger_size, hd_runtime **rt);

static inline hd_status hd_create_across(const hd_config *config, const hd_messenger *messenger,
                                         hd_runtime **rt) {
    return hd_create_across_sized(config, sizeof *config, messenger, sizeof *messenger, rt);
}

#ifdef __cplusplus
}
#endif
#endif
