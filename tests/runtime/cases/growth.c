/* Programs built against newer headers, and bindings. tests/abi/ has the sizes of descriptors. */
#include "step.h"

#include <stdio.h>

TEST(the_version_is_that_of_the_headers) {
    char expected[32];
    snprintf(expected, sizeof expected, "%d.%d.%d", HD_VERSION_MAJOR, HD_VERSION_MINOR, HD_VERSION_PATCH);
    assert_string_equal(hd_version(), expected);
}

TEST(reserved_fields_and_unknown_flags_are_refused) {
    const hd_data x = alloc_words(t);
    hd_runtime *rt = NULL;
    hd_data data = {0};
    const hd_partition *parts = NULL;
    hd_task task = {0};
    for (size_t i = 0; i < 4; i++) {
        hd_model model = {0};
        hd_data_desc shaped = {.bytes = BYTES};
        hd_partition_desc cut = {0};
        hd_block_body body = {0};
        hd_task_desc needy = {.cpu = step_body};
        model.reserved[i] = shaped.shape.reserved[i] = body.reserved[i % 2] = 1;
        (i < 2 ? &cut.rows : &cut.columns)->reserved[i % 2] = 1;
        needy.needs.reserved[i % 3] = 1;
        GIVES(HD_ERR_UNSUPPORTED, hd_create(&(hd_config){.devices = "host:1", .model = &model}, &rt));
        GIVES(HD_ERR_UNSUPPORTED, hd_alloc(t->rt, &shaped, &data));
        GIVES(HD_ERR_UNSUPPORTED, hd_partition_create(t->rt, x, &cut, &parts));
        GIVES(HD_ERR_UNSUPPORTED, hd_submit(t->rt, &(hd_task_desc){.cpu = step_body, .block = &body}, &task));
        GIVES(HD_ERR_UNSUPPORTED, hd_submit(t->rt, &needy, &task));
    }
    GIVES(HD_ERR_UNSUPPORTED, hd_submit(t->rt, &(hd_task_desc){.cpu = step_body, .flags = 2}, &task));
    const hd_collective_desc barrier = {
        .kind = HD_COLLECTIVE_BARRIER, .ranks = 1, .inputs = &x, .reserved = 1};
    GIVES(HD_ERR_UNSUPPORTED, hd_collective(t->rt, &barrier));
    assert_false(rt || data.id || parts || task.id);
}

TEST(wrapping_takes_no_place_that_it_does_not_know) {
    const hd_place places[] = {hd_on_rank(0), {HD_ON_RANK + 1, 0}, {HD_ANYWHERE, 1}};
    for (size_t i = 0; i < COUNT(places); i++) {
        const hd_data_desc desc = {.host = host_memory(BYTES), .bytes = BYTES, .on = places[i]};
        GIVES(HD_ERR_INVALID, hd_wrap(t->rt, &desc, &(hd_data){0}));
        ERROR_NAMES("bad place");
    }
}

TEST(a_launch_needs_the_size_of_its_arguments) {
    const hd_launch_desc desc = {.cpu = step_body, .cuda = step_body, .args = &(step){0}};
    GIVES(HD_ERR_INVALID, hd_stream_launch(t->team, new_stream(t, 0), &desc));
    ERROR_NAMES("args_bytes");
}

TEST(only_what_the_caller_owns_is_destroyed) {
    OK(hd_partition_destroy(t->rt, NULL));
    hd_team_destroy(t->team);
    ERROR_NAMES("hd_destroy");
    assert_usable(t);
}

/* A call through a volatile pointer cannot be inlined, so it reaches the library's own copy. Programs have
 * these encodings compiled in. */
TEST(inline_functions_have_exported_twins) {
    hd_use (*volatile const makers[])(hd_data) = {hd_read, hd_write, hd_rw, hd_read_in_place};
    const uint32_t modes[] = {1, 2, 3, 5};
    for (size_t i = 0; i < COUNT(modes); i++) {
        const hd_use use = makers[i]((hd_data){42});
        assert_memory_equal(&use, (&(hd_use){{42}, modes[i], 0}), sizeof use);
    }
    hd_operation (*volatile const builtin)(hd_combine, hd_type) = hd_builtin;
    hd_use (*volatile const reduce)(hd_data, hd_operation) = hd_reduce;
    hd_use (*volatile const shard_use)(hd_array, uint32_t) = hd_shard_use;
    const hd_use uses[] = {reduce((hd_data){42}, builtin(HD_MIN, HD_F64)), shard_use((hd_array){42}, HD_RW)};
    assert_memory_equal(uses, ((hd_use[]){{{42}, 8, 0x307}, {{42}, 19, 0}}), sizeof uses);

    hd_place (*volatile const numbered[])(int) = {hd_on_device, hd_on_rank};
    hd_place (*volatile const on_host)(void) = hd_on_host;
    const hd_place places[] = {numbered[0](7), on_host(), numbered[1](9)};
    assert_memory_equal(places, ((hd_place[]){{1, 7}, {2, 0}, {3, 9}}), sizeof places);
}
