/* Finding out that ranks submit different programs. Each request gives a fingerprint of all so far, and each
 * rank passes its own to the next. That needs no rank to wait, and still ends those that would wait for ever.
 */
#include "collective_nccl.h"
#include "parts.h"

enum { PRINTS_PER_LETTER = 4096 };
_Static_assert(sizeof(letter) + PRINTS_PER_LETTER * sizeof(uint64_t) <= LARGEST_PLAIN_LETTER,
               "it can be read");

static size_t prints_left(const prints *queue) { return queue->all.count - queue->first; }

static uint64_t prints_take(prints *queue) {
    const uint64_t print = queue->all.at[queue->first++];
    if (queue->first < prints_left(queue)) return print;
    queue->all.count = prints_left(queue);
    memmove(queue->all.at, queue->all.at + queue->first, queue->all.count * sizeof print);
    queue->first = 0;
    return print;
}

static const char *request_name(uint64_t print) {
    static const char *const names[REQUEST_KINDS] = {"a task", "an acquire", "a wait", "hd_destroy",
                                                     "another call"};
    return names[print % REQUEST_KINDS] ? names[print % REQUEST_KINDS] : "unknown";
}

static void compare(ranks *self) {
    while (!self->is_broken && prints_left(&self->own_prints) && prints_left(&self->their_prints)) {
        const uint64_t own = prints_take(&self->own_prints), theirs = prints_take(&self->their_prints);
        const int other = (self->own + self->count - 1) % self->count;
        self->compared++;
        if (own == theirs) continue;
        const bool is_alike = own % REQUEST_KINDS == theirs % REQUEST_KINDS;
        ranks_break(
            self,
            failure_new(
                HD_ERR_INVALID,
                "ranks %d and %d submit different programs: request %ju is %s on rank %d and %s on rank %d%s",
                other, self->own, (uintmax_t)self->compared, request_name(theirs), other, request_name(own),
                self->own, is_alike ? ", with another name, data, size or owner" : ""));
    }
}

void program_differs(ranks *self, int other) {
    ranks_break(self, failure_new(HD_ERR_INVALID,
                                  "ranks %d and %d submit different programs, from request %ju or earlier",
                                  other, self->own, (uintmax_t)self->requests));
}

void program_post(ranks *self) {
    if (!self->unsent.all.count) return;
    const letter head = {.kind = LETTER_PROGRAM, .enclosed = self->unsent.all.count * sizeof(uint64_t)};
    letter_post(self, (self->own + 1) % self->count, head, NULL, self->unsent.all.at);
    self->unsent.all.count = 0;
}

void program_hear(ranks *self, const letter *opened) {
    const size_t count = opened->enclosed / sizeof(uint64_t), had = self->their_prints.all.count;
    if (self->is_broken || !count) return;
    if (!vec_reserve(&self->their_prints.all, had + count)) {
        team_fault_no_memory(self->rt->team);
        return;
    }
    memcpy(self->their_prints.all.at + had, opened->enclosure, count * sizeof(uint64_t));
    self->their_prints.all.count += count;
    compare(self);
}

void program_note(ranks *self, request_kind kind, uint64_t print) {
    enum { ORDERS_PER_REQUEST = 1 << 24 };
    if (self->is_broken) return;
    self->timed_out_acquire = NULL;
    self->fingerprint = print_mix(self->fingerprint, print) / REQUEST_KINDS * REQUEST_KINDS + kind;
    /* So that failures on different ranks can be put in order. */
    self->rt->submission_order = max_size(self->rt->submission_order, ++self->requests * ORDERS_PER_REQUEST);
    if (!vec_push(&self->unsent.all, self->fingerprint) ||
        !vec_push(&self->own_prints.all, self->fingerprint))
        team_fault_no_memory(self->rt->team);
    if (self->unsent.all.count >= PRINTS_PER_LETTER) program_post(self);
    compare(self);
}

/* Handles and slots differ between ranks, so a datum is known by when it was first used. */
uint64_t program_print_of(ranks *self, datum *data) {
    sharing *const known = &data->sharing;
    if (!known->number) known->number = ++self->data_numbered;
    const uint64_t places = (uint64_t)(uint32_t)known->owner << 32 | (uint32_t)known->home;
    return print_mix(print_mix(known->number, data->capacity),
                     print_mix(places, datum_row_bytes(data) + data->is_lent));
}

uint64_t program_number_of(ranks *self, group *named) {
    if (!named->number) named->number = ++self->groups_numbered;
    return named->number;
}

void program_note_task(ranks *self, const task *each, int rank) {
    uint64_t print = print_mix(print_mix(each->kind, (uint64_t)rank), program_number_of(self, each->group));
    const collective_plan *const plan = step_nccl_share(each);
    const bool combines = each->kind == TASK_BODY && each->is_internal;
    const operation *const how = plan ? plan->how : combines ? each->args : NULL;
    if (plan) print = print_mix(print, plan->root << 8 | plan->kind);
    for (size_t rank = 0; plan && rank < plan->ranks; rank++)
        print = print_mix(print, (uint64_t)plan->processes[rank] << 8 | (uint64_t)plan->devices[rank]);
    if (how) print = print_mix(print, (uint64_t)how->combine << 8 | how->type);
    for (const char *text = each->name; *text; text++) print = print * 31 + (unsigned char)*text;
    for (size_t i = 0; i < each->uses.count; i++) {
        const use *const one = &each->uses.at[i];
        print = print_mix(print_mix(print, program_print_of(self, one->data)),
                          print_mix(one->offset, one->bytes) + one->own_mode);
    }
    program_note(self,
                 each->kind == TASK_BODY      ? REQUEST_TASK
                 : each->kind == TASK_ACQUIRE ? REQUEST_ACQUIRE
                                              : REQUEST_OTHER,
                 print);
}
