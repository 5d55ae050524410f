/* Runs the loads at a scale, and prints the CPU time and peak memory of each. */
#include "loads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, SMALLEST_SIZE = 2, LARGEST_SCALE = 100 };

void require(bool holds, const char *what, int line) {
    if (holds) return;
    (void)fprintf(stderr, "line %d: not %s (last error: %s)\n", line, what, hd_last_error());
    _exit(EXIT_FAILURE);
}

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

static bool measure(const load *chosen, double scale, uint64_t flags) {
    const size_t scaled = (size_t)((double)chosen->full_size * scale);
    const size_t size = scaled < SMALLEST_SIZE ? SMALLEST_SIZE : scaled;
    printf("%-20s %9zu ", chosen->name, size);
    (void)fflush(stdout);
    const pid_t child = fork();
    if (!child) {
        chosen->run(&(trial){{.devices = "host:4", .flags = flags}, size, chosen->manner});
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    struct rusage used = {0};
    REQUIRE(child > 0 && wait4(child, &status, 0, &used) == child);
    printf("%8.2f s %8.1f MiB", seconds_of(used.ru_utime) + seconds_of(used.ru_stime),
           (double)used.ru_maxrss / 1024);
    if (status) printf("  FAILED: %s", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "a wrong result");
    printf("\n");
    return !status;
}

static bool is_named(const char *name, char *const *wanted) {
    for (char *const *each = wanted; *each; each++)
        if (strcmp(name, *each) == 0) return true;
    return !*wanted;
}

int main(int argc, char **argv) {
    char *end = NULL;
    const double scale = argc > 1 ? strtod(argv[1], &end) : 0;
    if (!(scale > 0 && scale <= LARGEST_SCALE) || *end) {
        (void)fprintf(stderr, "usage: %s SCALE [--observe] [LOAD...]\nA scale of 1 gives the full sizes.\n",
                      argv[0]);
        return EXIT_USAGE;
    }
    const bool observes = argc > 2 && strcmp(argv[2], "--observe") == 0;
    size_t ran = 0;
    size_t passed = 0;
    for (const load *each = loads; each->name; each++) {
        if (!is_named(each->name, argv + 2 + observes)) continue;
        ran++;
        passed += measure(each, scale, observes ? HD_CHECK | HD_TRACE : 0);
    }
    if (ran) return passed == ran ? EXIT_SUCCESS : EXIT_FAILURE;
    (void)fprintf(stderr, "no load has such a name\n");
    return EXIT_USAGE;
}
