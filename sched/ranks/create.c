/* Making and ending a runtime across ranks. */
#include "parts.h"
#include "trace/log.h"

#include <stdio.h>

extern hd_place hd_on_rank(int rank); /* the exported twin */

int hd_rank(const hd_runtime *rt) { return rt && rt->ranks ? rt->ranks->own : 0; }
int hd_rank_count(const hd_runtime *rt) { return !rt ? 0 : rt->ranks ? rt->ranks->count : 1; }

const char *hd_ranks_route(const hd_runtime *rt) {
    if (!rt) return NULL;
    if (!rt->ranks) return "none: there is one rank";
    return rt->ranks->is_direct ? "device pointers are handed to MPI" : "staged through pinned memory";
}

static hd_status read_messenger(hd_messenger *by, const hd_messenger *given, size_t size) {
    const hd_status status = descriptor_read(by, sizeof *by, given, size);
    if (status) return status;
    if (!by->send || !by->receive || !by->test || !by->probe || !by->agree || !by->describe || !by->close)
        return error_null("the messenger or one of its functions");
    return HD_OK;
}

static hd_status agree(const hd_messenger *by, int64_t *values, size_t count) {
    const int code = by->agree(by->context, values, count);
    char text[MESSAGE_BYTES] = "";
    if (code) by->describe(by->context, code, text, sizeof text);
    return code ? error_set(code < 0 ? HD_ERR_INVALID : HD_ERR_DEVICE, "%s", text) : HD_OK;
}

/* So that every message names the rank. */
static void label_places(hd_team *team, int rank) {
    for (int number = 0; number < team->device_count; number++) {
        char *const label = team->devices[number]->label;
        snprintf(label + strlen(label), sizeof team->devices[number]->label - strlen(label), " of rank %d",
                 rank);
    }
    snprintf(team->host_label, sizeof team->host_label, "the host of rank %d", rank);
}

static void ranks_free(ranks *self) {
    if (!self) return;
    courier_destroy(self->courier);
    messages_destroy(self);
    for (int rank = 0; self->peers && rank < self->count; rank++) {
        peer *const other = &self->peers[rank];
        while (other->traces.count) free(other->traces.at[--other->traces.count]);
        free(other->traces.at);
        while (other->reports.count) failure_drop(other->reports.at[--other->reports.count].cause);
        free(other->reports.at);
    }
    void *const memory[] = {self->peers,
                            self->sites,
                            self->unsent.all.at,
                            self->own_prints.all.at,
                            self->their_prints.all.at,
                            self->passed_over.at,
                            self->outcomes.at};
    for (size_t i = 0; i < sizeof memory / sizeof *memory; i++) free(memory[i]);
    failure_drop(self->verdict);
    free(self);
}

/* MPI keeps to the first CUDA context that it meets, and a slice's can be current on one thread only. */
static bool can_lend_devices(const hd_team *team) {
    int gpus = 0;
    for (int number = 0; number < team->device_count; number++) {
        const device *const each = team->devices[number];
        if (each->backend->is_cuda && (each->info.kind != HD_DEVICE_GPU || gpus++)) return false;
    }
    return !team->config.memory_bytes; /* a replica that is being sent cannot be evicted */
}

static hd_status prepare(hd_runtime *rt, const hd_messenger *by, ranks **made) {
    hd_team *const team = rt->team;
    if (team->model) return error_set(HD_ERR_UNSUPPORTED, "a model runs in one process");
    ranks *const self = *made = calloc(1, sizeof *self);
    if (!self) return error_no_memory();
    *self = (ranks){.rt = rt,
                    .messenger = *by,
                    .own = by->rank,
                    .count = by->ranks,
                    .peers = calloc((size_t)by->ranks, sizeof(peer)),
                    .is_direct = by->takes_device_memory && can_lend_devices(team),
                    .first_handle = scramble(rt->tasks.first_generation) | UINT64_C(1) << 32};
    self->courier = courier_create(team, by, letters_addressee(self));
    self->sites = seats_survey(self);
    if (!self->peers || !self->courier || !self->sites ||
        !courier_reserve(self->courier, LAST_LETTERS * (size_t)by->ranks))
        return error_no_memory();
    trace_log *const log = team->observer ? team->observer->log : NULL;
    if (log) log->is_part = true;
    self->saves_trace = log && log->path; /* until all agree to follow rank 0 */
    label_places(team, by->rank);
    return HD_OK;
}

