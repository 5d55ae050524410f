/* Large programs with checked results. Each runs in a process of its own, which a failure ends. */
#ifndef TESTS_LOAD_LOADS_H
#define TESTS_LOAD_LOADS_H

#include <heddle/heddle.h>
#include <stdbool.h>

/* How a load's tasks differ from plain ones on any device. */
enum {
    HELD = 1,     /* all are submitted before the first can run */
    BY_EDGES = 2, /* ordered by `after` too */
    FIRST_FAILS = 4,
    CANCELLED = 8,
    ON_HOST = 16,
    AS_BLOCKS = 32,
    RECORDED = 64,
    IN_GROUPS = 128, /* one for each */
    WRAPPED = 256,
    IN_A_BUDGET = 512
};

typedef struct trial {
    hd_config config;
    size_t size;
    unsigned manner;
} trial;

typedef struct load {
    const char *name;
    void (*run)(const trial *self);
    size_t full_size;
    unsigned manner;
} load;

/* It ends with a zeroed one. */
extern const load loads[];

void require(bool holds, const char *what, int line);
#define REQUIRE(...) require(__VA_ARGS__, #__VA_ARGS__, __LINE__)
#define OK(...) REQUIRE((__VA_ARGS__) == HD_OK)

#endif
