/* `heddle run signal`: its options and results. stages.c and feed.c have the Heddle code. */
#include "signal.h"

#include "cli.h"
#include "feed.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SAMPLES = 1 << 24, MAX_CHUNK = 1 << 28, MAX_FACTOR = 1 << 30 };

static const char command[] = "heddle run signal";

/* JSON gets the digits to read it back as the same value. */
static void print_measurement(const char *name, double value, bool exists, bool json) {
    if (exists)
        printf(json ? ",\"%s\":%.17g" : "%-11s %.9g\n", name, value);
    else
        printf(json ? ",\"%s\":null" : "%-11s none: there is no finite sample\n", name);
}

static void print_results(const signal_job *job, bool differs, hd_runtime *rt, const cli_args *args) {
    const filter_design *design = &job->design;
    const uint64_t samples_in = job->source.delivered, finite = job->samples_out - job->totals.non_finite;
    const double divisor = finite ? (double)finite : 1,
                 rate = samples_in ? (double)samples_in / job->seconds : 0;
    cli_begin_results("signal", rt, args);
    printf(args->json ? ",\"policy\":\"%s\"" : "policy      %s\n", hd_policy_name(rt));
    printf(args->json ? ",\"taps\":%zu,\"cutoff\":%.15g,\"factor\":%zu"
                      : "filter      %zu taps, cut-off %g of the sample rate, decimated by %zu\n",
           design->taps, design->cutoff, design->factor);
    printf(args->json ? ",\"samples_in\":%" PRIu64 ",\"chunks\":%" PRIu64 ",\"chunk\":%zu"
                      : "input       %" PRIu64 " samples in %" PRIu64 " chunks of up to %zu\n",
           samples_in, job->chunks, job->chunk_samples);
    printf(args->json ? ",\"count\":%" PRIu64 : "count       %" PRIu64 "\n", job->samples_out);
    print_measurement("mean", job->totals.sum / divisor, finite > 0, args->json);
    print_measurement("rms", sqrt(job->totals.squares / divisor), finite > 0, args->json);
    print_measurement("peak", job->totals.peak, finite > 0, args->json);
    if (args->json) {
        const char *verdict = differs ? "\"failed\"" : "\"passed\"";
        printf(",\"non_finite\":%" PRIu64 ",\"seconds\":%.6g,\"samples_per_second\":%.6g,\"check\":%s}\n",
               job->totals.non_finite, job->seconds, rate, job->check ? verdict : "null");
        return;
    }
    printf("throughput  %.4g million input samples a second, over %.3f s%s\n", rate / 1e6, job->seconds,
           job->check ? " with the check" : "");
    if (job->check) printf("check       %s\n", differs ? "FAILED" : "passed: equal to a sequential run");
}

static int run(signal_job *job, hd_runtime *rt, const cli_args *args) {
    if (feed_stream(job, rt)) return CLI_FAILED;
    const bool differs = job->check && !filter_check_passes(job->check, job->totals);
    if (!differs && sink_commit(&job->sink)) return CLI_FAILED;
    if (job->totals.non_finite)
        fprintf(stderr,
                "heddle: %" PRIu64 " of the %" PRIu64
                " output samples are NaN or infinite; mean, rms and peak leave them out\n",
                job->totals.non_finite, job->samples_out);
    print_results(job, differs, rt, args);
    return differs ? cli_error("the result differs from that of a sequential run") : CLI_OK;
}

static int open_ends(signal_job *job, char *input, const char *output) {
    static char standard_input[] = "/dev/stdin";
    if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ && (input || output))
        return cli_error("raw samples are little-endian, and this machine is not");
    if (input && source_open(&job->source, input)) return CLI_FAILED;
    if (!output) return CLI_OK;
    if (input && strcmp(input, "-") == 0) input = standard_input;
    return sink_open(&job->sink, output, job->source.is_regular_file ? input : NULL);
}

static int set_cutoff(filter_design *design, const char *text) {
    char *end = NULL;
    design->cutoff = text ? strtod(text, &end) : 0.4 / (double)design->factor;
    if (!text || (!*end && design->cutoff > 0 && design->cutoff <= 0.5)) return CLI_OK;
    return cli_usage_error(
        command, "--cutoff takes a fraction of the sample rate, above 0 and up to 0.5, not '%s'", text);
}

int signal_command(int argc, char **argv) {
    signal_job job = {.design = {.taps = 63, .factor = 4}, .chunk_samples = 1 << 18};
    const char *output = NULL, *cutoff = NULL;
    size_t size = 0;
    bool checks = false;
    const cli_option options[] = {
        {"output", "OUT", "where to write the decimated samples; - is standard output", .text = &output,
         .is_output = true, .letter = 'o'},
        {"taps", "N", "the length of the low-pass filter (default 63)", .number = &job.design.taps, .min = 1,
         .max = SIGNAL_MAX_TAPS},
        {"cutoff", "F", "its cut-off, as a fraction of the sample rate up to 0.5 (default 0.4 / factor)",
         .text = &cutoff},
        {"factor", "N", "keep one sample in N (default 4)", .number = &job.design.factor, .min = 1,
         .max = MAX_FACTOR},
        {"chunk", "N", "samples in a chunk; the result is the same for any (default 262144)",
         .number = &job.chunk_samples, .min = 1, .max = MAX_CHUNK},
        {"size", "N", "with no input, how many samples to generate (default 16777216)", .number = &size,
         .min = 1, .max = (size_t)1 << 60},
        {"check", NULL, "compare with a sequential run, sample by sample", .flag = &checks},
    };
    const cli_syntax syntax = {
        .command = command,
        .operands = "[IN | -]",
        .about =
            "Filters, decimates and measures a stream of raw little-endian float32 samples, of any length.\n"
            "It reads a file, or standard input for -. With no input it generates two tones.",
        .options = options,
        .option_count = CLI_COUNT(options),
        .max_operands = 1,
        .takes_memory = true};
    cli_args args;
    int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    if (size && args.operand_count)
        return cli_usage_error(command, "--size is for generated samples, not for an input");
    if (set_cutoff(&job.design, cutoff)) return CLI_USAGE;

    filter_check check;
    if (checks) filter_check_begin(job.check = &check, &job.design);
    job.source = source_generator(size ? size : DEFAULT_SAMPLES);
    hd_runtime *rt = NULL;
    code = open_ends(&job, args.operand_count ? args.operands[0] : NULL, output);
    if (!code) code = cli_create_runtime(&args, &rt);
    if (!code) code = run(&job, rt, &args);
    code = cli_destroy_runtime(&args, rt, code);
    sink_discard(&job.sink);
    source_close(&job.source);
    return code;
}
