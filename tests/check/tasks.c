/* Mistakes around tasks: memory that is shared behind the scheduler's back, and bodies that stray. */
#include "reports.h"

#define TASK(title, ...)                                                                                     \
    AT(hd_submit(                                                                                            \
        t->rt, &(hd_task_desc){.name = (title), .cpu = do_nothing, .cuda = do_nothing, __VA_ARGS__}, NULL))

static hd_data wrap_named(const fixture *t, const char *name, void *memory, size_t bytes) {
    return new_data(t, (hd_data_desc){.name = name, .host = memory, .bytes = bytes});
}

/* ---- Wrapped memory ---- */

/* A task that has finished counts as ordered, so the first is held until the second has been bound. */
static gate *hold_on_host(const fixture *t, const char *name, hd_use use) {
    gate *const hold = new_gate(t);
    SUBMIT(t, .name = name, .on = hd_on_host(), .uses = {use}, .gate = hold);
    await_entry(hold);
    return hold;
}

TEST(wrapped_data_that_overlap) {
    use_checker(t);
    char *const memory = host_memory(3 * BYTES);
    const hd_data low = wrap_named(t, "low", memory, BYTES);
    const hd_data next = wrap_named(t, "next", memory + BYTES, BYTES);
    const hd_data astride = wrap_named(t, "astride", memory + BYTES - 4, 8);
    gate *const hold = hold_on_host(t, "first", hd_read(low));
    TASK("neighbour", .on = hd_on_host(), .uses = {hd_read(next)});
    TASK("reader", .on = hd_on_host(), .uses = {hd_read(astride)});
    REPORTS(t, 0);
    const hd_data inside = wrap_named(t, "inside", memory + 16, 16);
    const int line = TASK("second", .on = hd_on_host(), .uses = {hd_rw(inside)});
    AWAIT(report_count(t->team));
    open_gate(hold);
    GIVES(HD_ERR_CHECK, hd_wait(t->rt));
    const char *const text = LATEST(t, 1, HD_MISTAKE_RACE);
    SAYS(text, "'first'", "'second'", "'low'", "'inside'", "partition");
    CITES(text, line);
}

TEST(interleaved_tiles_do_not_overlap) {
    use_checker(t);
    char *const matrix = host_memory(8 * 64);
    hd_data_desc tile = {.name = "west", .host = matrix, .shape = {.rows = 8, .columns = 32, .pitch = 64}};
    const hd_data west = new_data(t, tile);
    tile.name = "east";
    tile.host = matrix + 32;
    const hd_data east = new_data(t, tile);
    gate *const hold = hold_on_host(t, "first", hd_rw(west));
    TASK("beside", .on = hd_on_host(), .uses = {hd_rw(east)});
    OK(hd_task_wait(t->rt, submit_body(t, (hd_task_desc){.uses = {hd_rw(east)}}, do_nothing, NULL)));
    OK(hd_acquire(t->rt, hd_rw(east), NULL));
    OK(hd_release(t->rt, east));
    REPORTS(t, 0);

    tile.name = "shifted";
    tile.host = matrix + 31;
    const hd_data shifted = new_data(t, tile);
    TASK("second", .on = hd_on_host(), .uses = {hd_rw(shifted)});
    AWAIT(report_count(t->team));
    open_gate(hold);
    GIVES(HD_ERR_CHECK, hd_wait(t->rt));
    SAYS(LATEST(t, 1, HD_MISTAKE_RACE), "'first'", "'second'");
}

