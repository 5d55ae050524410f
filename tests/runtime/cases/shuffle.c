/* Shuffled host devices run unordered streams in any legal order, so that a missing wait shows. */
#include "step.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { STREAMS = 4, LAUNCHES = 24, SEEDS = 8 };

/* Launches round-robin. Returns a fingerprint of the order, and counts the launches that overtook. */
static uint64_t run_unordered(const fixture *t, int *overtakes) {
    hd_stream streams[STREAMS];
    for (int i = 0; i < STREAMS; i++) streams[i] = new_stream(t, i % t->devices);
    probe *calls = new_probes(LAUNCHES);
    for (int i = 0; i < LAUNCHES; i++) LAUNCH(t, streams[i % STREAMS], .probe = &calls[i]);
    OK(hd_team_sync(t->team));
    uint64_t fingerprint = 0;
    for (int i = 1; i < LAUNCHES; i++) {
        if (i >= STREAMS) assert_true(calls[i].order > calls[i - STREAMS].order);
        *overtakes += calls[i].order < calls[i - 1].order;
        fingerprint = scramble(fingerprint + (calls[i].order - calls[0].order));
    }
    return fingerprint;
}

static void assert_orders_vary(fixture *t, bool from_environment) {
    skip_unless(!options()->gpu && !options()->shuffle);
    uint64_t fingerprints[SEEDS];
    int overtakes = 0;
    int repeats = 0;
    for (uint64_t i = 0; i < SEEDS; i++) {
        char seed[24];
        (void)snprintf(seed, sizeof seed, "%" PRIu64, i + 1);
        if (from_environment) setenv("HEDDLE_SHUFFLE", seed, 1);
        use_new_runtime(t, (hd_config){.shuffle = from_environment ? 0 : i + 1});
        unsetenv("HEDDLE_SHUFFLE");
        fingerprints[i] = run_unordered(t, &overtakes);
        for (uint64_t earlier = 0; earlier < i; earlier++)
            repeats += fingerprints[earlier] == fingerprints[i];
        destroy_runtime(t);
    }
    assert_true(overtakes >= SEEDS);
    assert_int_equal(repeats, 0);
}

TEST(the_order_differs_by_seed) { assert_orders_vary(t, false); }

TEST(the_seed_may_come_from_the_environment) { assert_orders_vary(t, true); }
