/* Sends and receives: steps whose op ends outside the process.
 *
 * The sender offers a version once it is ready. Only then is the receive bound, so that it takes no memory
 * before, and ends whatever else either rank does: any op may wait for it. A send ends only when the other
 * rank gets to it, so no op ever waits for one: what it reads stays its own until it has finished. */
#include "collective_nccl.h"
#include "copy.h"
#include "parts.h"

#include <search.h>
#include <stdio.h>

enum { LARGEST_ENCLOSURE = 8192, MOST_STAGED_BYTES = 64 << 20 };
/* Receives take turns on this much pinned memory, and on a few blocks more. */
enum { ARRIVING_BYTES = 2 << 20, ARRIVING_BLOCKS = 4 };

typedef struct message {
    ranks *ranks;
    int peer;
    bool is_send;
    uint64_t number, version;
    uint64_t program; /* the fingerprint when it was made */
    task *task;       /* NULL for an offer that came early */
    letter *offer;    /* of a receive */
    op *work;         /* while that is outside */
    bool awaits_letter, has_written;
    bool ignores_cap; /* what is staged may wait for a release or for NCCL, and those for this */
    buffer *cargo;
    block *staging, *lent; /* of a send; the second is the replica that it reads in place */
    size_t pitch;          /* that a send's length counts in */
    size_t bytes, pieces_left;
} message;

static int by_identity(const void *a, const void *b) {
    const message *const first = a, *const second = b;
    if (first->peer != second->peer) return first->peer - second->peer;
    if (first->is_send != second->is_send) return first->is_send - second->is_send;
    return (first->number > second->number) - (first->number < second->number);
}

static message *find(const ranks *all, int rank, bool is_send, uint64_t number) {
    message *const *const found =
        tfind(&(message){.peer = rank, .is_send = is_send, .number = number}, &all->messages, by_identity);
    return found ? *found : NULL;
}

static message *find_or_make(ranks *all, int rank, bool is_send, uint64_t number) {
    message *self = find(all, rank, is_send, number);
    if (self) return self;
    self = malloc(sizeof *self);
    if (self) *self = (message){.ranks = all, .peer = rank, .is_send = is_send, .number = number};
    if (self && tsearch(self, &all->messages, by_identity)) return self;
    free(self);
    team_fault_no_memory(all->rt->team);
    return NULL;
}

static void message_free(void *object) {
    free(((message *)object)->offer);
    free(object);
}

void messages_destroy(ranks *all) { tdestroy(all->messages, message_free); }

static datum *datum_of(const message *self) { return self->task->uses.at[0].data; }
static size_t pieces_of(size_t bytes) { return (bytes + LARGEST_PIECE - 1) / LARGEST_PIECE; }

bool message_is_send(const message *self) { return self->is_send; }

const char *message_phrase(const message *self, char *text) {
    snprintf(text, PHRASE_BYTES, "the %s of '%s' %s rank %d", self->is_send ? "send" : "receive",
             datum_of(self)->name, self->is_send ? "to" : "from", self->peer);
    return text;
}

bool ranks_await_letters(const hd_runtime *rt) {
    return rt->ranks->offers_awaited || rt->ranks->round == ROUND_REPORTED;
}

static void stop_awaiting(message *self) {
    *(self->is_send ? &self->ranks->sends_unanswered : &self->ranks->offers_awaited) -= self->awaits_letter;
    self->awaits_letter = false;
}

static void end_op(message *self) {
    op *const work = self->work;
    self->work = NULL;
    op_end_outside(work);
}

void message_on_piece(void *owner) {
    message *const self = owner;
    if (!--self->pieces_left) end_op(self);
}

static bool lies_ready(const message *self, const buffer *replica) {
    return !datum_side(datum_of(self), (buffer *)replica, 0).pitch &&
           (replica->device == HD_HOST || self->ranks->is_direct);
}

static op *outside_op(message *self, void (*start)(op *, void *)) {
    const ranks *const all = self->ranks;
    op *const work = op_new(all->rt->team, OP_RUN, HD_HOST);
    if (!work) return NULL;
    work->name = self->task->name;
    work->owner = self;
    work->run = start;
    op_after(work, datum_of(self)->fence);
    op_access(work, self->cargo, 0, SIZE_MAX, !self->is_send);
    if (!work->note) return work;
    work->note->kind = self->is_send ? HD_OP_SEND : HD_OP_RECEIVE;
    work->note->passage =
        (passage){self->is_send ? all->own : self->peer, self->is_send ? self->peer : all->own, self->number,
                  self->is_send ? datum_payload(datum_of(self)) : self->bytes};
    name_copy(work->note->name, NAME_BYTES, datum_of(self)->name);
    return work;
}

