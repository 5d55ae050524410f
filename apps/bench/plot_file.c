#include "cli.h"
#include "output_file.h"
#include "plot.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int refuse(const char *path, const char *reason) {
    return cli_error("%s: cannot write the plot: %s", path, reason);
}

/* With no `plot`, it only tries to begin. Returns 0 or an errno value. */
static int replace(const plot_desc *plot, const char *path) {
    output_file file;
    const int error = output_file_open(&file, path);
    if (error) return error;
    if (!plot) {
        output_file_discard(&file);
        return 0;
    }
    plot_draw(plot, file.stream);
    return output_file_commit(&file);
}

int plot_save(const plot_desc *plot, const char *path) {
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode)) return refuse(path, "it is not a regular file");
    const int error = replace(plot, path);
    return error ? refuse(path, strerror(error)) : CLI_OK;
}

int plot_prepare(const char *path) { return plot_save(NULL, path); }
