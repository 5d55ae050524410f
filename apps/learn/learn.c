/* `heddle learn`: its options, the list, and handing out texts. */
#include "learn.h"

#include "cli.h"
#include "output_file.h"
#include "request.h"
#include "texts.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { DEFAULT_LIMIT_SECONDS = 10, LONGEST_LIMIT_SECONDS = 3600 };

static const char command[] = "heddle learn";

static int list_lessons(bool json) {
    if (!json) puts("Lessons on concurrency in CUDA. They need no GPU; the exercises need a C compiler.\n");
    for (int number = 1; number <= LESSON_COUNT; number++) {
        const lesson *each = lesson_numbered(number);
        if (!json) {
            printf("%4d  %s\n", number, each->title);
            continue;
        }
        printf("{\"lesson\":%d,\"title\":", number);
        cli_json_string(each->title);
        printf(",\"device_count\":%d}\n", each->devices);
    }
    if (!json)
        puts("\n  heddle learn N             explains and runs a lesson; begin with 1\n"
             "  heddle learn N --init      writes its exercise to lessonN.c\n"
             "  heddle learn N --check     builds and judges your answer\n"
             "  heddle learn N --hint      helps, and --solution prints an answer\n"
             "  heddle learn --header      prints lesson.h, which the exercises include");
    return CLI_OK;
}

static int print_passage(const learn_request *request, const char *key, passage part) {
    if (request->json) {
        if (request->lesson)
            printf("{\"lesson\":%d", lesson_number(request->lesson));
        else
            fputs("{\"lesson\":null", stdout);
        text_print_json(key, part);
        puts("}");
    } else {
        printf("%.*s", part.length, part.text);
    }
    return CLI_OK;
}

static passage whole(const char *text) { return (passage){(int)strlen(text), text}; }

static int write_exercise(const learn_request *request, bool is_default_file) {
    const int number = lesson_number(request->lesson);
    struct stat earlier;
    output_file file;
    int error = lstat(request->file, &earlier) == 0 ? EEXIST : output_file_open(&file, request->file);
    if (!error) {
        file.only_new = true;
        fputs(text_of_lesson(number).exercise, file.stream);
        error = output_file_commit(&file);
    }
    if (error == EEXIST)
        return cli_error("%s exists, and is left as it is. For a fresh copy: heddle learn %d --init OTHER.c",
                         request->file, number);
    if (error) return cli_error("%s: cannot write the file: %s", request->file, strerror(error));
    if (request->json) return print_passage(request, "file", whole(request->file));
    const char *quote = is_default_file ? "" : "'";
    printf(
        "Wrote %s. Its first lines say what to do. To see how it fares:\n  heddle learn %d --check%s%s%s%s\n"
        "What it gets from lesson.h is described by: heddle learn --header\n",
        request->file, number, is_default_file ? "" : " ", quote, is_default_file ? "" : request->file,
        quote);
    return CLI_OK;
}

/* A verdict must not depend on the environment, and the many runs of a lesson must not each leave a trace. */
static void forget_settings(void) {
    static const char *const names[] = {"HEDDLE_CHECK",   "HEDDLE_DEVICES", "HEDDLE_POLICY",
                                        "HEDDLE_SHUFFLE", "HEDDLE_TIMEOUT", "HEDDLE_TRACE"};
    for (size_t i = 0; i < CLI_COUNT(names); i++) unsetenv(names[i]);
}

static int run_lesson(learn_request request, bool checks) {
    const char *inherited = getenv("HEDDLE_TRACE");
    if (!request.trace && !checks && inherited && *inherited) request.trace = inherited;
    char *devices = strdup(request.devices), *trace = request.trace ? strdup(request.trace) : NULL;
    int code = devices && (trace || !request.trace) ? CLI_PROCEED : cli_error("out of memory");
    request.devices = devices;
    request.trace = trace;
    forget_settings();
    if (code == CLI_PROCEED) code = checks ? learn_check(&request) : learn_show(&request);
    free(devices);
    free(trace);
    return code;
}

int learn_command(int argc, char **argv) {
    learn_request request = {.limit_seconds = DEFAULT_LIMIT_SECONDS};
    bool init = false, check = false, hint = false, solution = false, header = false;
    const cli_option options[] = {
        {"init", NULL, "write the exercise to FILE (default lessonN.c); never overwrites", .flag = &init},
        {"check", NULL, "build FILE with $CC or cc and judge it, always in the model", .flag = &check},
        {"hint", NULL, "print a hint", .flag = &hint},
        {"solution", NULL, "print a solution", .flag = &solution},
        {"header", NULL, "print lesson.h, which describes what exercises are given", .flag = &header},
        {"measure", NULL, "measure the lesson on host devices too, as is done on a GPU",
         .flag = &request.measure},
        {"limit", "SECONDS", "CPU time after which --check takes an exercise for endless (default 10)",
         .number = &request.limit_seconds, .min = 1, .max = LONGEST_LIMIT_SECONDS},
    };
    const cli_syntax syntax = {
        .command = command,
        .operands = "[N [FILE]]",
        .about = "Lists the lessons, or explains and runs lesson N. With a GPU its times are "
                 "measured;\nwithout one, or with --devices host:1, they are modelled.",
        .options = options,
        .option_count = CLI_COUNT(options),
        .max_operands = 2,
        .takes_trace = true};
    cli_args args;
    const int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    request.devices = args.devices;
    request.trace = args.trace;
    request.json = args.json;

    const int actions = init + check + hint + solution + header + request.measure;
    if (actions > 1)
        return cli_usage_error(
            command, "give only one of --init, --check, --hint, --solution, --header and --measure");
    if (request.trace && (init || hint || solution || header || !args.operand_count))
        return cli_usage_error(command, "--trace needs a lesson to run or to check");
    if (args.operand_count > 1 && !init && !check)
        return cli_usage_error(command, "a file, here '%s', goes only with --init or --check",
                               args.operands[1]);
    if (header) return print_passage(&request, "header", whole(text_named("include/lesson.h")));
    if (!args.operand_count)
        return actions ? cli_usage_error(command, "name a lesson, from 1 to %d", LESSON_COUNT)
                       : list_lessons(args.json);
    size_t number = 0;
    if (!cli_parse_number(args.operands[0], strlen(args.operands[0]), 1, LESSON_COUNT, &number))
        return cli_usage_error(command, "there is no lesson '%s'; they are numbered from 1 to %d",
                               args.operands[0], LESSON_COUNT);
    request.lesson = lesson_numbered((int)number);

    const char *given = args.operand_count > 1 ? args.operands[1] : NULL;
    struct stat found;
    const bool is_folder = given && stat(given, &found) == 0 && S_ISDIR(found.st_mode);
    char file[PATH_MAX + sizeof "/lesson13.c"];
    snprintf(file, sizeof file, "%s%slesson%zu.c", is_folder ? given : "", is_folder ? "/" : "", number);
    request.file = given && !is_folder ? given : file;

    const lesson_text text = text_of_lesson((int)number);
    if (hint) return print_passage(&request, "hint", text.hint);
    if (solution) return print_passage(&request, "solution", whole(text.solution));
    return init ? write_exercise(&request, !given) : run_lesson(request, check);
}
