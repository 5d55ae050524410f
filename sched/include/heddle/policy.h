/* A placement policy of the user's own: see `choose` in hd_config. */
#ifndef HEDDLE_POLICY_H
#define HEDDLE_POLICY_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A device that can run the task. The times are estimates. */
typedef struct hd_candidate {
    int32_t device;
    int32_t has_room;      /* 0 if the task would first wait for its turn to be bound */
    size_t missing_bytes;  /* of the inputs that the device lacks */
    double queued_seconds; /* the work that it has been given and has not finished */
    double copy_seconds;
    double run_seconds;
    size_t reserved[3];
} hd_candidate;

/* Valid, with all that it points to, until `choose` returns. */
typedef struct hd_choice {
    const char *name;
    const void *args; /* NULL for a batch of block tasks, placed whole under its first task's name */
    size_t args_bytes;
    double cost;
    int64_t priority;
    const hd_candidate *candidates; /* at least two, by device number */
    size_t candidate_count;
} hd_choice;

/* The policy that is in use: one of the four names, or "callback". */
HD_API const char *hd_policy_name(const hd_runtime *rt);

#ifdef __cplusplus
}
#endif
#endif
