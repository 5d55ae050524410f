#include "paths.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* core/trace/write.c has a twin, as the command may use only public headers. Keep them alike: leftovers.c
 * must find the folder that the library writes a trace in. */
int follow_links(const char *path, char target[static PATH_MAX]) {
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

bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool find_place(const char *path, place_of_file *found) {
    char target[PATH_MAX], folder[PATH_MAX + 1];
    if (follow_links(path, target)) return false;
    snprintf(folder, sizeof folder, "%.*s.", folder_length(target), target);
    return stat(folder, &found->folder) == 0 &&
           snprintf(found->name, sizeof found->name, "%s", target + folder_length(target)) <= NAME_MAX;
}

bool lead_to_one_place(const char *first, const char *second) {
    place_of_file a, b;
    return find_place(first, &a) && find_place(second, &b) && is_same_file(&a.folder, &b.folder) &&
           strcmp(a.name, b.name) == 0;
}
