/* Keeping a device within its memory. An eviction is a write-back, if need be, and a block that goes back to
 * its pool: the tracker makes its next user wait for the copy and for the tasks that still use it. */
#include "runtime.h"

enum { VICTIMS_CONSIDERED = 256 };

static bool counts_as_use(const task *self) { return self->kind != TASK_FLUSH && self->kind != TASK_UNWRAP; }

void eviction_note_submitted(task *self, size_t use_index) {
    datum *const data = self->uses.at[use_index].data;
    if (!counts_as_use(self)) return;
    const task *const previous = task_if_unfinished(data->last_user);
    if (previous && previous->state == TASK_UNBOUND)
        previous->uses.at[data->last_user_index].next_order = self->rank.order;
    if (!data->unbound_uses++) data->next_use = self->rank.order;
    data->last_user = (task_ref){self, self->slot.id};
    data->last_user_index = use_index;
}

void eviction_note_bound(const task *self) {
    const int site = task_site(self);
    const memory_pool *const pool = site == HD_HOST ? NULL : team_memory(self->rt->team, site);
    const bool order_matters = pool && pool->live > pool->capacity / 2;
    for (size_t i = 0; i < self->uses.count; i++) {
        const use *const each = &self->uses.at[i];
        datum *const data = each->data;
        data->prefetched = self->is_hint;
        if (each->first != i || !counts_as_use(self)) continue;
        data->unbound_uses--;
        if (each->next_order > data->next_use) data->next_use = each->next_order;
        buffer *const there = order_matters ? replica_on(data, site) : NULL;
        if (!there || there == &data->home) continue;
        eviction_remove(container_of(there, block, buffer));
        eviction_add(self->rt, container_of(there, block, buffer));
    }
}

void eviction_add(hd_runtime *rt, block *replica) {
    if (replica->buffer.device == HD_HOST) return;
    device_load *const load = &rt->loads[replica->buffer.device];
    TAILQ_INSERT_TAIL(&load->resident, replica, link);
    load->resident_bytes += replica->buffer.bytes;
}

void eviction_remove(block *replica) {
    if (replica->buffer.device == HD_HOST) return;
    device_load *const load = &replica->holder->rt->loads[replica->buffer.device];
    TAILQ_REMOVE(&load->resident, replica, link);
    load->resident_bytes -= replica->buffer.bytes;
}

size_t eviction_held_bytes(const hd_runtime *rt, int number) {
    size_t bytes = rt->loads[number].lent_bytes;
    const task *each;
    LIST_FOREACH(each, &rt->acquires, acquire_link) {
        datum *const data =
            each->state == TASK_UNBOUND || each->state == TASK_FINISHED ? NULL : each->uses.at[0].data;
        const buffer *const there = data && data->held ? replica_on(data, number) : NULL;
        if (there && there != &data->home) bytes += there->bytes;
    }
    return bytes;
}

static bool is_awaited(const datum *data) { return data->unbound_uses || data->prefetched; }

/* A block that is idle can be refilled at once; among those, the one needed last costs least. */
static bool is_better_victim(const block *option, const block *best) {
    if (!best) return true;
    const bool idle = buffer_idle(&option->buffer);
    if (idle != buffer_idle(&best->buffer)) return idle;
    const datum *const mine = option->holder, *const theirs = best->holder;
    return theirs->unbound_uses && (!mine->unbound_uses || mine->next_use > theirs->next_use);
}

static block *choose_victim(const task *self, int number) {
    block *best = NULL, *each;
    size_t considered = 0;
    TAILQ_FOREACH(each, &self->rt->loads[number].resident, link) {
        if (each->holder->needed_by == self->slot.id || each->holder->held || each->senders) continue;
        if (!is_awaited(each->holder)) return each;
        if (is_better_victim(each, best)) best = each;
        if (++considered == VICTIMS_CONSIDERED) break;
    }
    return self->is_hint ? NULL : best;
}

static bool write_back(hd_runtime *rt, datum *data) {
    const bool has_place = data->wrapped || vec_reserve(&data->replicas, data->replicas.count + 1);
    block *const taken =
        has_place && !data->wrapped ? block_take(team_memory(rt->team, HD_HOST), data->capacity) : NULL;
    if (!data->wrapped && !taken) return false;
    replica_add(rt, data, taken, true, false);
    return true;
}

/* Another replica stands in for the victim only once its allocation is known to have succeeded. */
static bool has_other_replica(const block *victim) {
    const datum *const data = victim->holder;
    for (size_t i = 0; i < data->replicas.count; i++) {
        const block *const other = data->replicas.at[i];
        if (other != victim && (other->allocated || other->buffer.device == HD_HOST || !victim->allocated))
            return true;
    }
    return data->home_is_valid;
}

bool eviction_make_room(const task *self, int number, size_t bytes) {
    hd_team *const team = self->rt->team;
    while (memory_pool_room(team_memory(team, number)) < bytes) {
        block *const victim = choose_victim(self, number);
        if (!victim) return false;
        if (!has_other_replica(victim) && !victim->holder->lost) {
            if (!write_back(self->rt, victim->holder)) return false;
            team_counters(team, number)->bytes_evicted += victim->holder->capacity;
        }
        team_counters(team, number)->evictions++;
        replica_remove(victim);
    }
    return true;
}
