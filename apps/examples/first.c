/* clang-format off */
#include <heddle/heddle.h>
#include <stdio.h>

static int scale(const hd_call *call) {
    float *x = hd_ptr(call, 0);
    const float *factor = hd_args(call);
    for (size_t i = 0; i < hd_bytes(call, 0) / sizeof *x; i++) x[i] *= *factor;
    return 0;
}

int main(void) {
    float x[] = {1, 2, 3, 4}, two = 2;
    hd_runtime *rt = NULL;
    hd_data data;
    hd_status status = hd_create(&(hd_config){.devices = "host:2"}, &rt);
    if (!status) status = hd_wrap(rt, &(hd_data_desc){.name = "x", .host = x, .bytes = sizeof x}, &data);
    for (int d = 0; !status && d < hd_device_count(rt); d++)
        status = hd_submit(rt, &(hd_task_desc){.name = "scale", .cpu = scale, .on = hd_on_device(d),
                                               .uses = {hd_rw(data)}, .args = &two, .args_bytes = sizeof two}, NULL);
    if (!status) status = hd_wait(rt);
    if (status) fprintf(stderr, "%s\n", hd_last_error());
    else printf("%g\n", x[3]); /* 16 */
    hd_destroy(rt);
    return status != HD_OK;
}
