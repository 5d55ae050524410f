/* The pthread that hosts the OpenMP team for as long as the runtime lives. Being a fresh thread, it gets a
 * full team even when the caller is inside a parallel region, and it keeps CUDA's per-thread state off the
 * caller. */
#include "links.h"
#include "stream.h"
#include "topology.h"
#include "trace/log.h"

#include <omp.h>
#include <semaphore.h>

/* Lives on the creator's stack until `done` is posted. */
typedef struct startup {
    hd_team *team;
    const char *spec_text;
    failure *problem;
    atomic_int workers_open;
    sem_t done;
} startup;

static hd_status add_devices(hd_team *team, const spec *wanted) {
    if (wanted->automatic) {
        const spec_part gpus = {.kind = HD_DEVICE_GPU, .gpu = EVERY_GPU, .count = 1};
        const spec_part fallback = {.kind = HD_DEVICE_HOST, .count = DEFAULT_HOST_DEVICES};
        const hd_status status = cuda_backend.add_devices(team, &gpus);
        return status == HD_ERR_UNSUPPORTED && !team->device_count ? host_backend.add_devices(team, &fallback)
                                                                   : status;
    }
    hd_status status = HD_OK;
    for (size_t i = 0; !status && i < wanted->count; i++) {
        const spec_part *const part = &wanted->parts[i];
        status = (part->kind == HD_DEVICE_HOST ? &host_backend : &cuda_backend)->add_devices(team, part);
    }
    return status;
}

static hd_status find_devices(hd_team *team, const char *spec_text) {
    spec wanted;
    hd_status status = spec_parse(spec_text, &wanted);
    if (status) return status;
    status = add_devices(team, &wanted);
    if (!status) status = links_create(team);
    return status ? error_set(status, "device spec \"%.200s\": %s", spec_text, hd_last_error()) : HD_OK;
}

static void open_device(worker *self, device *target) {
    target->owner = self;
    worker_enter(self, target);
    if (target->team->model) return;
    events_stock(target);
    if (target->team->observer && target->team->observer->log) timing_open(target);
}

static void close_device(worker *self, device *target) {
    worker_enter(self, target);
    streams_close(target);
    memory_pool_close(&target->memory);
}

static void take_cores(const hd_team *team) {
    (void)sched_setaffinity(0, sizeof team->cores, &team->cores); /* a refusal costs only speed */
}

void team_unbind_thread(const hd_team *team) {
    if (!team->openmp_binds) {
        take_cores(team);
        return;
    }
    /* OpenMP binds a thread once, at its first region, and libgomp binds all to the first place. */
#pragma omp parallel num_threads(1)
    take_cores(team);
}

/* Where OpenMP binds threads, the creator has been left with one place, but the process has them all. This
 * asks on the team's thread, since libomp changes the affinity of whichever thread asks. */
static void find_cores(hd_team *team) {
    if (sched_getaffinity(0, sizeof team->cores, &team->cores)) CPU_ZERO(&team->cores);
    team->openmp_binds = omp_get_proc_bind() != omp_proc_bind_false && omp_get_num_places() > 0;
    if (!team->openmp_binds) return;
    CPU_ZERO(&team->cores);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cores[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE) continue;
        omp_get_place_proc_ids(place, cores);
        for (int i = 0; i < count; i++) CPU_SET((size_t)cores[i], &team->cores);
    }
    team_unbind_thread(team);
}

/* A thread that serves several GPUs may run near any of them. */
static void bind_near_gpus(const hd_team *team, size_t first, size_t step) {
    cpu_set_t near;
    CPU_ZERO(&near);
    for (size_t i = first; i < (size_t)team->device_count; i += step)
        if (team->devices[i]->site) CPU_OR(&near, &near, &team->devices[i]->site->near_cores);
    take_cores(team);
    thread_bind_within(&near);
}

/* OpenMP may grant a `count` of threads below that of the devices. */
static void run_worker(hd_team *team, startup *start, size_t number, size_t count) {
    const size_t devices = (size_t)team->device_count;
    worker *const self = &team->workers[number];
    self->number = number;
    thread_name("device", self->number);
    thread_sleep_precisely();
    bind_near_gpus(team, self->number, count);
    for (size_t i = self->number; i < devices; i += count) open_device(self, team->devices[i]);
    if ((size_t)atomic_fetch_add(&start->workers_open, 1) + 1 == count) sem_post(&start->done);
    worker_serve(team, self, count);
    for (size_t i = self->number; i < devices; i += count) close_device(self, team->devices[i]);
}

static void run_team(hd_team *team, startup *start) {
    /* For this thread only. The load of the moment must not size a team that lasts. */
    omp_set_dynamic(0);
    /* libomp prints a warning if it is asked for more than the limit. */
#pragma omp parallel num_threads((int)min_size((size_t)team->device_count, (size_t)omp_get_thread_limit()))
    {
        const size_t number = (size_t)omp_get_thread_num(), count = (size_t)omp_get_num_threads();
        /* A team of its own, or an `omp for` or a barrier in a user's code would wait for the other devices.
         */
#pragma omp parallel num_threads(1)
        run_worker(team, start, number, count);
    }
}

static void remove_devices(hd_team *team) {
    links_destroy(team);
    memory_pool_close(&team->host_memory);
    memory_pool_close(&team->managed_memory);
    for (int number = 0; number < team->device_count; number++)
        for (size_t way = 0; way < DIRECTIONS; way++) memory_pool_close(&team->devices[number]->staging[way]);
    for (int number = team->device_count - 1; number >= 0; number--)
        team->devices[number]->backend->remove_device(team->devices[number]);
}

static void *host_the_team(void *context) {
    startup *const start = context;
    hd_team *const team = start->team;
    find_cores(team);
    const hd_status status = find_devices(team, start->spec_text);
    if (status) {
        start->problem = failure_new(status, "%s", hd_last_error());
        remove_devices(team);
        sem_post(&start->done);
        return NULL;
    }
    team_fit_to_devices(team);
    run_team(team, start);
    remove_devices(team);
    return NULL;
}

hd_status team_start(hd_team *team, const char *spec_text) {
    startup start = {.team = team, .spec_text = spec_text};
    sem_init(&start.done, 0, 0);
    team->thread_started = !pthread_create(&team->thread, NULL, host_the_team, &start);
    while (team->thread_started && sem_wait(&start.done)) continue;
    sem_destroy(&start.done);
    if (!team->thread_started) return error_set(HD_ERR_MEMORY, "cannot start the team's thread");
    return start.problem ? failure_take(&start.problem) : failure_report(team_faulted(team));
}

void team_stop(hd_team *team) {
    if (!team->thread_started) return;
    atomic_store(&team->stopping, true);
    for (size_t i = 0; i < HD_MAX_DEVICES; i++) bell_ring(&team->workers[i].door);
    pthread_join(team->thread, NULL);
}
