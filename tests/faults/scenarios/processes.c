/* Sharing with another process, and ranks as threads. */
#include "failing.h"
#include "network.h"
#include "scene.h"

#include <heddle/ipc.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct offer {
    hd_ipc_handle datum, there, back;
    bool is_made;
} offer;

/* To the other process, which plays the other side with no call failing, until this one has ended. */
static int line;

static void tell(const void *message, size_t bytes) {
    if (send(line, message, bytes, MSG_NOSIGNAL) != (ssize_t)bytes) _exit(2);
}

static void hear(void *message, size_t bytes) {
    if (recv(line, message, bytes, MSG_WAITALL) != (ssize_t)bytes) _exit(2);
}

typedef struct side {
    hd_ipc_datum datum;
    hd_ipc_event there, back;
    offer offer;
    bool has_imported;
} side;

static pid_t other_process;

static hd_status stir_shared(scene *s, const side *self, uint32_t salt) {
    return hd_submit(s->rt,
                     &(hd_task_desc){.cpu = stir,
                                     .on = hd_on_device(1),
                                     .args = &salt,
                                     .args_bytes = sizeof salt,
                                     .uses = {hd_rw(self->datum.data), hd_read(self->datum.data)},
                                     .group = s->group},
                     NULL);
}

static void expect_shared(scene *s, const side *self, uint32_t value) {
    hd_view view;
    uint32_t expected[ITEMS];
    for (size_t i = 0; i < ITEMS; i++) expected[i] = value;
    WAIT(hd_acquire(s->rt, hd_read(self->datum.data), &view));
    compare("shared data", view.ptr, expected, ITEMS);
    DO(hd_release(s->rt, self->datum.data));
}

static void make_offer(scene *s, side *self) {
    DO(hd_ipc_alloc(s->rt, &(hd_data_desc){.name = "shared", .bytes = BYTES}, &self->datum));
    self->offer.datum = self->datum.handle;
    hd_ipc_event_desc event = {.name = "event", .data = &self->datum.data, .data_count = 1};
    DO(hd_ipc_event_create(s->rt, &event, &self->there, &self->offer.there));
    event.recorder = other_process;
    DO(hd_ipc_event_create(s->rt, &event, &self->back, &self->offer.back));
    self->offer.is_made = true;
}

static void export(scene *s) {
    hd_task before;
    side self = {0};
    begin(s, (hd_config){0});
    make_offer(s, &self);
    tell(&self.offer, sizeof self.offer);
    hear(&self.has_imported, sizeof self.has_imported);
    if (!self.has_imported) return;
    DO(stir_shared(s, &self, 1));
    DO(hd_submit(s->rt, &(hd_task_desc){.cpu = do_nothing, .on = hd_on_host()}, &before));
    DO(hd_ipc_submit_record(s->rt, self.there, &(hd_ipc_order){.after = &before, .after_count = 1}, NULL));
    DO(hd_ipc_submit_wait(s->rt, self.back, 0, &(hd_ipc_order){.group = s->group}, NULL));
    expect_shared(s, &self, 1 * 4 + 2);
    DO(hd_ipc_event_destroy(s->rt, self.there));
    DO(hd_free(s->rt, self.datum.data));
    finish(s);
}

static void take_offer(scene *s, side *self) {
    DO(hd_ipc_import(s->rt, &self->offer.datum, (hd_place){0}, &self->datum));
    DO(hd_ipc_event_import(s->rt, &self->offer.there, &self->there));
    DO(hd_ipc_event_import(s->rt, &self->offer.back, &self->back));
    self->has_imported = true;
}

static void import(scene *s) {
    hd_stream stream;
    side self = {0};
    begin(s, (hd_config){0});
    hear(&self.offer, sizeof self.offer);
    if (self.offer.is_made) take_offer(s, &self);
    tell(&self.has_imported, sizeof self.has_imported);
    if (!self.has_imported) return;
    DO(hd_stream_create(s->team, 0, 0, &stream));
    DO(hd_ipc_submit_wait(s->rt, self.there, 1, &(hd_ipc_order){stream, .group = s->group}, NULL));
    expect_shared(s, &self, 1);
    DO(stir_shared(s, &self, 2));
    DO(hd_ipc_submit_record(s->rt, self.back, &(hd_ipc_order){.stream = stream}, NULL));
    finish(s);
}

static void start_other_process(void (*role)(scene *s)) {
    int ends[2];
    const pid_t own = getpid();
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || (other_process = fork()) < 0) complain("cannot fork");
    line = ends[!other_process];
    close(ends[!!other_process]);
    if (other_process) return;
    other_process = own;
    for (;;) {
        alarm(600); /* the process that it waits for has a shorter one */
        plan_failure((plan){0});
        run_scene(role, (upset){.comes_from_afar = true}, 0);
    }
}

