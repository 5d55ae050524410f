/* Each mistake by hand, with its report, and the nearest program that is right. */
#include "reports.h"

/* Two streams, on two devices if there are two, and written memory on the first one's device. */
typedef struct scene {
    hd_stream left, right;
    hd_event done; /* for `left` */
    char *x, *y, *pinned;
} scene;

static char *named_memory(const fixture *t, int device, const char *name) {
    char *const memory = device_memory(t, device, BYTES);
    OK(hd_mem_set_name(t->team, memory, name));
    return memory;
}

static scene set_scene(fixture *t, int right_device) {
    use_checker(t);
    const scene made = {named_stream(t, 0, "left"),
                        named_stream(t, right_device, "right"),
                        new_event(t, 0),
                        named_memory(t, 0, "x"),
                        named_memory(t, 0, "y"),
                        named_memory(t, HD_HOST, "staging")};
    OK(hd_stream_fill(t->team, made.left, made.x, BYTES, "", 1));
    OK(hd_stream_fill(t->team, made.left, made.y, BYTES, "", 1));
    memset(made.pinned, 0, BYTES);
    SILENT(t);
    return made;
}

#define RUN(stream, ...) AT(hd_stream_launch(t->team, stream, DECLARES(__VA_ARGS__)))
#define TOLD() GIVES(HD_ERR_CHECK, hd_team_sync(t->team))

TEST(a_race_names_both_sides_and_the_remedy) {
    const scene s = set_scene(t, 0);
    const int first = RUN(s.left, "produce", {s.x + 100, 200, HD_WRITE});
    const int second = RUN(s.right, "consume", {s.x + 250, 400, HD_READ});
    const char *const text = LATEST(t, 1, HD_MISTAKE_RACE);
    SAYS(text, "'produce'", "'consume'", "'left'", "'right'", "'x'", "bytes 250 to 299 ");
    CITES(text, first);
    CITES(text, second);
    const char *const record = strstr(text, "record an event on stream 'left' after");
    const char *const wait = strstr(text, "make stream 'right' wait for it before");
    CONTAINS(record, "hd_stream_record");
    CITES(record, first);
    CONTAINS(wait, "hd_stream_wait");
    CITES(wait, second);
    TOLD();
    ERROR_NAMES(text);
}

TEST(a_race_has_all_its_bytes_whatever_else_touched_some) {
    const scene s = set_scene(t, 0);
    RUN(s.left, "writer", {s.x, 100, HD_WRITE});
    RUN(s.left, "peek", {s.x + 4, 4, HD_READ});
    RUN(s.right, "reader", {s.x, 100, HD_READ}, {s.x + 50, 10, HD_READ});
    SAYS(LATEST(t, 1, HD_MISTAKE_RACE), "bytes 0 to 99 of 'x'");
    assert_int_equal(report_at(t->team, 0).times, 1);
    TOLD();
}

TEST(a_remedy_tells_streams_of_one_name_apart) {
    const scene s = set_scene(t, 0);
    OK(hd_stream_set_name(t->team, s.right, "left"));
    RUN(s.left, "writer", {s.x, BYTES, HD_WRITE});
    RUN(s.right, "reader", {s.x, BYTES, HD_READ});
    SAYS(LATEST(t, 1, HD_MISTAKE_RACE), "two streams", "on the first one's stream", "make the second one's");
    TOLD();
}

TEST(reads_and_neighbouring_ranges_do_not_race) {
    const scene s = set_scene(t, 0);
    RUN(s.left, "low", {s.x, 100, HD_WRITE}, {s.y, BYTES, HD_READ});
    RUN(s.right, "high", {s.x + 100, 100, HD_RW}, {s.y, BYTES, HD_READ}, {s.x + 50, 0, HD_WRITE});
    SILENT(t);
    RUN(s.left, "low", {s.x, 101, HD_WRITE});
    RUN(s.right, "high", {s.x + 100, 100, HD_WRITE});
    CONTAINS(LATEST(t, 1, HD_MISTAKE_RACE), "100");
    TOLD();
}

