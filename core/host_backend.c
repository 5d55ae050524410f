/* Devices on the CPU, each with memory of its own, so that a missing copy or wait shows as it would on GPUs.
 */
#include "host_streams.h"
#include "ipc_memory.h"
#include "topology.h"

#include <stdio.h>

enum { ALIGNMENT = 256 /* as from cudaMalloc */, POISON = 0xa5, POISONED_BYTES = 1 << 20 };

static host_engine *shared_engine(const device *self) {
    for (int number = 0; number < self->number; number++)
        if (!self->team->devices[number]->backend->is_cuda) return self->team->devices[number]->native;
    return NULL;
}

static device *add_device(hd_team *team, hd_status *status) {
    device *const added = team_add_device(team, &host_backend, status);
    if (!added) return NULL;
    added->info = (hd_device_info){.name = "host device",
                                   .memory_bytes = team_host_bytes(team),
                                   .kind = HD_DEVICE_HOST,
                                   .gpu = -1,
                                   .numa_node = UNKNOWN_PLACE};
    snprintf(added->label, sizeof added->label, "device %d (host)", added->number);
    added->native = shared_engine(added);
    if (!added->native) added->native = host_engine_create(team->config.shuffle);
    if (added->native) return added;
    *status = error_no_memory();
    return NULL;
}

static void play_gpu(device *self, topology *machine, const gpu_site *site) {
    self->machine = machine;
    self->site = site;
    self->info.numa_node = site->numa_node;
    if (site->memory_bytes) self->info.memory_bytes = min_size(site->memory_bytes, self->info.memory_bytes);
    snprintf(self->info.name, sizeof self->info.name, "host device playing %s", site->model);
}

/* The first of the devices owns the topology. */
static hd_status add_from_file(hd_team *team, const spec_part *part) {
    char *const path = strndup(part->file, part->file_length);
    topology *const machine = calloc(1, sizeof *machine);
    hd_status status = HD_OK;
    if (path && machine)
        status = topology_read_file(path, machine);
    else
        status = error_no_memory();
    free(path);
    size_t playing = 0;
    for (device *added; !status && playing < machine->count && (added = add_device(team, &status)); playing++)
        play_gpu(added, machine, &machine->gpus[playing]);
    if (!playing) free(machine);
    return status;
}

static hd_status add_devices(hd_team *team, const spec_part *part) {
    if (part->file) return add_from_file(team, part);
    hd_status status = HD_OK;
    for (size_t i = 0; !status && i < part->count; i++) add_device(team, &status);
    return status;
}

static void remove_device(device *self) {
    if (self->native && !shared_engine(self)) host_engine_destroy(self->native);
    if (self->machine && self->site == self->machine->gpus) free(self->machine);
}

static const char *enter(device *self) {
    (void)self;
    return NULL;
}

static bool can_reach(const device *self, const device *peer) { return self->native == peer->native; }

static const char *open_peer(device *self, const device *peer) {
    (void)self;
    (void)peer;
    return NULL;
}

static void close_peer(device *self, const device *peer) {
    (void)self;
    (void)peer;
}

static const char *copy_probe(device *self, void *to, const void *from, size_t bytes) {
    (void)self;
    memcpy(to, from, bytes);
    return NULL;
}

/* Fresh pages are zeros, which would hide a read of what nobody wrote. Poisoning all of a large block would
 * touch every page, so that is left to shuffled runs. */
static const char *allocate(device *self, size_t bytes, void **memory) {
    if (posix_memalign(memory, ALIGNMENT, bytes)) return "out of memory";
    memset(*memory, POISON, self->team->config.shuffle ? bytes : min_size(bytes, POISONED_BYTES));
    return NULL;
}

static void release_shared(device *self, void *memory) {
    (void)self;
    free(memory);
}

const backend host_backend = {
    .task_streams = 4,
    .tasks_ahead = 4,
    .sharing = &host_sharing,
    .add_devices = add_devices,
    .remove_device = remove_device,
    .can_reach = can_reach,
    .enter = enter,
    .allocate = allocate,
    .release = free,
    .stream_create = host_stream_create,
    .stream_destroy = host_stream_destroy,
    .event_create = host_event_create,
    .event_destroy = free,
    .enqueue = host_enqueue,
    .record = host_record,
    .wait = host_wait,
    .query = host_query,
    .is_busy = host_stream_is_busy,
    .elapsed = host_elapsed,
    .allocate_pinned = allocate,
    .release_pinned = release_shared,
    .allocate_managed = allocate,
    .release_managed = release_shared,
    .open_peer = open_peer,
    .close_peer = close_peer,
    .allocate_probe = allocate,
    .release_probe = release_shared,
    .copy_probe = copy_probe,
};
