/* A Cholesky factorization by tiles. The tiles above the diagonal are never used, so they are never copied.
 */
#include "tiling.h"

typedef struct factorization {
    const tiling *on;
    unsigned hints;
    bool forgets_panels;
    tiled_matrix a;
    /* A body must not wait for its GPU, so potrf reports a bad pivot in a datum. */
    hd_data bad_minor;
    hd_status status;
} factorization;

typedef struct step_args {
    hd_state engines;
    int64_t first_row;
} step_args;

static int potrf(const hd_call *call) {
    const step_args *args = hd_args(call);
    tile_engine *engine = engine_of(call);
    return !engine ||
           body_result(call, engine->potrf(engine, tile_of(call, 0), args->first_row, hd_ptr(call, 1)));
}

static int trsm(const hd_call *call) {
    tile_engine *engine = engine_of(call);
    return !engine || body_result(call, engine->trsm(engine, tile_of(call, 0), tile_of(call, 1)));
}

static int syrk(const hd_call *call) {
    tile_engine *engine = engine_of(call);
    return !engine || body_result(call, engine->syrk(engine, tile_of(call, 0), tile_of(call, 1)));
}

static int gemm(const hd_call *call) {
    tile_engine *engine = engine_of(call);
    return !engine ||
           body_result(call, engine->gemm(engine, tile_of(call, 0), tile_of(call, 1), tile_of(call, 2)));
}

static hd_task_desc task_for(const factorization *f, size_t i, size_t j, size_t k) {
    const hd_use target = hd_rw(tile_at(&f->a, i, j)->data);
    const hd_use ik = hd_read(tile_at(&f->a, i, k)->data), jk = hd_read(tile_at(&f->a, j, k)->data);
    switch (cholesky_kernel_of(i, j, k)) {
    case STEP_POTRF:
        return (hd_task_desc){.name = "potrf", .cpu = potrf, .uses = {target, hd_rw(f->bad_minor)}};
    case STEP_TRSM: return (hd_task_desc){.name = "trsm", .cpu = trsm, .uses = {target, jk}};
    case STEP_SYRK: return (hd_task_desc){.name = "syrk", .cpu = syrk, .uses = {target, ik}};
    default: return (hd_task_desc){.name = "gemm", .cpu = gemm, .uses = {target, ik, jk}};
    }
}

/* potrf and trsm are long rows of small kernels. Without priority, each of those queues behind whole gemms.
 * Prefetching makes all solves of the first column ready at once: they would hold the urgent streams until
 * their tiles arrive. */
static int64_t priority_for(unsigned hints, size_t i, size_t j, size_t k) {
    if (hints & (HINT_DIAGONAL | HINT_PANEL) && i <= k + 1) return 2;
    if (k == 0 && hints & HINT_PREFETCH) return 0;
    return hints & HINT_PANEL && j == k ? 1 : 0;
}

/* In the right-looking order, no task reads a column of tiles once the next column has begun. */
static hd_status forget_panel(const factorization *f, size_t k) {
    hd_status status = HD_OK;
    for (size_t i = k; !status && i < f->a.tiles->rows; i++)
        status = hd_forget_copies(f->on->rt, tile_at(&f->a, i, k)->data);
    return status;
}

static bool submit_step(void *context, size_t i, size_t j, size_t k) {
    factorization *f = context;
    hd_runtime *rt = f->on->rt;
    const hd_part *target = tile_at(&f->a, i, j);
    const step_args args = {f->on->engines, (int64_t)target->first_row};
    hd_task_desc task = task_for(f, i, j, k);
    task.cuda = task.cpu;
    const bool by_hand = !(f->hints & HINT_ANYWHERE);
    if (by_hand) task.on = hd_on_device(target->device);
    task.priority = priority_for(f->hints, i, j, k);
    task.args = &args;
    task.args_bytes = sizeof args;

    hd_status status = HD_OK;
    if (f->forgets_panels && i == k && k > 0) status = forget_panel(f, k - 1);
    if (by_hand && k == 0 && f->hints & HINT_PREFETCH) status = hd_prefetch(rt, target->data, target->device);
    if (!status) status = hd_submit(rt, &task, NULL);
    if (!status && k == j) status = hd_flush(rt, target->data);
    f->status = status;
    return !status;
}

static hd_status read_bad_minor(const factorization *f, size_t *bad_minor) {
    hd_view view;
    const hd_status status = hd_acquire(f->on->rt, hd_read(f->bad_minor), &view);
    if (status) return status == HD_ERR_SKIPPED ? HD_OK : status; /* hd_wait will tell which task failed */
    const int64_t *reported = view.ptr;
    *bad_minor = (size_t)*reported;
    return hd_release(f->on->rt, f->bad_minor);
}

const char *tiled_cholesky(const tiling *on, const tile_schedule *schedule, matrix a, size_t *bad_minor) {
    *bad_minor = 0;
    if (!a.rows) return NULL;
    factorization f = {.on = on,
                       .hints = schedule->hints,
                       .forgets_panels = schedule->order == ORDER_RIGHT && hd_rank_count(on->rt) > 1};
    /* Mapped memory is used where it lies, so these few bytes never displace a tile. */
    const hd_data_desc report = {.name = "bad minor", .bytes = sizeof(int64_t), .memory = HD_MEMORY_MAPPED};
    f.status = hd_alloc(on->rt, &report, &f.bad_minor);
    if (!f.status) f.status = tiling_wrap(on, "A", a, schedule->side, &f.a);
    if (!f.status) cholesky_steps(a.rows, schedule, submit_step, &f);
    if (!f.status) f.status = read_bad_minor(&f, bad_minor);
    return tiling_finish(on, f.status, (tiled_matrix[]){f.a, {.whole = f.bad_minor}}, 2);
}
