/* What collectives compute. */
#include "trial.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define EACH_ALGORITHM(each) for (hd_algorithm each = HD_ALGORITHM_AUTO; (each) < HD_ALGORITHM_NCCL; (each)++)

/* The tests need no network, so NCCL's set-up keeps to the loopback interface. */
__attribute__((constructor)) static void keep_nccl_local(void) {
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    setenv("NCCL_IB_DISABLE", "1", 1);
    setenv("NCCL_RAS_ENABLE", "0", 1);
}

TEST(ring_on_1_to_8_ranks) { try_every_kind(t, HD_ALGORITHM_RING, MOST_RANKS); }
TEST(tree_on_1_to_8_ranks) { try_every_kind(t, HD_ALGORITHM_TREE, MOST_RANKS); }
TEST(mesh_on_1_to_8_ranks) { try_every_kind(t, HD_ALGORITHM_MESH, MOST_RANKS); }
TEST(star_on_1_to_8_ranks) { try_every_kind(t, HD_ALGORITHM_STAR, MOST_RANKS); }
TEST(auto_on_1_to_8_ranks) { try_every_kind(t, HD_ALGORITHM_AUTO, MOST_RANKS); }

TEST(a_users_operation_keeps_rank_order) {
    const hd_operation composed = composition(t);
    static const uint32_t counts[] = {2, 3, 5, 8};
    uint32_t turn = 0;
    EACH_ALGORITHM(algorithm) {
        for (hd_collective_kind kind = HD_COLLECTIVE_REDUCE; kind < HD_COLLECTIVE_BARRIER; kind++)
            for (size_t i = 0; i < COUNT(counts); i++, turn++)
                run_trial(t, (trial){kind, algorithm, counts[i], turn % counts[i], 101, HD_U8,
                                     .composition = composed, .in_place = turn % 3 == 0, .unequal = true});
    }
}

TEST(every_type_and_built_in_operation) {
    for (hd_type type = HD_I8; type <= HD_F64; type++)
        for (hd_combine combine = HD_SUM; combine <= (type < HD_F32 ? HD_XOR : HD_MAX); combine++)
            run_trial(t, (trial){HD_COLLECTIVE_ALL_REDUCE, HD_ALGORITHM_RING, 3, 0, 301, type, combine,
                                 .in_place = false});
}

TEST(one_or_five_elements_on_four_ranks) {
    EACH_KIND(kind) {
        EACH_ALGORITHM(algorithm) {
            for (size_t elements = 1; elements <= 5; elements += 4)
                run_trial(t, (trial){kind, algorithm, 4, 3, elements, .type = HD_F64});
        }
    }
}

TEST(a_reduction_of_one_element_on_two_ranks) {
    EACH_ALGORITHM(algorithm) run_trial(t, (trial){HD_COLLECTIVE_REDUCE, algorithm, 2, 0, 1, .type = HD_F32});
}

TEST(more_elements_than_a_launch_has_threads) {
    run_trial(t, (trial){HD_COLLECTIVE_REDUCE, HD_ALGORITHM_STAR, 2, 0, 65537, .type = HD_F32});
    run_trial(t, (trial){HD_COLLECTIVE_REDUCE, HD_ALGORITHM_STAR, 2, 1, MIB + 1, .type = HD_U8});
}

TEST(a_tree_counts_every_rank_once) {
    for (uint32_t ranks = 4; ranks <= 32; ranks += 7) {
        hd_data bits[32];
        for (uint32_t rank = 0; rank < ranks; rank++) bits[rank] = wrap_words(t, 1U << rank).data;
        OK(hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_REDUCE,
                                                      .algorithm = HD_ALGORITHM_TREE,
                                                      .ranks = ranks,
                                                      .root = 2,
                                                      .devices = rank_devices(t),
                                                      .inputs = bits,
                                                      .operation = hd_builtin(HD_SUM, HD_U32)}));
        DATUM_IS(t, bits[2], (UINT64_C(1) << ranks) - 1);
    }
}

/* The values round differently in each order. */
TEST(the_same_reduction_twice_gives_the_same_bits) {
    enum { RANKS = 6, FLOATS = 500 };
    hd_data inputs[RANKS], outputs[RANKS];
    float *results[RANKS], *first = host_memory(FLOATS * sizeof *first);
    for (size_t rank = 0; rank < RANKS; rank++) {
        float *values = host_memory(FLOATS * sizeof *values);
        for (size_t i = 0; i < FLOATS; i++) values[i] = 1.0F / (float)(1 + noise(rank * FLOATS, i) % 1000);
        results[rank] = host_memory(FLOATS * sizeof *values);
        inputs[rank] = new_data(t, (hd_data_desc){.host = values, .bytes = FLOATS * sizeof *values});
        outputs[rank] = new_data(t, (hd_data_desc){.host = results[rank], .bytes = FLOATS * sizeof *values});
    }
    EACH_ALGORITHM(algorithm) {
        for (int run = 0; run < 2; run++) {
            /* Left to choose, it would take NCCL on six GPUs and copies on one. */
            const int all_on_one[RANKS] = {0}, *const moved = algorithm ? all_on_one : rank_devices(t);
            OK(hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_ALL_REDUCE,
                                                          .algorithm = algorithm,
                                                          .ranks = RANKS,
                                                          .devices = run ? moved : rank_devices(t),
                                                          .inputs = inputs,
                                                          .outputs = outputs,
                                                          .operation = hd_builtin(HD_SUM, HD_F32)}));
            OK(hd_wait(t->rt));
            if (!run) memcpy(first, results[0], FLOATS * sizeof *first);
            for (size_t rank = 0; rank < RANKS; rank++)
                assert_memory_equal(results[rank], first, FLOATS * sizeof *first);
        }
    }
}

