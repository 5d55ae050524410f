/* Device specs, and what the devices say of themselves. */
#include "step.h"

#include <stdlib.h>
#include <string.h>

static int count_kind(const fixture *t, hd_device_kind kind) {
    int count = 0;
    for (int d = 0; d < t->devices; d++) count += device_info(t, d).kind == (int32_t)kind;
    return count;
}

static int devices_opened(const hd_config *config) {
    hd_team *team = NULL;
    OK(hd_team_create(config, &team));
    const int count = hd_team_device_count(team);
    hd_team_destroy(team);
    return count;
}

TEST(the_spec_gives_the_kinds) {
    static const struct {
        const char *spec;
        int counts[4]; /* by hd_device_kind */
    } known[] = {{"host:1", {1}},
                 {"host:3", {3}},
                 {"host:4", {4}},
                 {"host:64", {HD_MAX_DEVICES}},
                 {"cuda:0", {0, 1}},
                 {"cuda:0/4", {0, 0, 4}},
                 {"cuda:0x3", {0, 0, 0, 3}},
                 {"cuda:0+host:2", {2, 1}}};
    size_t row = 0;
    while (row < COUNT(known) && strcmp(known[row].spec, options()->devices) != 0) row++;
    skip_unless(row < COUNT(known));
    for (hd_device_kind kind = HD_DEVICE_HOST; kind <= HD_DEVICE_CONTEXT; kind++)
        assert_int_equal(count_kind(t, kind), known[row].counts[kind]);
    assert_usable(t);
}

TEST(each_describes_itself) {
    assert_int_equal(hd_team_device_count(t->team), t->devices);
    for (int d = 0; d < t->devices; d++) {
        const hd_device_info info = device_info(t, d);
        assert_in_range(strnlen(info.name, sizeof info.name), 1, sizeof info.name - 1);
        assert_true(info.memory_bytes > 0);
        assert_int_equal(info.gpu >= 0, is_gpu(t, d));
        assert_int_equal(info.multiprocessors > 0, is_gpu(t, d));
        assert_int_equal(info.compute_capability > 0, is_gpu(t, d));
    }
}

TEST(peers_follow_the_kinds) {
    for (int to = 0; to < t->devices; to++)
        for (int from = 0; from < t->devices; from++) {
            const hd_device_info a = device_info(t, to);
            const hd_device_info b = device_info(t, from);
            if (to == from || (is_gpu(t, to) && is_gpu(t, from) && a.gpu != b.gpu)) continue;
            assert_int_equal(a.peers >> from & 1, a.kind == b.kind && a.kind != HD_DEVICE_CONTEXT);
        }
}

TEST(no_peer_leaves_no_peers) {
    skip_unless(t->devices > 1);
    use_runtime(t, (hd_config){.flags = HD_NO_PEER});
    for (int d = 0; d < t->devices; d++) assert_int_equal(device_info(t, d).peers & ~((uint64_t)1 << d), 0);
}

TEST(a_number_out_of_range_is_refused) {
    hd_device_info info;
    hd_counters totals;
    GIVES(HD_ERR_INVALID, hd_team_device(t->team, t->devices, &info));
    GIVES(HD_ERR_INVALID, hd_team_device(t->team, HD_ALL_DEVICES, &info));
    GIVES(HD_ERR_INVALID, hd_team_counters(t->team, t->devices, &totals));
    GIVES(HD_ERR_INVALID, hd_team_counters(t->team, HD_ALL_DEVICES - 1, &totals));
}

TEST(parts_add_up) {
    use_new_runtime(t, (hd_config){.devices = "host:2+host:3"});
    assert_int_equal(count_kind(t, HD_DEVICE_HOST), 5);
    assert_usable(t);
}

