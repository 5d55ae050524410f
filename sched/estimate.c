#include "estimate.h"

enum {
    PROBES = 8,
    GUESS_NS = 125 * MICROSECOND, /* a device's window then holds one task for each of a GPU's streams */
    LAUNCH_NS = 4 * MICROSECOND,
    BRIEF_RUN_NS = 6 * MICROSECOND,
    BRIEF_ISSUE_NS = 30 * MICROSECOND,
    BRIEF_SAMPLE_EVERY = 256,
    SAMPLE_EVERY = 8
};

estimate *estimate_for(estimates *known, estimate_key key) {
    const size_t home = scramble((uintptr_t)key.body + key.size_class) % ESTIMATES;
    estimate *entry = NULL;
    for (size_t i = 0; i < PROBES; i++) {
        entry = &known->table[(home + i) % ESTIMATES];
        if (estimate_is_for(entry, key)) return entry;
        if (!entry->key.body) break;
    }
    *entry = (estimate){.key = key, .cost_ns = GUESS_NS};
    return entry;
}

bool estimate_wants_sample(estimate *self) {
    if (self->samples >= SAMPLES_TO_TRUST &&
        ++self->unmeasured < (self->brief ? BRIEF_SAMPLE_EVERY : SAMPLE_EVERY))
        return false;
    self->unmeasured = 0;
    return true;
}

static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t greater(int64_t a, int64_t b) { return a > b ? a : b; }

/* The median shrugs off one outlier, such as a first launch that loads its module. */
static int64_t typical(const int64_t ns[SAMPLES_KEPT], size_t samples) {
    if (samples == 1) return ns[0];
    const int64_t low = lesser(ns[0], ns[1]);
    return samples == 2 ? low : greater(low, lesser(greater(ns[0], ns[1]), ns[2]));
}

void estimate_learn(estimate *self, int64_t run_ns, int64_t issue_ns) {
    self->run_ns[self->samples % SAMPLES_KEPT] = run_ns;
    self->issue_ns[self->samples % SAMPLES_KEPT] = issue_ns;
    self->samples++;
    const int64_t run = typical(self->run_ns, self->samples), issue = typical(self->issue_ns, self->samples);
    /* Twice the limit to stop being brief, so that noise does not flip it. */
    const int64_t slack = self->brief ? 2 : 1;
    self->brief = self->samples >= SAMPLES_KEPT && run < slack * greater(BRIEF_RUN_NS, issue) &&
                  issue < slack * BRIEF_ISSUE_NS;
    self->cost_ns = self->brief ? LAUNCH_NS : greater(LAUNCH_NS, greater(run, issue));
}
