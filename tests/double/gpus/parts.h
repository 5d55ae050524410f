/* What the files of the double share. One lock guards all of it, and every function here needs that. */
#ifndef TESTS_DOUBLE_PARTS_H
#define TESTS_DOUBLE_PARTS_H

#include "double.h"
#include "vec.h"

#include <cuda.h>
#include <pthread.h>
#include <string.h>
#include <sys/queue.h>

#pragma GCC visibility push(hidden)

enum { MULTIPROCESSORS = 132, PCI_DOMAIN = 0xd0, FIRST_BUS = 0x40 };

/* The head of whatever has a handle. It is never freed, so a stale handle always shows. */
typedef struct object {
    double_kind kind;
    bool is_alive;
    struct object *older;
} object;

typedef struct CUctx_st {
    object head;
    int gpu;
    struct CUctx_st *home; /* which owns its memory: itself, or the primary one of a green context */
    CUstream legacy;
    VEC(CUstream) blocking_streams;
} context;

/* A kernel, copy or fill. */
typedef struct job {
    double_kernel run;
    context *where;
    size_t bytes;
    _Alignas(max_align_t) char args[];
} job;

/* A job, or a mere mark, in the order of all work. */
typedef struct item item;

typedef struct capture capture;

typedef struct CUstream_st {
    object head;
    context *where;
    bool is_blocking;
    int priority;
    item *tail;
    capture *capture;
    CUgraphNode last_captured;
} stream;

typedef struct CUgraphNode_st {
    CUgraph graph;
    size_t number;
    CUgraphNodeType type;
    job *work;
    CUgraph child;
    VEC(size_t) after;
} node;

typedef struct CUgraph_st {
    object head;
    VEC(node *) nodes;
} graph;

/* ---- calls.c ---- */

extern pthread_mutex_t big_lock;
int take_lock(void);
void drop_lock(const int *held);
/* Counts the call, and gives the error that it must fail with. `where` may be NULL. */
CUresult admit(const char *function, const context *where);
void forget_calls(void);
CUresult misuse(CUresult result, const char *rule);

void *zeroed(size_t bytes);
void *object_new(double_kind kind, size_t bytes);
void object_end(object *self);
CUresult object_check(const void *handle, double_kind kind);

#define PUSH(vector, value)                                                                                  \
    if (!vec_push(vector, value)) abort()
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const CUresult failed = (call);                                                                      \
        if (failed) return failed;                                                                           \
    } while (0)
/* Until the function returns. */
#define HOLD_LOCK __attribute__((cleanup(drop_lock), unused)) const int held = take_lock()
#define ENTER(where)                                                                                         \
    HOLD_LOCK;                                                                                               \
    TRY(admit(__func__, where))
#define ENTER_IN_CONTEXT                                                                                     \
    ENTER(current_context());                                                                                \
    if (!current_context()) return misuse(CUDA_ERROR_INVALID_CONTEXT, "no context is current")

/* ---- machine.c ---- */

extern double_machine machine;
extern uint32_t ruined_gpus;
uint64_t draw(uint64_t below);
void ruin(int gpu);
static inline bool has_bit(uint32_t set, int gpu) { return set >> gpu & 1; }

/* ---- contexts.c ---- */

context *current_context(void);
context *primary_context(int gpu);
bool has_access(const context *from, const context *owner);

/* ---- engine.c ---- */

job *job_new(double_kernel run, context *where, const void *args, size_t bytes);
job *job_copy(const job *original);
/* Takes the job, which may be NULL. The item starts once item_start has been called and all that it was put
 * behind has finished. The caller holds it. */
item *item_new(int gpu, job *work);
void item_after(item *self, item *earlier);
void item_start(item *self);
/* Makes `*place` hold `self` instead. Either may be NULL. */
void item_keep(item **place, item *self);
/* 0 while it has not. */
int64_t item_finished_at(const item *self);
/* These let go of the lock meanwhile. */
void await_item(item *self);
void await_gpu(int gpu);
void await_idle(void);
void await_change(void);
void announce_change(void);
/* Of the job that is running. */
const context *running_context(void);

/* ---- memory.c ---- */

/* Some thread is waiting to free memory of this GPU. */
bool is_being_freed_on(int gpu);

/* ---- streams.c ---- */

/* Turns the handle of a default stream into the stream, and admits the call. */
CUresult stream_admit(const char *function, CUstream *handle);
/* Takes the job, and enqueues or captures it. */
CUresult stream_add(stream *self, CUgraphNodeType type, job *work);
/* The same, never captured, and behind `earlier` too. Either may be NULL. */
void stream_append(stream *self, job *work, item *earlier);

/* ---- capture.c ---- */

CUresult capture_add(stream *self, CUgraphNodeType type, job *work);
/* Makes the stream follow a captured event. */
CUresult capture_join(stream *self, capture *other, CUgraphNode last);
/* Invalidates it, and gives the error. */
CUresult capture_spoil(capture *self, CUresult why);
/* For calls that may synchronise. */
CUresult captures_allow_unsafe_call(void);
CUresult captures_allow_waiting_for(int gpu);

/* ---- graphs.c ---- */

node *graph_add(graph *self, CUgraphNodeType type, job *work, const CUgraphNode *after, size_t count);
void graph_end(graph *self);

#pragma GCC visibility pop
#endif
