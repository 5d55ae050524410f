/* What every subcommand of `heddle` shares: dispatch, options, errors and starting the runtime. */
#ifndef HEDDLE_APPS_CLI_H
#define HEDDLE_APPS_CLI_H

#include "cli_ranks.h"

#include <heddle/heddle.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLI_COUNT(array) (sizeof(array) / sizeof *(array))

/* Exit codes, and CLI_PROCEED, which is none. */
enum { CLI_PROCEED = -1, CLI_OK = 0, CLI_FAILED = 1, CLI_USAGE = 2 };

typedef struct cli_command {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv); /* argv[0] is `name` */
} cli_command;

/* Runs the entry that the first word after argv[0] names, or answers --help. `parent` is the command so far,
 * as in "heddle run", and `noun` is what the entries are, as in "sample". Returns the exit code. */
int cli_dispatch(const char *parent, const char *noun, const cli_command *commands, size_t count, int argc,
                 char **argv);

/* Set one of `flag`, `text` and `number`. It is left alone unless the option is given. */
typedef struct cli_option {
    const char *name;       /* without the dashes */
    const char *value_name; /* for the help, as in "N"; NULL for a flag */
    const char *help;
    bool *flag;
    const char **text;
    size_t *number;
    size_t min, max; /* the range of `number` */
    char letter;     /* a short form, as in -o; 0 for none */
    bool is_output;  /* `text` names a file that will be written */
} cli_option;

typedef struct cli_syntax {
    const char *command;  /* "heddle run image" */
    const char *operands; /* for the help, as in "[IN_DIR OUT_DIR]"; may be NULL */
    const char *about;
    const cli_option *options; /* besides --help, --devices, --policy and --json */
    size_t option_count;
    size_t max_operands;
    bool takes_memory; /* --memory SIZE and --trace FILE, which every sample has */
    bool takes_trace;  /* the second alone */
    bool spans_ranks;  /* otherwise it refuses to be one of several ranks */
} cli_syntax;

typedef struct cli_args {
    const char *devices; /* the spec in force: --devices, else HEDDLE_DEVICES, else "auto" */
    const char *policy;  /* --policy; NULL leaves it to the library, which reads HEDDLE_POLICY */
    const char *trace;   /* --trace, which is known to be writable; or NULL */
    bool json;
    size_t memory_bytes; /* the budget of each device; 0 for none */
    char **operands;
    size_t operand_count;
} cli_args;

/* Returns CLI_PROCEED, or the exit code once it has printed the help or an error. Reorders argv. It exports
 * --policy as HEDDLE_POLICY, for every runtime that the command makes, so call it before starting threads. */
int cli_parse(const cli_syntax *syntax, int argc, char **argv, cli_args *args);

/* Reads decimal digits, and nothing else, as a number from `min` to `max`. */
bool cli_parse_number(const char *text, size_t length, size_t min, size_t max, size_t *number);

/* Each prints one message to stderr. They return CLI_USAGE and CLI_FAILED. */
int cli_usage_error(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));
int cli_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory for a run's input or result, to be freed at its end. NULL, after a message about `source`, if
 * this and the earlier ones do not fit the machine. */
void *cli_allocate(const char *source, size_t rows, size_t columns, size_t each);

/* Sends the results so far to stdout. Gives CLI_FAILED, with a message the first time, if any were lost. */
int cli_flush(void);
/* The same between long measurements, where it ends the process rather than let it work for no reader. */
void cli_flush_or_exit(void);

/* Creates a runtime with the devices, policy and memory of `args`, and says once if `auto` found no GPU.
 * It spans the ranks, if there are several. Returns CLI_OK, or after a message CLI_USAGE for a bad spec or
 * policy and CLI_FAILED for anything else. */
int cli_create_runtime(const cli_args *args, hd_runtime **rt);

/* Writes the trace, if one was asked for, and destroys the runtime, which may be NULL. Gives `code`, or after
 * a message CLI_FAILED if the trace cannot be written or the checker has found a mistake. */
int cli_destroy_runtime(const cli_args *args, hd_runtime *rt, int code);

/* "host device", "GPU", "GPU slice" or "GPU context". */
const char *cli_device_kind(const hd_device_info *info);
/* Writes what the devices are, as in "4 slices of GPU 0 (NVIDIA H100) + 2 host devices". */
void cli_describe_devices(hd_runtime *rt, char *text, size_t capacity);

/* Begins a sample's results: the line "devices     ...", or with --json an object that the caller continues
 * and closes, with "sample", "devices" and "devices_description". */
void cli_begin_results(const char *sample, hd_runtime *rt, const cli_args *args);

/* Finds a module of the command, in the build tree or an installed prefix. Gives NULL, or what failed. */
const char *cli_find_module(const char *name, char *path, size_t capacity);

/* A monotonic clock. */
double cli_seconds(void);

/* Prints a quoted JSON string to stdout. Each byte that is not valid UTF-8 becomes U+FFFD. */
void cli_json_string(const char *text);

#ifdef __cplusplus
}
#endif
#endif
