// Compiles only with a recent enough nvcc and a host compiler that it accepts.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1204
#error "this CUDA Toolkit is older than 12.4"
#endif

__global__ void probe() {}
