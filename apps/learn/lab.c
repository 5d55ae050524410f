#include "lab.h"

#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

lab the_lab;

int lab_open(lab_setup setup) {
    if (!setup.scale) setup.scale = 1;
    if (setup.cost_factor <= 0) setup.cost_factor = 1;
    memset(&the_lab, 0, sizeof the_lab);
    the_lab.setup = setup;
    the_lab.n = setup.lesson->n * setup.scale;
    the_lab.is_dry = setup.model && setup.model->dry_run;
    the_lab.is_checked = setup.model && !the_lab.is_dry;

    char host_devices[32];
    snprintf(host_devices, sizeof host_devices, "host:%d", setup.lesson->devices);
    const hd_config config = {.devices = setup.devices ? setup.devices : host_devices,
                              .model = setup.model,
                              .flags = the_lab.is_checked ? HD_TRACE | HD_CHECK : HD_TRACE};
    if (hd_create(&config, &the_lab.rt)) return cli_error("%s", hd_last_error());
    the_lab.team = hd_runtime_team(the_lab.rt);
    for (int device = 0; device < hd_team_device_count(the_lab.team); device++) {
        hd_device_info info = {0};
        (void)hd_team_device(the_lab.team, device, &info); /* fails only for a number out of range */
        the_lab.multiprocessors[device] = (unsigned)info.multiprocessors;
    }
    return CLI_OK;
}

void lab_run(exercise_function *code) {
    the_lab.log = (lab_log){0};
    code(the_lab.team, the_lab.n);
    if (the_lab.setup.line) *the_lab.setup.line = LINE_AFTER_RETURN;
}

void lab_close(void) {
    hd_destroy(the_lab.rt);
    free(the_lab.answer);
    the_lab.rt = NULL;
    the_lab.answer = NULL;
}

hd_status lab_refuse_at(int line, const char *format, ...) {
    if (the_lab.log.error[0]) return HD_ERR_INVALID;
    va_list values;
    va_start(values, format);
    vsnprintf(the_lab.log.error, sizeof the_lab.log.error, format, values);
    va_end(values);
    the_lab.log.error_line = line;
    return HD_ERR_INVALID;
}

void given_check(hd_status status, int line) {
    /* The checker's findings are judged from its reports. */
    const bool failed = status >= HD_ERR_INVALID && status != HD_ERR_CHECK;
    if (failed) lab_refuse("%s", hd_last_error());
    if (status == HD_BUSY) lab_refuse("the call gave HD_BUSY: the work that it asks about has not finished");
    if (the_lab.log.error_line == LINE_OF_NEXT_CHECK)
        the_lab.log.error_line = failed || status == HD_BUSY ? line : 0;
    if (the_lab.setup.line && line) *the_lab.setup.line = line;
}

void given_seconds(double seconds) {
    the_lab.log.seconds = seconds;
    the_lab.log.has_seconds = true;
}

hd_runtime *given_runtime(void) { return the_lab.rt; }

hd_stream given_stream(int device, const char *name, int line) {
    if (the_lab.log.streams == LAB_MAX_HANDLES) {
        lab_refuse_at(line, "new_stream: an exercise may have %d streams", LAB_MAX_HANDLES);
        return (hd_stream){0};
    }
    hd_stream *stream = &the_lab.streams[the_lab.log.streams++];
    if (!stream->id && (hd_stream_create(the_lab.team, device, 0, stream) ||
                        hd_stream_set_name(the_lab.team, *stream, name ? name : "stream")))
        lab_refuse_at(line, "new_stream: %s", hd_last_error());
    return *stream;
}

hd_event given_event(int device, int line) {
    if (the_lab.log.events == LAB_MAX_HANDLES) {
        lab_refuse_at(line, "new_event: an exercise may have %d events", LAB_MAX_HANDLES);
        return (hd_event){0};
    }
    hd_event *event = &the_lab.events[the_lab.log.events++];
    if (!event->id && hd_event_create(the_lab.team, device, event))
        lab_refuse_at(line, "new_event: %s", hd_last_error());
    return *event;
}
