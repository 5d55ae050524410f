/* Codes that take turns in one lab share its buffers, but must each make their own result. */
#include "recording.h"

#include <stdio.h>

static void hand_in_untouched_output(hd_team *team, size_t n) {
    (void)team;
    (void)new_buffer(HD_HOST, "input", n);
    hand_in(new_buffer(HD_HOST, "output", n), n);
}

int main(void) {
    const lesson *overlap = lesson_numbered(5);
    recording honest = {0}, idle = {0};
    const contender both[] = {{overlap->solved, &honest}, {hand_in_untouched_output, &idle}};
    const bool ran =
        !lab_open((lab_setup){.lesson = overlap, .devices = "host:1"}) && !recording_measure(both, 2);
    lab_close();
    printf("honest: \"%s\"\nidle: \"%s\"\n", honest.log.wrong, idle.log.wrong);
    const bool passed = ran && honest.log.handed_in && !honest.log.wrong[0] && idle.log.wrong[0];
    recording_free(&honest);
    recording_free(&idle);
    return !passed;
}
