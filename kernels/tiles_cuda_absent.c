#include <heddle/tiles.h>

static const char absent[] = "this build is without them; install the whole CUDA Toolkit, and build again";

tile_error tiles_load_cuda(bool with_solver) {
    (void)with_solver;
    return absent;
}

tile_error tiles_cuda_engine(struct CUstream_st *stream, tile_engine **engine) {
    (void)stream;
    (void)engine;
    return absent;
}
