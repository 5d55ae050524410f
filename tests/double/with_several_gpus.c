/* Runs a command if the machine has two GPUs or more. Otherwise it says why not, and CTest skips the test. */
#include <heddle/streams.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s COMMAND [ARGUMENT...]\n", argv[0]);
        return EXIT_USAGE;
    }
    hd_team *team = NULL;
    const hd_status status = hd_team_create(&(hd_config){.devices = "cuda"}, &team);
    if (status || hd_team_device_count(team) < 2) {
        const bool is_broken = status && status != HD_ERR_UNSUPPORTED;
        printf("%s: this needs two GPUs or more: %s\n", is_broken ? "failed" : "skipped",
               status ? hd_last_error() : "the machine has one");
        hd_team_destroy(team);
        return is_broken ? EXIT_FAILURE : EXIT_SKIPPED;
    }
    hd_team_destroy(team);
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return EXIT_FAILURE;
}
