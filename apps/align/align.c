/* `heddle run align`: its options, files and results. wavefront.c has the Heddle code. */
#include "align.h"

#include "cli.h"
#include "fasta.h"
#include "wavefront.h"

#include <errno.h>
#include <string.h>

enum { DEFAULT_LENGTH = 10000, MAX_EDGES = 1 << 23 };

static const char command[] = "heddle run align";

typedef struct align_job {
    size_t generated_length, tile;
    bool check;

    sequence_pair pair;
    fasta_record a, b; /* for their names; `pair` owns the letters */
    align_best best, expected;
    double seconds;
} align_job;

/* ---- Input ---- */

/* A penalty is written as the score that it is. Programs disagree on what a positive one means. */
static int parse_penalty(const char *option, const char *text, int32_t *score) {
    if (!text) return CLI_OK;
    const char *digits = text + (*text == '-');
    size_t size = 0;
    if (!cli_parse_number(digits, strlen(digits), 0, digits == text ? 0 : ALIGN_MAX_WEIGHT, &size))
        return cli_usage_error(command, "--%s takes a score from -%d to 0, as in --%s %d, not '%s'", option,
                               ALIGN_MAX_WEIGHT, option, *score, text);
    *score = -(int32_t)size;
    return CLI_OK;
}

static bool means_stdin(const char *path) { return strcmp(path, "-") == 0; }

static int check_operands(const align_job *job, const cli_args *args) {
    if (!args->operand_count) return CLI_OK;
    if (args->operand_count == 1) return cli_usage_error(command, "give two FASTA files, or none");
    if (job->generated_length)
        return cli_usage_error(command, "--size is for generated sequences, not for files");
    if (means_stdin(args->operands[0]) && means_stdin(args->operands[1]))
        return cli_usage_error(command, "only one of the files can be standard input");
    return CLI_OK;
}

static int read_sequence(const char *path, fasta_record *record, sequence *letters) {
    FILE *file = means_stdin(path) ? stdin : fopen(path, "rb");
    if (!file) return cli_error("%s: %s", path, strerror(errno));
    fasta_error error;
    const bool is_read = fasta_read(file, ALIGN_MAX_LENGTH, record, &error);
    if (means_stdin(path))
        path = "standard input";
    else
        fclose(file);
    if (!is_read) return cli_error("%s: %s", path, error.text);
    if (record->records > 1)
        fprintf(stderr, "heddle: %s holds %zu records; only number %zu, '%s', is aligned\n", path,
                record->records, record->number, *record->name ? record->name : "unnamed");
    *letters = (sequence){record->letters, record->length};
    return CLI_OK;
}

/* Each row and each column of tiles has a datum. The default tile is never too small. */
static int check_tile(size_t tile, size_t length_a, size_t length_b) {
    const size_t edges = (length_a + tile - 1) / tile + (length_b + tile - 1) / tile;
    if (edges <= MAX_EDGES) return CLI_OK;
    return cli_usage_error(command,
                           "that makes %zu rows and columns of tiles, and the limit is %d: raise --tile",
                           edges, MAX_EDGES);
}

static int get_sequences(align_job *job, const cli_args *args) {
    if (!args->operand_count) {
        const size_t length = job->generated_length ? job->generated_length : DEFAULT_LENGTH;
        if (check_tile(job->tile, length, length)) return CLI_USAGE;
        return sequences_generate(&job->pair, length)
                   ? CLI_OK
                   : cli_error("--size: too large: out of memory for %zu letters", length);
    }
    int code = read_sequence(args->operands[0], &job->a, &job->pair.a);
    if (!code) code = read_sequence(args->operands[1], &job->b, &job->pair.b);
    return code ? code : check_tile(job->tile, job->pair.a.length, job->pair.b.length);
}

static int check_range(const sequence_pair *pair) {
    const size_t shorter = pair->a.length < pair->b.length ? pair->a.length : pair->b.length;
    if (shorter <= (size_t)(ALIGN_MAX_SCORE / pair->scoring.match)) return CLI_OK;
    return cli_error("%zu matches of %d would pass the highest possible score, %d: lower --match, or align "
                     "shorter sequences",
                     shorter, pair->scoring.match, ALIGN_MAX_SCORE);
}

/* ---- Results ---- */

static bool fails_check(const align_job *job) { return job->check && !same_best(job->best, job->expected); }

static double cells_per_second(const align_job *job) {
    return (double)job->pair.a.length * (double)job->pair.b.length / job->seconds;
}

