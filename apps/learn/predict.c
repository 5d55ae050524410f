#include "predict.h"

#include "cli.h"

#include <math.h>

enum { TINY_LAUNCHES = 64 };

static size_t chunk_words(void) {
    return the_lab.setup.lesson->input * the_lab.n / the_lab.setup.lesson->chunks;
}

static size_t repeats(probe kind) {
    return kind == PROBE_LAUNCHES ? TINY_LAUNCHES : the_lab.setup.lesson->chunks;
}

/* Ops of one kind, back to back, so that their time includes the gap from one to the next. The first two
 * buffers are the lesson's own input and output, as a link's speed depends on where the host's memory lies.
 */
static void run_probe(hd_team *team, probe kind) {
    const size_t words = chunk_words(), bytes = words * sizeof(word);
    word *source = new_buffer(HD_HOST, "source", the_lab.setup.lesson->chunks * words);
    word *sink = new_buffer(HD_HOST, "sink", the_lab.setup.lesson->chunks * words);
    word *in = new_buffer(0, "in", words), *out = new_buffer(0, "out", words);
    const hd_stream first = new_stream(0, "first"), second = new_stream(0, "second");
    if (!source || !sink || !in || !out) return;
    for (size_t i = 0; i < repeats(kind); i++) {
        if (kind == PROBE_LAUNCHES || kind == PROBE_KERNELS)
            CHECK(hd_stream_launch(team, first, filter(out, in, kind == PROBE_KERNELS ? words : 1)));
        if (kind == PROBE_UPLOADS || kind == PROBE_BOTH_WAYS)
            CHECK(hd_stream_copy(team, first, in, source + i * words, bytes));
        if (kind == PROBE_DOWNLOADS || kind == PROBE_BOTH_WAYS)
            CHECK(hd_stream_copy(team, second, sink + i * words, out, bytes));
    }
    CHECK(hd_team_sync(team));
}

/* The speed at which a modelled copy, with its latency, takes that long. */
static double gbps(double microseconds) {
    return 1e-3 * (double)(chunk_words() * sizeof(word)) /
           fmax(microseconds - lesson_model.copy_latency_us, 1);
}

#define PROBE(name, kind)                                                                                    \
    static void name(hd_team *team, size_t n) {                                                              \
        (void)n;                                                                                             \
        run_probe(team, kind);                                                                               \
    }
PROBE(launches, PROBE_LAUNCHES)
PROBE(kernels, PROBE_KERNELS)
PROBE(uploads, PROBE_UPLOADS)
PROBE(downloads, PROBE_DOWNLOADS)
PROBE(both_ways, PROBE_BOTH_WAYS)

exercise_function *const probe_code[PROBES] = {launches, kernels, uploads, downloads, both_ways};

int costs_from_probes(const recording runs[PROBES], measured_costs *costs) {
    double each_us[PROBES];
    for (probe kind = 0; kind < PROBES; kind++) {
        if (runs[kind].log.error[0]) return cli_error("%s", runs[kind].log.error);
        each_us[kind] = recording_us(&runs[kind]) / (double)repeats(kind);
    }
    const lesson *which = the_lab.setup.lesson;
    const double nominal_us =
        which->kernels[LESSON_FILTER].cost_us * (double)chunk_words() / (double)which->n;
    *costs = (measured_costs){.model = {.launch_us = each_us[PROBE_LAUNCHES],
                                        .copy_latency_us = lesson_model.copy_latency_us,
                                        .upload_gbps = gbps(each_us[PROBE_UPLOADS]),
                                        .download_gbps = gbps(each_us[PROBE_DOWNLOADS]),
                                        .duplex_gbps = gbps(each_us[PROBE_BOTH_WAYS])},
                              .kernel_us = each_us[PROBE_KERNELS],
                              .cost_factor = each_us[PROBE_KERNELS] / nominal_us};
    return CLI_OK;
}

int costs_predict(lab_setup setup, const measured_costs *costs, exercise_function *code,
                  double *microseconds) {
    setup.devices = NULL;
    setup.model = &costs->model;
    setup.cost_factor = costs->cost_factor;
    return recording_dry_run(setup, code, microseconds);
}
