/* What each report says: what is wrong, who did it and where, and what mends it. */
#include "by_hand.h"
#include "reports.h"

#include <stdio.h>

typedef struct phrase {
    char text[2 * PHRASE_BYTES];
} phrase;

static const char *line_of(const note *by, phrase *room) {
    return source_phrase(by->source, "an unknown line", room->text);
}

static const char *verb_of(bool reads, bool writes) {
    return !writes ? "reads" : reads ? "updates" : "writes";
}

/* "launch 'sum' reads them on stream 2 of device 0, at sum.c:12" */
static const char *deed(const hd_team *team, const note *by, const char *verb, const char *what,
                        phrase *room) {
    char who[PHRASE_BYTES], place[PHRASE_BYTES];
    phrase line;
    const bool has_place = by->role != NOTE_OF_HOST;
    snprintf(room->text, sizeof room->text, "%.160s %s %s%s%.140s, at %.120s", note_phrase(by, who), verb,
             what, has_place ? " on " : "", has_place ? note_place(team, by, place) : "", line_of(by, &line));
    return room->text;
}

static const char *later_deed(const shadow_access *access, phrase *room) {
    return deed(access->team, access->by, verb_of(access->reads, access->writes), "them", room);
}

static const char *range_of(size_t first, size_t bytes, char *text) {
    if (bytes == 1)
        snprintf(text, NAME_BYTES, "byte %zu", first);
    else
        snprintf(text, NAME_BYTES, "bytes %zu to %zu", first, first + max_size(bytes, 1) - 1);
    return text;
}

/* Two of the data that wrap some of the bytes, the larger first. */
static void find_lent(const hd_team *team, size_t begin, size_t end, const watched *found[2]) {
    for (const watched *each = NULL; (each = lent_next(&team->observer->lent, begin, end, each));) {
        found[1] = found[0];
        found[0] = each;
    }
}

/* "bytes 0 to 63 of 'x' (on device 0, allocated at x.c:3)" */
static const char *bytes_at(const shadow_access *access, size_t begin, size_t end, phrase *room) {
    const block *const known = memory_block_at(access->team, (const void *)begin); // NOLINT(*-int-to-ptr)
    const watched *const memory = known ? known->buffer.watched : NULL, *lent[2] = {NULL, NULL};
    char line[PHRASE_BYTES], range[NAME_BYTES];
    find_lent(access->team, begin, end, lent);
    if (lent[0]) {
        const size_t first = max_size(begin, lent[0]->key.address),
                     last = min_size(end, lent[0]->key.address + lent[0]->bytes);
        snprintf(room->text, sizeof room->text, "%s of '%s'%s%s%s",
                 range_of(first - lent[0]->key.address, last - first, range), lent[0]->name,
                 lent[1] ? ", which '" : "", lent[1] ? lent[1]->name : "", lent[1] ? "' wraps too" : "");
    } else if (memory) {
        snprintf(room->text, sizeof room->text, "%s of '%s' (on %s, allocated at %s)",
                 range_of(begin - (uintptr_t)known->buffer.ptr, end - begin, range), memory->name,
                 team_label(access->team, known->buffer.device),
                 source_phrase(memory->allocated_at, "an unknown line", line));
    } else {
        snprintf(room->text, sizeof room->text, "%zu bytes at %#zx", end - begin, begin);
    }
    return room->text;
}

static const char *bytes_of(const conflict *found, phrase *room) {
    if (found->by_address) return bytes_at(found->access, found->begin, found->end, room);
    char range[NAME_BYTES];
    snprintf(room->text, sizeof room->text, "%s of '%s'",
             range_of(found->begin, found->end - found->begin, range), found->access->buffer->name);
    return room->text;
}

/* The lines above have given the folder. */
static const char *short_line_of(const note *by, phrase *room) {
    const char *const line = line_of(by, room), *const slash = strrchr(line, '/');
    return slash ? slash + 1 : line;
}

static const char *host_remedy(const note *earlier, const note *later, phrase *room) {
    phrase line;
    if (earlier->role == NOTE_OF_CALL)
        snprintf(room->text, sizeof room->text,
                 "wait for %s before %.120s, with hd_stream_sync (cudaStreamSynchronize) or with an event "
                 "recorded "
                 "behind it and hd_event_sync",
                 earlier->stream, short_line_of(later, &line));
    else
        snprintf(room->text, sizeof room->text,
                 "before %.120s acquire the datum or call hd_wait; for a pipeline's item, pop it",
                 short_line_of(later, &line));
    return room->text;
}

static const char *remedy(const conflict *found, phrase *room) {
    const note *const earlier = found->earlier, *const later = found->access->by;
    phrase first, second;
    if (earlier->role != later->role) return host_remedy(earlier, later, room);
    if (later->role == NOTE_OF_OP && found->by_address)
        return "wrap this memory once, and partition that datum: tasks are ordered by data, not by addresses";
    const hd_team *const team = found->access->team;
    char here[PHRASE_BYTES], there[PHRASE_BYTES];
    if (later->role == NOTE_OF_OP)
        return "report this as a bug of Heddle: the second needs a wait for the first";
    const bool is_ambiguous = strcmp(earlier->stream, later->stream) == 0;
    const bool are_namesakes = is_ambiguous && earlier->device == later->device;
    const char *const from = is_ambiguous ? note_place(team, earlier, there) : earlier->stream,
                      *const to = is_ambiguous ? note_place(team, later, here) : later->stream;
    snprintf(room->text, sizeof room->text,
             "record an event on %.140s after %.110s (hd_stream_record, cudaEventRecord), and make %.140s "
             "wait for it before "
             "%.110s (hd_stream_wait, cudaStreamWaitEvent)%s",
             are_namesakes ? "the first one's stream" : from, short_line_of(earlier, &first),
             are_namesakes ? "the second one's" : to, short_line_of(later, &second),
             are_namesakes ? ": they are two streams of one name" : "");
    return room->text;
}