static void print_json(const align_job *job) {
    const align_scoring scoring = job->pair.scoring;
    fputs(",\"name_a\":", stdout);
    cli_json_string(job->a.name);
    fputs(",\"name_b\":", stdout);
    cli_json_string(job->b.name);
    printf(",\"length_a\":%zu,\"length_b\":%zu", job->pair.a.length, job->pair.b.length);
    printf(",\"match\":%d,\"mismatch\":%d,\"gap\":%d", scoring.match, scoring.mismatch, scoring.gap);
    printf(",\"tile\":%zu,\"score\":%d", job->tile, job->best.score);
    if (job->best.score)
        printf(",\"end_a\":%d,\"end_b\":%d", job->best.row, job->best.column);
    else
        fputs(",\"end_a\":null,\"end_b\":null", stdout);
    const char *verdict = fails_check(job) ? "\"failed\"" : "\"passed\"";
    printf(",\"seconds\":%.6g,\"updates_per_second\":%.6g,\"check\":%s}\n", job->seconds,
           cells_per_second(job), job->check ? verdict : "null");
}

static void print_sequence(const char *label, const char *name, size_t length) {
    printf("%-11s %s%s%zu letter%s\n", label, name, *name ? ", " : "", length, length == 1 ? "" : "s");
}

static void print_text(const align_job *job) {
    const align_scoring scoring = job->pair.scoring;
    print_sequence("A", job->a.name, job->pair.a.length);
    print_sequence("B", job->b.name, job->pair.b.length);
    printf("scoring     match %d, mismatch %d, gap %d\n", scoring.match, scoring.mismatch, scoring.gap);
    printf("score       %d\n", job->best.score);
    if (job->best.score)
        printf("ends at     letter %d of A, letter %d of B\n", job->best.row, job->best.column);
    else
        puts("ends at     nowhere: A and B have no letter in common");
    printf("time        %.3f s with the copies: %.2f billion cell updates/s\n", job->seconds,
           cells_per_second(job) / 1e9);
    if (job->check)
        printf("check       %s\n", fails_check(job) ? "FAILED" : "passed: equal to a sequential run");
}

/* ---- The command ---- */

static int align(align_job *job, hd_runtime *rt, const cli_args *args) {
    const double start = cli_seconds();
    const char *error = wavefront_align(rt, &job->pair, (wavefront_options){.tile = job->tile}, &job->best);
    if (error) return cli_error("%s", error);
    job->seconds = cli_seconds() - start;
    if (job->check && !sequences_align_plainly(&job->pair, &job->expected))
        return cli_error("out of memory for the check");
    cli_begin_results("align", rt, args);
    (args->json ? print_json : print_text)(job);
    if (!fails_check(job)) return CLI_OK;
    return cli_error("a sequential run gives the score %d, ending at letter %d of A and %d of B",
                     job->expected.score, job->expected.row, job->expected.column);
}

int align_command(int argc, char **argv) {
    align_job job = {.tile = WAVEFRONT_DEFAULT_TILE, .pair.scoring = DEFAULT_SCORING};
    size_t match = (size_t)job.pair.scoring.match;
    const char *mismatch = NULL, *gap = NULL;
    const cli_option options[] = {
        {"match", "N", "the score of two equal letters (default 2)", .number = &match, .min = 1,
         .max = ALIGN_MAX_WEIGHT},
        {"mismatch", "N", "the score of two different letters, 0 or below (default -1)", .text = &mismatch},
        {"gap", "N", "the score of each position in a gap, 0 or below (default -2)", .text = &gap},
        {"tile", "N", "the side of a task's tile (default 512)", .number = &job.tile, .min = 1,
         .max = WAVEFRONT_MAX_TILE},
        {"size", "N", "with no input, the length of both generated sequences (default 10000)",
         .number = &job.generated_length, .min = 1, .max = ALIGN_MAX_LENGTH},
        {"check", NULL, "compare with a sequential run, which takes a second or two for each billion cells",
         .flag = &job.check},
    };
    const cli_syntax syntax = {
        .command = command,
        .operands = "[A.fasta B.fasta]",
        .about =
            "Prints the best Smith-Waterman local score of two sequences, and where it ends: among equal\n"
            "scores the earliest in A, then in B. Of several records in a file it takes the first that has\n"
            "letters. One file may be -, for standard input. With no input it generates both sequences.",
        .options = options,
        .option_count = CLI_COUNT(options),
        .max_operands = 2,
        .takes_memory = true};
    cli_args args;
    int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    job.pair.scoring.match = (int32_t)match;
    hd_runtime *rt = NULL;
    code = parse_penalty("mismatch", mismatch, &job.pair.scoring.mismatch);
    if (!code) code = parse_penalty("gap", gap, &job.pair.scoring.gap);
    if (!code) code = check_operands(&job, &args);
    if (!code) code = get_sequences(&job, &args);
    if (!code) code = check_range(&job.pair);
    if (!code) code = cli_create_runtime(&args, &rt);
    if (!code) code = align(&job, rt, &args);
    code = cli_destroy_runtime(&args, rt, code);
    sequences_free(&job.pair);
    return code;
}
