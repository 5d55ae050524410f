/* Where an exercise runs: a runtime, what the exercise has asked for, and what it has done. */
#ifndef HEDDLE_LEARN_LAB_H
#define HEDDLE_LEARN_LAB_H

#include "catalog.h"

enum { LAB_MAX_BUFFERS = 256, LAB_MAX_HANDLES = 1024, LAB_TEXT = 512 };
enum { LINE_OF_NEXT_CHECK = -1, LINE_AFTER_RETURN = -2 };

typedef struct lab_setup {
    const lesson *lesson;
    const char *devices;   /* default: as many host devices as the lesson needs */
    const hd_model *model; /* NULL for the real clock. The checker is on in a model that is no dry run. */
    size_t scale;          /* multiplies the lesson's n; default 1 */
    double cost_factor;    /* multiplies the kernels' costs; default 1 */
    volatile int *line;    /* if not NULL, follows the exercise's latest CHECK, then LINE_AFTER_RETURN */
} lab_setup;

typedef struct lab_buffer {
    word *at;
    size_t words;
    int device;
    char name[48];
} lab_buffer;

/* Of one run. */
typedef struct lab_log {
    size_t buffers, streams, events; /* handed out */
    size_t launches;                 /* and tasks */
    size_t computed[LESSON_KERNELS]; /* words */
    size_t read_from_peers;          /* words */
    char error[LAB_TEXT];            /* the first call that failed or was refused */
    int error_line;                  /* not above 0 if unknown */
    char wrong[LAB_TEXT];            /* how the result is wrong */
    bool handed_in, has_seconds;
    double seconds;
} lab_log;

typedef struct lab {
    lab_setup setup;
    hd_runtime *rt;
    hd_team *team;
    size_t n;
    bool is_checked, is_dry;
    unsigned multiprocessors[HD_MAX_DEVICES];
    /* A further run gets those of the first again, and so starts warm. */
    lab_buffer buffers[LAB_MAX_BUFFERS];
    hd_stream streams[LAB_MAX_HANDLES];
    hd_event events[LAB_MAX_HANDLES];
    word *answer;
    lab_log log;
} lab;

/* Exercises reach the lab without a handle, so one is open at a time. */
extern lab the_lab;

/* Returns CLI_OK, or an exit code after a message. */
int lab_open(lab_setup setup);
/* Runs the code to its end, and fills the log anew. */
void lab_run(exercise_function *code);
void lab_close(void);

/* Notes why a call of the exercise fails, unless an earlier one has. Returns HD_ERR_INVALID. */
hd_status lab_refuse_at(int line, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* For a call that the exercise wraps in CHECK, which knows the line. */
#define lab_refuse(...) lab_refuse_at(LINE_OF_NEXT_CHECK, __VA_ARGS__)
/* The buffer that holds this address, or NULL. */
const lab_buffer *lab_buffer_at(const word *address);
/* So that a code cannot hand in what another has left. */
void lab_clear_host_buffers(void);
/* "filter" and so on. */
const char *lab_kernel_name(lesson_kernel kernel);

/* An exercise is compiled to call these in place of hd_stream_launch_sized and hd_submit_sized. */
hd_status given_launch(hd_team *team, hd_stream stream, const hd_launch_desc *launch, size_t size);
hd_status given_submit(hd_runtime *rt, const hd_task_desc *task, size_t size, hd_task *handle);

#endif
