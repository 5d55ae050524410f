/* Speeds in multiply-adds a second, from the best of a few short trials on a stream of each device. */
#include "calibrate.h"

#include "team.h"

#include <heddle/calibrate_kernels.h>
#include <math.h>

/* A trial lasts about half a millisecond. The first also loads the kernel, and so is never the best. */
enum { TRIALS = 4, CPU_ROUNDS = 1 << 17, CUDA_ROUNDS = 6144 };

typedef struct trial {
    float *result;
    unsigned multiprocessors;
} trial;

static int trial_cpu(const hd_call *call) {
    const trial *const self = hd_args(call);
    calibrate_cpu(self->result, CPU_ROUNDS);
    return 0;
}

static int trial_cuda(const hd_call *call) {
    const trial *const self = hd_args(call);
    const int error = calibrate_cuda(self->result, CUDA_ROUNDS, self->multiprocessors, hd_cuda_stream(call));
    return error ? hd_fail(call, "its kernel cannot run (CUDA error %d): give weights instead", error) : 0;
}

/* All are enqueued before any is awaited, so that the device does not wait for the host between two marks. */
static hd_status run_trials(hd_team *team, hd_stream line, const hd_event *marks, const trial *args) {
    const hd_launch_desc launch = {.name = "calibration",
                                   .cpu = trial_cpu,
                                   .cuda = trial_cuda,
                                   .args = args,
                                   .args_bytes = sizeof *args};
    hd_status status = hd_stream_record(team, line, marks[0]);
    for (int i = 1; !status && i <= TRIALS; i++) {
        status = hd_stream_launch(team, line, &launch);
        if (!status) status = hd_stream_record(team, line, marks[i]);
    }
    return status ? status : hd_stream_sync(team, line);
}

static hd_status shortest_trial(hd_team *team, int number, unsigned multiprocessors, double *shortest) {
    hd_stream line = {0};
    hd_event marks[TRIALS + 1] = {{0}};
    void *result = NULL;
    hd_status status = hd_mem_alloc(team, number, sizeof(float), &result);
    if (!status) status = hd_stream_create(team, number, 0, &line);
    for (int i = 0; !status && i <= TRIALS; i++) status = hd_event_create(team, number, &marks[i]);
    if (!status) status = run_trials(team, line, marks, &(trial){result, multiprocessors});
    *shortest = INFINITY;
    for (int i = 0; !status && i < TRIALS; i++) {
        double seconds = 0;
        status = hd_event_elapsed(team, marks[i], marks[i + 1], &seconds);
        if (seconds > 0) *shortest = fmin(*shortest, seconds);
    }
    for (int i = 0; i <= TRIALS && marks[i].id; i++) hd_event_destroy(team, marks[i]);
    if (line.id) hd_stream_destroy(team, line);
    hd_mem_free(team, result);
    return status;
}

/* A host device computes on all of its streams at once, as far as its share of the cores goes. */
static double cores_of(const hd_team *team, int number) {
    int sharing = 0;
    for (int other = 0; other < team->device_count; other++)
        sharing += team->devices[other]->info.kind == HD_DEVICE_HOST;
    return fmin((double)team->devices[number]->backend->task_streams, (double)team->core_count / sharing);
}

hd_status calibrate_devices(hd_team *team, double *speeds) {
    for (int number = 0; number < hd_team_device_count(team); number++) {
        hd_device_info info;
        double seconds = 0;
        hd_status status = hd_team_device(team, number, &info);
        if (!status) status = shortest_trial(team, number, (unsigned)info.multiprocessors, &seconds);
        if (status) return status;
        if (isinf(seconds))
            return error_set(HD_ERR_UNSUPPORTED, "the clock of device %d is too coarse to calibrate it",
                             number);
        const double work = info.kind == HD_DEVICE_HOST
                                ? cores_of(team, number) * CPU_ROUNDS * CALIBRATE_CPU_WIDTH
                                : (double)info.multiprocessors * CUDA_ROUNDS * CALIBRATE_CUDA_WIDTH;
        speeds[number] = work / seconds;
    }
    return HD_OK;
}