static void start_importer(void) { start_other_process(import); }
static void start_exporter(void) { start_other_process(export); }

SCENARIO(exporting, NO_MODEL, .prepare = start_importer) { export(s); }

SCENARIO(importing, NO_MODEL, .prepare = start_exporter) { import(s); }

/* ---- Ranks ---- */

static network *net;
static test_options network_options;

const test_options *options(void) { return &network_options; }

static void share_work(scene *s) {
    enum { CARGO_BYTES = 9000 }; /* too much for a letter */
    vector *all[3], *cargo[2];
    const hd_partition *halves;
    hd_array array;
    hd_task task;
    DO(adopt(s));
    for (size_t i = 0; i < 2; i++) DO(wrapped_vector(s, BYTES, &all[i]));
    DO(new_vector(s, (hd_data_desc){.owner = hd_on_rank(1)}, &all[2]));
    DO(hd_submit(s->rt, &(hd_task_desc){.cpu = do_nothing, .uses = {hd_rw(all[0]->data)}}, &task));
    for (size_t i = 0; i < 4; i++)
        DO(submit_stir(s, all[(i + 1) % 3], all[i % 3], (hd_task_desc){.after = &task, .after_count = !i}));
    for (size_t i = 0; i < 2; i++) DO(wrapped_vector(s, CARGO_BYTES, &cargo[i]));
    for (size_t i = 0; i < 2; i++) DO(submit_stir(s, cargo[i], cargo[!i], (hd_task_desc){0}));
    DO(hd_collective(s->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_BARRIER,
                                                  .ranks = 2,
                                                  .devices = (int[]){0, 0},
                                                  .inputs = (hd_data[]){all[0]->data, all[1]->data}}));
    DO(hd_partition_create(s->rt, all[0]->data, &(hd_partition_desc){.columns.parts = 2}, &halves));
    DO(hd_submit(s->rt, &(hd_task_desc){.cpu = do_nothing, .uses = {hd_rw(halves->parts[1].data)}}, NULL));
    DO(hd_array_create(s->rt, &(hd_array_desc){.element_bytes = 4, .rows = ITEMS, .halo = 1}, &array));
    DO(hd_array_scatter(s->rt, array, all[1]->data));
    DO(hd_array_submit(s->rt,
                       &(hd_task_desc){.cpu = do_nothing, .uses = {hd_shard_use(array, HD_READ | HD_HALO)}}));
    DO(hd_array_gather(s->rt, array, all[1]->data));
    DO(hd_set_owner(s->rt, all[2]->data, 0));
    DO(submit_stir(s, all[2], all[1], (hd_task_desc){0}));
    DO(hd_forget_copies(s->rt, all[1]->data));
    WAIT(hd_task_wait(s->rt, task));
    finish(s);
    hd_trace *trace = NULL;
    if (!(s->upset.flags & HD_TRACE)) return;
    DO(hd_ranks_trace_take(s->rt, &trace));
    write_and_free_trace(s, trace);
}

static void (*work_of_ranks)(scene *s);

static void play_rank(scene *s) {
    const hd_config config = config_of(s, (hd_config){.devices = "host:1"});
    const hd_messenger messenger = messenger_of(net, s->rank);
    if (went_well(s, hd_create_across(&config, &messenger, &s->rt), "hd_create_across") && work_of_ranks)
        work_of_ranks(s);
    end(s);
}

static void *play_second_rank(void *how) {
    run_scene(play_rank, *(const upset *)how, 1);
    return NULL;
}

static void play_ranks(scene *s, void (*work)(scene *s), bool is_direct) {
    pthread_t second;
    s->upset.cancel_at = 0; /* every rank would have to, at the same place in its program */
    upset how = s->upset;
    work_of_ranks = work;
    network_options.direct = is_direct;
    net = new_network(MOST_RANKS, how.seed);
    if (pthread_create(&second, NULL, play_second_rank, &how)) complain("cannot start a rank");
    if (!work) arm(true);
    play_rank(s);
    pthread_join(second, NULL);
    if (open_networks()) complain("a messenger was not closed");
}

SCENARIO(creating_ranks, NO_MODEL | ONLY_FAULTS) { play_ranks(s, NULL, false); }

SCENARIO(staged_ranks, NO_MODEL) { play_ranks(s, share_work, false); }

SCENARIO(direct_ranks, NO_MODEL) { play_ranks(s, share_work, true); }
