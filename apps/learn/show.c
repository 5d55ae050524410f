/* `heddle learn N`: the idea, the calls, and the exercise run as it is handed out and as it is solved. */
#include "cli.h"
#include "predict.h"
#include "terminal.h"
#include "texts.h"
#include "timeline.h"
#include "venue.h"
#include "verdict.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* On a GPU the data is larger, so that an op lasts far longer than it takes to wake a thread. */
enum { GPU_SCALE = 8 };
enum { GIVEN, SOLVED, WAYS };

typedef struct way {
    const char *key, *heading, *caption;
    exercise_function *code;
    verdict said; /* always from the model */
    recording run;
    double predicted_us;
} way;

typedef struct showing {
    const lesson *lesson;
    venue where;
    way ways[WAYS];
    measured_costs costs;
    bool has_prediction;
} showing;

static int check_measured(const way *one) {
    const lab_log *log = &one->run.log;
    if (log->error[0] && one->said.aspects[ASPECT_RUN].grade == PASSED)
        return cli_error("the lesson failed on %s: %s", the_lab.setup.devices, log->error);
    if (log->wrong[0] && !one->said.report_count)
        return cli_error("the lesson's result is wrong on %s: %s", the_lab.setup.devices, log->wrong);
    return CLI_OK;
}

static int measure(lab_setup setup, way *one) {
    int outcome = lab_open(setup);
    /* On two real GPUs, a read without peer access would be fatal, and not just a finding. */
    if (!outcome && one->said.report_count && one->said.reports[0].mistake == HD_MISTAKE_NO_PEER_ACCESS &&
        hd_team_enable_peer(the_lab.team, 1, 0))
        outcome = cli_error("this lesson needs peer access, which slices such as cuda:0/2 have: %s",
                            hd_last_error());
    if (!outcome) outcome = recording_measure(&(contender){one->code, &one->run}, 1);
    if (!outcome) outcome = check_measured(one);
    lab_close();
    return outcome;
}

/* Both ways and the probes share one lab, or the link's speed could differ between them. */
static int measure_and_predict(lab_setup setup, showing *show) {
    recording probes[PROBES] = {0};
    contender all[WAYS + PROBES];
    for (size_t i = 0; i < WAYS; i++) all[i] = (contender){show->ways[i].code, &show->ways[i].run};
    for (size_t i = 0; i < PROBES; i++) all[WAYS + i] = (contender){probe_code[i], &probes[i]};
    int outcome = lab_open(setup);
    if (!outcome) outcome = recording_measure(all, CLI_COUNT(all));
    for (size_t i = 0; !outcome && i < WAYS; i++) outcome = check_measured(&show->ways[i]);
    if (!outcome) outcome = costs_from_probes(probes, &show->costs);
    lab_close();
    for (size_t i = 0; i < PROBES; i++) recording_free(&probes[i]);
    for (way *one = show->ways; !outcome && one < show->ways + WAYS; one++)
        outcome = costs_predict(setup, &show->costs, one->code, &one->predicted_us);
    return outcome;
}

static int run_ways(showing *show) {
    const lab_setup setup = {
        .lesson = show->lesson, .devices = show->where.spec, .scale = show->where.has_gpu ? GPU_SCALE : 1};
    show->has_prediction = show->where.is_measured && show->lesson->chunks;
    int outcome = CLI_OK;
    for (way *one = show->ways; !outcome && one < show->ways + WAYS; one++) {
        outcome = judge(show->lesson, one->code, NULL, &one->said, &one->run);
        if (outcome || !show->where.is_measured) continue;
        recording_free(&one->run);
        if (!show->has_prediction) outcome = measure(setup, one);
    }
    return !outcome && show->has_prediction ? measure_and_predict(setup, show) : outcome;
}

static double prediction_error(const way *one) { return one->predicted_us / recording_us(&one->run) - 1; }

static void print_text(const lesson *which) {
    const lesson_text text = text_of_lesson(lesson_number(which));
    printf("Lesson %d of %d: %s\n\n%.*s\nIn Heddle, and below each line in CUDA:\n\n", lesson_number(which),
           LESSON_COUNT, which->title, text.idea.length, text.idea.text);
    for (const char *line = text.calls.text; line < text.calls.text + text.calls.length;) {
        const int length = (int)strcspn(line, "\n");
        fputs(*line == ' ' ? "" : "  ", stdout);
        terminal_paint(*line == ' ' ? CYAN : PLAIN, line, length);
        putchar('\n');
        line += length + 1;
    }
    putchar('\n');
}

static void print_venue(const venue *where) {
    char text[sizeof where->description + LAB_TEXT];
    if (where->is_measured)
        snprintf(text, sizeof text, "Times are measured on %s: the median run after a warm-up.%s",
                 where->description,
                 where->has_slices
                     ? " Slices of one GPU stand in for several GPUs. They share its memory and its "
                       "link to the host, so copies do not behave as they would between GPUs."
                 : where->has_gpu ? ""
                                  : " These are CPU threads, and say nothing about a GPU.");
    else
        snprintf(
            text, sizeof text,
            "No GPU is used: this runs on %s, where the CPU plays a GPU. Results are real, and times are "
            "modelled, with speeds like an H100's.",
            where->description);
    terminal_wrap(text, 0);
}

