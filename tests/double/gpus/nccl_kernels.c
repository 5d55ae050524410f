/* NCCL's kernels. Each holds its stream until those of the other ranks run too, or it is aborted. */
#include "nccl_parts.h"

#include <heddle/combine_kernels.h>
#include <heddle/heddle.h>

enum { POLL_US = 50, POLLS_TO_NOTICE_A_CUT = 400 };

typedef struct kernel {
    communicator *on;
    size_t count, polls;
    bool has_begun;
    call calls[];
} kernel;

static uint32_t cut_gpus;

void double_cut_nccl(int gpu) {
    HOLD_LOCK;
    cut_gpus |= 1U << gpu;
}

static size_t bytes_of(const call *self) {
    static const size_t sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8};
    return self->count * sizes[self->type];
}

static bool is_root(const call *self) { return self->peer == self->on->rank; }

static bool reaches_buffers(const call *self) {
    const size_t bytes = bytes_of(self), all = bytes * (size_t)self->on->clique->ranks;
    const bool reads = self->verb != RECEIVE && (self->verb != BROADCAST || is_root(self));
    const bool writes = self->verb != SEND && (self->verb != REDUCE || is_root(self));
    return (!reads || double_reaches(self->from, self->verb == REDUCE_SCATTER ? all : bytes)) &&
           (!writes || double_reaches(self->to, self->verb == ALL_GATHER ? all : bytes));
}

/* The call of that rank's running kernel that goes with `own`. */
static call *partner(const call *own, int rank) {
    const communicator *const other = own->on->clique->members[rank];
    if (!other->head.is_alive || other->is_cut || has_bit(ruined_gpus, other->gpu)) return NULL;
    for (size_t i = 0; i < other->running.count; i++) {
        call *const each = &other->running.at[i];
        const bool fits = own->verb < SEND
                              ? each->verb < SEND
                              : each->verb >= SEND && each->verb != own->verb && each->peer == own->on->rank;
        if (fits && each->turn == own->turn && !each->is_done) return each;
    }
    return NULL;
}

static bool agree(const call *a, const call *b) {
    if (bytes_of(a) == bytes_of(b) && (a->verb >= SEND || (a->verb == b->verb && a->type == b->type &&
                                                           a->combine == b->combine && a->peer == b->peer)))
        return true;
    misuse(CUDA_SUCCESS, "the ranks of an NCCL operation disagree");
    return false;
}

static void try_transfer(call *own) {
    call *const other = partner(own, own->peer);
    if (!other) return;
    if (agree(own, other))
        memmove((own->verb == SEND ? other : own)->to, (own->verb == SEND ? own : other)->from,
                bytes_of(own));
    own->is_done = other->is_done = true;
}

static void combine(const call *how, void *into, const void *from, size_t count) {
    static const hd_combine combines[] = {HD_SUM, HD_PRODUCT, HD_MAX, HD_MIN};
    combine_cpu((int)combines[how->combine], how->type > NCCL_FLOAT16 ? how->type - 1 : how->type, into, from,
                count);
}

static void run_collective(call *const *each, size_t ranks) {
    const call *const first = each[0];
    const size_t bytes = bytes_of(first);
    const size_t shards = first->verb == ALL_GATHER || first->verb == REDUCE_SCATTER ? ranks : 1;
    char *const whole = zeroed(shards * bytes + 1);
    for (size_t rank = 0; rank < ranks; rank++) {
        if (first->verb == ALL_GATHER)
            memcpy(whole + rank * bytes, each[rank]->from, bytes);
        else if (first->verb == BROADCAST ? is_root(each[rank]) : rank == 0)
            memcpy(whole, each[rank]->from, shards * bytes);
        else if (first->verb != BROADCAST)
            combine(first, whole, each[rank]->from, shards * first->count);
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        if (first->verb == REDUCE_SCATTER)
            memcpy(each[rank]->to, whole + rank * bytes, bytes);
        else if (first->verb != REDUCE || is_root(each[rank]))
            memcpy(each[rank]->to, whole, shards * bytes);
    }
    free(whole);
}

static void try_collective(call *own) {
    const int ranks = own->on->clique->ranks;
    call *each[DOUBLE_MOST_GPUS] = {own};
    bool all_agree = true;
    for (int rank = 0; rank < ranks; rank++) {
        each[rank] = partner(own, rank);
        if (!each[rank]) return;
        all_agree &= agree(own, each[rank]);
    }
    if (all_agree) run_collective(each, (size_t)ranks);
    for (int rank = 0; rank < ranks; rank++) each[rank]->is_done = true;
}

static bool begin(kernel *self) {
    communicator *const on = self->on;
    self->has_begun = true;
    for (size_t i = 0; i < self->count; i++) {
        if (!reaches_buffers(&self->calls[i])) return false;
        PUSH(&on->running, self->calls[i]);
    }
    if (has_bit(cut_gpus, on->gpu)) {
        cut_gpus &= ~(1U << on->gpu);
        on->is_cut = true;
    }
    return true;
}

static uint32_t run_kernel(void *args) {
    kernel *const self = args;
    communicator *const on = self->on;
    if (!on->head.is_alive || (!self->has_begun && !begin(self))) return 0;
    if (on->is_cut && ++self->polls == POLLS_TO_NOTICE_A_CUT) on->error = NCCL_REMOTE_ERROR;
    bool all_done = true;
    for (size_t i = 0; i < on->running.count; i++) {
        call *const each = &on->running.at[i];
        if (!each->is_done && !on->is_cut) (each->verb >= SEND ? try_transfer : try_collective)(each);
        all_done &= each->is_done;
    }
    if (all_done) on->running.count = 0;
    return all_done ? 0 : POLL_US;
}

nccl_result launch_calls(communicator *self) {
    const size_t count = self->unlaunched.count, bytes = sizeof(kernel) + count * sizeof(call);
    if (!count) return NCCL_OK;
    self->unlaunched.count = 0;
    stream *const line = self->unlaunched.at[0].line;
    if (admit("ncclLaunchKernel", line->where)) return self->error = NCCL_CUDA_ERROR;
    kernel *const made = zeroed(bytes);
    *made = (kernel){.on = self, .count = count};
    memcpy(made->calls, self->unlaunched.at, count * sizeof(call));
    stream_append(line, job_new(run_kernel, line->where, made, bytes), self->last_kernel);
    item_keep(&self->last_kernel, line->tail);
    free(made);
    return NCCL_OK;
}
