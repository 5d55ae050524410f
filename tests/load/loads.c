#include "loads.h"

#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 16, BUDGET = 1 << 20, THOUSAND = 1000, FAN = 100000, MILLION = 1000000 };

/* Every datum is one word. */
typedef uint64_t word;

static void *zeroed(size_t count, size_t bytes) {
    void *memory = calloc(count, bytes);
    REQUIRE(memory != NULL);
    return memory;
}

static hd_runtime *open_runtime(hd_config config) {
    hd_runtime *rt = NULL;
    OK(hd_create(&config, &rt));
    return rt;
}

/* Wraps `value`, or allocates if there is none. */
static hd_data new_word(hd_runtime *rt, word *value) {
    hd_data data = {0};
    hd_data_desc desc = {.bytes = sizeof(word)};
    desc.host = value;
    OK(value ? hd_wrap(rt, &desc, &data) : hd_alloc(rt, &desc, &data));
    return data;
}

/* Adds 1 to use 0. */
static int count_up(const hd_call *call) {
    ++*(word *)hd_ptr(call, 0);
    return 0;
}

/* Sets use 0 to use 1 plus 1. */
static int follow(const hd_call *call) {
    *(word *)hd_ptr(call, 0) = *(const word *)hd_ptr(call, 1) + 1;
    return 0;
}

static int refuse(const hd_call *call) { return hd_fail(call, "as planned"); }

static hd_task submit(hd_runtime *rt, const trial *self, hd_task_desc desc) {
    static const hd_block_body without_gpu_code;
    if (self->manner & ON_HOST) desc.on = hd_on_host();
    if (self->manner & AS_BLOCKS) desc.block = &without_gpu_code;
    hd_task handle = {0};
    OK(hd_submit(rt, &desc, self->manner & BY_EDGES ? &handle : NULL));
    return handle;
}

/* The window grows for a thread that holds an acquire. */
static void hold(hd_runtime *rt, const trial *self, hd_data gate) {
    if (self->manner & HELD) OK(hd_acquire(rt, hd_rw(gate), NULL));
}

static void let_go(hd_runtime *rt, const trial *self, hd_data gate) {
    if (self->manner & HELD) OK(hd_release(rt, gate));
}

/* ---- Chains ---- */

static void chain(const trial *self) {
    hd_runtime *rt = open_runtime(self->config);
    word count = 0;
    const hd_data data = new_word(rt, &count);
    hd_group group = {0};
    OK(hd_group_create(rt, &group));
    hold(rt, self, data);
    if (self->manner & RECORDED) OK(hd_recording_begin(rt));
    hd_task last = {0};
    for (size_t i = 0; i < self->size; i++) {
        if (self->manner & IN_GROUPS) OK(hd_group_create(rt, &group));
        last = submit(rt, self,
                      (hd_task_desc){.cpu = !i && self->manner & FIRST_FAILS ? refuse : count_up,
                                     .uses = {hd_rw(data)},
                                     .after = &last,
                                     .after_count = last.id != 0,
                                     .group = group});
    }
    if (self->manner & RECORDED) {
        hd_recording recording = {0};
        OK(hd_recording_end(rt, &recording));
        OK(hd_replay(rt, recording));
    }
    if (self->manner & CANCELLED) OK(hd_group_cancel(rt, group));
    let_go(rt, self, data);
    const hd_status expected = self->manner & FIRST_FAILS ? HD_ERR_TASK
                               : self->manner & CANCELLED ? HD_ERR_CANCELLED
                                                          : HD_OK;
    REQUIRE(hd_group_wait(rt, group) == expected);
    hd_counters counters = {0};
    OK(hd_team_counters(hd_runtime_team(rt), HD_ALL_DEVICES, &counters));
    REQUIRE(counters.tasks_failed + counters.tasks_skipped == (expected ? self->size : 0));
    REQUIRE(count == (expected ? 0 : self->size));
    hd_destroy(rt);
}

typedef struct relay {
    hd_runtime *rt;
    hd_data data;
    size_t left;
} relay;

static int count_and_pass_on(const hd_call *call);

static hd_status pass_on(relay baton) {
    const hd_task_desc desc = {
        .cpu = count_and_pass_on, .uses = {hd_rw(baton.data)}, .args = &baton, .args_bytes = sizeof baton};
    return baton.left-- ? hd_submit(baton.rt, &desc, NULL) : HD_OK;
}

