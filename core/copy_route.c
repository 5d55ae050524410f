/* Which ops a copy becomes. What cannot go directly goes through pinned chunks, each of them two ops; the
 * tracker overlaps the chunks and makes a ring of their buffers. */
#include "copy.h"
#include "stream.h"

enum { CHUNK_BYTES = 2 << 20 };

static timeline *copy_stream(device *target, direction way, bool urgent) {
    timeline **const line = &target->copy_streams[way][urgent];
    if (!*line) *line = stream_take(target, urgent);
    return *line;
}

static void emit_leg(hd_team *team, const copy_request *request, const copy_args *leg) {
    const int to = leg->to->device, from = leg->from->device, number = to == HD_HOST ? from : to;
    timeline *line = request->stream;
    if (number != HD_HOST && (!line || (line->device->number != to && line->device->number != from))) {
        const direction way = from == HD_HOST ? UPLOAD : to == HD_HOST ? DOWNLOAD : FROM_PEER;
        line = copy_stream(team->devices[number], way, request->urgent);
        if (!line) return;
    }
    op *const work = op_new(team, OP_COPY, number);
    if (!work) return;
    work->name = "a copy";
    work->copy = *leg;
    work->in_pool.priority = request->urgent;
    const size_t span = max_size(leg->bytes, 1);
    if (leg->from_offset) op_access(work, leg->from, 0, 1, false); /* the stamp */
    op_access(work, leg->from, leg->from_offset, leg->from_offset + span, false);
    /* A block may be larger than this copy, and its earlier users are no longer of interest anywhere. */
    const bool is_last = leg->to != request->to || leg->position + leg->bytes == request->bytes;
    op_access(work, leg->to, leg->to_offset, is_last ? SIZE_MAX : leg->to_offset + span, true);
    if (number == HD_HOST)
        op_emit_alone(work, RUN_IN_COPY_POOL);
    else
        op_emit(work, line);
}

static route route_of(const hd_team *team, const buffer *to, const buffer *from) {
    if (to->device == from->device) return ROUTE_UNCOUNTED;
    if (from->device == HD_HOST) return ROUTE_TO_DEVICE;
    if (to->device == HD_HOST) return ROUTE_TO_HOST;
    return team->devices[to->device]->info.peers >> from->device & 1 ? ROUTE_PEER : ROUTE_STAGED;
}

static void emit_staged_chunk(hd_team *team, const copy_request *request, const copy_args *whole) {
    const bool down = whole->counts_as == ROUTE_TO_HOST, up = whole->counts_as == ROUTE_TO_DEVICE;
    device *const owner = team->devices[down ? whole->from->device : whole->to->device];
    block *const chunk = block_take(&owner->staging[up ? UPLOAD : down ? DOWNLOAD : FROM_PEER], whole->bytes);
    if (!chunk) {
        team_fault_no_memory(team);
        return;
    }
    copy_args in = *whole, out = *whole;
    in.to = out.from = &chunk->buffer;
    in.to_offset = out.from_offset = 0;
    in.sets_stamp = true;
    (down ? &out : &in)->counts_as = ROUTE_UNCOUNTED;
    in.through_pageable = out.through_pageable = up || down;
    emit_leg(team, request, &in);
    emit_leg(team, request, &out);
    block_give_back(chunk);
}

void copy_emit(hd_team *team, const copy_request *request) {
    buffer *const to = request->to, *const from = request->from;
    const route way = route_of(team, to, from);
    const bool on_host = to->device == HD_HOST && from->device == HD_HOST;
    const bool staged = way == ROUTE_STAGED || (!on_host && (to->pageable || from->pageable));
    const size_t step = staged || on_host ? CHUNK_BYTES : request->bytes;
    size_t position = 0;
    do {
        const copy_args part = {.to = to,
                                .from = from,
                                .to_offset = position,
                                .from_offset = position,
                                .position = position,
                                .bytes = min_size(step, request->bytes - position),
                                .rows = request->rows,
                                .counts_as = way,
                                .sets_stamp = !position};
        if (staged)
            emit_staged_chunk(team, request, &part);
        else
            emit_leg(team, request, &part);
        position += part.bytes;
    } while (position < request->bytes);
}

void zero_emit(hd_team *team, buffer *to, size_t bytes, size_t length, bool urgent) {
    const bool on_host = to->device == HD_HOST;
    timeline *const line = on_host ? NULL : copy_stream(team->devices[to->device], UPLOAD, urgent);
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
    if (leg->counts_as == ROUTE_PEER) counters->bytes_peer += leg->moved;
    if (leg->counts_as == ROUTE_STAGED) counters->bytes_staged += leg->moved;
    if (leg->through_pageable) counters->bytes_pageable += leg->moved;
}
