/* The few entry points that are needed have not changed since NCCL 2.7, or across processes 2.14, so they are
 * declared here, and a build needs no NCCL. */
#include "cuda_nccl.h"

#include "stream.h"
#include "topology.h"

#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

typedef struct ncclComm *communicator;

/* An ncclConfig_t as version 2.14 had it, which later ones accept. */
typedef struct settings {
    size_t size;
    unsigned magic, version;
    int blocks, unused;
} settings;

enum { SYSTEM_ERROR = 2, IN_PROGRESS = 7, WATCH_EVERY_NS = 10 * MILLISECOND };

/* Each gives an ncclResult_t. */
static struct {
    const char *(*ncclGetErrorString)(int result);
    int (*ncclCommInitAll)(communicator *made, int count, const int *gpus);
    int (*ncclGetUniqueId)(nccl_id *made);
    int (*ncclCommInitRankConfig)(communicator *made, int ranks, nccl_id id, int rank, settings *how);
    int (*ncclCommDestroy)(communicator self);
    int (*ncclCommAbort)(communicator self);
    int (*ncclCommGetAsyncError)(communicator self, int *result);
    int (*ncclGroupStart)(void);
    int (*ncclGroupEnd)(void);
    int (*ncclBroadcast)(const void *from, void *to, size_t count, nccl_type type, int root,
                         communicator self, void *stream);
    int (*ncclAllGather)(const void *from, void *to, size_t count, nccl_type type, communicator self,
                         void *stream);
    int (*ncclReduce)(const void *from, void *to, size_t count, nccl_type type, nccl_combine combine,
                      int root, communicator self, void *stream);
    int (*ncclAllReduce)(const void *from, void *to, size_t count, nccl_type type, nccl_combine combine,
                         communicator self, void *stream);
    int (*ncclReduceScatter)(const void *from, void *to, size_t count, nccl_type type, nccl_combine combine,
                             communicator self, void *stream);
    int (*ncclSend)(const void *from, size_t count, nccl_type type, int peer, communicator self,
                    void *stream);
    int (*ncclRecv)(void *to, size_t count, nccl_type type, int peer, communicator self, void *stream);
} nccl;

static char load_error[MESSAGE_BYTES / 2];
static pthread_once_t once = PTHREAD_ONCE_INIT;

static bool load_if_there(void *library, const char *name, void *function_pointer) {
    void *const address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address;
}

static void load(void *library, const char *name, void *function_pointer) {
    if (!load_if_there(library, name, function_pointer))
        snprintf(load_error, sizeof load_error, "libnccl.so.2 is too old: it lacks %s", name);
}

#define LOAD(name) load(library, #name, &nccl.name)

static void load_all(void) {
    void *const library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(load_error, sizeof load_error, "it is not installed (%s)", dlerror());
        return;
    }
    LOAD(ncclGetErrorString);
    LOAD(ncclCommInitAll);
    LOAD(ncclGetUniqueId);
    load_if_there(library, "ncclCommInitRankConfig", &nccl.ncclCommInitRankConfig);
    LOAD(ncclCommDestroy);
    LOAD(ncclCommAbort);
    LOAD(ncclCommGetAsyncError);
    LOAD(ncclGroupStart);
    LOAD(ncclGroupEnd);
    LOAD(ncclBroadcast);
    LOAD(ncclAllGather);
    LOAD(ncclReduce);
    LOAD(ncclAllReduce);
    LOAD(ncclReduceScatter);
    LOAD(ncclSend);
    LOAD(ncclRecv);
}

const char *nccl_refuses(const hd_team *team, const int *devices, size_t ranks) {
    for (size_t rank = 0; rank < ranks; rank++) {
        const hd_device_info *const info = &team->devices[devices[rank]]->info;
        if (info->kind != HD_DEVICE_GPU) return "it needs whole GPUs, not slices, contexts or host devices";
        for (size_t other = 0; other < rank; other++)
            if (team->devices[devices[other]]->info.gpu == info->gpu) return "two ranks are on one GPU";
    }
    pthread_once(&once, load_all);
    return *load_error ? load_error : NULL;
}

