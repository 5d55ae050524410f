/* NCCL needs a GPU for each rank. So that the calls for several ranks are checked without them, the linker
 * puts this model in its place: it carries out a group on host devices, and refuses one whose calls do not
 * match. */
#ifndef TESTS_NCCL_MODEL_H
#define TESTS_NCCL_MODEL_H

#include <stdatomic.h>

/* While it is set, the model acts as if rank 0 could make no communicator. */
extern atomic_bool nccl_model_fails;

#endif
