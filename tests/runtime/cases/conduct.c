/* How the library behaves as a guest in a process. */
#include "step.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

TEST(statuses_have_distinct_names) {
    assert_in_range(hd_version()[0], '0', '9');
    for (hd_status a = HD_OK; a <= HD_ERR_DEADLOCK; a++)
        for (hd_status b = HD_OK; b < a; b++) assert_string_not_equal(hd_status_name(a), hd_status_name(b));
    assert_non_null(hd_status_name((hd_status)(HD_ERR_DEADLOCK + 1)));
}

TEST(destructors_accept_null) {
    hd_destroy(NULL);
    hd_team_destroy(NULL);
    hd_pipeline_destroy(NULL);
    OK(hd_mem_free(t->team, NULL));
}

TEST(missing_arguments_are_refused) {
    hd_data data;
    GIVES(HD_ERR_INVALID, hd_create(&(hd_config){.devices = "host:1"}, NULL));
    GIVES(HD_ERR_INVALID, hd_team_create(&(hd_config){.devices = "host:1"}, NULL));
    GIVES(HD_ERR_INVALID, hd_wait(NULL));
    GIVES(HD_ERR_INVALID, hd_team_sync(NULL));
    GIVES(HD_ERR_INVALID, hd_submit(t->rt, NULL, NULL));
    GIVES(HD_ERR_INVALID, hd_alloc(t->rt, NULL, &data));
    GIVES(HD_ERR_INVALID, hd_alloc(t->rt, &(hd_data_desc){.bytes = 1}, NULL));
    GIVES(HD_ERR_INVALID, hd_group_create(t->rt, NULL));
    GIVES(HD_ERR_INVALID, hd_stream_create(t->team, 0, 0, NULL));
    GIVES(HD_ERR_INVALID, hd_event_create(t->team, 0, NULL));
    GIVES(HD_ERR_INVALID, hd_mem_alloc(t->team, 0, 1, NULL));
    GIVES(HD_ERR_INVALID, hd_team_counters(t->team, 0, NULL));
}

static void *fail_to_create(void *message) {
    hd_runtime *rt = NULL;
    if (hd_create(&(hd_config){.devices = "theirs"}, &rt))
        (void)snprintf(message, KIB, "%s", hd_last_error());
    return NULL;
}

TEST(the_last_error_belongs_to_its_thread) {
    hd_runtime *rt = NULL;
    GIVES(HD_ERR_INVALID, hd_create(&(hd_config){.devices = "mine"}, &rt));
    char *theirs = host_memory(KIB);
    start_thread(fail_to_create, theirs);
    join_threads();
    assert_usable(t);
    CONTAINS(theirs, "theirs");
    ERROR_NAMES("mine");
}

TEST(nothing_is_printed) {
    FILE *capture = tmpfile();
    if (!capture) FAIL("no temporary file");
    const int saved[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    for (int i = 0; i < 2; i++) dup2(fileno(capture), STDOUT_FILENO + i);

    hd_runtime *rt = NULL;
    const hd_status refused = hd_create(&(hd_config){.devices = "nothing"}, &rt);
    const hd_status created = hd_create(&(hd_config){.devices = "host:2"}, &rt);
    const step failing = {.result = 1};
    const hd_task_desc desc = describe(&failing);
    const hd_status submitted = created ? created : hd_submit(rt, &desc, NULL);
    hd_destroy(rt);

    (void)fflush(NULL);
    for (int i = 0; i < 2; i++) {
        dup2(saved[i], STDOUT_FILENO + i);
        close(saved[i]);
    }
    const off_t printed = lseek(fileno(capture), 0, SEEK_END);
    (void)fclose(capture);
    assert_int_equal(refused, HD_ERR_INVALID);
    assert_int_equal(submitted, HD_OK);
    assert_int_equal(printed, 0);
}

/* A polling thread would use its core all the time; a slow machine only lowers the figure. */
TEST(idle_threads_sleep) {
    enum { PERIOD_US = 100000, PERIODS = 10 };
    assert_usable(t);
    for (int period = 0; period < PERIODS; period++) {
        const clock_t start = clock();
        sleep_us(PERIOD_US);
        if ((double)(clock() - start) / CLOCKS_PER_SEC < 0.01 * PERIOD_US * 1e-6) return;
    }
    FAIL("an idle runtime keeps using 1%% of a core or more");
}

static size_t heap_in_use(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void churn(const fixture *t, hd_data only_read, int tasks) {
    for (int i = 0; i < tasks; i++) {
        hd_data temporary;
        OK(hd_alloc(t->rt, &(hd_data_desc){.name = "temporary", .bytes = BYTES}, &temporary));
        SUBMIT(t, .name = "churn", .on = hd_on_device(0), .uses = {hd_read(only_read), hd_write(temporary)});
        OK(hd_free(t->rt, temporary));
    }
    OK(hd_wait(t->rt));
}

TEST(memory_follows_the_tasks_in_flight) {
    enum { TASKS = 20000, BYTES_PER_TASK = 16 };
    /* A sanitizer's allocator reports nothing, and shuffled devices are slow on purpose. */
    skip_unless(heap_in_use() > 0 && !options()->shuffle);
    use_runtime(t, (hd_config){.window = 4});
    const hd_data only_read = alloc_words(t);
    churn(t, only_read, TASKS / 4);
    const size_t heap = heap_in_use();
    const uint64_t on_device = counters(t, 0).memory_bytes;
    churn(t, only_read, TASKS);
    assert_in_range(heap_in_use(), 0, heap + (size_t)TASKS * BYTES_PER_TASK);
    assert_in_range(counters(t, 0).memory_bytes, 0, on_device + TASKS / 10 * BYTES);
}