static int count_and_pass_on(const hd_call *call) {
    return count_up(call) || pass_on(*(const relay *)hd_args(call));
}

static void nested_chain(const trial *self) {
    hd_runtime *rt = open_runtime(self->config);
    word count = 0;
    OK(pass_on((relay){rt, new_word(rt, &count), self->size}));
    OK(hd_wait(rt));
    REQUIRE(count == self->size);
    hd_destroy(rt);
}

/* ---- Fan-ins ---- */

/* Use 0 becomes the sum of the others, whose number is the argument. */
static int add_up(const hd_call *call) {
    word total = 0;
    for (size_t i = 0; i < *(const size_t *)hd_args(call); i++) total += *(const word *)hd_ptr(call, i + 1);
    *(word *)hd_ptr(call, 0) = total;
    return 0;
}

static void fan_in_by_uses(const trial *self) {
    hd_runtime *rt = open_runtime(self->config);
    word total = 0;
    const hd_data source = new_word(rt, NULL);
    hd_use *uses = zeroed(self->size, sizeof *uses);
    hold(rt, self, source);
    for (size_t i = 0; i < self->size; i++) {
        uses[i] = hd_read(new_word(rt, NULL));
        submit(rt, self, (hd_task_desc){.cpu = follow, .uses = {hd_write(uses[i].data), hd_read(source)}});
    }
    submit(rt, self,
           (hd_task_desc){.cpu = add_up,
                          .uses = {hd_write(new_word(rt, &total))},
                          .more_uses = uses,
                          .more_use_count = self->size,
                          .args = &self->size,
                          .args_bytes = sizeof self->size});
    let_go(rt, self, source);
    OK(hd_wait(rt));
    REQUIRE(total == self->size);
    hd_destroy(rt);
    free(uses);
}

static _Atomic word readers_done;

static int read_a_zero(const hd_call *call) {
    readers_done++;
    return *(const word *)hd_ptr(call, 0) != 0;
}

static int count_readers(const hd_call *call) {
    *(word *)hd_ptr(call, 0) = 1 + readers_done;
    return 0;
}

/* The last task overwrites what they read, or else names them all. */
static void fan_in_of_readers(const trial *self) {
    hd_runtime *rt = open_runtime(self->config);
    word count = 0;
    const hd_data result = new_word(rt, &count);
    const hd_data source = self->manner & BY_EDGES ? new_word(rt, NULL) : result;
    hd_task *readers = zeroed(self->size, sizeof *readers);
    hold(rt, self, source);
    for (size_t i = 0; i < self->size; i++)
        readers[i] = submit(rt, self, (hd_task_desc){.cpu = read_a_zero, .uses = {hd_read(source)}});
    submit(rt, self,
           (hd_task_desc){.cpu = count_readers,
                          .on = hd_on_host(),
                          .uses = {hd_write(result)},
                          .after = readers,
                          .after_count = self->manner & BY_EDGES ? self->size : 0});
    let_go(rt, self, source);
    OK(hd_wait(rt));
    REQUIRE(readers_done == self->size);
    /* A writer need not wait for the readers of other replicas. */
    REQUIRE(self->manner & (BY_EDGES | ON_HOST) ? count == 1 + self->size : count > 0);
    hd_destroy(rt);
    free(readers);
}

static void fan_in_by_reduction(const trial *self) {
    hd_runtime *rt = open_runtime(self->config);
    word total = 0;
    const hd_data data = new_word(rt, &total);
    hold(rt, self, data);
    for (size_t i = 0; i < self->size; i++)
        submit(rt, self,
               (hd_task_desc){.cpu = count_up, .uses = {hd_reduce(data, hd_builtin(HD_SUM, HD_U64))}});
    let_go(rt, self, data);
    OK(hd_wait(rt));
    REQUIRE(total == self->size);
    hd_destroy(rt);
}

static void fan_in_of_parts(const trial *self) {
    hd_runtime *rt = open_runtime(self->config);
    hd_data whole = {0};
    OK(hd_alloc(rt, &(hd_data_desc){.shape = {sizeof(word), self->size, 1}}, &whole));
    const hd_partition *rows = NULL;
    OK(hd_partition_create(rt, whole, &(hd_partition_desc){.rows = {.size = 1}}, &rows));
    for (size_t i = 0; i < self->size; i++)
        submit(rt, self, (hd_task_desc){.cpu = count_up, .uses = {hd_rw(rows->parts[i].data)}});
    submit(rt, self, (hd_task_desc){.cpu = count_up, .uses = {hd_rw(whole)}});
    OK(hd_wait(rt));
    hd_view view = {0};
    OK(hd_acquire(rt, hd_read(whole), &view));
    for (size_t i = 0; i < self->size; i++) REQUIRE(((const word *)view.ptr)[i] == (i ? 1 : 2));
    hd_destroy(rt);
}

