/* One thread must issue a whole NCCL group, to streams that belong to several. So each rank's stream gets a
 * mark that waits for its data; behind all marks, an op of the first rank issues the group; and each stream
 * gets a second mark behind that op. Between its marks, a stream's own thread has nothing to issue to it.
 *
 * NCCL waits for all ranks and knows nothing of failure. So across ranks each process takes two steps. The
 * first gets its data ready and then writes its *word*, a small datum that travels like any other. The second
 * reads all words, and so issues the group on every process or on none, and only when none needs more from
 * another. The words are used again, which keeps all processes' groups in one order. */
#include "collective_nccl.h"

#include "collective_streams.h"
#include "ranks/across.h"

#include <heddle/ranks.h>

/* The arguments of the step. */
typedef struct nccl_step {
    nccl_clique *clique; /* NULL in another process's step */
    void (*run)(op *work, void *cuda_stream);
    datum *first_word; /* that of rank 0, which holds the id */
    collective_plan plan;
} nccl_step;

typedef struct call_list {
    const nccl_clique *clique;
    VEC(nccl_call) calls;
    bool incomplete;
} call_list;

const char *collective_nccl_refuses_data(const collective_plan *plan) {
    const operation *const how = plan->how;
    if (plan->kind == HD_COLLECTIVE_BARRIER) return "it has no barrier";
    if (how && (!how->is_builtin || how->combine > HD_MAX))
        return "it has no bitwise or user-defined operations";
    if (how && how->combine >= HD_MIN && how->type >= HD_F32)
        return "its minimum and maximum do not keep NaN";
    for (size_t rank = 0; rank < plan->ranks; rank++)
        for (size_t other = 0; plan->inputs[rank].data && other < rank; other++)
            if (plan->inputs[other].data == plan->inputs[rank].data) return "two ranks have the same input";
    return NULL;
}

bool collective_nccl_has_failed(const collective_plan *plan) {
    nccl_clique *const clique = plan->context.rt->ranks ? NULL : collective_clique_if_made(plan);
    return clique && atomic_load(&clique->failed);
}

/* ---- On the first rank's thread, without the lock ---- */

static char *address_of(const task *self, range wanted) {
    for (size_t i = 0; wanted.data && i < self->uses.count; i++)
        if (self->uses.at[i].data == wanted.data) return self->uses.at[i].replica->ptr + wanted.offset;
    return NULL;
}

/* `call.count` is in bytes. */
static void add(call_list *list, const operation *how, nccl_call call) {
    static const nccl_type types[] = {NCCL_I8,  NCCL_U8,  NCCL_I32, NCCL_U32,
                                      NCCL_I64, NCCL_U64, NCCL_F32, NCCL_F64};
    static const nccl_combine combines[] = {
        [HD_SUM] = NCCL_SUM, [HD_PRODUCT] = NCCL_PRODUCT, [HD_MIN] = NCCL_MIN, [HD_MAX] = NCCL_MAX};
    call.type = how ? types[how->type] : NCCL_U8;
    if (how) {
        call.combine = combines[how->combine];
        call.count /= how->element_bytes;
    }
    if (call.count && !vec_push(&list->calls, call)) list->incomplete = true;
}

static bool has_equal_shards(const collective_plan *plan) {
    for (size_t rank = 1; rank < plan->ranks; rank++)
        if (plan_piece_bytes(plan, rank) != plan_piece_bytes(plan, 0)) return false;
    return true;
}

/* The root's side and the rank's side of one shard. */
static void add_transfer(call_list *list, const task *self, const collective_plan *plan, size_t rank) {
    const bool scatters = plan->kind == HD_COLLECTIVE_SCATTER;
    const size_t sender = scatters ? plan->root : rank, receiver = scatters ? rank : plan->root;
    const size_t bytes = plan_piece_bytes(plan, rank);
    if (!bytes || plan_is_in_place(plan, rank)) return;
    if (list->clique->devices[sender]) {
        const char *const from = address_of(self, plan->inputs[sender]) + (scatters ? plan->cuts[rank] : 0);
        add(list, NULL, (nccl_call){NCCL_SEND, sender, receiver, .from = from, .count = bytes});
    }
    if (list->clique->devices[receiver]) {
        char *const to = address_of(self, plan->outputs[receiver]) + (scatters ? 0 : plan->cuts[rank]);
        add(list, NULL, (nccl_call){NCCL_RECEIVE, receiver, sender, .to = to, .count = bytes});
    }
}

