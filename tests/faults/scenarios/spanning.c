/* Data that spans devices, and tasks that run as one. */
#include "scene.h"

#include <string.h>

enum { ROWS = 8, COLUMNS = ITEMS / ROWS };

static int stir_rows(const hd_call *call) {
    enter_body();
    const hd_view view = hd_view_of(call, 0);
    for (size_t row = 0; row < view.shape.rows; row++) {
        uint32_t *const values = (uint32_t *)view.ptr + row * view.shape.pitch / 4;
        stir_values(values, values, view.shape.columns, 1);
    }
    return 0;
}

static hd_status submit_to_part(scene *s, vector *whole, const hd_part *part) {
    const hd_task_desc desc = {
        .cpu = stir_rows, .on = hd_on_device(part->device), .uses = {hd_rw(part->data)}, .group = s->group};
    const hd_status status = hd_submit(s->rt, &desc, NULL);
    for (size_t row = 0; !status && row < part->rows; row++) {
        uint32_t *const values = whole->expected + (part->first_row + row) * COLUMNS + part->first_column;
        stir_values(values, values, part->columns, 1);
    }
    return status;
}

static void cut_up(scene *s, void *host) {
    vector *x;
    const hd_partition *tiles, *bands;
    begin(s, (hd_config){0});
    DO(new_vector(s, (hd_data_desc){.host = host, .shape.rows = ROWS}, &x));
    DO(submit_stir(s, x, x, (hd_task_desc){0}));
    DO(hd_partition_create(s->rt, x->data, &(hd_partition_desc){.rows.parts = 2, .columns.size = 5}, &tiles));
    DO(hd_partition_create(s->rt, x->data, &(hd_partition_desc){0}, &bands));
    for (size_t i = 0; i < 4; i++) DO(submit_to_part(s, x, &tiles->parts[i]));
    for (size_t i = 0; i < 2; i++) DO(submit_to_part(s, x, &bands->parts[i]));
    DO(submit_stir(s, x, x, (hd_task_desc){0}));
    DO(submit_to_part(s, x, &tiles->parts[1]));
    DO(hd_partition_destroy(s->rt, tiles));
    finish(s);
}

SCENARIO(wrapped_partitions, ORDINARY) { cut_up(s, scene_memory(s, BYTES)); }

SCENARIO(owned_partitions, ORDINARY) { cut_up(s, NULL); }

/* After each wait a failed allocation is known, so the next change of view gives up a broken block. */
SCENARIO(settled_views, ORDINARY) {
    vector *x;
    const hd_partition *bands;
    begin(s, (hd_config){0});
    DO(new_vector(s, (hd_data_desc){.shape.rows = ROWS}, &x));
    DO(hd_partition_create(s->rt, x->data, &(hd_partition_desc){0}, &bands));
    for (int round = 0; round < 2; round++) {
        DO(submit_stir(s, x, x, (hd_task_desc){.on = hd_on_device(0)}));
        waited_well(s, hd_group_wait(s->rt, s->group), "hd_group_wait");
        DO(submit_to_part(s, x, &bands->parts[1]));
        waited_well(s, hd_group_wait(s->rt, s->group), "hd_group_wait");
    }
    finish(s);
}

static void smooth_values(uint32_t *to, const uint32_t *from, size_t first_row, size_t rows) {
    for (size_t i = 0; i < rows * COLUMNS; i++) {
        const uint32_t *const middle = from + i;
        const size_t row = first_row + i / COLUMNS;
        to[i] = *middle * 3 + (row ? middle[-COLUMNS] : 0) + (row + 1 < ROWS ? middle[COLUMNS] : 0);
    }
}

static int smooth(const hd_call *call) {
    enter_body();
    const hd_shard shard = hd_shard_of(call);
    smooth_values(hd_ptr(call, 0), hd_ptr(call, 1), shard.first_row, shard.rows);
    return 0;
}

static hd_status submit_smoothing(scene *s, hd_array to, hd_array from) {
    return hd_array_submit(
        s->rt, &(hd_task_desc){.cpu = smooth,
                               .group = s->group,
                               .uses = {hd_shard_use(to, HD_WRITE), hd_shard_use(from, HD_READ | HD_HALO)}});
}