/* ---- Many data, threads, devices and runtimes ---- */

/* All live at once, and each follows from the one before. */
static void many_data(const trial *self) {
    hd_config config = self->config;
    if (self->manner & IN_A_BUDGET) config.memory_bytes = BUDGET;
    hd_runtime *rt = open_runtime(config);
    word *values = self->manner & WRAPPED ? zeroed(self->size, sizeof *values) : NULL;
    hd_data *data = zeroed(self->size, sizeof *data);
    for (size_t i = 0; i < self->size; i++) data[i] = new_word(rt, values ? &values[i] : NULL);
    for (size_t i = 1; i < self->size; i++)
        submit(rt, self, (hd_task_desc){.cpu = follow, .uses = {hd_write(data[i]), hd_read(data[i - 1])}});
    OK(hd_wait(rt));
    for (size_t i = 0; values && i < self->size; i++) REQUIRE(values[i] == i);
    for (size_t i = 0; i < self->size; i++) {
        hd_view view = {0};
        if (i % THOUSAND == THOUSAND - 1) {
            OK(hd_acquire(rt, hd_read(data[i]), &view));
            REQUIRE(*(const word *)view.ptr == i);
            OK(hd_release(rt, data[i]));
        }
        OK(values ? hd_unwrap(rt, data[i], NULL) : hd_free(rt, data[i]));
    }
    hd_destroy(rt);
    free(data);
    free(values);
}

/* All are acquired before the first is released. */
static void many_acquires(const trial *self) {
    hd_runtime *rt = open_runtime(self->config);
    word *values = zeroed(self->size, sizeof *values);
    hd_data *data = zeroed(self->size, sizeof *data);
    for (size_t i = 0; i < self->size; i++) {
        data[i] = new_word(rt, &values[i]);
        OK(hd_acquire(rt, hd_write(data[i]), NULL));
        submit(rt, self, (hd_task_desc){.cpu = count_up, .uses = {hd_rw(data[i])}});
    }
    for (size_t i = 0; i < self->size; i++) {
        values[i] = i;
        OK(hd_release(rt, data[i]));
    }
    OK(hd_wait(rt));
    for (size_t i = 0; i < self->size; i++) REQUIRE(values[i] == i + 1);
    hd_destroy(rt);
    free(data);
    free(values);
}

static void many_partitions(const trial *self) {
    hd_runtime *rt = open_runtime(self->config);
    word *values = zeroed(self->size, sizeof *values);
    const hd_partition **cuts = (const hd_partition **)zeroed(self->size, sizeof(const hd_partition *));
    for (size_t i = 0; i < self->size; i++) {
        OK(hd_partition_create(rt, new_word(rt, &values[i]), &(hd_partition_desc){.rows = {.parts = 1}},
                               &cuts[i]));
        submit(rt, self, (hd_task_desc){.cpu = count_up, .uses = {hd_rw(cuts[i]->parts[0].data)}});
    }
    for (size_t i = 0; i < self->size; i++) OK(hd_partition_destroy(rt, cuts[i]));
    OK(hd_wait(rt));
    for (size_t i = 0; i < self->size; i++) REQUIRE(values[i] == 1);
    hd_destroy(rt);
    free((void *)cuts);
    free(values);
}

typedef struct submitter {
    const trial *trial;
    hd_runtime *rt;
    hd_data shared;
    pthread_t thread;
} submitter;

/* Every other task is on the datum that all share. */
static void *submit_share(void *context) {
    const submitter *self = context;
    const size_t pairs = self->trial->size / THREADS / 2;
    word count = 0;
    const hd_data own = new_word(self->rt, &count);
    for (size_t i = 0; i < 2 * pairs; i++)
        submit(self->rt, self->trial,
               (hd_task_desc){.cpu = count_up, .uses = {hd_rw(i % 2 ? own : self->shared)}});
    OK(hd_unwrap(self->rt, own, NULL));
    REQUIRE(count == pairs);
    return NULL;
}

