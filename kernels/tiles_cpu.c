/* Tiles through OpenBLAS and LAPACKE. */
#include "tiles_library.h"

#include <cblas.h>
#include <heddle/tiles.h>
#include <lapacke.h>

static struct {
    LIBRARY_POINTER(openblas_set_num_threads);
    LIBRARY_POINTER(cblas_dgemm);
    LIBRARY_POINTER(cblas_dsyrk);
    LIBRARY_POINTER(cblas_dtrsm);
    LIBRARY_POINTER(LAPACKE_dpotrf_work);
} api;

tile_error tiles_load_cpu(bool with_solver) {
    /* Global, so that LAPACKE calls this one whichever LAPACK the system prefers. */
    void *blas = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_GLOBAL);
    if (!blas || !LIBRARY_FIND(blas, api, openblas_set_num_threads) ||
        !LIBRARY_FIND(blas, api, cblas_dgemm) || !LIBRARY_FIND(blas, api, cblas_dsyrk) ||
        !LIBRARY_FIND(blas, api, cblas_dtrsm))
        return dlerror();
    api.openblas_set_num_threads(1); /* the tasks are the parallelism */
    if (!with_solver) return NULL;
    void *solver = dlopen("liblapacke.so.3", RTLD_LAZY | RTLD_LOCAL);
    return solver && LIBRARY_FIND(solver, api, LAPACKE_dpotrf_work) ? NULL : dlerror();
}

static tile_error multiply(tile_engine *self, tile c, tile a, tile b, double keep) {
    (void)self;
    api.cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, c.rows, c.columns, a.columns, 1, a.at,
                    a.stride, b.at, b.stride, keep, c.at, c.stride);
    return NULL;
}

static tile_error gemm(tile_engine *self, tile c, tile a, tile b) {
    (void)self;
    api.cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, c.rows, c.columns, a.columns, -1, a.at, a.stride,
                    b.at, b.stride, 1, c.at, c.stride);
    return NULL;
}

static tile_error syrk(tile_engine *self, tile c, tile a) {
    (void)self;
    api.cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, c.rows, a.columns, -1, a.at, a.stride, 1, c.at,
                    c.stride);
    return NULL;
}

static tile_error trsm(tile_engine *self, tile b, tile l) {
    (void)self;
    api.cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, b.rows, b.columns, 1,
                    l.at, l.stride, b.at, b.stride);
    return NULL;
}

/* The lower triangle by rows is the upper one by columns, and in that order LAPACKE makes no copy. */
static tile_error potrf(tile_engine *self, tile a, int64_t first_row, int64_t *bad_minor) {
    (void)self;
    const lapack_int info = api.LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', a.rows, a.at, a.stride);
    if (info > 0 && !*bad_minor) *bad_minor = first_row + info;
    return info < 0 ? "LAPACKE refused an argument" : NULL;
}

static void destroy(tile_engine *self) { (void)self; }

tile_engine *tiles_cpu_engine(void) {
    static tile_engine stateless = {multiply, gemm, syrk, trsm, potrf, destroy};
    return &stateless;
}
