/* `heddle run jacobi`: its options, files and results. solver.c and converge.c have the Heddle code. */
#include "jacobi.h"

#include "cli.h"
#include "converge.h"
#include "kernel_choice.h"
#include "npy/npy.h"
#include "sequential.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ITERS = 100, DEFAULT_LIMIT = 1000000, MAX_ITERS = 1000000000 };
enum { DEFAULT_SIDE = 1024, MAX_SIDE = 1000000 };

typedef struct jacobi_job {
    const char *output;
    const char *tolerance; /* as given; NULL for a fixed number of iterations */
    jacobi_goal goal;
    size_t side;
    bool check, omp;

    size_t rows, columns;
    double *cells, *expected;
    jacobi_progress reached;
    double seconds;
    size_t mismatches;
    bool stops_differently;
} jacobi_job;

static size_t grid_bytes(const jacobi_job *job) { return job->rows * job->columns * sizeof(double); }

static int allocate(jacobi_job *job, const char *source, size_t rows, size_t columns) {
    job->rows = rows;
    job->columns = columns;
    job->cells = cli_allocate(source, rows, columns, sizeof(double));
    if (job->cells && job->check) job->expected = cli_allocate(source, rows, columns, sizeof(double));
    return job->cells && (job->expected || !job->check) ? CLI_OK : CLI_FAILED;
}

static int read_grid(jacobi_job *job, const char *path) {
    npy_file file;
    int code = npy_open(path, 2, &file);
    if (!code) code = allocate(job, path, file.shape.sides[0], file.shape.sides[1]);
    if (!code) code = npy_read(&file, job->cells);
    npy_close(&file);
    return code;
}

/* No two neighbouring rows are alike, so that a stale halo would show. */
static int generate_grid(jacobi_job *job) {
    const size_t side = job->side ? job->side : DEFAULT_SIDE;
    const int code = allocate(job, "--size", side, side);
    for (size_t y = 0; y < side && !code; y++)
        for (size_t x = 0; x < side; x++) job->cells[y * side + x] = (double)((y * y + 3 * x) % 101) / 100;
    return code;
}

static int solve_sequentially(const jacobi_job *job, double *cells, jacobi_progress *reached) {
    *reached = (jacobi_progress){.steps = job->goal.limit};
    const bool done = job->tolerance
                          ? jacobi_sequential_until(cells, job->rows, job->columns, job->goal, reached)
                          : jacobi_sequential(cells, job->rows, job->columns, job->goal.limit);
    return done ? CLI_OK : cli_error("out of memory for the check");
}

