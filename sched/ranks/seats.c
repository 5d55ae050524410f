/* Where the participants of a collective sit, and whether NCCL can join them. */
#include "cuda_nccl.h"
#include "parts.h"

int64_t *seats_survey(const ranks *all) {
    const hd_team *const team = all->rt->team;
    const size_t devices = (size_t)team->device_count, count = (size_t)all->count * devices;
    /* Under a budget, data that was ready could be evicted while it waits for the others. */
    const bool abstains = team->config.flags & HD_NO_PEER || team->config.memory_bytes;
    int64_t *const sites = malloc(count * sizeof *sites);
    for (size_t i = 0; sites && i < count; i++)
        sites[i] = i / devices != (size_t)all->own ? INT64_MAX
                   : abstains                      ? 0
                                                   : nccl_site(team->devices[i % devices]);
    return sites;
}

static int64_t site_of(const collective_plan *plan, size_t rank) {
    const hd_runtime *const rt = plan->context.rt;
    return rt->ranks->sites[plan->processes[rank] * rt->team->device_count + plan->devices[rank]];
}

static bool shares_gpu(const collective_plan *plan, size_t rank) {
    for (size_t other = 0; other < plan->ranks; other++)
        if (other != rank && plan->processes[other] != NO_OWNER &&
            site_of(plan, other) == site_of(plan, rank))
            return true;
    return false;
}

const char *ranks_seat(collective_plan *plan) {
    const int last = plan->context.rt->ranks->count - 1;
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        const datum *const data =
            plan->outputs[rank].data ? plan->outputs[rank].data : plan->inputs[rank].data;
        plan->processes[rank] = data ? data->sharing.owner : NO_OWNER;
    }
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        if (plan->processes[rank] != NO_OWNER) continue;
        for (plan->processes[rank] = 0; plan->processes[rank] < last && shares_gpu(plan, rank);)
            plan->processes[rank]++; /* it has no data, so any free seat will do */
    }
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        if (!site_of(plan, rank))
            return "every process needs whole GPUs and NCCL 2.14 or later, and none may have HD_NO_PEER or a "
                   "memory budget";
        if (shares_gpu(plan, rank)) return "two ranks are on one GPU";
    }
    return NULL;
}

datum *ranks_word(hd_runtime *rt, int rank) {
    datum **const word = &rt->ranks->peers[rank].word;
    if (!*word) *word = step_temporary(&(step_context){.rt = rt, .name = "ready for NCCL"}, sizeof(nccl_id));
    if (*word) (*word)->sharing.owner = rank;
    return *word;
}

void seats_fault_on_failure(task *step) {
    if (step->outcome && !task_was_skipped(step)) team_fault(step->rt->team, failure_hold(step->outcome));
}
