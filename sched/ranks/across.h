/* What the rest of the scheduler needs of a runtime across ranks. All but creation needs the lock, and
 * `rt->ranks` to be set.
 *
 * Every rank sees every request and keeps the same books: which ranks have each datum's latest version. From
 * those each works out by itself which tasks are its own, and what it has to send and to receive. */
#ifndef HEDDLE_ACROSS_H
#define HEDDLE_ACROSS_H

#include "collective_plan.h"

/* ---- create.c ---- */

/* Without the lock, once no task is left. */
void ranks_destroy(hd_runtime *rt);

/* ---- routing.c ---- */

/* For a datum that has no owner and zeros everywhere, as a temporary has. */
void sharing_reset(datum *data);
/* Checks a descriptor's `owner`, and gives the rank whose memory counts, or EVERY_RANK. For any runtime. */
hd_status sharing_read_owner(const hd_runtime *rt, const hd_data_desc *desc, int *rank);
void sharing_begin(datum *data, int rank);
/* In place of graph_insert_here. */
void ranks_route(task *self);
void ranks_note_time_out(const task *acquire);
/* Before a switch of views is inserted; false if this rank has no values to keep. */
bool ranks_switch(const task *self, bool to_parts, bool keep_values);
/* Lets go of the tasks that other ranks run, which their submitters have needed until now. */
void ranks_settle(hd_runtime *rt);

/* ---- seats.c ---- */

/* Fills in the plan's processes. Gives NULL, or why NCCL cannot serve them; the same on every rank. */
const char *ranks_seat(collective_plan *plan);
/* The datum by which a rank tells that it is ready for NCCL. NULL if the team has faulted. */
datum *ranks_word(hd_runtime *rt, int rank);

/* ---- holds.c ---- */

void ranks_note_held(task *acquire);
/* HD_ERR_DEADLOCK, on every rank, if such a use would be behind an acquire that the caller holds. */
hd_status ranks_check_wait_for(const datum *data, uint32_t mode);

/* ---- messages.c ---- */

bool message_is_send(const struct message *self);
/* A send waits while many bytes are staged. */
bool message_lacks_room(const struct message *self);
/* "the send of 'x' to rank 1", in PHRASE_BYTES. */
const char *message_phrase(const struct message *self, char *text);
/* Some task or wait here can go on only when another rank writes. */
bool ranks_await_letters(const hd_runtime *rt);

/* ---- rounds.c ---- */

/* Around the draining of a group. The second makes its first failure that of all ranks, unless `drained` is
 * an error. A wait that timed out goes on if it is the next request, and is otherwise given up. */
hd_status ranks_begin_wait(hd_runtime *rt, const errand *why);
hd_status ranks_conclude_wait(hd_runtime *rt, const errand *why, hd_status drained);

/* ---- handles.c ---- */

/* The first makes the task, not yet in the graph, write its outcome; the second follows its insertion. */
bool ranks_give_handle(task *self, hd_task *handle);
void ranks_trim_handles(hd_runtime *rt);
bool ranks_gave_handle(const hd_runtime *rt, hd_task handle);
hd_status ranks_add_after(task *self, hd_task handle);
hd_status ranks_wait_task(hd_runtime *rt, hd_task handle);
/* Around the unwrap of memory that one rank has, so that all learn whether its values were valid. The first
 * gives NULL if there is no need. */
datum *ranks_begin_unwrap(datum *data);
hd_status ranks_conclude_unwrap(datum *outcome, hd_status own);

#endif
