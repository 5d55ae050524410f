/* Cutting a total into shares that sum to it exactly. */
#include "error.h"

#include <heddle/partition.h>
#include <math.h>

static hd_status check_weights(const double *weights, size_t count, long double *sum) {
    *sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(weights[i]) || weights[i] < 0)
            return error_set(HD_ERR_INVALID, "weight %zu is %g; weights must be finite and not negative", i,
                             weights[i]);
        *sum += weights[i];
    }
    return *sum > 0 ? HD_OK : error_set(HD_ERR_INVALID, "the weights are all 0");
}

/* Rounding the boundaries, not the shares, keeps the sum exact and each share within 1 of its due. */
hd_status hd_shares(size_t total, const double *weights, size_t count, size_t *shares) {
    if (!count || !shares)
        return error_set(HD_ERR_INVALID, "there must be at least one share, and a place for them");
    long double sum = 0, so_far = 0;
    const hd_status status = weights ? check_weights(weights, count, &sum) : HD_OK;
    if (status) return status;
    for (size_t i = 0; !weights && i < count; i++) shares[i] = total / count + (i < total % count);
    for (size_t i = 0, begin = 0; weights && i < count; i++) {
        so_far += weights[i];
        const long double boundary = so_far / sum * (long double)total + 0.5L;
        const size_t end = so_far >= sum || boundary >= (long double)total ? total : (size_t)boundary;
        shares[i] = end - begin;
        begin = end;
    }
    return HD_OK;
}
