#include "source.h"

#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PERIOD = 200, HIGH_TONE_CYCLES = 90 };

/* The longest that samples wait for their chunk to fill. */
static const double patience_seconds = 0.1;

sample_source source_generator(uint64_t count) { return (sample_source){.file = -1, .to_generate = count}; }

/* A tone that the filter passes and one that it stops. */
static size_t generate(sample_source *source, float *samples, size_t capacity) {
    const uint64_t left = source->to_generate - source->delivered;
    const size_t count = left < capacity ? left : capacity;
    for (size_t i = 0; i < count && i < PERIOD; i++) {
        const double angle = 2 * M_PI * (double)((source->delivered + i) % PERIOD) / PERIOD;
        samples[i] = (float)(sin(angle) + 0.5 * sin(HIGH_TONE_CYCLES * angle));
    }
    for (size_t done = PERIOD; done < count; done *= 2)
        memcpy(samples + done, samples, (count - done < done ? count - done : done) * sizeof *samples);
    source->ended = count == left;
    return count;
}

static int cannot_read(const sample_source *source, int error) {
    return cli_error("%s: cannot read: %s", source->name, strerror(error));
}

static int check_whole(const sample_source *source, uint64_t bytes) {
    const uint64_t extra = bytes % sizeof(float);
    if (!extra) return CLI_OK;
    return cli_error("%s: it ends with %" PRIu64 " of a sample's 4 bytes, after %" PRIu64
                     " whole samples: it is cut short, or is not raw float32",
                     source->name, extra, bytes / sizeof(float));
}

int source_open(sample_source *source, const char *path) {
    const bool is_standard = strcmp(path, "-") == 0;
    *source = (sample_source){.name = is_standard ? "standard input" : path,
                              .file = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC)};
    struct stat found;
    if (source->file < 0 || fstat(source->file, &found) != 0) return cannot_read(source, errno);
    if (S_ISDIR(found.st_mode)) return cannot_read(source, EISDIR);
    source->is_regular_file = S_ISREG(found.st_mode);
    if (!source->is_regular_file) return CLI_OK;
    const off_t start = lseek(source->file, 0, SEEK_CUR); /* standard input may be past a header */
    return start >= 0 && start < found.st_size ? check_whole(source, (uint64_t)(found.st_size - start))
                                               : CLI_OK;
}

/* Adds to *filled. Returns 0 or an errno value. */
static int fill(sample_source *source, unsigned char *bytes, size_t capacity, size_t *filled) {
    const double deadline = cli_seconds() + patience_seconds;
    while (*filled < capacity && !source->ended) {
        struct pollfd input = {.fd = source->file, .events = POLLIN};
        const int ready = poll(&input, 1, (int)ceil(1e3 * fmax(deadline - cli_seconds(), 0)));
        if (ready == 0) break;
        const ssize_t length = ready < 0 ? -1 : read(source->file, bytes + *filled, capacity - *filled);
        if (length < 0 && errno != EINTR && errno != EAGAIN) return errno;
        if (length > 0) *filled += (size_t)length;
        source->ended = length == 0;
    }
    return 0;
}

/* As samples, a header would spoil the results with enormous values. */
static int check_raw(const sample_source *source, const char *start, size_t bytes) {
    if (bytes >= 6 && memcmp(start, "\x93NUMPY", 6) == 0)
        return cli_error(
            "%s: this is a .npy file, not raw float32; write it with array.astype('<f4').tofile(name)",
            source->name);
    if (bytes >= 12 && memcmp(start, "RIFF", 4) == 0 && memcmp(start + 8, "WAVE", 4) == 0)
        return cli_error(
            "%s: this is a WAV file, not raw float32; convert it, as with ffmpeg -i IN -ac 1 -f f32le OUT",
            source->name);
    return CLI_OK;
}

int source_read(sample_source *source, float *samples, size_t capacity, size_t *count) {
    if (source->name) {
        size_t filled = source->partial_bytes;
        memcpy(samples, source->partial, filled);
        const int error = fill(source, (unsigned char *)samples, capacity * sizeof *samples, &filled);
        if (error) return cannot_read(source, error);
        if (!source->delivered && check_raw(source, (const char *)samples, filled)) return CLI_FAILED;
        *count = filled / sizeof *samples;
        source->partial_bytes = filled % sizeof *samples;
        memcpy(source->partial, samples + *count, source->partial_bytes);
    } else {
        *count = generate(source, samples, capacity);
    }
    source->delivered += *count;
    return CLI_OK;
}

int source_check_end(const sample_source *source) {
    return check_whole(source, source->delivered * sizeof(float) + source->partial_bytes);
}

void source_close(sample_source *source) {
    if (source->file >= 0) close(source->file);
    source->file = -1;
}