/* NCCL's own all-gather and reduce-scatter need equal shards, so others go one by one. */
static void add_shards(call_list *list, const collective_plan *plan, nccl_call whole) {
    const bool gathers = plan->kind == HD_COLLECTIVE_ALL_GATHER;
    if (has_equal_shards(plan)) {
        whole.verb = gathers ? NCCL_ALL_GATHER : NCCL_REDUCE_SCATTER;
        whole.count = plan_piece_bytes(plan, 0);
        add(list, plan->how, whole);
        return;
    }
    for (size_t owner = 0; owner < plan->ranks; owner++) {
        nccl_call call = {gathers ? NCCL_BROADCAST : NCCL_REDUCE, whole.rank, owner,
                          .count = plan_piece_bytes(plan, owner)};
        if (gathers) {
            call.to = (char *)whole.to + plan->cuts[owner];
            call.from = owner == whole.rank ? whole.from : call.to;
        } else {
            call.from = (const char *)whole.from + plan->cuts[owner];
            call.to = owner == whole.rank ? whole.to : NULL;
        }
        add(list, plan->how, call);
    }
}

static void add_rank(call_list *list, const task *self, const collective_plan *plan, size_t rank) {
    nccl_call call = {.rank = rank,
                      .peer = plan->root,
                      .from = address_of(self, plan->inputs[rank]),
                      .to = address_of(self, plan->outputs[rank]),
                      .count = plan->bytes};
    if (plan->kind == HD_COLLECTIVE_SCATTER || plan->kind == HD_COLLECTIVE_GATHER) {
        add_transfer(list, self, plan, rank);
    } else if (!list->clique->devices[rank]) {
        return;
    } else if (plan->kind == HD_COLLECTIVE_ALL_GATHER || plan->kind == HD_COLLECTIVE_REDUCE_SCATTER) {
        add_shards(list, plan, call);
    } else {
        call.verb = !plan->how                           ? NCCL_BROADCAST
                    : plan->kind == HD_COLLECTIVE_REDUCE ? NCCL_REDUCE
                                                         : NCCL_ALL_REDUCE;
        if (!call.from) call.from = call.to;
        add(list, plan->how, call);
    }
}

/* If not, the last op finds the same cause, and passes it on to the outputs. */
static bool can_run(const task *self) {
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        if (each->replica->unallocated || (each->mode & HD_READ && each->replica->stamp.invalid))
            return false;
    }
    return !team_faulted(self->rt->team);
}

static void note_error(task *self, hd_status status, const char *error) {
    if (error) self->outcome = failure_new(status, "collective '%s' failed in NCCL: %s", self->name, error);
}

static void write_word(op *work, void *cuda_stream) {
    (void)cuda_stream;
    task *const self = work->owner;
    nccl_clique *const clique = ((const nccl_step *)self->args)->clique;
    if (!can_run(self)) return;
    if (clique->first == 0) note_error(self, HD_ERR_UNSUPPORTED, nccl_make_id(clique));
    memcpy(self->uses.at[0].replica->ptr, &clique->id, sizeof clique->id);
}

static void issue(op *work, void *cuda_stream) {
    (void)cuda_stream;
    task *const self = work->owner;
    const nccl_step *const step = self->args;
    if (!can_run(self)) return;
    if (step->first_word) {
        memcpy(&step->clique->id, address_of(self, (range){.data = step->first_word}), sizeof(nccl_id));
        step->clique->has_id = true;
    }
    call_list list = {.clique = step->clique};
    for (size_t rank = 0; rank < step->plan.ranks; rank++) add_rank(&list, self, &step->plan, rank);
    if (list.incomplete)
        note_error(self, HD_ERR_MEMORY, "out of host memory");
    else
        note_error(self, HD_ERR_UNSUPPORTED, nccl_issue(step->clique, list.calls.at, list.calls.count));
    free(list.calls.at);
}

/* ---- Binding ---- */

static op *new_op(task *self, op_kind kind, const timeline *line) {
    op *const work = op_new(self->rt->team, kind, line->device->number);
    if (work) work->name = self->name;
    return work;
}

static point emit_ready(task *self, const nccl_clique *clique, size_t rank) {
    op *const ready = new_op(self, OP_MARK, clique->streams[rank]);
    for (size_t i = 0; i < self->uses.count; i++) {
        const int where = self->uses.at[i].where;
        if (where == clique->devices[rank]->number || (where < 0 && rank == clique->first))
            bind_access(self, i, ready);
    }
    return op_emit(ready, clique->streams[rank]);
}

