/* The `heddle` command. A new command or sample is one row in a table here. */
#include "align/align.h"
#include "bench/bench.h"
#include "cli.h"
#include "devices.h"
#include "image/image.h"
#include "jacobi/jacobi.h"
#include "learn/learn.h"
#include "linalg/linalg.h"
#include "output_file.h"
#include "plan/plan.h"
#include "reduce/reduce.h"
#include "signal/signal.h"
#include "tasks/tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int run_command(int argc, char **argv) {
    static const cli_command samples[] = {
        {"image", "filter a folder of PNG and JPEG images in a pipeline across devices", image_command},
        {"matmul", "multiply two matrices by tiles across devices", matmul_command},
        {"cholesky", "factorize a positive definite matrix by tiles across devices", cholesky_command},
        {"jacobi", "relax a grid that is spread over the devices, with halos", jacobi_command},
        {"reduce", "find the sum, minimum and maximum of an array across devices", reduce_command},
        {"align", "score the best local alignment of two sequences with block tasks", align_command},
        {"tasks", "draw Mandelbrot tiles of uneven cost, and show each device's share", tasks_command},
        {"signal", "filter, decimate and measure a stream of floats in a pipeline", signal_command},
    };
    return cli_dispatch("heddle run", "sample", samples, CLI_COUNT(samples), argc, argv);
}

int main(int argc, char **argv) {
    static const cli_command commands[] = {
        {"devices", "list the devices", devices_command},
        {"run", "run a sample", run_command},
        {"plan", "turn a DOT graph into streams and events, and predict its time", plan_command},
        {"learn", "lessons on streams, events and several GPUs, with exercises", learn_command},
        {"bench", "measure Heddle against bare CUDA and CUDASTF", bench_command},
    };
    /* With CUDA's default of 8 hardware queues, unrelated streams wait for each other. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    if (!leftovers_guard()) return cli_error("cannot start a thread");
    cli_ranks_begin();

    int code = CLI_OK;
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        printf("heddle %s\n", hd_version());
    else
        code = cli_dispatch("heddle", "command", commands, CLI_COUNT(commands), argc, argv);
    return cli_ranks_end(cli_flush() ? CLI_FAILED : code);
}
