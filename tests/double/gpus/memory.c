/* Allocations, who may touch them, and copies and fills. */
#include "parts.h"

#include <search.h>

enum { ALIGNMENT = 256, POISON = 0xDB, MOST_POISONED = 1 << 20, NULL_PAGE = 4096, KEPT = 16 };

typedef enum placing { ON_GPU, PINNED, MANAGED } placing;

typedef struct allocation {
    object head;
    char *at;
    size_t bytes;
    placing placing;
    context *owner;
} allocation;

static void *by_address;
static const allocation *freed[DOUBLE_MOST_GPUS][KEPT];
static size_t used[DOUBLE_MOST_GPUS], freeing[DOUBLE_MOST_GPUS];

static char *pointer(CUdeviceptr address) { return (char *)address; /* NOLINT(performance-no-int-to-ptr) */ }

static int compare(const void *first, const void *second) {
    const allocation *const a = first, *const b = second;
    return (uintptr_t)a->at + a->bytes <= (uintptr_t)b->at ? -1
                                                           : (uintptr_t)b->at + b->bytes <= (uintptr_t)a->at;
}

/* NULL for pageable memory. */
static allocation *find(const void *memory) {
    allocation *const *const found =
        tfind(&(allocation){.at = (char *)memory, .bytes = 1}, &by_address, compare);
    return found ? *found : NULL;
}

static bool holds(const allocation *self, const char *memory, size_t bytes) {
    return bytes <= (size_t)(self->at + self->bytes - memory);
}

static bool is_reached(const context *from, const void *memory, size_t bytes) {
    const allocation *const found = find(memory);
    return found && holds(found, memory, bytes) &&
           (found->placing != ON_GPU || has_access(from, found->owner));
}

