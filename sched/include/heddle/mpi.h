/* A runtime across the ranks of an MPI communicator; heddle/ranks.h says how one behaves.
 *
 * All of this is compiled into the caller's program, with the caller's MPI. The library is tied to none. */
#ifndef HEDDLE_MPI_H
#define HEDDLE_MPI_H

#include <heddle/heddle.h>
#include <mpi.h>

#ifndef MPI_VERSION
#error "<mpi.h> is not MPI's: the include path should name the folder above heddle/, not heddle/ itself"
#endif
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Called on every rank of `comm`, in place of hd_create; if it fails on one, it fails on all, and sets no
 * `*rt`. HEDDLE_MPI_DEVICE_MEMORY=0 or 1 overrides MPI's word on whether it takes device pointers.
 *
 * Errors: those of hd_create. HD_ERR_INVALID if MPI is not running or lacks MPI_THREAD_MULTIPLE, for a null
 * communicator or an intercommunicator, for another value of that variable, or if the ranks have different
 * numbers of devices. HD_ERR_DEVICE if MPI fails; a failure on `comm` itself goes to its error handler first.
 *
 * Ownership: `comm` stays the caller's, who may free it at once. The runtime has a communicator of its own,
 * with none of its hints or attributes. Every rank ends the runtime with hd_destroy, before MPI_Finalize.
 *
 * Threads: any, but as with MPI's collectives, no other may be in one on `comm` meanwhile. The runtime calls
 * MPI from a thread of its own, and the program may go on using MPI from any. */
static inline hd_status hd_mpi_create(MPI_Comm comm, const hd_config *config, hd_runtime **rt);

/* ---- The rest is its implementation: an hd_messenger whose context is the bytes of a communicator. ---- */

static_assert(sizeof(MPI_Comm) <= sizeof(void *), "a communicator must fit a context");
static_assert(sizeof(MPI_Request) <= sizeof(uint64_t), "a request must fit 8 bytes");

/* Below MPI's own codes. */
enum {
    HD_MPI_NOT_INITIALISED = -6,
    HD_MPI_FINALISED,
    HD_MPI_NULL_COMMUNICATOR,
    HD_MPI_INTERCOMMUNICATOR,
    HD_MPI_THREAD_LEVEL,
    HD_MPI_BAD_OVERRIDE
};

static inline MPI_Comm hd_mpi_comm(void *context) {
    MPI_Comm comm;
    memcpy(&comm, &context, sizeof comm);
    return comm;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): hd_mpi_test ends these requests. */
static inline int hd_mpi_send(void *context, const void *from, size_t bytes, int rank, int channel,
                              uint64_t *request) {
    MPI_Request begun = MPI_REQUEST_NULL;
    const int code = MPI_Isend(from, (int)bytes, MPI_BYTE, rank, channel, hd_mpi_comm(context), &begun);
    memcpy(request, &begun, sizeof begun);
    return code;
}

static inline int hd_mpi_receive(void *context, void *to, size_t bytes, int rank, int channel,
                                 uint64_t *request) {
    MPI_Request begun = MPI_REQUEST_NULL;
    const int code = MPI_Irecv(to, (int)bytes, MPI_BYTE, rank, channel, hd_mpi_comm(context), &begun);
    memcpy(request, &begun, sizeof begun);
    return code;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static inline int hd_mpi_test(void *context, uint64_t *request, int *is_done) {
    (void)context;
    MPI_Request begun;
    memcpy(&begun, request, sizeof begun);
    const int code = MPI_Test(&begun, is_done, MPI_STATUS_IGNORE);
    memcpy(request, &begun, sizeof begun);
    return code;
}

static inline int hd_mpi_probe(void *context, int *rank, size_t *bytes) {
    MPI_Status status;
    int is_waiting = 0, count = 0;
    int code = MPI_Iprobe(MPI_ANY_SOURCE, 0, hd_mpi_comm(context), &is_waiting, &status);
    if (!code && is_waiting) code = MPI_Get_count(&status, MPI_BYTE, &count);
    *rank = !code && is_waiting ? status.MPI_SOURCE : -1;
    *bytes = (size_t)count;
    return code;
}

static inline int hd_mpi_agree(void *context, int64_t *values, size_t count) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is what MPI_IN_PLACE is. */
    return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MIN, hd_mpi_comm(context));
}

static inline void hd_mpi_describe(void *context, int code, char *text, size_t capacity) {
    static const char *const refusals[] = {
        "MPI is not initialised: call MPI_Init_thread with MPI_THREAD_MULTIPLE first",
        "MPI is already finalised: call MPI_Finalize after hd_destroy",
        "the communicator is MPI_COMM_NULL",
        "the communicator is an intercommunicator: join its groups with MPI_Intercomm_merge",
        "MPI's thread level is too low on some rank: call MPI_Init_thread with MPI_THREAD_MULTIPLE",
        "HEDDLE_MPI_DEVICE_MEMORY is neither 0 nor 1 on some rank"};
    char words[MPI_MAX_ERROR_STRING];
    int length = 0;
    (void)context;
    if (code < 0 && code >= HD_MPI_NOT_INITIALISED)
        snprintf(text, capacity, "%s", refusals[code - HD_MPI_NOT_INITIALISED]);
    else if (MPI_Error_string(code, words, &length) == MPI_SUCCESS)
        snprintf(text, capacity, "%s", words);
    else
        snprintf(text, capacity, "MPI error %d", code);
}

