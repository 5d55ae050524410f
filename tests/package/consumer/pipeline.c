/* A user's program: numbers pass two stages on two devices. */
#include <heddle/heddle.h>
#include <stdio.h>

enum { ITEMS = 8 };

static int multiply(const hd_call *call) {
    const int *in = hd_ptr(call, HD_STAGE_IN);
    const int *factor = hd_args(call);
    int *out = hd_ptr(call, HD_STAGE_OUT);
    *out = *in * *factor;
    return 0;
}

static hd_status print_products(hd_pipeline *pipeline, const int *numbers) {
    hd_status status = HD_OK;
    for (int i = 0; !status && i < ITEMS; i++)
        status = hd_pipeline_push(pipeline, &(hd_item){.input = &numbers[i], .bytes = sizeof *numbers});
    for (int i = 0; !status && i < ITEMS; i++) {
        hd_result result;
        status = hd_pipeline_pop(pipeline, &result);
        if (status) break;
        if (result.error) puts(result.error);
        if (result.output) printf("%d%c", *(const int *)result.output, i + 1 < ITEMS ? ' ' : '\n');
    }
    return status;
}

int main(void) {
    const int numbers[ITEMS] = {1, 2, 3, 4, 5, 6, 7, 8}, two = 2, three = 3;
    const hd_stage stages[] = {
        {.name = "double", .cpu = multiply, .on = hd_on_device(0), .args = &two, .args_bytes = sizeof two},
        {.name = "triple",
         .cpu = multiply,
         .on = hd_on_device(1),
         .args = &three,
         .args_bytes = sizeof three},
    };
    const hd_pipeline_desc desc = {.stages = stages, .stage_count = 2, .depth = ITEMS};
    hd_runtime *rt = NULL;
    hd_pipeline *pipeline = NULL;
    hd_status status = hd_create(&(hd_config){.devices = "host:2"}, &rt);
    if (!status) status = hd_pipeline_create(rt, &desc, &pipeline);
    if (!status) status = print_products(pipeline, numbers);
    if (status) fprintf(stderr, "%s\n", hd_last_error());
    hd_pipeline_destroy(pipeline);
    hd_destroy(rt);
    return status != HD_OK;
}
