#ifndef HEDDLE_TILES_SUBSTITUTE_H
#define HEDDLE_TILES_SUBSTITUTE_H

#include <cuda_runtime_api.h>
#include <heddle/tiles.h>

#ifdef __cplusplus
extern "C" {
#endif

/* tile_engine's trsm, in one launch. */
cudaError_t tiles_substitute(tile b, tile l, cudaStream_t stream);
/* The side of `l` above which it pays to leave a part to cuBLAS, on the current device. */
cudaError_t tiles_substitute_side(int *side);

#ifdef __cplusplus
}
#endif
#endif