static bool is_release(const note *end) { return end->role == NOTE_OF_RELEASE; }
static const char *noun_of_end(const note *end) { return is_release(end) ? "release" : "free"; }

void report_race(const conflict *found) {
    hd_team *const team = found->access->team;
    const note *const later = found->access->by;
    if (!team->observer->reports) return;
    phrase bytes, first, second, mend;
    deed(team, found->earlier, found->earlier_wrote ? "writes" : "reads", "them", &first);
    if (note_ends_memory(later))
        report(team, HD_MISTAKE_EARLY_FREE, later, found->earlier,
               "a %s while work is pending that uses %s\n  %s\n  %s at %s\n"
               "  The host has not waited for that work. To mend it, %s.",
               noun_of_end(later), bytes_of(found, &bytes), first.text,
               is_release(later) ? "hd_release ends the view" : "hd_mem_free frees the allocation",
               line_of(later, &second), remedy(found, &mend));
    else
        report(team, later->role == NOTE_OF_HOST ? HD_MISTAKE_HOST_RACE : HD_MISTAKE_RACE, later,
               found->earlier, "a race on %s\n  %s\n  %s\n  Nothing orders the two. To mend it, %s.",
               bytes_of(found, &bytes), first.text, later_deed(found->access, &second), remedy(found, &mend));
}

void report_use_after_free(const conflict *found) {
    const note *const end = found->earlier;
    phrase freed, used;
    report(found->access->team, HD_MISTAKE_USE_AFTER_FREE, found->access->by, found->earlier,
           "a use after the %s of %zu bytes of '%s'\n  %s at %s\n  %s\n"
           "  To mend it, %s them only after their last use has finished.",
           noun_of_end(end), found->end - found->begin, end->name,
           is_release(end) ? "hd_release ends the view" : "hd_mem_free frees them", line_of(end, &freed),
           later_deed(found->access, &used), noun_of_end(end));
}

void report_never_written(const conflict *found) {
    phrase bytes, used;
    report(found->access->team, HD_MISTAKE_NEVER_WRITTEN, found->access->by, found->earlier,
           "a read of what was never written: %s\n  %s\n"
           "  Device memory starts with any values. To mend it, fill it or copy into it first.",
           bytes_of(found, &bytes), later_deed(found->access, &used));
}

void report_unreachable(const shadow_access *access, int memory_device) {
    phrase bytes, used;
    report(access->team, HD_MISTAKE_UNREACHABLE, access->by, NULL, "memory out of reach: %s\n  %s\n  %s",
           bytes_at(access, access->begin, access->end, &bytes), later_deed(access, &used),
           memory_device == HD_HOST
               ? "A device cannot use pageable memory. To mend it, copy it there, or pin it (hd_mem_alloc "
                 "with HD_HOST)."
               : "The host cannot use a device's memory. To mend it, copy it with hd_stream_copy.");
}

void report_no_peer_access(const shadow_access *access, int memory_device) {
    phrase bytes, used;
    report(access->team, HD_MISTAKE_NO_PEER_ACCESS, access->by, NULL,
           "peer access that was not enabled, to %s\n  %s\n"
           "  To mend it, first call hd_team_enable_peer(team, %d, %d) (cudaDeviceEnablePeerAccess), or copy "
           "them "
           "over.",
           bytes_at(access, access->begin, access->end, &bytes), later_deed(access, &used),
           access->by->device, memory_device);
}

void report_closed_to_host(const shadow_access *access, const watched *lent, const char *why) {
    phrase used;
    report(access->team, access->by->role == NOTE_OF_HOST ? HD_MISTAKE_HOST_RACE : HD_MISTAKE_RACE,
           access->by, NULL,
           "a race on the wrapped memory of '%s'\n  %s\n  %s. To mend it, acquire the datum first "
           "(hd_acquire)%s; for a pipeline's item, pop it.",
           lent->name, deed(access->team, access->by, verb_of(access->reads, access->writes), "it", &used),
           why, access->writes ? "" : ", or call hd_wait");
}

void report_past_allocation(const shadow_access *access) {
    phrase bytes, used;
    report(
        access->team, HD_MISTAKE_OUT_OF_BOUNDS, access->by, NULL,
        "a touch past the end of '%s', an allocation of %zu bytes: %s\n  %s\n  To mend it, allocate more, or "
        "touch less.",
        access->buffer ? access->buffer->name : "", access->buffer ? access->buffer->bytes : 0,
        bytes_at(access, access->begin, access->end, &bytes), later_deed(access, &used));
}

void report_unrecorded_event(hd_team *team, const note *by) {
    phrase place, line;
    report(team, HD_MISTAKE_UNRECORDED_EVENT, by, NULL,
           "a wait on an event that has not been recorded\n  %s waits for %s, at %s\n"
           "  Such a wait orders nothing, whatever is recorded later. To mend it, call hd_stream_record "
           "(cudaEventRecord) first.",
           note_place(team, by, place.text), by->name, line_of(by, &line));
}

void report_foreign_event(hd_team *team, const note *by, int event_device) {
    phrase place, line;
    report(team, HD_MISTAKE_FOREIGN_EVENT, by, NULL,
           "an event recorded on another device's stream\n  %s, of %s, is recorded on %s, at %s\n"
           "  To mend it, create the event on device %d; a stream of any device may wait for it.",
           by->name, team_label(team, event_device), note_place(team, by, place.text), line_of(by, &line),
           by->device);
}
