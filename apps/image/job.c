/* The pictures of a job, and the record of their outcomes. */
#include "job.h"

#include "cli.h"
#include "progress.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const job_filter_names[IMAGE_FILTER_COUNT] = {
    [IMAGE_GRAY] = "gray",           [IMAGE_BLUR] = "blur",     [IMAGE_SOBEL] = "sobel",
    [IMAGE_THRESHOLD] = "threshold", [IMAGE_INVERT] = "invert",
};

bool picture_load(const image_picture *picture, uint8_t *pixels, image_error *error) {
    if (picture->input) return codec_decode(picture->input, &picture->header, pixels, error);
    image_draw_frame(picture->frame, pixels, picture->header.size);
    return true;
}

uint64_t picture_checksum(const uint8_t *pixels, image_size size) {
    return image_checksum((uint64_t)size.width << 32 | size.height, pixels, image_bytes(size));
}

bool picture_store(const image_picture *picture, const uint8_t *pixels, uint64_t *checksum,
                   image_error *error) {
    image_error cause;
    if (picture->output && !codec_encode(picture->output, pixels, picture->header.size, &cause))
        return image_fail(error, "cannot write %s: %s", picture->output, cause.text);
    *checksum = picture_checksum(pixels, picture->header.size);
    return true;
}

bool job_probe(image_job *job, image_picture *picture) {
    image_error error;
    if (!picture->input || codec_probe(picture->input, &picture->header, &error)) return true;
    job_fail(job, picture, error.text);
    return false;
}

/* The depth counts pictures, which may be huge. This keeps their copies within a quarter of the machine's
 * memory: at most two for each link between stages, or when split the picture and two arrays. */
bool job_has_room(const image_job *job, size_t bytes_in_flight, size_t bytes) {
    const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const size_t copies = job->split ? 3 : 2 * (job->filter_count + 1);
    return bytes_in_flight == 0 || bytes_in_flight + bytes <= memory / 4 / copies;
}

static uint64_t pixel_count(const image_picture *picture) {
    return (uint64_t)picture->header.size.width * picture->header.size.height;
}

void job_finish(image_job *job, image_picture *picture, uint64_t checksum) {
    picture->done = true;
    picture->checksum = checksum;
    job->done++;
    job->pixels += pixel_count(picture);
}

void job_fail(image_job *job, image_picture *picture, const char *cause) {
    if (picture->done) {
        picture->done = false;
        job->done--;
        job->pixels -= pixel_count(picture);
    }
    picture->failed = true;
    picture->error = strdup(cause);
    job->failed++;
    progress_clear();
    if (picture->input)
        cli_error("%s: %s", picture->input, cause);
    else
        cli_error("frame %zu: %s", picture->frame, cause);
}

void job_free(image_job *job) {
    for (size_t i = 0; i < job->count; i++) {
        free(job->pictures[i].input);
        free(job->pictures[i].output);
        free(job->pictures[i].error);
    }
    free(job->pictures);
}
