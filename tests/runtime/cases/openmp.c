/* Heddle in a program that uses OpenMP itself. CTest runs the suite under OMP_THREAD_LIMIT as well. */
#include "step.h"

#include <omp.h>
#include <pthread.h>

/* A team started on the creating thread would be nested, and get one thread for all devices. */
TEST(a_runtime_is_created_inside_a_parallel_region) {
    enum { CREATORS = 2 };
    const hd_config config = with_defaults((hd_config){0});
    hd_runtime *_Atomic created[CREATORS] = {NULL};
#pragma omp parallel for num_threads(CREATORS)
    for (int i = 0; i < CREATORS; i++) {
        hd_runtime *rt = NULL;
        if (hd_create(&config, &rt) == HD_OK) created[i] = rt;
    }
    for (int i = 0; i < CREATORS; i++) {
        assert_non_null(created[i]);
        adopt_runtime(t, created[i]);
        assert_usable(t);
    }
}

TEST(a_parallel_loop_submits) {
    enum { TASKS = 64 };
    const hd_data x = alloc_words(t);
    const step increment = {.uses = {hd_rw(x)}, .add = 1};
    const hd_task_desc desc = describe(&increment);
    int refused = 0;
#pragma omp parallel for num_threads(4) reduction(+ : refused)
    for (int i = 0; i < TASKS; i++) refused += hd_submit(t->rt, &desc, NULL) != HD_OK;
    assert_int_equal(refused, 0);
    DATUM_IS(t, x, TASKS);
}

static int add_up_in_parallel(const hd_call *call) {
    uint32_t total = 0;
#pragma omp parallel for num_threads(3) reduction(+ : total)
    for (uint32_t i = 1; i <= 100; i++) total += i;
    uint32_t *x = hd_ptr(call, 0);
    return perform(call, &(sum){.add = total, .in = {x}, .in_count = 1, .out = x, .words = WORDS});
}

TEST(a_parallel_region_runs_inside_a_task) {
    const hd_data x = alloc_words(t);
    for (int d = 0; d < t->devices; d++)
        submit_body(t, (hd_task_desc){.on = hd_on_device(d), .uses = {hd_rw(x)}}, add_up_in_parallel, NULL);
    submit_body(t, (hd_task_desc){.on = hd_on_host(), .uses = {hd_rw(x)}}, add_up_in_parallel, NULL);
    DATUM_IS(t, x, 5050 * (t->devices + 1));
}

TEST(the_callers_settings_stay) {
    const int before[] = {omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels()};
    use_new_runtime(t, (hd_config){.devices = "host:3"});
    assert_usable(t);
    const int after[] = {omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels()};
    assert_memory_equal(before, after, sizeof before);
    assert_false(omp_in_parallel());
}

static int note_thread(const hd_call *call) {
    *(pthread_t *)context_of(call) = pthread_self();
    return 0;
}

TEST(each_gpu_device_has_one_thread) {
    skip_unless(is_gpu(t, t->devices - 1));
    pthread_t(*threads)[2] = host_memory((size_t)t->devices * sizeof *threads);
    for (int d = 0; d < t->devices; d++)
        for (int urgent = 0; urgent < 2; urgent++)
            submit_body(t, (hd_task_desc){.on = hd_on_device(d), .priority = urgent}, note_thread,
                        &threads[d][urgent]);
    OK(hd_wait(t->rt));
    for (int d = 0; d < t->devices; d++) {
        assert_true(pthread_equal(threads[d][0], threads[d][1]));
        assert_false(pthread_equal(threads[d][0], pthread_self()));
        if (d > 0 && omp_get_thread_limit() >= t->devices)
            assert_false(pthread_equal(threads[d][0], threads[d - 1][0]));
    }
}
