/* Tasks with an `.omp` body, and the choice among bodies. Where GPUs cannot offload, only the host and host
 * devices are tried. */
#include "block_step.h"
#include "grid.h"
#include "placing.h"
#include "recorded.h"
#include "regions.h"
#include "stages.h"

#include <omp.h>

typedef struct places {
    hd_place at[HD_MAX_DEVICES + 1];
    int count, gpus;
} places;

static places omp_places(const fixture *t) {
    const bool offloads = gpus_offload(t);
    places found = {.at = {hd_on_host()}, .count = 1};
    for (int d = 0; d < t->devices; d++) {
        if (is_gpu(t, d) && !offloads) continue;
        found.at[found.count++] = hd_on_device(d);
        found.gpus += is_gpu(t, d);
    }
    return found;
}

static int device_of(hd_place place) { return place.kind == HD_ON_HOST ? HD_HOST : place.device; }

TEST(a_region_runs_where_the_task_is_placed) {
    const places all = omp_places(t);
    const wrapped x = wrap_words(t, 10);
    probe *calls = new_probes((size_t)all.count);
    const region_counts before = count_regions();
    for (int i = 0; i < all.count; i++)
        OMP(t, .on = all.at[i], .uses = {hd_rw(x.data)}, .add = 1, .probe = &calls[i]);
    OK(hd_wait(t->rt));
    WORDS_ARE(x.host, 10 + all.count);
    for (int i = 0; i < all.count; i++) assert_int_equal(calls[i].device, device_of(all.at[i]));
    assert_int_equal(count_regions().runs - before.runs, all.count);
    assert_int_equal(count_regions().on_gpus - before.on_gpus, all.gpus);
}

TEST(it_works_on_the_replica_itself) {
    const places all = omp_places(t);
    for (int i = 0; i < all.count; i++) {
        const hd_data x = alloc_words(t);
        probe *calls = new_probes(2);
        OK(hd_task_wait(t->rt,
                        SUBMIT(t, .on = all.at[i], .uses = {hd_write(x)}, .add = 1, .probe = &calls[0])));
        const hd_counters before = counters(t, HD_ALL_DEVICES);
        OK(hd_task_wait(t->rt, OMP(t, .on = all.at[i], .uses = {hd_rw(x)}, .add = 1, .probe = &calls[1])));
        assert_ptr_equal(calls[0].output, calls[1].output);
        assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, bytes_to_device), 0);
        assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, bytes_to_host), 0);
        DATUM_IS(t, x, 2);
    }
}

TEST(it_is_ordered_with_other_bodies_both_ways) {
    const places all = omp_places(t);
    for (int i = 0; i < all.count; i++)
        for (int away = 0; away < 2; away++) {
            const hd_place other = nth_device(t, all.at[i].device + away);
            const hd_data x = alloc_words(t);
            const hd_data y = alloc_words(t);
            SUBMIT(t, .on = other, .uses = {hd_write(x)}, .add = 1, .delay_us = SLOW_US);
            OMP(t, .on = all.at[i], .uses = {hd_read(x), hd_write(y)}, .add = 10, .delay_us = SLOW_US);
            SUBMIT(t, .on = other, .uses = {hd_write(x)}, .add = 100);
            BLOCK(t, .on = other, .uses = {hd_read(x), hd_rw(y)}, .delay_us = LAG_US);
            OMP(t, .on = all.at[i], .uses = {hd_rw(y)}, .add = 1000);
            DATUM_IS(t, y, 1111);
        }
}

static int inspect(const hd_call *call) {
    const bool on_gpu = *(const bool *)hd_args(call);
    const int device = hd_call_omp_device(call);
    if (device != omp_get_default_device()) return hd_fail(call, "%d is not the default device", device);
    if ((device != omp_get_initial_device()) != on_gpu)
        return hd_fail(call, "%d is the wrong device", device);
    if (hd_cuda_stream(call)) return hd_fail(call, "it has a stream");
    return 0;
}

TEST(the_matching_device_is_the_default_one) {
    const places all = omp_places(t);
    const int callers = omp_get_default_device();
    for (int i = 0; i < all.count; i++) {
        const bool on_gpu = all.at[i].kind == HD_ON_DEVICE && is_gpu(t, all.at[i].device);
        OK(hd_submit(
            t->rt,
            &(hd_task_desc){.omp = inspect, .on = all.at[i], .args = &on_gpu, .args_bytes = sizeof on_gpu},
            NULL));
    }
    OK(hd_wait(t->rt));
    assert_int_equal(omp_get_default_device(), callers);
}

/* ---- The choice among bodies ---- */

enum { CPU = 1, CUDA = 2, OPENMP = 4 };

typedef struct verdict {
    int body, device;
} verdict;

