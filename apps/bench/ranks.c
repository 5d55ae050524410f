#include "ranks.h"

#include "compare.h"
#include "mpi/module.h"

#include <string.h>

#if HEDDLE_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

double bench_now_together(void) {
    if (cli_mpi()) cli_mpi()->barrier();
    return bench_now();
}

bench_error bench_settle(hd_runtime *rt, hd_status status) {
    if (!cli_mpi() || !status) return cli_share_error(bench_heddle_error(status));
    char error[1024];
    snprintf(error, sizeof error, "%s", hd_last_error());
    /* Where one rank has stopped early, this wait is how the runtime tells the others. */
    (void)hd_wait(rt);
    return cli_share_error(error);
}

/* Above 0, or 0 for no GPU. CUDA's numbers would not do: each rank may see other GPUs under them. */
static int64_t gpu_identity(int gpu) {
#if HEDDLE_HAVE_CUDA
    struct cudaDeviceProp properties;
    if (gpu < 0 || cudaGetDeviceProperties(&properties, gpu)) return 0;
    uint64_t halves[2];
    memcpy(halves, &properties.uuid, sizeof halves);
    return (int64_t)((halves[0] ^ halves[1]) >> 1 | 1);
#else
    (void)gpu;
    return 0;
#endif
}

/* Counts the different GPUs that ranks have as their first. Each round finds one and strikes it out. */
static int count_gpus(hd_runtime *rt) {
    int64_t own = gpu_identity(bench_first_gpu(rt));
    for (int count = 0;; count++) {
        int64_t highest = own;
        cli_mpi()->combine(HD_MAX, &highest, 1);
        if (!highest) return count;
        if (own == highest) own = 0;
    }
}

void bench_print_ranks(hd_runtime *rt, FILE *to) {
    if (!cli_mpi()) return;
    const int ranks = cli_rank_count(), gpus = count_gpus(rt);
    if (cli_rank() > 0) return;
    if (gpus && gpus < ranks)
        fprintf(to, "%d ranks that share %d GPU%s, so this measures the exchange and not a speed-up", ranks,
                gpus, gpus == 1 ? "" : "s");
    else
        fprintf(to, "%d ranks, each with %s of its own", ranks, gpus ? "a GPU" : "host devices");
    fprintf(to, "; route: %s\n", hd_ranks_route(rt));
}
