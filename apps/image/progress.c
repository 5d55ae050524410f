#include "progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double redraw_seconds = 0.1;

static int shown_columns;
static double shown_at;

void progress_show(const char *activity, size_t done, size_t total) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const double now = (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
    if ((shown_columns > 0 && now - shown_at < redraw_seconds) || !isatty(STDERR_FILENO)) return;
    static const char bar[] = "########################";
    const size_t width = sizeof bar - 1;
    shown_columns = fprintf(stderr, "\r%s [%-*.*s] %zu/%zu ", activity, (int)width,
                            (int)(width * done / total), bar, done, total);
    shown_at = now;
}

void progress_clear(void) {
    if (shown_columns > 0) fprintf(stderr, "\r%*s\r", shown_columns, "");
    shown_columns = 0;
}
