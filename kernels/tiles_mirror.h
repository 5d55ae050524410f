#ifndef HEDDLE_TILES_MIRROR_H
#define HEDDLE_TILES_MIRROR_H

#include <cuda_runtime_api.h>
#include <heddle/tiles.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Copies the lower triangle of a square tile to the upper one, transposed. */
cudaError_t tiles_mirror_up(tile a, cudaStream_t stream);
/* The other way. It also passes on cuSOLVER's `info`, as tile_engine's potrf describes. */
cudaError_t tiles_mirror_down(tile a, const int *info, int64_t first_row, int64_t *bad_minor,
                              cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
