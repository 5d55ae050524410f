#include "nccl_model.h"

#include "cuda_nccl.h"

#include <heddle/combine_kernels.h>
#include <heddle/heddle.h>

#include <unistd.h>

atomic_bool nccl_model_fails;

const char *__wrap_nccl_refuses(const hd_team *team, const int *devices, size_t ranks) {
    (void)team, (void)devices, (void)ranks;
    return NULL;
}

int64_t __wrap_nccl_site(const device *gpu) { return (int64_t)(intptr_t)gpu; }

static size_t element_bytes(nccl_type type) {
    return type <= NCCL_U8 ? 1 : type == NCCL_I32 || type == NCCL_U32 || type == NCCL_F32 ? 4 : 8;
}

static void combine(const nccl_call *how, void *into, const void *from, size_t count) {
    static const hd_combine combines[] = {HD_SUM, HD_PRODUCT, HD_MAX, HD_MIN};
    const int type = how->type == NCCL_F32 ? HD_F32 : how->type == NCCL_F64 ? HD_F64 : (int)how->type;
    combine_cpu((int)combines[how->combine], type, into, from, count);
}

/* `each` has one call for every rank. */
static const char *run_collective(const nccl_call *const *each, size_t ranks) {
    const nccl_call *const first = each[0];
    const size_t bytes = first->count * element_bytes(first->type);
    const size_t shards = first->verb == NCCL_ALL_GATHER || first->verb == NCCL_REDUCE_SCATTER ? ranks : 1;
    for (size_t rank = 0; rank < ranks; rank++)
        if (!each[rank] || each[rank]->verb != first->verb || each[rank]->count != first->count ||
            each[rank]->peer != first->peer || each[rank]->type != first->type)
            return "the ranks disagree";
    char *const whole = bytes && shards ? malloc(shards * bytes) : NULL;
    if (!whole) return "a call is empty, or memory ran out";
    for (size_t rank = 0; rank < ranks; rank++) {
        if (first->verb == NCCL_ALL_GATHER)
            memcpy(whole + rank * bytes, each[rank]->from, bytes);
        else if (rank == (first->verb == NCCL_BROADCAST ? first->peer : 0))
            memcpy(whole, each[rank]->from, shards * bytes);
        else if (first->verb != NCCL_BROADCAST)
            combine(first, whole, each[rank]->from, shards * first->count);
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        if (first->verb == NCCL_REDUCE_SCATTER)
            memcpy(each[rank]->to, whole + rank * bytes, bytes);
        else if (first->verb != NCCL_REDUCE || rank == first->peer)
            memcpy(each[rank]->to, whole, shards * bytes);
    }
    free(whole);
    return NULL;
}

static const char *run_transfer(const nccl_call *one, const nccl_call *calls, size_t count) {
    for (const nccl_call *other = calls; other < calls + count; other++) {
        if (other->verb == one->verb || other->rank != one->peer || other->peer != one->rank) continue;
        if (one->verb == NCCL_SEND) memcpy(other->to, one->from, one->count * element_bytes(one->type));
        return other->count == one->count ? NULL : "a send and its receive disagree";
    }
    return "a send or receive has no partner";
}

static const char *run_group(size_t ranks, const nccl_call *calls, size_t count) {
    const nccl_call *rounds[HD_MAX_DEVICES][HD_MAX_DEVICES] = {0};
    size_t made[HD_MAX_DEVICES] = {0}, round_count = 0;
    const char *error = NULL;

    for (const nccl_call *call = calls; count && !error && call < calls + count; call++) {
        if (call->verb >= NCCL_SEND)
            error = run_transfer(call, calls, count);
        else
            rounds[made[call->rank]++][call->rank] = call;
        round_count = max_size(round_count, made[call->rank]);
    }
    for (size_t round = 0; !error && round < round_count; round++)
        error = rounds[round][0] ? run_collective(rounds[round], ranks) : "the ranks disagree";
    return error;
}

/* Where the runtimes of one clique, which are threads here, bring their calls. An id is the address of one.
 */
typedef struct meeting {
    VEC(nccl_call) calls;
    size_t ranks_present, groups_done;
    const char *error;
    struct meeting *next;
} meeting;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static meeting *meetings; /* kept to the end, as a runtime may leave before the others */

const char *__wrap_nccl_make_id(nccl_clique *self) {
    if (self->has_id) return NULL;
    meeting *const made = calloc(1, sizeof *made);
    if (!made) return "memory ran out";
    pthread_mutex_lock(&lock);
    made->next = meetings;
    meetings = made;
    pthread_mutex_unlock(&lock);
    memcpy(self->id.bytes, &made, sizeof(meeting *));
    self->has_id = true;
    return NULL;
}

/* Like NCCL, it waits for all ranks. */
static const char *meet(nccl_clique *self, const nccl_call *calls, size_t count) {
    meeting *place = NULL;
    memcpy(&place, self->id.bytes, sizeof(meeting *));
    pthread_mutex_lock(&lock);
    const size_t done = place->groups_done;
    for (size_t i = 0; i < count; i++)
        if (!self->devices[calls[i].rank] || !vec_push(&place->calls, calls[i])) abort();
    for (size_t rank = 0; rank < self->ranks; rank++) place->ranks_present += self->devices[rank] != NULL;
    if (place->ranks_present == self->ranks) {
        place->error = run_group(self->ranks, place->calls.at, place->calls.count);
        place->calls.count = place->ranks_present = 0;
        place->groups_done++;
    }
    while (place->groups_done == done && !team_faulted(self->devices[self->first]->team)) {
        pthread_mutex_unlock(&lock);
        usleep(50);
        pthread_mutex_lock(&lock);
    }
    const char *const error = place->groups_done == done ? "aborted" : place->error;
    pthread_mutex_unlock(&lock);
    return error;
}

const char *__wrap_nccl_issue(nccl_clique *self, const nccl_call *calls, size_t count) {
    if (atomic_load(&nccl_model_fails) && self->first == 0) {
        atomic_store(&self->failed, true);
        return "out of order";
    }
    return self->has_id ? meet(self, calls, count) : run_group(self->ranks, calls, count);
}
