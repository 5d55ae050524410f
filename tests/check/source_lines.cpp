/* Only compiled: the macros that give source lines must leave C++ and function pointers alone. */
#include <heddle/heddle.h>

template <typename First, typename Second> First first_of(First first, Second) { return first; }

hd_status use_the_macros(hd_runtime *rt, hd_team *team, hd_stream stream, hd_data data, float *x) {
    hd_status (*const copy)(hd_team *, hd_stream, void *, const void *, size_t) = hd_stream_copy;
    const auto submit = &hd_submit;
    const auto sync = [=] { return ::hd_stream_sync(team, stream); };
    hd_launch_desc launch = {};
    launch.touches[0] = {x, sizeof *x, HD_RW};
    hd_task_desc task = {};
    return first_of(hd_stream_launch(team, first_of<hd_stream, int>(stream, 0), &launch),
                    hd_host_touch(team, x, sizeof *x, HD_READ) || copy(team, stream, x, x + 1, 4) ||
                        submit(rt, &task, nullptr) || hd_submit(rt, &task, nullptr) ||
                        hd_acquire(rt, hd_read(data), nullptr) || sync());
}
