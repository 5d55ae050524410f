#include "output_file.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static output_file *open_files;
static unsigned long names_used;
static sigset_t fatal_signals;

static void *clean_up_on_signal(void *unused) {
    int number = 0;
    if (sigwait(&fatal_signals, &number) != 0) return unused;
    pthread_mutex_lock(&lock); /* never released, so that no further file is begun */
    for (const output_file *file = open_files; file; file = file->next) unlink(file->temporary_path);
    pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process survives its own signals */
}

bool output_files_guard(void) {
    /* A closed pipe or a file size limit then gives an error from the write, and does not kill. */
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

/* The name does not hold the final one, which may already be as long as a name can be. */
static int create_temporary(output_file *file) {
    const char *slash = strrchr(file->path, '/');
    const int folder_length = slash ? (int)(slash + 1 - file->path) : 0;
    if (asprintf(&file->temporary_path, "%.*s.heddle-%ld-%lu.tmp", folder_length, file->path, (long)getpid(),
                 names_used++) < 0)
        return ENOMEM;
    file->stream = fopen(file->temporary_path, "wbxe");
    if (file->stream) return 0;
    const int error = errno;
    free(file->temporary_path);
    file->temporary_path = NULL;
    return error;
}

int output_file_open(output_file *file, const char *path) {
    *file = (output_file){.path = path};
    pthread_mutex_lock(&lock);
    int error = EEXIST;
    while (error == EEXIST) error = create_temporary(file);
    if (!error) {
        file->next = open_files;
        open_files = file;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

static void forget(output_file *file) {
    pthread_mutex_lock(&lock);
    output_file **link = &open_files;
    while (*link != file) link = &(*link)->next;
    *link = file->next;
    pthread_mutex_unlock(&lock);
    free(file->temporary_path);
}

int output_file_commit(output_file *file) {
    const int error = fclose(file->stream) == 0 && rename(file->temporary_path, file->path) == 0 ? 0 : errno;
    if (error) unlink(file->temporary_path);
    forget(file);
    return error;
}

void output_file_discard(output_file *file) {
    fclose(file->stream);
    unlink(file->temporary_path);
    forget(file);
}
