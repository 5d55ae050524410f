/* What a copy or a fill does when its turn comes. Only then are the length and validity of a version known.
 */
#include "copy.h"
#include "team.h"

static copy_piece piece_at(const copy_args *leg, size_t position, size_t width, size_t rows) {
    const size_t skipped = position - leg->position;
    return (copy_piece){leg->to->ptr + leg->to_offset + skipped, leg->from->ptr + leg->from_offset + skipped,
                        width, rows, leg->rows.pitch};
}

/* The rest of a row, whole rows, and the start of a row. */
static size_t cut_rows(const copy_args *leg, size_t begin, size_t end, copy_piece *pieces) {
    const size_t pitch = leg->rows.pitch, row_bytes = leg->rows.row_bytes, column = begin % pitch;
    size_t count = 0;
    if (column) {
        if (column < row_bytes)
            pieces[count++] = piece_at(leg, begin, min_size(row_bytes - column, end - begin), 1);
        begin += pitch - column;
    }
    if (begin + row_bytes <= end) {
        const size_t rows = (end - begin - row_bytes) / pitch + 1;
        pieces[count++] = piece_at(leg, begin, row_bytes, rows);
        begin += rows * pitch;
    }
    if (begin < end) pieces[count++] = piece_at(leg, begin, end - begin, 1);
    return count;
}

size_t copy_begin(op *work, copy_piece pieces[MOST_COPY_PIECES]) {
    copy_args *const leg = &work->copy;
    if (team_faulted(work->team)) return 0;
    failure *const invalid = leg->from->unallocated ? leg->from->unallocated : leg->from->stamp.invalid;
    const size_t length = leg->from->stamp.length, end = min_size(leg->position + leg->bytes, length);
    if (leg->sets_stamp) stamp_set(&leg->to->stamp, invalid, length);
    if (invalid || leg->to->unallocated || end <= leg->position) return 0;
    size_t count = 1;
    if (leg->rows.pitch)
        count = cut_rows(leg, leg->position, end, pieces);
    else
        pieces[0] = piece_at(leg, leg->position, end - leg->position, 1);
    for (size_t i = 0; i < count; i++) leg->moved += pieces[i].width * pieces[i].rows;
    return count;
}

void copy_on_cpu(op *work) {
    copy_piece pieces[MOST_COPY_PIECES];
    const size_t count = copy_begin(work, pieces);
    for (const copy_piece *piece = pieces; piece < pieces + count; piece++)
        for (size_t row = 0; row < piece->rows; row++)
            memcpy(piece->to + row * piece->pitch, piece->from + row * piece->pitch, piece->width);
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
