/* NCCL fails on one rank while the others are waiting in it. */
#include "across.h"
#include "nccl_model.h"
#include "trial.h"

TEST(a_failure_on_one_rank_ends_the_wait_of_all) {
    use_new_runtime(t, (hd_config){0});
    hd_data data[MOST_RANKS];
    for (int rank = 0; rank < ranks_of(t); rank++) data[rank] = written_on(t, rank, 1);
    atomic_store(&nccl_model_fails, true);
    hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_BROADCAST,
                                               .ranks = (uint32_t)ranks_of(t),
                                               .devices = rank_devices(t),
                                               .inputs = data});
    GIVES(HD_ERR_UNSUPPORTED, hd_wait(t->rt));
    ERROR_NAMES("out of order");
    destroy_runtime(t);
    meet();
    atomic_store(&nccl_model_fails, false);
}
