/* Stands in for the kernel of heddle/block.cuh and for the tests' block bodies. It reads the same records. */
#include "block_fault.h"
#include "block_work.h"
#include "job_args.h"
#include "stand_ins.h"

#include <cuda_runtime_api.h>
#include <heddle/batch.h>

typedef struct body_call {
    const hd_batch *batch;
    const hd_block *task;
    const char *args;
    const hd_block_use *uses;
    int *result;
} body_call;

typedef int (*block_function)(const body_call *call);

static bool has_use(const body_call *call, size_t use) {
    if (use >= call->task->use_count) *call->result = HD_RESULT_BAD_USE;
    return use < call->task->use_count;
}

static hd_view view_of(const body_call *call, size_t use) {
    if (!has_use(call, use)) return (hd_view){0};
    hd_view view = *call->uses[use].view;
    view.bytes = call->uses[use].bytes;
    return view;
}

static hd_shard shard_of(const body_call *call) {
    if (!call->batch->shard.rows) *call->result = HD_RESULT_BAD_USE;
    return call->batch->shard;
}

/* Only the double's one thread runs kernels. */
static uint32_t lingered_us;

#define hd_ptr(call, use) (has_use(call, use) ? (call)->uses[use].ptr : NULL)
#define hd_bytes(call, use) (view_of(call, use).bytes)
#define hd_args(call) ((const void *)(call)->args)
#define hd_scratch(call) ((call)->batch->scratch)
#define hd_call_device(call) ((call)->batch->device)
#undef hd_view_of
#define hd_view_of view_of
#undef hd_shard_of
#define hd_shard_of shard_of
#define BODY static

BODY size_t lane(void) { return 0; }
BODY size_t lanes(void) { return 1; }
BODY void meet(void) {}
BODY void linger_us(uint32_t microseconds) { lingered_us += microseconds; }

#include "block_twins.h"

static int look(const body_call *call) {
    const int result = block_look(call);
    (*(block_sighting *const *)hd_args(call))->threads = NARROW_THREADS;
    return result;
}

static int fail_at_row(const body_call *call) {
    const row_fault *const fault = hd_args(call);
    if (is_faulty(fault, shard_of(call))) linger_us(fault->delay_us);
    return fill_piece(fault, shard_of(call), view_of(call, 0));
}

static int run_job(const body_call *call, unsigned first_flavour) {
    const job *const task = hd_args(call);
    if (task->ending == FAILS_AT_ONCE) return 1;
    mix work;
    begin_mix(&work, task, first_flavour + call->task->body, task->log, hd_scratch(call));
    for (size_t i = 0; i < task->use_count; i++)
        add_to_mix(&work, task->modes[i], region_of(view_of(call, i)), region_of(view_of(call, i)));
    linger_us(work.delay_us);
    work.delay_us = 0;
    if (reaches_mix(&work)) run_mix(&work);
    return task->ending != SUCCEEDS;
}

/* ---- The kernel ---- */

typedef struct running_batch {
    hd_batch batch;
    block_function call_body;
    uint32_t first_undone;
    uint64_t draws;
} running_batch;

static hd_block *record_at(const hd_batch *batch, size_t ticket) {
    return (hd_block *)(batch->records + ticket * batch->stride);
}

/* False if it must still wait. */
static bool try_record(const running_batch *self, uint32_t ticket) {
    const hd_batch *const batch = &self->batch;
    hd_block *const task = record_at(batch, ticket);
    const char *const details = task->details ? task->details : (const char *)(task + 1);
    const size_t args_span = (task->args_bytes + HD_RECORD_ALIGNMENT - 1) & ~(HD_RECORD_ALIGNMENT - 1U);
    const hd_block_use *const uses = (const hd_block_use *)(details + args_span);
    const uint32_t *const waits = (const uint32_t *)(uses + task->use_count);
    bool runs = !task->is_skipped;
    for (uint32_t i = 0; batch->flags && i < task->wait_count; i++) {
        const uint32_t state = batch->flags[1 + (waits[i] >> 1)];
        if (!state) return false;
        runs &= state != HD_FLAG_SPOILT || !(waits[i] & HD_WAIT_NEEDS_VALUES);
    }
    for (uint32_t i = 0; runs && i < task->use_count; i++) runs = double_reaches(uses[i].ptr, uses[i].bytes);
    int result = 0;
    const int returned =
        runs ? self->call_body(&(body_call){batch, task, task->args_bytes ? details : NULL, uses, &result})
             : 0;
    if (!result) result = returned;
    if (batch->flags) batch->flags[1 + ticket] = runs && !result ? HD_FLAG_DONE : HD_FLAG_SPOILT;
    if (result) task->result = result;
    if (result) *batch->failed = 1;
    return true;
}

/* As many records are under way as there are blocks, and any of them may go first. */
static uint32_t batch_kernel(void *args) {
    running_batch *const self = args;
    const hd_batch *const batch = &self->batch;
    if (!double_reaches(batch->records, (size_t)batch->count * batch->stride) ||
        (batch->flags && !double_reaches(batch->flags, (batch->count + 1) * sizeof *batch->flags)))
        return 0;
    for (lingered_us = 0; !lingered_us && self->first_undone < batch->count;) {
        const uint32_t ticket = self->first_undone + (uint32_t)(scramble(++self->draws) % batch->blocks);
        if (!batch->flags)
            self->first_undone += try_record(self, 0);
        else if (ticket < batch->count && !batch->flags[1 + ticket])
            try_record(self, ticket);
        while (batch->flags && self->first_undone < batch->count && batch->flags[1 + self->first_undone])
            self->first_undone++;
    }
    return lingered_us;
}

static int launch(const hd_batch *batch, block_function call_body, cudaStream_t stream) {
    if (batch->flags && cudaMemsetAsync(batch->flags, 0, (batch->count + 1) * sizeof *batch->flags, stream))
        return (int)cudaGetLastError();
    const running_batch work = {.batch = *batch, .call_body = call_body};
    return runtime_launch(batch_kernel, &work, sizeof work, stream);
}

#define BLOCK_BODIES(name, result)                                                                           \
    static int call_##name(const body_call *call) { return result; }                                         \
    static int launch_##name(const hd_batch *batch, cudaStream_t stream) {                                   \
        return launch(batch, call_##name, stream);                                                           \
    }                                                                                                        \
    const hd_block_body *const name = (const hd_block_body[]) {                                              \
        {launch_##name, 0, HD_BATCH_LAYOUT, {0}}, {launch_##name, 1, HD_BATCH_LAYOUT, {0}},                  \
            {launch_##name, 2, HD_BATCH_LAYOUT, {0}}, {launch_##name, 3, HD_BATCH_LAYOUT, {0}},              \
    }

static const block_function narrow_bodies[BLOCK_KINDS] = {block_sum, look, block_unpack, block_rows};

BLOCK_BODIES(narrow_blocks, narrow_bodies[call->task->body](call));
BLOCK_BODIES(wide_blocks, block_sum(call));
BLOCK_BODIES(faulty_block, fail_at_row(call));
BLOCK_BODIES(first_job_blocks, run_job(call, 1));
BLOCK_BODIES(second_job_blocks, run_job(call, 1 + LIST_LENGTH));
