/* NCCL's communicators and groups. */
#include "nccl_parts.h"

#include <unistd.h>

enum { LAUNCH_GAP_US = 100, MOST_POLLS_TO_LAUNCH = 4, NCCL_MIN = 3 };

static _Thread_local struct {
    size_t depth;
    nccl_result error;
    VEC(communicator *) made, used;
} group;

static nccl_result refuse(nccl_result result, const char *rule) {
    misuse(CUDA_SUCCESS, rule);
    return result;
}

static nccl_result admitted(const char *function) {
    return admit(function, NULL) ? NCCL_SYSTEM_ERROR : NCCL_OK;
}

const char *ncclGetErrorString(nccl_result result) {
    switch (result) {
    case NCCL_CUDA_ERROR: return "unhandled cuda error";
    case NCCL_SYSTEM_ERROR: return "unhandled system error";
    case NCCL_REMOTE_ERROR: return "remote process exited or there was a network error";
    default: return "invalid usage";
    }
}

/* ---- Communicators ---- */

static clique *clique_new(void) {
    static VEC(clique *) all;
    clique *const made = zeroed(sizeof *made);
    PUSH(&all, made);
    return made;
}

nccl_result ncclGetUniqueId(unique_id *id) {
    HOLD_LOCK;
    if (admitted(__func__)) return NCCL_SYSTEM_ERROR;
    const clique *const made = clique_new();
    *id = (unique_id){0};
    memcpy(id->bytes, (const void *)&made, sizeof(clique *));
    return NCCL_OK;
}

static communicator *join(clique *all, int ranks, int rank, int gpu, bool blocks) {
    communicator *const made = object_new(DOUBLE_COMMUNICATOR, sizeof *made);
    *made = (communicator){made->head, all, rank, gpu, pthread_self(), .blocks = blocks};
    if (all->members[rank] || (all->joined && all->ranks != ranks))
        all->error = refuse(NCCL_INVALID_USAGE, "the ranks of an NCCL communicator disagree");
    for (int other = 0; other < ranks; other++)
        if (all->members[other] && all->members[other]->gpu == gpu)
            all->error = refuse(NCCL_INVALID_USAGE, "two NCCL ranks are on one GPU");
    if (has_bit(ruined_gpus, gpu)) made->error = NCCL_CUDA_ERROR;
    all->ranks = ranks;
    all->members[rank] = made;
    all->joined++;
    announce_change();
    return made;
}

static nccl_result state_of(const communicator *self) {
    if (self->error || self->clique->error) return self->error ? self->error : self->clique->error;
    return self->clique->joined < self->clique->ranks || self->polls_to_launch ? NCCL_IN_PROGRESS : NCCL_OK;
}

nccl_result ncclCommInitAll(communicator **made, int count, const int *gpus) {
    HOLD_LOCK;
    if (admitted(__func__)) return NCCL_SYSTEM_ERROR;
    clique *const all = clique_new();
    nccl_result result = NCCL_OK;
    for (int rank = 0; rank < count; rank++) made[rank] = join(all, count, rank, gpus[rank], true);
    for (int rank = 0; !result && rank < count; rank++) result = state_of(made[rank]);
    for (int rank = 0; result && rank < count; rank++) object_end(&made[rank]->head);
    return result;
}

static nccl_result end_group(void);

/* Notes an error for the end of the group. Outside a group, a call is one by itself. */
static nccl_result end_call(nccl_result result) {
    if (!group.error) group.error = result;
    return group.depth ? result : end_group();
}

