/* `heddle run matmul`. The algorithm is in matmul.c. */
#include "linalg.h"
#include "sample.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int load(const sample *s, matrix *a, matrix *b, matrix *c) {
    if (!s->args.operand_count) {
        const size_t n = sample_size(s);
        if (sample_allocate("--size", n, n, a) || sample_allocate("--size", n, n, b) ||
            sample_allocate("--size", n, n, c))
            return CLI_FAILED;
        matrix_fill_random(*a, 1);
        matrix_fill_random(*b, 2);
        return CLI_OK;
    }
    char *const *paths = s->args.operands;
    if (sample_read(paths[0], a) || sample_read(paths[1], b)) return CLI_FAILED;
    char product[2 * PATH_MAX];
    snprintf(product, sizeof product, "the product of %s and %s", paths[0], paths[1]);
    if (a->columns == b->rows) return sample_allocate(product, a->rows, b->columns, c);
    return cli_error(
        "%s has shape (%zu, %zu) and %s has shape (%zu, %zu): the columns of the first must match "
        "the rows of the second",
        paths[0], a->rows, a->columns, paths[1], b->rows, b->columns);
}

static int prepare_check(sample *s, matrix a, matrix b) {
    if (!probe_product(a, b, &s->probe)) return cli_error("out of memory");
    for (size_t i = 0; i < a.rows; i++)
        if (!isfinite(s->probe.scale[i]))
            return cli_error("--check cannot verify row %zu, whose terms are not finite or overflow", i);
    return CLI_OK;
}

static size_t greater(size_t a, size_t b) { return a > b ? a : b; }

static int multiply(sample *s, matrix c, matrix a, matrix b) {
    int code = sample_start(s, false, greater(greater(c.rows, c.columns), a.columns));
    if (!code && c.at && s->check) code = prepare_check(s, a, b);
    code = cli_agree(code);
    if (code) return code;
    /* A prefetch names a device, but not the rank that will read the tile. */
    const tile_schedule schedule = {
        .side = s->side, .order = ORDER_SHELLS, .hints = cli_rank_count() > 1 ? 0 : HINT_PREFETCH};
    const double start = cli_seconds();
    const char *error = tiled_matmul(&s->on, &schedule, c, a, b);
    s->seconds = cli_seconds() - start;
    code = cli_settle(s->rt, error ? cli_error("%s", error) : CLI_OK);
    if (code || !c.at) return code;
    s->flops = 2 * (double)c.rows * (double)c.columns * (double)a.columns;
    if (s->check) s->residual = product_residual(&s->probe, c);
    return sample_conclude(s, c);
}

int matmul_command(int argc, char **argv) {
    sample s = {.name = "matmul"};
    int code = sample_parse(&s, "[A.npy B.npy]", 2,
                            "Multiplies two matrices in FP64, by tiles that are dealt over the devices.\n"
                            "With no files it multiplies two random ones.",
                            argc, argv);
    if (code != CLI_PROCEED) return code;
    matrix a = {0}, b = {0}, c = {0}; /* only rank 0 has their values */
    code = cli_rank() == 0 ? load(&s, &a, &b, &c) : CLI_OK;
    code = cli_share(code, (size_t *[]){&a.rows, &a.columns, &b.columns}, 3);
    b.rows = a.columns;
    c.rows = a.rows;
    c.columns = b.columns;
    if (!code) code = multiply(&s, c, a, b);
    code = sample_end(&s, code);
    free(a.at);
    free(b.at);
    free(c.at);
    return code;
}