static int own_up(const hd_call *call, int body) {
    *(verdict *)context_of(call) = (verdict){body, hd_call_device(call)};
    return 0;
}

static int cpu_body(const hd_call *call) { return own_up(call, CPU); }
static int cuda_body(const hd_call *call) { return own_up(call, CUDA); }
static int omp_body(const hd_call *call) { return own_up(call, OPENMP); }

static hd_status try_bodies(const fixture *t, int bodies, hd_place on, verdict *seen) {
    const hd_task_desc desc = {.cpu = bodies & CPU ? cpu_body : NULL,
                               .cuda = bodies & CUDA ? cuda_body : NULL,
                               .omp = bodies & OPENMP ? omp_body : NULL,
                               .on = on,
                               .args = &seen,
                               .args_bytes = sizeof seen};
    const hd_status status = hd_submit(t->rt, &desc, NULL);
    OK(hd_wait(t->rt));
    return status;
}

static void assert_suits(const fixture *t, int bodies, verdict seen) {
    const int own = seen.device != HD_HOST && is_gpu(t, seen.device) ? CUDA : CPU;
    assert_int_equal(seen.body, bodies & own ? own : OPENMP);
}

TEST(it_serves_only_where_there_is_no_other_body) {
    const places all = omp_places(t);
    verdict *seen = host_memory(sizeof *seen);
    for (int i = 0; i < all.count; i++)
        for (int bodies = OPENMP; bodies <= (OPENMP | CUDA | CPU); bodies++) {
            OK(try_bodies(t, bodies, all.at[i], seen));
            assert_int_equal(seen->device, device_of(all.at[i]));
            assert_suits(t, bodies, *seen);
        }
}

TEST(a_block_body_comes_first_on_a_gpu) {
    for (int d = 0; d < t->devices; d++) {
        const hd_data x = alloc_words(t);
        const step task = {.on = hd_on_device(d), .uses = {hd_rw(x)}, .add = 1};
        block_job job;
        hd_task_desc desc = describe_block(&task, &job);
        desc.omp = desc.cpu;
        desc.cpu = NULL;
        const hd_counters before = counters(t, d);
        OK(hd_submit(t->rt, &desc, NULL));
        DATUM_IS(t, x, 1);
        if (is_gpu(t, d)) assert_int_equal(GROWTH(t, d, before, batches), 1);
    }
}

TEST(one_policy_spans_backends_each_with_its_body) {
    use_runtime(t, (hd_config){.policy = POLICIES[0]});
    const bool offloads = gpus_offload(t);
    verdict *seen = host_memory(sizeof *seen);
    for (int bodies = CPU; bodies <= (OPENMP | CUDA | CPU); bodies++) {
        if (bodies & OPENMP && !(bodies & CUDA) && !offloads) continue;
        const uint64_t able =
            (bodies & (CPU | OPENMP) ? host_devices(t) : 0) | (bodies & (CUDA | OPENMP) ? gpu_devices(t) : 0);
        uint64_t used = 0;
        for (int i = 0; able && i < t->devices; i++) {
            OK(try_bodies(t, bodies, (hd_place){0}, seen));
            assert_suits(t, bodies, *seen);
            assert_int_not_equal(seen->device, HD_HOST);
            used |= only(seen->device);
        }
        assert_int_equal(used, able);
    }
}

/* ---- With the other features ---- */

static void check_unplaced(const fixture *t) {
    enum { TASKS = 12 };
    const hd_needs needs = {.devices = gpus_offload(t) ? 0 : host_devices(t)};
    const hd_data x = alloc_words(t);
    for (int i = 0; i < TASKS; i++) OMP(t, .uses = {hd_rw(x)}, .add = 1, .needs = needs, .cost = i);
    DATUM_IS(t, x, TASKS);
}

TEST(every_policy_places_it) {
    skip_unless(omp_places(t).count > 1);
    under_each_policy(t, check_unplaced);
}

TEST(a_failure_skips_its_readers_and_it_is_skipped_in_turn) {
    const places all = omp_places(t);
    for (int i = 0; i < all.count; i++) {
        const hd_data x = alloc_words(t);
        const hd_data y = alloc_words(t);
        probe *skipped = new_probes(1);
        OMP(t, .name = "broken", .on = all.at[i], .uses = {hd_write(x)}, .result = 7);
        SUBMIT(t, .on = nth_device(t, i), .uses = {hd_read(x), hd_write(y)}, .probe = skipped);
        const hd_task last = OMP(t, .on = all.at[i], .uses = {hd_read(y)}, .probe = skipped);
        OMP(t, .on = all.at[i], .uses = {hd_write(x)}, .add = 3);
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        ERROR_NAMES("broken");
        GIVES(HD_ERR_SKIPPED, hd_task_query(t->rt, last));
        assert_int_equal(skipped->runs, 0);
        DATUM_IS(t, x, 3);
    }
}

