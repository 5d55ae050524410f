#include "output_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The library's temporary files begin alike. */
#define TEMPORARY_PREFIX ".heddle-%ld-"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static leftover *leftovers;
static unsigned long names_used;
static sigset_t fatal_signals;

/* ---- Signals ---- */

static void *clean_up_on_signal(void *unused) {
    int number = 0;
    if (sigwait(&fatal_signals, &number) != 0) return unused;
    pthread_mutex_lock(&lock); /* never released, so that no further file is begun or finished */
    for (const leftover *each = leftovers; each; each = each->next) each->remove(each);
    pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process survives its own signals */
}

bool output_files_guard(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(&fatal_signals);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&fatal_signals, numbers[i]);
    }
    pthread_t thread;
    return pthread_sigmask(SIG_BLOCK, &fatal_signals, NULL) == 0 &&
           pthread_create(&thread, NULL, clean_up_on_signal, NULL) == 0 && pthread_detach(thread) == 0;
}

void leftover_add(leftover *self) {
    pthread_mutex_lock(&lock);
    self->next = leftovers;
    leftovers = self;
    pthread_mutex_unlock(&lock);
}

void leftover_end(const leftover *self, bool removes) {
    pthread_mutex_lock(&lock);
    if (removes) self->remove(self);
    leftover **link = &leftovers;
    while (*link != self) link = &(*link)->next;
    *link = self->next;
    pthread_mutex_unlock(&lock);
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

static void remove_temporaries(const leftover *folder) {
    char prefix[32];
    const size_t length = (size_t)snprintf(prefix, sizeof prefix, TEMPORARY_PREFIX, (long)getpid());
    DIR *entries = opendir(folder->path);
    if (!entries) return;
    for (const struct dirent *each; (each = readdir(entries));)
        if (strncmp(each->d_name, prefix, length) == 0) unlinkat(dirfd(entries), each->d_name, 0);
    closedir(entries);
}

void leftover_add_trace(const char *path) {
    static char folder[PATH_MAX];
    static leftover temporaries = {.remove = remove_temporaries, .path = folder};
    if (*folder) return; /* a command has one trace */
    char target[PATH_MAX];
    if (realpath(path, target)) path = target;
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    leftover_add(&temporaries);
}

/* ---- Files ---- */

static void remove_unfinished(const leftover *self) {
    const output_file *file = (const output_file *)self;
    if (file->temporary_path) unlink(file->temporary_path);
}

/* Creates a file with a temporary name, or gives one to the open file. Gives its descriptor, or -1.
 * The name does not hold the final one, which may already be as long as a name can be. */
static int take_name(output_file *file, int descriptor) {
    const char *path = file->unfinished.path;
    char nameless[32], *name = NULL;
    snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", descriptor);
    int result = -1;
    pthread_mutex_lock(&lock);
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
    pthread_mutex_unlock(&lock);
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

static int errno_or_io(void) { return errno ? errno : EIO; }

int output_file_open(output_file *file, const char *path) {
    *file = (output_file){.unfinished = {.remove = remove_unfinished, .path = path}};
    leftover_add(&file->unfinished);
    int descriptor = open_nameless(path);
    if (descriptor < 0) descriptor = take_name(file, -1);
    if (descriptor < 0) return finish(file, errno_or_io());
    struct stat earlier; /* a private file stays private */
    if (stat(path, &earlier) == 0 && S_ISREG(earlier.st_mode))
        fchmod(descriptor, earlier.st_mode & ACCESSPERMS);
    file->stream = fdopen(descriptor, "wb");
    if (file->stream) return 0;
    close(descriptor);
    return finish(file, ENOMEM);
}

/* Not every file system knows the flag. */
static int put_in_place(const output_file *file) {
    const char *from = file->temporary_path, *to = file->unfinished.path;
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