bool double_reaches(const void *memory, size_t bytes) {
    if (!bytes || is_reached(running_context(), memory, bytes)) return true;
    if ((uintptr_t)memory >= NULL_PAGE) /* a test faults there on purpose */
        misuse(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel touches memory that its GPU has no access to");
    ruin(running_context()->gpu);
    return false;
}

/* Like CUDA, it is quick to hand out an address again. */
static void *take_address(int gpu, size_t bytes) {
    void *at = NULL;
    for (size_t i = 0; i < KEPT; i++) {
        if (!freed[gpu][i] || freed[gpu][i]->bytes != bytes) continue;
        at = freed[gpu][i]->at;
        freed[gpu][i] = NULL;
        return at;
    }
    return posix_memalign(&at, ALIGNMENT, bytes) ? NULL : at;
}

static void keep_address(const allocation *gone) {
    static size_t turn;
    const allocation **const place = &freed[gone->owner->gpu][turn++ % KEPT];
    if (*place) free((*place)->at);
    *place = gone;
}

static CUresult allocate(placing how, size_t bytes, void *address) {
    TRY(captures_allow_unsafe_call());
    context *const owner = current_context();
    if (!bytes) return CUDA_ERROR_INVALID_VALUE;
    if (how == ON_GPU && bytes > DOUBLE_GPU_BYTES - used[owner->gpu]) return CUDA_ERROR_OUT_OF_MEMORY;
    void *const at = take_address(owner->gpu, bytes);
    if (!at) return CUDA_ERROR_OUT_OF_MEMORY;
    memset(at, POISON, bytes < MOST_POISONED ? bytes : MOST_POISONED);
    allocation *const made = object_new(DOUBLE_MEMORY, sizeof *made);
    *made = (allocation){made->head, at, bytes, how, owner};
    if (!tsearch(made, &by_address, compare)) abort();
    if (how == ON_GPU) used[owner->gpu] += bytes;
    memcpy(address, (const void *)&at, sizeof at);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    ENTER_IN_CONTEXT;
    return allocate(ON_GPU, bytesize, dptr);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags) {
    ENTER_IN_CONTEXT;
    return flags ? allocate(MANAGED, bytesize, dptr) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
    (void)Flags;
    ENTER_IN_CONTEXT;
    return allocate(PINNED, bytesize, (void *)pp);
}

bool is_being_freed_on(int gpu) { return freeing[gpu]; }

/* It waits for the owner's GPU, but not for peers that still read the memory. */
static CUresult release(const char *function, void *memory, bool is_pinned) {
    HOLD_LOCK;
    allocation *const self = find(memory);
    if (!self || self->at != memory || (self->placing == PINNED) != is_pinned || !current_context())
        return misuse(CUDA_ERROR_INVALID_VALUE, "memory is freed twice, by the wrong call or in no context");
    TRY(captures_allow_unsafe_call());
    const int gpu = self->owner->gpu;
    freeing[gpu]++;
    await_gpu(gpu);
    freeing[gpu]--;
    announce_change();
    if (self->placing == ON_GPU) used[gpu] -= self->bytes;
    tdelete(self, &by_address, compare);
    object_end(&self->head);
    if (self->bytes > MOST_POISONED)
        free(memory);
    else
        keep_address(self);
    return admit(function, self->owner);
}

CUresult cuMemFree(CUdeviceptr dptr) { return release(__func__, pointer(dptr), false); }
CUresult cuMemFreeHost(void *p) { return release(__func__, p, true); }

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    ENTER_IN_CONTEXT;
    *free = DOUBLE_GPU_BYTES - used[current_context()->gpu];
    *total = DOUBLE_GPU_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *pbase, size_t *psize, CUdeviceptr dptr) {
    ENTER_IN_CONTEXT;
    const allocation *const found = find(pointer(dptr));
    if (!found) return CUDA_ERROR_NOT_FOUND;
    *pbase = (uintptr_t)found->at;
    *psize = found->bytes;
    return CUDA_SUCCESS;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes, void **data,
                                CUdeviceptr ptr) {
    ENTER(NULL);
    const allocation *const found = find(pointer(ptr));
    for (unsigned i = 0; i < numAttributes; i++) {
        int *const number = data[i];
        if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *number = !found ? 0 : found->placing == PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
            *number = found && found->placing == MANAGED;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *number = found ? found->owner->gpu : CU_DEVICE_INVALID;
        else
            return misuse(CUDA_ERROR_INVALID_VALUE, "the double does not know an attribute");
    }
    return CUDA_SUCCESS;
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr devPtr, size_t count, CUmemLocation location, unsigned flags,
                               CUstream hStream) {
    HOLD_LOCK;
    TRY(stream_admit(__func__, &hStream));
    const allocation *const found = find(pointer(devPtr));
    if (!found || found->placing != MANAGED || !holds(found, pointer(devPtr), count) || flags ||
        location.id >= machine.gpus)
        return misuse(CUDA_ERROR_INVALID_VALUE, "a prefetch is not of managed memory, or not to a GPU");
    return CUDA_SUCCESS;
}

/* ---- Copies ---- */

typedef struct side {
    char *at;
    size_t pitch;
    const allocation *within;
} side;

typedef struct copy {
    side to, from;
    size_t width, rows;
    bool is_captured;
} copy;

/* With access either way, a copy between two GPUs is direct, and the source writes if it can. Without, it is
 * staged through the host. */
static bool is_lost(const allocation *to, const allocation *from) {
    return to && from && to->placing == ON_GPU && from->placing == ON_GPU &&
           has_access(from->owner, to->owner) &&
           has_bit(machine.loses_writes[from->owner->gpu], to->owner->gpu);
}

static bool is_gone(const side *end) { return end->within && !end->within->head.is_alive; }

static uint32_t run_copy(void *args) {
    const copy *const self = args;
    if (is_gone(&self->to) || is_gone(&self->from)) {
        /* A ruined GPU frees at once, and takes what still uses its memory with it. */
        if (!ruined_gpus)
            misuse(CUDA_ERROR_ILLEGAL_ADDRESS, self->is_captured
                                                   ? "a graph copies memory that was freed since"
                                                   : "memory was freed before a copy had run");
        ruin(running_context()->gpu);
        return 0;
    }
    for (size_t row = 0; row < self->rows && !is_lost(self->to.within, self->from.within); row++)
        memmove(self->to.at + row * self->to.pitch, self->from.at + row * self->from.pitch, self->width);
    return 0;
}

