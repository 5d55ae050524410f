/* Under the checker, a body on a host device works on private copies of its data, with guards around them. So
 * a stray write is laid at the right task's door, and harms nothing. The user's own memory must keep its
 * address; there a checksum shows only whether an input has changed. */
#include "call.h"
#include "observe/reports.h"
#include "runtime.h"

#include <stdio.h>

enum { ALIGNMENT = 256, LEAST_GUARD = 4096, LARGEST_GUARD = 1 << 20, CANARY = 0xd7 };

/* The uses of one replica. */
typedef struct pen {
    const use *const *uses;
    size_t count;
    char *memory; /* NULL if there is no copy */
    size_t bytes;
    size_t shift; /* from a position in the replica to one in `memory`; it may wrap around */
    uint64_t checksum;
} pen;

typedef struct extent {
    size_t begin, end;
} extent;

static extent readable(const use *each) {
    if (!each->is_partial) return (extent){0, each->data->capacity};
    const size_t reach = each->reads_halo ? each->data->halo_bytes : 0;
    return (extent){each->offset - reach, each->offset + each->bytes + reach};
}

static bool is_only_read(const pen *self) {
    for (size_t i = 0; i < self->count; i++)
        if (self->uses[i]->own_mode & HD_WRITE || self->uses[i]->is_partial) return false;
    return true;
}

static uint64_t checksum_of(const use *whole) {
    const size_t span = datum_span_in(whole->data, whole->replica);
    const size_t pitch = datum_pitch_in(whole->data, whole->replica), width = datum_row_bytes(whole->data);
    uint64_t sum = 0;
    for (size_t row = 0; pitch && row < span; row += pitch)
        for (size_t at = row, end = min_size(row + width, span); at < end; at += sizeof sum) {
            uint64_t word = 0;
            memcpy(&word, whole->replica->ptr + at, min_size(sizeof word, end - at));
            sum = (sum ^ sum >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        }
    return sum;
}

/* Without memory for a copy, the checksum has to do. */
static void pen_open(pen *self, int device) {
    const use *const first = self->uses[0];
    extent hull = readable(first);
    for (size_t i = 1; i < self->count; i++)
        hull = (extent){min_size(hull.begin, readable(self->uses[i]).begin),
                        max_size(hull.end, readable(self->uses[i]).end)};
    const size_t lead = LEAST_GUARD + hull.begin % ALIGNMENT, span = hull.end - hull.begin;
    self->bytes = lead + span + max_size(LEAST_GUARD, min_size(span, LARGEST_GUARD));
    self->shift = lead - hull.begin;
    void *memory = NULL;
    if (device == HD_HOST || first->data->memory || first->replica == &first->data->home ||
        posix_memalign(&memory, ALIGNMENT, self->bytes)) {
        if (is_only_read(self)) self->checksum = checksum_of(first);
        return;
    }
    self->memory = memset(memory, CANARY, self->bytes);
    for (size_t i = 0; i < self->count; i++) {
        const extent part = readable(self->uses[i]);
        memcpy(self->memory + (self->shift + part.begin), first->replica->ptr + part.begin,
               part.end - part.begin);
    }
}

static void complain(const hd_call *call, hd_mistake mistake, const char *deed, const char *remedy) {
    hd_team *const team = call->work->team;
    note by = {.source = call->task->source};
    char line[PHRASE_BYTES];
    name_copy(by.name, sizeof by.name, call->work->name);
    call_complain(call, HD_ERR_CHECK, deed);
    team_lock(team);
    failure *const earlier = reports_set_aside(team); /* the task's failure tells of it */
    report(team, mistake, &by, NULL,
           "a stray write by task '%s' on %s, submitted at %s\n  %s\n  To mend it, %s.", by.name,
           team_label(team, call->work->device), source_phrase(by.source, "an unknown line", line), deed,
           remedy);
    reports_answer(team, earlier);
    team_unlock(team);
}

static void complain_of_input(const hd_call *call, const use *each, bool in_halo) {
    char deed[PHRASE_BYTES];
    snprintf(deed, sizeof deed, "its body wrote %s'%s' (use %td), which it declared as read",
             in_halo ? "the halo of " : "", each->data->name, each - call->task->uses.at);
    complain(call, HD_MISTAKE_WROTE_INPUT, deed,
             in_halo          ? "leave the halo alone: its rows belong to the neighbours"
             : each->is_range ? "declare it with HD_RW, or leave it alone"
                              : "declare it with hd_rw, or leave it alone");
}

static void complain_of_bounds(const hd_call *call, const use *each, size_t position) {
    char deed[PHRASE_BYTES];
    const ptrdiff_t at = (ptrdiff_t)(position - each->offset);
    snprintf(deed, sizeof deed, "its body wrote byte %td of '%s' (use %td), which is %s its %zu bytes", at,
             each->data->name, each - call->task->uses.at, at < 0 ? "before the start of" : "past the end of",
             each->bytes);
    complain(call, HD_MISTAKE_OUT_OF_BOUNDS, deed, "stay within hd_bytes");
}

/* Once what it may write is copied back, the copy must equal the replica, and all around it must be intact.
 */
static void check_copy(const hd_call *call, const pen *self) {
    char *const real = self->uses[0]->replica->ptr;
    for (size_t i = 0; i < self->count; i++) {
        const use *const each = self->uses[i];
        if (each->own_mode & HD_WRITE)
            memcpy(real + each->offset, self->memory + (self->shift + each->offset), each->bytes);
    }
    for (size_t i = 0; i < self->count; i++) {
        const use *const each = self->uses[i];
        size_t at = readable(each).begin;
        const size_t end = readable(each).end;
        if (memcmp(real + at, self->memory + (self->shift + at), end - at) == 0) continue;
        while (real[at] == self->memory[self->shift + at]) at++;
        if (each->own_mode & HD_WRITE)
            complain_of_bounds(call, each, at);
        else
            complain_of_input(call, each, at - each->offset >= each->bytes);
        return;
    }
    for (size_t i = 0; i < self->count; i++) {
        const extent part = readable(self->uses[i]);
        memset(self->memory + (self->shift + part.begin), CANARY, part.end - part.begin);
    }
    if ((unsigned char)self->memory[0] == CANARY &&
        memcmp(self->memory, self->memory + 1, self->bytes - 1) == 0)
        return;
    size_t at = 0;
    while ((unsigned char)self->memory[at] == CANARY) at++;
    complain_of_bounds(call, self->uses[0], at - self->shift);
}

static int by_replica(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)(*(const use *const *)a)->replica,
                    second = (uintptr_t)(*(const use *const *)b)->replica;
    return (first > second) - (first < second);
}

