#include "links.h"

#include "call.h"
#include "observe/observer.h"
#include "topology.h"

/* Where the hardware gives no figure. They only rank routes. */
enum { ASSUMED_PCIE_GBPS = 16, ASSUMED_MEMORY_GBPS = 20, SAME_DEVICE_GBPS = 100000 };
enum { PROBE_WORDS = 512 };

typedef struct peer_link {
    struct peer_link *shared; /* slices share their GPU's peer access, and so the fields below */

    device *to, *from; /* set once the check has been emitted */
    point checked;
    void *probe;   /* on `to`, for the check. Freeing it would wait for the GPU, so it stays. */
    bool delivers; /* belongs to the check */
    atomic_bool failed;
} peer_link;

static peer_link *link_between(const hd_team *team, int to, int from) {
    return &team->links[to * team->device_count + from];
}

static bool on_one_gpu(const device *a, const device *b) {
    return a->backend->is_cuda && a->info.gpu == b->info.gpu;
}

int link_first_on_gpu(const hd_team *team, int number) {
    for (int first = 0; first < number; first++)
        if (on_one_gpu(team->devices[first], team->devices[number])) return first;
    return number;
}

static double slower(double a, double b) { return a < b ? a : b; }

static double pcie_gbps(const gpu_site *site) {
    return site->pcie_gbps > 0 ? site->pcie_gbps : ASSUMED_PCIE_GBPS;
}

static double host_gbps(const device *self) {
    if (!self->site) return ASSUMED_MEMORY_GBPS;
    if (self->site->cpu_gbps > 0) return self->site->cpu_gbps;
    return pcie_gbps(self->site);
}

static hd_link host_link(const device *self) {
    const hd_link_kind kind = !self->site                ? HD_LINK_HOST_MEMORY
                              : self->site->cpu_gbps > 0 ? HD_LINK_NVLINK
                                                         : HD_LINK_PCIE;
    return (hd_link){.kind = (int32_t)kind, .gbps = host_gbps(self)};
}

static hd_link direct(hd_link_kind kind, double gbps) {
    return (hd_link){.kind = (int32_t)kind, .peer_access = true, .gbps = gbps};
}

/* What the link is if peer access works. */
static hd_link direct_link(const device *to, const device *from) {
    if (on_one_gpu(to, from)) return direct(HD_LINK_SAME_GPU, to->memory_gbps / 2); /* it reads and writes */
    if (!to->machine || to->machine != from->machine) return direct(HD_LINK_HOST_MEMORY, ASSUMED_MEMORY_GBPS);
    const double straight = to->site->nvlink_gbps[from->site - to->machine->gpus];
    const double switched = slower(to->site->switch_gbps, from->site->switch_gbps);
    if (switched > straight) return direct(HD_LINK_NVSWITCH, switched);
    if (straight > 0) return direct(HD_LINK_NVLINK, straight);
    return direct(HD_LINK_PCIE, slower(pcie_gbps(to->site), pcie_gbps(from->site)));
}

static bool may_be_peers(const device *to, const device *from) {
    if (to->team->config.flags & HD_NO_PEER || to->backend != from->backend) return false;
    /* A file does not record peer access. Over PCIe it is taken to end at the socket, as on many machines. */
    if (!to->backend->is_cuda && direct_link(to, from).kind == HD_LINK_PCIE &&
        to->site->socket != from->site->socket)
        return false;
    return to->backend->can_reach(to, from);
}

hd_status links_create(hd_team *team) {
    const int count = team->device_count;
    team->links = calloc((size_t)count * (size_t)count, sizeof *team->links);
    if (!team->links) return error_no_memory();
    for (int to = 0; to < count; to++)
        for (int from = 0; from < count; from++) {
            link_between(team, to, from)->shared =
                link_between(team, link_first_on_gpu(team, to), link_first_on_gpu(team, from));
            if (to == from || may_be_peers(team->devices[to], team->devices[from]))
                team->devices[to]->info.peers |= UINT64_C(1) << from;
        }
    return HD_OK;
}

void links_destroy(hd_team *team) {
    for (int i = 0; team->links && i < team->device_count * team->device_count; i++) {
        const peer_link *const self = &team->links[i];
        if (self->probe) self->to->backend->release_probe(self->to, self->probe);
    }
    free(team->links);
}

bool link_is_direct(const hd_team *team, int to, int from) {
    if (to == HD_HOST || from == HD_HOST) return to == from;
    return team->devices[to]->info.peers >> from & 1 &&
           !atomic_load(&link_between(team, to, from)->shared->failed);
}

static hd_link describe(const hd_team *team, int to, int from) {
    if (to == from) return direct(HD_LINK_SELF, 0);
    if (to == HD_HOST || from == HD_HOST) return host_link(team->devices[to == HD_HOST ? from : to]);
    if (link_is_direct(team, to, from)) return direct_link(team->devices[to], team->devices[from]);
    return (hd_link){.kind = HD_LINK_HOST_STAGED,
                     .gbps = 1 / (1 / host_gbps(team->devices[to]) + 1 / host_gbps(team->devices[from]))};
}

double link_gbps(const hd_team *team, int to, int from) {
    return to == from ? SAME_DEVICE_GBPS : describe(team, to, from).gbps;
}

