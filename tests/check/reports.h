/* What the checker's cases share: reading its reports, and seeded draws. */
#ifndef TESTS_REPORTS_H
#define TESTS_REPORTS_H

#include "step.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void use_checker(fixture *t) { use_new_runtime(t, (hd_config){.flags = HD_CHECK}); }

/* For reading the wording. */
static inline void show(const char *message) {
    if (getenv("HEDDLE_TEST_SHOW_REPORTS")) printf("%s\n", message);
}

static inline hd_report report_at(hd_team *team, size_t number) {
    hd_report report = {0};
    OK(hd_check_report(team, number, &report));
    return report;
}

static inline size_t report_count(hd_team *team) {
    hd_report report = {0};
    size_t count = 0;
    while (hd_check_report(team, count, &report) == HD_OK) count++;
    GIVES(HD_END, hd_check_report(team, count, &report));
    return count;
}

static inline void check_report_count(hd_team *team, size_t expected, const char *file, int line) {
    const size_t count = report_count(team);
    if (count != expected)
        fail_at(file, line, "%zu reports, not %zu; the last is:\n%s", count, expected,
                count ? report_at(team, count - 1).text : "");
}
#define REPORTS(t, count) check_report_count((t)->team, count, __FILE__, __LINE__)
#define SILENT(t) (OK(hd_team_sync((t)->team)), REPORTS(t, 0))

static inline const char *check_latest(hd_team *team, size_t count, hd_mistake mistake, const char *file,
                                       int line) {
    check_report_count(team, count, file, line);
    const hd_report report = report_at(team, count - 1);
    if (report.mistake != (int32_t)mistake)
        fail_at(file, line, "mistake %d, not %d:\n%s", report.mistake, (int)mistake, report.text);
    show(report.text);
    return report.text;
}
/* The text of the last report, of exactly `count`. */
#define LATEST(t, count, mistake) check_latest((t)->team, count, mistake, __FILE__, __LINE__)

static inline int line_of_call(hd_status expected, hd_status actual, const char *file, int line) {
    check_status(expected, actual, "the call", file, line);
    return line;
}
/* Makes a call, and gives its line. */
#define REFUSED_AT(status, ...) line_of_call(status, __VA_ARGS__, __FILE__, __LINE__)
#define AT(...) REFUSED_AT(HD_OK, __VA_ARGS__)

static inline void check_cites(const char *text, int cited, const char *file, int line) {
    const char *const slash = strrchr(file, '/');
    char place[128];
    const int length = snprintf(place, sizeof place, "%s:%d", slash ? slash + 1 : file, cited);
    for (const char *found = text; (found = strstr(found, place)); found++)
        if (!isdigit((unsigned char)found[length])) return;
    fail_at(file, line, "\"%s\" lacks \"%s\"", text, place);
}
#define CITES(text, line) check_cites(text, line, __FILE__, __LINE__)

static inline void check_says(const char *text, const char *const *parts, const char *file, int line) {
    for (; *parts; parts++) check_text(text, *parts, file, line);
}
#define SAYS(text, ...) check_says(text, (const char *const[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)

static inline int do_nothing(const hd_call *call) {
    (void)call;
    return 0;
}

/* A launch that only declares what it touches, so that a race in it harms nothing. */
#define DECLARES(title, ...)                                                                                 \
    &(hd_launch_desc) {                                                                                      \
        .name = (title), .cpu = do_nothing, .cuda = do_nothing, .touches = { __VA_ARGS__ }                   \
    }

/* Block tasks that read `data` and then update it, in one batch: the first has a batch to itself. They wait
 * at the gate that this returns. */
static inline gate *hold_a_batch_that_writes_late(const fixture *t, hd_data data) {
    static const hd_block_body no_gpu_code;
    skip_unless(host_devices(t) != 0);
    gate *const hold = new_gate(t);
    const hd_data late = new_data(t, (hd_data_desc){.bytes = BYTES});
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_write(late)}, .gate = hold);
    for (int i = 0; i < 3; i++) {
        const hd_task_desc member = {.cpu = do_nothing,
                                     .block = &no_gpu_code,
                                     .on = hd_on_device(__builtin_ctzll(host_devices(t))),
                                     .uses = {hd_read(late), i < 2 ? hd_read(data) : hd_rw(data)}};
        OK(hd_submit(t->rt, &member, NULL));
    }
    return hold;
}

static inline hd_stream named_stream(const fixture *t, int device, const char *name) {
    const hd_stream stream = new_stream(t, device % t->devices);
    OK(hd_stream_set_name(t->team, stream, name));
    return stream;
}

/* The context of a body that works by hand. */
typedef struct relay {
    hd_team *team;
    hd_stream stream;
} relay;

static inline relay *new_relay(const fixture *t, hd_stream stream) {
    relay *const self = host_memory(sizeof *self);
    *self = (relay){t->team, stream};
    return self;
}

/* A body may not wait, so it polls. */
static inline int launch_and_poll(const relay *self, const hd_launch_desc *desc) {
    const hd_status status = hd_stream_launch(self->team, self->stream, desc);
    while (hd_stream_query(self->team, self->stream) == HD_BUSY) sched_yield();
    return (int)status;
}

/* From 0 up to, but not including, `limit`. */
static inline unsigned draw(uint64_t *state, unsigned limit) {
    *state += 0x9e3779b97f4a7c15U;
    return limit ? (unsigned)(scramble(*state) % limit) : 0;
}

#endif
