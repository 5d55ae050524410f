#include "cli_ranks.h"

#include "cli.h"
#include "mpi/module.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    int rank, count;
    bool is_launched;
    const mpi_module *mpi; /* once it has been started */
    int failure;           /* the exit code, once the ranks know that one has failed */
    char held_error[2048];
    hd_counters total;
    int64_t most_messages, most_bytes;
} ranks = {.count = 1};

int cli_rank(void) { return ranks.rank; }
int cli_rank_count(void) { return ranks.count; }
bool cli_is_launched(void) { return ranks.is_launched; }

static bool read_variable(const char *name, size_t *number) {
    const char *text = getenv(name);
    return text && cli_parse_number(text, strlen(text), 0, INT_MAX, number);
}

/* The first launcher found counts, as mpirun may itself run in a step of Slurm. SLURM_NTASKS would not do: a
 * batch script has that too. The shell of `srun --pty` is alone, whatever the size of its step. */
static void find_launcher(void) {
    static const struct {
        const char *count, *rank, *unless;
    } launchers[] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", NULL},
                     {"PMI_SIZE", "PMI_RANK", NULL},
                     {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_PTY_PORT"}};
    for (size_t i = 0; i < CLI_COUNT(launchers); i++) {
        size_t count = 0, rank = 0;
        if (!read_variable(launchers[i].count, &count) || !read_variable(launchers[i].rank, &rank)) continue;
        if (rank >= count || (launchers[i].unless && getenv(launchers[i].unless))) continue;
        ranks.count = (int)count;
        ranks.rank = (int)rank;
        ranks.is_launched = true;
        return;
    }
}

void cli_ranks_begin(void) {
    size_t uses_mpi = 1;
    read_variable("HEDDLE_MPI", &uses_mpi);
    find_launcher();
    if (!uses_mpi) {
        ranks.rank = 0;
        ranks.count = 1;
    }
    if (ranks.rank > 0 && !freopen("/dev/null", "w", stdout)) perror("heddle: /dev/null");
}

void cli_ranks_hold_error(const char *format, va_list values) {
    if (!ranks.held_error[0]) vsnprintf(ranks.held_error, sizeof ranks.held_error, format, values);
}

static const char *load_module(void) {
#ifdef MPI_MODULE
    char path[PATH_MAX];
    const char *error = cli_find_module(MPI_MODULE, path, sizeof path);
    if (error) return error;
    /* Open MPI's plugins look for its symbols among the global ones. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    ranks.mpi = module ? dlsym(module, MPI_MODULE_SYMBOL) : NULL;
    return ranks.mpi ? NULL : dlerror();
#else
    return "this build is without MPI";
#endif
}

/* A rank that cannot reach the others cannot leave the message to them either. */
static int start_mpi(void) {
    const char *error = load_module();
    int rank = 0, count = 0;
    if (ranks.mpi) ranks.mpi->start(&rank, &count);
    if (ranks.mpi && rank == ranks.rank && count == ranks.count) return CLI_OK;
    fprintf(stderr, "heddle: started as rank %d of %d, but %s. With HEDDLE_MPI=0 each process runs alone.\n",
            ranks.rank, ranks.count,
            error ? error : "MPI counts otherwise: the launcher is not that of the MPI in this build");
    return CLI_FAILED;
}

/* All meetings have one form, so that a rank on its way out meets those that would go on. Each value becomes
 * the least of all ranks'. */
enum { FIRST_FAILURE, ALL_END, NONE_ENDS, SIZES, MEETING_VALUES = SIZES + CLI_MAX_SHARED };
enum { EXIT_CODES = 256 };

static int meet(int code, bool ends, size_t *const *sizes, size_t count) {
    if (ranks.count == 1) return code;
    if (!ranks.failure && !ranks.mpi) ranks.failure = start_mpi();
    if (ranks.failure) return ranks.failure;
    int64_t values[MEETING_VALUES] = {[FIRST_FAILURE] =
                                          code ? (int64_t)ranks.rank * EXIT_CODES + code : INT64_MAX,
                                      [ALL_END] = ends,
                                      [NONE_ENDS] = !ends};
    for (size_t i = 0; i < count; i++) values[SIZES + i] = ranks.rank == 0 ? (int64_t)*sizes[i] : INT64_MAX;
    ranks.mpi->combine(HD_MIN, values, MEETING_VALUES);
    for (size_t i = 0; i < count; i++) *sizes[i] = (size_t)values[SIZES + i];

    if (values[FIRST_FAILURE] != INT64_MAX) {
        ranks.failure = (int)(values[FIRST_FAILURE] % EXIT_CODES);
        if (values[FIRST_FAILURE] / EXIT_CODES == ranks.rank && ranks.held_error[0])
            fprintf(stderr, "heddle: rank %d: %s\n", ranks.rank, ranks.held_error);
    } else if (!values[ALL_END] && !values[NONE_ENDS]) {
        ranks.failure = cli_error("the ranks were given different commands");
    }
    return ranks.failure;
}

int cli_agree(int code) { return meet(code, false, NULL, 0); }

int cli_share(int code, size_t *const *sizes, size_t count) { return meet(code, false, sizes, count); }

const char *cli_share_error(const char *error) {
    static char shared[sizeof ranks.held_error];
    if (!ranks.mpi) return error;
    int64_t first = error ? ranks.rank : ranks.count;
    ranks.mpi->combine(HD_MIN, &first, 1);
    if (first == ranks.count) return NULL;
    /* `error` may be `shared` itself. */
    char text[sizeof shared] = "";
    const int used = first ? snprintf(text, sizeof text, "rank %d: ", (int)first) : 0;
    if (error) snprintf(text + used, sizeof text - (size_t)used, "%s", error);
    ranks.mpi->broadcast(text, sizeof text, (int)first);
    return memcpy(shared, text, sizeof shared);
}

const mpi_module *cli_mpi(void) { return ranks.mpi; }

int cli_ranks_end(int code) {
    code = meet(code, true, NULL, 0);
    if (ranks.mpi) ranks.mpi->finish();
    return code;
}

hd_status cli_ranks_create(const hd_config *config, hd_runtime **rt) {
    if (!ranks.mpi) return hd_create(config, rt);
    int refusal = 0;
    const hd_messenger messenger = ranks.mpi->open(&refusal);
    return hd_create_across(config, &messenger, rt);
}

static void add_up_counters(void) {
    int64_t most[] = {(int64_t)ranks.total.messages_sent, (int64_t)ranks.total.bytes_sent};
    ranks.mpi->combine(HD_MAX, most, CLI_COUNT(most));
    ranks.most_messages = most[0];
    ranks.most_bytes = most[1];
    int64_t sums[sizeof ranks.total / sizeof(int64_t)];
    memcpy(sums, &ranks.total, sizeof sums);
    ranks.mpi->combine(HD_SUM, sums, CLI_COUNT(sums));
    memcpy(&ranks.total, sums, sizeof sums);
}

int cli_settle(hd_runtime *rt, int code) {
    /* Where one rank has stopped early, this wait is how the runtime tells the others. */
    if (ranks.mpi && hd_wait(rt) && !code) code = cli_error("%s", hd_last_error());
    if (!code && hd_team_counters(hd_runtime_team(rt), HD_ALL_DEVICES, &ranks.total))
        code = cli_error("%s", hd_last_error());
    code = cli_agree(code);
    if (!code && ranks.mpi) add_up_counters();
    return code;
}

const hd_counters *cli_total_counters(void) { return &ranks.total; }

void cli_ranks_print(hd_runtime *rt, bool json) {
    if (ranks.count == 1) return;
    const hd_counters *total = &ranks.total;
    if (json) {
        printf(",\"ranks\":%d,\"route\":", ranks.count);
        cli_json_string(hd_ranks_route(rt));
        printf(",\"messages_sent\":%" PRIu64 ",\"bytes_sent\":%" PRIu64, total->messages_sent,
               total->bytes_sent);
        printf(",\"most_messages_sent\":%" PRId64 ",\"most_bytes_sent\":%" PRId64, ranks.most_messages,
               ranks.most_bytes);
        return;
    }
    printf("ranks       %d; the devices above are those of rank 0\n", ranks.count);
    printf("route       %s\n", hd_ranks_route(rt));
    printf("sent        %" PRIu64 " messages and %.1f MB in all; at most %" PRId64
           " and %.1f MB by one rank\n",
           total->messages_sent, (double)total->bytes_sent / 1e6, ranks.most_messages,
           (double)ranks.most_bytes / 1e6);
}
