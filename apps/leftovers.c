#include "leftovers.h"

#include "paths.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static leftover *leftovers;
static sigset_t fatal_signals;

static void *clean_up_on_signal(void *unused) {
    int number = 0;
    if (sigwait(&fatal_signals, &number) != 0) return unused;
    pthread_mutex_lock(&lock); /* never released, so that no further file is begun or finished */
    for (const leftover *each = leftovers; each; each = each->next) each->remove(each);
    pthread_sigmask(SIG_UNBLOCK, &fatal_signals, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process survives its own signals */
}

bool leftovers_guard(void) {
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

void leftovers_hold(void) { pthread_mutex_lock(&lock); }
void leftovers_release(void) { pthread_mutex_unlock(&lock); }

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
    if (follow_links(path, target)) return; /* nor will the library begin a file */
    snprintf(folder, sizeof folder, "%.*s.", folder_length(target), target);
    leftover_add(&temporaries);
}
