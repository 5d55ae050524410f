/* `heddle plan`: its options and output files. */
#include "plan.h"

#include "dot.h"
#include "output_file.h"
#include "paths.h"
#include "report.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char command[] = "heddle plan";

typedef struct plan_job {
    dot_request input;
    model_run run;
    const char *program_path; /* NULL for none */
    bool only_summary;
} plan_job;

/* An option of the model, whose text is read once all are parsed. */
typedef struct figure {
    const char *name, *help;
    double *value;
    bool is_speed;
    const char *text;
} figure;

static int read_figure(const figure *given) {
    if (!given->text) return CLI_OK;
    if (!given->is_speed) {
        if (dot_parse_time(given->text, given->value) && *given->value <= 1e8) return CLI_OK;
        return cli_usage_error(command, "--%s takes microseconds from 0 to 1e8, not '%s'", given->name,
                               given->text);
    }
    char *end = NULL;
    *given->value = strtod(given->text, &end);
    if (!*end && *given->value >= 0.001 && isfinite(*given->value)) return CLI_OK;
    return cli_usage_error(command, "--%s takes gigabytes a second, at least 0.001, not '%s'", given->name,
                           given->text);
}

/* Finds out before the work whether a file can be written, and would cost the user nothing. */
static int check_output(const char *path, const char *input_path) {
    if (!path) return CLI_OK;
    struct stat output, input;
    const bool exists = stat(path, &output) == 0;
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(output.st_mode)))
        return cli_error("%s: the output must go to a regular file", path);
    const int unknown =
        strcmp(input_path, "-") == 0 ? fstat(fileno(stdin), &input) : stat(input_path, &input);
    if (exists && !unknown && is_same_file(&output, &input))
        return cli_error("%s: the output would replace the graph; give it another name", path);
    output_file trial;
    const int error = output_file_open(&trial, path);
    if (error) return cli_error("%s: cannot write the file: %s", path, strerror(error));
    output_file_discard(&trial);
    return CLI_OK;
}

static int write_program(const schedule *plan, const cli_args *args, const char *path) {
    output_file file;
    int error = output_file_open(&file, path);
    if (!error) {
        report_program(plan, args, file.stream);
        error = output_file_commit(&file);
    }
    return error ? cli_error("%s: cannot write the file: %s", path, strerror(error)) : CLI_OK;
}

static int report(const plan_job *job, const schedule *plan, const cli_args *args) {
    if (args->trace && model_write_timeline(&job->run, plan->graph, args->trace)) return CLI_FAILED;
    if (job->program_path && write_program(plan, args, job->program_path)) return CLI_FAILED;
    if (args->json) {
        report_json(plan, args);
        return CLI_OK;
    }
    report_text(plan, args, job->only_summary);
    if (args->trace) printf("timeline    %s (modelled)\n", args->trace);
    if (job->program_path) printf("program     %s\n", job->program_path);
    return CLI_OK;
}

static int run(plan_job *job, const cli_args *args) {
    const char *path = job->input.path;
    if (check_output(args->trace, path) || check_output(job->program_path, path)) return CLI_FAILED;
    task_graph graph = {.file = strcmp(path, "-") == 0 ? "standard input" : path};
    schedule plan = {0};
    int code = dot_read(&job->input, &graph);
    if (!code) code = graph_complete(&graph);
    if (!code) code = model_run_graph(&job->run, &graph, args);
    if (!code) code = schedule_make(&plan, &graph, &job->run);
    if (!code) code = report(job, &plan, args);
    schedule_free(&plan);
    model_run_free(&job->run);
    graph_free(&graph);
    return code;
}

int plan_command(int argc, char **argv) {
    plan_job job = {.input.default_cost_us = 10, .run.model = {.launch_us = 4, .copy_latency_us = 2}};
    hd_model *model = &job.run.model;
    figure figures[] = {
        {"default-cost", "of a node that has no cost (default 10)", .value = &job.input.default_cost_us},
        {"launch-us", "that a launch or a copy takes to issue (default 4)", .value = &model->launch_us},
        {"latency-us", "of each copy, besides its bytes (default 2)", .value = &model->copy_latency_us},
        {"peer-gbps", "between devices (default: each link's nominal speed)", &model->peer_gbps,
         .is_speed = true},
        {"upload-gbps", "from the host (the same default)", &model->upload_gbps, .is_speed = true},
        {"download-gbps", "to the host (the same default)", &model->download_gbps, .is_speed = true},
        {"duplex-gbps", "each way while a device does both (default: no slower)", &model->duplex_gbps,
         .is_speed = true},
    };
    enum { PLAIN_OPTIONS = 4 };
    cli_option options[PLAIN_OPTIONS + CLI_COUNT(figures)] = {
        {"emit", "FILE.cu", "write the plan as a CUDA program that needs no Heddle",
         .text = &job.program_path, .is_output = true},
        {"summary", NULL, "leave out the streams and the critical path", .flag = &job.only_summary},
        {"graph", "NAME", "of several in the file: a name, or a number from 1", .text = &job.input.which},
        {"no-peer", NULL, "stage every copy between devices through the host", .flag = &job.run.no_peer},
    };
    for (size_t i = 0; i < CLI_COUNT(figures); i++)
        options[PLAIN_OPTIONS + i] = (cli_option){figures[i].name, figures[i].is_speed ? "N" : "US",
                                                  figures[i].help, .text = &figures[i].text};
    const cli_syntax syntax = {.command = command,
                               .operands = "GRAPH.dot",
                               .about =
                                   "Binds a graph to streams and events, and predicts its time from a model "
                                   "of the devices. Nothing runs.\n"
                                   "A node may have a cost in microseconds and a device; an edge has bytes, "
                                   "or else only gives order:\n\n"
                                   "  digraph { a [cost=100, device=0]; a -> b [bytes=\"16M\"]; a -> c }\n\n"
                                   "A GRAPH.dot of - is standard input.",
                               .options = options,
                               .option_count = CLI_COUNT(options),
                               .max_operands = 1,
                               .takes_memory = true};
    cli_args args;
    const int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    for (size_t i = 0; i < CLI_COUNT(figures); i++)
        if (read_figure(&figures[i])) return CLI_USAGE;
    if (!args.operand_count) return cli_usage_error(command, "name a DOT file, or - for standard input");
    job.input.path = args.operands[0];
    return run(&job, &args);
}