int64_t nccl_site(const device *gpu) {
    if (nccl_refuses(gpu->team, &gpu->number, 1) || !nccl.ncclCommInitRankConfig || !gpu->site) return 0;
    char host[HOST_NAME_MAX + 1] = "";
    const char *name = getenv("NCCL_HOSTID");
    if (!name) name = gethostname(host, HOST_NAME_MAX) ? "" : host;
    const pci_address *const at = &gpu->site->address;
    uint64_t site = scramble((uint64_t)at->domain << 32 | at->bus << 16 | at->device);
    for (; *name; name++) site = scramble(site + (unsigned char)*name);
    return (int64_t)(site >> 2) + 1;
}

const char *nccl_make_id(nccl_clique *self) {
    const int result = self->has_id ? 0 : nccl.ncclGetUniqueId(&self->id);
    self->has_id = !result;
    return result ? nccl.ncclGetErrorString(result) : NULL;
}

static hd_team *team_of(const nccl_clique *self) { return self->devices[self->first]->team; }

/* The first error that any communicator has had, once none is busy. */
static int settle(const nccl_clique *self) {
    for (size_t rank = 0; rank < self->ranks; rank++) {
        for (int state = self->devices[rank] ? IN_PROGRESS : 0; state;) {
            const int result = nccl.ncclCommGetAsyncError(self->communicators[rank], &state);
            if (result || (state && state != IN_PROGRESS)) return result ? result : state;
            if (state && team_faulted(team_of(self))) return SYSTEM_ERROR;
            if (state) sched_yield();
        }
    }
    return 0;
}

static bool is_error(int result) { return result && result != IN_PROGRESS; }

/* After an error, ending a group launches nothing. */
static int end_group(const nccl_clique *self, int so_far) {
    const int ended = nccl.ncclGroupEnd();
    return is_error(so_far) ? so_far : is_error(ended) ? ended : settle(self);
}

static int open_in_one_process(nccl_clique *self) {
    int gpus[HD_MAX_DEVICES];
    communicator made[HD_MAX_DEVICES] = {0};
    for (size_t rank = 0; rank < self->ranks; rank++) gpus[rank] = self->devices[rank]->info.gpu;
    const int result = nccl.ncclCommInitAll(made, (int)self->ranks, gpus);
    if (!result) memcpy(self->communicators, made, sizeof made);
    return result;
}

/* These communicators never block, or a process that has failed would hold the others for ever. */
static int open_across_processes(nccl_clique *self) {
    settings how = {.size = sizeof how, .magic = 0xcafebeef, .version = 21400, .blocks = 0};
    int result = nccl.ncclGroupStart();
    if (result) return result;
    for (size_t rank = 0; !is_error(result) && rank < self->ranks; rank++) {
        if (!self->devices[rank]) continue;
        worker_enter(self->devices[self->first]->owner, self->devices[rank]);
        result = nccl.ncclCommInitRankConfig(&self->communicators[rank], (int)self->ranks, self->id,
                                             (int)rank, &how);
    }
    return end_group(self, result);
}

static int add_to_group(const nccl_clique *self, const nccl_call *call) {
    communicator own = self->communicators[call->rank];
    void *const stream = self->streams[call->rank]->stream->native;
    const int peer = (int)call->peer;
    switch (call->verb) {
    case NCCL_BROADCAST:
        return nccl.ncclBroadcast(call->from, call->to, call->count, call->type, peer, own, stream);
    case NCCL_ALL_GATHER:
        return nccl.ncclAllGather(call->from, call->to, call->count, call->type, own, stream);
    case NCCL_REDUCE:
        return nccl.ncclReduce(call->from, call->to, call->count, call->type, call->combine, peer, own,
                               stream);
    case NCCL_ALL_REDUCE:
        return nccl.ncclAllReduce(call->from, call->to, call->count, call->type, call->combine, own, stream);
    case NCCL_REDUCE_SCATTER:
        return nccl.ncclReduceScatter(call->from, call->to, call->count, call->type, call->combine, own,
                                      stream);
    case NCCL_SEND: return nccl.ncclSend(call->from, call->count, call->type, peer, own, stream);
    default: return nccl.ncclRecv(call->to, call->count, call->type, peer, own, stream);
    }
}

static int issue_group(const nccl_clique *self, const nccl_call *calls, size_t count) {
    int result = nccl.ncclGroupStart();
    if (result) return result;
    for (size_t i = 0; !is_error(result) && i < count; i++) result = add_to_group(self, &calls[i]);
    return end_group(self, result);
}

/* NCCL visits each GPU, and need not come back to this thread's. */
static void return_to_own_device(const nccl_clique *self) {
    device *const own = self->devices[self->first];
    own->owner->entered = NULL;
    worker_enter(own->owner, own);
}

