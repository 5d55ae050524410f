/* Copies, fills and memory by hand. */
#include "step.h"

#include <string.h>

/* Two and a bit staging chunks. */
#define LARGE (4 * MIB + 4099)

enum { PAGEABLE, PINNED, FIRST_DEVICE, LAST_DEVICE, KINDS };

static unsigned char *memory_of_kind(const fixture *t, int kind, size_t bytes) {
    if (kind == PAGEABLE) return host_memory(bytes);
    return device_memory(t, kind == PINNED ? HD_HOST : kind == FIRST_DEVICE ? 0 : t->devices - 1, bytes);
}

/* Sends bytes from the host by way of two buffers and back, all in one stream and off alignment. */
static void relay(const fixture *t, hd_stream stream, unsigned char *const hops[4], size_t bytes) {
    static uint64_t seed;
    memset(hops[3], 0, bytes + 5);
    fill_region((region){hops[0], 1, bytes, bytes}, ++seed, 0, 1);
    for (size_t i = 0; i < 3; i++)
        OK(hd_stream_copy(t->team, stream, hops[i + 1] + i + 1, hops[i] + i, bytes));
    OK(hd_stream_sync(t->team, stream));
    assert_int_equal(memcmp(hops[3] + 3, hops[0], bytes), 0);
    assert_int_equal(hops[3][2] | hops[3][bytes + 3], 0);
}

static void relay_by_every_route(const fixture *t, size_t bytes) {
    const size_t room = bytes + 8;
    unsigned char *first[KINDS];
    for (int kind = 0; kind < KINDS; kind++) first[kind] = memory_of_kind(t, kind, room);
    unsigned char *hops[4] = {host_memory(room), NULL, NULL, host_memory(room)};
    const hd_stream streams[] = {new_stream(t, 0), new_stream(t, t->devices - 1),
                                 new_stream(t, t->devices / 2)};
    for (int to = 0; to < KINDS; to++) {
        hops[2] = memory_of_kind(t, to, room);
        for (int from = 0; from < KINDS; from++) {
            hops[1] = first[from];
            if (bytes == LARGE)
                relay(t, streams[(from + to) % 3], hops, bytes);
            else
                for (size_t i = 0; i < COUNT(streams); i++) relay(t, streams[i], hops, bytes);
        }
    }
}

TEST(small_ones_take_every_route_from_every_stream) {
    relay_by_every_route(t, 0);
    relay_by_every_route(t, 1001);
}

TEST(large_ones_take_every_route) { relay_by_every_route(t, LARGE); }

TEST(a_large_one_is_staged_without_peer_access) {
    skip_unless(t->devices > 1);
    use_runtime(t, (hd_config){.flags = HD_NO_PEER});
    const size_t bytes = 3 * LARGE;
    const int last = t->devices - 1;
    unsigned char *const hops[] = {host_memory(bytes), device_memory(t, 0, bytes + 8),
                                   device_memory(t, last, bytes + 8), pinned_memory(t, bytes + 8)};
    const hd_counters first_before = counters(t, 0);
    const hd_counters last_before = counters(t, last);
    relay(t, new_stream(t, last), hops, bytes);
    assert_int_equal(counters(t, 0).bytes_to_device - first_before.bytes_to_device, bytes);
    assert_int_equal(counters(t, last).bytes_staged - last_before.bytes_staged, bytes);
    assert_int_equal(counters(t, last).bytes_to_host - last_before.bytes_to_host, bytes);
    assert_int_equal(counters(t, last).bytes_peer, last_before.bytes_peer);
}

/* The source gets its values only after the calls have returned, from work earlier in the stream. */
TEST(ordinary_memory_is_copied_in_stream_order_without_blocking) {
    const hd_stream stream = new_stream(t, 0);
    uint32_t *pinned = pinned_memory(t, BYTES);
    uint32_t *const hops[] = {pinned,
                              device_memory(t, 0, BYTES),
                              host_memory(BYTES),
                              host_memory(BYTES),
                              device_memory(t, t->devices - 1, BYTES),
                              host_memory(BYTES)};
    /* The first round has no gate, and does the allocations that might wait for a kernel. */
    gate *const holds[] = {NULL, new_gate(t)};
    for (uint32_t round = 0; round < 2; round++) {
        LAUNCH(t, stream, .to = pinned, .add = round + 1, .gate = holds[round]);
        for (size_t i = 1; i < COUNT(hops); i++)
            OK(hd_stream_copy(t->team, stream, hops[i], hops[i - 1], BYTES));
        if (holds[round]) {
            await_entry(holds[round]);
            GIVES(HD_BUSY, hd_stream_query(t->team, stream));
            open_gate(holds[round]);
        }
        OK(hd_stream_sync(t->team, stream));
        WORDS_ARE(hops[COUNT(hops) - 1], round + 1);
    }
}

