#include "courier.h"

#include <sched.h>
#include <sys/queue.h>

enum {
    TICK_NS = 2 * MILLISECOND,
    KEEP_POLLING_NS = 200 * MICROSECOND,
    SHORTEST_NAP_NS = 20 * MICROSECOND,
    LONGEST_EXPECTANT_NAP_NS = MILLISECOND,
    LONGEST_NAP_NS = 20 * MILLISECOND,
    NAP_SHARE = 16,
    LETTERS_AT_ONCE = 64,
    WARNING_TESTS = 100
};

typedef enum job_kind { POST, POST_CONSTANT, OPEN, SEND, RECEIVE } job_kind;

typedef struct job {
    STAILQ_ENTRY(job) link;
    job_kind kind;
    int rank;
    void *memory, *owner;
    size_t bytes;
    uint64_t request;
} job;
typedef STAILQ_HEAD(jobs, job) jobs;

struct courier {
    hd_team *team;
    hd_messenger messenger;
    addressee to;
    pthread_t thread;
    bell door;
    atomic_bool has_begun, has_orders, is_ending, is_cut_off;
    jobs reserved, orders; /* these need the lock */

    /* These belong to its thread. */
    jobs taken, under_way, done;
    job spare_job; /* for a letter that comes when there is no memory; without `memory` it is free */
    uint64_t spare[LARGEST_PLAIN_LETTER / sizeof(uint64_t)];
    bool has_warned;
    bool is_lost[]; /* for each rank: it is cut off, so no request for it would end */
};

static job *take_first(jobs *queue) {
    job *const first = STAILQ_FIRST(queue);
    if (first) STAILQ_REMOVE_HEAD(queue, link);
    return first;
}

static void job_free(job *each) {
    if (each->kind == POST) free(each->memory);
    free(each);
}

bool courier_reserve(courier *self, size_t count) {
    for (size_t i = 0; i < count; i++) {
        job *const made = calloc(1, sizeof *made);
        if (!made) {
            team_fault_no_memory(self->team);
            return false;
        }
        STAILQ_INSERT_HEAD(&self->reserved, made, link);
    }
    return true;
}

static void order(courier *self, job wanted) {
    job *const each = take_first(&self->reserved);
    if (each) {
        *each = wanted;
        STAILQ_INSERT_TAIL(&self->orders, each, link);
    } else {
        team_fault(self->team,
                   failure_new(HD_ERR_DEVICE, "rank %d has asked for more than it was offered", wanted.rank));
        atomic_store(&self->is_cut_off, true);
        if (wanted.kind == POST) free(wanted.memory);
    }
    courier_alert(self);
}

void courier_alert(courier *self) {
    atomic_store(&self->has_orders, true);
    bell_ring(&self->door);
}

void courier_post(courier *self, int to, void *letter, size_t bytes) {
    order(self, (job){.kind = POST, to, letter, NULL, bytes, 0});
}

void courier_post_constant(courier *self, int to, const void *letter, size_t bytes) {
    order(self, (job){.kind = POST_CONSTANT, to, (void *)letter, NULL, bytes, 0});
}

void courier_send(courier *self, int to, const void *from, size_t bytes, void *owner) {
    order(self, (job){.kind = SEND, to, (void *)from, owner, bytes, 0}); /* it is only read */
}

void courier_receive(courier *self, int from, void *to, size_t bytes, void *owner) {
    order(self, (job){.kind = RECEIVE, from, to, owner, bytes, 0});
}

bool courier_is_cut_off(const courier *self) { return atomic_load(&self->is_cut_off); }

/* False, having faulted the team, if the messenger refused. */
static bool check(courier *self, int code) {
    if (!code) return true;
    char text[MESSAGE_BYTES / 2] = "";
    self->messenger.describe(self->messenger.context, code, text, sizeof text);
    team_fault(self->team, failure_new(HD_ERR_DEVICE, "rank %d has lost touch with the others: %s",
                                       self->messenger.rank, text));
    atomic_store(&self->is_cut_off, true);
    return false;
}

