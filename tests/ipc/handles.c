/* Shared memory, its lifetime, and all that is refused. */
#include "peer.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const hd_place anywhere;

/* Of this process. Each must be nameless, and closed to other users. */
static int count_segments(void) {
    DIR *const all = opendir("/proc/self/fd");
    if (!all) FAIL("no /proc");
    int count = 0;
    for (const struct dirent *each; (each = readdir(all));) {
        char target[256] = "";
        struct stat file;
        if (readlinkat(dirfd(all), each->d_name, target, sizeof target - 1) < 0 ||
            !strstr(target, "shm/heddle-") || fstatat(dirfd(all), each->d_name, &file, 0))
            continue;
        assert_int_equal(file.st_mode & 0777, 0600);
        assert_int_equal(file.st_nlink, 0);
        count++;
    }
    closedir(all);
    return count;
}

static void assert_no_copies(const fixture *t) {
    const hd_counters moved = counters(t, HD_ALL_DEVICES);
    assert_int_equal(moved.bytes_to_device + moved.bytes_to_host + moved.bytes_peer + moved.bytes_staged, 0);
}

static void add_in_place(fixture *t, peer other) {
    use_new_runtime(t, (hd_config){0});
    const duplex both = import_duplex(t, other);
    await_record(t, &both, 1);
    probe *const seen = new_probes(1);
    SUBMIT(t, .on = hd_on_device(both.x.device), .uses = {hd_rw(both.x.data)}, .add = 2, .probe = seen);
    send_record(t, &both);
    OK(hd_wait(t->rt));
    assert_ptr_equal(seen->output, both.x.view.ptr);
    assert_no_copies(t);
}

TEST(nothing_is_copied_and_nothing_is_left) {
    destroy_runtime(t); /* with all that other cases have left in it */
    use_new_runtime(t, (hd_config){0});
    const peer other = start_peer(add_in_place);
    const duplex both = export_duplex(t, other, 0);
    assert_int_equal(count_segments(), 4);
    SUBMIT(t, .on = hd_on_device(0), .uses = {hd_rw(both.x.data)}, .add = 1);
    send_record(t, &both);
    await_record(t, &both, 1);
    OK(hd_wait(t->rt));
    assert_no_copies(t);
    DATUM_IS(t, both.x.data, 3);
    join_peer(other);

    OK(hd_ipc_event_destroy(t->rt, both.in));
    OK(hd_unwrap(t->rt, both.y.data, NULL));
    OK(hd_free(t->rt, both.x.data));
    AWAIT(count_segments() == 1);
    destroy_runtime(t);
    assert_int_equal(count_segments(), 0);
}

static void export_and_free_first(fixture *t, peer other) {
    const hd_shape shape = {.element_bytes = 4, .rows = 16, .columns = 16};
    hd_ipc_datum grid;
    OK(hd_ipc_alloc(t->rt, &(hd_data_desc){.name = "grid", .shape = shape}, &grid));
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_write(grid.data)}, .add = 8);
    tell(other, &grid.handle, sizeof grid.handle);
    meet(other);
    OK(hd_free(t->rt, grid.data));
    OK(hd_wait(t->rt));
    /* On host devices the next one then takes the same descriptor, and must not be taken for it. */
    if (!is_gpu(t, 0)) AWAIT(!count_segments());
    OK(hd_ipc_alloc(t->rt, &(hd_data_desc){.shape = shape}, &grid));
    meet(other);
    meet(other);
}

TEST(an_import_outlasts_the_exporters_free_and_the_handle_does_not) {
    const peer other = start_peer(export_and_free_first);
    hd_ipc_handle handle;
    hear(other, &handle, sizeof handle);
    hd_ipc_datum grid, again;
    OK(hd_ipc_import(t->rt, &handle, anywhere, &grid));
    assert_int_equal(grid.view.capacity, BYTES);
    assert_int_equal(grid.view.shape.rows, 16);
    GIVES(HD_ERR_INVALID, hd_ipc_import(t->rt, &handle, anywhere, &again));
    ERROR_NAMES("imported 'grid' already");
    meet(other);
    meet(other);
    GIVES(HD_ERR_STALE, hd_ipc_import(t->rt, &handle, anywhere, &again));
    ERROR_NAMES("given it up");
    SUBMIT(t, .uses = {hd_rw(grid.data)}, .add = 1);
    DATUM_IS(t, grid.data, 9);
    OK(hd_free(t->rt, grid.data));
    OK(hd_wait(t->rt));
    meet(other);
    join_peer(other);
}

static void export_and_stay(fixture *t, peer other) {
    export_duplex(t, other, 0);
    meet(other);
}