TEST(a_stream_by_hand_against_a_task) {
    use_checker(t);
    char *const memory = pinned_memory(t, BYTES);
    const hd_data data = wrap_named(t, "shared", memory, BYTES);
    const hd_stream stream = named_stream(t, 0, "mine");
    OK(hd_stream_launch(t->team, stream, DECLARES("before", {memory, BYTES, HD_WRITE})));
    OK(hd_stream_sync(t->team, stream));
    TASK("ordered", .uses = {hd_rw(data)});
    OK(hd_wait(t->rt));
    OK(hd_stream_launch(t->team, stream, DECLARES("after", {memory, BYTES, HD_READ})));
    SILENT(t);

    const int launched = AT(hd_stream_launch(t->team, stream, DECLARES("by hand", {memory, BYTES, HD_READ})));
    const int submitted = TASK("scheduled", .on = hd_on_host(), .uses = {hd_rw(data)});
    GIVES(HD_ERR_CHECK, hd_wait(t->rt));
    const char *const text = LATEST(t, 1, HD_MISTAKE_RACE);
    SAYS(text, "'by hand'", "'mine'", "'scheduled'", "'shared'");
    CITES(text, launched);
    CITES(text, submitted);
    OK(hd_team_sync(t->team));

    gate *const hold = hold_on_host(t, "running", hd_read(data));
    OK(hd_stream_launch(t->team, stream, DECLARES("intruder", {memory, 1, HD_WRITE})));
    SAYS(LATEST(t, 2, HD_MISTAKE_RACE), "'running'", "'intruder'", "'shared'");
    open_gate(hold);
    GIVES(HD_ERR_CHECK, hd_wait(t->rt));
}

TEST(a_sync_after_the_submission_comes_too_late) {
    use_checker(t);
    char *const memory = pinned_memory(t, BYTES);
    const hd_data data = wrap_named(t, "shared", memory, BYTES), late = alloc_words(t);
    const hd_stream stream = named_stream(t, 0, "mine");
    gate *const hold = hold_on_host(t, "slow", hd_write(late));
    OK(hd_stream_launch(t->team, stream, DECLARES("by hand", {memory, BYTES, HD_WRITE})));
    const int line = TASK("bound late", .on = hd_on_host(), .uses = {hd_read(data), hd_read(late)});
    OK(hd_stream_sync(t->team, stream));
    open_gate(hold);
    GIVES(HD_ERR_CHECK, hd_wait(t->rt));
    CITES(LATEST(t, 1, HD_MISTAKE_RACE), line);
}

TEST(a_sync_before_the_release_that_a_task_waits_for_is_in_time) {
    use_checker(t);
    char *const memory = pinned_memory(t, BYTES);
    const hd_data data = wrap_named(t, "shared", memory, BYTES);
    const hd_stream stream = named_stream(t, 0, "mine");
    OK(hd_acquire(t->rt, hd_write(data), NULL));
    OK(hd_stream_launch(t->team, stream, DECLARES("by hand", {memory, BYTES, HD_WRITE})));
    TASK("behind", .uses = {hd_read(data)});
    OK(hd_stream_sync(t->team, stream));
    OK(hd_release(t->rt, data));
    OK(hd_wait(t->rt));
    SILENT(t);
}

typedef struct polled {
    hd_team *team;
    hd_stream stream;
    gate *hold;
} polled;

static int poll_stream(const hd_call *call) {
    const polled *const self = context_of(call);
    run_sum(&(sum){.gate = self->hold});
    while (hd_stream_query(self->team, self->stream) == HD_BUSY) sleep_us(100);
    return 0;
}

TEST(a_host_task_may_do_the_waiting) {
    use_checker(t);
    char *const memory = pinned_memory(t, BYTES);
    const hd_data data = wrap_named(t, "shared", memory, BYTES), token = alloc_words(t);
    polled *const mine = host_memory(sizeof *mine);
    *mine = (polled){t->team, named_stream(t, 0, "mine"), new_gate(t)};
    OK(hd_stream_launch(t->team, mine->stream, DECLARES("by hand", {memory, BYTES, HD_WRITE})));
    submit_body(t, (hd_task_desc){.on = hd_on_host(), .uses = {hd_write(token)}}, poll_stream, mine);
    TASK("behind", .uses = {hd_read(data), hd_read(token)});
    open_gate(mine->hold);
    OK(hd_wait(t->rt));
    SILENT(t);
}

