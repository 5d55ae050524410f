// Pulls the program's own CUDA runtime into a link with Heddle's private one.
__global__ void own_kernel() {}

int launch_own_kernel() {
    own_kernel<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
