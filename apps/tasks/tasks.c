/* `heddle run tasks`: its options, picture and results. drawing.c has the Heddle code. */
#include "tasks.h"

#include "cli.h"
#include "image/codec.h"
#include "npy/npy.h"
#include "shares.h"
#include "standard_output.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_TILES = 1 << 20, MAX_ITERATIONS = 1000000000 };

static const char command[] = "heddle run tasks";

typedef struct tasks_job {
    drawing picture;
    const char *output; /* NULL for none */
    bool check;

    double seconds;
    bool differs;
} tasks_job;

/* WIDTHxHEIGHT, or one side for a square. */
static int set_size(drawing *picture, const char *text) {
    const size_t width_digits = strcspn(text, "x");
    const char *height = text[width_digits] ? text + width_digits + 1 : text;
    if (!cli_parse_number(text, width_digits, 1, IMAGE_MAX_SIDE, &picture->width) ||
        !cli_parse_number(height, strlen(height), 1, IMAGE_MAX_SIDE, &picture->height) ||
        !image_size_allowed((image_size){picture->width, picture->height}))
        return cli_usage_error(
            command, "--size takes WIDTHxHEIGHT or one side, up to %d a side and %d pixels, not '%s'",
            IMAGE_MAX_SIDE, IMAGE_MAX_PIXELS, text);
    if (drawing_tile_count(picture) <= MAX_TILES) return CLI_OK;
    return cli_usage_error(command, "that makes %zu tiles, and the limit is %d: raise --tile",
                           drawing_tile_count(picture), MAX_TILES);
}

/* Finds out before the work whether the picture can be written. */
static int prepare_output(tasks_job *job) {
    static const char no_codec[] =
        "this build cannot write PNG files: install libpng-dev, libjpeg-dev and libexif-dev and build again";
    image_error error;
    if (!codec_available(&error)) {
        if (job->output) return cli_error("%s, or leave out -o", no_codec);
        fprintf(stderr, "heddle: no picture is written, as %s\n", no_codec);
        return CLI_OK;
    }
    if (!job->output) job->output = "mandelbrot.png";
    struct stat found;
    if (is_standard_output(job->output) || (stat(job->output, &found) == 0 && !S_ISREG(found.st_mode)))
        return cli_error("%s: the picture must go to a regular file; --no-output writes none", job->output);
    return npy_prepare_output(job->output, NULL, 0);
}

static int write_picture(const tasks_job *job) {
    image_error error;
    const bool written = codec_encode(job->output, job->picture.pixels,
                                      (image_size){job->picture.width, job->picture.height}, &error);
    return written ? CLI_OK : cli_error("%s: cannot write the file: %s", job->output, error.text);
}

static int check(tasks_job *job) {
    const size_t row_bytes = job->picture.width * MANDELBROT_CHANNELS;
    uint8_t *expected = malloc(row_bytes);
    if (!expected) return cli_error("out of memory");
    for (size_t row = 0; row < job->picture.height && !job->differs; row++) {
        drawing_row_sequentially(&job->picture, row, expected);
        job->differs = memcmp(expected, job->picture.pixels + row * row_bytes, row_bytes) != 0;
    }
    free(expected);
    return CLI_OK;
}

static void print_results(const tasks_job *job, hd_runtime *rt, const cli_args *args) {
    const drawing *picture = &job->picture;
    const size_t tiles = drawing_tile_count(picture);
    const char *verdict = job->differs ? "\"failed\"" : "\"passed\"";
    cli_begin_results("tasks", rt, args);
    if (args->json) {
        printf(",\"policy\":\"%s\",\"hints\":%s,\"width\":%zu,\"height\":%zu,\"tile\":%zu,\"iters\":%zu,"
               "\"tasks\":%zu,\"seconds\":%.6g,\"check\":%s,\"output\":",
               hd_policy_name(rt), picture->gives_hints ? "true" : "false", picture->width, picture->height,
               picture->tile_side, picture->max_iterations, tiles, job->seconds,
               job->check ? verdict : "null");
        if (job->output)
            cli_json_string(job->output);
        else
            fputs("null", stdout);
    } else {
        printf("policy      %s, %s cost hints\n", hd_policy_name(rt),
               picture->gives_hints ? "with" : "without");
        printf("picture     %zux%zu in %zu tiles of side %zu, up to %zu iterations a pixel\n", picture->width,
               picture->height, tiles, picture->tile_side, picture->max_iterations);
        printf("time        %.2f ms with the copies\n", 1e3 * job->seconds);
        if (job->check)
            printf("check       %s\n", job->differs ? "FAILED" : "passed: equal to a sequential run");
        if (job->output) printf("output      %s\n", job->output);
    }
    shares_print(rt, picture->records, tiles, job->seconds, args->json);
    if (args->json) puts("}");
}

static int draw(tasks_job *job, hd_runtime *rt, const cli_args *args) {
    if (drawing_on_devices(rt, &job->picture, &job->seconds)) return cli_error("%s", hd_last_error());
    if (job->check && check(job)) return CLI_FAILED;
    if (job->differs) job->output = NULL;
    if (job->output && write_picture(job)) return CLI_FAILED;
    print_results(job, rt, args);
    return job->differs ? cli_error("the picture differs from that of a sequential run") : CLI_OK;
}

static int run(tasks_job *job, const cli_args *args) {
    drawing *picture = &job->picture;
    picture->pixels = calloc(picture->width * picture->height, MANDELBROT_CHANNELS);
    picture->records = calloc(drawing_tile_count(picture), sizeof *picture->records);
    hd_runtime *rt = NULL;
    int code = CLI_FAILED;
    if (!picture->pixels || !picture->records)
        cli_error("out of memory for %zux%zu pixels", picture->width, picture->height);
    else
        code = cli_create_runtime(args, &rt);
    if (!code) code = draw(job, rt, args);
    code = cli_destroy_runtime(args, rt, code);
    free(picture->pixels);
    free(picture->records);
    return code;
}

int tasks_command(int argc, char **argv) {
    tasks_job job = {.picture = {.tile_side = 128, .max_iterations = 1000}};
    const char *size = "1536x1280";
    bool no_output = false;
    const cli_option options[] = {
        {"output", "PNG", "where to write the picture (default mandelbrot.png)", .text = &job.output,
         .is_output = true, .letter = 'o'},
        {"no-output", NULL, "write no picture", .flag = &no_output},
        {"size", "WxH", "of the picture; one number makes a square (default 1536x1280)", .text = &size},
        {"tile", "N", "the side of a tile, which is one task (default 128)", .number = &job.picture.tile_side,
         .min = 1, .max = MANDELBROT_MAX_TILE_SIDE},
        {"iters", "N", "the most iterations for a pixel (default 1000)",
         .number = &job.picture.max_iterations, .min = 1, .max = MAX_ITERATIONS},
        {"hints", NULL, "give each task a cost hint, guessed from nine of its pixels",
         .flag = &job.picture.gives_hints},
        {"check", NULL, "compare with a sequential run", .flag = &job.check},
    };
    const cli_syntax syntax = {.command = command,
                               .about =
                                   "Draws the Mandelbrot set in tiles of very uneven cost, which the policy "
                                   "places, and prints each\n"
                                   "device's share and idle time. The picture is the same on any devices.",
                               .options = options,
                               .option_count = CLI_COUNT(options),
                               .takes_memory = true};
    cli_args args;
    int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    if (no_output && job.output) return cli_usage_error(command, "give either -o or --no-output");
    code = set_size(&job.picture, size);
    if (!code && !no_output) code = prepare_output(&job);
    return code ? code : run(&job, &args);
}
