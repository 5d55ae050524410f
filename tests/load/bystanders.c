#include "bystanders.h"

#include <string.h>

enum { STAGES = 3, ITEM_WORDS = 16, DEPTH = 3, THREAD_TASKS = 6 };

/* Digests a datum of the graph, and submits a task that adds the digest to the total. */
typedef struct reader {
    hd_runtime *rt;
    hd_data total;
    hd_task handle;
    uint64_t expected, seen, added;
    bool has_valid_input, is_cancelled;
} reader;

typedef struct item {
    uint32_t input[ITEM_WORDS], expected[ITEM_WORDS], output[ITEM_WORDS];
    size_t bytes;
    bool fails;
} item;

typedef struct bystanders {
    hd_runtime *rt;
    hd_group group, thread_group;
    hd_data total;
    bool is_cancelled, has_thread;
    hd_status thread_status;
    reader readers[MAX_STEPS];
    size_t reader_count;

    hd_pipeline *pipeline;
    item items[MAX_STEPS];
    size_t pushed, popped;
    uint32_t state; /* of the last stage, after the items pushed so far */
} bystanders;

static bystanders *current;
static bystander_counts counts;

bystander_counts count_bystanders(void) { return counts; }

/* ---- Readers, their children and the second thread ---- */

typedef struct addition {
    uint64_t amount, *receipt;
} addition;

static int add_to_total(const hd_call *call) {
    const addition *work = hd_args(call);
    *(uint64_t *)hd_ptr(call, 0) += work->amount;
    if (work->receipt) *work->receipt = work->amount;
    return 0;
}

static hd_status submit_addition(hd_runtime *rt, hd_data total, hd_group group, addition work) {
    const hd_task_desc desc = {.cpu = add_to_total,
                               .uses = {hd_rw(total)},
                               .args = &work,
                               .args_bytes = sizeof work,
                               .group = group};
    return hd_submit(rt, &desc, NULL);
}

static uint64_t digest_of(region values) { return digest_region(values, 1, 0, 1) | 1U; }

static int read_and_submit(const hd_call *call) {
    reader *self = *(reader *const *)hd_args(call);
    self->seen = digest_of(region_of(hd_view_of(call, 0)));
    return (int)submit_addition(self->rt, self->total, current->thread_group,
                                (addition){self->seen, &self->added});
}

static void submit_reader(graph *g) {
    datum *data = any_datum(g);
    if (footprint(data->capacity) > g->budget) return;
    activate(data);
    reader *made = &current->readers[current->reader_count++];
    *made = (reader){current->rt, current->total, .expected = digest_of(data->model),
                     .has_valid_input = data->valid, .is_cancelled = current->is_cancelled};
    const hd_task_desc desc = {.name = "reader",
                               .cpu = read_and_submit,
                               .on = one_in(&g->random, 4) ? hd_on_host() : hd_on_device(any_device(g)),
                               .uses = {hd_read(data->handle)},
                               .args = (const void *)&made,
                               .args_bytes = sizeof(reader *),
                               .group = current->group};
    EXPECT(g, HD_OK, hd_submit(current->rt, &desc, &made->handle));
}

static void cancel_readers(graph *g) {
    EXPECT(g, HD_OK, hd_group_cancel(current->rt, current->group));
    current->is_cancelled = true;
}

static void *submit_from_thread(void *context) {
    bystanders *all = context;
    for (size_t i = 0; i < THREAD_TASKS && !all->thread_status; i++)
        all->thread_status = submit_addition(all->rt, all->total, all->thread_group, (addition){1, NULL});
    if (!all->thread_status) all->thread_status = hd_group_wait(all->rt, all->thread_group);
    return NULL;
}

static void check_reader(const graph *g, const reader *self) {
    const hd_status outcome = hd_task_query(current->rt, self->handle);
    const bool was_cancelled = current->is_cancelled && outcome == HD_ERR_CANCELLED;
    if (self->has_valid_input && self->is_cancelled)
        expect_status(g, HD_ERR_CANCELLED, outcome, "a late reader");
    if (!was_cancelled) expect_status(g, self->has_valid_input ? HD_OK : HD_ERR_SKIPPED, outcome, "a reader");
    REQUIRE(g, self->seen == (outcome ? 0 : self->expected) && self->added == self->seen,
            "a reader that gave \"%s\", or its child, did something else", hd_status_name(outcome));
    counts.cancelled_tasks += was_cancelled;
    counts.nested_tasks += !outcome;
}

