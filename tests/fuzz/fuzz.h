/* A target feeds one parser, and checks what must hold of its answer whatever the input. */
#ifndef HEDDLE_TESTS_FUZZ_H
#define HEDDLE_TESTS_FUZZ_H

#include <stdbool.h>
#include <stddef.h>

typedef struct fuzz_target {
    const char *name;
    void (*run)(const char *input, size_t bytes); /* a zero follows the input */
    const char *const *seeds;                     /* texts, up to a NULL; or NULL */
    void (*start)(void);                          /* may be NULL, and may add seeds */
} fuzz_target;

extern const fuzz_target fuzz_spec, fuzz_policy, fuzz_settings, fuzz_handle, fuzz_trace, fuzz_npy, fuzz_fasta,
    fuzz_options, fuzz_dot;

#define SEEDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MUST(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
void fuzz_add_seed(const void *seed, size_t bytes);

/* What the parser has printed to stderr for this input. */
const char *fuzz_complaint(void);
/* A path to these bytes, until the next call. */
const char *fuzz_file(const void *content, size_t bytes);

#endif
