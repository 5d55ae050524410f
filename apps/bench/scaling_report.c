#include "scaling_report.h"

#include "amdahl.h"
#include "plot.h"

#include <math.h>
#include <stdio.h>

/* In weak scaling, n devices do n times the work. */
static double speed_up(const scaling_series *series, size_t index) {
    const scaling_point *point = &series->points[index];
    return series->points[0].seconds.value / point->seconds.value * (series->is_weak ? point->devices : 1);
}

static double serial_fraction(const scaling_series *strong) {
    amdahl_point points[HD_MAX_DEVICES] = {{0}};
    for (size_t i = 0; i < strong->count; i++)
        points[i] = (amdahl_point){strong->points[i].devices, speed_up(strong, i)};
    return amdahl_fit(points, strong->count);
}

static void print_json(const cli_args *args, const char *sample, const scaling_series *series) {
    char name[64];
    for (size_t i = 0; i < series->count; i++) {
        const scaling_point *point = &series->points[i];
        const double spread = point->seconds.spread, faster = speed_up(series, i);
        snprintf(name, sizeof name, "%s/%s/%d", sample, series->is_weak ? "weak" : "strong", point->devices);
        bench_print_json(args, "scaling", name, "heddle", "s", point->seconds);
        bench_print_json(args, "scaling", name, "heddle", "speed-up", (bench_figure){faster, spread});
        bench_print_json(args, "scaling", name, "heddle", "efficiency",
                         (bench_figure){faster / point->devices, spread});
        if (point->bytes_copied > 0)
            bench_print_json(args, "scaling", name, "heddle", "FLOP/byte",
                             (bench_figure){point->flops / point->bytes_copied, 0});
    }
    if (series->is_weak || series->count < 2) return;
    snprintf(name, sizeof name, "%s/amdahl", sample);
    bench_print_json(args, "scaling", name, "heddle", "serial fraction",
                     (bench_figure){serial_fraction(series), 0});
}

static void print_table(const char *noun, const scaling_series *series) {
    printf("\n%s\n  %12s %9s %8s %9s %11s %10s %10s\n",
           series->is_weak ? "Weak scaling: one part for each device"
                           : "Strong scaling: all the parts every time",
           noun, "seconds", "spread", "speed-up", "efficiency", "MB copied", "FLOP/byte");
    for (size_t i = 0; i < series->count; i++) {
        const scaling_point *point = &series->points[i];
        printf("  %12d %9.4f %7.1f%% %9.2f %11.3f %10.2f", point->devices, point->seconds.value,
               100 * point->seconds.spread, speed_up(series, i), speed_up(series, i) / point->devices,
               point->bytes_copied / 1e6);
        if (point->bytes_copied > 0)
            printf(" %10.1f\n", point->flops / point->bytes_copied);
        else
            printf(" %10s\n", "-");
    }
    if (series->is_weak) return;
    if (series->count < 2)
        puts("  Amdahl's serial fraction takes two devices or more");
    else
        printf("  Amdahl's serial fraction, fitted: %.4f\n", serial_fraction(series));
}

void scaling_print(const cli_args *args, const char *sample, const char *noun, const scaling_series *series) {
    if (args->json)
        print_json(args, sample, series);
    else
        print_table(noun, series);
    cli_flush_or_exit();
}

int scaling_plot(const char *path, const char *sample, const char *noun, const char *devices,
                 const scaling_series *strong, const scaling_series *weak) {
    enum { STRONG, IDEAL, FIT, WEAK, LINES };
    plot_point points[LINES][HD_MAX_DEVICES];
    const double fraction = serial_fraction(strong);
    for (size_t i = 0; i < strong->count; i++) {
        const double count = strong->points[i].devices;
        points[STRONG][i] = (plot_point){count, speed_up(strong, i)};
        points[IDEAL][i] = (plot_point){count, count};
        points[FIT][i] = (plot_point){count, amdahl_speed_up(fraction, count)};
        points[WEAK][i] = (plot_point){count, speed_up(weak, i)};
    }
    char title[64], fit[32];
    snprintf(title, sizeof title, "Scaling of the %s sample", sample);
    snprintf(fit, sizeof fit, "Amdahl, %.1f%%", 100 * fraction);
    const plot_series lines[LINES] = {
        [STRONG] = {"strong", points[STRONG], strong->count},
        [IDEAL] = {"ideal", points[IDEAL], strong->count},
        [FIT] = {fit, points[FIT], isnan(fraction) ? 0 : strong->count},
        [WEAK] = {"weak", points[WEAK], weak->count},
    };
    const plot_desc plot = {.title = title,
                            .subtitle = devices,
                            .x = {.label = noun},
                            .y = {.label = "speed-up over one device"},
                            .series = lines,
                            .series_count = LINES};
    return plot_save(&plot, path);
}
