/* NCCL on the GPUs of one process, when something is in its way. */
#include "on_double.h"

static hd_collective_desc sum_of_ones(const fixture *t, hd_algorithm algorithm) {
    hd_data *const data = host_memory((size_t)t->devices * sizeof *data);
    for (int d = 0; d < t->devices; d++) data[d] = wrap_words(t, 1).data;
    return all_reduce_of(data, t->devices, algorithm);
}

TEST(it_is_the_default_and_copies_take_over_if_it_cannot_start) {
    use_machine(t, "pcie", (hd_config){0});
    hd_collective_desc sum = sum_of_ones(t, HD_ALGORITHM_AUTO);
    double_fail_call("ncclCommInitAll", 1, false);
    OK(hd_collective(t->rt, &sum));
    GIVES(HD_ERR_UNSUPPORTED, hd_wait(t->rt));
    ERROR_NAMES("system error");
    sum = sum_of_ones(t, HD_ALGORITHM_AUTO);
    OK(hd_collective(t->rt, &sum));
    DATUM_IS(t, sum.inputs[1], t->devices);
    assert_int_equal(double_calls("ncclAllReduce"), 0);
}

/* The kernels end only by an abort, and then leave their outputs as they were. */
static void assert_ends_in(fixture *t, const hd_collective_desc *sum, const char *cause) {
    assert_int_not_equal(hd_acquire(t->rt, hd_read(sum->inputs[0]), NULL), HD_OK);
    ERROR_NAMES(cause);
    GIVES(HD_ERR_DEVICE, hd_wait(t->rt));
    ERROR_NAMES(cause);
    leave_machine(t);
}

TEST(an_error_after_the_launch_ends_the_wait) {
    use_machine(t, "pcie", (hd_config){0});
    const hd_collective_desc sum = sum_of_ones(t, HD_ALGORITHM_NCCL);
    double_cut_nccl(1);
    OK(hd_collective(t->rt, &sum));
    assert_ends_in(t, &sum, "network error");
}

TEST(only_some_ranks_are_launched) {
    use_machine(t, "pcie", (hd_config){0});
    const hd_collective_desc sum = sum_of_ones(t, HD_ALGORITHM_NCCL);
    double_fail_call("ncclLaunchKernel", 2, false);
    hd_collective(t->rt, &sum);
    assert_ends_in(t, &sum, "cuda error");
}

TEST(one_gpu_faults_while_the_others_kernels_wait) {
    use_machine(t, "pcie", (hd_config){0})->faults_stay_local = true;
    const hd_collective_desc sum = sum_of_ones(t, HD_ALGORITHM_NCCL);
    gate *const hold = new_gate(t);
    SUBMIT(t, .on = hd_on_device(1), .uses = {hd_rw(sum.inputs[1])}, .gate = hold);
    OK(hd_collective(t->rt, &sum));
    AWAIT(double_calls("ncclLaunchKernel") == (size_t)t->devices);
    double_ruin(1);
    assert_ends_in(t, &sum, "illegal");
}

/* Data of ever new sizes make a GPU on a budget free memory all the time. A free that waits for one rank's
 * kernel must not keep the next rank's from being launched. */
TEST(memory_is_freed_beside_the_launches) {
    enum { ROUNDS = 60 };
    skip_unless(t->devices > 2);
    use_machine(t, "pcie", (hd_config){.devices = "cuda:0,1,2", .memory_bytes = 256 * KIB});
    const hd_collective_desc sum = sum_of_ones(t, HD_ALGORITHM_NCCL);
    uint32_t expected = 1;
    for (size_t round = 0; round < ROUNDS; round++, expected *= 3) {
        OK(hd_collective(t->rt, &sum));
        for (size_t i = 0; i < 4; i++)
            SUBMIT(t, .on = hd_on_device(1), .scratch_bytes = (130 + i) * KIB, .delay_us = 50);
    }
    DATUM_IS(t, sum.inputs[2], expected);
    OK(hd_wait(t->rt));
    assert_true(double_calls("cuMemFree_v2") >= ROUNDS);
}
