/* What the observers remember of an op, or of a call by hand, after it has retired. */
#ifndef HEDDLE_NOTE_H
#define HEDDLE_NOTE_H

#include "stream.h"

enum { NAME_BYTES = 64, PHRASE_BYTES = 320, PATHS_KEPT = 4 };

typedef struct source {
    const char *file; /* NULL if unknown */
    int line;
} source;

/* From hd_here, until the thread's call ends. */
source source_now(void);
void source_forget(void);
/* hd_here does nothing unless some team listens. */
void sources_listen(bool begins);

/* Of a message between ranks. */
typedef struct passage {
    int from, to;
    uint64_t number, bytes;
} passage;

typedef enum note_role {
    NOTE_OF_OP,   /* ordered by the waits that it was given */
    NOTE_OF_CALL, /* by hand: ordered by its strand */
    NOTE_OF_HOST, /* the caller's own access, which all later calls follow */
    NOTE_OF_ALLOCATION,
    NOTE_OF_FREE,
    NOTE_OF_RELEASE /* of a view, which is a free as far as its caller goes */
} note_role;

typedef struct note {
    atomic_size_t references; /* at the end, each device's thread lets go of its own buffers' notes */
    note_role role;
    hd_op_kind kind;
    uint64_t serial; /* among all notes, from 1 */
    uint64_t number; /* in the trace, from 1; of a call, that of its last op */
    int device;
    source source;
    char name[NAME_BYTES], purpose[NAME_BYTES], stream[STREAM_PHRASE_BYTES];

    /* Of an op. */
    point point, forerunner; /* the second is the op before it on its stream */
    uint64_t retired_at;     /* in the observer's count of retirements */
    uint64_t searched_in;
    uint64_t known_to_follow[PATHS_KEPT]; /* numbers of ops, the latest that were searched for first */
    struct entry *entry;                  /* while the trace keeps one */
    uint32_t flags;                       /* of that */
    failure *failure;
    passage passage;
    VEC(hd_trace_member) members; /* the names last until it is emitted; the times belong to its runner */

    /* These belong to its runner. */

    void *events[2];
    int64_t start_ns, end_ns;

    /* For a model. */
    double cost_us, share;
    uint64_t queued_behind;

    /* Of a call. */
    size_t strand;
    uint64_t position;
    bool is_from_body;
    uint64_t unsettled_at; /* the order of the latest task on its bytes that was submitted without a sync */

    size_t found_at, met_at; /* where it may be among the edges and the meetings being gathered */
} note;

/* NULL without memory, and then the team has faulted. */
note *note_new(hd_team *team, note_role role, hd_op_kind kind, int device);
static inline note *note_hold(note *self) {
    if (self) self->references++;
    return self;
}
void note_drop(note *self);
static inline bool note_ends_memory(const note *self) {
    return self->role == NOTE_OF_FREE || self->role == NOTE_OF_RELEASE;
}
/* Cuts a long name short, between characters. */
void name_copy(char *to, size_t bytes, const char *from);

/* These fill `text`, of PHRASE_BYTES, and give it. */

/* "file.c:12", or `otherwise`. */
const char *source_phrase(source where, const char *otherwise, char *text);
/* "task 'scale'", "the copy of 'x' for task 'scale'". */
const char *note_phrase(const note *self, char *text);
/* "stream 'upload' of device 0 (host)", or the device alone. */
const char *note_place(const hd_team *team, const note *self, char *text);

#endif