static const char *const KIND_NAMES[] = {[HD_LINK_SELF] = "self",
                                         [HD_LINK_SAME_GPU] = "same-gpu",
                                         [HD_LINK_NVLINK] = "nvlink",
                                         [HD_LINK_NVSWITCH] = "nvswitch",
                                         [HD_LINK_PCIE] = "pcie",
                                         [HD_LINK_HOST_STAGED] = "host-staged",
                                         [HD_LINK_HOST_MEMORY] = "host-memory"};

hd_status hd_team_link_sized(const hd_team *team, int from, int to, hd_link *link, size_t size) {
    if (!team || !link) return error_null("the team or the place for the link");
    hd_status status = from == HD_HOST ? HD_OK : team_check_device(team, from);
    if (!status && to != HD_HOST) status = team_check_device(team, to);
    if (status) return status;
    hd_link found = describe(team, to, from);
    found.name = KIND_NAMES[found.kind];
    descriptor_write(link, size, &found, sizeof found);
    return HD_OK;
}

static peer_link *way_back(const peer_link *self) {
    return link_between(self->to->team, self->from->number, self->to->number)->shared;
}

/* A pattern crosses the link and comes back, since a machine can lose peer reads or peer writes alone. */
static bool round_trip(const peer_link *self) {
    const backend *const kind = self->to->backend;
    uint64_t sent[2][PROBE_WORDS] = {{0}}, received[PROBE_WORDS] = {0};
    const size_t bytes = sizeof received;
    for (size_t i = 0; i < PROBE_WORDS; i++) sent[0][i] = scramble(i);
    char *const near = self->probe, *const far = way_back(self)->probe;
    const char *error = kind->copy_probe(self->from, far, sent, 2 * bytes);
    if (!error) error = kind->copy_probe(self->to, near, sent[1], bytes);
    if (!error) error = kind->copy_probe(self->to, near, far, bytes);
    if (!error) error = kind->copy_probe(self->to, far + bytes, near, bytes);
    if (!error) error = kind->copy_probe(self->from, received, far + bytes, bytes);
    if (error)
        team_fault(self->to->team,
                   failure_new(HD_ERR_DEVICE, "the check of the link from %s to %s failed: %s",
                               self->from->label, self->to->label, error));
    return error || memcmp(sent[0], received, bytes) == 0; /* an error proves no loss */
}

/* CUDA may use the access of either end for a copy, so both ways are opened and checked together. Only a loss
 * closes them, as the program may have opened them for itself. */
static void check_both_ways(peer_link *const ways[2]) {
    const backend *const kind = ways[0]->to->backend;
    for (size_t i = 0; i < 2; i++)
        if (kind->allocate_probe(ways[i]->to, sizeof(uint64_t[2][PROBE_WORDS]), &ways[i]->probe)) return;
    for (size_t i = 0; i < 2; i++)
        ways[i]->delivers = link_is_direct(ways[i]->to->team, ways[i]->to->number, ways[i]->from->number) &&
                            !kind->open_peer(ways[i]->to, ways[i]->from);
    if ((!ways[0]->delivers || round_trip(ways[0])) && (!ways[1]->delivers || round_trip(ways[1]))) return;
    for (size_t i = 0; i < 2; i++) {
        if (ways[i]->delivers) kind->close_peer(ways[i]->to, ways[i]->from);
        ways[i]->delivers = false;
    }
}

static void run_check(op *work, void *cuda_stream) {
    (void)cuda_stream;
    pthread_rwlock_rdlock(&work->team->memory_calls);
    check_both_ways((peer_link *[]){work->owner, way_back(work->owner)});
    pthread_rwlock_unlock(&work->team->memory_calls);
}

static void retire_check(op *work) {
    peer_link *const self = work->owner;
    atomic_store(&self->failed, !self->delivers);
    atomic_store(&way_back(self)->failed, !way_back(self)->delivers);
}

point link_prepare(hd_team *team, int to, int from) {
    if (to == from || team->model || !link_is_direct(team, to, from) ||
        on_one_gpu(team->devices[to], team->devices[from]))
        return (point){0};
    peer_link *const self = link_between(team, to, from)->shared;
    peer_link *const back = link_between(team, from, to)->shared;
    op *const work = self->to ? NULL : op_new(team, OP_RUN, to);
    if (!work) return self->checked;
    self->to = back->from = team->devices[to];
    self->from = back->to = team->devices[from];
    work->name = "the check of a link";
    work->owner = self;
    work->run = run_check;
    work->retire = retire_check;
    return self->checked = back->checked = op_emit_alone(work, RUN_ON_DEVICE_THREAD);
}

hd_status hd_team_enable_peer(hd_team *team, int number, int peer) {
    if (!team) return error_null("the team");
    hd_status status = team_check_device(team, number);
    if (!status) status = team_check_device(team, peer);
    if (!status) status = call_forbid_wait(team, "hd_team_enable_peer");
    if (status) return status;
    team_lock(team);
    team_wait_point(team, link_prepare(team, number, peer));
    if (!link_is_direct(team, number, peer))
        status = error_set(HD_ERR_UNSUPPORTED, "%s has no peer access to %s: copy the data over",
                           team_label(team, number), team_label(team, peer));
    else if (team->observer)
        team->observer->peers_enabled[number] |= device_bit(peer);
    return team_leave(team, status);
}
