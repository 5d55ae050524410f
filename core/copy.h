/* Copies and fills: choosing a route, and what each leg does when it runs. */
#ifndef HEDDLE_COPY_H
#define HEDDLE_COPY_H

#include "op.h"

typedef struct copy_request {
    buffer *to, *from;
    size_t bytes;
    row_layout rows;
    bool urgent;
    timeline *stream; /* for the legs on its device; default: that device's copy streams */
} copy_request;

/* With the lock. Emits the ops that move the bytes and their stamp. */
void copy_emit(hd_team *team, const copy_request *request);
/* With the lock. Makes a buffer a valid version of `length` bytes, all `bytes` of it zero. */
void zero_emit(hd_team *team, buffer *to, size_t bytes, size_t length, bool urgent);
void copy_count(const op *work);

/* `rows` runs of `width` bytes, `pitch` apart on both sides. */
typedef struct copy_piece {
    char *to;
    const char *from;
    size_t width, rows, pitch;
} copy_piece;

enum { MOST_COPY_PIECES = 3 };

/* For the op's runner. Each passes the stamp on, and says what is to be moved or whether to fill. */
size_t copy_begin(op *work, copy_piece pieces[MOST_COPY_PIECES]);
bool fill_begin(op *work);
void copy_on_cpu(op *work);
void fill_on_cpu(op *work);

#endif
