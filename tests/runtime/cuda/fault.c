/* A kernel that faults ruins CUDA for the whole process, so this case has a program to itself. */
#include "stages.h"

static void assert_ended_badly(hd_status status) {
    if (status != HD_ERR_DEVICE && status != HD_ERR_SKIPPED)
        FAIL("the wait gave \"%s\"", hd_status_name(status));
}

TEST(every_wait_ends_and_so_does_the_runtime) {
    skip_unless(is_gpu(t, 0));
    const wrapped x = wrap_words(t, 1);
    const hd_group group = new_group(t);
    const hd_stream stream = new_stream(t, 0);
    const hd_stage stages[] = {adder("behind", hd_on_device(0), (stage_args){.add = 1})};
    hd_pipeline *pipeline = PIPELINE(t, stages, .depth = 1);
    probe *host_dependant = new_probes(1);
    gate *hold = new_gate(t);

    /* The kernel writes to an address that nothing maps, once everything is submitted. */
    static uint32_t *const unmapped = (uint32_t *)64; /* NOLINT(performance-no-int-to-ptr) */
    const hd_task faulty = SUBMIT(t, .name = "faulty", .on = hd_on_device(0), .to = unmapped, .gate = hold);
    const hd_task dependants[] = {
        SUBMIT(t, .on = nth_device(t, 1), .after = faulty, .uses = {hd_rw(x.data)}, .add = 1, .group = group),
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_read(x.data)}, .probe = host_dependant)};
    open_gate(hold);

    GIVES(HD_ERR_DEVICE, hd_task_wait(t->rt, faulty));
    ERROR_NAMES("illegal");
    for (size_t i = 0; i < COUNT(dependants); i++) assert_ended_badly(hd_task_wait(t->rt, dependants[i]));
    assert_ended_badly(hd_acquire(t->rt, hd_read(x.data), NULL));
    GIVES(HD_ERR_DEVICE, hd_group_wait(t->rt, group));
    GIVES(HD_ERR_DEVICE, hd_wait(t->rt));
    GIVES(HD_ERR_DEVICE, hd_stream_sync(t->team, stream));
    GIVES(HD_ERR_DEVICE, hd_team_sync(t->team));

    /* New work is refused, or fails at its wait. */
    const step later = {.on = hd_on_device(0)};
    const hd_task_desc desc = describe(&later);
    const hd_status submitted = hd_submit(t->rt, &desc, NULL);
    GIVES(HD_ERR_DEVICE, submitted ? submitted : hd_wait(t->rt));
    hd_result result = {0};
    hd_status flowed = hd_pipeline_push(pipeline, &(hd_item){.bytes = BYTES});
    if (!flowed) flowed = hd_pipeline_pop(pipeline, &result);
    assert_int_equal(flowed ? flowed : (hd_status)result.status, HD_ERR_DEVICE);

    destroy_runtime(t);
    assert_int_equal(host_dependant->runs, 0);
}
