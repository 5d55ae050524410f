/* What a copy or a fill does when its turn comes. Only then are the length and validity of a version known.
 */
#include "copy.h"
#include "team.h"

static copy_piece piece_at(const copy_args *leg, size_t position, size_t width, size_t rows) {
    return (copy_piece){.to = leg->to.of->ptr + copy_side_at(&leg->to, leg->row_bytes, position),
                        .from = leg->from.of->ptr + copy_side_at(&leg->from, leg->row_bytes, position),
                        .width = width,
                        .rows = rows,
                        .to_pitch = leg->to.pitch ? leg->to.pitch : leg->row_bytes,
                        .from_pitch = leg->from.pitch ? leg->from.pitch : leg->row_bytes};
}

/* The rest of a row, whole rows, and the start of a row. */
static size_t cut_rows(const copy_args *leg, size_t begin, size_t end, copy_piece *pieces) {
    const size_t row_bytes = leg->row_bytes,
                 rest = min_size((row_bytes - begin % row_bytes) % row_bytes, end - begin);
    const size_t rows = (end - begin - rest) / row_bytes, last = begin + rest + rows * row_bytes;
    size_t count = 0;
    if (rest) pieces[count++] = piece_at(leg, begin, rest, 1);
    if (rows) pieces[count++] = piece_at(leg, begin + rest, row_bytes, rows);
    if (last < end) pieces[count++] = piece_at(leg, last, end - last, 1);
    return count;
}

size_t copy_begin(op *work, copy_piece pieces[MOST_COPY_PIECES]) {
    copy_args *const leg = &work->copy;
    if (team_faulted(work->team)) return 0;
    const buffer *const from = leg->from.of;
    failure *const invalid = from->unallocated ? from->unallocated : stamp_seen_by(&from->stamp, work);
    const size_t length = leg->partial ? SIZE_MAX : from->stamp.length;
    const size_t end =
        min_size(leg->position + leg->bytes, bytes_without_gaps(length, leg->row_bytes, leg->length_pitch));
    if (leg->sets_stamp)
        stamp_set(&leg->to.of->stamp, invalid, length);
    else if (leg->partial)
        stamp_spoil(&leg->to.of->stamp, invalid, work);
    if (invalid || leg->to.of->unallocated || end <= leg->position) return 0;
    leg->moved = end - leg->position;
    if (leg->row_bytes && (leg->to.pitch || leg->from.pitch))
        return cut_rows(leg, leg->position, end, pieces);
    pieces[0] = piece_at(leg, leg->position, leg->moved, 1);
    return 1;
}

void copy_on_cpu(op *work) {
    copy_piece pieces[MOST_COPY_PIECES];
    const size_t count = copy_begin(work, pieces);
    for (const copy_piece *piece = pieces; piece < pieces + count; piece++)
        for (size_t row = 0; row < piece->rows; row++)
            memcpy(piece->to + row * piece->to_pitch, piece->from + row * piece->from_pitch, piece->width);
}

bool fill_begin(op *work) {
    if (team_faulted(work->team)) return false;
    stamp_set(&work->fill.to->stamp, NULL, work->fill.length);
    return work->fill.bytes && !work->fill.to->unallocated;
}

void fill_on_cpu(op *work) {
    if (!fill_begin(work)) return;
    const fill_args *const fill = &work->fill;
    char *const to = fill->to->ptr;
    if (fill->pattern_bytes == 1) {
        memset(to, fill->pattern[0], fill->bytes);
        return;
    }
    memcpy(to, fill->pattern, fill->pattern_bytes);
    for (size_t done = fill->pattern_bytes; done < fill->bytes; done *= 2)
        memcpy(to + done, to, min_size(done, fill->bytes - done));
}
