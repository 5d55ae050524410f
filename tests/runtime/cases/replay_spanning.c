/* Recordings of work that spans devices: arrays, reductions, collectives and partitions. */
#include "grid.h"
#include "recorded.h"

enum { REPLAYS = 3, ROWS = 23, COLUMNS = 5, CELLS = ROWS * COLUMNS };

TEST(a_recording_spans_the_devices) {
    enum { WIDTH = 8, STEPS = 4 };
    hd_data cells[2][WIDTH];
    uint32_t expected[2][WIDTH];
    for (uint32_t i = 0; i < WIDTH; i++) {
        cells[0][i] = wrap_words(t, expected[0][i] = i * i).data;
        cells[1][i] = alloc_words(t);
    }
    probe *bodies = new_probes(WIDTH);
    OK(hd_recording_begin(t->rt));
    for (int now = 0; now < STEPS; now++)
        for (int i = 0; i < WIDTH; i++)
            SUBMIT(t, .on = hd_on_device(i * t->devices / WIDTH), .probe = &bodies[i],
                   .uses = {hd_read(cells[now % 2][i]), hd_read(cells[now % 2][i ^ 1 << now % 3]),
                            hd_write(cells[1 - now % 2][i])},
                   .add = (uint32_t)i);
    replay_times(t, end_recording(t), REPLAYS);
    for (int now = 0; now < REPLAYS * STEPS; now++)
        for (int i = 0; i < WIDTH; i++)
            expected[1 - now % 2][i] =
                expected[now % 2][i] + expected[now % 2][i ^ 1 << now % STEPS % 3] + (uint32_t)i;
    for (int i = 0; i < WIDTH; i++) DATUM_IS(t, cells[0][i], expected[0][i]);
    for (int i = 0; i < WIDTH; i++) assert_int_equal(bodies[i].device, i * t->devices / WIDTH);
}

TEST(halos_are_exchanged_whether_or_not_they_were_stale_when_recorded) {
    enum { SWEEPS = 4 };
    const matrix values = numbered(t, ROWS, COLUMNS);
    const hd_array arrays[] = {spread(t, values, 1, NULL), spread(t, values, 1, NULL)};
    const hd_use read_halo[] = {hd_shard_use(arrays[0], HD_READ | HD_HALO),
                                hd_shard_use(arrays[1], HD_READ | HD_HALO)};
    SWEEP(t, .uses = {hd_shard_use(arrays[1], HD_WRITE), read_halo[0]}, .reach = 1);
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < SWEEPS; i++)
        SWEEP(t, .uses = {hd_shard_use(arrays[1 - i % 2], HD_WRITE), read_halo[i % 2]}, .reach = 1);
    const hd_recording recording = end_recording(t);
    const uint32_t *expected = values.host;
    for (int round = 0; round < REPLAYS; round++) {
        OK(hd_replay(t->rt, recording));
        for (int i = 0; i < SWEEPS; i++) expected = blurred(expected, ROWS, COLUMNS, 1);
        if (!round) continue;
        /* An ordinary sweep must notice that the replay left stale halos. */
        SWEEP(t, .uses = {hd_shard_use(arrays[1], HD_WRITE), read_halo[0]}, .reach = 1);
        assert_memory_equal(gathered(t, arrays[1], ROWS, COLUMNS), blurred(expected, ROWS, COLUMNS, 1),
                            CELLS * sizeof *expected);
    }
    assert_memory_equal(gathered(t, arrays[0], ROWS, COLUMNS), expected, CELLS * sizeof *expected);
}

TEST(recording_an_exchange_does_not_count_as_making_it) {
    const matrix values = numbered(t, ROWS, COLUMNS);
    const hd_array in = spread(t, values, 1, NULL), out = spread(t, values, 1, NULL);
    const sweep blur = {.uses = {hd_shard_use(out, HD_WRITE), hd_shard_use(in, HD_READ | HD_HALO)},
                        .reach = 1};
    SWEEP(t, .uses = {hd_shard_use(in, HD_WRITE)}, .add = 1);
    OK(hd_recording_begin(t->rt));
    OK(try_sweep(t, &blur));
    end_recording(t);
    OK(try_sweep(t, &blur));
    ALL_EQUAL(gathered(t, out, ROWS, COLUMNS) + COLUMNS, CELLS - 2 * COLUMNS, 3);
}

