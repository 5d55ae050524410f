/* Lesson 10: halos.
 *
 * Two devices smooth a grid whose rows have n words. Each owns rows 1 to ROWS of its strip:
 *
 *     row         device 0                 device 1
 *     0           fixed border             halo: device 0's edge
 *     1           interior                 edge
 *     2 to 3      interior                 interior
 *     4 (ROWS)    edge                     interior
 *     5           halo: device 1's edge    fixed border
 *
 * After every step both devices stand still while the edges travel. Hide that exchange behind the interior.
 */
#include "lesson.h"

enum { DEVICES = 2, ROWS = 4, STEPS = 8 };

void exercise(hd_team *team, size_t n) {
    const size_t row_bytes = n * sizeof(word);
    const size_t border[] = {0, ROWS + 1}, edge[] = {ROWS, 1}, halo[] = {ROWS + 1, 0};
    word *input = new_buffer(HD_HOST, "input", (DEVICES * ROWS + 2) * n);
    word *output = new_buffer(HD_HOST, "output", DEVICES * ROWS * n);
    read_input(input, (DEVICES * ROWS + 2) * n);

    word *strips[2][DEVICES]; /* a step reads one set and writes the other */
    hd_stream streams[2 * DEVICES];
    hd_stream *compute = streams, *exchange = streams + DEVICES;
    for (int d = 0; d < DEVICES; d++) {
        strips[0][d] = new_buffer(d, "even strip", (ROWS + 2) * n);
        strips[1][d] = new_buffer(d, "odd strip", (ROWS + 2) * n);
        compute[d] = new_stream(d, "compute");
        exchange[d] = new_stream(d, "exchange");
    }
    hd_event edge_ready[] = {new_event(0), new_event(1)};

    for (int d = 0; d < DEVICES; d++) {
        const word *part = input + (size_t)d * ROWS * n;
        const size_t at = border[d] * n;
        CHECK(hd_stream_copy(team, compute[d], strips[0][d], part, (ROWS + 2) * row_bytes));
        CHECK(hd_stream_copy(team, compute[d], strips[1][d] + at, part + at, row_bytes));
    }

    for (int step = 0; step < STEPS; step++) {
        word **from = strips[step % 2], **to = strips[1 - step % 2];
        for (int d = 0; d < DEVICES; d++) {
#ifdef SOLVED
            const size_t at = edge[d] * n, interior = d == 0 ? n : 2 * n;
            CHECK(hd_stream_launch(team, compute[d], smooth(to[d] + at, from[d] + at, 1, n)));
            CHECK(hd_stream_record(team, compute[d], edge_ready[d]));
            CHECK(hd_stream_launch(team, compute[d],
                                   smooth(to[d] + interior, from[d] + interior, ROWS - 1, n)));
#else
            /* smooth(to, from, rows, n) writes that many rows, and reads one more on either side. */
            CHECK(hd_stream_launch(team, compute[d], smooth(to[d] + n, from[d] + n, ROWS, n)));
            CHECK(hd_stream_record(team, compute[d], edge_ready[d]));
#endif

            CHECK(hd_stream_wait(team, exchange[d], edge_ready[d]));
            CHECK(hd_stream_copy(team, exchange[d], to[1 - d] + halo[1 - d] * n, to[d] + edge[d] * n,
                                 row_bytes));
        }
        CHECK(hd_stream_barrier(team, streams, 2 * DEVICES)); /* every stream waits for all the others */
    }

    for (int d = 0; d < DEVICES; d++)
        CHECK(hd_stream_copy(team, compute[d], output + (size_t)d * ROWS * n, strips[STEPS % 2][d] + n,
                             ROWS * row_bytes));
    CHECK(hd_team_sync(team));

    hand_in(output, DEVICES * ROWS * n);
}
