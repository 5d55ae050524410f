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
