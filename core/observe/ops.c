/* An op, as the observers see it: what it touches, and which earlier ops that ties it to. */
#include "copy.h"
#include "observer.h"
#include "stream.h"
#include "trace/log.h"

static bool is_watching(const hd_team *team) {
    return team->observer && (team->observer->log || team->observer->reports);
}

watched *observe_datum(hd_team *team, buffer *memory, const char *name, size_t bytes) {
    if (!is_watching(team)) return NULL;
    if (!memory->watched) memory->watched = calloc(1, sizeof *memory->watched);
    if (!memory->watched) {
        team_fault_no_memory(team);
        return NULL;
    }
    name_copy(memory->watched->name, NAME_BYTES, name);
    memory->watched->bytes = bytes;
    return memory->watched;
}

watched *observe_block(hd_team *team, buffer *memory, size_t bytes) {
    watched *const self = observe_datum(team, memory, "scratch memory", bytes);
    if (self) self->held_since = team->observer->numbered;
    return self;
}

void watched_free(watched *self) {
    if (!self) return;
    lent_remove(self);
    shadow_destroy(&self->history);
    free(self);
}

void observe_new(op *work) {
    static const hd_op_kind kinds[] = {[OP_MARK] = HD_OP_MARK,
                                       [OP_RUN] = HD_OP_SERVICE,
                                       [OP_COPY] = HD_OP_COPY,
                                       [OP_FILL] = HD_OP_FILL,
                                       [OP_PREFETCH] = HD_OP_FILL};
    const observer *const self = work->team->observer;
    note *const made = work->note = note_new(work->team, NOTE_OF_OP, kinds[work->kind], work->device);
    if (!made || !self->binding) return;
    made->source = self->binding_source;
    if (made->kind == HD_OP_COPY || made->kind == HD_OP_FILL)
        name_copy(made->purpose, NAME_BYTES, self->binding);
}

void observe_follows(op *work, uint64_t number, point when) {
    if (!work || !work->note || !number) return;
    const found_edge edge = {.number = number, .when = when, .datum = "", .need = HD_NEEDS_ORDER};
    if (!vec_push(&work->team->observer->edges, edge)) team_fault_no_memory(work->team);
}

bool note_is_settled(const hd_team *team, const note *self) {
    const strand_clock *const known = &team->observer->host_knows;
    if (self->role == NOTE_OF_OP) return self->retired_at;
    if (self->role != NOTE_OF_CALL) return self->role == NOTE_OF_HOST;
    return self->strand < known->count && known->at[self->strand] >= self->position;
}

/* The other ops declare accesses only to take their place in the order. */
static bool touches_bytes(const op *work) {
    return work->note->kind == HD_OP_BODY || work->note->passage.number || work->kind == OP_COPY ||
           (work->kind == OP_FILL && work->fill.bytes);
}

static void enter_access(op *work, const access_range *range) {
    buffer *const memory = range->target;
    const bool only_sees_stamp = range->end == 1 && !range->writes;
    if (!memory->watched || only_sees_stamp) return;
    shadow_access access = {.team = work->team,
                            .by = work->note,
                            .begin = range->begin,
                            .end = range->end,
                            .reads = !range->writes || range->also_reads,
                            .writes = range->writes,
                            .meet = meet_in_buffer,
                            .buffer = memory->watched};
    shadow_enter(&memory->watched->history, &access);
    if (!memory->watched->lent_to || !work->team->observer->reports || !touches_bytes(work)) return;
    access.begin = max_size(range->begin, 1) - 1;
    access.end = min_size(range->end - 1, memory->bytes);
    access.meet = meet_at_address;
    lent_visit_rows(memory, access, shadow_enter);
}

static hd_means wait_means(const op *work, point when) {
    const timeline *const own = work->point.line;
    const bool by_event =
        own->stream && when.line->stream && own->device->backend == when.line->device->backend;
    return by_event ? HD_BY_EVENT : HD_BY_HOST;
}

