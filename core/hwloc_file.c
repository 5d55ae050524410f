/* The GPUs and NVLinks of an hwloc XML file. */
#include "error.h"
#include "hwloc_library.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_FILE_MIB = 64, NO_GPU = -1 };
enum { NVIDIA = 0x10de, DISPLAY_CLASSES = 0x03 };

/* Each GPU is its PCI device, or its OS device where the file has no PCI tree. */
typedef struct gpu_list {
    size_t count; /* may pass HD_MAX_DEVICES; the rest are not kept */
    hwloc_obj_t at[HD_MAX_DEVICES];
} gpu_list;

static const char *const DRIVERS[] = {"nvml", "cuda", "rsmi", "ze"};
enum { DRIVER_COUNT = sizeof DRIVERS / sizeof *DRIVERS };

static bool is_from_driver(const struct hwloc_obj *object, const char *driver) {
    const size_t length = strlen(driver);
    return object->type == HWLOC_OBJ_OS_DEVICE && object->name &&
           strncmp(object->name, driver, length) == 0 && isdigit((unsigned char)object->name[length]);
}

/* A file made without the GPU's driver still shows its PCI class. */
static bool is_gpu(const struct hwloc_obj *pci) {
    for (hwloc_obj_t child = pci->io_first_child; child; child = child->next_sibling)
        for (size_t i = 0; i < DRIVER_COUNT; i++)
            if (is_from_driver(child, DRIVERS[i])) return true;
    return pci->attr->pcidev.vendor_id == NVIDIA && pci->attr->pcidev.class_id >> 8 == DISPLAY_CLASSES;
}

static void add_gpu(gpu_list *gpus, hwloc_obj_t gpu) {
    if (gpus->count < HD_MAX_DEVICES) gpus->at[gpus->count] = gpu;
    gpus->count++;
}

static void find_gpus(hwloc_topology_t tree, gpu_list *gpus) {
    for (hwloc_obj_t each = tree_first(tree, HWLOC_TYPE_DEPTH_PCI_DEVICE); each; each = each->next_cousin)
        if (is_gpu(each)) add_gpu(gpus, each);
    /* Each driver lists the same GPUs again, so only one counts. */
    for (size_t i = 0; !gpus->count && i < DRIVER_COUNT; i++)
        for (hwloc_obj_t each = tree_first(tree, HWLOC_TYPE_DEPTH_OS_DEVICE); each; each = each->next_cousin)
            if (is_from_driver(each, DRIVERS[i])) add_gpu(gpus, each);
}

static int gpu_number(const gpu_list *gpus, const struct hwloc_obj *object) {
    for (size_t i = 0; object && i < gpus->count; i++)
        if (gpus->at[i] == object || gpus->at[i] == object->parent) return (int)i;
    return NO_GPU;
}

/* From the object or its OS devices. */
static const char *find_info(hwloc_obj_t gpu, const char *name) {
    const char *value = hwloc_obj_get_info_by_name(gpu, name);
    for (hwloc_obj_t child = gpu->io_first_child; child && !value; child = child->next_sibling)
        value = hwloc_obj_get_info_by_name(child, name);
    return value;
}

static void describe_gpu(hwloc_obj_t gpu, gpu_site *site) {
    const char *model = find_info(gpu, "GPUModel");
    if (!model) model = find_info(gpu, "PCIDevice");
    snprintf(site->model, sizeof site->model, "%s", model ? model : "a GPU");
    const char *const memory = find_info(gpu, "CUDAGlobalMemorySize");
    const size_t kibibytes = memory ? strtoull(memory, NULL, 10) : 0;
    site->memory_bytes = kibibytes <= SIZE_MAX >> 10 ? kibibytes << 10 : 0;
    tree_place_gpu(gpu, site);
}

/* As in hwloc itself, all switches count as one fabric: NVML does not show the links between them. */
static void read_nvlinks(const struct hwloc_distances_s *matrix, const gpu_list *gpus, topology *machine) {
    const size_t count = matrix->nbobjs;
    for (size_t row = 0; row < count; row++) {
        const int from = gpu_number(gpus, matrix->objs[row]);
        for (size_t column = 0; from != NO_GPU && column < count; column++) {
            const struct hwloc_obj *const far_end = matrix->objs[column];
            const int to = gpu_number(gpus, far_end);
            const double gbps = (double)matrix->values[row * count + column] / 1000;
            if (!far_end || to == from) continue;
            if (to != NO_GPU)
                machine->gpus[to].nvlink_gbps[from] += gbps;
            else if (far_end->cpuset)
                machine->gpus[from].cpu_gbps += gbps;
            else if (far_end->type != HWLOC_OBJ_OS_DEVICE)
                machine->gpus[from].switch_gbps += gbps;
        }
    }
}