static void smooth_an_array(scene *s, bool is_replayed) {
    const hd_array_desc shape = {.element_bytes = 4, .rows = ROWS, .columns = COLUMNS, .halo = 1};
    vector *x;
    hd_array a, b;
    hd_recording recording;
    uint32_t between[ITEMS];
    begin(s, (hd_config){0});
    DO(wrapped_vector(s, BYTES, &x));
    DO(hd_array_create(s->rt, &shape, &a));
    DO(hd_array_create(s->rt, &shape, &b));
    DO(hd_array_scatter(s->rt, a, x->data));
    if (is_replayed) DO(hd_recording_begin(s->rt));
    DO(submit_smoothing(s, b, a));
    DO(submit_smoothing(s, a, b));
    if (is_replayed) WAIT(hd_recording_end(s->rt, &recording));
    for (int i = 0; is_replayed && i < 2; i++) DO(hd_replay(s->rt, recording));
    DO(hd_array_gather(s->rt, a, x->data));
    for (int i = 0; i <= is_replayed; i++) {
        smooth_values(between, x->expected, 0, ROWS);
        smooth_values(x->expected, between, 0, ROWS);
    }
    DO(hd_array_destroy(s->rt, a));
    finish(s);
}

SCENARIO(arrays, ORDINARY) { smooth_an_array(s, false); }

SCENARIO(replayed_arrays, ORDINARY) { smooth_an_array(s, true); }

static void add_values(uint32_t *to, const uint32_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] += from[i];
}

static int add(const hd_call *call) {
    enter_body();
    add_values(hd_ptr(call, 0), hd_ptr(call, 1), hd_bytes(call, 0) / 4);
    return 0;
}

SCENARIO(reductions, ORDINARY) {
    vector *x, *total;
    hd_operation operations[2] = {hd_builtin(HD_SUM, HD_U32)};
    begin(s, (hd_config){0});
    DO(wrapped_vector(s, BYTES, &x));
    DO(wrapped_vector(s, BYTES, &total));
    DO(hd_operation_register(s->rt, &(hd_operation_desc){"add", 4, .cpu = add}, &operations[1]));
    for (int i = 0; i < 6; i++) {
        DO(hd_submit(s->rt,
                     &(hd_task_desc){.cpu = add,
                                     .on = hd_on_device(i % 2),
                                     .group = s->group,
                                     .uses = {hd_reduce(total->data, operations[i / 4]), hd_read(x->data)}},
                     NULL));
        add_values(total->expected, x->expected, ITEMS);
    }
    DO(submit_stir(s, x, total, (hd_task_desc){0}));
    finish(s);
}

enum { RANKS = 3 };

static void combine(scene *s, hd_algorithm algorithm) {
    vector *all[RANKS], *joined;
    hd_data data[RANKS];
    begin(s, (hd_config){.devices = "host:3"});
    for (int rank = 0; rank < RANKS; rank++) {
        DO(wrapped_vector(s, BYTES, &all[rank]));
        DO(submit_stir(s, all[rank], all[rank], (hd_task_desc){.on = hd_on_device(rank)}));
        data[rank] = all[rank]->data;
    }
    DO(new_vector(s, (hd_data_desc){.bytes = RANKS * BYTES}, &joined));
    hd_collective_desc desc = {.kind = HD_COLLECTIVE_GATHER,
                               .algorithm = algorithm,
                               .inputs = data,
                               .outputs = (hd_data[RANKS]){joined->data},
                               .group = s->group};
    DO(hd_collective(s->rt, &desc));
    for (size_t rank = 0; rank < RANKS; rank++)
        memcpy(joined->expected + rank * ITEMS, all[rank]->expected, BYTES);
    desc.kind = HD_COLLECTIVE_BARRIER;
    desc.outputs = NULL;
    DO(hd_collective(s->rt, &desc));
    desc.kind = HD_COLLECTIVE_ALL_REDUCE;
    desc.operation = hd_builtin(HD_SUM, HD_U32);
    DO(hd_collective(s->rt, &desc));
    for (int rank = 1; rank < RANKS; rank++) add_values(all[0]->expected, all[rank]->expected, ITEMS);
    for (int rank = 1; rank < RANKS; rank++) memcpy(all[rank]->expected, all[0]->expected, BYTES);
    finish(s);
}

