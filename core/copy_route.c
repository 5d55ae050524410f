/* Which ops a copy becomes. What cannot go directly goes through pinned chunks, each of them two ops; the
 * tracker overlaps the chunks and makes a ring of their buffers. */
#include "copy.h"
#include "links.h"
#include "observe/observer.h"
#include "stream.h"

enum { CHUNK_BYTES = 2 << 20, MOST_PENDING_RANGES = 1024 };

timeline *copy_stream(hd_team *team, int number, int way, bool urgent) {
    timeline **const line = &team->devices[number]->copy_streams[way][urgent];
    static const char *const names[DIRECTIONS][2] = {
        {"upload", "urgent upload"}, {"download", "urgent download"}, {"from peers", "urgent from peers"}};
    if (*line) return *line;
    *line = stream_take(team->devices[number], urgent);
    if (*line) name_copy((*line)->stream->name, STREAM_NAME_BYTES, names[way][urgent]);
    return *line;
}

static void access_leg(op *work, const copy_side *side, const copy_args *leg, bool writes) {
    const size_t begin = copy_side_at(side, leg->row_bytes, leg->position);
    const size_t end =
        leg->bytes ? copy_side_at(side, leg->row_bytes, leg->position + leg->bytes - 1) + 1 : begin;
    if (leg->partial)
        op_access_bytes(work, side->of, begin, end, writes);
    else
        op_access(work, side->of, leg->position ? begin + 1 : 0, end + 1, writes);
}

static void access_ends(op *work, const copy_request *request, const copy_args *leg) {
    /* A whole copy passes on a stamp that the writer of any range may have spoilt. */
    if (leg->partial && leg->from.of == request->from.of)
        access_leg(work, &leg->from, leg, false);
    else
        op_read(work, leg->from.of);
    /* The tracker scans a buffer's pending writes for each op, and a write of all of it stands for them. */
    const bool is_crowded = leg->to.of->writes.count >= MOST_PENDING_RANGES;
    if (leg->to.of != request->to.of || (!leg->partial && leg->bytes == request->bytes) || is_crowded)
        op_write(work, leg->to.of);
    else
        access_leg(work, &leg->to, leg, true);
}

static void emit_leg(hd_team *team, const copy_request *request, const copy_args *leg) {
    const int to = leg->to.of->device, from = leg->from.of->device, number = to == HD_HOST ? from : to;
    timeline *line = request->stream;
    if (number != HD_HOST && (!line || (line->device->number != to && line->device->number != from))) {
        line = copy_stream(team, number,
                           from == HD_HOST ? UPLOAD
                           : to == HD_HOST ? DOWNLOAD
                                           : FROM_PEER,
                           request->urgent);
        if (!line) return;
    }
    const point link_checked = leg->counts_as == ROUTE_PEER ? link_prepare(team, to, from) : (point){0};
    op *const work = op_new(team, OP_COPY, number);
    if (!work) return;
    work->name = "a copy";
    work->copy = *leg;
    work->in_pool.priority = request->urgent;
    op_after(work, link_checked);
    access_ends(work, request, leg);
    if (number == HD_HOST)
        op_emit_alone(work, RUN_IN_COPY_POOL);
    else
        op_emit(work, line);
}

static route route_of(const hd_team *team, const buffer *to, const buffer *from) {
    if (to->device == from->device) return ROUTE_UNCOUNTED;
    if (from->device == HD_HOST) return ROUTE_TO_DEVICE;
    if (to->device == HD_HOST) return ROUTE_TO_HOST;
    return link_is_direct(team, to->device, from->device) ? ROUTE_PEER : ROUTE_STAGED;
}

static void emit_staged_chunk(hd_team *team, const copy_request *request, const copy_args *whole) {
    const bool down = whole->counts_as == ROUTE_TO_HOST, up = whole->counts_as == ROUTE_TO_DEVICE;
    device *const owner = team->devices[down ? whole->from.of->device : whole->to.of->device];
    block *const chunk = block_take(&owner->staging[up ? UPLOAD : down ? DOWNLOAD : FROM_PEER], whole->bytes);
    if (!chunk) {
        team_fault_no_memory(team);
        return;
    }
    const watched *const named = request->from.of->watched;
    observe_datum(team, &chunk->buffer, named ? named->name : "a pinned chunk", whole->bytes);
    copy_args in = *whole, out = *whole;
    /* The offset wraps around, so that the chunk's first byte lies at 0. */
    in.to = out.from = (copy_side){.of = &chunk->buffer, .offset = 0 - whole->position};
    in.sets_stamp = true;
    (down ? &out : &in)->counts_as = ROUTE_UNCOUNTED;
    in.through_pageable = out.through_pageable = up || down;
    emit_leg(team, request, &in);
    emit_leg(team, request, &out);
    block_give_back(chunk);
}

void copy_emit(hd_team *team, const copy_request *request) {
    const buffer *const to = request->to.of, *const from = request->from.of;
    copy_args part = {.to = request->to,
                      .from = request->from,
                      .length_pitch = request->from.pitch,
                      .row_bytes = request->to.pitch || request->from.pitch ? request->row_bytes : 0,
                      .counts_as = route_of(team, to, from),
                      .from_device = from->device,
                      .partial = request->partial};
    const bool on_host = to->device == HD_HOST && from->device == HD_HOST;
    const bool staged = part.counts_as == ROUTE_STAGED || (!on_host && (to->pageable || from->pageable));
    const size_t step = staged || on_host ? CHUNK_BYTES : request->bytes;
    do {
        part.bytes = min_size(step, request->bytes - part.position);
        part.sets_stamp = !part.position && !part.partial;
        if (staged)
            emit_staged_chunk(team, request, &part);
        else
            emit_leg(team, request, &part);
        part.position += part.bytes;
    } while (part.position < request->bytes);
}

void zero_emit(hd_team *team, buffer *to, size_t bytes, size_t length, bool urgent) {
    const bool on_host = to->device == HD_HOST;
    timeline *const line = on_host ? NULL : copy_stream(team, to->device, UPLOAD, urgent);
    op *const work = on_host || line ? op_new(team, OP_FILL, to->device) : NULL;
    if (!work) return;
    work->name = "a fill";
    work->fill = (fill_args){.to = to, .bytes = bytes, .pattern_bytes = 1, .length = length};
    op_write(work, to);
    if (on_host)
        op_emit_alone(work, RUN_IN_COPY_POOL);
    else
        op_emit(work, line);
}

void copy_count(const op *work) {
    const copy_args *const leg = &work->copy;
    if (leg->counts_as == ROUTE_UNCOUNTED) return;
    hd_counters *const counters = team_counters(work->team, work->device);
    if (leg->counts_as == ROUTE_TO_DEVICE) counters->bytes_to_device += leg->moved;
    if (leg->counts_as == ROUTE_TO_HOST) counters->bytes_to_host += leg->moved;
    /* A copy that was bound before its link failed the check has been staged by the driver. */
    const bool direct =
        leg->counts_as == ROUTE_PEER && link_is_direct(work->team, work->device, leg->from_device);
    if (leg->counts_as == ROUTE_PEER || leg->counts_as == ROUTE_STAGED)
        *(direct ? &counters->bytes_peer : &counters->bytes_staged) += leg->moved;
    if (leg->through_pageable) counters->bytes_pageable += leg->moved;
}
