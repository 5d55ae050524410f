/* The checker, where only CUDA tells kinds of memory apart. */
#include "../../check/reports.h"

#include <heddle/cuda.h>

TEST(an_acquire_on_a_stream_opens_mapped_memory_again) {
    use_checker(t);
    const hd_data data = new_data(t, (hd_data_desc){.bytes = BYTES, .memory = HD_MEMORY_MAPPED});
    OK(hd_acquire(t->rt, hd_rw(data), NULL));
    OK(hd_release(t->rt, data));
    hd_view view = {0};
    OK(hd_cuda_acquire(t->rt, hd_rw(data), 0, NULL, &view));
    OK(hd_stream_launch(t->team, new_stream(t, 0), DECLARES("user", {view.ptr, BYTES, HD_RW})));
    OK(hd_team_sync(t->team));
    OK(hd_cuda_release(t->rt, data, NULL));
    SILENT(t);
}

static int launch_on_scratch(const hd_call *call) {
    const relay *const self = context_of(call);
    return (int)hd_stream_launch(self->team, self->stream,
                                 DECLARES("user", {hd_scratch(call), BYTES, HD_WRITE}));
}

TEST(a_host_tasks_scratch_stays_pinned) {
    use_checker(t);
    relay mine = {t->team, new_stream(t, 0)};
    submit_body(t, (hd_task_desc){.on = hd_on_host(), .scratch_bytes = BYTES}, launch_on_scratch, &mine);
    OK(hd_wait(t->rt));
    SILENT(t);
}
