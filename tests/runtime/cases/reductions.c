/* hd_reduce: the operations, the order of combining, and failures. */
#include "step.h"

#include <math.h>
#include <string.h>

enum { ELEMENTS = 12 };

typedef struct contribution {
    const void *values; /* pinned; NULL leaves the identity */
    void *found;        /* pinned; NULL, or gets the array as the body found it */
    uint32_t delay_us;
} contribution;

static int copy_words(const hd_call *call, void *to, const void *from, uint32_t delay_us) {
    const size_t words = hd_bytes(call, 0) / sizeof(uint32_t);
    return perform(call,
                   &(sum){.delay_us = delay_us, .in = {from}, .in_count = 1, .out = to, .words = words});
}

static int put_values(const hd_call *call) {
    const contribution *given = hd_args(call);
    if (given->found && copy_words(call, given->found, hd_ptr(call, 0), 0)) return 1;
    return given->values ? copy_words(call, hd_ptr(call, 0), given->values, given->delay_us) : 0;
}

static void contribute(const fixture *t, hd_place on, hd_use use, contribution given) {
    OK(hd_submit(
        t->rt,
        &(hd_task_desc){
            "contribute", put_values, put_values, on, {use}, .args = &given, .args_bytes = sizeof given},
        NULL));
}

/* The devices in turn, and then the host. */
static hd_place nth_place(const fixture *t, size_t n) {
    const int place = (int)(n % (size_t)(t->devices + 1));
    return place == t->devices ? hd_on_host() : hd_on_device(place);
}

/* The target starts as the first of `count` arrays, and a task contributes each of the others. */
static void *reduce_arrays(const fixture *t, hd_operation operation, const void *arrays, size_t count,
                           size_t bytes, size_t first_place) {
    void *result = memcpy(host_memory(bytes), arrays, bytes);
    const hd_data target = new_data(t, (hd_data_desc){.host = result, .bytes = bytes});
    for (size_t i = 1; i < count; i++) {
        const contribution given = {(const char *)arrays + i * bytes,
                                    .delay_us = (first_place + i) % 5 ? 0 : 500};
        contribute(t, nth_place(t, first_place + i), hd_reduce(target, operation), given);
    }
    contribute(t, nth_place(t, first_place), hd_reduce(target, operation), (contribution){0});
    OK(hd_unwrap(t->rt, target, NULL));
    return result;
}

/* Signed or not, integers are compared after moving their bits to the top. */
static uint64_t combined_integers(hd_combine combine, uint64_t a, uint64_t b, size_t bytes, bool is_signed) {
    const uint64_t flip = (uint64_t)is_signed << 63;
    const bool less = (a << (64 - 8 * bytes) ^ flip) < (b << (64 - 8 * bytes) ^ flip);
    const uint64_t results[] = {
        [HD_SUM] = a + b, [HD_PRODUCT] = a * b, [HD_MIN] = less ? a : b, [HD_MAX] = less ? b : a,
        [HD_AND] = a & b, [HD_OR] = a | b,      [HD_XOR] = a ^ b};
    return results[combine];
}

TEST(every_operation_works_on_every_integer_type) {
    enum { ARRAYS = 3 };
    static const size_t sizes[] = {
        [HD_I8] = 1, [HD_U8] = 1, [HD_I32] = 4, [HD_U32] = 4, [HD_I64] = 8, [HD_U64] = 8};
    unsigned char *arrays = pinned_memory(t, sizeof(uint64_t) * ARRAYS * ELEMENTS);
    fill_region((region){arrays, 1, sizeof(uint64_t) * ARRAYS * ELEMENTS, 0}, 1, 0, 1);
    for (hd_type type = HD_I8; type <= HD_U64; type++)
        for (hd_combine combine = HD_SUM; combine <= HD_XOR; combine++) {
            const size_t size = sizes[type];
            const char *result =
                reduce_arrays(t, hd_builtin(combine, type), arrays, ARRAYS, ELEMENTS * size, combine);
            for (size_t i = 0; i < ELEMENTS; i++) {
                uint64_t total = 0;
                for (size_t k = 0; k < ARRAYS; k++) {
                    uint64_t next = 0;
                    memcpy(&next, arrays + (k * ELEMENTS + i) * size, size);
                    total = k ? combined_integers(combine, total, next, size, type % 2 == 0) : next;
                }
                if (memcmp(result + i * size, &total, size) != 0)
                    FAIL("element %zu is wrong for operation %d on type %d", i, (int)combine, (int)type);
            }
        }
}

