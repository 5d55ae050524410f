/* CUDASTF calls the driver directly, and the command must start without one. So it lives in a module. */
#include "overhead.h"

#ifdef CUDASTF_MODULE
#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* From the command's folder: in the build tree, and when installed. */
static const char *const module_folders[] = {"../lib", CUDASTF_INSTALLED_FOLDER};

static bool find_module(char path[PATH_MAX]) {
    char command[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", command, sizeof command - 1) < 0) return false;
    const char *slash = strrchr(command, '/');
    for (size_t i = 0; slash && i < sizeof module_folders / sizeof *module_folders; i++) {
        const int length = snprintf(path, PATH_MAX, "%.*s/%s/" CUDASTF_MODULE, (int)(slash - command),
                                    command, module_folders[i]);
        if (length < PATH_MAX && access(path, F_OK) == 0) return true;
    }
    return false;
}

bench_error cudastf_load(const char *impl, const bench_ops **ops) {
    char path[PATH_MAX];
    if (!find_module(path))
        return CUDASTF_MODULE " is neither in ../lib nor in " CUDASTF_INSTALLED_FOLDER
                              ", seen from the command";
    /* The module does not name the driver as a dependency, or packages that hold it would have to as well. */
    if (!dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL)) return dlerror();
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    cudastf_entry *entry = module ? (cudastf_entry *)dlsym(module, CUDASTF_ENTRY) : NULL;
    if (!entry) return dlerror();
    *ops = entry(impl);
    return *ops ? NULL : CUDASTF_MODULE " is from another version of Heddle";
}
#else
bench_error cudastf_load(const char *impl, const bench_ops **ops) {
    (void)impl;
    (void)ops;
    return "this build is without CUDASTF; see HEDDLE_CUDASTF_DIR in docs/benchmarks.md";
}
#endif
