/* What the checker has found. HD_CHECK or HEDDLE_CHECK=1 turns it on.
 *
 * It judges by happens-before, not by what happened. After a finding the work still runs, and the next
 * hd_wait, hd_task_wait, hd_group_wait or `sync` that would succeed gives HD_ERR_CHECK, once, with the first
 * new report as its message. */
#ifndef HEDDLE_CHECK_H
#define HEDDLE_CHECK_H

#include <heddle/base.h>

#ifdef __cplusplus
extern "C" {
#endif

struct hd_team;

typedef enum hd_mistake {
    HD_MISTAKE_RACE = 0,      /* two operations touch the same bytes in no order, and one writes */
    HD_MISTAKE_HOST_RACE = 1, /* the host touches bytes without having waited for an operation on them */
    HD_MISTAKE_UNRECORDED_EVENT = 2, /* a stream waits on an event that has not been recorded */
    HD_MISTAKE_FOREIGN_EVENT = 3,    /* an event is recorded on a stream of another device */
    HD_MISTAKE_EARLY_FREE = 4,       /* a free or a view's release, with no wait for the memory's users */
    HD_MISTAKE_USE_AFTER_FREE = 5,
    HD_MISTAKE_NEVER_WRITTEN = 6,  /* device memory is read before anything has written it */
    HD_MISTAKE_NO_PEER_ACCESS = 7, /* a launch touches another device's memory without hd_team_enable_peer */
    HD_MISTAKE_UNREACHABLE = 8,    /* a launch touches pageable memory, or the host touches a device's */
    HD_MISTAKE_WROTE_INPUT = 9,    /* a task's body wrote what it declared as read */
    HD_MISTAKE_OUT_OF_BOUNDS = 10  /* a body wrote outside its datum, or a touch passes an allocation */
} hd_mistake;

typedef struct hd_report {
    const char *text; /* a few lines: what is wrong, where, and what mends it */
    uint64_t times;   /* the same mistake at the same source lines is reported once, and counted */
    int32_t mistake;  /* an hd_mistake */
    int32_t reserved[3];
} hd_report;

/* Gives report `number`, from 0, or HD_END past the last. The first 256 are kept, and their texts last
 * as long as the team. HD_ERR_INVALID if the checker is off. */
HD_API hd_status hd_check_report(struct hd_team *team, size_t number, hd_report *report);

#ifdef __cplusplus
}
#endif
#endif
