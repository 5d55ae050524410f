/* Heddle beside the caller's own use of MPI. */
#include "across.h"

#include <heddle/mpi.h>

static bool feigns_low_level;

/* Through MPI's profiling interface, since a process can be initialised only once. */
int MPI_Query_thread(int *provided) {
    const int code = PMPI_Query_thread(provided);
    if (feigns_low_level) *provided = MPI_THREAD_FUNNELED;
    return code;
}

TEST(too_low_a_thread_level_on_one_rank_is_refused_on_all) {
    hd_runtime *rt = NULL;
    feigns_low_level = is_rank(t, last_rank(t));
    const hd_status status = hd_mpi_create(MPI_COMM_WORLD, &(hd_config){.devices = "host:1"}, &rt);
    feigns_low_level = false;
    assert_true(status >= HD_ERR_INVALID && !rt);
    ERROR_NAMES("MPI_THREAD_MULTIPLE");
    GIVES(HD_ERR_INVALID, hd_mpi_create(MPI_COMM_NULL, NULL, &rt));
    ERROR_NAMES("MPI_COMM_NULL");
}

TEST(heddles_communicator_has_none_of_the_callers_hints_or_attributes) {
    static const char overtaking[] = "mpi_assert_allow_overtaking";
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Comm given = MPI_COMM_NULL;
    int key = MPI_KEYVAL_INVALID;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, overtaking, "true");
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, hints, &given);
    MPI_Info_free(&hints);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(given, key, &key);

    int refusal = 0;
    const hd_messenger messenger = hd_mpi_messenger(given, &refusal);
    assert_int_equal(refusal, 0);
    assert_int_equal(messenger.rank, hd_rank(t->rt));
    char value[8] = "false";
    void *attribute = NULL;
    int is_set = 0;
    MPI_Comm_get_info(hd_mpi_comm(messenger.context), &hints);
    MPI_Info_get(hints, overtaking, sizeof value - 1, value, &is_set);
    MPI_Comm_get_attr(hd_mpi_comm(messenger.context), key, (void *)&attribute, &is_set);
    messenger.close(messenger.context);
    MPI_Info_free(&hints);
    MPI_Comm_free(&given);
    MPI_Comm_free_keyval(&key);
    assert_string_equal(value, "false");
    assert_false(is_set);
}

/* Each rank in turn adds its number, and one. */
static void pass_round(const fixture *t, hd_data token) {
    for (int rank = 0; rank < ranks_of(t); rank++) {
        OK(hd_set_owner(t->rt, token, rank));
        SUBMIT(t, .uses = {hd_rw(token)}, .add = (uint32_t)rank + 1);
    }
}

static int sum_of_round(const fixture *t) { return ranks_of(t) * (ranks_of(t) + 1) / 2; }

TEST(the_callers_messages_do_not_mix_with_heddles) {
    const int rank = hd_rank(t->rt);
    const int next = (rank + 1) % ranks_of(t);
    const int previous = (rank + last_rank(t)) % ranks_of(t);
    const int sent[] = {100 + rank, 200 + rank};
    int received[] = {0, 0};
    MPI_Request requests[2];
    const hd_data token = alloc_words(t);

    for (int tag = 0; tag < 2; tag++)
        MPI_Isend(&sent[tag], 1, MPI_INT, next, tag, MPI_COMM_WORLD, &requests[tag]);
    pass_round(t, token);
    DATUM_IS(t, token, sum_of_round(t));
    for (int tag = 0; tag < 2; tag++) {
        MPI_Recv(&received[tag], 1, MPI_INT, previous, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        assert_int_equal(received[tag], 100 * (tag + 1) + previous);
    }
    MPI_Waitall(2, requests, (MPI_Status[2]){0});

    meet();
    MPI_Irecv(received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
    pass_round(t, token);
    DATUM_IS(t, token, 2 * sum_of_round(t));
    MPI_Send(&sent[1], 1, MPI_INT, next, 0, MPI_COMM_WORLD);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    assert_int_equal(received[0], 200 + previous);
}

TEST(runtimes_on_several_communicators_work_at_once) {
    const int rank = hd_rank(t->rt);
    const bool is_alone = rank == 0 && ranks_of(t) > 2;
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, is_alone, -rank, &reversed);
    const hd_config config = with_defaults((hd_config){0});
    hd_runtime *rt = NULL;
    OK(hd_mpi_create(reversed, &config, &rt));
    MPI_Comm_free(&reversed);
    fixture part = {0};
    fixture twin = {0};
    adopt_runtime(&part, rt);
    use_new_runtime(&twin, (hd_config){0});
    assert_int_equal(hd_rank(rt), is_alone ? 0 : last_rank(t) - rank);
    assert_int_equal(ranks_of(&part), is_alone ? 1 : ranks_of(t) - (ranks_of(t) > 2));

    const fixture *all[] = {t, &part, &twin};
    wrapped tokens[COUNT(all)];
    for (size_t i = 0; i < COUNT(all); i++) tokens[i] = wrap_words(all[i], 1000 * (uint32_t)i);
    for (size_t i = 0; i < 5 * COUNT(all); i++) {
        const size_t turn = (i + (size_t)rank) % COUNT(all);
        pass_round(all[turn], tokens[turn].data);
    }
    for (size_t i = 0; i < COUNT(all); i++) {
        OK(hd_wait(all[i]->rt));
        WORDS_ARE(tokens[i].host, 1000 * (int)i + 5 * sum_of_round(all[i]));
    }
}
