#include "stuck.h"

#include "stream.h"

#include <stdarg.h>
#include <stdio.h>

enum { FIRST_LINKS = 3 };

static void append(char *text, const char *glue, const char *more) {
    const size_t used = strlen(text);
    snprintf(text + used, MESSAGE_BYTES - used, "%s%s", glue, more);
}

void chain_add(chain *self, const char *datum, source where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->last, sizeof self->last, format, arguments);
    va_end(arguments);
    char line[PHRASE_BYTES];
    const size_t used = strlen(self->last);
    if (where.file)
        snprintf(self->last + used, sizeof self->last - used, " (%.120s)", source_phrase(where, "", line));
    snprintf(self->last_glue, sizeof self->last_glue,
             *datum ? ", which because of '%s' waits for " : ", which waits for %s", datum);
    if (self->links < FIRST_LINKS) append(self->text, self->links ? self->last_glue : "", self->last);
    self->links++;
}

/* On one timeline, or with NULL on any. */
static const op *oldest_on(const hd_team *team, const timeline *line) {
    const op *oldest = NULL;
    for (size_t i = 0; i < team->all_ops.count; i++) {
        const op *const each = team->all_ops.at[i];
        if (point_pending(each->point) && (!line || each->point.line == line) &&
            (!oldest || each->bind_order < oldest->bind_order))
            oldest = each;
    }
    return oldest;
}

point oldest_in_flight(const hd_team *team) {
    const op *const oldest = oldest_on(team, NULL);
    return oldest ? oldest->point : (point){0};
}

const op *blocker_of(const op *work) {
    const op *oldest = NULL;
    for (size_t i = 0; i < work->waits.count; i++) {
        const point when = work->waits.at[i];
        if (point_pending(when) && when.line != work->point.line &&
            (!oldest || when.source->bind_order < oldest->bind_order))
            oldest = when.source;
    }
    if (!oldest && work->point.line->stream) oldest = oldest_on(work->team, work->point.line);
    return oldest == work ? NULL : oldest;
}

static void add_op(chain *self, const op *work) {
    const stream *const line = work->point.line->stream;
    if (work->kind == OP_MARK) return; /* records and waits only pass the delay on */
    char place[STREAM_PHRASE_BYTES] = "";
    if (line) stream_phrase(line, place);
    const bool is_body = line || work->runs == RUN_IN_TASK_POOL || work->runs == RUN_IN_OFFLOAD_POOL;
    const char *const quote = work->kind == OP_RUN && is_body ? "'" : "";
    chain_add(self, "", work->note ? work->note->source : (source){0}, "%s%.100s%s on %s%s%s", quote,
              work->name ? work->name : "bookkeeping", quote, place, line ? " of " : "",
              team_label(work->team, line ? line->line.device->number : work->device));
}

void chain_follow(chain *self, point when, bool names_first) {
    if (!point_pending(when)) return;
    if (names_first) add_op(self, when.source);
    self->end = when.source;
    for (const op *work = blocker_of(self->end); work; work = blocker_of(work)) {
        add_op(self, work);
        self->end = work;
    }
}

hd_status chain_report(const chain *self, const hd_team *team, const char *function, const char *ending) {
    char rest[MESSAGE_BYTES] = "";
    if (self->links > FIRST_LINKS + 1)
        snprintf(rest, sizeof rest, ", and so on through %zu more to %s", self->links - FIRST_LINKS - 1,
                 self->last);
    else if (self->links > FIRST_LINKS)
        append(rest, self->last_glue, self->last);
    /* The chain may end in healthy work, or in work that lacks a thread. In time, what hangs is the oldest.
     */
    chain suspect = {0};
    const op *const oldest = oldest_on(team, NULL);
    if (self->end && self->end != oldest) add_op(&suspect, oldest);
    return error_set(HD_ERR_TIMEOUT, "%s timed out after %g s, waiting for %s%s%s%s%s%s", function,
                     team->config.timeout, self->text, rest, self->links ? ", " : "", ending,
                     suspect.links ? "; the oldest work in flight is " : "", suspect.text);
}
