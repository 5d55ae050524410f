#include "module.h"

#include <heddle/mpi.h>
#include <time.h>

static void start(int *rank, int *ranks) {
    int level = 0; /* hd_mpi_messenger judges it */
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, ranks);
}

/* A blocking call would spin, on the cores that rank 0 needs to read, check and write. */
/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker,performance-no-int-to-ptr): MPI_Test, MPI_IN_PLACE */
static void combine(hd_combine how, int64_t *values, size_t count) {
    static const struct timespec pause = {.tv_nsec = 200000};
    MPI_Op operation = how == HD_SUM ? MPI_SUM : how == HD_MIN ? MPI_MIN : MPI_MAX;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, operation, MPI_COMM_WORLD, &request);
    int is_done = 0;
    while (MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_done)
        nanosleep(&pause, NULL);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker,performance-no-int-to-ptr) */

static hd_messenger open_world(int *refusal) { return hd_mpi_messenger(MPI_COMM_WORLD, refusal); }

static void broadcast(void *bytes, size_t count, int from_rank) {
    MPI_Bcast(bytes, (int)count, MPI_BYTE, from_rank, MPI_COMM_WORLD);
}

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not follow `begun`. */
static void swap(const mpi_swap *swaps, size_t count) {
    MPI_Request requests[2 * MPI_MODULE_MAX_SWAPS];
    MPI_Status unread[2 * MPI_MODULE_MAX_SWAPS]; /* GCC warns of MPICH's MPI_STATUSES_IGNORE */
    int begun = 0;
    for (const mpi_swap *s = swaps; s < swaps + count; s++)
        if (s->in) MPI_Irecv(s->in, (int)s->bytes, MPI_BYTE, s->rank, 0, MPI_COMM_WORLD, &requests[begun++]);
    for (const mpi_swap *s = swaps; s < swaps + count; s++)
        if (s->out)
            MPI_Isend(s->out, (int)s->bytes, MPI_BYTE, s->rank, 0, MPI_COMM_WORLD, &requests[begun++]);
    MPI_Waitall(begun, requests, unread);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static bool takes_device_memory(void) {
    int64_t least = hd_mpi_takes_device_memory();
    combine(HD_MIN, &least, 1);
    return least == 1;
}

/* A launcher kills all ranks once one exits with an error, so none may before each has had its say. */
static void finish(void) {
    barrier();
    MPI_Finalize();
}

const mpi_module heddle_mpi_module_2 = {start,     combine, open_world, finish,
                                        broadcast, barrier, swap,       takes_device_memory};
