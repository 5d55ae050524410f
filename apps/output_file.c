#include "output_file.h"

#include "paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void remove_unfinished(const leftover *self) {
    const output_file *file = (const output_file *)self;
    if (file->temporary_path) unlink(file->temporary_path);
}

/* Creates a file with a temporary name, or gives one to the open file. Gives its descriptor, or -1.
 * The name does not hold the final one, which may already be as long as a name can be. */
static int take_name(output_file *file, int descriptor) {
    static unsigned long names_used;
    const char *path = file->path;
    char nameless[32], *name = NULL;
    snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", descriptor);
    int result = -1;
    leftovers_hold();
    do {
        if (asprintf(&name, "%.*s" TEMPORARY_PREFIX "%lu.tmp", folder_length(path), path, (long)getpid(),
                     names_used++) < 0)
            break;
        if (descriptor < 0)
            result = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        else if (linkat(AT_FDCWD, nameless, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0)
            result = descriptor;
        if (result < 0)
            free(name);
        else
            file->temporary_path = name;
    } while (result < 0 && errno == EEXIST);
    leftovers_release();
    return result;
}

static int open_nameless(const char *path) {
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    return access("/proc/self/fd", F_OK) == 0 ? open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666) : -1;
}

static int finish(output_file *file, int error) {
    leftover_end(&file->unfinished, error != 0);
    free(file->temporary_path);
    return error;
}

int errno_or_io(void) { return errno ? errno : EIO; }

int output_file_open(output_file *file, const char *path) {
    *file = (output_file){.unfinished.remove = remove_unfinished};
    struct stat earlier;
    const bool exists = stat(path, &earlier) == 0;
    if (exists && !S_ISREG(earlier.st_mode)) return S_ISDIR(earlier.st_mode) ? EISDIR : ENOTSUP;
    if (exists && access(path, W_OK) != 0) return errno; /* renaming would not ask */
    const int error = follow_links(path, file->path);
    if (error) return error;
    leftover_add(&file->unfinished);
    int descriptor = open_nameless(file->path);
    if (descriptor < 0) descriptor = take_name(file, -1);
    if (descriptor < 0) return finish(file, errno_or_io());
    if (exists) fchmod(descriptor, earlier.st_mode & ACCESSPERMS); /* a private file stays private */
    file->stream = fdopen(descriptor, "wb");
    if (file->stream) return 0;
    close(descriptor);
    return finish(file, ENOMEM);
}

/* Not every file system knows the flag. */
static int put_in_place(const output_file *file) {
    const char *from = file->temporary_path, *to = file->path;
    if (file->only_new && renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return 0;
    struct stat earlier;
    if (file->only_new && lstat(to, &earlier) == 0) return EEXIST;
    return rename(from, to) == 0 ? 0 : errno;
}

int output_file_commit(output_file *file) {
    int error = fflush(file->stream) == 0 && !ferror(file->stream) ? 0 : errno_or_io();
    if (!error && !file->temporary_path && take_name(file, fileno(file->stream)) < 0) error = errno_or_io();
    if (fclose(file->stream) != 0 && !error) error = errno_or_io();
    return finish(file, error ? error : put_in_place(file));
}

void output_file_discard(output_file *file) {
    fclose(file->stream);
    finish(file, ECANCELED);
}
