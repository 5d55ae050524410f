/* Tiles through cuBLAS and cuSOLVER. These work by columns, so they see each tile transposed. */
#include "tiles_library.h"
#include "tiles_mirror.h"
#include "tiles_substitute.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct cuda_engine {
    tile_engine base;
    cudaStream_t stream;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    int *info;
    double *workspace;
    int workspace_elements;
    int solve_leaf;
} cuda_engine;

static const double one = 1, minus_one = -1;

static void *blas_library;

static struct {
    LIBRARY_POINTER(cublasCreate);
    LIBRARY_POINTER(cublasDestroy);
    LIBRARY_POINTER(cublasSetStream);
    LIBRARY_POINTER(cublasGetStatusString);
    LIBRARY_POINTER(cublasDgemm);
    LIBRARY_POINTER(cublasDsyrk);

    LIBRARY_POINTER(cusolverDnCreate);
    LIBRARY_POINTER(cusolverDnDestroy);
    LIBRARY_POINTER(cusolverDnSetStream);
    LIBRARY_POINTER(cusolverDnDpotrf_bufferSize);
    LIBRARY_POINTER(cusolverDnDpotrf);
} api;

/* Wherever the loader finds it, or else in the toolkit that this was built with. */
static void *open_library(const char *name) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library) return library;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", TILES_TOOLKIT_FOLDER, name);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

tile_error tiles_load_cuda(bool with_solver) {
    void *blas = blas_library = open_library("libcublas.so." LIBRARY_TEXT(CUBLAS_VER_MAJOR));
    if (!blas || !LIBRARY_FIND(blas, api, cublasCreate) || !LIBRARY_FIND(blas, api, cublasDestroy) ||
        !LIBRARY_FIND(blas, api, cublasSetStream) || !LIBRARY_FIND(blas, api, cublasGetStatusString) ||
        !LIBRARY_FIND(blas, api, cublasDgemm) || !LIBRARY_FIND(blas, api, cublasDsyrk))
        return dlerror();
    if (!with_solver) return NULL;
    void *solver = open_library("libcusolver.so." LIBRARY_TEXT(CUSOLVER_VER_MAJOR));
    if (!solver || !LIBRARY_FIND(solver, api, cusolverDnCreate) ||
        !LIBRARY_FIND(solver, api, cusolverDnDestroy) || !LIBRARY_FIND(solver, api, cusolverDnSetStream) ||
        !LIBRARY_FIND(solver, api, cusolverDnDpotrf_bufferSize) ||
        !LIBRARY_FIND(solver, api, cusolverDnDpotrf))
        return dlerror();
    return NULL;
}

void *tiles_cublas_function(const char *name) { return blas_library ? dlsym(blas_library, name) : NULL; }

static tile_error from_cuda(cudaError_t error) { return error ? cudaGetErrorString(error) : NULL; }

static tile_error from_blas(cublasStatus_t status) {
    return status ? api.cublasGetStatusString(status) : NULL;
}

static tile_error from_solver(cusolverStatus_t status) {
    static _Thread_local char text[48];
    if (!status) return NULL;
    snprintf(text, sizeof text, "cuSOLVER failed with status %d", (int)status);
    return text;
}

static cublasHandle_t blas_of(tile_engine *self) { return ((cuda_engine *)self)->blas; }

static tile_error multiply(tile_engine *self, tile c, tile a, tile b, double keep) {
    return from_blas(api.cublasDgemm(blas_of(self), CUBLAS_OP_N, CUBLAS_OP_N, c.columns, c.rows, a.columns,
                                     &one, b.at, b.stride, a.at, a.stride, &keep, c.at, c.stride));
}

static tile_error gemm(tile_engine *self, tile c, tile a, tile b) {
    return from_blas(api.cublasDgemm(blas_of(self), CUBLAS_OP_T, CUBLAS_OP_N, c.columns, c.rows, a.columns,
                                     &minus_one, b.at, b.stride, a.at, a.stride, &one, c.at, c.stride));
}

static tile_error syrk(tile_engine *self, tile c, tile a) {
    return from_blas(api.cublasDsyrk(blas_of(self), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, c.rows, a.columns,
                                     &minus_one, a.at, a.stride, &one, c.at, c.stride));
}

