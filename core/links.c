#include "links.h"

#include "topology.h"

/* Where the hardware gives no figure. They only rank routes. */
enum { ASSUMED_PCIE_GBPS = 16, ASSUMED_MEMORY_GBPS = 20, SAME_DEVICE_GBPS = 100000 };
enum { PROBE_WORDS = 512 };

typedef struct peer_link {
    hd_link_kind kind; /* when it is direct */
    double gbps;
    struct peer_link *shared; /* slices share their GPU's peer access, and so the fields below */

    device *to, *from; /* set once the check has been emitted */
    point checked;
    void *near, *far; /* what the check copies between. Freeing it would wait for the GPUs, so it stays. */
    bool delivers;    /* belongs to the check */
    atomic_bool failed;
} peer_link;

static peer_link *link_between(const hd_team *team, int to, int from) {
    return &team->links[to * team->device_count + from];
}

static bool on_one_gpu(const device *a, const device *b) {
    return a->backend->is_cuda && a->info.gpu == b->info.gpu;
}

static int first_on_gpu(const hd_team *team, int number) {
    for (int first = 0; first < number; first++)
        if (on_one_gpu(team->devices[first], team->devices[number])) return first;
    return number;
}

static double slower(double a, double b) { return a < b ? a : b; }

static double host_gbps(const device *self) {
    if (!self->site) return ASSUMED_MEMORY_GBPS;
    return self->site->host_gbps > 0 ? self->site->host_gbps : ASSUMED_PCIE_GBPS;
}

static void classify(peer_link *self, const device *to, const device *from) {
    const gpu_site *const a = to->site, *const b = from->site;
    self->kind = a ? HD_LINK_PCIE : HD_LINK_HOST_MEMORY;
    self->gbps = slower(host_gbps(to), host_gbps(from));
    if (on_one_gpu(to, from)) {
        self->kind = HD_LINK_SAME_GPU;
        self->gbps = to->memory_gbps / 2; /* each byte is read and written */
    } else if (a && b && to->machine == from->machine) {
        const double straight = a->nvlink_gbps[b - to->machine->gpus];
        const double switched = a->fabric == b->fabric ? slower(a->switch_gbps, b->switch_gbps) : 0;
        if (straight <= 0 && switched <= 0) return;
        self->kind = straight >= switched ? HD_LINK_NVLINK : HD_LINK_NVSWITCH;
        self->gbps = straight >= switched ? straight : switched;
    }
}

hd_status links_create(hd_team *team) {
    const int count = team->device_count;
    team->links = calloc((size_t)count * (size_t)count, sizeof *team->links);
    if (!team->links) return error_no_memory();
    for (int to = 0; to < count; to++)
        for (int from = 0; from < count; from++) {
            device *const near = team->devices[to];
            const device *const far = team->devices[from];
            peer_link *const self = link_between(team, to, from);
            self->shared = link_between(team, first_on_gpu(team, to), first_on_gpu(team, from));
            classify(self, near, far);
            if (to == from || (!(team->config.flags & HD_NO_PEER) && near->backend == far->backend &&
                               near->backend->can_reach(near, far)))
                near->info.peers |= UINT64_C(1) << from;
        }
    return HD_OK;
}

void links_destroy(hd_team *team) {
    for (int i = 0; team->links && i < team->device_count * team->device_count; i++) {
        const peer_link *const self = &team->links[i];
        if (self->near) self->to->backend->release_probe(self->to, self->near);
        if (self->far) self->from->backend->release_probe(self->from, self->far);
    }
    free(team->links);
}

bool link_is_direct(const hd_team *team, int to, int from) {
    if (to == HD_HOST || from == HD_HOST) return to == from;
    return team->devices[to]->info.peers >> from & 1 &&
           !atomic_load(&link_between(team, to, from)->shared->failed);
}