static bool begin(courier *self, job *each) {
    const hd_messenger *const by = &self->messenger;
    const int channel = each->kind == SEND || each->kind == RECEIVE;
    return check(
        self, each->kind != OPEN && each->kind != RECEIVE
                  ? by->send(by->context, each->memory, each->bytes, each->rank, channel, &each->request)
                  : by->receive(by->context, each->memory, each->bytes, each->rank, channel, &each->request));
}

static void begin_taken(courier *self) {
    for (job *each; (each = take_first(&self->taken));)
        if (!courier_is_cut_off(self) && (self->is_lost[each->rank] || begin(self, each)))
            STAILQ_INSERT_TAIL(&self->under_way, each, link);
        else
            job_free(each);
}

/* Without memory the team faults, but the letters that end the run must still be read. */
static job *make_room_for(courier *self, job found) {
    job *made = malloc(sizeof *made);
    found.memory = made ? malloc(found.bytes + 1) : NULL;
    if (!found.memory) {
        free(made);
        team_fault_no_memory(self->team);
        if (found.bytes > sizeof self->spare) atomic_store(&self->is_cut_off, true);
        if (courier_is_cut_off(self) || self->spare_job.memory) return NULL;
        made = &self->spare_job;
        found.memory = self->spare;
    }
    *made = found;
    return made;
}

/* A letter is awaited at once, so that those of one rank are opened in order. */
static bool fetch_letter(courier *self) {
    const hd_messenger *const by = &self->messenger;
    job seen = {.kind = OPEN};
    if (!check(self, by->probe(by->context, &seen.rank, &seen.bytes)) || seen.rank < 0) return false;
    job *const found = make_room_for(self, seen);
    if (!found) return false;
    int is_done = 0;
    for (bool goes_on = begin(self, found);
         goes_on && check(self, by->test(by->context, &found->request, &is_done));) {
        goes_on = !is_done;
        if (goes_on) sched_yield();
    }
    STAILQ_INSERT_TAIL(&self->done, found, link);
    self->is_lost[found->rank] |= !found->bytes;
    return is_done;
}

static void test_under_way(courier *self) {
    jobs tested = STAILQ_HEAD_INITIALIZER(tested);
    STAILQ_CONCAT(&tested, &self->under_way);
    for (job *each; (each = take_first(&tested));) {
        int is_done = self->is_lost[each->rank] && !courier_is_cut_off(self);
        if (!is_done && !courier_is_cut_off(self))
            check(self, self->messenger.test(self->messenger.context, &each->request, &is_done));
        if (!is_done)
            STAILQ_INSERT_TAIL(&self->under_way, each, link);
        else if (each->owner)
            STAILQ_INSERT_TAIL(&self->done, each, link);
        else
            job_free(each);
    }
}

/* One call that failed need not mean that all will. An empty letter tells the others not to wait. */
static void warn_others(courier *self) {
    const hd_messenger *const by = &self->messenger;
    self->has_warned = true;
    for (int rank = 0; rank < by->ranks; rank++) {
        uint64_t request = 0;
        int is_done = rank == by->rank || by->send(by->context, "", 0, rank, 0, &request);
        for (int i = 0; i < WARNING_TESTS && !is_done && !by->test(by->context, &request, &is_done); i++)
            if (!is_done) bell_wait(&self->door, 0, MILLISECOND);
    }
}

/* Gives whether an answer is expected. */
static bool visit(courier *self) {
    team_lock(self->team);
    for (job *each; (each = take_first(&self->done));) {
        const bool is_lent = each == &self->spare_job;
        const bool is_kept =
            each->kind == OPEN && !courier_is_cut_off(self) &&
            self->to.on_letter(self->to.context, each->rank, each->memory, each->bytes, !is_lent);
        if (each->kind != OPEN) self->to.on_piece(each->owner);
        if (each->kind == OPEN && !is_lent && !is_kept) free(each->memory);
        each->memory = NULL;
        if (!is_lent) free(each);
    }
    team_settle(self->team);
    const bool expects = self->to.on_tick(self->to.context);
    atomic_store(&self->has_orders, false);
    STAILQ_CONCAT(&self->taken, &self->orders);
    team_unlock(self->team);
    return expects;
}