static int solve(jacobi_job *job, hd_runtime *rt) {
    /* An empty grid has nothing to spread over the devices. */
    if (grid_bytes(job) == 0) return job->cells ? solve_sequentially(job, job->cells, &job->reached) : CLI_OK;
    job->reached.steps = job->goal.limit;
    const double start = cli_seconds();
    jacobi_solver solver;
    hd_status status = jacobi_create(rt, job->rows, job->columns, &solver);
    solver.omp = job->omp;
    if (!status) status = jacobi_load(&solver, job->cells);
    if (!status)
        status = job->tolerance ? jacobi_converge(&solver, job->goal, &job->reached)
                                : jacobi_iterate(&solver, job->goal.limit);
    if (!status) status = jacobi_store(&solver, job->cells);
    job->seconds = cli_seconds() - start;
    return status ? cli_error("%s", hd_last_error()) : CLI_OK;
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static int check(jacobi_job *job) {
    jacobi_progress expected;
    const int code = solve_sequentially(job, job->expected, &expected);
    if (code) return code;
    const double residual = job->reached.residual;
    job->stops_differently = expected.steps != job->reached.steps ||
                             (isnan(residual) ? !isnan(expected.residual) : residual != expected.residual);
    for (size_t i = 0; i < job->rows * job->columns; i++)
        job->mismatches += bits_of(job->cells[i]) != bits_of(job->expected[i]);
    return CLI_OK;
}

static bool fails_check(const jacobi_job *job) { return job->mismatches || job->stops_differently; }

static bool is_worth_writing(const jacobi_job *job) {
    return job->output && !fails_check(job) && isfinite(job->reached.residual);
}

static void print_convergence(const jacobi_job *job, bool json) {
    const double residual = job->reached.residual, tolerance = job->goal.tolerance;
    const bool converged = job->reached.steps && residual <= tolerance;
    char text[32];
    if (!job->reached.steps)
        snprintf(text, sizeof text, "%s", json ? "null" : "none");
    else if (isfinite(residual))
        snprintf(text, sizeof text, "%.*g", json ? DBL_DECIMAL_DIG : FLT_DIG, residual);
    else
        snprintf(text, sizeof text, json ? "\"%s\"" : "%s", isnan(residual) ? "nan" : "inf");
    if (json)
        printf(",\"tolerance\":%.17g,\"residual\":%s,\"converged\":%s", tolerance, text,
               converged ? "true" : "false");
    else
        printf("residual    %s: %s to the tolerance of %g%s\n", text,
               converged ? "converged" : "NOT converged", tolerance,
               converged || !isfinite(residual) ? "" : "; raise --iters");
}

static void print_results(const jacobi_job *job, hd_runtime *rt, const cli_args *args) {
    const size_t iters = job->reached.steps;
    const size_t interior = job->rows > 2 && job->columns > 2 ? (job->rows - 2) * (job->columns - 2) : 0;
    const double rate = job->seconds > 0 ? (double)interior * (double)iters / job->seconds : 0;
    cli_begin_results("jacobi", rt, args);
    kernels_print(job->omp, args);
    if (args->json) {
        const char *verdict = fails_check(job) ? "\"failed\"" : "\"passed\"";
        printf(",\"rows\":%zu,\"columns\":%zu,\"iters\":%zu", job->rows, job->columns, iters);
        printf(",\"seconds\":%.6g,\"updates_per_second\":%.6g,\"check\":%s", job->seconds, rate,
               job->check ? verdict : "null");
        if (job->tolerance) print_convergence(job, true);
        printf("}\n");
        return;
    }
    printf("grid        %zu x %zu, %zu iteration%s\n", job->rows, job->columns, iters, iters == 1 ? "" : "s");
    if (job->tolerance) print_convergence(job, false);
    printf("time        %.3f s with the copies: %.1f million cell updates/s\n", job->seconds, rate / 1e6);
    printf("output      %s\n", is_worth_writing(job) ? job->output : "not written");
    if (job->check)
        printf("check       %s\n",
               fails_check(job) ? "FAILED" : "passed: the same bits as a run without Heddle");
}

static int judge(const jacobi_job *job) {
    if (job->mismatches) return cli_error("%zu cells differ from a run without Heddle", job->mismatches);
    if (job->stops_differently)
        return cli_error("the iterations or the residual differ from a run without Heddle");
    if (!isfinite(job->reached.residual))
        return cli_error("the grid cannot converge: it holds NaN or infinity, or its sums overflow");
    return CLI_OK;
}

static int load(jacobi_job *job, const cli_args *args) {
    const int code = args->operand_count ? read_grid(job, args->operands[0]) : generate_grid(job);
    if (!code && job->check) memcpy(job->expected, job->cells, grid_bytes(job));
    return code;
}

static int conclude(jacobi_job *job, hd_runtime *rt, const cli_args *args) {
    int code = job->check ? check(job) : CLI_OK;
    if (!code && is_worth_writing(job))
        code = npy_write(job->output, &(npy_shape){2, {job->rows, job->columns}}, job->cells);
    if (!code) print_results(job, rt, args);
    return code ? code : judge(job);
}

static int run(jacobi_job *job, const cli_args *args) {
    const bool has_grid = cli_rank() == 0;
    hd_runtime *rt = NULL;
    int code = cli_agree(has_grid && job->output
                             ? npy_prepare_output(job->output, args->operands, args->operand_count)
                             : CLI_OK);
    if (!code && has_grid) code = load(job, args);
    code = cli_share(code, (size_t *[]){&job->rows, &job->columns}, 2);
    if (!code) code = cli_create_runtime(args, &rt);
    if (!code) code = cli_settle(rt, solve(job, rt));
    if (!code && has_grid) code = conclude(job, rt, args);
    code = cli_destroy_runtime(args, rt, code);
    free(job->cells);
    free(job->expected);
    return code;
}

static bool parse_tolerance(const char *text, double *tolerance) {
    char *end = NULL;
    *tolerance = strtod(text, &end);
    return !*end && isfinite(*tolerance) && !signbit(*tolerance);
}

int jacobi_command(int argc, char **argv) {
    jacobi_job job = {.goal.limit = SIZE_MAX};
    const char *kernels = NULL;
    const cli_option options[] = {
        {"output", "V.npy", "where to write the result (default: nowhere)", .text = &job.output,
         .is_output = true, .letter = 'o'},
        {"iters", "N", "iterations (default 100); with --tolerance, their limit (default 1000000)",
         .number = &job.goal.limit, .max = MAX_ITERS},
        {"tolerance", "T", "stop once no cell changes by more than T in an iteration, as in 1e-6",
         .text = &job.tolerance},
        {"size", "N", "with no input, the side of the generated grid (default 1024)", .number = &job.side,
         .min = 1, .max = MAX_SIDE},
        KERNELS_OPTION(kernels),
        {"check", NULL, "compare with a run without Heddle", .flag = &job.check},
    };
    const cli_syntax syntax = {
        .command = "heddle run jacobi",
        .operands = "[U.npy]",
        .about =
            "In each iteration every interior cell of the grid becomes the mean of its four neighbours,\n"
            "and the border stays. The rows are spread over the devices. With no input it generates one.",
        .options = options,
        .option_count = CLI_COUNT(options),
        .max_operands = 1,
        .takes_memory = true,
        .spans_ranks = true};
    cli_args args;
    const int code = cli_parse(&syntax, argc, argv, &args);
    if (code != CLI_PROCEED) return code;
    if (kernels_parse(syntax.command, kernels, &job.omp)) return CLI_USAGE;
    if (job.side && args.operand_count)
        return cli_usage_error(syntax.command, "--size is for a generated grid, not for a file");
    if (job.tolerance && !parse_tolerance(job.tolerance, &job.goal.tolerance))
        return cli_usage_error(
            syntax.command, "--tolerance takes a finite number from 0, as in 1e-6, not '%s'", job.tolerance);
    if (job.goal.limit == SIZE_MAX) job.goal.limit = job.tolerance ? DEFAULT_LIMIT : DEFAULT_ITERS;
    return run(&job, &args);
}