static hd_link describe(const hd_team *team, int to, int from) {
    if (to == from) return (hd_link){.kind = HD_LINK_SELF, .peer_access = true};
    if (to == HD_HOST || from == HD_HOST) {
        const device *const end = team->devices[to == HD_HOST ? from : to];
        return (hd_link){.kind = end->site ? HD_LINK_PCIE : HD_LINK_HOST_MEMORY, .gbps = host_gbps(end)};
    }
    const peer_link *const self = link_between(team, to, from);
    if (link_is_direct(team, to, from))
        return (hd_link){.kind = (int32_t)self->kind, .peer_access = true, .gbps = self->gbps};
    return (hd_link){.kind = HD_LINK_HOST_STAGED,
                     .gbps = 1 / (1 / host_gbps(team->devices[to]) + 1 / host_gbps(team->devices[from]))};
}

double link_gbps(const hd_team *team, int to, int from) {
    return to == from ? SAME_DEVICE_GBPS : describe(team, to, from).gbps;
}

hd_status hd_team_link_sized(const hd_team *team, int from, int to, hd_link *link, size_t size) {
    if (!team || !link) return error_null("the team or the place for the link");
    hd_status status = from == HD_HOST ? HD_OK : team_check_device(team, from);
    if (!status && to != HD_HOST) status = team_check_device(team, to);
    if (status) return status;
    const hd_link found = describe(team, to, from);
    descriptor_write(link, size, &found, sizeof found);
    return HD_OK;
}

const char *hd_link_kind_name(hd_link_kind kind) {
    switch (kind) {
    case HD_LINK_SELF: return "self";
    case HD_LINK_SAME_GPU: return "same-gpu";
    case HD_LINK_NVLINK: return "nvlink";
    case HD_LINK_NVSWITCH: return "nvswitch";
    case HD_LINK_PCIE: return "pcie";
    case HD_LINK_HOST_STAGED: return "host-staged";
    case HD_LINK_HOST_MEMORY: return "host-memory";
    }
    return "unknown";
}

/* A pattern crosses the link and comes back, since a machine can lose peer reads or peer writes alone. */
static bool round_trip(peer_link *self) {
    const backend *const kind = self->to->backend;
    uint64_t sent[2][PROBE_WORDS] = {{0}}, received[PROBE_WORDS] = {0};
    const size_t bytes = sizeof received;
    for (size_t i = 0; i < PROBE_WORDS; i++) sent[0][i] = scramble(i);
    if (kind->allocate_probe(self->to, bytes, &self->near) ||
        kind->allocate_probe(self->from, 2 * bytes, &self->far))
        return false;
    char *const returned = (char *)self->far + bytes;
    return !kind->copy_probe(self->from, self->far, sent, 2 * bytes) &&
           !kind->copy_probe(self->to, self->near, sent[1], bytes) &&
           !kind->copy_probe(self->to, self->near, self->far, bytes) &&
           !kind->copy_probe(self->to, returned, self->near, bytes) &&
           !kind->copy_probe(self->from, received, returned, bytes) && memcmp(sent[0], received, bytes) == 0;
}

static void run_check(op *work, void *cuda_stream) {
    (void)cuda_stream;
    peer_link *const self = work->owner;
    if (self->to->backend->open_peer(self->to, self->from)) return;
    self->delivers = round_trip(self);
    if (!self->delivers) self->to->backend->close_peer(self->to, self->from);
}

static void retire_check(op *work) {
    peer_link *const self = work->owner;
    atomic_store(&self->failed, !self->delivers);
}

point link_prepare(hd_team *team, int to, int from) {
    if (to == from || !link_is_direct(team, to, from) || on_one_gpu(team->devices[to], team->devices[from]))
        return (point){0};
    peer_link *const self = link_between(team, to, from)->shared;
    op *const work = self->to ? NULL : op_new(team, OP_RUN, to);
    if (!work) return self->checked;
    self->to = team->devices[to];
    self->from = team->devices[from];
    work->name = "the check of a link";
    work->owner = self;
    work->run = run_check;
    work->retire = retire_check;
    self->checked = op_emit_alone(work, RUN_ON_DEVICE_THREAD);
    return self->checked;
}
