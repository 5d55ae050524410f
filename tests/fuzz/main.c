/* fuzz TARGET FOLDER [options of libFuzzer]. It writes the target's seeds to FOLDER, which is the corpus. */
#include "fuzz.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const fuzz_target *const targets[] = {&fuzz_spec,  &fuzz_policy, &fuzz_settings, &fuzz_handle,
                                             &fuzz_trace, &fuzz_npy,    &fuzz_fasta,    &fuzz_options,
                                             &fuzz_dot,   NULL};
static const fuzz_target *target;
static const char *corpus;
static char complaint[1 << 16];
static FILE *complaints, *nowhere;

void fuzz_fail(const char *file, int line, const char *condition) {
    dprintf(STDERR_FILENO, "%s:%d: this does not hold: %s\n%s", file, line, condition, complaint);
    abort();
}

void fuzz_add_seed(const void *seed, size_t bytes) {
    static int count;
    if (!corpus) return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%d", corpus, count++);
    FILE *file = fopen(path, "wbe");
    MUST(file && fwrite(seed, 1, bytes, file) == bytes && fclose(file) == 0);
}

const char *fuzz_complaint(void) {
    fflush(complaints);
    complaint[ftell(complaints) < (long)sizeof complaint ? ftell(complaints) : 0] = '\0';
    return complaint;
}

const char *fuzz_file(const void *content, size_t bytes) {
    static int file = -1;
    static char path[32];
    if (file < 0) file = memfd_create("input", 0);
    MUST(ftruncate(file, 0) == 0 && pwrite(file, content, bytes, 0) == (ssize_t)bytes);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    mkdir(path, 0777);
}

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name */
int LLVMFuzzerInitialize(int *count, char ***words) {
    for (size_t i = 0; *count > 2 && targets[i]; i++)
        if (strcmp((*words)[1], targets[i]->name) == 0) target = targets[i];
    if (!target) {
        fputs("Usage: fuzz TARGET FOLDER [-max_total_time=60 ...]\nThe targets:", stderr);
        for (size_t i = 0; targets[i]; i++) fprintf(stderr, " %s", targets[i]->name);
        fputs("\nA saved input in place of FOLDER is run once.\n", stderr);
        exit(2);
    }
    (*words)[1] = "-max_len=4096";
    make_folders((*words)[2]);
    struct stat found;
    corpus = stat((*words)[2], &found) == 0 && S_ISDIR(found.st_mode) ? (*words)[2] : NULL;
    for (size_t i = 0; target->seeds && target->seeds[i]; i++)
        fuzz_add_seed(target->seeds[i], strlen(target->seeds[i]));
    if (target->start) target->start();
    complaints = fmemopen(complaint, sizeof complaint - 1, "w");
    nowhere = fopen("/dev/null", "we");
    MUST(complaints && nowhere);
    return 0;
}

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    char *input = calloc(bytes + 1, 1);
    MUST(input);
    memcpy(input, data, bytes);
    FILE *const out = stdout, *const errors = stderr;
    rewind(complaints);
    stdout = nowhere;
    stderr = complaints;
    target->run(input, bytes);
    stdout = out;
    stderr = errors;
    free(input);
    return 0;
}
