/* --check: the same work as a plain loop on one thread, with no Heddle call. */
#include "job.h"
#include "progress.h"

#include <stdlib.h>

static bool run_sequentially(const image_job *job, const image_picture *picture, uint64_t *checksum,
                             image_error *error) {
    const image_size size = picture->header.size;
    uint8_t *buffers[2] = {malloc(image_bytes(size)), malloc(image_bytes(size))};
    const bool loaded = buffers[0] && buffers[1] ? picture_load(picture, buffers[0], error)
                                                 : image_fail(error, "out of memory for the check");
    if (loaded) {
        for (size_t i = 0; i < job->filter_count; i++)
            image_filter_cpu(job->filters[i], buffers[i % 2], buffers[(i + 1) % 2],
                             (image_band){.size = size});
        *checksum = picture_checksum(buffers[job->filter_count % 2], size);
    }
    free(buffers[0]);
    free(buffers[1]);
    return loaded;
}

void job_check(image_job *job) {
    for (size_t i = 0; i < job->count; i++) {
        image_picture *picture = &job->pictures[i];
        if (!picture->done) continue;
        uint64_t expected = 0;
        image_error error;
        const bool ran = run_sequentially(job, picture, &expected, &error);
        if (!ran || expected != picture->checksum) {
            job->mismatches++;
            job_fail(job, picture, ran ? "the result differs from that of a sequential run" : error.text);
        }
        progress_show("checking", i + 1, job->count);
    }
    progress_clear();
}