TEST(only_the_length_of_wrapped_memory_must_have_been_written) {
    enum { LENGTH = 16 };
    for (size_t filled = LENGTH; filled >= LENGTH - 1; filled--) {
        use_checker(t);
        char *const memory = device_memory(t, 0, BYTES);
        OK(hd_stream_fill(t->team, new_stream(t, 0), memory, filled, "", 1));
        OK(hd_team_sync(t->team));
        const hd_data data =
            new_data(t, (hd_data_desc){.name = "short", .host = memory, .bytes = BYTES, .length = LENGTH});
        TASK("reader", .on = hd_on_device(t->devices - 1), .uses = {hd_read(data)});
        GIVES(filled == LENGTH ? HD_OK : HD_ERR_CHECK, hd_wait(t->rt));
    }
    SAYS(LATEST(t, 1, HD_MISTAKE_NEVER_WRITTEN), "byte 15 of 'short'");
}

TEST(the_host_touches_wrapped_memory) {
    use_checker(t);
    char *const memory = host_memory(BYTES);
    const hd_data data = wrap_named(t, "field", memory, BYTES);
    gate *const hold = hold_on_host(t, "update", hd_rw(data));
    const int line = REFUSED_AT(HD_ERR_CHECK, hd_host_touch(t->team, memory, 4, HD_READ));
    const char *const text = LATEST(t, 1, HD_MISTAKE_HOST_RACE);
    SAYS(text, "'update'", "'field'", "acquire");
    CITES(text, line);
    open_gate(hold);

    TASK("on a device", .uses = {hd_rw(data)});
    OK(hd_acquire(t->rt, hd_rw(data), NULL));
    OK(hd_host_touch(t->team, memory, BYTES, HD_RW));
    OK(hd_release(t->rt, data));
    TASK("on a device", .uses = {hd_rw(data)});
    OK(hd_wait(t->rt));
    OK(hd_host_touch(t->team, memory, BYTES, HD_READ));
    REPORTS(t, 1);
}

TEST(the_host_reads_wrapped_memory_that_is_behind) {
    use_checker(t);
    char *const memory = host_memory(BYTES);
    const hd_data data = wrap_named(t, "field", memory, BYTES);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(data)})));
    OK(hd_host_touch(t->team, memory, BYTES, HD_READ));
    /* Waiting for a task copies nothing back. */
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(data)})));
    const int line = REFUSED_AT(HD_ERR_CHECK, hd_host_touch(t->team, memory, BYTES, HD_READ));
    const char *const text = LATEST(t, 1, HD_MISTAKE_HOST_RACE);
    SAYS(text, "'field'", "acquire");
    CITES(text, line);
}

/* ---- Bodies on host devices ---- */

/* The body flips one byte, at `offset` from the start of a use, or from its end. */
typedef struct stray {
    size_t use;
    ptrdiff_t offset;
    bool from_end;
} stray;

static int flip_byte(const hd_call *call) {
    const stray *const where = hd_args(call);
    unsigned char *const start = hd_ptr(call, where->use);
    start[(where->from_end ? (ptrdiff_t)hd_bytes(call, where->use) : 0) + where->offset] ^= 1;
    return 0;
}

typedef enum manner { ORDINARY, BLOCK_TWIN, REPLAYED } manner;

static int last_host_device(const fixture *t) {
    skip_unless(host_devices(t) != 0);
    return 63 - __builtin_clzll(host_devices(t));
}