TEST(a_fill_repeats_its_pattern) {
    enum { MARGIN = 8, FILLED = 8 * 1001, TOTAL = MARGIN + FILLED + MARGIN };
    unsigned char *host = host_memory(TOTAL);
    for (int d = 0; d < t->devices; d++) {
        const hd_stream stream = new_stream(t, d);
        unsigned char *memory = device_memory(t, d, TOTAL);
        for (size_t size = 1; size <= 8; size *= 2) {
            unsigned char pattern[8] = {1, 2, 3, 4, 5, 6, 7, 8};
            OK(hd_stream_fill(t->team, stream, memory, TOTAL, "", 1));
            OK(hd_stream_fill(t->team, stream, memory + MARGIN, FILLED, pattern, size));
            OK(hd_stream_fill(t->team, stream, memory, 0, pattern, size));
            memset(pattern, 0, sizeof pattern);
            OK(hd_stream_copy(t->team, stream, host, memory, TOTAL));
            OK(hd_stream_sync(t->team, stream));
            for (size_t i = 0; i < TOTAL; i++)
                assert_int_equal(host[i], i < MARGIN || i >= MARGIN + FILLED ? 0 : 1 + i % size);
        }
    }
}

TEST(bad_ranges_are_refused) {
    const hd_stream stream = new_stream(t, 0);
    char *memory = device_memory(t, 0, BYTES);
    char *host = host_memory(2 * BYTES);
    const uint64_t pattern = 0;
    GIVES(HD_ERR_INVALID, hd_stream_copy(t->team, stream, NULL, host, 8));
    GIVES(HD_ERR_INVALID, hd_stream_copy(t->team, stream, memory, NULL, 8));
    GIVES(HD_ERR_INVALID, hd_stream_copy(t->team, stream, memory, memory + 4, 8));
    GIVES(HD_ERR_INVALID, hd_stream_copy(t->team, stream, memory + 8, host, BYTES));
    GIVES(HD_ERR_INVALID, hd_stream_copy(t->team, stream, host, memory, 2 * BYTES));
    GIVES(HD_ERR_INVALID, hd_stream_fill(t->team, stream, memory, 2 * BYTES, &pattern, 1));
    GIVES(HD_ERR_INVALID, hd_stream_fill(t->team, stream, memory, 6, &pattern, 3));
    GIVES(HD_ERR_INVALID, hd_stream_fill(t->team, stream, memory, 6, &pattern, 4));
    GIVES(HD_ERR_INVALID, hd_stream_fill(t->team, stream, memory, 8, &pattern, 0));
    GIVES(HD_ERR_INVALID, hd_stream_fill(t->team, stream, memory, 8, NULL, 4));
    GIVES(HD_ERR_INVALID, hd_stream_fill(t->team, stream, host, 8, &pattern, 4));
    if (t->devices > 1)
        GIVES(HD_ERR_INVALID, hd_stream_fill(t->team, new_stream(t, 1), memory, 8, &pattern, 4));
    GIVES(HD_ERR_INVALID, hd_mem_free(t->team, host));
    GIVES(HD_ERR_INVALID, hd_mem_free(t->team, memory + 8));
    OK(hd_stream_sync(t->team, stream));
}

TEST(freed_memory_is_reused_only_after_the_work_in_streams) {
    enum { ROUNDS = 6 };
    const hd_stream writer = new_stream(t, 0);
    const hd_stream reader = new_stream(t, 0);
    uint32_t *copies = pinned_memory(t, ROUNDS * BYTES);
    for (size_t i = 0; i < ROUNDS; i++) {
        void *temporary = NULL;
        OK(hd_mem_alloc(t->team, 0, BYTES, &temporary));
        LAUNCH(t, writer, .to = temporary, .add = (uint32_t)i + 1);
        OK(hd_stream_sync(t->team, writer));
        LAUNCH(t, reader, .from = temporary, .to = copies + i * WORDS, .delay_us = SLOW_US);
        OK(hd_mem_free(t->team, temporary));
    }
    OK(hd_team_sync(t->team));
    for (size_t i = 0; i < ROUNDS; i++) WORDS_ARE(copies + i * WORDS, i + 1);
}

TEST(freeing_does_not_block_and_works_once) {
    const hd_stream stream = new_stream(t, 0);
    void *memory = NULL;
    OK(hd_mem_alloc(t->team, 0, BYTES, &memory));
    LAUNCH(t, stream, .to = memory, .gate = new_gate(t));
    OK(hd_mem_free(t->team, memory));
    GIVES(HD_BUSY, hd_stream_query(t->team, stream));
    GIVES(HD_ERR_INVALID, hd_mem_free(t->team, memory));
}
