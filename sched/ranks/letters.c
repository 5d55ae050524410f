/* Writing and opening letters, and ending the run on all ranks. */
#include "parts.h"

letter *letter_write(ranks *self, letter head, const failure *cause, const void *enclosure) {
    if (cause) {
        head.status = cause->status;
        head.enclosed = strlen(cause->message) + 1;
        enclosure = cause->message;
    }
    letter *const written = malloc(sizeof head + head.enclosed);
    if (!written || !courier_reserve(self->courier, 1)) {
        team_fault_no_memory(self->rt->team);
        free(written);
        return NULL;
    }
    memcpy(written, &head, sizeof head);
    if (head.enclosed) memcpy(written->enclosure, enclosure, head.enclosed);
    return written;
}

bool letter_post(ranks *self, int to, letter head, const failure *cause, const void *enclosure) {
    letter *const written = self->has_left ? NULL : letter_write(self, head, cause, enclosure);
    if (written) courier_post(self->courier, to, written, sizeof head + written->enclosed);
    return written;
}

failure *letter_failure(const letter *opened) {
    return opened->status ? failure_new((hd_status)opened->status, "%.*s",
                                        (int)min_size(opened->enclosed, MESSAGE_BYTES), opened->enclosure)
                          : NULL;
}

static void stop(ranks *self, failure *cause) {
    team_fault(self->rt->team, cause);
    self->is_broken = true;
    messages_abandon(self);
}

void ranks_break(ranks *self, failure *cause) {
    static const letter without_cause = {.kind = LETTER_ABORT};
    for (int rank = 0; !self->is_broken && !self->has_left && rank < self->count; rank++)
        if (rank != self->own && !letter_post(self, rank, without_cause, cause, NULL))
            courier_post_constant(self->courier, rank, &without_cause, sizeof without_cause);
    stop(self, cause);
}

static void tell_of_fault(ranks *self) {
    const failure *const fault = team_faulted(self->rt->team);
    if (fault && !self->is_broken)
        ranks_break(self, failure_new(fault->status, "rank %d cannot go on: %s", self->own, fault->message));
}

void letters_say_goodbye(ranks *self) {
    static const letter goodbye = {.kind = LETTER_GOODBYE};
    tell_of_fault(self); /* another rank may be waiting for a letter that was lost */
    for (int rank = 0; rank < self->count; rank++)
        if (rank != self->own) courier_post_constant(self->courier, rank, &goodbye, sizeof goodbye);
    self->has_left = true;
}

/* True if it has kept the letter. */
static bool open_letter(ranks *self, int from, letter *opened, bool may_keep) {
    switch (opened->kind) {
    case LETTER_OFFER: return may_keep && message_on_offer(self, from, opened);
    case LETTER_TAKE: message_on_take(self, from, opened); break;
    case LETTER_PROGRAM: program_hear(self, opened); break;
    case LETTER_REPORT:
    case LETTER_VERDICT: round_hear(self, from, opened); break;
    case LETTER_TRACE:
        if (may_keep && vec_push(&self->peers[from].traces, opened)) return true;
        team_fault_no_memory(self->rt->team);
        break;
    case LETTER_ABORT:
        stop(self, opened->status
                       ? letter_failure(opened)
                       : failure_new(HD_ERR_MEMORY, "rank %d cannot go on: out of host memory", from));
        break;
    default: self->peers[from].has_left = true;
    }
    return false;
}

static bool on_letter(void *context, int from, void *bytes, size_t count, bool may_keep) {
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
    return is_whole && open_letter(self, from, opened, may_keep);
}

static bool on_tick(void *context) {
    ranks *const self = context;
    tell_of_fault(self);
    if (courier_is_cut_off(self->courier)) messages_abandon(self);
    program_post(self);
    return ranks_await_letters(self->rt) || self->sends_unanswered || self->gathers_traces || self->has_left;
}

addressee letters_addressee(ranks *self) { return (addressee){self, on_letter, message_on_piece, on_tick}; }
