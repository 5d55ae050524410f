/* Memory by hand: allocating, copying and filling. */
#include "by_hand.h"
#include "call.h"
#include "copy.h"
#include "observe/calls.h"

/* The user's ranges as buffers, for as long as one copy or fill takes. */
typedef struct transfer {
    buffer to, from;
} transfer;

/* How many of the user's blocks begin at or below the address. */
static size_t blocks_up_to(const hd_team *team, const void *memory) {
    size_t low = 0, high = team->user_memory.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if ((uintptr_t)team->user_memory.at[middle]->buffer.ptr <= (uintptr_t)memory)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

block *memory_block_at(const hd_team *team, const void *memory) {
    const size_t index = blocks_up_to(team, memory);
    block *const below = index ? team->user_memory.at[index - 1] : NULL;
    return below && (uintptr_t)memory - (uintptr_t)below->buffer.ptr < below->buffer.bytes ? below : NULL;
}

static hd_status locate_foreign(hd_team *team, const void *memory, buffer *described) {
    int gpu = 0;
    device *const asked = team->pinner;
    memory_kind kind = host_blocks_locate(&team->host_blocks, memory);
    if (kind == MEMORY_PAGEABLE && asked->backend->is_cuda)
        kind = asked->backend->locate(asked, memory, &gpu);
    described->device = HD_HOST;
    described->pageable = kind == MEMORY_PAGEABLE;
    if (kind == MEMORY_MANAGED) described->kind = HD_MEMORY_MANAGED;
    if (kind != MEMORY_GPU) return HD_OK;
    for (described->device = 0; described->device < team->device_count; described->device++)
        if (team->devices[described->device]->info.gpu == gpu) return HD_OK;
    return error_set(HD_ERR_INVALID, "the memory at %p is on GPU %d, which is not among the devices", memory,
                     gpu);
}

hd_status memory_locate(hd_team *team, const void *memory, size_t bytes, buffer *described) {
    /* Copies take their source without const, but only read it. */
    *described = (buffer){.ptr = (char *)memory, .bytes = bytes, .stamp.length = bytes};
    const block *const known = memory_block_at(team, memory);
    if (!known) return locate_foreign(team, memory, described);
    const size_t offset = (uintptr_t)memory - (uintptr_t)known->buffer.ptr;
    described->device = known->buffer.device;
    described->kind = known->pool->kind;
    if (offset <= known->requested && bytes <= known->requested - offset) return HD_OK;
    return error_set(HD_ERR_INVALID,
                     "%zu bytes at offset %zu run past the end of an allocation of %zu bytes on %s", bytes,
                     offset, known->requested, team_label(team, known->buffer.device));
}

static hd_status register_block(hd_team *team, block *taken) {
    op *const ready = op_new(team, OP_MARK, HD_HOST);
    op_write(ready, &taken->buffer);
    team_wait_point(team, op_emit_alone(ready, RUN_UNDER_LOCK));
    if (team_faulted(team)) return failure_report(team_faulted(team));
    if (taken->buffer.unallocated) return failure_report(taken->buffer.unallocated);
    const size_t index = blocks_up_to(team, taken->buffer.ptr);
    if (!vec_push(&team->user_memory, taken)) return error_no_memory();
    block **const place = team->user_memory.at + index;
    memmove(place + 1, place, (team->user_memory.count - 1 - index) * sizeof(block *));
    *place = taken;
    observe_allocation(team, taken);
    return HD_OK;
}

static hd_status take_block(hd_team *team, memory_pool *pool, size_t bytes, void **memory) {
    block *const taken = block_take_idle(pool, bytes);
    if (!taken && block_size(bytes) <= memory_pool_room(pool)) return error_no_memory();
    if (!taken)
        return error_set(HD_ERR_MEMORY,
                         "cannot allocate %zu bytes of memory on %s, which has %zu of %zu free", bytes,
                         team_label(team, pool->device), memory_pool_room(pool), pool->capacity);
    taken->requested = bytes;
    const hd_status status = register_block(team, taken);
    if (status)
        block_give_back(taken);
    else
        *memory = taken->buffer.ptr;
    return status;
}

hd_status hd_mem_alloc(hd_team *team, int number, size_t bytes, void **memory) {
    if (!team || !memory) return error_null("the team or the place for the pointer");
    hd_status status = number == HD_HOST || number == HD_MANAGED ? HD_OK : team_check_device(team, number);
    if (!status) status = call_forbid_wait(team, "hd_mem_alloc");
    if (status) return status;
    memory_pool *const pool = number == HD_MANAGED ? team_managed_memory(team) : team_memory(team, number);
    team_lock(team);
    const bool kept_blocks = pool->cached;
    status = take_block(team, pool, bytes, memory);
    /* A failed allocation gives up the blocks kept for reuse, which may be all that was in the way. */
    if (status == HD_ERR_MEMORY && kept_blocks) status = take_block(team, pool, bytes, memory);
    return team_leave(team, status);
}

hd_status hd_mem_free(hd_team *team, void *memory) {
    if (!team) return error_null("the team");
    if (!memory) return HD_OK;
    team_lock(team);
    const size_t index = blocks_up_to(team, memory);
    const block *const known = index ? team->user_memory.at[index - 1] : NULL;
    /* Memory that is shared with other processes has no pool of the team's. */
    if (!known || known->buffer.ptr != memory ||
        (known->pool != team_memory(team, known->buffer.device) && known->pool != team_managed_memory(team)))
        return team_leave(
            team, error_set(HD_ERR_INVALID, "%p is not from hd_mem_alloc, or was freed already", memory));
    block **const place = team->user_memory.at + index - 1;
    block *const freed = *place;
    observe_free(team, freed);
    memmove(place, place + 1, (team->user_memory.count-- - index) * sizeof(block *));
    op *const last_use = after_all_streams(team);
    op_write(last_use, &freed->buffer);
    op_emit_alone(last_use, RUN_UNDER_LOCK);
    block_give_back(freed);
    return team_leave(team, HD_OK);
}

hd_status hd_mem_set_name(hd_team *team, const void *memory, const char *name) {
    if (!team || !name) return error_null("the team or the name");
    team_lock(team);
    block *const known = memory_block_at(team, memory);
    if (!known) return team_leave(team, error_set(HD_ERR_INVALID, "%p is not from hd_mem_alloc", memory));
    observe_datum(team, &known->buffer, name, known->requested);
    return team_leave(team, HD_OK);
}

hd_status hd_host_touch(hd_team *team, const void *memory, size_t bytes, uint32_t mode) {
    const hd_touch touch = {memory, bytes, mode};
    if (!team) return error_null("the team");
    if (!touch_is_valid(touch)) return error_set(HD_ERR_INVALID, TOUCH_RULE);
    if (!team->observer || call_current(team)) return HD_OK; /* a body is seen through what it declared */
    team_lock(team);
    return team_leave(team, observe_host_touch(team, touch));
}

/* `from` is NULL for a fill. */
static void observe_transfer(const user_stream *target, const void *to, const void *from, size_t bytes) {
    hd_team *const team = target->line->device->team;
    if (!team->observer) return;
    const block *known = memory_block_at(team, to);
    if (from && (!known || known->buffer.device == HD_HOST) && memory_block_at(team, from))
        known = memory_block_at(team, from);
    observe_call_begin(target, from ? HD_OP_COPY : HD_OP_FILL,
                       known && known->buffer.watched ? known->buffer.watched->name : "host memory");
    if (from) observe_touch(team, (hd_touch){from, bytes, HD_READ});
    observe_touch(team, (hd_touch){to, bytes, HD_WRITE});
}

static void transfer_free(transfer *ranges) {
    buffer_clean(&ranges->to);
    buffer_clean(&ranges->from);
    free(ranges);
}

static void retire_transfer(op *work) { transfer_free(work->owner); }

/* The op that ends a transfer on the user's stream, and owns a copy of the ranges. */
static op *closing_op(const user_stream *target, op_kind kind, const transfer *ranges) {
    transfer *const kept = malloc(sizeof *kept);
    op *const work = kept ? op_new(target->line->device->team, kind, target->line->device->number) : NULL;
    if (!work) {
        free(kept);
        return NULL;
    }
    *kept = *ranges;
    work->owner = kept;
    work->retire = retire_transfer;
    work->name = kind == OP_FILL ? "a fill" : kind == OP_PREFETCH ? "a prefetch" : "a copy";
    return work;
}

static hd_status locate_copy(hd_team *team, void *to, const void *from, size_t bytes, transfer *ranges) {
    if (!to || !from) return error_null("an end of the copy");
    const uintptr_t a = (uintptr_t)to, b = (uintptr_t)from;
    hd_status status = memory_locate(team, to, bytes, &ranges->to);
    if (!status) status = memory_locate(team, from, bytes, &ranges->from);
    if (!status && (a < b ? b - a : a - b) < bytes)
        return error_set(HD_ERR_INVALID, "the ends of the copy overlap");
    return status;
}

hd_status hd_stream_copy(hd_team *team, hd_stream handle, void *to, const void *from, size_t bytes) {
    user_stream *target;
    hd_status status = stream_enter(team, handle, &target);
    if (status) return status;
    if (!bytes) return by_hand_leave(team);
    transfer located;
    status = locate_copy(team, to, from, bytes, &located);
    if (status) return team_leave(team, status);
    op *const join = closing_op(target, OP_MARK, &located);
    if (!join) return team_leave(team, error_no_memory());
    /* Legs may run elsewhere: they begin behind the stream, which then waits for them. */
    transfer *const ranges = join->owner;
    buffer_written_at(team, &ranges->to, target->line->tail);
    buffer_written_at(team, &ranges->from, target->line->tail);
    observe_transfer(target, to, from, bytes);
    copy_emit(team,
              &(copy_request){
                  .to.of = &ranges->to, .from.of = &ranges->from, .bytes = bytes, .stream = target->line});
    observe_call_end(team);
    op_read(join, &ranges->to);
    op_emit(join, target->line);
    return by_hand_leave(team);
}

static hd_status locate_fill(const device *where, void *to, size_t bytes, size_t pattern_bytes,
                             buffer *range) {
    if (!pattern_bytes || pattern_bytes > sizeof(uint64_t) || pattern_bytes & (pattern_bytes - 1))
        return error_set(HD_ERR_INVALID, "a fill's pattern has 1, 2, 4 or 8 bytes, not %zu", pattern_bytes);
    if (bytes % pattern_bytes || (uintptr_t)to % pattern_bytes)
        return error_set(HD_ERR_INVALID, "a fill's address and size must be multiples of its pattern's size");
    if (!bytes) return HD_OK;
    const hd_status status = memory_locate(where->team, to, bytes, range);
    if (status || range->device == where->number) return status;
    return error_set(HD_ERR_INVALID, "a stream of %s cannot fill memory of %s%s", where->label,
                     team_label(where->team, range->device),
                     range->pageable ? ", or memory that was freed" : "");
}

hd_status hd_stream_fill(hd_team *team, hd_stream handle, void *to, size_t bytes, const void *pattern,
                         size_t pattern_bytes) {
    if (!pattern || (bytes && !to)) return error_null("the fill's memory or pattern");
    user_stream *target;
    hd_status status = stream_enter(team, handle, &target);
    if (status) return status;
    transfer located = {0};
    status = locate_fill(target->line->device, to, bytes, pattern_bytes, &located.to);
    if (status) return team_leave(team, status);
    op *const work = closing_op(target, OP_FILL, &located);
    if (!work) return team_leave(team, error_no_memory());
    transfer *const ranges = work->owner;
    work->fill = (fill_args){.to = &ranges->to, .bytes = bytes, .pattern_bytes = pattern_bytes};
    memcpy(work->fill.pattern, pattern, pattern_bytes);
    op_write(work, &ranges->to);
    observe_transfer(target, to, NULL, bytes);
    op_emit(work, target->line);
    observe_call_end(team);
    return by_hand_leave(team);
}

hd_status hd_stream_prefetch(hd_team *team, hd_stream handle, const void *memory, size_t bytes, int to) {
    if (bytes && !memory) return error_null("the memory to prefetch");
    user_stream *target;
    hd_status status = stream_enter(team, handle, &target);
    if (status) return status;
    transfer located = {0};
    if (to != HD_HOST) status = team_check_device(team, to);
    if (!status && bytes) status = memory_locate(team, memory, bytes, &located.from);
    if (!status && bytes && located.from.kind != HD_MEMORY_MANAGED)
        status = error_set(HD_ERR_INVALID, "only managed memory can be prefetched, and %p is not", memory);
    if (status) return team_leave(team, status);
    op *const work = closing_op(target, OP_PREFETCH, &located);
    if (!work) return team_leave(team, error_no_memory());
    transfer *const ranges = work->owner;
    work->prefetch = (prefetch_args){.of = &ranges->from, .bytes = bytes, .to = to};
    op_emit(work, target->line);
    return by_hand_leave(team);
}
