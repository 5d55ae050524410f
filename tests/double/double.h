/* A test double of the CUDA driver and runtime, NVML and NCCL: GPUs that are played by the CPU. This is what
 * tests and stand-ins for kernels see of it, besides those libraries' own calls. */
#ifndef TESTS_DOUBLE_H
#define TESTS_DOUBLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct CUstream_st;

enum { DOUBLE_MOST_GPUS = 16 };
#define DOUBLE_GPU_BYTES ((size_t)2 << 30)

/* Bit p of a GPU's entry stands for its peer p. */
typedef struct double_machine {
    int gpus;
    int most_peers;                     /* of one GPU, whichever end has the access */
    bool has_switch, has_bridges;       /* NVLinks to a switch; or between GPUs 0 and 1, 2 and 3, ... */
    bool faults_stay_local;             /* a sticky error spares the other GPUs */
    uint32_t capable[DOUBLE_MOST_GPUS]; /* it may get access */
    uint32_t enabled[DOUBLE_MOST_GPUS]; /* it has access */
    uint32_t loses_writes[DOUBLE_MOST_GPUS];
} double_machine;

/* Starts afresh, as a new process would, on the machine with one of the names in gpus/machine.c. Work in
 * flight ends first. At first it is the one in HEDDLE_DOUBLE, as in "4 islands 7": GPUs, name and seed. */
void double_restart(const char *name);
/* It may be read or changed while nothing is in flight. */
double_machine *double_machine_now(void);

/* ---- What went on ---- */

typedef enum double_kind {
    DOUBLE_MEMORY,
    DOUBLE_CONTEXT,
    DOUBLE_EVENT,
    DOUBLE_GRAPH,
    DOUBLE_EXECUTABLE,
    DOUBLE_COMMUNICATOR,
    DOUBLE_STREAM,
    DOUBLE_KINDS
} double_kind;

const char *double_kind_name(double_kind kind);
size_t double_alive(double_kind kind);
/* The first broken rule since the last call, or NULL. A caller may ignore an error, but not this. */
const char *double_take_misuse(void);

typedef struct double_tally {
    const char *function;
    size_t calls;
} double_tally;

enum { DOUBLE_MOST_FUNCTIONS = 128 };
/* The functions that were called since the restart. Gives their number. */
size_t double_tallies(double_tally *copies);
size_t double_calls(const char *function);

/* ---- Faults ---- */

/* That call of the function, counted from 1 since the restart, fails: once, or with a sticky error. A call
 * that destroys something does so all the same. */
void double_fail_call(const char *function, size_t call, bool sticky);
/* A sticky error, as from an illegal address. Work that has not run is dropped. */
void double_ruin(int gpu);
/* The next NCCL kernel on this GPU loses its connection: it never ends, and its communicator soon has an
 * error. */
void double_cut_nccl(int gpu);

/* ---- Stand-ins for kernels ---- */

/* Gets its own copy of the arguments. Gives 0 when it is done, or the microseconds after which it goes on. */
typedef uint32_t (*double_kernel)(void *args);

/* Gives a CUresult. */
int double_launch(double_kernel kernel, const void *args, size_t bytes, struct CUstream_st *line);
/* The same through the caller's copy of the runtime, and like a launch followed by cudaGetLastError. */
int runtime_launch(double_kernel kernel, const void *args, size_t bytes, struct CUstream_st *stream);
/* For a kernel, before it touches memory. If its GPU has no access, that is an illegal address. */
bool double_reaches(const void *memory, size_t bytes);

#endif