nccl_result ncclCommInitRankConfig(communicator **made, int ranks, unique_id id, int rank,
                                   const nccl_config *config) {
    HOLD_LOCK;
    clique *all = NULL;
    memcpy((void *)&all, id.bytes, sizeof(clique *));
    if (admitted(__func__)) return end_call(NCCL_SYSTEM_ERROR);
    if (!all || rank < 0 || rank >= ranks || ranks > DOUBLE_MOST_GPUS || !current_context() ||
        config->magic != NCCL_MAGIC || config->size < sizeof *config)
        return end_call(refuse(NCCL_INVALID_ARGUMENT, "an NCCL communicator has a bad id, rank or setting"));
    *made = join(all, ranks, rank, current_context()->gpu, config->blocking);
    PUSH(&group.made, *made);
    return end_call(NCCL_OK);
}

nccl_result ncclCommGetAsyncError(communicator *self, nccl_result *state) {
    HOLD_LOCK;
    if (object_check(self, DOUBLE_COMMUNICATOR)) return NCCL_INVALID_ARGUMENT;
    if (admitted(__func__)) self->error = NCCL_SYSTEM_ERROR;
    if (self->polls_to_launch && !--self->polls_to_launch) launch_calls(self);
    *state = state_of(self);
    return NCCL_OK;
}

nccl_result ncclCommAbort(communicator *self) {
    HOLD_LOCK;
    if (object_check(self, DOUBLE_COMMUNICATOR)) return NCCL_INVALID_ARGUMENT;
    object_end(&self->head);
    return admitted(__func__);
}

/* Unlike an abort, it waits for the kernels, however long they take. */
nccl_result ncclCommDestroy(communicator *self) {
    HOLD_LOCK;
    if (object_check(self, DOUBLE_COMMUNICATOR)) return NCCL_INVALID_ARGUMENT;
    await_item(self->last_kernel);
    object_end(&self->head);
    return admitted(__func__);
}

/* ---- Groups ---- */

/* A thread that frees memory keeps others from launching until its GPU is idle. If that GPU already has its
 * kernel, which waits for this one, that is never. */
static bool is_held_up_by_a_free(void) {
    for (size_t i = 0; i < group.used.count; i++)
        if (is_being_freed_on(group.used.at[i]->gpu)) return true;
    return false;
}

static nccl_result launch_rank_by_rank(void) {
    nccl_result result = NCCL_OK;
    for (size_t i = 0; i < group.used.count && (!result || result == NCCL_IN_PROGRESS); i++) {
        communicator *const each = group.used.at[i];
        if (!each->blocks) {
            each->polls_to_launch = 1 + draw(MOST_POLLS_TO_LAUNCH);
            result = NCCL_IN_PROGRESS;
            continue;
        }
        if (i) {
            pthread_mutex_unlock(&big_lock);
            usleep(LAUNCH_GAP_US);
            pthread_mutex_lock(&big_lock);
        }
        while (is_held_up_by_a_free()) await_change();
        result = launch_calls(each);
    }
    return result;
}

static nccl_result end_group(void) {
    nccl_result result = group.error;
    if (!result && group.made.count && group.used.count)
        result = refuse(NCCL_INVALID_USAGE, "an NCCL group both makes and uses communicators");
    if (!result) result = launch_rank_by_rank();
    for (size_t i = 0; i < group.used.count; i++)
        if (!group.used.at[i]->polls_to_launch) group.used.at[i]->unlaunched.count = 0;
    for (size_t i = 0; !result && i < group.made.count; i++) {
        const communicator *const each = group.made.at[i];
        while (each->blocks && state_of(each) == NCCL_IN_PROGRESS) await_change();
        result = each->blocks ? state_of(each) : NCCL_IN_PROGRESS;
    }
    free((void *)group.made.at);
    free((void *)group.used.at);
    memset(&group, 0, sizeof group);
    return result;
}

nccl_result ncclGroupStart(void) {
    HOLD_LOCK;
    if (admitted(__func__)) return NCCL_SYSTEM_ERROR;
    group.depth++;
    return NCCL_OK;
}

nccl_result ncclGroupEnd(void) {
    HOLD_LOCK;
    if (!group.depth) return refuse(NCCL_INVALID_USAGE, "an NCCL group ends that has not begun");
    group.depth--;
    return end_call(admitted(__func__));
}