TEST(floats_keep_infinities_and_pass_nan_on) {
    enum { COLUMNS = 5 };
    static const double given[2][COLUMNS] = {{1.5, NAN, 2, INFINITY, -INFINITY},
                                             {-4, 1, NAN, INFINITY, -INFINITY}};
    static const double expected[][COLUMNS] = {[HD_SUM] = {-2.5, NAN, NAN, INFINITY, -INFINITY},
                                               [HD_PRODUCT] = {-6, NAN, NAN, INFINITY, INFINITY},
                                               [HD_MIN] = {-4, NAN, NAN, INFINITY, -INFINITY},
                                               [HD_MAX] = {1.5, NAN, NAN, INFINITY, -INFINITY}};
    double *doubles = memcpy(pinned_memory(t, sizeof given), given, sizeof given);
    float *floats = pinned_memory(t, sizeof given);
    for (size_t i = 0; i < (size_t)2 * COLUMNS; i++) floats[i] = (float)doubles[i];
    for (hd_combine combine = HD_SUM; combine <= HD_MAX; combine++) {
        const double *wide =
            reduce_arrays(t, hd_builtin(combine, HD_F64), doubles, 2, COLUMNS * sizeof *wide, 0);
        const float *narrow =
            reduce_arrays(t, hd_builtin(combine, HD_F32), floats, 2, COLUMNS * sizeof *narrow, 1);
        for (size_t i = 0; i < COLUMNS; i++) {
            const double right = expected[combine][i];
            assert_true(isnan(right) ? isnan(wide[i]) && isnan(narrow[i])
                                     : wide[i] == right && narrow[i] == right);
        }
    }
}

/* The terms differ so much in size that any other order rounds differently. */
TEST(a_float_sum_has_the_bits_of_submission_order_wherever_its_tasks_run) {
    enum { ARRAYS = 24 };
    float *arrays = pinned_memory(t, sizeof *arrays * ARRAYS * ELEMENTS);
    float forwards[ELEMENTS] = {0};
    float backwards[ELEMENTS] = {0};
    for (size_t i = 0; i < (size_t)ARRAYS * ELEMENTS; i++) {
        arrays[i] = (float)(int32_t)scramble(i + 1) / (float)(1U << scramble(i + 1000) % 12);
        forwards[i % ELEMENTS] += arrays[i];
    }
    for (size_t i = (size_t)ARRAYS * ELEMENTS; i--;) backwards[i % ELEMENTS] += arrays[i];
    assert_memory_not_equal(forwards, backwards, sizeof forwards);
    for (size_t first_place = 0; first_place < 5; first_place++)
        assert_memory_equal(
            reduce_arrays(t, hd_builtin(HD_SUM, HD_F32), arrays, ARRAYS, sizeof forwards, first_place),
            forwards, sizeof forwards);
}

static void compose_in_order(const fixture *t, size_t bytes) {
    enum { ARRAYS = 9 };
    unsigned char *arrays = pinned_memory(t, ARRAYS * bytes);
    fill_region((region){arrays, 1, ARRAYS * bytes, 0}, 2, 0, 1);
    unsigned char *expected = memcpy(host_memory(bytes), arrays, bytes);
    for (size_t k = 1; k < ARRAYS; k++) fold_bytes(&(fold){expected, arrays + k * bytes, bytes}, 0, 1);
    assert_memory_equal(reduce_arrays(t, composition(t), arrays, ARRAYS, bytes, 0), expected, bytes);
}

