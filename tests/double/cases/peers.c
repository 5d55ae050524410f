/* Links between GPUs on each of the double's machines. */
#include "on_double.h"
#include "recorded.h"

#include <stdlib.h>
#include <string.h>

static hd_link link_of(const fixture *t, int from, int to) {
    hd_link link;
    OK(hd_team_link(t->team, from, to, &link));
    return link;
}

/* Both ways over every pair, all queued before any link has been checked. */
static void cross_every_link(const fixture *t) {
    hd_data data[DOUBLE_MOST_GPUS];
    for (int d = 0; d < t->devices; d++) data[d] = alloc_words(t);
    for (int hop = 1; hop < t->devices; hop++)
        for (int d = 0; d < t->devices; d++) {
            SUBMIT(t, .on = hd_on_device(d), .uses = {hd_rw(data[d])}, .add = 1);
            SUBMIT(t, .on = nth_device(t, d + hop), .uses = {hd_rw(data[d])}, .add = 1);
        }
    for (int d = 0; d < t->devices; d++) DATUM_IS(t, data[d], 2 * (t->devices - 1));
}

/* Gives the graphs that were launched. */
static uint64_t replay_across(const fixture *t, int a, int b) {
    enum { REPLAYS = 3 };
    const hd_data x = alloc_words(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(a), x);
    for (int i = 0; i < STRETCH; i++)
        SUBMIT(t, .on = hd_on_device(i % 2 ? a : b), .uses = {hd_rw(x)}, .add = 1);
    replay_times(t, end_recording(t), REPLAYS);
    DATUM_IS(t, x, REPLAYS * 2 * STRETCH);
    OK(hd_wait(t->rt));
    return GROWTH(t, HD_ALL_DEVICES, before, graph_launches);
}

static void assert_routes(fixture *t, const char *machine, bool (*is_direct)(int to, int from)) {
    use_machine(t, machine, (hd_config){0});
    cross_every_link(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    uint64_t direct = 0;
    for (int to = 0; to < t->devices; to++)
        for (int from = 0; from < t->devices; from++) {
            if (to == from) continue;
            assert_int_equal(link_of(t, from, to).peer_access, is_direct(to, from));
            assert_int_equal(hd_team_enable_peer(t->team, to, from),
                             is_direct(to, from) ? HD_OK : HD_ERR_UNSUPPORTED);
            const hd_data x = alloc_words(t);
            SUBMIT(t, .on = hd_on_device(from), .uses = {hd_write(x)}, .add = 5);
            SUBMIT(t, .on = hd_on_device(to), .uses = {hd_rw(x)}, .add = 1);
            DATUM_IS(t, x, 6);
            direct += is_direct(to, from);
        }
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, bytes_peer), direct * BYTES);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, bytes_staged),
                     (t->devices * (t->devices - 1) - direct) * BYTES);
    const uint64_t graphs = replay_across(t, 0, 1);
    if (is_direct(0, 1) && is_direct(1, 0)) assert_int_equal(graphs, 3);
}

static bool always(int to, int from) { return to != from; }
static bool never(int to, int from) { return to == from; }
static bool within_a_pair(int to, int from) { return to / 2 == from / 2; }
static bool downwards(int to, int from) { return to > from; }
static bool without_gpu_0(int to, int from) { return to && from; }

TEST(all_are_peers_through_a_switch) { assert_routes(t, "nvswitch", always); }
TEST(none_are) { assert_routes(t, "no-peers", never); }
TEST(only_some_are) { assert_routes(t, "islands", within_a_pair); }

TEST(access_goes_one_way) {
    skip_unless(t->devices <= 8);
    assert_routes(t, "one-way", downwards);
}

TEST(the_program_has_enabled_access_already) {
    assert_routes(t, "already-enabled", always);
    destroy_runtime(t);
    assert_true(double_machine_now()->enabled[0] >> 1 & 1);
}

TEST(a_link_that_loses_writes_is_not_used_either_way) {
    skip_unless(t->devices <= 8);
    assert_routes(t, "lossy", without_gpu_0);
    assert_int_equal(double_machine_now()->enabled[0], 0);
}

