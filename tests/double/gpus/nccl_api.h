/* NCCL's interface as far as the double has it, with NCCL's own numbers. Not every CUDA Toolkit has nccl.h.
 */
#ifndef TESTS_DOUBLE_NCCL_API_H
#define TESTS_DOUBLE_NCCL_API_H

#include <cuda.h>

typedef enum nccl_result {
    NCCL_OK,
    NCCL_CUDA_ERROR,
    NCCL_SYSTEM_ERROR,
    NCCL_INVALID_ARGUMENT = 4,
    NCCL_INVALID_USAGE,
    NCCL_REMOTE_ERROR,
    NCCL_IN_PROGRESS
} nccl_result;

enum { NCCL_UINT32 = 3, NCCL_FLOAT16 = 6, NCCL_FLOAT64 = 8 };

typedef struct communicator communicator;

typedef struct unique_id {
    char bytes[128];
} unique_id;

typedef struct nccl_config {
    size_t size;
    unsigned magic, version;
    int blocking;
} nccl_config;

#define NCCL_MAGIC 0xcafebeefU

const char *ncclGetErrorString(nccl_result result);
nccl_result ncclGetUniqueId(unique_id *id);
nccl_result ncclCommInitAll(communicator **made, int count, const int *gpus);
nccl_result ncclCommInitRankConfig(communicator **made, int ranks, unique_id id, int rank,
                                   const nccl_config *config);
nccl_result ncclCommDestroy(communicator *self);
nccl_result ncclCommAbort(communicator *self);
nccl_result ncclCommGetAsyncError(communicator *self, nccl_result *state);
nccl_result ncclGroupStart(void);
nccl_result ncclGroupEnd(void);
nccl_result ncclAllReduce(const void *from, void *to, size_t count, int type, int combine, communicator *self,
                          CUstream line);

#endif
