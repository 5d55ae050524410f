/* Which rank runs a task, and what has to be sent there first. */
#include "collective_nccl.h"
#include "parts.h"

/* ---- The books ---- */

enum { WORD_BITS = 64 };

static size_t words_of(const ranks *all) { return ((size_t)all->count + WORD_BITS - 1) / WORD_BITS; }

static bool has_version(const datum *data, int rank) {
    const sharing *const known = &data->sharing;
    return known->is_everywhere || rank == known->holder ||
           (data->sent_to.count && data->sent_to.at[rank / WORD_BITS] >> rank % WORD_BITS & 1);
}

static void add_holder(datum *data, int rank) {
    const size_t words = words_of(data->rt->ranks);
    if (!vec_reserve(&data->sent_to, words)) {
        team_fault_no_memory(data->rt->team);
        return;
    }
    while (data->sent_to.count < words) data->sent_to.at[data->sent_to.count++] = 0;
    data->sent_to.at[rank / WORD_BITS] |= UINT64_C(1) << rank % WORD_BITS;
}

static void hold_only(datum *data, int rank) {
    data->sharing.is_everywhere = false;
    data->sharing.holder = rank;
    data->sharing.version++;
    data->sent_to.count = 0;
}

void sharing_reset(datum *data) {
    data->sharing = (sharing){.owner = NO_OWNER, .home = EVERY_RANK, .is_everywhere = true};
    data->sent_to.count = 0;
}

hd_status sharing_read_owner(const hd_runtime *rt, const hd_data_desc *desc, int *rank) {
    *rank = desc->owner.kind ? desc->owner.device : EVERY_RANK;
    if (!desc->owner.kind || (desc->owner.kind == HD_ON_RANK && *rank >= 0 && *rank < hd_rank_count(rt)))
        return HD_OK;
    return error_set(HD_ERR_INVALID, "the owner of '%s' must be hd_on_rank of 0 to %d",
                     desc->name ? desc->name : "unnamed", hd_rank_count(rt) - 1);
}

void sharing_begin(datum *data, int rank) {
    ranks *const all = data->rt->ranks;
    data->sharing.owner = data->sharing.holder =
        rank == EVERY_RANK ? (int)(all->data_dealt++ % (uint64_t)all->count) : rank;
    data->sharing.home = rank;
    data->sharing.is_everywhere = !data->is_lent || rank == EVERY_RANK;
}

/* ---- Moving versions ---- */

static void deliver(const task *consumer, datum *data, int to) {
    ranks *const all = consumer->rt->ranks;
    if (has_version(data, to)) return;
    add_holder(data, to);
    if (all->is_broken) return;
    if (data->sharing.holder == all->own) message_send(all, consumer, data, to);
    if (to != all->own) return;
    data->sharing.has_memory_here = true;
    message_receive(all, consumer, data, data->sharing.holder);
}

static void deliver_to_all(const task *consumer, datum *data) {
    for (int rank = 0; !data->sharing.is_everywhere && rank < consumer->rt->ranks->count; rank++)
        deliver(consumer, data, rank);
    data->sharing.is_everywhere = true;
}

static point emit_drop(task *self) {
    replicas_drop(self->uses.at[0].data, NULL);
    return op_emit_alone(bind_last_op(self, HD_HOST), RUN_UNDER_LOCK);
}

/* Frees this rank's memory for a version that it will not read again. */
static void drop_here(datum *data, group *within) {
    if (!data->sharing.has_memory_here) return;
    data->sharing.has_memory_here = false;
    const step_context context = {data->rt, "dropping a copy", within, INT64_MAX};
    task *const step = step_with_datum(step_new(&context, TASK_STEP, NULL, 0), data, HD_WRITE);
    if (!step) return;
    step->place = step_needs_no_values;
    step->emit = emit_drop;
    graph_insert_here(step);
}

static void run_here(task *self) {
    for (size_t i = 0; i < self->uses.count; i++) self->uses.at[i].data->sharing.has_memory_here = true;
    graph_insert_here(self);
}

static void pass_over(task *self) {
    if (vec_push(&self->rt->ranks->passed_over, self)) return;
    team_fault_no_memory(self->rt->team);
    run_here(self); /* where it is skipped */
}

static void run_on(task *self, int rank) { (rank == self->rt->ranks->own ? run_here : pass_over)(self); }

void ranks_settle(hd_runtime *rt) {
    while (rt->ranks->passed_over.count)
        task_discard(rt->ranks->passed_over.at[--rt->ranks->passed_over.count]);
}

/* Every rank notes the debt, so that all pay it at the same place in the program. */
static void note_written(const task *writer, datum *data, int rank) {
    hold_only(data, rank);
    if (data->is_lent) group_note_write(writer->rt, writer->group, data);
}

/* ---- Tasks ---- */

