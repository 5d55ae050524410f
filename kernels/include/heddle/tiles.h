/* Dense FP64 kernels on row-major tiles: through OpenBLAS and LAPACKE, or cuBLAS and cuSOLVER. The libraries
 * are large, and OpenBLAS starts threads, so they are loaded only on request. */
#ifndef HEDDLE_TILES_H
#define HEDDLE_TILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

/* Its square fits the 32-bit integers of the libraries. */
enum { TILE_MAX_SIDE = 46340 };

typedef struct tile {
    double *at;
    int rows, columns;
    int stride; /* elements from row to row */
} tile;

/* NULL, or why something failed. */
typedef const char *tile_error;

typedef struct tile_engine tile_engine;

/* An engine on the CPU computes in the calling thread. One on a GPU enqueues on its stream, and never waits.
 */
struct tile_engine {
    /* c = a b + keep c; with a `keep` of 0, c is not read */
    tile_error (*multiply)(tile_engine *self, tile c, tile a, tile b, double keep);
    /* c = c - a b' */
    tile_error (*gemm)(tile_engine *self, tile c, tile a, tile b);
    /* c = c - a a', in the lower triangle */
    tile_error (*syrk)(tile_engine *self, tile c, tile a);
    /* b = b inverse(l'), for a lower triangular l */
    tile_error (*trsm)(tile_engine *self, tile b, tile l);
    /* Replaces the lower triangle by its Cholesky factor; what is above becomes unspecified. At a pivot that
     * is not positive, sets `*bad_minor`, if that is still 0, to `first_row` plus the pivot's number from 1.
     */
    tile_error (*potrf)(tile_engine *self, tile a, int64_t first_row, int64_t *bad_minor);
    void (*destroy)(tile_engine *self);
};

/* Call these before making an engine of that kind, from one thread. Only potrf needs the solver. */
tile_error tiles_load_cpu(bool with_solver);
tile_error tiles_load_cuda(bool with_solver);

tile_engine *tiles_cpu_engine(void);
/* For a stream of the current device. */
tile_error tiles_cuda_engine(struct CUstream_st *stream, tile_engine **engine);

/* For programs that call the libraries in their own way: a function of cuBLAS by name, or NULL, and potrf as
 * cuSOLVER does it fastest, which here is on the upper triangle. */
void *tiles_cublas_function(const char *name);
tile_error tiles_cuda_potrf_upper(tile_engine *engine, tile a);

#ifdef __cplusplus
}
#endif
#endif
