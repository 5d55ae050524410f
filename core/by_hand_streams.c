/* Streams by hand: making, launching on and waiting for them. */
#include "by_hand.h"
#include "call.h"
#include "observe/calls.h"
#include "observe/reports.h"
#include "observe/strands.h"
#include "stream.h"
#include "stuck.h"

#include <math.h>

typedef struct launch {
    hd_stream stream;
    hd_body body;
    failure *outcome;
    size_t args_bytes;
    max_align_t args[]; /* then the name */
} launch;

void by_hand_init(hd_team *team) {
    slots_init(&team->user_streams, sizeof(user_stream));
    slots_init(&team->user_events, sizeof(user_event));
}

static void clean_stream(void *object) { failure_drop(((user_stream *)object)->unreported); }

void by_hand_destroy(hd_team *team) {
    for (size_t i = 0; i < team->user_memory.count; i++) block_give_back(team->user_memory.at[i]);
    free(team->user_memory.at);
    for (size_t i = 0; i < team->user_streams.all.count; i++)
        strand_end(team, ((user_stream *)team->user_streams.all.at[i])->strand);
    slots_destroy(&team->user_streams, clean_stream);
    slots_destroy(&team->user_events, event_clean);
    failure_drop(team->orphan_failure);
}

static hd_status stale_stream(void) {
    return error_set(HD_ERR_STALE, "stale stream handle: it was destroyed, or is not from this team");
}

hd_status stream_enter(hd_team *team, hd_stream handle, user_stream **found) {
    if (!team) return error_null("the team");
    team_lock(team);
    *found = slots_find(&team->user_streams, handle.id);
    if (*found) return HD_OK;
    team_unlock(team);
    return stale_stream();
}

hd_status by_hand_leave(hd_team *team) { return team_leave(team, failure_report(team_faulted(team))); }

hd_status by_hand_wait(hd_team *team, const char *function, point when, const strand_clock *passed) {
    strand_clock then = {0}; /* other threads may go on meanwhile */
    strand_clock_merge(team, &then, passed);
    /* As in CUDA, a wait for a GPU spins: the GPU may be idle until it ends, and waking takes 0.1 ms. */
    const bool is_pressing = point_pending(when) && when.line->stream && when.line->device->backend->is_cuda;
    team->pressing_ops += is_pressing;
    const bool ended = team_await(team, function, point_retired, &when, team_timeout_ns(team));
    team->pressing_ops -= is_pressing;
    if (ended) host_learns(team, &then);
    free(then.at);
    if (ended) return failure_report(team_faulted(team));
    chain stuck = {0};
    chain_follow(&stuck, when, true);
    return chain_report(&stuck, team, function, stuck.links ? "which has not finished" : "the device");
}

hd_status by_hand_query(hd_team *team, point when, const strand_clock *passed) {
    if (point_pending(when)) return team_leave(team, HD_BUSY);
    host_learns(team, passed);
    return by_hand_leave(team);
}

hd_status hd_stream_create(hd_team *team, int number, int priority, hd_stream *handle) {
    if (!team || !handle) return error_null("the team or the place for the stream");
    const hd_status status = team_check_device(team, number);
    if (status) return status;
    team_lock(team);
    timeline *const line = stream_take(team->devices[number], priority > 0);
    user_stream *const made = line ? slots_take(&team->user_streams) : NULL;
    if (!made) return team_leave(team, error_no_memory());
    made->line = line;
    made->strand = strand_new(team);
    handle->id = made->slot.id;
    return team_leave(team, HD_OK);
}

hd_status hd_stream_set_name(hd_team *team, hd_stream handle, const char *name) {
    if (!name) return error_null("the name");
    user_stream *found;
    const hd_status status = stream_enter(team, handle, &found);
    if (status) return status;
    name_copy(found->line->stream->name, STREAM_NAME_BYTES, name);
    return team_leave(team, HD_OK);
}

static void keep_first(failure **kept, failure *cause) {
    if (*kept)
        failure_drop(cause);
    else
        *kept = cause;
}