static int rank_for(const task *self) {
    const use *const uses = self->uses.at;
    if (step_nccl_share(self)) return uses[0].data->sharing.owner;
    for (size_t i = 0; i < self->uses.count; i++) {
        const bool is_shard = uses[i].is_range && !self->is_internal;
        if ((is_shard || uses[i].mode & HD_WRITE) && uses[i].data->sharing.owner != NO_OWNER)
            return uses[i].data->sharing.owner;
    }
    for (size_t i = 0; i < self->uses.count; i++) {
        const sharing *const known = &uses[i].data->sharing;
        if (uses[i].mode & HD_READ)
            return self->is_internal || known->owner == NO_OWNER ? known->holder : known->owner;
    }
    return (int)(self->rt->ranks->requests % (uint64_t)self->rt->ranks->count);
}

/* Only the range travels, as a datum of its own. */
static void copy_by_parcel(task *copy) {
    const step_context context = {copy->rt, copy->name, copy->group, copy->rank.priority};
    const use *const to = &copy->uses.at[0], *const from = &copy->uses.at[1];
    datum *const parcel = step_temporary(&context, from->bytes);
    if (parcel) {
        step_copy(&context, HD_HOST, parcel, 0, (range){from->data, from->offset, from->bytes});
        step_copy(&context, copy->site, to->data, to->offset, (range){parcel, 0, from->bytes});
        step_discard(&context, parcel);
    }
    pass_over(copy);
}

static void route_work(task *self) {
    ranks *const all = self->rt->ranks;
    const int rank = rank_for(self);
    const use *const uses = self->uses.at;
    if (step_is_copy(self) && uses[1].bytes < datum_payload(uses[1].data) &&
        !has_version(uses[1].data, rank)) {
        copy_by_parcel(self);
        return;
    }
    if (step_nccl_share(self) && uses[0].mode == HD_READ) self->on_finish = seats_fault_on_failure;
    program_note_task(all, self, rank);
    for (size_t i = 0; i < self->uses.count; i++)
        if (uses[i].mode & HD_READ) deliver(self, uses[i].data, rank);
    for (size_t i = 0; i < self->uses.count; i++) {
        if (!(uses[i].mode & HD_WRITE)) continue;
        note_written(self, uses[i].data, rank);
        if (rank != all->own) drop_here(uses[i].data, self->group);
    }
    run_on(self, rank);
}

/* Each rank passes a barrier of its own, tells all the others, and passes a second one once it has heard from
 * all. */
static void route_barrier(task *self) {
    ranks *const all = self->rt->ranks;
    const step_context context = {self->rt, self->name, self->group, self->rank.priority};
    program_note_task(all, self, EVERY_RANK);
    task *const first = barrier_twin(self);
    const size_t inputs = self->uses.count;
    bool complete = first;
    for (int rank = 0; complete && rank < all->count; rank++) {
        datum *const word = step_temporary(&context, 0);
        if (word) hold_only(word, rank);
        complete =
            word && task_add_use(self, word, HD_RW) && (rank != all->own || task_add_use(first, word, HD_RW));
    }
    if (!complete) team_fault_no_memory(self->rt->team);
    if (first) graph_insert_here(first);
    for (size_t i = inputs; i < self->uses.count; i++) deliver_to_all(self, self->uses.at[i].data);
    graph_insert_here(self);
    for (size_t i = inputs; i < self->uses.count; i++) step_discard(&context, self->uses.at[i].data);
}

/* Neither reading what all ranks have nor trying again is a request, so ranks may time out unequally often.
 */
static void route_acquire(task *self) {
    datum *const data = self->uses.at[0].data;
    const uint8_t mode = self->uses.at[0].mode;
    if (self->rt->ranks->timed_out_acquire != data && (mode & HD_WRITE || !data->sharing.is_everywhere)) {
        program_note_task(self->rt->ranks, self, EVERY_RANK);
        if (mode & HD_READ) deliver_to_all(self, data);
        deliver(self, data, data->sharing.owner); /* an overwrite may time out, and leave the old values */
        if (mode & HD_WRITE) note_written(self, data, data->sharing.owner);
    }
    self->rt->ranks->timed_out_acquire = NULL;
    run_here(self);
}

void ranks_note_time_out(const task *acquire) {
    if (acquire->uses.at[0].own_mode & HD_WRITE)
        acquire->rt->ranks->timed_out_acquire = acquire->uses.at[0].data;
}

static void route_flush(task *self) {
    ranks *const all = self->rt->ranks;
    datum *const data = self->uses.at[0].data;
    const bool goes_to_all = !self->is_hint && data->is_lent && data->sharing.home == EVERY_RANK;
    const int rank = self->is_hint   ? data->sharing.owner
                     : data->is_lent ? data->sharing.home
                                     : data->sharing.holder;
    program_note_task(all, self, rank);
    if (goes_to_all)
        deliver_to_all(self, data);
    else
        deliver(self, data, rank);
    run_on(self, goes_to_all ? all->own : rank);
}

