/* Running block tasks. For a GPU, the device's thread infers the edges and writes the records that the kernel
 * reads from pinned memory, so the submitter pays for neither. */
#include "batch.h"
#include "call.h"

#include <heddle/batch.h>

enum {
    WAITS_IN_STRIDE = 8,
    SMALLEST_SHEET = 4096,
    SHEET_GROWTH = 16, /* few sizes, so that the steady state pins nothing */
    /* Blocks beyond the tasks that can run fetch their records meanwhile, which hides the bus. */
    BLOCKS_PER_WIDTH = 4,
    SPARE_BLOCKS = 12
};

/* The pinned memory of a launch: this, a view of each use, the records, and details that they cannot hold. */
typedef struct sheet {
    _Alignas(CACHE_LINE) uint32_t failed;
    _Alignas(CACHE_LINE) hd_view views[];
} sheet;

static size_t aligned(size_t bytes, size_t alignment) { return (bytes + alignment - 1) & ~(alignment - 1); }

size_t record_details_bytes(size_t args_bytes, size_t use_count) {
    return aligned(args_bytes, HD_RECORD_ALIGNMENT) + use_count * sizeof(hd_block_use);
}

static size_t stride_for(size_t details_bytes) {
    return min_size(aligned(sizeof(hd_block) + details_bytes, 2 * (size_t)HD_RECORD_ALIGNMENT),
                    HD_LONGEST_STRIDE);
}

static size_t records_at(const task *self) {
    return aligned(sizeof(sheet) + self->uses.count * sizeof(hd_view), 2 * (size_t)CACHE_LINE);
}

static sheet *sheet_of(const task *self) { return (sheet *)self->pinned->buffer.ptr; }

/* It is written when the op is issued, not when it runs, so it must be idle by then and is held to the end.
 */
static void take_sheet(task *self, op *work, size_t record_bytes) {
    size_t bytes = SMALLEST_SHEET;
    while (bytes < records_at(self) + record_bytes) bytes *= SHEET_GROWTH;
    self->pinned = block_take_idle(team_memory(work->team, HD_HOST), bytes);
    late_put_in_doubt(self);
    if (!self->pinned) {
        team_fault_no_memory(work->team);
        return;
    }
    self->rt->launches_in_doubt++;
    op *const idle = buffer_idle(&self->pinned->buffer) ? NULL : op_new(work->team, OP_MARK, HD_HOST);
    op_write(idle, &self->pinned->buffer);
    if (idle) op_after(work, op_emit_alone(idle, RUN_UNDER_LOCK));
}

static hd_batch begin_sheet(const task *self, size_t count, size_t stride) {
    sheet *const paper = sheet_of(self);
    paper->failed = 0;
    for (size_t i = 0; i < self->uses.count; i++)
        paper->views[i] = self->uses.at[i].replica ? use_view(&self->uses.at[i]) : (hd_view){0};
    return (hd_batch){.records = (char *)paper + records_at(self),
                      .failed = &paper->failed,
                      .count = (uint32_t)count,
                      .stride = (uint32_t)stride,
                      .blocks = 1,
                      .device = self->device};
}

/* Writes the record and its arguments, and gives the place of its uses. */
static hd_block_use *begin_record(char *at, size_t stride, hd_block head, const void *args, char **spill) {
    const size_t bytes =
        record_details_bytes(head.args_bytes, head.use_count) + head.wait_count * sizeof(uint32_t);
    char *details = at + sizeof head;
    if (sizeof head + bytes > stride) {
        head.details = details = *spill;
        *spill += aligned(bytes, HD_RECORD_ALIGNMENT);
    }
    memcpy(at, &head, sizeof head);
    if (head.args_bytes) memcpy(details, args, head.args_bytes);
    return (hd_block_use *)(details + aligned(head.args_bytes, HD_RECORD_ALIGNMENT));
}

static failure *failure_on_gpu(const task *self, const char *name, int32_t result) {
    const char *const label = team_label(self->rt->team, self->device);
    if (result == HD_RESULT_BAD_USE)
        return failure_new(
            HD_ERR_TASK, "task '%s' failed on %s: its body asked for a use or a shard that it does not have",
            name, label);
    return failure_new(HD_ERR_TASK, "task '%s' failed on %s: its body returned %d", name, label, result);
}

