#include "job.h"
#include "cut.h"

#include <stdlib.h>

static region flat(void *ptr, size_t bytes) { return (region){ptr, 1, bytes, bytes}; }

static region region_of(hd_view view) {
    const hd_shape shape = view.shape;
    if (shape.rows <= 1) return flat(view.ptr, view.bytes);
    return (region){view.ptr, shape.rows, shape.columns * shape.element_bytes, shape.pitch};
}

/* The work, given each use's replica before and after the lengths were set. */
static mix plan(const job *task, const region *before, const region *after, uint64_t *log, void *scratch) {
    mix work = {
        .salt = task->salt, .digest = &log[task->index], .scratch = flat(scratch, task->scratch_bytes)};
    for (size_t i = 0; i < task->use_count; i++) {
        if (task->uses[i].mode & (HD_READ | HD_REDUCE)) work.reads[work.read_count++] = before[i];
        if (task->uses[i].mode & (HD_WRITE | HD_REDUCE)) work.writes[work.write_count++] = after[i];
    }
    for (size_t i = 0; i < task->after_count; i++)
        work.reads[work.read_count++] = flat(&log[task->after[i]], sizeof *log);
    return work;
}

int job_body(const hd_call *call) {
    const job *task = hd_args(call);
    sleep_us(task->stall_us);
    if (task->ending == FAILS_AT_ONCE) return hd_fail(call, "as planned");
    region before[MAX_USES] = {0};
    region after[MAX_USES] = {0};
    for (size_t i = 0; i < task->use_count; i++) before[i] = region_of(hd_view_of(call, i));
    for (size_t i = 0; i < task->use_count; i++)
        if (task->uses[i].sets_length && hd_set_bytes(call, i, task->uses[i].length)) return 1;
    for (size_t i = 0; i < task->use_count; i++) after[i] = region_of(hd_view_of(call, i));

    mix work = plan(task, before, after, task->log, hd_scratch(call));
    work.delay_us = task->delay_us;
    if (hd_cuda_stream(call)) {
        const int error = enqueue_mix(&work, hd_cuda_stream(call));
        if (error) return hd_fail(call, "CUDA error %d", error);
    } else {
        run_mix(&work);
    }
    return task->ending == SUCCEEDS ? 0 : hd_fail(call, "as planned");
}

void run_job_on_view(const job *task, hd_view view) {
    const region values[MAX_USES] = {region_of(view)};
    const mix work = plan(task, values, values, task->log, NULL);
    run_mix(&work);
}

static bool reads(const job *task, datum *const *data, const datum *wanted) {
    for (size_t i = 0; i < task->use_count; i++)
        if (data[i] == wanted && task->uses[i].mode & HD_READ) return true;
    return false;
}

static void *allocate(size_t bytes) {
    void *memory = malloc(bytes + 1);
    if (!memory) FAIL("no memory for the model");
    return memory;
}

static void model_work(const job *task, datum *const *data, uint64_t *model_log) {
    region before[MAX_USES] = {0};
    region after[MAX_USES] = {0};
    unsigned char *partials[MAX_USES] = {0};
    for (size_t i = 0; i < task->use_count; i++) {
        if (data[i]->resizable && !reads(task, data, data[i])) data[i]->model.width = data[i]->capacity;
        before[i] = data[i]->model;
    }
    for (size_t i = 0; i < task->use_count; i++)
        if (task->uses[i].sets_length) data[i]->model.width = task->uses[i].length;
    for (size_t i = 0; i < task->use_count; i++) {
        after[i] = data[i]->model;
        if (task->uses[i].mode != HD_REDUCE) continue;
        before[i].ptr = after[i].ptr = partials[i] = allocate(data[i]->capacity);
        fill_identity(task->uses[i].reduction, partials[i], data[i]->capacity);
    }
    void *scratch = allocate(task->scratch_bytes);
    const mix work = plan(task, before, after, model_log, scratch);
    run_mix(&work);
    free(scratch);
    for (size_t i = 0; i < MAX_USES; i++) {
        if (partials[i]) combine(task->uses[i].reduction, data[i]->model.ptr, partials[i], data[i]->capacity);
        free(partials[i]);
    }
}

hd_status model_job(const job *task, datum *const *data, uint64_t *model_log, bool predecessors_succeeded) {
    bool runs = predecessors_succeeded;
    for (size_t i = 0; i < task->use_count; i++) {
        activate(data[i]);
        if (task->uses[i].mode & HD_READ && !data[i]->valid) runs = false;
    }
    if (runs && task->ending != FAILS_AT_ONCE) model_work(task, data, model_log);
    const bool succeeds = runs && task->ending == SUCCEEDS;
    for (size_t i = 0; i < task->use_count; i++) {
        if (task->uses[i].mode & HD_WRITE) data[i]->valid = succeeds;
        if (task->uses[i].mode == HD_REDUCE) data[i]->valid &= succeeds;
    }
    if (!runs) return HD_ERR_SKIPPED;
    return succeeds ? HD_OK : HD_ERR_TASK;
}
