#include "orders.h"

enum {
    LEFT_ROWS_AT_ONCE = 2,
    BAND_ROWS = 8,
    BAND_ROWS_AT_ONCE = 4,
    CORNER_BAND_ROWS = 2,
    /* From about this side, a corner of the product takes longer to compute than its operands to upload. */
    CORNER_ELEMENTS = 10240
};

typedef struct walk {
    tile_visitor *visit;
    void *context;
    bool going;
} walk;

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void step(walk *w, size_t i, size_t j, size_t k) {
    if (w->going) w->going = w->visit(w->context, i, j, k);
}

/* Finishes some rows of column j. Their chains of updates are interleaved, to run side by side. The next
 * diagonal tile goes along, so that its potrf overlaps the rest of this column. */
static void finish_rows(walk *w, size_t first, size_t end, size_t j) {
    const bool has_diagonal = first == j + 1;
    for (size_t k = 0; k <= j && w->going; k++) {
        for (size_t i = first; i < end; i++) step(w, i, j, k);
        if (has_diagonal) step(w, first, first, k);
    }
    if (has_diagonal) step(w, first, first, first);
}

/* Finishes a band of rows, column by column. The rows above it are finished already. */
static void left_looking(walk *w, size_t top, size_t bottom, size_t at_once) {
    if (top == 0 && bottom > 0) step(w, 0, 0, 0);
    for (size_t j = 0; j + 1 < bottom && w->going; j++)
        for (size_t i = top > j ? top : j + 1; i < bottom; i += at_once)
            finish_rows(w, i, least(i + at_once, bottom), j);
}

static void in_bands(walk *w, size_t count, size_t band) {
    for (size_t top = 0; top < count; top += band)
        left_looking(w, top, least(top + band, count), BAND_ROWS_AT_ONCE);
}

/* Narrow bands do the most work for the tiles uploaded, but leave few steps to run side by side. So they only
 * fill a corner, and the other tiles arrive meanwhile. */
static void corner_first(walk *w, size_t count, size_t corner) {
    in_bands(w, least(corner, count), CORNER_BAND_ROWS);
    left_looking(w, least(corner, count), count, BAND_ROWS_AT_ONCE);
}

static void right_looking(walk *w, size_t count) {
    for (size_t k = 0; k < count && w->going; k++)
        for (size_t j = k; j < count; j++)
            for (size_t i = j; i < count; i++) step(w, i, j, k);
}

bool cholesky_steps(size_t n, const tile_schedule *schedule, tile_visitor *visit, void *context) {
    walk w = {visit, context, true};
    const size_t count = tiles_along(n, schedule->side), width = schedule->width;
    if (schedule->order == ORDER_RIGHT)
        right_looking(&w, count);
    else if (schedule->order == ORDER_ROWS)
        in_bands(&w, count, width ? width : BAND_ROWS);
    else if (schedule->order == ORDER_SHELLS)
        corner_first(&w, count, width ? width : (count + 1) / 2);
    else
        left_looking(&w, 0, count, width ? width : LEFT_ROWS_AT_ONCE);
    return w.going;
}

typedef struct grid {
    size_t rows, columns, inner;
} grid;

static void first_terms(walk *w, grid tiles, size_t i, size_t j, size_t terms) {
    if (i >= tiles.rows || j >= tiles.columns) return;
    for (size_t k = 0; k < least(terms, tiles.inner); k++) step(w, i, j, k);
}

/* The tiles whose larger index is `s`. They need one more row of A and one more column of B. */
static void shell(walk *w, grid tiles, size_t s, size_t terms) {
    for (size_t j = 0; j < least(s, tiles.columns); j++) first_terms(w, tiles, s, j, terms);
    for (size_t i = 0; i < least(s, tiles.rows); i++) first_terms(w, tiles, i, s, terms);
    first_terms(w, tiles, s, s, terms);
}

/* A growing cube of steps does the most work for the tiles uploaded, but finishes none. So it only starts a
 * corner, and after that whole tiles are finished in growing shells, which spreads out the downloads. */
static void shells(walk *w, grid tiles, size_t corner) {
    for (size_t s = 0; (s < corner || s < tiles.inner) && w->going; s++) {
        const size_t started = least(s, corner);
        for (size_t i = 0; s < tiles.inner && i < least(started, tiles.rows); i++)
            for (size_t j = 0; j < least(started, tiles.columns); j++) step(w, i, j, s);
        if (s < corner) shell(w, tiles, s, s + 1);
    }
    for (size_t s = corner; (s < tiles.rows || s < tiles.columns) && w->going; s++)
        shell(w, tiles, s, tiles.inner);
}

bool matmul_steps(size_t rows, size_t columns, size_t inner, const tile_schedule *schedule,
                  tile_visitor *visit, void *context) {
    walk w = {visit, context, true};
    const size_t side = schedule->side;
    const grid tiles = {tiles_along(rows, side), tiles_along(columns, side), tiles_along(inner, side)};
    if (schedule->order == ORDER_SHELLS) {
        shells(&w, tiles, schedule->width ? schedule->width : tiles_along(CORNER_ELEMENTS, side));
    } else {
        for (size_t i = 0; i < tiles.rows && w.going; i++)
            for (size_t j = 0; j < tiles.columns; j++) first_terms(&w, tiles, i, j, tiles.inner);
    }
    return w.going;
}
