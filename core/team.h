/* The team: its devices and threads, and the lock under which ops are emitted and retired. */
#ifndef HEDDLE_TEAM_H
#define HEDDLE_TEAM_H

#include "backend.h"
#include "host_blocks.h"
#include "memory_pool.h"
#include "slots.h"
#include "thread_pool.h"

/* One thread of the OpenMP team. */
typedef struct worker {
    _Alignas(CACHE_LINE) bell door;
    _Atomic int64_t alarm_ns; /* 0 for none */
    _Alignas(CACHE_LINE) size_t number;
    device *entered;
    uint64_t retire_round_seen;
} worker;

typedef enum direction { UPLOAD, DOWNLOAD, FROM_PEER, DIRECTIONS } direction;

/* A timed event. */
typedef struct timer {
    void *event; /* made by the device's thread */
    size_t references;
    int64_t modelled_ns;
    struct timer *next, *next_free;
} timer;

/* A timed event that has been reached, and when by the team's clock. */
typedef struct time_anchor {
    void *event;
    int64_t ns;
} time_anchor;

struct device {
    hd_team *team;
    const backend *backend;
    void *native;
    worker *owner;
    int number;
    size_t own_bytes;    /* its share of the free memory; 0 for all that `info` says */
    size_t task_streams; /* that the scheduler spreads tasks over */
    char label[64];      /* for messages */
    hd_device_info info;
    struct topology *machine;    /* that it is or plays a GPU of; NULL for a plain host device */
    const struct gpu_site *site; /* in `machine` */
    double memory_gbps;          /* of a GPU */

    _Alignas(CACHE_LINE) op_channel inbox;

    /* These belong to its thread. */
    _Alignas(CACHE_LINE) struct stream *active;
    VEC(void *) new_events[2]; /* untimed and timed */
    time_anchor anchor;
    _Atomic uint64_t waits_issued, waits_overtaken;

    /* These need the lock. */
    _Alignas(CACHE_LINE) struct stream *streams;
    op_queue outbox;
    size_t in_outbox;
    timeline *copy_streams[DIRECTIONS][2]; /* by urgency */
    timer *timers, *free_timers;
    hd_counters counters;
    memory_pool memory, staging[DIRECTIONS];
    thread_pool offload_pool; /* for target regions, which block their thread */
};

typedef struct waiter waiter;

enum { PRESSING_SPIN_NS = 30 * MILLISECOND };

struct hd_team {
    hd_config config; /* with the defaults filled in */
    device *devices[HD_MAX_DEVICES];
    int device_count;
    struct peer_link *links; /* one for each ordered pair of devices */
    device *pinner;          /* whose backend allocates pinned memory */
    int64_t spin_ns;         /* before a thread sleeps; 0 where cores are scarce */
    cpu_set_t cores;         /* that its threads may use; empty if Linux does not tell */
    size_t core_count;
    bool openmp_binds;
    neighbours neighbours;
    char host_label[32]; /* for messages */
    int64_t born_ns;
    struct observer *observer; /* these two are NULL unless asked for */
    struct model *model;
    bool is_dry;    /* the model's ops do not run */
    bool annotates; /* for a profiler */
    pthread_t thread;
    bool thread_started;
    worker workers[HD_MAX_DEVICES];
    thread_pool task_pool, copy_pool;
    /* Shared by calls that allocate or free. One may wait for a GPU and hold up launches meanwhile, so NCCL
     * has this alone while it launches kernels that wait for each other. */
    pthread_rwlock_t memory_calls;

    _Alignas(CACHE_LINE) _Atomic(failure *) fault; /* once set, no body or copy runs */
    /* It faulted for lack of memory, so waits and edges may be missing. From then on nothing is bound or
     * freed, and no wait ends, while any op is in flight. */
    atomic_bool lacks_waits;
    atomic_bool stopping;

    _Alignas(CACHE_LINE) op_channel finished; /* whoever has the lock retires them */
    atomic_bool poked, alarm_rang;
    _Atomic uint64_t retire_round;

    /* One waiting thread sleeps on this bell, and retires and binds for threads that are busy launching. */
    _Alignas(CACHE_LINE) bell steward_door;
    atomic_bool has_steward;
    /* Unfinished launches of many small tasks, and waits by hand for a GPU. Waking a thread takes as long as
     * a thousand such tasks, so while there are any, threads spin for longer. */
    atomic_size_t pressing_ops;

    _Alignas(CACHE_LINE) pthread_mutex_t lock;
    waiter *waiters;
    void (*on_progress)(void *context); /* the scheduler's binder */
    void *progress_context;

