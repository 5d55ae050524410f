/* Capturing the members of a stretch. Each gets a small graph of its own, so a body that cannot be captured
 * spoils nothing else, and a change of arguments costs one capture. */
#include "call.h"
#include "offload.h"
#include "stream.h"
#include "stretch.h"

enum { ATTEMPTS = 3 }; /* another thread that waits for the whole device ends a capture too */

typedef struct capture {
    const graph_api *api;
    void *stream;
    bool was_interrupted;
    const char *refusal; /* to begin again */
} capture;

static size_t length_in(const task *carrier, size_t index) {
    const use *const original = &carrier->uses.at[stretch_run_of(carrier)->of->berths.at[index].original];
    return original->mode & HD_READ ? original->replica->stamp.length : SIZE_MAX;
}

static failure *copy(const task *carrier, size_t index, const capture *within) {
    const stretch *const self = stretch_run_of(carrier)->of;
    const entry *const source = self->nodes.at[index].source;
    const member *const each = &self->roster.members.at[index];
    const use *const to = &carrier->uses.at[member_uses(&self->roster, each)[0].index],
                     *const from = &carrier->uses.at[member_uses(&self->roster, each)[1].index];
    const use *const ranges = source ? source->recorded->uses.at : NULL;
    char *const to_ptr = to->replica->ptr + (ranges ? ranges[0].offset : 0);
    const char *const from_ptr = from->replica->ptr + (ranges ? ranges[1].offset : 0);
    const size_t bytes = ranges ? ranges[1].bytes : from->bytes;
    if (!within) memcpy(to_ptr, from_ptr, bytes);
    const char *const error =
        within && bytes ? within->api->copy(within->stream, to_ptr, from_ptr, bytes) : NULL;
    return error ? failure_new(HD_ERR_UNSUPPORTED, "a copy of '%s' to %s cannot be captured: %s",
                               member_name(&self->roster, each), team_label(carrier->rt->team, each->device),
                               error)
                 : NULL;
}

failure *stretch_call(const task *carrier, size_t index, capture *within) {
    const stretch_run *const run = stretch_run_of(carrier);
    stretch *const self = run->of;
    node *const own = &self->nodes.at[index];
    if (!own->source || own->source->recorded->kind == TASK_STEP) return copy(carrier, index, within);
    const task *const recorded = own->source->recorded;
    const member *const each = &self->roster.members.at[index];
    const member_use *const wanted = member_uses(&self->roster, each);
    stretch_side *const side = &self->sides[each->device];
    if (!vec_reserve(&side->stand_in_uses, recorded->uses.count))
        return failure_new(HD_ERR_MEMORY, "task '%s' failed: out of host memory", recorded->name);
    for (size_t k = 0; k < recorded->uses.count; k++) {
        use *const open = &side->stand_in_uses.at[k];
        *open = recorded->uses.at[k];
        open->replica = carrier->uses.at[wanted[k].index].replica;
        open->length = wanted[k].is_full ? SIZE_MAX : length_in(carrier, wanted[k].index);
    }
    buffer *const scratch =
        recorded->scratch_bytes ? carrier->uses.at[wanted[recorded->uses.count].index].replica : NULL;
    task as = {.uses = {side->stand_in_uses.at, recorded->uses.count, 0},
               .rt = carrier->rt,
               .reduces = recorded->reduces,
               .name = recorded->name,
               .args = within && own->args ? own->args->at : entry_args(own->source, run->args),
               .cpu = recorded->cpu,
               .cuda = recorded->cuda,
               .omp = recorded->omp,
               .group = carrier->group,
               .scratch_bytes = recorded->scratch_bytes,
               .scratch = scratch ? container_of(scratch, block, buffer) : NULL,
               .is_stand_in = true,
               .has_fixed_lengths = true,
               .capture = within,
               .shard = recorded->shard,
               .source = recorded->source};
    op work = {.point.line = self->owner->lanes[each->device].lines[own->lane],
               .team = carrier->rt->team,
               .device = each->device,
               .name = recorded->name};
    failure *const cause = task_call_body(&as, &work, within ? within->stream : NULL);
    side->needs_joining |= as.uses_stream_state && !own->uses_stream_state;
    own->uses_stream_state |= as.uses_stream_state;
    return cause;
}

hd_status capture_forbid(const hd_runtime *rt) {
    const hd_call *const call = call_current(rt->team);
    if (!call || !call->task || !call->task->capture) return HD_OK;
    call_complain(call, HD_ERR_UNSUPPORTED, "it submits work, which cannot be captured: it needs HD_EAGER");
    return error_set(HD_ERR_UNSUPPORTED, "a recorded body that submits work needs HD_EAGER");
}

void capture_pause(capture *self) {
    graph_piece so_far = {0};
    if (!self->refusal) self->api->end_capture(self->stream, false, &so_far);
    self->api->destroy(so_far.graph);
    self->was_interrupted = true;
}

void capture_resume(capture *self) {
    /* The graph will run on another stream, so what was enqueued meanwhile must be over. */
    self->api->drain(self->stream);
    self->refusal = self->api->begin_capture(self->stream);
}

