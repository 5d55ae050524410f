/* An exercise's kernels. Their touches and costs follow from their arguments, so a changed one is noticed. */
#include "cli.h"
#include "lab.h"

#include <errno.h>
#include <string.h>
#include <time.h>

enum { KEPT_DESCRIPTIONS = 1024, MOST_LAUNCHES = 10000 };

const char *lab_kernel_name(lesson_kernel kernel) {
    static const char *const names[LESSON_KERNELS] = {"filter", "prepare", "add", "smooth"};
    return names[kernel];
}

static double share_of_device(void) {
    return the_lab.setup.lesson->share > 0 ? the_lab.setup.lesson->share : 1;
}

static double compute_us(const lesson_work *work) {
    const lesson *which = the_lab.setup.lesson;
    return which->kernels[work->kernel].cost_us * the_lab.setup.cost_factor * (double)work->count /
           (double)which->n;
}

static size_t words_from_peers(const lesson_work *work) {
    const lab_buffer *to = lab_buffer_at(work->to);
    const lab_buffer *from = lab_buffer_at(work->from), *other = lab_buffer_at(work->other);
    return (to && from && from->device != to->device ? work->count + 2 * work->row : 0) +
           (to && other && other->device != to->device ? work->count : 0);
}

/* ---- Bodies ---- */

static int compute_on_cpu(const hd_call *call, lesson_work work) {
    const kernel_role *role = &the_lab.setup.lesson->kernels[work.kernel];
    const int device = hd_call_device(call);
    const lab_buffer *to = lab_buffer_at(work.to);
    if (device == HD_HOST) return hd_fail(call, "the work must be done on a device, not on the host");
    if (role->devices && !(role->devices >> device & 1))
        return hd_fail(call, "in this lesson it must run on device %d", __builtin_ctz(role->devices));
    if (to && to->device != device)
        return hd_fail(call, "it writes '%s', which is on device %d, so it needs a stream of that device",
                       to->name, to->device);
    const double end = cli_seconds() + 1e-6 * compute_us(&work);
    lesson_work_cpu(work);
    if (the_lab.setup.model) { /* then all bodies run on one thread */
        the_lab.log.computed[work.kernel] += work.count;
        the_lab.log.read_from_peers += words_from_peers(&work);
        return 0;
    }
    /* As on a GPU, it lasts at least as long as it costs. */
    const struct timespec until = {(time_t)end, (long)(1e9 * (end - (double)(time_t)end))};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) continue;
    return 0;
}

static int compute_on_gpu(const hd_call *call, lesson_work work) {
#if HEDDLE_HAVE_CUDA
    const double multiprocessors = share_of_device() * the_lab.multiprocessors[hd_call_device(call)];
    return lesson_work_cuda(work, (unsigned)multiprocessors, (uint64_t)(1e3 * compute_us(&work)),
                            hd_cuda_stream(call));
#else
    return hd_fail(call, "this build has no CUDA version of %s", lab_kernel_name(work.kernel));
#endif
}

static int launch_cpu(const hd_call *call) {
    return compute_on_cpu(call, *(const lesson_work *)hd_args(call));
}
static int launch_cuda(const hd_call *call) {
    return compute_on_gpu(call, *(const lesson_work *)hd_args(call));
}

static int task_body(const hd_call *call, int (*compute)(const hd_call *, lesson_work)) {
    lesson_work work = *(const lesson_work *)hd_args(call);
    work.from = hd_ptr(call, 0);
    work.to = hd_ptr(call, 1);
    if (hd_bytes(call, 0) < work.count * sizeof(word) || hd_bytes(call, 1) < work.count * sizeof(word))
        return hd_fail(call, "uses 0 and 1 must have %zu words each", work.count);
    return compute(call, work);
}

static int task_cpu(const hd_call *call) { return task_body(call, compute_on_cpu); }
static int task_cuda(const hd_call *call) { return task_body(call, compute_on_gpu); }

/* ---- Descriptions ---- */

static hd_launch_desc describe_launch(const lesson_work *work) {
    const size_t bytes = work->count * sizeof(word), row_bytes = work->row * sizeof(word);
    const double peer_us = 1e-3 * (double)(words_from_peers(work) * sizeof(word)) / lesson_model.peer_gbps;
    hd_launch_desc launch = {
        .name = lab_kernel_name(work->kernel),
        .cpu = launch_cpu,
        .cuda = launch_cuda,
        .args = work,
        .args_bytes = sizeof *work,
        .touches = {{work->from - work->row, bytes + 2 * row_bytes, HD_READ}, {work->to, bytes, HD_WRITE}},
        .cost = compute_us(work) + peer_us,
        .share = share_of_device()};
    if (work->other) launch.touches[2] = (hd_touch){work->other, bytes, HD_READ};
    return launch;
}

static hd_task_desc describe_task(const lesson_work *work) {
    return (hd_task_desc){.name = lab_kernel_name(work->kernel),
                          .cpu = task_cpu,
                          .cuda = task_cuda,
                          .args = work,
                          .args_bytes = sizeof *work,
                          .cost = compute_us(work)};
}

typedef struct description {
    lesson_work work;
    hd_launch_desc launch;
} description;

