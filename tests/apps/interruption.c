/* Preloaded into the command, so that a signal comes at a known point: when a file in the folder INTERRUPT_IN
 * has all its bytes, and is about to be put in place. INTERRUPT_WITH is the signal's number.
 * With REFUSE_NAMELESS it also plays a file system that lacks O_TMPFILE, as NFS does. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool lies_in(const char *folder, FILE *stream) {
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(stream));
    return readlink(link, path, sizeof path - 1) > 0 && strncmp(path, folder, strlen(folder)) == 0;
}

int fflush(FILE *stream) {
    const int result = ((int (*)(FILE *))dlsym(RTLD_NEXT, "fflush"))(stream), error = errno;
    const char *folder = getenv("INTERRUPT_IN"), *number = getenv("INTERRUPT_WITH");
    if (stream && folder && number && lies_in(folder, stream)) {
        kill(getpid(), (int)strtol(number, NULL, 10));
        for (;;) pause();
    }
    errno = error;
    return result;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
int open(const char *path, int flags, ...) {
    const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    if (is_nameless && getenv("REFUSE_NAMELESS")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = is_nameless || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return openat(AT_FDCWD, path, flags, mode);
}
