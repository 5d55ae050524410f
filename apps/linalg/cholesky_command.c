/* `heddle run cholesky`. The algorithm is in cholesky.c. */
#include "linalg.h"
#include "sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CACHED_ROWS = 32 };

/* It lets through a matrix that was computed in single precision. */
static const double symmetry_tolerance = 1e-5;

static int check_finite(const char *path, matrix a) {
    for (size_t i = 0; i < a.rows * a.columns; i++)
        if (!isfinite(a.at[i]))
            return cli_error("%s: the value at row %zu, column %zu is not finite: %g", path, i / a.columns,
                             i % a.columns, a.at[i]);
    return CLI_OK;
}

static bool is_mirrored(matrix a, size_t i, size_t j) {
    const size_t n = a.rows;
    const double difference = fabs(a.at[i * n + j] - a.at[j * n + i]);
    return difference == 0 ||
           difference <= symmetry_tolerance * sqrt(fabs(a.at[i * n + i])) * sqrt(fabs(a.at[j * n + j]));
}

static int check_symmetric(const char *path, matrix a) {
    const size_t n = a.rows;
    for (size_t top = 0; top < n; top += CACHED_ROWS)
        for (size_t j = 0; j < top + CACHED_ROWS; j++)
            for (size_t i = top > j ? top : j; i < top + CACHED_ROWS && i < n; i++)
                if (!is_mirrored(a, i, j))
                    return cli_error("%s: the matrix is not symmetric: row %zu, column %zu holds %.9g, but "
                                     "row %zu, column %zu holds %.9g",
                                     path, i, j, a.at[i * n + j], j, i, a.at[j * n + i]);
    return CLI_OK;
}

static int load(const sample *s, matrix *a) {
    if (!s->args.operand_count) {
        if (sample_allocate("--size", sample_size(s), sample_size(s), a)) return CLI_FAILED;
        matrix_fill_definite(*a, MATRIX_LOWER);
        return CLI_OK;
    }
    const char *path = s->args.operands[0];
    if (sample_read(path, a)) return CLI_FAILED;
    if (a->rows != a->columns)
        return cli_error("%s: the matrix is not square: its shape is (%zu, %zu)", path, a->rows, a->columns);
    return check_finite(path, *a) ? CLI_FAILED : check_symmetric(path, *a);
}

/* Overflow makes a pivot NaN, which not every potrf notices. */
static size_t first_bad_minor(matrix factor, size_t reported) {
    for (size_t i = 0; i < (reported ? reported : factor.rows); i++)
        if (!isfinite(factor.at[i * factor.columns + i])) return i + 1;
    return reported;
}

static int conclude(sample *s, matrix a, size_t bad_minor) {
    const size_t n = a.rows;
    bad_minor = first_bad_minor(a, bad_minor);
    if (bad_minor)
        return cli_error("%s: the matrix is not positive definite: the leading minor of order %zu is not, so "
                         "the pivot at row %zu, column %zu (counted from 0) is not positive",
                         s->args.operand_count ? s->args.operands[0] : "generated input", bad_minor,
                         bad_minor - 1, bad_minor - 1);
    for (size_t i = 0; i < n; i++) memset(a.at + i * n + i + 1, 0, (n - i - 1) * sizeof *a.at);
    s->flops = pow((double)n, 3) / 3;
    if (s->check) s->residual = factor_residual(&s->probe, a, MATRIX_LOWER);
    return sample_conclude(s, a);
}

/* Left-looking hides uploads best, but reads old columns to the end, so each rank would keep its copies of
 * them. Right-looking needs one column at a time. The sums are the same. */
static tile_schedule schedule_for(const sample *s) {
    if (cli_rank_count() > 1)
        return (tile_schedule){.side = s->side, .order = ORDER_RIGHT, .hints = HINT_PANEL};
    return (tile_schedule){.side = s->side, .order = ORDER_LEFT, .hints = HINT_PREFETCH | HINT_DIAGONAL};
}

static int factorize(sample *s, matrix a) {
    int code = sample_start(s, true, a.rows);
    if (!code && a.at && s->check && !probe_factor(a, &s->probe)) code = cli_error("out of memory");
    code = cli_agree(code);
    if (code) return code;
    const tile_schedule schedule = schedule_for(s);
    size_t bad_minor = 0;
    const double start = cli_seconds();
    const char *error = tiled_cholesky(&s->on, &schedule, a, &bad_minor);
    s->seconds = cli_seconds() - start;
    code = cli_settle(s->rt, error ? cli_error("%s", error) : CLI_OK);
    return code || !a.at ? code : conclude(s, a, bad_minor);
}

int cholesky_command(int argc, char **argv) {
    sample s = {.name = "cholesky"};
    int code =
        sample_parse(&s, "[A.npy]", 1,
                     "Finds the lower triangular L with L L' = A in FP64, by tiles that are dealt over the\n"
                     "devices. A must be symmetric and positive definite. With no file it is random.",
                     argc, argv);
    if (code != CLI_PROCEED) return code;
    matrix a = {0}; /* only rank 0 has its values */
    code = cli_rank() == 0 ? load(&s, &a) : CLI_OK;
    code = cli_share(code, (size_t *[]){&a.rows, &a.columns}, 2);
    if (!code) code = factorize(&s, a);
    code = sample_end(&s, code);
    free(a.at);
    return code;
}
