/* Standard output as the place for binary results. What the command would print there then goes to stderr. */
#ifndef HEDDLE_APPS_STANDARD_OUTPUT_H
#define HEDDLE_APPS_STANDARD_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* "-", or another name for it, such as /dev/stdout. */
bool is_standard_output(const char *path);
/* NULL after a message, as for a terminal or one of the inputs. */
FILE *take_standard_output(char *const *inputs, size_t input_count);

#endif
