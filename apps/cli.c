/* Dispatch, options and error messages. */
#include "cli.h"

#include "output_file.h"
#include "paths.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { HELP_COLUMN = 20 };

static void print_error(const char *format, va_list values) __attribute__((format(printf, 1, 0)));
static void print_error(const char *format, va_list values) {
    if (cli_rank() > 0) {
        cli_ranks_hold_error(format, values);
        return;
    }
    fputs("heddle: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
}

int cli_error(const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_error(format, values);
    va_end(values);
    return CLI_FAILED;
}

int cli_usage_error(const char *command, const char *format, ...) {
    va_list values;
    va_start(values, format);
    print_error(format, values);
    va_end(values);
    if (cli_rank() == 0) fprintf(stderr, "Try '%s --help'.\n", command);
    return CLI_USAGE;
}

int cli_flush(void) {
    static int code;
    const int error = fflush(stdout) == 0 ? EIO : errno;
    if (!code && ferror(stdout))
        code = cli_error("cannot write the results to standard output: %s",
                         error == EPIPE ? "the reader has closed the pipe" : strerror(error));
    return code;
}

void cli_flush_or_exit(void) {
    if (cli_flush()) _exit(CLI_FAILED);
}

static bool asks_for_help(const char *word) { return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0; }

static void list_commands(FILE *to, const char *parent, const char *noun, const cli_command *commands,
                          size_t count) {
    fprintf(to, "Usage: %s <%s> [options]\n\n", parent, noun);
    for (size_t i = 0; i < count; i++) fprintf(to, "  %-12s %s\n", commands[i].name, commands[i].summary);
    fprintf(to, "\nEach %s takes --help, --devices SPEC, --policy NAME and --json.\n", noun);
}

/* How many words the shared option at `word` takes up, or 0 if it is none. */
static int shared_option_words(const char *word) {
    static const char *const with_value[] = {"--devices", "--memory", "--policy", "--trace"};
    for (size_t i = 0; i < CLI_COUNT(with_value); i++) {
        const size_t length = strlen(with_value[i]);
        if (strncmp(word, with_value[i], length) != 0) continue;
        if (word[length] == '=') return 1;
        if (word[length] == '\0') return 2;
    }
    return strcmp(word, "--json") == 0;
}

/* The shared options may come before the subcommand's name. */
static int skip_shared_options(int argc, char **argv) {
    int at = 1;
    while (at < argc && shared_option_words(argv[at])) at += shared_option_words(argv[at]);
    return at;
}

int cli_dispatch(const char *parent, const char *noun, const cli_command *commands, size_t count, int argc,
                 char **argv) {
    const int at = skip_shared_options(argc, argv);
    if (at >= argc) {
        if (cli_rank() == 0) list_commands(stderr, parent, noun, commands, count);
        return CLI_USAGE;
    }
    char *name = argv[at];
    if (asks_for_help(name)) {
        list_commands(stdout, parent, noun, commands, count);
        return CLI_OK;
    }
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, commands[i].name) != 0) continue;
        for (int word = at; word > 1; word--) argv[word] = argv[word - 1];
        argv[1] = name;
        return commands[i].run(argc - 1, argv + 1);
    }
    return cli_usage_error(parent, "unknown %s '%s'", name[0] == '-' ? "option" : noun, name);
}

bool cli_parse_number(const char *text, size_t length, size_t min, size_t max, size_t *number) {
    size_t value = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] < '0' || text[i] > '9') return false;
        const size_t digit = (size_t)(text[i] - '0');
        if (digit > max || value > (max - digit) / 10) return false;
        value = value * 10 + digit;
    }
    if (length == 0 || value < min) return false;
    *number = value;
    return true;
}

/* Reads a number of bytes such as 4096, 512M, 1.5G or 2GiB. The units are powers of 1024. */
static bool parse_bytes(const char *text, size_t *bytes) {
    static const char units[] = "KMGT";
    char *unit = NULL;
    double value = strtod(text, &unit);
    if (unit != text + strspn(text, "0123456789.")) return false;
    const char *power = *unit ? strchr(units, toupper((unsigned char)*unit)) : NULL;
    if (power) {
        value *= (double)(UINT64_C(1) << 10 * (power - units + 1));
        unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || value < 1 || value >= (double)SIZE_MAX) return false;
    *bytes = (size_t)value;
    return true;
}

static void list_options(const cli_option *options, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int width = options[i].letter ? printf("  -%c, ", options[i].letter) : printf("  ");
        width += printf("--%s %s", options[i].name, options[i].flag ? "" : options[i].value_name);
        printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", options[i].help);
    }
}

/* `word` is "--name", "--name=value" or "-n". */
static const cli_option *find_option(const cli_option *options, size_t count, const char *word) {
    for (size_t i = 0; i < count; i++)
        if (word[1] == options[i].letter && !word[2]) return &options[i];
    if (word[1] != '-') return NULL;
    const char *name = word + 2;
    const size_t length = strcspn(name, "=");
    for (size_t i = 0; i < count; i++)
        if (strlen(options[i].name) == length && strncmp(options[i].name, name, length) == 0)
            return &options[i];
    return NULL;
}

