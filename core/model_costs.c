/* What each op needs in a model, and for how long. */
#include "links.h"
#include "model.h"
#include "observe/note.h"

#include <math.h>

enum { LAUNCH_US = 4, COPY_LATENCY_US = 2, PAGEABLE_GBPS = 10, BODY_US = 1, ON_DEVICE_GBPS = 1000 };
static const double LONGEST_NS = 1e15; /* so that the clock outlasts thousands of them */

hd_status model_complete(hd_model *times) {
    const double given[] = {times->launch_us,     times->copy_latency_us, times->upload_gbps,
                            times->download_gbps, times->peer_gbps,       times->duplex_gbps,
                            times->pageable_gbps};
    for (size_t i = 0; i < sizeof given / sizeof *given; i++)
        if (!isfinite(given[i]) || given[i] < 0 || given[i] > SECOND)
            return error_set(HD_ERR_INVALID, "each time and speed of an hd_model is from 0 to 1e9");
    if (descriptor_check_unknown(times->reserved, sizeof times->reserved)) return HD_ERR_UNSUPPORTED;
    if (times->launch_us == 0) times->launch_us = LAUNCH_US;
    if (times->copy_latency_us == 0) times->copy_latency_us = COPY_LATENCY_US;
    if (times->pageable_gbps == 0) times->pageable_gbps = PAGEABLE_GBPS;
    return HD_OK;
}

static int engine_of(int device, engine_kind kind) { return (device + 1) * ENGINE_KINDS + (int)kind; }

static demand one_engine(int engine, double share, double ns) {
    return (demand){{engine, NO_ENGINE}, share, fmin(ns, LONGEST_NS), NO_ENGINE, 1};
}

/* A cost is for the largest of the GPUs and slices. */
static double slowness(const hd_team *team, int number) {
    const int own = number == HD_HOST ? 0 : team->devices[number]->info.multiprocessors;
    int most = own;
    for (int other = 0; own && other < team->device_count; other++)
        if (team->devices[other]->info.multiprocessors > most)
            most = team->devices[other]->info.multiprocessors;
    return own ? (double)most / own : 1;
}

static demand body_demand(const op *work) {
    const note *const own = work->note;
    const double us = own->cost_us > 0 ? own->cost_us : BODY_US * (double)max_size(own->members.count, 1);
    const double share = work->device == HD_HOST ? 1.0 / work->team->config.host_threads
                         : own->share > 0        ? own->share
                                                 : 1;
    return one_engine(engine_of(work->device, COMPUTE), share,
                      us * MICROSECOND * slowness(work->team, work->device));
}

static demand transfer_demand(const hd_model *times, const hd_team *team, int to, int from, size_t bytes) {
    if (to == HD_HOST && from == HD_HOST)
        return one_engine(engine_of(HD_HOST, UPLOADS), 1, (double)bytes / times->pageable_gbps);
    const double given = to == from        ? ON_DEVICE_GBPS
                         : from == HD_HOST ? times->upload_gbps
                         : to == HD_HOST   ? times->download_gbps
                                           : times->peer_gbps;
    const double gbps = given > 0 ? given : link_gbps(team, to, from);
    demand wanted = one_engine(NO_ENGINE, 1, times->copy_latency_us * MICROSECOND + (double)bytes / gbps);
    if (to != HD_HOST && from != HD_HOST) {
        wanted.engines[0] = engine_of(to, PEER_IN);
        wanted.engines[1] = engine_of(from, PEER_OUT);
        return wanted;
    }
    const int gpu = link_first_on_gpu(team, to == HD_HOST ? from : to); /* slices share the way to the host */
    wanted.engines[0] = engine_of(gpu, from == HD_HOST ? UPLOADS : DOWNLOADS);
    wanted.rival = engine_of(gpu, from == HD_HOST ? DOWNLOADS : UPLOADS);
    if (times->duplex_gbps > 0) wanted.rival_pace = fmin(times->duplex_gbps / gbps, 1);
    return wanted;
}

demand model_demand(const hd_model *times, const op *work) {
    if (work->kind == OP_COPY)
        return transfer_demand(times, work->team, work->copy.to.of->device, work->copy.from.of->device,
                               work->copy.bytes);
    if (work->kind == OP_FILL && work->fill.bytes)
        return transfer_demand(times, work->team, work->device, work->device, work->fill.bytes);
    return work->note->kind == HD_OP_BODY ? body_demand(work) : one_engine(NO_ENGINE, 0, 0);
}