static tile block_of(tile whole, int row, int column, int rows, int columns) {
    return (tile){whole.at + (size_t)row * (size_t)whole.stride + column, rows, columns, whole.stride};
}

/* By halves, so that most of the work is gemm's. cuBLAS's own solve reaches a quarter of gemm's speed. */
static tile_error trsm(tile_engine *self, tile b, tile l) {
    const int leaf = ((cuda_engine *)self)->solve_leaf;
    if (l.rows <= leaf) return from_cuda(tiles_substitute(b, l, ((cuda_engine *)self)->stream));
    const int first = (l.rows + leaf - 1) / leaf / 2 * leaf, rest = l.rows - first;
    const tile left = block_of(b, 0, 0, b.rows, first), right = block_of(b, 0, first, b.rows, rest);
    tile_error error = trsm(self, left, block_of(l, 0, 0, first, first));
    if (!error) error = gemm(self, right, left, block_of(l, first, 0, rest, first));
    return error ? error : trsm(self, right, block_of(l, first, first, rest, rest));
}

/* Only a larger tile than any before it frees, which waits for the device. */
static tile_error reserve_workspace(cuda_engine *self, int elements) {
    if (elements <= self->workspace_elements) return NULL;
    cudaError_t error = self->workspace ? cudaFree(self->workspace) : cudaSuccess;
    self->workspace = NULL;
    if (!error) error = cudaMalloc((void **)&self->workspace, (size_t)elements * sizeof(double));
    self->workspace_elements = error ? 0 : elements;
    return from_cuda(error);
}

tile_error tiles_cuda_potrf_upper(tile_engine *engine, tile a) {
    cuda_engine *self = (cuda_engine *)engine;
    int elements = 0;
    tile_error error = from_solver(api.cusolverDnDpotrf_bufferSize(self->solver, CUBLAS_FILL_MODE_LOWER,
                                                                   a.rows, a.at, a.stride, &elements));
    if (!error) error = reserve_workspace(self, elements > 0 ? elements : 1);
    if (error) return error;
    return from_solver(api.cusolverDnDpotrf(self->solver, CUBLAS_FILL_MODE_LOWER, a.rows, a.at, a.stride,
                                            self->workspace, self->workspace_elements, self->info));
}

static tile_error potrf(tile_engine *engine, tile a, int64_t first_row, int64_t *bad_minor) {
    const cuda_engine *self = (cuda_engine *)engine;
    tile_error error = from_cuda(tiles_mirror_up(a, self->stream));
    if (!error) error = tiles_cuda_potrf_upper(engine, a);
    return error ? error : from_cuda(tiles_mirror_down(a, self->info, first_row, bad_minor, self->stream));
}

static void destroy(tile_engine *engine) {
    cuda_engine *self = (cuda_engine *)engine;
    if (self->solver) (void)api.cusolverDnDestroy(self->solver);
    if (self->blas) (void)api.cublasDestroy(self->blas);
    (void)cudaFree(self->workspace);
    (void)cudaFree(self->info);
    free(self);
}

static tile_error add_solver(cuda_engine *self) {
    tile_error error = from_solver(api.cusolverDnCreate(&self->solver));
    if (!error) error = from_solver(api.cusolverDnSetStream(self->solver, self->stream));
    return error ? error : from_cuda(cudaMalloc((void **)&self->info, sizeof *self->info));
}

tile_error tiles_cuda_engine(struct CUstream_st *stream, tile_engine **engine) {
    cuda_engine *self = malloc(sizeof *self);
    if (!self) return "out of memory";
    *self = (cuda_engine){.base = {multiply, gemm, syrk, trsm, potrf, destroy}, .stream = stream};
    tile_error error = from_blas(api.cublasCreate(&self->blas));
    if (!error) error = from_blas(api.cublasSetStream(self->blas, stream));
    if (!error) error = from_cuda(tiles_substitute_side(&self->solve_leaf));
    if (!error && api.cusolverDnDpotrf) error = add_solver(self);
    if (error)
        destroy(&self->base);
    else
        *engine = &self->base;
    return error;
}