static int set_option(const char *command, const cli_option *option, const char *value) {
    if (option->flag) {
        if (value) return cli_usage_error(command, "--%s takes no value", option->name);
        *option->flag = true;
    } else if (!value || !*value) {
        return cli_usage_error(command, "--%s needs a value", option->name);
    } else if (option->text) {
        *option->text = value;
    } else if (!cli_parse_number(value, strlen(value), option->min, option->max, option->number)) {
        return cli_usage_error(command, "--%s takes a whole number from %zu to %zu, not '%s'", option->name,
                               option->min, option->max, value);
    }
    return CLI_PROCEED;
}

static const char *path_of(const char *name, const char *standard) {
    return strcmp(name, "-") ? name : standard;
}

static int check_trace(const cli_syntax *syntax, const cli_args *args) {
    if (hd_trace_write(NULL, args->trace)) return cli_usage_error(syntax->command, "%s", hd_last_error());
    for (size_t i = 0; i < syntax->option_count; i++) {
        const cli_option *each = &syntax->options[i];
        if (each->is_output && *each->text &&
            lead_to_one_place(args->trace, path_of(*each->text, "/dev/stdout")))
            return cli_usage_error(syntax->command, "--trace and --%s name the same file", each->name);
    }
    for (size_t i = 0; i < args->operand_count; i++)
        if (lead_to_one_place(args->trace, path_of(args->operands[i], "/dev/stdin")))
            return cli_error("%s: the trace would replace the input %s; give it another name", args->trace,
                             args->operands[i]);
    return CLI_OK;
}

int cli_parse(const cli_syntax *syntax, int argc, char **argv, cli_args *args) {
    const char *inherited = getenv("HEDDLE_DEVICES");
    *args = (cli_args){.devices = inherited && *inherited ? inherited : "auto", .operands = argv + 1};
    bool help = false, options_ended = false;
    const char *memory = NULL;
    const cli_option all_shared[] = {
        {"memory", "SIZE", "the most to allocate on each device, as in 512M or 2G (default: all that it has)",
         .text = &memory},
        {"trace", "FILE", "write a timeline (.html), a trace for Perfetto (.json) or the graph (.dot)",
         .text = &args->trace},
        {"devices", "SPEC", "auto, cuda, cuda:0,2, cuda:0/4, host:4, ... (default HEDDLE_DEVICES, else auto)",
         .text = &args->devices},
        {"policy", "NAME",
         "round-robin, weighted, dynamic or earliest-finish (default HEDDLE_POLICY, else the last)",
         .text = &args->policy},
        {"json", NULL, "print the results as JSON", .flag = &args->json},
        {"help", NULL, "print this help", .flag = &help},
    };
    const size_t left_out = syntax->takes_memory ? 0 : syntax->takes_trace ? 1 : 2;
    const cli_option *shared = all_shared + left_out;
    const size_t shared_count = CLI_COUNT(all_shared) - left_out;
    for (int at = 1; at < argc && !help; at++) {
        char *word = argv[at];
        if (options_ended || word[0] != '-' || !word[1]) {
            args->operands[args->operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (asks_for_help(word)) {
            help = true;
        } else {
            const cli_option *option = find_option(syntax->options, syntax->option_count, word);
            if (!option) option = find_option(shared, shared_count, word);
            if (!option) return cli_usage_error(syntax->command, "unknown option '%s'", word);
            const char *value = strchr(word, '=');
            if (value)
                value++;
            else if (!option->flag && at + 1 < argc)
                value = argv[++at];
            if (set_option(syntax->command, option, value) != CLI_PROCEED) return CLI_USAGE;
        }
    }
    if (help) {
        printf("Usage: %s%s%s [options]\n\n%s\n\n", syntax->command, syntax->operands ? " " : "",
               syntax->operands ? syntax->operands : "", syntax->about);
        list_options(syntax->options, syntax->option_count);
        list_options(shared, shared_count);
        return CLI_OK;
    }
    if (cli_rank_count() > 1 && !syntax->spans_ranks)
        return cli_usage_error(syntax->command,
                               "'%s' runs in one process, but was started as %d ranks. The samples that span "
                               "ranks are cholesky, matmul, jacobi and reduce",
                               syntax->command, cli_rank_count());
    if (memory && !parse_bytes(memory, &args->memory_bytes))
        return cli_usage_error(
            syntax->command, "--memory takes a size above 0, as in 4096, 64K, 512M or 2G, not '%s'", memory);
    if (args->operand_count > syntax->max_operands)
        return cli_usage_error(syntax->command, "unexpected argument '%s'",
                               args->operands[syntax->max_operands]);
    const char *trace = args->trace ? args->trace : getenv("HEDDLE_TRACE");
    if (trace && *trace) leftover_add_trace(trace);
    /* The library would write it in hd_destroy, which cannot fail. Of several ranks only some may have it. */
    if (!args->trace && trace && *trace && syntax->takes_memory && cli_rank_count() == 1) {
        static char inherited_trace[PATH_MAX + 1];
        snprintf(inherited_trace, sizeof inherited_trace, "%s", trace);
        args->trace = inherited_trace;
        unsetenv("HEDDLE_TRACE");
    }
    const int code = args->trace && cli_rank() == 0 ? check_trace(syntax, args) : CLI_OK;
    if (code) return code;
    if (args->policy && setenv("HEDDLE_POLICY", args->policy, 1) != 0) return cli_error("out of memory");
    return CLI_PROCEED;
}