SCENARIO(ring_collectives, ORDINARY) { combine(s, HD_ALGORITHM_RING); }

SCENARIO(tree_collectives, ORDINARY) { combine(s, HD_ALGORITHM_TREE); }

/* No body is there to notice that memory is missing. */
SCENARIO(copies_alone, ORDINARY) {
    vector *from, *between, *to;
    hd_array array;
    begin(s, (hd_config){0});
    DO(wrapped_vector(s, BYTES, &from));
    DO(wrapped_vector(s, BYTES, &between));
    DO(wrapped_vector(s, BYTES, &to));
    const hd_data pair[] = {from->data, between->data};
    DO(hd_collective(s->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_BROADCAST, .inputs = pair}));
    memcpy(between->expected, from->expected, BYTES);
    DO(hd_array_create(s->rt, &(hd_array_desc){.element_bytes = 4, .rows = ITEMS}, &array));
    DO(hd_array_scatter(s->rt, array, between->data));
    DO(hd_array_gather(s->rt, array, to->data));
    memcpy(to->expected, from->expected, BYTES);
    finish(s);
}

static const hd_block_body twin_only;

SCENARIO(block_tasks, ORDINARY) {
    vector *all[4];
    hd_task handle;
    begin(s, (hd_config){0});
    for (size_t i = 0; i < COUNT(all); i++) DO(wrapped_vector(s, BYTES, &all[i]));
    DO(submit_stir(s, all[3], all[2], (hd_task_desc){.on = hd_on_host()}));
    DO(hd_submit(
        s->rt,
        &(hd_task_desc){
            .cpu = do_nothing, .block = &twin_only, .uses = {hd_read(all[0]->data)}, .group = s->group},
        &handle));
    for (size_t i = 0; i < 18; i++) {
        const hd_place on = i < 6 ? (hd_place){0} : hd_on_device(i >= 12);
        DO(submit_stir(
            s, all[i % 4], all[i % 3],
            (hd_task_desc){
                .on = on, .block = i == 9 ? NULL : &twin_only, .after = &handle, .after_count = i % 8 == 2}));
    }
    waited_well(s, hd_task_wait(s->rt, handle), "hd_task_wait");
    finish(s);
}

SCENARIO(replays, ORDINARY) {
    enum { TASKS = 6 };
    vector *all[3];
    hd_recording recording;
    hd_task tasks[TASKS];
    uint32_t salts[TASKS] = {1, 2, 3, 4, 5, 6};
    begin(s, (hd_config){0});
    for (size_t i = 0; i < COUNT(all); i++) DO(wrapped_vector(s, BYTES, &all[i]));
    DO(hd_recording_begin(s->rt));
    for (size_t i = 0; i < TASKS; i++) {
        const hd_task_desc desc = {.name = i ? "later" : "first",
                                   .cpu = stir,
                                   .on = i == 3 ? hd_on_host() : hd_on_device(i % 2 == 0),
                                   .uses = {hd_rw(all[i % 3]->data), hd_read(all[i / 2]->data)},
                                   .args = &salts[i],
                                   .args_bytes = 4,
                                   .after = tasks,
                                   .after_count = i == 2,
                                   .group = s->group,
                                   .block = i == 5 ? &twin_only : NULL};
        DO(hd_submit(s->rt, &desc, &tasks[i]));
    }
    DO(hd_flush(s->rt, all[0]->data));
    WAIT(hd_recording_end(s->rt, &recording));
    for (uint32_t round = 0; round < 3; round++) {
        DO(hd_replay(s->rt, recording));
        for (size_t i = 0; i < TASKS; i++)
            stir_values(all[i % 3]->expected, all[i / 2]->expected, ITEMS, salts[i]);
        salts[0] = salts[4] = 10 + round;
        DO(hd_recording_set_args(s->rt, recording, tasks[4], &salts[4], 4));
        DO(hd_recording_set_named_args(s->rt, recording, "first", &salts[0], 4));
    }
    DO(hd_recording_destroy(s->rt, recording));
    finish(s);
}