/* A broken capture can leave an error in the body's CUDA runtime, for the next body to find and return. */
static _Thread_local bool error_may_be_stale;

static failure *capture_member(const task *carrier, size_t index, graph_piece *piece) {
    const stretch *const self = stretch_run_of(carrier)->of;
    const member *const each = &self->roster.members.at[index];
    const device *const target = carrier->rt->team->devices[each->device];
    stream *const lane = self->owner->lanes[each->device].lines[self->nodes.at[index].lane]->stream;
    const bool may_flatten = each->device == self->lead && target->info.kind == HD_DEVICE_GPU;
    const char *error = stream_open(lane);
    for (int attempt = 0; lane->native && attempt < ATTEMPTS;) {
        capture within = {.api = target->backend->graphs, .stream = lane->native};
        error = within.api->begin_capture(within.stream);
        if (error) break;
        failure *const cause = stretch_call(carrier, index, &within);
        error = within.refusal ? within.refusal : within.api->end_capture(within.stream, may_flatten, piece);
        const bool is_final = !error && (cause ? !error_may_be_stale : !within.was_interrupted);
        error_may_be_stale = error;
        if (is_final) return cause;
        failure_drop(cause);
        within.api->destroy(piece->graph);
        *piece = (graph_piece){0};
        attempt += error != NULL;
    }
    return failure_new(
        HD_ERR_UNSUPPORTED,
        "task '%s' failed on %s: it cannot be captured (%s); a body that waits or allocates needs HD_EAGER",
        member_name(&self->roster, each), target->label, error);
}

static berth_state state_of(const task *carrier, size_t index) {
    const buffer *const replica = carrier->uses.at[index].replica;
    return (berth_state){replica ? replica->ptr : NULL, replica ? replica->allocation : 0,
                         length_in(carrier, index)};
}

static bool has_moved(const task *carrier, const stretch_side *side, size_t index) {
    const berth_state now = state_of(carrier, index);
    const berth_state *const then = &side->berths[index];
    return now.ptr != then->ptr || now.allocation != then->allocation || now.length != then->length;
}

static bool still_fits(const task *carrier, const stretch_side *side, size_t index, bool any_moved) {
    const stretch_run *const run = stretch_run_of(carrier);
    const member *const each = &run->of->roster.members.at[index];
    const entry *const source = run->of->nodes.at[index].source;
    for (size_t k = 0; any_moved && k < each->use_count; k++)
        if (has_moved(carrier, side, member_uses(&run->of->roster, each)[k].index)) return false;
    return !source || !source->recorded->args_bytes ||
           !memcmp(run->of->nodes.at[index].args->at, entry_args(source, run->args),
                   source->recorded->args_bytes);
}

static bool renew_args(stretch_run *run, node *own, int number) {
    const size_t bytes = own->source ? own->source->recorded->args_bytes : 0;
    if (!bytes) return true;
    captured_args *const copy = malloc(sizeof *copy + bytes);
    if (!copy) return false;
    copy->next = NULL;
    memcpy(copy->at, entry_args(own->source, run->args), bytes);
    if (own->args) {
        own->args->next = run->by_device[number].replaced;
        run->by_device[number].replaced = own->args;
    }
    own->args = copy;
    return true;
}

static void renew(const task *carrier, const op *work, size_t index) {
    stretch_run *const run = stretch_run_of(carrier);
    node *const own = &run->of->nodes.at[index];
    if (!renew_args(run, own, work->device)) {
        team_fault_no_memory(work->team);
        return;
    }
    work->team->devices[work->device]->backend->graphs->destroy(own->piece.graph);
    own->piece = (graph_piece){0};
    failure_drop(own->refusal);
    own->refusal = capture_member(carrier, index, &own->piece);
    own->is_current = !own->refusal;
    own->is_changed = true;
    run->by_device[work->device].captures++;
}

void stretch_capture(const task *carrier, const op *work, const verdict *verdicts) {
    stretch_run *const run = stretch_run_of(carrier);
    stretch *const self = run->of;
    stretch_side *const side = &self->sides[work->device];
    bool any_moved = false;
    for (size_t i = 0; !any_moved && i < carrier->uses.count; i++) any_moved = has_moved(carrier, side, i);
    if (side->is_current && !any_moved && side->args == run->args) return;
    side->is_current = side->has_changes = true;
    bool is_capturing = false;
    for (size_t i = 0; i < self->nodes.count; i++) {
        node *const own = &self->nodes.at[i];
        if (self->roster.members.at[i].device != work->device) continue;
        own->is_current = own->is_current && still_fits(carrier, side, i, any_moved);
        if (!own->is_current && !(verdicts && verdicts[i].cause)) {
            if (!is_capturing) offload_begin_capture();
            is_capturing = true;
            renew(carrier, work, i);
        }
        side->is_current &= own->is_current;
    }
    if (is_capturing) offload_end_capture();
    for (size_t i = 0; i < carrier->uses.count; i++) side->berths[i] = state_of(carrier, i);
    arguments_hold(run->args);
    arguments_drop(side->args);
    side->args = run->args;
}
