/* Which devices can run a task: by its bodies, its place and its needs. Needs no lock. */
#include "offload.h"
#include "runtime.h"

#include <heddle/batch.h>

static hd_status check_bodies(const hd_task_desc *desc, const char *name) {
    const hd_block_body *const body = desc->block;
    if (!body && !desc->cpu && !desc->cuda && !desc->omp)
        return error_set(HD_ERR_INVALID, "'%s' has no body: give it .cpu or .cuda, .block or .omp", name);
    if (!body) return HD_OK;
    if (desc->cuda)
        return error_set(HD_ERR_INVALID, "'%s' has both .cuda and .block: give one of them", name);
    if ((body->launch && body->layout != HD_BATCH_LAYOUT) || body->reserved[0] | body->reserved[1])
        return error_set(HD_ERR_UNSUPPORTED,
                         "the .block body of '%s' is not from HD_BLOCK_BODIES of Heddle %s or earlier", name,
                         hd_version());
    if (!body->launch && !desc->cpu && !desc->omp)
        return error_set(HD_ERR_INVALID, "the .block body of '%s' has no GPU code, so it needs a .cpu twin",
                         name);
    return HD_OK;
}

static bool has_kernel(const hd_task_desc *desc) {
    return desc->cuda || (desc->block && desc->block->launch);
}

/* `refusal` is why some GPU cannot run its `.omp` body. */
static uint64_t devices_with_body(const hd_runtime *rt, const hd_task_desc *desc, uint64_t among,
                                  const char **refusal) {
    uint64_t devices = desc->cpu || desc->omp ? rt->backend_devices[ON_CPU_DEVICES] : 0;
    const uint64_t gpus = rt->backend_devices[ON_CUDA_DEVICES] & among;
    if (has_kernel(desc)) return (devices | gpus) & among;
    for (uint64_t left = desc->omp ? gpus : 0; left; left &= left - 1) {
        const char *const why_not = offload_refusal(rt->team->devices[__builtin_ctzll(left)]);
        if (why_not)
            *refusal = why_not;
        else
            devices |= left & -left;
    }
    return devices & among;
}

static bool has_needs(const hd_needs *needs) {
    return needs->devices || needs->memory_bytes || needs->compute_capability;
}

/* Each need in turn narrows the devices, so the error names the one that left none. */
static hd_status meet_needs(const hd_runtime *rt, const hd_needs *needs, const char *name,
                            uint64_t *devices) {
    const uint64_t named = needs->devices ? *devices & needs->devices : *devices;
    if (!named)
        return error_set(HD_ERR_UNSUPPORTED,
                         "'%s' needs one of the devices 0x%llx, and its place and bodies allow only 0x%llx",
                         name, (unsigned long long)needs->devices, (unsigned long long)*devices);
    uint64_t capable = 0, roomy = 0;
    int best_capability = 0;
    size_t most_memory = 0;
    for (uint64_t left = named; left; left &= left - 1) {
        const device *const each = rt->team->devices[__builtin_ctzll(left)];
        if (each->info.compute_capability > best_capability) best_capability = each->info.compute_capability;
        if (each->info.compute_capability < needs->compute_capability) continue;
        capable |= left & -left;
        most_memory = max_size(most_memory, each->memory.capacity);
        if (each->memory.capacity >= needs->memory_bytes) roomy |= left & -left;
    }
    const int wanted = needs->compute_capability;
    if (!capable && !best_capability)
        return error_set(HD_ERR_UNSUPPORTED,
                         "'%s' needs compute capability %d.%d, and only host devices could run it", name,
                         wanted / 10, wanted % 10);
    if (!capable)
        return error_set(
            HD_ERR_UNSUPPORTED,
            "'%s' needs compute capability %d.%d, and the devices that could run it have at most %d.%d", name,
            wanted / 10, wanted % 10, best_capability / 10, best_capability % 10);
    if (!roomy)
        return error_set(
            HD_ERR_UNSUPPORTED,
            "'%s' needs %llu bytes of memory, and the devices that could run it have at most %zu", name,
            (unsigned long long)needs->memory_bytes, most_memory);
    *devices = roomy;
    return HD_OK;
}

static hd_status without_device(const hd_runtime *rt, const hd_task_desc *desc, const char *name,
                                const char *refusal) {
    if (refusal && (desc->on.kind == HD_ON_DEVICE || !desc->cpu))
        return error_set(
            HD_ERR_UNSUPPORTED,
            "the .omp body of '%s' cannot run on a GPU, and on the CPU it could not reach a GPU's memory: %s",
            name, refusal);
    if (desc->on.kind == HD_ON_DEVICE)
        return error_set(HD_ERR_INVALID, "'%s' has no .%s body, which %s needs", name,
                         has_kernel(desc) ? "cpu" : "cuda", team_label(rt->team, desc->on.device));
    if (!desc->cpu && !desc->omp)
        return error_set(HD_ERR_INVALID, "'%s' has no .cpu body, which %s", name,
                         desc->on.kind == HD_ON_HOST ? "the host needs"
                                                     : "it needs where no device is a GPU");
    if (has_needs(&desc->needs))
        return error_set(HD_ERR_UNSUPPORTED,
                         "'%s' needs a device, and its place or its bodies allow only the host", name);
    return HD_OK;
}

hd_status place_resolve(const hd_runtime *rt, const hd_task_desc *desc, int *number, uint64_t *eligible) {
    const char *const name = desc->name ? desc->name : "unnamed";
    hd_status status = check_bodies(desc, name);
    if (status) return status;
    uint64_t among = desc->on.kind == HD_ON_HOST ? 0 : UINT64_MAX;
    if (desc->on.kind == HD_ON_DEVICE) {
        status = team_check_device(rt->team, desc->on.device);
        if (status) return error_set(status, "'%s': %s", name, hd_last_error());
        among = device_bit(desc->on.device);
    } else if (desc->on.kind != HD_ON_HOST && (desc->on.kind != HD_ANYWHERE || desc->on.device)) {
        return error_set(HD_ERR_INVALID, "'%s' has a bad place: use hd_on_device or hd_on_host", name);
    }
    const char *refusal = NULL;
    *number = HD_HOST;
    *eligible = devices_with_body(rt, desc, among, &refusal);
    if (!*eligible) return without_device(rt, desc, name, refusal);
    status = has_needs(&desc->needs) ? meet_needs(rt, &desc->needs, name, eligible) : HD_OK;
    /* One block is a small part of a GPU, so a twin serves only where there is none. */
    if (desc->block && *eligible & rt->backend_devices[ON_CUDA_DEVICES])
        *eligible &= rt->backend_devices[ON_CUDA_DEVICES];
    *number = *eligible & (*eligible - 1) ? ANY_DEVICE : __builtin_ctzll(*eligible);
    return status;
}
