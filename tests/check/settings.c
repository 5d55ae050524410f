/* Turning the checker and time-outs on, and how a finding reaches the program. */
#include "reports.h"

#include <math.h>
#include <unistd.h>

static void make_a_mistake(const fixture *t, int line) {
    const hd_stream stream = new_stream(t, 0);
    const hd_event unrecorded = new_event(t, 0);
    hd_here("settings.c", line);
    OK((hd_stream_wait)(t->team, stream, unrecorded));
}

/* The variable is set only for the call. */
static hd_status create_with(const char *variable, const char *value, hd_config config, hd_runtime **rt) {
    config = with_defaults(config);
    setenv(variable, value, 1);
    const hd_status status = hd_create(&config, rt);
    unsetenv(variable);
    return status;
}

static void use_variable(fixture *t, const char *variable, const char *value, hd_config config) {
    hd_runtime *rt = NULL;
    OK(create_with(variable, value, config, &rt));
    adopt_runtime(t, rt);
}

static const char *printed_for_a_mistake(const fixture *t) {
    enum { ROOM = 4096 };
    FILE *const file = tmpfile();
    const int saved = dup(STDERR_FILENO);
    if (!file || saved < 0 || dup2(fileno(file), STDERR_FILENO) < 0) FAIL("cannot redirect stderr");
    for (int repeat = 0; repeat < 3; repeat++) make_a_mistake(t, 1);
    const hd_status status = hd_team_sync(t->team);
    dup2(saved, STDERR_FILENO);
    close(saved);
    char *const text = host_memory(ROOM);
    assert_in_range(pread(fileno(file), text, ROOM - 1, 0), 0, ROOM - 1);
    fclose(file);
    GIVES(HD_ERR_CHECK, status);
    return text;
}

TEST(the_variable_prints_each_report_once_and_the_flag_does_not) {
    use_checker(t);
    assert_string_equal(printed_for_a_mistake(t), "");
    use_variable(t, "HEDDLE_CHECK", "1", (hd_config){0});
    const char *const printed = printed_for_a_mistake(t);
    const char *const text = LATEST(t, 1, HD_MISTAKE_UNRECORDED_EVENT);
    CONTAINS(printed, text);
    assert_null(strstr(strstr(printed, text) + 1, text));
}

TEST(the_checker_is_off_unless_asked_for) {
    const char *const values[] = {"0", ""};
    for (size_t i = 0; i < COUNT(values); i++) {
        use_variable(t, "HEDDLE_CHECK", values[i], (hd_config){0});
        make_a_mistake(t, 1);
        OK(hd_host_touch(t->team, device_memory(t, 0, BYTES), BYTES, HD_READ));
        OK(hd_team_sync(t->team));
        GIVES(HD_ERR_INVALID, hd_check_report(t->team, 0, &(hd_report){0}));
    }
}

TEST(bad_settings_are_errors) {
    static const char *const bad[][2] = {{"HEDDLE_CHECK", "2"},    {"HEDDLE_CHECK", "maybe"},
                                         {"HEDDLE_TIMEOUT", "-1"}, {"HEDDLE_TIMEOUT", "soon"},
                                         {"HEDDLE_TIMEOUT", "5x"}, {"HEDDLE_TIMEOUT", "nan"}};
    hd_runtime *rt = NULL;
    for (size_t i = 0; i < COUNT(bad); i++) {
        GIVES(HD_ERR_INVALID, create_with(bad[i][0], bad[i][1], (hd_config){0}, &rt));
        SAYS(hd_last_error(), bad[i][0], bad[i][1]);
    }
    const double seconds[] = {-1, NAN};
    for (size_t i = 0; i < COUNT(seconds); i++) {
        const hd_config config = with_defaults((hd_config){.timeout = seconds[i]});
        GIVES(HD_ERR_INVALID, hd_create(&config, &rt));
        GIVES(HD_ERR_INVALID, hd_team_set_timeout(t->team, seconds[i]));
    }
    assert_null(rt);
}

TEST(bad_arguments_are_errors) {
    use_checker(t);
    const hd_stream stream = new_stream(t, 0);
    char *const memory = device_memory(t, 0, BYTES);
    GIVES(HD_ERR_INVALID, hd_check_report(NULL, 0, &(hd_report){0}));
    GIVES(HD_ERR_INVALID, hd_check_report(t->team, 0, NULL));
    GIVES(HD_ERR_INVALID, hd_team_set_timeout(NULL, 1));
    GIVES(HD_ERR_INVALID, hd_host_touch(NULL, memory, 1, HD_READ));
    GIVES(HD_ERR_INVALID, hd_host_touch(t->team, memory, 1, 4));
    GIVES(HD_ERR_INVALID, hd_mem_set_name(t->team, host_memory(1), "foreign"));
    GIVES(HD_ERR_STALE, hd_stream_set_name(t->team, (hd_stream){0}, "nobody"));
    GIVES(HD_ERR_INVALID, hd_team_enable_peer(t->team, 0, t->devices));
    GIVES(HD_ERR_INVALID, hd_stream_launch(t->team, stream, DECLARES("bad", {memory, 1, 4})));
    const hd_launch_desc lacking = {"bad", do_nothing, do_nothing, .more_touch_count = 1};
    GIVES(HD_ERR_INVALID, hd_stream_launch(t->team, stream, &lacking));
    SILENT(t);
}