static void copy_between(const message *self, copy_side to, copy_side from, size_t bytes) {
    copy_emit(self->ranks->rt->team, &(copy_request){.to = to,
                                                     .from = from,
                                                     .bytes = bytes,
                                                     .row_bytes = datum_row_bytes(datum_of(self)),
                                                     .urgent = task_is_urgent(self->task)});
}

static block *take_staging(const message *self, size_t bytes) {
    hd_team *const team = self->ranks->rt->team;
    block *const taken =
        block_take_among(team_memory(team, HD_HOST), bytes,
                         self->is_send ? SIZE_MAX : ARRIVING_BLOCKS + ARRIVING_BYTES / block_size(bytes));
    if (taken)
        observe_datum(team, &taken->buffer, datum_of(self)->name, bytes);
    else
        team_fault_no_memory(team);
    return taken;
}

static point end_behind(task *step, point last) {
    op *const mark = bind_last_op(step, HD_HOST);
    op_after(mark, last);
    if (!step->message->is_send) op_after_writes(mark, step->uses.at[0].replica);
    return op_emit_alone(mark, RUN_UNDER_LOCK);
}

/* ---- Sending ---- */

static void offer(message *self, const failure *invalid, size_t length) {
    const bool encloses = self->bytes && self->bytes <= LARGEST_ENCLOSURE && self->cargo->device == HD_HOST;
    const letter head = {.kind = LETTER_OFFER,
                         .number = self->number,
                         .count = self->bytes,
                         .length = length,
                         .program = self->program,
                         .enclosed = encloses ? self->bytes : 0};
    if (encloses || courier_reserve(self->ranks->courier, pieces_of(self->bytes)))
        letter_post(self->ranks, self->peer, head, invalid, encloses ? self->cargo->ptr : NULL);
    self->has_written = true;
    self->ranks->rt->team->host_counters.messages_sent++;
    self->ranks->rt->team->host_counters.bytes_sent += self->bytes;
}

static void start_send(op *work, void *cuda_stream) {
    (void)cuda_stream;
    message *const self = work->owner;
    const datum *const data = datum_of(self);
    self->work = work;
    if (team_faulted(work->team)) {
        end_op(self);
        return;
    }
    const buffer *const from = self->cargo;
    failure *const invalid = from->unallocated ? from->unallocated : stamp_seen_by(&from->stamp, work);
    if (!invalid)
        self->bytes = min_size(datum_payload(data),
                               bytes_without_gaps(from->stamp.length, datum_row_bytes(data), self->pitch));
    if (work->note) work->note->failure = failure_hold(invalid);
    offer(self, invalid, from->stamp.length);
    self->awaits_letter = true;
    self->ranks->sends_unanswered++;
}

/* A receiver that has asked gets its pieces even after an abort, if only empty ones, or it would wait for
 * ever. */
void message_on_take(ranks *all, int from, const letter *opened) {
    message *const self = find(all, from, true, opened->number);
    const bool is_live = self && self->awaits_letter;
    if (is_live) {
        stop_awaiting(self);
        self->pieces_left = opened->count;
    }
    for (size_t i = 0; i < opened->count; i++) {
        const size_t at = i * LARGEST_PIECE;
        if (is_live)
            courier_send(all->courier, from, self->cargo->ptr + at, min_size(self->bytes - at, LARGEST_PIECE),
                         self);
        else
            courier_send(all->courier, from, all, 0, NULL);
    }
    if (is_live && !opened->count) end_op(self);
}

static const message *staged_twin(const message *self) {
    const message *const twin = datum_of(self)->staged_by;
    return twin && twin->version == self->version ? twin : NULL;
}

/* A version that goes to several ranks is staged once. */
static bool stage(message *self, copy_side from) {
    datum *const data = datum_of(self);
    const message *const twin = staged_twin(self);
    self->staging = twin ? twin->staging : take_staging(self, datum_payload(data));
    if (!self->staging) return false;
    self->cargo = &self->staging->buffer;
    if (twin) self->pitch = twin->pitch;
    data->staged_by = self;
    if (self->staging->senders++) return true;
    self->ranks->staged_bytes += self->cargo->bytes;
    copy_between(self, (copy_side){.of = self->cargo}, from, datum_payload(data));
    return true;
}

