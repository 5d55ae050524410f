/* What the library reads: device specs, policies, settings, and the handles of other processes. */
#include "fuzz.h"
#include "ipc_segment.h"
#include "runtime.h"
#include "spec.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static bool is_refusal(hd_status status, const char *topic) {
    return status == HD_ERR_INVALID && strstr(hd_last_error(), topic);
}

/* ---- Device specs. They are only parsed, so no file that they name is opened. ---- */

static void write_part(const spec_part *part, FILE *out) {
    if (part->file) {
        fprintf(out, "host:@%.*s", (int)part->file_length, part->file);
    } else if (part->kind == HD_DEVICE_HOST) {
        fprintf(out, "host:%zu", part->count);
    } else if (part->kind == HD_DEVICE_GPU) {
        fprintf(out, part->gpu == EVERY_GPU ? "cuda" : "cuda:%d", part->gpu);
    } else if (!part->multiprocessors[0]) {
        fprintf(out, "cuda:%d%c%zu", part->gpu, part->kind == HD_DEVICE_SLICE ? '/' : 'x', part->count);
    } else {
        fprintf(out, "cuda:%d", part->gpu);
        for (size_t i = 0; i < part->count; i++)
            fprintf(out, "%c%u", i ? ',' : '/', part->multiprocessors[i]);
    }
}

static char *written(const spec *parsed) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (parsed->automatic) fputs("auto", out);
    for (size_t i = 0; i < parsed->count; i++) {
        if (i) fputc('+', out);
        write_part(&parsed->parts[i], out);
    }
    fclose(out);
    return text;
}

static void run_spec(const char *text, size_t bytes) {
    static spec parsed, again;
    error_write("%s", "");
    const hd_status status = spec_parse(text, &parsed);
    MUST(!status || is_refusal(status, "bad device spec"));
    if (status) return;
    size_t devices = 0;
    for (const spec_part *part = parsed.parts; part < parsed.parts + parsed.count; part++) {
        MUST(part->count >= 1 && part->gpu >= EVERY_GPU);
        MUST(!part->file || (part->file > text && part->file + part->file_length <= text + bytes));
        for (const spec_part *other = parsed.parts; other < part; other++)
            MUST(part->kind == HD_DEVICE_HOST || other->kind == HD_DEVICE_HOST || part->gpu != other->gpu);
        devices += part->count;
    }
    MUST(devices <= HD_MAX_DEVICES && parsed.automatic == !devices);
    char *plain = written(&parsed);
    MUST(spec_parse(plain, &again) == HD_OK && again.count == parsed.count);
    char *plain_again = written(&again);
    MUST(strcmp(plain, plain_again) == 0);
    free(plain_again);
    free(plain);
}

const fuzz_target fuzz_spec = {"spec", run_spec,
                               .seeds = SEEDS("auto", "cuda", "cuda:0,2 + host:4", "cuda:0/4+cuda:1/64,32,16",
                                              "host:@a+b.xml+cuda:0x4")};

/* ---- Policies, for a runtime that is only its three devices' figures ---- */

static void run_policy(const char *text, size_t bytes) {
    enum { DEVICES = 3 };
    static hd_team team = {.device_count = DEVICES};
    static device_load loads[DEVICES] = {{.capability = 1}, {.capability = 2}, {.capability = 4}};
    static hd_runtime rt = {.team = &team, .loads = loads};
    if (!bytes || !*text || strcmp(text, "weighted:calibrate") == 0) return; /* the last would run work */
    team.config.policy = text;
    error_write("%s", "");
    const hd_status status = policy_configure(&rt);
    MUST(!status || is_refusal(status, "policy") || is_refusal(status, "weights"));
    if (status) return;
    const char *name = hd_policy_name(&rt);
    MUST(strcspn(text, ":") == strlen(name) && strncmp(text, name, strlen(name)) == 0);
    MUST(rt.policy.kind == WEIGHTED || strcmp(text, name) == 0);
    if (rt.policy.kind != WEIGHTED) return;
    const double *weights = rt.policy.weights;
    for (int i = 0; i < DEVICES; i++) MUST(weights[i] >= 0);
    MUST(fmax(weights[0], fmax(weights[1], weights[2])) == 1);
}

