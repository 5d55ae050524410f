/* Lesson 11: reduction and collectives, star against mesh.
 *
 * Each of four devices has n words, and each must end up with the sum of the four arrays. Here everything
 * passes through device 0. Rewrite all_reduce so that every device's link carries the same load. n is a
 * multiple of DEVICES.
 */
#include "lesson.h"

enum { DEVICES = 4 };

/* `inbox[d]` is n spare words on device d. */
static void all_reduce(hd_team *team, const hd_stream *streams, word **data, word **inbox, size_t n) {
#ifdef SOLVED
    /* Device d owns piece d. In each round every device takes from a different peer. */
    const size_t piece = n / DEVICES, bytes = piece * sizeof(word);
    for (size_t round = 1; round < DEVICES; round++)
        for (size_t d = 0; d < DEVICES; d++) {
            const size_t peer = (d + round) % DEVICES, at = d * piece;
            CHECK(hd_stream_copy(team, streams[d], inbox[d], data[peer] + at, bytes));
            CHECK(hd_stream_launch(team, streams[d], add(data[d] + at, data[d] + at, inbox[d], piece)));
        }
    CHECK(hd_stream_barrier(team, streams, DEVICES));
    for (size_t round = 1; round < DEVICES; round++)
        for (size_t d = 0; d < DEVICES; d++) {
            const size_t peer = (d + round) % DEVICES, at = peer * piece;
            CHECK(hd_stream_copy(team, streams[d], data[d] + at, data[peer] + at, bytes));
        }
#else
    const size_t bytes = n * sizeof(word);
    for (size_t peer = 1; peer < DEVICES; peer++) {
        CHECK(hd_stream_copy(team, streams[0], inbox[0], data[peer], bytes));
        CHECK(hd_stream_launch(team, streams[0], add(data[0], data[0], inbox[0], n)));
    }
    CHECK(hd_stream_barrier(team, streams, DEVICES));
    for (size_t d = 1; d < DEVICES; d++) CHECK(hd_stream_copy(team, streams[d], data[d], data[0], bytes));
#endif
}

void exercise(hd_team *team, size_t n) {
    word *input = new_buffer(HD_HOST, "input", DEVICES * n);
    word *output = new_buffer(HD_HOST, "output", DEVICES * n);
    read_input(input, DEVICES * n);

    word *data[DEVICES], *inbox[DEVICES];
    hd_stream streams[DEVICES];
    for (int d = 0; d < DEVICES; d++) {
        data[d] = new_buffer(d, "data", n);
        inbox[d] = new_buffer(d, "inbox", n);
        streams[d] = new_stream(d, "stream");
    }

    for (size_t d = 0; d < DEVICES; d++)
        CHECK(hd_stream_copy(team, streams[d], data[d], input + d * n, n * sizeof(word)));
    CHECK(hd_stream_barrier(team, streams, DEVICES)); /* every stream waits for all the others */
    all_reduce(team, streams, data, inbox, n);
    for (size_t d = 0; d < DEVICES; d++)
        CHECK(hd_stream_copy(team, streams[d], output + d * n, data[d], n * sizeof(word)));
    CHECK(hd_team_sync(team));

    hand_in(output, DEVICES * n);
}