bool message_lacks_room(const message *self) {
    return self->is_send && !self->ignores_cap && !staged_twin(self) &&
           self->ranks->staged_bytes >= MOST_STAGED_BYTES;
}

/* A block that a send reads cannot be evicted. A later task may wait for it, but an earlier one may be what
 * the other rank waits for, and so must fit beside it. Nor may any task wait for a send that waits for a
 * release. */
static bool may_lend(const message *self, const block *replica) {
    enum { MOST_OVERSIZE = 3 }; /* a pool with memory to spare gives larger blocks than it is asked for */
    const int number = replica->buffer.device;
    if (number == HD_HOST) return true;
    const hd_runtime *const rt = self->ranks->rt;
    const size_t lent = rt->loads[number].lent_bytes + (replica->senders ? 0 : replica->buffer.bytes);
    return !self->ignores_cap &&
           self->ranks->largest_working_set <= (runtime_memory(rt, number) - lent) / MOST_OVERSIZE;
}

static void lend(message *self, block *replica) {
    self->lent = replica;
    if (!replica->senders++ && replica->buffer.device != HD_HOST)
        self->ranks->rt->loads[replica->buffer.device].lent_bytes += replica->buffer.bytes;
}

static void end_loan(const message *self) {
    block *const replica = self->lent;
    if (!--replica->senders && replica->buffer.device != HD_HOST)
        self->ranks->rt->loads[replica->buffer.device].lent_bytes -= replica->buffer.bytes;
}

static point emit_send(task *step) {
    message *const self = step->message;
    datum *const data = datum_of(self);
    const copy_side from = datum_side(data, step->uses.at[0].replica, 0);
    self->pitch = from.pitch;
    block *const replica = from.of == &data->home ? NULL : container_of(from.of, block, buffer);
    if (lies_ready(self, from.of) && (!replica || may_lend(self, replica))) {
        step->counts_as_host_task = true; /* that reads the datum for as long as the other rank likes */
        self->cargo = from.of;
        if (replica) lend(self, replica);
    } else if (!stage(self, from)) {
        return (point){0};
    }
    return end_behind(step, op_emit_alone(outside_op(self, start_send), RUN_OUTSIDE));
}

/* ---- Receiving ---- */

/* A receive that was begun but never asked for would not end, so without memory there is neither. */
static void take(message *self, size_t pieces) {
    courier *const by = self->ranks->courier;
    const letter head = {.kind = LETTER_TAKE, .number = self->number, .count = pieces};
    letter *const asking = courier_reserve(by, pieces) ? letter_write(self->ranks, head, NULL, NULL) : NULL;
    self->has_written = true;
    if (!asking) return;
    self->pieces_left = pieces;
    for (size_t at = 0; pieces && at < self->bytes; at += LARGEST_PIECE)
        courier_receive(by, self->peer, self->cargo->ptr + at, min_size(self->bytes - at, LARGEST_PIECE),
                        self);
    courier_post(by, self->peer, asking, sizeof head);
}

static void start_receive(op *work, void *cuda_stream) {
    (void)cuda_stream;
    message *const self = work->owner;
    buffer *const to = self->cargo;
    self->work = work;
    if (team_faulted(work->team)) {
        end_op(self);
        return;
    }
    failure *const invalid = letter_failure(self->offer);
    stamp_set(&to->stamp, invalid, self->offer->length);
    if (work->note) work->note->failure = failure_hold(invalid);
    failure_drop(invalid);
    if (to->ptr && self->bytes && self->offer->enclosed) memcpy(to->ptr, self->offer->enclosure, self->bytes);
    take(self, to->ptr && !self->offer->enclosed ? pieces_of(self->bytes) : 0);
    work->team->host_counters.messages_received++;
    work->team->host_counters.bytes_received += self->bytes;
    if (!self->pieces_left) end_op(self);
}