static void print_way(const showing *show, const way *one, double span_us) {
    const char *kind = show->where.is_measured ? "measured" : "modelled";
    char text[LAB_TEXT];
    snprintf(text, sizeof text, "%s, %.0f us %s: %s", one->heading, recording_us(&one->run), kind,
             one->caption);
    putchar('\n');
    terminal_wrap(text, 0);
    timeline_draw(&one->run, span_us);
    if (one->said.report_count) {
        printf("The checker says:\n  ");
        terminal_wrap(one->said.reports[0].text, 2);
    } else if (one->run.log.has_seconds) {
        printf("Between its two events: %.1f us (%s)\n", 1e6 * one->run.log.seconds, kind);
    }
}

static void print_prediction(const showing *show) {
    const hd_model *model = &show->costs.model;
    char text[LAB_TEXT];
    snprintf(
        text, sizeof text,
        "Measured alone: a launch %.1f us, a chunk's kernel %.0f us, uploads %.1f GB/s, downloads %.1f GB/s, "
        "and both at once %.1f GB/s each. From those the model predicts:",
        model->launch_us, show->costs.kernel_us, model->upload_gbps, model->download_gbps,
        model->duplex_gbps);
    putchar('\n');
    terminal_wrap(text, 0);
    for (const way *one = show->ways; one < show->ways + WAYS; one++)
        printf("  %-14s predicted %6.0f us, measured %6.0f us (%+.1f%%)\n", one->heading, one->predicted_us,
               recording_us(&one->run), 100 * prediction_error(one));
}

static void print_runs(const showing *show, const learn_request *request) {
    const double given_us = recording_us(&show->ways[GIVEN].run),
                 solved_us = recording_us(&show->ways[SOLVED].run);
    print_venue(&show->where);
    if (show->lesson == lesson_numbered(1))
        puts("\nBelow is this lesson's exercise, as you get it and as it should be. Time runs\n"
             "from left to right, with a row for each stream, and one for the host if it\n"
             "waits. The checker's \"device 0 (host)\" is a device that the CPU plays.");
    for (size_t i = 0; i < WAYS; i++) print_way(show, &show->ways[i], fmax(given_us, solved_us));
    putchar('\n');
    timeline_legend();
    if (show->ways[GIVEN].said.aspects[ASPECT_OVERLAP].grade == FAILED)
        printf("The solution is %.2f times as fast.\n", given_us / solved_us);
    if (show->has_prediction) print_prediction(show);
    if (request->trace) printf("\nThe solution's trace is in %s\n", request->trace);
    const int number = lesson_number(show->lesson);
    printf("\nYour turn: make the exercise run like the solution.\n"
           "  heddle learn %d --init     writes it to %s\n"
           "  heddle learn %d --check    builds and judges it; --hint and --solution help\n",
           number, request->file, number);
}

static void print_json(const showing *show) {
    const lesson_text text = text_of_lesson(lesson_number(show->lesson));
    printf("{\"lesson\":%d,\"title\":", lesson_number(show->lesson));
    cli_json_string(show->lesson->title);
    text_print_json("text", text.idea);
    text_print_json("calls", text.calls);
    fputs(",\"devices\":", stdout);
    cli_json_string(show->where.spec);
    fputs(",\"devices_description\":", stdout);
    cli_json_string(show->where.description);
    printf(",\"modelled\":%s", show->where.is_measured ? "false" : "true");
    for (const way *one = show->ways; one < show->ways + WAYS; one++) {
        printf(",\"%s\":{\"way\":", one->key);
        cli_json_string(one->caption);
        verdict_print_json(&one->said);
        if (show->where.is_measured) printf(",\"measured_us\":%.3f", recording_us(&one->run));
        if (show->has_prediction)
            printf(",\"predicted_us\":%.3f,\"prediction_error\":%.4f", one->predicted_us,
                   prediction_error(one));
        putchar('}');
    }
    const hd_model *model = &show->costs.model;
    if (show->has_prediction)
        printf(
            ",\"costs\":{\"launch_us\":%.6g,\"kernel_us\":%.6g,\"upload_gbps\":%.6g,\"download_gbps\":%.6g,"
            "\"duplex_gbps\":%.6g}",
            model->launch_us, show->costs.kernel_us, model->upload_gbps, model->download_gbps,
            model->duplex_gbps);
    puts("}");
}

int learn_show(const learn_request *request) {
    const lesson *which = request->lesson;
    showing show = {.lesson = which,
                    .ways = {{"exercise", "The exercise", which->given_way, .code = which->given},
                             {"solution", "The solution", which->solved_way, .code = which->solved}}};
    int outcome = venue_choose(request, &show.where);
    if (outcome) return outcome;
    if (!request->json) print_text(which);
    cli_flush_or_exit(); /* something to read while a GPU is measured */
    outcome = run_ways(&show);
    if (!outcome && request->trace && hd_trace_write(&show.ways[SOLVED].run.trace, request->trace))
        outcome = cli_error("%s", hd_last_error());
    if (!outcome && request->json) print_json(&show);
    if (!outcome && !request->json) print_runs(&show, request);
    for (size_t i = 0; i < WAYS; i++) recording_free(&show.ways[i].run);
    return outcome;
}
