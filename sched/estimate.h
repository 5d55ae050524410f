/* How long tasks take, learnt from a sample of them, by body, size of data and kind of device. */
#ifndef HEDDLE_ESTIMATE_H
#define HEDDLE_ESTIMATE_H

#include "op.h"

typedef struct estimate_key {
    hd_body body;
    unsigned size_class;
    int device; /* the first of those that are alike */
} estimate_key;

/* Any function can name a kind of task; it is never called as a body. */
#define estimate_body(function) ((hd_body)(void (*)(void))(function))

enum { HINTED_SIZE_CLASS = 63, BUNDLE_SIZE_CLASSES }; /* beyond those of real sizes */
enum { SAMPLES_KEPT = 3, SAMPLES_TO_TRUST = 32, ESTIMATES = 2048 };
enum {
    GUESS_NS = 125 * MICROSECOND, /* a device's window then holds one task for each of a GPU's streams */
    LAUNCH_NS = 4 * MICROSECOND
};

typedef struct estimate {
    estimate_key key;
    int64_t cost_ns;
    bool brief; /* it runs in about the time that its launch takes */
    bool is_warm;
    double recent_ns, recent_hints; /* of tasks with cost hints, which are never taken for brief */
    size_t samples, unmeasured;
    size_t short_streak; /* tasks that have finished since the kind was last timed as long */
    size_t brief_from;   /* the number of samples at which it may count as brief again */
    int64_t run_ns[SAMPLES_KEPT], issue_ns[SAMPLES_KEPT];
} estimate;

typedef struct estimates {
    estimate table[ESTIMATES];
} estimates;

static inline bool estimate_is_for(const estimate *self, estimate_key key) {
    return self->key.body == key.body && self->key.size_class == key.size_class &&
           self->key.device == key.device;
}

/* NULL for an unknown key. */
const estimate *estimate_find(estimates *known, estimate_key key);
/* An unknown key gets an estimate with no samples, perhaps in another key's place. */
estimate *estimate_for(estimates *known, estimate_key key);
/* Called once for each task bound. */
bool estimate_wants_sample(estimate *self);
void estimate_learn(estimate *self, int64_t run_ns, int64_t issue_ns);
void estimate_learn_hinted(estimate *self, int64_t run_ns, double hint);

#endif
