/* One rank's program differs from the others'. Any call may be the first to say so. */
#include "across.h"

typedef struct program {
    hd_runtime *rt;
    int ranks;
    bool is_odd;
    hd_data a, b, c; /* on the first rank, the last and the first */
} program;

static hd_data allocate(const program *p, int owner, size_t bytes) {
    hd_data data = {0};
    hd_alloc(p->rt, &(hd_data_desc){.bytes = bytes, .owner = hd_on_rank(owner)}, &data);
    return data;
}

static hd_task offer(const program *p, step task) {
    const hd_task_desc desc = describe(&task);
    hd_task handle = {0};
    hd_submit(p->rt, &desc, &handle);
    return handle;
}

static hd_task add(const program *p, hd_data to, hd_data from) {
    return offer(p, (step){.uses = {hd_rw(to), hd_read(from)}});
}

static void exchange(const program *p, int rounds) {
    for (int i = 0; i < rounds; i++) {
        add(p, p->a, p->b);
        add(p, p->b, p->a);
    }
}

/* With the odd rank first and last; ending at once, and only after many windows of tasks that need messages.
 */
static void assert_found(fixture *t, void (*differ)(program *p)) {
    needs_several_ranks(t);
    for (int variant = 0; variant < (options()->gpu ? 1 : 4); variant++) {
        const bool goes_on = variant & 2;
        use_new_runtime(t, (hd_config){.window = goes_on ? 3 : 0});
        program p = {t->rt, ranks_of(t), .is_odd = is_rank(t, variant & 1 ? 0 : last_rank(t))};
        p.a = allocate(&p, 0, LARGE);
        p.b = allocate(&p, last_rank(t), LARGE);
        p.c = allocate(&p, 0, LARGE);
        exchange(&p, 1);
        differ(&p);
        if (p.rt && goes_on) exchange(&p, 40);
        for (int again = 0; p.rt && again < 2; again++) {
            GIVES(HD_ERR_INVALID, hd_wait(p.rt));
            ERROR_NAMES("different programs");
        }
        destroy_runtime(t);
        use_runtime(t, (hd_config){0});
    }
}

#define MISMATCH(name)                                                                                       \
    static void differ_in_##name(program *p);                                                                \
    TEST(name) { assert_found(t, differ_in_##name); }                                                        \
    static void differ_in_##name(program *p)

MISMATCH(another_name) { offer(p, (step){.name = p->is_odd ? "left" : "right", .uses = {hd_rw(p->a)}}); }

MISMATCH(another_input) { add(p, p->b, p->is_odd ? p->c : p->a); }

MISMATCH(another_output) { offer(p, (step){.uses = {hd_rw(p->is_odd ? p->a : p->b)}}); }

MISMATCH(another_mode) { offer(p, (step){.uses = {hd_rw(p->a), p->is_odd ? hd_write(p->b) : hd_rw(p->b)}}); }

MISMATCH(another_size) {
    const hd_data x = allocate(p, 0, p->is_odd ? LARGE / 2 : LARGE);
    add(p, x, p->b);
    add(p, p->b, x);
}

MISMATCH(another_owner) { add(p, allocate(p, p->is_odd, LARGE), p->b); }

MISMATCH(another_new_owner) {
    hd_set_owner(p->rt, p->a, p->is_odd);
    add(p, p->a, p->b);
}

MISMATCH(another_order) {
    add(p, p->is_odd ? p->a : p->b, p->is_odd ? p->b : p->a);
    add(p, p->is_odd ? p->b : p->a, p->is_odd ? p->a : p->b);
}

MISMATCH(another_edge) {
    const hd_task first = add(p, p->c, p->a);
    offer(p, (step){.uses = {hd_rw(p->b)}, .after = p->is_odd ? first : (hd_task){0}});
}

MISMATCH(another_operation) {
    offer(p,
          (step){.uses = {hd_reduce(p->a, hd_builtin(p->is_odd ? HD_MAX : HD_SUM, HD_U32)), hd_read(p->b)}});
}

MISMATCH(another_root) {
    const hd_data data[] = {p->a, p->b};
    hd_collective(p->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_BROADCAST,
                                               .ranks = 2,
                                               .root = p->is_odd,
                                               .devices = (int[]){0, 0},
                                               .inputs = data});
}

MISMATCH(another_partition) {
    const hd_partition *cut = NULL;
    if (!hd_partition_create(p->rt, p->a, &(hd_partition_desc){.columns.parts = p->is_odd ? 2 : 4}, &cut))
        add(p, cut->parts[1].data, p->b);
}

MISMATCH(another_task_to_wait_for) {
    const hd_task first = add(p, p->a, p->b);
    const hd_task second = add(p, p->b, p->a);
    GIVES(HD_ERR_INVALID, hd_task_wait(p->rt, p->is_odd ? first : second));
}

MISMATCH(another_shape) {
    hd_data x = {0};
    const hd_shape shape = {.rows = p->is_odd ? 2 : 4, .columns = p->is_odd ? LARGE / 2 : LARGE / 4};
    hd_alloc(p->rt, &(hd_data_desc){.shape = shape, .owner = hd_on_rank(0)}, &x);
    add(p, x, p->b);
    add(p, p->b, x);
}

MISMATCH(another_kind_of_datum) {
    hd_data x = {0};
    const hd_data_desc desc = {.host = p->is_odd ? host_memory(LARGE) : NULL, .bytes = LARGE};
    (void)(p->is_odd ? hd_wrap(p->rt, &desc, &x) : hd_alloc(p->rt, &desc, &x));
    add(p, p->b, x);
}

MISMATCH(another_group) {
    hd_group group = {0};
    hd_group_create(p->rt, &group);
    offer(p, (step){.uses = {hd_rw(p->a), hd_read(p->b)}, .group = p->is_odd ? group : (hd_group){0}});
}

MISMATCH(another_count_of_replays) {
    hd_recording recording = {0};
    hd_recording_begin(p->rt);
    exchange(p, 2);
    hd_recording_end(p->rt, &recording);
    for (int i = 0; i < 2 + p->is_odd; i++) hd_replay(p->rt, recording);
}

MISMATCH(one_frees) {
    if (p->is_odd) hd_free(p->rt, p->c);
    add(p, p->b, p->c);
}

MISMATCH(one_task_more) {
    if (p->is_odd) exchange(p, 1);
}

MISMATCH(one_task_fewer) {
    if (!p->is_odd) add(p, p->a, p->b);
}

MISMATCH(one_forgets) {
    if (p->is_odd) hd_forget_copies(p->rt, p->a);
    add(p, p->b, p->a);
}

MISMATCH(one_acquires) {
    if (p->is_odd) GIVES(HD_ERR_INVALID, hd_acquire(p->rt, hd_read(p->b), NULL));
}

MISMATCH(one_waits_for_more_than_the_others_submit) {
    if (p->is_odd) exchange(p, 40);
}

MISMATCH(one_destroys_early) {
    if (p->is_odd)
        p->rt = NULL;
    else
        exchange(p, 1);
}

MISMATCH(one_destroys_where_the_others_wait) {
    if (p->is_odd) p->rt = NULL;
}

TEST(arguments_may_differ) {
    const hd_data x = words_on(t, last_rank(t));
    SUBMIT(t, .uses = {hd_write(x)}, .add = 10 + (uint32_t)hd_rank(t->rt));
    DATUM_IS(t, x, 10 + last_rank(t));
}
