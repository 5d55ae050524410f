#include <heddle/tiles.h>

tile_error tiles_load_cpu(bool with_solver) {
    (void)with_solver;
    return "this build is without them; install libopenblas-dev and liblapacke-dev, and build again";
}

tile_engine *tiles_cpu_engine(void) { return NULL; }