TEST(touches_beyond_the_inline_ones_count) {
    const scene s = set_scene(t, 0);
    const hd_touch more[] = {{s.y, 1, HD_READ}, {s.x, 1, HD_WRITE}};
    RUN(s.left, "reader", {s.x, BYTES, HD_READ});
    OK(hd_stream_launch(t->team, s.right,
                        &(hd_launch_desc){"writer", do_nothing, do_nothing, .more_touches = more,
                                          .more_touch_count = COUNT(more)}));
    SAYS(LATEST(t, 1, HD_MISTAKE_RACE), "'reader'", "'writer'", "'x'");
    TOLD();
}

TEST(a_race_is_found_though_the_run_went_well) {
    const scene s = set_scene(t, 1);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    fill_words((uint32_t *)s.pinned, WORDS, 7);
    const int upload = AT(hd_stream_copy(t->team, s.left, s.x, s.pinned, BYTES));
    /* Counters show that it has retired, but are no way to wait. */
    AWAIT(GROWTH(t, HD_ALL_DEVICES, before, bytes_to_device) == BYTES);
    uint32_t *const result = pinned_memory(t, BYTES);
    const int download = AT(hd_stream_copy(t->team, s.right, result, s.x, BYTES));
    TOLD();
    WORDS_ARE(result, 7);
    const char *const text = LATEST(t, 1, HD_MISTAKE_RACE);
    SAYS(text, "copy", "'left'", "'right'", "'x'", "bytes 0 to 1023 ");
    CITES(text, upload);
    CITES(text, download);
}

TEST(a_wait_sees_only_the_latest_record_before_it) {
    const scene s = set_scene(t, 0);
    RUN(s.left, "covered", {s.x, BYTES, HD_WRITE});
    OK(hd_stream_record(t->team, s.left, s.done));
    RUN(s.left, "late", {s.y, BYTES, HD_WRITE});
    OK(hd_stream_wait(t->team, s.right, s.done));
    OK(hd_stream_record(t->team, s.left, s.done));
    RUN(s.right, "safe", {s.x, BYTES, HD_READ});
    REPORTS(t, 0);
    RUN(s.right, "unsafe", {s.y, BYTES, HD_READ});
    SAYS(LATEST(t, 1, HD_MISTAKE_RACE), "'late'", "'unsafe'", "'y'");
    TOLD();
}

TEST(a_busy_query_an_allocation_and_a_new_stream_order_nothing) {
    const scene s = set_scene(t, 0);
    gate *const hold = new_gate(t);
    RUN(s.left, "first", {s.x, BYTES, HD_WRITE});
    LAUNCH(t, s.left, .gate = hold);
    GIVES(HD_BUSY, hd_stream_query(t->team, s.left));
    open_gate(hold);
    OK(hd_stream_destroy(t->team, s.left));
    device_memory(t, 0, BYTES);
    RUN(named_stream(t, 0, "heir"), "second", {s.x, BYTES, HD_WRITE});
    SAYS(LATEST(t, 1, HD_MISTAKE_RACE), "'first'", "'second'", "'left'", "'heir'");
    TOLD();
}

TEST(the_host_touches_what_a_copy_uses) {
    const scene s = set_scene(t, 0);
    char *const places[] = {s.pinned, host_memory(BYTES)};
    for (size_t i = 0; i < COUNT(places); i++) {
        OK(hd_stream_copy(t->team, s.left, s.x, places[i], BYTES / 2));
        OK(hd_host_touch(t->team, places[i], BYTES, HD_READ));
        OK(hd_host_touch(t->team, places[i] + BYTES / 2, BYTES / 2, HD_WRITE));
        OK(hd_stream_sync(t->team, s.left));
        OK(hd_host_touch(t->team, places[i], BYTES, HD_WRITE));
    }
    SILENT(t);
    const int copy = AT(hd_stream_copy(t->team, s.left, s.pinned, s.x, BYTES));
    OK(hd_stream_sync(t->team, s.right));
    const int touch = REFUSED_AT(HD_ERR_CHECK, hd_host_touch(t->team, s.pinned + 8, 8, HD_READ));
    const char *const text = LATEST(t, 1, HD_MISTAKE_HOST_RACE);
    ERROR_NAMES(text);
    SAYS(text, "host", "copy", "'left'", "'staging'", "bytes 8 to 15 ", "hd_stream_sync");
    CITES(text, copy);
    CITES(text, touch);
    OK(hd_team_sync(t->team));
    OK(hd_stream_copy(t->team, s.left, s.x, places[1], BYTES));
    GIVES(HD_ERR_CHECK, hd_host_touch(t->team, places[1], 1, HD_WRITE));
    LATEST(t, 2, HD_MISTAKE_HOST_RACE);
}

