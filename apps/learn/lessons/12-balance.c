/* Lesson 12: load balance and Amdahl's law.
 *
 * Device 0 prepares all the data, and then four devices filter 14 items. Item i has (i + 1) * n words, and
 * its time grows with its size. Every device gets three or four items, yet two work on long after the others
 * have finished. The costs are known beforehand, so use them: make deal() share the items out better.
 */
#include "lesson.h"

enum { DEVICES = 4, ITEMS = 14, UNITS = ITEMS * (ITEMS + 1) / 2 };

static void deal(int owner[ITEMS]) {
#ifdef SOLVED
    /* The largest item first, each to the device with the least work so far. */
    int load[DEVICES] = {0};
    for (int item = ITEMS - 1; item >= 0; item--) {
        owner[item] = 0;
        for (int d = 1; d < DEVICES; d++)
            if (load[d] < load[owner[item]]) owner[item] = d;
        load[owner[item]] += item + 1;
    }
#else
    for (int item = 0; item < ITEMS; item++) owner[item] = item * DEVICES / ITEMS;
#endif
}

void exercise(hd_team *team, size_t n) {
    word *input = new_buffer(HD_HOST, "input", UNITS * n);
    word *output = new_buffer(HD_HOST, "output", UNITS * n);
    word *prepared = new_buffer(0, "prepared", UNITS * n);
    word *work[DEVICES];
    hd_stream streams[DEVICES];
    for (int d = 0; d < DEVICES; d++) {
        work[d] = new_buffer(d, "work", ITEMS * n);
        streams[d] = new_stream(d, "stream");
    }
    int owner[ITEMS];
    deal(owner);
    read_input(input, UNITS * n);

    /* The serial part. */
    CHECK(hd_stream_copy(team, streams[0], prepared, input, UNITS * n * sizeof(word)));
    CHECK(hd_stream_launch(team, streams[0], prepare(prepared, prepared, UNITS * n)));
    CHECK(hd_stream_barrier(team, streams, DEVICES));

    /* The parallel part. */
    for (size_t item = 0, at = 0; item < ITEMS; item++) {
        const int d = owner[item];
        const size_t words = (item + 1) * n;
        CHECK(hd_stream_copy(team, streams[d], work[d], prepared + at, words * sizeof(word)));
        CHECK(hd_stream_launch(team, streams[d], filter(work[d], work[d], words)));
        CHECK(hd_stream_copy(team, streams[d], output + at, work[d], words * sizeof(word)));
        at += words;
    }
    CHECK(hd_team_sync(team));

    hand_in(output, UNITS * n);
}
