/* Runs the work of all GPUs on one thread of its own. Of what streams, events and graphs allow next it draws
 * one at random, and it holds some jobs back, so that whatever does not wait for them goes first. */
#include "parts.h"

#include <sys/prctl.h>
#include <time.h>

enum { MICROSECOND = 1000, SECOND = 1000000000, HELD_BACK_SHARE = 8, LONGEST_HOLD_US = 400 };

struct item {
    job *work;
    int gpu;
    uint64_t serial;
    size_t holders, awaited;
    VEC(item *) followers;
    int64_t due, finished_at;
    TAILQ_ENTRY(item) link;
};

static TAILQ_HEAD(item_list, item) unfinished[DOUBLE_MOST_GPUS];
static VEC(item *) ready, ending;
static uint64_t serial;
static const context *running;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER, changed = PTHREAD_COND_INITIALIZER;

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

job *job_new(double_kernel run, context *where, const void *args, size_t bytes) {
    job *const made = zeroed(sizeof *made + bytes);
    *made = (job){run, where, bytes};
    memcpy(made->args, args, bytes);
    return made;
}

job *job_copy(const job *original) {
    return original ? job_new(original->run, original->where, original->args, original->bytes) : NULL;
}

void item_keep(item **place, item *self) {
    if (self) self->holders++;
    if (*place && !--(*place)->holders) free(*place);
    *place = self;
}

static void release(item *self) {
    if (--self->awaited) return;
    if (!self->work) {
        PUSH(&ending, self);
        return;
    }
    self->due = draw(HELD_BACK_SHARE) ? 0 : now_ns() + (int64_t)draw(LONGEST_HOLD_US) * MICROSECOND;
    PUSH(&ready, self);
    pthread_cond_signal(&has_work);
}

static void finish_ending(void) {
    while (ending.count) {
        item *self = ending.at[--ending.count];
        self->finished_at = now_ns();
        TAILQ_REMOVE(&unfinished[self->gpu], self, link);
        for (size_t i = 0; i < self->followers.count; i++) release(self->followers.at[i]);
        free(self->followers.at);
        free(self->work);
        item_keep(&self, NULL);
        announce_change();
    }
}

/* If none is due, it waits a while and gives NULL. */
static item *take_due(void) {
    const int64_t now = now_ns();
    int64_t earliest = now + SECOND;
    for (size_t i = 0, first = ready.count ? draw(ready.count) : 0; i < ready.count; i++) {
        item **const place = &ready.at[(first + i) % ready.count], *const found = *place;
        if (found->due < earliest) earliest = found->due;
        if (found->due > now) continue;
        *place = ready.at[--ready.count];
        return found;
    }
    pthread_cond_clockwait(&has_work, &big_lock, CLOCK_MONOTONIC,
                           &(struct timespec){earliest / SECOND, earliest % SECOND});
    return NULL;
}

static void run_one(void) {
    HOLD_LOCK;
    item *const next = take_due();
    if (!next) return;
    running = next->work->where;
    const uint32_t pause_us = has_bit(ruined_gpus, next->gpu) ? 0 : next->work->run(next->work->args);
    if (pause_us) {
        next->due = now_ns() + (int64_t)pause_us * MICROSECOND;
        PUSH(&ready, next);
    } else {
        PUSH(&ending, next);
        finish_ending();
    }
}

static void *serve(void *unused) {
    prctl(PR_SET_TIMERSLACK, MICROSECOND);
    for (;;) run_one();
    return unused;
}

__attribute__((constructor)) static void start(void) {
    for (int gpu = 0; gpu < DOUBLE_MOST_GPUS; gpu++) TAILQ_INIT(&unfinished[gpu]);
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, NULL)) abort();
}

item *item_new(int gpu, job *work) {
    item *const made = zeroed(sizeof *made);
    /* The engine holds it too, until it has finished. */
    *made = (item){.work = work, .gpu = gpu, .serial = ++serial, .holders = 2, .awaited = 1};
    TAILQ_INSERT_TAIL(&unfinished[gpu], made, link);
    return made;
}

void item_after(item *self, item *earlier) {
    if (!earlier || earlier->finished_at) return;
    self->awaited++;
    PUSH(&earlier->followers, self);
}

void item_start(item *self) {
    release(self);
    finish_ending();
}

int64_t item_finished_at(const item *self) { return self->finished_at; }
const context *running_context(void) { return running; }
void await_change(void) { pthread_cond_wait(&changed, &big_lock); }
void announce_change(void) { pthread_cond_broadcast(&changed); }

void await_item(item *self) {
    item *kept = NULL;
    item_keep(&kept, self);
    while (kept && !kept->finished_at && !has_bit(ruined_gpus, kept->gpu)) await_change();
    item_keep(&kept, NULL);
}

void await_idle(void) {
    for (int gpu = 0; gpu < DOUBLE_MOST_GPUS; gpu++)
        while (!TAILQ_EMPTY(&unfinished[gpu])) await_change();
}

void await_gpu(int gpu) {
    const uint64_t latest = serial;
    while (!TAILQ_EMPTY(&unfinished[gpu]) && TAILQ_FIRST(&unfinished[gpu])->serial <= latest &&
           !has_bit(ruined_gpus, gpu))
        await_change();
}
