/* The calls for collectives, and the choice of an algorithm. */
#include "call.h"
#include "collective_nccl.h"
#include "cuda_nccl.h"
#include "links.h"
#include "ranks/across.h"

/* A smaller piece takes less time on a link than issuing its copy does. */
enum { SMALLEST_USEFUL_PIECE = 1024 * 1024, LARGEST_STAR = 3 };

const char *hd_algorithm_name(hd_algorithm algorithm) {
    static const char *const names[] = {"auto", "ring", "tree", "mesh", "star", "nccl"};
    return (size_t)algorithm < sizeof names / sizeof *names ? names[algorithm] : NULL;
}

/* A mesh loads every link and a ring only those between neighbours, so the slowest of each decides. */
static bool suits_mesh(const collective_plan *plan) {
    const hd_team *const team = plan->context.rt->team;
    double slowest = 0, slowest_in_ring = 0;
    for (size_t from = 0; from < plan->ranks; from++)
        for (size_t to = 0; to < plan->ranks; to++) {
            if (plan->devices[to] == plan->devices[from]) continue;
            if (!link_is_direct(team, plan->devices[to], plan->devices[from])) return false;
            const double gbps = link_gbps(team, plan->devices[to], plan->devices[from]);
            if (slowest == 0 || gbps < slowest) slowest = gbps;
            if (to == (from + 1) % plan->ranks && (slowest_in_ring == 0 || gbps < slowest_in_ring))
                slowest_in_ring = gbps;
        }
    return 2 * slowest >= slowest_in_ring;
}

/* Their copies share one memory, so cutting the whole into pieces gains nothing. */
static bool is_on_one_gpu(const collective_plan *plan) {
    device *const *const devices = plan->context.rt->team->devices;
    const device *const first = devices[plan->devices[0]];
    for (size_t rank = 1; rank < plan->ranks; rank++) {
        const device *const each = devices[plan->devices[rank]];
        if (each != first && (each->info.kind != HD_DEVICE_SLICE || each->info.gpu != first->info.gpu ||
                              !link_is_direct(each->team, each->number, first->number)))
            return false;
    }
    return true;
}

static hd_algorithm choose_copies(const collective_plan *plan) {
    /* Every byte of these must pass the root, so a detour only adds copies. */
    if (plan->kind == HD_COLLECTIVE_SCATTER || plan->kind == HD_COLLECTIVE_GATHER ||
        plan->kind == HD_COLLECTIVE_BARRIER)
        return HD_ALGORITHM_STAR;
    /* Every process must choose alike, and knows only its own devices. */
    const bool knows_links = !plan->context.rt->ranks;
    if (plan->bytes / plan->ranks < SMALLEST_USEFUL_PIECE || (knows_links && is_on_one_gpu(plan)))
        return plan->ranks <= LARGEST_STAR ? HD_ALGORITHM_STAR : HD_ALGORITHM_TREE;
    return knows_links && suits_mesh(plan) ? HD_ALGORITHM_MESH : HD_ALGORITHM_RING;
}

static bool wants_nccl(const collective_plan *plan, hd_algorithm asked) {
    if (asked != HD_ALGORITHM_AUTO) return asked == HD_ALGORITHM_NCCL;
    const hd_runtime *const rt = plan->context.rt; /* across ranks, the participants' flags count */
    return plan->ranks > 1 && plan->kind != HD_COLLECTIVE_BARRIER &&
           (rt->ranks || !(rt->team->config.flags & HD_NO_PEER));
}

static hd_status choose(collective_plan *plan, const char *why_no_nccl, hd_algorithm *algorithm) {
    if (!why_no_nccl && plan->context.rt->ranks) why_no_nccl = ranks_seat(plan);
    if (!why_no_nccl) why_no_nccl = collective_nccl_refuses_data(plan);
    if (*algorithm == HD_ALGORITHM_NCCL && why_no_nccl)
        return error_set(HD_ERR_UNSUPPORTED, "NCCL cannot run it: %s", why_no_nccl);
    if (*algorithm == HD_ALGORITHM_AUTO)
        *algorithm =
            why_no_nccl || collective_nccl_has_failed(plan) ? choose_copies(plan) : HD_ALGORITHM_NCCL;
    return HD_OK;
}

static hd_status submit(const collective_plan *plan, hd_algorithm algorithm) {
    hd_team *const team = plan->context.rt->team;
    if (team_faulted(team)) return failure_report(team_faulted(team));
    if (plan->kind == HD_COLLECTIVE_BARRIER)
        collective_barrier(plan);
    else if (plan->bytes && algorithm == HD_ALGORITHM_NCCL)
        collective_by_nccl(plan);
    else if (plan->bytes)
        collective_by_copies(plan, algorithm);
    for (size_t rank = 0; plan->kind != HD_COLLECTIVE_BARRIER && rank < plan->ranks; rank++)
        step_seal(&plan->context, plan->outputs[rank].data);
    return failure_report(team_faulted(team));
}

/* With a place for the algorithm, it only chooses. */
static hd_status plan_and_submit(hd_runtime *rt, const hd_collective_desc *desc, hd_algorithm *chosen) {
    collective_plan plan;
    hd_algorithm algorithm = (hd_algorithm)desc->algorithm;
    hd_status status = plan_find_ranks(rt, desc, &plan);
    if (status) return status;
    const char *const why_no_nccl = !wants_nccl(&plan, algorithm) ? "it is not wanted"
                                    : rt->team->model             ? "a model cannot time it"
                                    : rt->ranks                   ? NULL
                                                : nccl_refuses(rt->team, plan.devices, plan.ranks);
    team_lock(rt->team);
    if (!chosen)
        status = call_current(rt->team) ? submit_forbid(rt) : runtime_wait_for_window(rt, "hd_collective");
    if (!status) status = plan_find_data(desc, &plan);
    if (!status) status = choose(&plan, why_no_nccl, &algorithm);
    if (!status && chosen) *chosen = algorithm;
    return team_leave(rt->team, status || chosen ? status : submit(&plan, algorithm));
}

static hd_status request(hd_runtime *rt, const hd_collective_desc *given, size_t size, hd_algorithm *chosen) {
    if (!rt || !given) return error_null("the runtime or the collective's descriptor");
    hd_collective_desc desc;
    hd_status status = descriptor_read(&desc, sizeof desc, given, size);
    if (status) return status;
    if (!desc.name) desc.name = hd_collective_name((hd_collective_kind)desc.kind);
    status = plan_and_submit(rt, &desc, chosen);
    return status
               ? error_set(status, "collective '%s': %s", desc.name ? desc.name : "unnamed", hd_last_error())
               : HD_OK;
}

hd_status hd_collective_sized(hd_runtime *rt, const hd_collective_desc *desc, size_t size) {
    return request(rt, desc, size, NULL);
}

hd_status hd_collective_algorithm_sized(hd_runtime *rt, const hd_collective_desc *desc, size_t size,
                                        hd_algorithm *algorithm) {
    if (!algorithm) return error_null("the place for the algorithm");
    return request(rt, desc, size, algorithm);
}