static void end_communicators(nccl_clique *self, int (*end)(communicator self)) {
    for (size_t rank = 0; rank < self->ranks; rank++) {
        if (self->communicators[rank]) end(self->communicators[rank]);
        self->communicators[rank] = NULL;
    }
}

static bool try_to_claim(nccl_clique *self) { return !atomic_exchange(&self->is_in_use, true); }

static void claim(nccl_clique *self) {
    while (!try_to_claim(self)) sched_yield();
}

static void let_go(nccl_clique *self) { atomic_store(&self->is_in_use, false); }

static void note_failure(nccl_clique *self, int result) {
    snprintf(self->error, sizeof self->error, "%s", nccl.ncclGetErrorString(result));
    atomic_store(&self->failed, true);
    /* Some ranks may have started and would wait for ever. Aborting also cuts short earlier operations, whose
     * results have been promised, so nothing can be trusted from here on. */
    if (self->communicators[self->first])
        team_fault(team_of(self), failure_new(HD_ERR_DEVICE, "NCCL failed: %s", self->error));
}

static bool is_under_way(const nccl_clique *self) {
    for (size_t rank = 0; rank < self->ranks; rank++)
        if (self->communicators[rank] && atomic_load(&self->streams[rank]->finished) < self->last_group[rank])
            return true;
    return false;
}

/* Kernels wait for ever for a rank that has failed, and only an abort ends them. That takes a thread of its
 * own, as any other may be waiting for those kernels to free memory. */
static void *watch(void *context) {
    nccl_clique *const self = context;
    thread_name("nccl", self->first);
    team_unbind_thread(team_of(self));
    for (int64_t rest_ns = FOREVER; !atomic_load(&self->is_closing);) {
        bell_wait(&self->watchers_door, 0, rest_ns);
        rest_ns = WATCH_EVERY_NS;
        if (!try_to_claim(self)) continue;
        if (is_under_way(self)) {
            const int result = settle(self);
            if (result) note_failure(self, result);
            if (team_faulted(team_of(self))) end_communicators(self, nccl.ncclCommAbort);
        } else {
            rest_ns = FOREVER;
        }
        self->is_watched = rest_ns != FOREVER;
        let_go(self);
    }
    return NULL;
}

static int open_communicators(nccl_clique *self) {
    if (!self->has_watcher) self->has_watcher = !pthread_create(&self->watcher, NULL, watch, self);
    if (!self->has_watcher) return SYSTEM_ERROR;
    return self->has_id ? open_across_processes(self) : open_in_one_process(self);
}

static void issue_claimed(nccl_clique *self, const nccl_call *calls, size_t count) {
    int result = self->communicators[self->first] ? settle(self) : open_communicators(self);
    if (!result) result = issue_group(self, calls, count);
    if (result) {
        note_failure(self, result);
        end_communicators(self, nccl.ncclCommAbort);
        return;
    }
    for (size_t rank = 0; rank < self->ranks; rank++)
        if (self->streams[rank]) self->last_group[rank] = atomic_load(&self->streams[rank]->recorded) + 1;
    if (!self->is_watched) bell_ring(&self->watchers_door);
    self->is_watched = true;
}

const char *nccl_issue(nccl_clique *self, const nccl_call *calls, size_t count) {
    hd_team *const team = team_of(self);
    /* Across processes a group waits for the others, who may first need something allocated here. */
    const bool excludes_frees = !self->has_id && self->ranks > 1;
    if (excludes_frees) pthread_rwlock_wrlock(&team->memory_calls);
    claim(self);
    if (!atomic_load(&self->failed) && !team_faulted(team)) issue_claimed(self, calls, count);
    let_go(self);
    if (excludes_frees) pthread_rwlock_unlock(&team->memory_calls);
    return_to_own_device(self);
    return atomic_load(&self->failed) ? self->error : NULL;
}

void nccl_end(nccl_clique *self) {
    atomic_store(&self->is_closing, true);
    bell_ring(&self->watchers_door);
    if (self->has_watcher) pthread_join(self->watcher, NULL);
    end_communicators(self, team_faulted(team_of(self)) ? nccl.ncclCommAbort : nccl.ncclCommDestroy);
}

void nccl_close(nccl_clique *self) {
    nccl_end(self);
    return_to_own_device(self);
}