static hd_status read_tree(const char *path, hwloc_topology_t tree, topology *machine) {
    gpu_list gpus = {0};
    find_gpus(tree, &gpus);
    if (!gpus.count)
        return error_set(HD_ERR_INVALID, "%.300s describes no GPU (lstopo lists them unless given --no-io)",
                         path);
    if (gpus.count > HD_MAX_DEVICES)
        return error_set(HD_ERR_INVALID, "%.300s describes %zu GPUs, and the most is %d", path, gpus.count,
                         HD_MAX_DEVICES);
    machine->count = gpus.count;
    for (size_t i = 0; i < gpus.count; i++) describe_gpu(gpus.at[i], &machine->gpus[i]);
    struct hwloc_distances_s *matrix = NULL;
    unsigned found = 1;
    if (hwloc()->hwloc_distances_get_by_name(tree, "NVLinkBandwidth", &found, &matrix, 0))
        return error_no_memory();
    if (!found) return HD_OK;
    read_nvlinks(matrix, &gpus, machine);
    hwloc()->hwloc_distances_release(tree, matrix);
    return HD_OK;
}

static bool tag_has(const char *tag, size_t length, const char *word) {
    return memmem(tag, length, word, strlen(word));
}

/* hwloc crashes on an object that has a set but not its complete twin, as a file written by hand may. */
static bool has_complete_sets(const char *text) {
    for (const char *tag = strstr(text, "<object"); tag;) {
        const size_t length = strcspn(tag, ">");
        if (tag_has(tag, length, "cpuset=") != tag_has(tag, length, "complete_cpuset=") ||
            tag_has(tag, length, "nodeset=") != tag_has(tag, length, "complete_nodeset="))
            return false;
        tag = strstr(tag + length, "<object");
    }
    return true;
}

/* hwloc would read the file itself, but does not say why it cannot. `text` has room for the largest. */
static hd_status read_text(const char *path, char *text, size_t *length) {
    const size_t most = (size_t)LARGEST_FILE_MIB << 20;
    FILE *const file = fopen(path, "re");
    int cause = errno;
    if (file) {
        *length = fread(text, 1, most, file);
        cause = ferror(file) ? errno : 0;
        fclose(file);
    }
    char words[128];
    if (!file || cause)
        return error_set(HD_ERR_INVALID, "cannot read %.300s: %s", path,
                         strerror_r(cause, words, sizeof words));
    if (*length == most)
        return error_set(HD_ERR_INVALID, "%.300s is too large for an hwloc XML file: it has %d MiB or more",
                         path, LARGEST_FILE_MIB);
    text[*length] = '\0';
    const char *const start = strstr(text, "<topology");
    if (!start)
        return error_set(HD_ERR_INVALID, "%.300s is not an hwloc XML file; `lstopo FILE.xml` writes one",
                         path);
    if (!strstr(start, "</topology>"))
        return error_set(HD_ERR_INVALID, "%.300s is cut off: it does not end with </topology>", path);
    if (!has_complete_sets(start))
        return error_set(HD_ERR_INVALID,
                         "%.300s is malformed: an object lacks its complete_cpuset or complete_nodeset",
                         path);
    return HD_OK;
}

hd_status topology_read_file(const char *path, topology *machine) {
    if (!hwloc())
        return error_set(HD_ERR_UNSUPPORTED,
                         "cannot read %.300s: hwloc 2.1 or later (libhwloc.so.15) is not installed", path);
    char *const text = malloc((size_t)LARGEST_FILE_MIB << 20);
    if (!text) return error_no_memory();
    size_t length = 0;
    hd_status status = read_text(path, text, &length);
    hwloc_topology_t tree = status ? NULL : tree_load(text, (int)length + 1);
    if (tree) {
        status = read_tree(path, tree, machine);
        hwloc()->hwloc_topology_destroy(tree);
    } else if (!status) {
        status = error_set(
            HD_ERR_INVALID,
            "%.300s is malformed, or from a newer hwloc than the one here (HWLOC_XML_VERBOSE=1 says more)",
            path);
    }
    free(text);
    return status;
}
