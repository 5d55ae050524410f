#include "collective_streams.h"

#include "stream.h"

#include <heddle/ranks.h>

typedef struct known_clique {
    nccl_clique clique;
    int devices[HD_MAX_DEVICES], processes[HD_MAX_DEVICES];
} known_clique;

typedef struct collectives {
    timeline *streams[HD_MAX_DEVICES];
    VEC(known_clique *) cliques;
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

nccl_clique *collective_clique_if_made(const collective_plan *plan) {
    const collectives *const self = plan->context.rt->collectives;
    const size_t bytes = plan->ranks * sizeof(int);
    for (size_t i = 0; self && i < self->cliques.count; i++) {
        known_clique *const each = self->cliques.at[i];
        if (each->clique.ranks == plan->ranks && !memcmp(each->devices, plan->devices, bytes) &&
            !memcmp(each->processes, plan->processes, bytes))
            return &each->clique;
    }
    return NULL;
}

nccl_clique *collective_clique(const collective_plan *plan) {
    hd_runtime *const rt = plan->context.rt;
    nccl_clique *const found = collective_clique_if_made(plan);
    if (found) return found;
    known_clique *const made = calloc(1, sizeof *made);
    bool complete = made;
    for (size_t rank = plan->ranks; complete && rank-- > 0;) {
        made->clique.ranks++;
        made->devices[rank] = plan->devices[rank];
        made->processes[rank] = plan->processes[rank];
        if (plan->processes[rank] != hd_rank(rt)) continue;
        made->clique.first = rank;
        made->clique.devices[rank] = rt->team->devices[plan->devices[rank]];
        made->clique.streams[rank] = collective_stream(rt, plan->devices[rank]);
        complete = made->clique.streams[rank];
    }
    if (complete && vec_push(&rt->collectives->cliques, made)) return &made->clique;
    free(made);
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
        nccl_clique *const each = &self->cliques.at[i]->clique;
        op *const work = op_new(rt->team, OP_RUN, each->devices[each->first]->number);
        if (work) {
            work->owner = each;
            work->run = run_close;
        } else {
            nccl_end(each);
        }
        team_wait_point(rt->team, op_emit_alone(work, RUN_ON_DEVICE_THREAD));
        free(self->cliques.at[i]);
    }
    free(self->cliques.at);
    free(self);
    rt->collectives = NULL;
}