static point emit(task *self) {
    const nccl_step *const step = self->args;
    const nccl_clique *const clique = step->clique;
    if (!clique) return (point){0}; /* the team has faulted */
    /* The thread that waits in NCCL polls nothing, so the word that the others wait for must have gone. */
    self->counts_as_host_task = step->run == write_word;
    timeline *const *const lines = clique->streams, *const own = lines[clique->first];
    point marks[HD_MAX_DEVICES];
    for (size_t rank = 0; rank < clique->ranks; rank++)
        marks[rank] = lines[rank] ? emit_ready(self, clique, rank) : (point){0};

    /* An op that names the task needs a last op behind it, which keeps the task alive. */
    op *const last = bind_last_run(self, own->device->number);
    op *const group_call = last ? new_op(self, OP_RUN, own) : NULL;
    if (group_call) {
        group_call->owner = self;
        group_call->run = step->run;
    }
    for (size_t rank = clique->first + 1; rank < clique->ranks; rank++) op_after(group_call, marks[rank]);
    /* A word that was lost gets a new block, whose history would not keep the groups in order. */
    op_after(group_call, self->rt->last_nccl_group);
    const point issued = op_emit(group_call, own);

    for (size_t rank = clique->first + 1; rank < clique->ranks; rank++) {
        if (!lines[rank]) continue;
        op *const done = new_op(self, OP_MARK, lines[rank]);
        op_after(done, issued);
        op_after(last, op_emit(done, lines[rank]));
    }
    if (!last) return (point){0};
    bind_accesses(self, last);
    const point ended = op_emit(last, own);
    if (step->first_word && step->run == issue) self->rt->last_nccl_group = ended;
    return ended;
}

/* ---- Submitting ---- */

typedef struct use_list {
    step_use uses[3 * HD_MAX_DEVICES + 1];
    int devices[3 * HD_MAX_DEVICES + 1];
    size_t count;
} use_list;

static void add_use(use_list *list, datum *data, uint32_t mode, int number) {
    list->devices[list->count] = number;
    list->uses[list->count++] = (step_use){{data, 0, data ? data->capacity : 0}, mode};
}

static void submit_share(const collective_plan *plan, int process, use_list *list, nccl_step *step) {
    const bool root_only_gives = plan->kind == HD_COLLECTIVE_BROADCAST || plan->kind == HD_COLLECTIVE_SCATTER;
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        const bool in_place = plan_is_in_place(plan, rank);
        if (plan->processes[rank] != process) continue;
        if (plan->inputs[rank].bytes || in_place)
            add_use(list, plan->inputs[rank].data, in_place && !root_only_gives ? HD_RW : HD_READ,
                    plan->devices[rank]);
        if (plan->outputs[rank].bytes && !in_place)
            add_use(list, plan->outputs[rank].data, HD_WRITE, plan->devices[rank]);
    }
    step->clique = process == hd_rank(plan->context.rt) ? collective_clique(plan) : NULL;
    step_custom(&plan->context, list->uses, list->devices, list->count, emit, step, sizeof *step);
}

static bool opens_process(const collective_plan *plan, size_t rank) {
    for (size_t other = 0; other < rank; other++)
        if (plan->processes[other] == plan->processes[rank]) return false;
    return true;
}

static void submit_shares(const collective_plan *plan, nccl_step *step) {
    hd_runtime *const rt = plan->context.rt;
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        if (!opens_process(plan, rank)) continue;
        use_list list = {.count = 0};
        add_use(&list, ranks_word(rt, plan->processes[rank]), step->run == issue ? HD_READ : HD_WRITE,
                AT_SITE);
        for (size_t other = 0; step->run == issue && other < plan->ranks; other++)
            if (other != rank && opens_process(plan, other))
                add_use(&list, ranks_word(rt, plan->processes[other]), HD_READ, AT_SITE);
        submit_share(plan, plan->processes[rank], &list, step);
    }
}

void collective_by_nccl(const collective_plan *plan) {
    nccl_step step = {.run = issue, .plan = *plan};
    if (!plan->context.rt->ranks) {
        submit_share(plan, 0, &(use_list){.count = 0}, &step);
        return;
    }
    step.first_word = ranks_word(plan->context.rt, plan->processes[0]);
    step.run = write_word;
    submit_shares(plan, &step);
    step.run = issue;
    submit_shares(plan, &step);
}

const collective_plan *step_nccl_share(const task *self) {
    return self->emit == emit && self->rt->ranks ? &((const nccl_step *)self->args)->plan : NULL;
}