static const hd_block *record_at(const task *self, size_t place, size_t stride) {
    return (const hd_block *)(self->pinned->buffer.ptr + records_at(self) + place * stride);
}

/* ---- A block task with a launch of its own ---- */

int block_launch_alone(const hd_call *call) {
    const task *const self = call->task;
    const size_t stride = stride_for(record_details_bytes(self->args_bytes, self->uses.count));
    hd_batch launch = begin_sheet(self, 1, stride);
    char *spill = launch.records + stride;
    const hd_block head = {.args_bytes = (uint32_t)self->args_bytes,
                           .use_count = (uint32_t)self->uses.count,
                           .body = self->block.number};
    hd_block_use *const uses = begin_record(launch.records, stride, head, self->args, &spill);
    for (size_t i = 0; i < self->uses.count; i++) {
        const hd_view *const view = &sheet_of(self)->views[i];
        uses[i] = (hd_block_use){view->ptr, view->bytes, view};
    }
    launch.scratch = hd_scratch(call);
    launch.shard = self->shard;
    return self->block.launch(&launch, call->cuda_stream);
}

static void retire_alone(op *work) {
    task *const self = work->owner;
    if (!work->fault && !self->outcome && !self->late && sheet_of(self)->failed) {
        self->late = failure_on_gpu(self, self->name, record_at(self, 0, 0)->result);
        late_spread(self);
    }
    task_retire_op(work);
}

void block_bind_alone(task *self, op *work) {
    take_sheet(self, work, HD_LONGEST_STRIDE + record_details_bytes(self->args_bytes, self->uses.count));
    work->retire = retire_alone;
}

/* ---- A batch on a GPU ---- */

static batch *batch_of(const op *work) {
    return container_of(((const task *)work->owner)->bundle, batch, bundle);
}

static void write_record(const batch *self, const hd_batch *launch, size_t place, char **spill) {
    const uint32_t index = self->edges.order.at[place];
    const member *const each = &self->roster.members.at[index];
    const uint32_t first_wait = self->edges.first.at[index];
    const hd_block head = {.args_bytes = each->args_bytes,
                           .use_count = each->use_count,
                           .wait_count = self->edges.first.at[index + 1] - first_wait,
                           .body = each->body,
                           .is_skipped = !bundle_runs(&self->bundle, index)};
    hd_block_use *const uses = begin_record(launch->records + place * launch->stride, launch->stride, head,
                                            self->roster.text.at + each->args_at, spill);
    const hd_view *const views = sheet_of(self->carrier)->views;
    for (size_t k = 0; k < head.use_count; k++) {
        const member_use *const wanted = &member_uses(&self->roster, each)[k];
        const hd_view *const view = &views[wanted->index];
        uses[k] = (hd_block_use){view->ptr, wanted->is_full ? view->capacity : view->bytes, view};
    }
    uint32_t *const waits = (uint32_t *)(uses + head.use_count);
    for (size_t k = 0; k < head.wait_count; k++) {
        const uint32_t wait = self->edges.waits.at[first_wait + k];
        waits[k] = self->edges.marks.at[wait >> 1] << 1 | (wait & HD_WAIT_NEEDS_VALUES);
    }
}

static void launch_batch(batch *self, op *work, void *cuda_stream) {
    task *const carrier = self->carrier;
    const size_t count = self->roster.members.count;
    const size_t widest = edges_infer(&self->edges, &self->roster) ? edges_order(&self->edges, 0) : 0;
    if (!widest) {
        team_fault_no_memory(work->team);
        return;
    }
    hd_batch launch = begin_sheet(carrier, count, self->stride);
    char *spill = launch.records + count * launch.stride;
    for (size_t place = 0; place < count; place++) write_record(self, &launch, place, &spill);
    launch.flags = carrier->scratch ? (uint32_t *)carrier->scratch->buffer.ptr : NULL;
    launch.blocks = (uint32_t)min_size(count, BLOCKS_PER_WIDTH * widest + SPARE_BLOCKS);
    const int result = self->key.launch(&launch, cuda_stream);
    self->is_launched = !result;
    if (!result) return;
    const char *const error = work->team->devices[work->device]->backend->describe_result(result);
    bundle_fail_all(carrier, HD_ERR_TASK, "its batch could not be launched", error ? error : "unknown error");
}