TEST(nan_wins_and_zeros_have_an_order) {
    const double a[] = {NAN, 1, -0.0, 0.0, -NAN, INFINITY}, b[] = {1, NAN, 0.0, -0.0, 2, -INFINITY};
    const double expected[][COUNT(a)] = {[HD_SUM] = {NAN, NAN, 0.0, 0.0, NAN, NAN},
                                         [HD_PRODUCT] = {NAN, NAN, -0.0, -0.0, NAN, -INFINITY},
                                         [HD_MIN] = {NAN, NAN, -0.0, -0.0, NAN, -INFINITY},
                                         [HD_MAX] = {NAN, NAN, 0.0, 0.0, NAN, INFINITY}};
    for (hd_combine combine = HD_SUM; combine <= HD_MAX; combine++) {
        void *result = memcpy(host_memory(sizeof a), a, sizeof a);
        const hd_data data[] = {new_data(t, (hd_data_desc){.host = result, .bytes = sizeof a}),
                                new_data(t, (hd_data_desc){.host = memcpy(host_memory(sizeof b), b, sizeof b),
                                                           .bytes = sizeof b})};
        OK(hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_REDUCE,
                                                      .algorithm = HD_ALGORITHM_STAR,
                                                      .ranks = 2,
                                                      .devices = rank_devices(t),
                                                      .inputs = data,
                                                      .operation = hd_builtin(combine, HD_F64)}));
        OK(hd_wait(t->rt));
        assert_memory_equal(result, expected[combine], sizeof a);
    }
}

TEST(parts_of_a_partition_are_shards) {
    enum { RANKS = 3 };
    uint32_t *words = host_memory(BYTES);
    for (uint32_t i = 0; i < WORDS; i++) words[i] = i;
    const hd_data whole =
        new_data(t, (hd_data_desc){.host = words, .bytes = BYTES, .shape.element_bytes = 4});
    const hd_partition *cut = new_partition(t, whole, (hd_partition_desc){.columns.parts = RANKS});
    hd_data parts[RANKS], outputs[RANKS];
    for (size_t rank = 0; rank < RANKS; rank++) {
        parts[rank] = cut->parts[rank].data;
        outputs[rank] = alloc_words(t);
    }
    SUBMIT(t, .uses = {hd_rw(whole)}, .add = 7);
    OK(hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_ALL_GATHER,
                                                  .ranks = RANKS,
                                                  .devices = rank_devices(t),
                                                  .inputs = parts,
                                                  .outputs = outputs}));
    SUBMIT(t, .uses = {hd_rw(outputs[1])}, .add = 1);
    OK(hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_SCATTER,
                                                  .ranks = RANKS,
                                                  .root = 1,
                                                  .devices = rank_devices(t),
                                                  .inputs = outputs,
                                                  .outputs = parts}));
    OK(hd_wait(t->rt));
    for (uint32_t i = 0; i < WORDS; i++) assert_int_equal(words[i], i + 8);
}

/* The root keeps its slot, so only the pages of the last shard are touched. */
TEST(a_shard_from_past_2_to_the_31) {
    const size_t bytes = ((size_t)1 << 31) + 2 * BYTES;
    char *whole =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    skip_unless(whole != MAP_FAILED);
    fill_words((uint32_t *)(whole + bytes - BYTES), WORDS, 21);
    const hd_data data[] = {new_data(t, (hd_data_desc){.host = whole, .bytes = bytes}), alloc_words(t)};
    OK(hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_SCATTER,
                                                  .algorithm = HD_ALGORITHM_STAR,
                                                  .ranks = 2,
                                                  .devices = rank_devices(t),
                                                  .inputs = data}));
    DATUM_IS(t, data[1], 21);
    OK(hd_unwrap(t->rt, data[0], NULL));
    munmap(whole, bytes);
}

/* A small shard goes to the far end of a large whole, is doubled with it, and comes back. */
TEST(a_reduction_of_more_than_2_to_the_31_elements) {
    skip_unless(is_gpu(t, 0) && device_info(t, 0).memory_bytes / (size_t)t->devices > 8 * KIB * MIB);
    use_new_runtime(t, (hd_config){0});
    const hd_data_desc large = {.bytes = ((size_t)1 << 31) + 2 * BYTES};
    hd_data data[] = {new_data(t, large), wrap_words(t, 21).data};
    hd_collective_desc desc = {
        .kind = HD_COLLECTIVE_GATHER, .ranks = 2, .devices = rank_devices(t), .inputs = data};
    OK(hd_collective(t->rt, &desc));
    const hd_data twice[] = {data[0], data[0]};
    data[0] = new_data(t, large);
    OK(hd_collective(t->rt, &(hd_collective_desc){.kind = HD_COLLECTIVE_REDUCE,
                                                  .ranks = 2,
                                                  .devices = (int[2]){0},
                                                  .inputs = twice,
                                                  .outputs = data,
                                                  .operation = hd_builtin(HD_SUM, HD_U8)}));
    data[1] = alloc_words(t);
    desc.kind = HD_COLLECTIVE_SCATTER;
    OK(hd_collective(t->rt, &desc));
    DATUM_IS(t, data[1], 42);
}

/* As many ranks as there are whole GPUs at the front of the devices: with several, one thread drives them
 * all. */
TEST(nccl) {
    uint32_t gpus = 0;
    while (gpus < MOST_RANKS && (int)gpus < t->devices && device_info(t, (int)gpus).kind == HD_DEVICE_GPU)
        gpus++;
    skip_unless(gpus && dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL));
    use_new_runtime(t, (hd_config){0});
    try_nccl(t, gpus);
}
