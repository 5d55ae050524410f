/* The pictures of a job, and the record of their outcomes. */
#include "job.h"

#include "cli.h"
#include "progress.h"

#include <stdlib.h>
#include <string.h>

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
