#include "memory_pool.h"

#include "observe/calls.h"
#include "observe/observer.h"

#include <sys/mman.h>

enum { BLOCKS_SEARCHED = 128, CACHE_ALWAYS_KEPT = 1 << 30 };

void memory_pool_init(memory_pool *pool, hd_team *team, int device, size_t busy_limit) {
    *pool = (memory_pool){
        .team = team, .device = device, .busy_limit = busy_limit, .capacity = physical_memory()};
    for (size_t i = 0; i < SIZE_CLASSES; i++) TAILQ_INIT(&pool->cache[i]);
}

static size_t class_shift(size_t bytes) { return (size_t)(63 - CLASS_BITS - __builtin_clzll(bytes)); }
static size_t size_class(size_t bytes) {
    return (class_shift(bytes) << CLASS_BITS) + (bytes >> class_shift(bytes));
}

/* With memory to spare, sizes are rounded so that every block of a class serves every request for it, and a
 * larger block will do. Under a budget, a task must fit if its exact sizes do. */
static bool is_roomy(const memory_pool *pool, size_t size) {
    const bool budgeted = pool->device != HD_HOST && pool->team->config.memory_bytes;
    return !budgeted && pool->live + pool->cached + 2 * size <= pool->capacity / 2;
}

static size_t rounded_to_class(size_t size) {
    return (((size - 1) >> class_shift(size)) + 1) << class_shift(size);
}

static void trim(memory_pool *pool, size_t keep, bool idle_only);

static op *service_op(block *target, const char *name, void (*run)(op *, void *), void (*retire)(op *)) {
    op *const work = op_new(target->pool->team, OP_RUN, target->pool->device);
    if (!work) return NULL;
    work->name = name;
    work->owner = target;
    work->run = run;
    work->retire = retire;
    op_write(work, &target->buffer);
    return work;
}

/* Pinning is slow, so it stays off the devices' threads. */
static runner service_runner(const memory_pool *pool) {
    return pool->device == HD_HOST ? RUN_IN_COPY_POOL : RUN_ON_DEVICE_THREAD;
}

static void release_memory(const block *target) {
    hd_team *const team = target->pool->team;
    if (!target->buffer.ptr) return;
    if (target->pool->device == HD_HOST) host_blocks_remove(&team->host_blocks, target);
    if (team->is_dry)
        munmap(target->buffer.ptr, target->buffer.bytes);
    else if (target->pool->kind == HD_MEMORY_MANAGED)
        team->pinner->backend->release_managed(team->pinner, target->buffer.ptr);
    else if (target->pool->device == HD_HOST)
        team->pinner->backend->release_pinned(team->pinner, target->buffer.ptr);
    else
        team->devices[target->pool->device]->backend->release(target->buffer.ptr);
}

static void block_free(block *target) {
    buffer_clean(&target->buffer);
    free(target);
}

static void run_release(op *work, void *cuda_stream) {
    (void)cuda_stream;
    pthread_rwlock_rdlock(&work->team->memory_calls);
    release_memory(work->owner);
    pthread_rwlock_unlock(&work->team->memory_calls);
}

static void retire_release(op *work) { block_free(work->owner); }

static void uncache(block *target) {
    TAILQ_REMOVE(&target->pool->cache[size_class(target->buffer.bytes)], target, link);
    target->pool->cached -= target->buffer.bytes;
}

static bool release(block *target) {
    memory_pool *const pool = target->pool;
    /* After a fault the history may have gaps, so the block stays until the team ends. */
    op *const work =
        team_faulted(pool->team) ? NULL : service_op(target, "a release", run_release, retire_release);
    if (!work) return false;
    if (team_faulted(pool->team)) { /* just now, so the op may lack a wait */
        work->kind = OP_MARK;
        work->retire = NULL;
        op_emit_alone(work, RUN_UNDER_LOCK);
        return false;
    }
    uncache(target);
    observe_release(pool->team, target);
    team_counters(pool->team, pool->device)->memory_bytes -= target->buffer.bytes;
    op_write(work, &pool->turnstile);
    op_emit_alone(work, service_runner(pool));
    return true;
}

/* For a dry run: addresses, with no pages behind them until somebody looks. */
static const char *allocate_blank(device *source, size_t bytes, void **memory) {
    (void)source;
    void *const pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return "out of addresses";
    *memory = pages;
    return NULL;
}

static const char *allocate_memory(block *target) {
    const memory_pool *const pool = target->pool;
    const bool pinned = pool->device == HD_HOST;
    device *const source = pinned ? pool->team->pinner : pool->team->devices[pool->device];
    void *memory = NULL;
    const char *const error = (pool->team->is_dry                ? allocate_blank
                               : pool->kind == HD_MEMORY_MANAGED ? source->backend->allocate_managed
                               : pinned                          ? source->backend->allocate_pinned
                                        : source->backend->allocate)(source, target->buffer.bytes, &memory);
    target->buffer.ptr = memory;
    if (error || !pinned || host_blocks_add(&pool->team->host_blocks, target)) return error;
    release_memory(target);
    target->buffer.ptr = NULL;
    return "out of memory";
}

static void run_allocate(op *work, void *cuda_stream) {
    (void)cuda_stream;
    block *const target = work->owner;
    const memory_pool *const pool = target->pool;
    pthread_rwlock_rdlock(&work->team->memory_calls);
    const char *const error = allocate_memory(target);
    pthread_rwlock_unlock(&work->team->memory_calls);
    if (!error) return;
    target->buffer.unallocated =
        failure_new(HD_ERR_MEMORY, "cannot allocate %zu bytes of memory on %s: %s", target->buffer.bytes,
                    team_label(pool->team, pool->device), error);
    if (pool->vital) team_fault(pool->team, failure_hold(target->buffer.unallocated));
}