static description *keep(lesson_work work) {
    static description kept[KEPT_DESCRIPTIONS];
    static size_t count;
    description *place = &kept[count++ % KEPT_DESCRIPTIONS];
    place->work = work;
    place->launch = describe_launch(&place->work);
    return place;
}

const hd_launch_desc *given_filter(word *to, const word *from, size_t words) {
    return &keep((lesson_work){.kernel = LESSON_FILTER, .to = to, .from = from, .count = words})->launch;
}

const hd_launch_desc *given_prepare(word *to, const word *from, size_t words) {
    return &keep((lesson_work){.kernel = LESSON_PREPARE, .to = to, .from = from, .count = words})->launch;
}

const hd_launch_desc *given_add(word *to, const word *a, const word *b, size_t words) {
    return &keep((lesson_work){.kernel = LESSON_ADD, .to = to, .from = a, .other = b, .count = words})
                ->launch;
}

const hd_launch_desc *given_smooth(word *to, const word *from, size_t rows, size_t row) {
    const lesson_work work = {
        .kernel = LESSON_SMOOTH, .to = to, .from = from, .count = rows * row, .row = row};
    return &keep(work)->launch;
}

hd_task_desc given_filter_task(size_t words) {
    return describe_task(&keep((lesson_work){.kernel = LESSON_FILTER, .count = words})->work);
}

/* ---- Vetting ---- */

static hd_status vet_range(const lesson_work *work, const word *at, size_t margin, bool is_input) {
    const char *kernel = lab_kernel_name(work->kernel);
    const lab_buffer *buffer = lab_buffer_at(at);
    if (!buffer) return lab_refuse("%s was given memory that is in no buffer from new_buffer", kernel);
    if (buffer->device == HD_HOST)
        return lab_refuse("%s needs memory of a device, and '%s' is on the host", kernel, buffer->name);
    const size_t offset = (size_t)(at - buffer->at);
    if (offset < margin) return lab_refuse("%s would read before the start of '%s'", kernel, buffer->name);
    if (work->count > buffer->words - offset || margin > buffer->words - offset - work->count)
        return lab_refuse("%s would run past the end of '%s': it needs %zu words from word %zu, of %zu",
                          kernel, buffer->name, work->count + margin, offset, buffer->words);
    const bool overlaps = is_input && lab_buffer_at(work->to) == buffer &&
                          work->to < at + work->count + margin && at - margin < work->to + work->count;
    if (overlaps && (margin || at != work->to))
        return lab_refuse("%s would overwrite words of '%s' that it has yet to read", kernel, buffer->name);
    return HD_OK;
}

static hd_status vet_work(const lesson_work *work) {
    const char *kernel = lab_kernel_name(work->kernel);
    if (!the_lab.setup.lesson->kernels[work->kernel].amount)
        return lab_refuse("%s is not a kernel of this lesson", kernel);
    if (!work->count)
        return lab_refuse("%s was given no words; skip a launch that has nothing to do", kernel);
    if (the_lab.log.launches >= MOST_LAUNCHES)
        return lab_refuse("an exercise may launch %d kernels", MOST_LAUNCHES);
    return HD_OK;
}

static bool is_work(const void *args, size_t bytes) {
    return args && bytes == sizeof(lesson_work) && ((const lesson_work *)args)->kernel < LESSON_KERNELS;
}

static bool is_unchanged(const hd_launch_desc *launch) {
    if (!launch || launch->cpu != launch_cpu || !is_work(launch->args, launch->args_bytes)) return false;
    const hd_launch_desc right = describe_launch(launch->args);
    return launch->cost == right.cost && launch->share == right.share && !launch->more_touch_count &&
           memcmp(launch->touches, right.touches, sizeof right.touches) == 0;
}

static hd_status count_launch(hd_status status) {
    the_lab.log.launches += !status;
    return status;
}

hd_status given_launch(hd_team *team, hd_stream stream, const hd_launch_desc *launch, size_t size) {
    if (the_lab.setup.lesson->uses_tasks) return lab_refuse("this lesson is about tasks: use hd_submit");
    if (team != the_lab.team) return lab_refuse("kernels must run on the team that the exercise was given");
    if (!is_unchanged(launch))
        return lab_refuse(
            "only the lesson's kernels may be launched, with their touches and costs unchanged");
    const lesson_work *work = launch->args;
    hd_status status = vet_work(work);
    if (!status) status = vet_range(work, work->to, 0, false);
    if (!status) status = vet_range(work, work->from, work->row, true);
    if (!status && work->kernel == LESSON_ADD) status = vet_range(work, work->other, 0, true);
    return status ? status : count_launch(hd_stream_launch_sized(team, stream, launch, size));
}

hd_status given_submit(hd_runtime *rt, const hd_task_desc *task, size_t size, hd_task *handle) {
    if (!the_lab.setup.lesson->uses_tasks)
        return lab_refuse("this lesson is about streams and events by hand; tasks come in lesson %d",
                          LESSON_COUNT);
    if (rt != the_lab.rt) return lab_refuse("tasks must go to the_runtime()");
    if (!task || task->cpu != task_cpu || !is_work(task->args, task->args_bytes) || task->block ||
        task->cost != describe_task(task->args).cost)
        return lab_refuse("only the lesson's tasks may be submitted, with their bodies and costs unchanged");
    const hd_status status = vet_work(task->args);
    return status ? status : count_launch(hd_submit_sized(rt, task, size, handle));
}
