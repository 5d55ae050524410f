/* The wiring of the GPUs that CUDA shows. Asking takes long and the answer stays, so it is asked once. */
#include "cuda_device.h"
#include "topology.h"

static topology machine;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static unsigned attribute(enum cudaDeviceAttr name, int gpu) {
    int value = 0;
    return runtime_error(cudaDeviceGetAttribute(&value, name, gpu)) ? UINT32_MAX : (unsigned)value;
}

static void survey(void) {
    int gpus = 0;
    if (runtime_error(cudaGetDeviceCount(&gpus))) return;
    machine.count = min_size((size_t)gpus, HD_MAX_DEVICES);
    for (int gpu = 0; gpu < (int)machine.count; gpu++)
        machine.gpus[gpu] = (gpu_site){.address = {attribute(cudaDevAttrPciDomainId, gpu),
                                                   attribute(cudaDevAttrPciBusId, gpu),
                                                   attribute(cudaDevAttrPciDeviceId, gpu)},
                                       .numa_node = UNKNOWN_PLACE,
                                       .socket = UNKNOWN_PLACE};
    topology_ask_hwloc(&machine);
    topology_ask_nvml(&machine, dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL));
}

void cuda_place_device(device *self) {
    pthread_once(&once, survey);
    self->info.numa_node = UNKNOWN_PLACE;
    if ((size_t)self->info.gpu >= machine.count) return;
    self->machine = &machine;
    self->site = &machine.gpus[self->info.gpu];
    self->info.numa_node = self->site->numa_node;
}
