#include "courier.h"

#include <sched.h>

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

typedef enum job_kind { POST, OPEN, SEND, RECEIVE } job_kind;

typedef struct job {
    job_kind kind;
    int rank;
    void *memory, *owner;
    size_t bytes;
    uint64_t request;
} job;
typedef VEC(job) jobs;

struct courier {
    hd_team *team;
    hd_messenger messenger;
    addressee to;
    pthread_t thread;
    bell door;
    atomic_bool has_begun, has_orders, is_ending, is_cut_off;
    jobs orders; /* needs the lock */

    /* These belong to its thread. */
    jobs taken, under_way, done;
    bool has_warned;
    bool is_lost[]; /* for each rank: it is cut off, so no request for it would end */
};

static void order(courier *self, job wanted) {
    if (courier_is_cut_off(self) || !vec_push(&self->orders, wanted)) {
        if (!courier_is_cut_off(self)) team_fault_no_memory(self->team);
        atomic_store(&self->is_cut_off, true); /* a gap would pair the wrong messages */
        if (wanted.kind == POST) free(wanted.memory);
    }
    courier_alert(self);
}

void courier_alert(courier *self) {
    atomic_store(&self->has_orders, true);
    bell_ring(&self->door);
}

void courier_post(courier *self, int to, void *letter, size_t bytes) {
    order(self, (job){POST, to, letter, NULL, bytes, 0});
}

void courier_send(courier *self, int to, const void *from, size_t bytes, void *owner) {
    order(self, (job){SEND, to, (void *)from, owner, bytes, 0}); /* it is only read */
}

void courier_receive(courier *self, int from, void *to, size_t bytes, void *owner) {
    order(self, (job){RECEIVE, from, to, owner, bytes, 0});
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

static bool lacks_memory(courier *self) {
    team_fault_no_memory(self->team);
    atomic_store(&self->is_cut_off, true);
    return false;
}

static bool begin(courier *self, job *each) {
    const hd_messenger *const by = &self->messenger;
    const int channel = each->kind == SEND || each->kind == RECEIVE;
    return check(
        self, each->kind == POST || each->kind == SEND
                  ? by->send(by->context, each->memory, each->bytes, each->rank, channel, &each->request)
                  : by->receive(by->context, each->memory, each->bytes, each->rank, channel, &each->request));
}

static void begin_taken(courier *self) {
    if (!vec_reserve(&self->under_way, self->under_way.count + self->taken.count)) lacks_memory(self);
    for (size_t i = 0; i < self->taken.count; i++) {
        job *const each = &self->taken.at[i];
        if (!courier_is_cut_off(self) && (self->is_lost[each->rank] || begin(self, each)))
            self->under_way.at[self->under_way.count++] = *each;
        else if (each->kind == POST)
            free(each->memory);
    }
    self->taken.count = 0;
}

/* A letter is awaited at once, so that those of one rank are opened in order. */
static bool fetch_letter(courier *self) {
    const hd_messenger *const by = &self->messenger;
    job found = {.kind = OPEN};
    if (!check(self, by->probe(by->context, &found.rank, &found.bytes)) || found.rank < 0) return false;
    found.memory = vec_reserve(&self->done, self->done.count + 1) ? malloc(found.bytes + 1) : NULL;
    if (!found.memory) return lacks_memory(self);
    int is_done = 0;
    for (bool goes_on = begin(self, &found);
         goes_on && check(self, by->test(by->context, &found.request, &is_done));) {
        goes_on = !is_done;
        if (goes_on) sched_yield();
    }
    self->done.at[self->done.count++] = found;
    self->is_lost[found.rank] |= !found.bytes;
    return is_done;
}

static void test_under_way(courier *self) {
    size_t kept = 0;
    if (!vec_reserve(&self->done, self->done.count + self->under_way.count)) lacks_memory(self);
    for (size_t i = 0; i < self->under_way.count; i++) {
        job *const each = &self->under_way.at[i];
        int is_done = self->is_lost[each->rank] && !courier_is_cut_off(self);
        if (!is_done && !courier_is_cut_off(self))
            check(self, self->messenger.test(self->messenger.context, &each->request, &is_done));
        if (!is_done)
            self->under_way.at[kept++] = *each;
        else if (each->kind == POST)
            free(each->memory);
        else if (each->owner)
            self->done.at[self->done.count++] = *each;
    }
    self->under_way.count = kept;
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
    for (size_t i = 0; i < self->done.count; i++) {
        const job *const each = &self->done.at[i];
        if (each->kind != OPEN)
            self->to.on_piece(each->owner);
        else if (courier_is_cut_off(self))
            free(each->memory);
        else
            self->to.on_letter(self->to.context, each->rank, each->memory, each->bytes);
    }
    self->done.count = 0;
    team_settle(self->team);
    const bool expects = self->to.on_tick(self->to.context);
    atomic_store(&self->has_orders, false);
    const jobs empty = self->taken;
    self->taken = self->orders;
    self->orders = empty;
    team_unlock(self->team);
    return expects;
}

/* MPI cannot ring, so it is polled: ever more seldom while nothing happens. */
static void rest(courier *self, int64_t idle_ns, bool expects) {
    const int64_t longest = expects ? LONGEST_EXPECTANT_NAP_NS : LONGEST_NAP_NS;
    const int64_t nap = SHORTEST_NAP_NS + idle_ns / NAP_SHARE;
    if (self->under_way.count && (idle_ns < TICK_NS || self->team->spin_ns))
        sched_yield(); /* cargo moves only while MPI is called */
    else if (!(expects && self->team->spin_ns && idle_ns < KEEP_POLLING_NS))
        bell_wait(&self->door, 0, self->under_way.count ? SHORTEST_NAP_NS : nap < longest ? nap : longest);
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
        const bool has_news = self->done.count || atomic_load(&self->has_orders);
        if (has_news || now - visited_at > TICK_NS) {
            expects = visit(self);
            visited_at = now;
            begin_taken(self);
        }
        if (courier_is_cut_off(self) && !self->has_warned) warn_others(self);
        if (has_news)
            worked_at = now;
        else if (is_ending && (!self->under_way.count || courier_is_cut_off(self)))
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
    if (!pthread_create(&self->thread, NULL, serve, self)) return self;
    free(self);
    return NULL;
}

void courier_begin(courier *self) {
    atomic_store(&self->has_begun, true);
    bell_ring(&self->door);
}

static void drop_jobs(jobs *left) {
    for (size_t i = 0; i < left->count; i++)
        if (left->at[i].kind == POST) free(left->at[i].memory);
    free(left->at);
}

void courier_destroy(courier *self) {
    if (!self) return;
    atomic_store(&self->is_ending, true);
    bell_ring(&self->door);
    pthread_join(self->thread, NULL);
    drop_jobs(&self->orders);
    drop_jobs(&self->taken);
    drop_jobs(&self->under_way); /* only a messenger that has failed leaves any */
    free(self->done.at);
    free(self);
}