hd_status hd_stream_destroy(hd_team *team, hd_stream handle) {
    user_stream *found;
    const hd_status status = stream_enter(team, handle, &found);
    if (status) return status;
    keep_first(&team->orphan_failure, found->unreported);
    found->unreported = NULL;
    strand_end(team, found->strand);
    found->strand = NULL;
    stream_give_back(found->line);
    slots_recycle(&team->user_streams, &found->slot);
    return team_leave(team, HD_OK);
}

static void run_launch(op *work, void *cuda_stream) {
    launch *const self = work->owner;
    hd_call call = {.work = work, .args = self->args_bytes ? self->args : NULL, .cuda_stream = cuda_stream};
    if (!team_faulted(work->team)) self->outcome = call_body(&call, self->body);
}

static void retire_launch(op *work) {
    launch *const self = work->owner;
    if (work->note) work->note->failure = failure_hold(self->outcome);
    user_stream *const found = slots_find(&work->team->user_streams, self->stream.id);
    keep_first(found ? &found->unreported : &work->team->orphan_failure, self->outcome);
    free(self);
}

static hd_touch touch_of(const hd_launch_desc *desc, size_t number) {
    return number < HD_INLINE_TOUCHES ? desc->touches[number]
                                      : desc->more_touches[number - HD_INLINE_TOUCHES];
}

static hd_status check_launch(const hd_launch_desc *desc, const char *name) {
    if (!desc->args != !desc->args_bytes)
        return error_set(HD_ERR_INVALID, "launch '%s' gives args without args_bytes, or the reverse", name);
    if (desc->more_touch_count && !desc->more_touches) return error_null("the launch's more_touches");
    if (!isfinite(desc->cost) || desc->cost < 0 || !(desc->share >= 0 && desc->share <= 1))
        return error_set(HD_ERR_INVALID, "launch '%s' needs a finite cost from 0, and a share from 0 to 1",
                         name);
    for (size_t i = 0; i < HD_INLINE_TOUCHES + desc->more_touch_count; i++)
        if (!touch_is_valid(touch_of(desc, i)))
            return error_set(HD_ERR_INVALID, "launch '%s', touch %zu: %s", name, i, TOUCH_RULE);
    return HD_OK;
}

/* Those that read, or the others. True if it declares any such. */
static bool observe_touches(hd_team *team, const hd_launch_desc *desc, bool reading) {
    bool declares = false;
    for (size_t i = 0; i < HD_INLINE_TOUCHES + desc->more_touch_count; i++) {
        const hd_touch each = touch_of(desc, i);
        if (!each.mode || (each.mode != HD_WRITE) != reading) continue;
        declares = true;
        observe_touch(team, each);
    }
    return declares;
}

static void observe_launch(const user_stream *target, const hd_launch_desc *desc, op *work) {
    work->note->kind = HD_OP_BODY;
    work->note->cost_us = desc->cost;
    work->note->share = desc->share;
    observe_call_begin(target, HD_OP_BODY, work->name);
    /* What it reads must have been written before it, whatever it writes itself. */
    const bool reads = observe_touches(work->team, desc, true),
               writes = observe_touches(work->team, desc, false);
    if (!reads && !writes) observe_blind_launch(work->team);
}

static hd_status emit_launch(const user_stream *target, const hd_launch_desc *desc) {
    const device *const where = target->line->device;
    const char *const name = desc->name ? desc->name : "unnamed";
    const hd_body body = where->backend->is_cuda ? desc->cuda : desc->cpu;
    if (!body)
        return error_set(HD_ERR_INVALID, "launch '%s' has no .%s body, which %s needs", name,
                         where->backend->is_cuda ? "cuda" : "cpu", where->label);
    const hd_status status = check_launch(desc, name);
    if (status) return status;
    const size_t name_bytes = strlen(name) + 1;
    launch *const self =
        desc->args_bytes < SIZE_MAX / 2 ? malloc(sizeof *self + desc->args_bytes + name_bytes) : NULL;
    op *const work = self ? op_new(where->team, OP_RUN, where->number) : NULL;
    if (!work) {
        free(self);
        return error_no_memory();
    }
    *self = (launch){.stream = {target->slot.id}, .body = body, .args_bytes = desc->args_bytes};
    if (desc->args_bytes) memcpy(self->args, desc->args, desc->args_bytes);
    work->name = memcpy((char *)self->args + desc->args_bytes, name, name_bytes);
    work->owner = self;
    work->run = run_launch;
    work->retire = retire_launch;
    if (work->note) observe_launch(target, desc, work);
    op_emit(work, target->line);
    observe_call_end(where->team);
    return HD_OK;
}

