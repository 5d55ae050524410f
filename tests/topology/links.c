/* The check of a link, with the host backend swapped for ones whose links are faulty. */
#include "links.h"
#include "harness.h"

enum { WORDS = 1000 };

static atomic_int opened, closed;
static const char *far_memory; /* the latest probe, which is on the device that is copied from */

static const char *count_open(device *self, const device *peer) {
    opened++;
    return host_backend.open_peer(self, peer);
}

static const char *refuse_open(device *self, const device *peer) {
    count_open(self, peer);
    return "peer mapping resources exhausted";
}

static void count_close(device *self, const device *peer) {
    closed++;
    host_backend.close_peer(self, peer);
}

static const char *note_probe(device *self, size_t bytes, void **memory) {
    const char *const error = host_backend.allocate_probe(self, bytes, memory);
    far_memory = *memory;
    return error;
}

static const char *drop_peer_reads(device *self, void *to, const void *from, size_t bytes) {
    return from == far_memory ? NULL : host_backend.copy_probe(self, to, from, bytes);
}

static const char *drop_peer_writes(device *self, void *to, const void *from, size_t bytes) {
    return to == far_memory + bytes ? NULL : host_backend.copy_probe(self, to, from, bytes);
}

static backend swapped;

static hd_team *team_with(const char *(*open_peer)(device *, const device *),
                          const char *(*copy_probe)(device *, void *, const void *, size_t)) {
    hd_team *team = NULL;
    OK(hd_team_create(&(hd_config){.devices = "host:3", .shuffle = options()->shuffle}, &team));
    swapped = host_backend;
    swapped.open_peer = open_peer;
    swapped.close_peer = count_close;
    swapped.allocate_probe = note_probe;
    swapped.copy_probe = copy_probe;
    opened = closed = 0;
    team_lock(team);
    for (int d = 0; d < team->device_count; d++) team->devices[d]->backend = &swapped;
    team_unlock(team);
    return team;
}

/* From device 0 to device 1. */
static void assert_copy_delivers(hd_team *team, uint32_t word) {
    uint32_t received[WORDS] = {0};
    void *from = NULL, *to = NULL;
    hd_stream source, sink;
    OK(hd_stream_create(team, 0, 0, &source));
    OK(hd_stream_create(team, 1, 0, &sink));
    OK(hd_mem_alloc(team, 0, sizeof received, &from));
    OK(hd_mem_alloc(team, 1, sizeof received, &to));
    OK(hd_stream_fill(team, source, from, sizeof received, &word, sizeof word));
    OK(hd_stream_sync(team, source));
    OK(hd_stream_copy(team, sink, to, from, sizeof received));
    OK(hd_stream_copy(team, sink, received, to, sizeof received));
    OK(hd_stream_sync(team, sink));
    for (size_t i = 0; i < WORDS; i++) assert_int_equal(received[i], word);
}

static hd_link link_of(const hd_team *team, int from, int to) {
    hd_link link;
    OK(hd_team_link(team, from, to, &link));
    return link;
}

static uint64_t bytes_staged(hd_team *team) {
    hd_counters counters;
    OK(hd_team_counters(team, HD_ALL_DEVICES, &counters));
    return counters.bytes_staged;
}

static void assert_falls_back(hd_team *team, int expected_closes) {
    const hd_link before = link_of(team, 0, 1);
    assert_true(before.peer_access);
    assert_copy_delivers(team, 1);
    const hd_link after = link_of(team, 0, 1);
    assert_int_equal(after.kind, HD_LINK_HOST_STAGED);
    assert_false(after.peer_access);
    assert_true(after.gbps > 0 && after.gbps < before.gbps);
    const uint64_t staged = bytes_staged(team);
    assert_copy_delivers(team, 2);
    assert_int_equal(bytes_staged(team) - staged, WORDS * sizeof(uint32_t));
    assert_int_equal(opened, 2);
    assert_int_equal(closed, expected_closes);
    hd_device_info info;
    OK(hd_team_device(team, 1, &info));
    assert_int_equal(info.peers, 1 << 1 | 1 << 2);
    assert_false(link_of(team, 1, 0).peer_access);
    hd_team_destroy(team);
}

TEST(a_pair_is_opened_once_each_way_when_first_needed) {
    hd_team *const team = team_with(count_open, host_backend.copy_probe);
    assert_true(link_of(team, 0, 1).peer_access);
    assert_int_equal(opened, 0);
    assert_copy_delivers(team, 1);
    assert_copy_delivers(team, 2);
    assert_int_equal(opened, 2);
    assert_int_equal(closed, 0);
    assert_int_equal(bytes_staged(team), 0);
    hd_team_destroy(team);
}

TEST(lost_reads_fall_back_to_the_host) { assert_falls_back(team_with(count_open, drop_peer_reads), 2); }
TEST(lost_writes_fall_back_to_the_host) { assert_falls_back(team_with(count_open, drop_peer_writes), 2); }
TEST(a_refused_mapping_falls_back_to_the_host) {
    assert_falls_back(team_with(refuse_open, host_backend.copy_probe), 0);
}

/* Slices need no check, so on one GPU only this runs the backend's part of it. */
TEST(a_probe_travels_between_devices) {
    device *const a = t->team->devices[0], *const b = t->team->devices[t->devices - 1];
    const uint64_t sent = 0x0123456789abcdef;
    uint64_t received = 0;
    void *on_a = NULL, *on_b = NULL;
    skip_unless(a->backend == b->backend);
    assert_null(a->backend->allocate_probe(a, sizeof sent, &on_a));
    assert_null(b->backend->allocate_probe(b, sizeof sent, &on_b));
    assert_null(a->backend->copy_probe(a, on_a, &sent, sizeof sent));
    assert_null(b->backend->copy_probe(b, on_b, on_a, sizeof sent));
    assert_null(b->backend->copy_probe(b, &received, on_b, sizeof sent));
    assert_int_equal(received, sent);
    a->backend->release_probe(a, on_a);
    b->backend->release_probe(b, on_b);
}

TEST(the_same_device_is_fastest_and_no_route_is_free) {
    for (int to = HD_HOST; to < t->devices; to++)
        for (int from = HD_HOST; from < t->devices; from++) {
            assert_true(link_gbps(t->team, to, from) > 0);
            assert_true(from == to || link_gbps(t->team, to, from) < link_gbps(t->team, to, to));
        }
}

TEST(a_bad_end_is_an_error) {
    hd_link link;
    GIVES(HD_ERR_INVALID, hd_team_link(t->team, 0, t->devices, &link));
    GIVES(HD_ERR_INVALID, hd_team_link(t->team, HD_ALL_DEVICES, 0, &link));
    GIVES(HD_ERR_INVALID, hd_team_link(t->team, 0, 0, NULL));
    assert_int_equal(link_of(t->team, 0, 0).kind, HD_LINK_SELF);
}
