/* Managed memory: allocating no more than fits, and prefetching. */
#include "cuda_device.h"

/* It may migrate to any of the team's GPUs, so the fullest one decides. */
static const char *least_free(const hd_team *team, size_t *least) {
    *least = SIZE_MAX;
    for (int number = 0; number < team->device_count; number++) {
        const device *const each = team->devices[number];
        if (!each->backend->is_cuda || (number && team->devices[number - 1]->info.gpu == each->info.gpu))
            continue;
        size_t free_bytes = 0, total_bytes = 0;
        const CUresult result = borrow_context(each);
        const char *const error =
            result ? driver_error(result) : return_context(driver()->cuMemGetInfo(&free_bytes, &total_bytes));
        if (error) return error;
        *least = min_size(*least, free_bytes);
    }
    return NULL;
}

static const char *allocate(const device *self, size_t bytes, void **memory) {
    CUresult result = borrow_context(self);
    if (result) return driver_error(result);
    CUdeviceptr address = 0;
    result = driver()->cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL);
    if (!result) memcpy((void *)memory, &address, sizeof *memory);
    return return_context(result);
}

/* CUDA counts managed pages as free until they migrate, so all that was handed out is counted here. */
const char *cuda_allocate_managed(device *self, size_t bytes, void **memory) {
    atomic_size_t *const handed_out = &cuda_native(self)->managed_bytes;
    size_t room = 0;
    const char *error = least_free(self->team, &room);
    if (error) return error;
    size_t before = atomic_load(handed_out);
    do
        if (bytes > room || before > room - bytes)
            return "with the managed memory already in use, that is more than the GPU has free";
    while (!atomic_compare_exchange_weak(handed_out, &before, before + bytes));
    error = allocate(self, bytes, memory);
    if (error) atomic_fetch_sub(handed_out, bytes);
    return error;
}

void cuda_release_managed(device *self, void *memory) {
    if (borrow_context(self)) return;
    CUdeviceptr base = 0;
    size_t bytes = 0;
    if (!driver()->cuMemGetAddressRange(&base, &bytes, (uintptr_t)memory))
        atomic_fetch_sub(&cuda_native(self)->managed_bytes, bytes);
    return_context(driver()->cuMemFree((uintptr_t)memory));
}

void cuda_prefetch(CUstream stream, const op *work) {
    const prefetch_args *const args = &work->prefetch;
    const device *const to = args->to == HD_HOST ? NULL : work->team->devices[args->to];
    const bool to_gpu = to && to->backend->is_cuda;
    if (!args->of->ptr || !args->bytes || !driver()->prefetch || team_faulted(work->team)) return;
    if (!cuda_native(work->team->devices[work->device])->can_prefetch ||
        (to_gpu && !cuda_native(to)->can_prefetch))
        return;
    const CUmemLocation place = {.type = to_gpu ? CU_MEM_LOCATION_TYPE_DEVICE : CU_MEM_LOCATION_TYPE_HOST,
                                 .id = to_gpu ? to->info.gpu : 0};
    /* A refusal costs only speed, and a failed device shows at the next record. */
    (void)driver()->prefetch((uintptr_t)args->of->ptr, args->bytes, place, 0, stream);
}