TEST(a_bad_spec_is_named) {
    static const char *const specs[] = {
        "gpu",      "host:0",  "host:-1",        "host:",    "host:two",        "host:2x",
        "host:2+",  "+host:2", "host:2++host:1", "host:65",  "host:40+host:40", "host:99999999999999999999",
        "cuda:",    "cuda:x",  "cuda:-1",        "cuda:0,",  "cuda:0/",         "cuda:0/0",
        "cuda:0x0", "cuda:0x", "cuda:0/16,",     "host:4/2", "hosts:2"};
    for (size_t i = 0; i < COUNT(specs); i++) {
        hd_runtime *rt = NULL;
        hd_team *team = NULL;
        check_status(HD_ERR_INVALID, hd_create(&(hd_config){.devices = specs[i]}, &rt), specs[i], __FILE__,
                     __LINE__);
        ERROR_NAMES(specs[i]);
        GIVES(HD_ERR_INVALID, hd_team_create(&(hd_config){.devices = specs[i]}, &team));
        assert_null(rt);
        assert_null(team);
    }
    assert_usable(t);
}

TEST(a_missing_gpu_is_an_error) {
    hd_runtime *rt = NULL;
    const hd_status status = hd_create(&(hd_config){.devices = "host:1+cuda:63"}, &rt);
    assert_true(status == HD_ERR_UNSUPPORTED || status == HD_ERR_INVALID);
    ERROR_NAMES("cuda:63");
    assert_null(rt);
    if (why_no_gpu()) GIVES(HD_ERR_UNSUPPORTED, hd_create(&(hd_config){.devices = "cuda"}, &rt));
}

TEST(the_config_overrides_the_environment) {
    setenv("HEDDLE_DEVICES", "host:3", 1);
    const int counts[] = {devices_opened(NULL), devices_opened(&(hd_config){0}),
                          devices_opened(&(hd_config){.devices = "host:2"})};
    hd_runtime *rt = NULL;
    OK(hd_create(NULL, &rt));
    unsetenv("HEDDLE_DEVICES");
    adopt_runtime(t, rt);
    assert_memory_equal(counts, ((int[]){3, 3, 2}), sizeof counts);
    assert_int_equal(t->devices, 3);
}

TEST(auto_falls_back_to_four_host_devices) {
    skip_unless(why_no_gpu() != NULL);
    unsetenv("HEDDLE_DEVICES");
    assert_int_equal(devices_opened(NULL), 4);
    use_new_runtime(t, (hd_config){.devices = "auto"});
    assert_int_equal(count_kind(t, HD_DEVICE_HOST), 4);
}

TEST(auto_takes_every_gpu) {
    skip_unless(strcmp(options()->devices, "cuda:0") == 0);
    use_new_runtime(t, (hd_config){.devices = "auto"});
    assert_int_equal(count_kind(t, HD_DEVICE_GPU), t->devices);
    assert_int_equal(devices_opened(&(hd_config){.devices = "cuda"}), t->devices);
}

TEST(slices_have_the_sizes_asked_for) {
    skip_unless(strcmp(options()->devices, "cuda:0") == 0 && device_info(t, 0).multiprocessors >= 64);
    hd_runtime *rt = NULL;
    const hd_status status = hd_create(&(hd_config){.devices = "cuda:0/4096,4096"}, &rt);
    assert_true(status == HD_ERR_UNSUPPORTED || status == HD_ERR_INVALID);
    use_new_runtime(t, (hd_config){.devices = "cuda:0/32,16,8"});
    assert_int_equal(count_kind(t, HD_DEVICE_SLICE), 3);
    for (int d = 0; d < 3; d++) assert_int_equal(device_info(t, d).multiprocessors, 32 >> d);
    assert_usable(t);
}

TEST(bad_settings_are_refused) {
    hd_runtime *rt = NULL;
    GIVES(HD_ERR_UNSUPPORTED, hd_create(&(hd_config){.devices = "host:1", .flags = (uint64_t)1 << 63}, &rt));
    setenv("HEDDLE_SHUFFLE", "often", 1);
    const hd_status status = hd_create(&(hd_config){.devices = "host:1"}, &rt);
    unsetenv("HEDDLE_SHUFFLE");
    GIVES(HD_ERR_INVALID, status);
    ERROR_NAMES("HEDDLE_SHUFFLE");
}