static void run_on_gpu(op *work, void *cuda_stream) {
    batch *const self = batch_of(work);
    if (bundle_judge(self->carrier, work, &self->bundle.verdicts) && !task_missing_extras(self->carrier))
        launch_batch(self, work, cuda_stream);
    bundle_stamp(self->carrier, work);
}

static void retire_on_gpu(op *work) {
    batch *const self = batch_of(work);
    task *const carrier = self->carrier;
    if (!work->fault && self->is_launched && sheet_of(carrier)->failed &&
        verdicts_make(carrier, &self->bundle.late)) {
        for (size_t i = 0; i < self->roster.members.count; i++) {
            const int32_t result = record_at(carrier, self->edges.marks.at[i], self->stride)->result;
            if (result && !self->bundle.late[i].cause)
                self->bundle.late[i].cause =
                    failure_on_gpu(carrier, member_name(&self->roster, &self->roster.members.at[i]), result);
        }
        late_spread(carrier);
    }
    task_retire_op(work);
}

/* ---- A batch on a host device ---- */

typedef struct twin {
    const batch *of;
    task as;
    op work;
} twin;

static failure *run_twin(void *context, size_t index) {
    twin *const self = context;
    const roster *const all = &self->of->roster;
    const member *const each = &all->members.at[index];
    self->as.name = self->work.name = member_name(all, each);
    self->as.args = each->args_bytes ? all->text.at + each->args_at : NULL;
    self->as.cpu = each->cpu;
    if (index < all->sources.count) self->as.source = all->sources.at[index];
    self->as.uses.count = each->use_count;
    for (size_t k = 0; k < each->use_count; k++) {
        const member_use *const wanted = &member_uses(all, each)[k];
        use *const open = &self->as.uses.at[k];
        *open = self->of->carrier->uses.at[wanted->index];
        open->own_mode = wanted->mode;
        open->length = wanted->is_full ? SIZE_MAX : open->replica->stamp.length;
    }
    return task_call_body(&self->as, &self->work, NULL);
}

static void run_on_cpu(op *work, void *cuda_stream) {
    (void)cuda_stream;
    batch *const self = batch_of(work);
    const bool shuffles = work->team->config.shuffle;
    if (!vec_reserve(&self->stand_in_uses, self->longest_details / sizeof(hd_block_use)) ||
        (shuffles && !edges_infer(&self->edges, &self->roster)))
        team_fault_no_memory(work->team);
    twin running = {.of = self,
                    .as = {.uses.at = self->stand_in_uses.at,
                           .rt = self->carrier->rt,
                           .group = self->key.group,
                           .is_stand_in = true,
                           .has_fixed_lengths = true},
                    .work = {.point = work->point, .team = work->team, .device = work->device}};
    bundle_run_on_cpu(work, shuffles && !team_faulted(work->team) ? &self->edges : NULL, run_twin, &running);
}

void batch_bind(task *carrier, op *work) {
    batch *const self = batch_of(work);
    work->run = run_on_cpu;
    if (!self->key.on_gpu) return;
    const size_t count = self->roster.members.count, uses = self->roster.uses.count;
    /* A use waits for one writer at most, and is waited for as a reader once at most. */
    const size_t most_spilled = self->roster.text.count + count * 2 * HD_RECORD_ALIGNMENT +
                                uses * (sizeof(hd_block_use) + 2 * sizeof(uint32_t));
    self->stride = stride_for(self->longest_details + WAITS_IN_STRIDE * sizeof(uint32_t));
    self->is_launched = false;
    take_sheet(carrier, work, count * self->stride + most_spilled);
    work->run = run_on_gpu;
    work->retire = retire_on_gpu;
}