/* ---- Operations ---- */

static bool drives_several(const communicator *self) {
    for (int rank = 0; rank < self->clique->ranks; rank++)
        if (rank != self->rank && pthread_equal(self->clique->members[rank]->maker, self->maker)) return true;
    return false;
}

static nccl_result check(const char *function, call *wanted) {
    const communicator *const on = wanted->on;
    if (object_check(on, DOUBLE_COMMUNICATOR)) return NCCL_INVALID_ARGUMENT;
    if (state_of(on) == NCCL_IN_PROGRESS)
        return refuse(NCCL_INVALID_ARGUMENT, "an NCCL communicator is used while it is in progress");
    if (state_of(on)) return state_of(on);
    if (stream_admit(function, &wanted->line)) return NCCL_CUDA_ERROR;
    /* The real one hangs. */
    if (!group.depth && drives_several(on))
        return refuse(NCCL_INVALID_USAGE, "one thread calls NCCL for several GPUs without a group");
    if (wanted->line->where != primary_context(on->gpu))
        return refuse(NCCL_CUDA_ERROR, "an NCCL call has a stream of another device");
    if (wanted->line->capture) return refuse(NCCL_INVALID_USAGE, "the double cannot capture NCCL calls");
    if (wanted->peer < 0 || wanted->peer >= on->clique->ranks || wanted->type < 0 ||
        wanted->type == NCCL_FLOAT16 || wanted->type > NCCL_FLOAT64 || wanted->combine > NCCL_MIN)
        return refuse(NCCL_INVALID_ARGUMENT, "an NCCL call has a bad root, peer, type or operation");
    return NCCL_OK;
}

static nccl_result add(const char *function, call wanted) {
    HOLD_LOCK;
    const nccl_result result = check(function, &wanted);
    if (result) return end_call(result);
    communicator *const on = wanted.on;
    wanted.turn = wanted.verb == SEND      ? on->sends[wanted.peer]++
                  : wanted.verb == RECEIVE ? on->receives[wanted.peer]++
                                           : on->collectives++;
    if (!on->unlaunched.count) PUSH(&group.used, on);
    PUSH(&on->unlaunched, wanted);
    return end_call(NCCL_OK);
}

nccl_result ncclBroadcast(const void *from, void *to, size_t count, int type, int root, communicator *self,
                          CUstream line) {
    return add(__func__, (call){BROADCAST, from, to, count, type, .peer = root, .on = self, .line = line});
}

nccl_result ncclAllGather(const void *from, void *to, size_t count, int type, communicator *self,
                          CUstream line) {
    return add(__func__, (call){ALL_GATHER, from, to, count, type, .on = self, .line = line});
}

nccl_result ncclReduce(const void *from, void *to, size_t count, int type, int combine, int root,
                       communicator *self, CUstream line) {
    return add(__func__, (call){REDUCE, from, to, count, type, combine, root, .on = self, .line = line});
}

nccl_result ncclAllReduce(const void *from, void *to, size_t count, int type, int combine, communicator *self,
                          CUstream line) {
    return add(__func__, (call){ALL_REDUCE, from, to, count, type, combine, .on = self, .line = line});
}

nccl_result ncclReduceScatter(const void *from, void *to, size_t count, int type, int combine,
                              communicator *self, CUstream line) {
    return add(__func__, (call){REDUCE_SCATTER, from, to, count, type, combine, .on = self, .line = line});
}

nccl_result ncclSend(const void *from, size_t count, int type, int peer, communicator *self, CUstream line) {
    return add(__func__, (call){SEND, from, NULL, count, type, .peer = peer, .on = self, .line = line});
}

nccl_result ncclRecv(void *to, size_t count, int type, int peer, communicator *self, CUstream line) {
    return add(__func__, (call){RECEIVE, NULL, to, count, type, .peer = peer, .on = self, .line = line});
}