TEST(a_users_operation_need_not_commute) { compose_in_order(t, BYTES); }

TEST(a_budget_with_room_for_one_array_or_for_two_is_enough) {
    const size_t budget = 256 * KIB;
    use_runtime(t, (hd_config){.memory_bytes = budget});
    compose_in_order(t, budget / 2);
    compose_in_order(t, budget);
    for (int d = 0; d < t->devices; d++) assert_in_range(counters(t, d).peak_memory_bytes, 0, budget);
}

static int keep_first(const hd_call *call) { return hd_bytes(call, 0) == hd_bytes(call, 1) ? 0 : 1; }

TEST(a_body_starts_from_the_identity_whatever_its_size) {
    const size_t sizes[] = {1, 3, 8, 12, 256};
    for (size_t i = 0; i <= COUNT(sizes); i++) {
        const bool has_identity = i < COUNT(sizes);
        const size_t size = has_identity ? sizes[i] : 5;
        unsigned char identity[256];
        fill_region((region){identity, 1, size, 0}, i, 0, 1);
        hd_operation operation;
        const hd_operation_desc desc = {"first", size, has_identity ? identity : NULL, keep_first,
                                        keep_first};
        OK(hd_operation_register(t->rt, &desc, &operation));
        memset(identity, 0, sizeof identity);
        unsigned char *expected = host_memory(size);
        if (has_identity) fill_region((region){expected, 1, size, 0}, i, 0, 1);
        const hd_data target = new_data(t, (hd_data_desc){.bytes = ELEMENTS * size});
        const hd_place places[] = {nth_device(t, (int)i), hd_on_host()};
        for (size_t k = 0; k < COUNT(places); k++) {
            unsigned char *found = memset(pinned_memory(t, ELEMENTS * size), 1, ELEMENTS * size);
            contribute(t, places[k], hd_reduce(target, operation), (contribution){.found = found});
            OK(hd_wait(t->rt));
            for (size_t e = 0; e < ELEMENTS; e++) assert_memory_equal(found + e * size, expected, size);
        }
    }
}

TEST(reducing_tasks_wait_neither_for_each_other_nor_for_the_target) {
    const wrapped x = wrap_words(t, 1);
    gate *hold = new_gate(t);
    OK(hd_acquire(t->rt, hd_rw(x.data), NULL));
    SUBMIT(t, .on = hd_on_host(), .uses = {sum_into(x.data)}, .add = 10, .gate = hold);
    OK(hd_task_wait(t->rt, SUBMIT(t, .on = hd_on_device(0), .uses = {sum_into(x.data)}, .add = 100)));
    WORDS_ARE(x.host, 1);
    fill_words(x.host, WORDS, 2);
    OK(hd_release(t->rt, x.data));
    open_gate(hold);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 112);
}

TEST(other_uses_and_operations_fall_between_reductions) {
    const wrapped x = wrap_words(t, 1);
    const hd_data early = alloc_words(t);
    const hd_group group = new_group(t);
    SUBMIT(t, .on = nth_device(t, 0), .uses = {sum_into(x.data)}, .add = 2, .delay_us = SLOW_US);
    SUBMIT(t, .on = nth_device(t, 1), .uses = {hd_reduce(x.data, hd_builtin(HD_PRODUCT, HD_U32))}, .add = 4);
    SUBMIT(t, .on = nth_device(t, 2), .uses = {hd_read(x.data), hd_write(early)}, .delay_us = SLOW_US);
    SUBMIT(t, .on = nth_device(t, 3), .uses = {sum_into(x.data)}, .add = 100, .group = group);
    OK(hd_group_wait(t->rt, group));
    WORDS_ARE(x.host, 115);
    DATUM_IS(t, early, 15);
    SUBMIT(t, .uses = {sum_into(x.data)}, .add = 1, .delay_us = SLOW_US);
    SUBMIT(t, .uses = {hd_write(x.data)}, .add = 7);
    DATUM_IS(t, x.data, 7);
}