TEST(a_wait_on_an_unrecorded_event) {
    const scene s = set_scene(t, 1);
    OK(hd_stream_record(t->team, s.left, s.done));
    OK(hd_stream_wait(t->team, s.right, s.done));
    SILENT(t);
    const hd_event fresh = new_event(t, 0);
    const int wait = AT(hd_stream_wait(t->team, s.right, fresh));
    OK(hd_stream_record(t->team, s.left, fresh));
    const char *const text = LATEST(t, 1, HD_MISTAKE_UNRECORDED_EVENT);
    SAYS(text, "'right'", "record");
    CITES(text, wait);
    TOLD();
}

TEST(an_event_on_a_stream_of_another_device) {
    skip_unless(t->devices > 1);
    const scene s = set_scene(t, 1);
    OK(hd_stream_record(t->team, s.right, new_event(t, 1)));
    SILENT(t);
    const int record = REFUSED_AT(HD_ERR_INVALID, hd_stream_record(t->team, s.right, s.done));
    const char *const text = LATEST(t, 1, HD_MISTAKE_FOREIGN_EVENT);
    SAYS(text, "'right'", "device 0", "device 1");
    CITES(text, record);
    OK(hd_team_sync(t->team)); /* the call itself has told */
}

TEST(a_free_with_work_pending) {
    const scene s = set_scene(t, 0);
    void *safe = NULL, *unsafe = NULL;
    OK(hd_mem_alloc(t->team, 0, BYTES, &safe));
    OK(hd_mem_alloc(t->team, 0, BYTES, &unsafe));
    OK(hd_mem_set_name(t->team, unsafe, "scratch"));
    RUN(s.left, "finished", {safe, BYTES, HD_WRITE}, {unsafe, BYTES, HD_WRITE});
    OK(hd_stream_sync(t->team, s.left));
    const int use = RUN(s.right, "pending", {unsafe, 1, HD_READ});
    OK(hd_mem_free(t->team, safe));
    REPORTS(t, 0);
    const int release = AT(hd_mem_free(t->team, unsafe));
    const char *const text = LATEST(t, 1, HD_MISTAKE_EARLY_FREE);
    SAYS(text, "'scratch'", "'pending'", "'right'", "hd_stream_sync");
    CITES(text, use);
    CITES(text, release);
    TOLD();
}

TEST(a_use_after_a_free) {
    const scene s = set_scene(t, 0);
    void *memory = NULL;
    OK(hd_mem_alloc(t->team, 0, BYTES, &memory));
    OK(hd_mem_set_name(t->team, memory, "gone"));
    RUN(s.left, "early", {memory, BYTES, HD_WRITE});
    OK(hd_stream_sync(t->team, s.left));
    const int release = AT(hd_mem_free(t->team, memory));
    const int use = RUN(s.left, "late", {memory, BYTES, HD_READ});
    const char *const text = LATEST(t, 1, HD_MISTAKE_USE_AFTER_FREE);
    SAYS(text, "'gone'", "'late'", "'left'");
    CITES(text, use);
    CITES(text, release);
    TOLD();

    /* The address may come back, but not its history. */
    char *const again = named_memory(t, 0, "again");
    RUN(s.right, "writer", {again, BYTES / 2, HD_WRITE});
    REPORTS(t, 1);
    RUN(s.right, "reader", {again, BYTES, HD_READ});
    CONTAINS(LATEST(t, 2, HD_MISTAKE_NEVER_WRITTEN), "'again'");
    TOLD();
}

