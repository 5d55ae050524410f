#include "estimate.h"

enum {
    PROBES = 8,
    BRIEF_RUN_NS = 6 * MICROSECOND,
    BRIEF_ISSUE_NS = 30 * MICROSECOND,
    LONG_RUN_NS = 200 * MICROSECOND,
    BRIEF_SAMPLE_EVERY = 256,
    SAMPLE_EVERY = 8,
    SMOOTHING = 4
};

/* The key's entry, or the one to give up for it. */
static estimate *probe(estimates *known, estimate_key key) {
    const size_t home =
        scramble((uintptr_t)key.body + key.size_class + ((uint64_t)key.device << 48)) % ESTIMATES;
    estimate *entry = NULL;
    for (size_t i = 0; i < PROBES && (!entry || (entry->key.body && !estimate_is_for(entry, key))); i++)
        entry = &known->table[(home + i) % ESTIMATES];
    return entry;
}

const estimate *estimate_find(estimates *known, estimate_key key) {
    const estimate *const entry = probe(known, key);
    return estimate_is_for(entry, key) ? entry : NULL;
}

estimate *estimate_for(estimates *known, estimate_key key) {
    estimate *const entry = probe(known, key);
    if (!estimate_is_for(entry, key)) *entry = (estimate){.key = key};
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
    if (self->brief && run_ns > BRIEF_ISSUE_NS)
        self->unmeasured = BRIEF_SAMPLE_EVERY; /* look again at once */
    /* Twice the limit to stop being brief, so that noise does not flip it. */
    const int64_t slack = self->brief ? 2 : 1;
    /* A kind whose tasks are sometimes long must not have hundreds bound ahead on the strength of a few short
     * ones. */
    if (self->samples >= SAMPLES_KEPT && run > LONG_RUN_NS) {
        self->brief_from = self->samples + SAMPLES_TO_TRUST;
        self->short_streak = 0;
    }
    self->brief = self->samples >= max_size(SAMPLES_KEPT, self->brief_from) &&
                  run < slack * greater(BRIEF_RUN_NS, issue) && issue < slack * BRIEF_ISSUE_NS;
    /* A first launch loads its module. Believing its time would keep the device from getting a second. */
    const int64_t latest = greater(LAUNCH_NS, self->samples == 1 ? run : greater(run, issue));
    const bool is_settled = self->samples > SAMPLES_KEPT && slack == 1;
    self->cost_ns = self->brief  ? LAUNCH_NS
                    : is_settled ? self->cost_ns + (latest - self->cost_ns) / SMOOTHING
                                 : latest;
}

void estimate_learn_hinted(estimate *self, int64_t run_ns, double hint) {
    /* The first sample may include loading the body, so the second replaces it. */
    const double kept = self->samples++ == 1 ? 0 : 1 - 1.0 / SMOOTHING;
    self->recent_ns = self->recent_ns * kept + (double)run_ns;
    self->recent_hints = self->recent_hints * kept + hint;
}
