/* Memory that passes between the caller and the scheduler, and what tells the host that it has. */
#include "reports.h"

#include <heddle/collective.h>
#include <stdatomic.h>

static hd_data wrap_named(const fixture *t, const char *name, void *memory, size_t bytes) {
    return new_data(t, (hd_data_desc){.name = name, .host = memory, .bytes = bytes});
}

static void submit_barrier(const fixture *t, const hd_data *data, uint32_t count) {
    static const int first_device[HD_MAX_DEVICES];
    OK(hd_collective(
        t->rt, &(hd_collective_desc){
                   .kind = HD_COLLECTIVE_BARRIER, .ranks = count, .devices = first_device, .inputs = data}));
}

TEST(a_freed_block_may_return_as_a_replica) {
    use_checker(t);
    void *memory = NULL;
    OK(hd_mem_alloc(t->team, HD_HOST, BYTES, &memory));
    OK(hd_mem_free(t->team, memory));
    OK(hd_team_sync(t->team));
    const hd_data data = new_data(t, (hd_data_desc){.bytes = BYTES});
    hd_view view = {0};
    OK(hd_acquire(t->rt, hd_write(data), &view));
    assert_ptr_equal(view.ptr, memory);
    OK(hd_host_touch(t->team, view.ptr, BYTES, HD_WRITE));
    OK(hd_release(t->rt, data));
    SILENT(t);
}

TEST(wrapped_memory_stays_current_through_a_change_of_view) {
    use_checker(t);
    void *const memory = host_memory(BYTES);
    const hd_data whole = wrap_named(t, "field", memory, BYTES);
    const hd_partition *const halves = new_partition(t, whole, (hd_partition_desc){.columns = {.parts = 2}});
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(halves->parts[0].data)});
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(whole)});
    OK(hd_wait(t->rt));
    OK(hd_host_touch(t->team, memory, BYTES, HD_READ));
    submit_barrier(t, &whole, 1);
    OK(hd_host_touch(t->team, memory, BYTES, HD_READ));
    OK(hd_prefetch(t->rt, whole, t->devices - 1));
    OK(hd_host_touch(t->team, memory, BYTES, HD_READ));
    SILENT(t);
}

TEST(a_held_view_stays_open_while_a_task_on_another_waits) {
    use_checker(t);
    void *const memory = host_memory(BYTES);
    const hd_data whole = wrap_named(t, "field", memory, BYTES);
    const hd_data views[] = {
        whole, new_partition(t, whole, (hd_partition_desc){.columns = {.parts = 2}})->parts[0].data};
    for (size_t held = 0; held < COUNT(views); held++) {
        OK(hd_acquire(t->rt, hd_rw(views[held]), NULL));
        SUBMIT(t, .uses = {hd_rw(views[1 - held])});
        OK(hd_host_touch(t->team, memory, 4, HD_RW));
        OK(hd_release(t->rt, views[held]));
        OK(hd_wait(t->rt));
    }
    SILENT(t);
}

TEST(a_held_part_opens_no_other_that_is_behind) {
    for (int is_behind = 0; is_behind < 2; is_behind++) {
        use_checker(t);
        char *const memory = host_memory(BYTES);
        const hd_data whole = wrap_named(t, "field", memory, BYTES);
        const hd_part *const halves =
            new_partition(t, whole, (hd_partition_desc){.columns = {.parts = 2}})->parts;
        hd_task writer = {0};
        if (is_behind) writer = SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(halves[1].data)});
        OK(hd_acquire(t->rt, hd_read(halves[0].data), NULL));
        if (is_behind) OK(hd_task_wait(t->rt, writer));
        SUBMIT(t, .uses = {hd_read(whole)});
        GIVES(is_behind ? HD_ERR_CHECK : HD_OK, hd_host_touch(t->team, memory + BYTES - 4, 4, HD_READ));
        OK(hd_release(t->rt, halves[0].data));
        OK(hd_wait(t->rt));
        if (is_behind)
            SAYS(LATEST(t, 1, HD_MISTAKE_HOST_RACE), "have not been written back");
        else
            SILENT(t);
    }
}