/* A wait, and the edge that it belongs to. */
typedef struct claim {
    uint64_t number;
    point when;
    found_edge *edge;
} claim;

static int by_number(const void *a, const void *b) {
    const uint64_t first = ((const claim *)a)->number, second = ((const claim *)b)->number;
    return (first > second) - (first < second);
}

/* Each wait belongs to one edge: the one with the plainest need, or else a new one. */
static void claim_waits(op *work, found_edges *edges) {
    observer *const self = work->team->observer;
    if (!work->waits.count) return;
    if (!vec_reserve(&self->claims, work->waits.count) ||
        !vec_reserve(edges, edges->count + work->waits.count)) {
        team_fault_no_memory(work->team);
        return;
    }
    claim *const claims = self->claims.at;
    size_t count = 0;
    for (const point *when = work->waits.at; when < work->waits.at + work->waits.count; when++)
        if (when->source->note) claims[count++] = (claim){when->source->note->number, *when, NULL};
    qsort(claims, count, sizeof *claims, by_number);
    for (found_edge *edge = edges->at; edge < edges->at + edges->count; edge++) {
        claim *const own =
            bsearch(&(claim){.number = edge->number}, claims, count, sizeof *claims, by_number);
        if (own && (!own->edge || edge->need < own->edge->need)) own->edge = edge;
    }
    for (const claim *each = claims; each < claims + count; each++) {
        const hd_means means = wait_means(work, each->when);
        if (each->edge)
            each->edge->means = means;
        else
            edges->at[edges->count++] = (found_edge){each->number, each->when, "", 0, HD_NEEDS_ORDER, means};
    }
}

/* The ops of a call by hand stand for it in the trace: the first has its edges, the last is their end. */
static void stand_for_call(op *work) {
    observer *const self = work->team->observer;
    self->call->number = work->note->number;
    for (size_t i = 0; i < self->call_edges.count; i++)
        if (!vec_push(&self->edges, self->call_edges.at[i])) team_fault_no_memory(work->team);
    self->call_edges.count = 0;
}

static const char *name_of(const op *work) {
    const note *const call = work->team->observer->call;
    if (work->kind == OP_COPY || work->kind == OP_FILL || work->kind == OP_PREFETCH) {
        if (call) return call->name;
        const buffer *const target = work->kind == OP_COPY   ? work->copy.to.of
                                     : work->kind == OP_FILL ? work->fill.to
                                                             : work->prefetch.of;
        if (target->watched) return target->watched->name;
    }
    return *work->note->name ? work->note->name : work->name ? work->name : "a mark";
}

void observe_emitted(op *work, point forerunner) {
    observer *const self = work->team->observer;
    note *const own = work->note;
    const char *const name = name_of(work);
    own->number = ++self->numbered;
    own->point = work->point;
    name_copy(own->name, NAME_BYTES, name);
    if (work->point.line->stream) {
        own->forerunner = forerunner;
        own->device = work->point.line->device->number; /* a copy by hand may be on a stream of its source */
        stream_phrase(work->point.line->stream, own->stream);
    }
    for (size_t i = 0; i < self->edges.count; i++)
        self->edges.at[i].means = elided_means(work, self->edges.at[i].number, self->edges.at[i].when);
    for (size_t i = 0; i < work->accesses.count; i++) enter_access(work, &work->accesses.at[i]);
    if (self->log) {
        if (self->call && self->call->kind == own->kind) stand_for_call(work);
        claim_waits(work, &self->edges);
        log_add_op(work, name, &self->edges);
    }
    self->edges.count = 0;
}

void observe_retired(op *work) {
    observer *const self = work->team->observer;
    note *const own = work->note;
    own->retired_at = ++self->retirements;
    if (work->fault && !own->failure) own->failure = failure_hold(work->fault);
    if (self->log) log_finish_op(work);
    free(own->members.at);
    own->members.at = NULL;
    note_drop(own);
}
