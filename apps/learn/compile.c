#include "compile.h"

#include "output_file.h"
#include "texts.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, NAME_ROOM = 128 };

static const char header_prefix[] = "include/";

static bool write_headers(const char *folder) {
    char path[PATH_MAX + NAME_ROOM];
    snprintf(path, sizeof path, "%s/heddle", folder);
    if (mkdir(path, S_IRWXU) != 0) return false;
    for (const embedded_text *each = embedded_texts; each->name; each++) {
        if (strncmp(each->name, header_prefix, strlen(header_prefix)) != 0) continue;
        snprintf(path, sizeof path, "%s/%s", folder, each->name + strlen(header_prefix));
        FILE *file = fopen(path, "we");
        if (!file) return false;
        const bool written = fputs(each->text, file) >= 0;
        if (fclose(file) != 0 || !written) return false;
    }
    return true;
}

/* Gives the wait status, or -1. As for make, $CC may hold several words; but a program's path stays whole. */
static int run_compiler(const char *compiler, const char *source, const char *folder, const char *object) {
    const char *const words[] = {
        "sh", "-c", "if [ -x \"$0\" ]; then exec \"$0\" \"$@\"; else exec $0 \"$@\"; fi >&2", compiler,
        "-shared", "-fPIC", "-Wall", "-Werror=implicit-function-declaration",
        "-Werror=incompatible-pointer-types", "-Werror=int-conversion",
        /* The student's own names come first, as they would in a program. */
        "-Wl,-Bsymbolic",
        /* Launches and tasks pass the judge on their way to the library. */
        "-Dhd_stream_launch_sized=given_launch", "-Dhd_submit_sized=given_submit", "-I", folder, "-o", object,
        "-x", "c", source, "-lm", NULL};
    pid_t child = 0;
    int status = 0;
    posix_spawnattr_t attributes; /* Ctrl-C must reach it, which this thread has blocked */
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    errno = posix_spawn(&child, "/bin/sh", NULL, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    if (!child) return -1;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) return -1;
    return status;
}

static int build_in(const char *folder, const char *path, verdict *said) {
    const char *compiler = getenv("CC");
    if (!compiler || !*compiler) compiler = "cc";
    char source[PATH_MAX + NAME_ROOM], object[PATH_MAX + NAME_ROOM];
    snprintf(source, sizeof source, "%s%s", strchr("-@", path[0]) ? "./" : "", path);
    snprintf(object, sizeof object, "%s/exercise.so", folder);
    const int status = write_headers(folder) ? run_compiler(compiler, source, folder, object) : -1;
    const int descriptor = status == 0 ? open(object, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0)
        verdict_set(said, ASPECT_BUILD, PASSED, "it compiles");
    else if (status <= 0)
        verdict_set(said, ASPECT_BUILD, FAILED, "cannot build it with '%s' in %s: %s", compiler, folder,
                    strerror(errno));
    else if (WIFEXITED(status) && (WEXITSTATUS(status) == NOT_FOUND || WEXITSTATUS(status) == CANNOT_EXECUTE))
        verdict_set(said, ASPECT_BUILD, FAILED,
                    "cannot run the C compiler '%s'. Install gcc or clang, or name a compiler in CC.",
                    compiler);
    else
        verdict_set(said, ASPECT_BUILD, FAILED, "it does not compile; the compiler's messages are above");
    return descriptor;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

/* After a signal, files may still be appearing in it. */
static void remove_folder(const leftover *folder) {
    for (int tries = 0; tries < 8 && nftw(folder->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0; tries++)
        continue;
}

int compile_exercise(const char *path, verdict *said) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = "/tmp";
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/heddle-learn-XXXXXX", parent);
    if (!mkdtemp(folder)) {
        verdict_set(said, ASPECT_BUILD, FAILED, "cannot make a folder in %s: %s. TMPDIR names another place.",
                    parent, strerror(errno));
        return -1;
    }
    leftover scratch = {.remove = remove_folder, .path = folder};
    leftover_add(&scratch);
    const int descriptor = build_in(folder, path, said);
    leftover_end(&scratch, true);
    return descriptor;
}
