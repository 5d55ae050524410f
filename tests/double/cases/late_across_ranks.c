/* Across ranks, a block task fails on a GPU when what follows it is already submitted. */
#include "across.h"
#include "block_step.h"

static hd_data spoil(const fixture *t, hd_data data) {
    BLOCK(t, .name = "culprit", .on = hd_on_device(0), .uses = {hd_write(data)}, .add = 666,
          .delay_us = 5 * SLOW_US, .result = 1);
    return data;
}

TEST(an_unwrap_leaves_wrapped_memory_as_it_was) {
    use_new_runtime(t, (hd_config){0});
    const hd_place owners[] = {{0}, hd_on_rank(0), hd_on_rank(last_rank(t))};
    for (size_t i = 0; i < COUNT(owners); i++) {
        uint32_t *const host = fill_words(host_memory(BYTES), WORDS, 7);
        const hd_data x = new_data(t, (hd_data_desc){.host = host, .bytes = BYTES, .owner = owners[i]});
        GIVES(HD_ERR_SKIPPED, hd_unwrap(t->rt, spoil(t, x), NULL));
        GIVES(HD_ERR_TASK, hd_wait(t->rt));
        WORDS_ARE(host, 7);
    }
}

TEST(a_reader_on_another_rank_is_skipped) {
    use_new_runtime(t, (hd_config){0});
    probe *const seen = new_probes(1);
    const hd_data x = spoil(t, words_on(t, 0)), copy = words_on(t, last_rank(t));
    SUBMIT(t, .uses = {hd_write(copy), hd_read(x)}, .probe = seen);
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
    ERROR_NAMES("culprit");
    assert_int_equal(seen->runs, 0);
}

TEST(a_wait_for_the_task_gives_its_own_failure_on_every_rank) {
    use_new_runtime(t, (hd_config){0});
    const hd_task culprit =
        BLOCK(t, .name = "culprit", .uses = {hd_write(words_on(t, 0))}, .delay_us = SLOW_US, .result = 1);
    GIVES(HD_ERR_TASK, hd_task_wait(t->rt, culprit));
    ERROR_NAMES("culprit");
    GIVES(HD_ERR_TASK, hd_wait(t->rt));
}