TEST(a_view_held_for_reading_stays_closed_to_writes_while_a_task_on_another_waits) {
    use_checker(t);
    void *const memory = host_memory(BYTES);
    const hd_data whole = wrap_named(t, "field", memory, BYTES);
    const hd_partition *const halves = new_partition(t, whole, (hd_partition_desc){.columns = {.parts = 2}});
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(whole)});
    OK(hd_wait(t->rt));
    OK(hd_acquire(t->rt, hd_read(whole), NULL));
    SUBMIT(t, .uses = {hd_read(halves->parts[0].data)});
    OK(hd_host_touch(t->team, memory, 4, HD_READ));
    GIVES(HD_ERR_CHECK, hd_host_touch(t->team, memory, 4, HD_WRITE));
    OK(hd_release(t->rt, whole));
    LATEST(t, 1, HD_MISTAKE_HOST_RACE);
}

TEST(a_barrier_neither_uses_memory_nor_hides_those_that_do) {
    enum { IDLE, READ, WRITTEN, DATA };
    use_checker(t);
    void *memory[DATA];
    hd_data data[DATA];
    for (int i = 0; i < DATA; i++) data[i] = wrap_named(t, "lent", memory[i] = host_memory(BYTES), BYTES);
    gate *const hold = new_gate(t);
    const hd_data late = new_data(t, (hd_data_desc){.bytes = BYTES});
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(late)}, .gate = hold);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(late), hd_read(data[READ]), hd_rw(data[WRITTEN])});
    for (int pending = 1; pending <= 2; pending++) {
        submit_barrier(t, data, DATA);
        OK(hd_host_touch(t->team, memory[IDLE], BYTES, HD_RW));
        OK(hd_host_touch(t->team, memory[READ], BYTES, HD_READ));
        GIVES(HD_ERR_CHECK, hd_host_touch(t->team, memory[READ], BYTES, HD_WRITE));
        GIVES(HD_ERR_CHECK, hd_host_touch(t->team, memory[WRITTEN], BYTES, HD_READ));
    }
    open_gate(hold);
    OK(hd_wait(t->rt));
    REPORTS(t, 2);
}

TEST(a_barrier_hides_no_writer_in_a_batch) {
    use_checker(t);
    void *const memory = host_memory(BYTES);
    const hd_data data = wrap_named(t, "lent", memory, BYTES);
    gate *const hold = hold_a_batch_that_writes_late(t, data);
    submit_barrier(t, &data, 1);
    GIVES(HD_ERR_CHECK, hd_host_touch(t->team, memory, BYTES, HD_READ));
    open_gate(hold);
    OK(hd_wait(t->rt));
}

static void raise_flag(void *flag) { atomic_store((atomic_bool *)flag, true); }

TEST(on_free_gives_the_memory_back) {
    use_checker(t);
    static atomic_bool is_back;
    atomic_store(&is_back, false);
    void *memory = NULL;
    OK(hd_mem_alloc(t->team, HD_HOST, BYTES, &memory));
    const hd_data data = wrap_named(t, "lent", memory, BYTES);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(data)});
    OK(hd_unwrap(t->rt, data, &(hd_unwrap_desc){.on_free = raise_flag, .context = &is_back}));
    AWAIT(atomic_load(&is_back));
    OK(hd_mem_free(t->team, memory));
    SILENT(t);
}

static int launch_a_reader(const hd_call *call) {
    const relay *const self = context_of(call);
    return hd_stream_launch(self->team, self->stream,
                            DECLARES("reader", {hd_ptr(call, 0), BYTES, HD_READ})) != HD_OK;
}

TEST(a_host_task_may_hand_its_input_to_a_stream) {
    use_checker(t);
    const hd_data data = wrap_named(t, "input", pinned_memory(t, BYTES), BYTES);
    relay *const mine = new_relay(t, named_stream(t, 0, "mine"));
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(data)});
    submit_body(t, (hd_task_desc){.on = hd_on_host(), .uses = {hd_read(data)}}, launch_a_reader, mine);
    OK(hd_wait(t->rt));
    SILENT(t);
}

static int write_own_datum(const hd_call *call) {
    return launch_and_poll(context_of(call), DECLARES("writer", {hd_ptr(call, 0), BYTES, HD_WRITE}));
}

