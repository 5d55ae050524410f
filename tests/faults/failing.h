/* Stands, by the linker's --wrap, between the library and whatever may refuse it: the C library and the host
 * backend. It counts those calls, fails the chosen ones, and keeps a ledger of what has to be given back. */
#ifndef TESTS_FAILING_H
#define TESTS_FAILING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INJECTED "an injected fault"

/* Which of the calls that are made while armed is to fail. Zeroed, none is. */
typedef struct plan {
    size_t number; /* from 1 */
    uint64_t site; /* in place of `number`: the first call from there */
    size_t depth;  /* a site stands for this many callers; 0 if sites are of no interest */
    bool persists; /* all later calls fail too */
} plan;

enum { MOST_CALLS = 8192, STACK_DEPTH = 16 };

/* Begins a run. */
void plan_failure(plan wanted);
void arm(bool is_armed);
/* Keeps the calling thread's own calls out of the count. */
void spare_thread(bool is_spared);
/* Counts a call, and says whether it is to fail. */
bool fails(const char *function);

size_t calls_counted(void);
uint64_t site_of_call(size_t number);
/* The first function that was made to fail, or NULL. */
const char *failed_function(void);
/* Keeps the stack of that call there, up to a NULL. */
void keep_failed_stack(void *frames[STACK_DEPTH + 1]);
/* Blocks, threads, files and mappings that were taken since plan_failure, and not given back. */
size_t resources_held(void);

#endif
