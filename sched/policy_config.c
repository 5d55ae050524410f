/* Reading which policy is wanted. */
#include "calibrate.h"
#include "runtime.h"

#include <locale.h>
#include <math.h>

static const char *const NAMES[] = {[ROUND_ROBIN] = "round-robin",
                                    [WEIGHTED] = "weighted",
                                    [DYNAMIC] = "dynamic",
                                    [EARLIEST_FINISH] = "earliest-finish",
                                    [CALLBACK] = "callback"};

const char *hd_policy_name(const hd_runtime *rt) { return rt ? NAMES[rt->policy.kind] : NULL; }

static hd_status read_name(policy *self, const char *text, const char **detail) {
    const size_t length = strcspn(text, ":");
    for (self->kind = 0; self->kind < CALLBACK; self->kind++) {
        if (strlen(NAMES[self->kind]) != length || strncmp(NAMES[self->kind], text, length) != 0) continue;
        *detail = text[length] ? text + length + 1 : NULL;
        if (!*detail || self->kind == WEIGHTED) return HD_OK;
    }
    return error_set(HD_ERR_INVALID, "unknown policy \"%.100s\"; the policies are %s, %s, %s and %s", text,
                     NAMES[0], NAMES[1], NAMES[2], NAMES[3]);
}

/* Whatever the program's locale, a comma parts the numbers. */
static hd_status read_weights(const char *text, double *weights, size_t *count) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return error_no_memory();
    const char *at = text;
    char *end = NULL;
    bool is_list = true;
    for (*count = 0; is_list && (!end || *end); at = end + 1) {
        const double weight = strtod_l(at, &end, plain);
        is_list = end != at && (!*end || *end == ',') && *count < HD_MAX_DEVICES;
        if (is_list) weights[(*count)++] = weight;
    }
    freelocale(plain);
    if (is_list) return HD_OK;
    return error_set(
        HD_ERR_INVALID,
        "policy \"weighted:%.100s\": the weights are a number for each device, with commas, or \"calibrate\"",
        text);
}

static hd_status check_weights(double *weights, size_t count, int devices) {
    if (count != (size_t)devices)
        return error_set(HD_ERR_INVALID, "policy \"weighted\" has %zu weights for %d devices", count,
                         devices);
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(weights[i]) || weights[i] < 0)
            return error_set(HD_ERR_INVALID,
                             "the weight of device %zu is %g; weights are finite and not negative", i,
                             weights[i]);
        largest = fmax(largest, weights[i]);
    }
    if (largest == 0) return error_set(HD_ERR_INVALID, "the weights are all 0");
    for (size_t i = 0; i < count; i++) weights[i] /= largest; /* so that their sum is finite */
    return HD_OK;
}

static hd_status find_weights(hd_runtime *rt, const hd_config *config, const char *detail) {
    double *const weights = rt->policy.weights;
    size_t count = (size_t)rt->team->device_count;
    hd_status status = HD_OK;
    if (config->weights) {
        count = config->weight_count;
        memcpy(weights, config->weights, min_size(count, HD_MAX_DEVICES) * sizeof *weights);
    } else if (!detail) {
        for (size_t i = 0; i < count; i++) weights[i] = rt->loads[i].capability;
    } else {
        status = strcmp(detail, "calibrate") == 0 ? calibrate_devices(rt->team, weights)
                                                  : read_weights(detail, weights, &count);
    }
    return status ? status : check_weights(weights, count, rt->team->device_count);
}

hd_status policy_configure(hd_runtime *rt) {
    const hd_config *const config = &rt->team->config;
    const char *text = config->policy && *config->policy ? config->policy : NULL, *detail = NULL;
    if (!config->weights != !config->weight_count)
        return error_set(HD_ERR_INVALID, "hd_config gives weights without weight_count, or the reverse");
    if (config->choose && (text || config->weights))
        return error_set(HD_ERR_INVALID,
                         "hd_config gives `choose` and also a policy or weights: give one of them");
    if (!text && !config->choose && !config->weights) text = getenv("HEDDLE_POLICY");
    rt->policy.kind = config->choose ? CALLBACK : config->weights ? WEIGHTED : EARLIEST_FINISH;
    const hd_status status = text && *text ? read_name(&rt->policy, text, &detail) : HD_OK;
    if (status) return status;
    if (config->weights && (detail || rt->policy.kind != WEIGHTED))
        return error_set(HD_ERR_INVALID, "hd_config gives weights, which policy \"%.100s\" does not take",
                         text);
    return rt->policy.kind == WEIGHTED ? find_weights(rt, config, detail) : HD_OK;
}