static void retire_allocate(op *work) {
    block *const target = work->owner;
    target->allocated = target->buffer.ptr;
    target->broken = !target->allocated;
    if (target->allocated) return;
    /* Something else has the memory. Giving up every block kept for reuse lets a later attempt succeed. */
    for (int number = HD_HOST; number < work->team->device_count; number++)
        trim(team_memory(work->team, number), 0, false);
    trim(&work->team->managed_memory, 0, false);
}

static block *allocate(memory_pool *pool, size_t size) {
    block *const made = calloc_aligned(sizeof *made);
    if (!made) return NULL;
    *made = (block){.buffer = {.bytes = size, .device = pool->device, .kind = pool->kind}, .pool = pool};
    made->buffer.allocation = ++pool->allocations;
    observe_block(pool->team, &made->buffer, size);
    op *const work = service_op(made, "an allocation", run_allocate, retire_allocate);
    if (!work) {
        buffer_clean(&made->buffer);
        free(made);
        return NULL;
    }
    op_read(work, &pool->turnstile);
    op_emit_alone(work, service_runner(pool));
    hd_counters *const counters = team_counters(pool->team, pool->device);
    counters->memory_bytes += size;
    counters->peak_memory_bytes = max_size(counters->peak_memory_bytes, counters->memory_bytes);
    return made;
}

/* Queuing for a block in use would order unrelated tasks, so that waits until many are, or memory is short.
 */
static block *find_cached(const memory_pool *pool, size_t size, size_t busy_limit) {
    const size_t held = pool->live + pool->cached;
    const size_t largest = is_roomy(pool, size) ? 2 * size : size;
    block *oldest_busy = NULL;
    size_t busy = 0;
    for (size_t tier = size_class(size); tier <= size_class(largest); tier++) {
        block *each = TAILQ_FIRST(&pool->cache[tier]);
        for (size_t seen = 0; each && seen < BLOCKS_SEARCHED; each = TAILQ_NEXT(each, link), seen++) {
            if (each->broken || each->buffer.bytes < size || each->buffer.bytes > largest) continue;
            if (buffer_idle(&each->buffer)) return each;
            if (!busy++) oldest_busy = each;
        }
    }
    const bool enough =
        busy >= busy_limit || busy * size > pool->capacity / 4 || held + size > pool->capacity;
    return enough ? oldest_busy : NULL;
}

static block *find_again(const memory_pool *pool, size_t size, const block *wanted) {
    const size_t largest = is_roomy(pool, size) ? 2 * size : size;
    for (size_t tier = size_class(size); tier <= size_class(largest); tier++) {
        block *each = TAILQ_LAST(&pool->cache[tier], block_list);
        for (size_t seen = 0; each && seen < BLOCKS_SEARCHED;
             each = TAILQ_PREV(each, block_list, link), seen++)
            if (each == wanted && !each->broken && each->buffer.bytes >= size &&
                each->buffer.bytes <= largest)
                return each;
    }
    return NULL;
}

static void trim(memory_pool *pool, size_t keep, bool idle_only) {
    for (size_t tier = SIZE_CLASSES; pool->cached > keep && tier-- > 0;)
        for (block *each = TAILQ_FIRST(&pool->cache[tier]), *next; each && pool->cached > keep; each = next) {
            next = TAILQ_NEXT(each, link);
            if (!idle_only || buffer_idle(&each->buffer)) release(each);
        }
}

static block *take(memory_pool *pool, size_t bytes, size_t busy_limit, const block *wanted) {
    size_t size = block_size(bytes);
    if (size > memory_pool_room(pool)) return NULL;
    if (is_roomy(pool, size)) size = rounded_to_class(size);
    block *found = wanted ? find_again(pool, size, wanted) : NULL;
    if (!found) found = find_cached(pool, size, busy_limit);
    if (found) {
        uncache(found);
    } else {
        const size_t fits = memory_pool_room(pool) - size;
        trim(pool, min_size(fits, max_size(CACHE_ALWAYS_KEPT, 2 * pool->peak_live)), true);
        trim(pool, fits, false);
        found = allocate(pool, size);
        if (!found) return NULL;
    }
    if (pool->team->observer) {
        observe_release(pool->team, found);
        observe_block(pool->team, &found->buffer, bytes);
    }
    pool->live += found->buffer.bytes;
    pool->peak_live = max_size(pool->peak_live, pool->live);
    return found;
}

block *block_take(memory_pool *pool, size_t bytes) { return take(pool, bytes, pool->busy_limit, NULL); }
block *block_take_idle(memory_pool *pool, size_t bytes) { return take(pool, bytes, SIZE_MAX, NULL); }
block *block_take_among(memory_pool *pool, size_t bytes, size_t busy_limit) {
    return take(pool, bytes, min_size(busy_limit, pool->busy_limit), NULL);
}
block *block_take_again(memory_pool *pool, size_t bytes, const block *wanted) {
    return take(pool, bytes, pool->busy_limit, wanted);
}

void block_give_back(block *used) {
    memory_pool *const pool = used->pool;
    pool->live -= used->buffer.bytes;
    pool->cached += used->buffer.bytes;
    TAILQ_INSERT_TAIL(&pool->cache[size_class(used->buffer.bytes)], used, link);
    if (used->broken) release(used);
}

void memory_pool_close(memory_pool *pool) {
    for (size_t tier = 0; tier < SIZE_CLASSES; tier++)
        for (block *each = TAILQ_FIRST(&pool->cache[tier]), *next; each; each = next) {
            next = TAILQ_NEXT(each, link);
            release_memory(each);
            block_free(each);
        }
    buffer_clean(&pool->turnstile);
}