/* A task that reads 'input' and updates 'output', between two innocent ones. Gives its line. */
static int submit_stray(const fixture *t, manner how, hd_data input, hd_data output, hd_data other,
                        stray where) {
    static const hd_block_body no_gpu_code;
    hd_task_desc culprit = {.name = "culprit", .cpu = flip_byte, .on = hd_on_device(last_host_device(t))};
    culprit.args = &where;
    culprit.args_bytes = sizeof where;
    culprit.block = how == BLOCK_TWIN ? &no_gpu_code : NULL;
    hd_task_desc innocent = culprit;
    innocent.name = "innocent";
    innocent.args = &(stray){0};
    innocent.uses[0] = hd_rw(other);
    culprit.uses[0] = hd_read(input);
    culprit.uses[1] = hd_rw(output);
    if (how == REPLAYED) OK(hd_recording_begin(t->rt));
    OK(hd_submit(t->rt, &innocent, NULL));
    const int line = AT(hd_submit(t->rt, &culprit, NULL));
    OK(hd_submit(t->rt, &innocent, NULL));
    if (how == REPLAYED) OK(hd_replay(t->rt, end_recording(t)));
    return line;
}

static void catch_stray(fixture *t, stray where, hd_mistake mistake, const char *datum) {
    enum { ODD_BYTES = BYTES - 4 }; /* so that the end is not that of the block */
    for (manner how = ORDINARY; how <= REPLAYED; how++) {
        use_checker(t);
        uint32_t *const values = fill_words(host_memory(3 * BYTES), 3 * WORDS, 6);
        const hd_data input = wrap_named(t, "input", values, ODD_BYTES);
        const hd_data output = wrap_named(t, "output", values + WORDS, ODD_BYTES);
        const hd_data other = wrap_named(t, "other", values + 2 * WORDS, BYTES);
        for (int twice = 0; twice < 2; twice++) {
            submit_stray(t, how, input, output, other, (stray){1, 0, false});
            submit_stray(t, how, input, output, other, (stray){1, -1, true});
        }
        OK(hd_wait(t->rt));
        REPORTS(t, 0);

        const int line = submit_stray(t, how, input, output, other, where);
        GIVES(HD_ERR_CHECK, hd_wait(t->rt));
        SAYS(hd_last_error(), "'culprit'", datum);
        const char *const text = LATEST(t, 1, mistake);
        SAYS(text, "'culprit'", datum);
        CITES(text, line);
        ALL_EQUAL(values, 3 * WORDS, 6);
        OK(hd_wait(t->rt));
        GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(output), NULL));

        /* The device's replicas are as sound as the wrapped memory. */
        const hd_data total = alloc_words(t);
        SUBMIT(t, .on = hd_on_device(last_host_device(t)),
               .uses = {hd_read(input), hd_read(other), hd_rw(total)});
        hd_view view = {0};
        OK(hd_acquire(t->rt, hd_read(total), &view));
        ALL_EQUAL(view.ptr, WORDS - 1, 12);
        OK(hd_release(t->rt, total));
        REPORTS(t, 1);
    }
}

TEST(a_body_writes_its_input) { catch_stray(t, (stray){0, 500, false}, HD_MISTAKE_WROTE_INPUT, "'input'"); }

TEST(a_body_writes_past_the_end) {
    catch_stray(t, (stray){1, 0, true}, HD_MISTAKE_OUT_OF_BOUNDS, "'output'");
}

TEST(a_body_writes_before_the_start) {
    catch_stray(t, (stray){1, -1, false}, HD_MISTAKE_OUT_OF_BOUNDS, "'output'");
}

TEST(a_body_writes_past_its_input) {
    catch_stray(t, (stray){0, 0, true}, HD_MISTAKE_OUT_OF_BOUNDS, "'input'");
}

static int write_scratch(const hd_call *call) {
    ((char *)hd_scratch(call))[*(const int *)hd_args(call)] = 1;
    return 0;
}