/* MPI cannot ring, so it is polled: ever more seldom while nothing happens. */
static void rest(courier *self, int64_t idle_ns, bool expects) {
    const int64_t longest = expects ? LONGEST_EXPECTANT_NAP_NS : LONGEST_NAP_NS;
    const int64_t nap = SHORTEST_NAP_NS + idle_ns / NAP_SHARE;
    const bool is_busy = !STAILQ_EMPTY(&self->under_way);
    if (is_busy && (idle_ns < TICK_NS || self->team->spin_ns))
        sched_yield(); /* cargo moves only while MPI is called */
    else if (!(expects && self->team->spin_ns && idle_ns < KEEP_POLLING_NS))
        bell_wait(&self->door, 0, is_busy ? SHORTEST_NAP_NS : nap < longest ? nap : longest);
}

/* A CUDA-aware MPI works in the context of the thread that calls it, also on the program's own messages. */
static void enter_gpu(hd_team *team) {
    for (int number = 0; number < team->device_count; number++) {
        device *const each = team->devices[number];
        if (each->info.kind != HD_DEVICE_GPU) continue;
        const char *const error = each->backend->enter(each);
        if (error) team_fault(team, failure_new(HD_ERR_DEVICE, "%s failed: %s", each->label, error));
        return;
    }
}

static void *serve(void *context) {
    courier *const self = context;
    thread_name("rank", (size_t)self->messenger.rank);
    thread_sleep_precisely();
    team_unbind_thread(self->team);
    while (!atomic_load(&self->has_begun) && !atomic_load(&self->is_ending))
        bell_wait(&self->door, 0, FOREVER);
    if (atomic_load(&self->has_begun)) enter_gpu(self->team);
    int64_t visited_at = 0, worked_at = 0;
    for (bool expects = false; atomic_load(&self->has_begun);) {
        const bool is_ending = atomic_load(&self->is_ending);
        for (size_t i = 0; i < LETTERS_AT_ONCE && !courier_is_cut_off(self) && fetch_letter(self);) i++;
        test_under_way(self);
        const int64_t now = clock_ns();
        const bool has_news = !STAILQ_EMPTY(&self->done) || atomic_load(&self->has_orders);
        if (has_news || now - visited_at > TICK_NS) {
            expects = visit(self);
            visited_at = now;
            begin_taken(self);
        }
        if (courier_is_cut_off(self) && !self->has_warned) warn_others(self);
        if (has_news)
            worked_at = now;
        else if (is_ending && (STAILQ_EMPTY(&self->under_way) || courier_is_cut_off(self)))
            break;
        else
            rest(self, now - worked_at, expects);
    }
    return NULL;
}

courier *courier_create(hd_team *team, const hd_messenger *messenger, addressee to) {
    courier *const self = calloc(1, sizeof *self + (size_t)messenger->ranks * sizeof(bool));
    if (!self) return NULL;
    self->team = team;
    self->messenger = *messenger;
    self->to = to;
    jobs *const queues[] = {&self->reserved, &self->orders, &self->taken, &self->under_way, &self->done};
    for (size_t i = 0; i < sizeof queues / sizeof *queues; i++) STAILQ_INIT(queues[i]);
    if (!pthread_create(&self->thread, NULL, serve, self)) return self;
    free(self);
    return NULL;
}

void courier_begin(courier *self) {
    atomic_store(&self->has_begun, true);
    bell_ring(&self->door);
}

static void drop_jobs(jobs *left) {
    for (job *each; (each = take_first(left));) job_free(each);
}

void courier_destroy(courier *self) {
    if (!self) return;
    atomic_store(&self->is_ending, true);
    bell_ring(&self->door);
    pthread_join(self->thread, NULL);
    drop_jobs(&self->reserved);
    drop_jobs(&self->orders);
    drop_jobs(&self->taken);
    drop_jobs(&self->under_way); /* only a courier that is cut off leaves any */
    free(self);
}
