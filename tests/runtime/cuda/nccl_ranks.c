/* Collectives through NCCL on several ranks, with the model in its place. */
#include "nccl_model.h"
#include "trial.h"

TEST(every_kind_on_several_ranks) {
    try_nccl(t, (uint32_t)(t->devices < MOST_RANKS ? t->devices : MOST_RANKS));
}

TEST(it_is_the_default_until_it_fails) {
    use_new_runtime(t, (hd_config){0});
    const hd_data inputs[] = {wrap_words(t, 1).data, wrap_words(t, 2).data};
    const hd_data outputs[] = {alloc_words(t), alloc_words(t)};
    const hd_collective_desc desc = {.kind = HD_COLLECTIVE_ALL_REDUCE,
                                     .ranks = 2,
                                     .inputs = inputs,
                                     .outputs = outputs,
                                     .operation = hd_builtin(HD_SUM, HD_U32)};
    hd_algorithm chosen = HD_ALGORITHM_AUTO;
    OK(hd_collective_algorithm(t->rt, &desc, &chosen));
    assert_int_equal(chosen, HD_ALGORITHM_NCCL);
    atomic_store(&nccl_model_fails, true);
    OK(hd_collective(t->rt, &desc));
    GIVES(HD_ERR_UNSUPPORTED, hd_wait(t->rt));
    ERROR_NAMES("out of order");
    GIVES(HD_ERR_SKIPPED, hd_acquire(t->rt, hd_read(outputs[1]), NULL));
    OK(hd_collective(t->rt, &desc));
    DATUM_IS(t, outputs[1], 3);
    atomic_store(&nccl_model_fails, false);
}
