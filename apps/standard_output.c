#include "standard_output.h"

#include "cli.h"
#include "cli_ranks.h"
#include "paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool leads_to_it(const char *path, struct stat *named) {
    struct stat standard;
    return stat(path, named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(named, &standard);
}

/* /dev/null can take both the results and the report. */
bool is_standard_output(const char *path) {
    struct stat named;
    return strcmp(path, "-") == 0 ||
           (leads_to_it(path, &named) && (!S_ISCHR(named.st_mode) || isatty(STDOUT_FILENO)));
}

static int check(char *const *inputs, size_t input_count) {
    /* Open MPI gives each rank a terminal, wherever its own output goes. */
    if (isatty(STDOUT_FILENO) && !cli_is_launched())
        return cli_error("binary results are not for a terminal: redirect standard output");
    struct stat named;
    for (size_t i = 0; i < input_count; i++)
        if (leads_to_it(inputs[i], &named)) return cli_error("standard output is the input %s", inputs[i]);
    return CLI_OK;
}

FILE *take_standard_output(char *const *inputs, size_t input_count) {
    if (check(inputs, input_count)) return NULL;
    const int file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); /* stderr may be closed */
    FILE *const stream = file < 0 ? NULL : fdopen(file, "wb");
    if (stream && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) return stream;
    cli_error("cannot write to standard output: %s", strerror(errno));
    if (stream) fclose(stream);
    return NULL;
}
