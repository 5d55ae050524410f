/* What the manual's fragments use without declaring it. A fragment's own names hide these. */
#include <heddle/cuda.h>
#include <heddle/ipc.h>
#include <stdio.h>
#include <unistd.h>

extern hd_runtime *rt;
extern hd_team *team;
extern const hd_call *call;
extern hd_data data, grid, matrix, out, part, total, v, x, y;
extern hd_array next, now;
extern hd_stream first, second;
extern hd_event done;
extern void *input, *on_device_0, *on_device_1;
extern size_t bytes;
extern double a, dt, iterations, two;
extern int channel;
extern hd_body add_up, axpy_cpu, axpy_cuda, drift_cuda, encode, kick_cuda, norm_cuda, relax, render,
    scale_cpu, scale_cuda, tile_cpu, tile_cuda, work_cpu, work_cuda;
