/* State of the user's own, per device or per stream. */
#include "step.h"

#include <heddle/cuda.h>
#include <pthread.h>

enum { MAX_INSTANCES = 512, TASKS_PER_DEVICE = 24 };

typedef struct instance {
    int device;
    struct CUstream_st *stream;
    pthread_t creator;
    atomic_int users;
    int destructions, tasks_done_at_destruction;
    bool destroyed_in_place;
} instance;

typedef struct library {
    hd_state state;
    bool per_stream;
    atomic_int refusals_left, created, tasks_done;
    instance instances[MAX_INSTANCES];
} library;

static int create_instance(void *context, int device, struct CUstream_st *stream, void **made) {
    library *owner = context;
    if (owner->refusals_left-- > 0) return 1;
    const int index = owner->created++;
    if (index >= MAX_INSTANCES) return 1;
    owner->instances[index] = (instance){device, stream, .creator = pthread_self()};
    *made = &owner->instances[index];
    return 0;
}

static void destroy_instance(void *context, int device, void *made) {
    instance *ended = made;
    ended->destructions++;
    ended->tasks_done_at_destruction = ((library *)context)->tasks_done;
    ended->destroyed_in_place =
        device == ended->device && (!ended->stream || pthread_equal(ended->creator, pthread_self()));
}

static int use_instance(const hd_call *call) {
    library *owner = context_of(call);
    instance *mine = hd_state_of(call, owner->state);
    if (!mine) return 0;
    if (mine != hd_state_of(call, owner->state)) return hd_fail(call, "two instances in one body");
    if (mine->device != hd_call_device(call)) return hd_fail(call, "another device's instance");
    if (mine->stream != (owner->per_stream ? hd_cuda_stream(call) : NULL))
        return hd_fail(call, "the wrong stream");
    const int others = mine->users++;
    const int error = perform(call, &(sum){.delay_us = 200});
    mine->users--;
    owner->tasks_done++;
    return owner->per_stream && others ? hd_fail(call, "the instance is in use") : error;
}

static library *new_library(const fixture *t, bool per_stream, bool has_destructor) {
    library *made = host_memory(sizeof *made);
    made->per_stream = per_stream;
    const hd_state_desc desc = {create_instance, has_destructor ? destroy_instance : NULL, made, per_stream};
    OK(hd_state_register(t->rt, &desc, &made->state));
    return made;
}

TEST(instances_are_made_on_demand_and_destroyed_last) {
    use_new_runtime(t, (hd_config){0});
    const int devices = t->devices;
    library *const libraries[] = {new_library(t, false, true), new_library(t, true, true)};
    const library *unused = new_library(t, false, true);
    for (int i = 0; i < devices * TASKS_PER_DEVICE; i++)
        for (size_t k = 0; k < 2; k++)
            submit_body(t, (hd_task_desc){.on = nth_device(t, i), .priority = i / devices % 2}, use_instance,
                        libraries[k]);
    OK(hd_wait(t->rt));
    submit_body(t,
                (hd_task_desc){.after = (hd_task[]){SUBMIT(t, .on = hd_on_host(), .delay_us = SLOW_US)},
                               .after_count = 1},
                use_instance, libraries[0]);
    destroy_runtime(t);

    assert_int_equal(unused->created, 0);
    assert_int_equal(libraries[0]->created, devices);
    assert_in_range(libraries[1]->created, devices, devices * TASKS_PER_DEVICE);
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < libraries[k]->created; i++) {
            const instance *ended = &libraries[k]->instances[i];
            assert_int_equal(ended->destructions, 1);
            assert_int_equal(ended->tasks_done_at_destruction, devices * TASKS_PER_DEVICE + (k == 0));
            assert_true(ended->destroyed_in_place);
        }
}

TEST(a_task_fails_if_it_gets_no_instance) {
    library *owner = new_library(t, false, false);
    owner->refusals_left = 1;
    const hd_place places[] = {hd_on_device(0), hd_on_host()};
    for (size_t i = 0; i < COUNT(places); i++) {
        submit_body(t, (hd_task_desc){.name = "needy", .on = places[i]}, use_instance, owner);
        assert_true(hd_wait(t->rt) >= HD_ERR_INVALID);
        ERROR_NAMES("needy");
    }
    submit_body(t, (hd_task_desc){.on = hd_on_device(0)}, use_instance, owner);
    OK(hd_wait(t->rt));
    owner->state.id = ~owner->state.id;
    submit_body(t, (hd_task_desc){.on = hd_on_device(0)}, use_instance, owner);
    assert_true(hd_wait(t->rt) >= HD_ERR_INVALID);
    assert_int_equal(owner->tasks_done, 1);
}

TEST(a_constructor_is_required) {
    GIVES(HD_ERR_INVALID,
          hd_state_register(t->rt, &(hd_state_desc){.destroy = destroy_instance}, &(hd_state){0}));
}

TEST(host_devices_have_no_cuda_access) {
    const int last = t->devices - 1;
    skip_unless(!is_gpu(t, last));
    const hd_data x = alloc_words(t);
    const hd_status status = hd_cuda_acquire(t->rt, hd_rw(x), last, NULL, &(hd_view){0});
    assert_true(status == HD_ERR_INVALID || status == HD_ERR_UNSUPPORTED);
    DATUM_IS(t, x, 0);
}
