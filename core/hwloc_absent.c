/* Stands for hwloc in a build without it. */
#include "error.h"
#include "topology.h"

void topology_ask_hwloc(topology *machine) { (void)machine; }

hd_status topology_read_file(const char *path, topology *machine) {
    (void)machine;
    return error_set(HD_ERR_UNSUPPORTED, "cannot read %.300s: this Heddle was built without hwloc", path);
}
