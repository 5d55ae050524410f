/* Choosing a policy, and what holds under all of them. */
#include "placing.h"

#include <math.h>
#include <stdlib.h>

static const char *const names[] = {"round-robin", "weighted", "dynamic", "earliest-finish"};

static int first_candidate(void *context, const hd_choice *choice) {
    (void)context;
    return choice->candidates[0].device;
}

/* On three host devices, with HEDDLE_POLICY set to `variable` or unset. */
static hd_status create(fixture *t, const char *variable, hd_config config) {
    config.devices = "host:3";
    hd_runtime *rt = NULL;
    assert_int_equal(variable ? setenv("HEDDLE_POLICY", variable, 1) : unsetenv("HEDDLE_POLICY"), 0);
    const hd_status status = hd_create(&config, &rt);
    unsetenv("HEDDLE_POLICY");
    assert_int_equal(rt != NULL, status == HD_OK);
    if (rt) adopt_runtime(t, rt);
    return status;
}

static void assert_selects(fixture *t, const char *variable, hd_config config, const char *name) {
    OK(create(t, variable, config));
    assert_string_equal(hd_policy_name(t->rt), name);
    destroy_runtime(t);
}

TEST(the_default_is_earliest_finish) {
    assert_selects(t, NULL, (hd_config){0}, "earliest-finish");
    assert_selects(t, "", (hd_config){0}, "earliest-finish");
}

TEST(by_the_config_or_the_environment) {
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_selects(t, NULL, (hd_config){.policy = names[i]}, names[i]);
        assert_selects(t, names[i], (hd_config){0}, names[i]);
    }
    assert_selects(t, "weighted:4,2,1", (hd_config){0}, "weighted");
    assert_selects(t, "weighted:calibrate", (hd_config){0}, "weighted");
}

TEST(the_config_overrides_the_environment) {
    const char *const variables[] = {"round-robin", "weighted:1,2", "nonsense"};
    for (size_t i = 0; i < COUNT(variables); i++) {
        assert_selects(t, variables[i], (hd_config){.policy = "dynamic"}, "dynamic");
        assert_selects(t, variables[i], (hd_config){.weights = (double[]){1, 2, 3}, .weight_count = 3},
                       "weighted");
        assert_selects(t, variables[i], (hd_config){.choose = first_candidate}, "callback");
    }
}

static void assert_lists_the_names(const char *unknown) {
    ERROR_NAMES(unknown);
    for (size_t i = 0; i < COUNT(names); i++) ERROR_NAMES(names[i]);
}

TEST(an_unknown_name_is_refused_with_the_list) {
    const char *const unknown[] = {"fastest",       "round",         "dynamics",
                                   "weighted4,2,1", "dynamic:1,1,1", "callback"};
    for (size_t i = 0; i < COUNT(unknown); i++) {
        GIVES(HD_ERR_INVALID, create(t, NULL, (hd_config){.policy = unknown[i]}));
        assert_lists_the_names(unknown[i]);
        GIVES(HD_ERR_INVALID, create(t, unknown[i], (hd_config){0}));
        assert_lists_the_names(unknown[i]);
    }
}

TEST(bad_weights_are_refused) {
    const char *const texts[] = {"weighted:",        "weighted:1,2",       "weighted:1,2,3,4",
                                 "weighted:1,2,3,",  "weighted:1,,3",      "weighted:1,2,x",
                                 "weighted:1,2,3x",  "weighted:1,-2,3",    "weighted:0,0,0",
                                 "weighted:1,nan,1", "weighted:1,inf,1",   "weighted:1,1e999,1",
                                 "weighted:1;2;3",   "weighted:calibrated"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        if (create(t, NULL, (hd_config){.policy = texts[i]}) != HD_ERR_INVALID)
            FAIL("%s is not refused", texts[i]);
        ERROR_NAMES("weight");
    }
    const double arrays[][3] = {{1, -1, 1}, {0, 0, 0}, {1, NAN, 1}, {INFINITY, 1, 1}};
    for (size_t i = 0; i < COUNT(arrays); i++) {
        GIVES(HD_ERR_INVALID, create(t, NULL, (hd_config){.weights = arrays[i], .weight_count = 3}));
        ERROR_NAMES("weight");
    }
    const double ones[] = {1, 1, 1, 1};
    for (size_t count = 0; count <= COUNT(ones); count += 2)
        GIVES(HD_ERR_INVALID, create(t, NULL, (hd_config){.weights = ones, .weight_count = count}));
    GIVES(HD_ERR_INVALID, create(t, NULL, (hd_config){.weight_count = 3}));
}

TEST(settings_that_contradict_each_other_are_refused) {
    const double weights[] = {1, 2, 3};
    GIVES(HD_ERR_INVALID, create(t, NULL, (hd_config){.policy = "dynamic", .choose = first_candidate}));
    GIVES(HD_ERR_INVALID,
          create(t, NULL, (hd_config){.weights = weights, .weight_count = 3, .choose = first_candidate}));
    GIVES(HD_ERR_INVALID,
          create(t, NULL, (hd_config){.policy = "dynamic", .weights = weights, .weight_count = 3}));
}

static void check_named_places(const fixture *t) {
    for (int d = HD_HOST; d < t->devices; d++) {
        const step task = {.on = d == HD_HOST ? hd_on_host() : hd_on_device(d), .cost = 1000};
        assert_int_equal(share_of(place_many(t, 5, task), 5, d), 5);
    }
}

TEST(none_moves_a_task_that_names_its_place) { under_each_policy(t, check_named_places); }

static void check_chain(const fixture *t) {
    const wrapped x = wrap_words(t, 1);
    place_many(t, 40, (step){.uses = {hd_rw(x.data)}, .add = 2});
    WORDS_ARE(x.host, 81);
}

TEST(a_chain_has_one_result_under_all) { under_each_policy(t, check_chain); }
