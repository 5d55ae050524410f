/* cuBLAS in a recording. It is loaded at run time, so that the other cases run without it. */
#include "recorded.h"

#include <heddle/cuda.h>

#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#include <dlfcn.h>

#define TEXT_OF(token) #token
#define TEXT(macro) TEXT_OF(macro)
#define FIND(library, function) (*(void **)&blas.function = dlsym(library, TEXT(function)))

enum { SIDE = 128, CELLS = SIDE * SIDE, PRODUCTS = 4, TERMS = STRETCH / PRODUCTS };

static struct {
    __typeof__(cublasCreate) *cublasCreate;
    __typeof__(cublasDestroy) *cublasDestroy;
    __typeof__(cublasSetStream) *cublasSetStream;
    __typeof__(cublasDgemm) *cublasDgemm;
} blas;

/* It stays loaded, for the handles last as long as the runtime. */
static bool load_cublas(void) {
    void *library = dlopen("libcublas.so." TEXT(CUBLAS_VER_MAJOR), RTLD_NOW);
    if (library && FIND(library, cublasCreate) && FIND(library, cublasDestroy) &&
        FIND(library, cublasSetStream) && FIND(library, cublasDgemm))
        return true;
    print_message("no cuBLAS: %s\n", dlerror());
    return false;
}

static int make_handle(void *context, int device, cudaStream_t stream, void **instance) {
    (void)context, (void)device;
    return blas.cublasCreate((cublasHandle_t *)instance) || blas.cublasSetStream(*instance, stream);
}

static void end_handle(void *context, int device, void *instance) {
    (void)context, (void)device;
    (void)blas.cublasDestroy(instance);
}

typedef struct gemm {
    hd_state handles;
    double alpha;
} gemm;

/* Use 2 += alpha * use 0 * use 1, by columns. */
static int accumulate_product(const hd_call *call) {
    const gemm *args = hd_args(call);
    cublasHandle_t handle = hd_state_of(call, args->handles);
    const double beta = 1;
    return !handle ||
           blas.cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &args->alpha, hd_ptr(call, 0),
                            SIDE, hd_ptr(call, 1), SIDE, &beta, hd_ptr(call, 2), SIDE);
}

typedef struct square {
    hd_data data;
    double *host;
} square;

/* Small integers, so that every order of summation is exact. Seed 0 gives zeros. */
static square new_square(const fixture *t, uint64_t seed) {
    double *host = host_memory(CELLS * sizeof *host);
    for (size_t i = 0; seed && i < CELLS; i++) host[i] = noise(scramble(seed), i) % 7;
    return (square){new_data(t, (hd_data_desc){.host = host, .bytes = CELLS * sizeof *host}), host};
}

static void assert_product(const double *a, const double *b, double times, const double *c) {
    for (size_t i = 0; i < CELLS; i++) {
        double expected = 0;
        for (size_t k = 0; k < SIDE; k++) expected += a[k * SIDE + i % SIDE] * b[i / SIDE * SIDE + k];
        if (c[i] != times * expected) FAIL("cell %zu is %g, not %g", i, c[i], times * expected);
    }
}

TEST(independent_products_use_the_handles_of_their_streams) {
    skip_unless(is_gpu(t, 0) && load_cublas());
    gemm args = {.alpha = 1};
    OK(hd_state_register(t->rt, &(hd_state_desc){make_handle, end_handle, .per_stream = 1}, &args.handles));
    /* Each further context would load the library's kernels again. */
    const int devices = device_info(t, 0).kind == HD_DEVICE_SLICE && t->devices > 1 && is_gpu(t, 1) ? 2 : 1;
    const square a = new_square(t, 1);
    square b[PRODUCTS], c[PRODUCTS];
    for (size_t i = 0; i < PRODUCTS; i++) b[i] = new_square(t, 2 + i), c[i] = new_square(t, 0);
    OK(hd_recording_begin(t->rt));
    for (int i = 0; i < PRODUCTS * TERMS; i++) {
        const hd_task_desc desc = {
            .name = "gemm",
            .cuda = accumulate_product,
            .on = hd_on_device(i % devices),
            .uses = {hd_read(a.data), hd_read(b[i % PRODUCTS].data), hd_rw(c[i % PRODUCTS].data)},
            .args = &args,
            .args_bytes = sizeof args};
        OK(hd_submit(t->rt, &desc, NULL));
    }
    const hd_recording recording = end_recording(t);
    const hd_counters before = counters(t, HD_ALL_DEVICES);
    replay_times(t, recording, 2);
    args.alpha = 10;
    OK(hd_recording_set_named_args(t->rt, recording, "gemm", &args, sizeof args));
    OK(hd_replay(t->rt, recording));
    OK(hd_wait(t->rt));
    for (size_t i = 0; i < PRODUCTS; i++) assert_product(a.host, b[i].host, (1 + 1 + 10) * TERMS, c[i].host);
    assert_int_equal(GROWTH(t, HD_ALL_DEVICES, before, graph_launches), 3);
}
#else
TEST(independent_products_use_the_handles_of_their_streams) {
    print_message("no cuBLAS: this CUDA Toolkit lacks cublas_v2.h\n");
    skip_unless(false);
}
#endif
