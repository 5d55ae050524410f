/* Errors of a call, which belong to its thread, and failures of work, which travel with the data. */
#ifndef HEDDLE_ERROR_H
#define HEDDLE_ERROR_H

#include <heddle/base.h>
#include <stdatomic.h>

enum { MESSAGE_BYTES = 1024 };

void error_write(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Sets hd_last_error and yields `status`. */
#define error_set(status, ...) (error_write(__VA_ARGS__), (status))
#define error_no_memory() error_set(HD_ERR_MEMORY, "out of host memory")
#define error_null(what) error_set(HD_ERR_INVALID, "%s is NULL", what)

/* Immutable and counted, so any thread may hold one. */
typedef struct failure {
    atomic_size_t references;
    hd_status status;
    const char *message;
} failure;

/* Never NULL: without memory it gives a shared failure that says so. */
failure *failure_new(hd_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* These accept NULL. */
failure *failure_hold(failure *cause);
void failure_drop(failure *cause);
hd_status failure_report(const failure *cause);
/* Reports `*cause` and clears it. */
hd_status failure_take(failure **cause);

/* HD_ERR_UNSUPPORTED unless these bytes, reserved or past the end of a descriptor, are all zero. */
hd_status descriptor_check_unknown(const void *fields, size_t bytes);
/* Reads a descriptor from a program built with older or newer headers. NULL gives the defaults. */
hd_status descriptor_read(void *ours, size_t our_size, const void *theirs, size_t their_size);
void descriptor_write(void *theirs, size_t their_size, const void *ours, size_t our_size);

#endif