TEST(freed_memory_stays_freed_after_a_write) {
    const scene s = set_scene(t, 0);
    void *memory = NULL;
    OK(hd_mem_alloc(t->team, 0, BYTES, &memory));
    OK(hd_mem_free(t->team, memory));
    RUN(s.left, "writer", {memory, BYTES, HD_WRITE});
    RUN(s.left, "reader", {memory, BYTES, HD_READ});
    SAYS(LATEST(t, 2, HD_MISTAKE_USE_AFTER_FREE), "'reader'");
    TOLD();
    skip_unless(!is_gpu(t, 0)); /* CUDA still knows the address */
    GIVES(HD_ERR_INVALID, hd_stream_fill(t->team, s.left, memory, BYTES, "", 1));
    ERROR_NAMES("freed");
}

TEST(a_launch_reads_before_it_writes_in_any_order_of_touches) {
    const scene s = set_scene(t, 0);
    char *const fresh = named_memory(t, 0, "fresh");
    RUN(s.left, "in place", {fresh, BYTES, HD_WRITE}, {fresh, BYTES, HD_READ});
    SAYS(LATEST(t, 1, HD_MISTAKE_NEVER_WRITTEN), "'fresh'");
    TOLD();
}

TEST(a_read_of_what_was_never_written) {
    const scene s = set_scene(t, 0);
    char *const fresh = named_memory(t, 0, "fresh");
    OK(hd_stream_fill(t->team, s.left, fresh, 100, "", 1));
    OK(hd_stream_copy(t->team, s.left, fresh + 100, s.pinned, 100));
    RUN(s.left, "writer", {fresh + 300, BYTES - 300, HD_WRITE});
    RUN(s.left, "careful", {fresh, 200, HD_READ}, {fresh + 300, 100, HD_RW});
    SILENT(t);
    const int read = RUN(s.left, "accumulate", {fresh, BYTES, HD_RW});
    const char *const text = LATEST(t, 1, HD_MISTAKE_NEVER_WRITTEN);
    SAYS(text, "'accumulate'", "'left'", "'fresh'", "bytes 200 to 299 ");
    CITES(text, read);
    OK(hd_stream_copy(t->team, s.left, s.pinned, named_memory(t, 0, "other"), BYTES));
    CONTAINS(LATEST(t, 2, HD_MISTAKE_NEVER_WRITTEN), "'other'");
    TOLD();
}

TEST(a_launch_that_declares_nothing_may_have_written_what_existed) {
    const scene s = set_scene(t, 0);
    char *const older = named_memory(t, 0, "older");
    OK(hd_stream_launch(t->team, s.left, &(hd_launch_desc){.cpu = do_nothing, .cuda = do_nothing}));
    char *const newer = named_memory(t, 0, "newer");
    RUN(s.left, "reader", {older, BYTES, HD_READ});
    RUN(s.right, "bystander", {s.x, BYTES, HD_WRITE});
    SILENT(t);
    RUN(s.left, "reader", {newer, BYTES, HD_READ});
    CONTAINS(LATEST(t, 1, HD_MISTAKE_NEVER_WRITTEN), "'newer'");
    TOLD();
}

TEST(peer_access_that_was_not_enabled) {
    skip_unless(t->devices > 1);
    const scene s = set_scene(t, 1);
    OK(hd_stream_copy(t->team, s.right, device_memory(t, 1, BYTES), s.x, BYTES));
    const hd_status other_way = hd_team_enable_peer(t->team, 0, 1);
    SILENT(t);
    const int read = RUN(s.right, "neighbour", {s.x, BYTES, HD_READ});
    const char *const text = LATEST(t, 1, HD_MISTAKE_NO_PEER_ACCESS);
    SAYS(text, "'neighbour'", "'right'", "'x'", "device 0", "device 1");
    CITES(text, read);
    TOLD();
    if (other_way == HD_ERR_UNSUPPORTED) return;
    CONTAINS(text, "hd_team_enable_peer(team, 1, 0)");
    OK(hd_team_enable_peer(t->team, 1, 0));
    RUN(s.right, "neighbour", {s.x, BYTES, HD_READ});
    OK(hd_team_sync(t->team));
    REPORTS(t, 1);
}

