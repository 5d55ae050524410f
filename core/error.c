#include "error.h"

#include "vec.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_error[MESSAGE_BYTES];
static failure no_memory = {.status = HD_ERR_MEMORY, .message = "out of host memory"};

const char *hd_version(void) { return HEDDLE_VERSION; }
const char *hd_last_error(void) { return last_error; }

const char *hd_status_name(hd_status status) {
    switch (status) {
    case HD_OK: return "ok";
    case HD_BUSY: return "busy";
    case HD_END: return "end of results";
    case HD_ERR_INVALID: return "invalid argument";
    case HD_ERR_STALE: return "stale handle";
    case HD_ERR_MEMORY: return "out of memory";
    case HD_ERR_UNSUPPORTED: return "unsupported";
    case HD_ERR_DEVICE: return "device failure";
    case HD_ERR_TASK: return "task failed";
    case HD_ERR_SKIPPED: return "skipped";
    case HD_ERR_CANCELLED: return "cancelled";
    case HD_ERR_DEADLOCK: return "deadlock";
    case HD_ERR_TIMEOUT: return "timed out";
    case HD_ERR_CHECK: return "check failed";
    }
    return "unknown status";
}

void error_write(const char *format, ...) {
    char message[MESSAGE_BYTES]; /* an argument may be the previous error */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

failure *failure_new(hd_status status, const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const size_t bytes = strlen(message) + 1;
    failure *const made = malloc(sizeof *made + bytes);
    if (!made) return &no_memory;
    atomic_init(&made->references, 1);
    made->status = status;
    made->message = memcpy(made + 1, message, bytes);
    return made;
}

failure *failure_hold(failure *cause) {
    if (cause) atomic_fetch_add(&cause->references, 1);
    return cause;
}

void failure_drop(failure *cause) {
    if (cause && cause != &no_memory && atomic_fetch_sub(&cause->references, 1) == 1) free(cause);
}

hd_status failure_report(const failure *cause) {
    return cause ? error_set(cause->status, "%s", cause->message) : HD_OK;
}

hd_status failure_take(failure **cause) {
    const hd_status status = failure_report(*cause);
    failure_drop(*cause);
    *cause = NULL;
    return status;
}

hd_status descriptor_check_unknown(const void *fields, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)fields)[i])
            return error_set(HD_ERR_UNSUPPORTED, "the descriptor sets fields that Heddle %s lacks",
                             hd_version());
    return HD_OK;
}

hd_status descriptor_read(void *ours, size_t our_size, const void *theirs, size_t their_size) {
    if (!theirs) their_size = 0;
    if (their_size % sizeof(void *)) /* it could end within a pointer */
        return error_set(HD_ERR_INVALID, "no descriptor has a size of %zu bytes", their_size);
    if (their_size > our_size &&
        descriptor_check_unknown((const char *)theirs + our_size, their_size - our_size))
        return HD_ERR_UNSUPPORTED;
    descriptor_write(ours, our_size, theirs, their_size);
    return HD_OK;
}

void descriptor_write(void *theirs, size_t their_size, const void *ours, size_t our_size) {
    const size_t shared = min_size(their_size, our_size);
    if (shared) memcpy(theirs, ours, shared);
    if (their_size > shared) memset((char *)theirs + shared, 0, their_size - shared);
}
