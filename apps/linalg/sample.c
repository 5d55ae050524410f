#include "sample.h"

#include "npy/npy.h"

#include <math.h>
#include <stdio.h>

enum {
    DEFAULT_SIZE = 2048,
    MAX_SIZE = 1 << 20,
    GPU_TILE = 2048,
    HOST_TILE = 512,
    SMALL_TILE = 128,
    TILES_ALONG = 4,    /* at least, so that there is work to share and to overlap */
    TILES_IN_BUDGET = 8 /* a task's three, and room for the next ones */
};

int sample_parse(sample *s, const char *operands, size_t inputs, const char *about, int argc, char **argv) {
    char command[64];
    snprintf(command, sizeof command, "heddle run %s", s->name);
    const cli_option options[] = {
        {"output", "FILE", "write the result as a .npy file", .text = &s->output, .is_output = true,
         .letter = 'o'},
        {"check", NULL, "verify the result against the input, with a random vector", .flag = &s->check},
        {"tile", "N", "the side of a tile (default: to suit the size, the devices and --memory)",
         .number = &s->side, .min = 1, .max = TILE_MAX_SIDE},
        {"size", "N", "with no files, the side of the generated input (default 2048)", .number = &s->size,
         .min = 1, .max = MAX_SIZE},
    };
    const cli_syntax syntax = {.command = command,
                               .operands = operands,
                               .about = about,
                               .options = options,
                               .option_count = CLI_COUNT(options),
                               .max_operands = inputs,
                               .takes_memory = true,
                               .spans_ranks = true};
    const int code = cli_parse(&syntax, argc, argv, &s->args);
    if (code != CLI_PROCEED) return code;
    const size_t given = s->args.operand_count;
    if (given && given < inputs) return cli_usage_error(command, "give both matrices, or neither");
    if (given && s->size) return cli_usage_error(command, "--size is for generated input, not for files");
    if (s->output && cli_rank() == 0 && npy_prepare_output(s->output, s->args.operands, given))
        return CLI_FAILED;
    const int agreed = cli_agree(CLI_OK);
    return agreed ? agreed : CLI_PROCEED;
}

size_t sample_size(const sample *s) { return s->size ? s->size : DEFAULT_SIZE; }

static size_t default_side(const sample *s, size_t longest) {
    hd_device_info first = {0};
    (void)hd_team_device(hd_runtime_team(s->rt), 0, &first); /* there is always a device 0 */
    size_t side = first.kind == HD_DEVICE_HOST ? HOST_TILE : GPU_TILE;
    while (side > SMALL_TILE && side * TILES_ALONG > longest) side /= 2;
    const size_t budget = s->args.memory_bytes;
    while (budget && side > 1 && TILES_IN_BUDGET * side * side * sizeof(double) > budget) side /= 2;
    return side;
}

int sample_start(sample *s, bool with_solver, size_t longest) {
    const int code = cli_create_runtime(&s->args, &s->rt);
    if (code) return code;
    const char *error = tiling_start(s->rt, with_solver, &s->on);
    if (!s->side) s->side = default_side(s, longest);
    return cli_share(error ? cli_error("%s", error) : CLI_OK, (size_t *[]){&s->side}, 1);
}

static void print_json(const sample *s, matrix result, const hd_counters *total, const char *verdict) {
    printf(",\"rows\":%zu,\"columns\":%zu,\"tile\":%zu,\"tasks\":%llu,\"seconds\":%.6g,\"gflops\":%.6g",
           result.rows, result.columns, s->side, (unsigned long long)total->tasks_done, s->seconds,
           s->flops / s->seconds / 1e9);
    printf(",\"bytes_to_device\":%llu,\"bytes_to_host\":%llu,\"evictions\":%llu",
           (unsigned long long)total->bytes_to_device, (unsigned long long)total->bytes_to_host,
           (unsigned long long)total->evictions);
    if (s->check && isfinite(s->residual)) printf(",\"residual\":%.3g", s->residual);
    if (s->check)
        printf(",\"check\":\"%s\"}\n", verdict);
    else
        puts(",\"check\":null}");
}

static void print_text(const sample *s, matrix result, const hd_counters *total, const char *verdict) {
    printf("result      %zu x %zu, from %llu tasks on tiles of %zu\n", result.rows, result.columns,
           (unsigned long long)total->tasks_done, s->side);
    printf("time        %.3f s, %.1f GFLOP/s\n", s->seconds, s->flops / s->seconds / 1e9);
    printf("copied      %.1f MB to devices, %.1f MB back; %llu evictions\n",
           (double)total->bytes_to_device / 1e6, (double)total->bytes_to_host / 1e6,
           (unsigned long long)total->evictions);
    if (s->check) printf("check       %s (residual %.1e)\n", verdict, s->residual);
}

int sample_conclude(const sample *s, matrix result) {
    const bool wrong = s->check && s->residual > s->probe.tolerance;
    const npy_shape shape = {2, {result.rows, result.columns}};
    if (!wrong && s->output && npy_write(s->output, &shape, result.at)) return CLI_FAILED;
    cli_begin_results(s->name, s->rt, &s->args);
    (s->args.json ? print_json : print_text)(s, result, cli_total_counters(), wrong ? "failed" : "passed");
    if (!wrong) return CLI_OK;
    return cli_error("the check failed: the residual is %.1e, and at most %.1e is due to rounding",
                     s->residual, s->probe.tolerance);
}

int sample_end(sample *s, int code) {
    code = cli_destroy_runtime(&s->args, s->rt, code);
    probe_free(&s->probe);
    return code;
}

int sample_allocate(const char *source, size_t rows, size_t columns, matrix *m) {
    *m = (matrix){.at = cli_allocate(source, rows, columns, sizeof *m->at), .rows = rows, .columns = columns};
    return m->at ? CLI_OK : CLI_FAILED;
}

int sample_read(const char *path, matrix *m) {
    npy_file file;
    if (npy_open(path, 2, &file)) return CLI_FAILED;
    int code = sample_allocate(path, file.shape.sides[0], file.shape.sides[1], m);
    if (!code) code = npy_read(&file, m->at);
    npy_close(&file);
    return code;
}
