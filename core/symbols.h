/* For libraries that are loaded at run time. */
#ifndef HEDDLE_SYMBOLS_H
#define HEDDLE_SYMBOLS_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* A header may map a name to the version that matches its prototype, so names are expanded before quoting. */
#define SYMBOL_NAME(name) #name
#define SYMBOL_MEMBER(name) __typeof__(name) *(name);

/* Sets the function pointer, to NULL if the library lacks the name. */
static inline bool symbol_load(void *library, const char *name, void *function_pointer) {
    void *const address = dlsym(library, name);
    memcpy(function_pointer, &address, sizeof address);
    return address;
}

#endif
