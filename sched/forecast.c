/* How long a task would wait, copy and run on each device. */
#include "bundle.h"
#include "links.h"

#include <math.h>

enum {
    COPY_LATENCY_NS = 15 * MICROSECOND,
    HOST_DEVICE_MULTIPROCESSORS = 4 /* what one is taken to be worth, until it has been timed */
};
static const double LONGEST_NS = 1e13; /* so that sums of estimates cannot overflow */

static bool are_alike(const device *a, const device *b) {
    return a->backend == b->backend && a->info.multiprocessors == b->info.multiprocessors &&
           (!a->backend->is_cuda || a->info.gpu == b->info.gpu || strcmp(a->info.name, b->info.name) == 0);
}

static void compare_slices(hd_runtime *rt, int number) {
    device *const *const all = rt->team->devices;
    device_load *const load = &rt->loads[number];
    double largest = load->capability;
    for (int other = 0; other < rt->team->device_count; other++) {
        if (all[other]->info.gpu != all[number]->info.gpu || are_alike(all[other], all[number])) continue;
        load->unequal_slices |= device_bit(other);
        largest = fmax(largest, rt->loads[other].capability);
    }
    load->unproven_ahead = (size_t)(MOST_LANES * load->capability / largest);
}

void forecast_init(hd_runtime *rt) {
    device *const *const all = rt->team->devices;
    for (int number = 0; number < rt->team->device_count; number++) {
        device_load *const load = &rt->loads[number];
        while (!are_alike(all[load->first_alike], all[number])) load->first_alike++;
        load->capability =
            all[number]->backend->is_cuda ? all[number]->info.multiprocessors : HOST_DEVICE_MULTIPROCESSORS;
    }
    for (int number = 0; number < rt->team->device_count; number++) compare_slices(rt, number);
}

static estimate_key key_of(const task *self, int number) {
    estimate_key key = self->bundle ? self->bundle->timed_as : (estimate_key){0};
    key.device = self->rt->loads[number].first_alike;
    if (self->bundle) return key;
    size_t bytes = 1;
    for (size_t i = 0; i < self->uses.count; i++) bytes += self->uses.at[i].bytes;
    const bool on_gpu = backend_of(self->rt, number) == ON_CUDA_DEVICES;
    key.body = on_gpu && self->block.launch ? estimate_body(self->block.launch)
               : on_gpu                     ? self->cuda
                                            : self->cpu;
    if (!key.body) key.body = self->omp;
    key.size_class = self->hint > 0 ? HINTED_SIZE_CLASS : (unsigned)__builtin_clzll(bytes | 1) / 2;
    return key;
}

estimate *forecast_estimate(task *self, int number) {
    const estimate_key key = key_of(self, number);
    if (!self->timing || !estimate_is_for(self->timing, key))
        self->timing = estimate_for(&self->rt->estimates, key);
    return self->timing;
}

static double learnt_ns(const task *self, const estimate *known) {
    return self->hint > 0 ? known->recent_ns / known->recent_hints * self->hint : (double)known->cost_ns;
}

/* From another device that has run the kind, or else from a guess for the most capable one. */
static double presumed_ns(task *self, int number) {
    const device_load *const loads = self->rt->loads;
    double most = loads[number].capability;
    for (int other = 0; other < self->rt->team->device_count; other++) {
        if (loads[other].first_alike != other || other == loads[number].first_alike) continue;
        const estimate *const known = estimate_find(&self->rt->estimates, key_of(self, other));
        if (known && known->samples)
            return learnt_ns(self, known) * loads[other].capability / loads[number].capability;
        if (self->eligible >> other & 1) most = fmax(most, loads[other].capability);
    }
    return (self->hint > 0 ? self->hint * MICROSECOND : GUESS_NS) * most / loads[number].capability;
}

/* A slice is no faster than a larger one, and beats a smaller one by at most their ratio. One that seems to
 * has only drawn shorter tasks so far, and all the rest would queue up for it. */
static double least_plausible_ns(const task *self, int number, uint64_t slices) {
    const device_load *const loads = self->rt->loads;
    double least = LAUNCH_NS;
    for (; slices; slices &= slices - 1) {
        const int other = __builtin_ctzll(slices);
        const estimate *const known = estimate_find(&self->rt->estimates, key_of(self, other));
        const double ratio = fmin(1, loads[other].capability / loads[number].capability);
        /* A first sample may include loading the body. */
        if (known && known->samples > 1) least = fmax(least, learnt_ns(self, known) * ratio);
    }
    return least;
}

int64_t forecast_run_ns(task *self, int number) {
    const estimate *const known = forecast_estimate(self, number);
    const uint64_t slices = self->rt->loads[number].unequal_slices & self->eligible;
    if (known->samples && self->hint == 0 && !slices) return known->cost_ns;
    const double ns = known->samples ? learnt_ns(self, known) : presumed_ns(self, number);
    return (int64_t)fmin(fmax(ns, least_plausible_ns(self, number, slices)), LONGEST_NS);
}