/* CUDA may let the source write, as soon as it has access for any reason. */
TEST(checking_the_way_back_loses_no_copy) {
    enum { COPIES = 100 };
    use_machine(t, "lossy", (hd_config){.devices = "cuda:0,1"});
    const hd_data there = alloc_words(t), back = alloc_words(t);
    SUBMIT(t, .on = hd_on_device(1), .uses = {hd_write(back)}, .delay_us = SLOW_US);
    for (int i = 0; i < COPIES; i++) {
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(there)}, .add = 1);
        SUBMIT(t, .on = hd_on_device(1), .uses = {hd_read(there), hd_rw(back)});
    }
    GIVES(HD_ERR_UNSUPPORTED, hd_team_enable_peer(t->team, 0, 1));
    DATUM_IS(t, back, COPIES);
    assert_false(link_of(t, 0, 1).peer_access);
}

TEST(mappings_run_out) {
    const char *const machines[] = {"pcie", "few-mappings"};
    for (size_t i = 0; i < COUNT(machines); i++) {
        const double_machine *const machine = use_machine(t, machines[i], (hd_config){0});
        cross_every_link(t);
        int most = 0;
        for (int d = 0; d < t->devices; d++) {
            const uint64_t peers = device_info(t, d).peers & ~only(d);
            assert_int_equal(peers, machine->enabled[d]);
            if (__builtin_popcountll(peers) > most) most = __builtin_popcountll(peers);
        }
        assert_int_equal(most, t->devices - 1 < machine->most_peers ? t->devices - 1 : machine->most_peers);
        replay_across(t, 0, t->devices - 1);
        destroy_runtime(t);
    }
}

TEST(a_replay_may_be_the_first_to_need_a_link) {
    const char *const machines[] = {"pcie", "lossy", "one-way"};
    for (size_t i = 0; i < COUNT(machines); i++) {
        use_machine(t, machines[i], (hd_config){0});
        replay_across(t, 0, 1);
        destroy_runtime(t);
    }
}

/* A task that needs the whole budget has the blocks freed, and the new ones are likely to get their
 * addresses. */
TEST(a_replay_copies_between_blocks_that_were_allocated_again) {
    enum { BUDGET = 16384, ROUNDS = 20 };
    use_machine(t, "pcie", (hd_config){.memory_bytes = BUDGET});
    OK(hd_team_enable_peer(t->team, 0, 1));
    const hd_data x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    for (int d = 0; d < 2; d++) count_up(t, hd_on_device(d), x);
    const hd_recording recording = end_recording(t);
    for (int round = 0; round < ROUNDS; round++) {
        OK(hd_replay(t->rt, recording));
        OK(hd_wait(t->rt));
        for (int d = 0; d < 2; d++) SUBMIT(t, .on = hd_on_device(d), .scratch_bytes = BUDGET);
        OK(hd_wait(t->rt));
    }
    DATUM_IS(t, x, ROUNDS * 2 * STRETCH);
    assert_int_equal(counters(t, HD_ALL_DEVICES).graph_launches, ROUNDS);
}

TEST(a_check_without_memory_leaves_the_programs_access_alone) {
    const double_machine *const machine = use_machine(t, "already-enabled", (hd_config){0});
    double_fail_call("cuMemAlloc_v2", double_calls("cuMemAlloc_v2") + 1, false);
    GIVES(HD_ERR_UNSUPPORTED, hd_team_enable_peer(t->team, 0, 1));
    assert_true(machine->enabled[0] >> 1 & 1);
}

/* The library reads the wiring once, so this goes by the machine that the process started on. */
TEST(nvml_tells_the_kinds_and_speeds) {
    const char *const setting = getenv("HEDDLE_DOUBLE");
    const bool has_switch = setting && strstr(setting, "nvswitch"),
               has_bridges = setting && strstr(setting, "islands");
    use_machine(t, "pcie", (hd_config){0});
    for (int to = 1; to < t->devices; to++) {
        const hd_link link = link_of(t, 0, to);
        const bool is_bridged = has_bridges && to == 1;
        assert_int_equal(link.kind, has_switch   ? HD_LINK_NVSWITCH
                                    : is_bridged ? HD_LINK_NVLINK
                                                 : HD_LINK_PCIE);
        assert_int_equal((int)link.gbps, has_switch ? 18 * 25 : is_bridged ? 12 * 25 : 63);
    }
    assert_int_equal(link_of(t, HD_HOST, 0).kind, HD_LINK_PCIE);
}
