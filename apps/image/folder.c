#include "folder.h"

#include "cli.h"
#include "paths.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The inputs ---- */

static char *join_path(const char *folder, const char *name, size_t name_length, const char *suffix) {
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *path = NULL;
    return asprintf(&path, "%s%s%.*s%s", folder, slash, (int)name_length, name, suffix) < 0 ? NULL : path;
}

static size_t stem_length(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? (size_t)(dot - name) : strlen(name);
}

static bool has_image_extension(const char *name) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".jpe", ".jfif"};
    for (size_t i = 0; i < CLI_COUNT(extensions); i++)
        if (strcasecmp(name + stem_length(name), extensions[i]) == 0) return true;
    return false;
}

/* Content decides. A file that is only named like an image counts too, so that it is reported as broken. */
static bool is_input(const char *path, const char *name) {
    struct stat status;
    if (stat(path, &status) != 0) return has_image_extension(name);
    if (!S_ISREG(status.st_mode)) return false;
    image_format format = FORMAT_OTHER;
    image_error ignored; /* it comes up again when the picture is probed */
    FILE *file = image_open(path, &format, &ignored);
    if (file) fclose(file);
    if (format == FORMAT_APPLE_DOUBLE && strncmp(name, "._", 2) == 0) return false;
    return format == FORMAT_PNG || format == FORMAT_JPEG || has_image_extension(name);
}

static bool add_if_input(image_job *job, const char *name) {
    char *path = join_path(job->in_dir, name, strlen(name), "");
    if (!path) return false;
    if (!is_input(path, name)) {
        job->passed_over++;
        free(path);
        return true;
    }
    char *output = join_path(job->out_dir, name, stem_length(name), ".png");
    job->pictures[job->count++] = (image_picture){.input = path, .output = output};
    return output != NULL;
}

static int is_real_entry(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_output(const void *first, const void *second) {
    const image_picture *a = first, *b = second;
    const int order = strcmp(a->output, b->output);
    return order ? order : strcmp(a->input, b->input);
}

static int refuse_shared_stems(const image_job *job) {
    int code = CLI_OK;
    for (size_t i = 1; i < job->count; i++) {
        const image_picture *a = &job->pictures[i - 1], *b = &job->pictures[i];
        if (strcmp(a->output, b->output) == 0)
            code = cli_error("%s and %s have the same stem, so both would become %s; nothing was written",
                             a->input, b->input, a->output);
    }
    return code;
}

int folder_list(image_job *job) {
    struct dirent **entries = NULL;
    const int count = scandir(job->in_dir, &entries, is_real_entry, NULL);
    if (count < 0) return cli_error("cannot read the folder %s: %s", job->in_dir, strerror(errno));
    job->pictures = calloc((size_t)count + 1, sizeof *job->pictures);
    bool listed = job->pictures != NULL;
    for (int i = 0; i < count; i++) {
        listed = listed && add_if_input(job, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (!listed) return cli_error("out of memory");
    if (job->count == 0) fprintf(stderr, "heddle: there are no PNG or JPEG images in %s\n", job->in_dir);
    qsort(job->pictures, job->count, sizeof *job->pictures, by_output);
    return refuse_shared_stems(job);
}

/* ---- The outputs ---- */

/* Returns 0 or an errno value. */
static int make_folders(const char *path) {
    char *parent = strdup(path);
    if (!parent) return ENOMEM;
    int error = 0;
    for (char *slash = strchr(parent + 1, '/'); slash && !error; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(parent, 0777) != 0 && errno != EEXIST) error = errno;
        *slash = '/';
    }
    free(parent);
    if (error) return error;
    struct stat status;
    if ((mkdir(path, 0777) != 0 && errno != EEXIST) || stat(path, &status) != 0) return errno;
    if (!S_ISDIR(status.st_mode)) return ENOTDIR;
    return access(path, W_OK | X_OK) == 0 ? 0 : errno;
}

/* Paths cannot tell whether two names are one file; device and inode can. */
typedef struct file_identity {
    dev_t device;
    ino_t inode;
    const char *path;
} file_identity;

/* The file that the path leads to, or the link itself if it dangles. */
static bool identify(const char *path, file_identity *identity) {
    struct stat status;
    if (stat(path, &status) != 0 && lstat(path, &status) != 0) return false;
    *identity = (file_identity){status.st_dev, status.st_ino, path};
    return true;
}

static int by_identity(const void *first, const void *second) {
    const file_identity *a = first, *b = second;
    if (a->device != b->device) return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static int refuse_replacing_inputs(const image_job *job) {
    file_identity *inputs = calloc(job->count + 1, sizeof *inputs);
    if (!inputs) return cli_error("out of memory");
    size_t count = 0;
    for (size_t i = 0; i < job->count; i++) count += identify(job->pictures[i].input, &inputs[count]);
    qsort(inputs, count, sizeof *inputs, by_identity);
    int code = CLI_OK;
    for (size_t i = 0; i < job->count; i++) {
        file_identity output;
        if (!identify(job->pictures[i].output, &output)) continue;
        const file_identity *input = bsearch(&output, inputs, count, sizeof *inputs, by_identity);
        if (input)
            code = cli_error("the output %s would replace the input %s; nothing was written", output.path,
                             input->path);
    }
    free(inputs);
    return code;
}

/* An output's place, in less memory. */
typedef struct destination {
    file_identity folder;
    char *name;
    const char *output;
} destination;

/* Without memory the name is NULL. */
static bool find_destination(const char *output, destination *found) {
    place_of_file place;
    if (!find_place(output, &place)) return false;
    *found = (destination){{place.folder.st_dev, place.folder.st_ino, NULL}, strdup(place.name), output};
    return true;
}

static int by_destination(const void *first, const void *second) {
    const destination *a = first, *b = second;
    const int order = by_identity(&a->folder, &b->folder);
    return order ? order : strcmp(a->name, b->name);
}

static int refuse_shared_destinations(const image_job *job) {
    destination *all = calloc(job->count + 1, sizeof *all);
    if (!all) return cli_error("out of memory");
    size_t count = 0;
    bool complete = true;
    for (size_t i = 0; complete && i < job->count; i++)
        if (find_destination(job->pictures[i].output, &all[count])) complete = all[count++].name != NULL;
    int code = complete ? CLI_OK : cli_error("out of memory");
    if (complete) qsort(all, count, sizeof *all, by_destination);
    for (size_t i = 1; complete && i < count; i++)
        if (by_destination(&all[i - 1], &all[i]) == 0)
            code = cli_error("the outputs %s and %s are one file, by a symbolic link; nothing was written",
                             all[i - 1].output, all[i].output);
    while (count) free(all[--count].name);
    free(all);
    return code;
}

int folder_prepare_output(const image_job *job) {
    /* The folders come first: "in/new/.." leads back to the inputs only once "new" exists. */
    const int error = make_folders(job->out_dir);
    if (error) return cli_error("cannot write to the folder %s: %s", job->out_dir, strerror(error));
    return refuse_replacing_inputs(job) ? CLI_FAILED : refuse_shared_destinations(job);
}