TEST(a_host_task_may_write_by_hand_only_what_it_declared_as_written) {
    for (int is_declared = 0; is_declared < 2; is_declared++) {
        use_checker(t);
        const hd_data data = wrap_named(t, "output", pinned_memory(t, BYTES), BYTES);
        relay *const mine = new_relay(t, named_stream(t, 0, "mine"));
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_write(data)});
        submit_body(t,
                    (hd_task_desc){.on = hd_on_host(), .uses = {is_declared ? hd_rw(data) : hd_read(data)}},
                    write_own_datum, mine);
        SUBMIT(t, .on = hd_on_device(0), .uses = {hd_read(data)});
        GIVES(is_declared ? HD_OK : HD_ERR_CHECK, hd_wait(t->rt));
        REPORTS(t, is_declared ? 0 : 1);
    }
}

static int free_own_datum(const hd_call *call) {
    const relay *const self = context_of(call);
    return (int)hd_mem_free(self->team, hd_ptr(call, 0));
}

TEST(a_host_task_may_not_free_what_it_writes) {
    use_checker(t);
    void *memory = NULL;
    OK(hd_mem_alloc(t->team, HD_HOST, BYTES, &memory));
    relay *const mine = new_relay(t, (hd_stream){0});
    submit_body(t,
                (hd_task_desc){.on = hd_on_host(), .uses = {hd_rw(wrap_named(t, "output", memory, BYTES))}},
                free_own_datum, mine);
    GIVES(HD_ERR_CHECK, hd_wait(t->rt));
    LATEST(t, 1, HD_MISTAKE_EARLY_FREE);
}

TEST(a_time_between_events_shows_that_both_have_passed) {
    use_checker(t);
    char *const memory = pinned_memory(t, BYTES);
    const hd_stream stream = named_stream(t, 0, "mine");
    const hd_event start = new_event(t, 0), end = new_event(t, 0);
    OK(hd_stream_record(t->team, stream, start));
    OK(hd_stream_launch(t->team, stream, DECLARES("timed", {memory, BYTES, HD_WRITE})));
    OK(hd_stream_record(t->team, stream, end));
    double seconds = 0;
    AWAIT(hd_event_elapsed(t->team, start, end, &seconds) == HD_OK);
    OK(hd_host_touch(t->team, memory, BYTES, HD_READ));
    SILENT(t);
}

TEST(a_copy_by_hand_reads_wrapped_memory_that_is_behind) {
    use_checker(t);
    char *const memory = host_memory(BYTES), *const there = device_memory(t, 0, BYTES);
    const hd_data data = wrap_named(t, "field", memory, BYTES);
    const hd_stream stream = named_stream(t, 0, "mine");
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(data)});
    const int line = AT(hd_stream_copy(t->team, stream, there, memory, BYTES));
    GIVES(HD_ERR_CHECK, hd_stream_sync(t->team, stream));
    const char *const text = LATEST(t, 1, HD_MISTAKE_RACE);
    SAYS(text, "'field'", "'mine'", "hd_acquire");
    CITES(text, line);
    OK(hd_wait(t->rt));
    OK(hd_stream_copy(t->team, stream, there, memory, BYTES));
    OK(hd_stream_sync(t->team, stream));
}

/* All are read on a device, so the host may write none of their bytes, and any other. */
TEST(each_of_many_wrapped_ranges_is_found) {
    enum { SPAN = 4096, RANGES = 60, SIZES = 8 };
    use_checker(t);
    uint64_t state = 1;
    char *const memory = host_memory(SPAN);
    int cover[SPAN] = {0};
    for (int i = 0; i < RANGES; i++) {
        const size_t bytes = 1 + draw(&state, 1U << draw(&state, SIZES)),
                     at = draw(&state, SPAN - (unsigned)bytes);
        const hd_data data = wrap_named(t, "range", memory + at, bytes);
        const hd_task_desc reader = {
            .cpu = do_nothing, .cuda = do_nothing, .on = hd_on_device(0), .uses = {hd_read(data)}};
        OK(hd_submit(t->rt, &reader, NULL));
        if (i % 3 == 0) OK(hd_unwrap(t->rt, data, NULL));
        for (size_t k = 0; i % 3 && k < bytes; k++) cover[at + k]++;
    }
    OK(hd_wait(t->rt));
    for (size_t at = 0; at + 1 < SPAN; at++)
        GIVES(cover[at] || cover[at + 1] ? HD_ERR_CHECK : HD_OK,
              hd_host_touch(t->team, memory + at, 2, HD_WRITE));
}
