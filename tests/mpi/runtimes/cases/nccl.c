/* Collectives through NCCL across ranks: the real one on GPUs, and a model of it between threads. */
#include "across.h"
#include "trial.h"

#include <heddle/replay.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct all_reduce {
    hd_data inputs[MOST_RANKS], outputs[MOST_RANKS];
    hd_collective_desc desc;
} all_reduce;

/* Of LARGE bytes, with one participant on each rank. Rank r's input is r + 1. */
static all_reduce *new_all_reduce(const fixture *t) {
    all_reduce *const self = host_memory(sizeof *self);
    for (int rank = 0; rank < ranks_of(t); rank++) {
        self->inputs[rank] = large_written_on(t, rank, (uint32_t)rank + 1);
        self->outputs[rank] = bytes_on(t, rank, LARGE);
    }
    self->desc = (hd_collective_desc){.kind = HD_COLLECTIVE_ALL_REDUCE,
                                      .ranks = (uint32_t)ranks_of(t),
                                      .devices = rank_devices(t),
                                      .inputs = self->inputs,
                                      .outputs = self->outputs,
                                      .operation = hd_builtin(HD_SUM, HD_U32)};
    return self;
}

static uint32_t total_of(const fixture *t) { return (uint32_t)(ranks_of(t) * (ranks_of(t) + 1) / 2); }

static hd_algorithm algorithm_of(const fixture *t, const all_reduce *self) {
    hd_algorithm chosen = HD_ALGORITHM_AUTO;
    OK(hd_collective_algorithm(t->rt, &self->desc, &chosen));
    return chosen;
}

/* Ranks on one GPU each claim a machine of their own, or NCCL would refuse them. */
static void use_nccl(fixture *t) {
    char name[32];
    snprintf(name, sizeof name, "machine-%d", hd_rank(t->rt));
    if (strcmp(options()->devices, "cuda:0") == 0) setenv("NCCL_HOSTID", name, 1);
    use_new_runtime(t, (hd_config){0});
}

static void assert_kept_from_nccl(fixture *t, hd_config config, const char *reason) {
    use_new_runtime(t, config);
    all_reduce *const sum = new_all_reduce(t);
    assert_int_not_equal(algorithm_of(t, sum), HD_ALGORITHM_NCCL);
    OK(hd_collective(t->rt, &sum->desc));
    DATUM_IS(t, sum->outputs[0], total_of(t));
    sum->desc.algorithm = HD_ALGORITHM_NCCL;
    GIVES(HD_ERR_UNSUPPORTED, hd_collective(t->rt, &sum->desc));
    ERROR_NAMES(reason);
}

TEST(ranks_on_one_gpu_use_messages) {
    skip_unless(is_gpu(t, 0));
    unsetenv("NCCL_HOSTID");
    assert_kept_from_nccl(t, (hd_config){.devices = "cuda:0"}, "two ranks are on one GPU");
}

TEST(it_is_the_default_and_the_values_go_in_no_message) {
    use_nccl(t);
    const all_reduce *const sum = new_all_reduce(t);
    assert_int_equal(algorithm_of(t, sum), HD_ALGORITHM_NCCL);
    OK(hd_collective(t->rt, &sum->desc));
    OK(hd_wait(t->rt));
    assert_in_range(counters(t, HD_HOST).bytes_sent, 1, KIB);
    for (int rank = 0; rank < ranks_of(t); rank++) DATUM_IS(t, sum->outputs[rank], total_of(t));
}

TEST(every_kind_and_a_failed_input) {
    use_nccl(t);
    const int seats = ranks_of(t) * t->devices;
    try_nccl(t, (uint32_t)(seats < MOST_RANKS ? seats : MOST_RANKS));
}

TEST(one_participant_without_peers_or_with_a_budget_keeps_all_from_it) {
    use_nccl(t);
    assert_kept_from_nccl(t, (hd_config){.flags = is_rank(t, 1) ? HD_NO_PEER : 0}, "HD_NO_PEER");
    assert_kept_from_nccl(t, (hd_config){.memory_bytes = is_rank(t, 1) ? 16 * LARGE : 0}, "budget");
}

TEST(a_rank_that_takes_no_part_has_no_say) {
    skip_unless(ranks_of(t) > 2);
    use_nccl(t);
    use_new_runtime(t, (hd_config){.flags = is_rank(t, 2) ? HD_NO_PEER : 0});
    all_reduce *const sum = new_all_reduce(t);
    sum->desc.ranks = 2;
    assert_int_equal(algorithm_of(t, sum), HD_ALGORITHM_NCCL);
    OK(hd_collective(t->rt, &sum->desc));
    DATUM_IS(t, sum->outputs[1], 3);
}

TEST(ranks_with_unlike_links_choose_the_same_copies) {
    use_new_runtime(t, (hd_config){.flags = is_rank(t, 1) ? HD_NO_PEER : 0});
    all_reduce sum = {.desc = new_all_reduce(t)->desc};
    for (int i = 0; i < 4; i++) sum.inputs[i] = bytes_on(t, i % ranks_of(t), 8 * KIB * KIB);
    sum.desc.ranks = 4;
    sum.desc.inputs = sum.desc.outputs = sum.inputs;
    assert_int_equal(algorithm_of(t, &sum), HD_ALGORITHM_RING);
}

TEST(groups_keep_their_order_when_inputs_come_in_another) {
    use_nccl(t);
    const all_reduce *const sums[] = {new_all_reduce(t), new_all_reduce(t)};
    for (int i = 0; i < 2; i++)
        SUBMIT(t, .on = hd_on_host(), .uses = {hd_rw(sums[i]->inputs[i])}, .add = i ? 100 : 10,
               .delay_us = SLOW_US);
    for (int i = 0; i < 2; i++) OK(hd_collective(t->rt, &sums[i]->desc));
    for (int rank = 0; rank < ranks_of(t); rank++) {
        DATUM_IS(t, sums[0]->outputs[rank], total_of(t) + 10);
        DATUM_IS(t, sums[1]->outputs[rank], total_of(t) + 100);
    }
}

TEST(a_recorded_one_outlives_a_change_of_owner) {
    use_nccl(t);
    const all_reduce *const sum = new_all_reduce(t);
    OK(hd_recording_begin(t->rt));
    SUBMIT(t, .uses = {hd_rw(sum->inputs[0])}, .add = 1);
    OK(hd_collective(t->rt, &sum->desc));
    const hd_recording recording = end_recording(t);
    for (uint32_t i = 1; i <= 3; i++) {
        OK(hd_replay(t->rt, recording));
        OK(hd_set_owner(t->rt, sum->outputs[0], 1));
        OK(hd_set_owner(t->rt, sum->inputs[0], 1));
        DATUM_IS(t, sum->outputs[0], total_of(t) + i);
    }
}

TEST(different_operations_are_different_programs) {
    use_nccl(t);
    all_reduce *const sum = new_all_reduce(t);
    OK(hd_collective(t->rt, &sum->desc));
    OK(hd_wait(t->rt));
    meet();
    sum->desc.operation = hd_builtin(is_rank(t, 1) ? HD_MAX : HD_SUM, HD_U32);
    hd_collective(t->rt, &sum->desc);
    GIVES(HD_ERR_INVALID, hd_wait(t->rt));
    ERROR_NAMES("different programs");
    destroy_runtime(t);
}
