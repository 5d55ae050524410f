/* Lesson 8: peer and staged copies.
 *
 * Device 0 holds x, and makes y from it. Device 1 adds the two: it gets a copy of y, and reads x where it
 * lies. The copy takes a detour, and on real GPUs the read would end the program. Mend both, and let the
 * host wait only at the end.
 */
#include "lesson.h"

void exercise(hd_team *team, size_t n) {
    const size_t bytes = n * sizeof(word);
    word *input = new_buffer(HD_HOST, "input", n);
    word *output = new_buffer(HD_HOST, "output", n);
    word *x = new_buffer(0, "x", n), *y = new_buffer(0, "y", n);
    word *sum = new_buffer(1, "sum", n);
    hd_stream first = new_stream(0, "first"), second = new_stream(1, "second");
    hd_event ready = new_event(0);
#ifdef SOLVED
    CHECK(hd_team_enable_peer(team, 1, 0));
#else
    word *detour = new_buffer(HD_HOST, "detour", n);
#endif
    read_input(input, n);

    CHECK(hd_stream_copy(team, first, x, input, bytes));
    CHECK(hd_stream_launch(team, first, filter(y, x, n)));
#ifndef SOLVED
    CHECK(hd_stream_copy(team, first, detour, y, bytes));
#endif
    CHECK(hd_stream_record(team, first, ready));

    CHECK(hd_stream_wait(team, second, ready));
#ifdef SOLVED
    CHECK(hd_stream_copy(team, second, sum, y, bytes));
#else
    CHECK(hd_stream_copy(team, second, sum, detour, bytes));
#endif
    CHECK(hd_stream_launch(team, second, add(sum, sum, x, n)));
    CHECK(hd_stream_copy(team, second, output, sum, bytes));
    CHECK(hd_team_sync(team));

    hand_in(output, n);
}