TEST(a_reduction_covers_the_capacity) {
    uint32_t *found = fill_words(pinned_memory(t, BYTES), WORDS, 9);
    const hd_data x = new_data(t, (hd_data_desc){.bytes = BYTES, .length = 40});
    contribute(t, hd_on_device(0), sum_into(x), (contribution){.found = found});
    OK(hd_wait(t->rt));
    WORDS_ARE(found, 0);
}

TEST(a_failed_or_skipped_task_makes_the_target_invalid) {
    const wrapped x = wrap_words(t, 1);
    const hd_data spoilt = alloc_words(t);
    SUBMIT(t, .uses = {hd_write(spoilt)}, .result = 1);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    const step bad[] = {{.uses = {sum_into(x.data)}, .add = 1, .result = 1},
                        {.uses = {sum_into(x.data), hd_read(spoilt)}}};
    for (size_t i = 0; i < COUNT(bad); i++) {
        submit(t, &bad[i]);
        const hd_task later = SUBMIT(t, .uses = {sum_into(x.data)}, .add = 1);
        GIVES(i ? HD_ERR_SKIPPED : HD_ERR_TASK, hd_wait(t->rt));
        OK(hd_task_query(t->rt, later));
        GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x.data), NULL));
        SUBMIT(t, .uses = {hd_write(x.data)}, .add = 5);
        SUBMIT(t, .uses = {sum_into(x.data)}, .add = 1);
        DATUM_IS(t, x.data, 6);
    }
}

static int refuse(const hd_call *call) { return hd_fail(call, "these do not mix"); }

TEST(a_failure_in_combining_is_reported) {
    hd_operation operation;
    OK(hd_operation_register(t->rt, &(hd_operation_desc){"fussy", 4, NULL, refuse, refuse}, &operation));
    const hd_data x = wrap_words(t, 1).data;
    SUBMIT(t, .uses = {hd_reduce(x, operation)});
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("these do not mix");
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(x), NULL));
}

TEST(a_bad_operation_or_use_is_refused) {
    const hd_operation_desc bad[] = {{"no body", .element_bytes = 4}, {"too wide", 257, .cpu = keep_first}};
    hd_operation operation = {0};
    for (size_t i = 0; i < COUNT(bad); i++)
        check_status(HD_ERR_INVALID, hd_operation_register(t->rt, &bad[i], &operation), bad[i].name, __FILE__,
                     __LINE__);
    GIVES(HD_ERR_INVALID, hd_operation_register(t->rt, NULL, &operation));

    const hd_data x = wrap_words(t, 1).data;
    const hd_data pitched = new_data(t, (hd_data_desc){.shape = {4, .rows = 2, .columns = 2, .pitch = 12}});
    const step tasks[] = {
        {"no operation", .uses = {hd_reduce(x, (hd_operation){0})}},
        {"bits of floats", .uses = {hd_reduce(x, hd_builtin(HD_XOR, HD_F32))}},
        {"gaps", .uses = {sum_into(pitched)}},
        {"half an element", .uses = {sum_into(new_data(t, (hd_data_desc){.bytes = 6}))}},
        {"also read", .uses = {sum_into(x), hd_read(x)}},
        {"also written", .uses = {hd_write(x), sum_into(x)}},
    };
    for (size_t i = 0; i < COUNT(tasks); i++) {
        const hd_task_desc desc = describe(&tasks[i]);
        check_status(HD_ERR_INVALID, hd_submit(t->rt, &desc, NULL), desc.name, __FILE__, __LINE__);
    }
    GIVES(HD_ERR_INVALID, hd_acquire(t->rt, sum_into(x), NULL));
    DATUM_IS(t, x, 1);
}