static CUresult locate(side *end, const copy *whole) {
    end->within = find(end->at);
    if (whole->rows > 1 && (end->pitch < whole->width || end->pitch > INT32_MAX))
        return misuse(CUDA_ERROR_INVALID_VALUE, "a copy's pitch is too small or too large");
    if (!end->at ||
        (end->within && !holds(end->within, end->at, (whole->rows - 1) * end->pitch + whole->width)))
        return misuse(CUDA_ERROR_INVALID_VALUE, "a copy leaves its allocation");
    return CUDA_SUCCESS;
}

static CUresult enqueue_copy(const char *function, copy what, CUstream line) {
    HOLD_LOCK;
    TRY(stream_admit(function, &line));
    if (!what.width || !what.rows) return CUDA_SUCCESS;
    what.is_captured = line->capture;
    TRY(locate(&what.to, &what));
    TRY(locate(&what.from, &what));
    TRY(stream_add(line, CU_GRAPH_NODE_TYPE_MEMCPY, job_new(run_copy, line->where, &what, sizeof what)));
    if (!line->capture && (!what.to.within || !what.from.within)) await_item(line->tail);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream) {
    return enqueue_copy(__func__, (copy){{.at = pointer(dst)}, {.at = pointer(src)}, ByteCount, .rows = 1},
                        hStream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream) {
    return enqueue_copy(__func__,
                        (copy){{.at = pointer(pCopy->dstDevice), .pitch = pCopy->dstPitch},
                               {.at = pointer(pCopy->srcDevice), .pitch = pCopy->srcPitch},
                               pCopy->WidthInBytes,
                               .rows = pCopy->Height},
                        hStream);
}

/* ---- Fills ---- */

typedef struct fill {
    char *at;
    size_t pitch, rows, count, element_bytes;
    unsigned value;
} fill;

static size_t span_of(const fill *self) {
    return (self->rows - 1) * self->pitch + self->count * self->element_bytes;
}

static uint32_t run_fill(void *args) {
    const fill *const self = args;
    if (!double_reaches(self->at, span_of(self))) return 0;
    for (char *row = self->at; row < self->at + span_of(self);
         row += self->pitch ? self->pitch : span_of(self)) {
        if (self->element_bytes == 1) memset(row, (int)self->value, self->count);
        for (size_t i = 0; self->element_bytes > 1 && i < self->count; i++)
            memcpy(row + i * self->element_bytes, &self->value, self->element_bytes);
    }
    return 0;
}

static CUresult enqueue_fill(const char *function, fill what, CUstream line) {
    HOLD_LOCK;
    TRY(stream_admit(function, &line));
    if (!what.count || !what.rows) return CUDA_SUCCESS;
    if ((uintptr_t)what.at % what.element_bytes || !is_reached(line->where, what.at, span_of(&what)))
        return misuse(CUDA_ERROR_INVALID_VALUE, "a fill is misaligned, or its GPU has no access");
    return stream_add(line, CU_GRAPH_NODE_TYPE_MEMSET, job_new(run_fill, line->where, &what, sizeof what));
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
    return enqueue_fill(__func__, (fill){pointer(dstDevice), 0, 1, N, sizeof uc, uc}, hStream);
}

CUresult cuMemsetD16Async(CUdeviceptr dstDevice, unsigned short us, size_t N, CUstream hStream) {
    return enqueue_fill(__func__, (fill){pointer(dstDevice), 0, 1, N, sizeof us, us}, hStream);
}

CUresult cuMemsetD32Async(CUdeviceptr dstDevice, unsigned ui, size_t N, CUstream hStream) {
    return enqueue_fill(__func__, (fill){pointer(dstDevice), 0, 1, N, sizeof ui, ui}, hStream);
}

CUresult cuMemsetD2D32Async(CUdeviceptr dstDevice, size_t dstPitch, unsigned ui, size_t Width, size_t Height,
                            CUstream hStream) {
    return enqueue_fill(__func__, (fill){pointer(dstDevice), dstPitch, Height, Width, sizeof ui, ui},
                        hStream);
}
