#include "recording.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>

enum { MEASURED_RUNS = 5 };

void recording_free(recording *made) {
    hd_trace_free(made->whole);
    free(made->ops);
    free(made->edges);
    free(made->devices);
    memset(made, 0, sizeof *made);
}

/* Keeps the ops from `first` on, and renumbers what they refer to. */
static void keep_ops(recording *made, size_t first) {
    hd_trace_edge *next_edge = made->edges;
    bool has_work = false;
    for (size_t i = 0; i < made->trace.op_count; i++) {
        const hd_trace_op *old = &made->whole->ops[first + i];
        hd_trace_op *op = &made->ops[i];
        *op = *old;
        op->edges = next_edge;
        for (size_t e = 0; e < old->edge_count; e++) {
            if (old->edges[e].from < first) continue;
            *next_edge = old->edges[e];
            next_edge++->from -= (uint32_t)first;
        }
        op->edge_count = (size_t)(next_edge - op->edges);
        op->delayed_by = old->delayed_by >= (int32_t)first ? old->delayed_by - (int32_t)first : -1;
        if (op->delayed_by < 0) op->delay = HD_DELAY_NONE;
        if (!op_is_work(op)) continue;
        if (!has_work || op->start_ns < made->trace.start_ns) made->trace.start_ns = op->start_ns;
        has_work = true;
    }
}

static int subtract(recording *made, const hd_trace *before) {
    const hd_trace *whole = made->whole;
    made->trace = *whole;
    if (!before->op_count || whole->ops_dropped) return CLI_OK;
    size_t edges = 0;
    for (size_t i = before->op_count; i < whole->op_count; i++) edges += whole->ops[i].edge_count;
    made->trace.op_count -= before->op_count;
    made->trace.ops = made->ops = calloc(made->trace.op_count + 1, sizeof *made->ops);
    made->trace.devices = made->devices = calloc(whole->device_count + 1, sizeof *made->devices);
    made->edges = calloc(edges + 1, sizeof *made->edges);
    if (!made->ops || !made->devices || !made->edges) return cli_error("out of memory");
    keep_ops(made, before->op_count);
    for (size_t d = 0; d < whole->device_count; d++) {
        made->devices[d] = whole->devices[d];
        made->devices[d].busy_ns -= before->devices[d].busy_ns;
        made->devices[d].copy_ns -= before->devices[d].copy_ns;
        made->devices[d].hidden_copy_ns -= before->devices[d].hidden_copy_ns;
    }
    return CLI_OK;
}

int recording_make(exercise_function *code, recording *made) {
    memset(made, 0, sizeof *made);
    hd_trace *before = NULL, *at_return = NULL;
    hd_status status = hd_trace_take(the_lab.team, &before);
    if (!status) {
        lab_run(code);
        status = hd_trace_take(the_lab.team, &at_return);
    }
    if (!status) {
        hd_here(NULL, 0);
        given_check(hd_wait(the_lab.rt), 0);
        given_check(hd_team_sync(the_lab.team), 0);
        made->log = the_lab.log;
        status = hd_trace_take(the_lab.team, &made->whole);
    }
    const int outcome = status ? cli_error("%s", hd_last_error()) : subtract(made, before);
    if (!status && !outcome) made->own_ops = at_return->op_count - before->op_count;
    hd_trace_free(before);
    hd_trace_free(at_return);
    return outcome;
}

static int by_time(const void *a, const void *b) {
    const double difference = recording_us(a) - recording_us(b);
    return (difference > 0) - (difference < 0);
}

typedef recording series[1 + MEASURED_RUNS];

static void keep_median(series runs, recording *made) {
    char wrong[LAB_TEXT] = "";
    for (size_t i = 0; !wrong[0] && i <= MEASURED_RUNS; i++) memcpy(wrong, runs[i].log.wrong, sizeof wrong);
    qsort(runs + 1, MEASURED_RUNS, sizeof *runs, by_time);
    const size_t median = 1 + MEASURED_RUNS / 2;
    *made = runs[median];
    memcpy(made->log.wrong, wrong, sizeof wrong);
    for (size_t i = 0; i <= MEASURED_RUNS; i++)
        if (i != median) recording_free(&runs[i]);
}

int recording_measure(const contender *all, size_t count) {
    series *const runs = calloc(count, sizeof *runs);
    if (!runs) return cli_error("out of memory");
    int outcome = CLI_OK;
    for (size_t round = 0; round <= MEASURED_RUNS; round++)
        for (size_t i = 0; !outcome && i < count; i++) {
            if (round == 0) lab_clear_host_buffers();
            outcome = recording_make(all[i].code, &runs[i][round]);
        }
    for (size_t i = 0; i < count; i++) keep_median(runs[i], all[i].median);
    free(runs);
    return outcome;
}

int recording_dry_run(lab_setup setup, exercise_function *code, double *microseconds) {
    hd_model model = *setup.model;
    model.dry_run = 1;
    setup.model = &model;
    recording made = {0};
    int outcome = lab_open(setup);
    if (!outcome) outcome = recording_make(code, &made);
    if (!outcome && made.log.error[0]) outcome = cli_error("the model failed: %s", made.log.error);
    *microseconds = recording_us(&made);
    recording_free(&made);
    lab_close();
    return outcome;
}