static void check_total(graph *g) {
    join_threads();
    expect_status(g, HD_OK, current->thread_status, "the second thread");
    const hd_status reported = hd_group_wait(current->rt, current->group);
    EXPECT(g, HD_OK, hd_group_wait(current->rt, current->thread_group));
    uint64_t expected = current->has_thread ? THREAD_TASKS : 0;
    counts.tasks_of_other_threads += expected;
    bool all_ran = true;
    for (size_t i = 0; i < current->reader_count; i++) {
        check_reader(g, &current->readers[i]);
        expected += current->readers[i].seen;
        all_ran &= current->readers[i].seen != 0;
    }
    REQUIRE(g, all_ran == !reported, "the readers' group gave \"%s\"", hd_status_name(reported));
    hd_view view = {0};
    EXPECT(g, HD_OK, hd_acquire(current->rt, hd_read(current->total), &view));
    const uint64_t total = *(const uint64_t *)view.ptr;
    EXPECT(g, HD_OK, hd_release(current->rt, current->total));
    REQUIRE(g, total == expected, "the total is %" PRIu64 ", not %" PRIu64, total, expected);
}

/* ---- The pipeline ---- */

static void transform(uint32_t *out, const uint32_t *in, size_t bytes, uint32_t *state) {
    for (size_t i = 0; i < bytes / sizeof *in; i++) out[i] = *state = noise(*state, in[i]);
}

static int plain_stage(const hd_call *call) {
    if (*(const bool *)hd_item_args(call)) return hd_fail(call, "as planned");
    transform(hd_ptr(call, HD_STAGE_OUT), hd_ptr(call, HD_STAGE_IN), hd_bytes(call, HD_STAGE_IN),
              &(uint32_t){0});
    return 0;
}

static int stateful_stage(const hd_call *call) {
    transform(hd_ptr(call, HD_STAGE_OUT), hd_ptr(call, HD_STAGE_IN), hd_bytes(call, HD_STAGE_IN),
              hd_ptr(call, HD_STAGE_STATE));
    return 0;
}

static void open_pipeline(graph *g) {
    hd_stage stages[STAGES] = {{.cpu = plain_stage},
                               {.cpu = plain_stage},
                               {.cpu = stateful_stage, .state_bytes = sizeof current->state}};
    for (size_t i = 0; i < STAGES; i++)
        if (!one_in(&g->random, 3))
            stages[i].on = one_in(&g->random, 4) ? hd_on_host() : hd_on_device(any_device(g));
    if (stages[1].on.kind == HD_ON_DEVICE) stages[1].replicas = 1 + (size_t)any_device(g);
    current->pipeline = new_pipeline(g->t, (hd_pipeline_desc){stages, STAGES, DEPTH, one_in(&g->random, 3)});
}

static void pop_item(graph *g) {
    release_held(g);
    const item *oldest = &current->items[current->popped++];
    hd_result result = {0};
    EXPECT(g, HD_OK, hd_pipeline_pop(current->pipeline, &result));
    expect_status(g, oldest->fails ? HD_ERR_TASK : HD_OK, (hd_status)result.status, "an item");
    const bool has_values = oldest->fails || (result.bytes == oldest->bytes &&
                                              memcmp(result.output, oldest->expected, result.bytes) == 0);
    REQUIRE(g, result.tag == oldest && has_values, "item %zu came out wrong", current->popped - 1);
    counts.pipeline_items++;
}

static void push_item(graph *g) {
    if (!current->pipeline) open_pipeline(g);
    if (current->pushed - current->popped == DEPTH) pop_item(g);
    item *made = &current->items[current->pushed++];
    made->bytes = (1 + draw(&g->random, ITEM_WORDS)) * sizeof *made->input;
    made->fails = one_in(&g->random, 8);
    for (size_t i = 0; i < ITEM_WORDS; i++)
        made->input[i] = made->expected[i] = (uint32_t)draw(&g->random, UINT32_MAX);
    for (size_t i = 0; i < STAGES && !made->fails; i++)
        transform(made->expected, made->expected, made->bytes,
                  i == STAGES - 1 ? &current->state : &(uint32_t){0});
    hd_item pushed = {made->input, made->bytes, .args = &made->fails, .args_bytes = sizeof made->fails,
                      .tag = made};
    if (one_in(&g->random, 2)) {
        pushed.output = made->output;
        pushed.output_capacity = sizeof made->output;
    }
    EXPECT(g, HD_OK, hd_pipeline_push(current->pipeline, &pushed));
}

/* ---- All of them ---- */

void step_bystanders(graph *g) {
    if (!current) {
        current = host_memory(sizeof *current);
        current->rt = g->t->rt;
        current->group = new_group(g->t);
        current->thread_group = new_group(g->t);
        current->total = new_data(g->t, (hd_data_desc){.name = "total", .bytes = sizeof(uint64_t)});
    }
    if (one_in(&g->random, 6)) submit_reader(g);
    if (one_in(&g->random, 30)) cancel_readers(g);
    if (one_in(&g->random, 5)) push_item(g);
    if (!current->has_thread && one_in(&g->random, 30)) {
        current->has_thread = true;
        start_thread(submit_from_thread, current);
    }
}

void finish_bystanders(graph *g) {
    release_held(g);
    /* Otherwise the pipeline is destroyed with items in flight. */
    const bool drains = !one_in(&g->random, 3);
    while (drains && current->popped < current->pushed) pop_item(g);
    destroy_pipeline(current->pipeline);
    check_total(g);
    current = NULL;
}