hd_status hd_stream_launch_sized(hd_team *team, hd_stream handle, const hd_launch_desc *given, size_t size) {
    hd_launch_desc desc;
    user_stream *found;
    hd_status status = descriptor_read(&desc, sizeof desc, given, size);
    if (!status) status = stream_enter(team, handle, &found);
    if (status) return status;
    status = emit_launch(found, &desc);
    return status ? team_leave(team, status) : by_hand_leave(team);
}

hd_status hd_stream_query(hd_team *team, hd_stream handle) {
    user_stream *found;
    const hd_status status = stream_enter(team, handle, &found);
    if (status) return status;
    return by_hand_query(team, found->line->tail, strand_clock_of(found->strand));
}

hd_status hd_stream_sync(hd_team *team, hd_stream handle) {
    user_stream *found;
    hd_status status = call_forbid_wait(team, "hd_stream_sync");
    if (!status) status = stream_enter(team, handle, &found);
    if (status) return status;
    status = by_hand_wait(team, "hd_stream_sync", found->line->tail, strand_clock_of(found->strand));
    found = slots_find(&team->user_streams, handle.id);
    if (!status && found) status = failure_take(&found->unreported);
    return team_leave(team, reports_verdict(team, status));
}

op *after_all_streams(hd_team *team) {
    op *const mark = op_new(team, OP_MARK, HD_HOST);
    for (int number = 0; number < team->device_count; number++)
        for (const stream *each = team->devices[number]->streams; each; each = each->next)
            op_after(mark, each->line.tail);
    return mark;
}

hd_status hd_team_sync(hd_team *team) {
    if (!team) return error_null("the team");
    hd_status status = call_forbid_wait(team, "hd_team_sync");
    if (status) return status;
    team_lock(team);
    status = by_hand_wait(team, "hd_team_sync", op_emit_alone(after_all_streams(team), RUN_UNDER_LOCK),
                          team->observer ? &team->observer->latest : NULL);
    if (status) return team_leave(team, status);
    failure **first = &team->orphan_failure;
    for (size_t i = 0; !*first && i < team->user_streams.all.count; i++)
        first = &((user_stream *)team->user_streams.all.at[i])->unreported;
    return team_leave(team, reports_verdict(team, failure_take(first)));
}

static timeline *line_of(const hd_team *team, hd_stream handle) {
    const user_stream *const found = slots_find(&team->user_streams, handle.id);
    return found ? found->line : NULL;
}

static strand_clock *clock_of(const hd_team *team, hd_stream handle) {
    return strand_clock_of(((user_stream *)slots_find(&team->user_streams, handle.id))->strand);
}

/* The first stream gathers the others, and they follow it: 2n waits in place of n squared. */
hd_status hd_stream_barrier(hd_team *team, const hd_stream *streams, size_t count) {
    if (!team || (count && !streams)) return error_null("the team or the list of streams");
    team_lock(team);
    for (size_t i = 0; i < count; i++)
        if (!line_of(team, streams[i])) return team_leave(team, stale_stream());
    for (size_t i = 1; i < count; i++)
        strand_clock_merge(team, clock_of(team, streams[0]), clock_of(team, streams[i]));
    for (size_t i = 1; i < count; i++)
        strand_clock_merge(team, clock_of(team, streams[i]), clock_of(team, streams[0]));
    point gathered = {0};
    for (size_t i = 0; i < count; i++) {
        timeline *const line = line_of(team, streams[i]);
        op *const mark = op_new(team, OP_MARK, line->device->number);
        for (size_t other = 1; !i && other < count; other++)
            op_after(mark, line_of(team, streams[other])->tail);
        op_after(mark, gathered);
        if (mark) mark->name = "a barrier";
        if (mark && mark->note) mark->note->kind = HD_OP_WAIT;
        const point passed = op_emit(mark, line);
        if (!i) gathered = passed;
    }
    return by_hand_leave(team);
}