const fuzz_target fuzz_policy = {
    "policy", run_policy,
    .seeds = SEEDS("round-robin", "dynamic", "earliest-finish", "weighted", "weighted:4,0.5,1e3")};

/* ---- Numbers in the environment ---- */

static hd_team *team_with(const char *name, const char *text) {
    hd_team *team = NULL;
    MUST(setenv(name, text, 1) == 0);
    const hd_status status =
        hd_team_create(&(hd_config){.devices = "host:1", .model = &(hd_model){0}}, &team);
    unsetenv(name);
    MUST(!status || is_refusal(status, name));
    return team;
}

static void run_settings(const char *text, size_t bytes) {
    if (!bytes || !*text) return;
    char *end = NULL;
    hd_team *team = team_with("HEDDLE_TIMEOUT", text);
    const double seconds = strtod(text, &end);
    MUST(!team || (!*end && fabs(team->config.timeout - seconds) <= 1e-12 * seconds + 1e-30));
    hd_team_destroy(team);
    team = team_with("HEDDLE_SHUFFLE", text);
    MUST(!team || (team->config.shuffle == strtoull(text, &end, 10) && !*end));
    hd_team_destroy(team);
}

const fuzz_target fuzz_settings = {"settings", run_settings,
                                   .seeds = SEEDS("30", "0.5", "18446744073709551615")};

/* ---- Handles. Each names a child of this process, which has nothing open but a segment and a pipe. ---- */

enum { SEGMENT_BYTES = 4096 };
static segment_handle genuine;

static void start_exporter(void) {
    int handed[2], lifeline[2];
    MUST(pipe(handed) == 0 && pipe(lifeline) == 0);
    if (fork() == 0) {
        MUST(dup2(lifeline[0], STDIN_FILENO) >= 0 && dup2(handed[1], STDOUT_FILENO) >= 0);
        closefrom(STDERR_FILENO);
        segment made;
        MUST(segment_create(&made, SEGMENT_OF_DATUM, SEGMENT_BYTES) == HD_OK);
        MUST(write(STDOUT_FILENO, &made.handle, sizeof made.handle) == sizeof made.handle);
        _exit(read(STDIN_FILENO, &(char){0}, 1) != 0);
    }
    close(handed[1]);
    MUST(read(handed[0], &genuine, sizeof genuine) == sizeof genuine);
    fuzz_add_seed((char[sizeof genuine + 1]){0}, sizeof genuine + 1);
    fuzz_add_seed((char[sizeof genuine + 1]){1}, sizeof genuine + 1);
}

/* So that damage gets past the checksum, as in a handle whose memory has gone. */
static void seal(segment_handle *handle) {
    uint64_t words[offsetof(segment_handle, checksum) / sizeof(uint64_t)];
    memcpy(words, handle, sizeof words);
    handle->checksum = 0;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        handle->checksum = scramble(handle->checksum ^ words[i]);
}

/* The first byte says whether to seal, and the others which bits of the genuine handle to flip. */
static void run_handle(const char *input, size_t bytes) {
    segment_handle handle = genuine;
    for (size_t i = 1; i < bytes && i <= sizeof handle; i++) ((uint8_t *)&handle)[i - 1] ^= (uint8_t)input[i];
    handle.exporter.id = genuine.exporter.id;
    if (*input & 1) seal(&handle);
    segment opened;
    error_write("%s", "");
    const hd_status status = segment_open(&opened, SEGMENT_OF_DATUM, &handle, SEGMENT_BYTES);
    MUST(!status == (memcmp(&handle, &genuine, sizeof handle) == 0));
    MUST(status ? !opened.head && strstr(hd_last_error(), "handle") : opened.head->token == genuine.token);
    segment_close(&opened);
}

const fuzz_target fuzz_handle = {"handle", run_handle, .start = start_exporter};
