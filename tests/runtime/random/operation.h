/* Reducing operations in the model: the built-in ones on unsigned integers, and compose(). */
#ifndef TESTS_RANDOM_OPERATION_H
#define TESTS_RANDOM_OPERATION_H

#include "datum.h"

typedef struct operation {
    hd_operation handle;
    uint32_t builtin; /* an hd_combine, or 0 for compose() */
    uint32_t element_bytes;
} operation;

/* Its element size divides `multiple`. */
operation draw_builtin(uint64_t *random, size_t multiple);
operation draw_operation(uint64_t *random, size_t multiple, hd_operation registered_composition);
void fill_identity(operation how, unsigned char *to, size_t bytes);
void combine(operation how, unsigned char *into, const unsigned char *from, size_t bytes);

#endif