TEST(a_body_writes_outside_its_scratch) {
    const int places[] = {0, 99, 100, -1};
    for (size_t i = 0; i < 2 * COUNT(places); i++) {
        use_checker(t);
        const int at = places[i / 2];
        const bool strays = at < 0 || at >= 100, is_replayed = i % 2;
        if (is_replayed) OK(hd_recording_begin(t->rt));
        OK(hd_submit(t->rt,
                     &(hd_task_desc){.name = "culprit",
                                     .cpu = write_scratch,
                                     .on = hd_on_device(last_host_device(t)),
                                     .scratch_bytes = 100,
                                     .args = &at,
                                     .args_bytes = sizeof at},
                     NULL));
        if (is_replayed) OK(hd_replay(t->rt, end_recording(t)));
        GIVES(strays ? HD_ERR_CHECK : HD_OK, hd_wait(t->rt));
        if (strays) SAYS(LATEST(t, 1, HD_MISTAKE_OUT_OF_BOUNDS), "'culprit'", "scratch", "100 bytes");
    }
}

TEST(a_datum_that_is_both_read_and_written_is_no_input) {
    use_checker(t);
    const wrapped x = wrap_words(t, 6);
    submit_stray(t, ORDINARY, x.data, x.data, alloc_words(t), (stray){0});
    OK(hd_wait(t->rt));
    assert_int_equal(x.host[0], 7);
    REPORTS(t, 0);
}

/* Strays only in the piece that holds one row, on the side that has a neighbour. */
typedef struct shard_stray {
    stray where;
    size_t row;
} shard_stray;

static int flip_in_shard(const hd_call *call) {
    const size_t row = ((const shard_stray *)hd_args(call))->row;
    const hd_shard piece = hd_shard_of(call);
    return row >= piece.first_row && row < piece.first_row + piece.rows ? flip_byte(call) : 0;
}

static void catch_in_shard(fixture *t, shard_stray how, hd_mistake mistake, const char *array) {
    skip_unless(!gpu_devices(t));
    use_checker(t);
    hd_array_desc shape = {.name = "old", .rows = 8 * (size_t)t->devices, .columns = 64, .halo = 1};
    const hd_array old = new_array(t, shape);
    shape.name = "new";
    hd_task_desc desc = {.name = "stencil", .cpu = flip_in_shard, .args_bytes = sizeof how};
    desc.uses[0] = hd_shard_use(old, HD_READ | HD_HALO);
    desc.uses[1] = hd_shard_use(new_array(t, shape), HD_WRITE);
    desc.args = &(shard_stray){{1, -1, true}, how.row};
    OK(hd_array_submit(t->rt, &desc));
    OK(hd_wait(t->rt));
    desc.args = &how;
    const int line = AT(hd_array_submit(t->rt, &desc));
    GIVES(HD_ERR_CHECK, hd_wait(t->rt));
    ERROR_NAMES("'stencil'");
    const char *const text = LATEST(t, 1, mistake);
    SAYS(text, "'stencil'", array);
    CITES(text, line);
    const hd_data gathered = new_data(t, (hd_data_desc){.bytes = shape.rows * shape.columns});
    OK(hd_array_gather(t->rt, old, gathered));
    DATUM_IS(t, gathered, 0);
}

TEST(a_shard_writes_its_input) {
    catch_in_shard(t, (shard_stray){{0, 3, false}, 4}, HD_MISTAKE_WROTE_INPUT, "'old'");
}

TEST(a_shard_writes_its_halo) {
    skip_unless(t->devices > 1);
    catch_in_shard(t, (shard_stray){{0, -1, false}, 8}, HD_MISTAKE_WROTE_INPUT, "'old'");
    catch_in_shard(t, (shard_stray){{0, 0, true}, 7}, HD_MISTAKE_WROTE_INPUT, "'old'");
    CONTAINS(report_at(t->team, 0).text, "halo");
    assert_null(strstr(report_at(t->team, 0).text, "hd_rw")); /* no mode writes a halo */
}

TEST(a_shard_writes_outside_its_rows) {
    catch_in_shard(t, (shard_stray){{1, 0, true}, 7}, HD_MISTAKE_OUT_OF_BOUNDS, "'new'");
    catch_in_shard(t, (shard_stray){{1, -1, false}, 0}, HD_MISTAKE_OUT_OF_BOUNDS, "'new'");
}
