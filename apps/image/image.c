/* `heddle run image`: its options, and the steps of a run. */
#include "image.h"

#include "cli.h"
#include "folder.h"
#include "job.h"
#include "kernel_choice.h"
#include "summary.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_FRAMES = 120, MAX_FRAMES = 1000000, MAX_DEPTH = 1024 };

static const char command[] = "heddle run image";

static int parse_stages(const char *list, image_job *job) {
    if (strcmp(list, "none") == 0) return CLI_OK;
    for (const char *name = list;; name++) {
        const size_t length = strcspn(name, ",");
        size_t filter = 0;
        while (filter < IMAGE_FILTER_COUNT &&
               (strncmp(name, job_filter_names[filter], length) != 0 || job_filter_names[filter][length]))
            filter++;
        if (filter == IMAGE_FILTER_COUNT)
            return cli_usage_error(command,
                                   "unknown stage '%.*s': use gray, blur, sobel, threshold or invert",
                                   (int)length, name);
        if (job->filter_count == JOB_MAX_FILTERS)
            return cli_usage_error(command, "--stages takes at most %d stages", JOB_MAX_FILTERS);
        job->filters[job->filter_count++] = (image_filter)filter;
        name += length;
        if (!*name) return CLI_OK;
    }
}

static bool parse_size(const char *text, image_size *size) {
    const char *cross = strchr(text, 'x');
    return cross && cli_parse_number(text, (size_t)(cross - text), 1, IMAGE_MAX_SIDE, &size->width) &&
           cli_parse_number(cross + 1, strlen(cross + 1), 1, IMAGE_MAX_SIDE, &size->height) &&
           image_size_allowed(*size);
}

static int list_frames(size_t count, const char *size_text, image_job *job) {
    image_size size;
    if (!parse_size(size_text, &size))
        return cli_usage_error(command, "--size takes WIDTHxHEIGHT, up to %d a side and %d pixels, not '%s'",
                               IMAGE_MAX_SIDE, IMAGE_MAX_PIXELS, size_text);
    job->pictures = calloc(count, sizeof *job->pictures);
    if (!job->pictures) return cli_error("out of memory");
    job->count = count;
    for (size_t i = 0; i < count; i++) job->pictures[i] = (image_picture){.frame = i, .header.size = size};
    return CLI_OK;
}

static int list_files(const cli_args *args, image_job *job) {
    if (args->operand_count == 1 || !*args->operands[0] || !*args->operands[1])
        return cli_usage_error(command, "give both IN_DIR and OUT_DIR, or neither");
    image_error error;
    if (!codec_available(&error)) return cli_error("%s", error.text);
    job->in_dir = args->operands[0];
    job->out_dir = args->operands[1];
    return folder_list(job);
}

/* Decoding and encoding are most of the work, so there is a picture for each core as well as each stage, and
 * half as many again to cover for a slow one at the head of the queue. */
static size_t default_depth(const image_job *job) {
    const size_t core_count = (size_t)omp_get_num_procs(); /* not the affinity, which OMP_PROC_BIND narrows */
    return (core_count + job->filter_count + 1) * 3 / 2;
}

static int run(image_job *job, const cli_args *args) {
    hd_runtime *rt = NULL;
    int code = cli_create_runtime(args, &rt);
    if (!code && job->out_dir) code = folder_prepare_output(job);
    if (!code) code = job->split ? job_run_split(job, rt) : job_run(job, rt);
    if (!code) {
        if (job->check) job_check(job);
        summary_print(job, rt, args);
        code = job->failed ? CLI_FAILED : CLI_OK;
    }
    code = cli_destroy_runtime(args, rt, code);
    return code;
}

int image_command(int argc, char **argv) {
    image_job job = {0};
    const char *stages = "gray,blur,sobel", *size = NULL, *kernels = NULL;
    size_t frames = 0;
    const cli_option options[] = {
        {"stages", "LIST", "any of gray,blur,sobel,threshold,invert, or none (default gray,blur,sobel)",
         .text = &stages},
        {"depth", "N", "the most images in flight (default: enough for every core and stage)",
         .number = &job.depth, .min = 1, .max = MAX_DEPTH},
        {"split", NULL, "spread each image over all devices, with halos", .flag = &job.split},
        KERNELS_OPTION(kernels),
        {"check", NULL, "compare with a sequential run", .flag = &job.check},
        {"frames", "N", "with no folders, how many frames (default 120)", .number = &frames, .min = 1,
         .max = MAX_FRAMES},
        {"size", "WxH", "with no folders, the size of a frame (default 1280x720)", .text = &size},
    };
    const cli_syntax syntax = {
        .command = command,
        .operands = "[IN_DIR OUT_DIR]",
        .about = "Sends each PNG and JPEG image of IN_DIR through filters on successive devices, and writes\n"
                 "it as OUT_DIR/<stem>.png. With no folders it filters generated frames and writes nothing.",
        .options = options,
        .option_count = CLI_COUNT(options),
        .max_operands = 2,
        .takes_memory = true};
    cli_args args;
    int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    code = parse_stages(stages, &job);
    if (!code) code = kernels_parse(command, kernels, &job.omp);
    if (code) return code;
    if (!job.depth) job.depth = default_depth(&job);

    if (args.operand_count == 0)
        code = list_frames(frames ? frames : DEFAULT_FRAMES, size ? size : "1280x720", &job);
    else if (frames || size)
        code = cli_usage_error(command, "--frames and --size are for generated frames, not for folders");
    else
        code = list_files(&args, &job);
    if (!code) code = run(&job, &args);
    job_free(&job);
    return code;
}
