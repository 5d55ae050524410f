/* The memory of a datum that the runtime owns is the caller's from an acquire to its release. */
#include "reports.h"

static const hd_memory_kind KINDS[] = {HD_MEMORY_DEFAULT, HD_MEMORY_MAPPED, HD_MEMORY_MANAGED};

static hd_data own_datum(const fixture *t, hd_memory_kind kind) {
    return new_data(t, (hd_data_desc){.name = "own", .bytes = BYTES, .memory = kind});
}

static void *acquire(const fixture *t, hd_use use) {
    hd_view view = {0};
    OK(hd_acquire(t->rt, use, &view));
    return view.ptr;
}

TEST(a_launch_may_use_one_until_each_release) {
    for (size_t i = 0; i < COUNT(KINDS); i++) {
        use_checker(t);
        const hd_data data = own_datum(t, KINDS[i]);
        const hd_stream stream = new_stream(t, 0);
        for (int twice = 0; twice < 2; twice++) {
            OK(hd_stream_launch(t->team, stream, DECLARES("user", {acquire(t, hd_rw(data)), BYTES, HD_RW})));
            OK(hd_stream_sync(t->team, stream));
            OK(hd_release(t->rt, data));
        }
        SILENT(t);
    }
}

TEST(a_release_with_work_pending) {
    for (size_t i = 0; i < COUNT(KINDS); i++) {
        use_checker(t);
        const hd_data data = own_datum(t, KINDS[i]);
        void *const memory = acquire(t, hd_rw(data));
        const hd_stream stream = named_stream(t, 0, "mine");
        const int use = AT(hd_stream_launch(t->team, stream, DECLARES("pending", {memory, 8, HD_WRITE})));
        const int release = AT(hd_release(t->rt, data));
        const char *const text = LATEST(t, 1, HD_MISTAKE_EARLY_FREE);
        SAYS(text, "bytes 0 to 7 of 'own'", "'pending'", "hd_release", "wait for stream 'mine'");
        CITES(text, use);
        CITES(text, release);
        GIVES(HD_ERR_CHECK, hd_team_sync(t->team));
    }
}

TEST(a_touch_after_the_last_release) {
    use_checker(t);
    const hd_data data = own_datum(t, HD_MEMORY_DEFAULT);
    void *const memory = acquire(t, hd_read(data));
    assert_ptr_equal(acquire(t, hd_read(data)), memory);
    OK(hd_release(t->rt, data));
    OK(hd_host_touch(t->team, memory, BYTES, HD_READ));
    const int release = AT(hd_release(t->rt, data));
    GIVES(HD_ERR_CHECK, hd_host_touch(t->team, memory, BYTES, HD_READ));
    const char *const text = LATEST(t, 1, HD_MISTAKE_USE_AFTER_FREE);
    SAYS(text, "'own'", "hd_release");
    CITES(text, release);
}

typedef struct upload {
    hd_team *team;
    hd_stream stream;
    void *to;
} upload;

static int start_upload(const hd_call *call) {
    const upload *const self = context_of(call);
    return (int)hd_stream_copy(self->team, self->stream, self->to, hd_ptr(call, 0), BYTES);
}

/* A host task starts a copy from the datum's memory, and does not wait for it. */
static void upload_in_body(const fixture *t, hd_data data) {
    upload *const wanted = host_memory(sizeof *wanted);
    *wanted = (upload){t->team, new_stream(t, 0), device_memory(t, 0, BYTES)};
    submit_body(t, (hd_task_desc){.on = hd_on_host(), .uses = {hd_read(data)}}, start_upload, wanted);
    OK(hd_wait(t->rt));
}

TEST(a_body_has_that_memory_in_its_own_right) {
    use_checker(t);
    const hd_data data = own_datum(t, HD_MEMORY_DEFAULT);
    for (int twice = 0; twice < 2; twice++) {
        acquire(t, hd_read(data));
        OK(hd_release(t->rt, data));
        upload_in_body(t, data);
    }
    SILENT(t);
}

TEST(a_new_view_races_with_what_a_body_left_pending) {
    use_checker(t);
    const hd_data data = own_datum(t, HD_MEMORY_DEFAULT);
    acquire(t, hd_rw(data));
    OK(hd_release(t->rt, data));
    upload_in_body(t, data);
    GIVES(HD_ERR_CHECK, hd_host_touch(t->team, acquire(t, hd_rw(data)), BYTES, HD_WRITE));
    LATEST(t, 1, HD_MISTAKE_HOST_RACE);
    OK(hd_team_sync(t->team));
    OK(hd_release(t->rt, data));
}

static int launch_on_own_memory(const hd_call *call) {
    return launch_and_poll(context_of(call), DECLARES("user", {hd_ptr(call, 0), BYTES, HD_READ},
                                                      {hd_scratch(call), BYTES, HD_WRITE}));
}

TEST(a_host_task_may_hand_its_datum_and_scratch_to_a_launch) {
    for (size_t i = 0; i < COUNT(KINDS); i++) {
        use_checker(t);
        relay *const wanted = new_relay(t, new_stream(t, 0));
        const hd_data data = own_datum(t, KINDS[i]);
        submit_body(t, (hd_task_desc){.on = hd_on_host(), .uses = {hd_read(data)}, .scratch_bytes = BYTES},
                    launch_on_own_memory, wanted);
        OK(hd_wait(t->rt));
        SILENT(t);
    }
}

TEST(a_view_is_known_as_pinned_or_managed_by_its_address) {
    use_checker(t);
    const hd_data pinned = own_datum(t, HD_MEMORY_DEFAULT), managed = own_datum(t, HD_MEMORY_MANAGED);
    char *const plain = acquire(t, hd_read(pinned)), *const moving = acquire(t, hd_read(managed));
    const hd_stream stream = new_stream(t, 0);
    OK(hd_stream_prefetch(t->team, stream, moving + BYTES - 1, 1, 0));
    GIVES(HD_ERR_INVALID, hd_stream_prefetch(t->team, stream, plain, 1, 0));
    OK(hd_stream_copy(t->team, stream, device_memory(t, 0, BYTES), plain + 1, BYTES - 1));
    OK(hd_stream_sync(t->team, stream));
    assert_int_equal(counters(t, 0).bytes_pageable, 0);
    OK(hd_release(t->rt, pinned));
    OK(hd_release(t->rt, managed));
    SILENT(t);
}