/* Gives every rank the worst outcome. */
static hd_status agree_on_start(const hd_messenger *by, hd_status own, ranks *self) {
    enum { WORST, FEWEST_DEVICES, MOST_DEVICES, LACKS_FILE, VALUES };
    const int64_t devices = self ? self->rt->team->device_count : 0;
    int64_t values[VALUES] = {[WORST] = own ? (int64_t)by->rank << 8 | own : INT64_MAX,
                              [FEWEST_DEVICES] = devices,
                              [MOST_DEVICES] = -devices,
                              [LACKS_FILE] = by->rank || !self || !self->saves_trace};
    const hd_status status = agree(by, values, VALUES);
    if (own || status) return own ? own : status;
    const hd_status theirs = (hd_status)(values[WORST] & 0xff);
    if (values[WORST] != INT64_MAX)
        return error_set(theirs, "rank %d could not make its runtime: %s", (int)(values[WORST] >> 8),
                         hd_status_name(theirs));
    if (values[FEWEST_DEVICES] != -values[MOST_DEVICES])
        return error_set(HD_ERR_INVALID,
                         "every rank needs the same number of devices, and they have from %d to %d",
                         (int)values[FEWEST_DEVICES], (int)-values[MOST_DEVICES]);
    if (self) self->saves_trace = !values[LACKS_FILE];
    return HD_OK;
}

static hd_status create(const hd_config *config, size_t size, const hd_messenger *by, hd_runtime **rt) {
    int64_t nothing = 0;
    hd_status status = agree(by, &nothing, 1); /* a messenger that is unfit says so here */
    if (status) return status;
    if (by->rank < 0 || by->rank >= by->ranks || by->local_rank < 0 || by->local_rank >= by->local_ranks)
        status = error_set(HD_ERR_INVALID, "the messenger's rank is not among its ranks");
    if (!rt) status = error_null("the place for the runtime");
    hd_runtime *made = NULL;
    ranks *self = NULL;
    if (!status) status = runtime_create(config, size, (neighbours){by->local_rank, by->local_ranks}, &made);
    if (!status && by->ranks > 1) status = prepare(made, by, &self);
    status = agree_on_start(by, status, self);
    if (!status && self)
        status = agree(by, self->sites, (size_t)by->ranks * (size_t)made->team->device_count);
    /* All leave this at about the same time, which gives their traces one clock. */
    if (!status) status = agree(by, &nothing, 1);
    if (status) {
        ranks_free(self);
        hd_destroy(made);
        return status;
    }
    if (self) {
        team_lock(made->team);
        self->zero_ns = team_clock_ns(made->team);
        made->ranks = self;
        courier_begin(self->courier);
        team_unlock(made->team);
    }
    *rt = made;
    return HD_OK;
}

hd_status hd_create_across_sized(const hd_config *config, size_t size, const hd_messenger *messenger,
                                 size_t messenger_size, hd_runtime **rt) {
    hd_messenger by = {0};
    hd_status status = read_messenger(&by, messenger, messenger_size);
    if (!status) status = create(config, size, &by, rt);
    if ((status || by.ranks == 1) && by.close) by.close(by.context);
    return status;
}

static bool all_have_left(const void *context) {
    const ranks *const self = context;
    for (int rank = 0; rank < self->count; rank++)
        if (rank != self->own && !self->peers[rank].has_left) return courier_is_cut_off(self->courier);
    return true;
}

/* A goodbye is a rank's last letter, so once all are in, nothing is left on its way. */
void ranks_destroy(hd_runtime *rt) {
    ranks *const self = rt->ranks;
    const hd_messenger by = self->messenger;
    ranks_save_trace(self);
    team_lock(rt->team);
    letters_say_goodbye(self);
    team_wait(rt->team, all_have_left, self, FOREVER);
    team_unlock(rt->team);
    courier_destroy(self->courier);
    self->courier = NULL;
    team_lock(rt->team);
    ranks_settle(rt);
    rt->ranks = NULL;
    team_unlock(rt->team);
    ranks_free(self);
    by.close(by.context);
}
