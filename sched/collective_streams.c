#include "collective_streams.h"

#include "stream.h"

typedef struct collectives {
    timeline *streams[HD_MAX_DEVICES];
    VEC(nccl_clique *) cliques;
} collectives;

timeline *collective_stream(hd_runtime *rt, int number) {
    if (!rt->collectives) rt->collectives = calloc(1, sizeof *rt->collectives);
    if (!rt->collectives) {
        team_fault_no_memory(rt->team);
        return NULL;
    }
    timeline **const line = &rt->collectives->streams[number];
    if (!*line) *line = stream_take(rt->team->devices[number], false);
    return *line;
}

nccl_clique *collective_clique_if_made(const hd_runtime *rt, const int *devices, size_t ranks) {
    for (size_t i = 0; rt->collectives && i < rt->collectives->cliques.count; i++) {
        nccl_clique *const each = rt->collectives->cliques.at[i];
        bool same = each->ranks == ranks;
        for (size_t rank = 0; same && rank < ranks; rank++)
            same = each->devices[rank]->number == devices[rank];
        if (same) return each;
    }
    return NULL;
}

nccl_clique *collective_clique(hd_runtime *rt, const int *devices, size_t ranks) {
    nccl_clique *found = collective_clique_if_made(rt, devices, ranks);
    if (found) return found;
    found = calloc(1, sizeof *found);
    bool complete = found;
    for (size_t rank = 0; complete && rank < ranks; rank++) {
        found->devices[found->ranks++] = rt->team->devices[devices[rank]];
        found->streams[rank] = collective_stream(rt, devices[rank]);
        complete = found->streams[rank];
    }
    if (complete && vec_push(&rt->collectives->cliques, found)) return found;
    free(found);
    team_fault_no_memory(rt->team);
    return NULL;
}

static void run_close(op *work, void *cuda_stream) {
    (void)cuda_stream;
    nccl_close(work->owner);
}

void collectives_destroy(hd_runtime *rt) {
    collectives *const self = rt->collectives;
    if (!self) return;
    for (size_t i = 0; i < self->cliques.count; i++) {
        nccl_clique *const each = self->cliques.at[i];
        op *const work = op_new(rt->team, OP_RUN, each->devices[0]->number);
        if (work) {
            work->owner = each;
            work->run = run_close;
            team_wait_point(rt->team, op_emit_alone(work, RUN_ON_DEVICE_THREAD));
        }
        free(each);
    }
    free(self->cliques.at);
    free(self);
    rt->collectives = NULL;
}
