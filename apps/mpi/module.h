/* The command's MPI calls. They are in a module of their own, so that the command starts without MPI. */
#ifndef HEDDLE_APPS_MPI_MODULE_H
#define HEDDLE_APPS_MPI_MODULE_H

#include <heddle/heddle.h>
#include <stdbool.h>

enum { MPI_MODULE_MAX_SWAPS = 2 };

/* What goes to one rank and comes from it: `bytes` each way, which fit an int. Either pointer may be NULL. */
typedef struct mpi_swap {
    int rank;
    const void *out;
    void *in;
    size_t bytes;
} mpi_swap;

/* All but `swap` are collective. An error within MPI ends the job, as is MPI's default. */
typedef struct mpi_module {
    void (*start)(int *rank, int *ranks);
    /* Replaces each value with the HD_SUM, HD_MIN or HD_MAX of all ranks'. */
    void (*combine)(hd_combine how, int64_t *values, size_t count);
    /* For hd_create_across, which `*refusal` must outlast. */
    hd_messenger (*open)(int *refusal);
    void (*finish)(void);
    void (*broadcast)(void *bytes, size_t count, int from_rank);

    /* For benchmarks. These spin while they wait, as an MPI program does. */
    void (*barrier)(void);
    /* Begins all receives and sends, and waits for them. */
    void (*swap)(const mpi_swap *swaps, size_t count);
    /* Whether `swap` takes device pointers on every rank, by the rule that Heddle follows. */
    bool (*takes_device_memory)(void);
} mpi_module;

/* The module's one symbol. Its number goes up when the struct changes. */
#define MPI_MODULE_SYMBOL "heddle_mpi_module_2"

#endif
