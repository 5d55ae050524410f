/* Writing and opening letters, and ending the run on all ranks. */
#include "collective_streams.h"
#include "parts.h"

void letter_post(ranks *self, int to, letter head, const failure *cause, const void *enclosure) {
    if (self->has_left) return;
    if (cause) {
        head.status = cause->status;
        head.enclosed = strlen(cause->message) + 1;
        enclosure = cause->message;
    }
    letter *const written = malloc(sizeof head + head.enclosed);
    if (!written) {
        team_fault_no_memory(self->rt->team);
        return;
    }
    memcpy(written, &head, sizeof head);
    if (head.enclosed) memcpy(written->enclosure, enclosure, head.enclosed);
    courier_post(self->courier, to, written, sizeof head + head.enclosed);
}

failure *letter_failure(const letter *opened) {
    return opened->status ? failure_new((hd_status)opened->status, "%.*s",
                                        (int)min_size(opened->enclosed, MESSAGE_BYTES), opened->enclosure)
                          : NULL;
}

static void stop(ranks *self, failure *cause) {
    team_fault(self->rt->team, cause);
    if (!self->is_broken) collectives_abort(self->rt);
    self->is_broken = true;
    messages_abandon(self);
}

void ranks_break(ranks *self, failure *cause) {
    for (int rank = 0; !self->is_broken && rank < self->count; rank++)
        if (rank != self->own) letter_post(self, rank, (letter){.kind = LETTER_ABORT}, cause, NULL);
    stop(self, cause);
}

/* True if it has kept the letter. */
static bool open_letter(ranks *self, int from, letter *opened) {
    switch (opened->kind) {
    case LETTER_OFFER: message_on_offer(self, from, opened); return true;
    case LETTER_TAKE: message_on_take(self, from, opened); break;
    case LETTER_PROGRAM: program_hear(self, opened); break;
    case LETTER_REPORT:
    case LETTER_VERDICT: round_hear(self, from, opened); break;
    case LETTER_TRACE:
        if (vec_push(&self->peers[from].traces, opened)) return true;
        team_fault_no_memory(self->rt->team);
        break;
    case LETTER_ABORT: stop(self, letter_failure(opened)); break;
    default: self->peers[from].has_left = true;
    }
    return false;
}

static void on_letter(void *context, int from, void *bytes, size_t count) {
    ranks *const self = context;
    letter *const opened = bytes;
    const bool is_whole = count >= sizeof *opened && opened->enclosed == count - sizeof *opened &&
                          opened->kind <= LETTER_GOODBYE;
    self->peers[from].has_left |= !count;
    if (!count)
        ranks_break(self, failure_new(HD_ERR_DEVICE, "rank %d has lost touch with the others", from));
    else if (!is_whole)
        ranks_break(self, failure_new(HD_ERR_UNSUPPORTED, "ranks %d and %d run different builds of Heddle",
                                      from, self->own));
    if (!is_whole || !open_letter(self, from, opened)) free(opened);
}

static bool on_tick(void *context) {
    ranks *const self = context;
    collectives_watch(self->rt);
    failure *const fault = team_faulted(self->rt->team);
    if (fault && !self->is_broken)
        ranks_break(self, failure_new(fault->status, "rank %d cannot go on: %s", self->own, fault->message));
    else if (courier_is_cut_off(self->courier))
        messages_abandon(self);
    program_post(self);
    return ranks_await_letters(self->rt) || self->sends_unanswered || self->gathers_traces || self->has_left;
}

addressee letters_addressee(ranks *self) { return (addressee){self, on_letter, message_on_piece, on_tick}; }