TEST(a_bad_handle_is_an_error) {
    use_new_runtime(t, (hd_config){0});
    const peer other = start_peer(export_and_stay);
    hd_ipc_handle handles[4];
    hear(other, handles, sizeof handles);
    hd_ipc_datum x;
    hd_ipc_event event;
    for (size_t bit = 0; bit < 8 * sizeof *handles; bit++) {
        hd_ipc_handle bad = handles[0];
        bad.bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
        GIVES(HD_ERR_INVALID, hd_ipc_import(t->rt, &bad, anywhere, &x));
    }
    for (size_t kept = 0; kept < sizeof *handles; kept++) {
        hd_ipc_handle cut = {0};
        memcpy(&cut, &handles[2], kept);
        if (memcmp(&cut, &handles[2], sizeof cut) != 0)
            GIVES(HD_ERR_INVALID, hd_ipc_event_import(t->rt, &cut, &event));
    }
    GIVES(HD_ERR_INVALID, hd_ipc_import(t->rt, &handles[2], anywhere, &x));
    ERROR_NAMES("of an event, not of a datum");
    GIVES(HD_ERR_INVALID, hd_ipc_event_import(t->rt, &handles[0], &event));
    GIVES(HD_ERR_INVALID, hd_ipc_import(t->rt, &handles[0], hd_on_device(t->devices), &x));
    GIVES(HD_ERR_INVALID, hd_ipc_import(t->rt, &handles[0], hd_on_host(), &x));
    for (int d = 0; d < t->devices; d++)
        if (is_gpu(t, d) != is_gpu(t, 0))
            GIVES(HD_ERR_UNSUPPORTED, hd_ipc_import(t->rt, &handles[0], hd_on_device(d), &x));

    OK(hd_ipc_import(t->rt, &handles[0], anywhere, &x));
    GIVES(HD_ERR_INVALID, hd_ipc_event_import(t->rt, &handles[3], &event));
    ERROR_NAMES("covers 'y'");
    OK(hd_ipc_import(t->rt, &handles[1], anywhere, &x));
    OK(hd_ipc_event_import(t->rt, &handles[3], &event));
    GIVES(HD_ERR_INVALID, hd_ipc_event_import(t->rt, &handles[3], &event));
    OK(hd_ipc_event_import(t->rt, &handles[2], &event));
    GIVES(HD_ERR_INVALID, hd_ipc_submit_record(t->rt, event, NULL, NULL));
    ERROR_NAMES("only process");
    destroy_runtime(t);
    meet(other);
    join_peer(other);
}

TEST(mistakes_are_refused) {
    use_new_runtime(t, (hd_config){0});
    hd_ipc_datum x, refused;
    hd_ipc_event event;
    hd_ipc_handle handle;
    GIVES(HD_ERR_INVALID, hd_ipc_alloc(NULL, &(hd_data_desc){.bytes = 1}, &x));
    GIVES(HD_ERR_INVALID, hd_ipc_alloc(t->rt, &(hd_data_desc){.host = &x, .bytes = 1}, &x));
    GIVES(HD_ERR_INVALID, hd_ipc_alloc(t->rt, &(hd_data_desc){.bytes = 1, .length = 2}, &x));
    GIVES(HD_ERR_MEMORY, hd_ipc_alloc(t->rt, &(hd_data_desc){.bytes = SIZE_MAX / 8}, &x));
    GIVES(HD_ERR_MEMORY, hd_ipc_alloc(t->rt, &(hd_data_desc){.bytes = SIZE_MAX}, &x));
    OK(hd_ipc_alloc(t->rt, &(hd_data_desc){.name = "empty"}, &x));
    GIVES(HD_ERR_INVALID, hd_ipc_import(t->rt, &x.handle, anywhere, &refused));
    ERROR_NAMES("the process that exported it");
    GIVES(HD_ERR_INVALID, hd_mem_free(t->team, x.view.ptr));

    const hd_data data[] = {x.data, x.data, alloc_words(t)};
    GIVES(HD_ERR_INVALID,
          hd_ipc_event_create(t->rt, &(hd_ipc_event_desc){.data = data, .data_count = 2}, &event, &handle));
    GIVES(HD_ERR_INVALID, hd_ipc_event_create(t->rt, &(hd_ipc_event_desc){.data = data + 1, .data_count = 2},
                                              &event, &handle));
    OK(hd_ipc_event_create(t->rt, &(hd_ipc_event_desc){.data = data, .data_count = 1}, &event, &handle));
    GIVES(HD_ERR_INVALID, hd_ipc_submit_wait(t->rt, event, 1, NULL, NULL));
    GIVES(HD_ERR_STALE, hd_ipc_submit_record(t->rt, event, &(hd_ipc_order){.stream = {1}}, NULL));
    GIVES(HD_ERR_STALE, hd_ipc_submit_record(t->rt, event, &(hd_ipc_order){.group = {1}}, NULL));
    OK(hd_recording_begin(t->rt));
    GIVES(HD_ERR_INVALID, hd_ipc_submit_record(t->rt, event, NULL, NULL));
    GIVES(HD_ERR_INVALID, hd_free(t->rt, x.data));
    end_recording(t);
    OK(hd_free(t->rt, x.data));
    GIVES(HD_ERR_STALE, hd_free(t->rt, x.data));
    GIVES(HD_ERR_STALE, hd_ipc_submit_record(t->rt, event, NULL, NULL));
    ERROR_NAMES("'empty', which was freed");
    OK(hd_ipc_event_destroy(t->rt, event));
    GIVES(HD_ERR_STALE, hd_ipc_event_destroy(t->rt, event));

    use_new_runtime(t, (hd_config){.devices = "host:1", .model = &(hd_model){0}});
    GIVES(HD_ERR_UNSUPPORTED, hd_ipc_alloc(t->rt, &(hd_data_desc){.bytes = 1}, &x));
    GIVES(HD_ERR_UNSUPPORTED, hd_ipc_event_create(t->rt, NULL, &event, &handle));
}
