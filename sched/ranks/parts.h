/* What the files of this folder share. With the lock. */
#ifndef HEDDLE_RANKS_PARTS_H
#define HEDDLE_RANKS_PARTS_H

#include "across.h"
#include "courier.h"

typedef enum letter_kind {
    LETTER_OFFER,   /* message `number` is ready; a small one, or its failure, is enclosed */
    LETTER_TAKE,    /* send it, in `count` pieces */
    LETTER_PROGRAM, /* fingerprints of further requests */
    LETTER_REPORT,  /* to rank 0: this rank has drained, perhaps with a failure whose order is `number` */
    LETTER_VERDICT,
    LETTER_TRACE,
    LETTER_ABORT,
    LETTER_GOODBYE
} letter_kind;

/* All ranks run one build of the library, on one kind of machine. */
typedef struct letter {
    uint32_t kind, status; /* with a status, the enclosure is its message */
    uint64_t number, count, length, program;
    uint64_t enclosed;
    char enclosure[];
} letter;

/* How one rank came out of one wait. */
typedef struct outcome_report {
    uint64_t program, order;
    failure *cause;
} outcome_report;

typedef struct peer {
    uint64_t sent, received; /* messages so far */
    bool has_left;
    datum *word;
    VEC(letter *) traces;
    VEC(outcome_report) reports; /* on rank 0, of waits that have no verdict yet */
} peer;

typedef enum request_kind {
    REQUEST_TASK,
    REQUEST_ACQUIRE,
    REQUEST_WAIT,
    REQUEST_END,
    REQUEST_OTHER,
    REQUEST_KINDS = 8
} request_kind;

typedef struct prints {
    VEC(uint64_t) all;
    size_t first;
} prints;

enum { MOST_HOLDS = 64 };

typedef struct hold {
    task_ref acquire;
    uint64_t number;
} hold;

typedef enum round_state { ROUND_NONE, ROUND_BEGUN, ROUND_REPORTED } round_state;

typedef struct ranks {
    hd_runtime *rt;
    hd_messenger messenger;
    int own, count;
    courier *courier;
    peer *peers;
    int64_t *sites; /* nccl_site of each device of each rank */
    bool is_direct; /* messages may use device memory */
    bool is_broken, has_left;
    size_t largest_working_set; /* of the requests so far, if `is_direct` */

    /* The program: each rank's is compared with that of the one before it. */
    uint64_t requests, compared, fingerprint, data_numbered, groups_numbered, data_dealt;
    const datum *timed_out_acquire; /* if that was the latest request */
    prints unsent, own_prints, their_prints;
    VEC(task *) passed_over;

    hold holds[MOST_HOLDS];
    uint64_t holds_begun;

    void *messages; /* a search tree */
    size_t offers_awaited, sends_unanswered, staged_bytes;

    /* A wait. Each gets one report from every rank and one verdict, also if a rank gives it up. */
    round_state round;
    const group *awaited;
    uint64_t rounds, verdicts, round_program;
    uint64_t timed_out_at; /* the number of requests by then */
    bool has_verdict;
    failure *verdict;
    int reporters; /* peers with reports */

    /* Task handles. */
    VEC(datum *) outcomes; /* a ring */
    uint64_t first_handle, handles, handles_settled;

    bool saves_trace, saved_a_failure, gathers_traces;
    int64_t zero_ns;
} ranks;

/* ---- letters.c ---- */

/* An abort and a goodbye go to each other rank even without memory, and are reserved from the start. */
enum { LAST_LETTERS = 2 };

/* For courier_post. `cause` may be NULL; it takes the place of the enclosure. Without memory the team faults,
 * and these two give NULL and false. */
letter *letter_write(ranks *self, letter head, const failure *cause, const void *enclosure);
bool letter_post(ranks *self, int to, letter head, const failure *cause, const void *enclosure);
void letters_say_goodbye(ranks *self);
/* NULL if it has no status. */
failure *letter_failure(const letter *opened);
addressee letters_addressee(ranks *self);
/* Ends all work on all ranks. Takes over `cause`. */
void ranks_break(ranks *self, failure *cause);

/* ---- program.c ---- */

static inline uint64_t print_mix(uint64_t print, uint64_t more) { return scramble(print + more); }
void program_note(ranks *self, request_kind kind, uint64_t print);
void program_note_task(ranks *self, const task *each, int rank);
uint64_t program_print_of(ranks *self, datum *data);
uint64_t program_number_of(ranks *self, group *named);
void program_post(ranks *self);
void program_hear(ranks *self, const letter *opened);
/* For a difference that shows elsewhere than in the fingerprints. */
void program_differs(ranks *self, int other);

/* ---- seats.c ---- */

/* Without the lock. This rank's sites, among values that any other rank's are less than; or NULL. */
int64_t *seats_survey(const ranks *all);
/* As `on_finish` of a step that others wait for in NCCL. */
void seats_fault_on_failure(task *step);

/* ---- holds.c ---- */

/* For each request, whichever rank runs it. */
void holds_pass_on(const task *self);
hd_status holds_check_group(const ranks *all, const group *awaited);

/* ---- messages.c ---- */

/* Each inserts a step for `consumer`, whose group and priority it takes. */
void message_send(ranks *all, const task *consumer, datum *data, int to);
void message_receive(ranks *all, const task *consumer, datum *data, int from);
/* The first is true if it keeps the letter. */
bool message_on_offer(ranks *all, int from, letter *opened);
void message_on_take(ranks *all, int from, const letter *opened);
void message_on_piece(void *owner);
/* Lets all that waits for another rank end. */
void messages_abandon(ranks *all);
void messages_destroy(ranks *all);

/* ---- rounds.c ---- */

void round_hear(ranks *self, int from, const letter *opened);
/* Without the lock. Writes the trace of all ranks, if rank 0 was given a file. */
void ranks_save_trace(ranks *self);

#endif
