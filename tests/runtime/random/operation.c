#include "operation.h"

#include <string.h>

operation draw_builtin(uint64_t *random, size_t multiple) {
    static const struct {
        hd_type type;
        uint32_t bytes;
    } types[] = {{HD_U8, 1}, {HD_U32, 4}, {HD_U64, 8}};
    size_t type = draw(random, COUNT(types));
    while (multiple % types[type].bytes) type--;
    /* A sum forgets nothing, so it hides no earlier mistake. */
    const hd_combine builtin = one_in(random, 2) ? HD_SUM : (hd_combine)(HD_SUM + draw(random, HD_XOR));
    return (operation){hd_builtin(builtin, types[type].type), builtin, types[type].bytes};
}

operation draw_operation(uint64_t *random, size_t multiple, hd_operation registered_composition) {
    return one_in(random, 2) ? (operation){registered_composition, 0, 1} : draw_builtin(random, multiple);
}

static uint64_t identity(operation how) {
    switch (how.builtin) {
    case 0: return COMPOSE_IDENTITY;
    case HD_PRODUCT: return 1;
    case HD_MIN:
    case HD_AND: return UINT64_MAX;
    default: return 0;
    }
}

static uint64_t combined(operation how, uint64_t a, uint64_t b) {
    switch (how.builtin) {
    case HD_SUM: return a + b;
    case HD_PRODUCT: return a * b;
    case HD_MIN: return a < b ? a : b;
    case HD_MAX: return a > b ? a : b;
    case HD_AND: return a & b;
    case HD_OR: return a | b;
    case HD_XOR: return a ^ b;
    default: return compose((unsigned char)a, (unsigned char)b);
    }
}

/* These two take the low bytes to come first. */
void fill_identity(operation how, unsigned char *to, size_t bytes) {
    const uint64_t element = identity(how);
    for (size_t at = 0; at < bytes; at += how.element_bytes) memcpy(to + at, &element, how.element_bytes);
}

void combine(operation how, unsigned char *into, const unsigned char *from, size_t bytes) {
    for (size_t at = 0; at < bytes; at += how.element_bytes) {
        uint64_t a = 0;
        uint64_t b = 0;
        memcpy(&a, into + at, how.element_bytes);
        memcpy(&b, from + at, how.element_bytes);
        a = combined(how, a, b);
        memcpy(into + at, &a, how.element_bytes);
    }
}
