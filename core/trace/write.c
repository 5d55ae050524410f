/* A trace's file, which appears whole or not at all. */
#include "error.h"
#include "formats.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_BYTES = PATH_MAX + 64 };

typedef bool (*trace_writer)(const hd_trace *trace, FILE *out);

static trace_writer writer_for(const char *path) {
    const char *const extension = strrchr(path, '.');
    if (!extension) return NULL;
    if (strcasecmp(extension, ".json") == 0) return trace_write_json;
    if (strcasecmp(extension, ".dot") == 0) return trace_write_dot;
    return strcasecmp(extension, ".html") == 0 ? trace_write_html : NULL;
}

static int folder_length(const char *path) {
    const char *const slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Finds the file that a shell's `>` would write, which need not exist. Gives 0 or an errno. */
static int follow_links(const char *path, char target[static PATH_MAX]) {
    enum { MOST_LINKS = 40 };
    struct stat found;
    const bool exists = stat(path, &found) == 0;
    if (!exists && errno != ENOENT) return errno; /* as for a link that the kernel refuses to follow */
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX) return ENAMETOOLONG;
    for (int links = 0; links <= MOST_LINKS; links++) {
        char next[PATH_MAX] = "";
        /* A link in /proc may lead to a file that has no name. */
        if (readlink(target, next, sizeof next - 1) < 0) return exists && errno != EINVAL ? errno : 0;
        const int kept = *next == '/' ? 0 : folder_length(target);
        if (snprintf(target + kept, (size_t)(PATH_MAX - kept), "%s", next) >= PATH_MAX - kept)
            return ENAMETOOLONG;
    }
    return ELOOP;
}

/* Beside the final file, so that renaming is one step. It creates a file of that name, or gives the name to
 * an open `file`. Gives the file, or -1 with errno set and `name` empty. */
static int take_temporary_name(const char *path, int file, char name[static NAME_BYTES]) {
    static atomic_uint names_used;
    char nameless[32];
    snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", file);
    int result;
    do {
        snprintf(name, NAME_BYTES, "%.*s.heddle-%ld-trace-%u.tmp", folder_length(path), path, (long)getpid(),
                 atomic_fetch_add(&names_used, 1));
        if (file < 0)
            result = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        else
            result = linkat(AT_FDCWD, nameless, AT_FDCWD, name, AT_SYMLINK_FOLLOW) ? -1 : file;
    } while (result < 0 && errno == EEXIST);
    if (result < 0) *name = '\0';
    return result;
}

/* A library must not catch signals. So, where the file system allows, the file has no name until it is whole.
 */
static int open_unfinished(const char *path, char name[static NAME_BYTES]) {
    snprintf(name, NAME_BYTES, "%.*s.", folder_length(path), path);
    const int file = access("/proc/self/fd", F_OK) ? -1 : open(name, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    *name = '\0';
    return file < 0 ? take_temporary_name(path, -1, name) : file;
}

/* Gives 0 or an errno. It creates or replaces the file that the path leads to, and keeps its permissions. */
static int write_whole(const hd_trace *trace, const char *path, trace_writer writer) {
    char target[PATH_MAX], temporary[NAME_BYTES];
    struct stat earlier;
    const bool exists = stat(path, &earlier) == 0;
    if (exists && !S_ISREG(earlier.st_mode)) return S_ISDIR(earlier.st_mode) ? EISDIR : ENOTSUP;
    if (exists && access(path, W_OK) != 0) return errno; /* renaming would not ask */
    int error = follow_links(path, target);
    if (error) return error;
    const int file = open_unfinished(target, temporary);
    if (file < 0) return errno;
    if (exists) fchmod(file, earlier.st_mode & ACCESSPERMS);
    FILE *const out = fdopen(file, "wb");
    error = out && (!trace || writer(trace, out)) ? 0 : ENOMEM;
    if (!error && (fflush(out) || ferror(out))) error = errno ? errno : EIO;
    if (!error && trace && !*temporary && take_temporary_name(target, file, temporary) < 0) error = errno;
    if ((out ? fclose(out) : close(file)) && !error) error = errno;
    if (!error && trace && rename(temporary, target)) error = errno;
    if ((error || !trace) && *temporary) unlink(temporary);
    return error;
}

hd_status hd_trace_write(const hd_trace *trace, const char *path) {
    if (!path) return error_null("the trace's path");
    const trace_writer writer = writer_for(path);
    if (!writer)
        return error_set(HD_ERR_INVALID, "the trace \"%.300s\" must end in .json, .dot or .html", path);
    const int error = write_whole(trace, path, writer);
    if (!error) return HD_OK;
    return error_set(error == ENOMEM ? HD_ERR_MEMORY : HD_ERR_INVALID,
                     "cannot write the trace \"%.300s\": %s", path,
                     error == ENOTSUP ? "it is not a regular file" : strerror(error));
}
