/* The command line, and what the planner reads of a DOT file beside Graphviz: its encoding and its values. */
#include "cli.h"
#include "fuzz.h"
#include "plan/dot.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Options, a word a line ---- */

enum { MOST_WORDS = 16, LEAST = 3, MOST = 1000000 };

static void check_number(const char *word) {
    size_t number = 0;
    char plain[32];
    if (!cli_parse_number(word, strlen(word), 1, SIZE_MAX, &number)) return;
    snprintf(plain, sizeof plain, "%zu", number);
    MUST(strcmp(plain, word + strspn(word, "0")) == 0);
}

static void run_options(const char *text, size_t bytes) {
    if (!bytes || strstr(text, "trace")) return; /* the parser would try to make that file */
    char *const copy = strdup(text), *rest = copy, *words[MOST_WORDS] = {"sample"};
    int count = 1;
    for (; rest && count < MOST_WORDS; count++) check_number(words[count] = strsep(&rest, "\n"));
    size_t size = LEAST;
    const char *output = "none";
    bool check = false;
    const cli_option options[] = {{"size", "N", "", .number = &size, .min = LEAST, .max = MOST},
                                  {"output", "FILE", "", .text = &output, .letter = 'o'},
                                  {"check", NULL, "", .flag = &check}};
    const cli_syntax syntax = {"sample", NULL, "", options, CLI_COUNT(options), 2, .takes_memory = true};
    cli_args args;
    const int code = cli_parse(&syntax, count, words, &args);
    MUST(code == CLI_PROCEED || code == CLI_OK || code == CLI_USAGE);
    MUST((code == CLI_USAGE) == (strncmp(fuzz_complaint(), "heddle: ", strlen("heddle: ")) == 0));
    MUST(size >= LEAST && size <= MOST && *output && *args.devices);
    MUST(code != CLI_PROCEED || args.operand_count <= syntax.max_operands);
    MUST(!args.memory_bytes || strstr(text, "--memory"));
    free(copy);
}

const fuzz_target fuzz_options = {
    "options", run_options,
    .seeds = SEEDS("--size\n100\n--memory=1.5GiB\na", "-o\nx\n--check\n--json\n--\n-b",
                   "--memory\n4096\n--devices=host:2\n-h", "18446744073709551615")};

/* ---- DOT ---- */

static bool is_utf8(char *text) {
    iconv_t converter = iconv_open("UTF-8", "UTF-8");
    size_t left = strlen(text), room = left;
    char *const copy = malloc(room + 1), *end = copy;
    const bool is_valid = iconv(converter, &text, &left, &end, &room) != (size_t)-1;
    iconv_close(converter);
    free(copy);
    return is_valid;
}

static void check_value(const char *text) {
    double microseconds = 0;
    uint64_t bytes = 0;
    int device = 0;
    MUST(!dot_parse_time(text, &microseconds) || (microseconds >= 0 && microseconds <= 1e10));
    MUST(!dot_parse_bytes(text, &bytes) || bytes <= UINT64_C(1) << 50);
    MUST(!dot_parse_device(text, &device) || device == ANY_DEVICE || device == HD_HOST ||
         (device >= 0 && device < HD_MAX_DEVICES));
    char *port = dot_port_name(text);
    MUST(strncmp(port, text, strlen(port)) == 0);
    free(port);
    for (label_kind kind = 0; kind < LABEL_KINDS; kind++) {
        char *label = dot_label_text(text, kind, "nöde", "graph");
        MUST(*label && is_utf8(label));
        free(label);
    }
}

static void run_dot(const char *input, size_t bytes) {
    char *text = dot_load_text(fuzz_file(input, bytes), "g.dot");
    MUST(text ? is_utf8(text) && !strchr(text, '\r') : strstr(fuzz_complaint(), "g.dot: ") != NULL);
    MUST(!text || !dot_check_limits(text, "g.dot") || strstr(fuzz_complaint(), "g.dot: too large"));
    if (text) check_value(text);
    free(text);
}

const fuzz_target fuzz_dot = {"dot", run_dot,
                              .seeds = SEEDS("2.5 ms", "1e6", "digraph{a[b=\"\\\"\",c=<<d>>]/*e*/ //f\n}",
                                             "1.5MiB", "host", "out:ne", "\\N of \\G\\n&lt;&#x3b1;\r\n",
                                             "<b>a</b> <br/>&#228;\xE4", "\xFF\xFE\x3B\x20")};