static size_t open_pens(const hd_call *call, const use **sorted, pen *pens, char **stand_ins) {
    const task *const self = call->task;
    size_t count = 0;
    for (size_t i = 0; i < self->uses.count; i++) sorted[i] = &self->uses.at[i];
    qsort(sorted, self->uses.count, sizeof *sorted, by_replica);
    for (size_t i = 0; i < self->uses.count; i++) {
        if (!i || sorted[i]->replica != sorted[i - 1]->replica) pens[count++].uses = &sorted[i];
        pens[count - 1].count++;
    }
    for (pen *each = pens; each < pens + count; each++) {
        pen_open(each, call->work->device);
        /* As a number, since the start of the replica may lie outside the copy. */
        char *const start = (char *)((uintptr_t)each->memory + each->shift); // NOLINT(*-int-to-ptr)
        for (size_t i = 0; each->memory && i < each->count; i++)
            stand_ins[each->uses[i] - self->uses.at] = start;
    }
    return count;
}

static int run_in_pens(const hd_call *call, hd_body body) {
    const size_t uses = call->task->uses.count;
    if (!uses) return body(call);
    const use **const sorted = calloc(uses, sizeof *sorted);
    pen *const pens = calloc(uses, sizeof *pens);
    char **const stand_ins = calloc(uses, sizeof *stand_ins);
    const size_t count = sorted && pens && stand_ins ? open_pens(call, sorted, pens, stand_ins) : 0;
    if (!count) call_complain(call, HD_ERR_MEMORY, "out of host memory for the checker");
    hd_call within = *call;
    within.stand_ins = stand_ins;
    const int result = count ? body(&within) : 1;
    for (const pen *each = pens; count && each < pens + count; each++) {
        if (each->memory)
            check_copy(call, each);
        else if (is_only_read(each) && checksum_of(each->uses[0]) != each->checksum)
            complain_of_input(call, each->uses[0], false);
        free(each->memory);
    }
    free(sorted);
    free(pens);
    free(stand_ins);
    return result;
}

/* The guard that begins at byte `from` of the scratch memory. */
static bool guard_is_intact(const hd_call *call, ptrdiff_t from) {
    for (ptrdiff_t at = from; at < from + LEAST_GUARD; at++) {
        if ((unsigned char)call->guarded_scratch[at] == CANARY) continue;
        char deed[PHRASE_BYTES];
        snprintf(deed, sizeof deed, "its body wrote byte %td of its scratch memory, which has %zu bytes", at,
                 call->task->scratch_bytes);
        complain(call, HD_MISTAKE_OUT_OF_BOUNDS, deed, "stay within scratch_bytes");
        return false;
    }
    return true;
}

/* A host task's scratch must stay pinned. Without memory for a guarded one, the real one has to do too. */
int sandbox_run(const hd_call *call, hd_body body) {
    const size_t bytes = call->task->scratch_bytes;
    void *memory = NULL;
    if (!call->task->scratch || call->work->device == HD_HOST ||
        posix_memalign(&memory, ALIGNMENT, LEAST_GUARD + bytes + LEAST_GUARD))
        return run_in_pens(call, body);
    hd_call within = *call;
    within.guarded_scratch = (char *)memset(memory, CANARY, LEAST_GUARD) + LEAST_GUARD;
    memset(within.guarded_scratch + bytes, CANARY, LEAST_GUARD);
    const int result = run_in_pens(&within, body);
    if (guard_is_intact(&within, -LEAST_GUARD)) guard_is_intact(&within, (ptrdiff_t)bytes);
    free(memory);
    return result;
}
