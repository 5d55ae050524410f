/* NCCL between ranks, which are threads with GPUs of their own, when one of them fails. */
#include "across.h"
#include "on_double.h"
#include "trial.h"

static hd_collective_desc start_ranks(fixture *t) {
    meet();
    if (is_rank(t, 0)) {
        double_restart("pcie");
        double_machine_now()->faults_stay_local = true;
    }
    meet();
    use_new_runtime(t, (hd_config){0});
    hd_data *const data = host_memory((size_t)ranks_of(t) * sizeof *data);
    for (int rank = 0; rank < ranks_of(t); rank++) data[rank] = written_on(t, rank, 1);
    hd_collective_desc sum = all_reduce_of(data, ranks_of(t), HD_ALGORITHM_NCCL);
    sum.devices = rank_devices(t);
    return sum;
}

static void assert_all_end_in(fixture *t, const hd_collective_desc *sum, const char *cause) {
    const bool is_first = is_rank(t, 0);
    hd_collective(t->rt, sum);
    assert_int_not_equal(hd_acquire(t->rt, hd_read(sum->inputs[0]), NULL), HD_OK);
    assert_int_not_equal(hd_wait(t->rt), HD_OK);
    ERROR_NAMES(cause);
    destroy_runtime(t);
    meet();
    if (is_first) double_restart("pcie");
    meet();
}

TEST(an_error_after_the_launch_ends_the_wait_of_all) {
    const hd_collective_desc sum = start_ranks(t);
    if (is_rank(t, 1)) double_cut_nccl(device_info(t, 0).gpu);
    assert_all_end_in(t, &sum, "network error");
}

TEST(a_call_fails_on_one_rank_while_the_others_wait) {
    const char *const functions[] = {"ncclGetUniqueId", "ncclCommInitRankConfig", "ncclGroupStart",
                                     "ncclGroupEnd",    "ncclCommGetAsyncError",  "ncclAllReduce",
                                     "ncclLaunchKernel"};
    const fixture shared = *t;
    for (size_t i = 0; i < COUNT(functions); i++) {
        *t = shared;
        const hd_collective_desc sum = start_ranks(t);
        if (is_rank(t, 0)) double_fail_call(functions[i], 1, false);
        meet();
        assert_all_end_in(t, &sum, "unhandled");
    }
}

TEST(a_gpu_faults_while_the_other_ranks_kernels_wait) {
    const hd_collective_desc sum = start_ranks(t);
    if (is_rank(t, 0)) double_fail_call("ncclLaunchKernel", (size_t)ranks_of(t), true);
    meet();
    assert_all_end_in(t, &sum, "unhandled");
}

static void sum_on_device(const fixture *t, const hd_data *data, int device) {
    hd_collective_desc sum = all_reduce_of(data, 2, HD_ALGORITHM_NCCL);
    sum.devices = (int[]){device, device};
    OK(hd_collective(t->rt, &sum));
}

static int stall(const hd_call *call) {
    note_call(context_of(call), call);
    sleep_us(30 * SLOW_US);
    return 0;
}

/* The first group waits for a stalled thread of rank 0. The second loses both words, and so their history. */
TEST(a_group_with_lost_inputs_lets_no_later_one_overtake) {
    skip_unless(ranks_of(t) == 2 && t->devices > 1);
    start_ranks(t);
    const hd_data first[] = {written_on(t, 0, 1), written_on(t, 1, 2)},
                  lost[] = {words_on(t, 0), words_on(t, 1)}, last[] = {words_on(t, 0), words_on(t, 1)};
    for (int rank = 0; rank < 2; rank++) {
        SUBMIT(t, .uses = {hd_write(lost[rank])}, .scratch_bytes = 2 * DOUBLE_GPU_BYTES);
        SUBMIT(t, .on = hd_on_device(1), .uses = {hd_write(last[rank])}, .add = 5);
    }
    GIVES(HD_ERR_MEMORY, hd_wait(t->rt));
    const uint64_t sent = counters(t, HD_HOST).messages_sent;
    gate *const held = new_gate(t);
    probe *const stalled = new_probes(1);
    SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(first[1])}, .gate = held);
    sum_on_device(t, first, 0);
    if (is_rank(t, 0)) AWAIT(counters(t, HD_HOST).messages_sent > sent);
    submit_body(t, (hd_task_desc){.on = hd_on_device(0), .uses = {hd_write(words_on(t, 0))}}, stall, stalled);
    if (is_rank(t, 0)) AWAIT(stalled->runs);
    meet();
    open_gate(held);
    sum_on_device(t, lost, 0);
    sum_on_device(t, last, 1);
    DATUM_IS(t, last[0], 10);
    assert_int_equal(double_calls("ncclAllReduce"), 4);
    DATUM_IS(t, first[0], 3);
    hd_wait(t->rt);
}