static void many_threads(const trial *self) {
    hd_runtime *rt = open_runtime(self->config);
    word count = 0;
    const hd_data shared = new_word(rt, &count);
    submitter all[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        all[i] = (submitter){.trial = self, .rt = rt, .shared = shared};
        REQUIRE(pthread_create(&all[i].thread, NULL, submit_share, &all[i]) == 0);
    }
    for (size_t i = 0; i < THREADS; i++) pthread_join(all[i].thread, NULL);
    OK(hd_wait(rt));
    REQUIRE(count == self->size / THREADS / 2 * THREADS);
    hd_destroy(rt);
}

/* In each round, every device takes the word of its neighbour. */
static void ring(hd_config config, size_t rounds) {
    hd_runtime *rt = open_runtime(config);
    const size_t devices = (size_t)hd_device_count(rt);
    word values[2][HD_MAX_DEVICES] = {0};
    hd_data data[2][HD_MAX_DEVICES];
    for (size_t i = 0; i < 2 * devices; i++) data[i % 2][i / 2] = new_word(rt, &values[i % 2][i / 2]);
    for (size_t round = 1; round <= rounds; round++)
        for (size_t d = 0; d < devices; d++)
            submit(rt, &(trial){0},
                   (hd_task_desc){.cpu = follow,
                                  .on = hd_on_device((int)d),
                                  .uses = {hd_write(data[round % 2][d]),
                                           hd_read(data[1 - round % 2][(d + 1) % devices])}});
    OK(hd_wait(rt));
    for (size_t d = 0; d < devices; d++) REQUIRE(values[rounds % 2][d] == rounds);
    hd_destroy(rt);
}

static void many_devices(const trial *self) {
    hd_config config = self->config;
    config.devices = "host:64";
    ring(config, 1 + self->size / HD_MAX_DEVICES);
}

static void many_runtimes(const trial *self) {
    for (size_t i = 0; i < self->size; i++) ring(self->config, 2);
}

const load loads[] = {{"threads", many_threads, MILLION, 0},
                      {"devices", many_devices, FAN, 0},
                      {"runtimes", many_runtimes, THOUSAND, 0},
                      {"chain", chain, MILLION, 0},
                      {"chain/held", chain, MILLION, HELD},
                      {"chain/edges", chain, MILLION, HELD | BY_EDGES},
                      {"chain/failed", chain, MILLION, HELD | BY_EDGES | FIRST_FAILS},
                      {"chain/cancelled", chain, MILLION, HELD | CANCELLED},
                      {"chain/host", chain, MILLION, HELD | ON_HOST},
                      {"chain/blocks", chain, MILLION, HELD | AS_BLOCKS},
                      {"chain/failed-blocks", chain, MILLION, HELD | AS_BLOCKS | BY_EDGES | FIRST_FAILS},
                      {"chain/replayed", chain, MILLION, RECORDED},
                      {"chain/groups", chain, FAN, IN_GROUPS},
                      {"chain/nested", nested_chain, MILLION, 0},
                      {"fan-in/edges", fan_in_of_readers, FAN, HELD | BY_EDGES},
                      {"fan-in/readers", fan_in_of_readers, FAN, HELD},
                      {"fan-in/host-readers", fan_in_of_readers, FAN, HELD | ON_HOST},
                      {"fan-in/block-edges", fan_in_of_readers, FAN, HELD | BY_EDGES | AS_BLOCKS},
                      {"fan-in/uses", fan_in_by_uses, FAN, HELD},
                      {"fan-in/block-uses", fan_in_by_uses, FAN, HELD | AS_BLOCKS},
                      {"fan-in/reduce", fan_in_by_reduction, FAN, 0},
                      {"fan-in/held-reduce", fan_in_by_reduction, FAN, HELD},
                      {"fan-in/parts", fan_in_of_parts, FAN, 0},
                      {"data/allocated", many_data, MILLION, 0},
                      {"data/wrapped", many_data, MILLION, WRAPPED},
                      {"data/evicted", many_data, MILLION, IN_A_BUDGET},
                      {"data/evicted-wrapped", many_data, MILLION, WRAPPED | IN_A_BUDGET},
                      {"data/acquired", many_acquires, FAN, 0},
                      {"data/partitioned", many_partitions, FAN, 0},
                      {0}};