/* A recording's temporaries come back at each replay. */
static void route_end(task *self) {
    datum *const data = self->uses.at[0].data;
    program_note_task(self->rt->ranks, self, EVERY_RANK);
    graph_insert_here(self);
    data->sharing.is_everywhere = true;
    data->sharing.has_memory_here = false;
}

void ranks_route(task *self) {
    ranks *const all = self->rt->ranks;
    if (all->is_direct) all->largest_working_set = max_size(all->largest_working_set, working_set_most(self));
    holds_pass_on(self);
    if (self->group->is_private || self->kind == TASK_EVENT)
        graph_insert_here(self);
    else if (self->kind == TASK_ACQUIRE)
        route_acquire(self);
    else if (self->kind == TASK_FLUSH)
        route_flush(self);
    else if (self->kind == TASK_UNWRAP)
        route_end(self);
    else if (step_is_barrier(self))
        route_barrier(self);
    else
        route_work(self);
}

/* ---- Views ---- */

static void share_like(datum *data, const datum *other) {
    hold_only(data, other->sharing.holder);
    data->sharing.is_everywhere = other->sharing.is_everywhere;
    if (!vec_reserve(&data->sent_to, other->sent_to.count)) team_fault_no_memory(data->rt->team);
    for (; data->sent_to.count < min_size(other->sent_to.count, data->sent_to.capacity);
         data->sent_to.count++)
        data->sent_to.at[data->sent_to.count] = other->sent_to.at[data->sent_to.count];
}

/* The owner gets all parts. Other ranks have the whole only if they have all of those anyway. */
static void join_parts(const task *self) {
    datum *const whole = self->uses.at[0].data;
    for (size_t i = 1; i < self->uses.count; i++) deliver(self, self->uses.at[i].data, whole->sharing.owner);
    hold_only(whole, whole->sharing.owner);
    for (int rank = 0; rank < self->rt->ranks->count; rank++) {
        size_t i = 1;
        while (i < self->uses.count && has_version(self->uses.at[i].data, rank)) i++;
        if (i == self->uses.count) add_holder(whole, rank);
    }
}

bool ranks_switch(const task *self, bool to_parts, bool keep_values) {
    ranks *const all = self->rt->ranks;
    datum *const whole = self->uses.at[0].data;
    holds_pass_on(self);
    program_note(
        all, REQUEST_OTHER,
        print_mix(program_print_of(all, whole), 4 * self->uses.count + 2 * (size_t)to_parts + keep_values));
    for (size_t i = 1; to_parts && i < self->uses.count; i++) share_like(self->uses.at[i].data, whole);
    if (!to_parts && keep_values) join_parts(self);
    if (!keep_values) whole->sharing.is_everywhere = true; /* as zeros, or about to be overwritten */
    const bool keeps = keep_values && has_version(whole, all->own);
    for (size_t i = 0; i < self->uses.count; i++)
        self->uses.at[i].data->sharing.has_memory_here = keeps && (i > 0) == to_parts;
    return keeps;
}

/* ---- The user's calls ---- */

hd_status hd_set_owner(hd_runtime *rt, hd_data handle, int rank) {
    if (!rt) return error_null("the runtime");
    if (rank < 0 || rank >= hd_rank_count(rt))
        return error_set(HD_ERR_INVALID, "there is no rank %d; the ranks are 0 to %d", rank,
                         hd_rank_count(rt) - 1);
    team_lock(rt->team);
    datum *data;
    const hd_status status = datum_find(rt, handle, &data);
    if (!status) data->sharing.owner = rank;
    return team_leave(rt->team, status);
}

/* Wrapped memory costs nothing, so a rank that has the values there keeps them. */
static void forget_copies(ranks *all, datum *data) {
    const int home = data->is_lent ? data->sharing.home : data->sharing.holder;
    program_note(all, REQUEST_OTHER, program_print_of(all, data));
    if (datum_whole(data)->view != data->part_of || home == EVERY_RANK || acquire_is_held(data, false))
        return;
    const bool is_at_home = has_version(data, home);
    hold_only(data, data->sharing.holder);
    if (is_at_home) add_holder(data, home);
    if (!has_version(data, all->own)) drop_here(data, all->rt->ungrouped);
}

hd_status hd_forget_copies(hd_runtime *rt, hd_data handle) {
    if (!rt) return error_null("the runtime");
    team_lock(rt->team);
    datum *data;
    hd_status status = recording_forbid(rt, "hd_forget_copies");
    if (!status) status = datum_find(rt, handle, &data);
    if (!status && rt->ranks) forget_copies(rt->ranks, data);
    return team_leave(rt->team, status);
}