    size_t ops_in_flight;
    heap unconcluded;       /* ops that have retired since there were gaps */
    uint64_t full_outboxes; /* one bit for each device */
    uint64_t bind_order, mark_epoch;
    op *free_ops;
    VEC(op *) all_ops;
    vector_clock *free_clocks;
    timeline *idle_timelines;
    VEC(timeline *) single_timelines;

    memory_pool host_memory, managed_memory;
    host_blocks host_blocks;
    hd_counters host_counters;
    uint64_t tasks_submitted;

    /* What users make through streams.h. */
    slots user_streams, user_events;
    uint64_t events_made;
    VEC(block *) user_memory; /* by address */
    failure *orphan_failure;  /* of a stream that was destroyed */
};

hd_status team_create(const hd_config *config, size_t size, neighbours on_machine, hd_team **team);
/* For backends. NULL, with the error set, if there is no room. */
device *team_add_device(hd_team *team, const backend *kind, hd_status *status);
/* Sets what depends on the devices found. */
void team_fit_to_devices(hd_team *team);
/* At the start of each of the team's threads. It gets all of the team's cores, whichever its starter had. */
void team_unbind_thread(const hd_team *team);
/* Starts the OpenMP team and returns once its devices are open. */
hd_status team_start(hd_team *team, const char *spec_text);
void team_stop(hd_team *team);
/* Issues and polls the ops of the worker's devices until the team stops. */
void worker_serve(hd_team *team, worker *self, size_t worker_count);
void worker_enter(worker *self, device *target);
/* With the lock. Has the worker set `alarm_rang` and poke the team after a while. */
void worker_set_alarm(worker *self, int64_t delay_ns, bool may_postpone);
/* With the lock. Ops go to the device's thread in batches, the last of them in team_unlock. */
void device_post(device *target, op *work);
void team_send_posted(hd_team *team);
/* Ops are about to come: the device's thread wakes while they are bound, which takes about as long. */
void device_expect_work(const device *target);

static inline uint64_t device_bit(int number) { return number == HD_HOST ? 0 : UINT64_C(1) << number; }
/* Since the team was made. With a model it needs the lock. */
int64_t team_clock_ns(const hd_team *team);
/* What the host's memory is taken to hold. */
static inline size_t team_host_bytes(const hd_team *team) {
    return team->is_dry ? (size_t)1 << 45 : physical_memory();
}
hd_status team_check_device(const hd_team *team, int number);
const char *team_label(const hd_team *team, int number);
static inline hd_counters *team_counters(hd_team *team, int number) {
    return number == HD_HOST ? &team->host_counters : &team->devices[number]->counters;
}
static inline memory_pool *team_memory(hd_team *team, int number) {
    return number == HD_HOST ? &team->host_memory : &team->devices[number]->memory;
}

/* ---- progress.c ---- */

void team_lock(hd_team *team);
/* First retires what has finished, lets the scheduler bind, and wakes the waiters that may go on. */
void team_unlock(hd_team *team);
/* All of that but letting go. */
void team_settle(hd_team *team);
/* For a caller that has changed nothing that a waiter, the binder or a device could act on. */
void team_unlock_quietly(hd_team *team);
/* team_unlock, passing `status` through. */
hd_status team_leave(hd_team *team, hd_status status);
/* With the lock, which it lends out meanwhile. `ready` runs under the lock, on any thread.
 * False if `limit_ns` passed first. */
bool team_wait(hd_team *team, bool (*ready)(const void *context), const void *context, int64_t limit_ns);
/* team_wait in a function of the user's, which the observers get to see. */
bool team_await(hd_team *team, const char *function, bool (*ready)(const void *context), const void *context,
                int64_t limit_ns);
static inline int64_t team_timeout_ns(const hd_team *team) {
    return team->config.timeout > 0 ? (int64_t)(team->config.timeout * SECOND) : FOREVER;
}
bool point_retired(const void *when);
void team_wait_point(hd_team *team, point when);
/* False if no op was in flight. */
bool team_wait_idle(hd_team *team);

/* From any thread. A runner reports ops of one timeline, and later makes progress. */
void team_report_finished(hd_team *team, op_queue batch);
void team_make_progress(hd_team *team);
/* Leaves that to another thread if one is at hand. A worker calls it after each poll; only a call that is not
 * `hurried` is sure to have an effect. */
void team_delegate_progress(hd_team *team, worker *self, bool hurried);
/* Has the waiters look again. */
void team_poke(hd_team *team);
void timeline_ring_watchers(hd_team *team, timeline *line);
/* Takes over `cause`, and gives the team's first fault. */
failure *team_fault(hd_team *team, failure *cause);
void team_fault_no_memory(hd_team *team);
static inline failure *team_faulted(hd_team *team) { return atomic_load(&team->fault); }
static inline bool team_lacks_waits(const hd_team *team) { return atomic_load(&team->lacks_waits); }

#endif