TEST(memory_out_of_reach) {
    const scene s = set_scene(t, 0);
    void *managed = NULL;
    OK(hd_mem_alloc(t->team, HD_MANAGED, BYTES, &managed));
    OK(hd_host_touch(t->team, managed, BYTES, HD_WRITE));
    RUN(s.left, "near", {s.pinned, BYTES, HD_RW}, {managed, BYTES, HD_RW});
    SILENT(t);
    const int launched = RUN(s.left, "far", {host_memory(BYTES), BYTES, HD_READ});
    const char *text = LATEST(t, 1, HD_MISTAKE_UNREACHABLE);
    SAYS(text, "'far'", "'left'", "pageable");
    CITES(text, launched);
    TOLD();
    const int touched = REFUSED_AT(HD_ERR_CHECK, hd_host_touch(t->team, s.x, 1, HD_READ));
    text = LATEST(t, 2, HD_MISTAKE_UNREACHABLE);
    SAYS(text, "host", "'x'", "device 0");
    CITES(text, touched);
}

TEST(a_touch_past_the_end) {
    const scene s = set_scene(t, 0);
    char *const odd = device_memory(t, 0, 1001); /* its block is larger */
    OK(hd_mem_set_name(t->team, odd, "odd"));
    RUN(s.left, "exact", {odd + 1, 1000, HD_WRITE});
    SILENT(t);
    const int line = RUN(s.left, "beyond", {odd + 1, 1001, HD_WRITE});
    const char *const text = LATEST(t, 1, HD_MISTAKE_OUT_OF_BOUNDS);
    SAYS(text, "'beyond'", "'left'", "'odd'", "1001 bytes");
    CITES(text, line);
    RUN(s.left, "wrapping", {odd + 1, SIZE_MAX, HD_WRITE});
    LATEST(t, 2, HD_MISTAKE_OUT_OF_BOUNDS);
    TOLD();
}

TEST(a_touch_that_begins_at_the_end) {
    skip_unless(!is_gpu(t, 0)); /* there the next allocation may begin */
    const scene s = set_scene(t, 0);
    RUN(s.left, "beyond", {named_memory(t, 0, "whole") + BYTES, 4, HD_WRITE});
    SAYS(LATEST(t, 1, HD_MISTAKE_OUT_OF_BOUNDS), "'beyond'", "'whole'");
    TOLD();
}

TEST(repeats_are_counted) {
    const scene s = set_scene(t, 0);
    for (int i = 0; i < 5; i++) {
        RUN(s.left, "produce", {s.x + i, 1, HD_WRITE});
        RUN(s.right, "consume", {s.x + i, 1, HD_READ});
    }
    LATEST(t, 1, HD_MISTAKE_RACE);
    assert_int_equal(report_at(t->team, 0).times, 5);
    RUN(s.right, "consume", {s.x, 1, HD_READ});
    LATEST(t, 2, HD_MISTAKE_RACE);
    assert_int_equal(report_at(t->team, 1).times, 1);
    TOLD();
    ERROR_NAMES(report_at(t->team, 0).text);
}

TEST(the_first_256_reports_are_kept) {
    const scene s = set_scene(t, 0);
    for (int line = 1; line <= 300; line++) {
        hd_here("streams.c", line);
        OK((hd_stream_wait)(t->team, s.right, s.done));
    }
    CITES(LATEST(t, 256, HD_MISTAKE_UNRECORDED_EVENT), 256);
    CITES(report_at(t->team, 0).text, 1);
    TOLD();
    OK(hd_stream_wait(t->team, s.right, s.done));
    TOLD();
    REPORTS(t, 256);
}