static int64_t shortest_run_ns(task *self, uint64_t devices) {
    int64_t shortest = INT64_MAX;
    for (; devices; devices &= devices - 1) {
        const int64_t ns = forecast_run_ns(self, __builtin_ctzll(devices));
        if (ns < shortest) shortest = ns;
    }
    return shortest;
}

bool forecast_prefers(task *self, uint64_t some, uint64_t others) {
    return 2 * shortest_run_ns(self, some) + COPY_LATENCY_NS < shortest_run_ns(self, others);
}

void forecast_learn(task *self, const op *work) {
    estimate *const known = forecast_estimate(self, self->device);
    /* The first region on a GPU waits for the driver to compile it. */
    if (task_offloads(self, self->device) && !known->is_warm)
        known->is_warm = true;
    else if (self->hint > 0)
        estimate_learn_hinted(known, work->run_ns, self->hint);
    else
        estimate_learn(known, work->run_ns, work->issue_ns);
}

/* Estimated time until the task's inputs have been written. */
static int64_t inputs_ready_ns(const task *self) {
    int64_t latest = 0;
    for (size_t i = 0; i < self->uses.count; i++) {
        const datum *const data = self->uses.at[i].data;
        const int64_t left = data->written_in ? data->written_by_ns - data->written_in->finished_ns : 0;
        if (self->uses.at[i].mode & HD_READ && left > latest) latest = left;
    }
    return latest;
}

/* The same for its explicit predecessors; it also gives the device of the last. */
static int64_t predecessors_done_ns(const task *self, int *number) {
    int64_t latest = 0;
    for (size_t i = 0; i < self->after.count; i++) {
        const task *const before = task_in_graph(self->after.at[i]);
        if (!before->lane || before->state == TASK_FINISHED) continue;
        const int64_t left = before->done_by_ns - task_backlog(before, before->device)->finished_ns;
        if (left <= latest) continue;
        latest = left;
        *number = before->device;
    }
    return latest;
}

/* A device that has finished nothing for longer than all its work should take will need as long again. */
static int64_t queued_ns(const hd_team *team, const backlog *load, int64_t *now) {
    const int64_t expected = load->bound_ns - load->finished_ns;
    if (load->long_tasks && !*now) *now = team_clock_ns(team);
    const int64_t silent = load->long_tasks ? *now - load->heard_at : 0;
    return (silent > expected ? silent : expected) + load->tied_ns;
}

static int64_t transfer_ns(const hd_team *team, size_t bytes, int to, int from) {
    return (int64_t)fmin((double)bytes / link_gbps(team, to, from), LONGEST_NS);
}

static void add_copies(const task *self, candidate *option) {
    const hd_team *const team = self->rt->team;
    for (size_t i = 0; i < self->uses.count; i++) {
        datum *const data = self->uses.at[i].data;
        if (!(self->uses.at[i].mode & HD_READ) || data->memory) continue;
        if (datum_is_on(data, option->device)) {
            option->has_an_input = true;
            continue;
        }
        const buffer *const source = replica_best_source(team, data, option->device);
        option->missing_bytes += data->capacity;
        option->copy_ns += COPY_LATENCY_NS +
                           (source ? transfer_ns(team, data->capacity, option->device, source->device) : 0);
    }
}

size_t forecast_candidates(task *self, int last, candidate *found) {
    const hd_runtime *const rt = self->rt;
    const int devices = rt->team->device_count;
    int followed = ANY_DEVICE;
    const int64_t inputs_ns = inputs_ready_ns(self), after_ns = predecessors_done_ns(self, &followed);
    int64_t now = 0;
    int fallback = __builtin_ctzll(self->eligible);
    size_t count = 0;
    for (int i = 0, number = last; i < devices; i++) {
        number = number + 1 < devices ? number + 1 : 0;
        const fit space = self->eligible >> number & 1 ? working_set_fit(self, number) : NEVER_FITS;
        if (space == FITS_LATER) fallback = number;
        if (space > FITS_BY_EVICTING) continue;
        candidate *const option = &found[count++];
        *option = (candidate){.device = number,
                              .has_room = task_has_room(self, number),
                              .queued_ns = queued_ns(rt->team, task_backlog(self, number), &now),
                              .run_ns = forecast_run_ns(self, number)};
        option->wait_ns = option->queued_ns > inputs_ns ? option->queued_ns : inputs_ns;
        if (after_ns > option->wait_ns) option->wait_ns = after_ns;
        option->needs_no_wait = number == followed;
        add_copies(self, option);
        if (space == FITS_BY_EVICTING)
            option->copy_ns +=
                transfer_ns(rt->team, working_set_missing(self, number, number), HD_HOST, number);
    }
    if (!count) found->device = fallback;
    return count;
}
