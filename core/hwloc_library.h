/* hwloc, loaded when it is first needed, so that programs start as quickly and on machines without it. Its
 * header's inline helpers call the library by name, and so cannot be used. */
#ifndef HEDDLE_HWLOC_LIBRARY_H
#define HEDDLE_HWLOC_LIBRARY_H

#include "symbols.h"
#include "topology.h"

#include <hwloc.h>

/* clang-format off */
#define HWLOC_FUNCTIONS(X) \
    X(hwloc_topology_init) X(hwloc_topology_set_flags) X(hwloc_topology_set_components) \
    X(hwloc_topology_set_io_types_filter) X(hwloc_topology_set_xmlbuffer) X(hwloc_topology_load) \
    X(hwloc_topology_destroy) X(hwloc_get_obj_by_depth) X(hwloc_bitmap_first) X(hwloc_bitmap_next) \
    X(hwloc_bitmap_weight) X(hwloc_distances_get_by_name) X(hwloc_distances_release)
/* clang-format on */

typedef struct hwloc_library {
    HWLOC_FUNCTIONS(SYMBOL_MEMBER)
} hwloc_library;

/* NULL if it is not installed. */
const hwloc_library *hwloc(void);

/* The rest needs hwloc() to be there. */

/* Of this machine if `xml` is NULL; `bytes` counts its final zero. NULL if hwloc refuses. */
hwloc_topology_t tree_load(const char *xml, int bytes);
/* The first object of a depth, whose cousins are the others. */
static inline hwloc_obj_t tree_first(hwloc_topology_t tree, int depth) {
    return hwloc()->hwloc_get_obj_by_depth(tree, depth, 0);
}
/* Fills in the GPU's NUMA node, socket and PCIe speed, and gives the part of the machine that it hangs on. */
hwloc_obj_t tree_place_gpu(hwloc_obj_t gpu, gpu_site *site);

#endif
