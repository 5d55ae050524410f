/* What the stand-ins for the tests' kernels share. */
#ifndef TESTS_DOUBLE_STAND_INS_H
#define TESTS_DOUBLE_STAND_INS_H

#include "double.h"
#include "work.h"

/* Whether the running kernel may touch all that the work names. */
bool reaches_mix(const mix *work);

#endif
