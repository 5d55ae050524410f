/* Copies and fills: choosing a route, and what each leg does when it runs. */
#ifndef HEDDLE_COPY_H
#define HEDDLE_COPY_H

#include "op.h"

typedef struct copy_request {
    copy_side to, from;
    size_t bytes;     /* without gaps */
    size_t row_bytes; /* if a side has a pitch */
    bool partial;     /* of ranges: the destination keeps its other bytes and its length */
    bool urgent;
    timeline *stream; /* for the legs on its device; default: that device's copy streams */
} copy_request;

/* With the lock. Emits the ops that move the bytes and their stamp. */
void copy_emit(hd_team *team, const copy_request *request);
/* With the lock. Makes a buffer a valid version of `length` bytes, all `bytes` of it zero. */
void zero_emit(hd_team *team, buffer *to, size_t bytes, size_t length, bool urgent);
void copy_count(const op *work);

/* Where byte `position` of a copy lies in a side's buffer. */
static inline size_t copy_side_at(const copy_side *side, size_t row_bytes, size_t position) {
    return side->offset +
           (side->pitch ? position / row_bytes * side->pitch + position % row_bytes : position);
}

/* How many of the first `length` bytes of rows lie outside the gaps. */
static inline size_t bytes_without_gaps(size_t length, size_t row_bytes, size_t pitch) {
    return pitch ? length / pitch * row_bytes + min_size(length % pitch, row_bytes) : length;
}

/* With the lock. One of a device's streams for copies; NULL if the team has faulted. */
timeline *copy_stream(hd_team *team, int number, int way, bool urgent);

/* `rows` runs of `width` bytes. */
typedef struct copy_piece {
    char *to;
    const char *from;
    size_t width, rows, to_pitch, from_pitch;
} copy_piece;

enum { MOST_COPY_PIECES = 3 };

/* For the op's runner. Each passes the stamp on, and says what is to be moved or whether to fill. */
size_t copy_begin(op *work, copy_piece pieces[MOST_COPY_PIECES]);
bool fill_begin(op *work);
void copy_on_cpu(op *work);
void fill_on_cpu(op *work);

#endif
