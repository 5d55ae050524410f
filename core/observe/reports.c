#include "reports.h"

#include <stdarg.h>
#include <stdio.h>

enum { REPORTS_KEPT = 256 };

typedef struct finding {
    uint64_t key, times;
    uint64_t last_by; /* a note's serial: one operation may meet the mistake in several places */
    hd_mistake mistake;
    failure *text;
} finding;

typedef struct reports {
    bool prints;
    uint64_t findings;
    failure *unreturned;
    size_t count;
    finding kept[REPORTS_KEPT];
} reports;

reports *reports_create(bool prints) {
    reports *const self = calloc(1, sizeof *self);
    if (self) self->prints = prints;
    return self;
}

void reports_destroy(reports *self) {
    if (!self) return;
    for (size_t i = 0; i < self->count; i++) failure_drop(self->kept[i].text);
    failure_drop(self->unreturned);
    free(self);
}

static reports *reports_of(const hd_team *team) { return team->observer ? team->observer->reports : NULL; }

static uint64_t mix_in(uint64_t key, const note *by) {
    if (!by) return key;
    for (const char *text = by->source.file ? by->source.file : by->name; *text; text++)
        key = key * 31 + (unsigned char)*text;
    return scramble(key + (uint64_t)by->source.line);
}

static void keep(reports *self, finding found) {
    if (self->count == REPORTS_KEPT) return;
    self->kept[self->count++] = found;
    failure_hold(found.text);
    if (!self->prints) return;
    fprintf(stderr, "heddle check: %s\n", found.text->message);
    if (self->count == REPORTS_KEPT) fputs("heddle check: no further reports are printed\n", stderr);
}

void report(hd_team *team, hd_mistake mistake, const note *by, const note *other, const char *format, ...) {
    reports *const self = reports_of(team);
    if (!self || team_lacks_waits(team))
        return; /* nothing runs then, and the checker's own books have gaps */
    self->findings++;
    const uint64_t key = mix_in(mix_in(mistake, by), other);
    finding *known = self->kept;
    while (known < self->kept + self->count && known->key != key) known++;
    const bool is_repeat = known < self->kept + self->count;
    if (is_repeat) {
        known->times += !by->serial || by->serial != known->last_by;
        known->last_by = by->serial;
    }
    if (self->unreturned && (is_repeat || self->count == REPORTS_KEPT)) return;

    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    failure *const text = failure_new(HD_ERR_CHECK, "%s", message);
    if (!is_repeat) keep(self, (finding){key, 1, by->serial, mistake, text});
    if (self->unreturned)
        failure_drop(text);
    else
        self->unreturned = text;
}

uint64_t reports_count(const hd_team *team) { return reports_of(team) ? reports_of(team)->findings : 0; }

hd_status reports_verdict(hd_team *team, hd_status status) {
    return status || !reports_of(team) ? status : failure_take(&reports_of(team)->unreturned);
}

failure *reports_set_aside(hd_team *team) {
    reports *const self = reports_of(team);
    failure *const earlier = self ? self->unreturned : NULL;
    if (self) self->unreturned = NULL;
    return earlier;
}

hd_status reports_answer(hd_team *team, failure *set_aside) {
    const hd_status status = reports_verdict(team, HD_OK);
    if (set_aside) reports_of(team)->unreturned = set_aside;
    return status;
}

hd_status hd_check_report(hd_team *team, size_t number, hd_report *found) {
    if (!team || !found) return error_null("the team or the place for the report");
    const reports *const self = reports_of(team);
    if (!self) return error_set(HD_ERR_INVALID, "the checker is off: set HD_CHECK or HEDDLE_CHECK=1");
    team_lock(team);
    if (number >= self->count) return team_leave(team, HD_END);
    const finding *const kept = &self->kept[number];
    *found =
        (hd_report){.text = kept->text->message, .times = kept->times, .mistake = (int32_t)kept->mistake};
    return team_leave(team, HD_OK);
}
