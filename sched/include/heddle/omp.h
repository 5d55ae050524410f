/* For `.omp` bodies, which hold OpenMP target regions. Build with the flags of `pkg-config heddle-omp`, or
 * link CMake's heddle::omp.
 *
 *     static int twice(const hd_call *call) {
 *         float *x = hd_ptr(call, 0);
 *         const size_t count = hd_bytes(call, 0) / sizeof *x;
 *         if (hd_omp_device(call) < 0) return 1;
 *     #pragma omp target teams distribute parallel for simd is_device_ptr(x)
 *         for (size_t i = 0; i < count; i++) x[i] *= 2;
 *         return 0;
 *     }
 */
#ifndef HEDDLE_OMP_H
#define HEDDLE_OMP_H

#include <heddle/heddle.h>

#ifdef _OPENMP
#include <omp.h>

/* The OpenMP device that can reach the body's data, which is the default device too. It is inline because it
 * finds out by running a region of the calling file, once for each GPU.
 *
 * It gives -1 and fails the task outside an `.omp` body, or if that file's target regions would not run on
 * the device. Call it on the body's own thread, outside any region; several bodies may at once. The number
 * holds until the body returns, and there is nothing to release. */
static inline int hd_omp_device(const hd_call *call) {
    static uint64_t proven; /* a bit for each OpenMP device */
    const int device = hd_call_omp_device(call);
    if (device < 0) {
        hd_fail(call, "hd_omp_device is for .omp bodies");
        return -1;
    }
    const uint64_t bit = device < 64 ? UINT64_C(1) << device : 0;
    if (device == omp_get_initial_device() || (__atomic_load_n(&proven, __ATOMIC_RELAXED) & bit))
        return device;
    int on_cpu = 1;
#pragma omp target device(device) map(tofrom : on_cpu)
    on_cpu = omp_is_initial_device();
    if (on_cpu) {
        hd_fail(call, "its target regions were built without offloading, and would run on the CPU with GPU "
                      "pointers; build with the flags of heddle-omp");
        return -1;
    }
    __atomic_fetch_or(&proven, bit, __ATOMIC_RELAXED);
    return device;
}
#else
int hd_omp_device(const hd_call *call)
    __attribute__((error("without -fopenmp, target regions would run on the CPU with GPU pointers")));
#endif

#endif
