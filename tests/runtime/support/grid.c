#include "grid.h"

#include <inttypes.h>

static hd_shape word_shape(size_t rows, size_t columns) {
    return (hd_shape){.element_bytes = sizeof(uint32_t), .rows = rows, .columns = columns};
}

matrix numbered(const fixture *t, size_t rows, size_t columns) {
    uint32_t *host = host_memory(rows * columns * sizeof *host);
    for (size_t i = 0; i < rows * columns; i++) host[i] = (uint32_t)i;
    return (matrix){new_data(t, (hd_data_desc){.host = host, .shape = word_shape(rows, columns)}), host, rows,
                    columns};
}

hd_data alloc_matrix(const fixture *t, size_t rows, size_t columns) {
    return new_data(t, (hd_data_desc){.shape = word_shape(rows, columns)});
}

hd_array new_word_array(const fixture *t, hd_array_desc desc) {
    desc.element_bytes = sizeof(uint32_t);
    return new_array(t, desc);
}

hd_array spread(const fixture *t, matrix values, size_t halo, const double *weights) {
    const hd_array array = new_word_array(
        t, (hd_array_desc){.rows = values.rows, .columns = values.columns, .halo = halo, .weights = weights});
    OK(hd_array_scatter(t->rt, array, values.data));
    return array;
}

uint32_t *gathered(const fixture *t, hd_array array, size_t rows, size_t columns) {
    const matrix to = numbered(t, rows, columns);
    OK(hd_acquire(t->rt, hd_write(to.data), NULL));
    fill_words(to.host, rows * columns, UINT32_MAX);
    OK(hd_release(t->rt, to.data));
    OK(hd_array_gather(t->rt, array, to.data));
    OK(hd_unwrap(t->rt, to.data, NULL));
    return to.host;
}

void check_numbered(const uint32_t *cells, size_t count, uint32_t times, uint32_t add, const char *file,
                    int line) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t expected = (uint32_t)i * times + add;
        if (cells[i] != expected)
            fail_at(file, line, "cell %zu is %" PRIu32 ", not %" PRIu32, i, cells[i], expected);
    }
}

static bool is_on_arrays(const sweep *task) {
    for (size_t i = 0; i < COUNT(task->uses); i++)
        if (task->uses[i].mode & HD_SHARDED) return true;
    return false;
}

static uint32_t *row_of(hd_view view, ptrdiff_t row) {
    return (uint32_t *)((char *)view.ptr + row * (ptrdiff_t)view.shape.pitch);
}

static void add_inputs(const hd_call *call, const sweep *task, size_t use, hd_shard shard, size_t row,
                       sum *work) {
    const uint32_t mode = task->uses[use].mode;
    const hd_view view = hd_view_of(call, use);
    if (mode & HD_READ && !(mode & HD_SHARDED) && is_on_arrays(task)) {
        for (size_t k = 0; k < view.shape.rows; k++) work->in[work->in_count++] = row_of(view, (ptrdiff_t)k);
        return;
    }
    const ptrdiff_t reach = mode & HD_HALO ? (ptrdiff_t)task->reach : 0;
    for (ptrdiff_t k = (ptrdiff_t)row - reach; k <= (ptrdiff_t)row + reach; k++)
        if (shard.first_row + (size_t)k < shard.total_rows)
            work->in[work->in_count++] = row_of(view, mode == HD_REDUCE ? 0 : k);
}

static int sweep_rows(const hd_call *call) {
    const sweep *task = hd_args(call);
    const hd_view out = hd_view_of(call, 0);
    const hd_shard shard = is_on_arrays(task)
                               ? hd_shard_of(call)
                               : (hd_shard){.rows = out.shape.rows, .total_rows = out.shape.rows};
    const size_t slot = task->seen ? task->seen->count++ : SIZE_MAX;
    if (slot < COUNT(task->seen->at)) task->seen->at[slot] = (sighting){out, shard, hd_call_device(call)};
    int error = 0;
    for (size_t row = 0; row < shard.rows && out.bytes && !task->looks_only && !error; row++) {
        sum work = {.delay_us = row ? 0 : task->delay_us,
                    .add = task->add + task->per_row * (uint32_t)(shard.first_row + row),
                    .out = row_of(out, task->uses[0].mode == HD_REDUCE ? 0 : (ptrdiff_t)row),
                    .words = out.shape.columns * out.shape.element_bytes / sizeof *work.out};
        for (size_t i = 0; i < COUNT(task->special); i++) {
            if (task->special[i].row != shard.first_row + row) continue;
            if (task->special[i].fails) return hd_fail(call, "row %zu is broken", task->special[i].row);
            if (task->special[i].gate) work.gate = task->special[i].gate;
        }
        for (size_t i = 0; i < COUNT(task->uses); i++)
            if (task->uses[i].mode & (HD_READ | HD_REDUCE)) add_inputs(call, task, i, shard, row, &work);
        error = perform(call, &work);
    }
    return error;
}

hd_task_desc describe_sweep(const sweep *task) {
    return (hd_task_desc){
        "sweep", sweep_rows,   sweep_rows,          task->on, {task->uses[0], task->uses[1], task->uses[2]},
        task,    sizeof *task, .group = task->group};
}

hd_status try_sweep(const fixture *t, const sweep *task) {
    const hd_task_desc desc = describe_sweep(task);
    return is_on_arrays(task) ? hd_array_submit(t->rt, &desc) : hd_submit(t->rt, &desc, NULL);
}

sightings *new_sightings(void) { return host_memory(sizeof(sightings)); }

uint32_t *blurred(const uint32_t *cells, size_t rows, size_t columns, size_t reach) {
    uint32_t *result = host_memory(rows * columns * sizeof *result);
    for (size_t row = 0; row < rows; row++)
        for (size_t k = row > reach ? row - reach : 0; k <= row + reach && k < rows; k++)
            for (size_t i = 0; i < columns; i++) result[row * columns + i] += cells[k * columns + i];
    return result;
}
