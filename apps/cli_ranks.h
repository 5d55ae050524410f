/* The command as one of several ranks. Without a launcher there is one rank, and MPI is never loaded.
 *
 * Rank 0 reads, writes and prints. The others' standard output goes nowhere, and each holds its first error
 * back, to print it only if no lower rank has failed. */
#ifndef HEDDLE_APPS_CLI_RANKS_H
#define HEDDLE_APPS_CLI_RANKS_H

#include <heddle/heddle.h>
#include <stdarg.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* First and last in main. The second gives every rank the same exit code. */
void cli_ranks_begin(void);
int cli_ranks_end(int code);

int cli_rank(void);
int cli_rank_count(void);
/* By mpirun or the like, if only as one rank. */
bool cli_is_launched(void);

/* Gives the exit code of the lowest rank that has failed, or CLI_OK. Every rank calls it, but that one which
 * has failed before there is a runtime may return from its command instead. The first call starts MPI, and so
 * threads. */
int cli_agree(int code);
/* The same, and gives every rank the sizes that rank 0 has, up to CLI_MAX_SHARED of them. */
enum { CLI_MAX_SHARED = 3 };
int cli_share(int code, size_t *const *sizes, size_t count);

/* Every rank calls it once there is a runtime, with its error or NULL, and gets that of the lowest rank that
 * has one. Unlike with cli_agree, the ranks can go on after it. Use the text before the next call. */
const char *cli_share_error(const char *error);
/* The calls of mpi/module.h, once there is a runtime; NULL if there is one rank. */
const struct mpi_module *cli_mpi(void);

/* Every rank calls it after its last task, whatever has failed: cli_agree, once the work is over. It also
 * adds up the ranks' counters. */
int cli_settle(hd_runtime *rt, int code);
/* Those of all ranks, as cli_settle found them. */
const hd_counters *cli_total_counters(void);

/* For cli.c and cli_runtime.c. */

/* For the ranks but 0, which prints its errors at once. */
void cli_ranks_hold_error(const char *format, va_list values) __attribute__((format(printf, 1, 0)));
/* hd_create, across the ranks if there are several. Those must have agreed to go on. */
hd_status cli_ranks_create(const hd_config *config, hd_runtime **rt);
/* Adds what was sent to a sample's results, if there are several ranks. */
void cli_ranks_print(hd_runtime *rt, bool json);

#ifdef __cplusplus
}
#endif
#endif
