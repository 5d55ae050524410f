#include "hwloc_library.h"

#include <pthread.h>

#define LOAD(name) complete &= symbol_load(library, SYMBOL_NAME(name), &functions.name);

static hwloc_library functions;
static bool loaded;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void load_all(void) {
    /* Global, or its plugins do not find it. */
    void *const library = dlopen("libhwloc.so.15", RTLD_NOW | RTLD_GLOBAL);
    if (!library) return;
    bool complete = true;
    HWLOC_FUNCTIONS(LOAD)
    loaded = complete;
}

const hwloc_library *hwloc(void) {
    pthread_once(&once, load_all);
    return loaded ? &functions : NULL;
}

hwloc_topology_t tree_load(const char *xml, int bytes) {
    /* gl probes X displays, x86 moves the thread over every core, and the rest start other drivers. */
    static const char *const unwanted[] = {"gl", "x86", "opencl", "cuda", "nvml", "rsmi", "levelzero"};
    hwloc_topology_t tree = NULL;
    if (functions.hwloc_topology_init(&tree)) return NULL;
    for (size_t i = 0; i < sizeof unwanted / sizeof *unwanted; i++) /* this fails for one that it lacks */
        (void)functions.hwloc_topology_set_components(tree, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                                      unwanted[i]);
    /* A file may give switches a PCI class that hwloc does not think important. */
    const enum hwloc_type_filter_e kept = xml ? HWLOC_TYPE_FILTER_KEEP_ALL : HWLOC_TYPE_FILTER_KEEP_IMPORTANT;
    if (!functions.hwloc_topology_set_flags(tree, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) &&
        !functions.hwloc_topology_set_io_types_filter(tree, kept) &&
        !(xml && functions.hwloc_topology_set_xmlbuffer(tree, xml, bytes)) &&
        !functions.hwloc_topology_load(tree))
        return tree;
    functions.hwloc_topology_destroy(tree);
    return NULL;
}

hwloc_obj_t tree_place_gpu(hwloc_obj_t gpu, gpu_site *site) {
    if (gpu->type == HWLOC_OBJ_PCI_DEVICE) site->pcie_gbps = gpu->attr->pcidev.linkspeed;
    hwloc_obj_t home = gpu;
    while (!home->cpuset) home = home->parent;
    site->numa_node = site->socket = UNKNOWN_PLACE;
    /* Within a package, the first node is ordinary memory. A GPU that hangs above several has no node. */
    for (hwloc_obj_t above = home; above; above = above->parent)
        if (above->type == HWLOC_OBJ_PACKAGE) site->socket = (int)above->logical_index;
    if (site->socket != UNKNOWN_PLACE || functions.hwloc_bitmap_weight(home->nodeset) == 1)
        site->numa_node = functions.hwloc_bitmap_first(home->nodeset);
    return home;
}

static void place_here(hwloc_obj_t gpu, gpu_site *site) {
    hwloc_const_cpuset_t cores = tree_place_gpu(gpu, site)->cpuset;
    for (int core = functions.hwloc_bitmap_first(cores); core >= 0 && core < CPU_SETSIZE;
         core = functions.hwloc_bitmap_next(cores, core))
        CPU_SET((size_t)core, &site->near_cores);
}

void topology_ask_hwloc(topology *machine) {
    hwloc_topology_t tree = hwloc() ? tree_load(NULL, 0) : NULL;
    if (!tree) return;
    for (hwloc_obj_t each = tree_first(tree, HWLOC_TYPE_DEPTH_PCI_DEVICE); each; each = each->next_cousin) {
        const struct hwloc_pcidev_attr_s *const pci = &each->attr->pcidev;
        for (gpu_site *site = machine->gpus; !pci->func && site < machine->gpus + machine->count; site++)
            if (same_pci_address(site->address, (pci_address){pci->domain, pci->bus, pci->dev}))
                place_here(each, site);
    }
    functions.hwloc_topology_destroy(tree);
}