static point emit_receive(task *step) {
    message *const self = step->message;
    if (!self->offer) return (point){0}; /* the team has faulted */
    const copy_side to = datum_side(datum_of(self), step->uses.at[0].replica, 0);
    const bool is_in_place = lies_ready(self, to.of) && (to.of->device == HD_HOST || !self->offer->enclosed);
    block *const staging = is_in_place ? NULL : take_staging(self, self->bytes);
    if (!is_in_place && !staging) return (point){0};
    self->cargo = staging ? &staging->buffer : to.of;
    const point arrived = op_emit_alone(outside_op(self, start_receive), RUN_OUTSIDE);
    if (staging) {
        copy_between(self, to, (copy_side){.of = self->cargo}, self->bytes);
        block_give_back(staging);
    }
    return end_behind(step, arrived);
}

static void let_bind(message *self) {
    stop_awaiting(self);
    if (!--self->task->unmet) bind_enqueue(self->task);
}

static void check_offer(message *self) {
    self->bytes = self->offer->count;
    const bool fits = self->bytes <= datum_payload(datum_of(self)) &&
                      (self->offer->status || !self->offer->enclosed || self->offer->enclosed == self->bytes);
    if (fits && self->offer->program == self->program) return;
    self->bytes = 0;
    program_differs(self->ranks, self->peer);
}

bool message_on_offer(ranks *all, int from, letter *opened) {
    message *const self = all->is_broken ? NULL : find_or_make(all, from, false, opened->number);
    if (!self) return false;
    self->offer = opened;
    if (!self->task) return true;
    check_offer(self);
    if (self->awaits_letter) let_bind(self);
    return true;
}

/* ---- Both ---- */

/* A step that ended without an op still owes the other rank its letter. */
static void finish(task *step) {
    message *const self = step->message;
    const bool owes = !self->has_written && !team_faulted(step->rt->team);
    if (owes && self->is_send) offer(self, task_cause(step), 0);
    if (owes && !self->is_send) take(self, 0);
    if (self->lent) end_loan(self);
    if (datum_of(self)->staged_by == self) datum_of(self)->staged_by = NULL;
    if (self->staging && !--self->staging->senders) {
        self->ranks->staged_bytes -= self->staging->buffer.bytes;
        block_give_back(self->staging);
    }
    tdelete(self, &self->ranks->messages, by_identity);
    message_free(self);
    step->message = NULL;
}

static message *message_new(ranks *all, const task *consumer, datum *data, int rank, bool is_send) {
    uint64_t *const numbered = is_send ? &all->peers[rank].sent : &all->peers[rank].received;
    const step_context context = {all->rt, is_send ? "a send" : "a receive", consumer->group,
                                  consumer->rank.priority};
    task *const step =
        step_with_datum(step_new(&context, TASK_STEP, NULL, 0), data, is_send ? HD_READ : HD_WRITE);
    message *const self = step ? find_or_make(all, rank, is_send, ++*numbered) : NULL;
    if (!self) {
        if (step) task_discard(step);
        return NULL;
    }
    step->uses.at[0].where = is_send ? AT_BEST : AT_SITE;
    self->task = step;
    self->program = all->fingerprint;
    self->version = data->sharing.version;
    self->ignores_cap = runtime_caller_holds_acquire(all->rt) || step_nccl_share(consumer);
    step->message = self;
    step->emit = is_send ? emit_send : emit_receive;
    step->on_finish = finish;
    return self;
}

void message_send(ranks *all, const task *consumer, datum *data, int to) {
    const message *const self = message_new(all, consumer, data, to, true);
    if (self) graph_insert_here(self->task);
}

void message_receive(ranks *all, const task *consumer, datum *data, int from) {
    message *const self = message_new(all, consumer, data, from, false);
    if (!self) return;
    /* Under a budget it would push out what is needed sooner. */
    if (task_site(consumer) >= 0 && !all->rt->team->config.memory_bytes)
        self->task->site = task_site(consumer);
    if (self->offer) {
        check_offer(self);
    } else {
        self->awaits_letter = true;
        self->task->unmet = 1;
        if (!all->offers_awaited++) courier_alert(all->courier);
    }
    graph_insert_here(self->task);
}

/* Cargo that is under way still arrives, unless the messenger itself has failed. */
static void abandon(const void *node, VISIT visit, void *context) {
    message *const self = *(message *const *)node;
    if (visit != leaf && visit != postorder) return;
    if (!self->is_send && self->awaits_letter) let_bind(self);
    if (self->work && (self->awaits_letter || courier_is_cut_off(((const ranks *)context)->courier))) {
        stop_awaiting(self);
        end_op(self);
    }
}

void messages_abandon(ranks *all) { twalk_r(all->messages, abandon, all); }
