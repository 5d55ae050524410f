/* Heddle in a program that uses OpenMP itself. CTest runs it under OpenMP's settings as well. */
#define _GNU_SOURCE
#include "step.h"

#include <heddle/cuda.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>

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

/* What the thread of a device sees. */
typedef struct view {
    pthread_t thread;
    int team_size, iterations, cores;
} view;

static int own_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 0 : CPU_COUNT(&cores);
}

static int create_nothing(void *context, int device, struct CUstream_st *stream, void **instance) {
    (void)device;
    (void)stream;
    *instance = context;
    return 0;
}

static void look_around(void *context, int device, void *instance) {
    (void)instance;
    view *const seen = (view *)context + device;
    *seen = (view){pthread_self(), omp_get_num_threads(), 0, own_cores()};
#pragma omp for nowait
    for (int i = 0; i < 100; i++) seen->iterations++;
}

static int use_state(const hd_call *call) { return !hd_state_of(call, *(hd_state *)context_of(call)); }

enum { VIEWS = 3 };

/* On host devices, only the end of a state runs on the device's own thread. */
static const view *views_of_devices(fixture *t) {
    view *const views = host_memory(VIEWS * sizeof *views);
    hd_state state;
    use_new_runtime(t, (hd_config){.devices = "host:3"});
    OK(hd_state_register(
        t->rt, &(hd_state_desc){.create = create_nothing, .destroy = look_around, .context = views}, &state));
    for (int d = 0; d < VIEWS; d++) submit_body(t, (hd_task_desc){.on = hd_on_device(d)}, use_state, &state);
    OK(hd_wait(t->rt));
    destroy_runtime(t);
    return views;
}

TEST(a_loop_on_a_devices_thread_is_not_shared_with_other_devices) {
    const view *const views = views_of_devices(t);
    for (int d = 0; d < VIEWS; d++) {
        assert_int_equal(views[d].team_size, 1);
        assert_int_equal(views[d].iterations, 100);
    }
}

TEST(only_the_thread_limit_makes_devices_share_a_thread) {
    const view *const views = views_of_devices(t);
    for (int d = 1; d < VIEWS; d++)
        assert_int_equal(pthread_equal(views[d].thread, views[0].thread) != 0,
                         d % omp_get_thread_limit() == 0);
}

static int count_cores_after_a_region(const hd_call *call) {
    int *const cores = context_of(call);
#pragma omp parallel num_threads(1)
    *cores = 0;
    *cores = own_cores();
    return 0;
}

TEST(threads_have_all_cores_however_openmp_binds) {
    const view *const views = views_of_devices(t);
    for (int d = 0; d < VIEWS; d++) assert_int_equal(views[d].cores, omp_get_num_procs());
    int cores[] = {0, 0};
    use_new_runtime(t, (hd_config){.devices = "host:1"});
    submit_body(t, (hd_task_desc){.on = hd_on_host()}, count_cores_after_a_region, &cores[0]);
    submit_body(t, (hd_task_desc){.on = hd_on_device(0)}, count_cores_after_a_region, &cores[1]);
    OK(hd_wait(t->rt));
    assert_int_equal(cores[0], omp_get_num_procs());
    assert_int_equal(cores[1], omp_get_num_procs());
}