TEST(it_is_dropped_when_cancelled) {
    const places all = omp_places(t);
    const hd_group group = new_group(t);
    const hd_data latch = hold_latch(t);
    probe *dropped = new_probes(1);
    for (int i = 0; i < all.count; i++)
        OMP(t, .on = all.at[i], .uses = {hd_read(latch)}, .group = group, .probe = dropped);
    OK(hd_group_cancel(t->rt, group));
    OK(hd_release(t->rt, latch));
    GIVES(HD_ERR_CANCELLED, hd_group_wait(t->rt, group));
    assert_int_equal(dropped->runs, 0);
}

static int wait_inside(const hd_call *call) { return hd_wait(context_of(call)) != HD_ERR_DEADLOCK; }

TEST(it_may_not_wait) {
    const places all = omp_places(t);
    for (int i = 0; i < all.count; i++)
        OK(hd_submit(
            t->rt,
            &(hd_task_desc){.omp = wait_inside, .on = all.at[i], .args = &t->rt, .args_bytes = sizeof t->rt},
            NULL));
    OK(hd_wait(t->rt));
}

TEST(it_reduces) {
    const places all = omp_places(t);
    const wrapped total = wrap_words(t, 100);
    for (int i = 0; i < all.count; i++) {
        OMP(t, .on = all.at[i], .uses = {sum_into(total.data)}, .add = 1);
        SUBMIT(t, .on = all.at[i], .uses = {sum_into(total.data)}, .add = 2);
    }
    DATUM_IS(t, total.data, 100 + 3 * all.count);
}

static int halve_through_scratch(const hd_call *call) {
    uint32_t *scratch = hd_scratch(call);
    return hd_set_bytes(call, 0, BYTES / 2) ||
           offload_sum(call, &(sum){.add = 6, .out = scratch, .words = WORDS}) ||
           offload_sum(call,
                       &(sum){.in = {scratch}, .in_count = 1, .out = hd_ptr(call, 0), .words = WORDS / 2});
}

TEST(it_has_scratch_and_sets_lengths) {
    const places all = omp_places(t);
    for (int i = 0; i < all.count; i++) {
        const wrapped x = wrap_words(t, 1);
        OK(hd_submit(t->rt,
                     &(hd_task_desc){.omp = halve_through_scratch,
                                     .on = all.at[i],
                                     .uses = {hd_write(x.data)},
                                     .scratch_bytes = BYTES},
                     NULL));
        OK(hd_wait(t->rt));
        ALL_EQUAL(x.host, WORDS / 2, 6);
        ALL_EQUAL(x.host + WORDS / 2, WORDS / 2, 1);
    }
}

TEST(it_is_a_pipeline_stage) {
    enum { ITEMS = 5 };
    const places all = omp_places(t);
    static const step copy = {.uses = {{.mode = HD_READ}, {.mode = HD_WRITE}}, .add = 10};
    const hd_stage region = {.omp = omp_step_body, .args = &copy, .args_bytes = sizeof copy};
    hd_stage stages[] = {region, adder("between", hd_on_device(0), (stage_args){.add = 1}), region, region};
    stages[0].on = all.at[all.count > 1];
    stages[2].on = hd_on_host();
    if (!gpus_offload(t)) stages[3].on = all.at[all.count - 1];
    hd_pipeline *pipeline = PIPELINE(t, stages, .depth = ITEMS);
    for (uint32_t i = 0; i < ITEMS; i++) push(pipeline, item_of(i, (item_args){0}));
    for (uint32_t i = 0; i < ITEMS; i++) WORDS_ARE(pop(pipeline, i).output, i + 31);
}

TEST(it_runs_on_every_shard) {
    skip_unless(gpus_offload(t));
    const hd_array array = spread(t, numbered(t, WORDS, 2), 0, NULL);
    const step increment = {.uses = {hd_shard_use(array, HD_RW)}, .add = 5};
    const hd_task_desc desc = describe_omp(&increment);
    OK(hd_array_submit(t->rt, &desc));
    NUMBERED(gathered(t, array, WORDS, 2), 2 * WORDS, 1, 5);
}

TEST(it_runs_at_every_replay) {
    enum { REPLAYS = 3 };
    const places all = omp_places(t);
    const hd_data x = alloc_words(t);
    probe *calls = new_probes(1);
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < all.count; i++) {
        count_up(t, nth_device(t, all.at[i].device), x);
        OMP(t, .on = all.at[i], .uses = {hd_rw(x)}, .add = 100, .probe = calls);
    }
    replay_times(t, end_recording(t), REPLAYS);
    DATUM_IS(t, x, REPLAYS * all.count * (STRETCH + 100));
    assert_int_equal(calls->runs, REPLAYS * all.count);
}