TEST(scatters_gathers_flushes_and_prefetches_are_recorded) {
    const matrix values = numbered(t, ROWS, COLUMNS);
    const hd_array array = new_word_array(t, (hd_array_desc){.rows = ROWS, .columns = COLUMNS});
    const wrapped input = wrap_words(t, 1);
    OK(hd_recording_begin(t->rt));
    OK(hd_array_scatter(t->rt, array, values.data));
    SWEEP(t, .uses = {hd_shard_use(array, HD_RW)}, .add = 1);
    OK(hd_array_gather(t->rt, array, values.data));
    const hd_recording arrays = end_recording(t);
    const sweep faster = {.uses = {hd_shard_use(array, HD_RW)}, .add = 100};
    replay_times(t, arrays, REPLAYS);
    OK(hd_recording_set_named_args(t->rt, arrays, "sweep", &faster, sizeof faster));
    OK(hd_replay(t->rt, arrays));
    OK(hd_wait(t->rt));
    NUMBERED(values.host, CELLS, 1, REPLAYS + 100);

    const hd_data output = wrap_words(t, 0).data;
    OK(hd_recording_begin(t->rt));
    OK(hd_prefetch(t->rt, input.data, 0));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(output)}, .add = 4);
    OK(hd_flush(t->rt, output));
    const hd_counters before = counters(t, 0);
    OK(hd_replay(t->rt, end_recording(t)));
    AWAIT(GROWTH(t, 0, before, bytes_to_device) == BYTES && GROWTH(t, 0, before, bytes_to_host) == BYTES);
    DATUM_IS(t, output, 4);
}

TEST(reductions_start_from_the_identity_every_time) {
    const hd_data total = wrap_words(t, 100).data, x = alloc_words(t);
    OK(hd_recording_begin(t->rt));
    count_up(t, hd_on_device(0), x);
    for (int i = 0; i < 5; i++) SUBMIT(t, .on = nth_device(t, i), .uses = {hd_read(x), sum_into(total)});
    SUBMIT(t, .uses = {hd_rw(total)}, .add = 1);
    replay_times(t, end_recording(t), REPLAYS);
    DATUM_IS(t, total, 100 + 5 * STRETCH * (1 + 2 + 3) + REPLAYS);
}

TEST(collectives_are_recorded_with_a_copy_of_their_descriptor) {
    enum { RANKS = 4 };
    hd_data data[RANKS], listed[RANKS];
    int devices[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        listed[rank] = data[rank] = alloc_words(t);
        devices[rank] = rank % t->devices;
    }
    OK(hd_recording_begin(t->rt));
    for (int rank = 0; rank < RANKS; rank++) count_up(t, nth_device(t, rank), data[rank]);
    OK(hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_ALL_REDUCE,
                                                  .ranks = RANKS,
                                                  .devices = devices,
                                                  .inputs = listed,
                                                  .operation = hd_builtin(HD_SUM, HD_U32)}));
    for (int rank = 0; rank < RANKS; rank++) listed[rank].id = 0, devices[rank] = -9;
    replay_times(t, end_recording(t), REPLAYS);
    for (int rank = 0; rank < RANKS; rank++) DATUM_IS(t, data[rank], STRETCH * (4 + 16 + 64));
}

TEST(views_change_within_and_between_replays) {
    enum { PARTS = 4 };
    const matrix values = numbered(t, 8, 8);
    const hd_part *bands =
        new_partition(t, values.data, (hd_partition_desc){.rows = {.parts = PARTS}})->parts;
    const hd_part *strips =
        new_partition(t, values.data, (hd_partition_desc){.columns = {.parts = PARTS}})->parts;
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < STRETCH; i++)
        SWEEP(t, .on = nth_device(t, i % 2), .uses = {hd_rw(bands[i % PARTS].data)}, .add = 1);
    count_up(t, hd_on_device(0), values.data);
    for (int i = 0; i < STRETCH; i++)
        SWEEP(t, .on = hd_on_device(0), .uses = {hd_rw(strips[i % PARTS].data)}, .add = 1);
    const hd_recording recording = end_recording(t);
    replay_times(t, recording, 2);
    SUBMIT(t, .uses = {hd_read(values.data), hd_rw(values.data)});
    OK(hd_replay(t->rt, recording));
    OK(hd_wait(t->rt));
    NUMBERED(values.host, 64, 2, 5 * (STRETCH + 2 * STRETCH / PARTS));
}