static inline void hd_mpi_close(void *context) {
    MPI_Comm comm = hd_mpi_comm(context);
    int is_finalised = 0;
    MPI_Finalized(&is_finalised);
    if (!is_finalised) MPI_Comm_free(&comm);
}

/* A messenger that could not be opened has its code for a context, and fails the first thing asked of it. */
static inline int hd_mpi_refuse(void *context, int64_t *values, size_t count) {
    (void)values;
    (void)count;
    return *(const int *)context;
}

static inline void hd_mpi_close_nothing(void *context) { (void)context; }

/* 0, 1, or -1 for an override that is neither. */
static inline int hd_mpi_takes_device_memory(void) {
    const char *given = getenv("HEDDLE_MPI_DEVICE_MEMORY");
    if (given && *given) return strcmp(given, "0") == 0 ? 0 : strcmp(given, "1") == 0 ? 1 : -1;
#if defined(MPIX_GPU_SUPPORT_CUDA) /* MPICH, whose MPIX_Query_cuda_support may abort before 4.0 */
    int is_aware = 0;
    return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_aware) == MPI_SUCCESS && is_aware;
#elif defined(MPIX_CUDA_AWARE_SUPPORT) /* Open MPI */
    return MPIX_Query_cuda_support() == 1;
#else
    return 0;
#endif
}

/* What each rank can tell alone, and must before it may talk to the others. */
static inline int hd_mpi_check(MPI_Comm comm) {
    int is_initialised = 0, is_finalised = 0, is_inter = 0;
    MPI_Initialized(&is_initialised);
    MPI_Finalized(&is_finalised);
    if (is_finalised) return HD_MPI_FINALISED;
    if (!is_initialised) return HD_MPI_NOT_INITIALISED;
    if (comm == MPI_COMM_NULL) return HD_MPI_NULL_COMMUNICATOR;
    const int code = MPI_Comm_test_inter(comm, &is_inter);
    return !code && is_inter ? HD_MPI_INTERCOMMUNICATOR : code;
}

static inline int hd_mpi_find_place(MPI_Comm comm, hd_messenger *messenger) {
    MPI_Comm machine = MPI_COMM_NULL;
    int code = MPI_Comm_rank(comm, &messenger->rank);
    if (!code) code = MPI_Comm_size(comm, &messenger->ranks);
    if (!code) code = MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    if (code) return code;
    code = MPI_Comm_rank(machine, &messenger->local_rank);
    if (!code) code = MPI_Comm_size(machine, &messenger->local_ranks);
    MPI_Comm_free(&machine);
    return code;
}

static inline int hd_mpi_open(MPI_Comm comm, hd_messenger *messenger) {
    MPI_Comm own = MPI_COMM_NULL;
    int level = MPI_THREAD_SINGLE;
    int code = hd_mpi_check(comm);
    if (!code) code = MPI_Query_thread(&level);
    /* Before MPI 4, a duplicate would inherit hints such as that messages may overtake each other. */
    if (!code) code = MPI_Comm_split(comm, 0, 0, &own);
    if (code) return code;
    memcpy(&messenger->context, &own, sizeof own);

    int64_t least[] = {level, hd_mpi_takes_device_memory()};
    code = MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    if (!code) code = hd_mpi_agree(messenger->context, least, 2);
    if (!code && least[0] < MPI_THREAD_MULTIPLE) code = HD_MPI_THREAD_LEVEL;
    if (!code && least[1] < 0) code = HD_MPI_BAD_OVERRIDE;
    if (!code) code = hd_mpi_find_place(own, messenger);
    if (code) MPI_Comm_free(&own);
    messenger->takes_device_memory = least[1] == 1;
    return code;
}

/* Collective. `*refusal` must last until hd_create_across has returned, which reports it. */
static inline hd_messenger hd_mpi_messenger(MPI_Comm comm, int *refusal) {
    hd_messenger messenger;
    memset(&messenger, 0, sizeof messenger);
    messenger.ranks = messenger.local_ranks = 1;
    *refusal = hd_mpi_open(comm, &messenger);
    if (*refusal) messenger.context = refusal;
    messenger.send = hd_mpi_send;
    messenger.receive = hd_mpi_receive;
    messenger.test = hd_mpi_test;
    messenger.probe = hd_mpi_probe;
    messenger.agree = *refusal ? hd_mpi_refuse : hd_mpi_agree;
    messenger.describe = hd_mpi_describe;
    messenger.close = *refusal ? hd_mpi_close_nothing : hd_mpi_close;
    return messenger;
}

static inline hd_status hd_mpi_create(MPI_Comm comm, const hd_config *config, hd_runtime **rt) {
    int refusal = 0;
    const hd_messenger messenger = hd_mpi_messenger(comm, &refusal);
    return hd_create_across(config, &messenger, rt);
}

#endif