TEST(the_time_out_comes_from_the_config_before_the_variable) {
    const double configured[] = {0, 0.01};
    const char *const values[] = {"0.01", "1000"};
    for (size_t i = 0; i < COUNT(configured); i++) {
        use_variable(t, "HEDDLE_TIMEOUT", values[i],
                     (hd_config){.devices = "host:1", .timeout = configured[i]});
        gate *const hold = new_gate(t);
        SUBMIT(t, .gate = hold);
        GIVES(HD_ERR_TIMEOUT, hd_wait(t->rt));
        OK(hd_team_set_timeout(t->team, 0));
        open_gate(hold);
        OK(hd_wait(t->rt));
    }
}

#define TELLS_ONCE(...)                                                                                      \
    (make_a_mistake(t, __LINE__), GIVES(HD_ERR_CHECK, __VA_ARGS__), CITES(hd_last_error(), __LINE__),        \
     OK(__VA_ARGS__))

TEST(each_kind_of_wait_tells_once) {
    use_checker(t);
    const hd_stream stream = new_stream(t, 0);
    const hd_event event = new_event(t, 0);
    const hd_group group = new_group(t);
    const wrapped x = wrap_words(t, 1);
    const hd_task task = SUBMIT(t, .uses = {hd_rw(x.data)}, .add = 1, .group = group);
    OK(hd_stream_record(t->team, stream, event));
    TELLS_ONCE(hd_stream_sync(t->team, stream));
    TELLS_ONCE(hd_event_sync(t->team, event));
    TELLS_ONCE(hd_team_sync(t->team));
    TELLS_ONCE(hd_task_wait(t->rt, task));
    TELLS_ONCE(hd_group_wait(t->rt, group));
    TELLS_ONCE(hd_wait(t->rt));
    WORDS_ARE(x.host, 2);
    for (int repeat = 0; repeat < 2; repeat++) TELLS_ONCE(hd_wait(t->rt));
    make_a_mistake(t, 1);
    GIVES(HD_ERR_CHECK, hd_group_destroy(t->rt, group));
}

TEST(a_failure_comes_before_a_finding) {
    use_checker(t);
    make_a_mistake(t, 1);
    SUBMIT(t, .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    GIVES(HD_ERR_CHECK, hd_wait(t->rt));
}

TEST(a_call_through_a_pointer_has_no_source_line) {
    hd_status (*const wait)(hd_team *, hd_stream, hd_event) = hd_stream_wait;
    use_checker(t);
    const hd_stream stream = new_stream(t, 0);
    const hd_event recorded = new_event(t, 0), unrecorded = new_event(t, 0);
    OK(hd_stream_record(t->team, stream, recorded));
    OK(wait(t->team, stream, unrecorded));
    assert_null(strstr(LATEST(t, 1, HD_MISTAKE_UNRECORDED_EVENT), "settings.c"));
    GIVES(HD_ERR_CHECK, hd_team_sync(t->team));
}

TEST(descriptors_from_before_the_checker_still_work) {
    hd_config config = with_defaults((hd_config){.flags = HD_CHECK});
    const size_t old_config = offsetof(hd_config, trace), old_launch = offsetof(hd_launch_desc, touches);
    memset((char *)&config + old_config, 0xff, sizeof config - old_config);
    hd_runtime *rt = NULL;
    OK(hd_create_sized(&config, old_config, &rt));
    adopt_runtime(t, rt);

    const step work = {.to = device_memory(t, 0, BYTES), .add = 5};
    hd_launch_desc desc = {"old", step_body, step_body, &work, .args_bytes = sizeof work};
    memset((char *)&desc + old_launch, 0xff, sizeof desc - old_launch);
    const hd_stream stream = new_stream(t, 0);
    uint32_t *const result = host_memory(BYTES);
    OK(hd_stream_launch_sized(t->team, stream, &desc, old_launch));
    OK(hd_stream_copy(t->team, stream, result, work.to, BYTES));
    SILENT(t);
    WORDS_ARE(result, 5);
}
